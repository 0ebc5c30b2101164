//! One resumable download, checked by its hash.

use std::{
    error::Error,
    iter,
    path::Path,
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use reqwest::{Client, StatusCode, header::RANGE};
use tokio::{
    fs::{self, File},
    io::AsyncWriteExt,
};

use crate::{Result, VisionError, installed::sha256, package::Download};

const SILENCE: Duration = Duration::from_secs(120);

/// Completes the file at `path`. What arrived before a failure stays for the next time, unless it is wrong.
pub(super) async fn fetch(wanted: &Download, path: &Path, progress: &AtomicU64) -> Result<()> {
    let resumed = length(path).await > 0;
    match complete(wanted, path, progress).await {
        // The fault may have been in the part that we had, as after a power cut.
        Err(VisionError::WrongDownload { .. }) if resumed => complete(wanted, path, progress).await,
        result => result,
    }
}

async fn complete(wanted: &Download, path: &Path, progress: &AtomicU64) -> Result<()> {
    let mut have = length(path).await;
    while have < wanted.bytes {
        let outcome = append(wanted, path, have, progress).await;
        let before = std::mem::replace(&mut have, length(path).await);
        // A connection that breaks is tried again for as long as each brings us further.
        match outcome {
            Ok(()) | Err(VisionError::Network { .. }) if have > before => {}
            Ok(()) => break,
            Err(error) => return Err(error),
        }
    }
    let file = path.to_owned();
    let hash = tokio::task::spawn_blocking(move || sha256(&file)).await.map_err(VisionError::runtime)?;
    if hash.map_err(VisionError::disk(path))? == wanted.sha256 {
        return Ok(());
    }
    fs::remove_file(path).await.map_err(VisionError::disk(path))?;
    Err(VisionError::WrongDownload { url: wanted.url.clone(), sha256: wanted.sha256 })
}

async fn append(wanted: &Download, path: &Path, mut have: u64, progress: &AtomicU64) -> Result<()> {
    let (network, disk) = (|error| network_error(wanted, error), VisionError::disk(path));
    let client = Client::builder().user_agent(concat!("bowerbird/", env!("CARGO_PKG_VERSION")));
    let client = client.no_gzip().no_brotli().connect_timeout(Duration::from_secs(30)).read_timeout(SILENCE);
    let mut request = client.build().map_err(network)?.get(&wanted.url);
    if have > 0 {
        request = request.header(RANGE, format!("bytes={have}-"));
    }
    let mut response = request.send().await.map_err(network)?;
    let mut file = File::options().create(true).append(true).open(path).await.map_err(&disk)?;
    match response.status() {
        StatusCode::PARTIAL_CONTENT => {}
        // The server's file is shorter than the one that we want, as the hash will show.
        StatusCode::RANGE_NOT_SATISFIABLE => return Ok(()),
        StatusCode::OK => {
            file.set_len(0).await.map_err(&disk)?;
            have = 0;
        }
        status => return Err(VisionError::Network { url: wanted.url.clone(), why: format!("it answered {status}") }),
    }
    while have <= wanted.bytes
        && let Some(chunk) = response.chunk().await.map_err(network)?
    {
        file.write_all(&chunk).await.map_err(&disk)?;
        file.flush().await.map_err(&disk)?;
        have += chunk.len() as u64;
        progress.fetch_add(chunk.len() as u64, Ordering::Relaxed);
    }
    Ok(())
}

async fn length(path: &Path) -> u64 {
    fs::metadata(path).await.map_or(0, |file| file.len())
}

/// Only the innermost cause says what went wrong.
fn network_error(wanted: &Download, error: reqwest::Error) -> VisionError {
    let causes = iter::successors(Some(&error as &dyn Error), |&error| error.source());
    VisionError::Network { url: wanted.url.clone(), why: causes.last().unwrap_or(&error).to_string() }
}
