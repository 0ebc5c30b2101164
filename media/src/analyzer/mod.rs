//! Sends each file to its reader, within the limits that the whole process shares.

mod convert;
mod copies;
mod thumbnails;

use std::{
    fs::{self, File},
    io::{BufReader, Read, Seek, SeekFrom},
    path::Path,
    thread,
};

use bowerbird_model::Format;
use image::RgbImage;
use imagesize::{Compression, ImageError, ImageResult, ImageSize, ImageType};

pub use self::copies::MediaFile;
use crate::{
    Analysis, MediaError, Result, Thumbnail,
    ffmpeg::{Ffmpeg, Scale, Video},
    frames::{self, Plan},
    geometry::{Header, Orientation, Shape, Size},
    heic::HeicDecoder,
    jpeg,
    memory::{Budget, MAX_DECODE_BYTES, metadata_memory},
    mp4,
    raster::{gif, png, webp},
    webm,
    workers::Workers,
};

/// The resizer's tables grow with a side's length, however few pixels there are. libpng has the same limit.
const MAX_SIDE: u32 = 1_000_000;

/// One for each process: its clones share the decoding threads and their budget of memory.
#[derive(Clone)]
pub struct Analyzer {
    max_pixels: u64,
    thumbnails: bool,
    workers: Workers,
    ffmpeg: Option<Ffmpeg>,
    heic: Option<HeicDecoder>,
}

impl Analyzer {
    /// Without `thumbnails`, only headers are read.
    pub fn new(max_pixels: u64, thumbnails: bool) -> Self {
        let memory = Budget::new(MAX_DECODE_BYTES);
        let ffmpeg = Ffmpeg::find(memory.clone());
        if ffmpeg.is_none() {
            tracing::warn!(
                "ffmpeg is not on PATH: Reddit videos are stored without sound, TIFF and MKV files are refused, \
                 and AVIF pictures and videos without a poster get no thumbnail"
            );
        }
        let heic = HeicDecoder::find(memory.clone());
        let workers = Workers::new(thread::available_parallelism().map_or(1, usize::from), memory);
        Self { max_pixels, thumbnails, workers, ffmpeg, heic }
    }

    pub fn has_ffmpeg(&self) -> bool {
        self.ffmpeg.is_some()
    }

    /// The size and thumbnail of a picture or video. A video or AVIF that ffmpeg cannot show has no thumbnail.
    pub async fn analyze(&self, path: &Path, format: Format) -> Result<Analysis> {
        if !self.thumbnails {
            return self.probe(path, format).await;
        }
        let header = self.header(path, format).await?;
        let thumbnail = match (format, &header) {
            (Format::Avif | Format::Mp4 | Format::Webm, _) | (_, None) => {
                self.poster(path, format, header.as_ref()).await
            }
            (_, Some(header)) => Some(self.thumbnail(path, format, header).await?),
        };
        Ok(analysis(header, thumbnail))
    }

    /// The size alone, from the file's header.
    pub async fn probe(&self, path: &Path, format: Format) -> Result<Analysis> {
        Ok(analysis(self.header(path, format).await?, None))
    }

