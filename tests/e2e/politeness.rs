//! Sites are asked no more, and no faster, than they and the operator allow.

use std::time::Duration;

use crate::harness::*;

/// How long the crawler keeps quiet after a first page with this fault. Every page must be used all the same.
async fn silence_after(fault: Fault) -> Duration {
    let site = site(Kind::Reddit, 15).await;
    site.fail_times(Target::Pages, fault, 1);
    let install = Install::of(&site);
    install.crawl().await;
    assert_holds(&install.feed().await, &site.posts());
    let visits = site.visits(Target::Pages);
    visits[1].at - visits[0].at
}

#[tokio::test]
async fn retry_after_is_obeyed() {
    let silence = silence_after(Fault::RetryAfter(2)).await;
    assert!(silence >= Duration::from_secs(2), "it asked again after {silence:?}");
}

#[tokio::test]
async fn a_spent_quota_is_waited_out() {
    let headers = vec![("x-ratelimit-remaining", "0.0"), ("x-ratelimit-reset", "2")];
    let silence = silence_after(Fault::Headers(headers)).await;
    assert!(silence >= Duration::from_secs(2), "it asked again after {silence:?}");
}

#[tokio::test]
async fn a_doubled_quota_header_is_no_spent_quota() {
    // Short enough that a crawler which misread the header would wait, and not put the round off.
    let headers = vec![("x-ratelimit-remaining", "991, 98"), ("x-ratelimit-reset", "30")];
    let silence = silence_after(Fault::Headers(headers)).await;
    assert!(silence < Duration::from_secs(20), "it kept quiet for {silence:?}");
}

#[tokio::test]
async fn two_sources_on_one_host_share_its_rate() {
    let site = site(Kind::Feed, 25).await;
    let source = |id| site.source_toml(id) + "requests_per_second = 5\n";
    let start = std::time::Instant::now();
    Install::new(&(source("one") + &source("two"))).crawl().await;
    let visits = site.visits(Target::Pages);
    assert_eq!(visits.len(), 6);
    assert!(visits[5].at - start >= Duration::from_secs(1), "{visits:?}");
}

#[tokio::test]
async fn an_unchanged_page_is_not_sent_again() {
    let site = site(Kind::Feed, 3).await;
    let install = Install::of(&site);
    for arrivals in [0, 0, 1] {
        site.publish_many(arrivals);
        install.crawl().await;
    }
    let visits = site.visits(Target::Pages);
    assert_eq!(visits.iter().map(|visit| visit.status).collect::<Vec<_>>(), [200, 304, 200]);
    assert_says(&visits[0].headers["user-agent"], "bowerbird/");
    assert_holds(&install.feed().await, &site.posts());
}

#[tokio::test]
async fn robots_txt_is_obeyed_unless_switched_off() {
    let site = site(Kind::Debeste, 3).await;
    site.set_robots("User-agent: *\nDisallow: /\n");
    let install = Install::of(&site);
    install.run("crawl --once").await.exits(1);
    assert_says(text(&install.source("site").await["lastError"]), "robots.txt");
    assert_eq!(site.served().pages, 0);

    install.write_sources(&(site.source_toml("site") + "robots = false"));
    install.crawl().await;
    assert_holds(&install.feed().await, &site.posts());
}
