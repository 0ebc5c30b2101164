//! A fully connected layer, in floats or in 8 bits.

use super::{graph::Graph, onnx::Attribute};
use crate::meaning::token_table::quantise;

/// Without VNNI, x86 adds two products of bytes in 16 bits, which weights of the full range would overflow.
const WEIGHT_LIMIT: i8 = 63;
/// The features that are mixed with each other: a power of two.
const GROUP: usize = 32;

/// A row of weights and a bias for each output.
pub(super) struct Linear {
    pub rows: Vec<f32>,
    pub bias: Vec<f32>,
}

impl Linear {
    pub(super) fn exact(self, graph: &mut Graph, input: &str) -> String {
        let weights = graph.floats(&self.shape(), &self.transposed(&self.rows));
        let product = graph.op("MatMul", &[input, &weights]);
        self.add_bias(graph, &product)
    }

    /// Twice as fast, and a quarter of the size.
    pub(super) fn quantised(self, graph: &mut Graph, input: &str) -> String {
        let input = Levelled::new(graph, input, self.shape()[0]);
        self.quantised_from(graph, &input)
    }

    /// For layers that share an input.
    pub(super) fn quantised_from(mut self, graph: &mut Graph, input: &Levelled) -> String {
        // Mixing the weights as the input was mixed leaves their product as it was.
        let matrix = hadamard();
        for group in self.rows.as_chunks_mut::<GROUP>().0 {
            *group = matrix.map(|row| row.iter().zip(&*group).map(|(a, b)| a * b).sum());
        }
        let (mut scales, mut steps) = (Vec::new(), Vec::new());
        for (scale, row) in self.rows.chunks(self.shape()[0]).map(|row| quantise(row, WEIGHT_LIMIT)) {
            scales.push(scale);
            steps.extend(row);
        }
        let weights = graph.signed_bytes(&self.shape(), self.transposed(&steps));
        let scales = graph.floats(&[scales.len()], &scales);
        let product = graph.runtime_op("DynamicQuantizeMatMul", &[&input.values, &weights, &scales], Vec::new());
        let product = graph.op("Mul", &[&product, &input.token_sizes]);
        self.add_bias(graph, &product)
    }

    fn add_bias(&self, graph: &mut Graph, product: &str) -> String {
        let bias = graph.floats(&[self.bias.len()], &self.bias);
        graph.op("Add", &[product, &bias])
    }

    /// Inputs and outputs.
    fn shape(&self) -> [usize; 2] {
        [self.rows.len() / self.bias.len(), self.bias.len()]
    }

    fn transposed<T: Copy>(&self, rows: &[T]) -> Vec<T> {
        let [inputs, _] = self.shape();
        (0..inputs).flat_map(|input| rows[input..].iter().step_by(inputs).copied()).collect()
    }
}

/// An input that survives being rounded to bytes on one scale, as the runtime does it.
///
/// In SigLIP a few features and a few tokens dwarf the rest, and would leave them no precision: a picture's vector
/// would keep a cosine of about 0.8 to the true one. So the features are mixed in groups, which spreads the large ones
/// out, and each token is divided by its size.
pub(super) struct Levelled {
    values: String,
    token_sizes: String,
}

impl Levelled {
    pub(super) fn new(graph: &mut Graph, input: &str, features: usize) -> Self {
        let matrix = graph.floats(&[GROUP, GROUP], hadamard().as_flattened());
        let groups = graph.reshape(input, &[-1, GROUP as i64]);
        let mixed = graph.op("MatMul", &[&groups, &matrix]);
        let mixed = graph.reshape(&mixed, &[1, -1, features as i64]);

        let sizes = graph.op("Abs", &[&mixed]);
        let largest = graph.op_with("ReduceMax", &[&sizes], vec![Attribute::of_ints("axes", &[-1])]);
        let above_zero = graph.floats(&[], &[f32::EPSILON]);
        let token_sizes = graph.op("Max", &[&largest, &above_zero]);
        Self { values: graph.op("Div", &[&mixed, &token_sizes]), token_sizes }
    }
}

/// A matrix that is its own inverse and transpose, with entries all of one size.
fn hadamard() -> [[f32; GROUP]; GROUP] {
    let size = (GROUP as f32).sqrt().recip();
    let entry = |row: usize, column: usize| if (row & column).count_ones().is_multiple_of(2) { size } else { -size };
    std::array::from_fn(|row| std::array::from_fn(|column| entry(row, column)))
}
