//! A stream on its way into a staged file.

use std::{
    io::{self, Write},
    sync::Arc,
};

use bowerbird_media::{Analyzer, MediaError, SNIFF_BYTES, sniff, sniff_foreign};
use bowerbird_model::{ContentType, FileName, Format, Hasher};
use tempfile::NamedTempFile;

use super::{Staged, Staging};

/// This much waits in memory, so that most pictures take one trip to a blocking thread.
const BUFFER: usize = 128 << 10;

pub struct StagedWriter {
    staging: Arc<Staging>,
    /// Made by the first write.
    file: Option<NamedTempFile>,
    /// A copy, since a chunk of any size may hold on to a whole buffer of its connection.
    waiting: Vec<u8>,
    hasher: Hasher,
    head: Vec<u8>,
    bytes: u64,
}

impl StagedWriter {
    pub fn new(staging: &Arc<Staging>) -> Self {
        let staging = staging.clone();
        Self { staging, file: None, waiting: Vec::new(), hasher: Hasher::default(), head: Vec::new(), bytes: 0 }
    }

    pub async fn push(&mut self, chunk: &[u8]) -> io::Result<()> {
        self.hasher.update(chunk);
        self.head.extend(chunk.iter().take(SNIFF_BYTES - self.head.len()));
        self.bytes += chunk.len() as u64;
        self.waiting.reserve_exact(BUFFER - self.waiting.len());
        self.waiting.extend_from_slice(chunk);
        if self.waiting.len() >= BUFFER {
            self.file = Some(self.write().await?);
        }
        Ok(())
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// What the first bytes show it to be.
    pub fn format(&self) -> Option<Format> {
        sniff(&self.head)
    }

    /// Also of a file that needs converting. `None` if it is no picture or video that we know.
    pub fn content_type(&self) -> Option<ContentType> {
        self.format().map(Format::content_type).or_else(|| Some(sniff_foreign(&self.head)?.content_type()))
    }

    /// The file in a format that browsers show, converted if need be. `None` if it is of no type that we know.
    pub async fn finish_for_browsers(mut self, analyzer: &Analyzer) -> Result<Option<Staged>, MediaError> {
        if let Some(format) = self.format() {
            return Ok(Some(self.finish(format).await?));
        }
        let Some(kind) = sniff_foreign(&self.head) else { return Ok(None) };
        let (sent, out) = (self.write().await?.into_temp_path(), self.staging.create()?.into_temp_path());
        let format = analyzer.convert(&sent, kind, &out).await?;
        Ok(Some(tokio::task::spawn_blocking(move || Staged::adopt(out, format)).await.map_err(io::Error::from)??))
    }

    pub async fn finish(mut self, format: Format) -> io::Result<Staged> {
        let path = self.write().await?.into_temp_path();
        Ok(Staged { name: FileName { hash: self.hasher.finish(), format }, bytes: self.bytes, path })
    }

    async fn write(&mut self) -> io::Result<NamedTempFile> {
        let (staging, file, bytes) = (self.staging.clone(), self.file.take(), std::mem::take(&mut self.waiting));
        let write = move || {
            let mut file = file.map_or_else(|| staging.create(), Ok)?;
            file.as_file_mut().write_all(&bytes).map(|()| file)
        };
        tokio::task::spawn_blocking(write).await?
    }
}
