//! Faults that end a run. What a run can get past is an [`Obstacle`](crate::Obstacle) instead.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("found no Chrome, Chromium or Edge: install one, or name its executable in KATAI_CHROME")]
    ChromeNotFound,
    #[error("could not start {}: {reason}", executable.display())]
    Launch { executable: PathBuf, reason: String },
    #[error(
        "{} cannot set up its sandbox here: install the package chromium-sandbox, or allow user namespaces, which \
         containers and Ubuntu forbid by default",
        .0.display()
    )]
    NoSandbox(PathBuf),
    #[error("\"{0}\" cannot name a profile: use letters, digits, - and _")]
    ProfileName(String),
    #[error("the profile in {} is in use by another run", .0.display())]
    ProfileInUse(PathBuf),
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("could not reach a browser at {url}: {reason}")]
    Connect { url: String, reason: String },
    #[error("the browser has no open tab")]
    NoTab,
    #[error("\"{0}\" is not an address")]
    Address(String),
    #[error("could not open {url}: {reason}")]
    Navigation { url: String, reason: String },
    #[error("the browser closed or crashed")]
    Disconnected,
    #[error("the tab crashed")]
    TabCrashed,
    #[error("the tab was closed")]
    TabClosed,
    #[error("the page did not answer {method} within {} s", .waited.as_secs())]
    Unresponsive { method: String, waited: Duration },
    #[error("the page is waiting for an answer to its dialog")]
    DialogOpen,
    #[error("the browser refused {method}: {message}")]
    Protocol { method: String, message: String },
    #[error("Katai's page module failed: {0}")]
    PageModule(String),
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::File { path: path.into(), source }
    }
}
