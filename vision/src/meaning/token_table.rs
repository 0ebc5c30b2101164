//! Each token's vector. The table is half the model and a query needs a few rows, so it stays on disk.
//!
//! A row is a scale, as a little-endian `f32`, and a signed byte for each dimension.

use std::{fs::File, os::unix::fs::FileExt, path::PathBuf};

use super::DIMENSIONS;
use crate::{Result, installed::unreadable};

const ROW_BYTES: usize = 4 + DIMENSIONS;

pub(super) fn encode_row(vector: &[f32]) -> Vec<u8> {
    let (scale, steps) = quantise(vector, i8::MAX);
    scale.to_le_bytes().into_iter().chain(steps).collect()
}

/// A scale, and each value as a signed number of steps of that size, at most `limit`.
pub(super) fn quantise(values: &[f32], limit: i8) -> (f32, impl Iterator<Item = u8>) {
    let scale = values.iter().fold(f32::EPSILON, |largest, value| largest.max(value.abs())) / f32::from(limit);
    (scale, values.iter().map(move |value| ((value / scale).round() as i8).cast_unsigned()))
}

pub(super) struct TokenTable {
    file: File,
    path: PathBuf,
}

impl TokenTable {
    pub(super) fn open(path: PathBuf) -> Result<Self> {
        let file = File::open(&path).map_err(unreadable(&path))?;
        Ok(Self { file, path })
    }

    /// The tokens' vectors, one after another.
    pub(super) fn look_up(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        let (mut vectors, mut row) = (Vec::with_capacity(tokens.len() * DIMENSIONS), [0; ROW_BYTES]);
        for &token in tokens {
            self.file.read_exact_at(&mut row, u64::from(token) * ROW_BYTES as u64).map_err(unreadable(&self.path))?;
            let [a, b, c, d, steps @ ..] = row;
            let scale = f32::from_le_bytes([a, b, c, d]);
            vectors.extend(steps.map(|step| f32::from(step.cast_signed()) * scale));
        }
        Ok(vectors)
    }
}
