//! Running processes: sharing a data folder, following edits, and stopping.

use std::collections::HashSet;

use rustix::process::Signal;

use crate::harness::*;

async fn owners(node: &Node) -> HashSet<String> {
    let sources = node.json("/sources").await;
    list(&sources["items"]).iter().map(|source| source["owner"].as_str().unwrap_or("nobody").to_owned()).collect()
}

#[tokio::test]
async fn two_processes_on_one_folder_never_crawl_the_same_source() {
    let sites = [site(Kind::Feed, 0).await, site(Kind::NineGag, 0).await];
    let sources = |n: usize| sites[n].source_toml(&format!("site{n}")) + "headers = { X-Node = \"${NAME}\" }\n";
    let install = Install::new(&(sources(0) + &sources(1))).with("MAX_SOURCES_COUNT", 1).with("NAME", "a");
    let first = install.start("run --node-id a").await;
    let install = install.with("NAME", "b");
    let _second = install.start("run --node-id b").await;
    until("each node has a source", async || owners(&first).await == ["a".into(), "b".into()].into()).await;
    sites.iter().for_each(|site| drop(site.publish_many(15)));

    assert_holds(&first.feed_of(30).await, &posts_of(&sites));
    for site in &sites {
        let visitors: HashSet<_> = site.visits(Target::Pages).iter().map(|v| v.headers["x-node"].clone()).collect();
        assert_eq!((visitors.len(), site.served().files), (1, 15));
    }
}

#[tokio::test]
async fn a_frozen_owner_is_replaced_and_does_no_harm_on_waking() {
    let site = site(Kind::NineGag, 25).await;
    let install = Install::of(&site).with("LEASE_TTL_SEC", 1);
    let frozen = install.start("run --node-id a").await;
    frozen.feed_of(25).await;
    frozen.source_in_state("site", "ok").await;
    // A process that is frozen with SQLite's write lock stops all others, so the test holds the lock meanwhile.
    let database = rusqlite::Connection::open(install.path("data/bowerbird.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    frozen.signal(Signal::STOP);
    drop(database);

    let heir = install.start("run --node-id b --lease-ttl-sec 15").await;
    site.publish_many(15);
    heir.feed_of(40).await;
    frozen.signal(Signal::CONT);
    site.publish_many(15);
    assert_holds(&frozen.feed_of(55).await, &site.posts());
    assert_eq!(heir.source("site").await["postsCount"], 55);
}

#[tokio::test]
async fn sigterm_writes_the_waiting_batch_and_releases_the_lease() {
    let site = site(Kind::Feed, 5).await;
    let install = Install::of(&site).with("WRITER_WAIT_TIME_SEC", 600).with("LEASE_TTL_SEC", 600);
    let node = install.start("run --analyze-media false").await;
    until("the files are downloaded", async || {
        node.text("/metrics").await.lines().any(|line| line == "crawler_downloader_payloadsize_count 5")
    })
    .await;
    assert_holds(&node.feed().await, &[]);
    node.stop().await;
    assert_holds(&install.feed().await, &site.posts());
    assert_eq!(install.source("site").await["owner"], Value::Null);
}

#[tokio::test]
async fn edits_apply_without_a_restart_and_a_broken_one_changes_nothing() {
    let sites = [site(Kind::Feed, 2).await, site(Kind::Lemmy, 2).await];
    let [old, new] = [sites[0].source_toml("old"), sites[1].source_toml("new")];
    let install = Install::new(&old);
    let node = install.start("run").await;
    node.feed_of(2).await;
    install.write_sources(&format!("{old}{new}"));
    node.feed_of(4).await;

    install.write_sources(&format!("{old}evrey = \"1m\"\n"));
    until("the broken edit is logged", async || node.log().contains("evrey")).await;
    sites[1].publish_many(1);
    node.feed_of(5).await;

    install.write_sources(&format!("{new}enabled = false\n"));
    node.source_in_state("new", "disabled").await;
    until("the unlisted source is retired", async || node.source("old").await.is_null()).await;
    assert_holds(&node.feed().await, &posts_of(&sites));
}

#[tokio::test]
async fn serve_never_crawls_and_crawl_serves_no_feed() {
    let site = site(Kind::Feed, 2).await;
    let install = Install::of(&site);
    let server = install.start("serve").await;
    assert_holds(&server.feed().await, &[]);
    let crawler = install.start("crawl --node-id crawler").await;
    assert_holds(&server.feed_of(2).await, &site.posts());
    assert_eq!(server.source("site").await["owner"], "crawler");
    assert_eq!(crawler.get("/feed").await.status(), 404);
    crawler.stop().await;
    assert_eq!(server.source("site").await["state"], "unclaimed");
}
