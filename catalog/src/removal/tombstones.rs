//! Keeps the tombstones of evicted posts from piling up.
//!
//! A tombstone keeps its post from coming back, lets its id serve as a cursor, and is the removal's entry in the change
//! log. The oldest are replaced by one date for each source, up to which none of its posts comes in any more.

use std::collections::HashMap;

use bowerbird_jobs::Run;
use bowerbird_store::{Result, Table, posts};

/// The latest publish time among a source's forgotten posts, by its id in small letters.
pub(crate) const CUTOFFS: Table<i64> = Table::new("cutoffs");
/// As many tombstones stay as there are posts, and at least these.
const KEPT: u64 = 1000;
const CHUNK: usize = 5000;

pub(super) async fn expire(run: Run) -> Result<()> {
    let store = &run.store;
    let keep = store.read(posts::source_counts()).await?.values().sum::<u64>().max(KEPT);
    while let oldest = store.read(posts::oldest_tombstones(keep, CHUNK)).await?
        && let Some(last) = oldest.last()
    {
        let mut latest: HashMap<String, i64> = HashMap::new();
        for tombstone in &oldest {
            for source in &tombstone.sources {
                let published = latest.entry(source.to_lowercase()).or_insert(i64::MIN);
                *published = tombstone.published.max(*published);
            }
        }
        for (source, published) in latest {
            CUTOFFS.update(store, &source, |cutoff| cutoff.max(Some(published))).await?;
        }
        posts::forget_tombstones(store, last).await?;
    }
    Ok(())
}
