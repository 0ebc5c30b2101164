//! Tests that reach below the store's interface, on a real server.

use std::sync::{Arc, Mutex};

use bowerbird_model::{Post, PostId, Term};
use mongodb::{
    bson::{Document, doc},
    event::{EventHandler, command::CommandEvent},
};

use super::{Mongo, options};
use crate::{
    Counter, Index, MongoSettings, Order, Scan, Tombstone,
    backend::{Database, Found, Read, Search, Selection, Swap},
    random_id,
};

fn settings() -> MongoSettings {
    let url = std::env::var("TEST_DB_URL").expect("run this through scripts/with-services");
    MongoSettings { url, database: Some(format!("test-{}", random_id())) }
}

fn posts(numbers: std::ops::Range<i64>) -> Vec<Post> {
    numbers
        .map(|n| Post {
            id: PostId::new("test", &n.to_string()),
            published: n,
            sources: vec!["s".into()],
            ..Post::default()
        })
        .collect()
}

async fn read(mongo: &Mongo, read: Read) -> Found {
    mongo.read(vec![read]).await.unwrap().remove(0)
}

async fn arrivals(mongo: &Mongo) -> Vec<i64> {
    let head = mongo.log_head().await.unwrap().position;
    let scan = Read::Scan(Scan { order: Order::Arrival, after: None, limit: 99 });
    let Found::Posts(found) = read(mongo, scan).await else { panic!() };
    found.iter().filter(|stored| stored.arrival <= head.arrival).map(|stored| stored.post.published).collect()
}

/// Records what every operation sends, and has the server explain each.
#[tokio::test]
#[ignore = "needs mongod"]
async fn every_query_is_served_by_an_index() {
    let (settings, sent) = (settings(), Arc::new(Mutex::new(Vec::new())));
    let (mut options, log) = (options(&settings).await.unwrap(), sent.clone());
    options.command_event_handler = Some(EventHandler::callback(move |event| {
        if let CommandEvent::Started(started) = event {
            log.lock().unwrap().push(started.command);
        }
    }));
    let mongo = Mongo::connect(options, &settings).await.unwrap();

    let (term, all) = (Term::source("s"), posts(0..50));
    let (ids, text) = (Vec::from_iter(all[..3].iter().map(|post| post.id)), |text: &str| text.to_owned());
    let after = Some((9, ids[0]));
    mongo.insert_posts(all.clone(), 0).await.unwrap();
    let Found::Posts(stored) = read(&mongo, Read::Posts(ids.clone())).await else { panic!() };
    let edits = stored.into_iter().map(|old| (old.clone(), Post { score: 1, ..old.post }));
    assert!(mongo.replace_posts(edits.collect()).await.unwrap());
    let tombstone = Tombstone { id: ids[2], published: 2, sources: vec![text("s")], edit: 0 };
    assert_eq!(mongo.remove_posts(vec![(all[2].clone(), tombstone)], true).await.unwrap(), 1);
    mongo.put("t", vec![(text("a"), text("1")), (text("b"), text("2"))]).await.unwrap();

    let range = Selection::Range { table: "t", after: text(""), before: text("z") };
    let selections = Index::ALL.map(|index| index.select("value", "after")).into_iter().chain([range]);
    let scans =
        Order::all(term).into_iter().flat_map(|order| [None, after].map(|after| Scan { order, after, limit: 5 }));
    let reads = [
        Read::CountPosts { term: Some(term), since: i64::MIN, cap: 7 },
        Read::CountPosts { term: None, since: 45, cap: 7 },
        Read::OwnedBytes,
        Read::SourceCounts,
        Read::Tombstones(ids.clone()),
        Read::OldestTombstones { keep: 0, limit: 5 },
        Read::Arrivals { after: 1, limit: 5 },
        Read::Edits { after: 1, limit: 5 },
        Read::Records { table: "t", keys: vec![text("a"), text("b")] },
    ];
    let rows = selections.flat_map(|selection| [Read::CountRows(selection.clone()), Read::Rows(selection, 5)]);
    for each in reads.into_iter().chain(scans.map(Read::Scan)).chain(rows) {
        read(&mongo, each).await;
    }
    let many = (0..399).map(Term).chain([term]).collect();
    for search in [Search::AnyTerm(many), Search::AllTerms(vec![term, term]), Search::PublishedSince(Order::Top, 3)] {
        assert_eq!(mongo.search(search, after, 5).await.unwrap().posts.len(), 5);
    }
    let Found::Rows(mut rows) = read(&mongo, Read::Records { table: "t", keys: vec![text("a")] }).await else {
        panic!()
    };
    let swap = Swap { table: "t", key: text("a"), old: rows.pop(), new: None, counter: Some(Counter::Saves(ids[0])) };
    assert!(mongo.swap(swap).await.unwrap());
    mongo.recount(vec![Counter::Saves(ids[0]), Counter::Source(text("s"))]).await.unwrap();
    mongo.doubtful_counters().await.unwrap();
    mongo.forget_tombstones(99).await.unwrap();
    mongo.delete("t", vec![text("b")]).await.unwrap();

    let mut queries = std::mem::take(&mut *sent.lock().unwrap());
    queries.retain(|command| ["find", "aggregate", "update", "delete"].iter().any(|verb| command.contains_key(verb)));
    assert!(queries.len() > 25, "{}", queries.len());
    for query in queries {
        let envelope =
            |key: &str| key.starts_with('$') || ["lsid", "txnNumber", "readConcern", "writeConcern"].contains(&key);
        let mut query: Document = query.into_iter().filter(|(key, _)| !envelope(key)).collect();
        query.get_array_mut("updates").into_iter().for_each(|updates| updates.truncate(1));
        let plan =
            mongo.db.run_command(doc! { "explain": &query, "verbosity": "queryPlanner" }).await.unwrap().to_string();
        assert!(
            ["IXSCAN", "IDHACK", "COUNT_SCAN", "DISTINCT_SCAN", "EXPRESS_"].iter().any(|stage| plan.contains(stage)),
            "{query}: {plan}"
        );
        let mut winners = plan.split("winningPlan").skip(1).filter_map(|rest| rest.split("rejectedPlans").next());
        assert!(winners.all(|winner| !winner.contains("COLLSCAN") && !winner.contains("\"SORT\"")), "{query}: {plan}");
    }
}

