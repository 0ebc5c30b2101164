//! No picture goes out twice, and none is lost.

use std::collections::HashSet;

use super::*;

#[tokio::test]
async fn a_repost_is_not_sent_not_even_after_its_original_was_removed() {
    let club = Club::new(Service::Discord, "filter = 'reposts=show'").await;
    let node = club.install.start("run").await;
    let labelled = |take| File::Labelled { meme: 2, take, width: 720 };
    let gone = [club.publish("First", Post::of(File::Meme(1))), club.publish("Take 1", Post::of(labelled(1)))];
    club.publish("Whole", Post::of(File::Labelled { meme: 3, take: 1, width: 720 }));
    club.settle(&node, 3).await;
    club.publish("Same file", Post::of(labelled(1)));
    club.publish("Screenshot", Post::of(File::Edited { meme: 3, take: 1, edit: Edit::Screenshot }));
    club.settle(&node, 6).await;

    gone.into_iter().for_each(|post| drop(club.site.publish(Post { removed: true, ..post })));
    until("they are gone", async || node.feed().await.len() == 5).await;
    club.publish("Smaller", Post::of(File::ShrunkMeme(1)));
    club.publish("Take 2", Post::of(labelled(2)));
    club.settle(&node, 7).await;
    club.assert_sent(&["First", "Take 1", "Whole", "Take 2"]);
    assert!(club.chat.messages().iter().all(|message| !message.deleted), "only a takedown deletes");
}

#[tokio::test]
async fn a_picture_that_went_out_in_a_gallery_is_not_sent_alone() {
    let club = Club::new(Service::Webhook, "").await;
    let node = club.install.start("run").await;
    club.publish("Both", Post { files: vec![File::Meme(1), File::Meme(2)], ..Post::fresh() });
    until_status(&node, "sent", 1).await;
    club.publish("The first", Post::of(File::Meme(1)));
    club.publish("The second, smaller", Post::of(File::ShrunkMeme(2)));
    club.publish("With a new one", Post { files: vec![File::Meme(1), File::Meme(3)], ..Post::fresh() });
    club.settle(&node, 4).await;
    club.assert_sent(&["Both", "With a new one"]);
}

#[tokio::test]
async fn a_kill_in_a_request_leaves_a_chats_message_in_doubt_and_repeats_a_webhooks_under_its_id() {
    on_each_service(async |service| {
        let club = Club::new(service, "").await;
        let node = club.install.start("run").await;
        club.chat.fail_next(Trouble::AcceptThenHang);
        club.fresh("Cut off");
        until("it has arrived", async || club.titles().len() == 1).await;
        club.fresh("Next");
        node.kill().await;
        let node = club.install.start("run").await;
        club.settle(&node, 2).await;
        let (in_doubt, messages) = (status(&node).await["inDoubt"].clone(), club.chat.messages());
        if service == Service::Webhook {
            club.assert_sent(&["Cut off", "Cut off", "Next"]);
            assert_eq!((&messages[0].headers["webhook-id"], in_doubt), (&messages[1].headers["webhook-id"], json!(0)));
            assert_ne!(messages[1].headers["webhook-id"], messages[2].headers["webhook-id"]);
        } else {
            club.assert_sent(&["Cut off", "Next"]);
            assert_eq!(in_doubt, 1);
        }
    })
    .await;
}

#[tokio::test]
async fn a_takedown_deletes_what_was_sent_even_while_the_delivery_is_paused() {
    on_each_service(async |service| {
        let club = Club::new(service, "").await;
        let node = club.install.start("run").await;
        let gallery = club.publish("Bad", Post { files: vec![File::Swatch(1), File::Swatch(2)], ..Post::fresh() });
        club.fresh("Good");
        until_status(&node, "sent", 2).await;
        club.set_keys("enabled = false");
        until_status(&node, "state", "paused").await;
        club.fresh("Held");
        let id = text(&item(&node.feed_of(3).await, &gallery)["id"]).to_owned();
        club.install.run(&format!("remove {id}")).await.exits(0);
        let is_deletion = |message: &Message| {
            (message.deleted && title(message) == "Bad")
                || (message.payload["type"] == "post.removed" && message.payload["data"]["id"] == id)
        };
        until("it is deleted", async || club.chat.messages().iter().any(is_deletion)).await;
        assert!(club.chat.messages().iter().all(|message| !message.deleted || is_deletion(message)));
        club.assert_sent(&["Bad", "Good"]);
        club.set_keys("");
        until_status(&node, "sent", 3).await;
    })
    .await;
}

