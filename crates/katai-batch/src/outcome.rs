//! How a row ended.

use std::fmt;
use std::str::FromStr;

use katai_agent::{Report, Status};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// A run's [`Status`], or the one that only a batch has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// It was under way when its batch was killed.
    Interrupted,
    #[serde(untagged)]
    Ended(Status),
}

impl Standing {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Interrupted => Status::Unconfirmed.exit_code(),
            Self::Ended(status) => status.exit_code(),
        }
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Standing {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let name = json!(name.trim());
        Self::deserialize(&name)
            .or_else(|_| Status::deserialize(&name).map(Self::Ended).map_err(|it| format!("{it}, or `interrupted`")))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    #[serde(rename = "status")]
    pub standing: Standing,
    /// It stopped short with nothing sent, so the next run of the batch tries it again.
    #[serde(rename = "untouched")]
    pub is_untouched: bool,
    /// What `katai run --json` or `katai flow run --json` would print.
    pub report: Map<String, Value>,
}

impl Outcome {
    pub(crate) fn new(report: &impl Serialize, is_untouched: bool) -> Self {
        let Value::Object(report) = json!(report) else { unreachable!("a report is an object") };
        let standing = Standing::deserialize(&report["status"]).expect("every status is a standing");
        Self { standing, is_untouched, report }
    }

    pub(crate) fn failed(reason: impl fmt::Display, is_untouched: bool) -> Self {
        Self::new(&Report::error(reason), is_untouched)
    }

    pub(crate) fn interrupted() -> Self {
        let reason = "the batch was stopped in the middle of this row, which may or may not have taken effect";
        Self::new(&json!({"ok": false, "status": Standing::Interrupted, "reason": reason}), false)
    }

    pub fn reason(&self) -> &str {
        self.report.get("reason").and_then(Value::as_str).unwrap_or_default()
    }

    /// The report's notes, on one line.
    pub fn notes(&self) -> String {
        let notes = self.report.get("notes").and_then(Value::as_array).into_iter().flatten();
        notes.filter_map(Value::as_str).collect::<Vec<_>>().join(". ")
    }
}
