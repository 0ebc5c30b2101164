use std::{cell::Cell, collections::HashMap};

use bowerbird_catalog::changes::{self, Change};
use bowerbird_model::{Post, PostId, now};
use bowerbird_store::{Changes, LogPosition};
use futures_util::future::join_all;

use crate::{
    fixture::*,
    saves::{save, user},
};

/// All changes after a position, read `limit` at a time, as `Added a, Edited b`.
async fn log(store: &Store, mut position: LogPosition, limit: usize) -> String {
    let mut entries = Vec::new();
    loop {
        let Changes { entries: changes, next, missed_evictions: false } = store.changes(position, limit).await.unwrap()
        else {
            panic!("nothing was forgotten")
        };
        let name = |post| ["a", "b", "c", "copy"].into_iter().find(|name| id(name) == post).unwrap();
        entries.extend(changes.iter().map(|change| format!("{:?} {}", change.kind, name(change.id))));
        if std::mem::replace(&mut position, next) == next {
            return entries.join(", ");
        }
    }
}

pub(crate) async fn every_add_edit_and_removal_is_logged_in_order(Fixture { store, .. }: &Fixture) {
    let (ann, mut position) = (user(store, "ann").await, LogPosition::default());
    let mut expect = async |expected: &str| {
        assert_eq!(log(store, position, 9).await, expected);
        position = store.log_head().await.unwrap();
    };
    add(store, "a", 1, &["x"]).await;
    add(store, "b", 2, &["y"]).await;
    expect("Added a, Added b").await;
    for title in ["one", "two"] {
        edit(store, &[id("b")], |post| post.title = title.into()).await.unwrap();
    }
    expect("Edited b").await;
    edit(store, &[id("b")], |post| post.title = "two".into()).await.unwrap();
    expect("").await;
    add(store, "copy", 3, &["x"]).await;
    expect("Added copy, Edited a").await;
    save(store, &ann, "copy", None).await;
    expect("Edited copy").await;
    removal::remove(store, &[get(store, "b").await]).await.unwrap();
    expect("Removed b").await;
    add(store, "c", 4, &["z"]).await;
    for limit in [1, 2, 9] {
        let whole = "Added a, Added copy, Edited a, Edited copy, Removed b, Added c";
        assert_eq!(log(store, LogPosition::default(), limit).await, whole);
    }
}

pub(crate) async fn a_mirror_ends_up_with_what_the_store_holds(fixture: &Fixture) {
    let (store, writing) = (&fixture.store, Cell::new(3));
    let write = async |seed: u64| {
        let (node, mut rng) = (&fixture.node().await, fastrand::Rng::with_seed(seed));
        for step in 0..40 {
            let number = rng.u8(..30);
            let name = number.to_string();
            match (node.read(posts::get(id(&name))).await.unwrap(), rng.u8(..5)) {
                (None, _) => drop(add(node, &name, 1, &[&(number % 12).to_string()]).await),
                (Some(post), 0) => drop(removal::remove(node, &[post]).await.unwrap()),
                (Some(post), _) => edit(node, &[post.id], |post| post.counts.rating = step).await.unwrap(),
            }
        }
        writing.set(writing.get() - 1);
    };
    let follow = async |limit| {
        let (mut mirror, mut position) = (HashMap::<PostId, Post>::new(), LogPosition::default());
        loop {
            let is_last = writing.get() == 0;
            let Changes { entries: changes, next, missed_evictions: false } =
                store.changes(position, limit).await.unwrap()
            else {
                panic!("nothing was forgotten")
            };
            changes.iter().for_each(|change| drop(mirror.remove(&change.id)));
            mirror.extend(store.read(posts::by_id(changes.iter().map(|change| change.id))).await.unwrap());
            position = next;
            if is_last && changes.is_empty() {
                return mirror;
            }
            tokio::time::sleep(std::time::Duration::from_millis(2)).await;
        }
    };
    let (_, mirrors) = tokio::join!(join_all((0..3).map(&write)), join_all([2, 50].map(&follow)));
    let stored = store.read(posts::by_id((0..30).map(|number| id(&number.to_string())))).await.unwrap();
    assert!(stored.values().any(|post| post.repost_count > 0));
    assert_eq!(mirrors, [stored.clone(), stored]);
}

