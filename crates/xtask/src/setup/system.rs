//! The system's packages: which are missing, and how its package manager installs them.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::shell::{Run, command, tool};

#[path = "../../../katai-browser/src/installed.rs"]
mod installed;

pub const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

#[derive(Clone, Copy, Debug)]
pub enum Need {
    Chrome,
    Npm,
    /// With `venv` and `pip`, which Debian packages apart.
    Python,
    /// The tests look for processes that were left behind.
    Ps,
    /// A display for the tests that need a window.
    Xvfb,
    /// The wgpu backend's tests need a driver, and Mesa's software one will do.
    Vulkan,
}

impl Need {
    fn is_met(self) -> bool {
        let is_on_path = |program| which::which(program).is_ok();
        match self {
            Self::Chrome => std::env::var_os("KATAI_CHROME").is_some() || installed::browser().is_some(),
            Self::Npm => is_on_path("npm"),
            Self::Python => {
                command(PYTHON).args(["-c", "import ensurepip"]).output().is_ok_and(|it| it.status.success())
            }
            Self::Ps | Self::Xvfb | Self::Vulkan if !cfg!(target_os = "linux") => true,
            Self::Ps => is_on_path("ps"),
            Self::Xvfb => is_on_path("Xvfb"),
            Self::Vulkan => Path::new("/usr/share/vulkan/icd.d").read_dir().is_ok_and(|mut it| it.next().is_some()),
        }
    }
}

struct Manager {
    program: &'static str,
    /// What it must run first to know of any package.
    refresh: Option<&'static str>,
    install: &'static [&'static str],
    /// One for each [`Need`], in order. Only Linux has the last three.
    packages: &'static [&'static str],
}

const MANAGERS: &[Manager] = if cfg!(target_os = "macos") {
    &[Manager::new("brew", &["install"], &["google-chrome", "node", "python"])]
} else if cfg!(windows) {
    &[Manager::new("winget", &["install", "--exact"], &["Google.Chrome", "OpenJS.NodeJS.LTS", "Python.Python.3.13"])]
} else {
    &[
        Manager {
            program: "apt-get",
            refresh: Some("update"),
            install: &["install", "--yes", "--no-install-recommends"],
            packages: &["chromium", "npm", "python3-venv", "procps", "xvfb", "mesa-vulkan-drivers"],
        },
        Manager::new(
            "dnf",
            &["install", "--assumeyes"],
            &["chromium", "npm", "python3", "procps-ng", "xorg-x11-server-Xvfb", "mesa-vulkan-drivers"],
        ),
        Manager::new(
            "pacman",
            &["--sync", "--needed", "--noconfirm"],
            &["chromium", "npm", "python", "procps-ng", "xorg-server-xvfb", "vulkan-swrast"],
        ),
        Manager::new(
            "zypper",
            &["--non-interactive", "install"],
            &["chromium", "npm", "python3", "procps", "xorg-x11-server-Xvfb", "libvulkan_lvp"],
        ),
        Manager::new("apk", &["add"], &["chromium", "npm", "python3", "procps", "xvfb", "mesa-vulkan-swrast"]),
    ]
};

/// Installs those that are missing, in one go.
pub fn provide(needs: &[Need]) -> Result<()> {
    let missing = || needs.iter().copied().filter(|need| !need.is_met()).collect::<Vec<_>>();
    let wanted = missing();
    if wanted.is_empty() {
        return Ok(());
    }
    let Some(manager) = MANAGERS.iter().find(|manager| which::which(manager.program).is_ok()) else {
        bail!("install {}: there is no package manager here to do it", names(&wanted));
    };
    eprintln!("Installing {} with {}.", names(&wanted), manager.program);
    let packages: Vec<_> = wanted.iter().map(|&need| manager.packages[need as usize]).collect();
    manager.install(&packages).with_context(|| {
        format!("install them yourself: {} {} {}", manager.program, manager.install.join(" "), packages.join(" "))
    })?;
    let left = missing();
    ensure!(left.is_empty(), "installed {}, but cannot find it yet: try again in a new terminal", names(&left));
    Ok(())
}

fn names(needs: &[Need]) -> String {
    needs.iter().map(|need| format!("{need:?}")).collect::<Vec<_>>().join(", ")
}

impl Manager {
    const fn new(program: &'static str, install: &'static [&'static str], packages: &'static [&'static str]) -> Self {
        Self { program, refresh: None, install, packages }
    }

    fn install(&self, packages: &[&str]) -> Result<()> {
        if let Some(refresh) = self.refresh {
            self.command()?.arg(refresh).run()?;
        }
        self.command()?.args(self.install).args(packages).env("DEBIAN_FRONTEND", "noninteractive").run()
    }

    fn command(&self) -> Result<Command> {
        if !cfg!(target_os = "linux") || command("id").arg("-u").read()?.trim() == "0" {
            return tool(self.program);
        }
        let mut sudo =
            command(which::which("sudo").ok().context("only root can install packages, and there is no sudo")?);
        sudo.arg(self.program);
        Ok(sudo)
    }
}
