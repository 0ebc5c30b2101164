//! `crawl --once`: one full round of every source in this node's file, and of those that were added on the page.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream};
use tokio_util::sync::CancellationToken;

use super::{SourcesFile, merge, open_source, suggest_demo, worker::Worker};
use crate::{
    Crawler, Tally,
    fault::{Fault, Kind},
    state::{
        leases::{self, Node},
        skips::Skips,
        source_list::SharedSource,
    },
};

const POLL: Duration = Duration::from_millis(100);

/// Hears how far a source's round has come, several times a second.
pub type Progress<'a> = &'a (dyn Fn(&str, Tally) + Sync);

pub struct Summary {
    pub source: String,
    pub tally: Tally,
    pub skips: Skips,
    pub error: Option<String>,
    /// A running node holds the source, so it was left to that one.
    pub left_to_another: bool,
    reached: bool,
}

struct Once<'a> {
    crawler: &'a Arc<Crawler>,
    file: &'a SourcesFile,
    node: Node,
    progress: Progress<'a>,
}

impl Crawler {
    /// One summary for each enabled source, or `None` if `stop` came first.
    pub async fn once(
        self: Arc<Self>,
        file: SourcesFile,
        stop: CancellationToken,
        progress: Progress<'_>,
    ) -> Result<Option<Vec<Summary>>, Fault> {
        let lists = file.definitions.iter().map(|definition| definition.id().into()).collect();
        let once = Once { crawler: &self, file: &file, node: Node { lists, ..self.new_node(Some(0)) }, progress };
        let summaries = tokio::select! {
            summaries = once.all() => summaries.map(Some),
            () = once.keep_alive() => Ok(None),
            () = stop.cancelled() => Ok(None),
        };
        self.leave(&once.node).await;
        summaries
    }
}

impl Once<'_> {
    async fn all(&self) -> Result<Vec<Summary>, Fault> {
        let (store, settings) = (&self.crawler.store, &self.crawler.settings);
        leases::announce(store, &self.node, settings.lease_ttl).await?;
        let mut sources = self.crawler.merge(self.file, &leases::nodes(store).await?).await?;
        sources.retain(|listed| self.node.lists.contains(&listed.id) || listed.is_from_page());
        for paused in sources.extract_if(.., |listed| listed.paused) {
            tracing::info!(source = paused.id, "an admin has paused it");
        }
        let rounds = stream::iter(&sources).map(|listed| self.source(listed));
        let mut summaries: Vec<Summary> =
            rounds.buffer_unordered(settings.max_sources.unwrap_or(usize::MAX)).collect().await;
        summaries.sort_by(|a, b| a.source.cmp(&b.source));
        if !summaries.is_empty() && summaries.iter().all(|summary| !summary.reached) {
            suggest_demo();
        }
        Ok(summaries)
    }

    async fn source(&self, listed: &SharedSource) -> Summary {
        let mut summary = Summary {
            source: listed.id.clone(),
            tally: Tally::default(),
            skips: Skips::default(),
            error: None,
            left_to_another: false,
            reached: true,
        };
        summary.error = self.round(listed, &mut summary).await.err().map(|fault| fault.to_string());
        summary
    }

    async fn round(&self, listed: &SharedSource, summary: &mut Summary) -> Result<(), Fault> {
        let Some(mut worker) = self.claim(listed).await? else {
            summary.left_to_another = true;
            return Ok(());
        };
        let crawl = worker.crawl.clone();
        let report = async {
            loop {
                (self.progress)(crawl.id(), crawl.tally());
                tokio::time::sleep(POLL).await;
            }
        };
        let (result, _) =
            tokio::select! { ended = worker.round(true, listed.retries) => ended, never = report => never };
        (summary.tally, summary.reached) = (crawl.tally(), worker.reached(&result));
        summary.skips = crawl.skips.lock().expect("no panic while locked").clone();
        (self.progress)(crawl.id(), summary.tally);
        leases::release(&self.crawler.store, &listed.id, &self.node).await?;
        result
    }

    /// Waits for as long as a dead owner's lease can last.
    async fn claim(&self, listed: &SharedSource) -> Result<Option<Worker>, Fault> {
        let definition = merge::resolve(listed, self.file).map_err(|why| Kind::Unreadable.because(why))?;
        let start = Instant::now();
        loop {
            let last_try = start.elapsed() > self.crawler.settings.lease_ttl + POLL;
            let source = open_source(&definition).map_err(|why| Kind::Unreadable.because(why))?;
            let worker = Worker::claim(self.crawler, &self.node, &definition, source).await?;
            if worker.is_some() || last_try {
                return Ok(worker);
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// Never returns. A lease that is lost all the same fails its round at the next checkpoint.
    async fn keep_alive(&self) {
        let (store, ttl) = (&self.crawler.store, self.crawler.settings.lease_ttl);
        loop {
            tokio::time::sleep(ttl / 3).await;
            leases::announce(store, &self.node, ttl).await.ok();
        }
    }
}
