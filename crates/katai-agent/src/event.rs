//! The one stream of events that the terminal, the journal and every other front end read.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use katai_browser::{Dialog, Diff, Download, Effect, Obstacle, Pending};
use katai_core::{Action, Choice, Decision, Element, Operation, Ref, Snapshot};
use schemars::JsonSchema;
use serde::Serialize;

use crate::ending::{Report, Status, Step};
use crate::error::Error;
use crate::guard::Loop;
use crate::llm::LlmError;
use crate::private::shown_text;
use crate::truth::Doubt;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event<'a> {
    Started {
        goal: &'a str,
        url: &'a str,
        title: &'a str,
    },
    /// The page as it is now. Taken only when a listener wants it, and never while a secret is on show.
    Screenshot {
        #[serde(skip)]
        jpeg: &'a [u8],
    },
    /// The model's likeliest choices for step `number`, before the guard has its say.
    Decided {
        number: usize,
        choices: &'a [Candidate],
        snapshot: &'a Snapshot,
    },
    Proposed {
        number: usize,
        step: &'a Step,
    },
    Acted {
        number: usize,
        step: &'a Step,
        change: &'a Change,
    },
    Noted {
        #[schemars(with = "serde_json::Value")]
        note: &'a Note,
        message: String,
    },
    Finished {
        report: &'a Report,
    },
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Candidate {
    pub operation: Operation,
    #[serde(rename = "ref")]
    pub id: Option<Ref>,
    pub target: Option<String>,
    pub text: Option<String>,
    pub probability: f32,
}

impl Candidate {
    pub(crate) fn new(choice: &Choice, page: &Snapshot, decision: &Decision) -> Self {
        let Action { operation, target, .. } = choice.action;
        let text = shown_text(page, &choice.action, decision);
        Self { operation, id: target, target: label(page, &choice.action), text, probability: choice.probability }
    }
}

/// What a step did to the page.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Change {
    pub summary: String,
    pub diff: Diff,
    pub pending: Vec<Pending>,
    pub dialogs: Vec<Dialog>,
    pub downloads: Vec<Download>,
    pub declined_cookies: Option<String>,
}

impl From<Effect> for Change {
    fn from(Effect { diff, pending, dialogs, downloads, declined_cookies, .. }: Effect) -> Self {
        Self { summary: diff.to_string(), diff, pending, dialogs, downloads, declined_cookies }
    }
}

/// Something that the user should know, and that does not end the run.
#[derive(Debug, Serialize, thiserror::Error)]
#[serde(tag = "kind", content = "detail", rename_all = "snake_case")]
pub enum Note {
    #[error("taking the next best step, as {0}")]
    Recovered(Loop),
    #[error("not done yet: {0}")]
    Doubted(Doubt),
    #[error("the step was not taken: {0}")]
    Stopped(Obstacle),
    #[error("{0}")]
    Assumed(String),
    #[error("the model was unsure, so the LLM chose the step")]
    Escalated,
    #[error("{0}; carrying on without it")]
    LlmFailed(LlmError),
}

pub trait Listener: Send {
    /// An error ends the run.
    fn hear(&mut self, event: &Event) -> Result<(), Error>;

    fn wants_screenshots(&self) -> bool {
        false
    }
}

impl<F: FnMut(&Event) + Send> Listener for F {
    fn hear(&mut self, event: &Event) -> Result<(), Error> {
        self(event);
        Ok(())
    }
}

/// A run's listeners. Clones share them.
#[derive(Clone, Default)]
pub struct Events {
    listeners: Arc<Mutex<Vec<Box<dyn Listener>>>>,
    /// The notes that belong in the report, for whoever reads nothing else.
    notes: Arc<Mutex<Vec<String>>>,
}

impl Events {
    pub fn subscribe(&self, listener: impl Listener + 'static) {
        self.listeners().push(Box::new(listener));
    }

    /// Announces the report. If a listener cannot keep it, the run has failed after all.
    pub fn finish(&self, report: Report) -> Report {
        match self.emit(&Event::Finished { report: &report }) {
            Err(error) if report.status != Status::Error => {
                let reason = format!("{error} (the run itself ended as {})", report.status);
                Report { ok: false, status: Status::Error, reason: Some(reason), ..report }
            }
            _ => report,
        }
    }

    pub(crate) fn emit(&self, event: &Event) -> Result<(), Error> {
        // One listener's failure must not keep the event from the others.
        let results: Vec<_> = self.listeners().iter_mut().map(|listener| listener.hear(event)).collect();
        results.into_iter().collect()
    }

    pub(crate) fn note(&self, note: Note) -> Result<(), Error> {
        let message = note.to_string();
        if matches!(note, Note::Assumed(_) | Note::LlmFailed(_)) && !locked(&self.notes).contains(&message) {
            locked(&self.notes).push(message.clone());
        }
        self.emit(&Event::Noted { message, note: &note })
    }

    pub(crate) fn take_notes(&self) -> Vec<String> {
        std::mem::take(&mut *locked(&self.notes))
    }

    pub(crate) fn want_screenshots(&self) -> bool {
        self.listeners().iter().any(|listener| listener.wants_screenshots())
    }

    fn listeners(&self) -> MutexGuard<'_, Vec<Box<dyn Listener>>> {
        locked(&self.listeners)
    }
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn target<'a>(page: &'a Snapshot, action: &Action) -> Option<&'a Element> {
    page.element(action.target?)
}

pub(crate) fn name(element: &Element) -> &str {
    if element.name.is_empty() { &element.hint } else { &element.name }
}

/// How an action's target is shown: `Search (button)`.
pub(crate) fn label(page: &Snapshot, action: &Action) -> Option<String> {
    target(page, action).map(|element| format!("{} ({})", name(element), element.role.as_str()).trim().to_owned())
}
