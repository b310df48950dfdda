//! Formatting, lints and types. The JavaScript and Python tools are installed under `target/lint`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::setup::{self, npm_ci};
use crate::shell::{Run, cargo, command, files_under, root, target_dir};

/// Holds the tools' pinned versions and ESLint's rules.
const CONFIG: &str = ".ci/lint";

pub fn run() -> Result<()> {
    let files = files_under("")?;
    let tools = target_dir().join("lint");
    fs::create_dir_all(&tools)?;
    let results = [
        cargo().args(["fmt", "--all", "--check"]).run(),
        javascript(&files, &tools),
        python(&files, &tools),
        cargo().args(["clippy", "--workspace", "--all-targets", "--locked", "--", "--deny", "warnings"]).run(),
    ];
    let failures: Vec<_> = results.into_iter().filter_map(Result::err).map(|error| format!("{error:#}")).collect();
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn with_extension<'a>(files: &'a [PathBuf], extensions: &[&str]) -> Vec<&'a PathBuf> {
    files.iter().filter(|file| extensions.iter().any(|&wanted| file.extension() == Some(wanted.as_ref()))).collect()
}

fn is_test(file: &Path) -> bool {
    file.iter().any(|part| part == "tests")
}

fn javascript(files: &[PathBuf], tools: &Path) -> Result<()> {
    if with_extension(files, &["js", "mjs", "jsx", "ts", "tsx"]).is_empty() {
        return Ok(());
    }
    for name in ["package.json", "package-lock.json", "eslint.config.mjs"] {
        let wanted = fs::read(root().join(CONFIG).join(name))?;
        if fs::read(tools.join(name)).ok().as_ref() != Some(&wanted) {
            fs::write(tools.join(name), wanted)?;
        }
    }
    npm_ci(tools)?;
    let installed = |name: &str| which::which_in(name, Some(tools.join("node_modules/.bin")), root()).map(command);
    installed("eslint")?.arg("--config").arg(tools.join("eslint.config.mjs")).args(["--max-warnings", "0"]).run()?;
    npm_ci(root())?;
    for project in files.iter().filter(|file| file.ends_with("tsconfig.json") && !is_test(file)) {
        installed("tsc")?.args(["--noEmit", "--project"]).arg(project).run()?;
    }
    Ok(())
}

fn python(files: &[PathBuf], tools: &Path) -> Result<()> {
    let scripts = with_extension(files, &["py"]);
    if scripts.is_empty() {
        return Ok(());
    }
    let python = setup::python(&tools.join("venv"), format!("{CONFIG}/requirements.txt"))?;
    let module = |args: &[&str]| {
        let mut python = command(&python);
        python.arg("-m").args(args);
        python
    };
    module(&["ruff", "check"]).args(&scripts).run()?;
    module(&["ruff", "format", "--check"]).args(&scripts).run()?;
    let sources: Vec<_> = scripts.into_iter().filter(|file| !is_test(file)).collect();
    if sources.is_empty() { Ok(()) } else { module(&["mypy"]).args(sources).run() }
}
