//! The one matrix product that linear layers and attention are both made of.

use std::marker::PhantomData;

use super::buffer::Buffer;
use super::encoding::Encoding;
use super::simd::Simd;

pub const TILE_ROWS: usize = 6;
/// The widest tile of any instruction set, and a multiple of the others.
pub const MAX_COLUMNS: usize = 64;
pub const CACHE_LINE: usize = 16;

/// The right-hand matrix of a product, cut into panels a tile wide and stored in the order that [`tile`] reads.
pub struct Panels<S> {
    words: Buffer,
    depth: usize,
    simd: PhantomData<S>,
}

impl<S: Simd> Panels<S> {
    pub fn new(depth: usize, columns: usize, buffer: fn(usize) -> Buffer) -> Self {
        Self { words: buffer(depth * columns.next_multiple_of(S::COLUMNS)), depth, simd: PhantomData }
    }

    pub fn count(&self) -> usize {
        self.words.len() / (self.depth * S::COLUMNS)
    }

    #[inline(always)]
    pub fn panel(&self, index: usize) -> &[f32] {
        &self.words[index * self.depth * S::COLUMNS..][..self.depth * S::COLUMNS]
    }

    #[inline(always)]
    pub fn set_column(&mut self, column: usize, words: &[f32]) {
        let panel = &mut self.words[column / S::COLUMNS * self.depth * S::COLUMNS..][..self.depth * S::COLUMNS];
        for (step, &word) in panel.chunks_exact_mut(S::COLUMNS).zip(words) {
            step[column % S::COLUMNS] = word;
        }
    }

    #[inline(always)]
    pub fn set_row(&mut self, row: usize, words: &[f32]) {
        for (index, words) in words.chunks(S::COLUMNS).enumerate() {
            self.words[(index * self.depth + row) * S::COLUMNS..][..words.len()].copy_from_slice(words);
        }
    }
}

/// Multiplies `TILE_ROWS` rows of `left` by a panel, and writes `S::COLUMNS` sums to each row of `out`.
/// Each step also fetches a cache line of `upcoming`, so that memory is read while the multipliers work.
#[inline(always)]
pub fn tile<S: Simd, E: Encoding<S>>(
    simd: S,
    (left, left_stride): (&[f32], usize),
    (panel, upcoming): (&[f32], &[f32]),
    (out, out_stride): (&mut [f32], usize),
) {
    let depth = panel.len() / S::COLUMNS;
    let mut rows = [left; TILE_ROWS];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = &left[index * left_stride..][..depth];
    }
    let mut sums = [[simd.splat(0.0); 4]; TILE_ROWS];
    let mut lines = upcoming.chunks_exact(CACHE_LINE);
    for (step, columns) in panel.chunks_exact(S::COLUMNS).enumerate() {
        if let Some(line) = lines.next() {
            simd.prefetch(line);
        }
        let mut right = [simd.splat(0.0); 4];
        for (vector, right) in right[..S::VECTORS].iter_mut().enumerate() {
            *right = simd.load(&columns[vector * S::LANES..]);
        }
        for (row, sums) in rows.iter().zip(&mut sums) {
            // SAFETY: `step` is below `depth`, which each row was cut to.
            let left = simd.splat(unsafe { *row.get_unchecked(step) });
            for (sum, &right) in sums.iter_mut().zip(&right[..S::VECTORS]) {
                *sum = E::dot(simd, left, right, *sum);
            }
        }
    }
    for (index, sums) in sums.iter().enumerate() {
        let row = &mut out[index * out_stride..][..S::COLUMNS];
        for (vector, &sum) in sums[..S::VECTORS].iter().enumerate() {
            simd.store(&mut row[vector * S::LANES..], E::to_floats(simd, sum));
        }
    }
}
