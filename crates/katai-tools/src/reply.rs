//! What a command answers, and what to try next when it fails.

use katai_agent::Status;
use katai_browser::{Error as BrowserError, Obstacle, Unfit};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Ok,
    Blocked,
    Unconfirmed,
    MaxSteps,
    BadInput,
    NeedsApproval,
    NeedsHuman,
    Error,
}

impl From<Status> for Standing {
    fn from(status: Status) -> Self {
        match status {
            Status::Done => Self::Ok,
            Status::Blocked => Self::Blocked,
            Status::Unconfirmed => Self::Unconfirmed,
            Status::MaxSteps => Self::MaxSteps,
            Status::NeedsApproval => Self::NeedsApproval,
            Status::NeedsHuman => Self::NeedsHuman,
            Status::Error => Self::Error,
        }
    }
}

impl std::fmt::Display for Standing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub status: Standing,
    pub text: String,
    /// A JPEG, in base64.
    pub image: Option<String>,
}

impl Reply {
    pub fn new(status: Standing, text: &str) -> Self {
        Self { status, text: printable(text.trim_end()), image: None }
    }

    pub fn ok(text: &str) -> Self {
        Self::new(Standing::Ok, text)
    }
}

/// Text from a page must not move a terminal's cursor or reorder a line.
pub(crate) fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t') || reorders(c), "")
}

/// Why a command did not do its work.
#[derive(Debug, thiserror::Error)]
pub enum Setback {
    #[error("{0}")]
    Usage(String),
    #[error("no page is open")]
    NoPage,
    #[error("file: and data: addresses are closed to this browser")]
    File,
    #[error("{0} is not on the page any more")]
    Gone(String),
    #[error("no control is named \"{target}\"")]
    Unnamed { target: String, nearest: String },
    #[error("\"{target}\" names several controls")]
    Ambiguous { target: String, candidates: String },
    #[error("the dropdown has no option \"{option}\"")]
    NoOption { option: String, options: String },
    #[error("{target} is {} after the click", if *.wanted { "not checked" } else { "still checked" })]
    Unticked { target: String, wanted: bool },
    #[error("\"{text}\" {} after {seconds} s", if *.gone { "was still there" } else { "had not appeared" })]
    Late { text: String, gone: bool, seconds: u16 },
    #[error("{0}")]
    Thrown(String),
    #[error("no picture is taken while the page shows a secret or a password, or waits on a dialog")]
    Unpictured,
    #[error("the user did not finish with the tab")]
    NotHelped,
    #[error("the call was cancelled")]
    Cancelled,
    #[error(transparent)]
    Obstacle(#[from] Box<Obstacle>),
    #[error(transparent)]
    Browser(#[from] BrowserError),
    #[error(transparent)]
    Agent(#[from] katai_agent::Error),
    #[error(transparent)]
    Engine(#[from] katai_engine::Error),
}

impl From<Obstacle> for Setback {
    fn from(obstacle: Obstacle) -> Self {
        Self::Obstacle(obstacle.into())
    }
}

impl Setback {
    pub(crate) fn standing(&self) -> Standing {
        use katai_agent::Error::{Address, EmptyGoal, LongGoal};
        match self {
            Self::Usage(_) | Self::NoPage | Self::File | Self::Agent(Address(_) | EmptyGoal | LongGoal) => {
                Standing::BadInput
            }
            Self::Engine(error) if error.is_bad_input() => Standing::BadInput,
            Self::Browser(_) | Self::Agent(_) | Self::Engine(_) | Self::Cancelled => Standing::Error,
            Self::NotHelped => Standing::NeedsHuman,
            Self::Obstacle(obstacle) if matches!(**obstacle, Obstacle::NeedsHuman(_)) => Standing::NeedsHuman,
            _ => Standing::Blocked,
        }
    }

    fn advice(&self) -> Option<String> {
        use BrowserError::{DialogOpen, Disconnected, TabClosed, TabCrashed, Unresponsive};
        let advice = match self {
            Self::NoPage => "Call navigate, or do with a url.",
            Self::File => "The user can open them with --allow-files.",
            Self::Gone(_) => "Use a ref from the latest answer, or the control's name.",
            Self::Unnamed { nearest, .. } if nearest.is_empty() => "Take a snapshot, or open what hides it.",
            Self::Unnamed { nearest, .. } => return Some(format!("The nearest are:\n{nearest}")),
            Self::Ambiguous { candidates, .. } => return Some(format!("Use one of their refs:\n{candidates}")),
            Self::NoOption { options, .. } if !options.is_empty() => return Some(format!("It has: {options}")),
            Self::NoOption { .. } => "Click one of the options that it shows.",
            Self::Late { .. } => "Wait again, or look at logs for a request that failed.",
            Self::Unpictured => "Use snapshot.",
            Self::NotHelped => "Ask them how to go on.",
            Self::Obstacle(obstacle) => return advice_on(obstacle),
            Self::Browser(Disconnected | TabClosed | TabCrashed | Unresponsive { .. }) => {
                "Call navigate to start again."
            }
            Self::Browser(DialogOpen) => "Click its OK or Cancel first.",
            _ => return None,
        };
        Some(advice.into())
    }
}

pub(crate) fn advice_on(obstacle: &Obstacle) -> Option<String> {
    let advice = match obstacle {
        Obstacle::Stale => "Check that it is still what you meant, and try again.",
        Obstacle::Covered { .. } => "Close that first, with its own button or Escape.",
        Obstacle::Disabled => "Fill in what the page still wants, or wait.",
        Obstacle::Declined(_) => "It was not sent. Do not look for another way to send it: ask the user.",
        Obstacle::Repeat(_) => "Check the fields, and make the same call again.",
        Obstacle::SecretMissing { name } => {
            let variable = name.to_uppercase().replace('-', "_");
            return Some(format!("The user can set KATAI_SECRET_{variable} for Katai. Or call handoff."));
        }
        Obstacle::SecretOffSite { .. } => "Navigate to that site itself, or call handoff.",
        Obstacle::NeedsHuman(_) => "Call handoff.",
        Obstacle::Unfit(Unfit::NotEditable) => "Use click or select on it, or name a field.",
        Obstacle::Unfit(Unfit::BadValue(_)) => "Write dates and times as 2031-12-31 and 23:59, and colours as #rrggbb.",
        Obstacle::Unfit(Unfit::Paste) => "Use type.",
        _ => return None,
    };
    Some(advice.into())
}

impl From<Setback> for Reply {
    fn from(setback: Setback) -> Self {
        let standing = setback.standing();
        let advice = setback.advice().map(|advice| format!(". {advice}")).unwrap_or_default();
        Self::new(standing, &format!("{standing}: {setback}{advice}"))
    }
}
