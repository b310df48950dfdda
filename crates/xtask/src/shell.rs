//! Running other programs from the workspace's root.

use std::env::{self, consts::EXE_EXTENSION};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("xtask sits in crates/xtask")
}

pub fn target_dir() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    command
}

/// A program from `PATH`, looked up so that `npm.cmd` is found on Windows.
pub fn tool(name: &str) -> Result<Command> {
    Ok(command(which::which(name).with_context(|| format!("`{name}` is not on PATH; install it and try again"))?))
}

pub fn cargo() -> Command {
    let mut cargo = command(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // `cargo run` describes xtask in these, and a build script that watches one would be run again.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Builds the `katai` binary and returns its path.
pub fn build_katai() -> Result<PathBuf> {
    build("--bin", "katai")
}

/// `--workspace` resolves features as the tests do, so every task shares one build of the dependencies.
pub fn build(kind: &str, name: &str) -> Result<PathBuf> {
    cargo().args(["build", "--release", "--workspace", kind, name]).run()?;
    let folder = if kind == "--example" { "release/examples" } else { "release" };
    Ok(target_dir().join(folder).join(name).with_extension(EXE_EXTENSION))
}

pub trait Run {
    /// Runs to the end, and fails unless the exit status is 0.
    fn run(&mut self) -> Result<()>;
    /// The same, returning what it printed on stdout.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        eprintln!("$ {}", describe(self));
        self.stdout(Stdio::inherit());
        self.read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("could not start `{}`", describe(self)))?;
        ensure!(output.status.success(), "`{}` failed ({})", describe(self), output.status);
        Ok(String::from_utf8(output.stdout)?)
    }
}

fn describe(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words = std::iter::once(program).chain(command.get_args()).map(OsStr::to_string_lossy);
    words.map(|word| if word.contains(' ') { format!("{word:?}") } else { word.into() }).collect::<Vec<_>>().join(" ")
}

/// The project's own files under `folder`, relative to the root.
pub fn files_under(folder: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut folders = vec![root().join(folder)];
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().with_context(|| format!("could not list {}", folder.display()))? {
            let entry = entry?;
            let name = entry.file_name();
            if name == "target" || name == "node_modules" || name.to_string_lossy().starts_with('.') {
                continue;
            }
            if entry.file_type()?.is_dir() {
                folders.push(entry.path());
            } else {
                files.push(entry.path().strip_prefix(root())?.to_owned());
            }
        }
    }
    files.sort();
    Ok(files)
}
