//! ONNX Runtime, loaded from `MODELS_DIR` when a model first needs it.

use std::{
    path::{self, Path},
    sync::{Mutex, PoisonError},
};

use ort::{environment::Environment, logging::LogLevel, session::Session, value::TensorRef};

use crate::{Result, VisionError, installed::Installed};

pub(crate) const LIBRARY: &str = if cfg!(target_os = "macos") { "libonnxruntime.dylib" } else { "libonnxruntime.so" };

/// The library allows one in a process.
static ENVIRONMENT: Mutex<Option<Environment>> = Mutex::new(None);

pub(crate) struct Runtime {
    environment: Environment,
    threads: usize,
}

impl Runtime {
    pub(crate) fn load(files: &Installed, threads: usize) -> Result<Self> {
        let library = files.checked(LIBRARY)?;
        let mut shared = ENVIRONMENT.lock().unwrap_or_else(PoisonError::into_inner);
        let environment = match &*shared {
            Some(environment) => environment,
            None => shared.insert(start(&library)?),
        };
        // To the library, 0 threads means one for each core.
        Ok(Self { environment: environment.clone(), threads: threads.max(1) })
    }

    pub(crate) fn network(&self, path: &Path) -> Result<Network> {
        let session = Session::builder(&self.environment)?
            .with_intra_threads(self.threads)?
            .with_intra_op_spinning(false)?
            // A plan of memory serves one size of input, and pictures come in all sizes.
            .with_memory_pattern(false)?
            .with_flush_to_zero()?
            .commit_from_file(path)?;
        Ok(Network(session))
    }
}

fn start(library: &Path) -> Result<Environment> {
    // A relative path would be looked for beside the executable.
    let library = path::absolute(library).map_err(VisionError::disk(library))?;
    let builder = ort::init_from(library).map_err(VisionError::runtime)?;
    let environment = builder.with_name("bowerbird").with_telemetry(false).build()?;
    environment.set_log_level(LogLevel::Error);
    Ok(environment)
}

/// A loaded graph with one input and one output.
pub(crate) struct Network(Session);

impl Network {
    /// Lends the output's values to `read`.
    pub(crate) fn run<T>(&mut self, shape: &[usize], input: &[f32], read: impl FnOnce(&[f32]) -> T) -> Result<T> {
        let outputs = self.0.run(ort::inputs![TensorRef::from_array_view((shape, input))?])?;
        Ok(read(outputs[0].try_extract_tensor()?.1))
    }

    pub(crate) fn metadata(&self, key: &str) -> Result<String> {
        self.0.metadata()?.custom(key).ok_or_else(|| VisionError::runtime(format!("its metadata has no `{key}`")))
    }
}
