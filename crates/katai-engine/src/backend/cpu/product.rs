//! The one matrix product that linear layers and attention are both made of.

use super::buffer::Buffer;
use super::simd::{Element, Simd};

pub const TILE_ROWS: usize = 6;
/// The widest tile of any instruction set, and a multiple of the others.
pub const MAX_COLUMNS: usize = 64;

/// The right-hand matrix of a product, cut into panels a tile wide and stored in the order that [`tile`] reads.
pub struct Panels<S: Simd> {
    data: Buffer<S::Element>,
    depth: usize,
}

impl<S: Simd> Panels<S> {
    const GROUP: usize = <S::Element as Element<S>>::GROUP;

    pub fn new(depth: usize, columns: usize, buffer: fn(usize) -> Buffer<S::Element>) -> Self {
        let depth = depth.next_multiple_of(Self::GROUP);
        Self { data: buffer(depth * columns.next_multiple_of(S::COLUMNS)), depth }
    }

    pub fn count(&self) -> usize {
        self.data.len() / (self.depth * S::COLUMNS)
    }

    #[inline(always)]
    pub fn panel(&self, index: usize) -> &[S::Element] {
        &self.data[index * self.depth * S::COLUMNS..][..self.depth * S::COLUMNS]
    }

    #[inline(always)]
    pub fn set_column(&mut self, column: usize, values: &[S::Element]) {
        let panel = &mut self.data[column / S::COLUMNS * self.depth * S::COLUMNS..][..self.depth * S::COLUMNS];
        let offset = column % S::COLUMNS * Self::GROUP;
        for (step, group) in panel.chunks_exact_mut(S::COLUMNS * Self::GROUP).zip(values.chunks_exact(Self::GROUP)) {
            step[offset..][..Self::GROUP].copy_from_slice(group);
        }
    }

    #[inline(always)]
    pub fn set_row(&mut self, row: usize, values: &[S::Element]) {
        let (first, member) = (row / Self::GROUP * Self::GROUP, row % Self::GROUP);
        for (index, values) in values.chunks(S::COLUMNS).enumerate() {
            let step = &mut self.data[(index * self.depth + first) * S::COLUMNS..][..S::COLUMNS * Self::GROUP];
            for (group, &value) in step.chunks_exact_mut(Self::GROUP).zip(values) {
                group[member] = value;
            }
        }
    }
}

/// Multiplies `TILE_ROWS` rows of `left` by a panel, summing in f32, and writes `S::COLUMNS` values to each row of `out`.
#[inline(always)]
pub fn tile<S: Simd>(
    simd: S,
    (left, left_stride): (&[S::Element], usize),
    panel: &[S::Element],
    (out, out_stride): (&mut [f32], usize),
) {
    let group = Panels::<S>::GROUP;
    let steps = panel.len() / (S::COLUMNS * group);
    let mut rows = [left; TILE_ROWS];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = &left[index * left_stride..][..steps * group];
    }
    let mut sums = [[simd.splat(0.0); 4]; TILE_ROWS];
    for (step, columns) in panel.chunks_exact(S::COLUMNS * group).enumerate() {
        let mut right = [simd.splat(0.0); 4];
        for (vector, right) in right[..S::VECTORS].iter_mut().enumerate() {
            *right = S::Element::load_groups(simd, &columns[vector * S::LANES * group..]);
        }
        for (row, sums) in rows.iter().zip(&mut sums) {
            // SAFETY: `step` is below `steps`, and each row was cut to `steps` groups.
            let left = S::Element::splat_group(simd, unsafe { row.get_unchecked(step * group..(step + 1) * group) });
            for vector in 0..S::VECTORS {
                sums[vector] = S::Element::dot(simd, left, right[vector], sums[vector]);
            }
        }
    }
    for (index, sums) in sums.iter().enumerate() {
        let row = &mut out[index * out_stride..][..S::COLUMNS];
        for vector in 0..S::VECTORS {
            simd.store(&mut row[vector * S::LANES..], sums[vector]);
        }
    }
}
