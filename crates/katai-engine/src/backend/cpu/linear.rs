//! Linear layers: weights packed once, with the bias, the activation and the residual sum fused into the product.

use super::buffer::Buffer;
use super::encoding::Encoding;
use super::product::{CACHE_LINE, MAX_COLUMNS, Panels, TILE_ROWS, tile};
use super::simd::Simd;
use crate::backend::{Activation, LinearWeights};

pub struct Linear<S> {
    panels: Panels<S>,
    /// Of each column of the panels: what its encoded weights must be multiplied by, and its bias.
    scales: Vec<f32>,
    biases: Vec<f32>,
    activation: Activation,
    /// Rounded up to whole vectors. A matrix that a layer wrote holds zeros there.
    inputs: usize,
    pub outputs: usize,
}

#[repr(align(64))]
struct Sums([f32; TILE_ROWS * MAX_COLUMNS]);

/// One row of a tile, and what turns its sums into outputs.
struct Row<'a> {
    sums: &'a [f32],
    scale: f32,
    column_scales: &'a [f32],
    biases: &'a [f32],
}

impl<S: Simd> Linear<S> {
    #[inline(always)]
    pub fn pack(simd: S, weights: &LinearWeights) -> Self {
        let (count, gated) = (weights.weight.len() / weights.inputs, weights.activation == Activation::GeGlu);
        let (inputs, outputs) = (weights.inputs.next_multiple_of(S::LANES), if gated { count / 2 } else { count });
        // A gated layer's panel holds half a tile of gates, then the values that they gate.
        let half = S::COLUMNS / 2;
        let column_of = |index: usize| match (gated, index % outputs) {
            (true, output) => output / half * S::COLUMNS + index / outputs * half + output % half,
            (false, output) => output,
        };
        let (mut padded, mut words) = (vec![0.0; inputs], vec![0.0; inputs / S::Encoding::VALUES_PER_WORD]);
        let mut panels = Panels::new(words.len(), column_of(count - 1) + 1, Buffer::zeroed);
        let [mut scales, mut biases] = [(); 2].map(|()| vec![0.0; panels.count() * S::COLUMNS]);
        for (index, row) in weights.weight.chunks_exact(weights.inputs).enumerate() {
            let column = column_of(index);
            padded[..row.len()].copy_from_slice(row);
            scales[column] = S::Encoding::encode(simd, &padded, &mut words);
            biases[column] = weights.bias.as_ref().map_or(0.0, |bias| bias[index]);
            panels.set_column(column, &words);
        }
        Self { panels, scales, biases, activation: weights.activation, inputs, outputs }
    }

    /// Writes the layer's output for a block of whole tiles, or adds it to what is there.
    #[inline(always)]
    pub fn apply<const ADD: bool>(
        &self,
        simd: S,
        (input, input_stride): (&[f32], usize),
        (out, out_stride): (&mut [f32], usize),
    ) {
        let (rows, depth) = (input.len() / input_stride, self.inputs / S::Encoding::VALUES_PER_WORD);
        let mut scratch = Buffer::scratch(rows * (depth + 1));
        let (encoded, row_scales) = scratch.split_at_mut(rows * depth);
        for (row, words) in encoded.chunks_exact_mut(depth).enumerate() {
            row_scales[row] = S::Encoding::encode(simd, &input[row * input_stride..][..self.inputs], words);
        }

        let width = if self.activation == Activation::GeGlu { S::COLUMNS / 2 } else { S::COLUMNS };
        let mut sums = Sums([0.0; _]);
        let columns = self.scales.chunks_exact(S::COLUMNS).zip(self.biases.chunks_exact(S::COLUMNS));
        for (index, (column_scales, biases)) in columns.enumerate() {
            let panel = self.panels.panel(index);
            let next = if index + 1 < self.panels.count() { self.panels.panel(index + 1) } else { &[] };
            let mut upcoming = next.chunks(depth * CACHE_LINE);
            for first in (0..rows).step_by(TILE_ROWS) {
                let weights = (panel, upcoming.next().unwrap_or_default());
                tile::<S, S::Encoding>(simd, (&encoded[first * depth..], depth), weights, (&mut sums.0, S::COLUMNS));
                for (row, sums) in (first..first + TILE_ROWS).zip(sums.0.chunks_exact(S::COLUMNS)) {
                    let out = &mut out[row * out_stride + index * width..][..width];
                    Row { sums, scale: row_scales[row], column_scales, biases }.finish::<S, ADD>(
                        simd,
                        self.activation,
                        out,
                    );
                }
            }
        }
    }
}

impl Row<'_> {
    #[inline(always)]
    fn finish<S: Simd, const ADD: bool>(&self, simd: S, activation: Activation, out: &mut [f32]) {
        for (vector, out) in out.chunks_exact_mut(S::LANES).enumerate() {
            let x = self.at(simd, vector * S::LANES);
            let y = match activation {
                _ if ADD => simd.add(x, simd.load(out)),
                Activation::Identity => x,
                Activation::Relu => simd.max(x, simd.splat(0.0)),
                Activation::Gelu => simd.gelu(x),
                Activation::GeGlu => simd.mul(simd.gelu(x), self.at(simd, vector * S::LANES + S::COLUMNS / 2)),
            };
            simd.store(out, y);
        }
    }

    #[inline(always)]
    fn at<S: Simd>(&self, simd: S, column: usize) -> S::V {
        let scale = simd.mul(simd.splat(self.scale), simd.load(&self.column_scales[column..]));
        simd.fma(simd.load(&self.sums[column..]), scale, simd.load(&self.biases[column..]))
    }
}
