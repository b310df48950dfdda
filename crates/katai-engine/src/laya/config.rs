//! A checkpoint's two configuration files. Unknown keys are ignored; settings that change the arithmetic are refused.

use std::collections::HashMap;
use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;

use katai_core::laya::Format;
use katai_core::systemone::Question;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{ENCODER_CONFIG, LAYA_CONFIG};
use crate::model::{Architecture, check_heads};
use crate::{Error, Result};

const MAX_LENGTH: usize = 8192;
const MAX_LAYERS: usize = 256;
const MAX_WIDTH: usize = 1 << 16;

/// A file's bytes, without a byte order mark.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = fs::read(path).map_err(|error| Error::file(path, error))?;
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(Error::file(path, "it is a Git LFS pointer; run `git lfs pull`"));
    }
    if bytes.starts_with(b"\xef\xbb\xbf") {
        bytes.drain(..3);
    }
    Ok(bytes)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&read(path)?).map_err(|error| Error::file(path, error))
}

/// Its row in the type embeddings and its place among the temperatures.
pub fn question_type(question: &Question) -> usize {
    match question {
        Question::Choice { .. } => 0,
        Question::Score { .. } => 1,
        Question::Noul { .. } => 2,
    }
}

#[derive(Deserialize)]
pub struct Config {
    head_layers: usize,
    max_len: Option<usize>,
    head_max_len: Option<usize>,
    /// Only browser checkpoints have it, and their `head_max_len` may be left over from the model that they began as.
    head_max_len_train: Option<usize>,
    laya_fmt: Option<Format>,
    pub max_options: Option<NonZeroUsize>,
    pub page_text_chars: Option<usize>,
    option_layout: Option<String>,
    #[serde(default)]
    temperature: Value,
    #[serde(default)]
    temperature_by_options: Value,
}

impl Config {
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(LAYA_CONFIG);
        let config: Self = read_json(&path)?;
        if let Some(layout) = config.option_layout.as_ref().filter(|&layout| layout != "sequential") {
            return Err(Error::file(&path, format!("option_layout {layout:?} is not supported")));
        }
        within(&path, "head_layers", config.head_layers, MAX_LAYERS)?;
        within(&path, "max_len", config.max_length(), MAX_LENGTH)?;
        Ok(config)
    }

    pub fn max_length(&self) -> usize {
        self.max_len.unwrap_or(512)
    }

    /// The tokens for instructions and options together.
    pub fn question_length(&self) -> usize {
        self.head_max_len_train.or(self.head_max_len).unwrap_or(192)
    }

    pub fn format(&self) -> Option<Format> {
        self.laya_fmt
    }

    pub fn was_trained_on_pages(&self) -> bool {
        self.laya_fmt.is_some() || self.head_max_len_train.is_some()
    }

    /// Clamped, because a published one is 0.1 and would make every wide choice certain.
    pub fn temperature(&self, question: &Question, options: usize) -> f64 {
        let bucket = match options {
            ..=2 => "2",
            3..=5 => "3-5",
            6..=10 => "6-10",
            _ => "11+",
        };
        let specific = self.temperature_by_options.get(format!("{}:{bucket}", question.kind()));
        specific.unwrap_or(&self.temperature[question_type(question)]).as_f64().unwrap_or(1.0).clamp(0.5, 5.0)
    }

    pub fn architecture(&self, folder: &Path) -> Result<Architecture> {
        let path = folder.join(ENCODER_CONFIG);
        let json: Value = read_json(&path)?;
        let unsupported = |key: &str, value: &Value| Err(Error::file(&path, format!("{key} {value} is not supported")));
        if json["model_type"] != "modernbert" {
            return unsupported("model_type", &json["model_type"]);
        }
        let fixed: [(&str, Value); 7] = [
            ("/hidden_activation", "gelu".into()),
            ("/attention_bias", false.into()),
            ("/mlp_bias", false.into()),
            ("/norm_bias", false.into()),
            ("/rope_scaling", Value::Null),
            ("/rope_parameters/full_attention/rope_type", "default".into()),
            ("/rope_parameters/sliding_attention/rope_type", "default".into()),
        ];
        for (pointer, only) in fixed {
            if let Some(value) = json.pointer(pointer).filter(|&value| *value != only) {
                return unsupported(&pointer[1..], value);
            }
        }
        let encoder = Encoder::deserialize(json).map_err(|error| Error::file(&path, error))?;
        within(&path, "num_hidden_layers", encoder.num_hidden_layers, MAX_LAYERS)?;
        within(&path, "hidden_size", encoder.hidden_size, MAX_WIDTH)?;
        within(&path, "intermediate_size", encoder.intermediate_size, MAX_WIDTH)?;
        let architecture = encoder.architecture(self);
        if architecture.sliding.len() != encoder.num_hidden_layers {
            return Err(Error::file(&path, "layer_types does not have one entry for each layer"));
        }
        for heads in [architecture.heads, architecture.heads_in_head()] {
            check_heads(architecture.width, heads).map_err(|error| Error::file(&path, error))?;
        }
        Ok(architecture)
    }
}

fn within(path: &Path, key: &str, value: usize, limit: usize) -> Result<()> {
    match (1..=limit).contains(&value) {
        true => Ok(()),
        false => Err(Error::file(path, format!("{key} is {value}; it must be from 1 to {limit}"))),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
enum LayerType {
    FullAttention,
    SlidingAttention,
}

#[derive(Deserialize)]
struct RopeParameters {
    rope_theta: f32,
}

/// transformers 5 writes `layer_types` and `rope_parameters`; version 4 wrote the flat keys beside them.
#[derive(Deserialize)]
struct Encoder {
    vocab_size: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    norm_eps: Option<f32>,
    local_attention: Option<usize>,
    layer_types: Option<Vec<LayerType>>,
    global_attn_every_n_layers: Option<usize>,
    rope_parameters: Option<HashMap<LayerType, RopeParameters>>,
    global_rope_theta: Option<f32>,
    local_rope_theta: Option<f32>,
}

impl Encoder {
    fn architecture(&self, config: &Config) -> Architecture {
        let base = |kind| Some(self.rope_parameters.as_ref()?.get(&kind)?.rope_theta);
        let period = self.global_attn_every_n_layers.unwrap_or(3);
        Architecture {
            vocabulary: self.vocab_size,
            width: self.hidden_size,
            heads: self.num_attention_heads,
            feed_forward: self.intermediate_size,
            epsilon: self.norm_eps.unwrap_or(1e-5),
            sliding: match &self.layer_types {
                Some(types) => types.iter().map(|&kind| kind == LayerType::SlidingAttention).collect(),
                None => (0..self.num_hidden_layers).map(|layer| !layer.is_multiple_of(period)).collect(),
            },
            window: self.local_attention.unwrap_or(128) / 2,
            full_rope_base: base(LayerType::FullAttention).or(self.global_rope_theta).unwrap_or(160_000.0),
            sliding_rope_base: base(LayerType::SlidingAttention).or(self.local_rope_theta).unwrap_or(10_000.0),
            head_layers: config.head_layers,
            max_length: config.max_length(),
        }
    }
}
