//! Groups of reposts: an original, and the copies that name it.

use std::collections::HashMap;

use bowerbird_model::{FileName, Post, PostId, Term};
use bowerbird_store::{IntoQuery, Order, Page, PageError, Paging, Position, Query, Result, Store, StoredPost, posts};

use crate::{
    edit::{edit, write},
    groups, similarity,
};

const LIST: &str = "reposts";
/// How many of the posts that share a post's first file are looked at.
const TWINS: usize = 16;

/// Where else a post was seen: its original, and then the other copies by publish time.
pub async fn list(store: &Store, post: &Post, Paging { after, count }: Paging<'_>) -> Result<Page<Post>, PageError> {
    let after = after.map(|cursor| store.read_cursor(LIST, cursor).ok_or(PageError::BadCursor)).transpose()?;
    let (after, original) = (after.map(|position| position.key), post.group_id());
    let order = Order::Oldest(Some(Term::repost_of(original)));
    // One more may be the post itself, and one shows whether there is another page.
    let reads = (after.is_none().then(|| posts::get(original)), posts::scan(order, after, count + 2));
    let (first, copies) = store.read(reads).await?;
    let copies = copies.into_iter().filter(|copy| copy.post.repost_of == Some(original));
    let first = first.flatten().map(|original| ((i64::MIN, PostId::default()), original));
    let mut found: Vec<_> = first.into_iter().chain(copies.map(|copy| (order.key(&copy), copy.post))).collect();
    found.retain(|(_, other)| other.id != post.id);
    let more = found.len() > count;
    found.truncate(count);
    let next = found.last().filter(|_| more).map(|(key, _)| store.write_cursor(LIST, Position { key: *key, since: 0 }));
    Ok(Page { items: found, next }.filter_map(|(_, copy)| (post.hidden || !copy.hidden).then_some(copy)))
}

/// An original's reposts, in the order they were stored.
pub fn copies(original: PostId) -> Query<Vec<Post>> {
    posts::all_with_term(Term::repost_of(original)).map(move |mut copies| {
        copies.sort_by_key(|copy| copy.arrival);
        copies.into_iter().map(|copy| copy.post).filter(|copy| copy.repost_of == Some(original)).collect()
    })
}

/// For each post, the earliest published of the stored ones that have its very files.
pub(crate) fn twins<'a>(posts: impl Iterator<Item = &'a Post>) -> Query<HashMap<PostId, Vec<StoredPost>>> {
    let query = |post: &Post| {
        let (id, files): (_, Vec<FileName>) = (post.id, post.media.iter().map(|media| media.file).collect());
        posts::with_term(Term::file(files[0].hash), TWINS).map(move |mut twins| {
            twins.retain(|twin| twin.post.media.iter().map(|media| &media.file).eq(&files));
            (id, twins)
        })
    };
    Vec::from_iter(posts.map(query)).into_query().map(HashMap::from_iter)
}

/// The caller updates the groups, once the new original is one.
pub(crate) async fn repoint(store: &Store, copies: &[Post], original: PostId) -> Result<()> {
    write(store, &Vec::from_iter(copies.iter().map(|copy| copy.id)), |copy| copy.repost_of = Some(original))
        .await
        .map(drop)
}

/// Makes a post an original that near copies can find, and returns it as such.
pub(crate) async fn make_original(store: &Store, mut post: Post) -> Result<Post> {
    post.repost_of = None;
    similarity::index_stored(store, &mut post).await?;
    let keys = &post.similarity_keys;
    write(store, &[post.id], |stored| (stored.repost_of, stored.similarity_keys) = (None, keys.clone())).await?;
    groups::update(store, [post.id].into(), &[]).await?;
    Ok(post)
}

/// Makes an original, with its copies, a copy of another. False if that was removed meanwhile.
pub(crate) async fn merge(store: &Store, post: &Post, into: PostId) -> Result<bool> {
    repoint(store, &store.read(copies(post.id)).await?, into).await?;
    similarity::unindex(store, std::slice::from_ref(post)).await?;
    edit(store, &[post.id], |post| (post.repost_of, post.similarity_keys) = (Some(into), Vec::new())).await?;
    match store.read(posts::get(post.id)).await?.filter(|post| post.repost_of.is_none()) {
        Some(unmoved) => make_original(store, unmoved).await.map(|_| false),
        None => Ok(true),
    }
}
