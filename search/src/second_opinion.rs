//! What the models add to folding: their text parts a fold in which one word differs and settles doubtful pairs, and
//! their embeddings suggest copies that the index of keypoints has missed.

use std::{sync::Arc, time::Duration};

use bowerbird_catalog::{
    feed::Filter,
    folding::{self, Comparer, Likeness, doubts},
    regrouping, reposts,
};
use bowerbird_jobs::{Progress, Queue};
use bowerbird_media::{Analyzer, Verdict};
use bowerbird_model::{Post, PostId};
use bowerbird_store::{Result, Store, StoreError, posts};
use bowerbird_vision::Model;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::{
    Search,
    wording::{Wording, is_misreading},
};

/// The posts that a model has just read.
pub(crate) const QUEUE: Queue = Queue { name: "fold-reposts", version: 1 };
const POLL: Duration = Duration::from_secs(10);
const NEAREST: usize = 4;
/// The cosine from which two pictures are compared, and that from which they are doubtful even if they cannot be aligned,
/// as with a photo of a screen.
const WORTH_COMPARING: f32 = 0.88;
const NEARLY_THE_SAME: f32 = 0.95;
const SAME_WORDS: f32 = 0.9;
/// If two pictures share less, the rest may be a punchline without words.
const MOSTLY_SHARED: f32 = 0.6;

pub struct SecondOpinion {
    pub search: Arc<Search>,
    pub analyzer: Analyzer,
    pub lease_ttl: Duration,
    pub stop: CancellationToken,
}

impl SecondOpinion {
    /// For a node that keeps a search index, until it is stopped.
    pub async fn run(self) {
        while self.stop.run_until_cancelled(sleep(POLL)).await.is_some() {
            if Model::ALL.iter().any(|model| self.search.models.has(*model))
                && let Err(error) = self.work_off().await
            {
                tracing::warn!(job = QUEUE.name, "waiting: {error}");
            }
        }
    }

    /// Returns when what is left, if anything, is with other nodes.
    pub async fn work_off(&self) -> Result<()> {
        let next = || QUEUE.work_on_next(&self.search.store, self.lease_ttl, &self.stop, |id| self.look_at(id));
        while matches!(next().await?, Progress::Done | Progress::SetAside) {}
        Ok(())
    }

    async fn look_at(&self, id: String) -> Result<()> {
        let id: PostId = id.parse().map_err(|_| StoreError::Refused("it is no post's id".into()))?;
        let store = &self.search.store;
        let (Some(post), copies) = store.read((posts::get(id), reposts::copies(id))).await? else { return Ok(()) };
        if let Some(original) = store.read(post.repost_of.map(posts::get)).await?.flatten() {
            return self.check_fold(&original, &post).await;
        }
        for copy in &copies {
            self.check_fold(&post, copy).await?;
        }
        let everything = Filter { show_nsfw: true, ..Filter::default() };
        let nearest = self.search.nearest(std::slice::from_ref(&post), &everything, NEAREST).await?.into_iter();
        let nearest =
            nearest.filter_map(|(_, other)| Some((other.original, other.cosine.filter(|it| *it >= WORTH_COMPARING)?)));
        let doubted = store.read(doubts::earlier_of(id)).await?.map(|other| (other, 0.0));
        for (other, cosine) in nearest.chain(doubted) {
            self.check_pair([id, other], cosine).await?;
        }
        Ok(())
    }

    async fn check_fold(&self, original: &Post, copy: &Post) -> Result<()> {
        let (Some(ours), Some(theirs)) = (Wording::of(original), Wording::of(copy)) else { return Ok(()) };
        let Some([a, b]) = ours.changed_word(&theirs).filter(|_| !copy.folding.settled) else { return Ok(()) };
        // Parting takes identical files along. So this copy may have left with its twin, and an admin's word on one of
        // them holds for all.
        let copies = self.search.store.read(reposts::copies(original.id)).await?;
        let Some(copy) = copies.iter().find(|current| current.id == copy.id) else { return Ok(()) };
        let is_joined = copies.iter().any(|twin| twin.folding.settled && twin.same_files(copy));
        if is_joined || (is_misreading(a, b) && self.compare(original, copy).await?.verdict == Verdict::Copy) {
            return Ok(());
        }
        tracing::info!("{} is no longer a repost of {}: it says {b:?} in place of {a:?}", copy.id, original.id);
        regrouping::settle(&self.search.store, copy, None).await?;
        doubts::add(&self.search.store, copy.id, original.id).await
    }

    async fn check_pair(&self, ids: [PostId; 2], cosine: f32) -> Result<()> {
        let store: &Store = &self.search.store;
        let mut pair = store.read(posts::stored(ids)).await?;
        pair.sort_by_key(|stored| stored.arrival);
        let [earlier, later] = &Vec::from_iter(pair.into_iter().map(|stored| stored.post))[..] else { return Ok(()) };
        let wordings = Wording::of(earlier).zip(Wording::of(later));
        let is_reworded =
            wordings.as_ref().is_some_and(|(a, b)| a.changed_word(b).is_some_and(|[a, b]| !is_misreading(a, b)));
        if later.folding.settled || later.repost_of.is_some() || is_reworded {
            return Ok(());
        }
        let has_same_words = wordings.as_ref().is_some_and(|(a, b)| a.agreement(b) >= SAME_WORDS);
        let is_letter_for_letter = has_same_words && wordings.is_some_and(|(a, b)| a.changed_word(&b).is_none());
        let Likeness { verdict, shared } = self.compare(earlier, later).await?;
        // The words say nothing of a video's sound or length, which is what makes two of them doubtful.
        let are_stills = later.media.iter().all(|media| media.thumbnail_shows_all);
        let is_confirmed =
            verdict > Verdict::Different && is_letter_for_letter && are_stills && shared >= MOSTLY_SHARED;
        if verdict == Verdict::Copy || is_confirmed {
            folding::fold_into(store, later.id, earlier.id).await?;
        } else if verdict > Verdict::Different || (has_same_words && cosine >= NEARLY_THE_SAME) {
            doubts::add(store, later.id, earlier.id).await?;
        }
        Ok(())
    }

    async fn compare(&self, first: &Post, second: &Post) -> Result<Likeness> {
        Comparer { store: &self.search.store, analyzer: &self.analyzer }.posts(first, second, None).await
    }
}
