use bowerbird_api::ApiSettings;
use serde_json::json;

use crate::{
    server::Server,
    user::{send, settings, text, until},
};

#[tokio::test]
async fn a_result_is_a_post_that_says_what_matched() {
    let server = Server::start().await;
    server.add("unread", |_| {}).await;
    server.add("monday", |post| post.media[0].reading.text = Some("Coffee\nfirst".into())).await;
    until(async || server.json("/api/v1/search/status").await["indexing"] == false).await;
    until(async || server.titles("/search?q=cofee+mondays").await == "monday").await;
    let page = server.json("/search?q=cofee+mondays").await;
    let item = &page["items"][0];
    assert_eq!(
        json!([page["count"], page["nextAfter"], item["matched"], item["matchedWords"], item["media"][0]["text"]]),
        json!([1, null, ["text", "title"], ["Coffee", "monday"], "Coffee\nfirst"])
    );
    assert_eq!(server.json("/feed?q=unread").await["items"][0]["media"][0].get("text"), Some(&json!(null)));
}

#[tokio::test]
async fn a_bad_request_names_its_parameter() {
    let server = Server::start().await;
    let (long, wordy) = (format!("q={}", "a".repeat(501)), format!("q={}", "a+".repeat(101)));
    for (query, parameter, words) in [
        ("", "q", "is missing"),
        ("q=+", "q", "is missing"),
        (&long, "q", "500 characters"),
        (&wordy, "q", "100 words"),
        ("q=a&after=x", "after", "not a cursor"),
        ("q=a&count=0", "count", "from 1 to 1000"),
        ("q=a&saved=true&board=x", "board", "together"),
    ] {
        let problem = send(server.get(&format!("/search?{query}"))).await.is(400);
        assert!(problem["parameter"] == parameter && text(&problem["detail"]).contains(words), "{problem}");
    }
}

#[tokio::test]
async fn saves_and_boards_are_searched_only_by_those_who_may_see_them() {
    let server = Server::with(settings()).await;
    let (ann, bob) = (server.user("ann", false).await, server.user("bob", false).await);
    let board = ann.send("POST boards", json!({"name": "Mine", "private": true})).await.is(201);
    for (name, save) in [("joke one", json!({})), ("joke two", json!({"boardId": board["id"]}))] {
        let id = server.add(name, |post| post.published = 5 + i64::from(name == "joke two")).await.id;
        ann.send(&format!("PUT me/saved/{id}"), save).await.is(204);
    }
    server.add("joke three", |_| {}).await;
    let (saved, on_board) = ("/search?q=joke&saved=true", format!("/search?q=joke&board={}", text(&board["id"])));
    until(async || server.json("/search?q=joke").await["count"] == 3).await;
    assert_eq!(ann.list(saved, "title").await, "joke two joke one");
    assert_eq!(ann.list(&on_board, "title").await, "joke two");
    assert_eq!(bob.list(saved, "title").await, "");
    bob.call(&format!("GET {on_board}")).await.is(404);
    send(server.get(saved)).await.is(401);
}

#[tokio::test]
async fn searching_is_limited_and_the_feed_goes_on() {
    let server = Server::with(ApiSettings { rate_limits: true, ..settings() }).await;
    let replies = futures_util::future::join_all((0..200).map(|_| send(server.get("/search?q=-x")))).await;
    let refused = Vec::from_iter(replies.iter().filter(|reply| reply.status == 429));
    assert!((1..=140).contains(&refused.len()), "{}", refused.len());
    assert!(!refused[0].header("retry-after").is_empty());
    send(server.get("/feed")).await.is(200);
}

#[tokio::test]
async fn the_status_tells_what_is_missing_and_only_an_admin_installs_it() {
    let server = Server::with(settings()).await;
    let status = server.json("/api/v1/search/status").await;
    let absent = |name| json!({"name": name, "state": "absent", "error": null});
    assert_eq!(json!([status["models"], status["download"]]), json!([[absent("text"), absent("meaning")], null]));
    assert!(status["downloadBytes"].as_u64().unwrap() > 1_500_000_000);
    server.user("ann", false).await.call("POST search/models").await.is(403);
    // This server runs no installer, so the request is only noted.
    let status = server.user("root", true).await.call("POST search/models").await.is(202);
    assert_eq!(json!([status["models"][0]["state"], status["download"]["doneBytes"]]), json!(["installing", 0]));
}
