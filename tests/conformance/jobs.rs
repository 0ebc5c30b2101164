use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use bowerbird_jobs::{Job, JobReport, Run, Runner, reports};
use bowerbird_store::StoreError;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::fixture::*;

const OFTEN: Duration = Duration::from_millis(20);
const LONG: Duration = Duration::from_secs(600);

type Log<T> = Arc<Mutex<Vec<T>>>;

/// Dropping the handle ends the node as a kill does.
async fn start(fixture: &Fixture, job: &Job, lease_ttl: Duration) -> AbortOnDropHandle<()> {
    let runner = Runner { store: fixture.node().await, node: "node".into(), lease_ttl };
    AbortOnDropHandle::new(tokio::spawn(runner.run(vec![job.clone()], CancellationToken::new())))
}

async fn report_once(store: &Store, condition: impl Fn(&JobReport) -> bool) -> JobReport {
    let mut found = None;
    until("the job's report shows it", async || {
        found = reports(store).await.unwrap().pop().filter(&condition);
        found.is_some()
    })
    .await;
    found.unwrap()
}

/// A job that hands the items 1 to 5 to `work`, and logs those that it has done.
fn over_items<F>(work: fn(Vec<u8>) -> F) -> (Job, Log<u8>)
where
    F: Future<Output = bowerbird_store::Result<()>> + Send + 'static,
{
    let done = Log::default();
    let log = done.clone();
    let run = move |run: Run| {
        let log = log.clone();
        let work = move |items: Vec<u8>| {
            let log = log.clone();
            async move { work(items.clone()).await.map(|()| log.lock().unwrap().extend(items)) }
        };
        async move { run.each(vec![1, 2, 3, 4, 5], u8::to_string, work).await }
    };
    (Job::new("test", OFTEN, run), done)
}

pub(crate) async fn one_node_runs_a_job_at_a_time(fixture: &Fixture) {
    let events = Log::default();
    let log = events.clone();
    let job = Job::new("test", OFTEN, move |_| {
        let log = log.clone();
        async move {
            log.lock().unwrap().push("start");
            tokio::time::sleep(Duration::from_millis(5)).await;
            log.lock().unwrap().push("end");
            Ok(())
        }
    });
    let _nodes = futures_util::future::join_all((0..3).map(|_| start(fixture, &job, LONG))).await;
    until("it has run ten times", async || events.lock().unwrap().len() >= 20).await;
    assert_eq!(events.lock().unwrap()[..20], ["start", "end"].repeat(10));
}

pub(crate) async fn a_failed_run_is_reported_and_goes_on_from_its_checkpoint(fixture: &Fixture) {
    let mended = CancellationToken::new();
    let is_mended = mended.clone();
    let job = Job::new("test", LONG, move |run: Run| {
        let is_mended = is_mended.is_cancelled();
        async move {
            match run.checkpoint::<String>().await?.as_deref() {
                Some("halfway") if is_mended => return Ok(()),
                _ => run.save_checkpoint(&"halfway").await?,
            }
            Err(StoreError::Unavailable("the server is away".into()))
        }
    });
    let _node = start(fixture, &job, LONG).await;
    let failing = report_once(&fixture.store, |report| report.last_error.is_some()).await;
    assert_eq!((failing.last_error.unwrap().as_str(), failing.last_success), ("the server is away", None));
    mended.cancel();
    assert_eq!(report_once(&fixture.store, |report| report.last_success.is_some()).await.last_error, None);
}

pub(crate) async fn a_bad_item_is_set_aside_and_holds_up_no_other(fixture: &Fixture) {
    let (job, done) = over_items(|items| async move {
        assert!(!items.contains(&2), "two is too much");
        if items.contains(&4) { Err(StoreError::Refused("four is damaged".into())) } else { Ok(()) }
    });
    let _node = start(fixture, &job, LONG).await;
    until("it has run twice", async || done.lock().unwrap().len() >= 6).await;
    assert_eq!(done.lock().unwrap()[..6], [1, 3, 5, 1, 3, 5]);
    let report = report_once(&fixture.store, |report| report.last_success.is_some()).await;
    let set_aside = Vec::from_iter(report.set_aside.iter().map(|each| format!("{}: {}", each.item, each.cause)));
    assert_eq!(set_aside, ["2: a bug in Bowerbird: two is too much", "4: four is damaged"]);
}

pub(crate) async fn an_item_that_kills_its_node_is_set_aside(fixture: &Fixture) {
    static REACHED: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());
    static ONE_AT_A_TIME: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let _alone = ONE_AT_A_TIME.lock().await;
    let (job, done) = over_items(|items| async move {
        if items.contains(&3) {
            REACHED.lock().unwrap().push(items);
            std::future::pending::<()>().await;
        }
        Ok(())
    });
    let ttl = Duration::from_secs(1);
    for expected in [vec![1, 2, 3, 4, 5], vec![3]] {
        let _killed = start(fixture, &job, ttl).await;
        until("the node meets the item", async || REACHED.lock().unwrap().pop().as_ref() == Some(&expected)).await;
    }
    let _node = start(fixture, &job, ttl).await;
    let report = report_once(&fixture.store, |report| report.last_success.is_some()).await;
    assert_eq!((report.set_aside_count, report.set_aside[0].item.as_str()), (1, "3"));
    assert!([1, 2, 4, 5].iter().all(|item| done.lock().unwrap().contains(item)));
}
