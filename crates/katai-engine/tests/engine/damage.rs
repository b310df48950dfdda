//! A checkpoint that cannot be run is refused with the file and the cause.

use katai_engine::{Device, Engine, EngineOptions};
use safetensors::Dtype;
use serde_json::{Value, json};

use crate::fixture::{Checkpoint, Family, oracle_request};

const WEIGHTS: &str = "model.safetensors";
const ENCODER: &str = "encoder/config.json";
const CONFIG: &str = "rl_agent_config.json";
const NAMES: &str = "tokenizer/tokenizer_config.json";
const TOKENIZER: &str = "tokenizer/tokenizer.json";
pub const FILES: [&str; 5] = [CONFIG, ENCODER, NAMES, TOKENIZER, WEIGHTS];

pub fn refusal(options: &EngineOptions) -> String {
    Engine::load(options).err().expect("it should be refused").to_string()
}

#[track_caller]
fn assert_refused(checkpoint: &Checkpoint, file: &str, cause: &str) {
    let message = refusal(&checkpoint.options(0));
    assert!(message.contains(&format!("{file}: ")) && message.contains(cause), "{message}");
}

#[test]
fn a_missing_empty_cut_or_garbled_file_is_named() {
    let checkpoint = Checkpoint::new(Family::ModernBert);
    for file in FILES {
        let whole = checkpoint.read(file);
        for length in [0, 5, 60, whole.len() / 2, whole.len() - 1] {
            checkpoint.write(file, &whole[..length]);
            assert_refused(&checkpoint, file, if file == WEIGHTS { "truncated" } else { " at line 1 column " });
        }
        checkpoint.write(file, "<!doctype html><title>Sign in</title>");
        assert_refused(&checkpoint, file, if file == WEIGHTS { "not a safetensors file" } else { "expected value" });
        checkpoint.write(file, "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n");
        assert_refused(&checkpoint, file, "git lfs pull");
        std::fs::remove_file(checkpoint.path().join(file)).unwrap();
        assert_refused(&checkpoint, file, "os error 2");
        checkpoint.write(file, whole);
    }
    checkpoint.engine();
}

#[test]
fn an_unsupported_setting_is_named() {
    let checkpoint = Checkpoint::new(Family::ModernBert);
    let yarn = json!({"full_attention": {"rope_theta": 1, "rope_type": "yarn"}});
    let cases: [(&str, &str, Value, &str, &str); 13] = [
        (ENCODER, "model_type", "bert".into(), ENCODER, "model_type \"bert\" is not supported"),
        (ENCODER, "hidden_activation", "silu".into(), ENCODER, "hidden_activation \"silu\""),
        (ENCODER, "mlp_bias", true.into(), ENCODER, "mlp_bias true"),
        (ENCODER, "rope_parameters", yarn, ENCODER, "\"yarn\" is not supported"),
        (ENCODER, "num_attention_heads", 0.into(), ENCODER, "0 heads"),
        (ENCODER, "num_attention_heads", 16.into(), ENCODER, "multiple of 16"),
        (ENCODER, "num_hidden_layers", 5.into(), ENCODER, "one entry for each layer"),
        (ENCODER, "intermediate_size", 64.into(), WEIGHTS, "has shape [384, 128], not [128, 128]"),
        (CONFIG, "option_layout", "parallel".into(), CONFIG, "option_layout \"parallel\""),
        (CONFIG, "laya_fmt", "v9".into(), CONFIG, "v9"),
        (CONFIG, "max_len", 1_000_000_000.into(), CONFIG, "max_len is 1000000000"),
        (CONFIG, "head_layers", 3.into(), WEIGHTS, "tensor head.layers.2.linear1.weight is missing"),
        (NAMES, "mask_token", "<none>".into(), NAMES, "mask_token \"<none>\""),
    ];
    for (file, key, value, blamed, cause) in cases {
        let whole = checkpoint.read(file);
        checkpoint.set(file, key, value);
        assert_refused(&checkpoint, blamed, cause);
        checkpoint.write(file, whole);
    }
}

#[test]
fn a_corrupt_or_quantised_tensor_is_named() {
    let checkpoint = Checkpoint::new(Family::ModernBert);
    let victim = "encoder.layers.2.attn.Wo.weight";
    checkpoint.rewrite(|name, data| (Dtype::F16, if name == victim { vec![0xff; data.len()] } else { data.into() }));
    assert_refused(&checkpoint, WEIGHTS, &format!("{victim} is corrupt"));
    checkpoint.rewrite(|_, data| (Dtype::I8, data[..data.len() / 2].into()));
    assert_refused(&checkpoint, WEIGHTS, "is I8; only F16, BF16 and F32");
}

#[test]
fn f32_weights_and_byte_order_marks_change_nothing() {
    let (checkpoint, request) = (Checkpoint::new(Family::MmBert), oracle_request("mixed"));
    let before = checkpoint.engine().answer(&request).unwrap();
    checkpoint.rewrite(|_, data| (Dtype::F32, data.chunks(2).flat_map(|bf16| [0, 0, bf16[0], bf16[1]]).collect()));
    for file in [CONFIG, ENCODER, NAMES, TOKENIZER] {
        checkpoint.write(file, [b"\xef\xbb\xbf".into(), checkpoint.read(file), b"\r\n".into()].concat());
    }
    assert_eq!(checkpoint.engine().answer(&request).unwrap(), before);
}

#[test]
fn an_unknown_name_lists_the_known_ones() {
    let checkpoint = Checkpoint::new(Family::MmBert);
    let named = |name: &str| refusal(&EngineOptions { checkpoint: name.into(), ..checkpoint.options(0) });
    for name in ["v99", "", "owner/../escape", "owner/name@", "https://elsewhere.example/owner/name"] {
        assert!(named(name).contains("or one of: builtin, v19s"), "{}", named(name));
    }
    assert_eq!(named("./no/such"), "./no/such: there is no such folder");
    assert!(named(checkpoint.path().join(WEIGHTS).to_str().unwrap()).ends_with("name the checkpoint's folder"));
    assert_eq!("tpu".parse::<Device>().unwrap_err().to_string(), "expected one of: auto, cpu, cuda, metal, mps, wgpu");
}

#[test]
fn a_named_device_is_never_replaced_by_another() {
    let checkpoint = Checkpoint::new(Family::MmBert);
    for device in [Device::Cuda, Device::Metal] {
        match Engine::load(&EngineOptions { device, ..checkpoint.options(0) }) {
            Ok(engine) => assert_eq!(engine.info().device, device),
            Err(error) => {
                assert!(error.is_bad_input() && error.to_string().starts_with(&format!("cannot run on {device}: ")))
            }
        }
    }
}
