//! Picks a filter's posts out of an index, within a budget.

use bowerbird_model::Post;
use bowerbird_store::{
    Key, Order, Result, Scanned, Store, StoredPost,
    posts::{self, Search, take_first},
};

use super::Filter;

/// How many posts one request may pass over. Beyond it the page comes back short, with a cursor to go on from.
pub(super) const BUDGET: usize = 5000;
/// How many it may hold while it chooses.
pub(super) const MOST_AT_ONCE: usize = 1200;

/// Where a page's posts come from, and in which order.
pub(super) enum Path {
    Index(Order),
    Search(Order, Search),
    /// A few posts, which are put into this descending order here.
    Few(Order, Vec<StoredPost>),
}

impl Path {
    async fn advance(&mut self, store: &Store, after: Option<Key>, limit: usize) -> Result<Scanned> {
        match self {
            Self::Index(order) => {
                Ok(Scanned::whole(store.read(posts::scan(*order, after, limit)).await?, *order, limit))
            }
            Self::Search(_, search) => posts::search(store, search.clone(), after, limit).await,
            Self::Few(order, posts) => {
                posts.retain(|stored| after.is_none_or(|after| order.key(stored) < after));
                Ok(Scanned::whole(take_first(posts, *order, limit), *order, limit))
            }
        }
    }
}

pub(super) struct Walk {
    pub posts: Vec<Post>,
    /// The last post that was either taken or passed over.
    pub passed: Option<Key>,
    pub more: bool,
}

/// Collects up to `count` posts that the filter shows, stopping at the first post that is not `within`.
pub(super) async fn walk(
    store: &Store,
    mut path: Path,
    filter: &Filter,
    (after, count): (Option<Key>, usize),
    within: impl Fn(&StoredPost) -> bool,
) -> Result<Walk> {
    let (Path::Index(order) | Path::Search(order, _) | Path::Few(order, _)) = path;
    let mut walk = Walk { posts: Vec::new(), passed: after, more: true };
    // One beyond the page shows whether there is another; a few more make up for hidden posts.
    let (mut limit, mut read) = (count + count / 8 + 2, 0);
    while walk.more && read < count + BUDGET {
        limit = limit.min(MOST_AT_ONCE);
        let Scanned { posts: mut chunk, end } = path.advance(store, walk.passed, limit).await?;
        let cut = chunk.iter().position(|stored| !within(stored));
        chunk.truncate(cut.unwrap_or(limit));
        let too_old = |(published, _): &Key| matches!(order, Order::Newest(_)) && filter.since > Some(*published);
        let end = end.filter(|end| cut.is_none() && !too_old(end));
        let shown = shown(store, filter, &chunk).await?;
        for (stored, shown) in chunk.into_iter().zip(shown) {
            if shown && walk.posts.len() == count {
                return Ok(walk);
            }
            walk.passed = Some(order.key(&stored));
            walk.posts.extend(shown.then_some(stored.post));
        }
        (walk.passed, walk.more, read, limit) = (end.or(walk.passed), end.is_some(), read + limit, limit * 2);
    }
    Ok(walk)
}

/// For each post, whether the filter lets it through. A repost is hidden only behind an original that passes too, or
/// with one that is muted.
pub async fn shown(store: &Store, filter: &Filter, posts: &[StoredPost]) -> Result<Vec<bool>> {
    let admitted: Vec<Option<&Post>> =
        posts.iter().map(|stored| Some(&stored.post).filter(|post| filter.admits(post))).collect();
    let needs_originals = !filter.show_reposts || filter.has_mutes();
    let originals = admitted.iter().flatten().filter_map(|post| post.repost_of).filter(|_| needs_originals);
    let originals = store.read(posts::by_id(originals.collect::<Vec<_>>())).await?;
    let hides_copies = |original: &Post| (!filter.show_reposts && filter.admits(original)) || filter.mutes(original);
    let hidden = |post: &Post| post.repost_of.and_then(|id| originals.get(&id)).is_some_and(hides_copies);
    Ok(admitted.into_iter().map(|post| post.is_some_and(|post| !hidden(post))).collect())
}
