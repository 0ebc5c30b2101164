//! Every add, edit and removal, for mirrors.

use bowerbird_catalog::changes;
use bowerbird_store::Paging;
use serde::Serialize;
use utoipa::ToSchema;
use warp::http::StatusCode;

use super::feed::count;
use crate::{
    call::{Answer, Call, json},
    problem::Problem,
    wire::{MediaUrls, Page, Post},
};

const DEFAULT_COUNT: usize = 100;

#[derive(Serialize, ToSchema)]
struct Change {
    r#type: ChangeType,
    id: String,
    /// As it is now. Null if it is removed.
    post: Option<Post>,
}

/// A post that an admin hides is `removed`, and `changed` when it is brought back.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum ChangeType {
    Added,
    Changed,
    Removed,
}

impl Change {
    fn new(change: changes::Change, media_urls: &MediaUrls) -> Self {
        let (r#type, id, post) = match change {
            changes::Change::Added(post) => (ChangeType::Added, post.id, Some(post)),
            changes::Change::Changed(post) => (ChangeType::Changed, post.id, Some(post)),
            changes::Change::Removed(id) => (ChangeType::Removed, id, None),
        };
        Self { r#type, id: id.to_string(), post: post.map(|post| Post::new(post, media_urls)) }
    }
}

/// What was added, changed and removed
///
/// Store each item's post, and drop those that are removed. From the start, that gives what
/// `/feed?reposts=show&nsfw=show` lists. Many changes of one post come as one. `nextAfter` is never null, and comes back
/// unchanged once you have caught up.
#[utoipa::path(
    get, path = "/changes", tag = "feed",
    params(
        ("count" = Option<u32>, Query, minimum = 1, maximum = 1000, description = "How many at most; 100 by default."),
        ("after" = Option<String>, Query, description = "The last `nextAfter`, or `now`."),
    ),
    responses(
        (status = 200, description = "The oldest first", body = Page<Change>),
        (
            status = 410, description = "The cursor is too old: drop all posts, and start again without one",
            body = Problem, content_type = "application/problem+json"
        ),
    )
)]
pub(super) async fn list_changes(call: Call) -> Answer {
    let paging = Paging { after: call.params.text("after")?, count: count(&call.params)?.unwrap_or(DEFAULT_COUNT) };
    let Some(page) = changes::page(call.store()?, paging).await? else {
        let why = "not all changes since `after` are known any more; drop all posts, and start again without it";
        return Err(Problem::new(StatusCode::GONE, why));
    };
    let media_urls = MediaUrls::new(&call);
    json(&Page::of(page, |change| Change::new(change, &media_urls)))
}
