//! How the jobs are doing, for the operator.

use bowerbird_model::now;
use bowerbird_store::{Result, Store, Table};
use serde::{Deserialize, Serialize};

use crate::lease::JOBS;

/// By job and item.
pub(crate) const SET_ASIDE: Table<SetAside> = Table::new("job_failures");
/// How many of a job's failed items a report spells out.
const ITEMS_SHOWN: usize = 20;
/// An item that the job has not met again in this many seconds is gone.
const FORGOTTEN_AFTER: i64 = 7 * 24 * 3600;

/// An item that a job could not handle.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SetAside {
    pub item: String,
    pub cause: String,
    pub time: i64,
}

/// Times are Unix seconds.
#[derive(Debug)]
pub struct JobReport {
    pub name: String,
    /// The node that is running it.
    pub owner: Option<String>,
    pub last_success: Option<i64>,
    /// Why the latest run failed.
    pub last_error: Option<String>,
    pub set_aside_count: u64,
    /// The first of those.
    pub set_aside: Vec<SetAside>,
}

/// Returns how many of the job's items stay set aside.
pub(crate) async fn forget_old_items(store: &Store, job: &str) -> Result<usize> {
    let items = store.read(SET_ASIDE.all(&format!("{job}/"))).await?;
    let (old, recent): (Vec<_>, Vec<_>) = items.into_iter().partition(|(_, item)| item.time + FORGOTTEN_AFTER < now());
    SET_ASIDE.delete_rows(store, old).await.map(|()| recent.len())
}

/// Every job that any node has had, by name.
pub async fn reports(store: &Store) -> Result<Vec<JobReport>> {
    let (now, jobs) = (store.clock().await?, store.read(JOBS.all("")).await?);
    let items = |prefix: String| (SET_ASIDE.count(&prefix), SET_ASIDE.page(&prefix, "", ITEMS_SHOWN));
    let items = store.read(Vec::from_iter(jobs.iter().map(|(name, _)| items(format!("{name}/"))))).await?;
    let mut reports = Vec::new();
    for ((name, record), (set_aside_count, items)) in jobs.into_iter().zip(items) {
        reports.push(JobReport {
            name,
            owner: record.live_owner(now).map(|owner| owner.node.clone()),
            last_success: record.last_success.map(|millis| millis / 1000),
            last_error: record.last_error,
            set_aside_count,
            set_aside: items.into_iter().map(|(_, item)| item).collect(),
        });
    }
    Ok(reports)
}
