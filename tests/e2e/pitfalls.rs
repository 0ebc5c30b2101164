//! Habits of particular sites that take the whole pipeline to get right.

use std::{fs, process::Command};

use crate::{harness::*, stage::Stage};

#[tokio::test]
async fn pinterest_refuses_wrong_guesses_and_the_best_size_that_exists_is_stored() {
    let stage = Stage::start().await;
    let best = |n: u64| if n.is_multiple_of(2) { format!("/originals/{n}.webp") } else { format!("/736x/{n}.jpg") };
    let mut pins = String::new();
    for n in 0..10 {
        let guesses = ["jpg", "png", "gif", "webp"].map(|extension| format!("/originals/{n}.{extension}"));
        for guess in guesses.into_iter().chain([format!("/1200x/{n}.jpg")]) {
            stage.reply(&guess, "403 Forbidden", "<Error><Code>AccessDenied</Code></Error>");
        }
        stage.serve(&best(n), File::Swatch(n).bytes());
        stage.serve(&format!("/236x/{n}.jpg"), File::Swatch(100 + n).bytes());
        pins +=
            &format!("<item><link>/pin/{n}/</link><description>&lt;img src='/236x/{n}.jpg'&gt;</description></item>");
    }
    stage.serve("/ann/cats.rss", format!("<rss><channel>{pins}</channel></rss>"));
    let install = Install::new(&stage.source("pins", "type = 'pinterest'\nurl = 'pinterest.com/ann/cats'"));
    install.crawl().await;
    let feed = install.feed().await;
    assert_eq!(feed.len(), 10);
    for pin in &feed {
        let expected = best(text(&pin["rawId"]).parse().unwrap());
        assert_eq!(pin["media"][0]["originUrl"], format!("{}{expected}", stage.origin));
    }
    assert_eq!(stage.asked().len(), 1 + 5 * 4 + 5 * 6, "a refusal is not asked for again");
}

#[tokio::test]
async fn a_telegram_file_that_expired_comes_from_its_new_address() {
    let stage = Stage::start().await;
    let list_as = |file: &str| {
        let photo = format!("<a class='tgme_widget_message_photo_wrap' style='background-image:url({file})'></a>");
        stage.serve("/s/fun", format!("<div class='tgme_widget_message' data-post='fun/1'>{photo}</div>"));
    };
    let install = Install::new(&stage.source("channel", "type = 'telegram'\nurl = 't.me/fun'"));
    list_as("/file/old.jpg");
    install.run("crawl --once").await;
    assert_eq!(install.source("channel").await["failedCount"], 1);

    list_as("/file/new.jpg");
    stage.serve("/file/new.jpg", File::Swatch(1).bytes());
    install.crawl().await;
    let [post] = &install.feed().await[..] else { panic!("not one post") };
    assert_says(text(&post["media"][0]["originUrl"]), "/file/new.jpg");
    assert_eq!(install.source("channel").await["failedCount"], 0);
}

