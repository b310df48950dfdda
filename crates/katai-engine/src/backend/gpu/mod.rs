//! What the CUDA and wgpu backends share. Operations only note their launches on a tape, and `download` runs the tape
//! in one go. Sizes are rounded and buffers are reused in a fixed order, so tapes recur and their plans can be kept.

pub mod cuda;
mod launch;
mod memory;
mod tiles;
pub mod wgpu;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use half::f16;
use half::slice::HalfFloatSliceExt;
use rayon::prelude::*;

use self::launch::{Launch, Sizes, Step};
use self::memory::{Memory, Purpose, Slot};
use self::tiles::Tiling;
use super::{Activation, Attention, Backend, LinearWeights, Norm, ReadTable};
use crate::{Error, Result};

/// Kernels work on whole blocks of rows. The rows past a matrix's end hold noise that no real row ever reads.
const ROW_BLOCK: usize = 128;
/// Rows are padded with zeros to a multiple of this.
const COLUMN_BLOCK: usize = 16;
const PLANS_KEPT: usize = 256;
const TABLE_PIECE: usize = 1 << 18;

/// One GPU's memory and kernels.
pub trait Driver: Send + Sync + 'static {
    type Buffer: Send + Sync;
    /// A tape made ready to run, any number of times.
    type Plan: Send;
    /// Whether products take and give f16.
    const NARROW: bool;

    /// Lays out a weight for [`Step::Product`]. It has one row of `inputs` values for each output.
    fn arrange(weight: &[f32], inputs: usize) -> Vec<u8>;
    fn allocate(&self, bytes: usize) -> Result<Self::Buffer>;
    fn write(&self, buffer: &Self::Buffer, offset: usize, bytes: &[u8]) -> Result<()>;
    /// The buffers outlive the plan.
    fn plan(&self, tape: &[Launch], buffers: &[&Self::Buffer]) -> Result<Self::Plan>;
    /// Runs the plan, then reads the first `count` values of `result`.
    fn run(&self, plan: &mut Self::Plan, result: &Self::Buffer, count: usize) -> Result<Vec<f32>>;
}

pub struct Gpu<D: Driver> {
    state: Mutex<State<D>>,
    driver: Arc<D>,
}

struct State<D: Driver> {
    tape: Vec<Launch>,
    /// Every layer of a pass attends in one of a few ways.
    tilings: Vec<(Tiling, Slot<D>, u32)>,
    plans: HashMap<Vec<Launch>, D::Plan>,
    memory: Memory<D>,
}

pub struct Matrix<D: Driver> {
    slot: Slot<D>,
    rows: usize,
    width: usize,
    narrow: bool,
}

pub struct Linear<D: Driver> {
    weight: Slot<D>,
    bias: Slot<D>,
    has_bias: bool,
    activation: Activation,
    /// The width of the product, which for GeGLU is two padded halves.
    product_width: usize,
    outputs: usize,
}

impl<D: Driver> Matrix<D> {
    fn stride(&self) -> usize {
        self.width.next_multiple_of(COLUMN_BLOCK)
    }

    fn padded_bytes(rows: usize, width: usize, narrow: bool) -> usize {
        rows.next_multiple_of(ROW_BLOCK) * width.next_multiple_of(COLUMN_BLOCK) * if narrow { 2 } else { 4 }
    }

    /// A launch that writes this matrix from `input`.
    fn launch(&self, step: Step, input: &Self) -> Launch {
        let sizes = Sizes {
            rows: self.rows.next_multiple_of(ROW_BLOCK) as u32,
            width: self.stride() as u32,
            depth: input.stride() as u32,
            setting: 0,
            narrow_in: input.narrow.into(),
            narrow_out: self.narrow.into(),
        };
        Launch { step, out: self.slot.id, inputs: [Some(input.slot.id), None, None], indices: None, sizes }
    }
}

fn pad_rows(values: &[f32], width: usize) -> Vec<f32> {
    let stride = width.next_multiple_of(COLUMN_BLOCK);
    let mut padded = vec![0.0; values.len() / width * stride];
    padded.chunks_mut(stride).zip(values.chunks(width)).for_each(|(out, row)| out[..width].copy_from_slice(row));
    padded
}

fn narrowed(values: &[f32]) -> Vec<u8> {
    let mut halves = vec![f16::ZERO; values.len()];
    halves.convert_from_f32_slice(values);
    bytemuck::cast_slice(&halves).into()
}

impl<D: Driver> Gpu<D> {
    pub fn new(driver: Arc<D>) -> Self {
        let state = State { tape: Vec::new(), tilings: Vec::new(), plans: HashMap::new(), memory: Memory::default() };
        Self { state: Mutex::new(state), driver }
    }

