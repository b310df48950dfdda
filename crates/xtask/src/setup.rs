//! Installs what the development tasks need besides Rust.

mod system;

use std::path::{Path, PathBuf};

use anyhow::Result;

use self::system::{Need, PYTHON, provide};
use crate::shell::{Run, command, files_under, root, target_dir, tool};

pub fn chromium() -> Result<()> {
    provide(&[Need::Chrome])
}

/// The programs that the tests call, the npm packages that their pages load, and the SystemOne SDK.
pub fn tests() -> Result<()> {
    provide(&[Need::Chrome, Need::Npm, Need::Python, Need::Ps, Need::Xvfb, Need::Vulkan])?;
    npm_ci(root())?;
    for manifest in files_under("tests")?.iter().filter(|file| file.ends_with("package.json")) {
        npm_ci(&root().join(manifest.with_file_name("")))?;
    }
    python(&target_dir().join("sdk"), "crates/katai-server/tests/sdk/requirements.txt").map(drop)
}

/// Runs `npm ci` in `folder`, unless what is installed there is newer than the lock file.
pub fn npm_ci(folder: &Path) -> Result<()> {
    let modified = |file: &str| folder.join(file).metadata().and_then(|metadata| metadata.modified()).ok();
    if modified("node_modules/.package-lock.json") > modified("package-lock.json") {
        return Ok(());
    }
    provide(&[Need::Npm])?;
    tool("npm")?.args(["ci", "--no-audit", "--no-fund"]).current_dir(folder).run()
}

/// The Python of a virtual environment that has the listed packages.
pub fn python(venv: &Path, requirements: impl AsRef<Path>) -> Result<PathBuf> {
    let python = venv.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if !python.exists() {
        provide(&[Need::Python])?;
        tool(PYTHON)?.args(["-m", "venv"]).arg(venv).run()?;
    }
    command(&python).args(["-m", "pip", "install", "--quiet", "--requirement"]).arg(requirements.as_ref()).run()?;
    Ok(python)
}
