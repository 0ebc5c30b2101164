//! An installed package's folder, and the manifest by which its files are checked.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, BufRead, BufReader, ErrorKind},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Result, VisionError};

const MANIFEST: &str = "manifest.json";
/// Ends the name of an empty file that marks its namesake as having the wrong hash, which a stat cannot tell.
const DAMAGED: &str = "damaged";

#[derive(Serialize, Deserialize)]
struct Expected {
    bytes: u64,
    sha256: String,
}

pub(crate) struct Installed {
    folder: PathBuf,
    files: BTreeMap<String, Expected>,
}

impl Installed {
    /// Records every file in `folder` as it is now, and makes them all durable.
    pub(crate) fn write_manifest(folder: &Path) -> io::Result<()> {
        let mut files = BTreeMap::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            File::open(entry.path())?.sync_all()?;
            let expected = Expected { bytes: entry.metadata()?.len(), sha256: sha256(&entry.path())? };
            files.insert(entry.file_name().display().to_string(), expected);
        }
        let manifest = File::create(folder.join(MANIFEST))?;
        serde_json::to_writer_pretty(&manifest, &files)?;
        manifest.sync_all()?;
        File::open(folder)?.sync_all()
    }

    pub(crate) fn open(folder: PathBuf) -> Result<Self> {
        if !folder.try_exists().map_err(VisionError::disk(&folder))? {
            return Err(VisionError::NotInstalled(folder));
        }
        let path = folder.join(MANIFEST);
        let manifest = fs::read(&path).map_err(unreadable(&path))?;
        let files = serde_json::from_slice(&manifest).map_err(|_| damaged(&path, "is damaged"))?;
        Ok(Self { folder, files })
    }

    /// Finds what can be found without reading the files.
    pub(crate) fn check_sizes(&self) -> Result<()> {
        for (name, expected) in &self.files {
            let path = self.folder.join(name);
            let bytes = fs::metadata(&path).map_err(unreadable(&path))?.len();
            if bytes != expected.bytes || path.with_added_extension(DAMAGED).exists() {
                return Err(damaged(&path, "is damaged"));
            }
        }
        Ok(())
    }

    pub(crate) fn check_hashes(&self) -> Result<()> {
        self.files.keys().try_for_each(|name| self.checked(name).map(drop))
    }

    /// The path of a file, once its hash is found to be right.
    pub(crate) fn checked(&self, name: &str) -> Result<PathBuf> {
        let expected = self.files.get(name).ok_or_else(|| damaged(&self.folder.join(MANIFEST), "is damaged"))?;
        let path = self.folder.join(name);
        let mark = path.with_added_extension(DAMAGED);
        // The folder may be read-only, and the mark is only a hint.
        if sha256(&path).map_err(unreadable(&path))? == expected.sha256 {
            fs::remove_file(mark).ok();
            Ok(path)
        } else {
            fs::write(mark, "").ok();
            Err(damaged(&path, "is damaged"))
        }
    }
}

pub(crate) fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut hash) = (BufReader::with_capacity(1 << 18, File::open(path)?), Sha256::new());
    loop {
        let chunk = file.fill_buf()?;
        let length = chunk.len();
        if length == 0 {
            return Ok(hex::encode(hash.finalize()));
        }
        hash.update(chunk);
        file.consume(length);
    }
}

fn damaged(path: &Path, problem: &str) -> VisionError {
    VisionError::Damaged { path: path.into(), problem: problem.into() }
}

pub(crate) fn unreadable(path: &Path) -> impl Fn(io::Error) -> VisionError {
    move |error| match error.kind() {
        ErrorKind::NotFound => damaged(path, "is missing"),
        _ => damaged(path, &format!("cannot be read: {error}")),
    }
}
