//! Stores posts that arrive one by one, such as uploads. Under load they share their syncs and round trips.

use std::sync::{Arc, Mutex};

use bowerbird_model::Post;
use bowerbird_store::{Result, Store, StoreError};
use tokio::sync::{Semaphore, oneshot};

use super::{Admission, NewPost, ingest};

/// Posts gather only while this many batches are being stored. The web page sends as many uploads at once.
const BATCHES_AT_ONCE: usize = 3;
/// A larger post goes alone, so that no other waits for its files.
const MAX_BYTES: u64 = 8 << 20;

type Reply = oneshot::Sender<Result<(Admission, Post)>>;

#[derive(Clone)]
pub struct Batcher {
    waiting: Arc<Mutex<Vec<(NewPost, Reply)>>>,
    turns: Arc<Semaphore>,
}

impl Default for Batcher {
    fn default() -> Self {
        Self { waiting: Arc::default(), turns: Arc::new(Semaphore::new(BATCHES_AT_ONCE)) }
    }
}

impl Batcher {
    /// As [`ingest`], for one post. Every call must name the same store.
    pub async fn ingest(&self, store: &Store, new: NewPost) -> Result<(Admission, Post)> {
        let (reply, outcome) = oneshot::channel();
        if new.post.bytes() > MAX_BYTES {
            store_batch(store, vec![(new, reply)]).await;
        } else {
            self.enqueue(store, new, reply);
        }
        outcome.await.map_err(|_| StoreError::Unavailable("storing a post was cut short".into()))?
    }

    fn enqueue(&self, store: &Store, new: NewPost, reply: Reply) {
        let mut waiting = self.waiting.lock().expect("no panic while locked");
        waiting.push((new, reply));
        if waiting.len() == 1 {
            let (batcher, store) = (self.clone(), store.clone());
            tokio::spawn(async move {
                let _turn = batcher.turns.acquire().await;
                let batch = std::mem::take(&mut *batcher.waiting.lock().expect("no panic while locked"));
                store_batch(&store, batch).await;
            });
        }
    }
}

async fn store_batch(store: &Store, batch: Vec<(NewPost, Reply)>) {
    let (mut posts, replies): (Vec<NewPost>, Vec<Reply>) = batch.into_iter().unzip();
    let admissions = ingest(store, &mut posts).await;
    for (place, (new, reply)) in posts.into_iter().zip(replies).enumerate() {
        reply.send(admissions.as_ref().map(|all| (all[place], new.post)).map_err(Clone::clone)).ok();
    }
}

#[cfg(test)]
mod tests {
    use bowerbird_model::{Format, PostId};
    use bowerbird_store::StoreSettings;
    use futures_util::{FutureExt, future::join_all};

    use super::*;
    use crate::{Origin, stage_media};

    async fn post(store: &Store, name: &str, content: &[u8]) -> NewPost {
        let file = store.staging().write(content, Format::Png).unwrap();
        let staged = stage_media(store, file, Default::default()).await.unwrap();
        let post = Post { id: PostId::new("test", name), media: vec![staged.media], ..Post::default() };
        NewPost { post, files: staged.files, fingerprint: None, origin: Origin::Fresh }
    }

    #[tokio::test]
    async fn posts_gather_behind_busy_batches_and_each_gets_its_own_outcome() {
        let (folder, batcher) = (tempfile::tempdir().unwrap(), Batcher::default());
        let store = &Store::open(&StoreSettings::embedded(folder.path())).await.unwrap();
        let busy = batcher.turns.acquire_many(BATCHES_AT_ONCE as u32).await.unwrap();
        let posts = [post(store, "a", b"x").await, post(store, "copy", b"x").await, post(store, "a", b"x").await];
        let mut gathered = join_all(posts.map(|new| batcher.ingest(store, new)));
        assert!((&mut gathered).now_or_never().is_none());

        let large = post(store, "large", &vec![0; MAX_BYTES as usize + 1]).await;
        assert_eq!(batcher.ingest(store, large).await.unwrap().0, Admission::Stored);
        assert_eq!(batcher.waiting.lock().unwrap().len(), 3);

        drop(busy);
        let outcomes = gathered.await.into_iter().map(Result::unwrap);
        let (a, copy) = (PostId::new("test", "a"), PostId::new("test", "copy"));
        assert_eq!(
            Vec::from_iter(outcomes.map(|(admission, post)| (admission, post.id, post.repost_of))),
            [(Admission::Stored, a, None), (Admission::Stored, copy, Some(a)), (Admission::Known, a, None)]
        );
    }
}
