//! Reading posts in the order of an index.

use std::collections::BTreeSet;

use bowerbird_model::{PostId, Term};
use rusqlite::{Connection, Row};

use super::{
    number,
    posts::{get, select},
};
use crate::{
    Key, Order, Result, Scan, Scanned, StoredPost,
    backend::{KEYS_PER_POST, Search},
};

const NEWEST: &str = "SELECT published, id FROM terms WHERE term = ? AND (published, id) < (?, ?)
                      ORDER BY published DESC, id DESC";
const NEWEST_FROM: &str = "SELECT published, id FROM terms WHERE term = ? AND (published, id) <= (?, ?)
                           ORDER BY published DESC, id DESC";
/// About how many steps to the next key of an index cost as much as one seek.
const STEPS_PER_SEEK: usize = 6;

pub(super) fn scan(db: &Connection, scan: &Scan) -> Result<Vec<StoredPost>> {
    let start = if scan.order.descends() { i64::MAX } else { i64::MIN };
    let (value, id) = scan.after.unwrap_or((start, PostId::default()));
    let sql = format!("SELECT post, arrival, revision FROM {}", clauses(scan.order));
    match scan.order {
        Order::Newest(Some(term)) | Order::Oldest(Some(term)) => select(db, &sql, (value, id.0, term.0), scan.limit),
        Order::Arrival => select(db, &sql, [value], scan.limit),
        _ => select(db, &sql, (value, id.0), scan.limit),
    }
}

/// The SQL that follows `FROM`.
fn clauses(order: Order) -> String {
    let (beyond, way) = if order.descends() { ("<", "DESC") } else { (">", "ASC") };
    match order {
        Order::Newest(Some(_)) | Order::Oldest(Some(_)) => format!(
            "terms t CROSS JOIN posts USING (id) WHERE (t.published, t.id) {beyond} (?1, ?2) AND term = ?3
             ORDER BY t.published {way}, t.id {way}"
        ),
        Order::Arrival => "posts WHERE arrival > ? ORDER BY arrival".into(),
        _ => format!("posts WHERE ({0}, id) {beyond} (?1, ?2) ORDER BY {0} {way}, id {way}", column(order)),
    }
}

fn column(order: Order) -> &'static str {
    match order {
        Order::Newest(_) | Order::Oldest(_) => "published",
        Order::Arrival => "arrival",
        Order::Top => "score",
        Order::Hot => "hot",
    }
}

pub(super) fn count(db: &Connection, term: Option<Term>, since: i64, cap: u32) -> Result<u64> {
    let sql = |from| format!("SELECT count(*) FROM (SELECT 1 FROM {from} published >= ? LIMIT ?)");
    let count = match term {
        Some(term) => number(db, &sql("terms WHERE term = ? AND"), (term.0, since, cap)),
        None => number(db, &sql("posts WHERE"), (since, cap)),
    };
    Ok(count? as u64)
}

pub(super) fn search(db: &Connection, search: Search, after: Option<Key>, limit: usize) -> Result<Scanned> {
    let after = after.unwrap_or((i64::MAX, PostId::default()));
    match search {
        Search::AnyTerm(terms) => with_any(db, &terms, after, limit),
        Search::AllTerms(terms) => with_all(db, &terms, after, limit),
        Search::PublishedSince(order, since) => published_since(db, order, since, after, limit),
    }
}

fn with_any(db: &Connection, terms: &[Term], (published, id): Key, limit: usize) -> Result<Scanned> {
    let (mut statement, mut newest) = (db.prepare_cached(NEWEST)?, BTreeSet::<Key>::new());
    for term in terms {
        for key in statement.query_map((term.0, published, id.0), key)? {
            let key = key?;
            newest.insert(key);
            if newest.len() > limit && newest.pop_first() == Some(key) {
                break;
            }
        }
    }
    let posts = newest.into_iter().rev().filter_map(|(_, id)| get(db, id).transpose()).collect::<Result<_>>()?;
    Ok(Scanned::whole(posts, Order::Newest(None), limit))
}

fn with_all(db: &Connection, terms: &[Term], (published, id): Key, limit: usize) -> Result<Scanned> {
    let mut newest = db.prepare_cached(NEWEST)?;
    let keys: Vec<Key> = newest.query_map((terms[0].0, published, id.0), key)?.take(limit).collect::<Result<_, _>>()?;
    let end = keys.get(limit - 1).copied();
    let keys = terms[1..].iter().try_fold(keys, |keys, term| having(db, *term, keys))?;
    let posts = keys.into_iter().filter_map(|(_, id)| get(db, id).transpose()).collect::<Result<_>>()?;
    Ok(Scanned { posts, end })
}

/// Those of the keys, newest first, that have the term. It steps along the term's own keys, and seeks over long gaps.
fn having(db: &Connection, term: Term, keys: Vec<Key>) -> Result<Vec<Key>> {
    let (mut newest_from, mut keys, mut found) =
        (db.prepare_cached(NEWEST_FROM)?, keys.into_iter().peekable(), Vec::new());
    while let Some(&(published, id)) = keys.peek() {
        let (mut term_keys, mut gap) = (newest_from.query_map((term.0, published, id.0), key)?, 0);
        while gap < STEPS_PER_SEEK && keys.peek().is_some() {
            let Some(next) = term_keys.next().transpose()? else { return Ok(found) };
            gap += 1;
            while let Some(key) = keys.next_if(|key| *key >= next) {
                found.extend((key == next).then_some(key));
                gap = 0;
            }
        }
    }
    Ok(found)
}

fn published_since(db: &Connection, order: Order, since: i64, (value, id): Key, limit: usize) -> Result<Scanned> {
    let mut keys = db.prepare_cached(&format!("SELECT {}, id, published FROM {}", column(order), clauses(order)))?;
    let (mut posts, mut seen) = (Vec::new(), 0);
    for row in keys.query_map((value, id.0), |row| Ok((key(row)?, row.get::<_, i64>(2)?)))? {
        let (key, published) = row?;
        if published >= since {
            posts.extend(get(db, key.1)?);
        }
        seen += 1;
        if posts.len() == limit || seen == KEYS_PER_POST * limit {
            return Ok(Scanned { posts, end: Some(key) });
        }
    }
    Ok(Scanned { posts, end: None })
}

fn key(row: &Row<'_>) -> rusqlite::Result<Key> {
    Ok((row.get(0)?, PostId(row.get(1)?)))
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub(crate) fn assert_seeks(sql: &str) {
        let mut db = Connection::open_in_memory().unwrap();
        super::super::schema::prepare(&mut db, "".as_ref()).unwrap();
        let mut statement = db.prepare(&format!("EXPLAIN QUERY PLAN {sql}")).unwrap();
        let plan: Vec<String> = statement.raw_query().mapped(|row| row.get(3)).map(Result::unwrap).collect();
        assert!(plan.iter().all(|step| step.starts_with("SEARCH")), "{sql}: {plan:?}");
        assert!(plan[0].contains(['<', '>']), "{sql}: {plan:?}");
    }

    /// This is why a deep page costs what the first does.
    #[test]
    fn every_scan_seeks_in_an_index_and_never_sorts() {
        for order in Order::all(Term(1)) {
            assert_seeks(&format!("SELECT post, arrival, revision FROM {}", clauses(order)));
        }
    }
}
