//! Replies that are ready to send.

use std::{
    hash::Hash,
    sync::atomic::{AtomicI64, Ordering},
};

use quick_cache::{Equivalent, OptionsBuilder, Weighter, sync};

/// About what an entry takes beside its key and its value.
const ENTRY_BYTES: usize = 200;
/// An entry must fit in one shard, and the default number grows with the cores.
const SHARDS: usize = 4;

/// Serves a value only in the epoch in which it was read: a number that the caller changes whenever an entry may be
/// outdated.
pub(crate) struct Cache<K, V> {
    entries: sync::Cache<K, Cached<V>, ByBytes>,
    newest_epoch: AtomicI64,
}

#[derive(Clone)]
struct Cached<V> {
    epoch: i64,
    value: V,
    bytes: usize,
}

#[derive(Clone)]
struct ByBytes;

impl<K, V> Weighter<K, Cached<V>> for ByBytes {
    fn weight(&self, _: &K, cached: &Cached<V>) -> u64 {
        (cached.bytes + ENTRY_BYTES) as u64
    }
}

impl<K: Eq + Hash, V: Clone> Cache<K, V> {
    pub(crate) fn new(max_bytes: usize) -> Self {
        let mut options = OptionsBuilder::new();
        options.shards(SHARDS).weight_capacity(max_bytes as u64).estimated_items_capacity(max_bytes / 1024);
        let options = options.build().expect("both capacities are set");
        let entries = sync::Cache::with_options(options, ByBytes, Default::default(), Default::default());
        Self { entries, newest_epoch: AtomicI64::new(i64::MIN) }
    }

    pub(crate) fn get(&self, epoch: i64, key: &(impl Hash + Equivalent<K> + ?Sized)) -> Option<V> {
        self.entries.get(key).filter(|cached| cached.epoch == epoch).map(|cached| cached.value)
    }

    /// `epoch` is the one from before the value was read.
    pub(crate) fn put(&self, epoch: i64, key: K, value: V, bytes: usize) {
        // Outdated entries that were popular would keep their room from the new ones.
        if self.newest_epoch.fetch_max(epoch, Ordering::Relaxed) < epoch {
            self.entries.clear();
        }
        self.entries.insert(key, Cached { epoch, value, bytes });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAX_BYTES: usize = 4 << 20;

    #[test]
    fn what_was_read_before_a_change_is_never_served_after_it() {
        let cache = Cache::new(MAX_BYTES);
        assert_eq!(cache.get(1, &"key"), None);
        cache.put(1, "key", "old", 0);
        assert_eq!((cache.get(1, &"key"), cache.get(2, &"key")), (Some("old"), None));
        cache.put(1, "key", "slow", 0);
        assert_eq!(cache.get(2, &"key"), None);
    }

    #[test]
    fn outdated_entries_give_up_their_room() {
        let cache = Cache::new(MAX_BYTES);
        (0..100).for_each(|key| cache.put(1, key, (), 0));
        cache.put(2, 100, (), 0);
        assert_eq!(cache.entries.len(), 1);
    }

    #[test]
    fn it_stays_within_its_bytes() {
        let cache = Cache::new(MAX_BYTES);
        (0..100).for_each(|key| cache.put(0, key, (), MAX_BYTES / 10));
        cache.put(0, 100, (), MAX_BYTES);
        let kept = (0..100).filter(|key| cache.get(0, key).is_some()).count();
        assert!((1..10).contains(&kept), "{kept}");
        assert_eq!(cache.get(0, &100), None);
    }
}
