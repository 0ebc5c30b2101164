//! SigLIP 2's two towers. Values are shaped [1, tokens or patches, features] throughout.

use std::io::Result;

use super::{
    graph::{Graph, INPUT},
    linear::{Levelled, Linear},
    onnx::Attribute,
    weights::Weights,
};
use crate::meaning::{DIMENSIONS, SIDE, TOKENS};

const LAYERS: usize = 12;
const HEADS: i64 = 12;
const PATCH: usize = 16;
const NORM_EPSILON: f32 = 1e-6;

/// From pixels, shaped [1, 3, SIDE, SIDE].
pub(super) fn pictures(weights: &Weights) -> Result<Vec<u8>> {
    let mut tower = Tower { graph: Graph::default(), weights, prefix: "vision_model" };
    let (count, side) = ((SIDE / PATCH) as i64, PATCH as i64);
    let grid = tower.graph.reshape(INPUT, &[3, count, side, count, side]);
    let patches = tower.graph.op_with("Transpose", &[&grid], vec![Attribute::of_ints("perm", &[1, 3, 0, 2, 4])]);
    let patches = tower.graph.reshape(&patches, &[1, count * count, -1]);
    let embedded = tower.linear("embeddings.patch_embedding")?.exact(&mut tower.graph, &patches);
    let encoded = tower.encoder(&embedded)?;
    let encoded = tower.norm(&encoded, "post_layernorm")?;
    let pooled = tower.pool(&encoded)?;
    Ok(tower.graph.into_file(&pooled))
}

/// From the tokens' vectors.
pub(super) fn queries(weights: &Weights) -> Result<Vec<u8>> {
    let mut tower = Tower { graph: Graph::default(), weights, prefix: "text_model" };
    let encoded = tower.encoder(INPUT)?;
    let position = tower.graph.integers(&[TOKENS as i64 - 1]);
    let last = tower.graph.op_with("Gather", &[&encoded, &position], vec![Attribute::of_int("axis", 1)]);
    let last = tower.norm(&last, "final_layer_norm")?;
    let output = tower.linear("head")?.exact(&mut tower.graph, &last);
    Ok(tower.graph.into_file(&output))
}

struct Tower<'a> {
    graph: Graph,
    weights: &'a Weights,
    prefix: &'static str,
}

impl Tower<'_> {
    fn encoder(&mut self, input: &str) -> Result<String> {
        let positions = self.get("embeddings.position_embedding.weight")?;
        let positions = self.graph.floats(&[positions.len() / DIMENSIONS, DIMENSIONS], &positions);
        let mut state = self.graph.op("Add", &[input, &positions]);
        for index in 0..LAYERS {
            let layer = format!("encoder.layers.{index}");
            let normed = self.norm(&state, &format!("{layer}.layer_norm1"))?;
            let normed = Levelled::new(&mut self.graph, &normed, DIMENSIONS);
            let [query, key, value, out] =
                ["q", "k", "v", "out"].map(|part| self.linear(&format!("{layer}.self_attn.{part}_proj")));
            let [query, key, value] =
                [query?, key?, value?].map(|linear| linear.quantised_from(&mut self.graph, &normed));
            let attended = self.attend(&query, &key, &value);
            let change = out?.quantised(&mut self.graph, &attended);
            state = self.graph.op("Add", &[&state, &change]);
            state = self.feed_forward(&state, &format!("{layer}.layer_norm2"), &format!("{layer}.mlp"))?;
        }
        Ok(state)
    }

    /// One learned query attends to all patches.
    fn pool(&mut self, patches: &str) -> Result<String> {
        let probe = self.graph.floats(&[1, 1, DIMENSIONS], &self.get("head.probe")?);
        let (rows, bias) = (self.get("head.attention.in_proj_weight")?, self.get("head.attention.in_proj_bias")?);
        let [query, key, value] = [0, 1, 2].map(|third| Linear {
            rows: rows[third * DIMENSIONS * DIMENSIONS..][..DIMENSIONS * DIMENSIONS].into(),
            bias: bias[third * DIMENSIONS..][..DIMENSIONS].into(),
        });
        let query = query.exact(&mut self.graph, &probe);
        let [key, value] = [key, value].map(|linear| linear.quantised(&mut self.graph, patches));
        let attended = self.attend(&query, &key, &value);
        let pooled = self.linear("head.attention.out_proj")?.exact(&mut self.graph, &attended);
        self.feed_forward(&pooled, "head.layernorm", "head.mlp")
    }

    fn attend(&mut self, query: &str, key: &str, value: &str) -> String {
        self.graph.runtime_op("MultiHeadAttention", &[query, key, value], vec![Attribute::of_int("num_heads", HEADS)])
    }

    fn feed_forward(&mut self, state: &str, norm: &str, mlp: &str) -> Result<String> {
        let normed = self.norm(state, norm)?;
        let hidden = self.linear(&format!("{mlp}.fc1"))?.quantised(&mut self.graph, &normed);
        let hidden = self.graph.runtime_op("FastGelu", &[&hidden], Vec::new());
        let change = self.linear(&format!("{mlp}.fc2"))?.quantised(&mut self.graph, &hidden);
        Ok(self.graph.op("Add", &[state, &change]))
    }

    fn norm(&mut self, input: &str, name: &str) -> Result<String> {
        let scale = self.graph.floats(&[DIMENSIONS], &self.get(&format!("{name}.weight"))?);
        let bias = self.graph.floats(&[DIMENSIONS], &self.get(&format!("{name}.bias"))?);
        let epsilon = Attribute::of_float("epsilon", NORM_EPSILON);
        Ok(self.graph.op_with("LayerNormalization", &[input, &scale, &bias], vec![epsilon]))
    }

    fn linear(&self, name: &str) -> Result<Linear> {
        Ok(Linear { rows: self.get(&format!("{name}.weight"))?, bias: self.get(&format!("{name}.bias"))? })
    }

    fn get(&self, name: &str) -> Result<Vec<f32>> {
        self.weights.get(&format!("{}.{name}", self.prefix))
    }
}
