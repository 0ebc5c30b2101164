//! Ending the process while other threads may still be at work.

use std::time::Duration;

use tokio::runtime::Runtime;

#[derive(Clone, Copy)]
pub(crate) enum Exit {
    Success = 0,
    Failure = 1,
    UsageError = 2,
    Interrupted = 130,
}

impl Exit {
    /// Without the C library's exit handlers, which would tear ONNX Runtime down under a picture that is being read.
    pub(crate) fn now(self) -> ! {
        signal_hook::low_level::exit(self as i32)
    }
}

/// Cancels the tasks that are left. They go in no order, and one of the MongoDB driver's panics if it is still running
/// when its connection pool has gone. The command's work is done by then, so that is not shown as a crash.
pub(crate) fn shut_down(runtime: Runtime) {
    std::panic::set_hook(Box::new(|panic| {
        tracing::debug!("a task failed while being cancelled: {}", panic.payload_as_str().unwrap_or_default());
    }));
    runtime.shutdown_timeout(Duration::from_secs(2));
}
