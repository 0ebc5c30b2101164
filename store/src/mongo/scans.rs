//! Reading posts in the order of an index.

use bowerbird_model::{PostId, Term};
use mongodb::bson::{Bson, Document, RawDocumentBuf, doc};

use super::{
    Mongo, binary, damaged, log,
    posts::{POSTS, post_fields, stored},
    reads::Find,
};
use crate::{
    Key, Order, Result, Scan, Scanned, StoredPost,
    backend::{KEYS_PER_POST, Search},
    posts::take_first,
};

/// The server merges up to 200 ranges of an index in order; given more, it would read and sort them whole.
const TERMS_MERGED: usize = 200;
const FIRST: Key = (i64::MIN, PostId([0; 16]));
const LAST: Key = (i64::MAX, PostId([0xff; 16]));

/// A key as bytes that sort alike, so that "after this key" is one range of one index.
pub(super) fn sort_key((value, id): Key) -> Bson {
    binary(&[&(value ^ i64::MIN).to_be_bytes()[..], &id.0].concat())
}

fn key_in(document: &RawDocumentBuf, field: &str) -> Result<Key> {
    let parts = document.get_binary(field)?.bytes.split_first_chunk();
    let key = parts.and_then(|(value, id)| Some((i64::from_be_bytes(*value) ^ i64::MIN, PostId(id.try_into().ok()?))));
    key.ok_or_else(|| damaged("a post's sort key has the wrong length"))
}

/// The field that holds an order's keys, which is also the name of its index.
fn field(order: Order) -> &'static str {
    match order {
        Order::Newest(_) | Order::Oldest(_) => "time",
        Order::Arrival => "arrival",
        Order::Top => "top",
        Order::Hot => "hot",
    }
}

/// There is always a bound on the key, which also leaves out the tombstones: they have none.
pub(super) fn scan(Scan { order, after, limit }: Scan) -> Find {
    let (beyond, way, edge) = if order.descends() { ("$lt", -1, LAST) } else { ("$gt", 1, FIRST) };
    let start = match order {
        Order::Arrival => after.map_or(log::UNNUMBERED, |(number, _)| number).into(),
        _ => sort_key(after.unwrap_or(edge)),
    };
    let find = Find::new(POSTS, doc! { field(order): { beyond: start } });
    let find = find.first(limit, doc! { field(order): way }).only(post_fields()).by(field(order));
    match order {
        Order::Newest(Some(term)) | Order::Oldest(Some(term)) => with_terms(find, term.0),
        _ => find,
    }
}

fn with_terms(mut find: Find, condition: impl Into<Bson>) -> Find {
    find.filter.insert("terms", condition);
    find.by("terms")
}

fn published_since(since: i64) -> Document {
    doc! { "time": { "$gte": sort_key((since, PostId::default())) } }
}

pub(super) fn count(term: Option<Term>, since: i64, cap: u32) -> Find {
    let find = Find { limit: Some(cap as usize), ..Find::new(POSTS, published_since(since)).by("time").count() };
    term.into_iter().fold(find, |find, term| with_terms(find, term.0))
}

pub(super) fn owned_bytes() -> Find {
    Find { sum: Some("$weight".into()), ..Find::new(POSTS, published_since(i64::MIN)).by("time") }
}

pub(super) async fn search(mongo: &Mongo, search: Search, after: Option<Key>, limit: usize) -> Result<Scanned> {
    let newest = || scan(Scan { order: Order::Newest(None), after, limit });
    let numbers = |terms: &[Term]| terms.iter().map(|term| term.0).collect::<Vec<_>>();
    match search {
        Search::AnyTerm(terms) => {
            let mut posts = Vec::new();
            for terms in terms.chunks(TERMS_MERGED) {
                posts.extend(parse(&mongo.find(with_terms(newest(), doc! { "$in": numbers(terms) })).await?)?);
                posts = take_first(&mut posts, Order::Newest(None), limit);
            }
            Ok(Scanned::whole(posts, Order::Newest(None), limit))
        }
        Search::AllTerms(terms) => {
            // Both queries are answered from the index, and only a post with two of the terms is read.
            let keys = mongo.find(with_terms(newest(), terms[0].0).only(doc! { "_id": 0, "time": 1 })).await?;
            let keys: Vec<Key> = keys.iter().map(|key| key_in(key, "time")).collect::<Result<_>>()?;
            let end = keys.get(limit - 1).copied();
            let mut find = with_terms(newest(), terms.get(1).unwrap_or(&terms[0]).0);
            find.filter.insert("time", doc! { "$in": Vec::from_iter(keys.into_iter().map(sort_key)) });
            find.filter.insert("$expr", doc! { "$setIsSubset": [numbers(&terms), "$terms"] });
            Ok(Scanned { posts: parse(&mongo.find(find).await?)?, end })
        }
        Search::PublishedSince(order, since) => {
            let (mut find, name) = (scan(Scan { order, after, limit }), field(order));
            let last = scan(Scan { order, after, limit: 1 }).only(doc! { "_id": 0, name: 1 });
            let last = mongo.find(Find { skip: Some(KEYS_PER_POST * limit - 1), ..last }).await?.pop();
            let last = last.map(|last| key_in(&last, name)).transpose()?;
            find.filter.get_document_mut(name)?.insert("$gte", sort_key(last.unwrap_or(FIRST)));
            find.filter.extend(published_since(since));
            let found = Scanned::whole(parse(&mongo.find(find).await?)?, order, limit);
            Ok(Scanned { end: found.end.or(last), ..found })
        }
    }
}

fn parse(documents: &[RawDocumentBuf]) -> Result<Vec<StoredPost>> {
    documents.iter().map(stored).collect()
}
