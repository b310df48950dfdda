//! Where each browser looks for a host's manifest: in a folder of its own, or on Windows through the registry.

use std::path::{Path, PathBuf};
use std::{fs, io};

#[cfg(windows)]
use native_messaging::install::{self as registry, Scope};

use super::HOST_NAME;

/// Each browser's name, and its folder among the user's settings.
const BROWSERS: [(&str, &str); 4] = [
    ("Chrome", if cfg!(target_os = "macos") { "Google/Chrome" } else { "google-chrome" }),
    ("Chromium", if cfg!(target_os = "macos") { "Chromium" } else { "chromium" }),
    ("Edge", if cfg!(target_os = "macos") { "Microsoft Edge" } else { "microsoft-edge" }),
    ("Brave", "BraveSoftware/Brave-Browser"),
];

pub struct Registration {
    pub browser: &'static str,
    pub manifest: PathBuf,
    /// The folders below this one may have been made for the manifest alone.
    base: PathBuf,
}

pub fn of_user(home: &Path) -> Option<Vec<Registration>> {
    if cfg!(windows) {
        return Some(of_profile(home));
    }
    let settings = dirs::config_dir()?;
    Some(BROWSERS.map(|(browser, folder)| Registration::new(browser, &settings, folder)).into())
}

pub fn of_profile(folder: &Path) -> Vec<Registration> {
    // The registry has one entry for a browser, whatever its profile.
    let browsers = if cfg!(windows) { BROWSERS.map(|(browser, _)| browser).into() } else { vec!["the browser"] };
    browsers.into_iter().map(|browser| Registration::new(browser, folder, "")).collect()
}

impl Registration {
    fn new(browser: &'static str, base: &Path, folder: &str) -> Self {
        let manifest = base.join(folder).join("NativeMessagingHosts").join(format!("{HOST_NAME}.json"));
        Self { browser, manifest, base: base.into() }
    }

    pub fn add(&self, manifest: &[u8]) -> io::Result<()> {
        self.manifest.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&self.manifest, manifest)?;
        #[cfg(windows)]
        registry::write_manifest_path_to_reg(Scope::User, &self.key()?, &self.manifest)?;
        Ok(())
    }

    /// The manifest that the browser would find.
    pub fn read(&self) -> Option<Vec<u8>> {
        #[cfg(windows)]
        if !self.is_in_registry() {
            return None;
        }
        fs::read(&self.manifest).ok()
    }

    pub fn remove(&self) -> io::Result<()> {
        #[cfg(windows)]
        if self.is_in_registry() {
            registry::remove_manifest_reg(Scope::User, &self.key()?)?;
        }
        if self.manifest.exists() {
            fs::remove_file(&self.manifest)?;
        }
        // Only an empty folder can be removed this way.
        self.manifest.ancestors().skip(1).take_while(|&folder| folder != self.base).try_for_each(fs::remove_dir).ok();
        Ok(())
    }

    #[cfg(windows)]
    fn is_in_registry(&self) -> bool {
        let entry = self.key().and_then(|key| registry::read_manifest_path_from_reg(Scope::User, &key));
        entry.is_ok_and(|path| path.as_ref() == Some(&self.manifest))
    }

    #[cfg(windows)]
    fn key(&self) -> io::Result<String> {
        registry::winreg_key_path(&self.browser.to_lowercase(), Scope::User, HOST_NAME)
    }
}
