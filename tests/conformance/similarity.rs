use bowerbird_catalog::{
    reposts,
    similarity::{self, Relation},
};
use bowerbird_model::FileHash;

use crate::{fixture::*, pictures::*};

pub(crate) async fn near_copies_fold_in_a_batch_and_later(Fixture { store, .. }: &Fixture) {
    let mut batch = Vec::new();
    for (name, label, width) in [("a", 1, 600), ("other", 27, 600), ("b", 1, 450), ("c", 1, 440), ("twin", 1, 450)] {
        batch.push(showing(store, name, &[take(label, width)]).await);
    }
    assert_eq!(ingest(store, &mut batch).await.unwrap(), [Admission::Stored; 5]);
    assert_eq!(ingest(store, &mut batch).await.unwrap(), [Admission::Known; 5]);
    store_one(store, "d", &[take(1, 520)]).await;
    for (name, original, weighs) in [
        ("a", None, true),
        ("other", None, true),
        ("b", Some("a"), true),
        ("c", Some("a"), true),
        ("twin", Some("a"), false),
        ("d", Some("a"), true),
    ] {
        let post = get(store, name).await;
        assert_folded(&post, original);
        assert_eq!(post.owned_bytes, if weighs { post.bytes() } else { 0 }, "{name}");
    }
    assert_eq!(get(store, "a").await.repost_count, 4);

    let (post, mut after, mut seen) = (get(store, "c").await, None, Vec::new());
    for _ in 0..4 {
        let page = reposts::list(store, &post, paging(&after, 1)).await.unwrap();
        seen.extend(page.items);
        after = page.next;
    }
    seen[1..].sort_by(|a, b| a.raw_id.cmp(&b.raw_id));
    assert_eq!((raw_ids(&seen), after), (vec!["a", "b", "d", "twin"], None));
    assert_whole(store).await;
}

pub(crate) async fn galleries_fold_whole_and_animations_only_when_identical(Fixture { store, .. }: &Fixture) {
    store_one(store, "a", &[take(1, 600), take(27, 600)]).await;
    store_one(store, "copy", &[take(1, 450), take(27, 450)]).await;
    store_one(store, "half", &[take(1, 460), take(345, 460)]).await;
    store_one(store, "single", &[take(1, 470)]).await;
    let mut moving = showing(store, "moving", &[take(1, 480)]).await;
    moving.post.media[0].thumbnail_shows_all = false;
    ingest(store, &mut [moving]).await.unwrap();
    for (name, original) in [("copy", Some("a")), ("half", None), ("single", None), ("moving", None)] {
        assert_folded(&get(store, name).await, original);
    }
}

pub(crate) async fn an_old_caption_is_found_among_many(Fixture { store, .. }: &Fixture) {
    let mut batch = Vec::new();
    for number in 0..30 {
        let mut new = showing(store, &number.to_string(), &[take(1000 + 137 * number, 480)]).await;
        (new.post.published, new.post.nsfw) = (number.into(), number == 5);
        batch.push(new);
    }
    ingest(store, &mut batch).await.unwrap();
    store_one(store, "copy", &[take(1000, 600)]).await;
    let copy = get(store, "copy").await;
    assert_folded(&copy, Some("0"));
    assert_eq!(similarity::look_alikes(store, &copy, 100, true).await.unwrap().len(), 29);
    assert_eq!(similarity::look_alikes(store, &copy, 100, false).await.unwrap().len(), 28);

    store_one(store, "unlike", &[File::Meme(1)]).await;
    let (_, thumbnail) = analyzed(store, &take(1137, 400)).await;
    let found = similarity::by_picture(store, FileHash::default(), Some(thumbnail), 100, true).await.unwrap();
    let (relations, found): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    assert_eq!((raw_ids(&found)[0], found.len()), ("1", 30));
    assert!(relations[0] == Relation::Copy && !relations[1..].contains(&Relation::Copy));
}

pub(crate) async fn an_heir_is_found_in_its_originals_place(Fixture { store, .. }: &Fixture) {
    for (name, width) in [("a", 600), ("b", 450), ("twin", 600)] {
        store_one(store, name, &[take(1, width)]).await;
    }
    removal::remove(store, &[get(store, "a").await]).await.unwrap();
    store_one(store, "c", &[take(1, 520)]).await;
    assert_folded(&get(store, "c").await, Some("b"));
    let twin = get(store, "twin").await;
    assert_eq!(twin.owned_bytes, twin.bytes());

    for post in [get(store, "b").await, twin, get(store, "c").await] {
        removal::remove(store, &[post]).await.unwrap();
    }
    // Dead entries would take the few checks that a picture gets.
    for round in 0..5 {
        store_one(store, &format!("gone {round}"), &[take(1, 600)]).await;
        removal::remove(store, &[get(store, &format!("gone {round}")).await]).await.unwrap();
    }
    store_one(store, "d", &[take(1, 450)]).await;
    store_one(store, "e", &[take(1, 600)]).await;
    assert_folded(&get(store, "e").await, Some("d"));
}

pub(crate) async fn blocks_and_folding_reach_near_copies_also_after_an_import(Fixture { store, .. }: &Fixture) {
    store_one(store, "barred", &[take(1, 600)]).await;
    store_one(store, "its copy", &[take(1, 450)]).await;
    store_one(store, "kept", &[File::Meme(1)]).await;
    assert_eq!(removal::take_down(store, vec![get(store, "barred").await]).await.unwrap().files.len(), 4);

    let (folder, imported) = (tempfile::tempdir().unwrap(), Fixture::embedded().await);
    export(store, folder.path()).await.unwrap();
    import(&imported.store, folder.path()).await.unwrap();
    for store in [store, &imported.store] {
        assert_eq!(store_one(store, "again", &[take(1, 520)]).await, Admission::Blocked);
        assert_eq!(store_one(store, "gallery", &[File::Meme(2), take(1, 530)]).await, Admission::Blocked);
        assert_eq!(store_one(store, "other", &[take(27, 600)]).await, Admission::Stored);
        store_one(store, "shrunk", &[File::ShrunkMeme(1)]).await;
        assert_folded(&get(store, "shrunk").await, Some("kept"));
        assert_eq!(names(store, Filter::default()).await.split(' ').count(), 2);
        assert_whole(store).await;
    }
}
