//! The file that an HTML element shows, in each size that it offers.

use std::cmp::Reverse;

use bowerbird_model::ContentType;
use scraper::{ElementRef, Html};
use url::Url;

use super::{limits::VARIANTS, media, resolve, text};
use crate::File;

/// Ranks a file of unstated size above every scaled copy.
pub(crate) const ORIGINAL: u32 = u32::MAX;
/// Where lazy loaders keep the real address, in the order we try them.
const SOURCES: [&str; 5] = ["data-src", "data-lazy-src", "data-original", "data-url", "src"];
const SOURCE_SETS: [&str; 3] = ["data-srcset", "data-lazy-srcset", "srcset"];

/// One picture or video, in one or more sizes or formats.
pub(crate) struct Embedded {
    pub kind: ContentType,
    /// Each address with its rank, mostly its width. The highest is tried first.
    pub variants: Vec<(u32, Url)>,
    pub alt: Option<String>,
    pub poster: Option<Url>,
}

impl Embedded {
    pub(crate) fn new(kind: ContentType, variants: Vec<(u32, Url)>) -> Self {
        Self { kind, variants, alt: None, poster: None }
    }

    /// Reads an `img`, `picture`, `video` or `source`.
    pub(crate) fn of(element: ElementRef, base: &Url) -> Option<Self> {
        let embedded = match element.value().name() {
            "img" => image(element, base),
            "video" => video(element, base),
            "picture" => image(element.descendent_elements().find(|inner| inner.value().name() == "img")?, base),
            // Each `source` reads all the others, so without this their number would count squared.
            "source" if element.prev_siblings().nth(2 * VARIANTS).is_some() => return None,
            "source" => return Self::of(parent(element, "video").or_else(|| parent(element, "picture"))?, base),
            _ => return None,
        };
        (!embedded.variants.is_empty()).then_some(embedded)
    }

    pub(crate) fn into_file(mut self) -> Option<File> {
        self.variants.sort_by_key(|(rank, _)| Reverse(*rank));
        let file = File::first_of(self.kind, self.variants.into_iter().map(|(_, url)| Some(url)))?;
        Some(File { alt: self.alt, poster: self.poster, ..file })
    }
}

/// A CSS selector of our own, parsed once.
macro_rules! css {
    ($selector:literal) => {{
        static PARSED: std::sync::LazyLock<scraper::Selector> =
            std::sync::LazyLock::new(|| scraper::Selector::parse($selector).expect("a valid selector"));
        &*PARSED
    }};
}
pub(crate) use css;

/// What the links of the document at `url` are relative to.
pub(crate) fn base(document: &Html, url: &Url) -> Url {
    let declared = document.select(css!("base")).next().and_then(|base| base.attr("href"));
    declared.and_then(|link| resolve(url, link)).unwrap_or_else(|| url.clone())
}

pub(crate) fn parent<'a>(element: ElementRef<'a>, name: &str) -> Option<ElementRef<'a>> {
    element.parent().and_then(ElementRef::wrap).filter(|parent| parent.value().name() == name)
}

pub(crate) fn pixels(element: ElementRef, side: &str) -> Option<u32> {
    element.attr(side)?.trim().trim_end_matches("px").parse().ok()
}

fn address(element: ElementRef, base: &Url) -> Option<Url> {
    SOURCES.iter().find_map(|name| resolve(base, element.attr(name)?))
}

fn image(img: ElementRef, base: &Url) -> Embedded {
    let width = pixels(img, "width");
    // A `picture` lists its sources before its `img`.
    let before = img.prev_siblings().filter_map(ElementRef::wrap).take_while(|other| other.value().name() == "source");
    let sources = parent(img, "picture").map(|_| before).into_iter().flatten();
    let sets = std::iter::once(img).chain(sources).filter_map(|set| SOURCE_SETS.iter().find_map(|name| set.attr(name)));
    let unit = width.unwrap_or(1000);
    let mut variants: Vec<_> = sets
        .flat_map(source_set)
        .take(VARIANTS)
        .filter_map(|(link, size)| Some((rank(size, unit), resolve(base, link)?)))
        .collect();
    let plain = width.unwrap_or(if variants.is_empty() { ORIGINAL } else { 0 });
    variants.extend(address(img, base).map(|url| (plain, url)));
    variants.extend(img.attr("data-orig-file").and_then(|link| resolve(base, link)).map(|url| (ORIGINAL, url)));
    // Comics keep a second joke in `title`, and often only the comic's name in `alt`.
    let alt = ["title", "alt"].iter().filter_map(|name| text::non_blank(img.attr(name)?)).max_by_key(String::len);
    Embedded { alt, ..Embedded::new(ContentType::Image, variants) }
}

fn video(video: ElementRef, base: &Url) -> Embedded {
    let sources = video.child_elements().filter(|child| child.value().name() == "source");
    let variants = std::iter::once(video).chain(sources).take(VARIANTS).filter_map(|source| {
        let url = address(source, base)?;
        let is_playlist = matches!(media::extension(&url).as_str(), "m3u8" | "mpd");
        let is_usable = source.attr("type").is_none_or(|mime| media::by_type(mime, &url).is_some());
        (is_usable && !is_playlist).then_some((ORIGINAL, url))
    });
    let poster = video.attr("poster").and_then(|link| resolve(base, link));
    Embedded { poster, ..Embedded::new(ContentType::Video, variants.collect()) }
}

/// Splits a `srcset` into links and sizes. A link may hold commas, and only white space ends it.
fn source_set(mut rest: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let entry = rest.trim_start_matches(|c: char| c == ',' || c.is_ascii_whitespace());
        let (link, after) = entry.split_once(|c: char| c.is_ascii_whitespace()).unwrap_or((entry, ""));
        let size;
        (size, rest) = if link.ends_with(',') { ("", after) } else { after.split_once(',').unwrap_or((after, "")) };
        (!link.is_empty()).then(|| (link.trim_end_matches(','), size.trim()))
    })
}

/// `unit` is the width at a density of `1x`.
fn rank(size: &str, unit: u32) -> u32 {
    let width = size.strip_suffix('w').and_then(|width| width.parse().ok());
    let density = size.strip_suffix('x').and_then(|density| density.parse().ok()).unwrap_or(1.0);
    width.unwrap_or((f64::from(unit) * density) as u32)
}
