//! Looks into a frame's chunks for what the decoder would allocate without checking.

use std::{
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
};

use super::tables;
use crate::geometry::Size;

pub(super) const FIRST_CHUNK: u64 = 12;
/// Real files have at most a handful of chunks before their first frame.
const MAX_LEADING_CHUNKS: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Still { has_alpha: bool },
    Animation,
}

/// A chunk's name and its whole length. The file is left at the chunk's body.
pub(super) fn chunk_at(file: &mut BufReader<File>, at: u64) -> io::Result<([u8; 4], u64)> {
    file.seek(SeekFrom::Start(at))?;
    Ok((read(file)?, 8 + u64::from(u32::from_le_bytes(read(file)?)).next_multiple_of(2)))
}

/// The size and the milliseconds with which an `ANMF` chunk starts.
pub(super) fn frame_fields(file: &mut BufReader<File>) -> io::Result<(Size, u32)> {
    let fields = read::<16>(file)?;
    let number = |at: usize| u32::from_le_bytes([fields[at], fields[at + 1], fields[at + 2], 0]);
    Ok((Size { width: number(6) + 1, height: number(9) + 1 }, number(12)))
}

/// The memory for the Huffman tables of the first frame from `at` on. Fails if that frame is larger than the canvas,
/// which the decoder would notice only after allocating it.
pub(super) fn table_memory(file: &mut BufReader<File>, mut at: u64, layout: Layout, canvas: Size) -> io::Result<u64> {
    let checked = |size: Size| {
        let fits = size.width <= canvas.width && size.height <= canvas.height;
        fits.then_some(size).ok_or_else(|| io::Error::other("its frame is larger than its canvas"))
    };
    let mut frame = (layout != Layout::Animation).then_some(canvas);
    let (mut alpha_tables, mut has_lossy) = (None, false);
    for _ in 0..MAX_LEADING_CHUNKS {
        let (id, mut length) = chunk_at(file, at)?;
        // In an animation, the decoder takes whatever follows the alpha plane for a lossy frame.
        let id = if layout == Layout::Animation && alpha_tables.is_some() { *b"VP8 " } else { id };
        match (&id, frame) {
            (b"ANMF", None) => (frame, length) = (Some(checked(frame_fields(file)?.0)?), 8 + 16),
            (b"VP8L", Some(_)) => {
                let [_signature, sides @ ..] = read::<5>(file)?;
                let side = |shift: u32| (u32::from_le_bytes(sides) >> shift & 0x3FFF) + 1;
                return Ok(tables::memory(&mut *file, checked(Size { width: side(0), height: side(14) })?));
            }
            (b"ALPH", Some(size)) if alpha_tables.is_none() => {
                let is_compressed = read::<1>(file)?[0] & 3 == 1;
                alpha_tables = Some(if is_compressed { tables::memory(&mut *file, size) } else { 0 });
            }
            (b"VP8 ", Some(_)) => {
                let start = read::<10>(file)?;
                let side = |at: usize| u32::from(u16::from_le_bytes([start[at], start[at + 1]]) & 0x3FFF);
                Size::new(side(6), side(8)).map(checked).transpose()?;
                has_lossy = true;
            }
            _ => {}
        }
        // A still's alpha plane may come after its colours.
        if has_lossy && (alpha_tables.is_some() || layout != Layout::Still { has_alpha: true }) {
            return Ok(alpha_tables.unwrap_or(0));
        }
        at += length;
    }
    Err(io::Error::other("it has no frame"))
}

fn read<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}
