//! Tells a larger copy that holds more detail from one that was blown up.
//!
//! Any resizing weakens the finest waves that the smaller picture can hold. So the copy in which those are stronger is
//! nearer to the source, whichever is larger.

use std::f32::consts::TAU;

use super::Comparison;
use crate::picture::Plane;

const ROWS: usize = 48;
const SEGMENTS: usize = 4;
const WAVES: usize = 6;
/// Sizes that differ by less count as equal.
const SAME_SIZE: f32 = 1.1;
/// What a blown-up copy is worth beside its source.
const BLOWN_UP: f32 = 0.85;
/// Of two pictures of one size, one that is this many times less sharp was blown up.
const BLURRED: f32 = 2.5;

/// The part of a picture that the other shows too, by its edges.
struct Shared<'a>(&'a Plane, [f32; 4]);

impl Comparison {
    /// How many times as wide the second file shows what both show, from the files' own widths.
    pub(crate) fn enlargement(&self, [first, second]: [u32; 2]) -> f32 {
        self.placement.scale()[0] * second as f32 / first as f32
    }

    /// The same, as far as it brings detail.
    pub(crate) fn gain_in_detail(&self, enlargement: f32, [first, second]: [&Plane; 2]) -> f32 {
        let (first, second) =
            (Shared(first, self.placement.covered()), Shared(second, self.placement.inverse().covered()));
        if enlargement > 1.0 {
            gain(&first, &second, enlargement)
        } else {
            1.0 / gain(&second, &first, 1.0 / enlargement)
        }
    }
}

/// What the large picture is worth beside the small one.
fn gain(small: &Shared, large: &Shared, enlargement: f32) -> f32 {
    // In waves across a segment, the most that the small one can hold.
    let finest = small.width() / SEGMENTS as f32 / 2.0;
    let sharper = |finest: f32| large.sharpness(finest) / small.sharpness(finest);
    if large.width() < SAME_SIZE * small.width() {
        // Between equal sizes the finest waves tell only of compression.
        return match sharper(finest / 2.0) {
            BLURRED.. => enlargement / BLOWN_UP,
            ratio if ratio < 1.0 / BLURRED => BLOWN_UP,
            _ => enlargement,
        };
    }
    // Some sites sharpen their thumbnails. Then only waves that are too fine for those tell.
    let has_finer =
        || large.width() > 1.4 * small.width() && large.power(finest, 1.1, 1.35) > 0.5 * large.power(finest, 0.6, 0.9);
    let sharper = sharper(finest);
    if sharper > 0.97 || (sharper > 0.65 && has_finer()) { enlargement } else { BLOWN_UP }
}

impl Shared<'_> {
    fn width(&self) -> f32 {
        (self.1[1] - self.1[0]) * self.0.size.width as f32
    }

    /// Its fine waves against its coarse ones.
    fn sharpness(&self, finest: f32) -> f32 {
        self.power(finest, 0.6, 0.9) / self.power(finest, 0.1, 0.3)
    }

    /// That of the waves from `from` to `to` times `finest`, weighted so that a sharp edge has the same in all.
    fn power(&self, finest: f32, from: f32, to: f32) -> f32 {
        let Self(plane, [left, _, top, bottom]) = self;
        let (span, width) = (self.width() / SEGMENTS as f32, plane.size.width as usize);
        let mut power = 1e-6;
        for wave in 0..WAVES {
            let turns = finest * (from + (to - from) * wave as f32 / (WAVES - 1) as f32);
            let term = |at: usize| {
                let (along, (sine, cosine)) = (at as f32 / span, (TAU * turns * at as f32 / span).sin_cos());
                [sine, cosine].map(|value| value * (1.0 - (TAU * along).cos()) * turns / span)
            };
            let terms = Vec::from_iter((0..span as usize).map(term));
            for (row, segment) in (0..ROWS).flat_map(|row| (0..SEGMENTS).map(move |segment| (row, segment))) {
                let y = (top + (bottom - top) * (row as f32 + 0.5) / ROWS as f32) * plane.size.height as f32;
                let start = y as usize * width + (left * width as f32 + segment as f32 * span) as usize;
                let greys = plane.samples.iter().skip(start).map(|grey| f32::from(*grey) - 128.0);
                let [a, b] = greys
                    .zip(&terms)
                    .fold([0.0; 2], |[a, b], (grey, [sine, cosine])| [a + grey * sine, b + grey * cosine]);
                power += a * a + b * b;
            }
        }
        power
    }
}
