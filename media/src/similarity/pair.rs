//! Compares two pictures pixel by pixel. Compression causes small differences everywhere; another caption causes
//! large ones in one place.

use std::ops::Range;

use super::frames::spread;
use crate::geometry::Size;

/// The outermost pixels are skipped, since a border that only one picture has bleeds into them.
const RIM: usize = 2;
/// With fewer pixels on an edge, a picture is too nearly blank to be told from another.
const MIN_EDGE_PIXELS: usize = 200;
/// More pixels than a letter of small print covers.
const LETTER: usize = 24;
/// How far a watermark reaches in from the left or right, how far it keeps from there, and its height, as shares of
/// the width.
const WATERMARK_WIDTH: f32 = 0.25;
const WATERMARK_GAP: f32 = 0.04;
const WATERMARK_HEIGHT: f32 = 0.04;
/// The mean slope from which a spot counts as text.
const TEXT_SLOPE: usize = 20;
/// A difference that a watermark does not make on a busy background, but a changed caption does.
const BOLD: u8 = 90;
/// The most that a watermark makes where only a part of it stands out.
const FAINT: u8 = 66;

pub(super) struct Pair {
    a: Vec<u8>,
    b: Vec<u8>,
    width: usize,
    height: usize,
}

/// The bounds of the strong differences in the left or the right half.
struct Spot {
    columns: Range<usize>,
    rows: Range<usize>,
    peak: u8,
}

impl Pair {
    pub(super) fn new(a: Vec<u8>, b: Vec<u8>, size: Size) -> Self {
        Self { a, b, width: size.width as usize, height: size.height as usize }
    }

    fn lines(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        (RIM..self.height - RIM).map(|y| (y, y * self.width + RIM..(y + 1) * self.width - RIM))
    }

    pub(super) fn matches(&self) -> bool {
        // Scale the threshold with the contrast, or changed text in a faint picture would be missed.
        let ceiling = (spread(self.a.iter().copied()) / 9).clamp(6, 24);
        let (mut excess, mut shared_slopes) = (Vec::new(), Vec::new());
        for (_, line) in self.lines() {
            let both = slopes(&self.a, line.clone(), self.width).zip(slopes(&self.b, line.clone(), self.width));
            shared_slopes.extend(both.map(|(a, b)| a.min(b)));
            // Where both have an edge, a hair of misalignment or blur makes a difference.
            let pixels = self.a[line.clone()].iter().zip(&self.b[line]).zip(&shared_slopes[excess.len()..]);
            excess.extend(pixels.map(|((a, b), slope)| a.abs_diff(*b).saturating_sub(slope / 8)));
        }
        if count_above(&shared_slopes, ceiling) < MIN_EDGE_PIXELS {
            return false;
        }
        // Lower the threshold when there is little compression noise, so that one changed letter is noticed.
        let noise = (1..ceiling / 2).find(|level| count_above(&excess, *level) < LETTER).unwrap_or(ceiling);
        let limit = (3 * noise + 6).min(ceiling);
        self.spots(&excess, limit).iter().flatten().all(|spot| self.is_watermark(spot))
    }

    fn spots(&self, excess: &[u8], limit: u8) -> [Option<Spot>; 2] {
        let mut spots = [None, None];
        let lines = (RIM..).zip(excess.chunks(self.width - 2 * RIM));
        for (y, line) in lines.filter(|(_, line)| count_above(line, limit) > 0) {
            for (x, excess) in (RIM..).zip(line).filter(|(_, excess)| **excess > limit) {
                let spot = spots[2 * x / self.width].get_or_insert(Spot { columns: x..x, rows: y..y, peak: 0 });
                spot.columns = spot.columns.start.min(x)..spot.columns.end.max(x + 1);
                (spot.rows.end, spot.peak) = (y + 1, spot.peak.max(*excess));
            }
        }
        spots
    }

    /// A watermark is small, lies at a side, and is in only one of the two. A changed word is in both.
    fn is_watermark(&self, Spot { columns, rows, peak }: &Spot) -> bool {
        let share = |pixels: usize| pixels as f32 / self.width as f32;
        let gap = columns.start.min(self.width - columns.end);
        let at_side = *peak <= FAINT || share(gap) <= WATERMARK_GAP;
        if !at_side
            || share(columns.end.min(self.width - columns.start)) > WATERMARK_WIDTH
            || share(rows.len()) > WATERMARK_HEIGHT
        {
            return false;
        }
        let steepness = |greys: &[u8]| {
            let lines = rows.clone().map(|y| y * self.width + columns.start..y * self.width + columns.end);
            let slopes = lines.flat_map(|line| slopes(greys, line, self.width)).map(usize::from);
            slopes.sum::<usize>() / (rows.len() * columns.len())
        };
        let on_plain_background =
            || self.is_plain_background(&self.a, columns, rows) && self.is_plain_background(&self.b, columns, rows);
        let (a, b) = (steepness(&self.a), steepness(&self.b));
        // Captions keep a margin, so a difference that touches the edge is taken for a watermark.
        let reworded = gap > RIM && 3 * a.min(b) > 2 * a.max(b);
        let text_in_both = a.min(b) >= TEXT_SLOPE && (*peak > BOLD || reworded);
        // A short caption in a band starts in the top left corner.
        let heading = rows.start < self.width / 8 && columns.start < self.width / 2;
        !((text_in_both || heading) && (*peak > BOLD || on_plain_background()))
    }

