//! Mends the groups of reposts that writers leave when an outage or a crash outlasts their locks.

use bowerbird_model::Post;
use bowerbird_store::{Result, Store, posts};

use super::{NewPost, Origin};
use crate::{edit, file_locks::FileLock, reposts};

/// Afterwards, the stored posts with the very files of one of the batch have one original, and that is no repost.
pub(super) async fn mend_groups(store: &Store, lock: &mut FileLock<'_>, batch: &[NewPost]) -> Result<()> {
    let folded = || batch.iter().filter(|new| new.origin == Origin::Fresh).map(|new| &new.post);
    let groups = lock.acquire(|| reposts::twins(folded())).await?;
    let named = groups.values().flatten().filter_map(|twin| twin.post.repost_of);
    let named = store.read(posts::by_id(named.collect::<Vec<_>>())).await?;
    let mut groups = Vec::from_iter(groups.into_values().filter(|twins| !twins.is_empty()));
    groups.sort_by_key(|twins| twins[0].post.id);
    groups.dedup_by_key(|twins| twins[0].post.id);
    for mut twins in groups {
        twins.sort_by_key(|twin| twin.arrival);
        let mut originals: Vec<Post> = Vec::new();
        for twin in twins.into_iter().map(|twin| twin.post) {
            match twin.repost_of.map(|id| named.get(&id)) {
                None => originals.push(twin),
                Some(None) => originals.push(reposts::make_original(store, twin).await?),
                Some(Some(Post { repost_of: Some(first), .. })) => {
                    edit(store, &[twin.id], |post| post.repost_of = Some(*first)).await?;
                }
                Some(Some(_)) => {}
            }
        }
        for later in originals.iter().skip(1).filter(|later| !later.folding.settled) {
            reposts::merge(store, later, originals[0].id).await?;
            edit(store, &[later.id], |post| post.owned_bytes = 0).await?;
        }
    }
    Ok(())
}
