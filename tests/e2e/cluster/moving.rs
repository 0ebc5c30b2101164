//! `export` and `import`, between the embedded store and a cluster.

use std::os::unix::process::ExitStatusExt;

use crate::harness::*;

const PUBLIC_URL: &str = "https://memes.example";

fn embedded(sites: &[Site]) -> Install {
    Install::of_all(sites).with("PUBLIC_URL", PUBLIC_URL)
}

/// The whole feed by publish time, by arrival, and with reposts folded.
async fn views(install: &Install) -> [Vec<Value>; 3] {
    let (node, mut arrived, mut after) = (install.start("serve").await, Vec::new(), String::new());
    loop {
        let page = node.json(&format!("/feed?sort=arrival&count=1000&nsfw=show&reposts=show{after}")).await;
        if list(&page["items"]).is_empty() {
            return [node.feed().await, arrived, node.walk("").await];
        }
        arrived.extend_from_slice(list(&page["items"]));
        after = format!("&after={}", text(&page["nextAfter"]));
    }
}

async fn assert_shows(install: &Install, expected: &[Vec<Value>; 3]) {
    for (found, expected) in views(install).await.iter().zip(expected) {
        assert_eq!(found.len(), expected.len());
        found.iter().zip(expected).for_each(|(found, expected)| assert_eq!(found, expected));
    }
    install.run("verify").await.exits(0);
}

fn export(from: &Install) -> String {
    format!("export {}", from.path("export").display())
}

fn import(from: &Install) -> String {
    format!("import {}", from.path("export").display())
}

async fn kill_midway(install: &Install, command: &str, begun: impl AsyncFnMut() -> bool) {
    let mut process = install.spawn(command);
    until(&format!("`{command}` has begun"), begun).await;
    process.start_kill().unwrap();
    assert_eq!(process.wait().await.unwrap().signal(), Some(9), "`{command}` ended before it could be killed");
}

#[tokio::test]
#[ignore = "needs MongoDB and S3"]
async fn to_a_cluster_and_back_keeps_the_feed_and_the_takedowns() {
    let sites = [site(Kind::Feed, 12).await, site(Kind::Reddit, 12).await];
    let blocked = sites[0].publish(Post::of(File::Swatch(1)));
    sites[0].publish(Post { files: vec![File::Swatch(2), File::Swatch(3)], ..Post::fresh() });
    sites[0].publish(Post::of(File::Video { seed: 1, bytes: 20_000_000 }));
    sites[0].publish(Post::of(File::Swatch(4)));
    let origin = embedded(&sites);
    origin.crawl().await;
    // These arrive last although they were published first, so that the two orders differ.
    sites[1].publish(Post { published: blocked.published - 600, ..Post::of(File::Swatch(4)) });
    sites[1].publish(Post { published: blocked.published - 900, nsfw: true, ..Post::fresh() });
    origin.crawl().await;
    origin.run(&format!("remove {}", text(&item(&origin.feed().await, &blocked)["id"]))).await.exits(0);
    let expected = views(&origin).await;
    assert_eq!(expected.each_ref().map(Vec::len), [29, 29, 27]);

    let (cluster, back) = (embedded(&sites).on_shared_servers(), embedded(&sites));
    for (from, to) in [(&origin, &cluster), (&cluster, &back)] {
        from.run(&export(from)).await.exits(0);
        to.run(&import(from)).await.exits(0);
        assert_shows(to, &expected).await;
    }
    sites[1].publish(Post::of(File::Swatch(1)));
    let fresh = sites[1].publish(Post::fresh());
    for install in [&cluster, &back] {
        install.crawl().await;
        let [_, arrived, _] = views(install).await;
        let titles: Vec<_> = arrived[29..].iter().map(|item| text(&item["title"])).collect();
        assert_eq!(titles, [&fresh.title], "the blocked picture must stay out");
    }
}

#[tokio::test]
#[ignore = "needs MongoDB and S3"]
async fn an_export_or_import_that_was_killed_is_finished_by_running_it_again() {
    let sites = [site(Kind::Feed, 1500).await];
    sites[0].set_page_size(250);
    let origin = embedded(&sites).with("ANALYZE_MEDIA", false);
    origin.crawl().await;
    let expected = views(&origin).await;
    assert_eq!(expected[0].len(), 1500);
    origin.run(&export(&origin)).await.exits(0);

    let cluster = embedded(&sites).on_shared_servers();
    let node = cluster.start("serve").await;
    let first_file = text(&expected[1][0]["url"]).trim_start_matches(PUBLIC_URL);
    kill_midway(&cluster, &import(&origin), async || node.get(first_file).await.status() == 200).await;
    kill_midway(&cluster, &import(&origin), async || node.json("/feed").await["count"] != 0).await;
    assert!(node.feed().await.len() < 1500);
    cluster.run("verify").await.exits(0);
    cluster.run(&import(&origin)).await.exits(0);
    assert_shows(&cluster, &expected).await;

    kill_midway(&cluster, &export(&cluster), async || cluster.files("export").len() > 20).await;
    let back = embedded(&sites);
    assert_ne!(back.run(&import(&cluster)).await.code, Some(0), "half an export must not pass for a whole one");
    cluster.run(&export(&cluster)).await.exits(0);
    back.run(&import(&cluster)).await.exits(0);
    assert_shows(&back, &expected).await;
}
