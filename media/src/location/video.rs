//! Removes where a video was taken. The records are overwritten in place, so no frame moves and no ffmpeg is needed.
//!
//! A video without a location keeps its bytes, and so stays identical to its copies.

use std::{
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    ops::Range,
    os::unix::fs::FileExt,
    path::Path,
};

use bowerbird_model::Format;

use crate::{memory::MAX_METADATA_BYTES, mp4::boxes::Boxes, webm};

/// How Android, 3GPP, Apple, Matroska, action cameras and XMP start a record that may hold the place.
const SIGNS: [&[u8]; 6] = [b"\xa9xyz", b"loci", b"location", b"gps", b"xmpmeta", b"rdf:rdf"];
const XMP_UUID: [u8; 4] = [0xBE, 0x7A, 0xCF, 0xCB];

/// Empties each block of metadata that names a place, and says whether there was one.
pub fn remove_video_location(path: &Path, format: Format) -> io::Result<bool> {
    let file = File::options().read(true).write(true).open(path)?;
    if format == Format::Webm { clean_webm(&file) } else { clean_mp4(&file) }
}

fn clean_mp4(file: &File) -> io::Result<bool> {
    let (mut boxes, mut changed) = (Boxes::new(file, &[b"moov", b"trak"])?, false);
    while let Some(found) = boxes.next()? {
        let is_metadata = match &found.kind {
            b"udta" | b"meta" => true,
            b"uuid" => {
                let mut id = [0; 4];
                file.read_at(&mut id, found.body.start)?;
                id == XMP_UUID
            }
            _ => false,
        };
        if is_metadata && erase_if_located(file, &found.body)? {
            file.write_all_at(b"free", found.start + 4)?;
            changed = true;
        }
    }
    Ok(changed)
}

fn clean_webm(file: &File) -> io::Result<bool> {
    let mut changed = false;
    for tags in webm::tags(BufReader::new(file))? {
        let Some(padding) = webm::padding_header(tags.end - tags.start) else { continue };
        if erase_if_located(file, &tags)? {
            file.write_all_at(&padding, tags.start)?;
            changed = true;
        }
    }
    Ok(changed)
}

/// A block that is too large to be searched is erased too.
fn erase_if_located(mut file: &File, block: &Range<u64>) -> io::Result<bool> {
    let length = block.end.saturating_sub(block.start);
    if length <= MAX_METADATA_BYTES as u64 {
        let mut bytes = vec![0; length as usize];
        file.read_exact_at(&mut bytes, block.start)?;
        if !SIGNS.iter().any(|sign| bytes.windows(sign.len()).any(|window| window.eq_ignore_ascii_case(sign))) {
            return Ok(false);
        }
    }
    file.seek(SeekFrom::Start(block.start))?;
    io::copy(&mut io::repeat(0).take(length), &mut file).map(|_| true)
}
