//! The Hugging Face Hub and its standard cache, shared with the Python tools.

mod alias;
mod download;
mod progress;
mod source;

use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

pub use self::alias::{ALIASES, Alias, RULES_SOURCE};
pub use self::progress::Progress;
pub use self::source::Source;
use crate::Result;

#[derive(Clone)]
pub struct Hub {
    pub endpoint: String,
    pub cache: PathBuf,
    /// Sent to the endpoint, and never to where it redirects.
    pub token: Option<String>,
    pub offline: bool,
    pub progress: Progress,
}

/// One file of a repository.
#[derive(Clone, Debug)]
pub struct HubFile {
    pub repo: String,
    pub revision: String,
    pub path: String,
    pub sha256: Option<&'static str>,
}

impl Hub {
    pub fn from_env() -> Self {
        Self::from_variables(|name| env::var(name).ok())
    }

    /// Reads `HF_HOME`, `HF_HUB_CACHE`, `HF_ENDPOINT`, `HF_TOKEN`, `HF_TOKEN_PATH`, `HF_HUB_OFFLINE` and `XDG_CACHE_HOME`.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let text = |name| variable(name).filter(|value| !value.is_empty());
        let user = dirs::home_dir().unwrap_or_default();
        let path =
            |name| text(name).map(|path| Path::new(&path).strip_prefix("~").map_or((&path).into(), |p| user.join(p)));
        let caches = path("XDG_CACHE_HOME").unwrap_or_else(|| user.join(".cache"));
        let home = path("HF_HOME").unwrap_or_else(|| caches.join("huggingface"));
        let token_file = path("HF_TOKEN_PATH").unwrap_or_else(|| home.join("token"));
        let token = text("HF_TOKEN").or_else(|| fs::read_to_string(token_file).ok());
        Self {
            endpoint: text("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
            cache: path("HF_HUB_CACHE").unwrap_or_else(|| home.join("hub")),
            token: token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty()),
            progress: Progress::default(),
            offline: text("HF_HUB_OFFLINE").is_some_and(|on| ["1", "on", "yes", "true"].contains(&&*on.to_lowercase())),
        }
    }

    pub(crate) fn cached(&self, file: &HubFile) -> Option<PathBuf> {
        Some(self.snapshot(file, &self.commit(file)?)).filter(|path| path.is_file())
    }

    pub(crate) fn fetch(&self, file: &HubFile, progress: bool) -> Result<PathBuf> {
        self.cached(file).map_or_else(|| download::download(self, file, progress), Ok)
    }

    /// A branch stays at the commit that it was first fetched at, so a checkpoint's files always belong together.
    fn commit(&self, file: &HubFile) -> Option<String> {
        if is_hex(&file.revision, 40) {
            return Some(file.revision.clone());
        }
        let commit = fs::read_to_string(self.reference(file)).ok()?;
        Some(commit.trim().to_owned()).filter(|commit| is_hex(commit, 40))
    }

    fn reference(&self, file: &HubFile) -> PathBuf {
        self.cache.join(file.folder()).join("refs").join(&file.revision)
    }

    fn snapshot(&self, file: &HubFile, commit: &str) -> PathBuf {
        self.cache.join(file.folder()).join("snapshots").join(commit).join(&file.path)
    }
}

impl fmt::Debug for Hub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hub").field("endpoint", &self.endpoint).field("cache", &self.cache).finish_non_exhaustive()
    }
}

impl HubFile {
    fn folder(&self) -> String {
        format!("models--{}", self.repo.replace('/', "--"))
    }
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether a name is safe as one component of both a path and a URL.
fn is_plain(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
}
