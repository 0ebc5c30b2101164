//! Any site that gallery-dl knows. The crawler runs the program, and hands its lines over as a reply.

mod listing;

use std::path::PathBuf;

use url::Url;

pub use self::listing::PostStarts;
use super::BuildResult;
use crate::{Reply, Request, Site, SiteError, Step, config::Keys};

pub(super) const KEYS: &[&str] = &["url", "config", "user_agent", "timeout", "whole"];

/// How gallery-dl is to be run for a source.
#[derive(Clone, Debug)]
pub struct GalleryDl {
    /// As gallery-dl takes it: `home`, perhaps behind a prefix such as `Danbooru:`.
    pub address: String,
    pub home: Url,
    pub config: Option<PathBuf>,
    pub user_agent: Option<String>,
    /// For a page of posts, or for one download.
    pub timeout: std::time::Duration,
    /// New posts may stand anywhere in the listing.
    pub whole: bool,
}

/// Splits `Danbooru:https://host/posts` into its prefix, which may be empty, and the web address.
pub(crate) fn split_prefix(text: &str) -> Result<(&str, Url), String> {
    let text = text.trim();
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
    };
    let prefix = text.split_once(':').filter(|(name, rest)| is_name(name) && rest.starts_with("http"));
    let (prefix, address) = text.split_at(prefix.map_or(0, |(name, _)| name.len() + 1));
    if Url::parse(address).is_ok_and(|url| !url.username().is_empty() || url.password().is_some()) {
        return Err("must hold no login; put that into the file that `config` names".into());
    }
    Ok((prefix, Keys::web_address(address)?))
}

pub(super) fn build(keys: &Keys) -> BuildResult {
    if keys.raw("base_url").is_some() {
        return Err(keys.error("base_url", "does not work with gallery-dl, which chooses its own requests"));
    }
    let address =
        keys.parsed("url", |text| split_prefix(text).map(|(prefix, home)| (format!("{prefix}{home}"), home)))?;
    let (address, home) = address.ok_or_else(|| keys.missing("url"))?;
    Ok(Box::new(GalleryDl {
        address,
        home,
        config: keys.text("config")?.map(PathBuf::from),
        user_agent: keys.text("user_agent")?,
        timeout: keys.duration("timeout")?.unwrap_or(std::time::Duration::from_secs(300)),
        whole: keys.flag("whole")?.unwrap_or(false),
    }))
}

impl Site for GalleryDl {
    fn request(&self, _cursor: Option<&str>) -> Result<Request, SiteError> {
        Ok(self.home.clone().into())
    }

    /// The crawler knows whether there is a next page.
    fn read(&self, _cursor: Option<&str>, reply: &Reply) -> Result<Step, SiteError> {
        listing::read(&reply.body, &self.home).into_step()
    }

    fn homes(&self) -> Vec<Url> {
        vec![self.home.clone()]
    }

    fn gallery_dl(&self) -> Option<&GalleryDl> {
        Some(self)
    }
}
