//! Running an install over HTTP, from its first start.

use std::fs;

use crate::{accounts::call, harness::*};

/// Becomes the admin by the address in the log, and returns the session.
pub(crate) async fn set_up(node: &Node) -> String {
    let token = node.log().split("/setup?token=").nth(1).unwrap().split_whitespace().next().unwrap().to_owned();
    let account = |token| json!({"token": token, "username": "root ", "password": "long enough"});
    assert_eq!(call(node, "", "POST /api/v1/setup", account("guess")).await.0, 403);
    text(&call(node, "", "POST /api/v1/setup", account(&token)).await.1["token"]).into()
}

/// `serve` and `crawl` are two processes, as in a cluster.
pub(crate) async fn a_source_lives_and_dies_on_the_page(install: Install) {
    let (install, site) = (install.with("ALLOW_PRIVATE_HOSTS", true), site(Kind::Feed, 3).await);
    let (node, crawler) = (install.start("serve").await, install.start("crawl").await);
    let session = set_up(&node).await;
    let admin = async |line: &str, body: Value| {
        let (status, reply) = call(&node, &session, line, body).await;
        assert!(status < 300, "{line}: {reply}");
        reply
    };
    let url = site.source_toml("").split("url = \"").nth(1).unwrap().split('"').next().unwrap().to_owned();
    let keys = json!({"url": url, "id": "own", "every": "100ms", "requests_per_second": 1000, "tags": ["site"]});
    admin("POST /api/v1/sources", keys).await;
    let feed = node.feed_of(3).await;
    let kept = format!("/feed/{}", text(&feed[0]["id"]));
    admin(&format!("PATCH {kept}"), json!({"title": "Mine", "tags": ["mine"]})).await;
    admin(&format!("PUT /api/v1/me/saved/{}", text(&feed[0]["id"])), json!({})).await;

    admin("PATCH /api/v1/sources/own", json!({"paused": true})).await;
    until("it is let go", async || node.source("own").await["owner"].is_null()).await;
    site.publish_many(1);
    install.crawl().await;
    assert_eq!(node.feed().await.len(), 3);
    admin("PATCH /api/v1/sources/own", json!({"paused": false})).await;
    node.feed_of(4).await;
    let post = node.json(&kept).await;
    assert_eq!(json!([post["title"], post["tags"]]), json!(["Mine", ["mine"]]));

    admin("DELETE /api/v1/sources/own?posts=delete", json!({})).await;
    until("only the saved post is left", async || node.feed().await.len() == 1).await;
    assert_eq!((node.source("own").await, &node.feed().await[0]["title"]), (Value::Null, &json!("Mine")));

    admin("PATCH /api/v1/site", json!({"access": "private"})).await;
    until("the other node is private too", async || crawler.get("/metrics").await.status() == 401).await;
    assert_eq!(call(&crawler, &session, "GET /metrics", json!({})).await.0, 200);
    assert!(!install.start("serve").await.log().contains("/setup"));
}

#[tokio::test]
async fn a_source_is_added_paused_and_deleted_on_the_page() {
    a_source_lives_and_dies_on_the_page(Install::new("")).await;
}

#[tokio::test]
async fn a_source_of_the_page_loses_its_private_address_with_the_setting() {
    let (site, install) = (site(Kind::Feed, 1).await, Install::new(""));
    let node = install.start("serve --allow-private-hosts").await;
    let keys = json!({"id": "own", "type": "feed", "url": site.origin()});
    assert_eq!(call(&node, &set_up(&node).await, "POST /api/v1/sources", keys).await.0, 201);
    assert_says(&install.run("crawl --once").await.exits(1).stdout, "private address");
    assert!(site.visits(Target::Pages).is_empty());

    // The file takes the id, and neither source is lost or gains the other's trust.
    install.write_sources(&site.source_toml("own"));
    install.run("crawl --once").await.exits(1);
    assert_says(text(&install.source("own-2").await["lastError"]), "private address");
    assert_eq!(install.source("own").await["postsCount"], 1);
}

