//! The change log as a mirror needs it: which posts to store, and which to drop.

use bowerbird_model::{Post, PostId};
use bowerbird_store::{ChangeKind, LogPosition, Page, PageError, Paging, Store, posts};

const LIST: &str = "changes";
/// How often one request reads on while all that it meets are the arrivals of hidden posts.
const MOST_READS: usize = 50;

/// Each post is as it is now, which may be later than the change.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Added(Post),
    /// Also a hidden post that is brought back.
    Changed(Post),
    /// Or hidden.
    Removed(PostId),
}

/// The changes after a cursor, or after `now`. The page always has a next one. `None` if the log cannot tell all that
/// has happened since, so that the reader has to start anew.
pub async fn page(store: &Store, Paging { after, count }: Paging<'_>) -> Result<Option<Page<Change>>, PageError> {
    let (mut position, mut items) = (position(store, after).await?, Vec::new());
    for _ in 0..MOST_READS {
        let log = store.changes(position, count).await?;
        // The database was put back to an earlier state.
        let is_ahead = log.next.arrival < position.arrival || log.next.edit < position.edit;
        if log.missed_evictions || is_ahead {
            return Ok(None);
        }
        position = log.next;
        let stored = store.read(posts::by_id(log.entries.iter().map(|entry| entry.id))).await?;
        for entry in &log.entries {
            let listed = stored.get(&entry.id).filter(|post| !post.hidden).cloned();
            items.extend(match entry.kind {
                ChangeKind::Added => listed.map(Change::Added),
                _ => Some(listed.map_or(Change::Removed(entry.id), Change::Changed)),
            });
        }
        if !items.is_empty() || log.entries.len() < count {
            break;
        }
    }
    Ok(Some(Page { items, next: Some(store.write_cursor(LIST, position.into())) }))
}

async fn position(store: &Store, after: Option<&str>) -> Result<LogPosition, PageError> {
    match after {
        // Each arrival brings its post as it is by then. So a new reader needs no earlier edit, and none of the
        // removals that the log has forgotten.
        None => Ok(LogPosition { arrival: 0, ..store.log_head().await? }),
        Some(now) if now.eq_ignore_ascii_case("now") => Ok(store.log_head().await?),
        Some(cursor) => store.read_cursor(LIST, cursor).map(LogPosition::from).ok_or(PageError::BadCursor),
    }
}
