//! Media in a local folder, as `ab/abcd….jpg`.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, ErrorKind, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
};

use async_trait::async_trait;
use bowerbird_model::FileName;
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;

use super::{Blobs, ByteStream};
use crate::{Result, Staged, blocking};

pub struct Files {
    root: PathBuf,
}

impl Files {
    pub fn open(root: PathBuf) -> Result<Self> {
        fs::create_dir_all(&root)?;
        Ok(Self { root })
    }

    fn path(&self, name: FileName) -> PathBuf {
        let name = name.to_string();
        self.root.join(&name[..2]).join(name)
    }
}

#[async_trait]
impl Blobs for Files {
    async fn put(&self, files: &[&Staged]) -> Result<()> {
        let moves = files.iter().map(|file| (file.path.to_path_buf(), self.path(file.name))).collect();
        let root = self.root.clone();
        blocking(move || Ok(move_durably(&root, moves)?)).await
    }

    async fn size(&self, name: FileName) -> Result<Option<u64>> {
        Ok(unless_missing(tokio::fs::metadata(self.path(name)).await)?.map(|metadata| metadata.len()))
    }

    async fn read(&self, name: FileName, range: Range<u64>) -> Result<ByteStream> {
        let path = self.path(name);
        blocking(move || {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start(range.start))?;
            let part = tokio::fs::File::from_std(file).take(range.end - range.start);
            Ok(Box::pin(ReaderStream::with_capacity(part, 128 << 10)) as ByteStream)
        })
        .await
    }

    async fn delete(&self, name: FileName) -> Result<()> {
        unless_missing(tokio::fs::remove_file(self.path(name)).await).map(drop)
    }

    async fn ping(&self) -> Result<()> {
        Ok(tokio::fs::metadata(&self.root).await.map(drop)?)
    }
}

/// Syncs, renames, and syncs again. Renaming first could leave a torn file under a trusted name after a power cut.
fn move_durably(root: &Path, mut moves: Vec<(PathBuf, PathBuf)>) -> io::Result<()> {
    let folders: BTreeSet<PathBuf> = moves.iter().filter_map(|(_, to)| Some(to.parent()?.into())).collect();
    folders.iter().try_for_each(fs::create_dir_all)?;
    // An earlier attempt may have moved some.
    moves.retain(|(from, to)| from.exists() || !to.exists());
    sync(root, moves.iter().map(|(from, _)| from.as_path()).collect())?;
    moves.iter().try_for_each(|(from, to)| fs::rename(from, to))?;
    sync(root, folders.iter().map(PathBuf::as_path).chain([root]).collect())
}

#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn sync(root: &Path, paths: Vec<&Path>) -> io::Result<()> {
    // One sync of the whole file system costs far less than many single ones, but waits for others' writes too.
    #[cfg(target_os = "linux")]
    if paths.len() > 32 {
        return Ok(rustix::fs::syncfs(File::open(root)?)?);
    }
    paths.into_iter().try_for_each(|path| File::open(path)?.sync_all())
}

fn unless_missing<T>(result: io::Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => Ok(Some(other?)),
    }
}
