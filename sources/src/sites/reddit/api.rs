//! Listings from Reddit itself.

use http::HeaderMap;
use url::Url;

use super::{dash, login::Login, post};
use crate::{
    Cause, Item, Page, Reply, Request, Site, SiteError, Step,
    config::{KeyError, Keys},
    read::{Home, Json, text},
};

/// Reddit allows a key 1000 requests in 10 minutes.
const PACE: f64 = 1000.0 / 600.0;
const NEEDS_KEY: &str = "Reddit answers only clients with a key: set `client_id` and `secret`, \
                         or read the Arctic Shift archive with `via = \"arctic-shift\"`";

pub(super) struct Api {
    listing: Url,
    login: Option<Login>,
    headers: HeaderMap,
    pace: f64,
}

impl Api {
    pub(super) fn new(
        keys: &Keys,
        subreddits: &[String],
        sort: &str,
        login: Option<Login>,
        headers: HeaderMap,
    ) -> Result<Self, KeyError> {
        let (site, ending) =
            if login.is_some() { ("https://oauth.reddit.com", "") } else { ("https://www.reddit.com", ".json") };
        let home = Home::fixed(site, keys)?;
        let mut listing = home.at(&format!("/r/{}/{sort}{ending}", subreddits.join("+")));
        // Without `raw_json`, every string comes HTML-escaped.
        listing.set_query(Some("limit=100&raw_json=1"));
        Ok(Self { listing, login, headers, pace: if home.is_replaced() { f64::INFINITY } else { PACE } })
    }

    fn check_access(&self, reply: &Reply) -> Result<(), SiteError> {
        if reply.url.path().contains("/subreddits/search") {
            return Err(SiteError::new(Cause::NotFound, "Reddit has no such subreddit; check `subreddits`"));
        }
        if !matches!(reply.status.as_u16(), 401 | 403 | 404) {
            return reply.check_status();
        }
        let cause = if reply.status == 404 { Cause::NotFound } else { Cause::Blocked };
        match reply.json().unwrap_or_default()["reason"].as_str() {
            Some(reason) => {
                Err(SiteError::new(cause, format!("Reddit says a subreddit is {reason}; check `subreddits`")))
            }
            None if cause == Cause::Blocked && self.login.is_none() => Err(SiteError::new(cause, NEEDS_KEY)),
            None => reply.check_status(),
        }
    }
}

impl Site for Api {
    fn request(&self, cursor: Option<&str>) -> Result<Request, SiteError> {
        let mut url = self.listing.clone();
        url.query_pairs_mut().extend_pairs(cursor.map(|after| ("after", after)));
        let mut request = match &self.login {
            Some(login) => login.request(url),
            None => url.into(),
        };
        request.headers.extend(self.headers.clone());
        Ok(request)
    }

    fn read(&self, _cursor: Option<&str>, reply: &Reply) -> Result<Step, SiteError> {
        if let Some(login) = &self.login
            && let Some(step) = login.read(reply)?
        {
            return Ok(step);
        }
        self.check_access(reply)?;
        let json = reply.json()?;
        let children = json["data"]["children"].as_array().ok_or_else(|| reply.unexpected("is not a listing"))?;
        let posts = children.iter().filter(|child| !child["data"]["promoted"].is_set()).map(|child| {
            if child["kind"] == "t3" { post::item(&child["data"]) } else { Err("an entry is not a post".to_owned()) }
        });
        Page::of(posts, text::non_blank(json["data"]["after"].string())).into_step()
    }

    fn read_detail(&self, item: &mut Item, reply: &Reply) -> Result<(), SiteError> {
        dash::add_sound(item, reply)
    }

    fn homes(&self) -> Vec<Url> {
        self.login.iter().map(|login| &login.url).chain([&self.listing]).cloned().collect()
    }

    fn pace(&self) -> f64 {
        self.pace
    }
}
