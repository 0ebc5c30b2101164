//! The job that folds what the quick check on the way in has missed, and rates each copy against its original.
//!
//! It follows the change log, so it also works through a store of an earlier release. A post is in the index exactly
//! if it has been examined, and is an original or a better copy than that.

mod compare;
pub mod doubts;
mod examined;
pub(crate) mod index;
pub mod search;

use std::{collections::HashMap, time::Duration};

use bowerbird_jobs::{Job, Run};
use bowerbird_media::{Analyzer, Placement, Verdict};
use bowerbird_model::{Post, PostId};
use bowerbird_store::{Result, Store, StoredPost, posts};
pub use compare::{Comparer, Likeness};

use self::examined::Examined;
use crate::{edit, follower::Follower, regrouping, similarity::a_few_at_once};

const FOLLOWER: Follower = Follower("fold-reposts");
/// The index's entries for all of a chunk's keys are in memory at once, and in a large store each key has its full share.
const CHUNK: usize = 50;

pub fn job(analyzer: Analyzer) -> Job {
    let work = move |run| follow(run, analyzer.clone());
    Job::new(FOLLOWER.0, Duration::from_secs(2), work).only_if(|store| FOLLOWER.is_behind(store))
}

/// The number of arrival up to which the job has looked for each post's copies.
pub async fn examined_up_to(store: &Store) -> Result<i64> {
    Ok(FOLLOWER.position(store).await?.arrival)
}

/// Has the job look at every post anew.
pub async fn start_over(store: &Store) -> Result<()> {
    index::clear(store).await?;
    FOLLOWER.rewind(store).await
}

async fn follow(run: Run, analyzer: Analyzer) -> Result<()> {
    let (run, comparer) = (&run, Comparer { store: &run.store, analyzer: &analyzer });
    let work = |ids| run.each(ids, PostId::to_string, move |ids| look_at(comparer, ids));
    FOLLOWER.catch_up(&run.store, CHUNK, work).await?;
    // Its own folds are changes too: they leave copies to rate, and better ones to index.
    FOLLOWER.catch_up(&run.store, CHUNK, work).await
}

async fn look_at(comparer: Comparer<'_>, ids: Vec<PostId>) -> Result<()> {
    let store = comparer.store;
    let (mut changed, indexed) = store.read((posts::stored(ids.clone()), index::indexed(ids.clone()))).await?;
    changed.sort_by_key(|stored| stored.arrival);
    let gone = Vec::from_iter(ids.into_iter().filter(|id| changed.iter().all(|stored| stored.post.id != *id)));
    doubts::remove(store, &gone).await?;
    rate_copies(comparer, &mut changed).await?;

    changed.retain(|StoredPost { post, .. }| post.repost_of.is_none() || post.is_better_than_original());
    let unwanted = indexed.keys().copied().filter(|id| changed.iter().all(|stored| stored.post.id != *id));
    index::forget(store, &Vec::from_iter(unwanted)).await?;
    changed.retain(|stored| !indexed.contains_key(&stored.post.id));
    let mut new = a_few_at_once(changed.into_iter().map(|stored| Examined::new(comparer, stored)).collect()).await?;

    let mut buckets = store.read(index::buckets(new.iter().flat_map(Examined::keys))).await?;
    let mut with_new = buckets.clone();
    let mut matches = Vec::new();
    for examined in &new {
        let may_fold = examined.post.repost_of.is_none() && !examined.post.folding.settled;
        matches.push(if may_fold { examined.matches(&with_new) } else { Vec::new() });
        examined.insert_into(&mut with_new);
    }
    let folded = fold(comparer, &new, matches).await?;
    new.retain(|examined| !folded.contains(&examined.post.id));
    new.iter().for_each(|examined| examined.insert_into(&mut buckets));
    index::add(store, &buckets, new.into_iter().map(|examined| (examined.post.id, examined.indexed)).collect()).await
}

