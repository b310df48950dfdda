//! Aligned memory, and matrices in it.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, PoisonError};

use bytemuck::Pod;
use memmap2::MmapMut;

use super::product::{MAX_COLUMNS, TILE_ROWS};

/// Scratch memory between uses. Fresh pages cost more to fault in than most operations take to fill them.
static SPARE: Mutex<Vec<MmapMut>> = Mutex::new(Vec::new());

pub struct Buffer<T> {
    memory: Option<MmapMut>,
    len: usize,
    recycled: bool,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub fn zeroed(len: usize) -> Self {
        Self { memory: Some(map(len * size_of::<T>())), len, recycled: false, element: PhantomData }
    }

    /// Holds whatever its last user left in it.
    pub fn scratch(len: usize) -> Self {
        let bytes = len * size_of::<T>();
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
        Self { memory: Some(memory), len, recycled: true, element: PhantomData }
    }
}

fn map(bytes: usize) -> MmapMut {
    let memory = MmapMut::map_anon(bytes).expect("out of memory");
    // Only a hint: a kernel without huge pages refuses it.
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    memory
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if self.recycled {
            SPARE.lock().unwrap_or_else(PoisonError::into_inner).extend(self.memory.take());
        }
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.memory.as_deref().unwrap_or_default()[..self.len * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.memory.as_deref_mut().unwrap_or_default()[..self.len * size_of::<T>()])
    }
}

/// Row-major, with room past the last row and column so that kernels handle only whole tiles.
pub struct Matrix<T> {
    pub data: Buffer<T>,
    pub rows: usize,
    pub width: usize,
    pub stride: usize,
}

impl<T: Pod> Matrix<T> {
    pub fn new(rows: usize, width: usize, buffer: fn(usize) -> Buffer<T>) -> Self {
        let stride = width.next_multiple_of(MAX_COLUMNS);
        Self { data: buffer(rows.next_multiple_of(TILE_ROWS) * stride), rows, width, stride }
    }

    pub fn from_rows<'a>(rows: impl ExactSizeIterator<Item = &'a [T]>, width: usize) -> Self {
        let mut matrix = Self::new(rows.len(), width, Buffer::zeroed);
        for (to, from) in matrix.data.chunks_exact_mut(matrix.stride).zip(rows) {
            to[..width].copy_from_slice(from);
        }
        matrix
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &[T] {
        &self.data[index * self.stride..][..self.width]
    }
}
