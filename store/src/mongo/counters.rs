//! Keeps counters true without transactions.
//!
//! A writer first raises the counters and leaves a mark beside each, then writes what is counted, and last lowers the
//! counters that must fall and takes its marks away. So a counter is never too low, which is what keeps a saved post, or
//! the original of a new repost, from being removed. A mark that stays tells which counter to count anew.

use std::{
    collections::BTreeMap,
    sync::Mutex,
    time::{Duration, Instant},
};

use mongodb::bson::{Document, RawDocumentBuf, doc};

use super::{DEADLINE, Mongo, binary, log, posts::POSTS, reads::Find, recount::recount};
use crate::{Counter, Result, StoreError};

pub(super) const SOURCES: &str = "source_counts";
/// A mark this old is taken for that of a writer that has died.
pub(super) const MARK_LIFE: Duration = Duration::from_secs(10);
/// How long marks that have only to go are gathered, so that one command serves many writes.
const GATHER: Duration = Duration::from_millis(500);

/// Marks whose write is done and counted, and that are about to be taken away.
#[derive(Default)]
pub(super) struct FinishedMarks(Mutex<Statements>);

/// Update statements by collection.
#[derive(Default)]
pub(super) struct Statements(BTreeMap<&'static str, Vec<Document>>);

impl Statements {
    /// `filter` adds to that for the counter's document. Changing the counter is an edit of its post.
    pub(super) fn add(&mut self, counter: &Counter, filter: Document, mut update: Document, change: i64) {
        let (collection, mut document, field) = location(counter);
        document.extend(filter);
        if change != 0 {
            update.insert("$inc", doc! { field: change, "count_changes": 1_i64 });
            update.extend((collection == POSTS).then(|| ("$set".into(), doc! { "edit": log::new_edit() }.into())));
        }
        let upsert = collection == SOURCES && update.contains_key("$addToSet");
        self.0.entry(collection).or_default().push(doc! { "q": document, "u": update, "upsert": upsert });
    }

    /// Says whether every statement found its document.
    pub(super) async fn send(self, mongo: &Mongo) -> Result<bool> {
        let mut all = true;
        for (collection, statements) in self.0 {
            all &= statements.len() == mongo.update(collection, statements).await?;
        }
        Ok(all)
    }
}

/// A counter's collection, the filter for its document, and its field.
pub(super) fn location(counter: &Counter) -> (&'static str, Document, &'static str) {
    let live = |id: &[u8]| doc! { "_id": binary(id), "post": { "$exists": true } };
    match counter {
        Counter::Saves(id) => (POSTS, live(&id.0), "post.saves"),
        Counter::Reposts(id) => (POSTS, live(&id.0), "post.repost_count"),
        Counter::Source(id) => (SOURCES, doc! { "_id": id }, "posts"),
    }
}

/// One write that changes counters.
pub(super) struct Counting<'a> {
    mongo: &'a Mongo,
    mark: Document,
    began: Instant,
    /// The update time of the posts whose counters change.
    time: i64,
    /// By how much each was raised beforehand. Empty once the write has ended.
    raised: BTreeMap<Counter, i64>,
}

/// A write that failed or was abandoned may still reach the server, even after its marks were taken for stale.
impl Drop for Counting<'_> {
    fn drop(&mut self) {
        let (mongo, counters) = (self.mongo.clone(), Vec::from_iter(std::mem::take(&mut self.raised).into_keys()));
        if let Some(runtime) = tokio::runtime::Handle::try_current().ok().filter(|_| !counters.is_empty()) {
            runtime.spawn(async move {
                tokio::time::sleep(DEADLINE).await;
                while let Err(StoreError::Unavailable(_)) = recount(&mongo, counters.clone()).await {
                    tokio::time::sleep(DEADLINE).await;
                }
            });
        }
    }
}

