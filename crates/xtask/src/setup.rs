//! Installs what the demo and the tests need besides Rust.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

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
    /// The commands that install a package. The last is given its name.
    install: &'static [&'static [&'static str]],
    chromium: &'static str,
    /// Only Linux needs these.
    xvfb: &'static str,
    vulkan: &'static str,
}

const LINUX: PackageManager = PackageManager {
    program: "",
    needs_root: true,
    install: &[],
    chromium: "chromium",
    xvfb: "xvfb",
    vulkan: "mesa-vulkan-drivers",
};
const PACKAGE_MANAGERS: &[PackageManager] = &[
    PackageManager {
        program: "apt-get",
        install: &[&["update"], &["install", "--yes", "--no-install-recommends"]],
        ..LINUX
    },
    PackageManager { program: "dnf", install: &[&["install", "--assumeyes"]], xvfb: "xorg-x11-server-Xvfb", ..LINUX },
    PackageManager {
        program: "pacman",
        install: &[&["-S", "--noconfirm"]],
        xvfb: "xorg-server-xvfb",
        vulkan: "vulkan-swrast",
        ..LINUX
    },
    PackageManager {
        program: "zypper",
        install: &[&["-n", "install"]],
        xvfb: "xorg-x11-server-Xvfb",
        vulkan: "libvulkan_lvp",
        ..LINUX
    },
    PackageManager { program: "apk", install: &[&["add"]], vulkan: "mesa-vulkan-swrast", ..LINUX },
    PackageManager {
        program: "brew",
        needs_root: false,
        install: &[&["install", "--cask"]],
        chromium: "google-chrome",
        xvfb: "",
        vulkan: "",
    },
    PackageManager {
        program: "winget",
        needs_root: false,
        install: &[&["install", "--id"]],
        chromium: "Google.Chrome",
        xvfb: "",
        vulkan: "",
    },
];

pub fn chromium() -> Result<()> {
    if !has_browser() {
        install("Chrome", |manager| manager.chromium).context("install Chrome or Chromium, or set KATAI_CHROME")?;
    }
    ensure!(has_browser(), "Chrome was installed, but is not on PATH; set KATAI_CHROME to its path");
    Ok(())
}

/// A display for the tests that need a window.
pub fn xvfb() -> Result<()> {
    let is_missing = cfg!(target_os = "linux") && which::which("Xvfb").is_err();
    if is_missing { install("Xvfb", |manager| manager.xvfb) } else { Ok(()) }
}

/// The wgpu backend's tests need a Vulkan driver, and Mesa's software one will do.
pub fn vulkan() -> Result<()> {
    let has_driver = Path::new("/usr/share/vulkan/icd.d").read_dir().is_ok_and(|mut drivers| drivers.next().is_some());
    if has_driver || !cfg!(target_os = "linux") { Ok(()) } else { install("Vulkan", |manager| manager.vulkan) }
}

fn install(name: &str, package: fn(&PackageManager) -> &'static str) -> Result<()> {
    let Some(manager) = PACKAGE_MANAGERS.iter().find(|manager| which::which(manager.program).is_ok()) else {
        bail!("found neither {name} nor a package manager");
    };
    eprintln!("{name} is missing. Installing it with {}.", manager.program);
    for (index, args) in manager.install.iter().enumerate() {
        let package = (index + 1 == manager.install.len()).then(|| package(manager));
        manager.command()?.args(*args).args(package).env("DEBIAN_FRONTEND", "noninteractive").run()?;
    }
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
    npm_ci(root())?;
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
