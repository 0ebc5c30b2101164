//! Resampling.

use fast_image_resize::{
    Filter, FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer,
    images::{TypedImage, TypedImageRef},
    pixels::{U8, U8x3, U8x4},
};

use crate::{MediaError, Result, geometry::Size};

/// A weight by the distance in output pixels, and the distance from which it is zero.
#[derive(Clone, Copy)]
pub(crate) struct Kernel(pub fn(f64) -> f64, pub f64);

/// Within 0.02 of a Hamming filter, whose sines would take a quarter of a resize.
pub(crate) const SHARP: Kernel = Kernel(|x| (1.0 - x * x).max(0.0).powi(3) * (1.0 - 0.7 * x * x), 1.0);

/// A rectangle's left edge, top edge, width and height, in pixels.
pub(crate) type Window = [f64; 4];

/// The library's horizontal pass is fast only with several channels, so we pack four bands of the plane as RGBA.
pub(crate) fn plane(
    samples: &[u8],
    size: Size,
    [left, top, width, height]: Window,
    to: Size,
    kernel: Kernel,
) -> Result<Vec<u8>> {
    let lowered = Size { width: size.width, height: to.height };
    let mut rows = pass::<U8>(samples, size, [0.0, top, size.width.into(), height], lowered, kernel)?;
    if (left, width) == (0.0, to.width.into()) && size.width == to.width {
        return Ok(rows);
    }
    let band = Size { width: size.width, height: to.height.div_ceil(4) };
    let length = band.pixels() as usize;
    rows.resize(4 * length, 0);
    let [a, b, c, d] = [0, 1, 2, 3].map(|index| &rows[index * length..][..length]);
    let bands: Vec<[u8; 4]> = (0..length).map(|at| [a[at], b[at], c[at], d[at]]).collect();
    let window = [left, 0.0, width, band.height.into()];
    let bands = pass::<U8x4>(bands.as_flattened(), band, window, Size { width: to.width, ..band }, kernel)?;
    rows.clear();
    for shift in [0, 8, 16, 24] {
        rows.extend(bands.as_chunks().0.iter().map(|four| (u32::from_le_bytes(*four) >> shift) as u8));
    }
    rows.truncate(to.pixels() as usize);
    Ok(rows)
}

pub(crate) fn rgb(pixels: &[u8], size: Size, window: Window, to: Size) -> Result<Vec<u8>> {
    pass::<U8x3>(pixels, size, window, to, SHARP)
}

fn pass<P: PixelTrait>(
    pixels: &[u8],
    size: Size,
    [left, top, width, height]: Window,
    to: Size,
    Kernel(weight, reach): Kernel,
) -> Result<Vec<u8>> {
    let mut resized = vec![0; to.pixels() as usize * P::size()];
    let source = TypedImageRef::<P>::from_buffer(size.width, size.height, pixels).map_err(MediaError::corrupt)?;
    let mut target = TypedImage::from_buffer(to.width, to.height, &mut resized).map_err(MediaError::corrupt)?;
    let filter = FilterType::Custom(Filter::new("", weight, reach).map_err(MediaError::corrupt)?);
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(filter)).use_alpha(false);
    Resizer::new()
        .resize_typed(&source, &mut target, &options.crop(left, top, width, height))
        .map_err(MediaError::corrupt)?;
    Ok(resized)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plane_comes_out_as_the_library_gives_it_in_one_go() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let [size, to] = [(); 2].map(|()| Size { width: rng.u32(1..40), height: rng.u32(1..40) });
            let samples: Vec<u8> = (0..size.pixels()).map(|_| rng.u8(..)).collect();
            let inset = if rng.bool() { 0.25 } else { 0.0 };
            let window = [inset, inset, f64::from(size.width) - inset, f64::from(size.height) - inset];
            let expected = pass::<U8>(&samples, size, window, to, SHARP).unwrap();
            assert_eq!(plane(&samples, size, window, to, SHARP).unwrap(), expected, "{size:?} to {to:?}");
        }
    }
}
