//! Plain Rust, for a CPU without any of the other instruction sets.

use super::encoding::Float;
use super::simd::Simd;

type V = [f32; 4];

#[derive(Clone, Copy)]
pub struct Portable;

macro_rules! lanewise {
    ($($name:ident($a:ident, $b:ident) = $body:expr;)+) => {$(
        #[inline(always)]
        fn $name(self, a: V, b: V) -> V {
            std::array::from_fn(|lane| {
                let ($a, $b) = (a[lane], b[lane]);
                $body
            })
        }
    )+};
}

impl Simd for Portable {
    type V = V;
    type Encoding = Float;
    const LANES: usize = 4;
    const VECTORS: usize = 2;

    lanewise! {
        add(a, b) = a + b;
        sub(a, b) = a - b;
        mul(a, b) = a * b;
        div(a, b) = a / b;
        max(a, b) = a.max(b);
    }

    fn detect() -> Option<Self> {
        Some(Self)
    }

    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn splat(self, value: f32) -> V {
        [value; 4]
    }

    #[inline(always)]
    fn fma(self, a: V, b: V, c: V) -> V {
        self.add(self.mul(a, b), c)
    }

    #[inline(always)]
    fn shift_to_exponent(self, a: V) -> V {
        a.map(|lane| f32::from_bits(lane.to_bits() << 23))
    }

    #[inline(always)]
    fn sum_lanes(self, a: V) -> f32 {
        a.into_iter().sum()
    }

    #[inline(always)]
    fn max_lanes(self, a: V) -> f32 {
        a.into_iter().fold(f32::NEG_INFINITY, f32::max)
    }

    #[inline(always)]
    fn load(self, from: &[f32]) -> V {
        [from[0], from[1], from[2], from[3]]
    }

    #[inline(always)]
    fn store(self, to: &mut [f32], value: V) {
        to[..4].copy_from_slice(&value);
    }
}
