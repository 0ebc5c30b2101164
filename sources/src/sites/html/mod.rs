//! Any site with a list of posts, read with CSS selectors.

mod field;
mod fields;

use scraper::{ElementRef, Selector};
use url::Url;

use self::field::{Field, selector};
pub(super) use self::fields::{Dates, Fields};
use super::BuildResult;
use crate::{
    Item, Page, PageKind, Reply, Request, Site, SiteError, Step,
    config::Keys,
    read::{Home, embedded::base},
};

pub(super) const KEYS: &[&str] =
    &["url", "item", "skip", "next", "fields", "detail", "date_format", "time_zone", "robots"];

struct HtmlSite {
    home: Home,
    item: Selector,
    skip: Option<Field>,
    next: Option<Field>,
    fields: Fields,
    detail: Option<Fields>,
    robots: bool,
}

pub(super) fn build(keys: &Keys) -> BuildResult {
    let home = Home::new(keys.url("url")?.ok_or_else(|| keys.missing("url"))?, keys)?;
    let item = keys.parsed("item", selector)?.ok_or_else(|| keys.missing("item"))?;
    let dates = Dates::read(keys)?;
    let listed = keys.table("fields")?.ok_or_else(|| keys.missing("fields"))?;
    let fields = Fields::read(&listed, &["id", "link"], dates.clone())?;
    let detail = if field::is_off(keys, "detail") { None } else { keys.table("detail")? };
    let detail = detail.map(|table| Fields::read(&table, &[], dates)).transpose()?;
    if detail.is_some() && !fields.has("link") {
        return Err(keys.error("detail", "needs `fields.link`, the address of each post's own page"));
    }
    if !fields.has("files") && !detail.as_ref().is_some_and(|detail| detail.has("files")) {
        return Err(listed.missing("files"));
    }
    let (skip, next) = (Field::read(keys, "skip")?, Field::read(keys, "next")?);
    Ok(Box::new(HtmlSite { home, item, skip, next, fields, detail, robots: keys.flag("robots")?.unwrap_or(true) }))
}

impl HtmlSite {
    fn item(&self, element: ElementRef, base: &Url) -> Result<Item, String> {
        let link = self.fields.get("link").and_then(|link| link.url(element, base));
        let mut item = Item::new("", "");
        self.fields.fill(&mut item, element, base, &self.home);
        let key = match self.fields.get("id") {
            Some(id) => id.texts(element).next().ok_or("`fields.id` matches nothing in an item")?,
            None => {
                let address = link.as_ref().or_else(|| item.files.first()?.candidates.first());
                self.home.key(address.ok_or("an item has neither a link nor a file")?).to_owned()
            }
        };
        let needs_detail = self.detail.as_ref().is_some_and(|detail| detail.has("files") || !item.files.is_empty());
        let detail = link.clone().filter(|_| needs_detail).map(|link| self.home.route(link));
        let Item { id, raw_id, .. } = Item::new(self.home.host(), key);
        Ok(Item { id, raw_id, permalink: link, detail, ..item })
    }
}

impl Site for HtmlSite {
    fn request(&self, cursor: Option<&str>) -> Result<Request, SiteError> {
        self.home.page(cursor)
    }

    fn read(&self, cursor: Option<&str>, reply: &Reply) -> Result<Step, SiteError> {
        reply.check_status()?;
        let document = reply.html()?;
        let base = base(&document, &reply.url);
        let mut elements = document.select(&self.item).peekable();
        if elements.peek().is_none() {
            return match cursor {
                None => Err(reply.unexpected("has nothing that matches `item`")),
                Some(_) => reply.block_page().map_or(Ok(Step::Page(Page::default())), Err),
            };
        }
        let posts = elements.filter(|element| !self.skip.as_ref().is_some_and(|skip| skip.is_in(*element)));
        let next = self.next.as_ref().and_then(|next| next.url(document.root_element(), &base));
        let next = next.filter(|next| *next != reply.url).map(String::from);
        let page = Page::of(posts.map(|element| self.item(element, &base)), next);
        let is_bare = |item: &Item| item.files.is_empty() && item.detail.is_none();
        if cursor.is_none() && page.unreadable.is_empty() && page.items.iter().all(is_bare) {
            return Err(reply.unexpected("has no item with a match for `fields.files`, or `skip` matches them all"));
        }
        page.into_step()
    }

    fn read_detail(&self, item: &mut Item, reply: &Reply) -> Result<(), SiteError> {
        let Some(detail) = &self.detail else { return Ok(()) };
        let document = reply.html()?;
        let found = detail.fill(item, document.root_element(), &base(&document, &reply.url), &self.home);
        match found {
            false if item.files.is_empty() => Err(reply.unexpected("has nothing that matches `detail`")),
            _ => Ok(()),
        }
    }

    fn homes(&self) -> Vec<Url> {
        vec![self.home.start()]
    }

    fn obeys_robots(&self, _page: PageKind) -> bool {
        self.robots
    }
}
