//! Katai against the recorded answers of the `laya` package. `tests/oracle/README.md` says how to record them again.

use std::process::Command;
use std::{env, fs, thread};

use katai_core::systemone::{Request, Response};
use katai_engine::{Device, Engine, EngineOptions, Kernel, Precision};
use serde_json::{Value, json};

use crate::fixture::{Checkpoint, Family, oracle_file, oracle_request, read_json};

const AT_F32: f64 = 0.001;
const AT_16_BITS: f64 = 0.002;
/// CUDA also keeps its activations at 16 bits.
const AT_F16: f64 = 0.005;

fn load(checkpoint: &Checkpoint, width: usize, kernel: Kernel) -> Engine {
    let device = match kernel {
        Kernel::Wgpu => Device::Wgpu,
        Kernel::Cuda => Device::Cuda,
        _ => Device::Cpu,
    };
    Engine::load(&EngineOptions { device, kernel: Some(kernel), ..checkpoint.options(width) }).unwrap()
}

/// wgpu, for which software Vulkan will do, and CUDA where the machine has it.
fn gpus() -> Vec<Kernel> {
    let cuda = Engine::load(&EngineOptions { device: Device::Cuda, ..EngineOptions::default() });
    [Kernel::Wgpu].into_iter().chain(cuda.ok().map(|_| Kernel::Cuda)).collect()
}

fn check(family: Family, request: &str, width: usize, kernels: &[Kernel]) {
    let checkpoint = Checkpoint::new(family);
    let recorded = oracle_file(&format!("answers/{family:?}-{request}-{width}.json").to_lowercase());
    if let Some(python) = env::var_os("KATAI_ORACLE_PYTHON") {
        let mut oracle = Command::new(python);
        oracle.arg(oracle_file("oracle.py")).arg("answer").arg(checkpoint.path());
        oracle.arg(oracle_file(&format!("{request}.json"))).args(["--max-options", &width.to_string()]);
        let output = oracle.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        fs::write(&recorded, output.stdout).unwrap();
    }
    let expected = read_json(&recorded);
    for &kernel in kernels {
        let engine = load(&checkpoint, width, kernel);
        assert_eq!(engine.info().kernel, kernel);
        let actual = json!(engine.answer(&oracle_request(request)).unwrap());
        assert_eq!(actual["usage"]["input_tokens"], expected["usage"]["input_tokens"]);
        let tolerance = match kernel {
            Kernel::Cuda => AT_F16,
            _ if kernel.is_f32() => AT_F32,
            _ => AT_16_BITS,
        };
        for (name, expected) in expected["answers"].as_object().unwrap() {
            compare(&actual["answers"][name], expected, tolerance, &format!("{kernel}, {name}"));
        }
    }
}

fn compare(actual: &Value, expected: &Value, tolerance: f64, context: &str) {
    let close = |actual: &Value, expected: &Value, tolerance: f64| {
        let gap = (actual.as_f64().unwrap() - expected.as_f64().unwrap()).abs();
        assert!(gap <= tolerance, "{context}: {actual} should be {expected}");
    };
    assert_eq!(actual["type"], expected["type"]);
    if expected["type"] == "noul" {
        return close(&actual["noul"], &expected["noul"], tolerance);
    }
    let probabilities = expected["probabilities"].as_object().unwrap();
    assert_eq!(actual["probabilities"].as_object().unwrap().len(), probabilities.len());
    for (key, expected) in probabilities {
        close(&actual["probabilities"][key], expected, tolerance);
    }
    for key in ["score", "confidence"].into_iter().filter(|&key| expected.get(key).is_some()) {
        close(&actual[key], &expected[key], 2.0 * tolerance);
    }
    assert_eq!(actual["choice"], expected["choice"], "{context}");
}

#[test]
fn every_kernel_answers_as_laya_does() {
    check(Family::ModernBert, "mixed", 12, &Kernel::available());
}

#[test]
fn every_kernel_answers_as_laya_does_with_an_mmbert_tokenizer_and_tight_budgets() {
    check(Family::MmBert, "mixed", 12, &Kernel::available());
}

#[test]
fn every_gpu_backend_answers_as_laya_does() {
    check(Family::MmBert, "mixed", 12, &gpus());
    check(Family::ModernBert, "wide-page", 60, &gpus());
}

#[test]
fn a_gpu_reuses_its_plans_and_buffers_without_one_request_touching_the_next() {
    let checkpoint = Checkpoint::new(Family::MmBert);
    let cpu = Engine::load(&EngineOptions { precision: Precision::F32, ..checkpoint.options(0) }).unwrap();
    for kernel in gpus() {
        let gpu = load(&checkpoint, 0, kernel);
        // Several of these round to the same sizes, and so share a plan.
        for words in [3, 9, 40, 5, 1, 41, 7] {
            let questions = json!({"q": {"type": "choice", "criteria": (0..2 + words % 4).collect::<Vec<_>>()}});
            let request = json!({"state": "word ".repeat(words), "questions": questions}).try_into().unwrap();
            let [actual, expected] = [&gpu, &cpu].map(|engine| json!(engine.answer(&request).unwrap().answers["q"]));
            compare(&actual, &expected, if kernel.is_f32() { AT_F32 } else { AT_F16 }, &format!("{kernel}, {words}"));
        }
    }
}

