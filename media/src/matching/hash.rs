//! A perceptual hash of a patch or a frame: the signs of its lowest DCT coefficients, which no change of tones flips.

use std::{array, f32::consts::PI, sync::LazyLock};

pub(super) const SIDE: usize = 12;
const WAVES: usize = 8;
/// Enough that a million pictures seldom share a key by chance.
const BITS: usize = 35;

pub(super) type Patch = [[f32; SIDE]; SIDE];

/// For each cell, the waves' values there.
static COSINES: LazyLock<[[f32; WAVES]; SIDE]> = LazyLock::new(|| {
    array::from_fn(|cell| array::from_fn(|turns| (PI * turns as f32 * (cell as f32 + 0.5) / SIDE as f32).cos()))
});

/// The coefficients, by their turns across and down.
pub(super) struct Hash([[f32; WAVES]; WAVES]);

impl Hash {
    pub(super) fn new(patch: &Patch) -> Self {
        let transform = |line: [f32; SIDE]| {
            let add = |sums: [f32; WAVES], (grey, waves): (f32, &[f32; WAVES])| {
                array::from_fn(|wave| sums[wave] + grey * waves[wave])
            };
            line.into_iter().zip(&*COSINES).fold([0.0; WAVES], add)
        };
        let rows = patch.map(transform);
        Self(array::from_fn(|across| transform(rows.map(|row| row[across]))))
    }

    /// For each bit of the key a value whose sign it is.
    fn bits(&self) -> [f32; BITS] {
        let mut lowest = (1..WAVES).flat_map(|sum| (0..=sum).map(move |across| self.0[across][sum - across]));
        let lowest: [f32; BITS] = array::from_fn(|_| lowest.next().unwrap_or(0.0));
        // Many coefficients are near zero. Without the offset, noise would pick their signs.
        let offset = 0.25 * lowest.iter().map(|value| value.abs()).sum::<f32>() / BITS as f32;
        lowest.map(|value| value - offset)
    }

    pub(super) fn key(&self) -> u64 {
        signs(&self.bits())
    }

    /// All the signs. They tell apart patches that share a key by chance.
    pub(super) fn signature(&self) -> u64 {
        signs(self.0.as_flattened())
    }

    /// The share of this patch's detail that the signature contradicts: 0 for the same patch, and 0.5 for any other.
    pub(super) fn distance(&self, signature: u64) -> f32 {
        let (different, mut sums) = (self.signature() ^ signature, [0.0; 2]);
        for (bit, value) in self.0.as_flattened().iter().enumerate() {
            sums[(different >> bit & 1) as usize] += value.abs() * (bit / WAVES + bit % WAVES).pow(2) as f32;
        }
        sums[1] / (sums[0] + sums[1] + 1.0)
    }

    /// The keys that a copy most likely has (multi-probe hashing): this one, and those with uncertain bits flipped.
    pub(super) fn likeliest_keys(&self, count: usize) -> Vec<u64> {
        let mut bits = Vec::from_iter(self.bits().map(f32::abs).into_iter().zip(0..));
        bits.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut keys = vec![(0.0, self.key())];
        for (certainty, bit) in bits {
            if keys.get(count - 1).is_some_and(|(dearest, _)| certainty >= *dearest) {
                break;
            }
            keys.extend(Vec::from_iter(keys.iter().map(|(cost, key)| (cost + certainty, key ^ 1_u64 << bit))));
            keys.sort_by(|a, b| a.0.total_cmp(&b.0));
            keys.truncate(count);
        }
        keys.into_iter().map(|(_, key)| key).collect()
    }
}

fn signs(values: &[f32]) -> u64 {
    values.iter().enumerate().map(|(bit, value)| u64::from(*value > 0.0) << bit).sum()
}
