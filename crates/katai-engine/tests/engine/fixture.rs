//! Checkpoints in Laya's layout with seeded noise for weights. They prove arithmetic and packing, not skill.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use half::{bf16, f16};
use indexmap::IndexSet;
use katai_core::systemone::Request;
use katai_engine::{Device, Engine, EngineOptions, Hub};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;

const WIDTH: usize = 128;
const LAYERS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// A browser checkpoint: byte-level tokens, F16, and the configuration of transformers 5.
    ModernBert,
    /// A general one: Metaspace tokens with `<bos>` for CLS, BF16, narrow heads, and the configuration of version 4.
    MmBert,
}

pub fn oracle_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/oracle").join(name)
}

pub fn oracle_request(name: &str) -> Request {
    Request::parse(&fs::read(oracle_file(&format!("{name}.json"))).unwrap()).unwrap()
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

pub struct Checkpoint(TempDir);

impl Checkpoint {
    pub fn new(family: Family) -> Self {
        let checkpoint = Self(TempDir::new().unwrap());
        let (tokenizer, names) = if family == Family::ModernBert { byte_level() } else { metaspace() };
        let vocabulary = tokenizer["model"]["vocab"].as_object().unwrap().len();
        let mut encoder = json!({
            "model_type": "modernbert", "vocab_size": vocabulary, "hidden_size": WIDTH, "num_hidden_layers": LAYERS,
            "pad_token_id": 0, "cls_token_id": 1, "sep_token_id": 1, "bos_token_id": 2, "eos_token_id": 1,
        });
        let mut config = json!({
            "encoder": "none", "head_layers": 2, "act_costs": {"escalate": 0.5}, "temperature": [1.3, 1.1, 0.9],
        });
        let (more_encoder, more_config) = match family {
            Family::ModernBert => (
                json!({
                    "num_attention_heads": 2, "intermediate_size": 192, "local_attention": 128,
                    "layer_types": ["full_attention", "sliding_attention", "sliding_attention", "full_attention"],
                    "rope_parameters": {
                        "full_attention": {"rope_theta": 160000, "rope_type": "default"},
                        "sliding_attention": {"rope_theta": 10000.0, "rope_type": "default"},
                    },
                }),
                json!({
                    "laya_fmt": "v3", "max_len": 1024, "head_max_len": 768, "head_max_len_train": 768,
                    "temperature_by_options": {"choice:11+": 1.7},
                }),
            ),
            Family::MmBert => (
                json!({
                    "num_attention_heads": 4, "intermediate_size": 201, "local_attention": 40,
                    "global_attn_every_n_layers": 2, "global_rope_theta": 80000.0, "local_rope_theta": 160000.0,
                }),
                json!({"max_len": 384, "temperature_by_options": {"choice:6-10": 0.1, "noul:2": 9}}),
            ),
        };
        encoder.as_object_mut().unwrap().extend(more_encoder.as_object().unwrap().clone());
        config.as_object_mut().unwrap().extend(more_config.as_object().unwrap().clone());
        let dtype = if family == Family::ModernBert { Dtype::F16 } else { Dtype::BF16 };
        let hidden = encoder["intermediate_size"].as_u64().unwrap() as usize;
        checkpoint.write("model.safetensors", weights(vocabulary, hidden, dtype));
        checkpoint.write("rl_agent_config.json", config.to_string());
        checkpoint.write("encoder/config.json", encoder.to_string());
        checkpoint.write("tokenizer/tokenizer.json", tokenizer.to_string());
        checkpoint.write("tokenizer/tokenizer_config.json", names.to_string());
        checkpoint
    }

    /// With the rules that browsing needs.
    pub fn browser() -> Self {
        let checkpoint = Self::new(Family::ModernBert);
        checkpoint.write("sample_request.json", fs::read(oracle_file("wide-page.json")).unwrap());
        checkpoint
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path().join(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn set(&self, name: &str, key: &str, value: Value) {
        let mut json = read_json(&self.path().join(name));
        json[key] = value;
        self.write(name, json.to_string());
    }

    /// Replaces the bytes of each tensor.
    pub fn rewrite(&self, change: impl Fn(&str, &[u8]) -> (Dtype, Vec<u8>)) {
        let bytes = self.read("model.safetensors");
        let tensors = SafeTensors::deserialize(&bytes).unwrap().tensors();
        let changed: Vec<_> = tensors.iter().map(|(name, view)| change(name, view.data())).collect();
        let views = (tensors.iter().zip(&changed))
            .map(|((name, view), (dtype, data))| (name, TensorView::new(*dtype, view.shape().into(), data).unwrap()));
        self.write("model.safetensors", safetensors::serialize(views, None).unwrap());
    }

    /// On the CPU and offline, with an empty cache.
    pub fn options(&self, max_options: usize) -> EngineOptions {
        EngineOptions {
            checkpoint: self.path().to_str().unwrap().into(),
            device: Device::Cpu,
            max_options: NonZeroUsize::new(max_options),
            hub: Hub {
                progress: Default::default(),
                endpoint: "http://127.0.0.1".into(),
                cache: self.path().join("cache"),
                token: None,
                offline: true,
            },
            ..EngineOptions::default()
        }
    }

    pub fn engine(&self) -> Engine {
        Engine::load(&self.options(0)).unwrap()
    }
}

fn weights(vocabulary: usize, hidden: usize, dtype: Dtype) -> Vec<u8> {
    let d = WIDTH;
    let mut shapes: Vec<(String, Vec<usize>)> = vec![
        ("encoder.embeddings.tok_embeddings.weight".into(), vec![vocabulary, d]),
        ("encoder.embeddings.norm.weight".into(), vec![d]),
        ("encoder.final_norm.weight".into(), vec![d]),
        ("type_emb.weight".into(), vec![3, d]),
        ("temperature".into(), vec![3]),
    ];
    for layer in 0..LAYERS {
        let parts = [
            ("attn_norm", vec![d]),
            ("attn.Wqkv", vec![3 * d, d]),
            ("attn.Wo", vec![d, d]),
            ("mlp_norm", vec![d]),
            ("mlp.Wi", vec![2 * hidden, d]),
            ("mlp.Wo", vec![d, hidden]),
        ];
        let parts = parts.into_iter().skip(usize::from(layer == 0));
        shapes.extend(parts.map(|(part, shape)| (format!("encoder.layers.{layer}.{part}.weight"), shape)));
    }
    let mut with_bias = |prefix: &str, shape: &[usize]| {
        shapes.extend([(format!("{prefix}weight"), shape.into()), (format!("{prefix}bias"), vec![shape[0]])]);
    };
    for layer in 0..2 {
        let name = |part| format!("head.layers.{layer}.{part}");
        with_bias(&name("self_attn.in_proj_"), &[3 * d, d]);
        with_bias(&name("self_attn.out_proj."), &[d, d]);
        with_bias(&name("linear1."), &[4 * d, d]);
        with_bias(&name("linear2."), &[d, 4 * d]);
        with_bias(&name("norm1."), &[d]);
        with_bias(&name("norm2."), &[d]);
    }
    with_bias("scorer.0.", &[d]);
    with_bias("scorer.1.", &[d, d]);
    with_bias("scorer.3.", &[1, d]);
    with_bias("act_head.0.", &[256, d + 4]);
    with_bias("act_head.2.", &[2, 256]);

    // The recorded answers depend on these very numbers, so they do not come from a library that may change them.
    let mut state = 1_u64;
    let mut noise = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        ((state >> 40) as f32 / (1 << 23) as f32 - 1.0) * 3_f32.sqrt()
    };
    let mut fill = |name: &str, shape: &[usize]| -> Vec<u8> {
        let (mean, spread) = match shape {
            [_] => (if name.ends_with("weight") { 1.0 } else { 0.0 }, 0.1),
            // Without this every option is about equally likely, which would hide most mistakes.
            _ if name == "scorer.3.weight" => (0.0, 10.0 / (d as f32).sqrt()),
            _ => (0.0, 1.0 / (shape[1] as f32).sqrt()),
        };
        let narrow =
            |x| if dtype == Dtype::F16 { f16::from_f32(x).to_le_bytes() } else { bf16::from_f32(x).to_le_bytes() };
        (0..shape.iter().product()).flat_map(|_: usize| narrow(mean + spread * noise())).collect()
    };
    let data: Vec<Vec<u8>> = shapes.iter().map(|(name, shape)| fill(name, shape)).collect();
    let views =
        shapes.into_iter().zip(&data).map(|((name, shape), data)| (name, TensorView::new(dtype, shape, data).unwrap()));
    safetensors::serialize(views, None).unwrap()
}

fn byte_level() -> (Value, Value) {
    let mut alphabet: Vec<String> = ByteLevel::alphabet().into_iter().map(String::from).collect();
    alphabet.sort();
    let mut tokenizer = bpe(&["[PAD]", "[SEP]", "[CLS]", "[MASK]"], &[], alphabet, 'Ġ');
    tokenizer["normalizer"] = json!({"type": "NFC"});
    tokenizer["pre_tokenizer"] =
        json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": true});
    let names = json!({
        "tokenizer_class": "PreTrainedTokenizerFast",
        "pad_token": "[PAD]", "sep_token": "[SEP]", "cls_token": "[CLS]", "mask_token": "[MASK]",
    });
    (tokenizer, names)
}

fn metaspace() -> (Value, Value) {
    let letters = ('!'..='~').chain(['▁']).map(String::from);
    let alphabet = (0..=255).map(|byte| format!("<0x{byte:02X}>")).chain(letters).collect();
    let mut tokenizer =
        bpe(&["<pad>", "<eos>", "<bos>", "<unk>", "<mask>"], &["\n", "\n\n", "\t", "<b>"], alphabet, '▁');
    tokenizer["model"]["byte_fallback"] = true.into();
    tokenizer["model"]["unk_token"] = "<unk>".into();
    tokenizer["normalizer"] = json!({"type": "Replace", "pattern": {"String": " "}, "content": "▁"});
    tokenizer["pre_tokenizer"] =
        json!({"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": true});
    // A saved tokenizer may be set to cut its input and to add tokens of its own. Neither may happen.
    tokenizer["truncation"] = json!({"direction": "Right", "max_length": 20, "strategy": "LongestFirst", "stride": 0});
    tokenizer["post_processor"] = json!({"type": "BertProcessing", "cls": ["<bos>", 2], "sep": ["<eos>", 1]});
    let names = json!({
        "tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "<pad>", "sep_token": "<eos>", "cls_token": "<bos>",
        "mask_token": {"__type": "AddedToken", "content": "<mask>", "special": true},
    });
    (tokenizer, names)
}

/// Merges that spell out the words of the wide page, each after a `space`.
fn bpe(special: &[&str], added: &[&str], alphabet: Vec<String>, space: char) -> Value {
    let mut tokens: IndexSet<String> = special.iter().chain(added).map(|&token| token.into()).chain(alphabet).collect();
    let mut merges = Vec::new();
    for word in fs::read_to_string(oracle_file("wide-page.json")).unwrap().split(|c: char| !c.is_ascii_alphabetic()) {
        let mut prefix = space.to_string();
        for letter in word.chars() {
            let pair = [prefix.clone(), letter.into()];
            prefix.push(letter);
            merges.extend(tokens.insert(prefix.clone()).then_some(pair));
        }
    }
    let added_tokens = special.iter().chain(added).enumerate().map(|(id, content)| {
        json!({
            "id": id, "content": content, "special": id < special.len(),
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    });
    let vocabulary: Value = tokens.into_iter().zip(0..).collect();
    json!({
        "version": "1.0", "added_tokens": added_tokens.collect::<Value>(),
        "model": {"type": "BPE", "vocab": vocabulary, "merges": merges},
    })
}
