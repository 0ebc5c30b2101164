//! Keeps the secret parts of a source's own URL out of everything that is stored.
//!
//! Sites echo them in `next` links, and relative links inherit them.

use std::path::Path;

use url::Url;

use super::secrets::Secrets;
use crate::{GalleryDl, Item, PageKind, Reply, Request, Site, SiteError, Step, read::percent_decoded};

/// A shorter value, such as `cats` or `1`, turns up in other addresses by chance.
const DISTINCTIVE_LENGTH: usize = 8;

/// The path segments and query parameters of `url` that came from the environment's `values`.
pub(super) fn secret_parts(url: &Url, values: &[String]) -> Vec<String> {
    let from_variable = |part: &&str| {
        let part = percent_decoded(part);
        let overlaps = |value: String| part.contains(&value) || value.contains(&part);
        !part.is_empty() && values.iter().map(|value| percent_decoded(value)).any(overlaps)
    };
    let pairs = url.query().unwrap_or_default().split('&').filter(from_variable);
    let pair_values = pairs.clone().filter_map(|pair| Some(pair.split_once('=')?.1));
    let alone = url.path().split('/').filter(from_variable).chain(pair_values);
    pairs.chain(alone.filter(|part| part.len() >= DISTINCTIVE_LENGTH)).map(str::to_owned).collect()
}

pub(super) struct Redacted {
    pub site: Box<dyn Site>,
    pub secrets: Secrets,
}

impl Redacted {
    /// Drops secret query parameters. Gives `None` if a secret is left in the path, since the address would be stored.
    fn clean_url(&self, mut url: Url) -> Option<Url> {
        if let Some(query) = url.query().filter(|query| self.secrets.occur_in(query)) {
            let kept = query.split('&').filter(|pair| !self.secrets.occur_in(pair)).collect::<Vec<_>>().join("&");
            url.set_query(Some(kept.as_str()).filter(|kept| !kept.is_empty()));
        }
        (!self.secrets.occur_in(&url[url::Position::BeforePath..])).then_some(url)
    }

    fn clean(&self, item: &mut Item) -> Result<(), SiteError> {
        let texts = [&mut item.raw_id, &mut item.title, &mut item.description, &mut item.author];
        let texts = texts.into_iter().chain(&mut item.tags).chain(&mut item.unread_date);
        texts.for_each(|text| *text = self.secrets.hide(text));
        let clean = |url: &mut Option<Url>| *url = url.take().and_then(|url| self.clean_url(url));
        let had_detail = item.detail.is_some();
        clean(&mut item.permalink);
        clean(&mut item.detail);
        for file in &mut item.files {
            clean(&mut file.poster);
            clean(&mut file.audio);
            file.candidates = file.candidates.drain(..).filter_map(|url| self.clean_url(url)).collect();
        }
        let lost_detail = had_detail && item.detail.is_none() && item.files.is_empty();
        if lost_detail || item.files.iter().any(|file| file.candidates.is_empty()) {
            return Err(SiteError::unreadable(format!(
                "the files of {} have a part of the source's URL in their path that comes from a variable, and \
                 secrets are never stored; if that part is no secret, write it into the sources file",
                item.raw_id
            )));
        }
        Ok(())
    }
}

impl Site for Redacted {
    fn request(&self, cursor: Option<&str>) -> Result<Request, SiteError> {
        self.site.request(cursor.map(|cursor| self.secrets.restore(cursor)).as_deref())
    }

    fn read(&self, cursor: Option<&str>, reply: &Reply) -> Result<Step, SiteError> {
        let restored = cursor.map(|cursor| self.secrets.restore(cursor));
        let Step::Page(mut page) = self.site.read(restored.as_deref(), reply)? else { return Ok(Step::Again) };
        page.next = page.next.map(|next| self.secrets.to_placeholders(&next));
        page.items.retain_mut(|item| self.clean(item).map_err(|error| page.unreadable.push(error.message)).is_ok());
        page.into_step()
    }

    fn read_detail(&self, item: &mut Item, reply: &Reply) -> Result<(), SiteError> {
        let mut completed = item.clone();
        self.site.read_detail(&mut completed, reply)?;
        self.clean(&mut completed)?;
        *item = completed;
        Ok(())
    }

    fn homes(&self) -> Vec<Url> {
        self.site.homes()
    }

    fn pace(&self) -> f64 {
        self.site.pace()
    }

    fn obeys_robots(&self, page: PageKind) -> bool {
        self.site.obeys_robots(page)
    }

    fn folder(&self) -> Option<&Path> {
        self.site.folder()
    }

    fn gallery_dl(&self) -> Option<&GalleryDl> {
        self.site.gallery_dl()
    }
}
