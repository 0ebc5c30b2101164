//! Near reposts, from the crawl to the routes that show them.

use reqwest::{
    RequestBuilder,
    multipart::{Form, Part},
};

use crate::{accounts::call, admin::set_up, harness::*};

fn take(take: u32, width: u16) -> File {
    File::Labelled { meme: 0, take, width }
}

fn ids(page: &Value) -> Vec<&Value> {
    list(&page["items"]).iter().map(|post| &post["id"]).collect()
}

async fn reply(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

#[tokio::test]
async fn a_smaller_copy_folds_and_another_caption_is_only_similar() {
    let site = site(Kind::Lemmy, 2).await;
    let (original, other) = (site.publish(Post::of(take(1, 640))), site.publish(Post::of(take(27, 640))));
    let install = Install::of(&site);
    install.crawl().await;
    let copy = site.publish(Post::of(take(1, 440)));
    install.crawl().await;

    let node = install.start("serve").await;
    let feed = node.walk("reposts=show").await;
    let [original, other, copy] = [&original, &other, &copy].map(|post| item(&feed, post));
    assert_eq!((&copy["repostOf"], &other["repostOf"]), (&original["id"], &Value::Null));
    assert_eq!(node.walk("").await.len(), 4);
    for (post, route, expected) in [(original, "reposts", copy), (copy, "reposts", original), (copy, "similar", other)]
    {
        assert_eq!(ids(&node.json(&format!("/feed/{}/{route}", text(&post["id"]))).await), [&expected["id"]]);
    }
    assert_eq!(node.get(&format!("/feed/{}/reposts?after=x", text(&copy["id"]))).await.status(), 400);
    assert_eq!(node.get("/feed/nothing/similar").await.status(), 404);

    let search = || client().build().unwrap().post(format!("http://{}/api/v1/search/image", node.address()));
    let picture = take(27, 500).bytes();
    let form = Form::new().part("file", Part::bytes(picture.clone()));
    for request in [search().body(picture), search().multipart(form)] {
        assert_eq!(ids(&reply(request).await.1), [&other["id"], &original["id"]]);
    }
    for body in [Vec::new(), b"<html>".to_vec(), File::Corrupt.bytes(), File::PixelBomb.bytes()] {
        let (status, problem) = reply(search().body(body)).await;
        assert_eq!(status, 422, "{problem}");
        assert_says(text(&problem["detail"]), "file");
    }
}

#[tokio::test]
async fn without_analysis_only_identical_files_fold() {
    let site = site(Kind::Lemmy, 0).await;
    for width in [640, 440, 440] {
        site.publish(Post::of(take(1, width)));
    }
    let install = Install::of(&site).with("ANALYZE_MEDIA", false);
    install.crawl().await;
    let node = install.start("serve").await;
    let feed = node.walk("").await;
    assert_eq!(feed.len(), 2);
    assert_eq!(node.json(&format!("/feed/{}/similar", text(&feed[0]["id"]))).await["count"], 0);
}

#[tokio::test]
async fn a_running_node_folds_a_screenshot_and_shows_the_picture_in_it() {
    let site = site(Kind::Feed, 0).await;
    let screenshot = site.publish(Post::of(File::Edited { meme: 0, take: 1, edit: Edit::Screenshot }));
    let install = Install::of(&site);
    install.crawl().await;
    let (clean, node) = (site.publish(Post::of(take(1, 700))), install.start("run").await);
    let feed = node.feed_of(2).await;
    let [screenshot, clean] = [&screenshot, &clean].map(|post| item(&feed, post));
    let path = format!("/feed/{}", text(&screenshot["id"]));
    until("the clean copy is shown", async || node.json(&path).await["bestCopy"]["id"] == clean["id"]).await;

    let listed = node.walk("").await;
    assert_eq!((listed.len(), &listed[0]["media"]), (1, &screenshot["media"]));
    assert_eq!(listed[0]["bestCopy"]["media"], clean["media"]);
    for path in ["/feed.rss", "/feed.json", &format!("/p/{}", text(&screenshot["id"]))] {
        let page = node.text(path).await;
        assert!(page.contains(text(&clean["hash"])) && !page.contains(text(&screenshot["hash"])), "{path}: {page}");
    }
}

#[tokio::test]
async fn an_admin_answers_a_doubt_and_parts_the_posts_again() {
    let site = site(Kind::Feed, 0).await;
    let install = Install::of(&site);
    for file in [take(1, 600), File::Edited { meme: 0, take: 1, edit: Edit::CaptionBar }] {
        site.publish(Post::of(file));
        install.crawl().await;
    }
    let node = install.start("serve").await;
    let session = set_up(&node).await;
    let pairs = async || call(&node, &session, "GET /api/v1/doubtful-pairs", json!({})).await.1;
    let pair = pairs().await["items"][0].take();
    let (post, other) = (&pair["post"]["id"], &pair["other"]["id"]);
    let change = async |body| call(&node, &session, &format!("PATCH /feed/{}", text(post)), body).await;
    for (field, value) in [("repostOf", post), ("repostOf", &json!("nonsense")), ("bestCopy", other)] {
        let (status, problem) = change(json!({field: value})).await;
        assert_eq!(status, 422, "{problem}");
        assert_says(text(&problem["detail"]), field);
    }

    assert_eq!(change(json!({"repostOf": other, "bestCopy": post})).await.1["repostOf"], *other);
    let feed = node.walk("").await;
    assert_eq!((feed.len(), &feed[0]["bestCopy"]["id"], &pairs().await["count"]), (1, post, &json!(0)));
    assert_eq!(change(json!({"repostOf": null})).await.0, 200);
    assert_eq!(Vec::from_iter(node.walk("").await.iter().map(|post| post["bestCopy"].is_null())), [true; 2]);
}
