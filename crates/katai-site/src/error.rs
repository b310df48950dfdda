//! Why a verb did not do what it says.

use std::io;
use std::path::PathBuf;

use katai_agent::{Report, Status};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user must change what they asked for.
    #[error("{0}")]
    Usage(String),
    #[error("{reason}")]
    Stopped { status: Status, reason: String },
    #[error("the site asks for a login")]
    Login,
    #[error("the site wants a one-time code, and the login waits {} minutes for it", crate::holder::PATIENCE.as_secs() / 60)]
    Code,
    #[error("the browser could not be kept open: {0}")]
    Holder(String),
    #[error(transparent)]
    Browser(#[from] katai_browser::Error),
    #[error(transparent)]
    Flow(#[from] katai_flow::Error),
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
}

impl Error {
    pub(crate) fn blocked(reason: impl Into<String>) -> Self {
        Self::Stopped { status: Status::Blocked, reason: reason.into() }
    }

    pub(crate) fn unconfirmed(reason: impl Into<String>) -> Self {
        Self::Stopped { status: Status::Unconfirmed, reason: reason.into() }
    }

    pub fn status(&self) -> Status {
        match self {
            Self::Stopped { status, .. } => *status,
            Self::Login => Status::Blocked,
            Self::Code => Status::NeedsHuman,
            _ => Status::Error,
        }
    }

    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Usage(_)) || matches!(self, Self::Flow(error) if error.is_bad_input())
    }

    /// The steps were taken, or could not be found. Either way the page says more than this does.
    pub(crate) fn leaves_it_to_the_page(&self) -> bool {
        matches!(self, Self::Stopped { status: Status::Blocked | Status::Unconfirmed | Status::NeedsHuman, .. })
    }
}

impl From<Report> for Error {
    fn from(report: Report) -> Self {
        Self::Stopped { status: report.status, reason: report.reason.unwrap_or_default() }
    }
}
