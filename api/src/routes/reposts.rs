//! Where else a post was seen, and what looks like a post or a picture.

use bowerbird_catalog::{
    feed::Params,
    folding::doubts,
    reposts,
    similarity::{self, Relation},
};
use bowerbird_store::Paging;
use serde::Serialize;
use utoipa::{IntoParams, ToSchema};

use super::{
    feed::{count, post_in_path},
    paging::PageParams,
};
use crate::{
    call::{Answer, Call, json},
    limits::Action,
    problem::Problem,
    upload::Wanted,
    wire::{MediaUrls, Page, Post, PostPage},
};

const DEFAULT_COUNT: usize = 10;
const MAX_PICTURE_BYTES: u64 = 32 << 20;

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
struct SearchParams {
    /// How many posts at most; 10 by default.
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000)]
    count: usize,
    /// `hide` (the default) or `show`.
    #[param(value_type = Option<String>)]
    nsfw: bool,
}

impl SearchParams {
    fn read(params: &Params) -> Result<Self, Problem> {
        let nsfw = params.choice("nsfw", &[("hide", false), ("show", true)])?.unwrap_or(false);
        Ok(Self { count: count(params)?.unwrap_or(DEFAULT_COUNT), nsfw })
    }
}

#[derive(Serialize, ToSchema)]
struct Related {
    #[serde(flatten)]
    post: Post,
    /// `copy` shows the same picture, `retelling` has the same words, `template` is the picture with other words, and
    /// `alike` only resembles it.
    relation: &'static str,
}

#[derive(Serialize, ToSchema)]
struct DoubtfulPair {
    post: Post,
    /// The earlier post that it may be a copy of.
    other: Post,
}

fn related(call: &Call, found: Vec<(Relation, bowerbird_model::Post)>) -> Answer {
    let media_urls = MediaUrls::new(call);
    let related = |(relation, post)| {
        let relation = match relation {
            Relation::Copy => "copy",
            Relation::Retelling => "retelling",
            Relation::Template => "template",
            Relation::Alike => "alike",
        };
        Related { post: Post::new(post, &media_urls), relation }
    };
    json(&Page::new(found.into_iter().map(related).collect(), None))
}

#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
struct Picture(#[expect(dead_code, reason = "it only describes a body")] Vec<u8>);

/// Where else a post was seen
///
/// Its original comes first, and then the other copies by publish time.
#[utoipa::path(
    get, path = "/feed/{id}/reposts", tag = "feed",
    params(
        ("id" = String, Path),
        ("count" = Option<u32>, Query, minimum = 1, maximum = 1000, description = "How many posts; 10 by default."),
        ("after" = Option<String>, Query, description = "The last `nextAfter`."),
    ),
    responses((status = 200, description = "The page", body = PostPage))
)]
pub(super) async fn list_reposts(call: Call) -> Answer {
    let (after, count) = (call.params.text("after")?, count(&call.params)?.unwrap_or(DEFAULT_COUNT));
    let page = reposts::list(call.store()?, &post_in_path(&call).await?, Paging { after, count }).await?;
    json(&PostPage::new(page, &call))
}

/// Posts that look like a post
///
/// The closest come first: the same joke retold, which takes the `text` model; the same template with other captions;
/// and with the `meaning` model, posts that show something like it. Reposts are left out.
#[utoipa::path(
    get, path = "/feed/{id}/similar", tag = "feed",
    params(("id" = String, Path), SearchParams),
    responses((status = 200, description = "The only page", body = Page<Related>))
)]
pub(super) async fn list_similar(call: Call) -> Answer {
    let SearchParams { count, nsfw } = SearchParams::read(&call.params)?;
    let mut found = call.search()?.similar(&post_in_path(&call).await?, count, nsfw).await?;
    let muted = call.muted(found.iter().map(|(_, post)| post).collect()).await?;
    found.retain(|(_, post)| !muted.contains(&post.id));
    related(&call, found)
}

/// Search by picture
///
/// Posts that show the picture in any of their files come first, and then those that look like it. Reposts are left out.
#[utoipa::path(
    post, path = "/api/v1/search/image", tag = "feed",
    params(SearchParams),
    request_body(
        description = "The picture, up to 32 MiB: as the whole body, or as the field `file` of a multipart form.",
        content((inline(Picture) = "application/octet-stream"), (Object = "multipart/form-data")),
    ),
    responses((status = 200, description = "The only page", body = Page<Related>))
)]
pub(super) async fn search_by_picture(call: Call) -> Answer {
    let SearchParams { count, nsfw } = SearchParams::read(&call.params)?;
    call.limit_by_address(Action::PictureSearch)?;
    let file = call
        .upload(MAX_PICTURE_BYTES, Wanted::Picture)
        .await?
        .file
        .ok_or_else(|| Problem::invalid("file", "is missing"))?;
    let analysis = call.app.analyzer.analyze(&file.path, file.name.format).await?;
    related(&call, similarity::by_picture(call.store()?, file.name.hash, analysis.thumbnail, count, nsfw).await?)
}

/// Pairs of posts that may be copies
///
/// To decide, set the `repostOf` of `post` to the id of `other`, or to null.
#[utoipa::path(
    get, path = "/api/v1/doubtful-pairs", tag = "admin", params(PageParams),
    responses((status = 200, description = "The page", body = Page<DoubtfulPair>))
)]
pub(super) async fn list_doubtful_pairs(call: Call) -> Answer {
    let (page, media_urls) =
        (doubts::list(call.store()?, PageParams::read(&call)?.paging()).await?, MediaUrls::new(&call));
    json(&Page::of(page, |(post, other)| DoubtfulPair {
        post: Post::new(post, &media_urls),
        other: Post::new(other, &media_urls),
    }))
}
