//! What the process still holds after decoding. This is a program of its own, so that no other test adds to it.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

#[path = "media/tables.rs"]
mod tables;

use bowerbird_media::Analyzer;
use bowerbird_model::Format;

fn resident_mib() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    line.split_whitespace().next().unwrap().parse::<u64>().unwrap() >> 10
}

#[tokio::test]
async fn what_a_decode_frees_goes_back_to_the_system() {
    let chunk = |id: &[u8], body: &[u8]| [id, &(body.len() as u32).to_le_bytes(), body].concat();
    let stream = [&b"\x2f\x03\xC0\0\0"[..], &tables::many_tables(15_000)].concat();
    let many_small_blocks = chunk(b"RIFF", &[b"WEBP", &chunk(b"VP8L", &stream)[..]].concat());
    // A GIF of 3,000 × 3,000 pixels, whose only frame is a dot.
    let one_large_block =
        b"GIF89a\xB8\x0B\xB8\x0B\x80\0\0\0\0\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02\x44\x01\0;".to_vec();
    let (analyzer, file) = (Analyzer::new(u64::MAX, true), tempfile::NamedTempFile::new().unwrap());
    let before = resident_mib();
    for (bytes, format) in [(many_small_blocks, Format::Webp), (one_large_block, Format::Gif)] {
        std::fs::write(&file, bytes).unwrap();
        for _ in 0..3 {
            analyzer.analyze(file.path(), format).await.unwrap();
            let kept = resident_mib().saturating_sub(before);
            assert!(kept < 22, "{kept} MiB after a {format:?}");
        }
    }
}
