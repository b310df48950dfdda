//! AVX2, AVX-512, and AVX-512 with bf16 products.

use std::arch::x86_64::*;

use half::bf16;

use super::simd::{Element, Simd, intrinsics};

macro_rules! features {
    ($($feature:tt),+) => {
        fn detect() -> Option<Self> {
            ($(is_x86_feature_detected!($feature))&&+).then_some(Self(()))
        }

        #[inline(always)]
        fn run<R>(self, work: impl FnOnce() -> R) -> R {
            $(#[target_feature(enable = $feature)])+
            fn enabled<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: `detect` found these features.
            unsafe { enabled(work) }
        }

        #[inline(always)]
        fn prefetch<T>(self, values: &[T]) {
            for line in values.chunks(64 / size_of::<T>()) {
                // SAFETY: every x86-64 CPU has this instruction, and it changes no memory.
                unsafe { _mm_prefetch(line.as_ptr().cast(), _MM_HINT_T1) }
            }
        }
    };
}

#[derive(Clone, Copy)]
pub struct Avx2(());

impl Simd for Avx2 {
    type V = __m256;
    type Element = f32;
    const LANES: usize = 8;
    const VECTORS: usize = 2;

    features!("avx2", "fma");

    intrinsics! {
        fn splat(value: f32) -> __m256 = _mm256_set1_ps(value);
        fn add(a: __m256, b: __m256) -> __m256 = _mm256_add_ps(a, b);
        fn sub(a: __m256, b: __m256) -> __m256 = _mm256_sub_ps(a, b);
        fn mul(a: __m256, b: __m256) -> __m256 = _mm256_mul_ps(a, b);
        fn div(a: __m256, b: __m256) -> __m256 = _mm256_div_ps(a, b);
        fn max(a: __m256, b: __m256) -> __m256 = _mm256_max_ps(a, b);
        fn fma(a: __m256, b: __m256, c: __m256) -> __m256 = _mm256_fmadd_ps(a, b, c);
        fn shift_to_exponent(a: __m256) -> __m256 = _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(a), 23));
        fn read(from: &[f32]) -> __m256 = _mm256_loadu_ps(from[..8].as_ptr());
        fn write(to: &mut [f32], value: __m256) = _mm256_storeu_ps(to[..8].as_mut_ptr(), value);
    }

    #[inline(always)]
    fn sum_lanes(self, a: __m256) -> f32 {
        bytemuck::cast::<_, [f32; 8]>(a).into_iter().sum()
    }

    #[inline(always)]
    fn max_lanes(self, a: __m256) -> f32 {
        bytemuck::cast::<_, [f32; 8]>(a).into_iter().fold(f32::NEG_INFINITY, f32::max)
    }
}

macro_rules! avx512 {
    ($name:ident, $element:ty, $($feature:tt),+) => {
        #[derive(Clone, Copy)]
        pub struct $name(());

        impl Simd for $name {
            type V = __m512;
            type Element = $element;
            const LANES: usize = 16;
            const VECTORS: usize = 4;

            features!($($feature),+);

            intrinsics! {
                fn splat(value: f32) -> __m512 = _mm512_set1_ps(value);
                fn add(a: __m512, b: __m512) -> __m512 = _mm512_add_ps(a, b);
                fn sub(a: __m512, b: __m512) -> __m512 = _mm512_sub_ps(a, b);
                fn mul(a: __m512, b: __m512) -> __m512 = _mm512_mul_ps(a, b);
                fn div(a: __m512, b: __m512) -> __m512 = _mm512_div_ps(a, b);
                fn max(a: __m512, b: __m512) -> __m512 = _mm512_max_ps(a, b);
                fn fma(a: __m512, b: __m512, c: __m512) -> __m512 = _mm512_fmadd_ps(a, b, c);
                fn shift_to_exponent(a: __m512) -> __m512 =
                    _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_castps_si512(a), 23));
                fn sum_lanes(a: __m512) -> f32 = _mm512_reduce_add_ps(a);
                fn max_lanes(a: __m512) -> f32 = _mm512_reduce_max_ps(a);
                fn read(from: &[f32]) -> __m512 = _mm512_loadu_ps(from[..16].as_ptr());
                fn write(to: &mut [f32], value: __m512) = _mm512_storeu_ps(to[..16].as_mut_ptr(), value);
            }
        }
    };
}

avx512!(Avx512, f32, "avx512f");
avx512!(Avx512Bf16, bf16, "avx512f", "avx512vl", "avx512bw", "avx512bf16");

impl Avx512Bf16 {
    intrinsics! {
        fn widen(from: &[bf16]) -> __m512 =
            _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_cvtepu16_epi32(_mm256_loadu_si256(from[..16].as_ptr().cast())), 16));
        fn narrow(to: &mut [bf16], value: __m512) =
            to[..16].as_mut_ptr().cast::<__m256bh>().write_unaligned(_mm512_cvtneps_pbh(value));
        fn read_pairs(from: &[bf16]) -> __m512 = _mm512_loadu_ps(from[..32].as_ptr().cast());
        fn dot_pairs(a: __m512, b: __m512, sum: __m512) -> __m512 =
            _mm512_dpbf16_ps(sum, std::mem::transmute::<__m512, __m512bh>(a), std::mem::transmute::<__m512, __m512bh>(b));
    }
}

impl Element<Avx512Bf16> for bf16 {
    const GROUP: usize = 2;

    #[inline(always)]
    fn load(simd: Avx512Bf16, from: &[bf16]) -> __m512 {
        simd.widen(from)
    }

    #[inline(always)]
    fn store(simd: Avx512Bf16, to: &mut [bf16], value: __m512) {
        simd.narrow(to, value);
    }

    #[inline(always)]
    fn load_groups(simd: Avx512Bf16, from: &[bf16]) -> __m512 {
        simd.read_pairs(from)
    }

    #[inline(always)]
    fn splat_group(simd: Avx512Bf16, from: &[bf16]) -> __m512 {
        simd.splat(bytemuck::pod_read_unaligned(bytemuck::cast_slice(&from[..2])))
    }

    #[inline(always)]
    fn dot(simd: Avx512Bf16, a: __m512, b: __m512, sum: __m512) -> __m512 {
        simd.dot_pairs(a, b, sum)
    }
}
