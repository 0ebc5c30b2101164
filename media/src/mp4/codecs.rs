//! Whether browsers can play an MP4's or a MOV's tracks.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use super::{MAX_BOXES, boxes::Boxes};
use crate::{MediaError, Result};

/// Baseline, Main, Extended and High. The others have more than 8 bits or finer chroma.
const H264_PROFILES: [u8; 4] = [66, 77, 88, 100];
const DESCRIPTION_BYTES: u64 = 4096;

/// It has a picture, and all its pictures and sounds are of codecs that browsers have.
pub(crate) fn plays_in_browsers(path: &Path) -> Result<bool> {
    check_tracks(&File::open(path)?).map_err(MediaError::reading)
}

fn check_tracks(file: &File) -> io::Result<bool> {
    let mut boxes = Boxes::new(file, &[b"moov", b"trak", b"mdia", b"minf", b"stbl"])?;
    let (mut track, mut has_picture) = (*b"trak", false);
    for _ in 0..MAX_BOXES {
        let Some(found) = boxes.next()? else { break };
        match &found.kind {
            // A video's or a sound's media header comes before the description of its samples.
            b"trak" | b"vmhd" | b"smhd" => track = found.kind,
            b"stsd" => {
                let mut description = Vec::new();
                let length = DESCRIPTION_BYTES.min(found.body.end.saturating_sub(found.body.start));
                boxes.file.by_ref().take(length).read_to_end(&mut description)?;
                match (&track, description.get(12..16)) {
                    (b"vmhd", Some(b"avc1")) if is_common_h264(&description) => has_picture = true,
                    (b"vmhd", Some(b"vp09" | b"av01")) => has_picture = true,
                    (b"smhd", Some(b"mp4a")) | (b"trak", _) => {}
                    _ => return Ok(false),
                }
            }
            _ => {}
        }
    }
    Ok(has_picture)
}

fn is_common_h264(description: &[u8]) -> bool {
    description.windows(6).any(|bytes| bytes.starts_with(b"avcC") && H264_PROFILES.contains(&bytes[5]))
}
