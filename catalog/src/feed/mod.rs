//! The feed's orders. `new` and `arrival` follow a key that never changes, so their pages are exact under any writes.

mod filter;
mod live;
mod mutes;
mod params;
mod plan;
mod random;
mod walk;

use bowerbird_model::{Post, PostId, now};
use bowerbird_store::{Key, Order, Page, PageError, Position, Result, Store, StoredPost, posts};
pub use filter::{Filter, Followed};
pub use live::Subscription;
pub use mutes::muted;
pub use params::{BadParameter, Params};
pub use random::random;
pub use walk::shown;
use walk::{Path, Walk, walk};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Sort {
    #[default]
    New,
    /// Posts are held back until they have been stored for `delay` seconds.
    Arrival {
        delay: i64,
    },
    /// Of the posts published in the `period` of seconds before the first page was read.
    Top {
        period: Option<i64>,
    },
    Hot,
}

impl Sort {
    fn name(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Arrival { .. } => "arrival",
            Self::Top { .. } => "top",
            Self::Hot => "hot",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct FeedQuery {
    pub filter: Filter,
    pub sort: Sort,
    pub after: Option<String>,
    pub count: usize,
}

impl FeedQuery {
    /// Whether its page can change while nothing is written.
    pub fn depends_on_time(&self) -> bool {
        self.filter.since.is_some() || matches!(self.sort, Sort::Top { period: Some(_) } | Sort::Arrival { delay: 1.. })
    }
}

const BEFORE_ALL: Key = (0, PostId([0; 16]));

pub async fn page(store: &Store, query: &FeedQuery) -> Result<Page<Post>, PageError> {
    let after = match &query.after {
        Some(after) => Some(position(store, query.sort, after).await?),
        None => None,
    };
    let since = match (after, query.sort) {
        (Some(position), _) => position.since,
        (None, Sort::Top { period: Some(period) }) => now() - period,
        (None, _) => i64::MIN,
    };
    let walk = walk_in_order(store, query, after.map(|position| position.key), since).await?;
    let next = match query.sort {
        Sort::Arrival { .. } => walk.passed.or(Some(BEFORE_ALL)),
        _ => walk.passed.filter(|_| walk.more),
    };
    Ok(Page { items: walk.posts, next: next.map(|key| store.write_cursor(query.sort.name(), Position { key, since })) })
}

async fn walk_in_order(store: &Store, query: &FeedQuery, after: Option<Key>, since: i64) -> Result<Walk> {
    let (since, span) = (since.max(query.filter.since.unwrap_or(i64::MIN)), (after, query.count));
    let by_own_rating = matches!(query.sort, Sort::Arrival { .. });
    let filter = &Filter { since: Some(since), by_own_rating, ..query.filter.clone() };
    match query.sort {
        Sort::New => {
            let path = plan::newest(store, filter, after).await?;
            walk(store, path, filter, span, |stored| stored.post.published >= since).await
        }
        Sort::Arrival { delay } => {
            let last = store.log_head().await?.arrival;
            let within = |stored: &StoredPost| stored.arrival <= last && held_for(&stored.post, delay) <= 0;
            walk(store, Path::Index(Order::Arrival), filter, span, within).await
        }
        Sort::Top { .. } => walk(store, plan::ranked(store, Order::Top, filter).await?, filter, span, |_| true).await,
        Sort::Hot => walk(store, plan::ranked(store, Order::Hot, filter).await?, filter, span, |_| true).await,
    }
}

/// For how many more seconds `delay` holds a post back.
fn held_for(post: &Post, delay: i64) -> i64 {
    if delay > 0 { post.crawled.saturating_add(delay + 1).saturating_sub(now()) } else { 0 }
}

async fn position(store: &Store, sort: Sort, after: &str) -> Result<Position, PageError> {
    let key = match (sort, after.parse::<PostId>()) {
        (Sort::New, Ok(id)) => {
            let published = match store.read(posts::get(id)).await? {
                Some(post) => Some(post.published),
                None => store.read(posts::tombstones([id])).await?.get(&id).map(|removed| removed.published),
            };
            (published.ok_or(PageError::BadCursor)?, id)
        }
        (Sort::Arrival { .. }, _) if after.eq_ignore_ascii_case("now") => {
            (store.log_head().await?.arrival, BEFORE_ALL.1)
        }
        _ => return store.read_cursor(sort.name(), after).ok_or(PageError::BadCursor),
    };
    Ok(Position { key, since: i64::MIN })
}
