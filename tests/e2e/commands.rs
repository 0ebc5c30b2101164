//! The smaller commands, and mistakes in calling any.

use std::{collections::HashSet, fs, net::TcpListener};

use crate::harness::*;

#[tokio::test]
async fn a_mistake_in_the_sources_file_is_named_and_nothing_runs() {
    let site = site(Kind::Feed, 1).await;
    let source = site.source_toml("site");
    let check = async |sources: String, words: &[&str]| {
        let install = Install::new(&sources);
        for command in ["check", "crawl --once", "run"] {
            let error = install.run(command).await.exits(2).stderr;
            words.iter().for_each(|words| assert_says(&error, words));
        }
    };
    check(format!("{source}backfil_pages = 3"), &["sources.toml:9", "backfil_pages", "backfill_pages"]).await;
    check(format!("{source}{source}"), &["sources.toml:10", "site"]).await;
    check(format!("{source}every = \"soon\""), &["sources.toml:9", "every"]).await;
    check(source.replace("\"feed\"", "\"fead\""), &["sources.toml:7", "fead", "feed"]).await;
    Install::new(&source).run("check").await.exits(0);
    assert_eq!(site.served().connections, 0);
}

#[tokio::test]
async fn a_bad_setting_is_named() {
    for (name, value) in
        [("SERVER_PORT", "eighty"), ("MAX_POST_AGE", "old"), ("WRITER_BATCH_SIZE", "0"), ("MAX_STORAGE_BYTES", "40")]
    {
        let error = Install::new("").with(name, value).run("check").await.exits(2).stderr;
        assert_says(&error.replace('-', "_"), name);
    }
}

#[tokio::test]
async fn a_port_in_use_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let error = Install::new("").with("SERVER_PORT", port).run("run").await.exits(1).stderr;
    assert_says(&error, &port.to_string());
    assert_says(&error, "SERVER_PORT");
}

#[tokio::test]
async fn an_unknown_id_is_named() {
    let site = site(Kind::Feed, 1).await;
    let install = Install::of(&site);
    install.crawl().await;
    for (command, code) in [("remove", 1), ("sources retry", 2), ("preview", 2)] {
        assert_says(&install.run(&format!("{command} nonesuch")).await.exits(code).stderr, "nonesuch");
    }
    assert_holds(&install.feed().await, &site.posts());
}

#[tokio::test]
async fn a_store_from_a_newer_release_is_refused_untouched() {
    let site = site(Kind::Feed, 1).await;
    let install = Install::of(&site);
    install.crawl().await;
    let database = install.path("data/bowerbird.db");
    rusqlite::Connection::open(&database).unwrap().pragma_update(None, "user_version", 9999).unwrap();
    let before = fs::read(&database).unwrap();
    for command in ["run", "crawl --once", "verify"] {
        assert_says(&install.run(command).await.exits(2).stderr, "newer");
        assert!(fs::read(&database).unwrap() == before, "`{command}` changed the store");
    }
}

#[tokio::test]
async fn verify_finds_changed_and_missing_files() {
    let site = site(Kind::Feed, 3).await;
    let install = Install::of(&site);
    install.crawl().await;
    install.run("verify").await.exits(0);
    let feed = install.feed().await;
    let changed = install.stored_file(&feed[0]).unwrap();
    let mut bytes = fs::read(&changed).unwrap();
    bytes[700] ^= 1;
    fs::write(changed, bytes).unwrap();
    fs::remove_file(install.stored_file(&feed[1]).unwrap()).unwrap();

    let report = install.run("verify").await.exits(1).stdout;
    let named: Vec<bool> = feed.iter().map(|item| report.contains(text(&item["id"]))).collect();
    assert_eq!(named, [true, true, false], "{report}");
}

#[tokio::test]
async fn preview_shows_posts_without_fetching_or_storing_them() {
    let site = site(Kind::Debeste, 25).await;
    let install = Install::of(&site);
    let lines = install.run("preview site --json --pages 2").await.exits(0).stdout;
    let shown: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(shown.len(), 20);
    for post in &site.posts()[5..] {
        assert_eq!(item(&shown, post)["author"], post.author);
        assert_eq!(item(&shown, post)["media"][0]["originUrl"], site.file_url(post));
    }
    assert_eq!(site.served().files, 0);
    assert!(!install.path("data").exists());
}

#[tokio::test]
async fn the_demo_fills_its_feed_from_an_empty_folder_and_leaves_nothing() {
    let install = Install::new("");
    let node = install.start("demo").await;
    let feed = node.feed_of(121).await;
    assert_eq!(feed.iter().map(|item| text(&item["sourceType"])).collect::<HashSet<_>>().len(), Kind::ALL.len());
    assert!(feed.iter().any(|item| item["repostOf"].is_string()));
    assert!(feed.iter().any(|item| item["nsfw"] == true));
    assert!(feed.iter().any(|item| list(&item["media"]).len() > 1));
    let sources = node.json("/sources").await;
    assert!(list(&sources["items"]).iter().all(|source| source["lastError"].is_null() && source["failedCount"] == 0));
    node.stop().await;
    assert_eq!(["empty", "data", "tmp"].map(|folder| install.files(folder)).concat(), [] as [std::path::PathBuf; 0]);
}
