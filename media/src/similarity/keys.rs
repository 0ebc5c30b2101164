//! A grid's index key: a perceptual hash, made of the signs of its lowest DCT coefficients.

use std::{array, f32::consts::PI, sync::LazyLock};

use super::grid::{Grid, SIDE, dot};

/// Part of every key. Raise it with any change that gives the same picture other keys or views.
const VERSION: u32 = 1;
const BITS: usize = 27;
/// How far a copy's edge usually lies from the best guess, as a share of the size.
const CROP: f32 = 0.012;

static DCT_BASIS: LazyLock<Vec<Grid>> = LazyLock::new(|| {
    let wave = |turns: usize, cell: usize| (PI * turns as f32 * (cell as f32 + 0.5) / SIDE as f32).cos();
    let turns = (1..).flat_map(|sum| (0..=sum).map(move |across| (across, sum - across))).take(BITS);
    turns.map(|(across, down)| array::from_fn(|cell| wave(across, cell % SIDE) * wave(down, cell / SIDE))).collect()
});

/// How widely a search probes the index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    Copies,
    LookAlikes,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Key {
    pub(super) value: u32,
    /// For each bit, how unlikely a copy is to have it flipped.
    confidence: [f32; BITS],
}

impl Key {
    pub(super) fn new(grid: &Grid, slopes: &[Grid; 4]) -> Self {
        let mut key = Self { value: VERSION << BITS, confidence: [0.0; BITS] };
        for (bit, wave) in DCT_BASIS.iter().enumerate() {
            // A symmetric picture has many coefficients near zero. Without the offset, noise would pick their signs.
            let coefficient = dot(grid, wave) - 24.0;
            let variance: f32 = slopes.iter().map(|slope| (dot(slope, wave) * CROP).powi(2)).sum();
            key.value |= u32::from(coefficient > 0.0) << bit;
            key.confidence[bit] = coefficient.powi(2) / (variance + 400.0);
        }
        key
    }

    /// The keys that a copy most likely has (multi-probe hashing), each with a cost that is lower for likelier ones.
    pub(super) fn neighbours(&self, reach: Reach) -> Vec<(f32, u32)> {
        let (count, limit) = match reach {
            Reach::Copies => (96, 24.0),
            Reach::LookAlikes => (512, f32::INFINITY),
        };
        let mut keys = vec![(0.0, self.value)];
        for (bit, confidence) in self.confidence.iter().enumerate().filter(|(_, confidence)| **confidence < limit) {
            let flipped = keys.iter().map(|(cost, key)| (cost + confidence, key ^ 1 << bit));
            keys.extend(flipped.filter(|(cost, _)| *cost < limit).collect::<Vec<_>>());
            keys.sort_by(|a, b| a.0.total_cmp(&b.0));
            keys.truncate(count);
        }
        keys
    }
}
