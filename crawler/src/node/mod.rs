//! This process as one node among any number: which sources it holds, and how it runs them.

mod assignment;
mod coordinator;
mod health;
mod merge;
mod once;
mod sources_file;
mod worker;

use std::{sync::Arc, time::Duration};

pub use merge::open_source;
pub use once::{Progress, Summary};
pub use sources_file::SourcesFile;
use tokio_util::sync::CancellationToken;

use crate::{
    Crawler,
    state::leases::{self, Node},
};

/// How long a stopping node waits for its last batch, and then for the release of its leases.
const SHUTDOWN_WAIT: Duration = Duration::from_secs(10);

impl Crawler {
    /// Crawls this node's share of the sources until `stop`.
    pub async fn run(self: Arc<Self>, file: SourcesFile, stop: CancellationToken) {
        coordinator::Coordinator::new(self, file).run(&stop).await;
    }

    fn new_node(&self, capacity: Option<usize>) -> Node {
        let name = self.settings.node_id.clone();
        Node { process: format!("{name}/{:08x}", fastrand::u32(..)), name, capacity, ..Node::default() }
    }

    /// Commits the last batch, and gives up the leases so that others need not wait for them to expire.
    async fn leave(&self, node: &Node) {
        let flushed = tokio::time::timeout(SHUTDOWN_WAIT, self.writer.flush()).await;
        let withdrawn = tokio::time::timeout(SHUTDOWN_WAIT, leases::withdraw(&self.store, node)).await;
        if flushed.is_err() || !withdrawn.is_ok_and(|withdrawn| withdrawn.is_ok()) {
            tracing::warn!(
                "stopping while the store is away: the leases will expire, and the last posts be fetched again"
            );
        }
    }
}

fn suggest_demo() {
    tracing::warn!("no source can be reached. To see Bowerbird at work without a network, run `bowerbird demo`");
}
