//! The pre-norm transformer layer that the encoder and the head both are, and how each names its tensors.

use super::Weights;
use crate::backend::{Activation, Attention, Backend, LinearWeights, Norm};
use crate::{Error, Result};

/// PyTorch's default, which the head and the scorer keep.
const HEAD_EPSILON: f32 = 1e-5;

pub struct Layer<B: Backend> {
    attention_norm: Option<Norm<B>>,
    qkv: B::Linear,
    attention_out: B::Linear,
    feed_forward_norm: Norm<B>,
    up: B::Linear,
    down: B::Linear,
}

impl<B: Backend> Layer<B> {
    /// With `attention.only_read`, the result has only the rows that are read.
    pub fn forward(&self, backend: &B, mut x: B::Matrix, attention: &Attention<B>) -> Result<B::Matrix> {
        let qkv = match &self.attention_norm {
            Some(norm) => backend.normalized_linear(&x, norm, &self.qkv)?,
            None => backend.linear(&x, &self.qkv)?,
        };
        if attention.only_read {
            let read = attention.spans.iter().flat_map(|span| span.read.iter().map(|at| span.rows.start + at));
            x = backend.select(&x, &read.collect::<Vec<_>>())?;
        }
        backend.add_linear(&mut x, &backend.attention(qkv, attention)?, &self.attention_out)?;
        let hidden = backend.normalized_linear(&x, &self.feed_forward_norm, &self.up)?;
        backend.add_linear(&mut x, &hidden, &self.down)?;
        Ok(x)
    }
}

pub fn check_heads(width: usize, heads: usize) -> Result<()> {
    if width > 0 && width.is_multiple_of(heads.saturating_mul(16)) {
        return Ok(());
    }
    Err(Error::Weights(format!(
        "{heads} heads in a width of {width} are unsupported: a head must be a multiple of 16 wide"
    )))
}

/// Reads the parts of a model `width` wide into a backend.
pub struct Loader<'a, B> {
    pub backend: &'a B,
    pub weights: &'a dyn Weights,
    pub width: usize,
}

impl<B: Backend> Loader<'_, B> {
    pub fn encoder_layer(&self, index: usize, hidden: usize, epsilon: f32) -> Result<Layer<B>> {
        let (d, name) = (self.width, |part: &str| format!("encoder.layers.{index}.{part}."));
        Ok(Layer {
            // The embeddings have just been normalised.
            attention_norm: (index > 0).then(|| self.encoder_norm(&name("attn_norm"), epsilon)).transpose()?,
            qkv: self.linear(&name("attn.Wqkv"), [3 * d, d], None, Activation::Identity)?,
            attention_out: self.linear(&name("attn.Wo"), [d, d], None, Activation::Identity)?,
            feed_forward_norm: self.encoder_norm(&name("mlp_norm"), epsilon)?,
            up: self.linear(&name("mlp.Wi"), [2 * hidden, d], None, Activation::GeGlu)?,
            down: self.linear(&name("mlp.Wo"), [d, hidden], None, Activation::Identity)?,
        })
    }

    pub fn head_layer(&self, index: usize) -> Result<Layer<B>> {
        let (d, name) = (self.width, |part: &str| format!("head.layers.{index}.{part}"));
        let hidden = self.weights.rows(&name("linear1.weight"))?;
        Ok(Layer {
            attention_norm: Some(self.head_norm(&name("norm1."))?),
            qkv: self.head_linear(&name("self_attn.in_proj_"), [3 * d, d], Activation::Identity)?,
            attention_out: self.head_linear(&name("self_attn.out_proj."), [d, d], Activation::Identity)?,
            feed_forward_norm: self.head_norm(&name("norm2."))?,
            up: self.head_linear(&name("linear1."), [hidden, d], Activation::Relu)?,
            down: self.head_linear(&name("linear2."), [d, hidden], Activation::Identity)?,
        })
    }

    pub fn encoder_norm(&self, prefix: &str, epsilon: f32) -> Result<Norm<B>> {
        let scale = self.matrix(&format!("{prefix}weight"), &[self.width])?;
        Ok(Norm { scale, shift: self.backend.constant(&vec![0.0; self.width], self.width)?, epsilon })
    }

    pub fn head_norm(&self, prefix: &str) -> Result<Norm<B>> {
        let shift = self.matrix(&format!("{prefix}bias"), &[self.width])?;
        Ok(Norm { shift, ..self.encoder_norm(prefix, HEAD_EPSILON)? })
    }

    pub fn head_linear(&self, prefix: &str, shape: [usize; 2], activation: Activation) -> Result<B::Linear> {
        self.linear(prefix, shape, Some(self.weights.tensor(&format!("{prefix}bias"), &shape[..1])?), activation)
    }

    pub fn matrix(&self, name: &str, shape: &[usize]) -> Result<B::Matrix> {
        self.backend.constant(&self.weights.tensor(name, shape)?, self.width)
    }

    fn linear(&self, prefix: &str, shape: [usize; 2], bias: Option<Vec<f32>>, then: Activation) -> Result<B::Linear> {
        let weight = self.weights.tensor(&format!("{prefix}weight"), &shape)?;
        self.backend.prepare(LinearWeights { weight, bias, inputs: shape[1], activation: then })
    }
}
