//! A pin's file, from the address that a member has typed.

use std::sync::Arc;

use bowerbird_media::Analyzer;
use bowerbird_sources::{Definition, preview_tags, web_address};
use bowerbird_store::{Staged, Staging};
use url::Url;

use super::{Fetcher, in_turn};
use crate::{
    blocking,
    download::{finish, receive, save_file},
    fault::{Fault, Kind},
    net::Lane,
};

/// A page's preview tags are in its head.
const HEAD_BYTES: usize = 1 << 20;

pub struct Picture {
    pub file: Staged,
    /// Of the page that showed it.
    pub title: Option<String>,
    pub address: Url,
}

impl Fetcher {
    /// The picture or video at an address, or the one that the page there offers to link previews.
    pub async fn picture(&self, typed: &str, staging: &Arc<Staging>, analyzer: &Analyzer) -> Result<Picture, Fault> {
        let address = web_address(typed).filter(|url| url.username().is_empty() && url.password().is_none());
        let address = address.ok_or_else(|| Kind::Unreadable.because("that is not a web address"))?;
        let keys = [("id", "pin"), ("type", "feed"), ("url", &address.origin().ascii_serialization())];
        let definition =
            Definition::restricted(keys.into_iter().map(|(key, value)| (key.into(), value.into())).collect());
        let client = &self.client(&definition.map_err(|error| Kind::Unreadable.because(error.message))?)?;
        let fetch = async {
            let transfer = client.send(address.clone().into(), Lane::Media).await?;
            if !transfer.is_page() {
                let file = finish(receive(transfer, staging, None).await?, &address, analyzer);
                return Ok(Picture { file: file.await?, title: None, address: address.clone() });
            }
            let page = transfer.into_reply(HEAD_BYTES).await?;
            let tags = blocking(move || preview_tags(&page)).await?;
            let mut fault = Kind::Unreadable.because("the page names no picture; use the picture's own address");
            for url in &tags.files {
                match save_file(client, url, Some(&address), staging, analyzer, None).await {
                    Ok(file) => return Ok(Picture { file, title: tags.title, address: address.clone() }),
                    Err(why) => fault = why,
                }
            }
            Err(fault)
        };
        in_turn(&self.picture_turns, fetch).await
    }
}
