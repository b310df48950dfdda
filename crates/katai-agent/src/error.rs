//! Faults that end a run with the status `error`.

use std::io;
use std::path::PathBuf;

use crate::llm::LlmError;
use crate::task::MAX_GOAL_CHARS;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the goal is empty")]
    EmptyGoal,
    #[error("the goal is longer than {MAX_GOAL_CHARS} characters")]
    LongGoal,
    #[error("the secret {{{{{0}}}}} has no value")]
    MissingSecret(String),
    #[error("“{0}” is neither a web address nor a file that exists")]
    Address(String),
    #[error(transparent)]
    Browser(#[from] katai_browser::Error),
    #[error("the model failed: {0}")]
    Model(Box<dyn std::error::Error + Send + Sync>),
    #[error("the field “{field}” needs a value, and {cause}")]
    Llm { field: String, cause: LlmError },
    #[error("could not write {}: {cause}", path.display())]
    Record { path: PathBuf, cause: io::Error },
    #[error("interrupted by {0}")]
    Interrupted(&'static str),
}
