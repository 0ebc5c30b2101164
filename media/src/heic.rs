//! Makes a JPEG of a HEIC, with libheif's program.

use std::{
    fs,
    path::{self, Path, PathBuf},
    time::Duration,
};

use img_parts::{ImageEXIF, jpeg::Jpeg};
use tokio::process::Command;

use crate::{
    MediaError, Result,
    geometry::Size,
    memory::{Budget, MAX_PROCESS_BYTES},
    process::{self, Limits},
};

const TIMEOUT: Duration = Duration::from_secs(60);
const QUALITY: &str = "90";

#[derive(Clone)]
pub(crate) struct HeicDecoder {
    program: PathBuf,
    memory: Budget,
}

impl HeicDecoder {
    /// libheif 1.18 gave the program a new name.
    pub(crate) fn find(memory: Budget) -> Option<Self> {
        Some(Self { program: process::find("heif-dec").or_else(|| process::find("heif-convert"))?, memory })
    }

    /// Writes into `folder`, and returns the JPEG's path. Of several pictures, that is the first.
    pub(crate) async fn decode(&self, from: &Path, size: Size, folder: &Path) -> Result<PathBuf> {
        let [only, first] = ["picture.jpg", "picture-1.jpg"].map(|name| folder.join(name));
        let mut command = Command::new(&self.program);
        command.args(["-q", QUALITY]).arg(path::absolute(from)?).arg(path::absolute(&only)?);
        let limits = Limits {
            time: TIMEOUT,
            memory: (100_000_000 + 16 * size.pixels()).min(MAX_PROCESS_BYTES),
            input: &[],
            output_bytes: 3 * size.pixels() + (1 << 20),
            output_file: Some(&only),
        };
        let failed = |why: &str| MediaError::Invalid(format!("the HEIC decoder {why}"));
        let _reserved = self.memory.reserve(limits.memory).await;
        process::run(command, &limits).await.map_err(|why| failed(&why))?;
        [only, first].into_iter().find(|path| path.is_file()).ok_or_else(|| failed("wrote no picture"))
    }
}

/// The program turns the pixels upright, but before version 1.16 it keeps the Exif tag that has a viewer turn them.
pub(crate) fn copy_without_rotation(from: &Path, out: &Path) -> Result<()> {
    let mut jpeg = Jpeg::from_bytes(fs::read(from)?.into()).map_err(MediaError::corrupt)?;
    if let Some(mut exif) = jpeg.exif().map(Vec::from) {
        _ = image::metadata::Orientation::remove_from_exif_chunk(&mut exif);
        jpeg.set_exif(Some(exif.into()));
    }
    Ok(fs::write(out, jpeg.encoder().bytes())?)
}