#[tokio::test]
#[ignore = "needs mongod"]
async fn a_reader_finishes_what_a_dead_writer_began() {
    let mongo = Mongo::open(&settings()).await.unwrap();
    mongo.insert_posts(posts(1..6), 0).await.unwrap();
    // As if the writer had made 2 and 3 pending, numbered only 2, and never got to 4 and 5.
    let (heads, all) = (mongo.db.collection::<Document>("arrivals"), mongo.db.collection::<Document>("posts"));
    let pending = Vec::from_iter(posts(2..4).iter().map(|post| super::binary(&post.id.0)));
    heads.update_many(doc! {}, doc! { "$set": { "published": 1_i64, "pending": pending } }).await.unwrap();
    all.update_many(doc! { "arrival": { "$gt": 2 } }, doc! { "$set": { "arrival": 0_i64 } }).await.unwrap();
    assert_eq!(arrivals(&mongo).await, [1, 2, 3, 4, 5]);
}

#[tokio::test]
#[ignore = "needs mongod"]
async fn a_newer_format_is_refused_and_an_additive_one_is_not() {
    let settings = settings();
    let schema = Mongo::open(&settings).await.unwrap().db.collection::<Document>("schema");
    schema.update_many(doc! {}, doc! { "$set": { "version": 99 } }).await.unwrap();
    assert!(Mongo::open(&settings).await.is_ok());
    schema.update_many(doc! {}, doc! { "$set": { "usableFrom": 99 } }).await.unwrap();
    assert!(Mongo::open(&settings).await.is_err_and(|error| error.to_string().contains("newer release")));
}
