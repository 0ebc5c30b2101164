use std::{fs, path::Path};

use bowerbird_catalog::{Batcher, tags};
use bowerbird_media::Analyzer;
use bowerbird_model::{Format, PostId};
use bowerbird_people::{
    accounts, boards, follows,
    links::{self, ClickWriter, Clicks},
    pins, recommend,
};
use bowerbird_sandbox::File;
use futures_util::future::join_all;

use crate::{
    fixture::*,
    links::{caller, shorten},
    saves::{person, pin, save, saved, user},
};

async fn name_behind(store: &Store, token: &str) -> Option<String> {
    accounts::authenticate(store, token).await.unwrap().map(|caller| caller.user.name)
}

async fn log_in(store: &Store) -> String {
    accounts::log_in(store, "ann", "password".into()).await.unwrap()
}

pub(crate) async fn upload(
    store: &Store,
    user: &User,
    picture: File,
    details: pins::PinDetails,
    request: &str,
) -> PostId {
    let (file, analyzer) = (store.staging().write(&picture.bytes(), Format::Jpeg).ok(), Analyzer::new(u64::MAX, true));
    pins::add(store, &analyzer, &Batcher::default(), user, file, details, Some(request.as_bytes())).await.unwrap().id
}

pub(crate) async fn one_of_many_racing_registrations_wins(fixture: &Fixture) {
    let nodes = [fixture.store.clone(), fixture.node().await];
    let attempts = ["ann", "Ann", "ANN", "ann", "aNn", "anN"].into_iter().zip(nodes.iter().cycle());
    let outcomes =
        join_all(attempts.map(|(name, node)| accounts::register(node, name, "password".into(), false))).await;
    assert_eq!(outcomes.iter().filter(|outcome| matches!(outcome, Err(Denial::Taken(_)))).count(), 5);
    assert_eq!(nodes[1].read(accounts::by_name("AnN")).await.unwrap(), outcomes.into_iter().find_map(Result::ok));
}

pub(crate) async fn a_revocation_holds_on_another_node(fixture: &Fixture) {
    let (store, other, ann) = (&fixture.store, &fixture.node().await, user(&fixture.store, "ann").await);
    let (first, second) = (log_in(store).await, log_in(store).await);
    let (token, key) = accounts::add_key(store, &ann, "bot", false).await.unwrap();
    let valid =
        async || join_all([&first, &second, &token].map(async |token| name_behind(other, token).await.is_some())).await;
    assert_eq!(valid().await, [true, true, true]);
    accounts::log_out(store, &accounts::authenticate(store, &first).await.unwrap().unwrap()).await.unwrap();
    assert_eq!(valid().await, [false, true, true]);
    accounts::reset_password(store, &ann, "another one".into()).await.unwrap();
    assert_eq!(valid().await, [false, false, true]);
    accounts::revoke_key(store, &ann, &key.id).await.unwrap();
    assert_eq!(valid().await, [false, false, false]);
}

/// Gives ann one of everything, tied to bob both ways. Returns the two, and her key.
async fn populate(store: &Store) -> (User, User, String) {
    let (hers, bob) = (caller(store, "ann").await, user(store, "bob").await);
    let face = store.staging().write(&File::Meme(2).bytes(), Format::Jpeg).ok();
    let ann = accounts::set_avatar(store, &Analyzer::new(u64::MAX, true), &hers.user, face).await.unwrap();
    let board = boards::add(store, &ann, "Cats", true).await.unwrap();
    for (one, other) in [(&ann, &bob), (&bob, &ann)] {
        pin(store, one, &format!("by-{}", one.name), "cats").await;
        follows::follow(store, one, person(other)).await.unwrap();
    }
    save(store, &ann, "by-bob", Some(&board.id)).await;
    save(store, &bob, "by-ann", None).await;
    upload(store, &ann, File::Meme(1), Default::default(), "request").await;
    log_in(store).await;
    shorten(store, &hers, "https://private.example/", Some("hers"), None).await.unwrap();
    ClickWriter::new(store)
        .write(1, &[("hers".into(), Clicks { total: 3, ..Clicks::default() })].into())
        .await
        .unwrap();
    let (token, _) = accounts::add_key(store, &ann, "bot", false).await.unwrap();
    (ann, bob, token)
}

