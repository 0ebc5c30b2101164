//! Each site's addresses and the shape of its pages.

pub(crate) mod debeste;
mod feed;
mod lemmy;
mod ninegag;
pub(crate) mod reddit;

use crate::{Post, site::State, wire::Request};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Needs a login, and has galleries.
    Reddit,
    NineGag,
    /// Numbered HTML pages, which shift as posts arrive, and a page for each post.
    Debeste,
    Lemmy,
    /// A JSON Feed with `next_url`.
    Feed,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Route {
    Login,
    Unauthorized,
    Robots,
    /// The cursor is the id of the last post read, or on debeste the page's number. The newest page has none.
    Page(Option<u64>),
    Detail(u64),
    /// A post's id, and the file's place in it.
    File(u64, usize),
    Unknown,
}

/// What one page shows.
struct Listing<'a> {
    origin: &'a str,
    posts: Vec<&'a Post>,
    /// The next page's cursor.
    next: Option<u64>,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Reddit, Self::NineGag, Self::Debeste, Self::Lemmy, Self::Feed];

    pub(crate) fn source_keys(self, origin: &str) -> String {
        match self {
            Self::Reddit => format!(
                "type = \"reddit\"\nbase_url = \"{origin}\"\nsubreddits = [\"memes\"]\n\
                 client_id = \"sandbox\"\nsecret = \"sandbox-secret\""
            ),
            Self::NineGag => format!("type = \"ngag_tag\"\nbase_url = \"{origin}\"\ntag = \"funny\""),
            Self::Debeste => format!("type = \"debeste\"\nbase_url = \"{origin}\""),
            Self::Lemmy => format!("type = \"lemmy\"\nurl = \"{origin}/c/memes\""),
            Self::Feed => format!("type = \"feed\"\nurl = \"{origin}/feed.json\""),
        }
    }

    pub(crate) fn mime(self) -> &'static str {
        if self == Self::Debeste { "text/html; charset=utf-8" } else { "application/json" }
    }

    pub(crate) fn route(self, request: &Request) -> Route {
        let path: Vec<&str> = request.url.path().split('/').filter(|part| !part.is_empty()).collect();
        let route = match (self, path.as_slice()) {
            (_, ["robots.txt"]) => Some(Route::Robots),
            (_, ["media", id, name]) => file_route(id, name),
            (Self::Reddit, path) => reddit::route(path, request),
            (Self::NineGag, path) => ninegag::route(path, request),
            (Self::Debeste, path) => debeste::route(path),
            (Self::Lemmy, path) => lemmy::route(path, request),
            (Self::Feed, path) => feed::route(path, request),
        };
        route.unwrap_or(Route::Unknown)
    }

    pub(crate) fn page(self, origin: &str, state: &State, cursor: Option<u64>) -> String {
        let listing = self.list(origin, state, cursor);
        match self {
            Self::Reddit => reddit::page(&listing).to_string(),
            Self::NineGag => ninegag::page(&listing).to_string(),
            Self::Debeste => debeste::page(&listing),
            Self::Lemmy => lemmy::page(&listing).to_string(),
            Self::Feed => feed::page(&listing).to_string(),
        }
    }

    fn list<'a>(self, origin: &'a str, state: &'a State, cursor: Option<u64>) -> Listing<'a> {
        let shown = |post: &&Post| !post.removed || self == Self::Reddit;
        let numbered = self == Self::Debeste;
        let (below, number) = if numbered { (u64::MAX, cursor.unwrap_or(1)) } else { (cursor.unwrap_or(u64::MAX), 1) };
        let older = state.posts.range(..below).rev().map(|(_, post)| post).filter(shown).filter(|post| !post.pinned);
        let mut older = older.skip(state.page_size.saturating_mul(number as usize - 1));
        let mut posts = Vec::new();
        if cursor.is_none() {
            posts.extend(state.posts.values().filter(shown).filter(|post| post.pinned));
        }
        posts.extend(older.by_ref().take(state.page_size));
        let next = older.next().and(posts.last()).map(|last| if numbered { number + 1 } else { last.id });
        Listing { origin, posts, next }
    }
}

fn file_route(id: &str, name: &str) -> Option<Route> {
    Some(Route::File(id.parse().ok()?, name.split_once('.')?.0.parse().ok()?))
}

/// The page whose cursor is in this parameter, after this prefix. A malformed cursor is no page.
fn page_route(request: &Request, parameter: &str, prefix: &str) -> Option<Route> {
    match request.parameter(parameter) {
        Some(cursor) => Some(Route::Page(Some(cursor.strip_prefix(prefix)?.parse().ok()?))),
        None => Some(Route::Page(None)),
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