/// Returns the posts that were folded.
async fn fold(
    comparer: Comparer<'_>,
    new: &[Examined],
    matches: Vec<Vec<(PostId, Vec<Placement>)>>,
) -> Result<Vec<PostId>> {
    let store = comparer.store;
    let mut indexed = store.read(index::indexed(matches.iter().flatten().map(|(id, _)| *id))).await?;
    indexed.extend(new.iter().map(|examined| (examined.post.id, examined.indexed.clone())));
    let search = async |examined: &Examined, matches| {
        most_alike(comparer, examined, examined.candidates(matches, &indexed).await?).await
    };
    let found = a_few_at_once(new.iter().zip(matches).map(|(examined, matches)| search(examined, matches)).collect());
    let mut folded = Vec::new();
    for (later, (earlier, likeness)) in
        new.iter().zip(found.await?).filter_map(|(it, found)| Some((it.post.id, found?)))
    {
        if likeness.verdict != Verdict::Copy {
            doubts::add(store, later, earlier).await?;
        } else if fold_into(store, later, earlier).await? {
            folded.push(later);
        }
    }
    Ok(folded)
}

/// Folds the posts as they are now, unless one has gone or an admin has come first. Says whether it did.
pub async fn fold_into(store: &Store, later: PostId, earlier: PostId) -> Result<bool> {
    let found = store.read(posts::by_id([later, earlier])).await?;
    let is_free = |post: &&Post| post.repost_of.is_none() && !post.folding.settled;
    let Some((later, earlier)) = found.get(&later).filter(is_free).zip(found.get(&earlier)) else { return Ok(false) };
    regrouping::join(store, later, earlier).await
}

/// Among the candidates that were stored before the post.
async fn most_alike(
    comparer: Comparer<'_>,
    examined: &Examined,
    candidates: Vec<(PostId, Option<Placement>)>,
) -> Result<Option<(PostId, Likeness)>> {
    let stored = comparer.store.read(posts::stored(candidates.iter().map(|(id, _)| *id))).await?.into_iter();
    let earlier = stored.filter(|other| other.arrival < examined.arrival && other.post.group_id() != examined.post.id);
    let earlier: HashMap<PostId, Post> = earlier.map(|other| (other.post.id, other.post)).collect();
    let mut best: Option<(PostId, Likeness)> = None;
    for (other, placement) in candidates.into_iter().filter_map(|(id, placement)| Some((earlier.get(&id)?, placement)))
    {
        let likeness = comparer.posts(other, &examined.post, placement).await?;
        if likeness.verdict > best.map_or(Verdict::Different, |(_, best)| best.verdict) {
            best = Some((other.id, likeness));
        }
        if likeness.verdict == Verdict::Copy {
            break;
        }
    }
    Ok(best)
}

/// Rates the copies that have not been compared with their present original, also in the list.
async fn rate_copies(comparer: Comparer<'_>, changed: &mut [StoredPost]) -> Result<()> {
    let unrated = || changed.iter().map(|stored| &stored.post).filter(|post| post.quality().is_none());
    let originals =
        comparer.store.read(posts::by_id(Vec::from_iter(unrated().filter_map(|post| post.repost_of)))).await?;
    let pairs = unrated().filter_map(|copy| Some((originals.get(&copy.repost_of?)?, copy)));
    let rate =
        async |(original, copy): (&Post, &Post)| Ok((copy.id, (original.id, comparer.quality(original, copy).await?)));
    let rated = a_few_at_once(pairs.filter(|(original, copy)| !original.same_files(copy)).map(rate).collect()).await?;
    let rated: HashMap<PostId, (PostId, u32)> = rated.into_iter().collect();
    let note = |post: &mut Post| post.folding.quality = rated.get(&post.id).copied().or(post.folding.quality);
    changed.iter_mut().for_each(|stored| note(&mut stored.post));
    edit(comparer.store, &Vec::from_iter(rated.keys().copied()), note).await
}
