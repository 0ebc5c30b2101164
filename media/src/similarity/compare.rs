//! Compares two aligned pictures: their overlap must match, and the rest may only be a border, footer or light crop.

use super::{
    Alignment, Fingerprint, Frame,
    frames::{Area, FOOTER, PLAIN, spread},
    pair::Pair,
};
use crate::{
    Result,
    geometry::Size,
    jpeg,
    picture::{Picture, Plane},
    resize::{self, Kernel},
};

/// Pictures are compared this wide, and blurred over this radius, which evens out how sharp they are.
const WIDTH: f32 = 200.0;
const BLUR: f64 = 1.8;
/// An overlap with a shorter side has too little detail to compare, and never matches.
const MIN_SIDE: u32 = 24;
/// The most that a crop takes from one side, as a share of the size.
const CROP: f32 = 0.045;
/// How many times a pair is compared. The alignment is refined after each mismatch.
const ALIGNMENTS: usize = 3;
/// The most that Cb or Cr may differ in any cell of a 16 × 16 grid.
const MAX_CHROMA_DIFFERENCE: u8 = 16;

/// A decoded thumbnail.
pub struct Pixels(pub(crate) Picture);

impl Pixels {
    pub fn from_thumbnail(bytes: Vec<u8>) -> Result<Self> {
        jpeg::picture(bytes).map(|(picture, _)| Self(picture))
    }

    /// Whether it is all of about one grey.
    pub fn is_flat(&self) -> bool {
        self.0.luma.is_flat()
    }

    pub fn fingerprint(&self) -> Result<Fingerprint> {
        Fingerprint::new(&self.0.luma)
    }

    /// Whether both show the same picture, apart from re-encoding, resizing, cropping, borders and watermarks.
    pub fn same_as(&self, other: &Self, Alignment(mut placed): Alignment) -> bool {
        let (ours, theirs) = (&self.0, &other.0);
        for _ in 0..ALIGNMENTS {
            let (here, there) = (placed.clipped(), placed.inverse().clipped());
            let Some(pair) = overlap(&ours.luma, here, &theirs.luma, there) else { break };
            if pair.matches() {
                return colours_match(ours, here, theirs, there);
            }
            let Some(step) = pair.realignment() else { break };
            placed = here.moved(step).part(there.inverse());
        }
        false
    }
}

/// `None` if the overlap is too small, or if either picture has content outside it.
fn overlap(ours: &Plane, here: Frame, theirs: &Plane, there: Frame) -> Option<Pair> {
    let ([a, height], [b, _]) = (extent(ours, here), extent(theirs, there));
    let width = WIDTH.min(a.min(b) * 0.55);
    let size = Size { width: width as u32, height: (width * height / a) as u32 };
    if size.width.min(size.height) < MIN_SIDE
        || !only_margins_outside(ours, here)
        || !only_margins_outside(theirs, there)
    {
        return None;
    }
    Some(Pair::new(sample(ours, here, size)?, sample(theirs, there, size)?, size))
}

fn colours_match(ours: &Picture, here: Frame, theirs: &Picture, there: Frame) -> bool {
    // Leave out the edges: a border's colour bleeds into them, and would make a bordered copy differ.
    let chroma =
        |plane, shared: Frame| sample(plane, shared.moved([0.03, -0.03, 0.03, -0.03]), Size { width: 16, height: 16 });
    ours.chroma.iter().zip(&theirs.chroma).all(|(a, b)| {
        chroma(a, here)
            .zip(chroma(b, there))
            .is_some_and(|(a, b)| a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= MAX_CHROMA_DIFFERENCE))
    })
}

/// A frame's width and height in pixels.
fn extent(plane: &Plane, frame: Frame) -> [f32; 2] {
    [frame.x.length() * plane.size.width as f32, frame.y.length() * plane.size.height as f32]
}

/// What lies in the frame, slightly blurred. `None` if the frame is empty.
pub(super) fn sample(plane: &Plane, frame: Frame, to: Size) -> Option<Vec<u8>> {
    let (width, height) = (f64::from(plane.size.width), f64::from(plane.size.height));
    let [left, right, top, bottom] = frame.edges().map(f64::from);
    // Rounding must not carry the window past the picture's edge.
    let (across, down) = ((right - left) * width - 1e-6, (bottom - top) * height - 1e-6);
    let bell = Kernel(|x| (1.0 - (x / BLUR).powi(2)).max(0.0).powi(2), BLUR);
    let window = (across >= 1.0 && down >= 1.0).then_some([left * width, top * height, across, down])?;
    resize::plane(&plane.samples, plane.size, window, to, bell).ok()
}

/// Whether all that the picture has outside `shared` is a border, a footer, or what a light crop takes.
fn only_margins_outside(luma: &Plane, shared: Frame) -> bool {
    let area = Area::new(luma, shared);
    let (columns, rows) = (area.columns.clone(), area.rows.clone());
    let (across, down) = (columns.len() as f32 * CROP, rows.len() as f32 * CROP);
    let (row, column) = (|y| spread(area.row(y)), |x| spread(area.column(x)));
    let footer = columns.len() as f32 * FOOTER;
    is_margin((0..rows.start).rev().map(row).collect(), down, 0.0)
        && is_margin((rows.end..luma.size.height as usize).map(row).collect(), down, footer)
        && is_margin((0..columns.start).rev().map(column).collect(), across, 0.0)
        && is_margin((columns.end..luma.size.width as usize).map(column).collect(), across, 0.0)
}

/// `spreads` holds the range of greys in each line of a strip, from the overlap outwards.
fn is_margin(spreads: Vec<u8>, crop: f32, footer: f32) -> bool {
    let Some(last) = spreads.iter().rposition(|spread| *spread > 2 * PLAIN) else { return true };
    // Text that stands apart from the picture is a caption, unless its band is as thin as a footer.
    let ink = spreads.iter().fold(0, |most, spread| most.max(*spread));
    let gap = spreads[..last].iter().filter(|spread| **spread < ink / 5).count();
    let band = spreads.len().min(last + 1 + gap);
    last < 2 || band as f32 <= footer || (last as f32 <= crop && (gap == 0 || ink < 5 * PLAIN))
}
