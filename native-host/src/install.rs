//! Puts the extension where a browser can load it, and tells the browsers where the host is.

mod browsers;

use std::path::{Path, PathBuf};
use std::{fs, io};

use include_dir::{Dir, File, include_dir};
use serde::{Deserialize, Serialize};

use self::browsers::Registration;

/// It follows from the public key in the extension's manifest, so it is the same in any folder.
pub const EXTENSION_ID: &str = "nkeccmfhgmojignfcbnnekccdigecipg";
/// What the extension asks Chrome to start.
const HOST_NAME: &str = "katai.host";
static EXTENSION: Dir = include_dir!("$CARGO_MANIFEST_DIR/generated");
/// The file that tells what the extension was built from, and that a folder is ours to replace.
const FINGERPRINT: &str = "fingerprint";
// `include_dir` does not tell cargo to watch its folder.
const _: &str = include_str!("../generated/fingerprint");

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("{} holds files that are not Katai's extension; move them away", .0.display())]
    Occupied(PathBuf),
    #[error("there is no home folder to find the browsers in; name one with --user-data-dir")]
    NoHome,
}

type Result<T> = std::result::Result<T, InstallError>;

fn at<T>(path: &Path, result: io::Result<T>) -> Result<T> {
    result.map_err(|source| InstallError::File { path: path.into(), source })
}

/// Why the extension would not work.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Problem {
    #[error("the extension is not in {}", .0.display())]
    NoExtension(PathBuf),
    #[error("the extension in {} is damaged, or from another version of Katai", .0.display())]
    OtherExtension(PathBuf),
    #[error("{0} has not been told where the host is")]
    NoManifest(&'static str),
    #[error("{} is damaged, or does not admit the extension", .0.display())]
    BadManifest(PathBuf),
    #[error("the host that the browser would start, {}, is gone", .0.display())]
    NoHost(PathBuf),
    #[error("the browser would start another copy of Katai, {}", .0.display())]
    OtherHost(PathBuf),
}

#[derive(Deserialize, Serialize)]
struct HostManifest {
    name: String,
    description: String,
    path: PathBuf,
    r#type: String,
    allowed_origins: Vec<String>,
}

fn origin(id: &str) -> String {
    format!("chrome-extension://{id}/")
}

/// The places that one installation takes up, whether or not it has been made.
pub struct Installation {
    folder: PathBuf,
    host: PathBuf,
    registrations: Vec<Registration>,
}

impl Installation {
    /// For Chrome, Chromium, Edge and Brave as this user runs them. `home` is Katai's data folder.
    pub fn for_user(home: &Path) -> Result<Self> {
        let home = at(home, std::path::absolute(home))?;
        Self::new(home.join("extension"), browsers::of_user(&home).ok_or(InstallError::NoHome)?)
    }

    /// For a browser that is started with this `--user-data-dir`.
    pub fn for_profile(folder: &Path) -> Result<Self> {
        let folder = at(folder, std::path::absolute(folder))?;
        Self::new(folder.join("KataiExtension"), browsers::of_profile(&folder))
    }

    fn new(folder: PathBuf, registrations: Vec<Registration>) -> Result<Self> {
        Ok(Self { folder, host: at(Path::new("katai"), std::env::current_exe())?, registrations })
    }

    /// The folder to load in the browser.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn host(&self) -> &Path {
        &self.host
    }

    /// Each browser's name, with its manifest of the host.
    pub fn manifests(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        self.registrations.iter().map(|registration| (registration.browser, registration.manifest.as_path()))
    }

    /// Whether any part of it is there.
    pub fn exists(&self) -> bool {
        self.folder.exists() || self.manifests().any(|(_, manifest)| manifest.exists())
    }

    /// `store_id` is that of a copy from a web store, which may then start the host too.
    pub fn install(&self, store_id: Option<&str>) -> Result<()> {
        self.remove_extension()?;
        at(&self.folder, fs::create_dir_all(&self.folder))?;
        // Marked first, so that a folder left half written can be replaced.
        at(&self.folder, fs::write(self.folder.join(FINGERPRINT), "").and_then(|()| EXTENSION.extract(&self.folder)))?;
        let manifest = HostManifest {
            name: HOST_NAME.into(),
            description: "Runs Katai's model and agent for its extension".into(),
            path: self.host.clone(),
            r#type: "stdio".into(),
            allowed_origins: [EXTENSION_ID].into_iter().chain(store_id).map(origin).collect(),
        };
        let json = at(&self.host, serde_json::to_vec_pretty(&manifest).map_err(io::Error::other))?;
        self.registrations.iter().try_for_each(|registration| at(&registration.manifest, registration.add(&json)))
    }

    pub fn uninstall(&self) -> Result<()> {
        self.registrations.iter().try_for_each(|registration| at(&registration.manifest, registration.remove()))?;
        self.remove_extension()
    }

    /// Installing again mends any of them.
    pub fn problems(&self) -> Vec<Problem> {
        let is_intact =
            |file: &&File| fs::read(self.folder.join(file.path())).is_ok_and(|read| read == file.contents());
        let extension = match self.folder.exists() {
            false => Some(Problem::NoExtension(self.folder.clone())),
            true => (!files(&EXTENSION).iter().all(is_intact)).then(|| Problem::OtherExtension(self.folder.clone())),
        };
        let hosts = self.registrations.iter().filter_map(|registration| self.check(registration).err());
        let mut problems: Vec<_> = extension.into_iter().chain(hosts).collect();
        problems.dedup();
        problems
    }

    fn check(&self, registration: &Registration) -> std::result::Result<(), Problem> {
        let json = registration.read().ok_or(Problem::NoManifest(registration.browser))?;
        let manifest = serde_json::from_slice::<HostManifest>(&json).ok();
        let manifest = manifest.filter(|it| it.name == HOST_NAME && it.allowed_origins.contains(&origin(EXTENSION_ID)));
        let host = manifest.ok_or_else(|| Problem::BadManifest(registration.manifest.clone()))?.path;
        match fs::canonicalize(&host) {
            Err(_) => Err(Problem::NoHost(host)),
            Ok(found) if fs::canonicalize(&self.host).is_ok_and(|own| own == found) => Ok(()),
            Ok(_) => Err(Problem::OtherHost(host)),
        }
    }

    /// `KATAI_HOME` may name a folder where `extension` is someone's own work.
    fn remove_extension(&self) -> Result<()> {
        if !self.folder.exists() {
            return Ok(());
        }
        if !self.folder.join(FINGERPRINT).exists() && at(&self.folder, fs::read_dir(&self.folder))?.next().is_some() {
            return Err(InstallError::Occupied(self.folder.clone()));
        }
        at(&self.folder, fs::remove_dir_all(&self.folder))
    }
}

fn files(folder: &'static Dir) -> Vec<&'static File<'static>> {
    folder.files().chain(folder.dirs().flat_map(files)).collect()
}

#[cfg(test)]
mod tests {
    use katai_page::sources;

    use super::*;

    #[test]
    fn the_built_extension_is_made_from_these_sources_and_has_this_version() {
        let read = |name| EXTENSION.get_file(name).unwrap().contents_utf8().unwrap();
        let sources = sources::fingerprint(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), &sources::EXTENSION);
        assert_eq!(read(FINGERPRINT), sources.unwrap(), "the extension is stale: run `cargo xtask dist extension`");
        let manifest: serde_json::Value = serde_json::from_str(read("manifest.json")).unwrap();
        assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"), "set it in extension/public/manifest.json");
    }
}
