//! A model in memory. It works at the lowest priority, so that the crawl and the feed come first.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, PoisonError},
};

use bowerbird_model::Embedding;
use bowerbird_store::{Result, StoreError};
use bowerbird_vision::{Model, PictureEncoder, TextReader, VisionError};
use image::RgbImage;

use crate::{half_the_cores, models::LocalModels};

/// The text is part of its post, which every page of the feed reads.
const MAX_TEXT_CHARS: usize = 10_000;

pub(super) enum Loaded {
    Text(Arc<Mutex<TextReader>>),
    Meaning(Arc<Mutex<PictureEncoder>>),
}

impl Loaded {
    pub(super) async fn new(models: Arc<LocalModels>, model: Model) -> Result<Self> {
        let (folder, threads) = (models.folder.clone(), half_the_cores());
        let load = move || match model {
            Model::Text => folder.text_reader(threads).map(|reader| Self::Text(Arc::new(reader.into()))),
            Model::Meaning => folder.picture_encoder(threads).map(|encoder| Self::Meaning(Arc::new(encoder.into()))),
        };
        at_low_priority(move || models.note_load(model, load())).await
    }

    pub(super) fn model(&self) -> Model {
        if matches!(self, Self::Text(_)) { Model::Text } else { Model::Meaning }
    }
}

/// The frames' lines, without those that an earlier frame had.
pub(super) async fn text(reader: Arc<Mutex<TextReader>>, frames: Vec<RgbImage>) -> Result<String> {
    at_low_priority(move || {
        let (mut reader, mut lines) = (reader.lock().unwrap_or_else(PoisonError::into_inner), Vec::<String>::new());
        for frame in frames {
            let earlier: HashSet<String> = lines.iter().cloned().collect();
            lines.extend(reader.read(&frame)?.lines().filter(|line| !earlier.contains(*line)).map(String::from));
        }
        Ok(lines.join("\n").chars().take(MAX_TEXT_CHARS).collect())
    })
    .await
}

pub(super) async fn embeddings(encoder: Arc<Mutex<PictureEncoder>>, frames: Vec<RgbImage>) -> Result<Vec<Embedding>> {
    at_low_priority(move || {
        let (mut encoder, mut embeddings) = (encoder.lock().unwrap_or_else(PoisonError::into_inner), Vec::new());
        for frame in frames {
            embeddings.extend(encoder.embed(&frame)?.iter().map(|values| Embedding::new(values)));
        }
        Ok(embeddings)
    })
    .await
}

/// On a thread of its own, since a thread cannot get its priority back. The threads that it starts inherit it.
async fn at_low_priority<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, VisionError> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    std::thread::Builder::new().name("reader".into()).spawn(move || {
        // Elsewhere this would slow the whole process down. With `SCHED_IDLE`, requests wait no less.
        #[cfg(target_os = "linux")]
        rustix::process::setpriority_process(None, 19).ok();
        sender.send(work().map_err(|error| error.to_string())).ok();
    })?;
    receiver
        .await
        .unwrap_or_else(|_| Err("a bug in Bowerbird: reading it panicked".into()))
        .map_err(StoreError::Refused)
}
