//! A download that fails spares the rest of its page, is listed with its cause, and is tried again.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::{harness::*, stage::Stage};

#[tokio::test]
async fn each_failed_download_is_listed_with_its_cause_and_cleared_once_it_works() {
    let site = site(Kind::Feed, 3).await;
    let good = site.posts();
    let faults = [
        (Fault::Status(403), "403"),
        (Fault::Status(404), "404"),
        (Fault::Status(500), "500"),
        (Fault::BlockPage, "not a"),
        (Fault::RedirectLoop, "redirect"),
        (Fault::Stall, "HTTP_SOCKET_TIMEOUT"),
        (Fault::CutOff, "cut"),
    ];
    let spoiled = faults.map(|(fault, cause)| {
        let post = site.publish(Post::fresh());
        site.fail(Target::FilesOf(post.id), fault);
        (post, cause)
    });
    let install = Install::of(&site);
    install.run("crawl --once --http-socket-timeout 500").await.exits(0);
    assert_holds(&install.feed().await, &good);
    let source = install.source("site").await;
    assert_eq!(source["failedCount"], spoiled.len());
    for (post, cause) in &spoiled {
        let failure = item(list(&source["failedDownloads"]), post);
        assert_says(text(&failure["cause"]), cause);
        let expected = json!([site.file_url(post), 1, true]);
        assert_eq!(json!([failure["url"], failure["attempts"], failure["willRetry"]]), expected);
    }

    site.heal();
    // The retry must not depend on the first pages still listing them.
    site.publish_many(20);
    install.write_sources(&(site.source_toml("site") + "refresh_pages = 1"));
    install.crawl().await;
    assert_holds(&install.feed().await, &site.posts());
    assert_eq!(install.source("site").await["failedDownloads"], json!([]));
}

#[tokio::test]
async fn bombs_and_broken_or_oversized_files_are_refused_and_leave_nothing_behind() {
    let site = site(Kind::Feed, 0).await;
    let files = [
        (File::PixelBomb, "MAX_IMAGE_PIXELS"),
        (File::Corrupt, "corrupt"),
        (File::Video { seed: 1, bytes: 200 << 20 }, "MAX_MEDIA_BYTES"),
        (File::Swatch(1), ""),
    ];
    let refused = files.map(|(file, cause)| (site.publish(Post::of(file)), cause));
    site.fail(Target::FilesOf(refused[3].0.id), Fault::GzipBomb);
    let install = Install::of(&site).with("MAX_MEDIA_BYTES", "1MB");
    install.crawl().await;

    let source = install.source("site").await;
    assert_eq!(source["postsCount"], 0);
    for (post, cause) in &refused {
        assert_says(text(&item(list(&source["failedDownloads"]), post)["cause"]), cause);
    }
    let left = install.files("data");
    assert!(left.iter().all(|path| path.parent() == Some(&install.path("data")) || is_empty(path)), "{left:?}");
}

fn is_empty(path: &std::path::Path) -> bool {
    path.metadata().unwrap().len() == 0
}

#[tokio::test]
async fn a_video_is_stored_silent_when_ffmpeg_crashes() {
    let stage = Stage::start().await;
    let install = Install::new(&stage.source("reddit", "type = 'reddit'\nsubreddits = ['fun']"));
    fs::create_dir(install.path("bin")).unwrap();
    fs::write(install.path("bin/ffmpeg"), "#!/bin/sh\nkill -KILL $$").unwrap();
    fs::set_permissions(install.path("bin/ffmpeg"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = install.path("bin");
    let install = install.with("PATH", path.display());
    let silent = File::Video { seed: 1, bytes: 2000 }.bytes();
    stage.serve("/v/picture.mp4", silent.clone());
    stage.serve("/v/sound.mp4", silent.clone());
    let sound = "<AdaptationSet contentType='audio'><Representation><BaseURL>sound.mp4</BaseURL></Representation>";
    stage.serve("/v/list.mpd", format!("<MPD><Period>{sound}</AdaptationSet></Period></MPD>"));
    let at = |name| format!("{}/v/{name}", stage.origin);
    let video = json!({ "fallback_url": at("picture.mp4"), "dash_url": at("list.mpd") });
    let post = json!({ "kind": "t3", "data": { "id": "a", "media": { "reddit_video": video } } });
    stage.serve("/r/fun/new.json", json!({ "data": { "children": [post] } }).to_string());

    assert_says(&install.crawl().await.stderr, "stays silent");
    assert!(fs::read(install.stored_file(&install.feed().await[0]).unwrap()).unwrap() == silent);
    assert_eq!(install.source("reddit").await["failedCount"], 0);
}

#[tokio::test]
async fn a_page_cannot_point_the_crawler_at_a_private_address() {
    let (site, private) = (site(Kind::Feed, 1).await, site(Kind::Feed, 1).await);
    let url = private.file_url(&private.posts()[0]);
    let redirected = site.posts().remove(0);
    site.fail(Target::FilesOf(redirected.id), Fault::RedirectTo(url.clone()));
    let by_name = site.publish(Post::of(File::Link(url.replace("127.0.0.1", "localhost"))));
    let by_address = site.publish(Post::of(File::Link(url)));
    let install = Install::of(&site);
    install.crawl().await;

    assert_eq!(private.served().connections, 0);
    let source = install.source("site").await;
    for post in [redirected, by_name, by_address] {
        assert_says(text(&item(list(&source["failedDownloads"]), &post)["cause"]), "ALLOW_PRIVATE_HOSTS");
    }

    let install = install.with("ALLOW_PRIVATE_HOSTS", true);
    install.crawl().await;
    assert_eq!(install.feed().await.len(), 3);
}

#[tokio::test]
async fn retries_are_bounded_until_the_operator_asks_for_another() {
    let site = site(Kind::Feed, 1).await;
    let install = Install::of(&site);
    install.crawl().await;
    site.publish(Post::fresh());
    site.fail(Target::Files, Fault::Status(404));
    let mut rounds = 0;
    while rounds == 0 || install.source("site").await["failedDownloads"][0]["willRetry"] == true {
        install.crawl().await;
        rounds += 1;
        assert!(rounds < 20, "the download is never given up");
    }
    site.heal();
    install.crawl().await;
    assert_eq!(site.served().files, 1 + rounds);
    assert_eq!(install.source("site").await["failedDownloads"][0]["attempts"], rounds);

    install.write_sources(&(site.source_toml("site") + "every = \"1h\""));
    let pages = site.served().pages;
    let node = install.start("run").await;
    until("the node has had its round", async || site.served().pages > pages).await;
    install.run("sources retry site").await.exits(0);
    assert_holds(&node.feed_of(2).await, &site.posts());
    until("the failure is cleared", async || node.source("site").await["failedCount"] == 0).await;
}

#[tokio::test]
async fn downloads_pause_while_the_disk_is_too_full() {
    let site = site(Kind::Feed, 3).await;
    let install = Install::of(&site);
    let node = install.start("run --min-free-bytes 1000PB").await;
    assert_says(&node.source_in_state("site", "paused").await.to_string(), "MIN_FREE_BYTES");
    node.stop().await;
    assert_eq!(site.served().files, 0);

    install.crawl().await;
    assert_holds(&install.feed().await, &site.posts());
}
