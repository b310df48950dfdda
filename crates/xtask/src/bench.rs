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
    /// Snapshots of a large page, and a click on a quiet one
    Browser,
}

pub fn run(args: Args) -> Result<()> {
    let subjects = args.subject.map_or_else(|| Subject::value_variants().to_vec(), |subject| vec![subject]);
    subjects.into_iter().try_for_each(|subject| match subject {
        Subject::Run => cold_run(),
        Subject::Engine => engine::speed(),
        Subject::Drift => engine::drift(),
        Subject::Browser => browser(),
    })
}

fn browser() -> Result<()> {
    setup::chromium()?;
    let sysroot = command("rustc").args(["--print", "sysroot"]).read()?;
    let page = std::path::Path::new(sysroot.trim()).join("share/doc/rust/html/std/vec/struct.Vec.html");
    anyhow::ensure!(page.exists(), "{} is missing: run `rustup component add rust-docs`", page.display());
    command(build("--example", "bench-browser")?).arg(page).run()
}

fn cold_run() -> Result<()> {
    setup::chromium()?;
    build_katai()?;
    command(build("--example", "bench-run")?).run()
}
