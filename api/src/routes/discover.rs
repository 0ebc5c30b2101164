//! Feeds made for one user, and tag completion.

use bowerbird_catalog::{
    feed::{self, FeedQuery, Filter, Sort},
    tags,
};
use bowerbird_people::{follows, recommend};
use bowerbird_store::Paging;
use serde::Serialize;
use utoipa::ToSchema;

use super::{feed::FilterParams, paging::PageParams};
use crate::{
    call::{Answer, Call, json},
    wire::{MediaUrls, Page, Post, PostPage},
};

#[derive(Serialize, ToSchema)]
struct Interest {
    /// In small letters.
    tag: String,
    /// Its share of the tags of your saves.
    weight: f64,
}

impl From<recommend::Interest> for Interest {
    fn from(recommend::Interest { tag, weight }: recommend::Interest) -> Self {
        Self { tag, weight }
    }
}

#[derive(Serialize, ToSchema)]
struct Recommended {
    #[serde(flatten)]
    post: Post,
    /// Why it was picked, for a person to read.
    reason: String,
    /// The interests that it meets, the strongest first.
    interests: Vec<Interest>,
    /// The id of a post that you saved, if this one shows something like it.
    resembles: Option<String>,
    /// The sum of the interests' weights, and up to 0.5 for a resemblance.
    score: f64,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Tag {
    /// In small letters.
    tag: String,
    /// Counted up to 1,000.
    posts_count: u64,
}

/// Your home feed
///
/// The posts of the users, sources and tags that you follow, newest first.
#[utoipa::path(
    get, path = "/api/v1/me/feed", tag = "follows", params(PageParams, FilterParams),
    responses((status = 200, description = "The page", body = PostPage))
)]
pub(super) async fn list_home_posts(call: Call) -> Answer {
    let followed = Some(call.store()?.read(follows::followed(call.user()?)).await?);
    newest_page(&call, Filter { followed, ..call.filter()? }).await
}

pub(super) async fn newest_page(call: &Call, filter: Filter) -> Answer {
    let params = PageParams::read(call)?;
    let Paging { after, count } = params.paging();
    let query = FeedQuery { filter, sort: Sort::New, after: after.map(str::to_owned), count };
    json(&PostPage::new(feed::page(call.store()?, &query).await?, call))
}

/// Posts that you may like
///
/// Those whose tags' weights among your interests sum to 0.05 or to that of your strongest, and with the `meaning` model
/// those that resemble your last ten saves. The best matches come first, without what you made or saved in any copy.
/// Without a match, the hot feed.
#[utoipa::path(
    get, path = "/api/v1/me/recommendations", tag = "saves", params(PageParams, FilterParams),
    responses((status = 200, description = "The page", body = Page<Recommended>))
)]
pub(super) async fn list_recommendations(call: Call) -> Answer {
    let (user, paging, media_urls) = (call.user()?, PageParams::read(&call)?, MediaUrls::new(&call));
    let picks = call.search()?.recommend(user, call.filter()?, paging.paging()).await?;
    let recommended = |pick: recommend::Recommendation| {
        let tags: Vec<&str> = pick.because.iter().take(3).map(|interest| interest.tag.as_str()).collect();
        let reason = match pick.resembles {
            _ if !tags.is_empty() => format!("You saved posts tagged {}", tags.join(", ")),
            Some(_) => "Like a post that you saved".into(),
            None => "Hot right now".into(),
        };
        Recommended {
            reason,
            resembles: pick.resembles.map(|resemblance| resemblance.saved.to_string()),
            score: pick.fit(),
            post: Post::new(pick.post, &media_urls),
            interests: pick.because.into_iter().map(Into::into).collect(),
        }
    };
    json(&Page::of(picks, recommended))
}

/// Your interests
#[utoipa::path(
    get, path = "/api/v1/me/interests", tag = "saves", params(PageParams),
    responses((status = 200, description = "The strongest first", body = Page<Interest>))
)]
pub(super) async fn list_interests(call: Call) -> Answer {
    let interests = recommend::interests(call.store()?, call.user()?).await?;
    let (interests, next) = PageParams::read(&call)?.slice(interests, |interest| &interest.tag)?;
    json(&Page::new(interests.into_iter().map(Interest::from).collect(), next))
}

/// Complete a tag
#[utoipa::path(
    get, path = "/api/v1/tags", tag = "feed",
    params(
        ("prefix" = Option<String>, Query, description = "In any letter case."),
        ("count" = Option<u32>, Query, minimum = 1, maximum = 1000, description = "How many; 20 by default, and 100 at most."),
    ),
    responses((status = 200, description = "The most used first, in one page", body = Page<Tag>))
)]
pub(super) async fn complete_tag(call: Call) -> Answer {
    let prefix = call.params.text("prefix")?.unwrap_or_default().trim_start_matches('#');
    let tags = tags::complete(call.store()?, prefix, PageParams::read(&call)?.count()).await?;
    json(&Page::new(tags.into_iter().map(|(tag, posts_count)| Tag { tag, posts_count }).collect(), None))
}
