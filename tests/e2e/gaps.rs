//! A source misses nothing that its site still lists, and goes back no further than it is told.

use std::time::Duration;

use crate::harness::*;

fn with_backfill(site: &Site, pages: u32) -> Install {
    Install::new(&format!("{}backfill_pages = {pages}\n", site.source_toml("site")))
}

#[tokio::test]
async fn a_long_absence_leaves_no_gap_though_known_posts_are_pinned_on_top() {
    for kind in Kind::ALL {
        let site = site(kind, 3).await;
        site.set_page_size(4);
        (0..5).for_each(|_| drop(site.publish(Post { pinned: true, ..Post::fresh() })));
        site.publish_many(3);
        let install = with_backfill(&site, 2);
        install.crawl().await;
        site.publish_many(30);
        install.crawl().await;
        assert_holds(&install.feed().await, &site.posts());
        assert_eq!(install.source("site").await["mayHaveMissed"], Value::Null, "{kind:?}");
    }
}

#[tokio::test]
async fn catching_up_survives_kills_while_numbered_pages_shift() {
    let site = site(Kind::Debeste, 6).await;
    site.set_page_size(4);
    let install = with_backfill(&site, 2);
    install.crawl().await;
    site.publish_many(60);
    site.set_latency(Duration::from_millis(40));
    for arrivals in [1, 4, 9] {
        let stored = install.feed().await.len();
        let node = install.start("run --lease-ttl-sec 0.4").await;
        node.feed_of(stored + 6).await;
        node.kill().await;
        site.publish_many(arrivals);
    }
    site.set_latency(Duration::ZERO);
    install.crawl().await;
    assert_holds(&install.feed().await, &site.posts());
}

#[tokio::test]
async fn a_gap_left_by_failing_older_pages_is_filled_later() {
    let site = site(Kind::NineGag, 5).await;
    let install = with_backfill(&site, 1);
    install.crawl().await;
    site.publish_many(35);
    site.fail(Target::OlderPages, Fault::Status(403));
    install.run("crawl --once").await.exits(1);
    assert_eq!(install.source("site").await["postsCount"], 15);

    site.heal();
    site.publish_many(3);
    install.crawl().await;
    assert_holds(&install.feed().await, &site.posts());
}

#[tokio::test]
async fn backfill_pages_limits_history_but_not_new_posts() {
    for (kind, pages) in [(Kind::Reddit, 1), (Kind::Debeste, 1), (Kind::Lemmy, 3)] {
        let site = site(kind, 30).await;
        site.set_page_size(4);
        let oldest_wanted = 30 - 4 * pages as usize;
        let install = with_backfill(&site, pages);
        for arrivals in [0, 0, 1, 14] {
            site.publish_many(arrivals);
            install.crawl().await;
            assert_holds(&install.feed().await, &site.posts()[oldest_wanted..]);
        }
    }
}

#[tokio::test]
async fn raising_backfill_pages_goes_on_into_history() {
    let site = site(Kind::Feed, 35).await;
    let install = with_backfill(&site, 1);
    install.crawl().await;
    install.write_sources(&(site.source_toml("site") + "backfill_pages = 3"));
    install.crawl().await;
    assert_holds(&install.feed().await, &site.posts()[5..]);
}

#[tokio::test]
async fn a_listing_that_ends_before_the_known_posts_is_reported() {
    let site = site(Kind::Reddit, 5).await;
    let install = Install::of(&site);
    install.crawl().await;
    site.publish_many(30);
    site.keep_newest(15);
    install.crawl().await;
    let source = install.source("site").await;
    assert!(source["mayHaveMissed"].is_number() && source["postsCount"] == 20, "{source}");
}
