//! Runs each job when it is due, if no other node does.

use std::time::{Duration, Instant};

use bowerbird_store::{Result, Store};
use futures_util::future::join_all;
use metrics::{counter, describe_counter, describe_gauge, gauge};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::{
    Job, Run,
    lease::{self, Claim, JOBS, JobRecord},
    report,
    run::permanent_failure,
};

/// A job rests for this many times as long as it ran, so that a slow one stays a small share of the work.
const REST: u32 = 10;
/// Neither that rest nor the wait after failures gets longer than this, unless the job's interval is.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// How long a stopping node tries to give its leases back.
pub(crate) const RELEASE_WITHIN: Duration = Duration::from_secs(2);

pub struct Runner {
    pub store: Store,
    /// `NODE_ID`.
    pub node: String,
    /// How long a dead node keeps a job.
    pub lease_ttl: Duration,
}

impl Runner {
    pub async fn run(self, jobs: Vec<Job>, stop: CancellationToken) {
        describe_counter!("job_runs_total", "Runs of a background job on this node, by result (ok, failed).");
        describe_counter!(
            "job_queue_items_total",
            "Items of a job's queue that this node took, by result (ok, failed)."
        );
        describe_gauge!("job_last_duration_seconds", "How long a background job's last run on this node took.");
        describe_gauge!("job_last_success_timestamp_seconds", "When a background job last succeeded on this node.");
        describe_gauge!(
            "job_items_set_aside",
            "Items that a background job could not handle, as of its last run here."
        );
        join_all(jobs.iter().map(|job| self.repeat(job, &stop))).await;
    }

    async fn repeat(&self, job: &Job, stop: &CancellationToken) {
        for result in ["ok", "failed"] {
            counter!("job_runs_total", "name" => job.name, "result" => result).increment(0);
        }
        // This lists the job in reports before it first has work.
        let listed = JOBS.update(&self.store, job.name, |record| record.or_else(|| Some(JobRecord::default())));
        stop.run_until_cancelled(listed).await;
        let mut has_failed = false;
        while !stop.is_cancelled() {
            let wait = self.run_if_due(job, &mut has_failed, stop).await.unwrap_or_else(|error| {
                tracing::debug!(job = job.name, "waiting for the database: {error}");
                job.interval.min(self.lease_ttl)
            });
            stop.run_until_cancelled(sleep(wait)).await;
        }
    }

    /// Returns how long to wait before asking again. A job that has failed runs even without work, to clear its error.
    async fn run_if_due(&self, job: &Job, has_failed: &mut bool, stop: &CancellationToken) -> Result<Duration> {
        let claim = async {
            if let Some(has_work) = job.has_work.as_ref().filter(|_| !*has_failed)
                && !has_work(self.store.clone()).await?
            {
                return Ok(Claim::Wait(job.interval));
            }
            lease::claim(&self.store, job.name, &self.node, self.lease_ttl).await
        };
        let (token, before) = match stop.run_until_cancelled(claim).await.transpose()? {
            Some(Claim::Won(token, before)) => (token, before),
            Some(Claim::Wait(wait)) => return Ok(wait.min(job.interval)),
            None => return Ok(Duration::ZERO),
        };
        let run = Run::new(&self.store, job.name, Some(token), before.owner.is_some());
        if let Some(item) = before.current_item.filter(|_| before.owner.is_some()) {
            run.set_aside(item, "the node died while working on it".into()).await?;
        }
        let start = Instant::now();
        let failure = tokio::select! {
            outcome = permanent_failure((job.work)(run.clone())) => outcome.unwrap_or_else(|error| Some(error.to_string())),
            () = self.keep_lease(&run) => Some("the lease ran out before this node could renew it".into()),
            () = stop.cancelled() => {
                timeout(RELEASE_WITHIN, run.update(|record| record.owner = None)).await.ok();
                return Ok(Duration::ZERO);
            }
        };
        *has_failed = failure.is_some();
        let finish = self.finish(job, &run, failure, before.failures_in_a_row, start.elapsed());
        tokio::select! {
            wait = finish => wait,
            () = async { stop.cancelled().await; sleep(RELEASE_WITHIN).await } => Ok(Duration::ZERO),
        }
    }

    /// Returns when the lease has run out.
    async fn keep_lease(&self, run: &Run) {
        let mut renewed = Instant::now();
        while renewed.elapsed() < self.lease_ttl {
            sleep(self.lease_ttl / 3).await;
            let (start, Ok(now)) = (Instant::now(), self.store.clock().await) else { continue };
            let until = now + self.lease_ttl.as_millis() as i64;
            if run.update(|record| record.owner.iter_mut().for_each(|owner| owner.until = until)).await.is_ok() {
                renewed = start;
            }
        }
    }

    /// Records how the run went, gives the lease back, and returns the time until the next run.
    async fn finish(
        &self,
        job: &Job,
        run: &Run,
        failure: Option<String>,
        earlier_failures: u32,
        took: Duration,
    ) -> Result<Duration> {
        let result = if failure.is_some() { "failed" } else { "ok" };
        counter!("job_runs_total", "name" => job.name, "result" => result).increment(1);
        gauge!("job_last_duration_seconds", "name" => job.name).set(took);
        let wait = match &failure {
            Some(cause) => {
                tracing::warn!(job = job.name, "failed, and will be tried again: {cause}");
                Duration::from_secs(1 << earlier_failures.min(6)).min(LONGEST_WAIT)
            }
            None => {
                gauge!("job_last_success_timestamp_seconds", "name" => job.name).set(bowerbird_model::now() as f64);
                (took * REST).min(LONGEST_WAIT).max(job.interval)
            }
        };
        let now = self.store.clock().await?;
        let end = |record: &mut JobRecord| {
            (record.owner, record.current_item, record.due) = (None, None, now + wait.as_millis() as i64);
            record.last_success = if failure.is_some() { record.last_success } else { Some(now) };
            record.failures_in_a_row = if failure.is_some() { earlier_failures + 1 } else { 0 };
            record.last_error.clone_from(&failure);
        };
        run.update(end).await?;
        let set_aside = report::forget_old_items(&self.store, job.name).await?;
        gauge!("job_items_set_aside", "name" => job.name).set(set_aside as f64);
        Ok(wait)
    }
}