    /// Whether the spot lies on a plain background: a quarter of the area around it has its lightest or darkest grey.
    fn is_plain_background(&self, greys: &[u8], columns: &Range<usize>, rows: &Range<usize>) -> bool {
        let around = |range: &Range<usize>, end: usize| range.start.saturating_sub(5)..end.min(range.end + 5);
        let patch = around(rows, self.height).flat_map(|y| &greys[y * self.width..][around(columns, self.width)]);
        let (darkest, lightest) =
            patch.clone().fold((u8::MAX, 0), |(low, high), grey| (low.min(*grey), high.max(*grey)));
        let like = |paper: u8| patch.clone().filter(|grey| grey.abs_diff(paper) <= 6).count();
        like(darkest).max(like(lightest)) * 4 >= patch.count()
    }

    /// How to move the edges of the first picture's frame so that the two match better, by one Lucas-Kanade step.
    /// `None` if they are aligned already.
    pub(super) fn realignment(&self) -> Option<[f32; 4]> {
        let (mut columns, mut rows) = (vec![[0; 2]; self.width], vec![[0; 2]; self.height]);
        let add = |sums: [i32; 2], more: [i32; 2]| [sums[0] + more[0], sums[1] + more[1]];
        for (y, line) in self.lines() {
            columns[RIM..]
                .iter_mut()
                .zip(self.gradient_terms(&line, 1))
                .for_each(|(sums, pull)| *sums = add(*sums, pull));
            rows[y] = self.gradient_terms(&line, self.width).fold([0; 2], add);
        }
        let ([left, right], [top, bottom]) = (shifts(&columns), shifts(&rows));
        let (width, height) = (self.width as f32, self.height as f32);
        let step = [left / width, right / width, top / height, bottom / height];
        [left, right, top, bottom].iter().any(|pixels| pixels.abs() > 0.08).then_some(step)
    }

    /// For each pixel of a line, its slope squared and its slope times its error. `step` leads to the next pixel.
    fn gradient_terms(&self, line: &Range<usize>, step: usize) -> impl Iterator<Item = [i32; 2]> {
        let (start, length) = (line.start, line.len());
        let [a, b] = [&self.a, &self.b].map(|greys| changes(&greys[start - step..], &greys[start + step..][..length]));
        // Ignore pixels that differ too much for misalignment, or another caption would skew the step.
        let slopes = a.zip(b).map(|(a, b)| if 2 * (a - b).abs() < (a + b).abs() { (a + b) / 2 } else { 0 });
        let errors = changes(&self.a[start..], &self.b[start..][..length]);
        slopes.zip(errors).map(|(slope, error)| [slope, error].map(|factor| i32::from(slope) * i32::from(factor)))
    }
}

fn changes<'a>(from: &'a [u8], to: &'a [u8]) -> impl Iterator<Item = i16> {
    from.iter().zip(to).map(|(from, to)| i16::from(*to) - i16::from(*from))
}

/// The shifts in pixels at both ends of an axis, from each line's sums of slope squared and of slope times error.
fn shifts(lines: &[[i32; 2]]) -> [f32; 2] {
    // Without the damping, an end with no detail near it would drift.
    let ([mut near, mut far], mut both, [mut pull_near, mut pull_far]) = ([1e3_f64; 2], 0.0, [0.0; 2]);
    for (index, [weight, pull]) in lines.iter().map(|sums| sums.map(f64::from)).enumerate() {
        let along = (index as f64 + 0.5) / lines.len() as f64;
        (near, far) = (near + weight * (1.0 - along).powi(2), far + weight * along.powi(2));
        both += weight * along * (1.0 - along);
        (pull_near, pull_far) = (pull_near + pull * (1.0 - along), pull_far + pull * along);
    }
    // A slope spans two pixels.
    let shifts = [pull_near * far - pull_far * both, pull_far * near - pull_near * both];
    shifts.map(|shift| (2.0 * shift / (near * far - both * both)).clamp(-2.0, 2.0) as f32)
}

/// How steeply the grey changes across each pixel of a line.
fn slopes(greys: &[u8], line: Range<usize>, width: usize) -> impl Iterator<Item = u8> {
    let from = |start: usize| &greys[start..][..line.len()];
    let step = |a: usize, b: usize| from(a).iter().zip(from(b)).map(|(a, b)| a.abs_diff(*b));
    let steps = step(line.start - 1, line.start + 1).zip(step(line.start - width, line.start + width));
    steps.map(|(across, down)| across.max(down))
}

fn count_above(values: &[u8], level: u8) -> usize {
    // Counting in bytes lets the compiler take many at once.
    values
        .chunks(128)
        .map(|chunk| usize::from(chunk.iter().map(|value| u8::from(*value > level)).fold(0, u8::wrapping_add)))
        .sum()
}
