//! Linear layers: weights packed once, with the bias, the activation and the residual sum fused into the product.

use bytemuck::Zeroable;

use super::buffer::Buffer;
use super::product::{MAX_COLUMNS, Panels, TILE_ROWS, tile};
use super::simd::{Element, Simd};
use crate::backend::{Activation, LinearWeights};

pub struct Linear<S: Simd> {
    panels: Panels<S>,
    /// In the panels' order of columns.
    bias: Vec<f32>,
    activation: Activation,
    pub outputs: usize,
}

#[repr(align(64))]
struct Sums([f32; TILE_ROWS * MAX_COLUMNS]);

impl<S: Simd> Linear<S> {
    #[inline(always)]
    pub fn pack(simd: S, weights: &LinearWeights) -> Self {
        let (inputs, gated) = (weights.inputs, weights.activation == Activation::GeGlu);
        let count = weights.weight.len() / inputs;
        let outputs = if gated { count / 2 } else { count };
        // A gated layer's panel holds half a tile of gates, then the values that they gate.
        let half = S::COLUMNS / 2;
        let column_of = |index: usize| match (gated, index % outputs) {
            (true, output) => output / half * S::COLUMNS + index / outputs * half + output % half,
            (false, output) => output,
        };
        let mut panels = Panels::new(inputs, column_of(count - 1) + 1, Buffer::zeroed);
        let mut bias = vec![0.0; panels.count() * S::COLUMNS];
        let mut padded = vec![0.0; inputs.next_multiple_of(S::LANES)];
        let mut narrowed = vec![S::Element::zeroed(); padded.len()];
        for (index, row) in weights.weight.chunks_exact(inputs).enumerate() {
            padded[..inputs].copy_from_slice(row);
            super::convert(simd, &padded, &mut narrowed);
            panels.set_column(column_of(index), &narrowed);
            bias[column_of(index)] = weights.bias.as_ref().map_or(0.0, |bias| bias[index]);
        }
        Self { panels, bias, activation: weights.activation, outputs }
    }

    /// Writes the layer's output for a block of whole tiles, or adds it to what is there.
    #[inline(always)]
    pub fn apply<E: Element<S>, const ADD: bool>(
        &self,
        simd: S,
        (input, input_stride): (&[S::Element], usize),
        (out, out_stride): (&mut [E], usize),
    ) {
        let width = if self.activation == Activation::GeGlu { S::COLUMNS / 2 } else { S::COLUMNS };
        let mut sums = Sums([0.0; _]);
        for (index, bias) in self.bias.chunks_exact(S::COLUMNS).enumerate() {
            let panel = self.panels.panel(index);
            let tiles = input.chunks_exact(TILE_ROWS * input_stride).zip(out.chunks_exact_mut(TILE_ROWS * out_stride));
            for (input, out) in tiles {
                tile(simd, (input, input_stride), panel, (&mut sums.0, S::COLUMNS));
                for (row, sums) in sums.0.chunks_exact(S::COLUMNS).take(TILE_ROWS).enumerate() {
                    self.finish::<E, ADD>(simd, sums, bias, &mut out[row * out_stride + index * width..][..width]);
                }
            }
        }
    }

    #[inline(always)]
    fn finish<E: Element<S>, const ADD: bool>(&self, simd: S, sums: &[f32], bias: &[f32], out: &mut [E]) {
        for (vector, out) in out.chunks_exact_mut(S::LANES).enumerate() {
            let at = vector * S::LANES;
            let x = simd.add(simd.load(&sums[at..]), simd.load(&bias[at..]));
            let y = match self.activation {
                _ if ADD => simd.add(x, simd.load(out)),
                Activation::Identity => x,
                Activation::Relu => simd.max(x, simd.splat(0.0)),
                Activation::Gelu => simd.gelu(x),
                Activation::GeGlu => {
                    let at = at + S::COLUMNS / 2;
                    simd.mul(simd.gelu(x), simd.add(simd.load(&sums[at..]), simd.load(&bias[at..])))
                }
            };
            simd.store(out, y);
        }
    }
}
