//! Reading pictures and finding them. The tests with the real models run through `scripts/with-models`.

use std::{fs, path::Path};

use crate::harness::*;

const CAT: File = File::Meme(0);

pub(crate) fn with_models(install: Install) -> Install {
    let folder = std::env::var("MODELS_DIR").expect("MODELS_DIR is unset; use scripts/with-models");
    install.with("MODELS_DIR", folder).with("RATE_LIMITS", "off")
}

/// A site with this many different memes. The cat is the oldest.
async fn memes(count: u64) -> Site {
    let site = site(Kind::Feed, 0).await;
    for number in 0..count {
        site.publish(Post { published: 1_700_000_000 + number as i64, ..Post::of(File::Meme(number)) });
    }
    site
}

async fn find(node: &Node, query: &str) -> Vec<Value> {
    list(&node.json(&format!("/search?q={query}")).await["items"]).to_vec()
}

/// For each post, the newest first, whether its text has been read.
async fn read(node: &Node) -> Vec<bool> {
    let is_read = |post: &Value| list(&post["media"]).iter().all(|media| media["text"].is_string());
    node.feed().await.iter().map(is_read).collect()
}

async fn until_all_is_read(node: &Node, posts: usize) {
    until("all is read", async || {
        read(node).await == vec![true; posts] && node.json("/api/v1/search/status").await["unreadCount"] == 0
    })
    .await;
}

#[tokio::test]
async fn without_models_titles_are_found_and_nothing_is_downloaded() {
    let site = site(Kind::Feed, 3).await;
    let install = Install::of(&site).with("RATE_LIMITS", "off");
    assert_says(&install.run("index").await.exits(2).stderr, "nothing has been stored");
    install.crawl().await;
    let indexed = install.run("index").await.exits(0);
    assert_says(&indexed.stderr, "no model is installed");
    assert_eq!(indexed.stdout, "posts in the index: 3\n");

    let node = install.start("run").await;
    until("the old posts are found", async || find(&node, "salty+peper").await.len() == 3).await;
    // Beside a running node, which goes on with the new index.
    install.run("index --rebuild").await.exits(0);
    site.publish(Post { title: "Late arrival".into(), ..Post::fresh() });
    until("the new post is found", async || find(&node, "arriving+late").await.len() == 1).await;
    assert_eq!(find(&node, "pepper").await.len(), 3);
    assert_says(&node.text("/metrics").await, "search_index_posts 4");
    assert!(!install.path("data/models").exists());
    node.stop().await;
}

#[tokio::test]
#[ignore = "needs the models"]
async fn a_meme_is_found_by_its_words_and_by_what_it_shows() {
    let site = memes(5).await;
    let gallery = site.publish(Post { files: vec![File::Meme(5), File::Meme(6)], ..Post::fresh() });
    site.publish(Post::of(CAT));
    let install = with_models(Install::of(&site));
    install.crawl().await;
    let done = "posts read for their text: 7\nposts read for their meaning: 7\nposts in the index: 7\n";
    assert_eq!(install.run("index").await.exits(0).stdout, done);
    assert_says(&install.run("index --rebuild").await.exits(0).stdout, "text: 0\nposts read for their meaning: 0\n");

    let node = install.start("serve").await;
    let cat = bowerbird_model::FileHash::of(CAT.bytes()).to_string();
    for (query, place) in [("bottom+of+my+bowl", "text"), ("botom+bowls", "text"), ("shocked+cartoon+cat", "meaning")] {
        let found = find(&node, query).await;
        assert!(found[0]["hash"] == cat && list(&found[0]["matched"]).contains(&json!(place)), "{query}: {found:?}");
        assert_eq!(found.iter().filter(|post| post["hash"] == cat).count(), 1, "its copy is not listed");
    }
    for nonsense in ["xqzvk+wjfhg", "aerial+photo+of+a+container+ship"] {
        assert_eq!(find(&node, nonsense).await, [] as [Value; 0], "{nonsense}");
    }
    assert_eq!(node.walk("q=bottom+bowl").await.len(), 1);
    let feed = node.feed().await;
    let texts = Vec::from_iter(list(&item(&feed, &gallery)["media"]).iter().map(|media| text(&media["text"])));
    assert!(texts[0] != texts[1] && texts.iter().all(|text| text.len() > 10), "{texts:?}");
}

#[tokio::test]
#[ignore = "needs the models"]
async fn reading_goes_newest_first_and_on_after_a_kill() {
    let site = memes(8).await;
    let install = with_models(Install::of(&site)).with("LEASE_TTL_SEC", 2);
    install.crawl().await;
    let node = install.start("run").await;
    until("a post is read", async || read(&node).await.contains(&true)).await;
    node.kill().await;
    let server = install.start("serve").await;
    let so_far = read(&server).await;
    assert!(so_far[0] && so_far.is_sorted_by(|newer, older| newer >= older), "{so_far:?}");

    let node = install.start("run").await;
    until_all_is_read(&server, 8).await;
    until("the cat is found", async || find(&server, "\"my+bowl\"").await.len() == 1).await;
    // A stop in the middle of a picture is a clean one.
    (8..12).for_each(|number| drop(site.publish(Post::of(File::Meme(number)))));
    until("more is being read", async || read(&server).await.iter().filter(|read| **read).count() > 8).await;
    let log = node.stop().await;
    assert!(!log.contains("E:onnxruntime"), "{log}");
}

