//! Builds an ONNX graph. Each method adds to it, and returns the name of the value that it made.

use prost::Message;

use super::onnx::{self, Attribute, Node, OperatorSet, Tensor, Value};

pub(super) const INPUT: &str = "input";
/// ONNX Runtime's own operators.
const MICROSOFT: &str = "com.microsoft";

#[derive(Default)]
pub(super) struct Graph(onnx::Graph);

impl Graph {
    pub(super) fn op(&mut self, operator: &str, inputs: &[&str]) -> String {
        self.op_with(operator, inputs, Vec::new())
    }

    pub(super) fn op_with(&mut self, operator: &str, inputs: &[&str], attributes: Vec<Attribute>) -> String {
        self.node("", operator, inputs, attributes)
    }

    pub(super) fn runtime_op(&mut self, operator: &str, inputs: &[&str], attributes: Vec<Attribute>) -> String {
        self.node(MICROSOFT, operator, inputs, attributes)
    }

    pub(super) fn floats(&mut self, shape: &[usize], values: &[f32]) -> String {
        self.constant(onnx::FLOAT, shape, values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }

    pub(super) fn signed_bytes(&mut self, shape: &[usize], bytes: Vec<u8>) -> String {
        self.constant(onnx::INT8, shape, bytes)
    }

    pub(super) fn integers(&mut self, values: &[i64]) -> String {
        self.constant(onnx::INT64, &[values.len()], values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }

    pub(super) fn reshape(&mut self, value: &str, shape: &[i64]) -> String {
        let shape = self.integers(shape);
        self.op("Reshape", &[value, &shape])
    }

    pub(super) fn into_file(self, output: &str) -> Vec<u8> {
        let (input, output) = (Value::floats(INPUT), Value::floats(output));
        let graph = onnx::Graph { name: "tower".into(), input, output, ..self.0 };
        let sets = [("", 17), (MICROSOFT, 1)].map(|(domain, version)| OperatorSet { domain: domain.into(), version });
        onnx::Model { ir_version: 8, graph, operator_sets: sets.into() }.encode_to_vec()
    }

    fn node(&mut self, domain: &str, operator: &str, inputs: &[&str], attributes: Vec<Attribute>) -> String {
        let output = format!("{operator}_{}", self.0.nodes.len());
        self.0.nodes.push(Node {
            inputs: inputs.iter().map(|&input| input.into()).collect(),
            output: output.clone(),
            operator: operator.into(),
            attributes,
            domain: domain.into(),
        });
        output
    }

    fn constant(&mut self, element: i32, shape: &[usize], bytes: Vec<u8>) -> String {
        let name = format!("constant_{}", self.0.constants.len());
        let shape = shape.iter().map(|&length| length as u64).collect();
        self.0.constants.push(Tensor { shape, element, name: name.clone(), bytes });
        name
    }
}
