//! Reads the text in pictures with PP-OCRv6, and what they show with SigLIP 2. Both run on the CPU, in ONNX Runtime,
//! whose library is installed with the models.
//!
//! Internal to Bowerbird: the product is the binary, and this crate's interface may change in any release.

mod error;
mod install;
mod installed;
mod meaning;
mod models;
mod package;
mod pixels;
mod runtime;
mod text;

pub use error::VisionError;
pub use meaning::{DIMENSIONS, PictureEncoder, QueryEncoder};
pub use models::{Model, Models, State};
pub use text::TextReader;

type Result<T, E = VisionError> = std::result::Result<T, E>;
