//! The sources file and the adapters, through the crate's interface. Every sample is made up.

mod addresses;
mod bluesky;
mod config;
mod feed;
mod gallery_dl;
mod html;
mod lemmy;
mod limits;
mod mastodon;
mod ninegag;
mod pinterest;
mod reddit;
mod secrets;
mod telegram;

use bowerbird_sources::{Cause, Definition, Item, Page, Reply, SiteError, Source, Step, parse};
use http::{HeaderMap, StatusCode};
use url::Url;

fn define(keys: &str) -> Definition {
    parse(&format!("[[source]]\nid = 'test'\n{keys}"), "s.toml").unwrap().remove(0)
}

fn open(keys: &str) -> Source {
    define(keys).open(&|name| (name == "TOKEN").then(|| "hush-hush/42".to_owned())).unwrap()
}

fn reply(url: Url, status: u16, body: impl Into<Vec<u8>>) -> Reply {
    Reply { url, status: StatusCode::from_u16(status).unwrap(), headers: HeaderMap::new(), body: body.into() }
}

fn url(source: &Source, cursor: Option<&str>) -> String {
    source.site.request(cursor).unwrap().url.into()
}

/// Answers the source's next request.
fn answer(source: &Source, cursor: Option<&str>, status: u16, body: impl Into<Vec<u8>>) -> Result<Step, SiteError> {
    source.site.read(cursor, &reply(source.site.request(cursor)?.url, status, body))
}

#[track_caller]
fn page(source: &Source, cursor: Option<&str>, body: impl Into<Vec<u8>>) -> Page {
    match answer(source, cursor, 200, body).unwrap() {
        Step::Page(page) => page,
        Step::Again => panic!("no page yet"),
    }
}

#[track_caller]
fn check_error(source: &Source, status: u16, body: &str, cause: Cause, part: &str) {
    let error = answer(source, None, status, body).unwrap_err();
    assert_eq!(error.cause, cause, "{error}");
    assert!(error.message.contains(part), "{error}");
}

/// Ids are stored, so these names can never change.
#[track_caller]
fn check_id(item: &Item, site: &str, key: &str) {
    assert_eq!(item.id, bowerbird_model::PostId::new(site, key));
}

/// Each file's first candidate.
fn files(item: &Item) -> Vec<&str> {
    item.files.iter().map(|file| file.candidates[0].as_str()).collect()
}
