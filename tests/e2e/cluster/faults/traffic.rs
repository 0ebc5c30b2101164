//! What goes on throughout a fault run: sites publish, a consumer polls, and a reader fetches files.

use std::{
    cell::{Cell, RefCell},
    collections::HashSet,
    time::{Duration, Instant},
};

use fastrand::Rng;
use reqwest::{Client, Response, StatusCode};
use tokio::time::sleep;

use crate::harness::*;

const ARRIVAL: &str = "/feed?sort=arrival&nsfw=show&reposts=show";
const PAUSE: Duration = Duration::from_millis(100);
/// A post that arrives within this time has not waited behind a backlog.
const PROMPT: Duration = Duration::from_secs(5);
/// SeaweedFS alone holds writes back for 15 seconds after a start.
pub(super) const RECOVERY: Duration = Duration::from_secs(180);

pub(super) struct Traffic {
    ports: [u16; 3],
    client: Client,
    pub(super) published: RefCell<Vec<Post>>,
    /// The titles that the consumer got.
    pub(super) consumed: RefCell<HashSet<String>>,
    pub(super) files_read: Cell<usize>,
}

impl Traffic {
    pub(super) fn new(ports: [u16; 3]) -> Self {
        let client = client().timeout(Duration::from_secs(2)).build().unwrap();
        Self { ports, client, published: RefCell::default(), consumed: RefCell::default(), files_read: Cell::new(0) }
    }

    /// A quarter are reposts, of pictures that are just arriving or old enough for retention to be taking them.
    pub(super) async fn publish(&self, sites: &[Site], mut rng: Rng) -> ! {
        loop {
            sleep(PAUSE).await;
            let mut published = self.published.borrow_mut();
            let age = if rng.bool() { rng.usize(..3) } else { rng.usize(..150) };
            let original = published.iter().rev().nth(age).filter(|_| rng.u8(..4) == 0);
            let post = original.map_or_else(Post::fresh, |original| Post::of(original.files[0].clone()));
            published.push(sites[rng.usize(..sites.len())].publish(post));
        }
    }

    /// Takes its cursor from node to node.
    pub(super) async fn consume(&self, mut rng: Rng) -> ! {
        let mut after = String::new();
        loop {
            sleep(PAUSE).await;
            let Some(page) = self.page(&mut rng, &format!("{ARRIVAL}&count=100{after}")).await else { continue };
            for title in list(&page["items"]).iter().map(|item| text(&item["title"])) {
                assert!(self.consumed.borrow_mut().insert(title.into()), "the consumer got {title} twice");
            }
            after = format!("&after={}", text(&page["nextAfter"]));
        }
    }

    /// Looks at the posts that have just come, and at those that are about to go.
    pub(super) async fn read_files(&self, mut rng: Rng) -> ! {
        loop {
            sleep(PAUSE).await;
            let end = if rng.bool() { ARRIVAL } else { "/feed?nsfw=show&reposts=show" };
            let Some(page) = self.page(&mut rng, &format!("{end}&count=5")).await else { continue };
            for item in list(&page["items"]) {
                let urls = [&item["url"], &item["media"][0]["thumbnailUrl"]];
                for url in urls.into_iter().filter_map(Value::as_str) {
                    match self.status(&mut rng, &url[url.find("/media/").unwrap()..]).await {
                        Some(StatusCode::OK) => self.files_read.update(|read| read + 1),
                        // It was listed before, and removed posts do not return: if it still is, it was all along.
                        Some(StatusCode::NOT_FOUND) => {
                            let post = self.status(&mut rng, &format!("/feed/{}", text(&item["id"]))).await;
                            assert_ne!(post, Some(StatusCode::OK), "a listed post lacks {url}: {item}");
                        }
                        _ => break,
                    }
                }
            }
        }
    }

    /// Waits until a post that is published from now on has reached the consumer.
    pub(super) async fn until_flowing(&self) {
        let from = self.published.borrow().len();
        let arrived = |post: &Post| self.consumed.borrow().contains(&post.title);
        within(RECOVERY, "new posts arrive", async || self.published.borrow()[from..].iter().any(arrived)).await;
    }

    /// Publishes one post on each of these sites.
    pub(super) fn publish_now<'a>(&self, sites: impl IntoIterator<Item = &'a Site>) -> Vec<Post> {
        let posts: Vec<Post> = sites.into_iter().map(|site| site.publish(Post::fresh())).collect();
        self.published.borrow_mut().extend_from_slice(&posts);
        posts
    }

    /// Waits until a new post from every site reaches the consumer promptly. One source may flow while another lags.
    pub(super) async fn until_drained(&self, sites: &[Site]) {
        within(RECOVERY, "every source has worked off its backlog", async || {
            let (start, probes) = (Instant::now(), self.publish_now(sites));
            let arrived = || probes.iter().all(|post| self.consumed.borrow().contains(&post.title));
            while !arrived() && start.elapsed() < PROMPT {
                sleep(PAUSE).await;
            }
            arrived()
        })
        .await;
    }

    /// Asks any node. `None` if it is down or says that a server is.
    async fn get(&self, rng: &mut Rng, path: &str) -> Option<Response> {
        let url = format!("http://127.0.0.1:{}{path}", rng.choice(self.ports).unwrap());
        self.client.get(url).send().await.ok().filter(|reply| !reply.status().is_server_error())
    }

    async fn status(&self, rng: &mut Rng, path: &str) -> Option<StatusCode> {
        Some(self.get(rng, path).await?.status())
    }

    async fn page(&self, rng: &mut Rng, path: &str) -> Option<Value> {
        self.get(rng, path).await?.error_for_status().unwrap().json().await.ok()
    }
}
