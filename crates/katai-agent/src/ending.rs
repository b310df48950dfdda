//! How a run ends, and what it reports.

use std::fmt;
use std::sync::Arc;

use katai_browser::{Approval, Challenge, Obstacle};
use katai_core::Operation;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::guard::Loop;
use crate::truth::Doubt;
use crate::value::Misfit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Done,
    Blocked,
    /// The model says that the goal is met, and the page does not bear it out.
    Unconfirmed,
    MaxSteps,
    NeedsApproval,
    NeedsHuman,
    Error,
}

impl Status {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Blocked | Self::Unconfirmed | Self::MaxSteps => 1,
            Self::NeedsApproval | Self::NeedsHuman => 3,
            Self::Error => 4,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Why no further step is taken.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Ending {
    #[error("the goal is met")]
    Done,
    #[error("the model found no way to the goal from this page")]
    GaveUp,
    #[error("{guess} was a guess, so the run may have gone astray; it stopped short of {sending}")]
    Astray { guess: String, sending: String },
    #[error("{0}, and no other step is likely to help")]
    Looping(Loop),
    #[error("the field “{field}” needs a value, and the goal gives none")]
    MissingValue { field: String },
    #[error("the field “{field}” {misfit}")]
    WrongValue { field: String, misfit: Misfit },
    #[error(transparent)]
    Obstructed(Box<Obstacle>),
    #[error(transparent)]
    Unconfirmed(Doubt),
    #[error("the goal was not met within the limit of {0} steps")]
    MaxSteps(usize),
    #[error("approval is needed to {}{}; that was not sent", .0, listed(&.0.fields))]
    NeedsApproval(Box<Approval>),
    #[error(transparent)]
    NeedsHuman(Challenge),
    /// These three end a workflow: at a step that the page does not allow, at its check, and before a sending.
    #[error("{0}")]
    Lost(String),
    #[error("{0}")]
    Unmet(String),
    #[error("approval is needed before the next sending, as {0}")]
    Unapproved(&'static str),
    #[error(transparent)]
    Failed(Arc<Error>),
}

impl Ending {
    pub fn status(&self) -> Status {
        match self {
            Self::Done => Status::Done,
            Self::GaveUp
            | Self::Astray { .. }
            | Self::Looping(_)
            | Self::MissingValue { .. }
            | Self::WrongValue { .. }
            | Self::Lost(_)
            | Self::Obstructed(_) => Status::Blocked,
            Self::Unconfirmed(_) | Self::Unmet(_) => Status::Unconfirmed,
            Self::MaxSteps(_) => Status::MaxSteps,
            Self::NeedsApproval(_) | Self::Unapproved(_) => Status::NeedsApproval,
            Self::NeedsHuman(_) => Status::NeedsHuman,
            Self::Failed(_) => Status::Error,
        }
    }
}

impl<E: Into<Error>> From<E> for Ending {
    fn from(error: E) -> Self {
        Self::Failed(Arc::new(error.into()))
    }
}

fn listed(fields: &[(String, String)]) -> String {
    let fields: Vec<_> = fields.iter().map(|(name, value)| format!("{name}: {value}")).collect();
    if fields.is_empty() { String::new() } else { format!(" ({})", fields.join(", ")) }
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Step {
    pub operation: Operation,
    /// The control's name and role.
    pub target: Option<String>,
    /// What is typed, with secrets by name, or the option chosen.
    pub text: Option<String>,
    /// The model's probability for the whole action.
    pub confidence: f32,
    /// How long the choice took.
    pub latency_ms: f64,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.operation.fmt(f)?;
        self.target.iter().try_for_each(|target| write!(f, " on {target}"))
    }
}

/// What `katai run --json` prints.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Report {
    /// True only with [`Status::Done`].
    pub ok: bool,
    pub status: Status,
    pub url: String,
    pub title: String,
    /// The steps that were carried out.
    pub steps: Vec<Step>,
    pub elapsed_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What qualifies the result: how a value with two readings was read, or that the LLM failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Report {
    /// For a run that failed before it saw a page.
    pub fn error(reason: impl fmt::Display) -> Self {
        Self {
            ok: false,
            status: Status::Error,
            url: String::new(),
            title: String::new(),
            steps: Vec::new(),
            elapsed_ms: 0,
            reason: Some(reason.to_string()),
            notes: Vec::new(),
        }
    }
}
