//! A frame's contents as 16 by 16 blurred greys: enough to rank and align pictures, too little to see one.

use std::array;

use super::{Frame, Span};

pub(super) const SIDE: usize = 16;
pub(super) const CELLS: usize = SIDE * SIDE;
pub(super) const SKETCH_SIDE: usize = 96;
/// The share of a frame that the grid leaves out on each side, where crops and borders differ.
const INSET: f32 = 0.02;

pub(super) type Grid = [f32; CELLS];

/// The whole picture squeezed into a small square, from which the grid of any frame can be taken.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sketch(pub(super) Vec<u8>);

/// What an index keeps of a picture.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub(super) frame: Frame,
    pub(super) greys: [u8; CELLS],
}

impl View {
    pub(super) fn new(frame: Frame, grid: &Grid) -> Self {
        Self { frame, greys: grid.map(|grey| (grey + 0.5) as u8) }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        [self.frame.edges().map(f32::to_le_bytes).as_flattened(), &self.greys].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (edges, greys) = bytes.split_first_chunk::<16>()?;
        let edges = array::from_fn(|edge| f32::from_le_bytes(edges.as_chunks().0[edge]));
        let frame = Frame::from_edges(edges);
        // Aligning divides by the frame's size, so a damaged one would give infinities.
        let sound =
            [frame.x, frame.y].iter().all(|span| span.start.abs() <= 1.0 && (1e-4..2.0).contains(&span.length()));
        sound.then_some(Self { frame, greys: greys.try_into().ok()? })
    }

    /// The sum of the cells' differences.
    pub(super) fn distance(&self, other: &Self) -> u32 {
        self.greys.iter().zip(&other.greys).map(|(a, b)| u32::from(a.abs_diff(*b))).sum()
    }

    /// The distance from a plain picture of the same brightness.
    pub(super) fn contrast(&self) -> u32 {
        let mean = self.greys.iter().map(|grey| usize::from(*grey)).sum::<usize>() / CELLS;
        self.greys.iter().map(|grey| u32::from(grey.abs_diff(mean as u8))).sum()
    }
}

impl Sketch {
    pub(super) fn grid(&self, frame: Frame) -> Grid {
        let mut bands = [[0.0; SIDE]; SKETCH_SIDE];
        for row in 0..SIDE {
            let mut band = [0.0; SKETCH_SIDE];
            for (y, weight) in weights(frame.y, row) {
                let line = &self.0[y * SKETCH_SIDE..][..SKETCH_SIDE];
                band.iter_mut().zip(line).for_each(|(sum, grey)| *sum += weight * f32::from(*grey));
            }
            bands.iter_mut().zip(band).for_each(|(column, sum)| column[row] = sum);
        }
        let mut grid = [0.0; CELLS];
        for column in 0..SIDE {
            let mut sums = [0.0; SIDE];
            for (x, weight) in weights(frame.x, column) {
                sums.iter_mut().zip(&bands[x]).for_each(|(sum, grey)| *sum += weight * grey);
            }
            grid[column..].iter_mut().step_by(SIDE).zip(sums).for_each(|(cell, sum)| *cell = sum);
        }
        grid
    }

    /// How the grid changes as each edge of the frame moves, per share of the frame's size.
    pub(super) fn slopes(&self, frame: Frame, grid: &Grid) -> [Grid; 4] {
        const STEP: f32 = 0.008;
        array::from_fn(|edge| {
            let moved = self.grid(frame.moved(array::from_fn(|other| if other == edge { STEP } else { 0.0 })));
            array::from_fn(|cell| (moved[cell] - grid[cell]) / STEP)
        })
    }

    /// The frame near `frame` that looks most like `target`, by Gauss-Newton steps.
    pub(super) fn fit(&self, mut frame: Frame, target: &View) -> View {
        let mut grid = self.grid(frame);
        let mut slopes = self.slopes(frame, &grid);
        for _ in 0..10 {
            let errors: Grid = array::from_fn(|cell| f32::from(target.greys[cell]) - grid[cell]);
            // Give outliers less weight, or another caption or a watermark would skew the fit.
            let usual = errors.iter().map(|error| error.abs()).sum::<f32>() / CELLS as f32 * 1.5 + 0.3;
            let robust_weights = errors.map(|error| 1.0 / (1.0 + (error / usual).powi(2)));
            let equations = array::from_fn(|row| {
                let weighted: Grid = array::from_fn(|cell| slopes[row][cell] * robust_weights[cell]);
                array::from_fn(|column| dot(&weighted, slopes.get(column).unwrap_or(&errors)))
            });
            let step = solve(equations).map(|share| share.clamp(-0.03, 0.03));
            frame = frame.moved(step);
            grid = self.grid(frame);
            match step.iter().fold(0.0_f32, |most, share| most.max(share.abs())) {
                ..0.0002 => break,
                0.006.. => slopes = self.slopes(frame, &grid),
                _ => {}
            }
        }
        View::new(frame, &grid)
    }
}

/// The lines of the sketch that make up a cell, weighted like a tent that reaches its neighbours' centres.
fn weights(span: Span, cell: usize) -> impl Iterator<Item = (usize, f32)> {
    const PITCH: f32 = (1.0 - 2.0 * INSET) / (SIDE + 1) as f32;
    let centre = span.at(INSET + (cell + 1) as f32 * PITCH) * SKETCH_SIDE as f32 - 0.5;
    let reach = (span.length() * PITCH * SKETCH_SIDE as f32).max(1.0);
    let lines = (centre - reach + 129.0) as i32 - 128..(centre + reach + 129.0) as i32 - 128;
    let tent = move |line: i32| (reach - (line as f32 - centre).abs()).max(0.0);
    let scale = 1.0 / lines.clone().map(tent).sum::<f32>();
    lines.map(move |line| (line.clamp(0, SKETCH_SIDE as i32 - 1) as usize, tent(line) * scale))
}

pub(super) fn dot(a: &Grid, b: &Grid) -> f32 {
    // Sums side by side let the compiler use vector instructions.
    let mut sums = [0.0; SIDE];
    for (a, b) in a.as_chunks::<SIDE>().0.iter().zip(b.as_chunks::<SIDE>().0) {
        sums = array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum()
}

/// Solves four normal equations. Without the damping, an edge with no detail near it would drift.
fn solve(mut rows: [[f32; 5]; 4]) -> [f32; 4] {
    (0..4).for_each(|index| rows[index][index] = rows[index][index] * 1.001 + 1000.0);
    for pivot in 0..4 {
        let unit = rows[pivot].map(|value| value / rows[pivot][pivot]);
        rows = rows.map(|row| array::from_fn(|column| row[column] - row[pivot] * unit[column]));
        rows[pivot] = unit;
    }
    rows.map(|row| row[4])
}
