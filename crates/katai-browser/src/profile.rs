//! The folder that Chrome keeps its state in.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

const THROWAWAY_PREFIX: &str = "katai-profile-";
const LOCK: &str = "katai.lock";
/// Chrome's password bubbles take the focus, and it must not store a secret that Katai typed.
const PREFERENCES: &str = r#"{"credentials_enable_service":false,"profile":{"password_manager_leak_detection":false},
"autofill":{"profile_enabled":false,"credit_card_enabled":false}}"#;

/// The folder of the profile called `name`, under Katai's data folder.
pub fn named_profile(data_folder: &Path, name: &str) -> Result<PathBuf> {
    let valid = (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
    if valid { Ok(data_folder.join("profiles").join(name)) } else { Err(Error::ProfileName(name.to_owned())) }
}

/// A profile folder, readable by its owner alone and locked against other runs.
pub(crate) struct Profile {
    path: PathBuf,
    kept: bool,
    _lock: File,
}

impl Profile {
    pub fn kept(path: &Path) -> Result<Self> {
        Self::open(path.to_owned(), true)
    }

    pub fn throwaway() -> Result<Self> {
        let temp = std::env::temp_dir();
        sweep(&temp);
        let folder = tempfile::Builder::new().prefix(THROWAWAY_PREFIX).tempdir_in(&temp).map_err(Error::file(temp))?;
        let profile = Self::open(folder.path().to_owned(), false)?;
        drop(folder.keep());
        Ok(profile)
    }

    fn open(path: PathBuf, kept: bool) -> Result<Self> {
        fs::create_dir_all(&path).map_err(Error::file(&path))?;
        #[cfg(unix)]
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o700)).map_err(Error::file(&path))?;
        let lock = File::create(path.join(LOCK)).map_err(Error::file(&path))?;
        lock.try_lock().map_err(|_| Error::ProfileInUse(path.clone()))?;
        let preferences = path.join("Default/Preferences");
        if !preferences.exists() {
            let written = fs::create_dir_all(path.join("Default")).and_then(|()| fs::write(&preferences, PREFERENCES));
            written.map_err(Error::file(preferences))?;
        }
        Ok(Self { path, kept, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_kept(&self) -> bool {
        self.kept
    }
}

impl Drop for Profile {
    fn drop(&mut self) {
        if !self.kept {
            remove(&self.path);
        }
    }
}

/// A Chrome that was killed also leaves its single-instance socket, in a temporary folder of its own.
fn remove(profile: &Path) {
    if let Ok(socket) = fs::read_link(profile.join("SingletonSocket")) {
        for name in ["SingletonSocket", "SingletonCookie"] {
            fs::remove_file(socket.with_file_name(name)).ok();
        }
        fs::remove_dir(socket.with_file_name("")).ok();
    }
    fs::remove_dir_all(profile).ok();
}

/// Removes the throwaway profiles of runs that were killed: those that were set up and are no longer locked.
fn sweep(temp: &Path) {
    for entry in fs::read_dir(temp).into_iter().flatten().flatten() {
        let path = entry.path();
        let abandoned = entry.file_name().to_string_lossy().starts_with(THROWAWAY_PREFIX)
            && path.join("Default").exists()
            && File::open(path.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok());
        if abandoned {
            remove(&path);
        }
    }
}