impl<'a> Counting<'a> {
    /// `None` if a post whose counter would rise is gone, or with `on_originals` is itself a repost.
    pub(super) async fn begin(
        mongo: &'a Mongo,
        planned: &[(Counter, i64)],
        on_originals: bool,
        time: i64,
    ) -> Result<Option<Self>> {
        let mut counting = Self { mongo, mark: Document::new(), began: Instant::now(), time, raised: BTreeMap::new() };
        if planned.is_empty() {
            return Ok(Some(counting));
        }
        counting.mark = doc! { "at": mongo.now().await?, "writer": fastrand::i64(..) };
        for (counter, change) in planned {
            *counting.raised.entry(counter.clone()).or_default() += change.max(&0);
        }
        let (mut rising, mut falling) = (Statements::default(), Statements::default());
        for (counter, by) in &counting.raised {
            let must_be_original = on_originals && matches!(counter, Counter::Reposts(_));
            let filter = if must_be_original {
                doc! { "post.repost_of": null }
            } else {
                doc! {}
            };
            let statements = if *by > 0 { &mut rising } else { &mut falling };
            let mark = doc! { "$addToSet": { "marks": &counting.mark } };
            statements.add(counter, filter, counting.with_time(counter, mark, *by), *by);
        }
        falling.send(mongo).await?;
        if rising.send(mongo).await? {
            return Ok(Some(counting));
        }
        counting.end(Some(&[])).await.map(|()| None)
    }

    fn with_time(&self, counter: &Counter, mut update: Document, change: i64) -> Document {
        if change != 0 && !matches!(counter, Counter::Source(_)) {
            update.insert("$max", doc! { "post.updated": self.time });
        }
        update
    }

    /// `made` is what the write has changed, if that is known.
    pub(super) async fn end(mut self, made: Option<&[(Counter, i64)]>) -> Result<()> {
        let (mongo, mark) = (self.mongo, &self.mark);
        let mut corrections: BTreeMap<Counter, i64> =
            self.raised.iter().map(|(counter, by)| (counter.clone(), -by)).collect();
        for (counter, change) in made.unwrap_or_default() {
            *corrections.entry(counter.clone()).or_default() += change;
        }
        let mut now = Statements::default();
        for (counter, change) in &corrections {
            let (ours, unmark) = (doc! { "marks": mark }, doc! { "$pull": { "marks": mark } });
            let doubt = doc! { "$set": { "marks.$.at": 0_i64 } };
            match made {
                None => now.add(counter, ours, doubt, 0),
                Some(_) if *change != 0 => {
                    // A counter that would fall below zero was wrong already.
                    let (field, unmark) = (location(counter).2, self.with_time(counter, unmark, *change));
                    now.add(counter, doc! { "marks": mark, field: { "$gte": -change } }, unmark, *change);
                    now.add(counter, doc! { "marks": mark, field: { "$lt": -change } }, doubt, 0);
                }
                Some(_) => mongo.unmark_soon(|later| later.add(counter, ours, unmark, 0)),
            }
        }
        now.send(mongo).await?;
        // If we took long, somebody may have taken us for dead and counted before our write.
        if made.is_none() || self.began.elapsed() > MARK_LIFE / 2 {
            recount(mongo, corrections.into_keys().collect()).await?;
        }
        self.raised.clear();
        Ok(())
    }
}

impl Mongo {
    fn unmark_soon(&self, add: impl FnOnce(&mut Statements)) {
        let mut waiting = self.finished_marks.0.lock().expect("no panic while locked");
        if waiting.0.is_empty() {
            let mongo = self.clone();
            tokio::spawn(async move {
                tokio::time::sleep(GATHER).await;
                // A mark that stays costs only a recount.
                mongo.unmark_now().await.ok();
            });
        }
        add(&mut waiting);
    }

    pub(super) async fn unmark_now(&self) -> Result<()> {
        let waiting = std::mem::take(&mut *self.finished_marks.0.lock().expect("no panic while locked"));
        waiting.send(self).await.map(drop)
    }
}

pub(super) fn sources() -> Find {
    Find::new(SOURCES, doc! { "_id": { "$gte": "" } }).only(doc! { "posts": 1 })
}

pub(super) fn source_count(document: &RawDocumentBuf) -> Result<(String, u64)> {
    Ok((document.get_str("_id")?.into(), document.get_i64("posts").unwrap_or(0).max(0) as u64))
}
