//! What a picture shows. SigLIP 2 has two towers, which put pictures and sentences near each other if they match.

mod convert;
mod picture;
mod query;
mod token_table;

pub(crate) use convert::convert;
pub use picture::PictureEncoder;
pub use query::QueryEncoder;

use crate::{Result, VisionError};

pub const DIMENSIONS: usize = 768;

pub(crate) const TOKENIZER: &str = "tokenizer.model";
const PICTURE_TOWER: &str = "pictures.onnx";
const QUERY_TOWER: &str = "queries.onnx";
const TOKEN_TABLE: &str = "tokens.bin";

/// The towers' inputs have fixed sizes: a square of this many pixels, and this many tokens.
const SIDE: usize = 224;
const TOKENS: usize = 64;

fn unit_length(output: &[f32]) -> Result<[f32; DIMENSIONS]> {
    let vector: [f32; DIMENSIONS] = output.try_into().map_err(VisionError::runtime)?;
    match vector.iter().map(|value| value * value).sum::<f32>().sqrt() {
        length if length.is_normal() => Ok(vector.map(|value| value / length)),
        length => Err(VisionError::runtime(format!("it gave a vector of length {length}"))),
    }
}
