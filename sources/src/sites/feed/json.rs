//! JSON Feed 1 and 1.1.

use std::{collections::HashMap, fmt};

use bowerbird_model::ContentType;
use jiff::tz::TimeZone;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use url::Url;

use super::{
    Document,
    pictures::{MediaSources, Shown},
};
use crate::{
    Item, Page, Reply, SiteError,
    read::{
        Json, date,
        embedded::{Embedded, ORIGINAL},
        json::Bounded,
        limits::{self, Exceeded},
        media, resolve, text,
    },
};

pub(super) fn read(reply: &Reply) -> Result<Document, SiteError> {
    let text = reply.json_text();
    // Each byte that is not UTF-8 has become three, and the parser may copy a string once more.
    if text.len() > reply.body.len() + limits::ENTRY_BYTES {
        return Err(reply.unexpected("is not a JSON Feed (it is not UTF-8)"));
    }
    let document = serde_json::Deserializer::from_str(&text).deserialize_map(FeedVisitor(&reply.url));
    document.map_err(|error| reply.unexpected(&format!("is not a JSON Feed ({error})")))
}

/// Reads the top level by hand, so that only one item at a time is held as a tree.
struct FeedVisitor<'a>(&'a Url);
struct ItemsVisitor<'a>(&'a Url);

impl<'de> Visitor<'de> for FeedVisitor<'_> {
    type Value = Document;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Document, A::Error> {
        let (mut page, mut next, mut author) = (None, None, None);
        let value = |map: &mut A| map.next_value_seed(Bounded(limits::ENTRY_NODES)).map(Result::unwrap_or_default);
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "items" => page = Some(map.next_value_seed(ItemsVisitor(self.0))?),
                "next_url" => next = text::non_blank(value(&mut map)?.string()),
                "author" | "authors" => author = name(&value(&mut map)?).or(author),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        let page = page.ok_or_else(|| serde::de::Error::missing_field("items"))?;
        Ok(Document { page: Page { next, ..page }, author: author.unwrap_or_default(), is_wordpress: false })
    }
}

impl<'de> DeserializeSeed<'de> for ItemsVisitor<'_> {
    type Value = Page;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for ItemsVisitor<'_> {
    type Value = Page;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of items")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut outcome = Ok(());
        let values = std::iter::from_fn(|| {
            list.next_element_seed(Bounded(limits::ENTRY_NODES)).map_err(|error| outcome = Err(error)).ok()?
        });
        let page = Page::of(values.map(|value| entry(&value.map_err(Exceeded::in_entry)?, self.0)), None);
        outcome?;
        // The page may have been full before the list ended.
        while list.next_element::<IgnoredAny>()?.is_some() {}
        Ok(page)
    }
}

/// Reads `author` or `authors`.
fn name(author: &Value) -> Option<String> {
    [author, &author["name"], &author[0]["name"]].into_iter().find_map(|name| text::non_blank(name.string()))
}

fn entry(item: &Value, feed: &Url) -> Result<Item, String> {
    let id = item["id"].as_number().map(ToString::to_string).or_else(|| text::non_blank(item["id"].string()));
    let id = id.ok_or("an item has no id")?;
    let permalink = resolve(feed, item["url"].string());
    let picture = |key| Some(Embedded::new(ContentType::Image, vec![(ORIGINAL, resolve(feed, item[key].string())?)]));
    let mut attached = attachments(item, feed);
    let has_video = attached.iter().any(|embedded| embedded.kind == ContentType::Video);
    let mut thumbnails: Vec<_> = picture("banner_image").into_iter().flat_map(|embedded| embedded.variants).collect();
    match picture("image") {
        Some(poster) if has_video => thumbnails = poster.variants,
        main => drop(attached.splice(0..0, main)),
    }
    let bodies = [item["content_html"].string().to_owned()];
    let sources = MediaSources { bodies: &bodies, attached, thumbnails, link: permalink.as_ref() };
    let Shown { files, words, is_thumbnail } =
        sources.read(permalink.as_ref().unwrap_or(feed)).map_err(Exceeded::in_entry)?;
    let dates = ["date_published", "date_modified"];
    let mut read = Item {
        title: text::tidy(item["title"].string()),
        description: ["summary", "content_text"]
            .iter()
            .find_map(|key| text::non_blank(item[key].string()))
            .unwrap_or(words),
        author: name(&item["authors"]).or_else(|| name(&item["author"])).unwrap_or_default(),
        tags: item["tags"].list().iter().filter_map(|tag| text::non_blank(tag.string())).collect(),
        detail: permalink.clone().filter(|_| is_thumbnail),
        permalink,
        files,
        ..Item::new("", id)
    };
    let dates = dates.iter().filter_map(|key| text::non_blank(item[key].string()));
    read.set_date(dates, |text| date::standard(text, &TimeZone::UTC));
    Ok(read)
}

/// By the JSON Feed standard, attachments with the same title are formats of the same file.
fn attachments(item: &Value, feed: &Url) -> Vec<Embedded> {
    let mut all: Vec<Embedded> = Vec::new();
    let mut titled = HashMap::new();
    for attachment in item["attachments"].list().iter().take(limits::ENTRY_LIST) {
        let Some(url) = resolve(feed, attachment["url"].string()) else { continue };
        let Some(kind) = media::by_type(attachment["mime_type"].string(), &url) else { continue };
        let title = text::non_blank(attachment["title"].string());
        let at = title
            .clone()
            .map_or(all.len(), |title| *titled.entry((title, kind == ContentType::Video)).or_insert(all.len()));
        if at == all.len() {
            all.push(Embedded { alt: title, ..Embedded::new(kind, Vec::new()) });
        }
        all[at].variants.push((attachment["size_in_bytes"].pixels().unwrap_or(ORIGINAL), url));
    }
    all
}
