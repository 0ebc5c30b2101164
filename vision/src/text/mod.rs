//! The text in a picture: one network finds the lines, and another reads each.

mod detect;
mod order;
mod recognise;
mod region;

use image::RgbImage;

use crate::{Result, installed::Installed, runtime::Runtime};
use detect::Detector;
use order::Line;
use recognise::Recogniser;

pub(crate) const DETECTOR: &str = "detector.onnx";
pub(crate) const RECOGNISER: &str = "recogniser.onnx";

/// Bounds the time for a wall of text: the length of all lines together, in line heights. About 10,000 letters.
const MAX_LENGTH: f32 = 4000.0;

pub struct TextReader {
    detector: Detector,
    recogniser: Recogniser,
}

impl TextReader {
    pub(crate) fn load(files: &Installed, runtime: &Runtime) -> Result<Self> {
        Ok(Self {
            detector: Detector(runtime.network(&files.checked(DETECTOR)?)?),
            recogniser: Recogniser::new(runtime.network(&files.checked(RECOGNISER)?)?)?,
        })
    }

    /// The lines in reading order, joined by `\n`.
    pub fn read(&mut self, picture: &RgbImage) -> Result<String> {
        let (mut lines, mut length) = (Vec::new(), 0.0);
        for region in self.detector.find(picture)? {
            length += region.elongation();
            if length > MAX_LENGTH {
                break;
            }
            if let Some(text) = self.recogniser.read(picture, &region)? {
                lines.push(Line::new(&region, text));
            }
        }
        Ok(order::join(lines))
    }
}
