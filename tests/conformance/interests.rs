use bowerbird_catalog::tags;
use bowerbird_model::now;
use bowerbird_people::{recommend, saves};

use crate::{
    fixture::*,
    saves::{pin, save, user},
};

/// Stores posts by name and tags, each newer than the one before.
async fn add_tagged(store: &Store, posts: &[(&str, &str)]) {
    let tagged = |((name, tags), published): (&(&str, &str), i64)| {
        let mut new = post(store, name, published, &[name]);
        new.post.tags = tags.split_whitespace().map(Into::into).collect();
        new
    };
    ingest(store, &mut posts.iter().zip(1..).map(tagged).collect::<Vec<NewPost>>()).await.unwrap();
}

/// Has the user save this many posts of each tag, named `apple0`, `apple1` and so on.
async fn save_many(store: &Store, user: &User, counts: &[(&str, usize)]) {
    let posts = counts.iter().flat_map(|(tag, count)| (0..*count).map(move |n| (format!("{tag}{n}"), *tag)));
    let posts: Vec<_> = posts.collect();
    add_tagged(store, &posts.iter().map(|(name, tag)| (name.as_str(), *tag)).collect::<Vec<_>>()).await;
    for (name, _) in &posts {
        save(store, user, name, None).await;
    }
}

async fn weights(store: &Store, user: &User) -> String {
    let interests = recommend::interests(store, user).await.unwrap();
    interests.iter().map(|interest| format!("{} {:.2}", interest.tag, interest.weight)).collect::<Vec<_>>().join(", ")
}

/// A whole walk, two to a page: each post's name, and the tags that it was picked for.
async fn picks(store: &Store, user: &User) -> String {
    let (mut after, mut names) = (None, Vec::new());
    loop {
        let page =
            recommend::recommend(store, user, Filter::default(), Default::default(), paging(&after, 2)).await.unwrap();
        for pick in page.items {
            let tags: Vec<_> = pick.because.into_iter().map(|interest| interest.tag).collect();
            names.push(format!("{}({})", pick.post.raw_id, tags.join(" ")));
        }
        after = page.next;
        if after.is_none() {
            return names.join(" ");
        }
    }
}

pub(crate) async fn saves_become_weights_and_better_matches_come_first(Fixture { store, .. }: &Fixture) {
    let ann = user(store, "ann").await;
    save_many(store, &ann, &[("apple", 21), ("bench", 14), ("village", 6)]).await;
    assert_eq!(weights(store, &ann).await, "apple 0.51, bench 0.34, village 0.15");
    let posts = [("av", "village APPLE"), ("old", "apple"), ("new", "apple x"), ("bv", "bench village"), ("none", "x")];
    add_tagged(store, &posts).await;
    add_tagged(store, &[("twice", "bench Bench")]).await;
    pin(store, &ann, "own", "apple").await;
    assert_eq!(picks(store, &ann).await, "av(apple village) new(apple) old(apple) bv(bench village) twice(bench)");

    save(store, &ann, "twice", None).await;
    assert_eq!(weights(store, &ann).await, "apple 0.50, bench 0.36, village 0.14");
    edit(store, &[id("twice")], |post| post.tags = vec!["edited".into()]).await.unwrap();
    saves::unsave(store, &ann.id, id("twice")).await.unwrap();
    assert_eq!(weights(store, &ann).await, "apple 0.51, bench 0.34, village 0.15");
    assert!(matches!(
        recommend::recommend(store, &ann, Filter::default(), Default::default(), paging(&Some("x".into()), 2)).await,
        Err(PageError::BadCursor)
    ));
}

pub(crate) async fn a_match_needs_a_twentieth(Fixture { store, .. }: &Fixture) {
    let ann = user(store, "ann").await;
    save_many(store, &ann, &[("main", 18), ("rare", 1), ("odd", 1)]).await;
    add_tagged(store, &[("one", "rare"), ("both", "rare odd")]).await;
    assert_eq!(picks(store, &ann).await, "both(odd rare) one(rare)");
    save_many(store, &ann, &[("more", 1)]).await;
    assert_eq!(picks(store, &ann).await, "both(odd rare)");
}

pub(crate) async fn a_new_user_gets_the_hot_feed(Fixture { store, .. }: &Fixture) {
    let ann = user(store, "ann").await;
    for (name, days) in [("stale", 9), ("fresh", 0), ("kept", 1), ("older", 3)] {
        add(store, name, now() - days * 86_400, &[name]).await;
    }
    pin(store, &ann, "own", "tag").await;
    save(store, &ann, "kept", None).await;
    assert_eq!(picks(store, &ann).await, "fresh() older() stale()");
}

pub(crate) async fn tags_complete_by_use(Fixture { store, .. }: &Fixture) {
    add_tagged(store, &[("a", "Cats cat Über"), ("b", "cats dog"), ("c", "CATS catalog"), ("d", "cat 50%")]).await;
    removal::remove(store, &[get(store, "c").await]).await.unwrap();
    edit(store, &[id("d")], |post| post.tags.extend(["cats".into(), "dove".into()])).await.unwrap();
    for (prefix, count, expected) in [
        ("CA", 9, "cats 3, cat 2"),
        ("cat", 1, "cats 3"),
        ("cats", 9, "cats 3"),
        ("do", 9, "dog 1, dove 1"),
        ("ü", 9, "über 1"),
        ("%", 9, ""),
        ("", 2, "cats 3, cat 2"),
    ] {
        let tags = tags::complete(store, prefix, count).await.unwrap();
        let tags: Vec<String> = tags.iter().map(|(tag, uses)| format!("{tag} {uses}")).collect();
        assert_eq!(tags.join(", "), expected, "{prefix}");
    }
}
