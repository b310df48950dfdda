//! Katai's development tasks: `cargo xtask --help` lists them.

mod bench;
mod dist;
mod lint;
mod model;
mod release;
mod setup;
mod shell;

use anyhow::Result;
use clap::Parser;

use crate::shell::{Run, build_katai, cargo};

const DEMO_SITE: &str = "examples/site/index.html";
const DEMO_GOAL: &str = "Search for 'linen apron', open it and add it to the basket";
const DEMO_RESULT: &str = "Added to your basket";

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Katai's development tasks")]
enum Task {
    /// Build Katai and watch it shop on the bundled example site
    Demo,
    /// Install what the tests need, then run them all
    Test {
        /// Passed on to `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Check formatting, lints and types in every language
    Lint,
    /// Rebuild the generated files that the crates embed
    Dist(dist::Args),
    /// Pack the binary, its completions and its licences for this platform
    Release(release::Args),
    /// Rebuild the built-in model's data and weights from a seed
    Model(model::Args),
    /// Measure speed
    Bench(bench::Args),
    /// Pack a folder that checks and times the GPU backends on a machine with no Rust and no network
    GpuKit,
    /// Run Katai many times with faults injected: it must never hang, leave a process or claim falsely
    Soak {
        #[arg(long, default_value_t = 200)]
        runs: u64,
        /// Decides when each fault strikes
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Demo => demo(),
        Task::Test { args } => test(&args),
        Task::Lint => lint::run(),
        Task::Dist(args) => dist::run(args),
        Task::Release(args) => release::run(args),
        Task::Model(args) => model::run(args),
        Task::Bench(args) => bench::run(args),
        Task::GpuKit => bench::engine::gpu_kit(),
        Task::Soak { runs, seed } => soak(runs, seed),
    }
}

fn demo() -> Result<()> {
    setup::chromium()?;
    shell::command(build_katai()?).args(["run", DEMO_SITE, DEMO_GOAL, "--expect-text", DEMO_RESULT]).run()
}

fn test(args: &[String]) -> Result<()> {
    setup::tests()?;
    cargo().args(["test", "--release", "--workspace", "--no-fail-fast"]).args(args).run()
}

fn soak(runs: u64, seed: u64) -> Result<()> {
    setup::chromium()?;
    build_katai()?;
    shell::command(shell::build("--example", "soak")?).args([runs.to_string(), seed.to_string()]).run()
}
