//! Guesses where the content lies inside the borders and footers that reposters add.
//!
//! A picture and its copy match if any guess gives both the same region. No one rule always does, so we try several.

use std::ops::Range;

use super::Frame;
use crate::picture::Plane;

/// The widest range of greys in a line that counts as plain. It allows for JPEG ringing beside an edge.
pub(super) const PLAIN: u8 = 24;
/// How far a border or a footer strays from its colour.
const SAME_GREY: u8 = 10;
/// The tallest footer, as a share of the width. Anything taller is a caption.
pub(super) const FOOTER: f32 = 0.065;

/// A rectangle of pixels.
#[derive(Clone)]
pub(super) struct Area<'a> {
    plane: &'a Plane,
    pub(super) columns: Range<usize>,
    pub(super) rows: Range<usize>,
}

/// The whole; without any plain margin or footer; without a border; without a footer; and before and after a light crop.
pub(super) fn guesses(luma: &Plane) -> [Frame; 6] {
    let whole = Area::new(luma, Frame::WHOLE);
    let (unframed, without_footer) = (whole.clone().without_border(), whole.without_footer());
    let [uncropped, cropped] = [-0.016, 0.016].map(|share| Frame::WHOLE.moved([share, -share, share, -share]));
    [
        Frame::WHOLE,
        without_footer.clone().trimmed().frame(),
        unframed.frame(),
        without_footer.frame(),
        uncropped,
        cropped,
    ]
}

impl<'a> Area<'a> {
    pub(super) fn new(plane: &'a Plane, frame: Frame) -> Self {
        let [left, right, top, bottom] = frame.clipped().edges();
        let pixel = |share: f32, side: u32| (share * side as f32).round() as usize;
        let (width, height) = (plane.size.width, plane.size.height);
        Self {
            plane,
            columns: pixel(left, width)..pixel(right, width),
            rows: pixel(top, height)..pixel(bottom, height),
        }
    }

    fn frame(&self) -> Frame {
        // Trimming leaves too little of a nearly blank picture to hash, so use all of it.
        if self.columns.len().min(self.rows.len()) < 16 {
            return Frame::WHOLE;
        }
        let (width, height) = (self.plane.size.width as f32, self.plane.size.height as f32);
        let [left, right, top, bottom] = [self.columns.start, self.columns.end, self.rows.start, self.rows.end];
        Frame::from_edges([left as f32 / width, right as f32 / width, top as f32 / height, bottom as f32 / height])
    }

    pub(super) fn row(&self, y: usize) -> impl Iterator<Item = u8> + Clone {
        self.plane.samples[y * self.plane.size.width as usize..][inner(&self.columns)].iter().copied()
    }

    pub(super) fn column(&self, x: usize) -> impl Iterator<Item = u8> + Clone {
        inner(&self.rows).map(move |y| self.plane.samples[y * self.plane.size.width as usize + x])
    }

    fn trimmed(mut self) -> Self {
        // A margin inside a border of another colour is plain only once the border is gone.
        for _ in 0..3 {
            let [top, bottom] = margins(&self.rows, |y| spread(self.row(y)) <= PLAIN);
            self.rows = shrunk(&self.rows, top, bottom);
            let [left, right] = margins(&self.columns, |x| spread(self.column(x)) <= PLAIN);
            self.columns = shrunk(&self.columns, left, right);
        }
        self
    }

    /// A border is equally wide on opposite sides, which tells it from a margin of the same colour.
    fn without_border(mut self) -> Self {
        let colour = self.plane.samples[0];
        let same = |grey: u8| grey.abs_diff(colour) <= SAME_GREY + PLAIN / 2;
        let [top, bottom] = margins(&self.rows, |y| self.row(y).all(same));
        let [left, right] = margins(&self.columns, |x| self.column(x).all(same));
        self.rows = shrunk(&self.rows, top.min(bottom), top.min(bottom));
        self.columns = shrunk(&self.columns, left.min(right), left.min(right));
        self
    }

    /// A footer is a thin band of one colour with a little text on it.
    fn without_footer(mut self) -> Self {
        let width = self.columns.len();
        let Some(colour) = self.row(self.rows.end - 1).nth(width / 2) else { return self };
        let ink = |y| self.row(y).filter(|grey| grey.abs_diff(colour) > SAME_GREY).count();
        let tallest = ((width as f32 * FOOTER) as usize).min(self.rows.len() / 4);
        let lines: Vec<usize> = self.rows.clone().rev().take(tallest).map(ink).collect();
        // A footer in the picture's background colour has no visible edge, so cut just above its text.
        let above_text = || lines.iter().rposition(|ink| *ink > 0).map(|last| last + 1).filter(|end| *end < tallest);
        self.rows.end -= lines.iter().position(|ink| *ink > width * 2 / 5).or_else(above_text).unwrap_or(0);
        self
    }
}

/// Skips the ends of a line, where resizing has blended in the neighbouring border.
fn inner(range: &Range<usize>) -> Range<usize> {
    shrunk(range, 3, 3)
}

fn shrunk(range: &Range<usize>, front: usize, back: usize) -> Range<usize> {
    if front + back < range.len() { range.start + front..range.end - back } else { range.start..range.start }
}

/// How many lines at each end are plain.
fn margins(lines: &Range<usize>, plain: impl Fn(usize) -> bool) -> [usize; 2] {
    [lines.clone().take_while(|line| plain(*line)).count(), lines.clone().rev().take_while(|line| plain(*line)).count()]
}

pub(super) fn spread(line: impl Iterator<Item = u8>) -> u8 {
    let (darkest, lightest) = line.fold((u8::MAX, 0), |(low, high), grey| (low.min(grey), high.max(grey)));
    lightest.saturating_sub(darkest)
}
