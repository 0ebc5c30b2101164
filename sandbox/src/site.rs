//! One simulated site: what it holds, and the handle that changes it.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    io,
    net::Ipv4Addr,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::{Fault, Kind, Post, Target, fault::Plan, formats::Route, server};

/// A site on a loopback port of its own. It stops when dropped.
pub struct Site {
    shared: Arc<Shared>,
    _server: AbortOnDropHandle<()>,
}

pub(crate) struct Shared {
    pub(crate) kind: Kind,
    pub(crate) origin: String,
    state: Mutex<State>,
}

impl Shared {
    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) posts: BTreeMap<u64, Post>,
    pub(crate) page_size: usize,
    pub(crate) latency: Duration,
    pub(crate) robots: Option<String>,
    pub(crate) faults: Plan,
    pub(crate) served: Served,
    pub(crate) visits: VecDeque<Visit>,
}

/// How many requests a site has had, whatever it answered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Served {
    pub pages: usize,
    pub details: usize,
    pub files: usize,
    /// Those above, and logins, robots.txt and unknown paths.
    pub all: usize,
    /// Even those on which nothing was asked.
    pub connections: usize,
}

/// A request, and the status that it got.
#[derive(Clone, Debug)]
pub struct Visit {
    pub at: Instant,
    /// By lower-case name.
    pub headers: HashMap<String, String>,
    pub status: u16,
    pub(crate) route: Route,
}

impl Site {
    /// Starts an empty site with ten posts to a page.
    pub async fn start(kind: Kind) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let origin = format!("http://{}", listener.local_addr()?);
        let shared = Arc::new(Shared { kind, origin, state: Mutex::new(State { page_size: 10, ..State::default() }) });
        let server = tokio::spawn(server::serve(listener, shared.clone()));
        Ok(Self { shared, _server: AbortOnDropHandle::new(server) })
    }

    pub fn kind(&self) -> Kind {
        self.shared.kind
    }

    /// Such as `http://127.0.0.1:4321`.
    pub fn origin(&self) -> &str {
        &self.shared.origin
    }

    /// The entry of a sources file that crawls this site. More keys can be appended.
    pub fn source_toml(&self, id: &str) -> String {
        format!("[[source]]\nid = \"{id}\"\n{}\n", self.kind().source_keys(self.origin()))
    }

    /// Adds a post, or replaces the one with its id.
    pub fn publish(&self, post: Post) -> Post {
        self.shared.state().posts.insert(post.id, post.clone());
        post
    }

    /// Publishes fresh posts, and gives them oldest first.
    pub fn publish_many(&self, count: usize) -> Vec<Post> {
        (0..count).map(|_| self.publish(Post::fresh())).collect()
    }

    /// Forgets all older posts, as a site does whose listing reaches only so far.
    pub fn keep_newest(&self, count: usize) {
        let posts = &mut self.shared.state().posts;
        while posts.len() > count {
            posts.pop_first();
        }
    }

    /// The posts that are not removed, oldest first.
    pub fn posts(&self) -> Vec<Post> {
        self.shared.state().posts.values().filter(|post| !post.removed).cloned().collect()
    }

    /// Where this site says that the post's first file is.
    pub fn file_url(&self, post: &Post) -> String {
        post.file_url(self.origin(), 0)
    }

    /// Sets the number of posts to a page. The size that a client asks for is ignored.
    pub fn set_page_size(&self, posts: usize) {
        self.shared.state().page_size = posts;
    }

    /// Delays every reply.
    pub fn set_latency(&self, latency: Duration) {
        self.shared.state().latency = latency;
    }

    pub fn set_robots(&self, text: &str) {
        self.shared.state().robots = Some(text.into());
    }

    /// Spoils every such request until [`Self::heal`].
    pub fn fail(&self, target: Target, fault: Fault) {
        self.fail_times(target, fault, usize::MAX);
    }

    /// Spoils the next few such requests, once the faults that were ordered earlier are used up.
    pub fn fail_times(&self, target: Target, fault: Fault, times: usize) {
        self.shared.state().faults.targeted.push((target, fault, times));
    }

    /// Spoils a share of all requests, from 0 to 1, with error statuses, block pages, loops and broken bodies.
    pub fn fail_randomly(&self, seed: u64, share: f64) {
        self.shared.state().faults.random = Some((fastrand::Rng::with_seed(seed), share));
    }

    /// Ends every fault.
    pub fn heal(&self) {
        self.shared.state().faults = Plan::default();
    }

    pub fn served(&self) -> Served {
        self.shared.state().served
    }

    /// Such requests among the last thousand, oldest first.
    pub fn visits(&self, target: Target) -> Vec<Visit> {
        self.shared.state().visits.iter().filter(|visit| target.covers(visit.route)).cloned().collect()
    }
}
