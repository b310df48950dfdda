//! The tuned CPU backend. Its kernels are written once over [`Simd`], and the instruction set is picked at run time.

mod attention;
mod buffer;
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only x86 multiplies integers"))]
mod encoding;
mod linear;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod product;
mod simd;
#[cfg(target_arch = "x86_64")]
mod x86;

use rayon::prelude::*;

use self::attention::Head;
use self::buffer::{Buffer, Matrix};
use self::linear::Linear;
use self::product::TILE_ROWS;
use self::simd::Simd;
use super::{Attention, Backend, LinearWeights, Norm};
use crate::{Error, Kernel, Precision, Result};

/// How much of its input a thread keeps in its level 2 cache while the weights stream past.
const BLOCK_BYTES: usize = 512 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Threads {
    Calling,
    All,
}

/// Something to do with a backend whose type is known only at run time.
pub trait WithBackend {
    type Output;

    fn with<B: Backend>(self, backend: B) -> Result<Self::Output>;
}

pub fn with_kernel<W: WithBackend>(kernel: Kernel, threads: Threads, work: W) -> Result<W::Output> {
    let result = match kernel {
        #[cfg(target_arch = "x86_64")]
        Kernel::Avx512Int16 => x86::Avx512Int16::detect().map(|simd| work.with(Cpu { simd, threads })),
        #[cfg(target_arch = "x86_64")]
        Kernel::Avx2Int16 => x86::Avx2Int16::detect().map(|simd| work.with(Cpu { simd, threads })),
        #[cfg(target_arch = "x86_64")]
        Kernel::Avx512 => x86::Avx512::detect().map(|simd| work.with(Cpu { simd, threads })),
        #[cfg(target_arch = "x86_64")]
        Kernel::Avx2 => x86::Avx2::detect().map(|simd| work.with(Cpu { simd, threads })),
        #[cfg(target_arch = "aarch64")]
        Kernel::Neon => neon::Neon::detect().map(|simd| work.with(Cpu { simd, threads })),
        Kernel::Portable => portable::Portable::detect().map(|simd| work.with(Cpu { simd, threads })),
        _ => None,
    };
    result.unwrap_or_else(|| Err(Error::Device { name: kernel.to_string(), cause: "this CPU lacks it".into() }))
}

impl Kernel {
    /// Those that this CPU can run, fastest first.
    pub fn available() -> Vec<Self> {
        struct Probe;
        impl WithBackend for Probe {
            type Output = ();

            fn with<B: Backend>(self, _: B) -> Result<()> {
                Ok(())
            }
        }
        [Self::Avx512Int16, Self::Avx512, Self::Avx2Int16, Self::Avx2, Self::Neon, Self::Portable, Self::Candle]
            .into_iter()
            .filter(|&kernel| kernel == Self::Candle || with_kernel(kernel, Threads::Calling, Probe).is_ok())
            .collect()
    }

    /// Whether it multiplies at full precision.
    pub fn is_f32(self) -> bool {
        !matches!(self, Self::Avx512Int16 | Self::Avx2Int16 | Self::Cuda)
    }

    pub(crate) fn fastest(precision: Precision) -> Self {
        let precise_enough = |kernel: &Self| precision == Precision::Auto || kernel.is_f32();
        Self::available().into_iter().find(precise_enough).unwrap_or(Self::Portable)
    }
}

pub struct Cpu<S> {
    simd: S,
    threads: Threads,
}

impl<S: Simd> Cpu<S> {
    fn for_each<T: Send>(&self, tasks: Vec<T>, work: impl Fn(T) + Send + Sync) {
        match self.threads {
            Threads::Calling => tasks.into_iter().for_each(work),
            Threads::All => tasks.into_par_iter().with_max_len(1).for_each(work),
        }
    }

    /// Hands out the same rows of both matrices, in blocks of whole tiles that the threads share evenly.
    fn for_blocks(&self, input: &Matrix, out: &mut Matrix, work: impl Fn(&[f32], &mut [f32]) + Send + Sync) {
        let threads = if self.threads == Threads::All { rayon::current_num_threads() } else { 1 };
        let blocks = size_of_val(&*input.data).div_ceil(BLOCK_BYTES).next_multiple_of(threads);
        let rows = input.rows.div_ceil(blocks).next_multiple_of(TILE_ROWS);
        let tasks = input.data.chunks(rows * input.stride).zip(out.data.chunks_mut(rows * out.stride));
        self.for_each(tasks.collect(), |(input, out)| work(input, out));
    }

    fn multiply<const ADD: bool>(&self, x: &Matrix, by: &Linear<S>, out: &mut Matrix) {
        let stride = out.stride;
        self.for_blocks(x, out, |block, out| {
            self.simd.run(
                #[inline(always)]
                || by.apply::<ADD>(self.simd, (block, x.stride), (out, stride)),
            );
        });
    }
}

impl<S: Simd> Backend for Cpu<S> {
    type Matrix = Matrix;
    type Linear = Linear<S>;

    fn prepare(&self, weights: LinearWeights) -> Result<Linear<S>> {
        Ok(self.simd.run(
            #[inline(always)]
            || Linear::pack(self.simd, &weights),
        ))
    }

