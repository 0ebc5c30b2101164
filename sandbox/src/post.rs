//! A post as a simulated site holds it.

use std::sync::atomic::{AtomicU64, Ordering};

use jiff::Timestamp;

use crate::File;

#[derive(Clone, Debug)]
pub struct Post {
    /// Sites list the highest id first, whatever the dates say.
    pub id: u64,
    pub title: String,
    pub author: String,
    pub tags: Vec<String>,
    /// Unix seconds.
    pub published: i64,
    pub likes: i64,
    pub dislikes: i64,
    pub comments: i64,
    pub nsfw: bool,
    /// Heads the first page, in addition to its usual number of posts.
    pub pinned: bool,
    /// Reddit goes on listing such a post, with a mark. The other sites leave it out.
    pub removed: bool,
    /// Never empty. Only Reddit and the feed show more than the first.
    pub files: Vec<File>,
}

impl Post {
    /// A post published now, with an id, a title and a small picture that no other post of this process has.
    pub fn fresh() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1000);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self {
            id,
            title: format!("Salt & pepper {id}"),
            author: "tester".into(),
            tags: vec!["sample".into()],
            published: Timestamp::now().as_second(),
            likes: 10,
            dislikes: 0,
            comments: 2,
            nsfw: false,
            pinned: false,
            removed: false,
            files: vec![File::Swatch(id)],
        }
    }

    /// A fresh post of this file. Another post's file makes it an identical repost.
    pub fn of(file: File) -> Self {
        Self { files: vec![file], ..Self::fresh() }
    }

    pub(crate) fn score(&self) -> i64 {
        self.likes - self.dislikes
    }

    pub(crate) fn time(&self) -> Timestamp {
        Timestamp::from_second(self.published).unwrap_or_default()
    }

    pub(crate) fn file_url(&self, origin: &str, index: usize) -> String {
        match &self.files[index] {
            File::Link(url) => url.clone(),
            file => format!("{origin}/media/{}/{index}.{}", self.id, if file.is_video() { "mp4" } else { "jpg" }),
        }
    }
}
