//! What every test needs: sites, an installation that crawls them, and ways to wait and compare.

mod install;
mod node;
mod servers;

use std::time::{Duration, Instant};

use bowerbird_model::FileHash;
pub(crate) use bowerbird_sandbox::{Edit, Fault, File, Kind, Post, Site, Target};
pub(crate) use install::{Install, files_below};
pub(crate) use node::Node;
pub(crate) use serde_json::{Value, json};
pub(crate) use servers::{OWN_SECRET_KEY, Server, client, free_port, service};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

/// A site with this many posts, ten to a page.
pub(crate) async fn site(kind: Kind, posts: usize) -> Site {
    let site = Site::start(kind).await.unwrap();
    site.publish_many(posts);
    site
}

pub(crate) async fn one_site_of_each_kind(posts: usize) -> Vec<Site> {
    let mut sites = Vec::new();
    for kind in Kind::ALL {
        sites.push(site(kind, posts).await);
    }
    sites
}

pub(crate) fn posts_of(sites: &[Site]) -> Vec<Post> {
    sites.iter().flat_map(Site::posts).collect()
}

pub(crate) async fn until(what: &str, condition: impl AsyncFnMut() -> bool) {
    within(PATIENCE, what, condition).await
}

pub(crate) async fn within(timeout: Duration, what: &str, mut condition: impl AsyncFnMut() -> bool) {
    let start = Instant::now();
    while !condition().await {
        assert!(start.elapsed() < timeout, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(15)).await;
    }
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

/// The item of a feed, or of a list of failed downloads, that stands for this post.
#[track_caller]
pub(crate) fn item<'a>(items: &'a [Value], post: &Post) -> &'a Value {
    items.iter().find(|item| item["title"] == post.title).unwrap_or_else(|| panic!("{} is not listed", post.title))
}

/// The feed has exactly these posts, each once, with their files in order.
#[track_caller]
pub(crate) fn assert_holds(feed: &[Value], posts: &[Post]) {
    let missing = posts.iter().filter(|post| feed.iter().all(|item| item["title"] != post.title));
    let missing: Vec<&str> = missing.map(|post| post.title.as_str()).collect();
    assert!(missing.is_empty(), "the feed lacks {} of {} posts: {missing:?}", missing.len(), posts.len());
    assert_eq!(feed.len(), posts.len(), "the feed has too many posts");
    for post in posts {
        let stored: Vec<&str> = list(&item(feed, post)["media"]).iter().map(|media| text(&media["hash"])).collect();
        let served: Vec<String> = post.files.iter().map(|file| FileHash::of(file.bytes()).to_string()).collect();
        assert_eq!(stored, served, "the files of {}", post.title);
    }
}

#[track_caller]
pub(crate) fn assert_says(message: &str, words: &str) {
    assert!(message.to_lowercase().contains(&words.to_lowercase()), "expected `{words}` in: {message}");
}
