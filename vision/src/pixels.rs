//! From a picture to a model's input.

use std::ops::Range;

use fast_image_resize::{
    FilterType, ResizeAlg, ResizeOptions, Resizer,
    images::{TypedImage, TypedImageRef},
    pixels::U8x3,
};
use image::RgbImage;

use crate::{Result, VisionError};

/// Stretches these rows of the picture to a size.
pub(crate) fn resize(picture: &RgbImage, rows: Range<u32>, width: u32, height: u32) -> Result<RgbImage> {
    let mut resized = RgbImage::new(width, height);
    let source =
        TypedImageRef::<U8x3>::from_buffer(picture.width(), picture.height(), picture).map_err(VisionError::runtime)?;
    let mut target = TypedImage::from_buffer(width, height, &mut resized).map_err(VisionError::runtime)?;
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Bilinear));
    let options = options.crop(0.0, rows.start.into(), picture.width().into(), rows.len() as f64);
    Resizer::new().resize_typed(&source, &mut target, &options).map_err(VisionError::runtime)?;
    Ok(resized)
}

/// The order of the colours in a model's input.
pub(crate) type Channels = [usize; 3];
pub(crate) const RGB: Channels = [0, 1, 2];
pub(crate) const BGR: Channels = [2, 1, 0];

/// One plane for each colour, with values from -1 to 1.
pub(crate) fn planes(picture: &RgbImage, channels: Channels) -> Vec<f32> {
    let mut planes = Vec::with_capacity(picture.len());
    for channel in channels {
        planes.extend(picture.as_chunks::<3>().0.iter().map(|pixel| f32::from(pixel[channel]) / 127.5 - 1.0));
    }
    planes
}
