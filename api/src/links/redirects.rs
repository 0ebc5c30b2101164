//! The hot links, ready to send.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Instant,
};

use bowerbird_people::links::Link;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use url::{Position, Url};
use warp::http::HeaderValue;

use crate::{cache::Cache, problem::Problem};

/// This is how soon an edit made on another node shows here.
const LIFETIME_SECONDS: u64 = 3;
const UNSENDABLE: &AsciiSet = &CONTROLS.add(b' ');

#[derive(Clone)]
pub(crate) struct Redirect {
    pub code: Arc<str>,
    pub location: HeaderValue,
    pub permanent: bool,
    expires: Option<i64>,
}

impl Redirect {
    fn new(link: Link) -> Option<Self> {
        let location = HeaderValue::from_str(&location(&link.target.url)?).ok()?;
        Some(Self { code: link.code.into(), location, permanent: link.target.permanent, expires: link.target.expires })
    }
}

/// The address as it was given, changed only where a header cannot carry it: an international host becomes Punycode,
/// and other such characters are percent-encoded.
fn location(url: &str) -> Option<String> {
    let host_start = url.find("://")? + 3;
    let (start, rest) =
        url.split_at(url[host_start..].find(['/', '?', '#', '\\']).map_or(url.len(), |end| host_start + end));
    let start =
        if start.is_ascii() { start.to_owned() } else { Url::parse(start).ok()?[..Position::BeforePath].to_owned() };
    Some(format!("{start}{}", utf8_percent_encode(rest, UNSENDABLE)))
}

pub(crate) struct Redirects {
    cache: Cache<Arc<str>, Redirect>,
    born: Instant,
    edits: AtomicU64,
}

impl Redirects {
    pub(crate) fn new() -> Self {
        Self { cache: Cache::new(16 << 20), born: Instant::now(), edits: AtomicU64::new(0) }
    }

    /// `read` runs only if the link is not at hand. Its future is large, so it is made only then.
    pub(crate) async fn get<F: Future<Output = Result<Link, Problem>>>(
        &self,
        code: &str,
        read: impl FnOnce() -> F,
    ) -> Result<Redirect, Problem> {
        let epoch = (self.born.elapsed().as_secs() / LIFETIME_SECONDS + self.edits.load(Ordering::SeqCst)) as i64;
        let live = |redirect: &Redirect| redirect.expires.is_none_or(|time| time > bowerbird_model::now());
        if let Some(redirect) = self.cache.get(epoch, code).filter(live) {
            return Ok(redirect);
        }
        let redirect =
            Redirect::new(Box::pin(read()).await?).ok_or_else(|| Problem::unavailable("a link's target is damaged"))?;
        self.cache.put(epoch, redirect.code.clone(), redirect.clone(), redirect.location.len());
        Ok(redirect)
    }

    pub(crate) fn clear(&self) {
        self.edits.fetch_add(1, Ordering::SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_changes_only_where_it_must() {
        for same in ["HTTP://Example.org:80", "https://a.example/x/../%7e%2F?b=%zz&a={1}|'#f%20", "https://a.example?"]
        {
            assert_eq!(location(same).unwrap(), same);
        }
        assert_eq!(
            location("https://bücher.example/ä b?q=猫%20#ü").unwrap(),
            "https://xn--bcher-kva.example/%C3%A4%20b?q=%E7%8C%AB%20#%C3%BC"
        );
    }
}
