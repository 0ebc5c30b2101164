//! Gets a package's files, builds it beside its place, and renames it there. So a package is whole or absent, however
//! an install ends.

mod download;
mod folder;
#[cfg(test)]
mod tests;

use std::{
    fs::{self, File, TryLockError},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    sync::{Arc, atomic::AtomicU64},
    time::Duration,
};

pub(crate) use folder::offers;

use crate::{
    Result, VisionError,
    installed::Installed,
    package::{Download, Package},
};

/// Holds the lock on `MODELS_DIR`, which the system frees when the process ends.
#[derive(Clone)]
pub(crate) struct Installer {
    folder: PathBuf,
    _lock: Arc<File>,
}

pub(crate) struct Plan {
    package: Package,
    /// The checked files in the user's folder, if they gave one.
    local: Option<Vec<PathBuf>>,
}

impl Installer {
    /// Waits for any other installer.
    pub(crate) async fn lock(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).map_err(VisionError::disk(folder))?;
        let path = folder.join("install.lock");
        let lock = File::create(&path).map_err(VisionError::disk(&path))?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Self { folder: folder.into(), _lock: Arc::new(lock) }),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(200)).await,
                Err(TryLockError::Error(error)) => return Err(VisionError::Disk { path, error }),
            }
        }
    }

    /// `None` if the package is installed and sound.
    pub(crate) async fn plan(&self, package: Package, from: Option<&Path>) -> Result<Option<Plan>> {
        let from = from.map(Path::to_owned);
        self.blocking(move |root| {
            if Installed::open(root.join(&package.folder)).and_then(|files| files.check_hashes()).is_ok() {
                // An installer that was killed at the very end leaves its downloads.
                return remove(&work_folder(root, &package)).map(|()| None).map_err(VisionError::disk(root));
            }
            let local = from.map(|from| folder::find(&from, &package)).transpose()?;
            Ok(Some(Plan { package, local }))
        })
        .await
    }

    pub(crate) async fn install(&self, Plan { package, local }: Plan, progress: &AtomicU64) -> Result<()> {
        let work = work_folder(&self.folder, &package);
        fs::create_dir_all(&work).map_err(VisionError::disk(&work))?;
        let files = match local {
            Some(files) => files,
            None => {
                let mut files = Vec::new();
                for wanted in &package.downloads {
                    files.push(work.join(wanted.name()));
                    download::fetch(wanted, &work.join(wanted.name()), progress).await?;
                }
                files
            }
        };
        self.blocking(move |root| {
            let place = root.join(&package.folder);
            build(&package, &files, &work, &place).map_err(VisionError::disk(&place))
        })
        .await
    }

    /// Keeps the lock until `work` ends, even if the caller stops waiting.
    async fn blocking<T: Send + 'static>(&self, work: impl FnOnce(&Path) -> Result<T> + Send + 'static) -> Result<T> {
        let installer = self.clone();
        let task = tokio::task::spawn_blocking(move || {
            let Self { folder, _lock } = installer;
            work(&folder)
        });
        task.await.map_err(VisionError::runtime)?
    }
}

pub(crate) fn still_to_fetch(root: &Path, package: &Package) -> u64 {
    let work = work_folder(root, package);
    let fetched = |wanted: &Download| fs::metadata(work.join(wanted.name())).map_or(0, |file| file.len());
    package.downloads.iter().map(|wanted| wanted.bytes.checked_sub(fetched(wanted)).unwrap_or(wanted.bytes)).sum()
}

fn work_folder(root: &Path, package: &Package) -> PathBuf {
    root.join(format!("{}.unfinished", package.folder))
}

fn build(package: &Package, files: &[PathBuf], work: &Path, place: &Path) -> io::Result<()> {
    let (new, old) = (work.join("new"), work.join("old"));
    remove(&new)?;
    remove(&old)?;
    fs::create_dir(&new)?;
    let built = (package.build)(files, &new).and_then(|()| Installed::write_manifest(&new));
    // The likely cause is a full disk, which half a model should not keep full.
    built.inspect_err(|_| drop(remove(&new)))?;
    if place.exists() {
        fs::rename(place, old)?;
    }
    fs::rename(new, place)?;
    remove(work)
}

fn remove(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
