//! A job's place in the change log.

use std::collections::HashSet;

use bowerbird_model::PostId;
use bowerbird_store::{LogPosition, Result, Store, Table};

/// By the job's name.
const POSITIONS: Table<LogPosition> = Table::new("log_positions");

#[derive(Clone, Copy)]
pub(crate) struct Follower(pub &'static str);

impl Follower {
    pub(crate) async fn is_behind(self, store: Store) -> Result<bool> {
        Ok(self.position(&store).await? != store.log_head().await?)
    }

    /// Gives `work` the ids of the posts that were added, edited or removed up to now, a chunk at a time. After a
    /// failure it gets that chunk again.
    pub(crate) async fn catch_up<F>(self, store: &Store, chunk: usize, work: impl Fn(Vec<PostId>) -> F) -> Result<()>
    where
        F: Future<Output = Result<()>>,
    {
        let (mut position, head) = (self.position(store).await?, store.log_head().await?);
        while position.arrival < head.arrival || position.edit < head.edit {
            let (changes, mut seen) = (store.changes(position, chunk).await?, HashSet::new());
            work(changes.entries.iter().map(|change| change.id).filter(|id| seen.insert(*id)).collect()).await?;
            position = changes.next;
            POSITIONS.put(store, self.0, &position).await?;
        }
        Ok(())
    }

    pub(crate) async fn rewind(self, store: &Store) -> Result<()> {
        POSITIONS.delete(store, vec![self.0.into()]).await
    }

    pub(crate) async fn position(self, store: &Store) -> Result<LogPosition> {
        Ok(store.read(POSITIONS.get(self.0)).await?.unwrap_or_default())
    }
}
