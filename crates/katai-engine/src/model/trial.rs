//! A short run of one layer of a model's shape, on made-up weights, for comparing backends.

use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::time::{Duration, Instant};

use safetensors::Dtype;

use super::layer::Loader;
use super::{Architecture, Weights, rope};
use crate::Result;
use crate::backend::cpu::WithBackend;
use crate::backend::{Attention, Backend, Span};

const ROWS: usize = 256;
const LAYERS: usize = 3;
/// The first runs compile kernels and wake the GPU.
const RUNS: usize = 4;
/// Well above 16-bit rounding, and well below any mistake.
const TOLERANCE: f32 = 0.02;

pub struct Trial<'a>(pub &'a Architecture);

pub struct Outcome {
    pub time: Duration,
    values: Vec<f32>,
}

impl Outcome {
    pub fn beats(&self, reference: &Self) -> bool {
        let agrees = self.values.iter().zip(&reference.values).all(|(ours, theirs)| (ours - theirs).abs() < TOLERANCE);
        agrees && self.time < reference.time
    }
}

impl WithBackend for Trial<'_> {
    type Output = Outcome;

    fn with<B: Backend>(self, backend: B) -> Result<Outcome> {
        let Architecture { width, heads, feed_forward, epsilon, window, sliding_rope_base, .. } = *self.0;
        let loader = Loader { backend: &backend, weights: &Noise, width };
        let layer = loader.encoder_layer(1, feed_forward, epsilon)?;
        let rope = rope(&backend, &Architecture { max_length: ROWS, ..self.0.clone() }, sliding_rope_base)?;
        let spans = &[0..ROWS / 3, ROWS / 3..ROWS].map(|rows| Span { rows, read: Vec::new() });
        let attention =
            Attention { heads, spans, only_read: false, window: Some(window), rope: Some(&rope), bias: None };
        let input = noise(ROWS * width, 1.0);
        let mut best = Outcome { time: Duration::MAX, values: Vec::new() };
        for _ in 0..RUNS {
            let started = Instant::now();
            let x =
                (0..LAYERS).try_fold(backend.upload(&input, width)?, |x, _| layer.forward(&backend, x, &attention))?;
            best = Outcome { values: backend.download(&x)?, time: best.time.min(started.elapsed()) };
        }
        Ok(best)
    }
}

/// Has every tensor, in whatever shape is asked for.
struct Noise;

impl Weights for Noise {
    fn layout(&self, _: &str) -> Option<(Dtype, Vec<usize>)> {
        None
    }

    fn bytes(&self, _: &str, _: Range<usize>) -> io::Result<Cow<'_, [u8]>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn tensor(&self, _: &str, shape: &[usize]) -> Result<Vec<f32>> {
        Ok(match *shape {
            [outputs, inputs] => noise(outputs * inputs, (2.0 / inputs as f32).sqrt()),
            _ => vec![1.0; shape.iter().product()],
        })
    }
}

fn noise(count: usize, size: f32) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(count as u64);
    (0..count).map(|_| (2.0 * rng.f32() - 1.0) * size).collect()
}
