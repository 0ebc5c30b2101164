//! Random posts, by landing at random places in the indexes. It is for amusement, and not quite uniform.

use std::collections::HashSet;

use bowerbird_model::{Post, PostId, Term, now};
use bowerbird_store::{IntoQuery, Key, Order, Query, Result, Store, StoredPost, posts};

use super::{Filter, plan, shown};

const DRAWS: usize = 4;

/// Under a rare combination of filters there may be fewer than `count`.
pub async fn random(store: &Store, filter: &Filter, count: usize) -> Result<Vec<Post>> {
    let terms = plan::narrowest(store, filter).await?;
    let (mut few, mut posts, mut met) = (plan::few(store, &terms, filter).await?, Vec::new(), HashSet::new());
    for _ in 0..if few.is_some() { 1 } else { DRAWS } {
        let mut drawn = match few.take() {
            Some(few) => few,
            None => draw(store, &terms, filter.since, 2 * count + 8).await?,
        };
        drawn.retain(|stored| met.insert(stored.post.id));
        fastrand::shuffle(&mut drawn);
        let shown = shown(store, filter, &drawn).await?;
        posts.extend(drawn.into_iter().zip(shown).filter_map(|(stored, shown)| shown.then_some(stored.post)));
        if posts.len() >= count {
            break;
        }
    }
    posts.truncate(count);
    Ok(posts)
}

async fn draw(store: &Store, terms: &[Option<Term>], since: Option<i64>, count: usize) -> Result<Vec<StoredPost>> {
    let last = store.log_head().await?.arrival;
    let (mut oldest, mut first) =
        store.read((posts::scan(Order::Oldest(None), None, 1), posts::scan(Order::Arrival, None, 1))).await?;
    let oldest = oldest.pop().map_or(0, |stored| stored.post.published);
    let keys: Vec<Key> = match since.filter(|since| *since > oldest) {
        Some(since) => {
            let key = |_| (fastrand::i64(since..=now().max(since)), PostId(fastrand::u128(..).to_be_bytes()));
            (0..count).map(key).collect()
        }
        None => {
            let first = first.pop().map_or(1, |stored| stored.arrival);
            let place = |_| (Order::Arrival, (fastrand::i64(first..=last.max(first)) - 1, PostId::default()));
            let anywhere = store.read(next_after((0..count).map(place))).await?;
            if terms == [None] {
                return Ok(anywhere);
            }
            anywhere.iter().map(|stored| Order::Newest(None).key(stored)).collect()
        }
    };
    let place = |key| (Order::Newest(terms[fastrand::usize(..terms.len())]), key);
    store.read(next_after(keys.into_iter().map(place))).await
}

fn next_after(places: impl Iterator<Item = (Order, Key)>) -> Query<Vec<StoredPost>> {
    Vec::from_iter(places.map(|(order, key)| posts::scan(order, Some(key), 1))).into_query().map(|found| found.concat())
}
