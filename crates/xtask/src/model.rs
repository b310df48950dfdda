//! Rebuilds the built-in model's data and weights from a seed, under `target/model`.

use std::fs;

use anyhow::Result;

use crate::setup;
use crate::shell::{Run, build, command, target_dir};

const TRAINING: &str = "crates/katai-train";
/// Their pages are kept out of training, to fit the temperature on.
const HELD_APART: [&str; 2] = ["flask-appbuilder", "modern-business"];
const SHARDS_A_SEED: u64 = 1_000_000;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Each has 8,192 examples and takes about 80 MB
    #[arg(long, default_value_t = 300)]
    shards: u64,
    /// Passed on to train.py, such as `--steps 30000 --width 256`
    #[arg(last = true)]
    training: Vec<String>,
}

pub fn run(Args { seed, shards, training }: Args) -> Result<()> {
    let home = target_dir().join("model");
    let [pages, held_pages, lexicon, data, held_data, trained, calibrated] = [
        "pages",
        "held-pages",
        "lexicon.safetensors",
        "data",
        "held-data",
        "trained.safetensors",
        "builtin.safetensors",
    ]
    .map(|name| home.join(name));
    let python = setup::python(&home.join("venv"), format!("{TRAINING}/python/requirements.txt"))?;
    let script = |path: &str| {
        let mut script = command(&python);
        script.arg(format!("{TRAINING}/{path}"));
        script
    };

    if !held_pages.exists() {
        setup::chromium()?;
        script("apps/harvest.py").arg(&pages).arg("--observer").arg(build("--example", "observe")?).run()?;
        fs::create_dir(&held_pages)?;
        for file in HELD_APART.map(|app| format!("{app}.jsonl")) {
            fs::rename(pages.join(&file), held_pages.join(&file))?;
        }
    }
    script("python/lexicon.py").arg(&lexicon).run()?;
    let simulator = build("--bin", "katai-train")?;
    let first = seed * SHARDS_A_SEED;
    for (pages, out, first, count) in [(&pages, &data, first, shards), (&held_pages, &held_data, first + shards, 1)] {
        if out.exists() {
            fs::remove_dir_all(out)?;
        }
        let sizes = [format!("--seed={first}"), format!("--shards={count}")];
        command(&simulator).arg("simulate").args([&lexicon, out]).arg("--pages").arg(pages).args(sizes).run()?;
    }
    script("python/train.py").args([&lexicon, &data, &trained]).arg(format!("--seed={seed}")).args(training).run()?;
    script("python/calibrate.py").args([&trained, &held_data, &calibrated]).run()?;
    println!("Try it with --checkpoint {}", calibrated.display());
    println!("If it scores better, copy it to crates/katai-engine/weights/.");
    Ok(())
}
