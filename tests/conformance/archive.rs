use std::fs;

use bowerbird_crawler::state::leases::{self, Node, Status};
use bowerbird_model::Post;
use serde_json::json;

use crate::fixture::*;

async fn arrivals(store: &Store) -> Vec<Post> {
    let query = FeedQuery { filter: everything(), sort: Sort::Arrival { delay: 0 }, after: None, count: 100 };
    feed::page(store, &query).await.unwrap().items
}

pub(crate) async fn there_and_back_gives_the_same_store(Fixture { store: there, .. }: &Fixture) {
    let (Fixture { store: home, .. }, Fixture { store: back, .. }) =
        &(Fixture::embedded().await, Fixture::embedded().await);
    for (name, published, content) in [("a", 3, "x"), ("b", 1, "y"), ("copy", 2, "x"), ("bad", 4, "z"), ("c", 3, "w")] {
        add(home, name, published, &[content]).await;
    }
    removal::take_down(home, vec![get(home, "bad").await]).await.unwrap();
    let node = Node::default();
    let (lease, ..) = leases::claim(home, "main", &node).await.unwrap().unwrap();
    leases::save_progress(home, &lease, &json!("page 7"), &Status::default()).await.unwrap();
    leases::release(home, "main", &node).await.unwrap();

    for (from, to) in [(home, there), (there, back)] {
        let folder = tempfile::tempdir().unwrap();
        for new in [4, 0] {
            assert_eq!(export(from, folder.path()).await.unwrap().posts, 4);
            assert_eq!(import(to, folder.path()).await.unwrap().posts, new);
        }
        assert_eq!(arrivals(to).await, arrivals(home).await);
        assert_whole(to).await;
    }
    assert_eq!(add(back, "bad again", 9, &["z"]).await, Admission::Blocked);
    assert_eq!(leases::claim(back, "main", &node).await.unwrap().unwrap().1, "page 7");
}

pub(crate) async fn a_damaged_export_gives_what_is_whole(Fixture { store, .. }: &Fixture) {
    let (Fixture { store: home, .. }, folder) = &(Fixture::embedded().await, tempfile::tempdir().unwrap());
    let folder = folder.path();
    let refusal = async || import(store, folder).await.unwrap_err().to_string();
    assert!(refusal().await.contains("manifest.json"));
    add(home, "a", 1, &["x"]).await;
    add(home, "b", 2, &["y"]).await;
    export(home, folder).await.unwrap();

    let name = get(home, "a").await.media[0].file.to_string();
    fs::write(folder.join("media").join(&name[..2]).join(&name), "rot").unwrap();
    let (list, lines) = (folder.join("posts.jsonl"), fs::read_to_string(folder.join("posts.jsonl")).unwrap());
    fs::write(&list, format!("\u{feff}{}", lines.replace('\n', "\r\n\r\n"))).unwrap();
    let transfer = import(store, folder).await.unwrap();
    assert_eq!((transfer.posts, transfer.damaged, names(store, everything()).await), (1, 1, "b".into()));

    export(home, folder).await.unwrap();
    assert_eq!(import(store, folder).await.unwrap().posts, 1, "exporting again repairs the file");

    fs::write(&list, &lines[..lines.len() - 9]).unwrap();
    assert!(refusal().await.contains("posts.jsonl:2"));
    fs::write(&list, lines.lines().next().unwrap()).unwrap();
    assert!(refusal().await.contains("1 of 2"));
}

pub(crate) async fn what_would_be_overwritten_or_orphaned_is_refused(Fixture { store, .. }: &Fixture) {
    let (Fixture { store: home, .. }, folder) = &(Fixture::embedded().await, tempfile::tempdir().unwrap());
    fs::create_dir(folder.path().join("media")).unwrap();
    assert!(export(home, folder.path()).await.unwrap_err().to_string().contains("neither empty"));

    add(home, "a", 1, &["x"]).await;
    for store in [home, store] {
        crate::saves::user(store, "ann").await;
    }
    let folder = folder.path().join("export");
    export(home, &folder).await.unwrap();
    assert!(import(store, &folder).await.unwrap_err().to_string().contains("`ann`"));
    assert_eq!(names(store, everything()).await, "");
}

pub(crate) async fn a_copy_takes_the_place_of_an_original_that_the_export_lacks(Fixture { store, .. }: &Fixture) {
    let (Fixture { store: home, .. }, folder) = &(Fixture::embedded().await, tempfile::tempdir().unwrap());
    // More copies than are imported in one batch.
    ingest(home, &mut Vec::from_iter((0..600).map(|n| post(home, &n.to_string(), 1, &["x"])))).await.unwrap();
    export(home, folder.path()).await.unwrap();
    fs::write(folder.path().join("tombstones.jsonl"), json!({"key": id("0"), "value": 1}).to_string()).unwrap();
    assert_eq!(import(store, folder.path()).await.unwrap().posts, 599);
    let heir = get(store, "1").await;
    assert_eq!((names(store, Filter::default()).await, heir.repost_count, heir.owned_bytes), ("1".into(), 598, 1));
}
