//! AVX2 and AVX-512, each with f32 and with 16-bit products.

use std::arch::x86_64::*;

use super::encoding::{Float, Int16};
use super::product::CACHE_LINE;
use super::simd::{IntegerSimd, Simd, intrinsics};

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
        fn prefetch(self, values: &[f32]) {
            for line in values.chunks(CACHE_LINE) {
                // SAFETY: every x86-64 CPU has this instruction, and it changes no memory.
                unsafe { _mm_prefetch(line.as_ptr().cast(), _MM_HINT_T1) }
            }
        }
    };
}

macro_rules! avx2 {
    ($name:ident, $encoding:ty) => {
        #[derive(Clone, Copy)]
        pub struct $name(());

        impl Simd for $name {
            type V = __m256;
            type Encoding = $encoding;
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
                fn shift_to_exponent(a: __m256) -> __m256 =
                    _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(a), 23));
                fn load(from: &[f32]) -> __m256 = _mm256_loadu_ps(from[..8].as_ptr());
                fn store(to: &mut [f32], value: __m256) = _mm256_storeu_ps(to[..8].as_mut_ptr(), value);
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
    };
}

macro_rules! avx512 {
    ($name:ident, $encoding:ty, $($feature:tt),+) => {
        #[derive(Clone, Copy)]
        pub struct $name(());

        impl Simd for $name {
            type V = __m512;
            type Encoding = $encoding;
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
                fn load(from: &[f32]) -> __m512 = _mm512_loadu_ps(from[..16].as_ptr());
                fn store(to: &mut [f32], value: __m512) = _mm512_storeu_ps(to[..16].as_mut_ptr(), value);
            }
        }
    };
}

avx2!(Avx2, Float);
avx2!(Avx2Int16, Int16);
avx512!(Avx512, Float, "avx512f");
avx512!(Avx512Int16, Int16, "avx512f", "avx512vnni");

impl IntegerSimd for Avx2Int16 {
    intrinsics! {
        fn store_rounded(to: &mut [i16], value: __m256) = {
            let whole = _mm256_cvtps_epi32(value);
            let narrow = _mm_packs_epi32(_mm256_castsi256_si128(whole), _mm256_extracti128_si256(whole, 1));
            _mm_storeu_si128(to[..8].as_mut_ptr().cast(), narrow)
        };
        fn dot_pairs(a: __m256, b: __m256, sum: __m256) -> __m256 = {
            let products = _mm256_madd_epi16(_mm256_castps_si256(a), _mm256_castps_si256(b));
            _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(sum), products))
        };
        fn integers_to_floats(a: __m256) -> __m256 = _mm256_cvtepi32_ps(_mm256_castps_si256(a));
    }
}

impl IntegerSimd for Avx512Int16 {
    intrinsics! {
        fn store_rounded(to: &mut [i16], value: __m512) =
            _mm256_storeu_si256(to[..16].as_mut_ptr().cast(), _mm512_cvtsepi32_epi16(_mm512_cvtps_epi32(value)));
        fn dot_pairs(a: __m512, b: __m512, sum: __m512) -> __m512 = {
            let (a, b) = (_mm512_castps_si512(a), _mm512_castps_si512(b));
            _mm512_castsi512_ps(_mm512_dpwssd_epi32(_mm512_castps_si512(sum), a, b))
        };
        fn integers_to_floats(a: __m512) -> __m512 = _mm512_cvtepi32_ps(_mm512_castps_si512(a));
    }
}
