//! The engine beside the `laya` package, on full-size checkpoints that `tests/oracle/oracle.py` makes.
//!
//! `KATAI_ORACLE_PYTHON` names a Python that has `tests/oracle/requirements.txt`, and `KATAI_ORACLE_CHECKPOINTS` a
//! folder for the checkpoints. Without them, both are set up under `target/oracle`. `KATAI_ORACLE_SHAPE=tiny` tries a
//! benchmark out on a model too small to mean anything.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::setup;
use crate::shell::{Run, build, build_katai, command, root, target_dir};

const FOLDER: &str = "tests/oracle";
const ORACLE: &str = "tests/oracle/oracle.py";
const SYNTHETIC: &str = "tests/oracle/synthetic.py";
const REQUIREMENTS: &str = "tests/oracle/requirements.txt";
const REQUEST: &str = "tests/oracle/wide-page.json";
const SHORT: &str = "tests/oracle/short.json";
const MIXED: &str = "tests/oracle/mixed.json";
const WIDTHS: [&str; 2] = ["12", "60"];
const PEERS: [(&str, &str); 3] =
    [("PyTorch bf16", "laya-bf16"), ("ONNX Runtime fp32", "onnx"), ("ONNX Runtime int8", "onnx-int8")];
const LOADS: usize = 7;

/// Time and memory for one decision of the v10s shape.
pub fn speed() -> Result<()> {
    compare(&Oracle::set_up()?, &WIDTHS.map(|width| (Path::new(REQUEST), width)))
}

/// The same for requests that the kernels were not tuned on.
pub fn other_requests() -> Result<()> {
    let oracle = Oracle::set_up()?;
    let widest = oracle.checkpoints.join("250-options.json");
    command(&oracle.python).args([SYNTHETIC, "request"]).arg(&widest).run()?;
    compare(&oracle, &[SHORT.as_ref(), MIXED.as_ref(), &*widest].map(|request| (request, "60")))
}

fn compare(oracle: &Oracle, cases: &[(&Path, &str)]) -> Result<()> {
    let (katai, checkpoint) = (build_katai()?, oracle.checkpoint(&shape())?);
    println!("\n| Request | Options at a time | Runtime | Median | Times Katai's | From f32 | Peak memory |");
    println!("|---|---|---|---|---|---|---|");
    for &(request, width) in cases {
        let measure = |program: &Command| json(oracle.verb("peak").arg(program.get_program()).args(program.get_args()));
        let ours = |more: &[&str]| {
            let mut decide = command(&katai);
            decide.arg("decide").arg(request).args(["--device", "cpu", "--max-options", width]).args(more);
            measure(decide.arg("--checkpoint").arg(&checkpoint))
        };
        let (exact, default) = (ours(&["--precision", "f32"])?, ours(&["--repeat", "5"])?);
        let row = |runtime: &str, run: &Value| -> Result<()> {
            let (time, memory) = (number(&run["latency_ms"])?, number(&run["peak_mb"])?);
            let (ratio, gap) = (time / number(&default["latency_ms"])?, largest_difference(run, &exact)?);
            let name = request.file_stem().unwrap_or_default().display();
            println!("| {name} | {width} | {runtime} | {time:.0} ms | {ratio:.2} | {gap:.4} | {memory:.0} MB |");
            Ok(())
        };
        row("Katai", &default)?;
        if cfg!(target_arch = "x86_64") {
            row("Katai, AVX2 alone", &ours(&["--repeat", "3", "--kernel", "avx2-i16"])?)?;
        }
        for (name, runtime) in PEERS {
            let mut time = oracle.verb("time");
            time.arg(&checkpoint).arg(request).args(["--max-options", width, "--runtime", runtime]);
            row(name, &measure(&time)?)?;
        }
    }
    Ok(())
}

/// From a cached checkpoint to a model that is ready, with a tokenizer of mmBERT's size.
pub fn load() -> Result<()> {
    let (oracle, katai, shape) = (Oracle::set_up()?, build_katai()?, shape());
    let checkpoint = oracle.made(&format!("{shape}-large-tokenizer"), [SYNTHETIC, "checkpoint"], &shape)?;
    let mut decide = command(&katai);
    decide.args(["decide", SHORT, "--checkpoint"]).arg(&checkpoint);
    let mut times = (0..LOADS).map(|_| number(&json(&mut decide)?["load_ms"])).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    let megabytes = fs::metadata(checkpoint.join("tokenizer/tokenizer.json"))?.len() / 1_000_000;
    let [least, median, most] = [0, LOADS / 2, LOADS - 1].map(|place| times[place]);
    println!("\n{shape} with a {megabytes} MB tokenizer is ready in {median:.0} ms ({least:.0} to {most:.0})");
    Ok(())
}