/// The lists of an export that hold this text.
pub(crate) fn lists_with(folder: &Path, text: &str) -> Vec<String> {
    let files = fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file());
    let files = files.filter(|entry| fs::read_to_string(entry.path()).unwrap().contains(text));
    files.map(|entry| entry.file_name().into_string().unwrap()).collect()
}

pub(crate) async fn a_deleted_account_leaves_nothing_to_inherit(Fixture { store, .. }: &Fixture) {
    let (ann, bob, token) = populate(store).await;
    let (file, folder) = (get(store, "by-ann").await.media[0].file, tempfile::tempdir().unwrap());
    accounts::delete(store, &ann).await.unwrap();
    export(store, folder.path()).await.unwrap();
    assert_eq!(lists_with(folder.path(), &ann.id), ["departures.jsonl"]);
    assert_eq!(lists_with(folder.path(), "private.example"), [""; 0]);
    assert_eq!((store.blobs().size(file).await.unwrap(), links::clicks(store, "hers").await.unwrap().total), (None, 0));
    assert_eq!((saved(store, &bob, None).await, get(store, "by-bob").await.saves), (String::new(), 0));
    assert_eq!(store.read(follows::counts(&bob)).await.unwrap(), (0, 0));

    let heirs_key = caller(store, "ann").await;
    let heir = &heirs_key.user;
    run_jobs(store, bowerbird_people::jobs()).await;
    assert!(accounts::reset_password(store, &ann, "another one".into()).await.is_err());
    assert_eq!(store.read(accounts::by_name("ann")).await.unwrap().as_ref(), Some(heir));
    assert_eq!((name_behind(store, &token).await, accounts::avatar(store, heir).await.unwrap()), (None, None));
    let kept = store.read((follows::counts(heir), pins::count(heir), boards::own(&heir.id))).await.unwrap();
    assert_eq!((kept, saved(store, heir, None).await), (((0, 0), 0, Vec::new()), String::new()));
    assert!(shorten(store, &heirs_key, "https://private.example/", Some("hers"), None).await.is_err());
}

pub(crate) async fn an_export_carries_accounts_and_links(Fixture { store: there, .. }: &Fixture) {
    let (home, back) = (Fixture::embedded().await, Fixture::embedded().await);
    let (ann, bob, token) = populate(&home.store).await;
    let pin_id = upload(&home.store, &ann, File::Meme(1), Default::default(), "request").await;
    let face = accounts::avatar(&home.store, &ann).await.unwrap().unwrap();
    for (from, to) in [(&home.store, there), (there, &back.store)] {
        let folder = tempfile::tempdir().unwrap();
        export(from, folder.path()).await.unwrap();
        assert_eq!(lists_with(folder.path(), token.split_once('_').unwrap().1), [""; 0]);
        for _ in 0..2 {
            import(to, folder.path()).await.unwrap();
        }
        let hers = accounts::authenticate(to, &token).await.unwrap().unwrap();
        assert_eq!((&hers.user, &accounts::avatar(to, &ann).await.unwrap().unwrap()), (&ann, &face));
        assert_eq!(saved(to, &ann, to.read(boards::own(&ann.id)).await.unwrap().first()).await, "by-bob");
        assert_eq!((get(to, "by-bob").await.saves, to.read(pins::count(&bob)).await.unwrap()), (1, 1));
        assert_eq!(to.read(follows::counts(&ann)).await.unwrap(), (1, 1));
        assert_eq!(recommend::interests(to, &ann).await.unwrap().len(), 1);
        assert_eq!(tags::complete(to, "c", 9).await.unwrap(), [("cats".into(), 2)]);
        assert_eq!(upload(to, &ann, File::Meme(1), Default::default(), "request").await, pin_id);
        let (link, is_new) = shorten(to, &hers, "https://private.example/", Some("hers"), None).await.unwrap();
        assert_eq!((links::list(to, &ann, paging(&None, 9)).await.unwrap().items, is_new), (vec![link], false));
        assert_eq!(links::clicks(to, "hers").await.unwrap().total, 3);
    }
}
