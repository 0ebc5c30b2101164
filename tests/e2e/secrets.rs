//! A secret goes to its own site and nowhere else.

use crate::harness::*;

const SECRET: &str = "hunter2-7f3a9c";

#[tokio::test]
async fn secrets_reach_neither_the_store_nor_the_log_nor_a_reply() {
    let sites = [site(Kind::Reddit, 12).await, site(Kind::Feed, 12).await, site(Kind::Feed, 1).await];
    sites[1].fail(Target::FilesOf(sites[1].posts()[0].id), Fault::Status(404));
    sites[2].fail(Target::Pages, Fault::RedirectLoop);
    let keyed = |n: usize, id| sites[n].source_toml(id).replace("feed.json", "feed.json?key=${KEY}");
    let reddit = sites[0].source_toml("reddit").replace("sandbox-secret", "${KEY}");
    let sources = [reddit, keyed(1, "working"), keyed(2, "broken")].map(|s| s + "headers = { Cookie = \"${KEY}\" }\n");
    let install = Install::new(&sources.concat()).with("KEY", SECRET).with("CRAWL_LOG_LEVEL", "trace");
    let node = install.start("run").await;
    node.feed_of(23).await;
    node.source_in_state("working", "ok").await;
    node.source_in_state("broken", "failing").await;
    assert_eq!(sites[1].visits(Target::Pages)[0].headers["cookie"], SECRET);

    let mut texts = vec![("the log".to_owned(), node.log())];
    for path in ["/sources", "/metrics", "/feed?count=100"] {
        texts.push((path.into(), node.text(path).await));
    }
    for command in ["sources", "check", "preview working --json", "preview broken"] {
        let outcome = install.run(command).await;
        texts.push((command.into(), outcome.stdout + &outcome.stderr));
    }
    node.kill().await;
    for path in install.files("data") {
        texts.push((path.display().to_string(), String::from_utf8_lossy(&std::fs::read(path).unwrap()).into()));
    }
    for (place, text) in texts {
        assert!(!text.contains(SECRET) && !text.contains("sandbox-access-token"), "a secret is in {place}");
    }
}

#[tokio::test]
async fn headers_and_logins_are_not_sent_to_another_origin() {
    let (site, other) = (site(Kind::Reddit, 1).await, site(Kind::Feed, 1).await);
    let elsewhere = other.file_url(&other.posts()[0]);
    site.fail(Target::Files, Fault::RedirectTo(elsewhere.clone()));
    site.publish(Post::of(File::Link(elsewhere)));
    let install = Install::new(&(site.source_toml("site") + "headers = { X-Key = \"${KEY}\" }"));
    install.with("KEY", SECRET).with("ALLOW_PRIVATE_HOSTS", true).crawl().await;

    assert_eq!(site.visits(Target::Pages)[0].headers["x-key"], SECRET);
    let visits = other.visits(Target::Files);
    assert_eq!(visits.len(), 2);
    for visit in visits {
        assert!(!visit.headers.contains_key("x-key") && !visit.headers.contains_key("authorization"), "{visit:?}");
    }
}