    fn state(&self) -> MutexGuard<'_, State<D>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn record(&self, launch: Launch) {
        self.state().tape.push(launch);
    }

    fn acquire(&self, purpose: Purpose, bytes: usize) -> Result<Slot<D>> {
        let mut state = self.state();
        state.memory.acquire(&self.driver, purpose, bytes).inspect_err(|_| drop(state.end_pass()))
    }

    fn filled(&self, purpose: Purpose, room: usize, bytes: &[u8]) -> Result<Slot<D>> {
        let slot = self.acquire(purpose, room.max(bytes.len()))?;
        self.driver.write(&slot.buffer, 0, bytes).map(|()| slot)
    }

    fn scratch(&self, rows: usize, width: usize, narrow: bool) -> Result<Matrix<D>> {
        let slot = self.acquire(Purpose::Scratch, Matrix::<D>::padded_bytes(rows, width, narrow))?;
        Ok(Matrix { slot, rows, width, narrow })
    }

    fn gather(&self, x: &Matrix<D>, rows: &[usize], narrow: bool) -> Result<Matrix<D>> {
        let mut indices: Vec<u32> = rows.iter().map(|&row| row as u32).collect();
        indices.resize(rows.len().next_multiple_of(ROW_BLOCK), 0);
        let indices = self.filled(Purpose::Input, 0, bytemuck::cast_slice(&indices))?;
        let out = self.scratch(rows.len(), x.width, narrow)?;
        self.record(Launch { indices: Some(indices.id), ..out.launch(Step::Select, x) });
        Ok(out)
    }

    fn norm(&self, x: &Matrix<D>, norm: &Norm<Self>, narrow: bool) -> Result<Matrix<D>> {
        let out = self.scratch(x.rows, x.width, narrow)?;
        self.record(out.launch(Step::Norm, x).and(&[norm.scale.slot.id, norm.shift.slot.id], norm.epsilon.to_bits()));
        Ok(out)
    }

    fn product(&self, step: Step, out: &Matrix<D>, input: &Matrix<D>, linear: &Linear<D>) -> Result<()> {
        if D::NARROW && !input.narrow {
            return self.product(step, out, &self.gather(input, &Vec::from_iter(0..input.rows), true)?, linear);
        }
        self.record(out.launch(step, input).and(&[linear.weight.id], 0));
        Ok(())
    }

    /// The tiling's indices on the GPU, and how many tiles it has.
    fn tiled(&self, tiling: Tiling) -> Result<(usize, u32)> {
        if let Some((_, slot, tiles)) = self.state().tilings.iter().find(|(known, ..)| *known == tiling) {
            return Ok((slot.id, *tiles));
        }
        let (indices, tiles) = tiling.indices();
        let slot = self.filled(Purpose::Input, 0, bytemuck::cast_slice(&indices))?;
        let id = slot.id;
        self.state().tilings.push((tiling, slot, tiles));
        Ok((id, tiles))
    }
}

impl<D: Driver> State<D> {
    fn end_pass(&mut self) -> Vec<Launch> {
        self.tilings.clear();
        self.memory.release_inputs();
        std::mem::take(&mut self.tape)
    }
}

impl<D: Driver> Backend for Gpu<D> {
    type Matrix = Matrix<D>;
    type Linear = Linear<D>;

    fn prepare(&self, weights: LinearWeights) -> Result<Linear<D>> {
        let LinearWeights { weight, bias, inputs, activation } = weights;
        let halves = if activation == Activation::GeGlu { 2 } else { 1 };
        let (outputs, depth) = (weight.len() / inputs / halves, inputs.next_multiple_of(COLUMN_BLOCK));
        let stride = outputs.next_multiple_of(COLUMN_BLOCK);
        let mut padded = Vec::with_capacity(halves * stride * depth);
        for half in weight.chunks(outputs * inputs) {
            padded.extend(pad_rows(half, inputs));
            padded.resize(padded.len().next_multiple_of(stride * depth), 0.0);
        }
        let has_bias = bias.is_some();
        let bias = pad_rows(&bias.unwrap_or_else(|| vec![0.0; halves * outputs]), outputs);
        Ok(Linear {
            weight: self.filled(Purpose::Constant, 0, &D::arrange(&padded, depth))?,
            bias: self.filled(Purpose::Constant, 0, bytemuck::cast_slice(&bias))?,
            has_bias,
            activation,
            product_width: halves * stride,
            outputs,
        })
    }

    fn constant(&self, values: &[f32], width: usize) -> Result<Matrix<D>> {
        let slot = self.filled(Purpose::Constant, 0, bytemuck::cast_slice(&pad_rows(values, width)))?;
        Ok(Matrix { slot, rows: values.len() / width, width, narrow: false })
    }