#[tokio::test]
async fn a_mastodon_boost_and_its_original_are_one_post_under_both_sources() {
    let stage = Stage::start().await;
    let original = json!({
        "id": "1", "uri": "https://home.test/s/1", "content": "<p>Look</p>", "account": { "acct": "ann" },
        "media_attachments": [{ "type": "image", "url": format!("{}/a.jpg", stage.origin) }],
    });
    let boost =
        json!({ "id": "2", "uri": "https://m.test/2/activity", "account": { "acct": "bob" }, "reblog": original });
    stage.serve("/a.jpg", File::Swatch(1).bytes());
    stage.serve("/api/v1/timelines/tag/fun", json!([original]).to_string());
    stage.serve("/api/v1/accounts/lookup", r#"{"id": "9"}"#);
    stage.serve("/api/v1/accounts/9/statuses", json!([boost]).to_string());
    let source = |id, path| stage.source(id, &format!("type = 'mastodon'\nurl = 'https://m.test/{path}'"));
    let install = Install::new(&(source("tag", "tags/fun") + &source("bob", "@bob")));
    install.crawl().await;
    let node = install.start("serve").await;
    let feed = node.feed().await;
    assert_eq!(json!([feed.len(), feed[0]["author"], feed[0]["title"]]), json!([1, "ann", "Look"]));
    for id in ["tag", "bob"] {
        assert_eq!(node.walk(&format!("source={id}")).await, feed);
    }
}

#[tokio::test]
async fn a_cloudflare_challenge_is_named_and_not_retried() {
    let stage = Stage::start().await;
    stage.reply("/v1/tag-posts/tag/fun/type/fresh", "403 Forbidden\r\ncf-mitigated: challenge", "<p>One moment</p>");
    let install = Install::new(&stage.source("gag", "type = 'ngag_tag'\ntag = 'fun'"));
    install.run("crawl --once").await.exits(1);
    assert_says(text(&install.source("gag").await["lastError"]), "Cloudflare challenge");
    assert_eq!(stage.asked().len(), 1);
}

#[tokio::test]
async fn reddit_without_a_key_says_what_to_do_and_is_not_retried() {
    let stage = Stage::start().await;
    stage.reply("/r/fun/new.json", "403 Forbidden", "<p>No</p>");
    let install = Install::new(&stage.source("reddit", "type = 'reddit'\nsubreddits = ['fun']"));
    install.run("crawl --once").await.exits(1);
    assert_says(text(&install.source("reddit").await["lastError"]), "`client_id` and `secret`, or read the Arctic");
    assert_eq!(stage.asked().len(), 1);
}

#[tokio::test]
#[ignore = "needs ffmpeg"]
async fn a_reddit_video_is_stored_with_the_sound_that_its_playlist_names() {
    let stage = Stage::start().await;
    let install = Install::new(&stage.source("reddit", "type = 'reddit'\nsubreddits = ['fun']"));
    let install = install.with("PATH", std::env::var("PATH").unwrap());
    for (name, signal) in [("picture.mp4", "testsrc=d=1:s=64x64"), ("NOVEL.mp4", "sine=d=1")] {
        let options = ["-nostdin", "-v", "error", "-f", "lavfi", "-i", signal];
        assert!(Command::new("ffmpeg").args(options).arg(install.path(name)).status().unwrap().success());
        stage.serve(&format!("/v/{name}"), fs::read(install.path(name)).unwrap());
    }
    let sound = "<AdaptationSet contentType='audio'><Representation><BaseURL>NOVEL.mp4</BaseURL></Representation>";
    stage.serve("/v/list.mpd", format!("<MPD><Period>{sound}</AdaptationSet></Period></MPD>"));
    let at = |name| format!("{}/v/{name}", stage.origin);
    let video = json!({ "fallback_url": at("picture.mp4"), "dash_url": at("list.mpd") });
    let post = json!({ "kind": "t3", "data": { "id": "a", "media": { "reddit_video": video } } });
    stage.serve("/r/fun/new.json", json!({ "data": { "children": [post] } }).to_string());
    install.crawl().await;

    let stored = install.stored_file(&install.feed().await[0]).unwrap();
    let both_tracks = ["-nostdin", "-v", "error", "-map", "0:v", "-map", "0:a", "-f", "null", "-"];
    assert!(Command::new("ffmpeg").arg("-i").arg(stored).args(both_tracks).status().unwrap().success());
}

/// A feed with one picture, which has these addresses, the largest first.
fn feed_of_one(stage: &Stage, addresses: &[String]) -> Install {
    let sizes = addresses.iter().zip([900, 90]).map(|(url, width)| format!("{url} {width}w"));
    let picture = format!("<img srcset='{}'>", Vec::from_iter(sizes).join(", "));
    let item = json!({ "id": 1, "url": "https://comics.test/strip/1?key=x", "content_html": picture });
    stage.serve("/feed", json!({ "items": [item] }).to_string());
    Install::new(&stage.source("feed", "type = 'feed'\nurl = 'https://comics.test/feed'"))
        .with("ALLOW_PRIVATE_HOSTS", true)
}

#[tokio::test]
async fn a_host_that_wants_a_referer_is_told_the_site() {
    let (stage, short, host) = (Stage::start().await, Stage::start().await, Stage::start().await);
    short.reply("/a.jpg", &format!("302 Found\r\nlocation: {}/a.jpg", host.origin), "");
    host.serve("/a.jpg", File::Swatch(1).bytes());
    host.require("referer: https://comics.test/");
    let install = feed_of_one(&stage, &[format!("{}/a.jpg", short.origin)]);
    install.crawl().await;
    let stored = install.stored_file(&install.feed().await[0]).unwrap();
    fs::remove_file(&stored).unwrap();
    install.run("verify --repair").await.exits(0);
    assert!(stored.exists());
}

#[tokio::test]
async fn a_host_that_limits_our_rate_for_good_gives_way_to_the_next() {
    let (stage, host) = (Stage::start().await, Stage::start().await);
    host.reply("/a.jpg", "429 Too Many Requests\r\nretry-after: 3600", "");
    stage.serve("/small.jpg", File::Swatch(1).bytes());
    let install = feed_of_one(&stage, &[format!("{}/a.jpg", host.origin), format!("{}/small.jpg", stage.origin)]);
    install.run("crawl --once").await;
    assert_eq!(install.feed().await.len(), 0, "one refusal is no reason to settle for less");
    install.crawl().await;
    assert_says(text(&install.feed().await[0]["media"][0]["originUrl"]), "/small.jpg");
    assert_eq!(host.asked().len(), 2);
}
