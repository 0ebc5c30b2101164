//! Gathers finished posts from all sources into batches, since syncing costs the same for one as for a thousand.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use bowerbird_catalog::{Admission, NewPost, ingest};
use bowerbird_store::{Store, StoreError};
use futures_util::FutureExt;
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, timeout_at},
};

use crate::{
    fault::{Fault, Kind},
    meters::Meters,
};

/// How long a batch waits for a store that is away. After that its posts are left to a later round.
const RETRY_FOR: Duration = Duration::from_secs(45);

type Receipt = oneshot::Sender<Result<Admission, StoreError>>;

enum Message {
    Post(Box<NewPost>, Instant, Receipt),
    Flush(oneshot::Sender<()>),
}

pub(crate) struct Writer {
    queue: mpsc::Sender<Message>,
}

impl Writer {
    pub(crate) fn start(store: Store, meters: Arc<Meters>, size: usize, wait: Duration) -> Self {
        let (queue, mut messages) = mpsc::channel(size);
        tokio::spawn(async move {
            while let Some(first) = messages.recv().await {
                let (mut batch, mut receipts, mut flush, mut due) = (Vec::new(), Vec::new(), None, None);
                let mut next = Some(first);
                while let Some(message) = next.take() {
                    match message {
                        Message::Flush(done) => flush = Some(done),
                        Message::Post(post, queued, receipt) => {
                            batch.push(*post);
                            receipts.push(receipt);
                            if batch.len() < size {
                                next =
                                    timeout_at(*due.get_or_insert(queued + wait), messages.recv()).await.ok().flatten();
                            }
                        }
                    }
                }
                for (receipt, outcome) in receipts.into_iter().zip(commit(&store, &meters, &mut batch).await) {
                    // A round that was cancelled no longer listens.
                    receipt.send(outcome).ok();
                }
                flush.map(|done| done.send(()));
            }
        });
        Self { queue }
    }

    /// Waits for room in the queue. The future it returns waits for the commit.
    pub(crate) async fn submit(&self, post: Box<NewPost>) -> impl Future<Output = Result<Admission, Fault>> + use<> {
        let (receipt, committed) = oneshot::channel();
        self.queue.send(Message::Post(post, Instant::now(), receipt)).await.ok();
        async { Ok(committed.await.map_err(|_| Kind::Store.because("the writer has stopped"))??) }
    }

    /// Commits what was submitted so far, without waiting for the batch to fill.
    pub(crate) async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        self.queue.send(Message::Flush(done)).await.ok();
        flushed.await.ok();
    }
}

/// A post that causes a panic fails alone, and the writer goes on.
async fn commit(store: &Store, meters: &Meters, batch: &mut [NewPost]) -> Vec<Result<Admission, StoreError>> {
    if let Ok(outcome) = AssertUnwindSafe(ingest_patiently(store, meters, batch)).catch_unwind().await {
        return (0..batch.len()).map(|index| outcome.as_ref().map(|all| all[index]).map_err(Clone::clone)).collect();
    }
    let mut outcomes = Vec::new();
    for single in batch.chunks_mut(1) {
        let bug = StoreError::Refused(format!("a bug in Bowerbird keeps post {} from being stored", single[0].post.id));
        let outcome = AssertUnwindSafe(ingest_patiently(store, meters, single)).catch_unwind().await;
        outcomes.push(outcome.unwrap_or(Err(bug)).map(|admissions| admissions[0]));
    }
    outcomes
}

async fn ingest_patiently(store: &Store, meters: &Meters, batch: &mut [NewPost]) -> Result<Vec<Admission>, StoreError> {
    let (start, mut pause) = (Instant::now(), Duration::from_millis(250));
    loop {
        match ingest(store, batch).await {
            Ok(admissions) => {
                meters.count_batch(batch, &admissions);
                return Ok(admissions);
            }
            Err(StoreError::Unavailable(why)) if start.elapsed() < RETRY_FOR => {
                tracing::warn!("cannot store {} posts yet: {why}", batch.len());
                tokio::time::sleep(pause).await;
                pause = (pause * 2).min(Duration::from_secs(4));
            }
            Err(error) => return Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use bowerbird_catalog::{Origin, stage_media};
    use bowerbird_model::{Format, Post, PostId};
    use bowerbird_store::StoreSettings;

    use super::*;

    #[tokio::test]
    async fn a_post_that_causes_a_panic_fails_alone() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&StoreSettings::embedded(folder.path())).await.unwrap();
        let writer = Writer::start(store.clone(), Meters::start(), 2, Duration::from_secs(600));
        let submit = async |name: &str| {
            let file = store.staging().write(name.as_bytes(), Format::Png).unwrap();
            let staged = stage_media(&store, file, Default::default()).await.unwrap();
            // No post may be without media.
            let media = Vec::from_iter((name != "bad").then_some(staged.media));
            let post = Post { id: PostId::new("test", name), media, ..Post::default() };
            let new = NewPost { post, files: staged.files, fingerprint: None, origin: Origin::Fresh };
            writer.submit(Box::new(new)).await.await
        };
        let (bad, beside) = tokio::join!(submit("bad"), submit("a"));
        let (next, _) = tokio::join!(submit("b"), submit("c"));
        assert!(bad.unwrap_err().message.contains("a bug"));
        assert_eq!([beside.unwrap(), next.unwrap()], [Admission::Stored; 2]);
    }
}
