//! Keeping the store within `MAX_STORAGE_BYTES` and `MAX_POST_AGE`.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use bowerbird_jobs::{Job, Run};
use bowerbird_model::Post;
use bowerbird_store::{IntoQuery, Order, Query, Result, Store, Table, posts};
use serde::{Deserialize, Serialize};

use super::{CUTOFFS, Reason, remove_for, tombstones};
use crate::tags;

const HORIZONS: Table<Horizon> = Table::new("horizons");
const CHUNK: usize = 500;
const SECOND: Duration = Duration::from_secs(1);

/// When this node last enforced the limits, and the log's last arrival back then.
type LastLook = Arc<Mutex<Option<(Instant, i64)>>>;

#[derive(Clone, Copy, Debug, Default)]
pub struct Retention {
    pub max_bytes: Option<u64>,
    pub max_age: Option<Duration>,
}

/// Posts published before `time` did not fit into `max_bytes`.
#[derive(Serialize, Deserialize)]
struct Horizon {
    max_bytes: u64,
    time: i64,
}

impl Retention {
    pub fn has_limit(self) -> bool {
        self.max_bytes.is_some() || self.max_age.is_some()
    }

    /// How often to look for what has grown too old.
    pub fn interval(self) -> Duration {
        self.max_age.map_or(Duration::MAX, |age| age / 10).clamp(SECOND, 60 * SECOND)
    }

    /// None without a limit.
    pub fn jobs(self) -> Vec<Job> {
        let last_look = LastLook::default();
        let noted = last_look.clone();
        let evict = Job::new("retention", SECOND, move |run| self.enforce_and_note(run, noted.clone()));
        let jobs = [
            evict.only_if(move |store| self.is_worth_a_look(store, last_look.clone())),
            Job::new("expire-tombstones", self.interval(), tombstones::expire),
            Job::new("prune-tags", 10 * self.interval(), tags::prune),
        ];
        jobs.into_iter().filter(|_| self.has_limit()).collect()
    }

    /// Time makes posts too old, and new posts fill the store.
    async fn is_worth_a_look(self, store: Store, last_look: LastLook) -> Result<bool> {
        let Some((time, arrived)) = *last_look.lock().expect("no panic while locked") else { return Ok(true) };
        Ok(time.elapsed() >= self.interval() || (self.max_bytes.is_some() && store.log_head().await?.arrival > arrived))
    }

    async fn enforce_and_note(self, run: Run, last_look: LastLook) -> Result<()> {
        let look = (Instant::now(), run.store.log_head().await?.arrival);
        self.enforce(run).await.map(|()| *last_look.lock().expect("no panic while locked") = Some(look))
    }

    /// The publish time before which a post of this source would be refused, or only be removed again.
    pub fn horizon(self, source: &str) -> Query<i64> {
        (HORIZONS.get("bytes"), CUTOFFS.get(&source.to_lowercase())).into_query().map(move |(full, cutoff)| {
            // Raising the limit lifts it.
            let full = full.filter(|full| self.max_bytes.is_some_and(|max_bytes| max_bytes <= full.max_bytes));
            let limits = full.map(|full| full.time).into_iter().chain(cutoff.map(|cutoff| cutoff + 1));
            limits.fold(self.age_limit(), i64::max)
        })
    }

    /// The publish time before which a post is too old just now.
    pub fn age_limit(self) -> i64 {
        self.max_age.map_or(i64::MIN, |age| bowerbird_model::now().saturating_sub_unsigned(age.as_secs()))
    }

    /// Removes the earliest published of the crawled posts that nobody saved, until both limits hold.
    async fn enforce(self, run: Run) -> Result<()> {
        let (store, age_limit, order, mut after) = (&run.store, self.age_limit(), Order::Oldest(None), None);
        loop {
            // Weighed for every chunk, and after reading it, so that nodes at this together pick the same posts.
            let chunk = store.read(posts::scan(order, after, CHUNK)).await?;
            let bytes = store.read(self.max_bytes.map(|_| posts::owned_bytes())).await?;
            let mut excess = bytes.zip(self.max_bytes).map_or(0, |(bytes, most)| bytes.saturating_sub(most));
            let (start, mut doomed, mut full_at) = (after, Vec::new(), None);
            for stored in chunk {
                if stored.post.published >= age_limit && excess == 0 {
                    break;
                }
                after = Some(order.key(&stored));
                if stored.post.saves == 0 && stored.post.user.is_none() {
                    full_at = Some(stored.post.published).filter(|published| *published >= age_limit);
                    excess = excess.saturating_sub(stored.post.owned_bytes);
                    doomed.push(stored.post);
                }
            }
            if after == start {
                return Ok(());
            }
            if let Some((time, max_bytes)) = full_at.zip(self.max_bytes) {
                HORIZONS.put(store, "bytes", &Horizon { max_bytes, time }).await?;
            }
            run.each(doomed, |post| post.id.to_string(), |posts| evict(store, posts)).await?;
        }
    }
}

async fn evict(store: &Store, posts: Vec<Post>) -> Result<()> {
    let (evicted, _) = remove_for(store, &posts, Reason::Evicted).await?;
    metrics::counter!("crawler_evicted_posts_total").increment(evicted as u64);
    tracing::info!("retention removed {evicted} posts");
    Ok(())
}
