//! Arctic Shift, a keyless archive of Reddit.
//!
//! It lists one subreddit per request. A page here asks for each in turn and merges the replies by time,
//! since a round must not end at a quiet subreddit before it has seen a busy one. A cursor is a `before` time.

use std::{
    cmp::Reverse,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use http::HeaderMap;
use url::Url;

use super::{dash, post};
use crate::{
    Cause, Item, Page, Reply, Request, Site, SiteError, Step,
    config::{KeyError, Keys},
    read::Home,
};

/// A page costs one request for each.
pub(super) const MOST_SUBREDDITS: usize = 20;
const PAGE_SIZE: usize = 100;
/// After a longer break, the replies so far belong to a round that was given up.
const LONGEST_BREAK: Duration = Duration::from_secs(300);

pub(super) struct Archive {
    search: Url,
    subreddits: Vec<String>,
    headers: HeaderMap,
    partial: Mutex<PartialPage>,
}

/// A page for which some subreddits have answered.
#[derive(Default)]
struct PartialPage {
    cursor: Option<String>,
    last_reply: Option<Instant>,
    answered: usize,
    page: Page,
    /// At this time and before it, a subreddit has posts that did not fit into its reply.
    cutoff: Option<i64>,
}

impl Archive {
    pub(super) fn new(keys: &Keys, subreddits: Vec<String>, headers: HeaderMap) -> Result<Self, KeyError> {
        let search = Home::fixed("https://arctic-shift.photon-reddit.com", keys)?.at("/api/posts/search");
        Ok(Self { search, subreddits, headers, partial: Mutex::default() })
    }

    fn partial(&self) -> MutexGuard<'_, PartialPage> {
        self.partial.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PartialPage {
    fn add(&mut self, reply: &Reply) -> Result<(), SiteError> {
        let json = reply.json();
        let refusal = json.as_ref().ok().and_then(|json| json["error"].as_str());
        let explained = |error: SiteError| match refusal {
            Some(why) => SiteError { message: format!("{error} ({why})"), ..error },
            None => error,
        };
        if reply.status == 422 {
            return Err(explained(SiteError::new(Cause::Unavailable, "the archive gave up on the search")));
        }
        reply.check_status().map_err(explained)?;
        let posts = json.as_ref().map_err(Clone::clone)?["data"].as_array();
        let posts = posts.ok_or_else(|| explained(reply.unexpected("has no list of posts")))?;
        let part = Page::of(posts.iter().map(post::item), None);
        if posts.len() >= PAGE_SIZE {
            self.cutoff = self.cutoff.max(oldest(&part));
        }
        self.page.items.extend(part.items);
        self.page.unreadable.extend(part.unreadable);
        self.answered += 1;
        self.last_reply = Some(Instant::now());
        Ok(())
    }

    fn finish(self) -> Page {
        let mut page = self.page;
        page.items.sort_by_key(|item| Reverse(item.published));
        let mut before = oldest(&page);
        if let Some(cutoff) = self.cutoff {
            // The posts of the cutoff's own second may be incomplete, so they wait, unless there are no others.
            let has_newer = page.items.iter().any(|item| item.published > Some(cutoff));
            let least = cutoff + i64::from(has_newer);
            page.items.retain(|item| item.published.is_none_or(|time| time >= least));
            before = Some(least);
        }
        Page { next: before.map(|time| time.to_string()), ..page }
    }
}

fn oldest(page: &Page) -> Option<i64> {
    page.items.iter().filter_map(|item| item.published).min()
}

impl Site for Archive {
    fn request(&self, cursor: Option<&str>) -> Result<Request, SiteError> {
        let mut partial = self.partial();
        if partial.cursor.as_deref() != cursor || partial.last_reply.is_some_and(|time| time.elapsed() > LONGEST_BREAK)
        {
            *partial = PartialPage { cursor: cursor.map(str::to_owned), ..PartialPage::default() };
        }
        let mut url = self.search.clone();
        url.query_pairs_mut()
            .append_pair("subreddit", &self.subreddits[partial.answered])
            .extend_pairs([("sort", "desc"), ("limit", &PAGE_SIZE.to_string())])
            .extend_pairs(cursor.map(|before| ("before", before)));
        Ok(Request { url, headers: self.headers.clone(), form: None })
    }

    fn read(&self, _cursor: Option<&str>, reply: &Reply) -> Result<Step, SiteError> {
        let mut kept = self.partial();
        let mut partial = std::mem::take(&mut *kept);
        partial.add(reply)?;
        if partial.answered < self.subreddits.len() {
            *kept = partial;
            return Ok(Step::Again);
        }
        partial.finish().into_step()
    }

    fn read_detail(&self, item: &mut Item, reply: &Reply) -> Result<(), SiteError> {
        dash::add_sound(item, reply)
    }

    fn homes(&self) -> Vec<Url> {
        vec![self.search.clone()]
    }
}
