//! `models` and `models install`.

use std::{
    io::{Write, stdout},
    path::Path,
    pin::pin,
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use bowerbird_vision::{Model, Models, State};
use bytesize::ByteSize;
use indicatif::{ProgressBar, ProgressStyle};

use crate::logging::BARS;

pub(super) fn list(models: &Models) -> anyhow::Result<()> {
    let mut out = stdout();
    for model in Model::ALL {
        let (adds, origin) = match model {
            Model::Text => ("finds a picture by the words in it", "PP-OCRv6 small, by PaddlePaddle; Apache-2.0"),
            Model::Meaning => ("finds a picture by what it shows", "SigLIP 2 base, by Google; Apache-2.0"),
        };
        let state = match models.verify(model) {
            State::Absent => "not installed".into(),
            State::Installed => "installed".into(),
            State::Damaged(why) => format!("damaged: {why}"),
        };
        let download = match models.download_bytes(&[model]) {
            0 => String::new(),
            bytes => format!("{} to download, ", size(bytes)),
        };
        writeln!(out, "{}: {state}\n  {adds}\n  {origin}", model.name())?;
        writeln!(out, "  {download}{} on disk\n", size(model.disk_bytes()))?;
    }
    writeln!(out, "Both run on ONNX Runtime (by Microsoft; MIT), which comes with the first and takes about 25 MB.")?;
    Ok(writeln!(out, "`bowerbird models install` puts them in {} (MODELS_DIR).", models.folder().display())?)
}

pub(super) async fn install(models: &Models, only: Option<Model>, from: Option<&Path>) -> anyhow::Result<()> {
    let wanted = only.map_or(Model::ALL.into(), |model| vec![model]);
    let lacking: Vec<Model> =
        wanted.iter().copied().filter(|&model| models.verify(model) != State::Installed).collect();
    let bytes = if lacking.is_empty() { 0 } else { announce(models, &lacking, from) };

    let style = ProgressStyle::with_template("{prefix:8} {bar:24} {decimal_bytes}/{decimal_total_bytes}, {eta} left")?;
    let bar = if bytes > 0 { BARS.add(ProgressBar::new(bytes).with_style(style)) } else { ProgressBar::hidden() };
    let (fetched, mut failures) = (AtomicU64::new(0), Vec::new());
    // The installed ones too, since a killed installer may have left its downloads.
    for model in wanted {
        bar.set_prefix(model.name());
        let mut installing = pin!(models.install(model, from, &fetched));
        let outcome = loop {
            match tokio::time::timeout(Duration::from_millis(100), &mut installing).await {
                Ok(outcome) => break outcome,
                Err(_) => bar.set_position(fetched.load(Ordering::Relaxed)),
            }
        };
        match outcome {
            Ok(()) => {
                bar.suspend(|| writeln!(stdout(), "{} is installed in {}", model.name(), models.folder().display()))?
            }
            // The other model comes from another hub.
            Err(error) => failures.push(format!("cannot install {}: {error}", model.name())),
        }
    }
    bar.finish_and_clear();
    anyhow::ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

/// Tells what the install takes, and returns the bytes to download.
fn announce(models: &Models, wanted: &[Model], from: Option<&Path>) -> u64 {
    let names = wanted.iter().map(|model| model.name()).collect::<Vec<_>>().join(" and ");
    let disk_bytes: u64 = wanted.iter().map(|model| model.disk_bytes()).sum();
    let disk = size(disk_bytes);
    let bytes = from.map_or_else(|| models.download_bytes(wanted), |from| models.download_bytes_from(from));
    match from.map(Path::display) {
        None => eprintln!(
            "installing {names}: {} to download; up to {} more on disk meanwhile, and {disk} afterwards",
            size(bytes),
            size(bytes + disk_bytes)
        ),
        Some(from) if bytes == 0 => eprintln!("installing {names} from {from}: {disk} on disk"),
        Some(from) => eprintln!(
            "installing {names} from {from}: {disk} on disk. It lacks ONNX Runtime, so {} are downloaded from PyPI",
            size(bytes)
        ),
    }
    bytes
}

fn size(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string()
}
