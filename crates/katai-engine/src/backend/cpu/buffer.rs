//! Aligned memory, and matrices in it.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, PoisonError};

use memmap2::MmapMut;

use super::product::{MAX_COLUMNS, TILE_ROWS};

/// Scratch memory between uses. Fresh pages cost more to fault in than most operations take to fill them.
static SPARE: Mutex<Vec<MmapMut>> = Mutex::new(Vec::new());

pub struct Buffer {
    memory: Option<MmapMut>,
    len: usize,
    recycled: bool,
}

impl Buffer {
    pub fn zeroed(len: usize) -> Self {
        Self { memory: Some(map(len * size_of::<f32>())), len, recycled: false }
    }

    /// Holds whatever its last user left in it.
    pub fn scratch(len: usize) -> Self {
        let bytes = len * size_of::<f32>();
        let mut spare = SPARE.lock().unwrap_or_else(PoisonError::into_inner);
        spare.sort_by_key(|memory| memory.len());
        let memory = match spare.iter().position(|memory| memory.len() >= bytes) {
            Some(smallest) => spare.remove(smallest),
            None => {
                // Replacing one keeps their number at the most that were ever in use together.
                spare.pop();
                map(bytes.next_power_of_two())
            }
        };
        Self { memory: Some(memory), len, recycled: true }
    }
}

fn map(bytes: usize) -> MmapMut {
    let memory = MmapMut::map_anon(bytes).expect("out of memory");
    // Only a hint: a kernel without huge pages refuses it.
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    memory
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.recycled {
            SPARE.lock().unwrap_or_else(PoisonError::into_inner).extend(self.memory.take());
        }
    }
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        bytemuck::cast_slice(&self.memory.as_deref().unwrap_or_default()[..self.len * size_of::<f32>()])
    }
}

impl DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.memory.as_deref_mut().unwrap_or_default()[..self.len * size_of::<f32>()])
    }
}

/// Row-major, with room past the last row and column so that kernels handle only whole tiles.
pub struct Matrix {
    pub data: Buffer,
    pub rows: usize,
    pub width: usize,
    pub stride: usize,
}

impl Matrix {
    pub fn new(rows: usize, width: usize, buffer: fn(usize) -> Buffer) -> Self {
        let stride = width.next_multiple_of(MAX_COLUMNS);
        Self { data: buffer(rows.next_multiple_of(TILE_ROWS) * stride), rows, width, stride }
    }

    pub fn from_rows<'a>(rows: impl ExactSizeIterator<Item = &'a [f32]>, width: usize) -> Self {
        let mut matrix = Self::new(rows.len(), width, Buffer::zeroed);
        for (to, from) in matrix.data.chunks_exact_mut(matrix.stride).zip(rows) {
            to[..width].copy_from_slice(from);
        }
        matrix
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &[f32] {
        &self.data[index * self.stride..][..self.width]
    }
}
