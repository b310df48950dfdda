//! One head's attention over one sequence, a tile of queries at a time, visiting only the keys that they can see.

use std::f32::consts::LOG2_E;
use std::ops::Range;

use bytemuck::Zeroable;

use super::Cpu;
use super::buffer::{Buffer, Matrix};
use super::product::{MAX_COLUMNS, Panels, TILE_ROWS, tile};
use super::simd::Simd;
use crate::backend::{Attention, Span};

/// Ranges of keys are widened to multiples of this: whole vectors in any instruction set.
const KEY_STEP: usize = 16;
const LOOKAHEAD: usize = 2 * TILE_ROWS;

pub struct Head<'a, S: Simd> {
    pub qkv: &'a Matrix<S::Element>,
    pub attention: &'a Attention<'a, Cpu<S>>,
    pub span: &'a Span,
    pub index: usize,
    pub size: usize,
}

#[derive(Clone, Copy)]
enum Part {
    Query,
    Key,
    Value,
}

impl<S: Simd> Head<'_, S> {
    /// Writes one row of `out` for each query.
    #[inline(always)]
    pub fn attend(&self, simd: S, out: &mut [&mut [S::Element]]) {
        let (size, padded) = (self.size, self.span.rows.len().next_multiple_of(MAX_COLUMNS));
        let mut doubled = vec![0.0; 2 * size];
        let (keys, values) = self.pack(simd, padded, &mut doubled);
        let mixed_stride = values.count() * S::COLUMNS;
        let mut queries = vec![S::Element::zeroed(); TILE_ROWS * size];
        let mut scratch = Buffer::<f32>::scratch(TILE_ROWS * (padded + mixed_stride));
        let (logits, mixed) = scratch.split_at_mut(TILE_ROWS * padded);
        let weights = &mut *Buffer::<S::Element>::scratch(TILE_ROWS * padded);

        for (positions, out) in self.attention.queries(self.span).chunks(TILE_ROWS).zip(out.chunks_mut(TILE_ROWS)) {
            let (mut start, mut end) = (padded, 0);
            for (&position, query) in positions.iter().zip(queries.chunks_exact_mut(size)) {
                self.rotate(simd, Part::Query, position, &mut doubled, query);
                start = start.min(self.visible(position).start / KEY_STEP * KEY_STEP);
                end = end.max(self.visible(position).end.next_multiple_of(KEY_STEP));
            }
            for panel in start / S::COLUMNS..end.div_ceil(S::COLUMNS) {
                tile(simd, (&queries, size), keys.panel(panel), (&mut logits[panel * S::COLUMNS..], padded));
            }
            let mut totals = [0.0; TILE_ROWS];
            for (row, &position) in positions.iter().enumerate() {
                let logits = &mut logits[row * padded..][..end];
                self.mask(position, logits, start);
                let weights = &mut weights[row * padded..][start..end];
                totals[row] = exponentiate(simd, &logits[start..], LOG2_E / (size as f32).sqrt(), weights);
            }
            for panel in 0..values.count() {
                let values = &values.panel(panel)[start * S::COLUMNS..end * S::COLUMNS];
                tile(simd, (&weights[start..], padded), values, (&mut mixed[panel * S::COLUMNS..], mixed_stride));
            }
            for (row, out) in out.iter_mut().enumerate() {
                let share = simd.splat(1.0 / totals[row]);
                for (to, from) in out.chunks_exact_mut(S::LANES).zip(mixed[row * mixed_stride..].chunks(S::LANES)) {
                    simd.store(to, simd.mul(simd.load(from), share));
                }
            }
        }
    }

    #[inline(always)]
    fn pack(&self, simd: S, padded: usize, doubled: &mut [f32]) -> (Panels<S>, Panels<S>) {
        let mut keys = Panels::new(self.size, padded, Buffer::scratch);
        let mut values = Panels::new(padded, self.size, Buffer::scratch);
        let mut row = vec![S::Element::zeroed(); self.size];
        // Values past the end get a weight of zero, which would not cancel a stray NaN.
        for position in self.span.rows.len()..padded {
            values.set_row(position, &row);
        }
        for position in 0..self.span.rows.len() {
            self.rotate(simd, Part::Key, position, doubled, &mut row);
            keys.set_column(position, &row);
            values.set_row(position, self.part(simd, Part::Value, position));
        }
        (keys, values)
    }

    #[inline(always)]
    fn part(&self, simd: S, part: Part, position: usize) -> &[S::Element] {
        let column = (part as usize * self.attention.heads + self.index) * self.size;
        let row = self.span.rows.start + position;
        // Rows are a page or more apart, further than the CPU looks ahead by itself.
        simd.prefetch(&self.qkv.row((row + LOOKAHEAD).min(self.span.rows.end - 1))[column..][..self.size]);
        &self.qkv.row(row)[column..][..self.size]
    }

    #[inline(always)]
    fn rotate(&self, simd: S, part: Part, position: usize, doubled: &mut [f32], out: &mut [S::Element]) {
        let x = self.part(simd, part, position);
        let Some(rope) = self.attention.rope else { return out.copy_from_slice(x) };
        // With the row written twice over, its halves are swapped from half a row in.
        super::convert(simd, x, &mut doubled[..self.size]);
        super::convert(simd, x, &mut doubled[self.size..]);
        let (cos, sin, swapped) = (rope.cos.row(position), rope.sin.row(position), &doubled[self.size / 2..]);
        for (vector, out) in out.chunks_exact_mut(S::LANES).enumerate() {
            let at = vector * S::LANES;
            let straight = simd.mul(simd.load(&doubled[at..]), simd.load(&cos[at..]));
            simd.store(out, simd.fma(simd.load(&swapped[at..]), simd.load(&sin[at..]), straight));
        }
    }

    #[inline(always)]
    fn visible(&self, position: usize) -> Range<usize> {
        let length = self.span.rows.len();
        let window = self.attention.window.unwrap_or(length);
        position.saturating_sub(window)..length.min(position + window + 1)
    }

    /// Adds the bias to a query's unscaled logits, and hides the keys from `start` on that it cannot see.
    #[inline(always)]
    fn mask(&self, position: usize, logits: &mut [f32], start: usize) {
        if let Some(bias) = self.attention.bias {
            let unscale = (self.size as f32).sqrt();
            for (logit, bias) in logits.iter_mut().zip(bias.row(self.index * self.span.rows.len() + position)) {
                *logit += bias * unscale;
            }
        }
        let visible = self.visible(position);
        logits[start..visible.start].fill(f32::NEG_INFINITY);
        logits[visible.end..].fill(f32::NEG_INFINITY);
    }
}

/// Writes `2^(scale * (logit - the largest))` for each logit, and returns their sum.
#[inline(always)]
fn exponentiate<S: Simd>(simd: S, logits: &[f32], scale: f32, weights: &mut [S::Element]) -> f32 {
    let mut largest = simd.splat(f32::NEG_INFINITY);
    for logits in logits.chunks_exact(S::LANES) {
        largest = simd.max(largest, simd.load(logits));
    }
    let (offset, scale) = (simd.splat(-scale * simd.max_lanes(largest)), simd.splat(scale));
    let mut total = simd.splat(0.0);
    for (logits, weights) in logits.chunks_exact(S::LANES).zip(weights.chunks_exact_mut(S::LANES)) {
        let weight = simd.exp2(simd.fma(simd.load(logits), scale, offset));
        total = simd.add(total, weight);
        simd.store(weights, weight);
    }
    simd.sum_lanes(total)
}
