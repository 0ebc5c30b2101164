//! What the search for copies needs of the files themselves: their course in time, and their finest detail.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
};

use bowerbird_model::{ContentType, Format};

use super::{Analyzer, check_memory};
use crate::{
    Clip, Comparison, MediaError, Pixels, Result, Verdict,
    geometry::{Header, Orientation, Shape, Size},
    matching::{
        clip::{FRAME_SIDE, LineUp, MAX_SECONDS, OPENING_SECONDS, RATE},
        sound::Loudness,
    },
    picture::{Picture, Plane},
    raster, resize,
};

/// What an animation is worth beside a video of its size, and a silent clip beside one with sound.
const ANIMATION: f32 = 0.7;
const SILENT: f32 = 0.3;

#[derive(Clone, Copy)]
pub struct MediaFile<'a> {
    pub path: &'a Path,
    pub format: Format,
}

impl MediaFile<'_> {
    fn needs_ffmpeg(self) -> bool {
        matches!(self.format, Format::Avif | Format::Mp4 | Format::Webm)
    }
}

impl Analyzer {
    /// The first seconds of a video or an animation. `None` for a still picture, and for a video without ffmpeg.
    pub async fn opening(&self, file: MediaFile<'_>) -> Result<Option<Clip>> {
        Ok(self.clip(file, OPENING_SECONDS).await?.map(|(clip, _)| clip))
    }

    /// `None` if they are different clips.
    pub async fn compare_clips(&self, first: MediaFile<'_>, second: MediaFile<'_>) -> Result<Option<Comparison>> {
        let (Some((ours, ours_whole)), Some((theirs, theirs_whole))) =
            (self.clip(first, MAX_SECONDS).await?, self.clip(second, MAX_SECONDS).await?)
        else {
            return Ok(None);
        };
        let swap = ours.frames_a_sample() > theirs.frames_a_sample();
        let (files, [ours, theirs]) =
            if swap { ([second, first], [theirs, ours]) } else { ([first, second], [ours, theirs]) };
        let Some(line_up) = self.workers.run(0, move || Ok(ours.line_up(&theirs))).await? else { return Ok(None) };
        let (offset, is_partial, length) = (line_up.offset, line_up.is_partial, line_up.length);
        let Some(mut comparison) = self.compare_frames(files, line_up).await? else { return Ok(None) };

        let sounds = [self.loudness(files[0]).await?, self.loudness(files[1]).await?];
        let is_dubbed = matches!(&sounds, [Some(ours), Some(theirs)] if !ours.agrees(theirs, offset));
        if is_partial || is_dubbed || !ours_whole || !theirs_whole {
            comparison.verdict = Verdict::Doubtful;
        }
        let worth = |side: usize| {
            let is_video = files[side].format.content_type() == ContentType::Video;
            (if is_video { 1.0 } else { ANIMATION }) * if sounds[side].is_some() { 1.0 } else { SILENT }
        };
        comparison.cleanness *= length * worth(1) / worth(0);
        Ok(Some(if swap { comparison.reversed() } else { comparison }))
    }

