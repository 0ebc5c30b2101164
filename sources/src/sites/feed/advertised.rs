//! The feeds that a web page names in its head.

use url::Url;

use crate::{
    Reply,
    read::{
        embedded::{self, css},
        html,
        limits::ENTRY_LIST,
        resolve,
    },
};

const TYPES: [&str; 4] =
    ["application/rss+xml", "application/atom+xml", "application/feed+json", "application/rdf+xml"];

/// The likeliest first: a section's own feed before the whole site's, and those of comments last.
pub fn advertised_feeds(page: &Reply) -> Vec<Url> {
    // The links are in the head, so the beginning is enough, and an overlong page does not hide them.
    let Ok(document) = html::document(&page.beginning()) else { return Vec::new() };
    let base = embedded::base(&document, &page.url);
    let feeds = document.select(css!("link[rel~=alternate i][type][href]")).filter_map(|link| {
        let mime = link.attr("type")?.split(';').next()?.trim().to_ascii_lowercase();
        let url = resolve(&base, link.attr("href")?)?;
        // JSON Feed 1.0 has no type of its own, and WordPress's API uses the same.
        let is_feed =
            TYPES.contains(&mime.as_str()) || (mime == "application/json" && !url.as_str().contains("wp-json"));
        let is_comments = [link.attr("title").unwrap_or_default(), url.path()]
            .iter()
            .any(|words| words.to_lowercase().contains("comments"));
        is_feed.then(|| ((is_comments, !url.path().starts_with(page.url.path())), url))
    });
    let mut feeds: Vec<_> = feeds.take(ENTRY_LIST).collect();
    feeds.sort_by_key(|(rank, _)| *rank);
    feeds.into_iter().map(|(_, url)| url).collect()
}
