use std::ops::Range;

use image::RgbImage;

use super::{DIMENSIONS, PICTURE_TOWER, SIDE, unit_length};
use crate::{
    Result,
    installed::Installed,
    pixels,
    runtime::{Network, Runtime},
};

/// Heights over widths: the most that is squeezed into one square, and what the parts of a taller picture aim for.
const TALLEST_WHOLE: f32 = 2.5;
const PART: f32 = 1.5;
const MAX_PARTS: u32 = 6;

pub struct PictureEncoder(Network);

impl PictureEncoder {
    pub(crate) fn load(files: &Installed, runtime: &Runtime) -> Result<Self> {
        runtime.network(&files.checked(PICTURE_TOWER)?).map(Self)
    }

    /// Vectors of unit length: one for an ordinary picture, and one for each part of a very tall one, from the top.
    pub fn embed(&mut self, picture: &RgbImage) -> Result<Vec<[f32; DIMENSIONS]>> {
        let embed = |rows| {
            let square = pixels::resize(picture, rows, SIDE as u32, SIDE as u32)?;
            self.0.run(&[1, 3, SIDE, SIDE], &pixels::planes(&square, pixels::RGB), unit_length)?
        };
        parts(picture.width(), picture.height()).map(embed).collect()
    }
}

fn parts(width: u32, height: u32) -> impl Iterator<Item = Range<u32>> {
    let tallness = height as f32 / width as f32;
    let count = if tallness > TALLEST_WHOLE { ((tallness / PART).round() as u32).min(MAX_PARTS) } else { 1 };
    let edge = move |index: u32| (u64::from(height) * u64::from(index) / u64::from(count)) as u32;
    (0..count).map(move |index| edge(index)..edge(index + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_very_tall_pictures_are_parted() {
        let sizes = [(1, 1), (1600, 3), (400, 1000), (1, 3), (800, 3600), (800, 20_000)];
        assert_eq!(sizes.map(|(width, height)| parts(width, height).count()), [1, 1, 1, 2, 3, 6]);
        assert_eq!(parts(100, 451).collect::<Vec<_>>(), [0..150, 150..300, 300..451]);
    }
}
