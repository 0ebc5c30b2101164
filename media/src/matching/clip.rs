//! Videos and animations: their keys in an index, and how two of them line up in time.

use std::{array, ops::Range};

use super::{
    Placement,
    grey::{Grey, sides},
    hash::{Hash, SIDE},
};
use crate::{geometry::Size, picture::Plane};

/// A clip is sampled this many times a second, and each frame is squeezed into a square of this side.
pub(crate) const RATE: usize = 30;
pub(crate) const FRAME_SIDE: u32 = 96;
/// The index knows a clip by this many of its first seconds, and two are compared over this many.
pub(crate) const OPENING_SECONDS: usize = 8;
pub(crate) const MAX_SECONDS: usize = 90;
/// Keeps the keys of frames apart from those of keypoints.
const FRAME_KEY: u64 = 1 << 40;
const GRID: usize = 2 * SIDE;
/// Mean differences in grey levels: of a frame that is shown again, and of copies of one.
const REPEATED: f32 = 0.25;
const SAME_FRAME: f32 = 9.0;
/// How many frames of a pair are compared at full size.
const SAMPLES: usize = 5;

pub struct Clip {
    /// The frames that differ from the one before.
    frames: Vec<Frame>,
    /// For each sample in time, which of them is on show.
    timeline: Vec<usize>,
    /// The bars at the sides, and those above and below, as shares.
    bars: [f32; 2],
}

struct Frame {
    /// What the decoder calls it.
    number: usize,
    /// Without the bars.
    greys: Vec<u8>,
}

/// How two clips line up.
pub(crate) struct LineUp {
    /// How many samples later the second shows what the first does.
    pub(crate) offset: isize,
    /// Frames of the first, each with those of the second that may be the same.
    pub(crate) samples: Vec<(usize, Vec<usize>)>,
    pub(crate) placement: Placement,
    /// One has much that the other lacks, or each begins or ends in its own way.
    pub(crate) is_partial: bool,
    /// The second's length as a multiple of the first's, without frames that merely stay.
    pub(crate) length: f32,
}

impl Clip {
    /// `shown` has, for each sample in time, the number of one of the planes.
    pub(crate) fn new(planes: &[Plane], shown: impl Iterator<Item = usize>) -> Option<Self> {
        let bars = bars(planes)?;
        let mut clip = Self { frames: Vec::new(), timeline: Vec::new(), bars };
        for number in shown.take_while(|number| *number < planes.len()) {
            let frame = Frame { number, greys: grid(&planes[number], bars)? };
            if clip.frames.last().is_none_or(|last| last.distance(&frame) > REPEATED) {
                clip.frames.push(frame);
            }
            clip.timeline.push(clip.frames.len() - 1);
        }
        (!clip.frames.is_empty()).then_some(clip)
    }

    /// What to put into an index: two frames a second. All these keys are among the [`Self::probes`].
    pub fn keys(&self) -> Vec<u64> {
        let frames = self.timeline.iter().step_by(RATE / 2).filter_map(|frame| self.frames[*frame].hash());
        let mut keys = Vec::from_iter(frames.map(|hash| FRAME_KEY | hash.key()));
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    pub fn probes(&self) -> impl Iterator<Item = u64> {
        self.frames.iter().filter_map(Frame::hash).flat_map(|hash| hash.likeliest_keys(4)).map(|key| FRAME_KEY | key)
    }

    fn at(&self, time: usize) -> &Frame {
        &self.frames[self.timeline[time]]
    }

    /// Samples up to the last change of the picture. A last frame that stays adds nothing.
    fn length(&self) -> usize {
        self.timeline.partition_point(|frame| *frame < self.frames.len() - 1) + 1
    }

    /// The frames on show within a tenth of a second, the most like `wanted` first.
    fn around(&self, time: isize, wanted: &Frame) -> Vec<(f32, usize)> {
        let clamp = |time: isize| self.timeline[time.clamp(0, self.timeline.len() as isize - 1) as usize];
        let frames = &self.frames[clamp(time - RATE as isize / 10)..=clamp(time + RATE as isize / 10)];
        let mut found = Vec::from_iter(frames.iter().map(|frame| (frame.distance(wanted), frame.number)));
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        found
    }

    /// The times at which the other, shifted by `offset`, has a frame too.
    fn shared(&self, other: &Self, offset: isize) -> Range<usize> {
        (-offset).max(0) as usize
            ..(other.timeline.len() as isize - offset).clamp(0, self.timeline.len() as isize) as usize
    }

    pub(crate) fn frames_a_sample(&self) -> f32 {
        self.frames.len() as f32 / self.length() as f32
    }

    /// `None` if they share too little. This one should have the lower frame rate, so that the other has its frames.
    pub(crate) fn line_up(&self, other: &Self) -> Option<LineUp> {
        let shortest = self.timeline.len().min(other.timeline.len());
        let mismatch = |offset: isize| {
            let times = Some(self.shared(other, offset)).filter(|times| 2 * times.len() > shortest)?;
            let step = times.len().div_ceil(24);
            let distances =
                times.step_by(step).map(|time| self.at(time).distance(other.at(time.strict_add_signed(offset))));
            let distances = Vec::from_iter(distances.map(|distance| distance.min(2.0 * SAME_FRAME)));
            Some((distances.iter().sum::<f32>() / distances.len() as f32, offset))
        };
        let offsets = -(self.timeline.len() as isize)..other.timeline.len() as isize;
        let (_, offset) =
            offsets.filter_map(mismatch).min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.abs().cmp(&b.1.abs())))?;

