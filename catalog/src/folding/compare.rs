//! Compares two posts thoroughly, file by file.

use bowerbird_media::{
    Analyzer, Clip, Comparison, Effort, Features, MediaError, MediaFile, Pixels, Placement, Verdict,
};
use bowerbird_model::{ContentType, Format, Media, Post};
use bowerbird_store::{Result, Staged, Store};

use crate::similarity::Thumbnails;

#[derive(Clone, Copy)]
pub struct Comparer<'a> {
    pub store: &'a Store,
    pub analyzer: &'a Analyzer,
}

/// How alike two posts are: as their least alike pair of files.
#[derive(Clone, Copy)]
pub struct Likeness {
    pub verdict: Verdict,
    /// The least share of any file's area that the other has too.
    pub shared: f32,
}

impl Comparer<'_> {
    /// `placement` leads from the first post's first picture to the second's, if that is known.
    pub async fn posts(self, first: &Post, second: &Post, mut placement: Option<Placement>) -> Result<Likeness> {
        let verdict = if first.media.len() == second.media.len() { Verdict::Copy } else { Verdict::Different };
        let mut likeness = Likeness { verdict, shared: 1.0 };
        for (ours, theirs) in first.media.iter().zip(&second.media) {
            let placement = placement.take();
            if likeness.verdict != Verdict::Different && ours.file != theirs.file {
                let comparison = self.files(ours, theirs, placement).await?;
                likeness.verdict = likeness.verdict.min(comparison.map_or(Verdict::Different, |it| it.verdict));
                likeness.shared = likeness.shared.min(comparison.map_or(0.0, Comparison::shared));
            }
        }
        Ok(likeness)
    }

    /// How good the copy is to look at beside the original, in percent. Where that cannot be told, it is as good.
    pub(super) async fn quality(self, original: &Post, copy: &Post) -> Result<u32> {
        let (ours, theirs) = (&original.media[0], &copy.media[0]);
        if ours.file == theirs.file || original.media.len() != copy.media.len() {
            return Ok(100);
        }
        let Some(comparison) = self.files(ours, theirs, None).await? else { return Ok(100) };
        let (Some(ours), Some(theirs)) = (self.fetch(ours).await?, self.fetch(theirs).await?) else { return Ok(100) };
        let advantage = readable(self.analyzer.advantage([file(&ours), file(&theirs)], comparison).await.map(Some))?;
        Ok(advantage.map_or(100, |factor| (100.0 * factor) as u32))
    }

    async fn files(self, first: &Media, second: &Media, placement: Option<Placement>) -> Result<Option<Comparison>> {
        if may_move(first) && may_move(second) {
            let (Some(ours), Some(theirs)) = (self.fetch(first).await?, self.fetch(second).await?) else {
                return Ok(None);
            };
            let comparison = readable(self.analyzer.compare_clips(file(&ours), file(&theirs)).await)?;
            if comparison.is_some() {
                return Ok(comparison);
            }
        }
        if is_video(first)
            || is_video(second)
            || self.opening(first).await?.is_some()
            || self.opening(second).await?.is_some()
        {
            return Ok(None);
        }
        let thumbnails = Thumbnails::stored(self.store);
        let Some(ours) = thumbnails.with(first, Some).await? else { return Ok(None) };
        let compare = move |theirs: Pixels| {
            let placement = placement.or_else(|| placement_between(&ours, &theirs))?;
            (!ours.is_cut_off() && !theirs.is_cut_off()).then(|| ours.compare(&theirs, placement))
        };
        thumbnails.with(second, compare).await
    }

    /// The first seconds of a video or an animation.
    pub(super) async fn opening(self, media: &Media) -> Result<Option<Clip>> {
        if !may_move(media) || (is_video(media) && !self.analyzer.has_ffmpeg()) {
            return Ok(None);
        }
        let Some(copy) = self.fetch(media).await? else { return Ok(None) };
        readable(self.analyzer.opening(file(&copy)).await)
    }

    /// `None` if it is missing or damaged, which `verify` reports.
    async fn fetch(self, media: &Media) -> Result<Option<Staged>> {
        self.store.staging().fetch(self.store.blobs(), media.file).await
    }
}

pub(super) fn placement_between(first: &Pixels, second: &Pixels) -> Option<Placement> {
    Features::new(second, Effort::Routine)?.placement_of(&Features::new(first, Effort::Routine)?)
}

pub(super) fn is_video(media: &Media) -> bool {
    media.file.format.content_type() == ContentType::Video
}

/// Without a thumbnail that is known to show all, only decoding tells.
fn may_move(media: &Media) -> bool {
    media.thumbnail.is_some() && !media.thumbnail_shows_all && media.file.format != Format::Jpeg
}

fn file(staged: &Staged) -> MediaFile<'_> {
    MediaFile { path: &staged.path, format: staged.name.format }
}

/// A file that cannot be decoded folds only with identical ones.
fn readable<T>(outcome: Result<Option<T>, MediaError>) -> Result<Option<T>> {
    match outcome {
        Ok(value) => Ok(value),
        Err(MediaError::Io(error)) => Err(error.into()),
        Err(MediaError::Invalid(why)) => {
            tracing::info!("a file is left out of the search for copies: {why}");
            Ok(None)
        }
    }
}
