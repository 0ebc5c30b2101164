use std::{sync::Mutex, time::Duration};

use bowerbird_jobs::{Progress, Queue};
use bowerbird_store::StoreError;
use futures_util::future::join_all;
use tokio_util::sync::CancellationToken;

use crate::fixture::*;

const QUEUE: Queue = Queue { name: "test", version: 1 };
const LONG: Duration = Duration::from_secs(600);

async fn fill(store: &Store, items: impl IntoIterator<Item = u8>) {
    QUEUE.add(store, items.into_iter().map(|item| (format!("{item:03}"), item.to_string())).collect()).await.unwrap();
}

pub(crate) async fn nodes_share_the_items_and_each_is_done_once(fixture: &Fixture) {
    fill(&fixture.store, (0..40).rev()).await;
    let done = Mutex::new(Vec::new());
    let node = async |_| {
        let (store, mut own) = (fixture.node().await, Vec::new());
        loop {
            let work = async |item: String| {
                own.push(item.parse::<u8>().unwrap());
                Ok(())
            };
            if QUEUE.work_on_next(&store, LONG, &CancellationToken::new(), work).await.unwrap() == Progress::Empty {
                assert!(own.is_sorted(), "{own:?}");
                return done.lock().unwrap().extend(own);
            }
        }
    };
    join_all((0..3).map(node)).await;
    let mut done = done.into_inner().unwrap();
    done.sort_unstable();
    assert_eq!(done, Vec::from_iter(0..40));
}

pub(crate) async fn a_failing_item_holds_up_no_other(Fixture { store, .. }: &Fixture) {
    fill(store, 1..=4).await;
    assert!(store.read(Queue { version: 2, ..QUEUE }.is_empty()).await.unwrap());
    let work = async |item: String| match item.as_str() {
        "1" => Err(StoreError::Unavailable("away".into())),
        "2" => Err(StoreError::Refused("damaged".into())),
        "3" => panic!("a bug"),
        _ => Ok(()),
    };
    for expected in [Progress::Waiting, Progress::SetAside, Progress::SetAside, Progress::Done, Progress::Waiting] {
        assert_eq!(QUEUE.work_on_next(store, LONG, &CancellationToken::new(), work).await.unwrap(), expected);
    }
    assert_eq!(store.read(QUEUE.count()).await.unwrap(), 1, "what may pass stays in the queue");
}

pub(crate) async fn an_item_is_tried_three_times_and_stops_do_not_count(Fixture { store, .. }: &Fixture) {
    fill(store, [1]).await;
    let stopped = CancellationToken::new();
    stopped.cancel();
    for _ in 0..5 {
        QUEUE.work_on_next(store, LONG, &stopped, |_| std::future::pending()).await.unwrap();
    }
    let (running, mut attempts) = (CancellationToken::new(), 0);
    until("it is set aside", async || {
        let work = async |_| {
            attempts += 1;
            Err(StoreError::Unavailable("permission denied".into()))
        };
        QUEUE.work_on_next(store, Duration::from_millis(50), &running, work).await.unwrap() == Progress::SetAside
    })
    .await;
    assert_eq!(attempts, 3);
}

pub(crate) async fn a_killed_nodes_item_is_taken_over_until_it_has_killed_three(Fixture { store, .. }: &Fixture) {
    fill(store, [1]).await;
    let running = CancellationToken::new();
    let (lease, kills) = (Duration::from_millis(100), &Mutex::new(0));
    until("it is set aside", async || {
        let (kill, killed) = tokio::sync::oneshot::channel();
        let work = async |_| {
            *kills.lock().unwrap() += 1;
            kill.send(()).unwrap();
            std::future::pending().await
        };
        tokio::select! {
            progress = QUEUE.work_on_next(store, lease, &running, work) => progress.unwrap() == Progress::SetAside,
            Ok(()) = killed => false,
        }
    })
    .await;
    assert_eq!(*kills.lock().unwrap(), 3);
}
