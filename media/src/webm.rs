//! The little of WebM's element tree that names the format, the picture size and the tags.

use std::{
    fs::File,
    io::{self, BufReader, Read, Seek},
    ops::Range,
};

use crate::{Result, geometry::Size};

const EBML: u64 = 0x1A45_DFA3;
const DOC_TYPE: u64 = 0x4282;
const SEGMENT: u64 = 0x1853_8067;
const TRACKS: u64 = 0x1654_AE6B;
const TAGS: u64 = 0x1254_C367;
const VOID: u8 = 0xEC;
const TRACK: u64 = 0xAE;
const VIDEO: u64 = 0xE0;
const PIXEL_WIDTH: u64 = 0xB0;
const PIXEL_HEIGHT: u64 = 0xBA;

/// Tracks are declared before the first frame, so they lie near the start.
const HEAD_BYTES: u64 = 64 << 10;

/// `webm` or `matroska`, which has the same structure and allows any codec.
pub(crate) fn has_type(head: &[u8], name: &[u8]) -> bool {
    head.starts_with(&EBML.to_be_bytes()[4..])
        && children(head, EBML).take(1).flat_map(|header| children(header, DOC_TYPE)).any(|t| t.starts_with(name))
}

/// Where the bodies of the lists of tags lie. They may come after the frames.
pub(crate) fn tags(mut file: BufReader<&File>) -> io::Result<Vec<Range<u64>>> {
    let (end, mut at, mut found) = (file.get_ref().metadata()?.len(), 0, Vec::new());
    file.rewind()?;
    loop {
        let mut header = Vec::new();
        let read = file.by_ref().take(12).read_to_end(&mut header)?;
        let mut rest = &header[..];
        let (Some(id), Some(length)) = (varint(&mut rest).map(number), varint(&mut rest)) else { return Ok(found) };
        let (marker, start) = (1 << (7 * length.len()), at + (read - rest.len()) as u64);
        let length = number(length) ^ marker;
        // A recorder that streams gives its clusters no length, so we step through what they hold.
        let next = if id == SEGMENT || length == marker - 1 { start } else { (start + length).min(end) };
        found.extend((id == TAGS).then_some(start..next));
        file.seek_relative(next as i64 - (at + read as u64) as i64)?;
        at = next;
    }
}

/// The start of an element that takes this many bytes and means nothing. `None` if they are too few.
pub(crate) fn padding_header(bytes: u64) -> Option<Vec<u8>> {
    Some([&[VOID], &(1 << 56 | bytes.checked_sub(9)?).to_be_bytes()[..]].concat())
}

pub(crate) fn size(file: impl Read) -> Result<Option<Size>> {
    let mut head = Vec::new();
    file.take(HEAD_BYTES).read_to_end(&mut head)?;
    let side = |video, id| u32::try_from(number(children(video, id).next()?)).ok();
    Ok(children(&head, SEGMENT)
        .flat_map(|segment| children(segment, TRACKS))
        .flat_map(|tracks| children(tracks, TRACK))
        .flat_map(|track| children(track, VIDEO))
        .find_map(|video| Size::new(side(video, PIXEL_WIDTH)?, side(video, PIXEL_HEIGHT)?)))
}

/// The bodies of the elements with this id. One that runs past the end of `bytes` is cut short there.
fn children(mut bytes: &[u8], wanted: u64) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        loop {
            let id = number(varint(&mut bytes)?);
            let length = varint(&mut bytes)?;
            let length = number(length) ^ (1 << (7 * length.len()));
            let body = bytes.split_off(..length.min(bytes.len() as u64) as usize)?;
            if id == wanted {
                return Some(body);
            }
        }
    })
}

/// Takes one number, whose first set bit tells how many bytes it has.
fn varint<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let first = bytes.first().filter(|&&first| first != 0)?;
    bytes.split_off(..=first.leading_zeros() as usize)
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
