use bowerbird_catalog::{edit, removal, set_hidden};
use bowerbird_model::PostId;
use bowerbird_store::posts;
use serde_json::Value;

use crate::{server::Server, user::*};

/// A page as `added a, removed b`, and the cursor after it.
async fn changes(server: &Server, query: &str) -> (String, String) {
    let page = send(server.get(&format!("/changes?{query}"))).await.is(200);
    let item = |item: &Value| {
        let name = ["a", "b", "c"].into_iter().find(|name| item["id"] == PostId::new("test", name).to_string());
        assert_eq!(item["post"]["rawId"].as_str(), name.filter(|_| item["type"] != "removed"), "{item}");
        format!("{} {}", text(&item["type"]), name.unwrap())
    };
    let items = Vec::from_iter(page["items"].as_array().unwrap().iter().map(item));
    (items.join(", "), text(&page["nextAfter"]).into())
}

#[tokio::test]
async fn each_kind_of_change_comes_once_and_in_order() {
    let server = &Server::start().await;
    let (store, a) = (&server.store, server.add("a", |_| {}).await);
    let mut after = "now".to_owned();
    let mut expect = async |expected: &str| {
        let (found, next) = changes(server, &format!("after={after}")).await;
        assert_eq!((found.as_str(), next == after), (expected, expected.is_empty() && after != "now"));
        after = next;
    };
    expect("").await;
    let b = server.add("b", |_| {}).await;
    for rating in 1..30 {
        edit(store, &[a.id], |post| post.counts.rating = rating).await.unwrap();
    }
    expect("added b, changed a").await;
    expect("").await;
    set_hidden(store, &[a.id], true).await.unwrap();
    expect("removed a").await;
    assert_eq!(changes(server, "count=1").await.0, "added b");
    set_hidden(store, &[a.id], false).await.unwrap();
    removal::remove(store, &[b]).await.unwrap();
    server.add("c", |_| {}).await;
    expect("changed a, removed b, added c").await;
    assert_eq!(changes(server, "").await.0, "added a, added c");
}

#[tokio::test]
async fn a_foreign_cursor_is_a_400_and_one_from_before_a_forgotten_removal_a_410() {
    let server = Server::start().await;
    let (store, a) = (&server.store, server.add("a", |post| post.dated = true).await);
    let of_the_feed = server.json("/feed?sort=arrival").await;
    for after in ["nonsense", text(&of_the_feed["nextAfter"])] {
        assert_eq!(send(server.get(&format!("/changes?after={after}"))).await.is(400)["parameter"], "after");
    }
    let (_, after) = changes(&server, "").await;
    removal::remove_unsaved(store, &[a]).await.unwrap();
    posts::forget_tombstones(store, &store.read(posts::oldest_tombstones(0, 1)).await.unwrap()[0]).await.unwrap();
    assert!(
        text(&send(server.get(&format!("/changes?after={after}"))).await.is(410)["detail"]).contains("start again")
    );
}

#[tokio::test]
async fn a_removed_and_a_hidden_post_look_alike_and_unlike_one_that_never_was() {
    let server = Server::start().await;
    let (removed, hidden) = (server.add("a", |_| {}).await, server.add("b", |_| {}).await);
    set_hidden(&server.store, &[hidden.id], true).await.unwrap();
    removal::remove(&server.store, std::slice::from_ref(&removed)).await.unwrap();
    let problem = async |id: PostId| send(server.get(&format!("/feed/{id}"))).await.is(404);
    let mut expected = problem(PostId::default()).await;
    assert_eq!(expected.get("removed"), None);
    expected["removed"] = true.into();
    assert_eq!([problem(removed.id).await, problem(hidden.id).await], [expected.clone(), expected]);
}
