//! The fault run: three nodes crawl sites that keep publishing, while nodes and servers die under them.
//!
//! `FAULT_SEED` picks the order of the faults, their victims and the posts. `FAULT_RUN=full` keeps S3 away for 30
//! seconds, and `FAULT_RUN=long` also strikes with each fault three times.

mod replica_set;
mod traffic;

use std::{
    collections::HashSet,
    env,
    time::{Duration, Instant},
};

use fastrand::Rng;
use replica_set::{ReplicaSet, assert_fenced, rounds};
use rustix::process::Signal;
use tokio::{sync::Mutex, time::sleep};
use traffic::{RECOVERY, Traffic};

use super::{join, six_sites};
use crate::harness::*;

const LEASE: Duration = Duration::from_secs(3);
/// Published once the faults are over. They must arrive even under retention.
const LAST_POSTS: usize = 10;

#[derive(Clone, Copy, Debug)]
enum Blow {
    KillNode,
    FreezeNode,
    RestartDatabase,
    KillPrimary,
    StepDown,
    S3Away(Duration),
}

struct Cluster {
    nodes: Vec<Node>,
    ports: [u16; 3],
    install: Install,
    database: ReplicaSet,
    s3: Server,
}

impl Cluster {
    async fn start(install: Install) -> Self {
        let mut s3 = Server::s3();
        let (database, ()) = tokio::join!(ReplicaSet::start(), s3.start());
        let install = install.on_own_servers(&database.url, &s3).with("LEASE_TTL_SEC", LEASE.as_secs());
        let mut cluster = Self { nodes: Vec::new(), ports: [(); 3].map(|()| free_port()), install, database, s3 };
        for index in 0..3 {
            cluster.start_node(index).await;
        }
        cluster
    }

    async fn start_node(&mut self, index: usize) {
        let node = join(&self.install, &index.to_string(), &format!("--server-port {}", self.ports[index])).await;
        self.nodes.insert(index, node);
    }

    async fn strike(&mut self, blow: Blow, sites: &[Site], rng: &mut Rng) {
        match blow {
            Blow::KillNode => {
                let victim = rng.usize(..3);
                self.nodes.remove(victim).kill().await;
                sleep(LEASE.mul_f64(2.0 * rng.f64())).await;
                self.start_node(victim).await;
            }
            Blow::FreezeNode => self.freeze_owner(sites, rng.usize(..sites.len())).await,
            Blow::RestartDatabase => self.database.restart().await,
            Blow::KillPrimary => self.database.kill_primary().await,
            Blow::StepDown => self.database.step_down().await,
            Blow::S3Away(time) => {
                self.s3.kill().await;
                sleep(time).await;
                self.s3.start().await;
            }
        }
    }

    /// Freezes a source's owner just before a refusal reaches it. That ends its round, so the first thing that it does
    /// on waking is to save its checkpoint, which by then is several rounds old. Only the fence is in its way.
    async fn freeze_owner(&self, sites: &[Site], index: usize) {
        let (site, source) = (&sites[index], format!("site{index}"));
        let owner = async || self.database.lease(&source).await["owner"]["node"].as_str().map(str::to_owned);
        until("every node holds two sources", async || {
            let sources = self.nodes[0].json("/sources").await;
            let held_by = |node| list(&sources["items"]).iter().filter(|source| source["owner"] == node).count();
            ["0", "1", "2"].map(held_by) == [2; 3]
        })
        .await;
        let stale = owner().await.unwrap();
        let node = &self.nodes[stale.parse::<usize>().unwrap()];

        let refusals = || site.visits(Target::Pages).iter().filter(|visit| visit.status == 404).map(|v| v.at).max();
        let earlier = refusals();
        site.set_latency(Duration::from_millis(500));
        site.fail_times(Target::Pages, Fault::Status(404), 1);
        within(RECOVERY, "the owner asks for a page", async || refusals() > earlier).await;
        node.signal(Signal::STOP);
        site.set_latency(Duration::ZERO);

        let frozen_at = rounds(&self.database.lease(&source).await);
        let ahead = async || rounds(&self.database.lease(&source).await) >= frozen_at + 3;
        within(RECOVERY, "an heir is three rounds ahead", ahead).await;
        assert_ne!(owner().await, Some(stale));
        node.signal(Signal::CONT);
    }
}

