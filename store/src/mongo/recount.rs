//! Counts anew the counters that a writer has left in doubt.

use std::collections::BTreeSet;

use bowerbird_model::Term;
use mongodb::bson::{Document, doc};

use super::{
    Mongo,
    counters::{MARK_LIFE, SOURCES, Statements, location},
    log,
    posts::{self, POSTS},
    reads::{Find, total},
    records, scans,
};
use crate::{Counter, Index, Result};

const AT_ONCE: usize = 200;

/// Marks the counters as doubtful, and settles those that no live writer is changing.
pub(super) async fn recount(mongo: &Mongo, counters: Vec<Counter>) -> Result<()> {
    // A post's two counters share their marks.
    let both = |counter| match counter {
        Counter::Saves(id) | Counter::Reposts(id) => vec![Counter::Saves(id), Counter::Reposts(id)],
        source => vec![source],
    };
    let documents = Vec::from_iter(counters.into_iter().map(both).collect::<BTreeSet<_>>());
    mongo.unmark_now().await?;
    for documents in documents.chunks(AT_ONCE) {
        let (mut marking, mut finds) = (Statements::default(), Vec::new());
        for counters in documents {
            let (collection, filter, _) = location(&counters[0]);
            marking.add(&counters[0], doc! {}, doc! { "$addToSet": { "marks": { "at": 0_i64 } } }, 0);
            let fields = doc! { "marks": 1, "count_changes": 1, "posts": 1, "post.saves": 1, "post.repost_count": 1 };
            finds.push(Find::new(collection, filter).only(fields));
            finds.extend(counters.iter().map(counted));
        }
        marking.send(mongo).await?;
        let stale_before = mongo.now().await? - MARK_LIFE.as_millis() as i64;
        let (mut answers, mut settling) = (mongo.find_all(finds).await?.into_iter(), Statements::default());
        for counters in documents {
            let document = answers.next().and_then(|mut found| found.pop());
            let counts =
                answers.by_ref().take(counters.len()).map(|count| total(&count)).collect::<Result<Vec<_>>>()?;
            if let Some(document) = document.map(Document::try_from).transpose()? {
                settle(&mut settling, counters, &counts, &document, stale_before);
            }
        }
        settling.send(mongo).await?;
    }
    Ok(())
}

/// Sets a document's counters, unless a live writer has marked it or any has come since it was read.
fn settle(statements: &mut Statements, counters: &[Counter], counts: &[u64], document: &Document, stale_before: i64) {
    let Ok(marks) = document.get_array("marks") else { return };
    let times = marks.iter().filter_map(|mark| mark.as_document()?.get_i64("at").ok());
    if times.max().is_some_and(|latest| latest > stale_before) {
        return;
    }
    let (holder, mut set) = (document.get_document("post").unwrap_or(document), Document::new());
    for (counter, count) in counters.iter().zip(counts) {
        let (collection, _, field) = location(counter);
        if holder.get_i64(field.trim_start_matches("post.")).ok() != Some(*count as i64) {
            set.insert(field, *count as i64);
            set.extend((collection == POSTS).then(|| ("edit".into(), log::new_edit().into())));
        }
    }
    let unchanged = doc! { "marks": marks, "count_changes": document.get("count_changes") };
    statements.add(&counters[0], unchanged, doc! { "$set": set, "$unset": { "marks": 1 } }, 0);
}

fn counted(counter: &Counter) -> Find {
    match counter {
        Counter::Saves(id) => records::count(Index::SAVES_BY_POST.select(&id.to_string(), "")),
        Counter::Reposts(id) => scans::count(Some(Term::repost_of(*id)), i64::MIN, u32::MAX),
        Counter::Source(id) => scans::count(Some(Term::source(id)), i64::MIN, u32::MAX),
    }
}

pub(super) async fn doubtful(mongo: &Mongo) -> Result<Vec<Counter>> {
    let stale = doc! { "marks.at": { "$lt": mongo.now().await? - MARK_LIFE.as_millis() as i64 } };
    let find =
        |collection| Find { limit: Some(AT_ONCE), ..Find::new(collection, stale.clone()).only(doc! { "_id": 1 }) };
    let answers = mongo.find_all(vec![find(POSTS), find(SOURCES)]).await?;
    let in_posts = answers[0].iter().map(|post| posts::id(post).map(Counter::Saves));
    in_posts.chain(answers[1].iter().map(|source| Ok(Counter::Source(source.get_str("_id")?.into())))).collect()
}
