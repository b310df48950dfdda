//! What a verb answers, in a few hundred tokens.

use std::fmt::Display;

use katai_agent::Status;
use serde::Serialize;
use serde_json::{Map, Value};

#[derive(Clone, Debug, Serialize)]
pub struct Answer {
    pub ok: bool,
    pub status: Status,
    /// The verb's own fields.
    #[serde(flatten)]
    pub fields: Map<String, Value>,
    /// Those of the runs that it took.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Commands that can follow.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub next: Vec<String>,
    pub via: Via,
    pub ms: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    /// Nothing was asked of the site.
    #[default]
    Local,
    Http,
    Browser,
}

impl Default for Answer {
    fn default() -> Self {
        let (fields, notes, next) = Default::default();
        Self { ok: true, status: Status::Done, fields, notes, next, via: Via::Local, ms: 0 }
    }
}

impl Answer {
    pub fn fail(&mut self, status: Status, reason: impl Display) {
        (self.ok, self.status) = (false, status);
        self.set("reason", reason.to_string());
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.fields.insert(name.into(), value.into());
    }
}
