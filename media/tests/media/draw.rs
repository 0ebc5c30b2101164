//! Draws and encodes the test pictures.

use image::{
    DynamicImage, ExtendedColorType, ImageEncoder, RgbImage,
    codecs::{png::PngEncoder, webp::WebPEncoder},
};
use jpeg_encoder::{ColorType, Encoder};

pub(crate) const RED: [u8; 3] = [220, 30, 30];
pub(crate) const GREEN: [u8; 3] = [30, 200, 30];
pub(crate) const BLUE: [u8; 3] = [30, 30, 220];
pub(crate) const YELLOW: [u8; 3] = [230, 220, 40];
pub(crate) const WHITE: [u8; 3] = [255; 3];
pub(crate) const COLOURS: [[u8; 3]; 4] = [RED, GREEN, BLUE, YELLOW];

/// Four coloured quarters, in reading order.
pub(crate) fn quarters(width: u32, height: u32, colours: [[u8; 3]; 4]) -> RgbImage {
    let (w, h) = (width as usize, height as usize);
    let row = |left: usize| [colours[left].repeat(w - w / 2), colours[left + 1].repeat(w / 2)].concat();
    RgbImage::from_raw(width, height, [row(0).repeat(h - h / 2), row(2).repeat(h / 2)].concat()).unwrap()
}

pub(crate) fn noise(width: u32, height: u32) -> RgbImage {
    let mut picture = RgbImage::new(width, height);
    fastrand::Rng::with_seed(1).fill(&mut picture);
    picture
}

pub(crate) fn exif(orientation: u8) -> Vec<u8> {
    [&b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"[..], &[orientation], &[0; 7]].concat()
}

pub(crate) type JpegEncoder<'a> = Encoder<&'a mut Vec<u8>>;

pub(crate) fn jpeg(picture: &RgbImage, set_up: impl FnOnce(&mut JpegEncoder)) -> Vec<u8> {
    jpeg_of(picture, picture.dimensions(), ColorType::Rgb, set_up)
}

pub(crate) fn jpeg_of(
    pixels: &[u8],
    (width, height): (u32, u32),
    colour: ColorType,
    set_up: impl FnOnce(&mut JpegEncoder),
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, 85);
    set_up(&mut encoder);
    encoder.encode(pixels, width as u16, height as u16, colour).unwrap();
    bytes
}

pub(crate) fn png(picture: impl Into<DynamicImage>, orientation: u8) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode(PngEncoder::new(&mut bytes), &picture.into(), orientation);
    bytes
}

pub(crate) fn webp(picture: impl Into<DynamicImage>, orientation: u8) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode(WebPEncoder::new_lossless(&mut bytes), &picture.into(), orientation);
    bytes
}

fn encode(mut encoder: impl ImageEncoder, picture: &DynamicImage, orientation: u8) {
    encoder.set_exif_metadata(exif(orientation)).unwrap();
    encoder.write_image(picture.as_bytes(), picture.width(), picture.height(), picture.color().into()).unwrap();
}

pub(crate) fn gif(frames: &[RgbImage]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = image::codecs::gif::GifEncoder::new_with_speed(&mut bytes, 30);
    for frame in frames {
        encoder.encode(frame, frame.width(), frame.height(), ExtendedColorType::Rgb8).unwrap();
    }
    drop(encoder);
    bytes
}

/// Where a JPEG's first segment with this marker starts.
pub(crate) fn segment(jpeg: &[u8], marker: u8) -> usize {
    jpeg.windows(2).position(|pair| pair == [0xFF, marker]).unwrap()
}
