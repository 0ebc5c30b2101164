//! Managing short links.

use std::collections::BTreeMap;

use bowerbird_people::links;
use futures_util::{StreamExt, TryStreamExt, stream};
use qrcode::{QrCode, render::svg};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{paging::PageParams, redirect::link_in_path, shorten::refuse_own_link};
use crate::{
    call::{Answer, Call, done, json, typed},
    fields::nullable,
    problem::Problem,
    wire::Page,
};

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Link {
    code: String,
    short_url: String,
    long_url: String,
    permanent: bool,
    created_at: i64,
    expires_at: Option<i64>,
    /// By people.
    clicks: u64,
}

impl Link {
    pub(super) async fn new(call: &Call, link: links::Link, is_new: bool) -> Result<Self, Problem> {
        let clicks = if is_new { 0 } else { links::clicks(call.store()?, &link.code).await?.total };
        let links::LinkTarget { url: long_url, permanent, expires: expires_at } = link.target;
        Ok(Self {
            short_url: short_url(call, &link.code),
            code: link.code,
            long_url,
            permanent,
            created_at: link.created,
            expires_at,
            clicks,
        })
    }
}

/// What is absent stays as it is.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct LinkChange {
    long_url: Option<String>,
    /// Null means never.
    #[serde(default, deserialize_with = "nullable")]
    expires_at: Option<Option<i64>>,
    permanent: Option<bool>,
}

/// Clicks show here within two seconds. A breakdown names at most 100 values, and counts the rest as `other`.
#[derive(Serialize, ToSchema)]
struct Stats {
    /// By people. The breakdowns divide these.
    clicks: u64,
    bots: u64,
    /// Chat apps and social sites that fetched the link to show a card.
    previews: u64,
    /// By date in UTC, for the latest 400 days that had any.
    days: BTreeMap<String, u64>,
    /// By host, or `direct`.
    referrers: BTreeMap<String, u64>,
    browsers: BTreeMap<String, u64>,
    platforms: BTreeMap<String, u64>,
    /// Only where a trusted proxy names the country.
    countries: BTreeMap<String, u64>,
}

fn short_url(call: &Call, code: &str) -> String {
    format!("{}/s/{code}", call.origin())
}

async fn own_link(call: &Call) -> Result<links::Link, Problem> {
    Ok(links::own(call.store()?, call.user()?, &call.path[0]).await?)
}

/// Your links
#[utoipa::path(
    get, path = "/api/v1/links", tag = "links", params(PageParams),
    responses((status = 200, description = "The newest first", body = Page<Link>))
)]
pub(super) async fn list_links(call: Call) -> Answer {
    let page = links::list(call.store()?, call.user()?, PageParams::read(&call)?.paging()).await?;
    let links = stream::iter(page.items).map(|link| Link::new(&call, link, false)).buffered(8);
    json(&Page::new(links.try_collect().await?, page.next))
}

/// One link
#[utoipa::path(
    get, path = "/api/v1/links/{code}", tag = "links", params(("code" = String, Path)),
    responses((status = 200, description = "The link", body = Link))
)]
pub(super) async fn get_link(call: Call) -> Answer {
    json(&Link::new(&call, own_link(&call).await?, false).await?)
}

/// Edit a link
///
/// The change holds on every node within five seconds.
#[utoipa::path(
    patch, path = "/api/v1/links/{code}", tag = "links", params(("code" = String, Path)),
    request_body = LinkChange, responses((status = 200, description = "The link", body = Link))
)]
pub(super) async fn change_link(call: Call) -> Answer {
    let LinkChange { long_url: url, expires_at: expires, permanent } = call.fields().await?;
    url.iter().try_for_each(|url| refuse_own_link(&call, url))?;
    let change = links::LinkChange { url, permanent, expires };
    let link = links::change(call.store()?, call.user()?, &call.path[0], change).await?;
    call.app.redirects.clear();
    json(&Link::new(&call, link, false).await?)
}

/// Delete a link with its clicks
///
/// Its code answers 410 from then on, and is never given out again.
#[utoipa::path(
    delete, path = "/api/v1/links/{code}", tag = "links", params(("code" = String, Path)),
    responses((status = 204, description = "Done"))
)]
pub(super) async fn delete_link(call: Call) -> Answer {
    links::delete(call.store()?, call.user()?, &call.path[0]).await?;
    call.app.redirects.clear();
    done()
}

/// A link's clicks
#[utoipa::path(
    get, path = "/api/v1/links/{code}/stats", tag = "links", params(("code" = String, Path)),
    responses((status = 200, description = "The counts", body = Stats))
)]
pub(super) async fn get_link_stats(call: Call) -> Answer {
    let links::Clicks { total, bots, previews, days, referrers, browsers, platforms, countries } =
        links::clicks(call.store()?, &own_link(&call).await?.code).await?;
    json(&Stats { clicks: total, bots, previews, days, referrers, browsers, platforms, countries })
}

/// A link's QR code
///
/// It holds only the short address, so it needs no login.
#[utoipa::path(
    get, path = "/api/v1/links/{code}/qr", tag = "links", params(("code" = String, Path)),
    responses((status = 200, description = "The picture", content_type = "image/svg+xml", body = String))
)]
pub(super) async fn get_link_qr(call: Call) -> Answer {
    let too_long = |_| Problem::new(warp::http::StatusCode::BAD_REQUEST, "the short address is too long for a QR code");
    let code = QrCode::new(short_url(&call, &link_in_path(&call).await?.code)).map_err(too_long)?;
    typed("image/svg+xml", code.render::<svg::Color<'_>>().min_dimensions(256, 256).build())
}
