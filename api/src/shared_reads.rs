//! Lets requests for the same thing share one read, without any of them getting an outdated answer.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

/// A read that is under way may have missed a write that the client knows of. So those who come meanwhile wait for it
/// to end, and then share the next.
pub(crate) struct SharedReads<K, V>(Mutex<HashMap<K, Arc<Reads<V>>>>);

struct Reads<V> {
    begun: AtomicU64,
    /// The latest that has ended, with its number. It is locked during a read.
    latest: tokio::sync::Mutex<Option<(u64, V)>>,
}

/// The last request for a key to end, in whatever way, takes the key out.
struct Waiting<'a, K: Eq + Hash, V> {
    all: &'a SharedReads<K, V>,
    key: &'a K,
    reads: Option<Arc<Reads<V>>>,
}

impl<K: Eq + Hash, V> Drop for Waiting<'_, K, V> {
    fn drop(&mut self) {
        let mut all = self.all.0.lock().expect("no panic while locked");
        if self.reads.take().is_some_and(|reads| Arc::strong_count(&reads) == 2) {
            all.remove(self.key);
        }
    }
}

impl<K: Clone + Eq + Hash, V: Clone> SharedReads<K, V> {
    pub(crate) fn new() -> Self {
        Self(Mutex::default())
    }

    /// The answer of a read that began after this call did.
    pub(crate) async fn get<F: Future<Output = V>>(&self, key: &K, read: impl FnOnce() -> F) -> V {
        let new = || Arc::new(Reads { begun: AtomicU64::new(0), latest: tokio::sync::Mutex::default() });
        let reads = self.0.lock().expect("no panic while locked").entry(key.clone()).or_insert_with(new).clone();
        let mut waiting = Waiting { all: self, key, reads: None };
        let reads = waiting.reads.insert(reads);
        let too_early = reads.begun.load(Ordering::SeqCst);
        let mut latest = reads.latest.lock().await;
        if let Some((_, answer)) = latest.as_ref().filter(|(number, _)| *number > too_early) {
            return answer.clone();
        }
        // Requests that have arrived can then join in: the first yield polls their sockets, and the second runs them.
        tokio::task::yield_now().await;
        tokio::task::yield_now().await;
        let number = reads.begun.fetch_add(1, Ordering::SeqCst) + 1;
        let answer = Box::pin(read()).await;
        latest.insert((number, answer)).1.clone()
    }
}

#[cfg(test)]
mod tests {
    use futures_util::{FutureExt, future::join_all};
    use tokio::sync::Notify;

    use super::*;

    #[tokio::test]
    async fn those_who_come_during_a_read_share_the_next() {
        let (shared, stored, reads) = (SharedReads::new(), AtomicU64::new(1), AtomicU64::new(0));
        let (has_begun, may_end) = (Notify::new(), Notify::new());
        let slow = shared.get(&"page", async || {
            let value = stored.load(Ordering::SeqCst);
            has_begun.notify_one();
            may_end.notified().await;
            value
        });
        let later = async {
            has_begun.notified().await;
            stored.store(2, Ordering::SeqCst);
            let read = async || {
                reads.fetch_add(1, Ordering::SeqCst);
                stored.load(Ordering::SeqCst)
            };
            may_end.notify_one();
            join_all((0..10).map(|_| shared.get(&"page", read))).await
        };
        assert_eq!(tokio::join!(slow, later), (1, vec![2; 10]));
        assert_eq!(reads.into_inner(), 1);
    }

    #[tokio::test]
    async fn a_request_that_is_given_up_leaves_nothing_behind() {
        let shared = SharedReads::new();
        assert_eq!(shared.get(&"page", std::future::pending).now_or_never(), None);
        assert!(shared.0.lock().unwrap().is_empty());
        assert_eq!(shared.get(&"page", async || 1).await, 1);
    }
}