    fn upload(&self, values: &[f32], width: usize) -> Result<Matrix> {
        Ok(Matrix::from_rows(values.chunks_exact(width), width))
    }

    fn download(&self, x: &Matrix) -> Result<Vec<f32>> {
        Ok((0..x.rows).flat_map(|row| x.row(row)).copied().collect())
    }

    fn select(&self, x: &Matrix, rows: &[usize]) -> Result<Matrix> {
        Ok(Matrix::from_rows(rows.iter().map(|&row| x.row(row)), x.width))
    }

    fn add(&self, x: &mut Matrix, addend: &Matrix) -> Result<()> {
        x.data.iter_mut().zip(addend.data.iter()).for_each(|(x, addend)| *x += addend);
        Ok(())
    }

    fn normalize(&self, x: &Matrix, norm: &Norm<Self>) -> Result<Matrix> {
        let mut out = Matrix::new(x.rows, x.width, Buffer::scratch);
        self.for_blocks(x, &mut out, |block, out| {
            self.simd.run(
                #[inline(always)]
                || {
                    for (row, out) in block.chunks_exact(x.stride).zip(out.chunks_exact_mut(x.stride)) {
                        layer_norm(self.simd, &row[..x.width], norm, out);
                    }
                },
            );
        });
        Ok(out)
    }

    fn linear(&self, input: &Matrix, linear: &Linear<S>) -> Result<Matrix> {
        let mut out = Matrix::new(input.rows, linear.outputs, Buffer::scratch);
        self.multiply::<false>(input, linear, &mut out);
        Ok(out)
    }

    fn add_linear(&self, x: &mut Matrix, input: &Matrix, linear: &Linear<S>) -> Result<()> {
        self.multiply::<true>(input, linear, x);
        Ok(())
    }

    fn attention(&self, qkv: Matrix, attention: &Attention<Self>) -> Result<Matrix> {
        let size = qkv.width / (3 * attention.heads);
        let counts: Vec<usize> = attention.spans.iter().map(|span| span.queries(attention.only_read).len()).collect();
        let mut out = Matrix::new(counts.iter().sum(), attention.heads * size, Buffer::scratch);
        let mut rows = out.data.chunks_exact_mut(out.stride);
        let mut tasks = Vec::new();
        for (span, &count) in attention.spans.iter().zip(&counts) {
            let first = tasks.len();
            let head = |index| (Head { qkv: &qkv, attention, span, index, size }, Vec::with_capacity(count));
            tasks.extend((0..attention.heads).map(head));
            for row in rows.by_ref().take(count) {
                tasks[first..].iter_mut().zip(row.chunks_exact_mut(size)).for_each(|((_, out), part)| out.push(part));
            }
        }
        self.for_each(tasks, |(head, mut out)| {
            self.simd.run(
                #[inline(always)]
                || head.attend(self.simd, &mut out),
            );
        });
        Ok(out)
    }
}

#[inline(always)]
fn layer_norm<S: Simd>(simd: S, x: &[f32], norm: &Norm<Cpu<S>>, out: &mut [f32]) {
    let (mut sum, mut squares) = (simd.splat(0.0), simd.splat(0.0));
    for x in x.chunks_exact(S::LANES) {
        sum = simd.add(sum, simd.load(x));
    }
    let mean = simd.splat(simd.sum_lanes(sum) / x.len() as f32);
    for x in x.chunks_exact(S::LANES) {
        let centred = simd.sub(simd.load(x), mean);
        squares = simd.fma(centred, centred, squares);
    }
    let factor = simd.splat(1.0 / (simd.sum_lanes(squares) / x.len() as f32 + norm.epsilon).sqrt());
    let affine = norm.scale.row(0).chunks_exact(S::LANES).zip(norm.shift.row(0).chunks_exact(S::LANES));
    for ((x, out), (scale, shift)) in x.chunks_exact(S::LANES).zip(out.chunks_exact_mut(S::LANES)).zip(affine) {
        let unit = simd.mul(simd.sub(simd.load(x), mean), factor);
        simd.store(out, simd.fma(unit, simd.load(scale), simd.load(shift)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::Activation;

    struct Square<'a>(&'a [f32]);

    impl WithBackend for Square<'_> {
        type Output = f32;

        fn with<B: Backend>(self, backend: B) -> Result<f32> {
            let (weight, inputs) = (self.0.to_vec(), self.0.len());
            let linear =
                backend.prepare(LinearWeights { weight, bias: None, inputs, activation: Activation::Identity })?;
            Ok(backend.download(&backend.linear(&backend.upload(self.0, inputs)?, &linear)?)?[0])
        }
    }

    #[test]
    fn the_largest_possible_product_does_not_overflow() {
        let mut spike = vec![0.01; 64];
        spike[5] = -3000.0;
        for row in [vec![1.0; 2], vec![-7.0; 33], vec![1e-6; 4096], vec![1e9; 768], spike, vec![0.0; 16]] {
            let expected: f32 = row.iter().map(|x| x * x).sum();
            for kernel in Kernel::available().into_iter().filter(|&kernel| kernel != Kernel::Candle) {
                let actual = with_kernel(kernel, Threads::Calling, Square(&row)).unwrap();
                assert!((actual - expected).abs() <= 0.002 * expected, "{kernel}: {actual} should be {expected}");
            }
        }
    }
}
