//! A post as a database holds it, what it leaves, and what is counted of it.

use bowerbird_model::{Post, PostId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub struct StoredPost {
    pub post: Post,
    /// Its place in arrival order, from 1. A post that is not in the log yet has a place beyond all that are.
    pub arrival: i64,
    /// Rises with every edit.
    pub revision: i64,
}

/// What a removed post leaves. No post can take its id.
#[derive(Clone, Debug, PartialEq)]
pub struct Tombstone {
    pub id: PostId,
    pub published: i64,
    /// If it may expire, the sources that listed the post. Empty if it stays for good.
    pub sources: Vec<String>,
    /// The number of its entry in the log, which the store sets.
    pub edit: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Insertion {
    Inserted,
    /// By a post or a tombstone.
    IdTaken,
    /// Its `repost_of`, or that of another post in the batch, names no original. Fold it anew and try again.
    OriginalGone,
}

/// A number that the store keeps in step with what it counts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Counter {
    /// The records in [`super::Index::SAVES_BY_POST`].
    Saves(PostId),
    Reposts(PostId),
    /// By the source's id in small letters.
    Source(String),
}

impl Counter {
    /// Those that count this post.
    pub(crate) fn of(post: &Post) -> impl Iterator<Item = Self> {
        let sources = post.sources.iter().filter(|_| post.user.is_none());
        sources.map(|id| Self::Source(id.to_lowercase())).chain(post.repost_of.map(Self::Reposts))
    }
}
