//! Why a command could not do its work.

use std::fmt::Display;
use std::process::ExitCode;

use katai::{AgentError, EngineError, Status, browser};

pub const BAD_INPUT: u8 = 2;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The user must change what they asked for.
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Fault(String),
}

impl Failure {
    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn fault(message: impl Display) -> Self {
        Self::Fault(message.to_string())
    }

    pub fn exit_code(&self) -> ExitCode {
        match self {
            Self::Usage(_) => BAD_INPUT.into(),
            Self::Fault(_) => Status::Error.exit_code().into(),
        }
    }
}

impl From<EngineError> for Failure {
    fn from(error: EngineError) -> Self {
        if error.is_bad_input() { Self::usage(error) } else { Self::fault(error) }
    }
}

impl From<katai_http::Error> for Failure {
    fn from(error: katai_http::Error) -> Self {
        if error.is_bad_input() { Self::usage(error) } else { Self::fault(error) }
    }
}

impl From<browser::Error> for Failure {
    fn from(error: browser::Error) -> Self {
        match error {
            browser::Error::ProfileName(_) | browser::Error::Address(_) => Self::usage(error),
            _ => Self::fault(error),
        }
    }
}

impl From<AgentError> for Failure {
    fn from(error: AgentError) -> Self {
        match error {
            AgentError::EmptyGoal | AgentError::LongGoal | AgentError::Address(_) => Self::usage(error),
            AgentError::Browser(error) => error.into(),
            _ => Self::fault(error),
        }
    }
}
