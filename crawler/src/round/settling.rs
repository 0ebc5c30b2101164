//! Records what became of each page, in the order they were read.

use std::collections::HashMap;

use bowerbird_model::PostId;
use tokio::sync::mpsc;

use super::{Crawl, Saved, task::Running};
use crate::{
    fault::Fault,
    state::{
        entries::{self, Failure, Sighting},
        skips::Skips,
    },
};

/// Pages are written together while they finish faster than we write, up to this many sightings.
const MAX_UNWRITTEN: usize = 2000;

/// A page, or a share of the retries, whose downloads are under way.
#[derive(Default)]
pub(super) struct Work {
    pub tasks: Vec<Running>,
    pub sightings: Vec<(PostId, Sighting)>,
    /// Failures that no longer stand.
    pub cleared: Vec<PostId>,
    pub skips: Skips,
    /// Holds once the tasks are done.
    pub state: Option<Saved>,
}

impl Work {
    /// With the sightings and skips of `self`, which has nothing else.
    pub(super) fn and(self, mut work: Self) -> Self {
        work.sightings.extend(self.sightings);
        work.skips.add(&self.skips);
        work
    }
}

#[derive(Default)]
struct Unwritten {
    failures: Vec<Failure>,
    cleared: Vec<PostId>,
    sightings: HashMap<PostId, Sighting>,
    dropped: Vec<PostId>,
    skips: Skips,
    state: Option<Saved>,
}

pub(super) async fn settle(crawl: &Crawl, saved: &mut Saved, mut queue: mpsc::Receiver<Work>) -> Result<(), Fault> {
    let mut unwritten = Unwritten::default();
    while let Some(work) = queue.recv().await {
        if !work.tasks.iter().all(Running::is_finished) {
            std::mem::take(&mut unwritten).write(crawl, saved).await?;
        }
        for task in work.tasks {
            let outcome = task.await??;
            match outcome.failure {
                Some(failure) => unwritten.failures.push(*failure),
                None => unwritten.cleared.extend(outcome.failed_before.then_some(outcome.id)),
            }
            unwritten.skips.add(&outcome.skips);
            unwritten.dropped.extend(outcome.dropped.then_some(outcome.id));
        }
        unwritten.cleared.extend(work.cleared);
        unwritten.skips.add(&work.skips);
        unwritten.sightings.extend(work.sightings);
        unwritten.state = work.state.or(unwritten.state);
        if queue.is_empty() || unwritten.sightings.len() + unwritten.failures.len() >= MAX_UNWRITTEN {
            std::mem::take(&mut unwritten).write(crawl, saved).await?;
        }
    }
    Ok(())
}

impl Unwritten {
    /// The order matters. Failures come before the checkpoint that passes them. Sightings come after it, since they
    /// let the next round stop early, which is safe only once the checkpoint holds the gap behind them.
    async fn write(mut self, crawl: &Crawl, saved: &mut Saved) -> Result<(), Fault> {
        let store = &crawl.crawler.store;
        entries::record_failures(store, crawl.id(), self.failures).await?;
        entries::clear_failures(store, crawl.id(), &self.cleared).await?;
        if let Some(mut state) = self.state.or_else(|| (self.skips != Skips::default()).then(|| saved.clone())) {
            // The listing's copy of the state knows nothing of the skips, of which some show only in a download.
            state.status.skipped.clone_from(&saved.status.skipped);
            state.status.skipped.add(&self.skips);
            crawl.skips.lock().expect("no panic while locked").add(&self.skips);
            crawl.save(&state).await?;
            *saved = state;
        }
        self.sightings.extend(store.read(entries::sightings(&saved.checkpoint.scope, &self.dropped)).await?);
        for id in self.dropped {
            self.sightings.entry(id).and_modify(|sighting| sighting.dropped = true);
        }
        Ok(entries::record_sightings(store, &saved.checkpoint.scope, self.sightings.into_iter().collect()).await?)
    }
}
