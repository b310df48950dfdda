//! A stack of head layers on its own, over rows and attention biases that the caller computes.

use safetensors::SafeTensors;

use super::Weights;
use super::layer::{Loader, check_heads};
use crate::backend::cpu::{Threads, WithBackend, with_kernel};
use crate::backend::{Attention, Backend, Span};
use crate::{Error, Kernel, Precision, Result};

type Forward = Box<dyn Fn(&[f32], &[f32]) -> Result<Vec<f32>> + Send + Sync>;

/// Runs at f32 on the calling thread.
pub struct HeadStack {
    forward: Forward,
    width: usize,
    heads: usize,
}

impl HeadStack {
    pub fn load(tensors: &SafeTensors, layers: usize, heads: usize) -> Result<Self> {
        let width = tensors.rows("head.layers.0.norm1.weight")?;
        check_heads(width, heads)?;
        let recipe = Recipe { weights: tensors, width, layers, heads };
        Ok(Self { forward: with_kernel(Kernel::fastest(Precision::F32), Threads::Calling, recipe)?, width, heads })
    }

    /// `rows` and the result are n x width. `bias` is heads x n x n, added to each layer's scaled attention logits.
    pub fn forward(&self, rows: &[f32], bias: &[f32]) -> Result<Vec<f32>> {
        let count = rows.len() / self.width;
        if count == 0 || rows.len() != count * self.width || bias.len() != self.heads * count * count {
            let (values, biases, Self { width, heads, .. }) = (rows.len(), bias.len(), self);
            return Err(Error::Compute(format!("{values} values and {biases} biases misfit {heads} heads in {width}")));
        }
        (self.forward)(rows, bias)
    }
}

struct Recipe<'a> {
    weights: &'a dyn Weights,
    width: usize,
    layers: usize,
    heads: usize,
}

impl WithBackend for Recipe<'_> {
    type Output = Forward;

    fn with<B: Backend>(self, backend: B) -> Result<Forward> {
        let Self { weights, width, layers, heads } = self;
        let loader = Loader { backend: &backend, weights, width };
        let layers = (0..layers).map(|index| loader.head_layer(index)).collect::<Result<Vec<_>>>()?;
        Ok(Box::new(move |rows, bias| {
            let count = rows.len() / width;
            let (spans, bias) = (&[Span { rows: 0..count, read: Vec::new() }], backend.upload(bias, count)?);
            let attention = Attention { heads, spans, only_read: false, window: None, rope: None, bias: Some(&bias) };
            let x = backend.upload(rows, width)?;
            backend.download(&layers.iter().try_fold(x, |x, layer| layer.forward(&backend, x, &attention))?)
        }))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use safetensors::Dtype;
    use safetensors::tensor::TensorView;

    use super::*;
    use crate::backend::candle::Candle;

    fn noise(rng: &mut fastrand::Rng, count: usize, size: f32) -> Vec<f32> {
        (0..count).map(|_| (2.0 * rng.f32() - 1.0) * size).collect()
    }

    fn two_layers(rng: &mut fastrand::Rng, width: usize, hidden: usize) -> Vec<u8> {
        let parts = [
            ("self_attn.in_proj_", vec![3 * width, width]),
            ("self_attn.out_proj.", vec![width, width]),
            ("linear1.", vec![hidden, width]),
            ("linear2.", vec![width, hidden]),
            ("norm1.", vec![width]),
            ("norm2.", vec![width]),
        ];
        let mut tensors = HashMap::new();
        for (layer, (part, shape)) in (0..2).flat_map(|layer| parts.iter().map(move |part| (layer, part))) {
            for (kind, shape) in [("weight", &shape[..]), ("bias", &shape[..1])] {
                let values = noise(rng, shape.iter().product(), if shape.len() == 1 { 1.0 } else { 0.15 });
                tensors.insert(format!("head.layers.{layer}.{part}{kind}"), (shape, values));
            }
        }
        let views = tensors.iter().map(|(name, (shape, values))| {
            (name, TensorView::new(Dtype::F32, shape.to_vec(), bytemuck::cast_slice(values)).unwrap())
        });
        safetensors::serialize(views, None).unwrap()
    }

    #[test]
    fn every_kernel_agrees_with_candle_at_any_shape() {
        let mut rng = fastrand::Rng::with_seed(8);
        for (heads, size, hidden, count) in [(1, 16, 1, 1), (3, 16, 37, 7), (2, 48, 130, 65), (1, 80, 64, 100)] {
            let width = heads * size;
            let bytes = two_layers(&mut rng, width, hidden);
            let tensors = SafeTensors::deserialize(&bytes).unwrap();
            let (rows, mut bias) = (noise(&mut rng, count * width, 2.0), noise(&mut rng, heads * count * count, 4.0));
            bias.iter_mut().skip(1).step_by(3).for_each(|bias| *bias = f32::NEG_INFINITY);
            let recipe = || Recipe { weights: &tensors, width, layers: 2, heads };
            let expected = recipe().with(Candle::on_cpu()).unwrap()(&rows, &bias).unwrap();
            let check = |actual: Vec<f32>, tolerance: f32, context: &str| {
                assert_eq!(actual.len(), rows.len());
                let close =
                    actual.iter().zip(&expected).all(|(actual, expected)| (actual - expected).abs() < tolerance);
                assert!(close, "{context} at {heads} heads of {size}");
            };
            let stack = HeadStack::load(&tensors, 2, heads).unwrap();
            check(stack.forward(&rows, &bias).unwrap(), 1e-4, "the stack");
            assert!(stack.forward(&rows, &bias[1..]).is_err());
            for kernel in Kernel::available().into_iter().filter(|&kernel| kernel != Kernel::Candle) {
                let forward = with_kernel(kernel, Threads::All, recipe()).unwrap();
                let tolerance = if kernel.is_f32() { 1e-4 } else { 0.01 };
                check(forward(&rows, &bias).unwrap(), tolerance, &kernel.to_string());
            }
        }
    }
}
