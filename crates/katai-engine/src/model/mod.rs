//! The one definition of a Laya model: a ModernBERT encoder, a head, and a scorer that reads each option's marker.

mod head_stack;
mod layer;
mod trial;
mod weights;

use indexmap::IndexSet;
use rayon::prelude::*;
use safetensors::Dtype;

pub use self::head_stack::HeadStack;
pub use self::layer::check_heads;
use self::layer::{Layer, Loader};
pub use self::trial::Trial;
pub use self::weights::{Weights, WeightsFile};
use crate::Result;
use crate::backend::{Activation, Attention, Backend, Norm, Rope, Span};

const EMBEDDINGS: &str = "encoder.embeddings.tok_embeddings.weight";
const QUESTION_TYPES: usize = 3;

#[derive(Clone, Debug)]
pub struct Architecture {
    pub vocabulary: usize,
    pub width: usize,
    pub heads: usize,
    pub feed_forward: usize,
    pub epsilon: f32,
    /// For each encoder layer, whether it sees only `window` positions each way.
    pub sliding: Vec<bool>,
    pub window: usize,
    pub full_rope_base: f32,
    pub sliding_rope_base: f32,
    pub head_layers: usize,
    pub max_length: usize,
}

impl Architecture {
    /// The head takes no figure from the encoder: its heads are always 64 wide, or one if the model is narrower.
    pub fn heads_in_head(&self) -> usize {
        (self.width / 64).max(1)
    }
}

/// Sequences end to end, with no padding.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub ids: Vec<u32>,
    /// Each token's question type.
    pub types: Vec<usize>,
    pub spans: Vec<Span>,
}

impl Batch {
    pub fn push(&mut self, ids: &[u32], question_type: usize, markers: &[usize]) {
        self.spans.push(Span { rows: self.ids.len()..self.ids.len() + ids.len(), read: markers.into() });
        self.ids.extend(ids);
        self.types.resize(self.ids.len(), question_type);
    }

    pub fn append(&mut self, other: &Self) {
        for span in &other.spans {
            self.push(&other.ids[span.rows.clone()], other.types[span.rows.start], &span.read);
        }
    }

    pub fn markers(&self) -> usize {
        self.spans.iter().map(|span| span.read.len()).sum()
    }
}

pub struct Model<B: Backend> {
    architecture: Architecture,
    weights: WeightsFile,
    embedding_type: Dtype,
    /// Without it, each pass reads its own tokens' rows from the file.
    embeddings: Option<B::Matrix>,
    embedding_norm: Norm<B>,
    full_rope: Rope<B>,
    sliding_rope: Rope<B>,
    encoder: Vec<Layer<B>>,
    final_norm: Norm<B>,
    type_embeddings: B::Matrix,
    head: Vec<Layer<B>>,
    scorer_norm: Norm<B>,
    scorer_hidden: B::Linear,
    scorer_out: B::Linear,
    backend: B,
}

impl<B: Backend> Model<B> {
    pub fn load(backend: B, architecture: Architecture, weights: WeightsFile) -> Result<Self> {
        let Architecture { vocabulary, width, feed_forward, epsilon, .. } = architecture;
        let embedding_type = weights.check(EMBEDDINGS, &[vocabulary, width])?;
        let loader = Loader { backend: &backend, weights: &weights, width };
        let encoder = (0..architecture.sliding.len()).into_par_iter();
        let head = (0..architecture.head_layers).into_par_iter();
        Ok(Self {
            embedding_type,
            embeddings: backend
                .table(vocabulary, width, &|at, out| weights.read(EMBEDDINGS, embedding_type, at, out))?,
            embedding_norm: loader.encoder_norm("encoder.embeddings.norm.", epsilon)?,
            full_rope: rope(&backend, &architecture, architecture.full_rope_base)?,
            sliding_rope: rope(&backend, &architecture, architecture.sliding_rope_base)?,
            encoder: encoder.map(|index| loader.encoder_layer(index, feed_forward, epsilon)).collect::<Result<_>>()?,
            final_norm: loader.encoder_norm("encoder.final_norm.", epsilon)?,
            type_embeddings: loader.matrix("type_emb.weight", &[QUESTION_TYPES, width])?,
            head: head.map(|index| loader.head_layer(index)).collect::<Result<_>>()?,
            scorer_norm: loader.head_norm("scorer.0.")?,
            scorer_hidden: loader.head_linear("scorer.1.", [width, width], Activation::Gelu)?,
            scorer_out: loader.head_linear("scorer.3.", [1, width], Activation::Identity)?,
            architecture,
            weights,
            backend,
        })
    }

    /// One logit for each marker of the batch, in order.
    pub fn logits(&self, batch: &Batch) -> Result<Vec<f32>> {
        let Self { backend, architecture, .. } = self;
        let (heads, spans) = (architecture.heads, &batch.spans[..]);
        let full = Attention { heads, spans, only_read: false, window: None, rope: Some(&self.full_rope), bias: None };
        let sliding = Attention { window: Some(architecture.window), rope: Some(&self.sliding_rope), ..full };

        let mut x = backend.normalize(&self.embed(&batch.ids)?, &self.embedding_norm)?;
        for (layer, &slides) in self.encoder.iter().zip(&architecture.sliding) {
            x = layer.forward(backend, x, if slides { &sliding } else { &full })?;
        }
        x = backend.normalize(&x, &self.final_norm)?;
        backend.add(&mut x, &backend.select(&self.type_embeddings, &batch.types)?)?;
        for (layer, number) in self.head.iter().zip(1..) {
            let (heads, only_read) = (architecture.heads_in_head(), number == self.head.len());
            x = layer.forward(backend, x, &Attention { heads, only_read, rope: None, ..full })?;
        }

        let hidden = backend.normalized_linear(&x, &self.scorer_norm, &self.scorer_hidden)?;
        let mut logits = backend.upload(&vec![0.0; batch.markers()], 1)?;
        backend.add_linear(&mut logits, &hidden, &self.scorer_out)?;
        backend.download(&logits)
    }

    fn embed(&self, ids: &[u32]) -> Result<B::Matrix> {
        if let Some(table) = &self.embeddings {
            return self.backend.select(table, &ids.iter().map(|&id| id as usize).collect::<Vec<_>>());
        }
        let (width, mut distinct) = (self.architecture.width, IndexSet::new());
        let places: Vec<usize> = ids.iter().map(|&id| distinct.insert_full(id).0).collect();
        let mut rows = vec![0.0; distinct.len() * width];
        for (&id, row) in distinct.iter().zip(rows.chunks_exact_mut(width)) {
            self.weights.read(EMBEDDINGS, self.embedding_type, id as usize * width, row)?;
        }
        self.backend.select(&self.backend.upload(&rows, width)?, &places)
    }
}

fn rope<B: Backend>(backend: &B, architecture: &Architecture, base: f32) -> Result<Rope<B>> {
    let half = architecture.width / architecture.heads / 2;
    let frequencies: Vec<f32> = (0..half).map(|pair| 1.0 / base.powf(pair as f32 / half as f32)).collect();
    let (mut cos, mut sin) = (Vec::new(), Vec::new());
    for position in 0..architecture.max_length {
        for sign in [-1.0, 1.0] {
            cos.extend(frequencies.iter().map(|frequency| (position as f32 * frequency).cos()));
            sin.extend(frequencies.iter().map(|frequency| sign * (position as f32 * frequency).sin()));
        }
    }
    Ok(Rope { cos: backend.constant(&cos, 2 * half)?, sin: backend.constant(&sin, 2 * half)? })
}
