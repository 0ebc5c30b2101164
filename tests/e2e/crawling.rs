//! Sites that behave.

use bowerbird_model::FileHash;

use crate::harness::*;

#[tokio::test]
async fn every_kind_of_site_fills_the_feed_and_a_second_round_downloads_nothing() {
    let sites = one_site_of_each_kind(12).await;
    for (seed, site) in (0..).zip(&sites) {
        site.publish(Post::of(File::Video { seed, bytes: 200_000 }));
    }
    sites[0].publish(Post { files: vec![File::Swatch(1), File::Mosaic(2), File::Swatch(3)], ..Post::fresh() });
    let install = Install::of_all(&sites);
    install.crawl().await;

    let node = install.start("serve").await;
    let feed = node.feed().await;
    assert_holds(&feed, &posts_of(&sites));
    for media in feed.iter().flat_map(|item| list(&item["media"])) {
        let bytes = node.get(text(&media["url"])).await.bytes().await.unwrap();
        assert_eq!(media["hash"], FileHash::of(&bytes).to_string());
        assert_eq!(media["thumbnailUrl"].is_string(), media["contentType"] == "IMAGE", "{media}");
    }

    let downloads = || sites.iter().map(|site| (site.served().files, site.served().details)).collect::<Vec<_>>();
    let before = downloads();
    install.crawl().await;
    assert_eq!(downloads(), before);
    assert_eq!(node.feed().await, feed);
}

#[tokio::test]
async fn posts_keep_what_their_site_says_and_counts_and_titles_are_refreshed() {
    let sites = one_site_of_each_kind(0).await;
    let mut posts: Vec<Post> = sites.iter().map(|site| site.publish(Post::fresh())).collect();
    sites.iter().for_each(|site| drop(site.publish_many(12)));
    let install = Install::of_all(&sites);
    install.crawl().await;
    for (site, post) in sites.iter().zip(&mut posts) {
        // What has a detail page is not read again.
        post.title += if site.kind() == Kind::Debeste { "" } else { ", edited" };
        site.publish(Post { likes: 500, dislikes: 20, comments: 33, ..post.clone() });
    }
    install.crawl().await;

    let feed = install.feed().await;
    for ((site, post), name) in sites.iter().zip(&posts).zip(["REDDIT", "NGAG_TAG", "DEBESTE", "LEMMY", "FEED"]) {
        let item = item(&feed, post);
        let counts = if site.kind() == Kind::Feed { [0, 0] } else { [480, 33] };
        assert_eq!(json!([item["sourceType"], item["author"]]), json!([name, post.author]));
        assert_eq!(json!([item["rating"], item["commentsCount"]]), json!(counts), "{name}");
        // In the hour when Berlin's clocks go back, a local time has two meanings.
        assert!([0, 3600].contains(&post.published.abs_diff(item["publishTime"].as_i64().unwrap())), "{name}");
        assert_eq!(item["media"][0]["originUrl"], site.file_url(post));
    }
}

#[tokio::test]
async fn an_identical_repost_is_stored_once_and_folded() {
    let sites = [site(Kind::Reddit, 1).await, site(Kind::Lemmy, 0).await];
    let original = sites[0].posts().remove(0);
    let install = Install::of_all(&sites);
    install.crawl().await;
    let files = install.files("data/media");
    let repost = sites[1].publish(Post::of(original.files[0].clone()));
    install.crawl().await;

    let node = install.start("serve").await;
    let feed = node.feed().await;
    assert_eq!(install.files("data/media"), files);
    assert_eq!(item(&feed, &repost)["repostOf"], item(&feed, &original)["id"]);
    assert_eq!(item(&feed, &original)["repostCount"], 1);
    assert_holds(&node.walk("").await, &[original]);
    assert_holds(&node.walk("source=site1").await, &[repost]);
}

#[tokio::test]
async fn a_post_that_two_sources_list_is_stored_once_and_shows_under_both() {
    let site = site(Kind::NineGag, 15).await;
    let install = Install::new(&(site.source_toml("one") + &site.source_toml("two")));
    install.crawl().await;

    let node = install.start("serve").await;
    assert_holds(&node.feed().await, &site.posts());
    assert_holds(&node.walk("source=one").await, &site.posts());
    assert_holds(&node.walk("source=two").await, &site.posts());
}

#[tokio::test]
async fn a_post_below_the_least_rating_is_fetched_once_it_has_risen() {
    let site = site(Kind::NineGag, 0).await;
    let low = site.publish(Post { likes: 3, ..Post::fresh() });
    let good = site.publish(Post { likes: 50, ..Post::fresh() });
    let install = Install::new(&(site.source_toml("site") + "min_rating = 20"));
    install.crawl().await;
    assert_holds(&install.feed().await, &[good]);
    assert_eq!(site.served().files, 1);

    site.publish(Post { likes: 30, ..low });
    install.crawl().await;
    assert_holds(&install.feed().await, &site.posts());
}
