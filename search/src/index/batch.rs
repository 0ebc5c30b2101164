//! A stretch of the change log, as documents for the index.

use std::collections::{BTreeSet, HashMap};

use bowerbird_catalog::embeddings;
use bowerbird_model::PostId;
use bowerbird_store::{LogPosition, Result, Store, blocking, posts};
use tantivy::TantivyDocument;

use super::document;

const CHANGES_PER_READ: usize = 500;
const READS_PER_BATCH: usize = 10;

pub(super) struct Batch {
    /// It is the first of a new index.
    pub replaces_all: bool,
    /// `None` for a post that is gone.
    pub documents: HashMap<PostId, Option<TantivyDocument>>,
    pub end: LogPosition,
    pub more_follow: bool,
}

impl Batch {
    /// Starts a new index if there is no position, or if the log has forgotten removals that came after it.
    pub(super) async fn read(store: &Store, after: Option<LogPosition>) -> Result<Self> {
        let mut batch = Self::empty(store, after).await?;
        for _ in 0..READS_PER_BATCH {
            let changes = store.changes(batch.end, CHANGES_PER_READ).await?;
            if changes.missed_evictions {
                batch = Self::empty(store, None).await?;
                continue;
            }
            batch.add(store, changes.entries.iter().map(|change| change.id).collect()).await?;
            (batch.end, batch.more_follow) = (changes.next, changes.entries.len() == CHANGES_PER_READ);
            if !batch.more_follow {
                break;
            }
        }
        Ok(batch)
    }

    async fn empty(store: &Store, after: Option<LogPosition>) -> Result<Self> {
        let end = match after {
            Some(position) => position,
            // Each post is read as it is now, so earlier edits do not matter.
            None => LogPosition { arrival: 0, ..store.log_head().await? },
        };
        Ok(Self { replaces_all: after.is_none(), documents: HashMap::new(), end, more_follow: true })
    }

    async fn add(&mut self, store: &Store, ids: BTreeSet<PostId>) -> Result<()> {
        let posts = store.read(posts::by_id(ids.clone())).await?;
        let embeddings = store.read(embeddings::of(posts.values())).await?;
        let document = move |id| (id, posts.get(&id).map(|post| document::of(post, &embeddings)));
        self.documents.extend(blocking(move || Ok(Vec::from_iter(ids.into_iter().map(document)))).await?);
        Ok(())
    }
}
