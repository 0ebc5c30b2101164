//! A job's record, and the lease by which one node runs it. Times are Unix milliseconds by the database's clock.

use std::time::Duration;

use bowerbird_store::{Result, Store, Table, random_id};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) const JOBS: Table<JobRecord> = Table::new("jobs");

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct JobRecord {
    /// It is cleared when a run ends, so one that has expired tells of a run that was killed.
    pub owner: Option<Owner>,
    pub due: i64,
    pub last_success: Option<i64>,
    pub last_error: Option<String>,
    pub failures_in_a_row: u32,
    /// Where the job goes on, in its own terms.
    pub checkpoint: Value,
    /// Noted only after a killed run, to find out whether an item is what kills it.
    pub current_item: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Owner {
    pub node: String,
    pub token: String,
    pub until: i64,
}

impl JobRecord {
    pub(crate) fn live_owner(&self, now: i64) -> Option<&Owner> {
        self.owner.as_ref().filter(|owner| owner.until > now)
    }
}

pub(crate) enum Claim {
    /// With the lease's token, and the record as it was before.
    Won(String, Box<JobRecord>),
    /// The job is running or not due, for at most this long.
    Wait(Duration),
}

pub(crate) async fn claim(store: &Store, job: &str, node: &str, ttl: Duration) -> Result<Claim> {
    let (now, snapshot) = (store.clock().await?, store.read(JOBS.snapshot(job)).await?);
    let before = snapshot.value.clone().unwrap_or_default();
    let free_at = before.owner.as_ref().map_or(before.due, |owner| owner.until);
    if free_at > now {
        return Ok(Claim::Wait(Duration::from_millis(free_at.abs_diff(now))));
    }
    let token = random_id();
    let owner = Owner { node: node.into(), token: token.clone(), until: now + ttl.as_millis() as i64 };
    let claimed = JobRecord { owner: Some(owner), current_item: None, ..before.clone() };
    let won = JOBS.swap(store, snapshot, Some(&claimed)).await?;
    Ok(if won { Claim::Won(token, Box::new(before)) } else { Claim::Wait(ttl) })
}

/// Changes the record if the lease is still this one, and says whether it is. Without a token, it always does.
pub(crate) async fn update(
    store: &Store,
    job: &str,
    token: Option<&str>,
    change: impl Fn(&mut JobRecord),
) -> Result<bool> {
    let mut held = false;
    let fenced = |record: Option<JobRecord>| {
        let mut record = record.unwrap_or_default();
        held = token.is_none() || token == record.owner.as_ref().map(|owner| owner.token.as_str());
        if held {
            change(&mut record);
        }
        Some(record)
    };
    JOBS.update(store, job, fenced).await?;
    Ok(held)
}
