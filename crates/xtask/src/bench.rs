//! `cargo xtask bench [SUBJECT]`: every subject, or the one named.

pub mod engine;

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
    /// Each feature through each interface, on a small page and a large one, beside Playwright MCP
    Breadth,
    /// The built-in model's load and decision times, and a cold `katai run` beside a bare Chromium
    Run,
    /// A full-size Laya checkpoint beside PyTorch and ONNX Runtime; takes minutes
    Engine,
    /// The same on short, mixed and 250-option requests; takes minutes
    Requests,
    /// Loading a full-size checkpoint with a tokenizer of 256,000 entries
    Load,
    /// The server's overhead, and 64 clients for a minute on each kind of model
    Server,
    /// How far the default precision moves a probability
    Drift,
    /// Snapshots of a large page, and a click on a quiet one
    Browser,
    /// From the side panel's Run to the first action, and a step through the extension
    Extension,
    /// The console's frame rate, and how soon a step shows in it
    Console,
    /// The MCP tools beside agent-browser, Playwright MCP and chrome-devtools-mcp; takes minutes
    Tools,
    /// 1,000 rows with a SIGKILL in the middle, counted by the site, and their memory; takes minutes
    Batch,
    /// Workflows taught on real apps, run with new values and on perturbed pages; takes minutes
    Workflows,
    /// A learned search beside the same in the browser, and whether their rows agree
    Site,
}

pub fn run(args: Args) -> Result<()> {
    let subjects = args.subject.map_or_else(|| Subject::value_variants().to_vec(), |subject| vec![subject]);
    subjects.into_iter().try_for_each(|subject| match subject {
        Subject::Breadth => breadth(),
        Subject::Run => driving_katai("bench-run"),
        Subject::Engine => engine::speed(),
        Subject::Requests => engine::other_requests(),
        Subject::Load => engine::load(),
        Subject::Server => engine::server(),
        Subject::Drift => engine::drift(),
        Subject::Browser => browser(),
        Subject::Console => driving_katai("bench-console"),
        Subject::Tools => tools(),
        Subject::Batch => driving_katai("bench-batch"),
        Subject::Site => driving_katai("bench-site"),
        Subject::Workflows => workflows(),
        Subject::Extension => driving_katai("bench-extension"),
    })
}

/// Rust's own manual, which has the big page.
fn rust_docs() -> Result<std::path::PathBuf> {
    let sysroot = command("rustc").args(["--print", "sysroot"]).read()?;
    let docs = std::path::Path::new(sysroot.trim()).join("share/doc/rust/html");
    anyhow::ensure!(docs.join("std").exists(), "{} is missing: run `rustup component add rust-docs`", docs.display());
    Ok(docs)
}

fn browser() -> Result<()> {
    setup::chromium()?;
    command(build("--example", "bench-browser")?).arg(rust_docs()?.join("std/vec/struct.Vec.html")).run()
}

/// The folder where the other browser tools are installed.
fn peers() -> Result<std::path::PathBuf> {
    setup::chromium()?;
    let peers = crate::shell::root().join("crates/xtask/peers");
    setup::npm_ci(&peers)?;
    Ok(peers)
}

fn breadth() -> Result<()> {
    let playwright = peers()?.join("node_modules/@playwright/mcp/cli.js");
    build_katai()?;
    command(build("--example", "bench-breadth")?).arg(playwright).run()
}

fn tools() -> Result<()> {
    let peers = peers()?;
    crate::shell::tool("node")?.arg(peers.join("bench.mjs")).arg(build_katai()?).arg(rust_docs()?).run()
}

fn workflows() -> Result<()> {
    setup::chromium()?;
    command(crate::shell::root().join("tests/suite/run")).args(["workflows", "--agent"]).arg(build_katai()?).run()
}

/// Runs an example that times the `katai` binary in Chromium.
fn driving_katai(example: &str) -> Result<()> {
    setup::chromium()?;
    build_katai()?;
    command(build("--example", example)?).run()
}