    /// Only at f16: at f32 it would be most of the model's memory, and the passes are slow enough to hide a lookup.
    fn table(&self, rows: usize, width: usize, read: ReadTable) -> Result<Option<Matrix<D>>> {
        if !D::NARROW {
            return Ok(None);
        }
        let slot = self.acquire(Purpose::Constant, 2 * rows * width)?;
        (0..rows * width).into_par_iter().step_by(TABLE_PIECE).try_for_each(|start| {
            let mut piece = vec![0.0; TABLE_PIECE.min(rows * width - start)];
            read(start, &mut piece)?;
            self.driver.write(&slot.buffer, 2 * start, &narrowed(&piece))
        })?;
        Ok(Some(Matrix { slot, rows, width, narrow: true }))
    }

    fn upload(&self, values: &[f32], width: usize) -> Result<Matrix<D>> {
        let rows = values.len() / width;
        let room = Matrix::<D>::padded_bytes(rows, width, false);
        let slot = self.filled(Purpose::Input, room, bytemuck::cast_slice(&pad_rows(values, width)))?;
        Ok(Matrix { slot, rows, width, narrow: false })
    }

    fn download(&self, x: &Matrix<D>) -> Result<Vec<f32>> {
        let mut state = self.state();
        let tape = state.end_pass();
        let mut plan = match state.plans.remove(&tape) {
            Some(plan) => plan,
            None => self.driver.plan(&tape, &state.memory.buffers())?,
        };
        let values = self.driver.run(&mut plan, &x.slot.buffer, x.rows * x.stride())?;
        if state.plans.len() == PLANS_KEPT {
            state.plans.clear();
        }
        state.plans.insert(tape, plan);
        Ok(values.chunks(x.stride()).flat_map(|row| &row[..x.width]).copied().collect())
    }

    fn select(&self, x: &Matrix<D>, rows: &[usize]) -> Result<Matrix<D>> {
        self.gather(x, rows, false)
    }

    fn add(&self, x: &mut Matrix<D>, addend: &Matrix<D>) -> Result<()> {
        self.record(x.launch(Step::Add, addend));
        Ok(())
    }

    fn normalize(&self, x: &Matrix<D>, norm: &Norm<Self>) -> Result<Matrix<D>> {
        self.norm(x, norm, false)
    }

    fn normalized_linear(&self, x: &Matrix<D>, norm: &Norm<Self>, linear: &Linear<D>) -> Result<Matrix<D>> {
        self.linear(&self.norm(x, norm, D::NARROW)?, linear)
    }

    fn linear(&self, input: &Matrix<D>, linear: &Linear<D>) -> Result<Matrix<D>> {
        let product = self.scratch(input.rows, linear.product_width, D::NARROW)?;
        self.product(Step::Product, &product, input, linear)?;
        if linear.activation == Activation::Identity && !linear.has_bias {
            return Ok(Matrix { width: linear.outputs, ..product });
        }
        let out = self.scratch(input.rows, linear.outputs, D::NARROW)?;
        self.record(out.launch(Step::Activate, &product).and(&[linear.bias.id], linear.activation as u32));
        Ok(out)
    }

    fn add_linear(&self, x: &mut Matrix<D>, input: &Matrix<D>, linear: &Linear<D>) -> Result<()> {
        self.product(Step::AddProduct, x, input, linear)?;
        if linear.has_bias {
            let each_row = x.launch(Step::Add, x);
            let sizes = Sizes { depth: 0, ..each_row.sizes };
            self.record(Launch { inputs: [Some(linear.bias.id), None, None], sizes, ..each_row });
        }
        Ok(())
    }

    fn attention(&self, qkv: Matrix<D>, attention: &Attention<Self>) -> Result<Matrix<D>> {
        let size = qkv.width / (3 * attention.heads);
        let step = match (size, attention.bias) {
            (32, None) => Step::Attend32,
            (64, None) => Step::Attend64,
            _ => return Err(Error::Compute("GPU attention takes heads 32 or 64 wide, and no bias".into())),
        };
        let Attention { spans, only_read, window, .. } = *attention;
        let tiling = |only_read| Tiling { spans: spans.into(), only_read, window };
        if let Some(rope) = attention.rope {
            let (positions, _) = self.tiled(tiling(false))?;
            let rotate = qkv.launch(Step::Rotate, &rope.cos).and(&[rope.sin.slot.id], 0);
            self.record(Launch { indices: Some(positions), ..rotate });
        }
        let rows = if only_read { spans.iter().map(|span| span.read.len()).sum() } else { qkv.rows };
        let (indices, tiles) = self.tiled(tiling(only_read))?;
        let out = self.scratch(rows, qkv.width / 3, D::NARROW)?;
        self.record(Launch { indices: Some(indices), ..out.launch(step, &qkv).and(&[], tiles) });
        Ok(out)
    }
}
