//! The engine beside the `laya` package, on full-size checkpoints that `tests/oracle/oracle.py` makes.
//!
//! `KATAI_ORACLE_PYTHON` names a Python that has `tests/oracle/requirements.txt`, and `KATAI_ORACLE_CHECKPOINTS` a
//! folder for the checkpoints. Without them, both are set up under `target/oracle`.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::setup;
use crate::shell::{Run, build_katai, command, target_dir};

const ORACLE: &str = "tests/oracle/oracle.py";
const REQUIREMENTS: &str = "tests/oracle/requirements.txt";
const REQUEST: &str = "tests/oracle/wide-page.json";
const WIDTHS: [&str; 2] = ["12", "60"];

/// Time and memory for one decision of the v10s shape.
pub fn speed() -> Result<()> {
    let (oracle, katai) = (Oracle::set_up()?, build_katai()?);
    let checkpoint = oracle.checkpoint("v10s")?;
    let mut table = String::from("| Options at a time | Runtime | Median | Times Katai's | Peak memory |\n");
    table += "|---|---|---|---|---|\n";
    for width in WIDTHS {
        let measure = |program: &Command| json(oracle.verb("peak").arg(program.get_program()).args(program.get_args()));
        let mut decide = command(&katai);
        decide.args(["decide", REQUEST, "--device", "cpu", "--max-options", width, "--repeat", "5", "--checkpoint"]);
        let peer = |runtime: &str| {
            let mut time = oracle.verb("time");
            time.arg(&checkpoint).args([REQUEST, "--max-options", width, "--runtime", runtime]);
            time
        };
        let runs = [
            ("Katai", measure(decide.arg(&checkpoint))?),
            ("PyTorch bf16", measure(&peer("laya-bf16"))?),
            ("ONNX Runtime fp32", measure(&peer("onnx"))?),
        ];
        let ours = number(&runs[0].1["latency_ms"])?;
        for (runtime, run) in &runs {
            let (time, memory) = (number(&run["latency_ms"])?, number(&run["peak_mb"])?);
            table += &format!("| {width} | {runtime} | {time:.0} ms | {:.2} | {memory:.0} MB |\n", time / ours);
        }
    }
    println!("\n{table}");
    Ok(())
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
        Ok(Self { python, checkpoints: env::var_os("KATAI_ORACLE_CHECKPOINTS").map_or(home, PathBuf::from) })
    }

    fn verb(&self, verb: &str) -> Command {
        let mut python = command(&self.python);
        python.args([ORACLE, verb]);
        python
    }

    fn checkpoint(&self, shape: &str) -> Result<PathBuf> {
        let folder = self.checkpoints.join(shape);
        // The oracle writes this file last.
        if !fs::exists(folder.join("rl_agent_config.json"))? {
            self.verb("make").arg(&folder).args(["--shape", shape]).run()?;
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
