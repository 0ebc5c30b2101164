//! The background jobs' health.

use bowerbird_jobs::JobReport;
use serde::Serialize;
use utoipa::ToSchema;

use crate::call::{Answer, Call, json};

#[derive(Serialize, ToSchema)]
struct JobList {
    items: Vec<Job>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Job {
    name: String,
    /// `running`, `failing` (its latest run did, and it is tried again) or `idle`.
    state: &'static str,
    /// The node that is running it.
    owner: Option<String>,
    /// Null for a job that has never had work.
    last_success: Option<i64>,
    /// Why the latest run failed, if it did. Only an admin is told.
    last_error: Option<String>,
    set_aside_count: u64,
    /// For an admin, at most 20 of the items that it could not handle. Each is passed over for an hour, or
    /// if it is a post that could not be read, until `bowerbird index`.
    set_aside: Vec<SetAside>,
}

#[derive(Serialize, ToSchema)]
struct SetAside {
    /// Such as a post's id.
    item: String,
    cause: String,
    time: i64,
}

impl From<JobReport> for Job {
    fn from(JobReport { name, owner, last_success, last_error, set_aside_count, set_aside }: JobReport) -> Self {
        let state = match (&last_error, &owner) {
            (Some(_), _) => "failing",
            (None, Some(_)) => "running",
            (None, None) => "idle",
        };
        let item = |bowerbird_jobs::SetAside { item, cause, time }| SetAside { item, cause, time };
        let set_aside = set_aside.into_iter().map(item).collect();
        Self { name, state, owner, last_success, last_error, set_aside_count, set_aside }
    }
}

/// The background jobs and their health
#[utoipa::path(get, path = "/jobs", tag = "service", responses((status = 200, description = "All of them", body = JobList)))]
pub(super) async fn list_jobs(call: Call) -> Answer {
    let mut items: Vec<Job> = bowerbird_jobs::reports(call.store()?).await?.into_iter().map(Job::from).collect();
    // These can name servers, accounts and links.
    for job in items.iter_mut().filter(|_| call.viewer().is_none_or(|viewer| !viewer.admin)) {
        (job.last_error, job.set_aside) = (None, Vec::new());
    }
    json(&JobList { items })
}
