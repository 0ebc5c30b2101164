//! Finds the makers' files in a folder of the user's.

use std::{
    fs,
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use crate::{
    Result, VisionError,
    installed::sha256,
    package::{Download, Package},
};

/// Whether the folder has files with the right names, sound or not.
pub(crate) fn offers(folder: &Path, package: &Package) -> bool {
    package.downloads.iter().all(|wanted| named(folder, wanted.name()).next().is_some())
}

pub(super) fn find(folder: &Path, package: &Package) -> Result<Vec<PathBuf>> {
    fs::read_dir(folder).map_err(VisionError::disk(folder))?;
    package.downloads.iter().map(|wanted| find_one(folder, wanted)).collect()
}

/// In a cache of many models, most files of the right name are another model's.
fn find_one(folder: &Path, wanted: &Download) -> Result<PathBuf> {
    let url = wanted.url.clone();
    let mut failure = VisionError::NotInFolder { folder: folder.into(), name: wanted.name().into(), url: url.clone() };
    for path in named(folder, wanted.name()) {
        let right_size = fs::metadata(&path).is_ok_and(|file| file.len() == wanted.bytes);
        failure = match right_size.then(|| sha256(&path)).transpose() {
            Ok(Some(hash)) if hash == wanted.sha256 => return Ok(path),
            Ok(_) => VisionError::WrongInFolder { path, sha256: wanted.sha256, url: url.clone() },
            Err(error) => VisionError::Disk { path, error },
        };
    }
    Err(failure)
}

fn named(folder: &Path, name: &str) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(folder).follow_links(true).into_iter().flatten();
    entries.filter(move |entry| entry.file_name() == name && entry.file_type().is_file()).map(DirEntry::into_path)
}
