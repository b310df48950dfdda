//! NEON, for 64-bit Arm.

use std::arch::aarch64::*;

use super::encoding::Float;
use super::simd::{Simd, intrinsics};

type V = float32x4_t;

#[derive(Clone, Copy)]
pub struct Neon(());

impl Simd for Neon {
    type V = V;
    type Encoding = Float;
    const LANES: usize = 4;
    const VECTORS: usize = 4;

    fn detect() -> Option<Self> {
        std::arch::is_aarch64_feature_detected!("neon").then_some(Self(()))
    }

    /// The target already enables NEON.
    #[inline(always)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    intrinsics! {
        fn splat(value: f32) -> V = vdupq_n_f32(value);
        fn add(a: V, b: V) -> V = vaddq_f32(a, b);
        fn sub(a: V, b: V) -> V = vsubq_f32(a, b);
        fn mul(a: V, b: V) -> V = vmulq_f32(a, b);
        fn div(a: V, b: V) -> V = vdivq_f32(a, b);
        fn max(a: V, b: V) -> V = vmaxq_f32(a, b);
        fn fma(a: V, b: V, c: V) -> V = vfmaq_f32(c, a, b);
        fn shift_to_exponent(a: V) -> V = vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(a), 23));
        fn sum_lanes(a: V) -> f32 = vaddvq_f32(a);
        fn max_lanes(a: V) -> f32 = vmaxvq_f32(a);
        fn load(from: &[f32]) -> V = vld1q_f32(from[..4].as_ptr());
        fn store(to: &mut [f32], value: V) = vst1q_f32(to[..4].as_mut_ptr(), value);
    }
}
