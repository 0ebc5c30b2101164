//! What the server adds to the web page. tests/browser drives the page itself.

use bowerbird_api::ApiSettings;

use crate::server::Server;

#[tokio::test]
async fn a_link_preview_has_the_title_as_text_and_no_picture_that_needs_a_warning() {
    let server = Server::start().await;
    for (name, nsfw, spoiler) in [("plain", false, false), ("nsfw", true, false), ("spoiler", false, true)] {
        let title = "\"><script>&".to_owned();
        let post = server.add(name, |post| (post.title, post.nsfw, post.spoiler) = (title, nsfw, spoiler)).await;
        let page = server.get(&format!("/p/{}", post.id)).send().await.unwrap().text().await.unwrap();
        assert!(page.contains(r#"<meta property="og:title" content="&quot;&gt;&lt;script&gt;&amp;">"#), "{page}");
        assert!(!page.contains("<script>"));
        let picture = format!(r#"property="og:image" content="{}/media/{}""#, server.base, post.media[0].file);
        assert_eq!([page.contains(&picture), page.contains("summary_large_image")], [name == "plain"; 2], "{name}");
    }
}

#[tokio::test]
async fn the_policy_lets_in_the_media_origin_and_no_other() {
    let media_url = Some("https://cdn.example:8443/memes".into());
    let server = Server::with(ApiSettings { media_url, ..ApiSettings::default() }).await;
    for (path, status) in [("/", 200), ("/status", 200), ("/docs", 200), ("/u/ann", 200), ("/p/nothing", 404)] {
        let reply = server.get(path).send().await.unwrap();
        assert_eq!(reply.status(), status, "{path}");
        let policy = reply.headers()["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none'; script-src 'self';"), "{policy}");
        for own in ["img-src 'self' blob: data:", "media-src 'self' blob:", "connect-src 'self'"] {
            assert!(policy.contains(&format!("{own} https://cdn.example:8443;")), "{policy}");
        }
    }
}

#[tokio::test]
async fn every_file_of_the_page_is_served_and_revalidated() {
    let server = Server::start().await;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/web")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let path = format!("/assets/{name}");
        let reply = server.get(&path).send().await.unwrap();
        if name == "shell.html" || name.ends_with(".d.ts") {
            assert_eq!(reply.status(), 404);
            continue;
        }
        assert_eq!(reply.status(), 200, "{name}");
        let again = server.get(&path).header("if-none-match", &reply.headers()["etag"]).send().await.unwrap();
        assert_eq!(again.status(), 304);
    }
}

#[tokio::test]
async fn the_style_sheets_are_linked_in_the_order_of_the_cascade() {
    let page = Server::start().await.get("/").send().await.unwrap().text().await.unwrap();
    let links = page.split(r#"<link rel="stylesheet" href="/assets/"#).skip(1);
    let names: Vec<_> = links.map(|link| link.split_once(".css").unwrap().0).collect();
    assert_eq!(names.join(" "), "base controls masthead grid post pages forms people links admin copies upload");
}

#[tokio::test]
async fn the_shell_names_who_is_logged_in_and_is_then_kept_by_no_cache() {
    let server = Server::start().await;
    bowerbird_people::accounts::register(&server.store, "ann", "password".into(), false).await.unwrap();
    let token = bowerbird_people::accounts::log_in(&server.store, "ann", "password".into()).await.unwrap();
    for (token, is_known) in [(&*token, true), ("stale", false)] {
        let reply = server.get("/").bearer_auth(token).send().await.unwrap();
        assert_eq!(reply.headers()["cache-control"], "private, no-store");
        let page = reply.text().await.unwrap();
        assert_eq!(page.contains("&quot;username&quot;:&quot;ann&quot;"), is_known, "{page}");
    }
}

#[tokio::test]
async fn a_script_is_compressed_only_for_a_client_that_asks() {
    let (server, client) = (Server::start().await, reqwest::Client::builder().no_proxy().no_gzip().build().unwrap());
    let get = async |encodings| {
        let request = client.get(format!("{}/assets/app.js", server.base)).header("accept-encoding", encodings);
        request.send().await.unwrap().bytes().await.unwrap()
    };
    let (plain, gzipped) = (get("gzip;q=0").await, get("br, gzip").await);
    assert!(gzipped.len() < plain.len());
    assert_eq!(std::io::read_to_string(flate2::read::GzDecoder::new(&gzipped[..])).unwrap().as_bytes(), plain);
}
