//! New posts as they arrive, from the change log.

use std::time::Duration;

use bowerbird_model::Post;
use bowerbird_store::{ChangeKind, Key, LogPosition, Order, PageError, Position, Result, Store, posts};

use super::{Filter, Sort, held_for, position, shown};

/// The most posts that a slow reader holds.
const CHUNK: usize = 50;

pub struct Subscription {
    store: Store,
    delay: i64,
    after: Key,
}

impl Subscription {
    /// `after` is a cursor in `arrival` order, or `now`. Each post is held back for `delay` seconds.
    pub async fn new(store: &Store, after: &str, delay: i64) -> Result<Self, PageError> {
        Ok(Self { store: store.clone(), delay, after: position(store, Sort::Arrival { delay }, after).await?.key })
    }

    /// The cursor in `arrival` order that follows what was handed out so far.
    pub fn cursor(&self) -> String {
        self.store.write_cursor(Sort::Arrival { delay: 0 }.name(), Position { key: self.after, since: i64::MIN })
    }

    /// The next posts that the filter shows, each with the cursor that follows it. If none is due, this waits until one
    /// may be and returns none, so that the caller comes back with a filter for the present time.
    pub async fn next(&mut self, filter: &Filter) -> Result<Vec<(String, Post)>> {
        let only_arrivals = LogPosition { arrival: self.after.0, edit: i64::MAX };
        let changes = self.store.changes(only_arrivals, CHUNK).await?;
        let mut arrived = self.store.read(posts::stored(changes.ids(ChangeKind::Added))).await?;
        arrived.sort_by_key(|stored| stored.arrival);
        let Some(first) = arrived.first() else {
            self.after.0 = self.after.0.max(changes.next.arrival);
            if changes.entries.len() < CHUNK {
                self.store.wait_for_log(|head| head.arrival > self.after.0).await;
            }
            return Ok(Vec::new());
        };
        if let wait @ 1.. = held_for(&first.post, self.delay) {
            tokio::time::sleep(Duration::from_secs(wait.unsigned_abs())).await;
            return Ok(Vec::new());
        }
        arrived.truncate(arrived.iter().take_while(|stored| held_for(&stored.post, self.delay) <= 0).count());
        let filter = &Filter { by_own_rating: true, ..filter.clone() };
        let (shown, mut posts) = (shown(&self.store, filter, &arrived).await?, Vec::new());
        for (stored, shown) in arrived.into_iter().zip(shown) {
            self.after = Order::Arrival.key(&stored);
            posts.extend(shown.then(|| (self.cursor(), stored.post)));
        }
        Ok(posts)
    }
}
