//! A file's type, from its first bytes.

use bowerbird_model::{ContentType, Format};

use crate::webm;

/// How much of a file's start [`sniff`] wants.
pub const SNIFF_BYTES: usize = 256;

/// A type that not all browsers show, and that we convert.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Foreign {
    Bmp,
    Tiff,
    Heic,
    Mov,
    Mkv,
}

impl Foreign {
    pub fn content_type(self) -> ContentType {
        if matches!(self, Self::Mov | Self::Mkv) { ContentType::Video } else { ContentType::Image }
    }
}

/// The format of the file that starts with `head`, if it is one that we store.
pub fn sniff(head: &[u8]) -> Option<Format> {
    match head {
        [0xFF, 0xD8, 0xFF, ..] => Some(Format::Jpeg),
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1A, b'\n', ..] => Some(Format::Png),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some(Format::Gif),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some(Format::Webp),
        [a, b, c, d, b'f', b't', b'y', b'p', ..] => {
            let end = u32::from_be_bytes([*a, *b, *c, *d]) as usize;
            by_brand(head.get(8..end.min(head.len()))?.as_chunks().0)
        }
        _ => webm::has_type(head, b"webm").then_some(Format::Webm),
    }
}

/// The type of the file that starts with `head`, if it is one that we convert.
pub fn sniff_foreign(head: &[u8]) -> Option<Foreign> {
    match head {
        // Two letters may start any text, so the length of the second header must be a known one too.
        [b'B', b'M', ..] => {
            matches!(head.get(14..18)?, [12 | 40 | 52 | 56 | 108 | 124, 0, 0, 0]).then_some(Foreign::Bmp)
        }
        [b'I', b'I', 42, 0, ..] | [b'M', b'M', 0, 42, ..] => Some(Foreign::Tiff),
        _ if webm::has_type(head, b"matroska") => Some(Foreign::Mkv),
        _ if sniff(head).is_some() => None,
        _ => match (head.get(4..8)?, head.get(8..12)?) {
            (b"ftyp", b"heic" | b"heix" | b"heim" | b"heis" | b"hevc" | b"mif1" | b"msf1") => Some(Foreign::Heic),
            (b"ftyp", b"qt  ") => Some(Foreign::Mov),
            // Older cameras name no type.
            (b"moov" | b"mdat" | b"wide", _) if head[0] < b' ' => Some(Foreign::Mov),
            _ => None,
        },
    }
}

/// MP4 shares its container with AVIF, HEIC, QuickTime, audio books and camera raws.
fn by_brand(words: &[[u8; 4]]) -> Option<Format> {
    let [major, _version, compatible @ ..] = words else { return None };
    let has = |prefixes: &[&str]| {
        compatible.iter().chain([major]).any(|brand| prefixes.iter().any(|prefix| brand.starts_with(prefix.as_bytes())))
    };
    if has(&["avif", "avis"]) {
        Some(Format::Avif)
    } else if has(&["mif1", "msf1", "heic"]) || matches!(major, b"M4A " | b"M4B " | b"M4P " | b"qt  " | b"crx ") {
        None
    } else {
        has(&["iso", "mp4", "avc1", "dash", "cmf", "M4V"]).then_some(Format::Mp4)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(head: &[u8], expected: Option<Format>) {
        assert_eq!(sniff(head), expected);
    }

    #[test]
    fn knows_the_formats_we_store() {
        check(b"\xFF\xD8\xFF\xE1", Some(Format::Jpeg));
        check(b"\x89PNG\r\n\x1A\n", Some(Format::Png));
        check(b"GIF87a", Some(Format::Gif));
        check(b"GIF89a", Some(Format::Gif));
        check(b"RIFF\0\0\0\0WEBPVP8X", Some(Format::Webp));
        check(b"\0\0\0\x14ftypavif\0\0\0\0mif1", Some(Format::Avif));
        check(b"\0\0\0\x14ftypmif1\0\0\0\0avif", Some(Format::Avif));
        check(b"\0\0\0\x10ftypisom\0\0\0\0avif", Some(Format::Mp4));
        check(b"\0\0\0\x18ftypXAVC\0\0\0\0XAVCmp42", Some(Format::Mp4));
        check(b"\x1A\x45\xDF\xA3\x8B\x42\x86\x81\x01\x42\x82\x84webm", Some(Format::Webm));
    }

    #[test]
    fn knows_the_types_we_convert() {
        for (head, expected) in [
            (&b"BM\0\0\0\0\0\0\0\0\0\0\0\0\x28\0\0\0"[..], Some(Foreign::Bmp)),
            (b"MM\0*", Some(Foreign::Tiff)),
            (b"\0\0\0\x18ftypheic\0\0\0\0mif1iso8", Some(Foreign::Heic)),
            (b"\0\0\0\x14ftypqt  \0\0\0\0qt  ", Some(Foreign::Mov)),
            (b"\0\0\0\x08wide\0\0\0\0mdat", Some(Foreign::Mov)),
            (b"\x1A\x45\xDF\xA3\x8B\x42\x82\x88matroska", Some(Foreign::Mkv)),
            (b"\0\0\0\x14ftypmif1\0\0\0\0avif", None),
            (b"BMW is a maker of cars", None),
            (b"The wide world", None),
        ] {
            assert_eq!(sniff_foreign(head), expected);
        }
    }

    #[test]
    fn refuses_their_relatives_and_text() {
        check(b"", None);
        check(b"\xFF\xD8", None);
        check(b"<!doctype html>", None);
        check(b"<svg xmlns=", None);
        check(b"RIFF\0\0\0\0WAVEfmt ", None);
        check(b"\0\0\0\x18ftypheic\0\0\0\0mif1iso8", None);
        check(b"\0\0\0\x14ftypM4A \0\0\0\0isom", None);
        check(b"\0\0\0\x14ftypqt  \0\0\0\0qt  ", None);
        check(b"\0\0\0\0ftypisom\0\0\0\0", None);
        check(b"\x1A\x45\xDF\xA3\x8B\x42\x82\x88matroska", None);
    }
}
