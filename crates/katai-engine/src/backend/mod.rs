//! The coarse operations that the model is written in. A backend owns its buffers and kernels.

pub mod candle;
pub mod cpu;
pub mod gpu;

use std::ops::Range;

use crate::Result;

/// The GPU kernels know these by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    Identity,
    Relu,
    /// The exact form, with `erf`.
    Gelu,
    /// GELU of the first half of the outputs, times the second half.
    GeGlu,
}

pub struct LinearWeights {
    /// One row of `inputs` values for each output.
    pub weight: Vec<f32>,
    pub bias: Option<Vec<f32>>,
    pub inputs: usize,
    pub activation: Activation,
}

/// A layer norm. Its scale and shift are one row each.
pub struct Norm<B: Backend> {
    pub scale: B::Matrix,
    pub shift: B::Matrix,
    pub epsilon: f32,
}

/// Rotary positions, one row a position: `x * cos + (x with its halves swapped) * sin`.
pub struct Rope<B: Backend> {
    pub cos: B::Matrix,
    pub sin: B::Matrix,
}

/// One sequence of a flat batch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub rows: Range<usize>,
    /// The positions within it whose outputs are read.
    pub read: Vec<usize>,
}

impl Span {
    /// The positions that attention produces a row for.
    fn queries(&self, only_read: bool) -> Vec<usize> {
        if only_read { self.read.clone() } else { (0..self.rows.len()).collect() }
    }
}

pub struct Attention<'a, B: Backend> {
    pub heads: usize,
    pub spans: &'a [Span],
    /// Produce a row only for each position that is read.
    pub only_read: bool,
    /// How far away a key may be.
    pub window: Option<usize>,
    pub rope: Option<&'a Rope<B>>,
    /// Added to the scaled logits of a batch of one: a row for each head and query, a column for each key.
    pub bias: Option<&'a B::Matrix>,
}

/// Fills a slice with a table's values from a given one on.
pub type ReadTable<'a> = &'a (dyn Fn(usize, &mut [f32]) -> Result<()> + Sync);

pub trait Backend: Sized + Send + Sync + 'static {
    /// f32, except that what `linear` and `attention` return may be narrower and goes only into a product.
    type Matrix: Send + Sync;
    type Linear: Send + Sync;

    fn prepare(&self, weights: LinearWeights) -> Result<Self::Linear>;
    fn upload(&self, values: &[f32], width: usize) -> Result<Self::Matrix>;
    fn download(&self, x: &Self::Matrix) -> Result<Vec<f32>>;
    fn select(&self, x: &Self::Matrix, rows: &[usize]) -> Result<Self::Matrix>;
    fn add(&self, x: &mut Self::Matrix, addend: &Self::Matrix) -> Result<()>;
    fn normalize(&self, x: &Self::Matrix, norm: &Norm<Self>) -> Result<Self::Matrix>;
    fn linear(&self, input: &Self::Matrix, linear: &Self::Linear) -> Result<Self::Matrix>;
    /// Adds the output of a layer without an activation to `x`.
    fn add_linear(&self, x: &mut Self::Matrix, input: &Self::Matrix, linear: &Self::Linear) -> Result<()>;
    /// Each row of `qkv` holds every head's query, then every key, then every value.
    fn attention(&self, qkv: Self::Matrix, attention: &Attention<Self>) -> Result<Self::Matrix>;

    /// Uploads what is only ever selected from, or is part of a [`Norm`] or a [`Rope`].
    fn constant(&self, values: &[f32], width: usize) -> Result<Self::Matrix> {
        self.upload(values, width)
    }

    /// A large table to select from, if this backend gains enough from holding all of it.
    fn table(&self, _rows: usize, _width: usize, _read: ReadTable) -> Result<Option<Self::Matrix>> {
        Ok(None)
    }

    /// The two together, so that what passes between them may be narrow.
    fn normalized_linear(&self, x: &Self::Matrix, norm: &Norm<Self>, linear: &Self::Linear) -> Result<Self::Matrix> {
        self.linear(&self.normalize(x, norm)?, linear)
    }
}