    /// Whether it is a JPEG or a PNG that stops before its end marker. [`Self::analyze`] takes what such a file has.
    pub async fn ends_early(&self, path: &Path, format: Format) -> Result<bool> {
        let marker = match format {
            Format::Jpeg => &jpeg::END_OF_IMAGE,
            Format::Png => png::END,
            _ => return Ok(false),
        };
        let (mut file, mut tail) = (File::open(path)?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(marker.len() as u64)))?;
        file.read_to_end(&mut tail)?;
        let has_end = move |file: Vec<u8>| match format {
            Format::Jpeg => jpeg::has_end(&file),
            _ => file.windows(marker.len()).rev().any(|bytes| bytes == marker),
        };
        Ok(tail != marker && !self.run_on_whole_file(path, has_end).await?)
    }

    /// What a model should look at: a still picture, or up to four frames that differ. The list is never empty.
    ///
    /// Each is upright, on white, and at most 1,600 pixels wide and about 16 megapixels.
    pub async fn frames(&self, path: &Path, format: Format) -> Result<Vec<RgbImage>> {
        match (format, self.header(path, format).await?) {
            (Format::Avif | Format::Mp4 | Format::Webm, header) | (_, header @ None) => {
                self.video_frames(&self.video(path, format, header.as_ref())).await
            }
            (_, Some(header)) => self.picture_frames(path, format, header).await,
        }
    }

    /// Copies the tracks of two MP4 files into one at `out`. The same inputs give the same bytes.
    ///
    /// However ffmpeg fails, the error is [`MediaError::Invalid`], unless we cannot use the files ourselves.
    pub async fn join_audio(&self, video: &Path, audio: &Path, out: &Path) -> Result<()> {
        let joined = self.ffmpeg()?.join(video, audio, out).await;
        if let Err(MediaError::Invalid(error)) = &joined {
            tracing::warn!(%error, "a video stays silent");
        }
        joined
    }

    fn ffmpeg(&self) -> Result<&Ffmpeg> {
        self.ffmpeg.as_ref().ok_or_else(|| MediaError::Invalid("ffmpeg is missing: it is not on PATH".into()))
    }

    fn video<'a>(&self, path: &'a Path, format: Format, header: Option<&Header>) -> Video<'a> {
        Video { path, format, declared: header.map(|header| header.shape.stored), max_pixels: self.max_pixels }
    }

    async fn header(&self, path: &Path, format: Format) -> Result<Option<Header>> {
        let header = match (format == Format::Jpeg).then(|| jpeg::short_header(path)).flatten() {
            Some(header) => Some(header),
            None => {
                let (path, file_bytes) = (path.to_owned(), fs::metadata(path)?.len());
                let has_metadata = matches!(format, Format::Png | Format::Gif | Format::Webp);
                let memory = if has_metadata { metadata_memory(file_bytes) } else { 0 };
                self.workers.run(memory, move || read_header(&path, format, file_bytes)).await?
            }
        };
        if let Some(header) = &header {
            self.check_size(header.shape.upright())?;
        }
        Ok(header)
    }

    fn check_size(&self, size: Size) -> Result<()> {
        let Size { width, height } = size;
        let excess = if size.pixels() > self.max_pixels {
            format!("MAX_IMAGE_PIXELS ({})", self.max_pixels)
        } else if width.max(height) > MAX_SIDE {
            format!("{MAX_SIDE} on one side")
        } else {
            return Ok(());
        };
        Err(MediaError::Invalid(format!("the picture has {width} × {height} pixels, more than {excess}")))
    }

    /// Holds the file in memory, within the budget. `work` may take twice as much again.
    async fn run_on_whole_file<T: Send + 'static>(
        &self,
        path: &Path,
        work: impl FnOnce(Vec<u8>) -> T + Send + 'static,
    ) -> Result<T> {
        let (path, bytes) = (path.to_owned(), fs::metadata(path)?.len());
        if 3 * bytes > MAX_DECODE_BYTES {
            let limit = MAX_DECODE_BYTES / 3_000_000;
            return Err(MediaError::Invalid(format!("a picture of this type may have at most {limit} MB")));
        }
        self.workers.run(3 * bytes, move || Ok(work(fs::read(path)?))).await
    }

    async fn picture_frames(&self, path: &Path, format: Format, header: Header) -> Result<Vec<RgbImage>> {
        if let Some(plan) = Plan::animation(&header) {
            let path = path.to_owned();
            let frames = self.workers.run(plan.memory, move || plan.spread_frames(&path, format)).await?;
            if !frames.is_empty() {
                return Ok(frames);
            }
        }
        let (shape, owned) = (header.shape, path.to_owned());
        let plan = self.workers.run(0, move || Plan::still(&owned, format, &header)).await?;
        check_memory(shape, plan.memory)?;
        let path = path.to_owned();
        self.workers.run(plan.memory, move || Ok(vec![plan.first_frame(&path, format)?])).await
    }

    async fn video_frames(&self, video: &Video<'_>) -> Result<Vec<RgbImage>> {
        let frames = match self.still_avif(video.path, video.format).await? {
            Some(still) => vec![self.ffmpeg()?.still(video, &still, Scale::Model).await?],
            None => self.ffmpeg()?.spread_frames(video).await?,
        };
        let frames = frames.into_iter().map(|(size, rgb)| frames::image(size, rgb)).collect::<Result<Vec<_>>>()?;
        let memory = frames.iter().map(|frame| 2 * frame.len() as u64).sum();
        self.workers.run(memory, move || frames::distinct(frames)).await
    }
}

fn check_memory(shape: Shape, memory: u64) -> Result<()> {
    if memory <= MAX_DECODE_BYTES {
        return Ok(());
    }
    let Size { width, height } = shape.upright();
    let [needed, limit] = [memory, MAX_DECODE_BYTES].map(|bytes| bytes.div_ceil(1_000_000));
    Err(MediaError::Invalid(format!(
        "decoding the picture's {width} × {height} pixels would take {needed} MB of memory, more than {limit} MB"
    )))
}

fn analysis(header: Option<Header>, thumbnail: Option<Thumbnail>) -> Analysis {
    let (width, height) = header.map(|header| header.shape.upright()).map(|size| (size.width, size.height)).unzip();
    Analysis { width, height, thumbnail }
}

/// `None` for a video whose size cannot be found.
fn read_header(path: &Path, format: Format, file_bytes: u64) -> Result<Option<Header>> {
    let mut file = BufReader::new(File::open(path)?);
    let upright = match format {
        Format::Jpeg => return jpeg::header(file, file_bytes).map(Some),
        Format::Png => return png::header(file, file_bytes).map(Some),
        Format::Gif => return gif::header(file, file_bytes).map(Some),
        Format::Webp => return webp::header(file, file_bytes).map(Some),
        Format::Avif => Some(declared_size(ImageType::Heif(Compression::Av1).reader_size(&mut file))?),
        Format::Mp4 => mp4::size(file.get_ref())?,
        Format::Webm => webm::size(file)?,
    };
    Ok(upright.map(|stored| Header {
        shape: Shape { stored, orientation: Orientation::default() },
        decode_memory: 0,
        animation_memory: None,
    }))
}

fn declared_size(read: ImageResult<ImageSize>) -> Result<Size> {
    match read {
        Ok(size) => Size::declared((size.width, size.height)),
        Err(ImageError::IoError(error)) => Err(MediaError::reading(error)),
        Err(other) => Err(MediaError::corrupt(other)),
    }
}
