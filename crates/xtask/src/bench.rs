//! `cargo xtask bench [SUBJECT]`: every subject, or the one named.

mod engine;

use anyhow::Result;
use clap::ValueEnum;

use crate::setup;
use crate::shell::{Run, build, build_katai, command};

#[derive(clap::Args)]
pub struct Args {
    /// What to measure; everything when left out
    subject: Option<Subject>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Subject {
    /// The built-in model's load and decision times, and a cold `katai run`
    Run,
    /// A full-size Laya checkpoint beside PyTorch and ONNX Runtime; takes minutes
    Engine,
    /// How far the default precision moves a probability
    Drift,
}

pub fn run(args: Args) -> Result<()> {
    let subjects = args.subject.map_or_else(|| Subject::value_variants().to_vec(), |subject| vec![subject]);
    subjects.into_iter().try_for_each(|subject| match subject {
        Subject::Run => cold_run(),
        Subject::Engine => engine::speed(),
        Subject::Drift => engine::drift(),
    })
}

fn cold_run() -> Result<()> {
    setup::chromium()?;
    build_katai()?;
    command(build("--example", "bench-run")?).run()
}
