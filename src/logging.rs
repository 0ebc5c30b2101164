//! The log, on stderr.

use std::io::{self, IsTerminal, Write};

use indicatif::MultiProgress;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

use crate::settings::{LogFormat, Settings};

/// Shares stderr with the log.
pub(crate) static BARS: std::sync::LazyLock<MultiProgress> = std::sync::LazyLock::new(MultiProgress::new);

pub(crate) fn start(settings: &Settings) {
    // Libraries stay quiet below errors: their chatter can hold addresses with secrets in them.
    let level = settings.crawl_log_level;
    let filter = Targets::new().with_target("bowerbird", level).with_default(level.min(LevelFilter::ERROR));
    let layer = fmt::layer().with_writer(|| AboveBars).with_target(false);
    let layer = match settings.log_format {
        LogFormat::Text => layer.with_ansi(io::stderr().is_terminal()).boxed(),
        LogFormat::Json => layer.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(layer).with(filter).init();
}

struct AboveBars;

impl Write for AboveBars {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        BARS.suspend(|| io::stderr().write(line))
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
