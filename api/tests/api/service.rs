use bowerbird_api::ApiSettings;
use reqwest::Method;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::server::Server;

#[tokio::test]
async fn every_reference_in_the_openapi_document_resolves() {
    let document = Server::start().await.json("/openapi.json").await;
    let text = document.to_string();
    let references: Vec<&str> = text.split("\"$ref\":\"#").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    assert!(references.contains(&"/components/schemas/Media"));
    for reference in references {
        assert!(document.pointer(reference).is_some(), "{reference}");
    }
}

#[tokio::test]
async fn a_crawling_node_serves_only_the_probes() {
    let server = Server::with(ApiSettings { probes_only: true, ..ApiSettings::default() }).await;
    for (path, status) in [("/healthz", 200), ("/readyz", 200), ("/metrics", 200), ("/feed", 404), ("/sources", 404)] {
        let reply = server.get(path).send().await.unwrap();
        assert_eq!((path, reply.status().as_u16()), (path, status));
        assert!(reply.headers().contains_key("x-request-id"));
    }
    assert_eq!(server.request(Method::POST, "/healthz").send().await.unwrap().status(), 405);
}

/// A browser sends all before it reads.
#[tokio::test]
async fn an_early_refusal_reaches_a_client_that_is_still_sending() {
    let (server, body) = (Server::start().await, vec![0; 20 << 20]);
    let mut client = TcpStream::connect(server.base.trim_start_matches("http://")).await.unwrap();
    let head = format!("POST /api/v1/pins HTTP/1.1\r\nHost: a\r\nContent-Length: {}\r\n\r\n", body.len());
    client.write_all(&[head.as_bytes(), &body].concat()).await.unwrap();
    let mut status = [0; 12];
    client.read_exact(&mut status).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 401");
}

#[tokio::test]
async fn the_public_url_and_allowed_origins_apply() {
    let (public_url, cors_origins) = (Some("https://memes.example/x".into()), vec!["https://app.example".into()]);
    let server = Server::with(ApiSettings { public_url, cors_origins, ..ApiSettings::default() }).await;
    let file = server.add("a", |_| {}).await.media[0].file;
    assert_eq!(server.json("/feed").await["items"][0]["url"], format!("https://memes.example/x/media/{file}"));
    for (origin, allowed) in [("https://app.example", true), ("https://other.example", false)] {
        for method in [Method::GET, Method::OPTIONS] {
            let reply = server.request(method, "/feed").header("origin", origin).send().await.unwrap();
            assert_eq!(
                reply.headers().get("access-control-allow-origin").is_some_and(|value| value == origin),
                allowed
            );
        }
    }
}

#[tokio::test]
async fn a_path_matches_whole_with_or_without_its_last_slash() {
    let server = Server::start().await;
    let id = server.add("a", |_| {}).await.id;
    let post = format!("/feed/{id}");
    for (method, path, status) in [
        (Method::GET, "/feed/", 200),
        (Method::HEAD, "/feed", 200),
        (Method::GET, &format!("{post}/"), 200),
        (Method::GET, "/feed//", 404),
        (Method::GET, "/feeds", 404),
        (Method::GET, &format!("{post}/more"), 404),
        (Method::PUT, &post, 405),
        (Method::OPTIONS, "/feed", 405),
    ] {
        assert_eq!(server.request(method, path).send().await.unwrap().status(), status, "{path}");
    }
}

#[tokio::test]
async fn only_an_admin_is_told_why_a_job_failed() {
    let server = Server::start().await;
    let fail = |_| async { Err(bowerbird_store::StoreError::Unavailable("db.internal is away".into())) };
    let job = bowerbird_jobs::Job::new("test", std::time::Duration::from_secs(60), fail);
    let lease_ttl = std::time::Duration::from_secs(60);
    let runner = bowerbird_jobs::Runner { store: server.store.clone(), node: "node".into(), lease_ttl };
    tokio::spawn(runner.run(vec![job], Default::default()));
    crate::user::until(async || server.json("/jobs").await["items"][0]["state"] == "failing").await;
    for (name, admin, cause) in [("ann", false, None), ("root", true, Some("db.internal is away"))] {
        let jobs = crate::user::send(server.user(name, admin).await.route("GET /jobs")).await.is(200);
        assert_eq!(jobs["items"][0]["lastError"].as_str(), cause);
    }
}
