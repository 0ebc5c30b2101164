//! What it takes to compare two videos: all their frames small, a few of them large, and their sound.

use super::{
    Ffmpeg, Video,
    frames::{Frame, Scale, parse_ppm},
    input,
};
use crate::{
    Result,
    geometry::Size,
    matching::{
        clip::{FRAME_SIDE, MAX_SECONDS, RATE},
        sound::SOUND_RATE,
    },
    picture::Plane,
    process::Limits,
};

/// Decoding many seconds may take this many times as long as one frame may.
const TIMEOUT_FACTOR: u32 = 4;

impl Ffmpeg {
    pub(crate) async fn small_frames(&self, video: &Video<'_>, seconds: usize) -> Result<Vec<Plane>> {
        let (size, count) = (Size { width: FRAME_SIDE, height: FRAME_SIDE }, RATE * seconds);
        let filter = format!("fps={RATE},scale={FRAME_SIDE}:{FRAME_SIDE}:flags=area,format=gray");
        let options = ["-map", "0:v:0", "-frames:v", &count.to_string(), "-vf", &filter, "-f", "rawvideo"];
        let greys = self.output(video, &options, count as u64 * size.pixels()).await?;
        Ok(greys
            .chunks_exact(size.pixels() as usize)
            .map(|samples| Plane { size, samples: samples.to_vec() })
            .collect())
    }

    /// Those of [`Self::small_frames`] that have these rising numbers, at thumbnail size.
    pub(crate) async fn large_frames(&self, video: &Video<'_>, numbers: &[usize]) -> Result<Vec<Frame>> {
        let wanted = Vec::from_iter(numbers.iter().map(|number| format!("eq(n,{number})"))).join("+");
        // Without new times, ffmpeg would fill the gaps with repeats.
        let filter = format!("fps={RATE},select='{wanted}',setpts=N/{RATE}/TB,{}", Scale::Thumbnail.filter());
        let count = numbers.len().to_string();
        let options = ["-map", "0:v:0", "-frames:v", &count, "-vf", &filter, "-c:v", "ppm", "-f", "image2pipe"];
        let each = Scale::Thumbnail.ppm_bytes();
        let all = self.output(video, &options, numbers.len() as u64 * each).await?;
        Ok(all.chunks(all.len().div_ceil(numbers.len()).max(1)).map_while(|ppm| parse_ppm(ppm.to_vec())).collect())
    }

    /// 16-bit samples of one channel. A video without sound is an error.
    pub(crate) async fn sound(&self, video: &Video<'_>) -> Result<Vec<u8>> {
        let (seconds, rate) = (MAX_SECONDS.to_string(), SOUND_RATE.to_string());
        let options = ["-map", "0:a:0", "-t", &seconds, "-ac", "1", "-ar", &rate, "-f", "s16le"];
        self.output(video, &options, (2 * SOUND_RATE * (MAX_SECONDS + 1)) as u64).await
    }

    async fn output(&self, video: &Video<'_>, options: &[&str], bytes: u64) -> Result<Vec<u8>> {
        let mut command = self.decoding(video);
        input(&mut command, video.path, video.format);
        command.args(options).arg("pipe:1");
        self.run(command, Limits { time: TIMEOUT_FACTOR * self.timeout, ..self.limits(video, bytes) }).await
    }
}
