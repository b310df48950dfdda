//! The vector operations that the kernels are written in, once, for every instruction set.

use super::encoding::Encoding;

/// A value of this type proves that the CPU has its instructions.
pub trait Simd: Copy + Send + Sync + 'static {
    /// A vector of `LANES` f32.
    type V: Copy;
    /// What linear layers multiply.
    type Encoding: Encoding<Self>;
    const LANES: usize;
    /// The vectors across one row of a tile: as many as the registers hold, and at most 4.
    const VECTORS: usize;
    const COLUMNS: usize = Self::LANES * Self::VECTORS;

    fn detect() -> Option<Self>;
    /// Compiles `work` with these instructions. It, and all that it calls, must be `#[inline(always)]`.
    fn run<R>(self, work: impl FnOnce() -> R) -> R;
    fn splat(self, value: f32) -> Self::V;
    fn add(self, a: Self::V, b: Self::V) -> Self::V;
    fn sub(self, a: Self::V, b: Self::V) -> Self::V;
    fn mul(self, a: Self::V, b: Self::V) -> Self::V;
    fn div(self, a: Self::V, b: Self::V) -> Self::V;
    fn max(self, a: Self::V, b: Self::V) -> Self::V;
    /// `a * b + c`
    fn fma(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V;
    /// Moves each lane's lowest bits into its exponent.
    fn shift_to_exponent(self, a: Self::V) -> Self::V;
    fn sum_lanes(self, a: Self::V) -> f32;
    fn max_lanes(self, a: Self::V) -> f32;
    fn load(self, from: &[f32]) -> Self::V;
    fn store(self, to: &mut [f32], value: Self::V);

    /// Hints that these values will be wanted soon.
    #[inline(always)]
    fn prefetch(self, _values: &[f32]) {}

    #[inline(always)]
    fn abs(self, a: Self::V) -> Self::V {
        self.max(a, self.sub(self.splat(0.0), a))
    }

    /// `2^x` for `x <= 0`, within 2e-7 of its size, and exactly 0 from -127 down.
    #[inline(always)]
    fn exp2(self, x: Self::V) -> Self::V {
        // Adding this rounds to a whole number and leaves it, with the exponent's bias, in the lowest bits.
        let rounder = self.splat((3 << 22) as f32 + 127.0);
        let x = self.max(x, self.splat(-127.0));
        let whole = self.add(x, rounder);
        let fraction = self.sub(x, self.sub(whole, rounder));
        // The Taylor series: ln(2)^n / n!
        let series =
            [1.540_353e-4, 1.333_355_8e-3, 9.618_129e-3, 5.550_411e-2, 0.240_226_5, std::f32::consts::LN_2, 1.0];
        self.mul(self.polynomial(fraction, series), self.shift_to_exponent(whole))
    }

    /// `max(x, 0) - |x| erfc(|x| / sqrt 2) / 2`, with `erfc` within 1.5e-7 by Abramowitz and Stegun's 7.1.26.
    #[inline(always)]
    fn gelu(self, x: Self::V) -> Self::V {
        let (zero, one) = (self.splat(0.0), self.splat(1.0));
        let size = self.abs(x);
        let t = self.div(one, self.fma(size, self.splat(0.327_591_1 * std::f32::consts::FRAC_1_SQRT_2), one));
        let series = self.polynomial(t, [1.061_405_4, -1.453_152_1, 1.421_413_8, -0.284_496_72, 0.254_829_6]);
        let bell = self.exp2(self.mul(self.mul(x, x), self.splat(-0.5 * std::f32::consts::LOG2_E)));
        self.fma(self.mul(self.mul(series, t), bell), self.mul(size, self.splat(-0.5)), self.max(x, zero))
    }

    /// The coefficients run from the highest power down.
    #[inline(always)]
    fn polynomial<const N: usize>(self, x: Self::V, coefficients: [f32; N]) -> Self::V {
        let mut sum = self.splat(coefficients[0]);
        for &coefficient in &coefficients[1..] {
            sum = self.fma(sum, x, self.splat(coefficient));
        }
        sum
    }
}

/// Integer operations, on vectors whose bits are i32 or pairs of i16.
pub trait IntegerSimd: Simd {
    /// Rounds each lane to the nearest i16.
    fn store_rounded(self, to: &mut [i16], value: Self::V);
    /// Multiplies the pairs of i16 in each lane, and adds both products to its i32. The sum wraps.
    fn dot_pairs(self, a: Self::V, b: Self::V, sum: Self::V) -> Self::V;
    fn integers_to_floats(self, a: Self::V) -> Self::V;
}

/// Methods that each are one expression of the instructions that `self` proves.
macro_rules! intrinsics {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? = $body:expr;)+) => {$(
        #[inline(always)]
        fn $name(self, $($argument: $type),*) $(-> $result)? {
            // SAFETY: only `detect` makes a `self`, and every pointer is to a slice just cut to a vector's length.
            unsafe { $body }
        }
    )+};
}
pub(super) use intrinsics;
