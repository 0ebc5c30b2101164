//! Finds the spots that every copy of a picture has, however it is cropped, framed or scaled: the peaks of the
//! determinant of the Hessian over place and size, as in SURF.

use std::array;

use super::{
    grey::Grey,
    hash::{Hash, SIDE},
};

const LEVELS_PER_OCTAVE: usize = 3;
/// The blur of an octave's first level, and that which the picture comes with, in pixels.
const FIRST_SIGMA: f32 = 1.4;
const GIVEN_SIGMA: f32 = 0.7;
/// How far a patch reaches from its keypoint, in units of the keypoint's size.
const REACH: f32 = 4.0;
/// Below this, a peak is noise.
const MIN_RESPONSE: f32 = 1.0;

/// A square on a picture: its centre and half its sides, in shares of the picture's width and height.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Anchor(pub(super) [f32; 2], pub(super) [f32; 2]);

pub(super) struct Keypoint {
    pub(super) anchor: Anchor,
    pub(super) hash: Hash,
}

struct Peak {
    /// Among the levels of all octaves.
    level: usize,
    /// In that level's pixels.
    centre: [f32; 2],
    reach: f32,
    anchor: Anchor,
    /// Favours large spots, which outlast more damage. The order is the same at any scale.
    strength: f32,
}

/// The strongest first.
pub(super) fn find(picture: &Grey, count: usize) -> Vec<Keypoint> {
    let sigma = |level: f32| FIRST_SIGMA * (level / LEVELS_PER_OCTAVE as f32).exp2();
    let (mut levels, mut peaks) = (Vec::<Grey>::new(), Vec::new());
    let (mut first, mut step) = (picture.blurred((FIRST_SIGMA.powi(2) - GIVEN_SIGMA.powi(2)).sqrt()), 1.0);
    while first.width.min(first.height) as f32 > 2.0 * REACH * FIRST_SIGMA {
        let start = levels.len();
        levels.push(first);
        for level in 1..LEVELS_PER_OCTAVE + 2 {
            let more = (sigma(level as f32).powi(2) - sigma(level as f32 - 1.0).powi(2)).sqrt();
            levels.push(levels[start + level - 1].blurred(more));
        }
        let responses =
            Vec::from_iter((0..).zip(&levels[start..]).map(|(at, level)| response(level, sigma(at as f32))));
        for (below, three) in responses.windows(3).enumerate() {
            for ([x, y, level], response) in peaks_of(three) {
                let reach = REACH * sigma(below as f32 + 1.0 + level);
                let [width, height] = picture.sides();
                let centre = [(x * step + 0.5) / width, (y * step + 0.5) / height];
                let anchor = Anchor(centre, [reach * step / width, reach * step / height]);
                let strength = response * reach * step;
                peaks.push(Peak { level: start + below, centre: [x, y], reach, anchor, strength });
            }
        }
        (first, step) = (levels[start + LEVELS_PER_OCTAVE].halved(), 2.0 * step);
    }
    peaks.retain(|peak| peak.anchor.margin() >= 0.0);
    peaks.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    let describe = |Peak { level, centre: [x, y], reach, anchor, .. }| {
        let offset = |cell: usize| reach * ((2 * cell + 1) as f32 / SIDE as f32 - 1.0);
        let level: &Grey = &levels[level];
        let patch = array::from_fn(|row| array::from_fn(|column| level.at(x + offset(column), y + offset(row))));
        Keypoint { anchor, hash: Hash::new(&patch) }
    };
    peaks.into_iter().take(count).map(describe).collect()
}

impl Anchor {
    /// How far the square stays from the picture's nearest edge.
    pub(super) fn margin(self) -> f32 {
        let Self([x, y], [across, down]) = self;
        (x.min(1.0 - x) - across).min(y.min(1.0 - y) - down)
    }
}

/// Large at blobs and saddles, and zero along edges, where a place could not be found again.
fn response(level: &Grey, sigma: f32) -> Grey {
    let (width, scale, mut values) = (level.width, (sigma * sigma + 0.1).powi(2), vec![0.0; level.values.len()]);
    let length = values.len() - 2 * width - 2;
    let [[a, b, c], [d, e, f], [g, h, i]] =
        [0, width, 2 * width].map(|row| [0, 1, 2].map(|column| &level.values[row + column..][..length]));
    for (at, value) in values[width + 1..][..length].iter_mut().enumerate() {
        let (xx, yy) = (d[at] + f[at] - 2.0 * e[at], b[at] + h[at] - 2.0 * e[at]);
        let xy = 0.25 * (a[at] + i[at] - c[at] - g[at]);
        *value = scale * (xx * yy - xy * xy).abs();
    }
    Grey { values, ..*level }
}

/// The middle level's peaks: their place to a fraction of a pixel, their offset in levels, and their height.
fn peaks_of(levels: &[Grey]) -> Vec<([f32; 3], f32)> {
    let (middle, rim) = (&levels[1], (REACH * FIRST_SIGMA) as usize);
    let mut peaks = Vec::new();
    for y in rim..middle.height - rim {
        let [above, row, below] = [y - 1, y, y + 1].map(|y| middle.row(y));
        for x in rim..middle.width - rim {
            let value = row[x];
            if value <= MIN_RESPONSE.max(row[x - 1]).max(row[x + 1]).max(above[x]).max(below[x]) {
                continue;
            }
            let around =
                |level: &Grey| (y - 1..=y + 1).all(|y| level.row(y)[x - 1..=x + 1].iter().all(|v| *v <= value));
            if levels.iter().all(around) {
                let vertex =
                    |before: f32, after: f32| 0.5 * (after - before) / (2.0 * value - before - after).max(1e-6);
                let level = vertex(levels[0].get(x, y), levels[2].get(x, y));
                let place = [x as f32 + vertex(row[x - 1], row[x + 1]), y as f32 + vertex(above[x], below[x]), level];
                peaks.push((place, value));
            }
        }
    }
    peaks
}
