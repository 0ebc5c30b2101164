//! The orders in which posts can be read.

use bowerbird_model::{PostId, Term};

use super::StoredPost;

/// A post's place in an order: its sort value, with the id to break ties.
pub type Key = (i64, PostId);

/// An index of the posts, and which way to read it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// By publish time, of the posts with a term or of all.
    Newest(Option<Term>),
    Oldest(Option<Term>),
    /// Readers must stop at the log's head.
    Arrival,
    /// The highest score first.
    Top,
    Hot,
}

impl Order {
    pub fn key(self, stored: &StoredPost) -> Key {
        match self {
            Self::Newest(_) | Self::Oldest(_) => (stored.post.published, stored.post.id),
            Self::Top => (stored.post.standing().score, stored.post.id),
            Self::Hot => (stored.post.standing().hot, stored.post.id),
            Self::Arrival => (stored.arrival, stored.post.id),
        }
    }

    #[cfg(test)]
    pub(crate) fn all(term: Term) -> [Self; 7] {
        let (newest, oldest) = (Self::Newest, Self::Oldest);
        [newest(None), newest(Some(term)), oldest(None), oldest(Some(term)), Self::Arrival, Self::Top, Self::Hot]
    }

    pub(crate) fn descends(self) -> bool {
        !matches!(self, Self::Oldest(_) | Self::Arrival)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Scan {
    pub order: Order,
    /// Exclusive.
    pub after: Option<Key>,
    pub limit: usize,
}

#[derive(Clone, Debug)]
pub enum Search {
    /// The newest posts that have any of the terms, each once. Few more are read than are returned.
    AnyTerm(Vec<Term>),
    /// Of the `limit` newest posts that have the first term, those that have the others too.
    AllTerms(Vec<Term>),
    /// In `Top` or `Hot` order, the posts published since then. It looks at `KEYS_PER_POST` times `limit` keys.
    PublishedSince(Order, i64),
}

/// About how many keys of an index can be passed over in the time that one post takes to read.
pub(crate) const KEYS_PER_POST: usize = 20;

/// The posts found in a stretch of an index.
#[derive(Default)]
pub struct Scanned {
    pub posts: Vec<StoredPost>,
    /// The stretch's last key, unless the index ended first.
    pub end: Option<Key>,
}

impl Scanned {
    /// For a stretch in which every post was wanted.
    pub fn whole(posts: Vec<StoredPost>, order: Order, limit: usize) -> Self {
        Self { end: posts.get(limit - 1).map(|last| order.key(last)), posts }
    }
}
