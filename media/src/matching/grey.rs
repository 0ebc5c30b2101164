//! A small grey picture in floating point, and the filters that matching needs.

use std::ops::Range;

use crate::{
    geometry::Size,
    picture::Plane,
    resize::{self, Kernel},
};

/// Leaves so little fine detail that two copies come out alike, however sharp each was.
const BELL: Kernel = Kernel(|x| (1.0 - (x / 1.8).powi(2)).max(0.0).powi(2), 1.8);

#[derive(Clone)]
pub(super) struct Grey {
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) values: Vec<f32>,
}

/// The plane at another size, slightly blurred.
pub(super) fn smoothed(plane: &Plane, [width, height]: [f32; 2]) -> Option<Plane> {
    let size = Size::new(width.round() as u32, height.round() as u32)?;
    Some(Plane { size, samples: resize::plane(&plane.samples, plane.size, plane.size.whole(), size, BELL).ok()? })
}

pub(super) fn sides(plane: &Plane) -> [f32; 2] {
    [plane.size.width as f32, plane.size.height as f32]
}

impl Grey {
    pub(super) fn new(plane: &Plane) -> Self {
        let (width, height) = (plane.size.width as usize, plane.size.height as usize);
        Self { width, height, values: plane.samples.iter().map(|grey| f32::from(*grey)).collect() }
    }

    pub(super) fn sides(&self) -> [f32; 2] {
        [self.width as f32, self.height as f32]
    }

    pub(super) fn get(&self, x: usize, y: usize) -> f32 {
        self.values[y * self.width + x]
    }

    pub(super) fn row(&self, y: usize) -> &[f32] {
        &self.values[y * self.width..][..self.width]
    }

    pub(super) fn part(&self, columns: Range<usize>, rows: Range<usize>) -> Self {
        let (width, height) = (columns.len(), rows.len());
        Self { width, height, values: rows.map(|y| &self.row(y)[columns.clone()]).collect::<Vec<_>>().concat() }
    }

    pub(super) fn combined(&self, other: &Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        Self { values: self.values.iter().zip(&other.values).map(|(a, b)| combine(*a, *b)).collect(), ..*self }
    }

    /// Every other pixel of every other row.
    pub(super) fn halved(&self) -> Self {
        let rows = self.values.chunks(self.width).step_by(2);
        let values = rows.flat_map(|row| row.iter().step_by(2)).copied().collect();
        Self { width: self.width.div_ceil(2), height: self.height.div_ceil(2), values }
    }

    /// A Gaussian blur. The outermost pixels repeat beyond the edges.
    pub(super) fn blurred(&self, sigma: f32) -> Self {
        let reach = (2.5 * sigma).ceil() as usize;
        let bell = Vec::from_iter((0..=reach).map(|offset| (-0.5 * (offset as f32 / sigma).powi(2)).exp()));
        let total = 2.0 * bell.iter().sum::<f32>() - 1.0;
        let add = |sums: &mut [f32], before: &[f32], after: &[f32], offset: usize| {
            let weight = bell[offset] / total * if offset == 0 { 0.5 } else { 1.0 };
            sums.iter_mut().zip(before).zip(after).for_each(|((sum, a), b)| *sum += weight * (a + b));
        };
        let (mut values, mut line) = (vec![0.0; self.values.len()], vec![0.0; self.width + 2 * reach]);
        for (y, row) in values.chunks_mut(self.width).enumerate() {
            line.fill(0.0);
            for offset in 0..=reach {
                let (above, below) = (self.row(y.saturating_sub(offset)), self.row((y + offset).min(self.height - 1)));
                add(&mut line[reach..], above, below, offset);
            }
            let (first, last) = (line[reach], line[reach + self.width - 1]);
            line[..reach].fill(first);
            line[reach + self.width..].fill(last);
            (0..=reach).for_each(|offset| add(row, &line[reach - offset..], &line[reach + offset..], offset));
        }
        Self { values, ..*self }
    }

    /// The value between pixels, by Catmull-Rom interpolation. Whole numbers are pixels' centres.
    pub(super) fn at(&self, x: f32, y: f32) -> f32 {
        let taps = |at: f32, side: usize| {
            let at = at.max(0.0).min((side - 1) as f32);
            let (pixel, t) = (at as i32 as usize, at - at as i32 as f32);
            let weights = [[-0.5, 1.0, -0.5, 0.0], [1.5, -2.5, 0.0, 1.0], [-1.5, 2.0, 0.5, 0.0], [0.5, -0.5, 0.0, 0.0]]
                .map(|[a, b, c, d]: [f32; 4]| ((a * t + b) * t + c) * t + d);
            ([pixel.saturating_sub(1), pixel, (pixel + 1).min(side - 1), (pixel + 2).min(side - 1)], weights)
        };
        let ((columns, across), (rows, down)) = (taps(x, self.width), taps(y, self.height));
        let mut sums = [0.0; 4];
        for (y, weight) in rows.into_iter().zip(down) {
            let row = self.row(y);
            sums.iter_mut().zip(columns).for_each(|(sum, x)| *sum += weight * row[x]);
        }
        sums.iter().zip(across).map(|(sum, weight)| sum * weight).sum()
    }
}
