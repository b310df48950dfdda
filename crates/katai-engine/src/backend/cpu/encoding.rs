//! What a product multiplies: f32, or 16-bit integers at twice the rate.

use super::simd::{IntegerSimd, Simd};

/// Encoded values are held in 32-bit words. The words are typed f32, whatever their bits mean.
pub trait Encoding<S: Simd> {
    const VALUES_PER_WORD: usize;

    /// Encodes a row of whole vectors, and returns what its encoded values must be multiplied by.
    fn encode(simd: S, row: &[f32], words: &mut [f32]) -> f32;
    /// Adds the products of each lane's values to a sum that began as zero bits.
    fn dot(simd: S, a: S::V, b: S::V, sum: S::V) -> S::V;
    fn to_floats(simd: S, sum: S::V) -> S::V;
}

pub struct Float;

impl<S: Simd> Encoding<S> for Float {
    const VALUES_PER_WORD: usize = 1;

    #[inline(always)]
    fn encode(_: S, row: &[f32], words: &mut [f32]) -> f32 {
        words.copy_from_slice(row);
        1.0
    }

    #[inline(always)]
    fn dot(simd: S, a: S::V, b: S::V, sum: S::V) -> S::V {
        simd.fma(a, b, sum)
    }

    #[inline(always)]
    fn to_floats(_: S, sum: S::V) -> S::V {
        sum
    }
}

/// Each row scaled to i16 on its own, and summed exactly in i32. This is as fast as bf16 and ten times as
/// precise; bf16's error is enough to swap the winner of a close heat.
pub struct Int16;

/// The longest that an encoded row may be, as a vector. The dot product of two such rows is at most this squared,
/// which fits an i32 with room for rounding, so it comes out right even if the sum wraps on the way.
const MAX_LENGTH: f32 = 46_000.0;

impl<S: IntegerSimd> Encoding<S> for Int16 {
    const VALUES_PER_WORD: usize = 2;

    #[inline(always)]
    fn encode(simd: S, row: &[f32], words: &mut [f32]) -> f32 {
        let (mut squares, mut largest) = (simd.splat(0.0), simd.splat(0.0));
        for x in row.chunks_exact(S::LANES) {
            let x = simd.load(x);
            (squares, largest) = (simd.fma(x, x, squares), simd.max(largest, simd.abs(x)));
        }
        let by_length = simd.sum_lanes(squares).sqrt() / MAX_LENGTH;
        let by_largest = (simd.max_lanes(largest) / f32::from(i16::MAX)).max(f32::MIN_POSITIVE);
        // Unlike `max`, this lets a NaN through to be noticed.
        let step = if by_length < by_largest { by_largest } else { by_length };
        let factor = simd.splat(1.0 / step);
        for (x, to) in row.chunks_exact(S::LANES).zip(bytemuck::cast_slice_mut(words).chunks_exact_mut(S::LANES)) {
            simd.store_rounded(to, simd.mul(simd.load(x), factor));
        }
        step
    }

    #[inline(always)]
    fn dot(simd: S, a: S::V, b: S::V, sum: S::V) -> S::V {
        simd.dot_pairs(a, b, sum)
    }

    #[inline(always)]
    fn to_floats(simd: S, sum: S::V) -> S::V {
        simd.integers_to_floats(sum)
    }
}
