//! Cheap pictures for tests and benchmarks: eight by eight squares of random colours.

use std::{array, sync::LazyLock};

use fastrand::Rng;

use super::encode;

const SQUARES: usize = 8;
/// The side of a mosaic's square, in JPEG blocks of 16 pixels.
const BLOCKS: usize = 6;
const START_OF_SCAN: &[u8] = b"\xFF\xDA";
const FIRST_RESTART: u8 = 0xD0;

fn squares(seed: u64, side: usize, grain: u8) -> Vec<[u8; 3]> {
    let mut rng = Rng::with_seed(seed);
    let colours: [[u8; 3]; SQUARES * SQUARES] = array::from_fn(|_| array::from_fn(|_| rng.u8(..)));
    let width = SQUARES * side;
    let pixel = |at: usize| {
        let speck = rng.u8(..=grain);
        colours[at / width / side * SQUARES + at % width / side].map(|channel| channel.saturating_add(speck))
    };
    (0..width * width).map(pixel).collect()
}

pub(crate) fn swatch(seed: u64) -> Vec<u8> {
    encode(&squares(seed, 12, 0), SQUARES * 12, 75, 0)
}

/// A JPEG's data between two restart markers decodes on its own. So the squares of one encoded picture can be
/// rearranged into any number of others by copying bytes.
pub(crate) fn mosaic(seed: u64) -> Vec<u8> {
    static PARTS: LazyLock<Parts> = LazyLock::new(Parts::new);
    let mut rng = Rng::with_seed(seed);
    let chosen: [usize; SQUARES * SQUARES] = array::from_fn(|_| rng.usize(..SQUARES * SQUARES));
    let mut jpeg = PARTS.header.clone();
    for place in 0..PARTS.strips.len() {
        let (line, column) = (place / SQUARES, place % SQUARES);
        let square = chosen[line / BLOCKS * SQUARES + column];
        jpeg.extend(&PARTS.strips[(square / SQUARES * BLOCKS + line % BLOCKS) * SQUARES + square % SQUARES]);
        let last = place + 1 == PARTS.strips.len();
        jpeg.extend([0xFF, if last { 0xD9 } else { FIRST_RESTART + (place % 8) as u8 }]);
    }
    jpeg
}

struct Parts {
    header: Vec<u8>,
    /// Each is as wide as a square and one block high.
    strips: Vec<Vec<u8>>,
}

impl Parts {
    fn new() -> Self {
        let side = BLOCKS * 16;
        let jpeg = encode(&squares(0, side, 31), SQUARES * side, 75, BLOCKS as u16);
        let scan = jpeg.windows(2).position(|marker| marker == START_OF_SCAN).expect("a JPEG has a scan");
        let (header, mut data) = jpeg.split_at(scan + 2 + usize::from(jpeg[scan + 3]));
        let mut strips = Vec::new();
        while let Some(end) = data.windows(2).position(|pair| pair[0] == 0xFF && pair[1] != 0) {
            strips.push(data[..end].to_vec());
            data = &data[end + 2..];
        }
        Self { header: header.to_vec(), strips }
    }
}
