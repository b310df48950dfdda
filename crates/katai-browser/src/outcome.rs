//! What goes into [`Session::act`](crate::Session::act), and what comes out.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use katai_core::diff::Diff;
use katai_core::policy::{Approval, Challenge, Refusal};
use katai_core::{Action, Snapshot};
use schemars::JsonSchema;
use serde::Serialize;

use crate::session::Manoeuvre;

/// An action bound to the snapshot that it was chosen from. It is not `Clone`, so it runs at most once.
#[derive(Debug)]
pub struct Proposal {
    pub(crate) snapshot: Arc<Snapshot>,
    pub(crate) action: Action,
    /// The input to give in place of the action's own.
    pub(crate) manoeuvre: Option<Manoeuvre>,
}

impl Proposal {
    /// `snapshot` must be the session's latest, or the proposal is stale.
    pub fn new(snapshot: Arc<Snapshot>, action: Action) -> Self {
        Self { snapshot, action, manoeuvre: None }
    }

    pub fn action(&self) -> &Action {
        &self.action
    }

    pub fn snapshot(&self) -> &Arc<Snapshot> {
        &self.snapshot
    }
}

#[derive(Debug)]
pub enum Outcome {
    Acted(Box<Effect>),
    /// Observe again before the next proposal.
    Stopped(Obstacle),
}

/// What an action did.
#[derive(Clone, Debug)]
pub struct Effect {
    /// The page once it had settled. The next proposal can be bound to it.
    pub snapshot: Arc<Snapshot>,
    pub diff: Diff,
    /// What the action started that had not finished when the wait ran out.
    pub pending: Vec<Pending>,
    /// What the action's scripts and frames sent to the site, and the site did not take.
    pub failed: Vec<FailedWrite>,
    /// It sent the site something that may change it.
    pub wrote: bool,
    pub dialogs: Vec<Dialog>,
    pub downloads: Vec<Download>,
    /// The action opened a tab or closed its own, and the session moved.
    pub switched_tab: bool,
    /// The button that was pressed first, to decline a cookie wall over the target.
    pub declined_cookies: Option<String>,
}

/// Why an action was not carried out. Nothing that needed approval has been sent.
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error, JsonSchema)]
#[serde(tag = "obstacle", content = "detail", rename_all = "snake_case")]
pub enum Obstacle {
    #[error("the page changed after the step was chosen")]
    Stale,
    #[error("the target is covered by {by}")]
    Covered { by: String },
    #[error("the target is disabled")]
    Disabled,
    #[error(transparent)]
    Unfit(Unfit),
    /// There is no approver to ask.
    #[error("approval is needed to {0}")]
    NeedsApproval(Approval),
    #[error("approval to {0} was declined")]
    Declined(Approval),
    /// A script's request was stopped on its way out, and then approved. It passes once when the step is taken again.
    #[error("approval to {0} came after the request was stopped: the step must be taken again")]
    Repeat(Approval),
    #[error("{url} was not opened: {refusal}")]
    Refused { url: String, refusal: Refusal },
    #[error("the secret {{{{{name}}}}} has no value")]
    SecretMissing { name: String },
    #[error("the secret {{{{{name}}}}} is typed only on the site where the run began, not on {host}")]
    SecretOffSite { name: String, host: String },
    #[error(transparent)]
    NeedsHuman(Challenge),
}

/// How an action does not fit its target.
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unfit {
    #[error("the operation needs a target")]
    NoTarget,
    #[error("the operation needs a text")]
    NoText,
    #[error("the target takes no text")]
    NotEditable,
    #[error("the field does not take the value \"{0}\"")]
    BadValue(String),
    #[error("the target has no option \"{0}\"")]
    NoSuchOption(String),
    #[error("there is no file at {0}")]
    NoSuchFile(String),
    #[error("there is no page to go back to")]
    NoHistory,
    #[error("there is no page to go forward to")]
    NoFuture,
    #[error("nothing on the page says \"{0}\"")]
    NoSuchText(String),
    #[error("the clipboard is the user's, and is never pasted")]
    Paste,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pending {
    Load,
    Request { url: String },
    Timer { remaining_ms: u64 },
    Animation,
    Mutations,
    Download { name: String },
}

impl fmt::Display for Pending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Load => f.write_str("the page's load"),
            Self::Request { url } => write!(f, "a request to {url}"),
            Self::Timer { remaining_ms } => write!(f, "a timer due in {remaining_ms} ms"),
            Self::Animation => f.write_str("an animation"),
            Self::Mutations => f.write_str("changes to the page"),
            Self::Download { name } => write!(f, "the download of {name}"),
        }
    }
}

/// A request other than a read that got an error status, or no answer.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct FailedWrite {
    pub method: String,
    pub url: String,
    pub status: Option<u16>,
    /// It carried credentials, so it was for the site's own backend, wherever that is.
    #[serde(skip)]
    pub(crate) is_authorized: bool,
}

impl fmt::Display for FailedWrite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { method, url, status, .. } = self;
        match status {
            Some(status) => write!(f, "a {method} request to {url} got HTTP {status}"),
            None => write!(f, "a {method} request to {url} got no answer"),
        }
    }
}

/// A JavaScript dialog that was answered.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Dialog {
    pub kind: DialogKind,
    pub message: String,
    pub accepted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DialogKind {
    Alert,
    Confirm,
    Prompt,
    BeforeUnload,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Download {
    pub url: String,
    pub name: String,
    /// Where it was saved, when the browser says.
    pub path: Option<PathBuf>,
    pub complete: bool,
}
