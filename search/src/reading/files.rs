//! Reads a post's files, each only if no other post has had it read.

use bowerbird_catalog::{edit, embeddings};
use bowerbird_media::{Analyzer, MediaError};
use bowerbird_model::{FileName, Media, PostId, Reading, Term};
use bowerbird_store::{Order, Result, Store, StoreError, posts};
use bowerbird_vision::Model;
use image::RgbImage;

use super::{
    loaded::{self, Loaded},
    queues::{is_unread, read_by},
};
use crate::second_opinion;

/// How many of the posts that share a file are asked for its text.
const TWINS: usize = 8;

/// A file that cannot be read fails the post, after its other files have been read.
pub(super) async fn read_post(store: &Store, analyzer: &Analyzer, loaded: &Loaded, id: String) -> Result<()> {
    let id: PostId = id.parse().map_err(|_| StoreError::Refused("it is no post's id".into()))?;
    let Some(post) = store.read(posts::get(id)).await? else { return Ok(()) };
    let mut outcome = Ok(());
    for media in post.media.iter().filter(|media| is_unread(media, loaded.model())) {
        match read_file(store, analyzer, loaded, id, media).await {
            Err(StoreError::Refused(why)) => outcome = Err(StoreError::Refused(format!("{}: {why}", media.file))),
            other => other?,
        }
    }
    second_opinion::QUEUE.add(store, vec![(format!("{id}/{}", loaded.model().name()), id.to_string())]).await?;
    // A post that was removed meanwhile has lost its files, which is no failure.
    if outcome.is_err() && store.read(posts::get(id)).await?.is_none() { Ok(()) } else { outcome }
}

async fn read_file(store: &Store, analyzer: &Analyzer, loaded: &Loaded, id: PostId, media: &Media) -> Result<()> {
    let (file, model) = (media.file, loaded.model());
    match loaded {
        Loaded::Text(reader) => {
            let (text, version) = match known_text(store, file).await? {
                Some(text) => (text, model.version()),
                None => {
                    let Some((frames, version)) = frames(store, analyzer, media, model).await? else { return Ok(()) };
                    (loaded::text(reader.clone(), frames).await?, version)
                }
            };
            let note =
                |reading: &mut Reading| (reading.text, reading.text_version) = (Some(text.clone()), Some(version));
            update(store, id, file, model, note).await
        }
        Loaded::Meaning(encoder) => {
            let mut version = model.version();
            if store.read(embeddings::version(file)).await? < Some(version) {
                let Some((frames, seen)) = frames(store, analyzer, media, model).await? else { return Ok(()) };
                version = seen;
                embeddings::put(store, file, version, loaded::embeddings(encoder.clone(), frames).await?).await?;
                embeddings::delete_unused(store, &[file]).await?;
            }
            update(store, id, file, model, |reading| reading.embedding_version = Some(version)).await
        }
    }
}

async fn known_text(store: &Store, file: FileName) -> Result<Option<String>> {
    let twins = store.read(posts::scan(Order::Newest(Some(Term::file(file.hash))), None, TWINS)).await?;
    let mut media = twins.into_iter().flat_map(|twin| twin.post.media);
    Ok(media.find(|media| media.file == file && !is_unread(media, Model::Text)).and_then(|media| media.reading.text))
}

/// The edit enters the change log, which is how the indexes learn of it.
async fn update(store: &Store, id: PostId, file: FileName, model: Model, change: impl Fn(&mut Reading)) -> Result<()> {
    edit(store, &[id], |post| {
        let unread = post.media.iter_mut().filter(|media| media.file == file && is_unread(media, model));
        unread.for_each(|media| change(&mut media.reading));
    })
    .await
}

/// With the version to note. Of a video that this node cannot decode, that is the thumbnail and 0, so that
/// `bowerbird index` tries again; or `None`, if that much has been read before.
async fn frames(
    store: &Store,
    analyzer: &Analyzer,
    media: &Media,
    model: Model,
) -> Result<Option<(Vec<RgbImage>, u32)>> {
    match (decode(store, analyzer, media.file).await, media.thumbnail) {
        (Err(StoreError::Refused(why)), Some(thumbnail)) => {
            tracing::info!("only the thumbnail of {} can be read: {why}", media.file);
            match read_by(media, model) {
                None => Ok(Some((decode(store, analyzer, thumbnail).await?, 0))),
                Some(_) => Ok(None),
            }
        }
        (frames, _) => Ok(Some((frames?, model.version()))),
    }
}

async fn decode(store: &Store, analyzer: &Analyzer, file: FileName) -> Result<Vec<RgbImage>> {
    let damaged =
        || StoreError::Refused("the file is missing or damaged; `bowerbird verify --repair` may mend it".into());
    let copy = store.staging().fetch(store.blobs(), file).await?.ok_or_else(damaged)?;
    analyzer.frames(&copy.path, file.format).await.map_err(|error| match error {
        MediaError::Invalid(why) => StoreError::Refused(why),
        MediaError::Io(error) => error.into(),
    })
}
