//! Which node crawls which source, as nodes come and go.

use std::time::{Duration, Instant};

use super::{join, six_sites};
use crate::harness::*;

/// The owner of each source, or `-`.
async fn owners(node: &Node) -> String {
    let sources = node.json("/sources").await;
    list(&sources["items"]).iter().map(|source| source["owner"].as_str().unwrap_or("-")).collect()
}

async fn until_shared_as(node: &Node, shares: &str) -> String {
    let mut found = String::new();
    until(&format!("the sources are shared as {shares}"), async || {
        found = owners(node).await;
        let mut sorted: Vec<char> = found.chars().collect();
        sorted.sort();
        sorted.into_iter().eq(shares.chars())
    })
    .await;
    found
}

async fn until_metric(node: &Node, sample: &str) {
    until(sample, async || node.text("/metrics").await.lines().any(|line| line == sample)).await;
}

/// Every site publishes, and the feed follows.
async fn assert_all_are_crawled(node: &Node, sites: &[Site]) {
    sites.iter().for_each(|site| drop(site.publish_many(2)));
    let posts = posts_of(sites);
    assert_holds(&node.feed_of(posts.len()).await, &posts);
}

#[tokio::test]
#[ignore = "needs MongoDB and S3"]
async fn three_nodes_take_two_sources_each_and_those_left_over_show() {
    let sites = six_sites(3).await;
    let install = Install::of_all(&sites).on_shared_servers().with("MAX_SOURCES_COUNT", 2);
    let (a, _b) = tokio::join!(join(&install, "a", ""), join(&install, "b", ""));
    until_shared_as(&a, "--aabb").await;
    until_metric(&a, "crawler_sources_unclaimed 2").await;
    let sources = a.json("/sources").await;
    assert_eq!(list(&sources["items"]).iter().filter(|source| source["state"] == "unclaimed").count(), 2);

    let c = join(&install, "c", "").await;
    until_shared_as(&a, "aabbcc").await;
    until_metric(&a, "crawler_sources_unclaimed 0").await;
    until_metric(&c, "crawler_leases_held 2").await;
    assert_all_are_crawled(&c, &sites).await;
    assert!(sites.iter().all(|site| site.served().files == 5), "a file was downloaded twice");
}

#[tokio::test]
#[ignore = "needs MongoDB and S3"]
async fn sources_spread_evenly_and_no_more_move_than_must() {
    let sites = six_sites(3).await;
    let install = Install::of_all(&sites).on_shared_servers();
    let a = join(&install, "a", "").await;
    until_shared_as(&a, "aaaaaa").await;
    let _b = join(&install, "b", "").await;
    let before = until_shared_as(&a, "aaabbb").await;
    let _c = join(&install, "c", "").await;
    let after = until_shared_as(&a, "aabbcc").await;
    assert!(before.chars().zip(after.chars()).all(|(old, new)| new == old || new == 'c'), "{before} became {after}");
    assert_all_are_crawled(&a, &sites).await;
}

#[tokio::test]
#[ignore = "needs MongoDB and S3"]
async fn a_killed_nodes_sources_are_crawled_again_within_the_lease_time_and_five_seconds() {
    let sites = six_sites(1).await;
    let install = Install::of_all(&sites).on_shared_servers().with("LEASE_TTL_SEC", 4);
    let (a, b) = tokio::join!(join(&install, "a", ""), join(&install, "b", ""));
    until_shared_as(&a, "aaabbb").await;
    b.kill().await;
    let killed = Instant::now();

    until_shared_as(&a, "aaaaaa").await;
    let taken = Instant::now();
    let first_visit = |site: &Site| site.visits(Target::Pages).iter().map(|visit| visit.at).find(|at| *at > taken);
    until("every site is visited", async || sites.iter().all(|site| first_visit(site).is_some())).await;
    let took = sites.iter().filter_map(first_visit).max().unwrap() - killed;
    assert!(took < Duration::from_secs(4 + 5), "it took {took:?}");
    assert_all_are_crawled(&a, &sites).await;
}

#[tokio::test]
#[ignore = "needs MongoDB and S3"]
async fn a_stopped_nodes_sources_do_not_wait_for_its_leases_to_run_out() {
    let sites = six_sites(1).await;
    let install = Install::of_all(&sites).on_shared_servers().with("LEASE_TTL_SEC", 600);
    let (a, b) = tokio::join!(join(&install, "a", ""), join(&install, "b", ""));
    until_shared_as(&a, "aaabbb").await;
    b.stop().await;
    until_shared_as(&a, "aaaaaa").await;
    assert_all_are_crawled(&a, &sites).await;
}

#[tokio::test]
#[ignore = "needs MongoDB and S3"]
async fn a_source_of_one_nodes_page_is_crawled_by_another() {
    crate::admin::a_source_lives_and_dies_on_the_page(Install::new("").on_shared_servers()).await;
}

#[tokio::test]
#[ignore = "needs MongoDB and S3"]
async fn skips_and_moved_files_are_kept_track_of() {
    crate::entries::skips_are_counted_once(Install::new("").on_shared_servers()).await;
    crate::folder::moved_files_stay_the_same_posts(Install::new("").on_shared_servers()).await;
}
