//! The model in candle's own operations: for Metal, for CUDA at f32, and as the reference for the other backends.

use candle_core::{D, DType, Tensor};
use candle_nn::ops::{layer_norm, softmax_last_dim};

use super::{Activation, Attention, Backend, LinearWeights, Norm, Span};
use crate::{Device, Error, Precision, Result};

#[derive(Clone)]
pub struct Candle {
    device: candle_core::Device,
    products: DType,
}

pub struct Linear {
    weight: Tensor,
    bias: Option<Tensor>,
    activation: Activation,
}

impl Candle {
    pub fn on_cpu() -> Self {
        Self { device: candle_core::Device::Cpu, products: DType::F32 }
    }

    pub fn on_cuda() -> Result<Self, String> {
        if !cfg!(feature = "cuda") {
            return Err("at f32 it needs a build with `--features cuda`; `--device wgpu` is f32 in any build".into());
        }
        Ok(Self { device: candle_core::Device::new_cuda(0).map_err(|error| error.to_string())?, products: DType::F32 })
    }

    pub fn on_metal(precision: Precision) -> Result<Self, String> {
        if !cfg!(target_os = "macos") {
            return Err("only macOS has it".into());
        }
        Ok(Self {
            device: candle_core::Device::new_metal(0).map_err(|error| error.to_string())?,
            products: if precision == Precision::F32 { DType::F32 } else { DType::F16 },
        })
    }

    pub fn device(&self) -> Device {
        match self.device {
            candle_core::Device::Cpu => Device::Cpu,
            candle_core::Device::Cuda(_) => Device::Cuda,
            candle_core::Device::Metal(_) => Device::Metal,
        }
    }

    fn indices(&self, rows: &[usize]) -> candle_core::Result<Tensor> {
        Tensor::from_iter(rows.iter().map(|&row| row as u32), &self.device)
    }

    fn attend(&self, qkv: &Tensor, span: &Span, attention: &Attention<Self>) -> candle_core::Result<Tensor> {
        let (length, heads) = (span.rows.len(), attention.heads);
        let size = qkv.dim(1)? / (3 * heads);
        let parts = qkv.narrow(0, span.rows.start, length)?.reshape((length, 3, heads, size))?.permute((1, 2, 0, 3))?;
        let rotated = |x: Tensor| {
            let Some(rope) = attention.rope else { return x.contiguous() };
            let table = |rows: &Tensor| rows.narrow(0, 0, length)?.to_dtype(self.products);
            let swapped = x.roll(size as i32 / 2, 2)?;
            x.broadcast_mul(&table(&rope.cos)?)? + swapped.broadcast_mul(&table(&rope.sin)?)?
        };
        let positions = self.indices(&span.queries(attention.only_read))?;
        let queries = (rotated(parts.get(0)?)?.index_select(&positions, 1)? / (size as f64).sqrt())?;
        let mut logits = queries.matmul(&rotated(parts.get(1)?)?.t()?)?.to_dtype(DType::F32)?;
        if let Some(bias) = attention.bias {
            logits = (logits + bias.reshape((heads, length, length))?.index_select(&positions, 1)?)?;
        }
        if let Some(window) = attention.window {
            let keys = Tensor::arange(0.0, length as f32, &self.device)?;
            let distance = positions.to_dtype(DType::F32)?.unsqueeze(1)?.broadcast_sub(&keys)?.abs()?;
            logits = logits.broadcast_add(&distance.le(window as f32)?.to_dtype(DType::F32)?.log()?)?;
        }
        let weights = softmax_last_dim(&logits)?.to_dtype(self.products)?;
        weights.matmul(&parts.get(2)?.contiguous()?)?.transpose(0, 1)?.flatten_from(1)
    }
}

impl Backend for Candle {
    type Matrix = Tensor;
    type Linear = Linear;

    fn prepare(&self, weights: LinearWeights) -> Result<Linear> {
        let upload = |values: &[f32], width| Ok::<_, Error>(self.upload(values, width)?.to_dtype(self.products)?);
        Ok(Linear {
            weight: upload(&weights.weight, weights.inputs)?,
            bias: weights.bias.map(|bias| upload(&bias, bias.len())).transpose()?,
            activation: weights.activation,
        })
    }

    fn upload(&self, values: &[f32], width: usize) -> Result<Tensor> {
        Ok(Tensor::from_slice(values, (values.len() / width, width), &self.device)?)
    }

    fn download(&self, x: &Tensor) -> Result<Vec<f32>> {
        Ok(x.flatten_all()?.to_vec1()?)
    }

    fn select(&self, x: &Tensor, rows: &[usize]) -> Result<Tensor> {
        Ok(x.index_select(&self.indices(rows)?, 0)?)
    }

    fn add(&self, x: &mut Tensor, addend: &Tensor) -> Result<()> {
        *x = x.add(addend)?;
        Ok(())
    }

    fn normalize(&self, x: &Tensor, norm: &Norm<Self>) -> Result<Tensor> {
        Ok(layer_norm(x, &norm.scale.get(0)?, &norm.shift.get(0)?, norm.epsilon)?)
    }

    fn linear(&self, input: &Tensor, linear: &Linear) -> Result<Tensor> {
        let mut y = input.to_dtype(self.products)?.matmul(&linear.weight.t()?)?;
        if let Some(bias) = &linear.bias {
            y = y.broadcast_add(bias)?;
        }
        Ok(match linear.activation {
            Activation::Identity => y,
            Activation::Relu => y.relu()?,
            Activation::Gelu => y.gelu_erf()?,
            Activation::GeGlu => {
                let halves = y.chunk(2, D::Minus1)?;
                halves[0].gelu_erf()?.mul(&halves[1])?
            }
        })
    }

    fn add_linear(&self, x: &mut Tensor, input: &Tensor, linear: &Linear) -> Result<()> {
        self.add(x, &self.linear(input, linear)?.to_dtype(DType::F32)?)
    }

    fn attention(&self, qkv: Tensor, attention: &Attention<Self>) -> Result<Tensor> {
        let outputs = attention.spans.iter().map(|span| self.attend(&qkv, span, attention));
        Ok(Tensor::cat(&outputs.collect::<candle_core::Result<Vec<_>>>()?, 0)?)
    }
}