        let nearest = |time: usize| (time, other.around(time as isize + offset, self.at(time)));
        let found = Vec::from_iter(self.shared(other, offset).map(nearest));
        let is_same = |(_, frames): &(usize, Vec<(f32, usize)>)| frames[0].0 <= SAME_FRAME;
        let found = &found[found.iter().position(is_same)?..=found.iter().rposition(is_same)?];
        let (start, end) = (found[0].0 as isize, found[found.len() - 1].0 as isize + 1);
        let [ours, theirs] = [self, other].map(|clip| clip.length() as isize);
        let rests =
            [[start, start + offset], [ours - end, theirs - end - offset]].map(|rests| rests.map(|rest| rest.max(0)));
        let lacking = (rests[0][0] + rests[1][0]).max(rests[0][1] + rests[1][1]);
        if 2 * lacking > 3 * (end - start) {
            return None;
        }
        let is_partial = 2 * lacking > end - start || rests.iter().any(|[a, b]| *a.min(b) > RATE as isize / 3);

        // In each stretch the frame that matches worst, since that is where another subtitle or scene would be.
        let inner = &found[found.len() / 30..found.len() - found.len() / 30];
        let worst = inner.chunks(inner.len().div_ceil(SAMPLES));
        let worst = worst.filter_map(|stretch| stretch.iter().max_by(|a, b| a.1[0].0.total_cmp(&b.1[0].0)));
        let sample = |(time, frames): &(usize, Vec<(f32, usize)>)| {
            (self.at(*time).number, frames.iter().take(3).map(|(_, number)| *number).collect())
        };
        let placement = Placement::inside_bars(self.bars, other.bars);
        Some(LineUp {
            offset,
            samples: worst.map(sample).collect(),
            placement,
            is_partial,
            length: theirs as f32 / ours as f32,
        })
    }
}

impl Frame {
    fn distance(&self, other: &Self) -> f32 {
        let sum: u32 = self.greys.iter().zip(&other.greys).map(|(a, b)| u32::from(a.abs_diff(*b))).sum();
        sum as f32 / self.greys.len() as f32
    }

    /// `None` for a nearly blank one, which every clip may have.
    fn hash(&self) -> Option<Hash> {
        let cell = |row: usize, column: usize| {
            [0, 1, GRID, GRID + 1].map(|at| f32::from(self.greys[2 * (row * GRID + column) + at])).iter().sum()
        };
        let has_contrast = self.greys.iter().max()? - self.greys.iter().min()? > 24;
        has_contrast.then(|| Hash::new(&array::from_fn(|row| array::from_fn(|column| cell(row, column)))))
    }
}

fn grid(plane: &Plane, [across, down]: [f32; 2]) -> Option<Vec<u8>> {
    let [width, height] = sides(plane);
    // A little more goes than the bars, which bleed into the picture.
    let [left, top] = [(across + 0.02 * (1.0 - 2.0 * across)) * width, (down + 0.02 * (1.0 - 2.0 * down)) * height];
    let window = [left, top, width - 2.0 * left, height - 2.0 * top].map(f64::from);
    Some(plane.part_resized(window, Size::new(GRID as u32, GRID as u32)?).ok()?.samples)
}

/// Bars are equally wide on opposite sides, and keep their colour in every frame.
fn bars(planes: &[Plane]) -> Option<[f32; 2]> {
    let (side, colour) = (FRAME_SIDE as usize, f32::from(planes.first()?.samples[0]));
    let mut changes = Grey { width: side, height: side, values: vec![0.0; side * side] };
    for plane in planes.iter().step_by(planes.len().div_ceil(16)) {
        changes = changes.combined(&Grey::new(plane), |most, grey| most.max((grey - colour).abs()));
    }
    let bar = |is_plain: &dyn Fn(usize) -> bool| {
        let lines = (0..side * 2 / 5).take_while(|line| is_plain(*line) && is_plain(side - 1 - line)).count();
        lines as f32 / side as f32
    };
    let is_plain = |x: usize, y: usize| changes.get(x, y) <= 12.0;
    Some([bar(&|x| (0..side).all(|y| is_plain(x, y))), bar(&|y| (0..side).all(|x| is_plain(x, y)))])
}
