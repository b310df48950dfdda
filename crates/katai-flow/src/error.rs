//! Why a workflow cannot be read, kept, taught or started.

use std::io;
use std::path::PathBuf;

use crate::file::MAX_BYTES;
use crate::format::VERSION;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("“{0}” cannot name a workflow: use up to 48 lower-case letters, digits, - and _")]
    Name(String),
    #[error("there is no workflow named “{0}”; `katai flow list` shows those that there are")]
    Unknown(String),
    #[error("the file is larger than {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("the file is not UTF-8 or UTF-16 text")]
    Encoding,
    #[error("the file is not valid JSON: {0}")]
    Syntax(serde_json::Error),
    #[error("the file is not a workflow: it has no number at \"katai_workflow\"")]
    NotAWorkflow,
    #[error("the workflow is of version {0}, and this Katai reads version {VERSION}: update Katai")]
    Version(u64),
    #[error("the workflow is broken: {0}")]
    Broken(String),
    #[error("{}: {cause}", path.display())]
    InFile { path: PathBuf, cause: Box<Self> },
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("the workflow has no parameter “{name}”; it takes {known}")]
    UnknownArgument { name: String, known: String },
    #[error("the workflow needs a value for {0}")]
    MissingArguments(String),
    #[error("“{name}” takes {takes}")]
    BadArgument { name: String, takes: &'static str },
    #[error("the workflow was changed while it ran")]
    Changed,
    #[error("nothing was done that could be repeated")]
    NothingShown,
    #[error("the demonstrations do not show the same task: {0}")]
    Unlike(String),
    #[error("the workflow starts at a file on this machine, so it cannot be shared")]
    Local,
}

impl Error {
    /// The user must change what they gave, as opposed to the disk having failed.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Io { cause, .. } if cause.kind() != io::ErrorKind::NotFound)
    }

    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }
}
