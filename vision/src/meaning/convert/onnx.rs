//! The parts of ONNX's schema that we write, under its own field numbers.

use prost::Message;

pub(super) const FLOAT: i32 = 1;
pub(super) const INT8: i32 = 3;
pub(super) const INT64: i32 = 7;

#[derive(Message)]
pub(super) struct Model {
    #[prost(int64, tag = 1)]
    pub ir_version: i64,
    #[prost(message, required, tag = 7)]
    pub graph: Graph,
    #[prost(message, repeated, tag = 8)]
    pub operator_sets: Vec<OperatorSet>,
}

#[derive(Message)]
pub(super) struct OperatorSet {
    #[prost(string, tag = 1)]
    pub domain: String,
    #[prost(int64, tag = 2)]
    pub version: i64,
}

#[derive(Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = 1)]
    pub nodes: Vec<Node>,
    #[prost(string, tag = 2)]
    pub name: String,
    #[prost(message, repeated, tag = 5)]
    pub constants: Vec<Tensor>,
    #[prost(message, required, tag = 11)]
    pub input: Value,
    #[prost(message, required, tag = 12)]
    pub output: Value,
}

#[derive(Message)]
pub(super) struct Node {
    #[prost(string, repeated, tag = 1)]
    pub inputs: Vec<String>,
    #[prost(string, tag = 2)]
    pub output: String,
    #[prost(string, tag = 4)]
    pub operator: String,
    #[prost(message, repeated, tag = 5)]
    pub attributes: Vec<Attribute>,
    #[prost(string, tag = 7)]
    pub domain: String,
}

#[derive(Message)]
pub(super) struct Attribute {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(float, optional, tag = 2)]
    float: Option<f32>,
    #[prost(int64, optional, tag = 3)]
    int: Option<i64>,
    #[prost(int64, repeated, tag = 8)]
    ints: Vec<i64>,
    #[prost(int32, tag = 20)]
    kind: i32,
}

impl Attribute {
    pub(super) fn of_float(name: &str, value: f32) -> Self {
        Self { name: name.into(), float: Some(value), kind: 1, ..Self::default() }
    }

    pub(super) fn of_int(name: &str, value: i64) -> Self {
        Self { name: name.into(), int: Some(value), kind: 2, ..Self::default() }
    }

    pub(super) fn of_ints(name: &str, values: &[i64]) -> Self {
        Self { name: name.into(), ints: values.into(), kind: 7, ..Self::default() }
    }
}

#[derive(Message)]
pub(super) struct Tensor {
    #[prost(uint64, repeated, tag = 1)]
    pub shape: Vec<u64>,
    #[prost(int32, tag = 2)]
    pub element: i32,
    #[prost(string, tag = 8)]
    pub name: String,
    #[prost(bytes, tag = 9)]
    pub bytes: Vec<u8>,
}

#[derive(Message)]
pub(super) struct Value {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(message, required, tag = 2)]
    kind: Type,
}

impl Value {
    /// Floats in any shape.
    pub(super) fn floats(name: &str) -> Self {
        Self { name: name.into(), kind: Type { tensor: TensorType { element: FLOAT } } }
    }
}

#[derive(Message)]
struct Type {
    #[prost(message, required, tag = 1)]
    tensor: TensorType,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = 1)]
    element: i32,
}
