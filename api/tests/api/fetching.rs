//! Addresses and folders that are typed into the page.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use bowerbird_crawler::NetSettings;
use serde_json::json;
use warp::{Filter, Reply};

use crate::{
    server::{Server, net},
    user::*,
};

/// Its origin, and how many requests it has had.
async fn site() -> (String, Arc<AtomicUsize>) {
    let (listener, visits) =
        (tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::<AtomicUsize>::default());
    let (origin, counter) = (format!("http://{}", listener.local_addr().unwrap()), visits.clone());
    let answer = move |path: warp::path::FullPath| {
        counter.fetch_add(1, Ordering::Relaxed);
        let html = |text: &'static str| warp::reply::html(text).into_response();
        match path.as_str() {
            "/a.jpg" => jpeg(1).into_response(),
            "/page" => html(r#"<title>Cats &amp; dogs</title><meta property="og:image" content="a.jpg">"#),
            "/bare" => html("<title>Nothing here</title>"),
            "/feed" => r#"{"version": "https://jsonfeed.org/version/1", "items": [{"id": "1", "title": "A", "image": "/a.jpg"}]}"#
                .into_response(),
            _ => warp::http::StatusCode::NOT_FOUND.into_response(),
        }
    };
    tokio::spawn(warp::serve(warp::path::full().map(answer)).incoming(listener).run());
    (origin, visits)
}

async fn trusting() -> Server {
    Server::fetching(settings(), NetSettings { allow_private_hosts: true, ..net() }).await
}

#[tokio::test]
async fn a_pin_comes_from_a_pictures_or_a_pages_address() {
    let (server, (origin, _)) = (trusting().await, site().await);
    let ann = server.user("ann", false).await;
    let pin =
        async |path: &str| ann.send("POST pins", json!({"url": format!("{origin}{path}"), "tags": "#a #b"})).await;
    let (picture, page) = (pin("/a.jpg").await.is(201), pin("/page").await.is(201));
    assert_eq!(json!([page["hash"], page["title"], page["tags"]]), json!([picture["hash"], "Cats & dogs", ["a", "b"]]));
    assert_eq!(page["link"], format!("{origin}/page"));
    for (path, cause) in [("/bare", "names no picture"), ("/gone", "404"), ("/feed", "not a JPEG")] {
        pin(path).await.refuses("url", cause);
    }
}

#[tokio::test]
async fn a_source_is_previewed_added_and_changed_and_its_secret_is_never_shown() {
    let (server, (origin, _)) = (trusting().await, site().await);
    let (root, typed) =
        (server.user("root", true).await, json!({"url": format!("{origin}/feed"), "headers": {"Cookie": "hush"}}));
    let preview = root.send("POST sources/preview", typed.clone()).await.is(200);
    assert!(text(&preview["items"][0]["thumbnail"]).starts_with("data:image/jpeg;base64,/9j/"), "{preview}");
    assert_eq!(root.list("sources", "id").await, "");

    let added = root.send("POST sources", preview["keys"].clone()).await.is(201);
    assert!(!added.to_string().contains("hush"), "{added}");
    root.send("POST sources", typed).await.is(409);
    let (line, mut keys) = (format!("PATCH sources/{}", text(&added["id"])), added["keys"].clone());
    keys["every"] = "1h".into();
    keys["headers"]["Accept"] = "*/*".into();
    assert_eq!(root.send(&line, keys.clone()).await.is(200)["keys"]["every"], "1h");
    let stored = server.store.read(bowerbird_crawler::state::source_list::all()).await.unwrap();
    assert_eq!(stored[0].read().unwrap().keys()["headers"]["Cookie"], "hush");
    root.send(&line, json!({"url": "https://elsewhere.invalid/"})).await.refuses("url", "secrets anew");
    root.send(&line, json!({"every": "soon"})).await.refuses("every", "a time with its unit");
    root.send(&line, json!({"type": "html"})).await.refuses("type", "cannot be changed");
    assert_eq!(root.send(&line, json!({"paused": true})).await.is(200)["state"], "disabled");
}

#[tokio::test]
async fn nothing_that_is_typed_reaches_the_servers_network_variables_or_files() {
    let (folder, (origin, visits)) = (tempfile::tempdir().unwrap(), site().await);
    let [allowed, secret] = ["allowed", "secret"].map(|name| folder.path().join(name));
    [&allowed, &secret].into_iter().for_each(|path| std::fs::create_dir(path).unwrap());
    std::os::unix::fs::symlink(&secret, allowed.join("link")).unwrap();
    let server = Server::fetching(settings(), NetSettings { import_folders: vec![allowed.clone()], ..net() }).await;
    let root = server.user("root", true).await;

    let (feed, by_name) = (format!("{origin}/feed"), origin.replace("127.0.0.1", "localhost"));
    let mut refused = vec![
        (json!({"url": feed}), "private address"),
        (json!({"url": by_name}), "private address"),
        (json!({"type": "feed", "url": feed}), "private address"),
        (json!({"type": "ngag_tag", "tag": "a", "base_url": origin}), "private address"),
        (json!({"type": "feed", "url": "https://site.invalid/${PATH}"}), "variable"),
        (json!({"type": "feed", "url": "https://site.invalid/", "headers": {"A": "${PATH}"}}), "variable"),
        (json!({"url": "https://site.invalid/${PATH}"}), "neither"),
        (json!({"url": "file:///etc"}), "neither"),
    ];
    for path in [secret.clone(), allowed.join("link"), allowed.join("../secret"), folder.path().join("missing")] {
        refused.extend(
            [json!({"url": path}), json!({"type": "folder", "path": path})].map(|keys| (keys, "IMPORT_FOLDERS")),
        );
    }
    for (keys, cause) in refused {
        for line in ["POST sources", "POST sources/preview"] {
            let problem = root.send(line, keys.clone()).await.is(422);
            assert!(text(&problem["detail"]).contains(cause), "{keys}: {problem}");
        }
    }
    root.send("POST pins", json!({"url": format!("{origin}/a.jpg")})).await.refuses("url", "private address");
    assert_eq!(visits.load(Ordering::Relaxed), 0);

    root.send("POST sources", json!({"url": allowed, "id": "own"})).await.is(201);
    root.send("PATCH sources/own", json!({"path": secret})).await.refuses("path", "IMPORT_FOLDERS");
}
