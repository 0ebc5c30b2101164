//! The memory that decodes share.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// The most that all decodes hold together, ffmpeg's included. A picture that alone needs more is refused.
pub(crate) const MAX_DECODE_BYTES: u64 = 400_000_000;
/// For another program. It leaves room for what that allocates between two checks of its memory.
pub(crate) const MAX_PROCESS_BYTES: u64 = MAX_DECODE_BYTES - 50_000_000;
/// The most metadata that a decoder may read into memory.
pub(crate) const MAX_METADATA_BYTES: usize = 16 << 20;

/// What reading a picture's metadata may take: the decoder's buffer, and a copy.
pub(crate) fn metadata_memory(file_bytes: u64) -> u64 {
    2 * file_bytes.min(MAX_METADATA_BYTES as u64)
}

/// A number of bytes, which its clones share.
#[derive(Clone)]
pub(crate) struct Budget {
    pub(crate) free: Arc<Semaphore>,
    total: u64,
}

impl Budget {
    pub(crate) fn new(total: u64) -> Self {
        Self { free: Arc::new(Semaphore::new(total as usize)), total }
    }

    /// Waits until `bytes` are free, or the whole budget if that is less. Dropping the permit frees them.
    pub(crate) async fn reserve(&self, bytes: u64) -> OwnedSemaphorePermit {
        let permits = Arc::clone(&self.free).acquire_many_owned(bytes.min(self.total) as u32);
        permits.await.expect("the semaphore is never closed")
    }
}
