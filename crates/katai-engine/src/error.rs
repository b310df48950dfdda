//! Everything that can go wrong in the engine.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use katai_core::systemone::RequestError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Request(#[from] RequestError),
    #[error(transparent)]
    Goal(#[from] katai_brief::GoalError),
    #[error(
        "the built-in model answers only browser steps, and {0}. \
         A Laya checkpoint such as `typed-decisions` answers any question"
    )]
    NotABrowserStep(String),
    #[error("{name:?} is not a checkpoint. Give a folder, a Hub id (owner/name) or URL, or one of: {aliases}")]
    UnknownCheckpoint { name: String, aliases: String },
    /// A checkpoint's file is missing, corrupt, truncated or of a kind that cannot be run.
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    /// Weights that do not fit the model's description.
    #[error("{0}")]
    Weights(String),
    #[error("could not download {url}: {cause}")]
    Download { url: String, cause: String },
    #[error("cannot run on {name}: {cause}")]
    Device { name: String, cause: String },
    #[error("a decider is an http:// or https:// address, with no password or query")]
    RemoteAddress,
    #[error("the decider at {url} failed: {cause}")]
    Remote { url: String, cause: String },
    #[error("the answer is no longer wanted")]
    Cancelled,
    #[error("the model failed: {0}")]
    Compute(String),
    #[error("the sample's {question:?} should be {expected:?}, but the model chose {actual:?}")]
    Mismatch { question: String, expected: String, actual: String },
}

impl Error {
    /// Whether the caller must change what it asked for.
    pub fn is_bad_input(&self) -> bool {
        matches!(
            self,
            Self::Request(_)
                | Self::Goal(_)
                | Self::NotABrowserStep(_)
                | Self::UnknownCheckpoint { .. }
                | Self::File { .. }
                | Self::Device { .. }
                | Self::RemoteAddress
        )
    }

    pub(crate) fn file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.into(), cause: cause.to_string() }
    }
}

impl From<candle_core::Error> for Error {
    fn from(error: candle_core::Error) -> Self {
        Self::Compute(error.to_string())
    }
}
