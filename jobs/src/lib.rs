//! Durable background work. A job runs on one node at a time, goes on where it stopped, is tried again after a failure,
//! and sets aside an item that it cannot handle so that the others are not held up. Work that all nodes are to share
//! goes into a [`Queue`].
//!
//! A node may lose its lease without noticing at once, so a job must still be safe to run twice.
//!
//! Internal to Bowerbird: the product is the binary, and this crate's interface may change in any release.

mod lease;
mod queue;
mod report;
mod run;
mod runner;

use std::{sync::Arc, time::Duration};

use bowerbird_store::{Result, Store};
use futures_util::{FutureExt, future::BoxFuture};
pub use queue::{Progress, Queue};
pub use report::{JobReport, SetAside, reports};
pub use run::Run;
pub use runner::Runner;

type Step<In, Out> = Arc<dyn Fn(In) -> BoxFuture<'static, Result<Out>> + Send + Sync>;

#[derive(Clone)]
pub struct Job {
    name: &'static str,
    interval: Duration,
    work: Step<Run, ()>,
    has_work: Option<Step<Store, bool>>,
}

impl Job {
    /// `interval` is the least time between two runs in the whole cluster.
    pub fn new<F>(name: &'static str, interval: Duration, work: impl Fn(Run) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        Self { name, interval, work: Arc::new(move |run| work(run).boxed()), has_work: None }
    }

    /// For a job that is due often and seldom has work: a cheap read that spares it the writes of taking the lease.
    pub fn only_if<F>(self, has_work: impl Fn(Store) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<bool>> + Send + 'static,
    {
        Self { has_work: Some(Arc::new(move |store| has_work(store).boxed())), ..self }
    }

    /// Runs it now, whether or not it is due or running elsewhere.
    pub async fn run_once(&self, store: &Store) -> Result<()> {
        (self.work)(Run::new(store, self.name, None, false)).await
    }
}