fn blows(rng: &mut Rng) -> Vec<Blow> {
    let (times, away) = match env::var("FAULT_RUN").as_deref() {
        Ok("long") => (3, 30),
        Ok("full") => (1, 30),
        Ok("short") | Err(_) => (1, 3),
        Ok(other) => panic!("FAULT_RUN is {other}, and must be short, full or long"),
    };
    let away = Blow::S3Away(Duration::from_secs(away));
    let mut blows = [Blow::KillNode, Blow::FreezeNode, Blow::RestartDatabase, Blow::KillPrimary, Blow::StepDown, away]
        .repeat(times);
    rng.shuffle(&mut blows);
    blows
}

/// Strikes with every fault, and returns the feed and all that was published, once the posts that `must_stay` picks
/// from that have arrived.
async fn survive(max_age: Option<&str>, must_stay: fn(&[Post]) -> &[Post]) -> (Vec<Value>, Vec<Post>) {
    // Two of these at once would starve a small machine.
    static TURN: Mutex<()> = Mutex::const_new(());
    let _turn = TURN.lock().await;
    let mut rng =
        Rng::with_seed(env::var("FAULT_SEED").map_or(1, |seed| seed.parse().expect("FAULT_SEED is a number")));
    let sites = six_sites(0).await;
    let mut cluster = Cluster::start(Install::of_all(&sites).with("MAX_POST_AGE", max_age.unwrap_or(""))).await;
    let traffic = Traffic::new(cluster.ports);
    let [publisher, consumer, reader] = [(); 3].map(|()| rng.fork());

    let run = async {
        let strikes = async {
            traffic.until_flowing().await;
            for blow in blows(&mut rng) {
                let start = Instant::now();
                eprintln!("{blow:?}");
                cluster.strike(blow, &sites, &mut rng).await;
                let over = start.elapsed();
                traffic.until_flowing().await;
                eprintln!("  lasted {over:.1?}, and posts arrived {:.1?} later", start.elapsed() - over);
                sleep(Duration::from_millis(rng.u64(..2000))).await;
            }
        };
        tokio::select! { () = strikes => {}, _ = traffic.publish(&sites, publisher) => {} }
        // Retention rightly drops posts that a backlog has held up for too long, so the last ones come after it.
        traffic.until_drained(&sites).await;
        traffic.publish_now(sites.iter().cycle().take(LAST_POSTS));
        let published = traffic.published.take();
        let consumed = |title: &str| traffic.consumed.borrow().contains(title);
        within(RECOVERY, "the consumer has caught up", async || {
            must_stay(&published).iter().all(|post| consumed(&post.title))
        })
        .await;
        let feed = cluster.nodes[0].feed().await;
        until("the consumer has the whole feed", async || feed.iter().all(|item| consumed(text(&item["title"])))).await;
        must_stay(&published).iter().for_each(|post| _ = item(&feed, post));
        // Retention rests for up to a minute after a look that an outage has drawn out.
        let halved = async || max_age.is_none() || cluster.nodes[0].feed().await.len() < published.len() / 2;
        within(RECOVERY, "retention has removed half of the posts", halved).await;
        (feed, published)
    };
    let (feed, published) = tokio::select! {
        outcome = run => outcome,
        never = traffic.consume(consumer) => never,
        never = traffic.read_files(reader) => never,
    };

    for node in cluster.nodes.drain(..) {
        assert!(!node.log().contains("panicked"));
        node.stop().await;
    }
    cluster.install.run("verify").await.exits(0);
    let histories = cluster.database.lease_histories().await;
    assert_eq!(histories.len(), sites.len());
    histories.iter().for_each(|(source, history)| assert_fenced(source, history));
    let (files_read, lease_writes) = (traffic.files_read.get(), histories.values().map(Vec::len).sum::<usize>());
    assert!(files_read > 0);
    eprintln!("{} posts, {} kept, {files_read} files read, {lease_writes} lease writes", published.len(), feed.len());
    (feed, published)
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs mongod and weed"]
async fn nothing_is_lost_or_doubled() {
    let (feed, published) = survive(None, |all| all).await;
    assert_holds(&feed, &published);
    let originals = feed.iter().filter(|item| item["repostOf"].is_null());
    let shown: Vec<&str> = originals.map(|item| text(&item["hash"])).collect();
    let pictures: HashSet<&str> = feed.iter().map(|item| text(&item["hash"])).collect();
    assert!(pictures.len() < feed.len(), "nothing was reposted");
    assert_eq!(shown.len(), pictures.len(), "each picture must have one original");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs mongod and weed"]
async fn with_retention_no_listed_post_lacks_its_file() {
    let (feed, mut published) = survive(Some("15s"), |all| &all[all.len() - LAST_POSTS..]).await;
    assert!(feed.len() < published.len(), "nothing was removed amid the faults");
    published.retain(|post| feed.iter().any(|item| item["title"] == post.title));
    assert_holds(&feed, &published);
}
