//! Installs the models when an admin asks for it on any node.

use std::{
    collections::HashMap,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use bowerbird_store::{Result, Store, Table, random_id};
use bowerbird_vision::Model;
use tokio::sync::Notify;

use crate::models::LocalModels;

/// Its one record is a random text, which changes with every request.
const REQUESTS: Table<String> = Table::new("model_requests");
const LATEST: &str = "latest";
const POLL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Installer {
    requested_here: Notify,
    /// While it is at work, how many bytes it had to download when it began.
    total: Mutex<Option<u64>>,
    downloaded: AtomicU64,
    failures: Mutex<HashMap<Model, String>>,
}

impl Installer {
    pub(crate) async fn request(&self, store: &Store, models: &LocalModels) -> Result<()> {
        REQUESTS.put(store, LATEST, &random_id()).await?;
        self.begin(models);
        self.requested_here.notify_one();
        Ok(())
    }

    /// A request from before this node started does not count: its operator may have removed the models since.
    pub(crate) async fn run(&self, store: &Store, models: &LocalModels) {
        let mut seen = None;
        loop {
            let mut is_new = false;
            if let Ok(latest) = store.read(REQUESTS.get(LATEST)).await {
                is_new = seen.as_ref().is_some_and(|seen| *seen != latest);
                seen = Some(latest);
            }
            if is_new || self.progress().is_some() {
                self.install(models).await;
            }
            tokio::time::timeout(POLL, self.requested_here.notified()).await.ok();
        }
    }

    fn begin(&self, models: &LocalModels) {
        self.total.lock().expect("no panic while locked").get_or_insert_with(|| {
            self.downloaded.store(0, Ordering::Relaxed);
            models.folder.download_bytes(&Model::ALL)
        });
    }

    async fn install(&self, models: &LocalModels) {
        self.begin(models);
        let mut failures = HashMap::new();
        for model in Model::ALL {
            tracing::info!("installing the {} model, as an admin asked", model.name());
            match models.folder.install(model, None, &self.downloaded).await {
                Ok(()) => models.forget_failure(model),
                Err(error) => {
                    tracing::error!("cannot install the {} model: {error}", model.name());
                    failures.insert(model, error.to_string());
                }
            }
        }
        *self.failures.lock().expect("no panic while locked") = failures;
        *self.total.lock().expect("no panic while locked") = None;
    }

    /// While it is at work, the bytes that it has downloaded, and how many it has to in all.
    pub(crate) fn progress(&self) -> Option<(u64, u64)> {
        let total = (*self.total.lock().expect("no panic while locked"))?;
        Some((self.downloaded.load(Ordering::Relaxed).min(total), total))
    }

    pub(crate) fn failure(&self, model: Model) -> Option<String> {
        self.failures.lock().expect("no panic while locked").get(&model).cloned()
    }
}
