//! The `bowerbird` command: its arguments, its settings, and the wiring of the parts.

mod cli;
mod commands;
mod exit;
mod logging;
mod servers;
mod settings;
mod sources_file;
mod values;

use std::io::Write;

use bowerbird_store::StoreError;

use crate::exit::Exit;

/// A fault in how the command was called or configured, which exits with 2.
#[derive(Debug)]
struct UsageError(String);

impl std::fmt::Display for UsageError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for UsageError {}

fn main() {
    let exit = match run() {
        Ok(exit) => exit,
        // The reader of our output has left, as `head` does.
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|error: &std::io::Error| error.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            Exit::Success
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            let is_usage_error =
                error.is::<UsageError>() || matches!(error.downcast_ref(), Some(StoreError::Refused(_)));
            if is_usage_error { Exit::UsageError } else { Exit::Failure }
        }
    };
    std::io::stdout().flush().ok();
    exit.now()
}

fn run() -> anyhow::Result<Exit> {
    let cli = cli::Cli::load()?;
    logging::start(&cli.settings);
    // Every transfer takes a socket and a file, and the usual soft limit is 1024, or 256 on macOS.
    let files = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    let wanted = files.maximum.map_or(10_240, |most| most.min(65_536)).max(files.current.unwrap_or(0));
    rustix::process::setrlimit(
        rustix::process::Resource::Nofile,
        rustix::process::Rlimit { current: Some(wanted), ..files },
    )
    .ok();
    // Blocking work is bounded by the disk and the cores, and every further thread costs memory.
    let threads = 8 + 2 * std::thread::available_parallelism().map_or(1, usize::from);
    let runtime = tokio::runtime::Builder::new_multi_thread().max_blocking_threads(threads).enable_all().build()?;
    let outcome = runtime.block_on(commands::run(cli));
    exit::shut_down(runtime);
    outcome
}
