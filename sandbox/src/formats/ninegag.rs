//! The API behind 9GAG's web pages.

use serde_json::{Value, json};

use super::{Listing, Route, escape, page_route};
use crate::{Post, wire::Request};

pub(super) fn route(path: &[&str], request: &Request) -> Option<Route> {
    matches!(path, ["v1", "tag-posts", "tag", _, "type", _]).then(|| page_route(request, "after", "a"))?
}

pub(super) fn page(listing: &Listing) -> Value {
    let posts: Value = listing.posts.iter().map(|post| entry(listing.origin, post)).collect();
    let cursor = listing.next.map(|id| format!("after=a{id}&c=10"));
    json!({"meta": {"status": "Success"}, "data": {"posts": posts, "nextCursor": cursor}})
}

fn entry(origin: &str, post: &Post) -> Value {
    let (kind, variant) = if post.files[0].is_video() { ("Animated", "image460sv") } else { ("Photo", "image700") };
    json!({
        "id": format!("a{}", post.id),
        "url": format!("{origin}/gag/a{}", post.id),
        "title": escape(&post.title),
        "type": kind,
        "creationTs": post.published,
        "upVoteCount": post.likes,
        "downVoteCount": post.dislikes,
        "commentsCount": post.comments,
        "nsfw": u8::from(post.nsfw),
        "promoted": 0,
        "creator": {"username": post.author},
        "tags": post.tags.iter().map(|tag| json!({"key": tag})).collect::<Value>(),
        "images": {variant: {"url": post.file_url(origin, 0)}},
    })
}
