//! Which edits leave a picture the same, and which make another one.

use bowerbird_media::{Pixels, Reach, Thumbnail};
use bowerbird_sandbox::File;
use image::{Rgb, RgbImage, imageops};
use zune_jpeg::JpegDecoder;

use crate::{analyze, analyzer, draw::*};

const BLACK: [u8; 3] = [0; 3];

pub(crate) fn meme(meme: u64, take: u32, width: u16) -> RgbImage {
    let mut decoder = JpegDecoder::new(std::io::Cursor::new(File::Labelled { meme, take, width }.bytes()));
    let pixels = decoder.decode().unwrap();
    RgbImage::from_raw(width.into(), decoder.dimensions().unwrap().1 as u32, pixels).unwrap()
}

fn padded(picture: &RgbImage, [left, right, top, bottom]: [u32; 4], colour: [u8; 3]) -> RgbImage {
    let mut larger = quarters(picture.width() + left + right, picture.height() + top + bottom, [colour; 4]);
    let (stride, line) = (3 * larger.width() as usize, 3 * picture.width() as usize);
    for (to, from) in larger.chunks_mut(stride).skip(top as usize).zip(picture.chunks(line)) {
        to[3 * left as usize..][..line].copy_from_slice(from);
    }
    larger
}

/// A line of made-up letters, each three by five dots.
fn written(
    mut picture: RgbImage,
    (left, top): (u32, u32),
    letters: u32,
    dot: u32,
    seed: u64,
    ink: [u8; 3],
) -> RgbImage {
    let mut rng = fastrand::Rng::with_seed(seed);
    for (column, row) in (0..4 * letters).flat_map(|column| (0..5).map(move |row| (column, row))) {
        if column % 4 < 3 && rng.bool() {
            for at in 0..dot * dot {
                picture.put_pixel(left + column * dot + at % dot, top + row * dot + at / dot, Rgb(ink));
            }
        }
    }
    picture
}

/// Five lines of print. The seeds choose the third line's first word and its middle one.
fn screenshot(first: u64, middle: u64, ink: [u8; 3]) -> RgbImage {
    let mut page = quarters(600, 320, [WHITE; 4]);
    for (line, word) in (0..5).flat_map(|line| (0..7).map(move |word| (line, word))) {
        let seed = u64::from(10 * line + word)
            + if (line, word) == (2, 0) {
                first
            } else if (line, word) == (2, 3) {
                middle
            } else {
                0
            };
        page = written(page, (20 + 80 * word, 60 + 40 * line), 4, 4, seed, ink);
    }
    page
}

async fn thumbnail(bytes: &[u8]) -> Thumbnail {
    analyze(&analyzer(), bytes).await.unwrap().thumbnail.unwrap()
}

/// Goes the whole way, as a store does: by key, by grid and by pixels. Also says whether the blocked fits.
async fn judge(stored: &RgbImage, new: &RgbImage) -> (bool, bool) {
    let (stored, new) = (thumbnail(&jpeg(stored, |_| {})).await, thumbnail(&jpeg(new, |_| {})).await);
    let keys = new.fingerprint.probes(Reach::Copies);
    let found = new.fingerprint.shortlist(stored.fingerprint.entries().filter(|(key, _)| keys.contains(key)));
    let [stored, new] = [stored.bytes, new.bytes].map(|bytes| Pixels::from_thumbnail(bytes).unwrap());
    let is_blocked = stored
        .for_blocklist()
        .is_some_and(|blocked| found.iter().any(|(_, alignment)| new.shows(&blocked, *alignment)));
    (found.iter().any(|(_, alignment)| new.same_as(&stored, *alignment)), is_blocked)
}

async fn check(case: &str, a: &RgbImage, b: &RgbImage, same: bool) {
    assert_eq!([judge(a, b).await.0, judge(b, a).await.0], [same; 2], "{case}");
}

#[tokio::test]
async fn what_reposting_does_leaves_a_picture_the_same() {
    for number in 0..3 {
        let original = meme(number, 1, 600);
        let height = original.height();
        let footer = written(padded(&original, [0, 0, 0, 26], [27; 3]), (480, height + 8), 12, 2, 1, YELLOW);
        for (edit, copy) in [
            ("smaller", meme(number, 1, 400)),
            ("cropped", imageops::crop_imm(&original, 12, 5, 580, height - 16).to_image()),
            ("black bars", padded(&original, [0, 0, 90, 90], BLACK)),
            ("white border", padded(&original, [40; 4], WHITE)),
            ("footer", footer),
            ("watermark", written(original.clone(), (500, height - 16), 12, 2, 1, [150; 3])),
        ] {
            check(&format!("{edit} {number}"), &original, &copy, true).await;
            assert!(judge(&original, &copy).await.1, "the blocked of {number} does not fit it {edit}");
        }
    }
}

#[tokio::test]
async fn other_words_make_another_picture() {
    for number in 0..3 {
        let (original, other) = (meme(number, 1, 600), meme(number, 27, 600));
        check("another label", &original, &other, false).await;
        assert!(!judge(&original, &other).await.1, "the blocked of {number} fits another label");
        let above = written(padded(&original, [0, 0, 30, 0], WHITE), (10, 7), 20, 3, 1, BLACK);
        check("a caption above", &original, &above, false).await;
        let below = written(padded(&original, [0, 0, 0, 60], WHITE), (10, original.height() + 18), 20, 5, 1, BLACK);
        check("a caption below", &original, &below, false).await;
    }
    let page = screenshot(0, 0, BLACK);
    check("the same print", &page, &padded(&page, [30; 4], BLACK), true).await;
    check("a word in the middle", &page, &screenshot(0, 100, BLACK), false).await;
    check("a word at the margin", &page, &screenshot(100, 0, BLACK), false).await;
    check("a faint word", &screenshot(0, 0, [215; 3]), &screenshot(0, 100, [215; 3]), false).await;
    check("another colour, as dark", &screenshot(0, 0, [255, 0, 0]), &screenshot(0, 0, [0, 80, 255]), false).await;
}

#[tokio::test]
async fn blank_pictures_are_never_the_same() {
    let blank = quarters(600, 400, [WHITE; 4]);
    check("plain", &blank, &quarters(300, 200, [WHITE; 4]), false).await;
    let signed = |seed| written(blank.clone(), (540, 380), 6, 2, seed, BLACK);
    check("a word in the corner", &signed(1), &signed(2), false).await;
    check("a word or none", &signed(1), &blank, false).await;
}

#[tokio::test]
async fn pictures_of_any_shape_can_be_compared() {
    for (width, height) in [(1, 1), (2, 900), (900, 2), (7, 7), (17, 40), (45, 45), (474, 50), (60, 3000)] {
        let picture = noise(width, height);
        assert!(!judge(&picture, &quarters(width, height, COLOURS)).await.0);
        assert!(!judge(&picture, &picture).await.0 || width.min(height) > 40, "{width} by {height}");
    }
}

#[tokio::test]
async fn a_thumbnail_says_whether_it_shows_all() {
    let picture = quarters(40, 40, COLOURS);
    for (bytes, shows_all) in [
        (jpeg(&picture, |_| {}), true),
        (png(picture.clone(), 1), true),
        (webp(picture.clone(), 1), true),
        (gif(&[picture.clone(), noise(40, 40)]), false),
        (jpeg(&quarters(16, 5000, COLOURS), |_| {}), false),
    ] {
        assert_eq!(thumbnail(&bytes).await.shows_all, shows_all);
    }
}
