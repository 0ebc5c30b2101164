//! Where the data lives. These hold secrets, so none is `Debug`.

use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};
use tempfile::TempDir;

use crate::{Result, sqlite};

#[derive(Clone)]
pub struct StoreSettings {
    /// Holds files on their way in, and whichever of the database and the media is not on a server.
    pub data_dir: PathBuf,
    pub mongo: Option<MongoSettings>,
    pub s3: Option<S3Settings>,
    /// A SQLite file to use in place of the one in `data_dir`.
    pub sqlite_copy: Option<PathBuf>,
    /// Lets a new database start beside media files that it does not know, as when a backup is restored.
    pub restoring: bool,
}

#[derive(Clone)]
pub struct MongoSettings {
    pub url: String,
    /// Unset, the one in the URL, or else `memedb`.
    pub database: Option<String>,
}

#[derive(Clone)]
pub struct S3Settings {
    /// Unset means AWS.
    pub endpoint: Option<String>,
    pub bucket: String,
    pub region: Option<String>,
    /// The access key and the secret key. Unset means the AWS credential chain.
    pub keys: Option<(String, String)>,
    pub max_uploads: usize,
}

impl StoreSettings {
    pub fn embedded(data_dir: impl Into<PathBuf>) -> Self {
        Self { data_dir: data_dir.into(), mongo: None, s3: None, sqlite_copy: None, restoring: false }
    }

    /// False where opening would create a new SQLite file.
    pub fn has_data(&self) -> bool {
        self.mongo.is_some() || self.sqlite_file().exists()
    }

    pub(crate) fn sqlite_file(&self) -> PathBuf {
        self.sqlite_copy.clone().unwrap_or_else(|| self.data_dir.join("bowerbird.db"))
    }

    pub(crate) fn media_dir(&self) -> PathBuf {
        self.data_dir.join("media")
    }

    /// Even reading a SQLite file writes beside it, and it may have to be migrated. So where `data_dir` is read-only,
    /// this copies the file into a temporary folder, which must be kept for as long as the store is open.
    pub fn copy_if_read_only(&mut self) -> Result<Option<TempDir>> {
        let writable = |path: &Path| access(path, Access::WRITE_OK).is_ok();
        if self.mongo.is_some() || (writable(&self.data_dir) && writable(&self.sqlite_file())) {
            return Ok(None);
        }
        let folder = tempfile::tempdir()?;
        let copy = folder.path().join("bowerbird.db");
        sqlite::copy(&self.sqlite_file(), &copy)?;
        self.sqlite_copy = Some(copy);
        Ok(Some(folder))
    }
}