/// 64 clients for a minute on the built-in model, and then on a checkpoint, where their requests share batches.
pub fn server() -> Result<()> {
    let (oracle, katai, clients) = (Oracle::set_up()?, build_katai()?, build("--example", "bench-server")?);
    let checkpoints = ["builtin".into(), oracle.checkpoint("tiny")?];
    checkpoints.iter().try_for_each(|checkpoint| command(&clients).arg(&katai).arg(checkpoint).arg("60").run())
}

/// A folder that checks and times the GPU backends on another machine.
pub fn gpu_kit() -> Result<()> {
    let (oracle, kit) = (Oracle::set_up()?, target_dir().join("gpu-kit"));
    let (tiny, ours) = (oracle.checkpoint("tiny")?, root().join(FOLDER));
    fs::create_dir_all(kit.join("tokenizer"))?;
    fs::copy(build_katai()?, kit.join("katai"))?;
    let scripts = ["gpu.py", "oracle.py", "synthetic.py", "short.json", "mixed.json", "wide-page.json"];
    let tokenizer = ["tokenizer/tokenizer.json", "tokenizer/tokenizer_config.json"];
    for (from, name) in scripts.map(|name| (&ours, name)).into_iter().chain(tokenizer.map(|name| (&tiny, name))) {
        fs::copy(from.join(name), kit.join(name))?;
    }
    println!("Copy {} to a machine with a GPU, and there run: python3 gpu-kit/gpu.py", kit.display());
    Ok(())
}

fn shape() -> String {
    env::var("KATAI_ORACLE_SHAPE").unwrap_or_else(|_| "v10s".into())
}

/// How far any probability is from `laya`'s at f32, on a pretrained encoder.
pub fn drift() -> Result<()> {
    let (oracle, katai) = (Oracle::set_up()?, build_katai()?);
    let checkpoint = oracle.checkpoint("modernbert-base")?;
    let mut within = true;
    println!("\n| Options at a time | Precision | Largest difference | Limit |\n|---|---|---|---|");
    for width in WIDTHS {
        let expected = json(oracle.verb("answer").arg(&checkpoint).args([REQUEST, "--max-options", width]))?;
        for (precision, limit) in [("f32", 0.001), ("auto", 0.02)] {
            let mut decide = command(&katai);
            decide.args(["decide", REQUEST, "--max-options", width, "--precision", precision, "--checkpoint"]);
            let gap = largest_difference(&json(decide.arg(&checkpoint))?, &expected)?;
            println!("| {width} | {precision} | {gap:.4} | {limit} |");
            within &= gap <= limit;
        }
    }
    ensure!(within, "a probability is further from the oracle's than the limit");
    Ok(())
}

fn largest_difference(actual: &Value, expected: &Value) -> Result<f64> {
    let mut largest: f64 = 0.0;
    for (name, answer) in expected["answers"].as_object().context("the oracle gave no answers")? {
        if let Some(yes) = answer["noul"].as_f64() {
            largest = largest.max((number(&actual["answers"][name]["noul"])? - yes).abs());
            continue;
        }
        for (key, probability) in answer["probabilities"].as_object().context("the oracle gave no probabilities")? {
            largest =
                largest.max((number(&actual["answers"][name]["probabilities"][key])? - number(probability)?).abs());
        }
    }
    Ok(largest)
}

struct Oracle {
    python: PathBuf,
    checkpoints: PathBuf,
}

impl Oracle {
    fn set_up() -> Result<Self> {
        let home = target_dir().join("oracle");
        let python = match env::var_os("KATAI_ORACLE_PYTHON") {
            Some(python) => python.into(),
            None => setup::python(&home.join("venv"), REQUIREMENTS)?,
        };
        let checkpoints = env::var_os("KATAI_ORACLE_CHECKPOINTS").map_or(home, PathBuf::from);
        fs::create_dir_all(&checkpoints)?;
        Ok(Self { python, checkpoints })
    }

    fn verb(&self, verb: &str) -> Command {
        let mut python = command(&self.python);
        python.args([ORACLE, verb]);
        python
    }

    fn checkpoint(&self, shape: &str) -> Result<PathBuf> {
        self.made(shape, [ORACLE, "make"], shape)
    }

    fn made(&self, name: &str, maker: [&str; 2], shape: &str) -> Result<PathBuf> {
        let folder = self.checkpoints.join(name);
        // Each maker writes this file last.
        if !fs::exists(folder.join("rl_agent_config.json"))? {
            command(&self.python).args(maker).arg(&folder).args(["--shape", shape]).run()?;
        }
        Ok(folder)
    }
}

fn json(command: &mut Command) -> Result<Value> {
    Ok(serde_json::from_str(&command.read()?)?)
}

fn number(value: &Value) -> Result<f64> {
    value.as_f64().with_context(|| format!("expected a number, not {value}"))
}
