//! SIGKILL costs only repeated work.

use std::time::Duration;

use crate::harness::*;

const SEED: u64 = 7;
const KILLS: usize = 20;

#[tokio::test]
async fn after_many_kills_amid_site_faults_the_feed_equals_the_sites() {
    let mut rng = fastrand::Rng::with_seed(SEED);
    let sites = one_site_of_each_kind(50).await;
    for site in &sites {
        site.set_page_size(8);
        site.set_latency(Duration::from_millis(5));
        site.fail_randomly(rng.u64(..), 0.08);
    }
    let source = |(n, site): (usize, &Site)| site.source_toml(&format!("site{n}")) + "backfill_pages = 100\n";
    let sources: String = sites.iter().enumerate().map(source).collect();
    let install = Install::new(&sources).with("WRITER_BATCH_SIZE", 7).with("HTTP_MAX_CONN_PER_ROUTE", 2);
    let requests = || sites.iter().map(|site| site.served().all).sum::<usize>();
    let posts_in = |sources: &[Value]| sources.iter().map(|source| source["postsCount"].as_u64().unwrap()).sum::<u64>();
    let (mut stored, mut kills_amid_work) = (0, 0);

    for kill in 0..KILLS {
        let node = install.start("run --lease-ttl-sec 0.3 --http-socket-timeout 300").await;
        // Downloads run far ahead of the writer, so a count of requests alone may never reach a commit.
        if kill % 2 == 1 {
            until("more is stored", async || posts_in(list(&node.json("/sources").await["items"])) > stored).await;
        }
        let deadly_request = requests() + rng.usize(1..45);
        until("the crawl goes on", async || requests() >= deadly_request).await;
        node.kill().await;

        install.run("verify").await.exits(0);
        stored = posts_in(&install.sources().await);
        kills_amid_work += usize::from((1..posts_of(&sites).len()).contains(&(stored as usize)));
        let repost = Post::of(rng.choice(posts_of(&sites)).unwrap().files[0].clone());
        rng.choice(&sites).unwrap().publish(repost);
        sites.iter().for_each(|site| drop(site.publish_many(rng.usize(..6))));
    }
    assert!(kills_amid_work >= KILLS / 4, "only {kills_amid_work} kills met a half-filled store");

    sites.iter().for_each(Site::heal);
    install.crawl().await;
    let feed = install.feed().await;
    assert_holds(&feed, &posts_of(&sites));
    for original in feed.iter().filter(|item| item["repostOf"].is_null()) {
        let copies = feed.iter().filter(|item| item["hash"] == original["hash"]).count() - 1;
        assert_eq!(feed.iter().filter(|item| item["repostOf"] == original["id"]).count(), copies);
        assert_eq!(original["repostCount"], copies);
    }
    assert!(install.sources().await.iter().all(|source| source["failedCount"] == 0));
    install.run("verify").await.exits(0);

    let downloads = || sites.iter().map(|site| site.served().files).sum::<usize>();
    let before = downloads();
    install.crawl().await;
    assert_eq!(downloads(), before);
}
