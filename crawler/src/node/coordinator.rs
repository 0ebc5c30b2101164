//! Keeps the leases that this node holds in line with those it should hold.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use bowerbird_sources::Definition;
use metrics::gauge;
use tokio::sync::watch;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use super::{SourcesFile, assignment::assign, merge, open_source, suggest_demo, worker::Worker};
use crate::{
    Crawler,
    fault::Fault,
    round::Crawl,
    state::{
        self,
        leases::{self, Node},
        source_list::SharedSource,
    },
};

const TICK: Duration = Duration::from_millis(500);
/// A node that dies in the middle of a change does not announce it, so the sources are shared out anew this often.
const REPLAN_EVERY: Duration = Duration::from_secs(30);
/// A source that cannot be opened is looked at again this often, since its folder may be back.
const REOPEN_EVERY: Duration = Duration::from_secs(3);

pub(super) struct Coordinator {
    crawler: Arc<Crawler>,
    file: SourcesFile,
    node: Node,
    /// The node as the others last heard of it, and when.
    announced: Option<(Node, Instant)>,
    /// What the sources were last shared out by, and when.
    planned: Option<(Cluster, Instant)>,
    known: HashMap<String, Known>,
    reopened: Instant,
    held: HashMap<String, Held>,
    suggested_demo: bool,
}

/// As long as this stays the same, so does each node's share.
#[derive(PartialEq)]
struct Cluster {
    nodes: Vec<Node>,
    revision: Option<String>,
}

/// A source of the shared list, as this node can make it out.
struct Known {
    listed: SharedSource,
    /// Or what this node lacks to crawl it.
    definition: Result<Definition, String>,
    hosts: Vec<String>,
}

impl Known {
    fn new(listed: &SharedSource, file: &SourcesFile) -> Self {
        let opened = merge::resolve(listed, file).and_then(|definition| Ok((open_source(&definition)?, definition)));
        let homes = opened.iter().flat_map(|(source, _)| source.site.homes());
        let hosts = homes.map(|home| home.authority().to_owned()).collect();
        Self { listed: listed.clone(), definition: opened.map(|(_, definition)| definition), hosts }
    }
}

struct Held {
    crawl: Arc<Crawl>,
    definition: Definition,
    retries: watch::Sender<u64>,
    reached: watch::Receiver<Option<bool>>,
    task: AbortOnDropHandle<()>,
}

impl Coordinator {
    pub(super) fn new(crawler: Arc<Crawler>, file: SourcesFile) -> Self {
        let node = crawler.new_node(crawler.settings.max_sources);
        Self {
            crawler,
            file,
            node,
            announced: None,
            planned: None,
            known: HashMap::new(),
            reopened: Instant::now(),
            held: HashMap::new(),
            suggested_demo: false,
        }
    }

    pub(super) async fn run(&mut self, stop: &CancellationToken) {
        let mut failing = false;
        let tick = TICK.min(self.crawler.settings.lease_ttl / 6);
        while let Some(result) = stop.run_until_cancelled(self.tick()).await {
            match &result {
                Err(fault) if !failing => tracing::warn!("waiting for the database: {fault}"),
                Ok(()) if failing => tracing::info!("the database is back"),
                _ => {}
            }
            failing = result.is_err();
            stop.run_until_cancelled(tokio::time::sleep(tick)).await;
        }
        self.held.clear();
        self.crawler.leave(&self.node).await;
    }

    async fn tick(&mut self) -> Result<(), Fault> {
        if self.file.reload() || self.file.is_fresh {
            self.node.lists = self.file.definitions.iter().map(|definition| definition.id().into()).collect();
            self.known.clear();
        }
        self.node.file_error.clone_from(&self.file.error);
        self.reopen();
        self.heartbeat().await?;
        let store = &self.crawler.store;
        let seen = Cluster { nodes: leases::nodes(store).await?, revision: store.read(state::revision()).await? };
        let is_current =
            self.planned.take().filter(|(planned, time)| *planned == seen && time.elapsed() < REPLAN_EVERY);
        let is_running = !self.file.is_fresh && self.held.values().all(|held| !held.task.is_finished());
        self.planned = match is_current.filter(|_| is_running) {
            None => self.replan(&seen.nodes).await?.then(|| (seen, Instant::now())),
            current => current,
        };
        if !self.suggested_demo
            && !self.held.is_empty()
            && self.held.values().all(|held| *held.reached.borrow() == Some(false))
        {
            self.suggested_demo = true;
            suggest_demo();
        }
        Ok(())
    }

    fn reopen(&mut self) {
        if self.reopened.elapsed() >= REOPEN_EVERY {
            self.reopened = Instant::now();
            let is_back = |known: &Known| Known::new(&known.listed, &self.file).definition.is_ok();
            if self.known.extract_if(|_, known| known.definition.is_err() && is_back(known)).count() > 0 {
                self.planned = None;
            }
        }
    }

