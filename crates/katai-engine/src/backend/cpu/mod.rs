//! The tuned CPU backend. Its kernels are written once over [`Simd`], and the instruction set is picked at run time.

mod attention;
mod buffer;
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
use self::simd::{Element, Simd};
use super::{Attention, Backend, LinearWeights, Norm};
use crate::{Error, Kernel, Precision, Result};

/// How much of its input a thread keeps in its level 2 cache while the weights stream past.
const BLOCK_BYTES: usize = 384 << 10;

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
        Kernel::Avx512Bf16 => x86::Avx512Bf16::detect().map(|simd| work.with(Cpu { simd, threads })),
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
        [Self::Avx512Bf16, Self::Avx512, Self::Avx2, Self::Neon, Self::Portable, Self::Candle]
            .into_iter()
            .filter(|&kernel| kernel == Self::Candle || with_kernel(kernel, Threads::Calling, Probe).is_ok())
            .collect()
    }

    pub(crate) fn fastest(precision: Precision) -> Self {
        let precise_enough = |kernel: &Self| precision == Precision::Auto || *kernel != Self::Avx512Bf16;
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
    fn for_blocks<I: Element<S>, O: Element<S>>(
        &self,
        input: &Matrix<I>,
        out: &mut Matrix<O>,
        work: impl Fn(&[I], &mut [O]) + Send + Sync,
    ) {
        let threads = if self.threads == Threads::All { rayon::current_num_threads() } else { 1 };
        let blocks = size_of_val(&*input.data).div_ceil(BLOCK_BYTES).next_multiple_of(threads);
        let rows = input.rows.div_ceil(blocks).next_multiple_of(TILE_ROWS);
        let tasks = input.data.chunks(rows * input.stride).zip(out.data.chunks_mut(rows * out.stride));
        self.for_each(tasks.collect(), |(input, out)| work(input, out));
    }

    fn normalized<E: Element<S>>(&self, x: &Matrix<f32>, norm: Option<&Norm<Self>>) -> Matrix<E> {
        let mut out = Matrix::new(x.rows, x.width, Buffer::scratch);
        self.for_blocks(x, &mut out, |block, out| {
            self.simd.run(
                #[inline(always)]
                || {
                    for (row, out) in block.chunks_exact(x.stride).zip(out.chunks_exact_mut(x.stride)) {
                        match norm {
                            Some(norm) => layer_norm(self.simd, &row[..x.width], norm, out),
                            None => convert(self.simd, row, out),
                        }
                    }
                },
            );
        });
        out
    }

    fn multiply<E: Element<S>, const ADD: bool>(&self, x: &Matrix<S::Element>, by: &Linear<S>, out: &mut Matrix<E>) {
        let stride = out.stride;
        self.for_blocks(x, out, |block, out| {
            self.simd.run(
                #[inline(always)]
                || by.apply::<E, ADD>(self.simd, (block, x.stride), (out, stride)),
            );
        });
    }
}

impl<S: Simd> Backend for Cpu<S> {
    type Stream = Matrix<f32>;
    type Rows = Matrix<S::Element>;
    type Linear = Linear<S>;

    fn prepare(&self, weights: LinearWeights) -> Result<Linear<S>> {
        Ok(self.simd.run(
            #[inline(always)]
            || Linear::pack(self.simd, &weights),
        ))
    }

    fn upload(&self, values: &[f32], width: usize) -> Result<Matrix<f32>> {
        Ok(Matrix::from_rows(values.chunks_exact(width), width))
    }

    fn download(&self, x: &Matrix<f32>) -> Result<Vec<f32>> {
        Ok((0..x.rows).flat_map(|row| x.row(row)).copied().collect())
    }

    fn select(&self, x: &Matrix<f32>, rows: &[usize]) -> Result<Matrix<f32>> {
        Ok(Matrix::from_rows(rows.iter().map(|&row| x.row(row)), x.width))
    }

    fn add(&self, x: &mut Matrix<f32>, addend: &Matrix<f32>) -> Result<()> {
        x.data.iter_mut().zip(addend.data.iter()).for_each(|(x, addend)| *x += addend);
        Ok(())
    }

    fn normalize(&self, x: &Matrix<f32>, norm: &Norm<Self>) -> Result<Matrix<f32>> {
        Ok(self.normalized(x, Some(norm)))
    }

    fn input(&self, x: &Matrix<f32>, norm: Option<&Norm<Self>>) -> Result<Self::Rows> {
        Ok(self.normalized(x, norm))
    }

    fn linear(&self, input: &Self::Rows, linear: &Linear<S>) -> Result<Self::Rows> {
        let mut out = Matrix::new(input.rows, linear.outputs, Buffer::scratch);
        self.multiply::<_, false>(input, linear, &mut out);
        Ok(out)
    }

    fn add_linear(&self, x: &mut Matrix<f32>, input: &Self::Rows, linear: &Linear<S>) -> Result<()> {
        self.multiply::<_, true>(input, linear, x);
        Ok(())
    }

    fn attention(&self, qkv: &Self::Rows, attention: &Attention<Self>) -> Result<Self::Rows> {
        let size = qkv.width / (3 * attention.heads);
        let counts: Vec<usize> = attention.spans.iter().map(|span| attention.queries(span).len()).collect();
        let mut out = Matrix::new(counts.iter().sum(), attention.heads * size, Buffer::scratch);
        let mut rows = out.data.chunks_exact_mut(out.stride);
        let mut tasks = Vec::new();
        for (span, &count) in attention.spans.iter().zip(&counts) {
            let first = tasks.len();
            let head = |index| (Head { qkv, attention, span, index, size }, Vec::with_capacity(count));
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
fn convert<S: Simd>(simd: S, from: &[impl Element<S>], to: &mut [impl Element<S>]) {
    for (from, to) in from.chunks_exact(S::LANES).zip(to.chunks_exact_mut(S::LANES)) {
        simd.store(to, simd.load(from));
    }
}

#[inline(always)]
fn layer_norm<S: Simd>(simd: S, x: &[f32], norm: &Norm<Cpu<S>>, out: &mut [impl Element<S>]) {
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
