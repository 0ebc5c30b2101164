//! How each source is doing, for the operator.

use std::collections::{BTreeSet, HashMap};

use bowerbird_store::{Result, Store, posts};

use super::{
    entries::{self, Failure},
    leases::{self, LEASES, Status},
    skips::Reason,
    source_list::{self, SharedSource},
};

/// How many failed downloads a report spells out.
const FAILURES_SHOWN: usize = 100;

#[derive(Debug)]
pub struct SourceReport {
    pub id: String,
    pub kind: String,
    pub state: State,
    /// What the nodes lack to crawl it, if none can.
    pub cannot_start: Option<String>,
    pub owner: Option<String>,
    pub posts: u64,
    pub status: Status,
    pub failed: u64,
    /// The first of the `failed`.
    pub failures: Vec<Failure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Ok,
    Failing,
    Paused,
    /// Its first round has not ended yet.
    Waiting,
    /// No node is crawling it.
    Unclaimed,
    Disabled,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Failing => "failing",
            Self::Paused => "paused",
            Self::Waiting => "waiting",
            Self::Unclaimed => "unclaimed",
            Self::Disabled => "disabled",
        }
    }
}

/// Every source that is not retired.
pub async fn source_reports(store: &Store) -> Result<Vec<SourceReport>> {
    let (nodes, disk_fault) = (leases::nodes(store).await?, store.disk_fault().await);
    let (mut sources, leases, counts) =
        store.read((source_list::all(), LEASES.all(""), posts::source_counts())).await?;
    sources.retain(|source| !source.retired);
    let failures =
        |SharedSource { id, .. }: &_| (entries::failure_count(id), entries::failures(id, None, FAILURES_SHOWN));
    let failures = store.read(Vec::from_iter(sources.iter().map(failures))).await?;
    let (mut leases, mut reports) = (HashMap::<_, _>::from_iter(leases), Vec::new());
    for (SharedSource { id, kind, enabled, paused, .. }, (failed, failures)) in sources.into_iter().zip(failures) {
        let enabled = enabled && !paused;
        let lease = leases.remove(&id).unwrap_or_default();
        let owner = lease.owner.filter(|owner| nodes.iter().any(|node| node.process == owner.process));
        let (owner, mut status) = (owner.map(|owner| owner.node), lease.status);
        let is_stuck = enabled && owner.is_none() && nodes.iter().all(|node| !node.can_crawl.contains(&id));
        let cannot_start = nodes.iter().find_map(|node| node.cannot_crawl.get(&id).filter(|_| is_stuck).cloned());
        let posts = counts.get(&id.to_lowercase()).copied().unwrap_or(0);
        // A feed that only links shows it later, on its entries' pages.
        let found_none = kind == "feed" && posts == 0 && status.skipped.0.keys().eq(&[Reason::NoMedia]);
        let no_pictures =
            (status.lacks_pictures || found_none).then(|| "none of the newest entries has a picture or video".into());
        status.last_error =
            cannot_start.clone().or(status.last_error).or(status.downloads_failing.clone()).or(no_pictures);
        // On a full disk the owner can write neither its status nor that it is alive.
        if let Some(fault) = disk_fault.as_ref().filter(|_| enabled) {
            status.paused = Some(format!("downloads are paused: {fault}"));
            status.last_error.clone_from(&status.paused);
        }
        let state = match &status {
            _ if !enabled => State::Disabled,
            _ if owner.is_none() && disk_fault.is_none() => State::Unclaimed,
            Status { paused: Some(_), .. } => State::Paused,
            Status { last_error: Some(_), .. } => State::Failing,
            Status { last_success: None, .. } => State::Waiting,
            _ => State::Ok,
        };
        reports.push(SourceReport { id, kind, state, cannot_start, owner, posts, status, failed, failures });
    }
    Ok(reports)
}

/// Why live nodes have refused the latest edit of their sources file.
pub async fn file_errors(store: &Store) -> Result<Vec<String>> {
    let errors: BTreeSet<String> = leases::nodes(store).await?.into_iter().filter_map(|node| node.file_error).collect();
    Ok(errors.into_iter().collect())
}
