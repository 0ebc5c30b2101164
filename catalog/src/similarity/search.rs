//! What looks like a post, or like a picture that a reader brings.

use std::{collections::HashSet, sync::Arc};

use bowerbird_media::{Effort, Fingerprint, Pixels, Reach, Thumbnail, Verdict};
use bowerbird_model::{FileHash, Post, PostId, Term};
use bowerbird_store::{Result, Store, blocking, posts};

use super::{
    ORIGINALS, Thumbnails,
    index::{Bucket, probes, shortlist},
};
use crate::{feed::Filter, folding};

/// How many hidden posts a search passes over before it settles for fewer results.
const SPARE: usize = 200;

/// What another post has to do with a picture, from the closest to the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    Copy,
    /// The same words, on another picture or made again.
    Retelling,
    /// The same picture, with other words.
    Template,
    Alike,
}

/// Originals that look like the post and are not its own, the most alike first.
pub async fn look_alikes(store: &Store, post: &Post, count: usize, show_nsfw: bool) -> Result<Vec<(Relation, Post)>> {
    let with_fingerprint = |pixels: Pixels| Some((Arc::new(pixels.fingerprint().ok()?), Arc::new(pixels)));
    let found = Thumbnails::stored(store).with(&post.shown_media()[0], with_fingerprint).await?;
    let Some((fingerprint, pixels)) = found else { return Ok(Vec::new()) };
    let mut found = by_keypoints(store, pixels, Effort::Routine).await?;
    found.extend(by_likeness(buckets(store, &fingerprint).await?, fingerprint).await?);
    found.retain(|(_, id)| *id != post.group_id());
    first_shown(store, found, count, show_nsfw).await
}

/// Originals that show this picture in any of their files, and then those that look like it.
pub async fn by_picture(
    store: &Store,
    hash: FileHash,
    thumbnail: Option<Thumbnail>,
    count: usize,
    show_nsfw: bool,
) -> Result<Vec<(Relation, Post)>> {
    let identical = store.read(posts::with_term(Term::file(hash), count)).await?.into_iter();
    let identical = identical.map(|stored| stored.post).filter(|post| post.files().any(|file| file.hash == hash));
    let mut found = Vec::from_iter(identical.map(|post| (Relation::Copy, post.group_id())));
    if let Some(Thumbnail { bytes, fingerprint, .. }) = thumbnail
        && let Some(pixels) = blocking(move || Ok(Pixels::from_thumbnail(bytes).ok().map(Arc::new))).await?
    {
        // This index has a post from the moment that it is listed, and the other a little later.
        let buckets = buckets(store, &fingerprint).await?;
        for (id, alignment) in shortlist(&fingerprint, buckets.clone()).await? {
            let (Some(post), ours) = (store.read(posts::get(id)).await?, pixels.clone()) else { continue };
            let same = move |theirs| Some(ours.same_as(&theirs, alignment));
            if Thumbnails::stored(store).with(&post.media[0], same).await? == Some(true) {
                found.push((Relation::Copy, id));
            }
        }
        found.extend(by_keypoints(store, pixels, Effort::Thorough).await?);
        found.extend(by_likeness(buckets, fingerprint).await?);
    }
    first_shown(store, found, count, show_nsfw).await
}

async fn by_keypoints(store: &Store, pixels: Arc<Pixels>, effort: Effort) -> Result<Vec<(Relation, PostId)>> {
    let relation = |verdict| if verdict >= Verdict::Extended { Relation::Copy } else { Relation::Template };
    let found = folding::search::find(store, pixels, effort).await?.into_iter();
    Ok(found.filter(|found| !found.post.hidden).map(|found| (relation(found.verdict), found.post.group_id())).collect())
}

async fn buckets(store: &Store, fingerprint: &Arc<Fingerprint>) -> Result<Vec<Bucket>> {
    let keys = store.read(ORIGINALS.keys_in_use(&probes(fingerprint, Reach::LookAlikes).await?)).await?;
    ORIGINALS.reader(store).buckets(&keys).await
}

/// Each post once, with its closest relation.
async fn first_shown(
    store: &Store,
    mut found: Vec<(Relation, PostId)>,
    count: usize,
    show_nsfw: bool,
) -> Result<Vec<(Relation, Post)>> {
    let mut seen = HashSet::new();
    found.sort_by_key(|(relation, _)| *relation);
    found.retain(|(_, id)| seen.insert(*id));
    found.truncate(count + SPARE);
    let mut posts = store.read(posts::by_id(found.iter().map(|(_, id)| *id))).await?;
    let filter = Filter { show_nsfw, ..Filter::default() };
    let found = found.into_iter().filter_map(|(relation, id)| Some((relation, posts.remove(&id)?)));
    Ok(found.filter(|(_, post)| filter.admits(post)).take(count).collect())
}

async fn by_likeness(buckets: Vec<Bucket>, fingerprint: Arc<Fingerprint>) -> Result<Vec<(Relation, PostId)>> {
    blocking(move || {
        let views = buckets.iter().flat_map(|bucket| bucket.iter());
        let mut ranked: Vec<_> =
            views.filter_map(|indexed| Some((fingerprint.unlikeness(&indexed.view)?, indexed.id))).collect();
        ranked.sort_unstable();
        Ok(ranked.into_iter().map(|(_, id)| (Relation::Alike, id)).collect())
    })
    .await
}
