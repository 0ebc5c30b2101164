use futures_util::{TryStreamExt, future::join_all};
use mongodb::bson::{Document, doc};

use crate::fixture::*;

pub(crate) async fn a_post_comes_back_whole_with_its_file(Fixture { store, .. }: &Fixture) {
    let mut new = post(store, "a", 5, &["0123456789"]);
    new.post.title = "$set \0 '; -- 猫".into();
    new.post.counts.rating = i64::MIN;
    let mut expected = new.post.clone();
    ingest(store, &mut [new]).await.unwrap();
    let stored = get(store, "a").await;
    assert!(stored.crawled > 0);
    (expected.crawled, expected.owned_bytes) = (stored.crawled, 10);
    assert_eq!(stored, expected);

    let file = stored.media[0].file;
    assert_eq!(store.blobs().size(file).await.unwrap(), Some(10));
    let part: Vec<_> = store.blobs().read(file, 2..5).await.unwrap().try_collect().await.unwrap();
    assert_eq!(part.concat(), b"234");
}

/// Large enough to go to S3 in three parts.
pub(crate) async fn a_large_file_comes_back_whole(Fixture { store, .. }: &Fixture) {
    add(store, "a", 1, &[&"0123456".repeat(5_000_000)]).await;
    let file = get(store, "a").await.media[0].file;
    let part: Vec<_> = store.blobs().read(file, 16_777_214..16_777_219).await.unwrap().try_collect().await.unwrap();
    assert_eq!(part.concat(), b"60123");
    assert_whole(store).await;
}

pub(crate) async fn committing_twice_stores_once(Fixture { store, .. }: &Fixture) {
    let mut batch = [post(store, "a", 1, &["x"]), post(store, "b", 2, &["y"]), post(store, "a", 1, &["x"])];
    assert_eq!(ingest(store, &mut batch).await.unwrap(), [Admission::Stored, Admission::Stored, Admission::Known]);
    assert_eq!(ingest(store, &mut batch).await.unwrap(), [Admission::Known; 3]);

    let changed = post(store, "a", 1, &["another file"]);
    let unused = changed.files[0].name;
    assert_eq!(ingest(store, &mut [changed]).await.unwrap(), [Admission::Known]);
    assert_eq!(store.blobs().size(unused).await.unwrap(), None);
    assert_eq!(names(store, Filter::default()).await, "b a");
    assert_whole(store).await;
}

pub(crate) async fn identical_files_fold_into_the_first(Fixture { store, .. }: &Fixture) {
    ingest(store, &mut [post(store, "a", 5, &["x"]), post(store, "b", 6, &["x"])]).await.unwrap();
    add(store, "older", 1, &["x"]).await;
    add(store, "c", 7, &["x"]).await;
    for copy in ["b", "older", "c"] {
        assert_eq!(get(store, copy).await.repost_of, Some(id("a")));
    }
    assert_eq!(get(store, "a").await.repost_count, 3);
    assert_eq!(names(store, Filter::default()).await, "a");
    assert_eq!(names(store, everything()).await, "c b a older");
}

pub(crate) async fn a_gallery_folds_only_when_all_files_match(Fixture { store, .. }: &Fixture) {
    add(store, "xy", 1, &["x", "y"]).await;
    add(store, "xz", 2, &["x", "z"]).await;
    add(store, "x", 3, &["x"]).await;
    add(store, "copy", 4, &["x", "z"]).await;
    assert_eq!(names(store, Filter::default()).await, "x xz xy");
    assert_eq!(get(store, "copy").await.repost_of, Some(id("xz")));
}

pub(crate) async fn racing_nodes_agree_on_one_original(fixture: &Fixture) {
    let nodes = join_all((0..3).map(|_| fixture.node())).await;
    for round in 0..4 {
        let content = format!("picture {round}");
        join_all(
            nodes
                .iter()
                .enumerate()
                .map(async |(n, node)| add(node, &format!("{round}-{n}"), round, &[&content]).await),
        )
        .await;
    }
    let originals = names(&fixture.store, Filter::default()).await;
    assert_eq!(originals.split(' ').count(), 4, "{originals}");
    for name in originals.split(' ') {
        assert_eq!(get(&fixture.store, name).await.repost_count, 2);
    }
}

pub(crate) async fn racing_updates_all_apply(fixture: &Fixture) {
    add_with(&fixture.store, "a", 1, &["x"], |post| post.tags = vec!["old".into()]).await;
    let tags: Vec<String> = (0..6).map(|n| format!("tag{n}")).collect();
    let retag = async |tag: &String| {
        let change = |post: &mut bowerbird_model::Post| {
            post.tags.retain(|other| other != "old" && other != tag);
            post.tags.push(tag.clone());
        };
        edit(&fixture.node().await, &[id("a")], change).await.unwrap();
    };
    join_all(tags.iter().map(&retag)).await;
    assert_eq!(names(&fixture.store, Filter { tags, ..Filter::default() }).await, "a");
    assert_eq!(names(&fixture.store, Filter { tags: vec!["old".into()], ..Filter::default() }).await, "");
}

/// An import folds nothing, which gives what two writers leave when an outage outlasts one's turn.
pub(crate) async fn a_repeated_commit_merges_two_originals(Fixture { store, .. }: &Fixture) {
    let (Fixture { store: other, .. }, folder) = &(Fixture::embedded().await, tempfile::tempdir().unwrap());
    add(store, "a", 3, &["x"]).await;
    ingest(other, &mut [post(other, "b", 2, &["x"]), post(other, "c", 1, &["x"])]).await.unwrap();
    export(other, folder.path()).await.unwrap();
    import(store, folder.path()).await.unwrap();
    assert_eq!(names(store, Filter::default()).await, "a b");

    assert_eq!(add(store, "b", 2, &["x"]).await, Admission::Known);
    assert_eq!(names(store, Filter::default()).await, "a");
    assert_eq!((get(store, "a").await.repost_count, get(store, "b").await.repost_count), (2, 0));
}

pub(crate) async fn an_edit_keeps_the_fields_of_a_newer_release(fixture: &Fixture) {
    let store = &fixture.store;
    add(store, "a", 1, &["x"]).await;
    let (mongo, file) = (&fixture.settings.mongo, fixture.settings.data_dir.join("bowerbird.db"));
    let sqlite = || rusqlite::Connection::open(&file).unwrap();
    let mut collection = None;
    if let Some(settings) = mongo {
        let database =
            mongodb::Client::with_uri_str(&settings.url).await.unwrap().database(settings.database.as_ref().unwrap());
        let posts = collection.insert(database.collection::<Document>("posts"));
        posts
            .update_many(doc! {}, doc! { "$set": { "post.newer": "kept", "post.media.0.newer": "kept" } })
            .await
            .unwrap();
    } else {
        sqlite()
            .execute("UPDATE posts SET post = json_set(post, '$.newer', 'kept', '$.media[0].newer', 'kept')", [])
            .unwrap();
    }
    edit(store, &[id("a")], |post| (post.title, post.media[0].alt) = ("new".into(), Some("alt".into()))).await.unwrap();
    let stored = match collection {
        Some(posts) => posts.find_one(doc! { "post.title": "new" }).await.unwrap().unwrap().to_string(),
        None => sqlite().query_row("SELECT post FROM posts", [], |row| row.get(0)).unwrap(),
    };
    assert_eq!((stored.matches("kept").count(), get(store, "a").await.media[0].alt.as_deref()), (2, Some("alt")));
}