#[tokio::test]
async fn a_source_whose_files_are_all_refused_fails_and_gets_them_when_the_block_lifts() {
    let site = site(Kind::Feed, 4).await;
    site.fail(Target::Files, Fault::Status(403));
    let install = Install::of(&site);
    let node = install.start("run").await;
    assert_says(text(&node.source_in_state("site", "failing").await["lastError"]), "403");
    let given_up = |failure: &Value| failure["willRetry"] == false;
    until("all are given up", async || list(&node.source("site").await["failedDownloads"]).iter().all(given_up)).await;
    site.heal();
    assert_holds(&node.feed_of(4).await, &site.posts());
    node.source_in_state("site", "ok").await;
}

#[tokio::test]
async fn a_source_whose_entries_have_no_pictures_fails_until_one_has() {
    let site = site(Kind::Feed, 0).await;
    site.publish(Post { files: Vec::new(), ..Post::fresh() });
    let install = Install::new(&(site.source_toml("site") + "\ndetail = false"));
    let node = install.start("run").await;
    assert_says(text(&node.source_in_state("site", "failing").await["lastError"]), "picture");
    site.publish_many(1);
    node.source_in_state("site", "ok").await;
}

#[tokio::test]
async fn what_keeps_a_source_from_starting_and_a_refused_edit_are_told() {
    let install = Install::new("");
    let sources = format!(
        "[[source]]\nid = 'own'\ntype = 'folder'\npath = {:?}\n[[source]]\nid = 'far'\ntype = 'feed'\nurl = '${{UNSET}}'\n",
        install.path("later")
    );
    install.write_sources(&sources);
    let node = install.start("run").await;
    for (id, cause) in [("own", "no such folder"), ("far", "UNSET is not set")] {
        until(cause, async || node.source(id).await["cannotStart"].as_str().is_some_and(|why| why.contains(cause)))
            .await;
    }
    fs::create_dir(install.path("later")).unwrap();
    assert_eq!(node.source_in_state("own", "ok").await["cannotStart"], Value::Null);

    let session = set_up(&node).await;
    assert_eq!(call(&node, &session, "DELETE /api/v1/sources/own", json!({})).await.0, 409);
    for (text, refused) in [(sources.replace("path", "pth"), true), (sources, false)] {
        install.write_sources(&text);
        until("the edit is judged", async || node.json("/sources").await["fileRefused"] == refused).await;
        let errors = call(&node, &session, "GET /api/v1/sources", json!({})).await.1["fileErrors"].to_string();
        assert_eq!(errors.contains("did you mean `path`"), refused, "{errors}");
    }
}

#[tokio::test]
async fn the_command_line_promotes_and_lists_and_names_its_store() {
    let install = Install::new("");
    for (name, said) in [("ann", "a new, empty store"), ("bob", "opening the store")] {
        let stderr = install.run_with_input(&format!("user add {name}"), "long enough").await.exits(0).stderr;
        assert!(stderr.contains(said) && stderr.contains(install.setting("DATA_DIR").unwrap()), "{stderr}");
    }
    install.run("user promote ANN").await.exits(0);
    assert_says(&install.run("user demote ann").await.exits(1).stderr, "last admin");
    let listed = install.run("user list").await.exits(0).stdout;
    assert_eq!(Vec::from_iter(listed.split_whitespace()), ["ann", "admin", "bob", "user"]);
}

#[tokio::test]
async fn a_dry_run_lists_exactly_what_a_takedown_then_removes() {
    let site = site(Kind::Feed, 1).await;
    for own in [1, 2] {
        site.publish(Post { files: vec![File::Swatch(own), File::Swatch(9)], ..Post::fresh() });
    }
    let install = Install::of(&site);
    install.crawl().await;
    let feed = install.feed().await;
    let gallery = text(&item(&feed, &site.posts().into_iter().find(|post| post.files.len() == 2).unwrap())["id"]);
    let listed = install.run(&format!("remove --dry-run {gallery}")).await.exits(0).stdout;
    assert_eq!((listed.lines().count(), install.feed().await.len()), (2, 3));
    install.run(&format!("remove {gallery}")).await.exits(0);
    let [left] = &install.feed().await[..] else { panic!("not one post is left") };
    assert!(!listed.contains(text(&left["id"])));
}
