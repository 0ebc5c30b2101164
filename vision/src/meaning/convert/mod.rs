//! The makers publish only the weights, so we write the two towers as ONNX graphs ourselves.

mod graph;
mod linear;
mod onnx;
mod towers;
mod weights;

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::Path,
};

use super::{DIMENSIONS, PICTURE_TOWER, QUERY_TOWER, TOKEN_TABLE, token_table};
use weights::Weights;

pub(crate) fn convert(safetensors: &Path, folder: &Path) -> io::Result<()> {
    let weights = Weights::open(safetensors)?;
    fs::write(folder.join(PICTURE_TOWER), towers::pictures(&weights)?)?;
    fs::write(folder.join(QUERY_TOWER), towers::queries(&weights)?)?;
    let mut table = BufWriter::with_capacity(1 << 20, File::create(folder.join(TOKEN_TABLE))?);
    for rows in weights.chunks("text_model.embeddings.token_embedding.weight", 1024 * DIMENSIONS)? {
        rows?.chunks(DIMENSIONS).try_for_each(|row| table.write_all(&token_table::encode_row(row)))?;
    }
    table.flush()
}
