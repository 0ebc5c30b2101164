//! JSON Feed 1.1.

use serde_json::{Value, json};

use super::{Listing, Route, page_route};
use crate::{Post, wire::Request};

pub(super) fn route(path: &[&str], request: &Request) -> Option<Route> {
    (path == ["feed.json"]).then(|| page_route(request, "after", ""))?
}

pub(super) fn page(listing: &Listing) -> Value {
    let items: Value = listing.posts.iter().map(|post| entry(listing.origin, post)).collect();
    let mut page = json!({"version": "https://jsonfeed.org/version/1.1", "title": "Daily doodles", "items": items});
    if let Some(id) = listing.next {
        page["next_url"] = format!("{}/feed.json?after={id}", listing.origin).into();
    }
    page
}

fn entry(origin: &str, post: &Post) -> Value {
    let files = post.files.iter().enumerate();
    let attachments: Value =
        files.map(|(index, file)| json!({"url": post.file_url(origin, index), "mime_type": file.mime()})).collect();
    json!({
        "id": post.id.to_string(),
        "url": format!("{origin}/posts/{}", post.id),
        "title": post.title,
        "content_text": "",
        "date_published": post.time().to_string(),
        "authors": [{"name": post.author}],
        "tags": post.tags,
        "attachments": attachments,
    })
}
