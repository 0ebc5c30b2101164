//! Leaves out the frames that show nothing new.

use image::RgbImage;

use crate::{Result, geometry::Size, resize};

/// Frames are compared at half their size or less, which evens out dithering and noise but keeps letters apart.
const COMPARED_WIDTH: f64 = 400.0;
/// One pixel that differs by more makes a new frame. A mean over the picture would miss a changed word.
const SAME_WITHIN: u8 = 40;
const BLANK_WITHIN: u8 = 16;

/// Keeps the first frame if all are blank.
pub(crate) fn distinct(mut frames: Vec<RgbImage>) -> Result<Vec<RgbImage>> {
    if frames.len() == 1 {
        return Ok(frames);
    }
    let (mut seen, mut is_new) = (Vec::<Vec<u8>>::new(), Vec::new());
    for frame in &frames {
        let small = shrink(frame)?;
        let new = !is_blank(&small) && !seen.iter().any(|other| is_same(other, &small));
        is_new.push(new);
        seen.extend(new.then_some(small));
    }
    if seen.is_empty() {
        frames.truncate(1);
        return Ok(frames);
    }
    Ok(frames.into_iter().zip(is_new).filter_map(|(frame, new)| new.then_some(frame)).collect())
}

fn shrink(frame: &RgbImage) -> Result<Vec<u8>> {
    let size = Size::declared(frame.dimensions())?;
    resize::rgb(frame, size, size.whole(), size.scaled((COMPARED_WIDTH / f64::from(size.width)).min(0.5)))
}

fn is_blank(rgb: &[u8]) -> bool {
    rgb.iter().zip(rgb[..3].iter().cycle()).all(|(value, first)| value.abs_diff(*first) <= BLANK_WITHIN)
}

fn is_same(one: &[u8], other: &[u8]) -> bool {
    one.len() == other.len() && one.iter().zip(other).all(|(a, b)| a.abs_diff(*b) <= SAME_WITHIN)
}