    /// How much better the second of two copies is to look at than the first, as a factor.
    pub async fn advantage(&self, files: [MediaFile<'_>; 2], comparison: Comparison) -> Result<f32> {
        let width = async |file: MediaFile<'_>| Ok::<_, MediaError>(self.probe(file.path, file.format).await?.width);
        let (Some(first), Some(second)) = (width(files[0]).await?, width(files[1]).await?) else {
            return Ok(comparison.cleanness);
        };
        let enlargement = comparison.enlargement([first, second]);
        let frame =
            async |file: MediaFile<'_>| Ok::<_, MediaError>(self.frames(file.path, file.format).await?.swap_remove(0));
        let frames = [frame(files[0]).await?, frame(files[1]).await?];
        let memory = frames.iter().map(|frame| 2 * frame.len() as u64).sum();
        let gain = move || {
            let [first, second] =
                frames.map(|frame| Plane::from_rgb(&frame, Size { width: frame.width(), height: frame.height() }));
            Ok(comparison.gain_in_detail(enlargement, [&first, &second]))
        };
        Ok(comparison.cleanness * self.workers.run(memory, gain).await?)
    }

    /// That of the middling pair of frames, since compression may blur one. `None` if any pair differs clearly.
    async fn compare_frames(&self, files: [MediaFile<'_>; 2], line_up: LineUp) -> Result<Option<Comparison>> {
        let LineUp { samples, placement, .. } = line_up;
        let ours = self.large_frames(files[0], samples.iter().map(|(number, _)| *number).collect()).await?;
        let theirs =
            self.large_frames(files[1], samples.iter().flat_map(|(_, numbers)| numbers).copied().collect()).await?;
        let compare = move || {
            let best = |(number, others): &(usize, Vec<usize>)| {
                let ours = ours.get(number).filter(|frame| !frame.is_blank())?;
                let comparisons = others.iter().filter_map(|other| Some(ours.compare(theirs.get(other)?, placement)));
                comparisons.max_by_key(|comparison| comparison.verdict)
            };
            let mut all = Vec::from_iter(samples.iter().filter_map(best));
            all.sort_by(|a, b| a.verdict.cmp(&b.verdict).then(a.cleanness.total_cmp(&b.cleanness)));
            Ok(all.get(all.len().saturating_sub(1) / 2).copied().filter(|_| all[0].verdict != Verdict::Different))
        };
        self.workers.run(0, compare).await
    }

    /// With whether that is all of it.
    async fn clip(&self, file: MediaFile<'_>, seconds: usize) -> Result<Option<(Clip, bool)>> {
        let (header, most) = (self.header(file.path, file.format).await?, seconds * RATE);
        let size = Size { width: FRAME_SIDE, height: FRAME_SIDE };
        let kept = most as u64 * size.pixels();
        if file.needs_ffmpeg() {
            let Some(ffmpeg) = &self.ffmpeg else { return Ok(None) };
            let planes = ffmpeg.small_frames(&self.video(file.path, file.format, header.as_ref()), seconds).await?;
            let clip = move || {
                Ok(Clip::new(&planes, 0..).filter(|_| planes.len() > 2).map(|clip| (clip, planes.len() < most)))
            };
            return self.workers.run(kept, clip).await;
        }
        let Some((shape, memory)) = header.as_ref().and_then(playing) else { return Ok(None) };
        check_memory(shape, memory + kept)?;
        let (path, format) = (file.path.to_owned(), file.format);
        let clip = move || {
            let timeline = raster::timeline(&path, format)?;
            let shown = Vec::from_iter(timeline.sampled(RATE).take(most));
            let Some(last) = shown.last().copied().filter(|last| *last > 0) else { return Ok(None) };
            let mut planes = Vec::new();
            raster::play(&path, format, &Vec::from_iter(0..=last), |rgb| {
                let small = resize::rgb(rgb, shape.stored, shape.stored.whole(), size)?;
                planes.push(Plane::from_rgb(&small, size).upright(shape.orientation));
                Ok(())
            })?;
            let is_whole = timeline.is_whole && shown.len() < most;
            Ok(Clip::new(&planes, shown.into_iter()).map(|clip| (clip, is_whole)))
        };
        self.workers.run(memory + kept, clip).await
    }

    async fn large_frames(&self, file: MediaFile<'_>, numbers: BTreeSet<usize>) -> Result<HashMap<usize, Pixels>> {
        let (header, numbers) = (self.header(file.path, file.format).await?, Vec::from_iter(numbers));
        let pictures: Vec<Picture> = match header.as_ref().and_then(playing).filter(|_| !file.needs_ffmpeg()) {
            Some((shape, memory)) => {
                let (path, format, numbers) = (file.path.to_owned(), file.format, numbers.clone());
                let play = move || {
                    let mut pictures = Vec::new();
                    let take =
                        |rgb: &[u8]| Picture::from_rgb(shape, rgb, shape.stored).map(|picture| pictures.push(picture));
                    raster::play(&path, format, &numbers, take).map(|()| pictures)
                };
                self.workers.run(memory, play).await?
            }
            None => {
                let video = self.video(file.path, file.format, header.as_ref());
                let frames = self.ffmpeg()?.large_frames(&video, &numbers).await?;
                let picture = |(size, rgb): (Size, Vec<u8>)| {
                    Picture::from_rgb(Shape { stored: size, orientation: Orientation::default() }, &rgb, size)
                };
                self.workers.run(0, move || frames.into_iter().map(picture).collect()).await?
            }
        };
        Ok(numbers.into_iter().zip(pictures.into_iter().map(Pixels)).collect())
    }

    /// `None` without sound.
    async fn loudness(&self, file: MediaFile<'_>) -> Result<Option<Loudness>> {
        if file.format.content_type() != ContentType::Video {
            return Ok(None);
        }
        match self.ffmpeg()?.sound(&self.video(file.path, file.format, None)).await {
            Ok(pcm) => Ok(Loudness::new(&pcm)),
            Err(MediaError::Invalid(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// An animation's shape, and the memory that playing it takes.
fn playing(header: &Header) -> Option<(Shape, u64)> {
    let shape = header.shape;
    Some((shape, header.decode_memory + header.animation_memory? + shape.resize_memory(shape.thumbnail())))
}
