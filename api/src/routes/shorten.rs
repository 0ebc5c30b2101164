//! Making short links.

use bowerbird_people::links::{self, LinkTarget};
use bowerbird_store::posts;
use serde::Deserialize;
use url::Url;
use utoipa::ToSchema;

use super::links::Link;
use crate::{
    call::{Answer, Call, created, json},
    limits::Action,
    problem::Problem,
};

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct NewLink {
    /// Any http or https address, of 8 KiB at most. Give this or `postId`.
    long_url: Option<String>,
    /// Leads to the post's page.
    post_id: Option<String>,
    /// In place of a random code.
    #[schema(pattern = "^[A-Za-z0-9_-]{1,64}$")]
    alias: Option<String>,
    /// By default never, unless the operator has set a lifetime.
    expires_at: Option<i64>,
    /// Redirect with 301. Browsers then remember the target for a day, and their further clicks are not counted.
    permanent: Option<bool>,
}

/// A link to one of our own could redirect in a loop.
pub(super) fn refuse_own_link(call: &Call, url: &str) -> Result<(), Problem> {
    let place = |url: &str| {
        let url = Url::parse(url).ok()?;
        Some(format!("{}:{:?}{}", url.host_str()?.trim_end_matches('.'), url.port(), url.path()))
    };
    let direct = format!("http://{}", call.header(warp::http::header::HOST).unwrap_or_default());
    let is_ours = |origin: String| {
        place(url).zip(place(&format!("{origin}/s/"))).is_some_and(|(target, own)| target.starts_with(&own))
    };
    if is_ours(call.origin()) || is_ours(direct) {
        Err(Problem::invalid("longUrl", "is a short link of this server already"))
    } else {
        Ok(())
    }
}

/// Shorten an address or a post
///
/// Asking again for the same, with the same options, gives the same link for as long as that is unchanged.
#[utoipa::path(
    post, path = "/api/v1/links", tag = "links", request_body = NewLink,
    responses((status = 201, description = "A new link", body = Link), (status = 200, description = "The link made before", body = Link))
)]
pub(super) async fn add_link(call: Call) -> Answer {
    let (store, caller, new): (_, _, NewLink) = (call.store()?, call.caller()?, call.fields().await?);
    let url = match (new.long_url, new.post_id) {
        (Some(url), None) => refuse_own_link(&call, &url).map(|()| url)?,
        (None, Some(id)) => {
            let post = store.read(id.parse().ok().map(posts::get)).await?.flatten();
            format!("{}/p/{}", call.origin(), post.ok_or_else(|| Problem::invalid("postId", "is no post's id"))?.id)
        }
        _ => return Err(Problem::invalid("longUrl", "or `postId` must be given, and not both")),
    };
    call.limit(Action::Shorten, &format!("{}/{}", caller.user.id, caller.key.as_deref().unwrap_or_default()))?;
    let target = LinkTarget { url, permanent: new.permanent.unwrap_or(false), expires: new.expires_at };
    let (link, is_new) =
        links::shorten(store, caller, links::NewLink { target, alias: new.alias }, call.app.settings.links).await?;
    let link = Link::new(&call, link, is_new).await?;
    if is_new { created(&link) } else { json(&link) }
}

/// Shorten, under the name that other shorteners' clients use
#[utoipa::path(
    post, path = "/api/v1/data/shorten", tag = "links", request_body = NewLink,
    responses((status = 201, description = "A new link", body = Link), (status = 200, description = "The link made before", body = Link))
)]
pub(super) async fn shorten(call: Call) -> Answer {
    add_link(call).await
}
