use std::process::{Command, Stdio};

use crate::server::Server;

const MARKUP: &str = "<script>alert(1)</script> & ]]> \u{1}\"q\"";

async fn server() -> (Server, String) {
    let server = Server::start().await;
    server.add("older", |post| post.published = 1).await;
    let post = server
        .add("a", |post| {
            (post.title, post.description, post.media[0].alt) = (MARKUP.into(), MARKUP.into(), Some(MARKUP.into()))
        })
        .await;
    let url = format!("{}/media/{}", server.base, post.media[0].file);
    (server, url)
}

#[tokio::test]
async fn json_feed_keeps_text_as_text_and_pages() {
    let (server, url) = server().await;
    let feed = server.json("/feed.json?count=1&source=main").await;
    let item = &feed["items"][0];
    assert_eq!((&item["title"], &item["image"]), (&MARKUP.into(), &url.into()));
    assert!(!item["content_html"].as_str().unwrap().contains("<script"));
    let next = feed["next_url"].as_str().unwrap().strip_prefix(&server.base).unwrap();
    assert!(next.starts_with("/feed.json?count=1&source=main&after="));
    assert_eq!(server.titles(next).await, "older");
}

#[tokio::test]
#[ignore = "needs Python's feedparser"]
async fn a_real_reader_parses_the_rss_with_its_pictures() {
    let (server, url) = server().await;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, server.get("/feed.rss").send().await.unwrap().bytes().await.unwrap()).unwrap();
    let script = "import feedparser, html, json, sys\n\
                  feed = feedparser.parse(sys.argv[1], sanitize_html=False)\n\
                  first = feed.entries[0]\n\
                  print(json.dumps([bool(feed.bozo), len(feed.entries), first.enclosures[0].href, first.media_content[0]['url'], \
                  html.unescape(first.title), '<script' in first.title + first.summary]))";
    let parsed =
        Command::new("python3").args(["-c", script]).arg(file.path()).stderr(Stdio::inherit()).output().unwrap();
    let parsed: serde_json::Value = serde_json::from_slice(&parsed.stdout).unwrap();
    assert_eq!(parsed, serde_json::json!([false, 2, url, url, MARKUP.replace('\u{1}', ""), false]));
}
