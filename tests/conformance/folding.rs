//! The thorough search for copies.

use bowerbird_catalog::{
    folding::{self, doubts},
    similarity::{self, Relation},
};
use bowerbird_model::FileHash;
use bowerbird_people::editing::set_repost_of;

use crate::{fixture::*, pictures::*};

const EDITS: [Edit; 8] = [
    Edit::Screenshot,
    Edit::AppBar,
    Edit::Story,
    Edit::Filter,
    Edit::Tilt,
    Edit::Stretch,
    Edit::Crop(4),
    Edit::BlownUp,
];

async fn doubtful(store: &Store) -> Vec<[String; 2]> {
    let pairs = doubts::list(store, paging(&None, 50)).await.unwrap().items;
    pairs.into_iter().map(|(later, earlier)| [later.raw_id, earlier.raw_id]).collect()
}

pub(crate) async fn rough_copies_fold_and_other_captions_do_not(Fixture { store, .. }: &Fixture) {
    for meme in 0..3 {
        store_one(store, &format!("{meme}"), &[File::Labelled { meme, take: 1, width: 600 }]).await;
        for (take, edit) in (0..).map(|number| 200 + 111 * number).zip(EDITS) {
            store_one(store, &format!("{meme} other {edit:?}"), &[File::Edited { meme, take, edit }]).await;
            store_one(store, &format!("{meme} {edit:?}"), &[File::Edited { meme, take: 1, edit }]).await;
        }
    }
    finish_folding(store).await;
    let mut wrong = Vec::new();
    for (meme, edit) in (0..3).flat_map(|meme| EDITS.map(|edit| (meme, edit))) {
        let cases =
            [(format!("{meme} {edit:?}"), Some(id(&format!("{meme}")))), (format!("{meme} other {edit:?}"), None)];
        for (name, original) in cases {
            wrong.extend((get(store, &name).await.repost_of != original).then_some(name));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

pub(crate) async fn a_clean_picture_folds_into_its_rough_copy_and_is_shown(Fixture { store, .. }: &Fixture) {
    for (meme, edit) in (0..).zip([Edit::Screenshot, Edit::AppBar, Edit::Story, Edit::BlownUp]) {
        let (rough, clean) = (format!("{edit:?}"), format!("clean {meme}"));
        store_one(store, &rough, &[File::Edited { meme, take: 1, edit }]).await;
        finish_folding(store).await;
        store_one(store, &clean, &[File::Labelled { meme, take: 1, width: 700 }]).await;
        finish_folding(store).await;
        let clean = get(store, &clean).await;
        assert_folded(&clean, Some(&rough));
        assert_eq!(get(store, &rough).await.shown_media(), clean.media, "{rough}");
    }
}

pub(crate) async fn an_admins_answer_to_a_doubt_lasts(Fixture { store, .. }: &Fixture) {
    store_one(store, "a", &[take(1, 600)]).await;
    store_one(store, "captioned", &[edited(1, Edit::CaptionBar)]).await;
    store_one(store, "screenshot", &[edited(1, Edit::Screenshot)]).await;
    finish_folding(store).await;
    assert_eq!(doubtful(store).await, [["captioned", "a"]]);
    assert_folded(&get(store, "screenshot").await, Some("a"));

    let (folder, imported) = (tempfile::tempdir().unwrap(), Fixture::embedded().await);
    set_repost_of(store, &get(store, "screenshot").await, None).await.unwrap();
    export(store, folder.path()).await.unwrap();
    import(&imported.store, folder.path()).await.unwrap();
    for store in [store, &imported.store] {
        assert_eq!(doubtful(store).await, [["captioned", "a"]]);
        set_repost_of(store, &get(store, "captioned").await, Some(id("a"))).await.unwrap();
        folding::start_over(store).await.unwrap();
        finish_folding(store).await;
        assert_folded(&get(store, "captioned").await, Some("a"));
        assert_folded(&get(store, "screenshot").await, None);
        assert!(doubtful(store).await.is_empty());
    }
}

pub(crate) async fn a_picture_is_found_from_a_part_or_within_more(Fixture { store, .. }: &Fixture) {
    store_one(store, "a", &[take(1, 600)]).await;
    store_one(store, "other caption", &[take(27, 600)]).await;
    store_one(store, "gallery", &[File::Meme(5), File::Labelled { meme: 1, take: 1, width: 600 }]).await;
    finish_folding(store).await;
    for edit in [Edit::Screenshot, Edit::Crop(10), Edit::CaptionBar] {
        let on_the_template = [(Relation::Copy, "a"), (Relation::Template, "other caption")];
        for (meme, expected) in [(0, &on_the_template[..]), (1, &[(Relation::Copy, "gallery")])] {
            let (_, thumbnail) = analyzed(store, &File::Edited { meme, take: 1, edit }).await;
            let found = similarity::by_picture(store, FileHash::default(), Some(thumbnail), 10, true).await.unwrap();
            let found = found.iter().filter(|(relation, _)| *relation != Relation::Alike);
            assert_eq!(Vec::from_iter(found.map(|(relation, post)| (*relation, &*post.raw_id))), expected, "{edit:?}");
        }
    }
}

pub(crate) async fn a_parting_outlasts_the_original(Fixture { store, .. }: &Fixture) {
    for (name, picture) in [("a", take(1, 600)), ("parted", take(1, 450)), ("twin", take(1, 600))] {
        store_one(store, name, &[picture]).await;
    }
    finish_folding(store).await;
    assert_folded(&get(store, "parted").await, Some("a"));
    set_repost_of(store, &get(store, "parted").await, None).await.unwrap();
    finish_folding(store).await;
    removal::remove_unsaved(store, &[get(store, "a").await]).await.unwrap();
    finish_folding(store).await;
    assert_folded(&get(store, "twin").await, None);
}
