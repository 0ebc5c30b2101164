//! Keeps to a chat's rate limits, however many deliveries and nodes post there.

use std::time::Duration;

use bowerbird_model::FileHash;
use bowerbird_store::{Result, Store, Table};
use serde::{Deserialize, Serialize};

use crate::services::Service;

/// By a hash of the destination, which is a secret.
const PACES: Table<Record> = Table::new("delivery_paces");
/// In milliseconds, with some to spare: the service counts from when a message has arrived.
const MINUTE: i64 = 63_000;

/// Times are Unix milliseconds by the database's clock.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    not_before: i64,
    /// Of the last minute's messages, where the service counts those.
    recent: Vec<i64>,
}

impl Record {
    /// Returns when there is room for this many messages, and takes it if that is now.
    fn take(&mut self, now: i64, messages: usize, gap: i64, a_minute: Option<usize>) -> i64 {
        self.recent.retain(|time| time + MINUTE > now);
        let last_in_the_way = a_minute.and_then(|most| (self.recent.len() + messages).checked_sub(most + 1));
        let free_at = self.not_before.max(last_in_the_way.map_or(0, |last| self.recent[last] + MINUTE));
        if free_at <= now && gap > 0 {
            self.not_before = now + gap;
            self.recent.extend(std::iter::repeat_n(now, a_minute.map_or(0, |_| messages)));
        }
        free_at
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Pace<'a> {
    pub store: &'a Store,
    pub service: &'a Service,
}

impl Pace<'_> {
    /// Takes room for this many messages. If there is none within `max_wait` milliseconds, it says when there will be.
    pub(crate) async fn wait_for_room(self, messages: usize, max_wait: i64) -> Result<Option<i64>> {
        let (gap, a_minute) = (self.service.gap().as_millis() as i64, self.service.messages_a_minute());
        loop {
            let (now, mut free_at) = (self.store.clock().await?, 0);
            self.update(|record| free_at = record.take(now, messages, gap, a_minute)).await?;
            match free_at - now {
                ..=0 => return Ok(None),
                wait if wait > max_wait => return Ok(Some(free_at)),
                wait => tokio::time::sleep(Duration::from_millis(wait.unsigned_abs())).await,
            }
        }
    }

    /// After a reply, with the time that it asked us to stay away.
    pub(crate) async fn rest(self, asked: Duration) -> Result<()> {
        let rest = asked.max(self.service.gap());
        if rest.is_zero() {
            return Ok(());
        }
        let until = self.store.clock().await? + rest.as_millis() as i64 + 1;
        self.update(|record| record.not_before = record.not_before.max(until)).await
    }

    async fn update(self, mut change: impl FnMut(&mut Record)) -> Result<()> {
        let changed = |record: Option<Record>| {
            let mut record = record.unwrap_or_default();
            change(&mut record);
            Some(record)
        };
        PACES.update(self.store, &FileHash::of(self.service.destination()).to_string(), changed).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn albums_of_any_size_keep_to_twenty_messages_a_minute_and_wait_no_longer_than_they_must() {
        let (mut record, mut now, mut sent) = (Record::default(), 1, Vec::new());
        for messages in (0..200).map(|n| [1, 1, 10, 1, 3, 1, 1][n % 7]) {
            let free_at = record.take(now, messages, 1000, Some(20));
            let since = |start: i64| sent.iter().filter(|time| **time > start).count();
            if free_at > now {
                let before = free_at - 1;
                assert!(since(before - 1000) > 0 || since(before - MINUTE) + messages > 20);
                now = free_at;
                assert_eq!(record.take(now, messages, 1000, Some(20)).max(now), now);
            }
            assert!(since(now - 1000) == 0 && since(now - 60_000) + messages <= 20);
            sent.extend(std::iter::repeat_n(now, messages));
        }
    }
}
