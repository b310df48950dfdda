//! `cargo xtask release`: the archive that users download, for this platform.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, EXE_EXTENSION, OS};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::shell::{Run, cargo, command, files_under, root, target_dir};

const PAPERS: [&str; 5] = ["README.md", "CHANGELOG.md", "SECURITY.md", "LICENSE", "NOTICE"];
/// The README and the docs link to these, and their commands run on them.
const FOLDERS: [&str; 3] = ["docs", "examples", "deploy"];
/// Each shell, and the name by which it looks for a program's completions.
const COMPLETIONS: [(&str, &str); 4] =
    [("bash", "katai.bash"), ("zsh", "_katai"), ("fish", "katai.fish"), ("powershell", "_katai.ps1")];
/// The console, with its npm packages and its typeface, and the extension are inside the binary.
const BUNDLED_LICENCES: [(&str, &str); 3] = [
    ("crates/katai-console/src/generated/licences.md", "console.md"),
    ("crates/katai-console/src/generated/font-licence.txt", "font.txt"),
    ("native-host/generated/licences.md", "extension.md"),
];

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
    // What a failed attempt left would be packed too.
    fs::remove_dir_all(&folder).ok();
    copy(&built, &folder.join("katai").with_extension(EXE_EXTENSION))?;
    let listed = FOLDERS.into_iter().map(files_under).collect::<Result<Vec<_>>>()?.concat();
    for file in PAPERS.map(Into::into).iter().chain(&listed) {
        copy(file, &folder.join(file))?;
    }
    for (file, name) in BUNDLED_LICENCES {
        copy(file.as_ref(), &folder.join("licences").join(name))?;
    }
    fs::write(folder.join("licences/crates.txt"), crate_licences(features)?)?;
    fs::create_dir_all(folder.join("completions"))?;
    for (shell, file) in COMPLETIONS {
        fs::write(folder.join("completions").join(file), command(&built).args(["completions", shell]).read()?)?;
    }

    // Windows looks in System32 before `PATH`, and so finds its own tar, which writes zips; Git's does not.
    let mut tar = command("tar");
    let archive = format!("{name}.{}", if cfg!(windows) { "zip" } else { "tar.gz" });
    // On macOS it would add a `._` file for each one that has extended attributes.
    tar.env("COPYFILE_DISABLE", "1").current_dir(&out);
    tar.args(["--auto-compress", "--create", "--file", &archive, &name]).run()?;
    fs::remove_dir_all(folder)?;
    println!("{}", out.join(archive).display());
    Ok(())
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::copy(root().join(from), to).map(drop).with_context(|| format!("could not copy {}", from.display()))
}

/// Each distinct text once, under the crates that ship it. A crate that ships none is listed by its licence's name.
fn crate_licences(features: Option<&str>) -> Result<String> {
    let ask = ["metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple"];
    let metadata: Value = cargo().args(ask).args(features).read()?.parse()?;
    let packages = metadata["packages"].as_array().context("cargo listed no packages")?;
    let mut crates_by_text = BTreeMap::<String, Vec<String>>::new();
    for package in packages.iter().filter(|package| package["source"].is_string()) {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let mut texts = Vec::new();
        for entry in Path::new(field("manifest_path")).with_file_name("").read_dir()? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().to_uppercase();
            if entry.path().is_file() && ["LICEN", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start)) {
                texts.push(String::from_utf8_lossy(&fs::read(entry.path())?).trim().to_owned());
            }
        }
        if texts.is_empty() {
            texts.push(format!("Under {}.", field("license")));
        }
        for text in texts {
            crates_by_text.entry(text).or_default().push(format!("{} {}", field("name"), field("version")));
        }
    }
    Ok(crates_by_text.iter().map(|(text, crates)| format!("==== {}\n\n{text}\n\n", crates.join(", "))).collect())
}
