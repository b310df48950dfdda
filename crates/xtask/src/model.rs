//! Rebuilds the built-in model under `target/model`, here or on another machine.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::setup;
use crate::shell::{Run, build, command, files_under, root, target_dir, tool};

const TRAINING: &str = "crates/katai-train";
const SHIPPED: &str = "crates/katai-engine/weights/builtin.safetensors";

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    stage: Option<Stage>,
    /// Passed on to recipe.py, such as `--seed 1 --steps 30000 --width 256`
    #[arg(last = true)]
    recipe: Vec<String>,
}

#[derive(clap::Subcommand)]
enum Stage {
    /// Pack all that training needs into one archive, for a Linux machine with PyTorch and no network or Rust
    Bundle,
    /// Ship trained weights, if they pass the suite's real apps and hard pages
    Adopt { weights: PathBuf },
}

pub fn run(Args { stage, recipe }: Args) -> Result<()> {
    let home = target_dir().join("model");
    let bundle = home.join("bundle");
    match stage {
        Some(Stage::Adopt { weights }) => return adopt(&weights.canonicalize()?),
        Some(Stage::Bundle) => {
            prepare(&home, &bundle)?;
            let made =
                ["data", "held", "trained.safetensors", "builtin.safetensors"].map(|name| format!("--exclude={name}"));
            tool("tar")?.current_dir(&home).args(made).args(["-cJf", "bundle.tar.xz", "bundle"]).run()?;
            println!("Unpack {}.tar.xz on the training machine, and run `python bundle/recipe.py`.", bundle.display());
        }
        None => command(prepare(&home, &bundle)?).arg(bundle.join("recipe.py")).args(recipe).run()?,
    }
    println!("Training leaves bundle/builtin.safetensors. Try it with --checkpoint, and ship it with `model adopt`.");
    Ok(())
}

/// Fills the bundle's folder, and returns the Python that can run it.
fn prepare(home: &Path, bundle: &Path) -> Result<PathBuf> {
    let python = setup::python(&home.join("venv"), format!("{TRAINING}/python/requirements.txt"))?;
    fs::create_dir_all(bundle.join("sketches"))?;
    if !bundle.join("pages").exists() {
        setup::chromium()?;
        let (harvest, observer) = (home.join("harvest"), build("--example", "observe")?);
        command(&python)
            .arg(format!("{TRAINING}/apps/harvest.py"))
            .arg(&harvest)
            .arg("--observer")
            .arg(observer)
            .run()?;
        fs::rename(harvest, bundle.join("pages"))?;
    }
    command(&python).arg(format!("{TRAINING}/python/lexicon.py")).arg(bundle.join("lexicon.safetensors")).run()?;
    fs::copy(build("--bin", "katai-train")?, bundle.join("katai-train"))?;
    for (from, to) in [("python", bundle.to_owned()), ("sketches", bundle.join("sketches"))] {
        for file in files_under(&format!("{TRAINING}/{from}"))? {
            fs::copy(root().join(&file), to.join(file.file_name().unwrap_or_default()))?;
        }
    }
    Ok(python)
}

fn adopt(weights: &Path) -> Result<()> {
    let katai = build("--bin", "katai")?;
    command("tests/suite/run")
        .arg("--agent")
        .arg(katai)
        .args(["--min-pass", "0.85", "--", "--checkpoint"])
        .arg(weights)
        .run()?;
    fs::copy(weights, root().join(SHIPPED))?;
    println!("Copied to {SHIPPED}. Score it as docs/model-card.md says, and commit it if it does better.");
    Ok(())
}
