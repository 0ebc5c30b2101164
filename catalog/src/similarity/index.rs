//! Pictures' views by key, in two tables.
//!
//! A search tries dozens of keys, and nearly all are unused. So the keys in use have a small table of their own, which
//! answers for all of them in one read. Each view is a record, so writers never contend.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use bowerbird_media::{Alignment, Fingerprint, Reach, View};
use bowerbird_model::{Post, PostId};
use bowerbird_store::{Query, Result, Store, Table, blocking};

use super::PIXEL_CHECKS;

/// The first picture of each post that is no repost.
pub(super) const ORIGINALS: SimilarityIndex = SimilarityIndex::new("look_keys", "looks");

/// How many views are read under one key, newest first. This bounds what a popular template costs.
const PER_KEY: usize = 4096;
/// A search takes no further key once it has this many.
const PER_SEARCH: usize = 2 * PER_KEY;
/// How many keys are read in one round trip. Few searches have more, and most keys hold a single view.
const KEYS_PER_READ: usize = 8;
/// How many views a reader keeps for later searches: about 9 MB.
const KEPT: usize = 8 * PER_KEY;

#[derive(Clone, Copy)]
pub(super) struct SimilarityIndex {
    keys: Table<()>,
    views: Table<String>,
}

#[derive(Clone)]
pub(super) struct IndexedView {
    pub id: PostId,
    pub view: View,
}

/// The views under one key.
pub(super) type Bucket = Arc<Vec<IndexedView>>;

fn prefix(key: u32) -> String {
    format!("{key:08x}")
}

fn row(key: u32, published: i64, id: PostId) -> String {
    format!("{}{:016x}{id}", prefix(key), published ^ i64::MAX)
}

impl SimilarityIndex {
    pub(super) const fn new(keys: &'static str, views: &'static str) -> Self {
        Self { keys: Table::new(keys), views: Table::new(views) }
    }

    /// Each picture comes with its publish time and id. Adding one twice changes nothing.
    pub(super) async fn add(&self, store: &Store, pictures: Vec<(i64, PostId, &Fingerprint)>) -> Result<()> {
        let (mut keys, mut views) = (BTreeSet::new(), Vec::new());
        for (published, id, fingerprint) in pictures {
            for (key, view) in fingerprint.entries() {
                keys.insert(key);
                views.push((row(key, published, id), BASE64_STANDARD.encode(view.to_bytes())));
            }
        }
        self.views.put_many(store, views).await?;
        self.keys.put_many(store, keys.into_iter().map(|key| (prefix(key), ())).collect()).await
    }

    pub(super) async fn remove(&self, store: &Store, posts: &[Post]) -> Result<()> {
        let rows =
            |post: &Post| Vec::from_iter(post.similarity_keys.iter().map(|key| row(*key, post.published, post.id)));
        self.views.delete(store, posts.iter().flat_map(rows).collect()).await?;
        let keys: BTreeSet<u32> = posts.iter().flat_map(|post| &post.similarity_keys).copied().collect();
        let unused = self.select(store, keys.into_iter().map(prefix).collect(), false).await?;
        self.keys.delete(store, unused.clone()).await?;
        // A writer may have added a view, and its key, since we looked.
        let revived = self.select(store, unused, true).await?;
        self.keys.put_many(store, revived.into_iter().map(|key| (key, ())).collect()).await
    }

    /// The keys that have views, or those that have none.
    async fn select(&self, store: &Store, keys: Vec<String>, used: bool) -> Result<Vec<String>> {
        let firsts = store.read(Vec::from_iter(keys.iter().map(|key| self.views.page(key, "", 1)))).await?;
        Ok(keys.into_iter().zip(firsts).filter(|(_, first)| first.is_empty() != used).map(|(key, _)| key).collect())
    }

    pub(super) fn is_empty(&self) -> Query<bool> {
        self.keys.page("", "", 1).map(|keys| keys.is_empty())
    }

