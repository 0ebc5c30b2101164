//! Reads tensors from a safetensors file, one at a time. The file's hash was checked, so all are known to be `f32`.

use std::{fs::File, io, ops::Range, os::unix::fs::FileExt, path::Path};

use safetensors::tensor::Metadata;

pub(super) struct Weights {
    file: File,
    header: Metadata,
    data_start: usize,
}

impl Weights {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let (file, mut length) = (File::open(path)?, [0; 8]);
        file.read_exact_at(&mut length, 0)?;
        let mut header = vec![0; u64::from_le_bytes(length) as usize];
        file.read_exact_at(&mut header, length.len() as u64)?;
        Ok(Self { file, header: serde_json::from_slice(&header)?, data_start: length.len() + header.len() })
    }

    pub(super) fn get(&self, name: &str) -> io::Result<Vec<f32>> {
        self.read(self.bytes_of(name)?)
    }

    /// A tensor that is too large to hold, `values` at a time.
    pub(super) fn chunks(&self, name: &str, values: usize) -> io::Result<impl Iterator<Item = io::Result<Vec<f32>>>> {
        let (Range { start, end }, step) = (self.bytes_of(name)?, values * size_of::<f32>());
        Ok((start..end).step_by(step).map(move |from| self.read(from..end.min(from + step))))
    }

    fn bytes_of(&self, name: &str) -> io::Result<Range<usize>> {
        let tensor = self.header.info(name).ok_or_else(|| io::Error::other(format!("the weights have no {name}")))?;
        Ok(self.data_start + tensor.data_offsets.0..self.data_start + tensor.data_offsets.1)
    }

    fn read(&self, range: Range<usize>) -> io::Result<Vec<f32>> {
        let mut bytes = vec![0; range.len()];
        self.file.read_exact_at(&mut bytes, range.start as u64)?;
        Ok(bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
    }
}
