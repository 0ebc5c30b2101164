//! Which videos and animations are copies of each other.

use std::ops::Range;

use bowerbird_media::{MediaFile, Verdict};
use image::{RgbImage, imageops};

use crate::{analyzer, animations::animations, draw::gif, format_of, save, similarity::meme, videos::convert};

/// A pan across one labelled meme and then another.
fn film(memes: [u64; 2], take: u32, width: u16, frames: Range<u32>) -> Vec<RgbImage> {
    let (scenes, unit) = (memes.map(|number| meme(number, take, width)), u32::from(width) / 100);
    let frame = |number: u32| {
        let scene = &scenes[number as usize / 15];
        let (left, top) = (number % 15 * unit, scene.height() / 2 - 35 * unit + number % 15 * unit / 2);
        imageops::crop_imm(scene, left, top, 84 * unit, 64 * unit).to_image()
    };
    frames.map(frame).collect()
}

/// Whether the index would lead from the second to the first, and the verdict with the second's advantage.
async fn judge(first: &[u8], second: &[u8]) -> (bool, Verdict, f32) {
    let (analyzer, saved) = (analyzer(), [save(first), save(second)]);
    let files = [(&saved[0], first), (&saved[1], second)]
        .map(|(file, bytes)| MediaFile { path: file.path(), format: format_of(bytes) });
    let keys = analyzer.opening(files[0]).await.unwrap().unwrap().keys();
    let is_found = analyzer.opening(files[1]).await.unwrap().unwrap().probes().any(|key| keys.contains(&key));
    match analyzer.compare_clips(files[0], files[1]).await.unwrap() {
        Some(comparison) => (is_found, comparison.verdict, analyzer.advantage(files, comparison).await.unwrap()),
        None => (is_found, Verdict::Different, 1.0),
    }
}

#[tokio::test]
async fn animations_are_compared_without_ffmpeg() {
    let original = gif(&film([0, 1], 1, 500, 0..30));
    for copy in animations(&film([0, 1], 1, 400, 3..28)) {
        let (is_found, verdict, advantage) = judge(&original, &copy).await;
        assert!(
            is_found && verdict == Verdict::Copy && advantage < 1.0,
            "{:?}: {verdict:?} {advantage}",
            format_of(&copy)
        );
    }
    for (case, memes, take) in [("another caption", [0, 1], 27), ("another ending", [0, 2], 1)] {
        assert_ne!(judge(&original, &gif(&film(memes, take, 500, 0..30))).await.1, Verdict::Copy, "{case}");
    }
}

#[tokio::test]
#[ignore = "needs ffmpeg"]
async fn what_reposting_does_leaves_a_video_the_same() {
    let video = |memes, take| convert(&gif(&film(memes, take, 500, 0..30)), "-pix_fmt yuv420p -f mp4");
    let original = video([0, 1], 1);
    for options in [
        "-crf 36 -f mp4",
        "-vf scale=300:-2 -r 24 -f mp4",
        "-ss 0.3 -t 2.5 -f mp4",
        "-vf pad=iw:ih*2:0:ih/2 -f mp4",
        "-vf tpad=stop_duration=1 -f mp4",
        "-c:v libvpx -b:v 300k -f webm",
        "-vf scale=300:-2 -f gif",
    ] {
        let (is_found, verdict, advantage) = judge(&original, &convert(&original, options)).await;
        assert!(
            is_found && verdict == Verdict::Copy && advantage < 1.1,
            "{options}: {is_found} {verdict:?} {advantage}"
        );
    }
    for (case, other) in [("another caption", video([0, 1], 27)), ("another ending", video([0, 2], 1))] {
        assert_ne!(judge(&original, &other).await.1, Verdict::Copy, "{case}");
    }
}

#[tokio::test]
#[ignore = "needs ffmpeg"]
async fn other_sound_may_be_another_joke() {
    let silent = convert(&gif(&film([0, 1], 1, 400, 0..30)), "-pix_fmt yuv420p -f mp4");
    let beeping =
        |rate: f32| convert(&silent, &format!("-f lavfi -i aevalsrc=sin(2000*t)*sin({rate}*t)^4:d=3 -c:v copy -f mp4"));
    let original = beeping(3.0);
    assert_eq!(judge(&original, &convert(&original, "-af volume=0.4 -b:a 32k -f mp4")).await.1, Verdict::Copy);
    assert_eq!(judge(&original, &beeping(7.0)).await.1, Verdict::Doubtful);
    let (_, verdict, advantage) = judge(&silent, &original).await;
    assert!(verdict == Verdict::Copy && advantage > 1.5, "{verdict:?} {advantage}");
}
