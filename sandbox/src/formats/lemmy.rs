//! Version 3 of Lemmy's API.

use serde_json::{Value, json};

use super::{Listing, Route, page_route};
use crate::{Post, wire::Request};

pub(super) fn route(path: &[&str], request: &Request) -> Option<Route> {
    (path == ["api", "v3", "post", "list"]).then(|| page_route(request, "page_cursor", "P"))?
}

pub(super) fn page(listing: &Listing) -> Value {
    let posts: Value = listing.posts.iter().map(|post| entry(listing.origin, post)).collect();
    // Every page with posts has a cursor: the listing ends with an empty page.
    match listing.posts.last() {
        Some(last) => json!({"posts": posts, "next_page": format!("P{}", last.id)}),
        None => json!({"posts": posts}),
    }
}

fn entry(origin: &str, post: &Post) -> Value {
    json!({
        "post": {
            "id": post.id,
            "ap_id": format!("{origin}/post/{}", post.id),
            "name": post.title,
            "url": post.file_url(origin, 0),
            "url_content_type": post.files[0].mime(),
            "published": post.time().to_string(),
            "nsfw": post.nsfw,
            "removed": false,
            "deleted": false,
            "featured_community": post.pinned,
            "featured_local": false,
        },
        "creator": {"name": post.author},
        "community": {"name": "memes", "nsfw": false},
        "counts": {"score": post.score(), "upvotes": post.likes, "downvotes": post.dislikes, "comments": post.comments},
    })
}
