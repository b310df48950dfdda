//! Tensors from safetensors, in memory or on disk, checked and widened to f32.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use safetensors::tensor::Metadata;
use safetensors::{Dtype, SafeTensors};

use crate::{Error, Result};

const MAX_HEADER_BYTES: u64 = 16 << 20;
/// Widening a piece at a time keeps it in the cache.
const PIECE: usize = 1 << 15;

pub trait Weights: Sync {
    fn layout(&self, name: &str) -> Option<(Dtype, Vec<usize>)>;
    /// A range of the bytes of a tensor that exists.
    fn bytes(&self, name: &str, range: Range<usize>) -> io::Result<Cow<'_, [u8]>>;

    /// The length of a tensor's first dimension.
    fn rows(&self, name: &str) -> Result<usize> {
        let rows = self.layout(name).and_then(|(_, shape)| shape.first().copied());
        rows.filter(|&rows| rows > 0).ok_or_else(|| flawed(name, "is missing"))
    }

    fn check(&self, name: &str, shape: &[usize]) -> Result<Dtype> {
        match self.layout(name).ok_or_else(|| flawed(name, "is missing"))? {
            (_, actual) if actual != shape => Err(flawed(name, &format!("has shape {actual:?}, not {shape:?}"))),
            (dtype @ (Dtype::F16 | Dtype::BF16 | Dtype::F32), _) => Ok(dtype),
            (dtype, _) => Err(flawed(name, &format!("is {dtype}; only F16, BF16 and F32 are supported"))),
        }
    }

    fn tensor(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let dtype = self.check(name, shape)?;
        let mut values = vec![0.0; shape.iter().product()];
        for (index, piece) in values.chunks_mut(PIECE).enumerate() {
            self.read(name, dtype, index * PIECE, piece)?;
        }
        Ok(values)
    }

    /// Fills `out` with a checked tensor's values from `start` on.
    fn read(&self, name: &str, dtype: Dtype, start: usize, out: &mut [f32]) -> Result<()> {
        let size = dtype.bitsize() / 8;
        let bytes = self.bytes(name, start * size..(start + out.len()) * size);
        let bytes = bytes.map_err(|error| flawed(name, &format!("cannot be read: {error}")))?;
        match dtype {
            Dtype::F16 => bytemuck::pod_collect_to_vec::<u8, f16>(&bytes).convert_to_f32_slice(out),
            Dtype::BF16 => bytemuck::pod_collect_to_vec::<u8, bf16>(&bytes).convert_to_f32_slice(out),
            _ => bytemuck::cast_slice_mut(out).copy_from_slice(&bytes),
        }
        // Unlike `all`, a fold has no early exit and so vectorises.
        let finite = out.iter().fold(true, |finite, value| finite & value.is_finite());
        if finite { Ok(()) } else { Err(flawed(name, "is corrupt: it holds NaN or infinity")) }
    }
}

fn flawed(name: &str, problem: &str) -> Error {
    Error::Weights(format!("tensor {name} {problem}"))
}

impl Weights for SafeTensors<'_> {
    fn layout(&self, name: &str) -> Option<(Dtype, Vec<usize>)> {
        SafeTensors::tensor(self, name).ok().map(|view| (view.dtype(), view.shape().to_vec()))
    }

    fn bytes(&self, name: &str, range: Range<usize>) -> io::Result<Cow<'_, [u8]>> {
        Ok(SafeTensors::tensor(self, name).map_err(io::Error::other)?.data()[range].into())
    }
}

/// Read on demand, so that the embedding table, most of the file, never takes up memory.
pub struct WeightsFile {
    file: Mutex<File>,
    header: Metadata,
    data_start: u64,
}

impl WeightsFile {
    pub fn open(path: &Path) -> Result<Self> {
        Self::read_header(path).map_err(|error| Error::file(path, error))
    }

    fn read_header(path: &Path) -> io::Result<Self> {
        let refuse = |cause: String| Err(io::Error::other(cause));
        let mut file = File::open(path)?;
        let size = file.metadata()?.len();
        let mut prefix = [0; 8];
        if size < 8 {
            return refuse(format!("it is truncated: it has {size} bytes"));
        }
        file.read_exact(&mut prefix)?;
        if &prefix == b"version " {
            return refuse("it is a Git LFS pointer, not the weights; run `git lfs pull`".into());
        }
        let length = u64::from_le_bytes(prefix);
        if length > MAX_HEADER_BYTES {
            return refuse("it is not a safetensors file".into());
        }
        let data_start = 8 + length;
        if size < data_start {
            return refuse(format!("it is truncated: it has {size} bytes, fewer than its header"));
        }
        let mut json = vec![0; length as usize];
        file.read_exact(&mut json)?;
        let header: Metadata = match serde_json::from_slice(&json) {
            Ok(header) => header,
            Err(error) => return refuse(format!("its header is corrupt: {error}")),
        };
        match data_start.saturating_add(header.data_len() as u64) {
            expected if size < expected => refuse(format!("it is truncated: it has {size} of {expected} bytes")),
            expected if size > expected => refuse(format!("it is corrupt: it has {size} bytes, not {expected}")),
            _ => Ok(Self { file: Mutex::new(file), header, data_start }),
        }
    }
}

impl Weights for WeightsFile {
    fn layout(&self, name: &str) -> Option<(Dtype, Vec<usize>)> {
        self.header.info(name).map(|info| (info.dtype, info.shape.clone()))
    }

    fn bytes(&self, name: &str, range: Range<usize>) -> io::Result<Cow<'_, [u8]>> {
        let (start, _) = self.header.info(name).ok_or(io::ErrorKind::NotFound)?.data_offsets;
        let mut bytes = vec![0; range.len()];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.data_start + (start + range.start) as u64))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
