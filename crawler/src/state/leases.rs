//! Which nodes are alive, and which of them crawls which source. All times here are by the database's clock.
//!
//! A node renews only its own record, however many sources it holds. Its leases last as long as that does.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use bowerbird_store::{Query, Result, Store, Table};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{announce_change, skips::Skips};

pub(super) const LEASES: Table<LeaseRecord> = Table::new("leases");
/// By process.
const NODES: Table<Heartbeat> = Table::new("nodes");

/// The checkpoint lies in the lease's record, so that one swap both checks the token and moves it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct LeaseRecord {
    pub owner: Option<Owner>,
    token: u64,
    checkpoint: Value,
    pub status: Status,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Owner {
    pub node: String,
    pub process: String,
}

#[derive(Serialize, Deserialize)]
struct Heartbeat {
    node: Node,
    until: i64,
}

/// How a source is doing, as its owner last wrote it. Times are Unix seconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    pub last_success: Option<i64>,
    /// Why the latest round failed.
    pub last_error: Option<String>,
    pub next_round: Option<i64>,
    /// Why an entry of a listing last could not be read.
    pub last_skipped: Option<String>,
    pub skipped: Skips,
    /// Why downloads are on hold.
    pub paused: Option<String>,
    /// When the site's listing last ended before it reached known posts.
    pub may_have_missed: Option<i64>,
    /// New posts whose download failed since one was last stored.
    pub failed_in_a_row: u64,
    /// Why they fail, once they are too many to be chance.
    pub downloads_failing: Option<String>,
    /// The newest page has entries, and none of them has a file.
    pub lacks_pictures: bool,
}

/// The right to crawl one source, until it is released, or its node falls silent and another takes it.
#[derive(Clone, Debug)]
pub struct Lease {
    pub source: String,
    /// Higher than that of every earlier lease on the source.
    pub token: u64,
}

/// A crawling process, as it describes itself to the others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// `NODE_ID`.
    pub name: String,
    /// Unique, even when two processes are given one name.
    pub process: String,
    /// The sources in its own file.
    pub lists: Vec<String>,
    /// The sources that it is willing to take and has the secrets for.
    pub can_crawl: Vec<String>,
    /// Why it cannot crawl each of the others.
    #[serde(default)]
    pub cannot_crawl: BTreeMap<String, String>,
    /// Why it has refused the latest edit of its sources file.
    #[serde(default)]
    pub file_error: Option<String>,
    pub capacity: Option<usize>,
}

/// Takes a source that has no live owner, and returns its checkpoint and status too. The node must be announced.
pub async fn claim(store: &Store, source: &str, node: &Node) -> Result<Option<(Lease, Value, Status)>> {
    loop {
        let old = store.read(LEASES.snapshot(source)).await?;
        let mut record = old.value.clone().unwrap_or_default();
        // A lease of this very process is a claim whose reply was lost.
        if let Some(other) = record.owner.as_ref().filter(|owner| owner.process != node.process) {
            let now = store.clock().await?;
            if store.read(NODES.get(&other.process)).await?.is_some_and(|heartbeat| heartbeat.until > now) {
                return Ok(None);
            }
        }
        record.owner = Some(Owner { node: node.name.clone(), process: node.process.clone() });
        record.token += 1;
        if LEASES.swap(store, old, Some(&record)).await? {
            return Ok(Some((Lease { source: source.into(), token: record.token }, record.checkpoint, record.status)));
        }
    }
}

/// False, and nothing is written, if the lease is lost.
pub async fn save_progress(store: &Store, lease: &Lease, checkpoint: &Value, status: &Status) -> Result<bool> {
    let mut held = false;
    let change = |record: Option<LeaseRecord>| {
        let mut record = record?;
        held = record.token == lease.token && record.owner.is_some();
        if held {
            (record.checkpoint, record.status) = (checkpoint.clone(), status.clone());
        }
        Some(record)
    };
    LEASES.update(store, &lease.source, change).await?;
    Ok(held)
}

/// Does nothing if another node has the source by now.
pub async fn release(store: &Store, source: &str, node: &Node) -> Result<()> {
    let change = |record: LeaseRecord| LeaseRecord {
        owner: record.owner.filter(|owner| owner.process != node.process),
        ..record
    };
    LEASES.update(store, source, |record| record.map(change)).await?;
    announce_change(store).await
}

/// The process that holds each source, of those among the live `nodes`.
pub fn owners(nodes: &[Node]) -> Query<HashMap<String, String>> {
    let live: Vec<String> = nodes.iter().map(|node| node.process.clone()).collect();
    LEASES.all("").map(move |leases| {
        let owners = leases.into_iter().filter_map(|(source, record)| Some((source, record.owner?.process)));
        owners.filter(|(_, process)| live.contains(process)).collect()
    })
}

/// Tells the others that this node is alive, for `ttl`.
pub async fn announce(store: &Store, node: &Node, ttl: Duration) -> Result<()> {
    let until = store.clock().await?.saturating_add(ttl.as_millis() as i64);
    NODES.put(store, &node.process, &Heartbeat { node: node.clone(), until }).await
}

/// This frees its sources too.
pub async fn withdraw(store: &Store, node: &Node) -> Result<()> {
    NODES.delete(store, vec![node.process.clone()]).await
}

/// The live nodes, by process.
pub async fn nodes(store: &Store) -> Result<Vec<Node>> {
    let (now, heartbeats) = (store.clock().await?, store.read(NODES.all("")).await?);
    Ok(heartbeats.into_iter().filter(|(_, heartbeat)| heartbeat.until > now).map(|(_, live)| live.node).collect())
}

pub async fn forget_dead_nodes(store: &Store) -> Result<()> {
    let now = store.clock().await?;
    for (process, _) in store.read(NODES.all("")).await?.into_iter().filter(|(_, heartbeat)| heartbeat.until <= now) {
        NODES.update(store, &process, |heartbeat| heartbeat.filter(|heartbeat| heartbeat.until > now)).await?;
    }
    Ok(())
}
