//! The sites behind `bowerbird demo`.

use std::{io, time::Duration};

use fastrand::Rng;
use tokio_util::task::AbortOnDropHandle;

use crate::{File, Kind, Post, Site, art::Meme};

const SOURCE_IDS: [&str; 5] = ["demo-reddit", "demo-9gag", "demo-debeste", "demo-lemmy", "demo-feed"];
const DEFAULTS: &str = "[defaults]\nevery = \"3s\"\nrequests_per_second = inf\nmedia_requests_per_second = inf\n";
const FIRST_POSTS: i64 = 120;
const SECONDS_BETWEEN_FIRST_POSTS: i64 = 2400;
const PAUSE: Duration = Duration::from_secs(5);
const POSTS_KEPT_PER_SITE: usize = 200;

/// One site of each kind, with a few days of memes and a new one every few seconds. They stop when this is dropped.
pub struct Demo {
    sources: String,
    _publisher: AbortOnDropHandle<()>,
}

impl Demo {
    pub async fn start() -> io::Result<Self> {
        let mut sites = Vec::new();
        let mut sources = DEFAULTS.to_owned();
        for (kind, id) in Kind::ALL.into_iter().zip(SOURCE_IDS) {
            let site = Site::start(kind).await?;
            sources += &format!("\n{}", site.source_toml(id));
            sites.push(site);
        }
        let mut publisher = Publisher { sites, rng: Rng::with_seed(1), memes_used: 0 };
        for place in (0..FIRST_POSTS).rev() {
            publisher.publish(place * SECONDS_BETWEEN_FIRST_POSTS);
        }
        let task = tokio::spawn(async move {
            loop {
                tokio::time::sleep(PAUSE).await;
                publisher.publish(0);
            }
        });
        Ok(Self { sources, _publisher: AbortOnDropHandle::new(task) })
    }

    /// A sources file that crawls the sites.
    pub fn sources_toml(&self) -> String {
        self.sources.clone()
    }
}

struct Publisher {
    sites: Vec<Site>,
    rng: Rng,
    memes_used: u64,
}

impl Publisher {
    fn publish(&mut self, seconds_ago: i64) {
        let site = self.rng.usize(..self.sites.len());
        let kind = self.sites[site].kind();
        let (number, files) = self.pick_files(kind);
        let meme = Meme::new(number);
        // A few posts take most of the votes.
        let likes = (12.0 * 900_f64.powf(self.rng.f64())) as i64;
        let author = self.handle();
        let fresh = Post::fresh();
        self.sites[site].publish(Post {
            title: meme.title().into(),
            author,
            tags: meme.tags().map(String::from).into(),
            published: fresh.published - seconds_ago,
            likes,
            dislikes: likes / self.rng.i64(12..60),
            comments: likes / self.rng.i64(8..40),
            nsfw: self.rng.u8(..20) == 0,
            files,
            ..fresh
        });
        self.sites[site].keep_newest(POSTS_KEPT_PER_SITE);
    }

    /// Gives the number of the leading meme too.
    fn pick_files(&mut self, kind: Kind) -> (u64, Vec<File>) {
        let first = self.memes_used;
        if first > 10 && self.rng.u8(..10) == 0 {
            let old = first - self.rng.u64(1..first.min(40));
            return (old, vec![if self.rng.bool() { File::Meme(old) } else { File::ShrunkMeme(old) }]);
        }
        let gallery = kind == Kind::Reddit && self.rng.u8(..4) == 0;
        self.memes_used += if gallery { self.rng.u64(2..=3) } else { 1 };
        (first, (first..self.memes_used).map(File::Meme).collect())
    }

    fn handle(&mut self) -> String {
        const MOODS: [&str; 8] = ["sleepy", "feral", "polite", "crispy", "tiny", "dramatic", "soggy", "cosmic"];
        const THINGS: [&str; 8] = ["waffle", "pigeon", "noodle", "goblin", "teapot", "walrus", "pickle", "moth"];
        format!("{}_{}", MOODS[self.rng.usize(..MOODS.len())], THINGS[self.rng.usize(..THINGS.len())])
    }
}
