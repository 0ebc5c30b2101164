//! Single posts that members show to outsiders, by an address that nobody can guess.

use bowerbird_model::{Post, PostId, now};
use bowerbird_store::{Result, Store, Table, posts};
use serde::{Deserialize, Serialize};

use crate::{
    Denial, User,
    accounts::{self, Caller},
    secret::random_base62,
};

/// By token, which starts with its maker's id.
const SHARES: Table<Share> = Table::new("shares");
const MAX_SHARES: usize = 1000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Share {
    pub token: String,
    pub post: PostId,
    pub username: String,
    pub created: i64,
}

fn prefix(user_id: &str) -> String {
    format!("{user_id}-")
}

fn maker(token: &str) -> &str {
    token.split('-').next().unwrap_or_default()
}

/// The same one again for the same user and post.
pub async fn add(store: &Store, user: &User, id: PostId) -> Result<Share, Denial> {
    let (post, own) = store.read((posts::get(id), SHARES.all(&prefix(&user.id)))).await?;
    post.filter(|post| !post.hidden).ok_or(Denial::Unknown("post"))?;
    if let Some((_, share)) = own.iter().find(|(_, share)| share.post == id) {
        return Ok(share.clone());
    }
    if own.len() >= MAX_SHARES {
        return Err(Denial::Limit(MAX_SHARES, "shared posts"));
    }
    let token = prefix(&user.id) + &random_base62(22);
    let share = Share { token, post: id, username: user.name.clone(), created: now() };
    SHARES.put(store, &share.token, &share).await?;
    Ok(share)
}

/// The caller's own, and for an admin everyone's. The newest come first.
pub async fn list(store: &Store, Caller { user, read_only, .. }: &Caller) -> Result<Vec<Share>> {
    let prefix = if user.admin && !read_only { String::new() } else { prefix(&user.id) };
    let mut shares = Vec::from_iter(store.read(SHARES.all(&prefix)).await?.into_iter().map(|(_, share)| share));
    shares.sort_by_key(|share| -share.created);
    Ok(shares)
}

/// Nothing is shown while the post is hidden or the share's maker is suspended.
pub async fn post(store: &Store, token: &str) -> Result<Post, Denial> {
    let (share, maker) = store.read((SHARES.get(token), accounts::by_id(maker(token)))).await?;
    let share = share.filter(|_| maker.is_some_and(|maker| !maker.suspended));
    let post = store.read(share.map(|share| posts::get(share.post))).await?.flatten();
    post.filter(|post| !post.hidden).ok_or(Denial::Unknown("shared post"))
}

pub async fn revoke(store: &Store, user: &User, token: &str) -> Result<(), Denial> {
    store.read(SHARES.get(token)).await?.ok_or(Denial::Unknown("shared post"))?;
    user.may_change(maker(token))?;
    Ok(SHARES.delete(store, vec![token.into()]).await?)
}

pub(crate) async fn delete_all(store: &Store, user_id: &str) -> Result<()> {
    SHARES.clear(store, &prefix(user_id)).await
}
