//! The change log: every add, edit and removal of a post, in one order that is the same for all readers.
//!
//! An entry is written together with its post, and none ever turns up behind a reader. The log is compacted: a post has
//! one entry for its arrival and one for its latest edit, and a removed post only one for its removal. So it never
//! outgrows the store, and a reader who looks up each entry's post ends up with exactly what the store holds.

use std::{
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use bowerbird_model::PostId;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::{
    Query, Result, Store,
    backend::{Database, LogRow, Read},
};

const POLL: Duration = Duration::from_millis(250);

/// A place in the log. Arrivals are numbered apart from edits and removals, and the two are merged in this type's order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LogPosition {
    pub arrival: i64,
    pub edit: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Added,
    Edited,
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    pub kind: ChangeKind,
    pub id: PostId,
}

/// A stretch of the log.
pub struct Changes {
    pub entries: Vec<Change>,
    /// Where to go on. It is the head if the entries are fewer than were asked for.
    pub next: LogPosition,
    /// The log has forgotten evictions that this reader had not passed. One that mirrors the posts has to start anew.
    pub missed_evictions: bool,
}

/// Looks at the log's head for all of a process's readers, for as long as any of them waits.
#[derive(Default)]
pub(crate) struct Watcher(Mutex<Weak<watch::Receiver<LogPosition>>>);

impl Changes {
    pub fn ids(&self, kind: ChangeKind) -> Vec<PostId> {
        self.entries.iter().filter(|change| change.kind == kind).map(|change| change.id).collect()
    }
}

impl Store {
    /// The position after every write that has returned.
    pub async fn log_head(&self) -> Result<LogPosition> {
        Ok(self.database.log_head().await?.position)
    }

    /// With `i64::MAX` for one of the position's numbers, the entries of that kind are left out.
    pub async fn changes(&self, after: LogPosition, limit: usize) -> Result<Changes> {
        let head = self.log_head().await?;
        let reads = [Read::Arrivals { after: after.arrival, limit }, Read::Edits { after: after.edit, limit }];
        let mut rows = self.read(Vec::from(reads.map(Query::log))).await?.concat();
        // Asked last, since tombstones may have been forgotten while we read.
        let missed_evictions = after.edit < head.edit && after.edit < self.database.log_head().await?.forgotten;
        rows.retain(|row| row.position.arrival <= head.arrival && row.position.edit <= head.edit);
        rows.sort_by_key(|row| row.position);
        rows.truncate(limit);
        let passed = |after: LogPosition, row: &LogRow| LogPosition {
            arrival: after.arrival.max(row.position.arrival),
            edit: after.edit.max(row.position.edit),
        };
        let next = if rows.len() < limit { head } else { rows.iter().fold(after, passed) };
        let kind = |row: &LogRow| match row.position.edit {
            0 => ChangeKind::Added,
            _ if row.removed => ChangeKind::Removed,
            _ => ChangeKind::Edited,
        };
        Ok(Changes {
            entries: rows.iter().map(|row| Change { kind: kind(row), id: row.id }).collect(),
            next,
            missed_evictions,
        })
    }

    /// Waits until the log's head is as wanted. However many wait, the process asks the database four times a second.
    pub async fn wait_for_log(&self, wanted: impl FnMut(&LogPosition) -> bool) {
        let shared = {
            let mut running = self.log_watcher.0.lock().expect("no panic while locked");
            running.upgrade().unwrap_or_else(|| {
                let (sender, receiver) = watch::channel(LogPosition::default());
                tokio::spawn(poll(self.database.clone(), sender));
                let receiver = Arc::new(receiver);
                *running = Arc::downgrade(&receiver);
                receiver
            })
        };
        (*shared).clone().wait_for(wanted).await.ok();
    }
}

async fn poll(database: Arc<dyn Database>, head: watch::Sender<LogPosition>) {
    loop {
        tokio::time::sleep(POLL).await;
        if head.is_closed() {
            return;
        }
        // While the database is away, nothing changes.
        if let Ok(found) = database.log_head().await {
            head.send_if_modified(|known| std::mem::replace(known, found.position) != found.position);
        }
    }
}
