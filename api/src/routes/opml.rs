//! Lists of feeds, as feed readers exchange them.

use bowerbird_crawler::state::source_list;
use bowerbird_sources::opml::{self, Subscription};
use bowerbird_store::blocking;
use futures_util::TryStreamExt;
use serde::Serialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;
use warp::http::{HeaderValue, header::CONTENT_DISPOSITION};

use crate::{
    call::{Answer, Call, json, typed},
    problem::Problem,
};

#[derive(Serialize, ToSchema)]
struct ListedFeeds {
    items: Vec<ListedFeed>,
}

#[derive(Serialize, ToSchema)]
struct ListedFeed {
    title: String,
    /// What to send to add it without asking the site, with its folders as `tags`. With only `url` and `tags` of
    /// these, the site is asked first.
    #[schema(value_type = Option<Object>)]
    keys: Option<Map<String, Value>>,
    /// Why it has no `keys`.
    error: Option<String>,
}

impl From<Subscription> for ListedFeed {
    fn from(feed: Subscription) -> Self {
        let keys = feed.draft().and_then(|draft| Ok(draft.restricted().map_err(|error| error.message)?.keys()));
        Self { title: feed.title, error: keys.clone().err(), keys: keys.ok() }
    }
}

/// List the feeds in an OPML file
///
/// Nothing is stored: add each with `POST /api/v1/sources`.
#[utoipa::path(
    post, path = "/api/v1/sources/opml", tag = "admin",
    params(("url" = Option<String>, Query, description = "Where to fetch the list, in place of a body.")),
    request_body(content = Option<String>, content_type = "text/x-opml"),
    responses((status = 200, description = "In the file's order", body = ListedFeeds))
)]
pub(super) async fn read_opml(call: Call) -> Answer {
    let feeds = match call.params.text("url")? {
        Some(url) => call.app.fetcher.subscriptions(url).await.map_err(|fault| Problem::refused("url", fault))?,
        None => {
            let file = call.body(opml::MAX_BYTES)?.try_collect::<Vec<_>>().await?.concat();
            blocking(move || Ok(opml::read(&file))).await?.map_err(|why| Problem::refused("file", why))?
        }
    };
    json(&ListedFeeds { items: feeds.into_iter().map(ListedFeed::from).collect() })
}

/// The feeds that were added here, as OPML
///
/// Those of the sources file may have a token in their address, so only `bowerbird sources --opml` lists them.
#[utoipa::path(
    get, path = "/api/v1/sources/opml", tag = "admin",
    responses((status = 200, description = "The list", body = String, content_type = "text/x-opml"))
)]
pub(super) async fn export_opml(call: Call) -> Answer {
    let listed = call.store()?.read(source_list::all()).await?;
    let own = listed.iter().filter(|source| source.is_from_page() && !source.retired);
    let (document, _) = opml::write(&own.map(|source| source.read()).collect::<Result<Vec<_>, _>>()?);
    call.add_header(CONTENT_DISPOSITION, HeaderValue::from_static("attachment; filename=\"bowerbird.opml\""));
    typed("text/x-opml; charset=utf-8", document)
}
