//! `cargo xtask release`: the archive that users download, for this platform.

use std::env::consts::{ARCH, EXE_EXTENSION, OS};
use std::fs;

use anyhow::Result;

use crate::shell::{Run, cargo, command, root, target_dir, tool};

const PAPERS: [&str; 5] = ["README.md", "CHANGELOG.md", "SECURITY.md", "LICENSE", "NOTICE"];
/// Each shell, and the name by which it looks for a program's completions.
const COMPLETIONS: [(&str, &str); 4] =
    [("bash", "katai.bash"), ("zsh", "_katai"), ("fish", "katai.fish"), ("powershell", "_katai.ps1")];

#[derive(clap::Args)]
pub struct Args {
    /// Add candle's CUDA kernels, which need the CUDA 13 toolkit
    #[arg(long)]
    cuda: bool,
}

pub fn run(Args { cuda }: Args) -> Result<()> {
    let features = cuda.then_some("--features=katai/cuda");
    cargo().args(["build", "--release", "--locked", "--workspace", "--bin", "katai"]).args(features).run()?;
    let built = target_dir().join("release/katai").with_extension(EXE_EXTENSION);

    let name = format!("katai-{}-{OS}-{ARCH}{}", env!("CARGO_PKG_VERSION"), if cuda { "-cuda" } else { "" });
    let out = target_dir().join("archives");
    let folder = out.join(&name);
    fs::create_dir_all(folder.join("completions"))?;
    fs::copy(&built, folder.join("katai").with_extension(EXE_EXTENSION))?;
    for paper in PAPERS {
        fs::copy(root().join(paper), folder.join(paper))?;
    }
    for (shell, file) in COMPLETIONS {
        fs::write(folder.join("completions").join(file), command(&built).args(["completions", shell]).read()?)?;
    }
    let archive = format!("{name}.{}", if cfg!(windows) { "zip" } else { "tar.gz" });
    tool("tar")?.current_dir(&out).args(["--auto-compress", "--create", "--file", &archive, &name]).run()?;
    fs::remove_dir_all(folder)?;
    println!("{}", out.join(archive).display());
    Ok(())
}