    /// Those of the keys that have views, in the same order.
    pub(super) fn keys_in_use(&self, keys: &[u32]) -> Query<Vec<u32>> {
        let mut keys = keys.to_vec();
        self.keys.get_many(keys.iter().copied().map(prefix)).map(|used| {
            keys.retain(|key| !used.is_empty() && used.contains_key(&prefix(*key)));
            keys
        })
    }

    pub(super) fn reader(self, store: &Store) -> Reader<'_> {
        Reader { store, index: self, kept: Mutex::default() }
    }
}

/// Reads a crowded key once for all the pictures of a batch.
pub(super) struct Reader<'a> {
    store: &'a Store,
    index: SimilarityIndex,
    /// With the number of their views.
    kept: Mutex<(HashMap<u32, Bucket>, usize)>,
}

impl Reader<'_> {
    /// What lies under the first of these keys.
    pub(super) async fn buckets(&self, keys: &[u32]) -> Result<Vec<Bucket>> {
        let (mut buckets, mut views) = (Vec::new(), 0);
        for keys in keys.chunks(KEYS_PER_READ) {
            for bucket in self.read(keys).await? {
                views += bucket.len();
                buckets.push(bucket);
                if views >= PER_SEARCH {
                    return Ok(buckets);
                }
            }
        }
        Ok(buckets)
    }

    async fn read(&self, keys: &[u32]) -> Result<Vec<Bucket>> {
        let kept = || self.kept.lock().expect("no panic while locked");
        let at_hand: Vec<Option<Bucket>> = keys.iter().map(|key| kept().0.get(key).cloned()).collect();
        let view = |(row, view): (String, String)| {
            let id = row.get(row.len().checked_sub(32)?..)?.parse().ok()?;
            Some(IndexedView { id, view: View::from_bytes(&BASE64_STANDARD.decode(view).ok()?)? })
        };
        let read = |key: u32| {
            self.index
                .views
                .page(&prefix(key), "", PER_KEY)
                .map(move |rows| rows.into_iter().filter_map(view).collect())
        };
        let reads = Vec::from_iter(keys.iter().zip(&at_hand).map(|(key, bucket)| bucket.is_none().then(|| read(*key))));
        let read: Vec<Option<Bucket>> =
            self.store.read(reads).await?.into_iter().map(|views| views.map(Arc::new)).collect();
        let (buckets, views) = &mut *kept();
        for (key, bucket) in keys.iter().zip(&read).filter_map(|(key, bucket)| Some((*key, bucket.clone()?))) {
            if *views + bucket.len() > KEPT {
                (*buckets, *views) = Default::default();
            }
            *views += bucket.len();
            buckets.insert(key, bucket);
        }
        Ok(at_hand.into_iter().zip(read).filter_map(|(at_hand, read)| at_hand.or(read)).collect())
    }
}

/// The keys under which pictures like this one may lie, the likeliest first.
pub(super) async fn probes(fingerprint: &Arc<Fingerprint>, reach: Reach) -> Result<Vec<u32>> {
    let fingerprint = fingerprint.clone();
    blocking(move || Ok(fingerprint.probes(reach))).await
}

/// The few pictures that are worth comparing pixel by pixel, the likeliest first.
pub(super) async fn shortlist(
    fingerprint: &Arc<Fingerprint>,
    buckets: Vec<Bucket>,
) -> Result<Vec<(PostId, Alignment)>> {
    if buckets.iter().all(|bucket| bucket.is_empty()) {
        return Ok(Vec::new());
    }
    let fingerprint = fingerprint.clone();
    blocking(move || {
        let views = buckets.iter().flat_map(|bucket| bucket.iter()).map(|indexed| (indexed.id, &indexed.view));
        Ok(fingerprint.shortlist(views).into_iter().take(PIXEL_CHECKS).collect())
    })
    .await
}
