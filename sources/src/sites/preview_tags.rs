//! What a web page offers to link previews.

use url::Url;

use crate::{
    Reply,
    read::{
        embedded::{self, css},
        html, media, resolve, text,
    },
};

const PICTURE_TAGS: [&str; 4] = ["og:image:secure_url", "og:image", "twitter:image", "twitter:image:src"];

#[derive(Debug, Default, PartialEq)]
pub struct PreviewTags {
    pub title: Option<String>,
    /// The page's video, and then its picture.
    pub files: Vec<Url>,
}

pub fn preview_tags(page: &Reply) -> PreviewTags {
    let Ok(document) = html::document(&page.beginning()) else { return PreviewTags::default() };
    let base = embedded::base(&document, &page.url);
    let tag = |wanted: &str| {
        let is_wanted = |name: &str| name.eq_ignore_ascii_case(wanted);
        let mut tags = document.select(css!("meta[content]"));
        tags.find(|meta| ["property", "name"].iter().any(|key| meta.attr(key).is_some_and(is_wanted)))?.attr("content")
    };
    // Many sites name a player's page as their video.
    let video = tag("og:video").and_then(|link| resolve(&base, link)).filter(|url| media::by_extension(url).is_some());
    let picture = PICTURE_TAGS.iter().find_map(|name| resolve(&base, tag(name)?));
    let heading = || text::non_blank(&document.select(css!("title")).next()?.text().collect::<String>());
    let title = tag("og:title").and_then(text::non_blank).or_else(heading);
    PreviewTags { title: title.map(|title| text::headline(&title)), files: video.into_iter().chain(picture).collect() }
}
