//! Compares what two aligned pictures both show. Tones, sharpness and compression change a little everywhere; other
//! words change the edges themselves, in one place.

use std::ops::Range;

use super::{Placement, grey::Grey};

/// The blur that sets edges apart from tones, and over which differences are summed: about half a letter.
const WINDOW: f32 = 1.6;
const MAX_SPOTS: usize = 60;

pub(super) struct Overlap {
    /// For each pixel, how little the edges around it agree: 0 if they are the same, and about 1 if unrelated.
    mismatch: Grey,
    /// Each picture's edges, at equal contrast.
    edges: [Grey; 2],
    /// The same measure for the whole.
    pub(super) overall: f32,
    /// The edges' mean strength in the fainter picture, in grey levels.
    pub(super) contrast: f32,
}

/// The bounds of a patch in which the two differ.
#[derive(Debug)]
pub(super) struct Spot {
    pub(super) columns: Range<usize>,
    pub(super) rows: Range<usize>,
    pub(super) peak: f32,
}

impl Overlap {
    pub(super) fn new(first: &Grey, second: &Grey, placement: Placement, rim: usize) -> Option<Self> {
        let edges = |grey: Grey| grey.combined(&grey.blurred(WINDOW), |grey, around| grey - around);
        let mut edges = placement.overlap(first, second, rim)?.map(edges);
        let strengths = edges.each_ref().map(|edges| (mean(edges.values.iter().map(|v| v * v)) + 0.01).sqrt());
        let contrast = strengths[0].min(strengths[1]);
        for (edges, strength) in edges.iter_mut().zip(strengths) {
            edges.values.iter_mut().for_each(|value| *value *= contrast / strength);
        }
        let errors = edges[0].combined(&edges[1], |a, b| (a - b) * (a - b));
        let energy = edges[0].combined(&edges[1], |a, b| a * a + b * b);
        // Weaker edges than this may be noise. It follows the contrast, or changed text in a faint picture would pass.
        let noise = 2.0 * (0.5 * contrast).clamp(1.5, 5.0).powi(2);
        let mismatch =
            errors.blurred(WINDOW).combined(&energy.blurred(WINDOW), |error, energy| error / (energy + noise));
        let overall = mean(errors.values.into_iter()) / (2.0 * contrast * contrast);
        Some(Self { mismatch, edges, overall, contrast })
    }

    pub(super) fn size(&self) -> [usize; 2] {
        [self.mismatch.width, self.mismatch.height]
    }

    /// The mismatch that this share of the pixels stays below.
    pub(super) fn percentile(&self, share: f32) -> f32 {
        let mut values =
            Vec::from_iter(self.mismatch.values.iter().step_by(1 + self.mismatch.values.len() / 4000).copied());
        let rank = ((values.len() - 1) as f32 * share) as usize;
        *values.select_nth_unstable_by(rank, f32::total_cmp).1
    }

    /// The largest mismatch away from the sides, where watermarks go.
    pub(super) fn peak_in_the_middle(&self) -> f32 {
        let [width, height] = self.size();
        self.mismatch.part(width / 5..width - width / 5, 0..height).values.into_iter().fold(0.0, f32::max)
    }

    /// Pixels above the limit make one spot while they are at most `gap` apart. `None` if they are all over.
    pub(super) fn spots(&self, limit: f32, gap: usize) -> Option<Vec<Spot>> {
        let mut spots: Vec<Spot> = Vec::new();
        for (at, peak) in self.mismatch.values.iter().copied().enumerate().filter(|(_, value)| *value > limit) {
            let (x, y) = (at % self.mismatch.width, at / self.mismatch.width);
            let mut new = Spot { columns: x..x + 1, rows: y..y + 1, peak };
            let near = |a: &Range<usize>, b: &Range<usize>| a.start <= b.end + gap && b.start <= a.end + gap;
            let union = |a: Range<usize>, b: Range<usize>| a.start.min(b.start)..a.end.max(b.end);
            while let Some(at) =
                spots.iter().position(|old| near(&old.columns, &new.columns) && near(&old.rows, &new.rows))
            {
                let Spot { columns, rows, peak } = spots.swap_remove(at);
                new = Spot {
                    columns: union(columns, new.columns),
                    rows: union(rows, new.rows),
                    peak: peak.max(new.peak),
                };
            }
            spots.push(new);
            if spots.len() > MAX_SPOTS {
                return None;
            }
        }
        Some(spots)
    }

    /// How strong each picture's edges are within the spot, in grey levels.
    pub(super) fn strengths(&self, spot: &Spot) -> [f32; 2] {
        let strength =
            |edges: &Grey| mean(edges.part(spot.columns.clone(), spot.rows.clone()).values.iter().map(|v| v * v));
        self.edges.each_ref().map(|edges| strength(edges).sqrt())
    }
}

fn mean(values: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = values.len();
    values.sum::<f32>() / count as f32
}
