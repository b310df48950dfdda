//! Workflows as the front ends see them: things to list, to play in a session and to record. They are made in a crate
//! that builds on this one.

use std::pin::Pin;

use katai_browser::Session;
use katai_engine::Engine;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::ending::Report;
use crate::event::Events;
use crate::task::Helper;
use crate::value::DateOrder;

pub type Later<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;
pub type LibraryError = Box<dyn std::error::Error + Send + Sync>;

pub trait Library: Send + Sync {
    /// Those that can be read, by name.
    fn offers(&self) -> Vec<Offer>;

    /// Checks the arguments, and touches nothing.
    fn prepare(&self, name: &str, arguments: &Map<String, Value>) -> Result<Errand, LibraryError>;

    /// Fails unless a workflow can be kept under this name.
    fn check_name(&self, name: &str) -> Result<(), LibraryError>;

    /// Watches a person use the session's page until `is_kept` resolves, and if it is true learns from that.
    /// `start` is the address that they gave, and `tell` gets a line for each move and for the result.
    fn record<'a>(
        &'a self,
        name: &'a str,
        start: Option<String>,
        session: &'a mut Session,
        is_kept: Later<'a, bool>,
        tell: &'a (dyn Fn(String) + Sync),
    ) -> Later<'a, Result<(), LibraryError>>;
}

/// A workflow as a tool, an endpoint or a form.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Offer {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Map<String, Value>,
    /// One of its steps submits, saves, pays or deletes.
    pub sends: bool,
}

/// One run of a workflow, ready to begin.
pub struct Errand {
    pub name: String,
    pub start: String,
    /// Those that it types, as a goal would name them.
    pub secrets: String,
    pub play: Box<Play>,
}

/// The session comes back open, unless a listener failed before the first step.
type Play = dyn FnOnce(Session, Stage) -> Later<'static, (Option<Session>, Played)> + Send;

/// What a front end lends to an errand.
pub struct Stage {
    pub engine: Engine,
    pub date_order: DateOrder,
    pub helper: Option<Helper>,
    pub events: Events,
    /// Ends the run early, and names what has interrupted it.
    pub stop: Later<'static, &'static str>,
}

pub struct Played {
    pub report: Report,
    /// A step that sends was taken, or may have been.
    pub sent: bool,
    /// What was repaired, a line each.
    pub notes: Vec<String>,
    pub read: Option<Value>,
}
