//! How much memory the Huffman tables of a lossless WebP take.
//!
//! A picture of any size may declare 65,536 groups of tables, which turn 2 MB of file into 400 MB. The decoder has no
//! limit for them, and their number lies behind compressed data, so we read that far ourselves (RFC 9649, section 3).

use std::io::BufRead;

use super::huffman::{Bits, Code};
use crate::geometry::Size;

/// Five tables of 2 KiB, and the further tables for long codes.
const GROUP_BYTES: u64 = 24 << 10;
/// The decoder refuses a larger frame, though a canvas may be larger.
const MAX_SIDE: u32 = 16_384;
const LITERALS: u32 = 256;
const LENGTHS: u32 = 24;
const DISTANCES: u32 = 40;

/// `stream` starts after the picture's size. If it is damaged, the decoder does not get as far as the tables either.
pub(super) fn memory(stream: impl BufRead, size: Size) -> u64 {
    GROUP_BYTES * u64::from(groups(&mut Bits::new(stream), size).unwrap_or(0))
}

fn groups(bits: &mut Bits<impl BufRead>, mut size: Size) -> Option<u32> {
    if size.width.max(size.height) > MAX_SIDE {
        return None;
    }
    let mut seen = [false; 4];
    while bits.flag()? {
        let transform = bits.read(2)? as usize;
        if std::mem::replace(&mut seen[transform], true) {
            return None;
        }
        match transform {
            0 | 1 => _ = block_image(bits, size)?,
            2 => {}
            _ => {
                let colours = bits.read(8)? + 1;
                image(bits, colours)?;
                // With few colours, several pixels are packed into one.
                size.width = size.width.div_ceil(1 << [2, 4, 16].iter().filter(|&&most| colours <= most).count());
            }
        }
    }
    cache_size(bits)?;
    Some(if bits.flag()? { block_image(bits, size)? + 1 } else { 1 })
}

/// An image with a pixel for each block of the picture.
fn block_image(bits: &mut Bits<impl BufRead>, size: Size) -> Option<u32> {
    let side = 4 << bits.read(3)?;
    image(bits, size.width.div_ceil(side) * size.height.div_ceil(side))
}

/// Reads past an image, and returns the highest group that its red and green name. Only literal pixels matter, since
/// all others repeat one.
fn image(bits: &mut Bits<impl BufRead>, pixels: u32) -> Option<u32> {
    let alphabets = [LITERALS + LENGTHS + cache_size(bits)?, LITERALS, LITERALS, LITERALS, DISTANCES];
    let [green, red, blue, alpha, distance] = alphabets.map(|symbols| Code::read(bits, symbols));
    let (green, red, blue, alpha, distance) = (green?, red?, blue?, alpha?, distance?);
    let (mut done, mut highest) = (0, 0);
    while done < pixels {
        let symbol = green.decode(bits)?;
        if symbol < LITERALS {
            highest = highest.max(red.decode(bits)? << 8 | symbol);
            blue.decode(bits)?;
            alpha.decode(bits)?;
        } else if symbol < LITERALS + LENGTHS {
            done += prefixed(bits, symbol - LITERALS)?;
            let prefix = distance.decode(bits)?;
            prefixed(bits, prefix)?;
        }
        done += 1;
    }
    Some(highest)
}

/// A length or a distance, less one.
fn prefixed(bits: &mut Bits<impl BufRead>, prefix: u32) -> Option<u32> {
    if prefix < 4 {
        return Some(prefix);
    }
    let extra = prefix / 2 - 1;
    Some(((2 + prefix % 2) << extra) + bits.read(extra)?)
}

fn cache_size(bits: &mut Bits<impl BufRead>) -> Option<u32> {
    Some(if bits.flag()? { 1 << bits.read(4)? } else { 0 })
}
