//! Which large pictures fit the memory limit. Most files here declare a size and hold hardly any pixels.

use img_parts::png::PngChunk;
use jpeg_encoder::{ColorType, SamplingFactor};

use crate::{analyze, analyzer, bad_input::check_refused, draw::*, tables::many_tables};

const TOO_LARGE: &str = "MB of memory, more than 400 MB";
const PHOTO: (u16, u16) = (8160, 6144);
const LARGEST: (u16, u16) = (10_000, 10_000);

pub(crate) fn chunk(id: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [id, &(body.len() as u32).to_le_bytes(), body].concat()
}

pub(crate) fn riff(chunks: &[Vec<u8>]) -> Vec<u8> {
    chunk(b"RIFF", &[b"WEBP", &chunks.concat()[..]].concat())
}

pub(crate) fn sides((width, height): (u16, u16)) -> Vec<u8> {
    [width, height].iter().flat_map(|side| u32::from(side - 1).to_le_bytes().into_iter().take(3)).collect()
}

pub(crate) fn canvas(flags: u8, size: (u16, u16)) -> Vec<u8> {
    chunk(b"VP8X", &[vec![flags, 0, 0, 0], sides(size)].concat())
}

fn lossless((width, height): (u16, u16), alpha: bool) -> Vec<u8> {
    let header = u32::from(width - 1) | u32::from(height - 1) << 14 | u32::from(alpha) << 28;
    chunk(b"VP8L", &[&[0x2f][..], &header.to_le_bytes(), &[0xFF; 5]].concat())
}

pub(crate) fn lossy((width, height): (u16, u16)) -> Vec<u8> {
    chunk(b"VP8 ", &[&b"\x10\x10\0\x9d\x01\x2a"[..], &width.to_le_bytes(), &height.to_le_bytes()].concat())
}

fn animation(size: (u16, u16), frame: &[Vec<u8>]) -> Vec<u8> {
    let frame = [vec![0; 6], sides(size), vec![0; 4], frame.concat()].concat();
    riff(&[canvas(0x02, size), chunk(b"ANIM", &[0; 6]), chunk(b"ANMF", &frame)])
}

fn progressive((width, height): (u16, u16), colour: ColorType, sampling: SamplingFactor) -> Vec<u8> {
    let mut bytes = jpeg_of(&[0; 256], (8, 8), colour, |encoder| {
        encoder.set_progressive(true);
        encoder.set_sampling_factor(sampling);
    });
    let size = segment(&bytes, 0xC2) + 5;
    bytes[size..size + 4].copy_from_slice([height, width].map(u16::to_be_bytes).as_flattened());
    bytes.truncate(bytes.len() - 2);
    bytes
}

fn deep_png(width: u32, height: u32, interlaced: u8) -> Vec<u8> {
    let header = [&width.to_be_bytes()[..], &height.to_be_bytes(), &[16, 6, 0, 0, interlaced]].concat();
    let [header, pixels] =
        [(*b"IHDR", header), (*b"IDAT", vec![])].map(|(id, body)| PngChunk::new(id, body.into()).encoder().bytes());
    [&b"\x89PNG\r\n\x1a\n"[..], &header, &pixels].concat()
}

#[tokio::test]
async fn a_picture_that_needs_too_much_memory_is_refused_by_its_header() {
    for bytes in [
        riff(&[lossless(LARGEST, false)]),
        riff(&[lossless(LARGEST, true)]),
        riff(&[lossy(LARGEST)]),
        riff(&[canvas(0x10, PHOTO), chunk(b"ALPH", &[0; 2]), lossy(PHOTO)]),
        animation(PHOTO, &[lossless((1, 1), false)]),
        progressive(LARGEST, ColorType::Rgb, SamplingFactor::F_1_1),
        progressive(LARGEST, ColorType::Cmyk, SamplingFactor::F_1_1),
    ] {
        check_refused(&analyzer(), &bytes, TOO_LARGE).await;
    }
}

#[tokio::test]
async fn large_photos_and_comics_reach_the_decoder() {
    for bytes in [
        deep_png(10_000, 10_000, 0),
        deep_png(10_000, 10_000, 1),
        deep_png(100, 1_000_000, 0),
        deep_png(1_000_000, 100, 0),
        riff(&[lossless(PHOTO, false)]),
        riff(&[lossless(PHOTO, true)]),
        riff(&[lossy(PHOTO)]),
        progressive(PHOTO, ColorType::Rgb, SamplingFactor::F_1_1),
        progressive(LARGEST, ColorType::Rgb, SamplingFactor::F_2_2),
        progressive((800, 45_000), ColorType::Rgb, SamplingFactor::F_1_1),
    ] {
        check_refused(&analyzer(), &bytes, "corrupt or cut off").await;
    }
}

#[tokio::test]
async fn a_small_canvas_cannot_hide_a_huge_frame() {
    let mut gif = gif(&[noise(8, 8)]);
    let frame = gif.windows(9).position(|descriptor| descriptor == b",\0\0\0\0\x08\0\x08\0").unwrap();
    assert_eq!(analyze(&analyzer(), &gif).await.unwrap().width, Some(8));
    gif[frame + 5..frame + 9].fill(0xF0);
    let mut misnamed = lossy(LARGEST);
    misnamed[..4].copy_from_slice(b"JUNK");
    for bytes in [
        gif,
        riff(&[canvas(0, (8, 8)), lossy(LARGEST)]),
        animation((8, 8), &[lossy(LARGEST)]),
        animation((8, 8), &[chunk(b"ALPH", &[0; 66]), misnamed]),
    ] {
        check_refused(&analyzer(), &bytes, "larger than its canvas").await;
    }
}

#[tokio::test]
async fn huffman_tables_count_wherever_they_hide() {
    let (size, stream) = ((4, 4), many_tables(65_536));
    let picture = |size| chunk(b"VP8L", &[&lossless(size, false)[8..13], &stream].concat());
    let alpha = chunk(b"ALPH", &[&[1], &stream[..]].concat());
    for bytes in [
        riff(&[picture(size)]),
        riff(&[canvas(0x10, size), alpha.clone(), lossy(size)]),
        riff(&[canvas(0x10, size), lossy(size), alpha.clone()]),
        animation(size, &[picture(size)]),
        animation(size, &[alpha, lossy(size)]),
    ] {
        check_refused(&analyzer(), &bytes, TOO_LARGE).await;
    }
    let frame = chunk(b"ANMF", &[vec![0; 16], picture(size)].concat());
    check_refused(&analyzer(), &riff(&[canvas(0, size), lossy(size), frame]), "no animation").await;

    let modest = |size| riff(&[chunk(b"VP8L", &[&lossless(size, false)[8..13], &many_tables(2000)].concat())]);
    analyze(&analyzer(), &modest(size)).await.unwrap();
    check_refused(&analyzer(), &modest(PHOTO), TOO_LARGE).await;
}
