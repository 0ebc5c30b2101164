use reqwest::Method;

use crate::server::Server;

#[tokio::test]
async fn ranges_follow_the_standard() {
    let server = Server::start().await;
    let path = format!("/media/{}", server.add("0123456789", |_| {}).await.media[0].file);
    for (range, status, content_range, body) in [
        ("bytes=2-4", 206, Some("bytes 2-4/10"), "234"),
        ("bytes=7-", 206, Some("bytes 7-9/10"), "789"),
        ("bytes=-2", 206, Some("bytes 8-9/10"), "89"),
        ("bytes=8-99", 206, Some("bytes 8-9/10"), "89"),
        ("bytes=0-1,4-5", 200, None, "0123456789"),
        ("bytes=5-2", 200, None, "0123456789"),
        ("bytes=10-", 416, Some("bytes */10"), ""),
    ] {
        let reply = server.get(&path).header("range", range).send().await.unwrap();
        assert_eq!(reply.status(), status, "{range}");
        assert_eq!(reply.headers().get("content-range").map(|value| value.to_str().unwrap()), content_range);
        if status != 416 {
            assert_eq!(reply.text().await.unwrap(), body);
        }
    }
}

#[tokio::test]
async fn a_file_is_cached_for_good() {
    let server = Server::start().await;
    let path = format!("/media/{}", server.add("abc", |_| {}).await.media[0].file);
    let head = server.request(Method::HEAD, &path).send().await.unwrap();
    for (name, value) in [
        ("content-length", "3"),
        ("content-type", "image/png"),
        ("x-content-type-options", "nosniff"),
        ("cache-control", "public, max-age=31536000, immutable"),
    ] {
        assert_eq!(head.headers()[name], value);
    }
    let again = server.get(&path).header("if-none-match", &head.headers()["etag"]).send().await.unwrap();
    assert_eq!(again.status(), 304);
}
