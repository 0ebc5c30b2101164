//! A listing that fails is an error on its own source, and loses nothing.

use crate::{harness::*, stage::Stage};

/// Once the site recovers, the error clears and every post arrives.
async fn check(kinds: &[Kind], target: Target, fault: Fault, error: &str) {
    let mut sites = vec![site(Kind::Feed, 2).await];
    for &kind in kinds {
        sites.push(site(kind, 5).await);
    }
    for site in &sites[1..] {
        site.set_page_size(2);
        site.fail(target, fault.clone());
    }
    let install = Install::of_all(&sites);
    let impatience = if fault == Fault::Stall { "--http-socket-timeout 500" } else { "" };
    install.run(&format!("crawl --once {impatience}")).await.exits(1);
    let sources = install.sources().await;
    assert_eq!(json!([sources[0]["postsCount"], sources[0]["lastError"]]), json!([2, null]));
    for source in &sources[1..] {
        assert!(source["lastSuccess"].is_null(), "{source}");
        assert_says(text(&source["lastError"]), error);
    }

    sites.iter().for_each(Site::heal);
    install.crawl().await;
    assert!(install.sources().await.iter().all(|source| source["lastError"].is_null()));
    assert_holds(&install.feed().await, &posts_of(&sites));
}

#[tokio::test]
async fn forbidden() {
    check(&Kind::ALL, Target::Pages, Fault::Status(403), "403").await;
}

#[tokio::test]
async fn too_many_requests() {
    check(&Kind::ALL, Target::Pages, Fault::RetryAfter(3600), "rate").await;
}

#[tokio::test]
async fn server_error() {
    check(&Kind::ALL, Target::Pages, Fault::Status(503), "503").await;
}

#[tokio::test]
async fn block_page_with_status_200() {
    check(&Kind::ALL, Target::Pages, Fault::BlockPage, "page").await;
}

#[tokio::test]
async fn block_page_in_place_of_an_older_page() {
    check(&Kind::ALL, Target::OlderPages, Fault::BlockPage, "page").await;
}

#[tokio::test]
async fn redirect_loop() {
    check(&[Kind::Lemmy], Target::Pages, Fault::RedirectLoop, "redirect").await;
}

#[tokio::test]
async fn repeating_cursor() {
    check(&[Kind::Reddit, Kind::NineGag, Kind::Lemmy], Target::OlderPages, Fault::RepeatCursor, "cursor").await;
}

#[tokio::test]
async fn first_page_in_place_of_the_second_so_that_it_links_to_itself() {
    check(&[Kind::Debeste, Kind::Feed], Target::OlderPages, Fault::RepeatCursor, "cursor").await;
}

#[tokio::test]
async fn stalled_body() {
    check(&[Kind::NineGag], Target::Pages, Fault::Stall, "HTTP_SOCKET_TIMEOUT").await;
}

#[tokio::test]
async fn cut_off_body() {
    check(&[Kind::Debeste], Target::Pages, Fault::CutOff, "cut").await;
}

#[tokio::test]
async fn compression_bomb() {
    check(&[Kind::Feed], Target::Pages, Fault::GzipBomb, "MAX_PAGE_BYTES").await;
}

#[tokio::test]
async fn a_passing_failure_is_retried_within_the_round() {
    let site = site(Kind::NineGag, 3).await;
    site.fail_times(Target::Pages, Fault::Status(502), 1);
    site.fail_times(Target::Files, Fault::CutOff, 2);
    let install = Install::of(&site);
    install.crawl().await;
    assert_holds(&install.feed().await, &site.posts());
}

#[tokio::test]
async fn a_post_whose_own_page_is_gone_is_stored_as_listed() {
    let site = site(Kind::Debeste, 3).await;
    site.fail(Target::Details, Fault::Status(404));
    let install = Install::of(&site);
    install.crawl().await;
    assert_holds(&install.feed().await, &site.posts());
}

#[tokio::test]
async fn when_no_source_can_be_reached_the_log_names_the_demo_once() {
    let site = site(Kind::Feed, 1).await;
    site.fail(Target::Pages, Fault::Status(404));
    let install = Install::of(&site);
    let node = install.start("run").await;
    node.source_in_state("site", "failing").await;
    until("the log names the demo", async || node.log().contains("bowerbird demo")).await;
    let pages = site.served().pages;
    until("more rounds have failed", async || site.served().pages > pages + 4).await;
    assert_eq!(node.log().matches("bowerbird demo").count(), 1);
}

#[tokio::test]
async fn costly_markup_refuses_its_entry_or_page_and_large_feeds_arrive_whole() {
    let stage = Stage::start().await;
    let unclosed: String = (0..2500).map(|n| format!("<b id={n}>")).collect();
    let costly = format!("<p>{unclosed}{}", "<p>x".repeat(6000));
    stage.serve("/page", &costly);
    let mut sources = stage.source("page", "type = 'debeste'\nurl = 'https://a.test/page'");
    for seed in 1..=3 {
        let bad = format!("<item><guid>bad</guid><description><![CDATA[{costly}]]></description></item>");
        let good = format!("<item><guid>{seed}</guid><enclosure url='{}/{seed}.jpg'/></item>", stage.origin);
        stage.serve(&format!("/{seed}"), format!("<rss><channel>{bad}{}{good}</channel></rss>", " ".repeat(3 << 20)));
        stage.serve(&format!("/{seed}.jpg"), File::Swatch(seed).bytes());
        sources += &stage.source(&format!("feed{seed}"), &format!("type = 'feed'\nurl = 'https://a.test/{seed}'"));
    }
    let install = Install::new("");
    install.write_sources(&sources);
    install.run("crawl --once").await.exits(1);
    assert_says(text(&install.source("page").await["lastError"]), "nested more than 512 deep");
    for id in ["feed1", "feed2", "feed3"] {
        let source = install.source(id).await;
        assert_eq!(json!([source["postsCount"], source["lastError"]]), json!([1, null]));
        assert_says(text(&source["lastSkipped"]), "nested more than 512 deep");
    }
}
