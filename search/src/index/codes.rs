//! A segment's embeddings at one bit a dimension, small enough to keep in memory and to compare with a query one by one.
//!
//! All memes' embeddings point much the same way, so a bit tells on which side of the segment's mean a value lies. That
//! gives a rough cosine, and the best by that are then compared in full.

use bowerbird_model::Embedding;
use bowerbird_vision::DIMENSIONS;
use multiversion::multiversion;
use tantivy::{BitSet, DocId};

/// A query's weights are rounded to this many bits, beside their sign.
const WEIGHT_BITS: usize = 3;
/// The mean is taken from the first this many embeddings.
const SAMPLE: usize = 2000;
/// Keeping only signs shrinks a cosine by 2/π on average, which this undoes.
const SHRINKAGE: f32 = std::f32::consts::FRAC_PI_2;

type Bits = [u64; DIMENSIONS / 64];

pub(super) struct Codes {
    mean: Vec<f32>,
    /// In each dimension, how far a value usually lies from the mean.
    spread: Vec<f32>,
    codes: Vec<Code>,
}

struct Code {
    above_mean: Bits,
    /// Makes up for how far the whole embedding lies from the mean.
    scale: f32,
    doc: DocId,
}

impl Codes {
    pub(super) fn new(embeddings: impl Iterator<Item = (DocId, Embedding)>) -> Self {
        let mut values = embeddings.map(|(doc, embedding)| (doc, Vec::from_iter(embedding.values())));
        let sample: Vec<_> = values.by_ref().take(SAMPLE).collect();
        let average = |of: &dyn Fn(usize, f32) -> f32| {
            let sum = |at: usize| sample.iter().map(|(_, values)| of(at, values[at])).sum::<f32>();
            Vec::from_iter((0..DIMENSIONS).map(|at| sum(at) / sample.len().max(1) as f32))
        };
        let mean = average(&|_, value| value);
        let spread = average(&|at, value| (value - mean[at]).abs());
        let total_spread = spread.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        let code = |(doc, values): (DocId, Vec<f32>)| {
            let distance: f32 = values.iter().zip(&mean).map(|(value, mean)| (value - mean).abs()).sum();
            Code { above_mean: bits(|at| values[at] > mean[at]), scale: SHRINKAGE * distance / total_spread, doc }
        };
        let mut codes: Vec<Code> = sample.into_iter().chain(values).map(code).collect();
        codes.shrink_to_fit();
        Self { mean, spread, codes }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.codes.is_empty()
    }

    /// Gives `each` the rough cosine of every embedding whose document is `allowed`.
    pub(super) fn scan(&self, query: &Embedding, allowed: &BitSet, mut each: impl FnMut(f32, DocId)) {
        let of_mean: f32 = query.values().zip(&self.mean).map(|(value, mean)| value * mean).sum();
        let weights =
            Weights::new(&Vec::from_iter(query.values().zip(&self.spread).map(|(value, spread)| value * spread)));
        let mut sums = [0.0; 256];
        for codes in self.codes.chunks(sums.len()) {
            sum_signed(&weights, codes, &mut sums);
            let cosines = codes.iter().zip(sums).map(|(code, sum)| (of_mean + code.scale * sum, code.doc));
            cosines.filter(|(_, doc)| allowed.contains(*doc)).for_each(|(cosine, doc)| each(cosine, doc));
        }
    }
}

/// Each weight as its sign, and the bits of its size.
struct Weights {
    positive: Bits,
    sizes: [Bits; WEIGHT_BITS],
    total_size: u32,
    /// What a size of 1 stands for.
    unit: f32,
}

impl Weights {
    fn new(weights: &[f32]) -> Self {
        let most = (1 << WEIGHT_BITS) - 1;
        // A few weights are far larger than the rest, and would round those to zero if they set the unit.
        let unit = 4.0 * weights.iter().map(|weight| weight.abs()).sum::<f32>() / DIMENSIONS as f32 / most as f32;
        let size = |at: usize| ((weights[at].abs() / unit).round() as u32).min(most);
        Self {
            positive: bits(|at| weights[at] > 0.0),
            sizes: std::array::from_fn(|bit| bits(|at| size(at) >> bit & 1 == 1)),
            total_size: (0..DIMENSIONS).map(size).sum(),
            unit,
        }
    }
}

/// For each code, the sum of the weights, each negated where the code's bit is not set.
#[multiversion(targets("x86_64+avx2+popcnt", "x86_64+popcnt"))]
fn sum_signed(weights: &Weights, codes: &[Code], sums: &mut [f32]) {
    for (code, sum) in codes.iter().zip(sums) {
        let mut against = 0;
        for (bit, sizes) in weights.sizes.iter().enumerate() {
            for (word, sizes) in sizes.iter().enumerate() {
                against += ((code.above_mean[word] ^ weights.positive[word]) & sizes).count_ones() << bit;
            }
        }
        *sum = weights.unit * (weights.total_size as f32 - 2.0 * against as f32);
    }
}

fn bits(is_set: impl Fn(usize) -> bool) -> Bits {
    std::array::from_fn(|word| (0..64).map(|bit| u64::from(is_set(64 * word + bit)) << bit).sum())
}