#[tokio::test]
#[ignore = "needs the models, MongoDB and S3"]
async fn a_clusters_nodes_share_the_reading() {
    let site = memes(0).await;
    let install = with_models(Install::of(&site)).on_shared_servers();
    let start = async |role, name| install.start(&format!("{role} --node-id {name} --data-dir ../data-{name}")).await;
    let (a, b, server) = tokio::join!(start("crawl", "a"), start("crawl", "b"), start("serve", "c"));
    let read_by = async |node: &Node| {
        let metrics = node.text("/metrics").await;
        let count =
            |line: &str| line.strip_prefix(r#"job_queue_items_total{name="read-text",result="ok"} "#)?.parse().ok();
        metrics.lines().find_map(count).unwrap_or(0)
    };
    let mut posts = 0;
    while read_by(&a).await == 0 || read_by(&b).await == 0 {
        assert!(posts < 60, "one node has read all");
        (posts..posts + 10).for_each(|number| drop(site.publish(Post::of(File::Meme(number as u64)))));
        posts += 10;
        until_all_is_read(&server, posts).await;
    }
    assert_eq!(read_by(&a).await + read_by(&b).await, posts);
    until("the cat is found", async || find(&server, "\"my+bowl\"").await.len() == 1).await;
}

#[tokio::test]
#[ignore = "needs the models"]
async fn a_later_model_reads_again_while_the_old_text_serves() {
    let site = memes(1).await;
    let install = with_models(Install::of(&site));
    install.crawl().await;
    // As a release with an earlier version of the model would have left it.
    install.run("export ../export").await.exits(0);
    let path = install.path("export/posts.jsonl");
    let mut post: Value = serde_json::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
    post["media"][0]["reading"] = json!({"text": "misread", "text_version": 0});
    fs::write(path, post.to_string()).unwrap();
    let upgraded = with_models(Install::new(""));
    upgraded.run(&format!("import {}", install.path("export").display())).await.exits(0);

    let server = upgraded.start("serve").await;
    until("the old text is found", async || find(&server, "\"misread\"").await.len() == 1).await;
    let _crawler = upgraded.start("crawl").await;
    until("the new text is found", async || find(&server, "\"bowl\"").await.len() == 1).await;
    assert!(find(&server, "\"misread\"").await.is_empty());
}

#[tokio::test]
#[ignore = "needs the models"]
async fn a_damaged_picture_or_model_is_named_and_the_rest_works() {
    let site = memes(2).await;
    let install = with_models(Install::of(&site)).with("ANALYZE_MEDIA", false);
    install.crawl().await;
    let newest = &install.feed().await[0];
    fs::write(install.stored_file(newest).unwrap(), "rot").unwrap();
    let indexed = install.run("index").await.exits(0);
    assert_says(&indexed.stdout, "text: 1\n");
    assert_says(
        &indexed.stderr,
        &format!("{} is set aside: {}.jpg: the file is missing or damaged", text(&newest["id"]), text(&newest["hash"])),
    );

    let (whole, damaged) = (Path::new(install.setting("MODELS_DIR").unwrap()), install.path("models"));
    for file in files_below(whole) {
        let copy = damaged.join(file.strip_prefix(whole).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        match file.extension().is_some_and(|extension| extension == "onnx") {
            true => fs::File::create(copy).unwrap().set_len(file.metadata().unwrap().len()).unwrap(),
            false => std::os::unix::fs::symlink(file, copy).unwrap(),
        }
    }
    let install = install.with("MODELS_DIR", damaged.display());
    let error = install.run("index").await.exits(2).stderr;
    assert!(error.contains(".onnx") && error.contains("bowerbird models install"), "{error}");
    let node = install.start("serve").await;
    until("words still find it", async || find(&node, "bowl").await.len() == 1).await;
    assert_eq!(node.json("/api/v1/search/status").await["models"][1]["state"], "failed");
}

#[tokio::test]
#[ignore = "needs the models"]
async fn the_text_parts_a_fold_in_which_one_word_differs_unless_an_admin_made_it() {
    let site = site(Kind::Feed, 0).await;
    let install = Install::of(&site);
    for (take, width) in [(86, 720), (86, 500), (72, 720), (72, 720)] {
        site.publish(Post::of(File::Labelled { meme: 0, take, width }));
        install.crawl().await;
    }
    // As if the pixels had missed the other number.
    install.run("export ../export").await.exits(0);
    let path = install.path("export/posts.jsonl");
    let mut posts =
        Vec::from_iter(fs::read_to_string(&path).unwrap().lines().map(|line| line.parse::<Value>().unwrap()));
    // The lowest id is looked at first, so both twins are still among this post's copies then.
    posts[0]["id"] = json!(format!("{:032}", 1));
    for copy in [1, 2, 3] {
        posts[copy]["repost_of"] = posts[0]["id"].clone();
    }
    for (by_admin, originals) in [(false, 2), (true, 1)] {
        posts[2]["folding"] = json!({ "settled": by_admin });
        fs::write(&path, Vec::from_iter(posts.iter().map(Value::to_string)).join("\n")).unwrap();
        let misled = with_models(Install::new(""));
        misled.run(&format!("import {}", install.path("export").display())).await.exits(0);
        let node = misled.start("serve").await;
        assert_eq!(node.walk("").await.len(), 1);

        misled.run("index").await.exits(0);
        let feed = node.json("/feed?sort=arrival").await;
        assert_eq!(list(&feed["items"]).len(), originals);
        assert_eq!(feed["items"][0]["repostCount"], if by_admin { 3 } else { 1 });
        assert_eq!(feed["items"][0]["id"], posts[0]["id"]);
    }
}
