//! The models as this node has them.

use std::{
    collections::HashMap,
    sync::Mutex,
    time::{Duration, Instant},
};

use bowerbird_vision::{Model, Models, State, VisionError};

use crate::Search;

/// A model that failed to load is left alone for this long.
const RETRY_AFTER: Duration = Duration::from_secs(20);

pub struct ModelStatus {
    pub model: Model,
    pub state: ModelState,
}

#[derive(Debug, PartialEq)]
pub enum ModelState {
    Absent,
    Installing,
    Installed,
    /// It could not be installed, or it is damaged.
    Failed(String),
}

pub(crate) struct LocalModels {
    pub folder: Models,
    load_failures: Mutex<HashMap<Model, (String, Instant)>>,
}

impl LocalModels {
    pub(crate) fn new(folder: Models) -> Self {
        Self { folder, load_failures: Mutex::default() }
    }

    /// Whether it is installed, whole or not.
    pub(crate) fn has(&self, model: Model) -> bool {
        !matches!(self.folder.state(model), State::Absent)
    }

    pub(crate) fn is_worth_loading(&self, model: Model) -> bool {
        self.has(model) && self.load_failure(model, RETRY_AFTER).is_none()
    }

    /// Keeps a failure for the status, and logs it unless it is the same as last time.
    pub(crate) fn note_load<T>(&self, model: Model, loaded: Result<T, VisionError>) -> Result<T, VisionError> {
        let mut failures = self.load_failures.lock().expect("no panic while locked");
        let earlier = failures.remove(&model).map(|(cause, _)| cause);
        if let Some(cause) = loaded.as_ref().err().map(ToString::to_string) {
            if earlier.as_ref() != Some(&cause) {
                tracing::error!("the {} model cannot be used: {cause}", model.name());
            }
            failures.insert(model, (cause, Instant::now()));
        }
        loaded
    }

    pub(crate) fn forget_failure(&self, model: Model) {
        self.load_failures.lock().expect("no panic while locked").remove(&model);
    }

    fn load_failure(&self, model: Model, within: Duration) -> Option<String> {
        let failures = self.load_failures.lock().expect("no panic while locked");
        failures.get(&model).filter(|(_, time)| time.elapsed() < within).map(|(cause, _)| cause.clone())
    }
}

impl Search {
    pub(crate) fn model_status(&self, model: Model) -> ModelStatus {
        let Self { models, installer, .. } = self;
        // An older failure may have been mended from the command line. If not, the model's next use renews it.
        let state = match (models.folder.state(model), models.load_failure(model, 3 * RETRY_AFTER)) {
            (State::Installed, None) => ModelState::Installed,
            _ if installer.progress().is_some() => ModelState::Installing,
            (State::Damaged(cause), _) | (State::Installed, Some(cause)) => ModelState::Failed(cause),
            (State::Absent, _) => installer.failure(model).map_or(ModelState::Absent, ModelState::Failed),
        };
        ModelStatus { model, state }
    }
}
