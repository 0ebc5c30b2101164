use std::{
    env::consts::{ARCH, OS},
    fmt::Display,
    io,
    path::{Path, PathBuf},
};

#[derive(Debug, thiserror::Error)]
pub enum VisionError {
    #[error("no model is installed in {0}; `bowerbird models install` installs it")]
    NotInstalled(PathBuf),
    #[error("{path} {problem}; `bowerbird models install` mends it")]
    Damaged { path: PathBuf, problem: String },
    #[error("the models need Linux with glibc on x86_64 or aarch64, or macOS on arm64; this is {OS} on {ARCH}")]
    UnsupportedPlatform,
    #[error("cannot use {path}: {error}")]
    Disk { path: PathBuf, error: io::Error },
    #[error("cannot download {url}: {why}. Install again to go on, or fetch it yourself and use `--from DIR`")]
    Network { url: String, why: String },
    #[error("{url} did not send the expected file, whose SHA-256 is {sha256}")]
    WrongDownload { url: String, sha256: &'static str },
    #[error("{folder} has no {name}; get it from {url}")]
    NotInFolder { folder: PathBuf, name: String, url: String },
    #[error("{path} is not the expected file, whose SHA-256 is {sha256}; get it from {url}")]
    WrongInFolder { path: PathBuf, sha256: &'static str, url: String },
    #[error("cannot run the model: {0}")]
    Runtime(String),
}

impl VisionError {
    pub(crate) fn disk(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self::Disk { path: path.into(), error }
    }

    pub(crate) fn runtime(why: impl Display) -> Self {
        Self::Runtime(why.to_string())
    }
}

impl<T> From<ort::Error<T>> for VisionError {
    fn from(error: ort::Error<T>) -> Self {
        Self::runtime(error)
    }
}
