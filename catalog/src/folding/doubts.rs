//! Pairs of posts that may be copies, for an admin to decide.

use bowerbird_model::{Post, PostId};
use bowerbird_store::{Page, Paging, Query, Result, Store, Table, posts};

pub const TABLE: &str = "doubtful_pairs";
/// The earlier post, by the later one's id.
const DOUBTS: Table<PostId> = Table::new(TABLE);

pub async fn add(store: &Store, later: PostId, earlier: PostId) -> Result<()> {
    DOUBTS.put(store, &later.to_string(), &earlier).await
}

pub fn earlier_of(later: PostId) -> Query<Option<PostId>> {
    DOUBTS.get(&later.to_string())
}

pub(crate) async fn remove(store: &Store, later: &[PostId]) -> Result<()> {
    DOUBTS.delete(store, later.iter().map(PostId::to_string).collect()).await
}

/// Each post with the earlier one that it may be a copy of.
pub async fn list(store: &Store, Paging { after, count }: Paging<'_>) -> Result<Page<(Post, Post)>> {
    let rows = store.read(DOUBTS.page("", after.unwrap_or_default(), count)).await?;
    let next = rows.get(count - 1).map(|(key, _)| key.clone());
    let pairs: Vec<[PostId; 2]> =
        rows.into_iter().filter_map(|(later, earlier)| Some([later.parse().ok()?, earlier])).collect();
    let posts = store.read(posts::by_id(pairs.concat())).await?;
    let (mut items, mut moot) = (Vec::new(), Vec::new());
    for [later, earlier] in pairs {
        match posts.get(&later).zip(posts.get(&earlier)).filter(|(a, b)| a.group_id() != b.group_id()) {
            Some((later, earlier)) => items.push((later.clone(), earlier.clone())),
            None => moot.push(later),
        }
    }
    remove(store, &moot).await?;
    Ok(Page { items, next })
}
