//! Puts new thumbnails in the place of a post's old ones, in its group and in the indexes too.

use bowerbird_model::{Media, Post};
use bowerbird_store::{Result, Store, posts, random_id};

use crate::{StagedMedia, edit::write, file_locks::FileLock, folding, groups, similarity};

/// The post changes late, so that after a crash it is still found to need this.
pub(super) async fn thumbnails(store: &Store, post: &Post, new: Vec<StagedMedia>) -> Result<()> {
    if new.is_empty() {
        return Ok(());
    }
    let files = Vec::from_iter(new.iter().flat_map(|new| &new.files));
    let names = post.files().chain(files.iter().map(|file| file.name));
    let mut lock = FileLock::new(store, random_id().as_bytes(), names.collect());
    if let Some(mut post) = lock.acquire(|| posts::get(post.id)).await? {
        store.blobs().put(&files).await?;
        if post.repost_of.is_none() {
            similarity::unindex(store, std::slice::from_ref(&post)).await?;
            correct(&mut post, &new);
            similarity::index_stored(store, &mut post).await?;
        }
        // The job that folds sees the edit, and examines the post anew.
        folding::index::forget(store, &[post.id]).await?;
        let change = |stored: &mut Post| {
            correct(stored, &new);
            if stored.repost_of.is_none() && post.repost_of.is_none() {
                stored.similarity_keys.clone_from(&post.similarity_keys);
            }
        };
        write(store, &[post.id], change).await?;
        // The others in its group may show its files.
        groups::update(store, [post.group_id()].into(), &[]).await?;
    }
    lock.sweep().await.map(drop)
}

fn correct(post: &mut Post, new: &[StagedMedia]) {
    for media in &mut post.media {
        let Some(StagedMedia { media: new, .. }) = new.iter().find(|new| new.media.file == media.file) else {
            continue;
        };
        let Media { thumbnail, thumbnail_bytes, thumbnail_shows_all, .. } = *new;
        let thumb_hash = new.thumb_hash.clone();
        *media = Media { thumbnail, thumbnail_bytes, thumbnail_shows_all, thumb_hash, ..media.clone() };
    }
    if post.owned_bytes > 0 {
        post.owned_bytes = post.bytes();
    }
}