    /// Shares the sources out, and says whether this node now holds all of its share.
    async fn replan(&mut self, nodes: &[Node]) -> Result<bool, Fault> {
        let (store, mut sources) = (self.crawler.store.clone(), self.crawler.merge(&self.file, nodes).await?);
        sources.retain(|listed| !listed.paused);
        self.file.is_fresh = false;
        self.learn(&sources);
        self.heartbeat().await?;
        leases::forget_dead_nodes(&store).await?;

        let nodes = leases::nodes(&store).await?;
        let owners = store.read(leases::owners(&nodes)).await?;
        for (source, _) in self.held.extract_if(|source, _| owners.get(source) != Some(&self.node.process)) {
            tracing::warn!(source, "the lease ran out before this node could renew it");
        }
        let plan = assign(&sources.iter().map(|listed| listed.id.as_str()).collect::<Vec<_>>(), &nodes, &owners);
        self.let_go(&plan, &owners).await?;
        let process = self.node.process.clone();
        let share: Vec<_> = sources.iter().filter(|listed| plan.get(listed.id.as_str()) == Some(&&*process)).collect();
        let held_before = self.held.len();
        for listed in &share {
            if !self.held.contains_key(&listed.id) {
                self.take(listed).await?;
            }
            if let Some(held) = self.held.get(&listed.id) {
                held.retries.send_if_modified(|retries| std::mem::replace(retries, listed.retries) != listed.retries);
            }
            // Taking hundreds of sources may last longer than a lease.
            self.heartbeat().await?;
        }
        if self.held.len() > held_before {
            state::announce_change(&store).await?;
        }
        self.divide_rates(&plan);
        gauge!("crawler_leases_held").set(self.held.len() as f64);
        gauge!("crawler_sources_unclaimed").set((sources.len() - plan.len()) as f64);
        Ok(self.held.len() == share.len())
    }

    /// Renews this node's record, and so its leases, when a third of its time has passed or it has changed.
    async fn heartbeat(&mut self) -> Result<(), Fault> {
        let (ttl, start) = (self.crawler.settings.lease_ttl, Instant::now());
        if self.announced.as_ref().is_none_or(|(node, at)| *node != self.node || at.elapsed() >= ttl / 3) {
            leases::announce(&self.crawler.store, &self.node, ttl).await?;
            self.announced = Some((self.node.clone(), start));
        }
        Ok(())
    }

    /// Works out which of the shared sources this node is able to crawl.
    fn learn(&mut self, sources: &[SharedSource]) {
        self.known.retain(|id, known| {
            sources.iter().any(|listed| listed.id == *id && listed.definition == known.listed.definition)
        });
        for listed in sources {
            self.known.entry(listed.id.clone()).or_insert_with(|| {
                let known = Known::new(listed, &self.file);
                if let Err(why) = &known.definition {
                    tracing::warn!(source = listed.id, "this node cannot crawl it: {why}");
                }
                known
            });
        }
        let able = sources.iter().filter(|listed| self.known[&listed.id].definition.is_ok());
        self.node.can_crawl = able.map(|listed| listed.id.clone()).collect();
        let unable =
            self.known.iter().filter_map(|(id, known)| Some((id.clone(), known.definition.as_ref().err()?.clone())));
        self.node.cannot_crawl = unable.collect();
    }

    /// Releases what belongs to another node now, was edited, or has stopped.
    async fn let_go(&mut self, plan: &BTreeMap<&str, &str>, owners: &HashMap<String, String>) -> Result<(), Fault> {
        let stays = |id: &str, held: &Held| {
            plan.get(id) == Some(&self.node.process.as_str())
                && self.known.get(id).is_some_and(|known| known.definition.as_ref() == Ok(&held.definition))
                && !held.task.is_finished()
        };
        self.held.retain(|id, held| stays(id, held));
        // This goes by the store, so that a lease is not kept for good after a release or a claim that failed halfway.
        for (source, _) in
            owners.iter().filter(|(id, owner)| **owner == self.node.process && !self.held.contains_key(*id))
        {
            leases::release(&self.crawler.store, source, &self.node).await?;
            tracing::info!(source, "released");
        }
        Ok(())
    }

    async fn take(&mut self, listed: &SharedSource) -> Result<(), Fault> {
        let Ok(definition) = self.known[&listed.id].definition.clone() else { return Ok(()) };
        let Ok(source) = open_source(&definition) else {
            self.known.insert(listed.id.clone(), Known::new(listed, &self.file));
            return Ok(());
        };
        let Some(worker) = Worker::claim(&self.crawler, &self.node, &definition, source).await? else { return Ok(()) };
        tracing::info!(source = listed.id, "crawling");
        let ((retries, asked), (report, reached)) = (watch::channel(listed.retries), watch::channel(None));
        let crawl = worker.crawl.clone();
        let task = AbortOnDropHandle::new(tokio::spawn(worker.run(asked, report)));
        self.held.insert(listed.id.clone(), Held { crawl, definition, retries, reached, task });
        Ok(())
    }

    /// Tells each source how many nodes crawl its hosts.
    fn divide_rates(&self, plan: &BTreeMap<&str, &str>) {
        let mut visitors: HashMap<&str, HashSet<&str>> = HashMap::new();
        for (source, process) in plan {
            self.known[*source].hosts.iter().for_each(|host| _ = visitors.entry(host).or_default().insert(process));
        }
        for (source, held) in &self.held {
            let nodes: HashSet<_> = self.known[source].hosts.iter().flat_map(|host| &visitors[host.as_str()]).collect();
            held.crawl.client.nodes.store(nodes.len().max(1), Ordering::Relaxed);
        }
    }
}
