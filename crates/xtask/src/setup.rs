//! Installs what the demo and the tests need besides Rust.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};

use crate::shell::{Run, command, files_under, root, tool};

const BROWSERS: &[&str] = &[
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Google\Chrome\Application\chrome.exe",
];

struct PackageManager {
    program: &'static str,
    needs_root: bool,
    install_chromium: &'static [&'static [&'static str]],
}

const PACKAGE_MANAGERS: &[PackageManager] = &[
    PackageManager {
        program: "apt-get",
        needs_root: true,
        install_chromium: &[&["update"], &["install", "--yes", "--no-install-recommends", "chromium"]],
    },
    PackageManager { program: "dnf", needs_root: true, install_chromium: &[&["install", "--assumeyes", "chromium"]] },
    PackageManager { program: "pacman", needs_root: true, install_chromium: &[&["-S", "--noconfirm", "chromium"]] },
    PackageManager { program: "zypper", needs_root: true, install_chromium: &[&["-n", "install", "chromium"]] },
    PackageManager { program: "apk", needs_root: true, install_chromium: &[&["add", "chromium"]] },
    PackageManager { program: "brew", needs_root: false, install_chromium: &[&["install", "--cask", "google-chrome"]] },
    PackageManager { program: "winget", needs_root: false, install_chromium: &[&["install", "--id", "Google.Chrome"]] },
];

pub fn chromium() -> Result<()> {
    if has_browser() {
        return Ok(());
    }
    let Some(manager) = PACKAGE_MANAGERS.iter().find(|manager| which::which(manager.program).is_ok()) else {
        bail!("found neither Chrome nor a package manager; install Chrome or Chromium, or set KATAI_CHROME");
    };
    eprintln!("Chrome is missing. Installing it with {}.", manager.program);
    for args in manager.install_chromium {
        manager.command()?.args(*args).env("DEBIAN_FRONTEND", "noninteractive").run()?;
    }
    ensure!(has_browser(), "{} finished, but Chrome is not on PATH; set KATAI_CHROME to its path", manager.program);
    Ok(())
}

fn has_browser() -> bool {
    std::env::var_os("KATAI_CHROME").is_some() || BROWSERS.iter().any(|browser| which::which(browser).is_ok())
}

impl PackageManager {
    fn command(&self) -> Result<Command> {
        if !self.needs_root || command("id").arg("-u").read()?.trim() == "0" {
            return tool(self.program);
        }
        let mut sudo = tool("sudo")?;
        sudo.arg(self.program);
        Ok(sudo)
    }
}

/// Installs the npm packages that test pages load.
pub fn test_packages() -> Result<()> {
    let manifests = files_under("tests")?.into_iter().filter(|file| file.ends_with("package.json"));
    manifests.into_iter().try_for_each(|manifest| npm_ci(&root().join(manifest.with_file_name(""))))
}

/// Runs `npm ci` in `folder`, unless what is installed there is newer than the lock file.
pub fn npm_ci(folder: &Path) -> Result<()> {
    let modified = |file: &str| folder.join(file).metadata().and_then(|metadata| metadata.modified()).ok();
    if modified("node_modules/.package-lock.json") > modified("package-lock.json") {
        return Ok(());
    }
    tool("npm")?.args(["ci", "--no-audit", "--no-fund"]).current_dir(folder).run()
}

/// The Python of a virtual environment that has the listed packages.
pub fn python(venv: &Path, requirements: impl AsRef<Path>) -> Result<PathBuf> {
    let python = venv.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if !python.exists() {
        tool(if cfg!(windows) { "python" } else { "python3" })?.args(["-m", "venv"]).arg(venv).run()?;
    }
    command(&python).args(["-m", "pip", "install", "--quiet", "--requirement"]).arg(requirements.as_ref()).run()?;
    Ok(python)
}
