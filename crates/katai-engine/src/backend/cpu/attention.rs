//! One head's attention over one sequence, a tile of queries at a time, visiting only the keys that they can see.

use std::f32::consts::LOG2_E;
use std::ops::Range;

use super::Cpu;
use super::buffer::{Buffer, Matrix};
use super::encoding::{Encoding, Float};
use super::product::{MAX_COLUMNS, Panels, TILE_ROWS, tile};
use super::simd::Simd;
use crate::backend::{Attention, Span};

/// Ranges of keys are widened to multiples of this: whole vectors in any instruction set.
const KEY_STEP: usize = 16;
const LOOKAHEAD: usize = 2 * TILE_ROWS;

pub struct Head<'a, S: Simd> {
    pub qkv: &'a Matrix,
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
    pub fn attend(&self, simd: S, out: &mut [&mut [f32]]) {
        let (length, depth) = (self.span.rows.len(), self.size / S::Encoding::VALUES_PER_WORD);
        let padded = length.next_multiple_of(MAX_COLUMNS);
        let mut keys = Panels::<S>::new(depth, padded, Buffer::scratch);
        let mut values = Panels::<S>::new(length, self.size, Buffer::scratch);
        let (mut key_scales, mut queries) = (vec![0.0; padded], vec![0.0; TILE_ROWS * depth]);
        let mut rotated = vec![0.0; 2 * self.size];
        for (position, scale) in key_scales[..length].iter_mut().enumerate() {
            *scale = self.encode(simd, Part::Key, position, &mut rotated, &mut queries[..depth]);
            keys.set_column(position, &queries[..depth]);
            values.set_row(position, self.part(simd, Part::Value, position));
        }

        let mixed_stride = values.count() * S::COLUMNS;
        let mut scratch = Buffer::scratch(TILE_ROWS * (padded + mixed_stride));
        let (logits, mixed) = scratch.split_at_mut(TILE_ROWS * padded);
        for (positions, out) in
            self.span.queries(self.attention.only_read).chunks(TILE_ROWS).zip(out.chunks_mut(TILE_ROWS))
        {
            let (mut first, mut last) = (length, 0);
            let (mut scales, mut totals) = ([0.0; TILE_ROWS], [0.0; TILE_ROWS]);
            for (row, &position) in positions.iter().enumerate() {
                let scale =
                    self.encode(simd, Part::Query, position, &mut rotated, &mut queries[row * depth..][..depth]);
                scales[row] = scale / (self.size as f32).sqrt();
                (first, last) = (first.min(self.visible(position).start), last.max(self.visible(position).end));
            }
            let (start, end) = (first / KEY_STEP * KEY_STEP, last.next_multiple_of(KEY_STEP));
            for panel in start / S::COLUMNS..end.div_ceil(S::COLUMNS) {
                let logits = (&mut logits[panel * S::COLUMNS..], padded);
                tile::<S, S::Encoding>(simd, (&queries, depth), (keys.panel(panel), &[]), logits);
            }
            for (row, &position) in positions.iter().enumerate() {
                let logits = &mut logits[row * padded..][..end];
                rescale(simd, &mut logits[start..], scales[row], &key_scales[start..]);
                self.mask(position, logits, start);
                totals[row] = exponentiate(simd, &mut logits[start..]);
            }
            for panel in 0..values.count() {
                let values = &values.panel(panel)[first * S::COLUMNS..last * S::COLUMNS];
                let mixed = (&mut mixed[panel * S::COLUMNS..], mixed_stride);
                tile::<S, Float>(simd, (&logits[first..], padded), (values, &[]), mixed);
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
    fn part(&self, simd: S, part: Part, position: usize) -> &[f32] {
        let column = (part as usize * self.attention.heads + self.index) * self.size;
        let row = self.span.rows.start + position;
        // Rows are a page or more apart, further than the CPU looks ahead by itself.
        simd.prefetch(&self.qkv.row((row + LOOKAHEAD).min(self.span.rows.end - 1))[column..][..self.size]);
        &self.qkv.row(row)[column..][..self.size]
    }

    /// Rotates a query or key to its position and encodes it. `scratch` is two rows long.
    #[inline(always)]
    fn encode(&self, simd: S, part: Part, position: usize, scratch: &mut [f32], words: &mut [f32]) -> f32 {
        let x = self.part(simd, part, position);
        let Some(rope) = self.attention.rope else { return S::Encoding::encode(simd, x, words) };
        // With the row written twice over, its halves are swapped from half a row in.
        for at in (0..self.size).step_by(S::LANES) {
            simd.store(&mut scratch[at..], simd.load(&x[at..]));
            simd.store(&mut scratch[self.size + at..], simd.load(&x[at..]));
        }
        let (cos, sin) = (rope.cos.row(position), rope.sin.row(position));
        for at in (0..self.size).step_by(S::LANES) {
            let straight = simd.mul(simd.load(&x[at..]), simd.load(&cos[at..]));
            let swapped = simd.load(&scratch[self.size / 2 + at..]);
            simd.store(&mut scratch[at..], simd.fma(swapped, simd.load(&sin[at..]), straight));
        }
        S::Encoding::encode(simd, &scratch[..self.size], words)
    }

    #[inline(always)]
    fn visible(&self, position: usize) -> Range<usize> {
        let length = self.span.rows.len();
        let window = self.attention.window.unwrap_or(length);
        position.saturating_sub(window)..length.min(position + window + 1)
    }

    /// Adds the bias to a query's logits, and hides the keys from `start` on that it cannot see.
    #[inline(always)]
    fn mask(&self, position: usize, logits: &mut [f32], start: usize) {
        if let Some(bias) = self.attention.bias {
            let biases = bias.row(self.index * self.span.rows.len() + position);
            logits.iter_mut().zip(biases).for_each(|(logit, bias)| *logit += bias);
        }
        let visible = self.visible(position);
        logits[start..visible.start].fill(f32::NEG_INFINITY);
        logits[visible.end..].fill(f32::NEG_INFINITY);
    }
}

#[inline(always)]
fn rescale<S: Simd>(simd: S, logits: &mut [f32], query_scale: f32, key_scales: &[f32]) {
    for (logits, key_scales) in logits.chunks_exact_mut(S::LANES).zip(key_scales.chunks_exact(S::LANES)) {
        simd.store(logits, simd.mul(simd.load(logits), simd.mul(simd.splat(query_scale), simd.load(key_scales))));
    }
}

/// Turns each logit into `e^(logit - the largest)`, and returns their sum.
#[inline(always)]
fn exponentiate<S: Simd>(simd: S, logits: &mut [f32]) -> f32 {
    let mut largest = simd.splat(f32::NEG_INFINITY);
    for logits in logits.chunks_exact(S::LANES) {
        largest = simd.max(largest, simd.load(logits));
    }
    let (offset, mut total) = (simd.splat(-LOG2_E * simd.max_lanes(largest)), simd.splat(0.0));
    for logits in logits.chunks_exact_mut(S::LANES) {
        let weight = simd.exp2(simd.fma(simd.load(logits), simd.splat(LOG2_E), offset));
        total = simd.add(total, weight);
        simd.store(logits, weight);
    }
    simd.sum_lanes(total)
}