#[tokio::test]
async fn after_an_export_and_an_import_it_goes_on_where_it_was() {
    let mut club = Club::new(Service::Webhook, "").await;
    let node = club.install.start("run").await;
    let sent = club.publish("Sent", Post::of(File::Meme(1)));
    until_status(&node, "sent", 1).await;
    club.site.publish(Post { removed: true, ..sent });
    until("it is gone", async || node.feed().await.is_empty()).await;
    club.fresh("Kept");
    until_status(&node, "sent", 2).await;
    node.stop().await;
    club.fresh("Waiting");
    assert_says(&club.install.crawl().await.stderr, "sends nothing");
    let export = club.install.path("export");
    club.install.run(&format!("export {}", export.display())).await.exits(0);
    let stored = club.install.files("export").into_iter().flat_map(|file| std::fs::read(file).unwrap());
    assert!(!String::from_utf8_lossy(&Vec::from_iter(stored)).contains(Chat::TOKEN));

    let other = club.install.path("other");
    club.install = club.install.with("DATA_DIR", other.display());
    club.install.run(&format!("import {}", export.display())).await.exits(0);
    let node = club.install.start("run").await;
    club.publish("Smaller", Post::of(File::ShrunkMeme(1)));
    club.settle(&node, 3).await;
    club.assert_sent(&["Sent", "Kept", "Waiting"]);
}

/// Three nodes, of which one is killed and replaced again and again while posts go out.
async fn nodes_come_and_go(install: Install, start: impl AsyncFn(&Install, usize) -> Node) {
    const POSTS: usize = 24;
    let (site, discord, webhook) =
        (site(Kind::Reddit, 0).await, Chat::start(Service::Discord).await, Chat::start(Service::Webhook).await);
    let entries = entry("club", Service::Discord, &discord) + &entry("hook", Service::Webhook, &webhook);
    install.write_sources(&(site.source_toml("site") + &entries));
    let (install, mut nodes) = (install.with("LEASE_TTL_SEC", 4), Vec::new());
    for number in 0..3 {
        nodes.push(start(&install, number).await);
    }
    site.publish_many(POSTS);
    for kill in 0..4 {
        until("more is sent", async || discord.messages().len() > 4 * kill).await;
        nodes.remove(0).kill().await;
        nodes.push(start(&install, 3 + kill).await);
    }
    let dealt_with = |status: &Value| status["sent"].as_u64().unwrap() + status["inDoubt"].as_u64().unwrap();
    until("all are dealt with", async || {
        list(&nodes[0].json("/deliveries").await["items"]).iter().all(|status| dealt_with(status) == POSTS as u64)
    })
    .await;
    let (sent, in_doubt) = (titles(&discord), status(&nodes[0]).await["inDoubt"].as_u64().unwrap() as usize);
    assert_eq!(HashSet::<&String>::from_iter(&sent).len(), sent.len(), "{sent:?}");
    assert!(in_doubt <= 4 && sent.len() + in_doubt >= POSTS, "{in_doubt} in doubt, and sent: {sent:?}");
    let ids = webhook.messages().into_iter().map(|message| (title(&message), message.headers["webhook-id"].clone()));
    assert_eq!((HashSet::<_>::from_iter(ids).len(), HashSet::<_>::from_iter(titles(&webhook)).len()), (POSTS, POSTS));
}

#[tokio::test]
async fn several_processes_on_one_folder_send_each_post_once_through_kills() {
    nodes_come_and_go(Install::new(""), async |install, _| install.start("run").await).await;
}

#[tokio::test]
#[ignore = "needs MongoDB and S3"]
async fn a_cluster_sends_each_post_once_through_kills() {
    let start = async |install: &Install, number| install.start(&format!("run --data-dir ../data-{number}")).await;
    nodes_come_and_go(Install::new("").on_shared_servers(), start).await;
}
