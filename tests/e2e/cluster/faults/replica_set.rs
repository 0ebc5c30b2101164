//! Three `mongod`s, and what their change stream says about the leases.

use std::collections::HashMap;

use mongodb::{
    Client, Database,
    bson::{Document, Timestamp, doc},
};

use crate::harness::*;

pub(super) struct ReplicaSet {
    members: [Server; 3],
    pub(super) url: String,
    client: Client,
    began: Timestamp,
}

impl ReplicaSet {
    pub(super) async fn start() -> Self {
        let mut members = [(); 3].map(|()| Server::mongod("--replSet set"));
        start_all(&mut members).await;
        let hosts = members.each_ref().map(|member| member.address.as_str());
        let listed: Vec<_> = (0..).zip(hosts).map(|(id, host)| doc! { "_id": id, "host": host }).collect();
        let settings = doc! { "electionTimeoutMillis": 2000, "heartbeatIntervalMillis": 500 };
        let first = Client::with_uri_str(format!("mongodb://{}/?directConnection=true", hosts[0])).await.unwrap();
        let config = doc! { "_id": "set", "members": listed, "settings": settings };
        first.database("admin").run_command(doc! { "replSetInitiate": config }).await.unwrap();

        let url = format!("mongodb://{}/?replicaSet=set", hosts.join(","));
        let client = Client::with_uri_str(&url).await.unwrap();
        let began = hello(&client.database("admin")).await.get_timestamp("operationTime").unwrap();
        Self { members, url, client, began }
    }

    async fn primary(&self) -> usize {
        let hello = hello(&self.client.database("admin")).await;
        self.members.iter().position(|member| member.address == hello.get_str("me").unwrap()).unwrap()
    }

    pub(super) async fn restart(&mut self) {
        for member in &mut self.members {
            member.kill().await;
        }
        start_all(&mut self.members).await;
        self.primary().await;
    }

    pub(super) async fn kill_primary(&mut self) {
        let old = self.primary().await;
        self.members[old].kill().await;
        assert_ne!(self.primary().await, old);
        self.members[old].start().await;
    }

    pub(super) async fn step_down(&self) {
        let old = self.primary().await;
        until("another member is elected", async || {
            // It refuses while no other member has caught up.
            let step_down = doc! { "replSetStepDown": 5, "secondaryCatchUpPeriodSecs": 3 };
            self.client.database("admin").run_command(step_down).await.ok();
            self.primary().await != old
        })
        .await;
    }

    pub(super) async fn lease(&self, source: &str) -> Value {
        let leases = self.client.database("memedb").collection::<Document>("leases");
        parse(&leases.find_one(doc! { "_id": source }).await.unwrap().unwrap())
    }

    /// Every value that each source's lease has ever had, in order.
    pub(super) async fn lease_histories(&self) -> HashMap<String, Vec<Value>> {
        let leases = self.client.database("memedb").collection::<Document>("leases");
        let end = "the end of the history";
        leases.insert_one(doc! { "_id": end }).await.unwrap();
        let mut changes = leases.watch().start_at_operation_time(self.began).await.unwrap();
        let mut histories = HashMap::<_, Vec<_>>::new();
        loop {
            let Some(change) = changes.next_if_any().await.unwrap() else { continue };
            let source = change.document_key.unwrap().get_str("_id").unwrap().to_owned();
            if source == end {
                return histories;
            }
            let written = change.full_document.expect("a lease is written whole, and never deleted");
            histories.entry(source).or_default().push(parse(&written));
        }
    }
}

async fn start_all([a, b, c]: &mut [Server; 3]) {
    tokio::join!(a.start(), b.start(), c.start());
}

/// The primary's answer, once there is one.
async fn hello(admin: &Database) -> Document {
    let mut reply = Document::new();
    until("there is a primary", async || {
        reply = admin.run_command(doc! { "hello": 1 }).await.unwrap_or_default();
        reply.get_bool("isWritablePrimary").unwrap_or(false)
    })
    .await;
    reply
}

fn parse(record: &Document) -> Value {
    mongodb::bson::deserialize_from_document(record.clone()).unwrap()
}

pub(super) fn rounds(lease: &Value) -> u64 {
    lease["checkpoint"]["rounds"].as_u64().unwrap_or(0)
}

/// A stale owner gives itself away by writing a count of rounds from the past. The rightful owner can fall back by one
/// round, when it never learnt that its last write got through.
pub(super) fn assert_fenced(source: &str, history: &[Value]) {
    let mut most = 0;
    for (before, after) in history.iter().zip(&history[1..]) {
        most = most.max(rounds(before));
        let moved = before["checkpoint"] != after["checkpoint"];
        let unowned = before["owner"].is_null() || before["token"] != after["token"];
        let stale = rounds(after) + 1 < most || (moved && unowned);
        assert!(!stale, "a stale owner moved the checkpoint of {source} from\n{before}\nto\n{after}");
        assert!(after["token"].as_u64() >= before["token"].as_u64(), "the token of {source} fell");
    }
}
