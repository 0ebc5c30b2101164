//! Finding posts: `reading` has the models read each picture, `index` follows the change log, and [`Search::find`]
//! ranks what that holds.
//!
//! Internal to Bowerbird: the product is the binary, and this crate's interface may change in any release.

mod index;
mod installer;
mod matched;
mod meaning;
mod models;
mod query;
mod ranking;
mod reading;
mod recommend;
mod second_opinion;
mod similar;
mod wording;

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use bowerbird_store::{PageError, Store, StoreError};
use bowerbird_vision::{Model, Models};
pub use index::Scope;
pub use matched::{Matched, Place};
pub use models::{ModelState, ModelStatus};
pub use query::Query;
pub use ranking::Hit;
pub use reading::{Reader, Tally};
pub use second_opinion::SecondOpinion;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::{index::Index, installer::Installer, meaning::Meanings, models::LocalModels};

/// Work on another thread holds a copy, so that it still counts after its caller has gone.
type Turn = Arc<OwnedSemaphorePermit>;

#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    #[error("too many searches are waiting")]
    Busy,
    #[error("the search index is not open yet")]
    NotReady,
    #[error(transparent)]
    Page(#[from] PageError),
}

impl From<StoreError> for SearchError {
    fn from(error: StoreError) -> Self {
        Self::Page(error.into())
    }
}

/// One for each process.
pub struct Search {
    store: Store,
    models: Arc<LocalModels>,
    installer: Installer,
    meanings: Meanings,
    index: Index,
    /// Searches take half of the cores at most, which leaves the rest to the feed.
    turns: Arc<Semaphore>,
    /// How many posts are unread, and until when that count serves.
    unread: Mutex<(u64, Instant)>,
}

/// How much of the store a search can find yet.
pub struct Status {
    pub models: Vec<ModelStatus>,
    /// What installing all that is missing would download.
    pub download_bytes: u64,
    /// While models are being installed, the bytes that have been downloaded, and how many are to be in all.
    pub download: Option<(u64, u64)>,
    /// The posts that wait for a model, on any node.
    pub unread: u64,
    /// The posts that this node's index holds.
    pub indexed: u64,
    /// The index is being built, or is far behind.
    pub indexing: bool,
}

impl Search {
    pub fn new(store: Store, data_dir: &Path, models: Models) -> Arc<Self> {
        let (index, turns) = (Index::new(store.clone(), data_dir), Semaphore::new(half_the_cores()).into());
        let (models, installer, meanings) = (LocalModels::new(models).into(), Installer::default(), Meanings::new());
        Arc::new(Self { store, models, installer, meanings, index, turns, unread: Mutex::new((0, Instant::now())) })
    }

    /// What a node that answers searches does in the background, until `stop`.
    pub async fn serve(self: Arc<Self>, stop: CancellationToken) {
        let load_model = self.meanings.of(&self.models, "");
        stop.run_until_cancelled(async { tokio::join!(load_model, self.index.follow()) }).await;
    }

    /// Keeps this node's index up to date, and never returns.
    pub async fn follow(&self) {
        self.index.follow().await;
    }

    /// Installs the models on this node whenever an admin asks for that, until `stop`.
    pub async fn install_on_request(self: Arc<Self>, stop: CancellationToken) {
        stop.run_until_cancelled(self.installer.run(&self.store, &self.models)).await;
    }

    /// Asks every running node to install the models that it lacks.
    pub async fn request_models(&self) -> Result<(), StoreError> {
        self.installer.request(&self.store, &self.models).await
    }

    /// Brings this node's index up to date, with `from_scratch` from nothing. `progress` is told how many posts it holds.
    pub async fn update_index(&self, from_scratch: bool, progress: impl Fn(u64)) -> Result<(), StoreError> {
        self.index.update(from_scratch, progress).await
    }

    pub async fn status(&self) -> Result<Status, StoreError> {
        let (indexed, indexing) = self.index.progress();
        let (models, download) = (Model::ALL.map(|model| self.model_status(model)).into(), self.installer.progress());
        let (download_bytes, unread) = (self.models.folder.download_bytes(&Model::ALL), self.unread().await?);
        Ok(Status { models, download_bytes, download, unread, indexed, indexing })
    }

    /// Counting a long queue is slow, and anyone may ask, so a count serves for twenty times as long as it took.
    async fn unread(&self) -> Result<u64, StoreError> {
        let (mut known, start) = (self.unread.lock().await, Instant::now());
        if known.1 <= start {
            *known = (reading::unread(&self.store).await?, Instant::now() + 20 * start.elapsed());
        }
        Ok(known.0)
    }

    async fn turn(&self, timeout: Duration) -> Result<Turn, SearchError> {
        let turn = tokio::time::timeout(timeout, self.turns.clone().acquire_owned()).await;
        turn.ok().and_then(Result::ok).map(Arc::new).ok_or(SearchError::Busy)
    }
}

fn half_the_cores() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2))
}
