//! One value of a page: `"selector"`, `"selector @attribute"`, or `{ select = "…", pattern = "…" }`.

use bowerbird_model::ContentType;
use regex::Regex;
use scraper::{ElementRef, Selector};
use serde_json::Value;
use url::Url;

use crate::{
    File,
    config::{KeyError, Keys},
    read::{embedded::Embedded, limits::ENTRY_LIST, media, resolve, text},
};

pub(super) struct Field {
    /// `None` is the item itself.
    selector: Option<Selector>,
    attribute: Option<String>,
    pattern: Option<Regex>,
    /// What stands between several values in one text.
    split: Option<Regex>,
}

pub(super) fn selector(text: &str) -> Result<Selector, String> {
    Selector::parse(text).map_err(|_| format!("`{text}` is not a valid CSS selector"))
}

/// `false` takes a preset's key away.
pub(super) fn is_off(keys: &Keys, key: &str) -> bool {
    keys.raw(key) == Some(&Value::Bool(false))
}

impl Field {
    pub(super) fn read(keys: &Keys, key: &str) -> Result<Option<Self>, KeyError> {
        if is_off(keys, key) {
            return Ok(None);
        }
        let Ok(Some(table)) = keys.table(key) else { return keys.parsed(key, Self::parse) };
        table.allow(&["select", "pattern", "split"])?;
        let field = table.parsed("select", Self::parse)?.ok_or_else(|| table.missing("select"))?;
        Ok(Some(Self {
            pattern: table.parsed("pattern", Regex::new)?,
            split: table.parsed("split", Regex::new)?,
            ..field
        }))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c));
        let (css, attribute) = match text.trim().rsplit_once('@') {
            Some((css, name)) if is_name(name) => (css.trim(), Some(name.to_ascii_lowercase())),
            _ => (text.trim(), None),
        };
        let selector = if css.is_empty() && attribute.is_some() { None } else { Some(selector(css)?) };
        Ok(Self { selector, attribute, pattern: None, split: None })
    }

    /// The item itself can match too.
    fn elements<'a>(&'a self, item: ElementRef<'a>) -> impl Iterator<Item = ElementRef<'a>> {
        let matches_itself = self.selector.as_ref().is_none_or(|css| css.matches_with_scope(&item, Some(item)));
        matches_itself
            .then_some(item)
            .into_iter()
            .chain(self.selector.iter().flat_map(move |css| item.select(css)))
            .take(ENTRY_LIST)
    }

    /// `usual` names the attributes to try before the element's text, when the field names none.
    fn value(&self, element: ElementRef, usual: &[&str]) -> Option<String> {
        let whole = match &self.attribute {
            Some(name) => text::tidy(element.attr(name)?),
            None => {
                usual.iter().find_map(|name| element.attr(name)).map_or_else(|| text::of_element(element), text::tidy)
            }
        };
        let Some(pattern) = &self.pattern else { return Some(whole) };
        let groups = pattern.captures(&whole)?;
        Some(groups.get(1).or_else(|| groups.get(0))?.as_str().trim().to_owned())
    }

    fn address(&self, element: ElementRef, base: &Url) -> Option<Url> {
        const USUAL: [&str; 3] = ["href", "src", "content"];
        // An element's text is an address only where a pattern cuts one out.
        let is_meant = self.attribute.is_some() || self.pattern.is_some();
        let has_address = is_meant || USUAL.iter().any(|name| element.attr(name).is_some());
        resolve(base, &self.value(element, &USUAL).filter(|_| has_address)?)
    }

    pub(super) fn is_in(&self, item: ElementRef) -> bool {
        self.elements(item).any(|element| self.value(element, &[]).is_some())
    }

    pub(super) fn texts<'a>(&'a self, item: ElementRef<'a>) -> impl Iterator<Item = String> {
        let values = self.elements(item).filter_map(|element| self.value(element, &["datetime", "content"]));
        let parts = values.flat_map(|value| match &self.split {
            Some(split) => split.split(&value).take(ENTRY_LIST).map(|part| part.trim().to_owned()).collect(),
            None => vec![value],
        });
        parts.filter(|part| !part.is_empty()).take(ENTRY_LIST)
    }

    pub(super) fn url(&self, item: ElementRef, base: &Url) -> Option<Url> {
        self.elements(item).find_map(|element| self.address(element, base))
    }

    pub(super) fn files<'a>(&'a self, item: ElementRef<'a>, base: &'a Url) -> impl Iterator<Item = File> {
        self.elements(item).filter_map(|element| {
            let is_media = matches!(element.value().name(), "img" | "picture" | "video" | "source");
            if is_media && self.attribute.is_none() && self.pattern.is_none() {
                return Embedded::of(element, base)?.into_file();
            }
            let url = self.address(element, base)?;
            Some(media::linked(&url).unwrap_or_else(|| File::new(ContentType::Image, url)))
        })
    }
}