#[test]
fn auto_never_takes_a_software_adapter() {
    let checkpoint = Checkpoint::new(Family::MmBert);
    let engine = Engine::load(&EngineOptions { device: Device::Auto, ..checkpoint.options(0) }).unwrap();
    assert!(!engine.info().place().contains("llvmpipe"), "{}", engine.info().place());
}

#[test]
fn a_tournament_answers_as_laya_does() {
    check(Family::ModernBert, "wide-page", 12, &Kernel::available()[..2]);
}

#[test]
fn a_squeezed_list_answers_as_laya_does() {
    check(Family::ModernBert, "wide-page", 60, &Kernel::available()[..2]);
}

#[test]
fn the_recorded_answers_would_show_a_wrong_window_or_rope_base() {
    let expected = read_json(&oracle_file("answers/mmbert-mixed-12.json"));
    for (key, wrong) in [("local_attention", 42), ("local_rope_theta", 10_000), ("global_rope_theta", 160_000)] {
        let checkpoint = Checkpoint::new(Family::MmBert);
        checkpoint.set("encoder/config.json", key, wrong.into());
        let engine = Engine::load(&EngineOptions { precision: Precision::F32, ..checkpoint.options(12) }).unwrap();
        let actual = json!(engine.answer(&oracle_request("mixed")).unwrap());
        let topics = |response: &Value| response["answers"]["topic"]["probabilities"].as_object().unwrap().clone();
        let gap = |(actual, expected): (Value, Value)| (actual.as_f64().unwrap() - expected.as_f64().unwrap()).abs();
        let mut gaps = topics(&actual).into_values().zip(topics(&expected).into_values()).map(gap);
        assert!(gaps.any(|gap| gap > AT_F32), "{key}");
    }
}

#[test]
fn asking_for_f32_never_gets_narrower_products() {
    let checkpoint = Checkpoint::new(Family::MmBert);
    let engine = Engine::load(&EngineOptions { precision: Precision::F32, ..checkpoint.options(0) }).unwrap();
    assert!(engine.info().kernel.to_string().ends_with("f32"));
}

#[test]
fn a_question_gets_the_same_answer_alone_in_a_batch_and_beside_other_callers() {
    let checkpoint = Checkpoint::new(Family::MmBert);
    let (engine, request) = (checkpoint.engine(), oracle_request("mixed"));
    let together = engine.answer(&request).unwrap();
    thread::scope(|scope| {
        for (name, question) in &request.questions {
            let alone = Request::new(request.state.clone(), [(name.clone(), question.clone())]);
            let (engine, together) = (engine.clone(), &together);
            scope.spawn(move || assert_eq!(engine.answer(&alone).unwrap().answers[name], together.answers[name]));
        }
    });
}

fn ask(engine: &Engine, instructions: Value, criteria: Value) -> Response {
    let question = json!({"type": "choice", "instructions": instructions, "criteria": criteria});
    engine.answer(&json!({"state": "word ".repeat(500), "questions": {"q": question}}).try_into().unwrap()).unwrap()
}

#[test]
fn only_a_browser_checkpoint_reads_its_instructions_escaped() {
    let spellings = [(Family::ModernBert, r#"{"goal": "Z\u00fcrich"}"#), (Family::MmBert, r#"{"goal": "Zürich"}"#)];
    for (family, spelt) in spellings {
        let checkpoint = Checkpoint::new(family);
        let engine = checkpoint.engine();
        assert_eq!(
            ask(&engine, json!({"goal": "Zürich"}), json!(["a", "b"])),
            ask(&engine, spelt.into(), json!(["a", "b"]))
        );
    }
}

#[test]
fn usage_tells_what_was_cut() {
    let checkpoint = Checkpoint::new(Family::MmBert);
    let long = "the same long opening ".repeat(20);
    let usage =
        ask(&checkpoint.engine(), "Which?".into(), json!([format!("{long} a"), format!("{long} b"), "c"])).usage;
    assert_eq!((usage.input_tokens, usage.indistinct_options), (384, 1));
    assert!(usage.state_tokens_dropped > 100);
}

#[test]
fn options_that_cannot_fit_are_refused_by_name() {
    let checkpoint = Checkpoint::new(Family::MmBert);
    let labels: Vec<String> = (0..255).map(|label| format!("label {label}")).collect();
    let request = json!({"state": "x", "questions": {"wide": {"type": "choice", "criteria": labels}}});
    let error = Engine::load(&checkpoint.options(255)).unwrap().answer(&request.try_into().unwrap()).unwrap_err();
    assert!(error.is_bad_input() && error.to_string().starts_with("question \"wide\" does not fit"), "{error}");
}