pub(crate) async fn a_subscription_wakes_for_another_nodes_post(fixture: &Fixture) {
    add(&fixture.store, "before", 1, &["x"]).await;
    let mut subscription = feed::Subscription::new(&fixture.store, "now", 0).await.unwrap();
    let (filter, other) = (Filter::default(), fixture.node().await);
    let receive = async {
        let mut posts = Vec::new();
        while posts.is_empty() {
            posts = subscription.next(&filter).await.unwrap();
        }
        posts
    };
    let publish = async {
        add(&other, "hidden", 2, &["x"]).await;
        add(&other, "new", 3, &["y"]).await;
    };
    let (posts, ()) = tokio::join!(receive, publish);
    assert_eq!(Vec::from_iter(posts.iter().map(|(_, post)| post.id)), [id("new")]);
    assert_eq!(posts[0].0, subscription.cursor());
}

pub(crate) async fn the_update_time_follows_what_readers_see_and_outlasts_an_import(Fixture { store, .. }: &Fixture) {
    let (ann, start) = (user(store, "ann").await, now());
    add(store, "a", 1, &["x"]).await;
    // Says whether the post was updated, and makes it one that was crawled long ago and has not changed since.
    let was_updated = async || {
        let stored = store.read(posts::stored([id("a")])).await.unwrap().remove(0);
        let (time, old) = (stored.post.update_time(), Post { crawled: 5, updated: 0, ..stored.post.clone() });
        assert!(posts::replace(store, vec![(stored, old)]).await.unwrap());
        assert!(time == 5 || time >= start, "{time}");
        time >= start
    };
    assert!(was_updated().await);
    let unseen = |post: &mut Post| (post.score, post.media[0].reading.embedding_version) = (7, Some(1));
    edit(store, &[id("a")], unseen).await.unwrap();
    assert!(!was_updated().await);
    edit(store, &[id("a")], |post| post.media[0].reading.text = Some("text".into())).await.unwrap();
    assert!(was_updated().await, "a reading");
    save(store, &ann, "a", None).await;
    assert!(was_updated().await, "a save");
    bowerbird_people::saves::unsave(store, &ann.id, id("a")).await.unwrap();
    assert!(was_updated().await, "an unsave");
    add(store, "copy", 2, &["x"]).await;
    assert!(was_updated().await, "a repost");
    removal::remove(store, &[get(store, "copy").await]).await.unwrap();
    assert!(was_updated().await, "a repost's removal");

    let (Fixture { store: home, .. }, folder) = &(Fixture::embedded().await, tempfile::tempdir().unwrap());
    add(home, "b", 1, &["y"]).await;
    add(home, "copy of b", 2, &["y"]).await;
    save(home, &user(home, "bob").await, "b", None).await;
    let stored = home.read(posts::stored([id("b")])).await.unwrap().remove(0);
    let old = Post { crawled: 5, updated: 9, ..stored.post.clone() };
    assert!(posts::replace(home, vec![(stored, old)]).await.unwrap());
    export(home, folder.path()).await.unwrap();
    import(store, folder.path()).await.unwrap();
    let imported = get(store, "b").await;
    assert_eq!((imported.update_time(), imported.repost_count, imported.saves), (9, 1, 1));
}

pub(crate) async fn a_reader_who_missed_evictions_starts_anew_and_finishes(Fixture { store, .. }: &Fixture) {
    let page = async |after: &Option<String>| changes::page(store, paging(after, 1)).await.unwrap();
    for name in ["a", "b", "c"] {
        add(store, name, 1, &[name]).await;
    }
    let before = page(&None).await.unwrap().next;
    removal::remove_unsaved(store, &[get(store, "a").await]).await.unwrap();
    let passed = page(&Some("now".into())).await.unwrap().next;
    let oldest = store.read(posts::oldest_tombstones(0, 1)).await.unwrap();
    posts::forget_tombstones(store, &oldest[0]).await.unwrap();
    edit(store, &[id("c")], |post| post.title = "edited".into()).await.unwrap();

    assert!(page(&before).await.is_none());
    assert_eq!(page(&passed).await.unwrap().items, [Change::Changed(get(store, "c").await)]);
    let mut after = None;
    for name in ["b", "c"] {
        let found = page(&after).await.unwrap();
        assert_eq!(found.items, [Change::Added(get(store, name).await)]);
        after = found.next;
    }
    let last = page(&after).await.unwrap();
    assert_eq!((last.items, last.next), (Vec::new(), after));
}
