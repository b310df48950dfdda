//! All that there is to show of a run, and the updates that keep a copy of it current.

use std::sync::Arc;

use katai_browser::Approval;
use katai_core::{Element, InputKind, Operation, Rect, Ref, Role, Snapshot, State, Viewport};
use katai_engine::Reading;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::watch;

use super::command::Rejection;
use crate::ending::{Report, Step};
use crate::event::{Candidate, Change, name};
use crate::library::Offer;

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct RunState {
    pub status: Arc<RunStatus>,
    pub model: Arc<Model>,
    pub page: Option<Arc<Page>>,
    /// The step that is pending or under way.
    pub prediction: Option<Arc<Predicted>>,
    /// What has happened in this run, oldest first.
    pub trace: Vec<Arc<Entry>>,
    pub workflows: Arc<Vec<Offer>>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct RunStatus {
    pub phase: Phase,
    /// One step follows another unasked.
    pub auto: bool,
    /// With a quoted password masked.
    pub goal: Option<String>,
    /// The address that the goal was started at, if one was given.
    pub url: Option<String>,
    /// It stands in place of a goal.
    pub workflow: Option<WorkflowRun>,
    /// The run waits for the person.
    pub ask: Option<Ask>,
    /// Set once the run has ended or been stopped.
    pub report: Option<Report>,
    /// Why the last command came to nothing.
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WorkflowRun {
    pub name: String,
    pub call: Option<String>,
    /// A step that sends was taken, or may have been.
    pub sent: bool,
    /// What it read back from its last page.
    pub read: Option<serde_json::Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    Idle,
    Opening,
    Paused,
    Predicting,
    Acting,
    Stopping,
    /// The run reached an ending of its own.
    Ended,
    Stopped,
}

impl Phase {
    pub fn is_busy(self) -> bool {
        matches!(self, Self::Opening | Self::Predicting | Self::Acting | Self::Stopping)
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Ask {
    pub id: u32,
    pub question: Question,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Question {
    /// Declining ends the run.
    Approval {
        approval: Approval,
    },
    /// Declining pauses it, with the prediction pending.
    Unsure {
        step: Step,
    },
    Secret {
        name: String,
    },
    /// The person has the page, and says at the end whether to keep what they did.
    Recording {
        name: String,
    },
    /// It has no reason when the person took over.
    YourTurn {
        reason: Option<String>,
    },
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Model {
    /// The checkpoint in use. There is none until the first has loaded.
    pub name: Option<String>,
    pub device: Option<String>,
    pub loading: Option<Loading>,
    /// Why the last one did not load.
    pub error: Option<String>,
    pub choices: Vec<Checkpoint>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Loading {
    pub name: String,
    /// Bytes received and expected, while a file is being downloaded.
    pub bytes: Option<(u64, u64)>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Checkpoint {
    pub name: &'static str,
    pub about: &'static str,
    /// The size of its download, unless it is on this machine already.
    pub download_megabytes: Option<u32>,
}

#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub struct Page {
    pub url: String,
    pub title: String,
    pub viewport: Viewport,
    pub elements: Vec<PageElement>,
}

#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub struct PageElement {
    pub id: Ref,
    pub role: Role,
    pub name: String,
    pub value: String,
    pub input: InputKind,
    pub options: Vec<String>,
    pub rect: Rect,
    /// It is on screen, and nothing covers it.
    pub visible: bool,
    /// What can be done to it, the usual first.
    pub operations: Vec<Operation>,
}

impl From<&Snapshot> for Page {
    fn from(page: &Snapshot) -> Self {
        let elements = page.elements.iter().map(|element| PageElement {
            id: element.id,
            role: element.role,
            name: name(element).into(),
            value: element.value.clone(),
            input: element.input,
            options: element.options.clone(),
            rect: element.rect,
            visible: !element.state.intersects(State::OFF_SCREEN | State::COVERED),
            operations: operations(element),
        });
        Self { url: page.url.clone(), title: page.title.clone(), viewport: page.viewport, elements: elements.collect() }
    }
}

fn operations(element: &Element) -> Vec<Operation> {
    let (enabled, typeable) = (!element.is(State::DISABLED), element.is_typeable());
    let possible = [
        (Operation::TypeText, typeable),
        (Operation::Select, enabled && element.role == Role::Select),
        (Operation::Click, enabled && element.role.is_control() && element.role != Role::Select),
        (Operation::AppendText, typeable && !element.value.is_empty()),
        (Operation::PressEnter, typeable),
        (Operation::DoubleClick, enabled && element.is(State::DOUBLE_CLICKABLE)),
        (Operation::Hover, element.is(State::HOVERABLE)),
        (Operation::ScrollTo, element.is(State::OFF_SCREEN) || !element.role.is_control()),
    ];
    possible.into_iter().filter_map(|(operation, possible)| possible.then_some(operation)).collect()
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Predicted {
    pub id: u32,
    pub step: Step,
    #[serde(rename = "ref")]
    pub target: Option<Ref>,
    /// Where the target was when it was chosen, in a viewport of this size.
    pub rect: Option<Rect>,
    pub viewport: Viewport,
    /// The person chose the step. The rest still tells what the model would have done.
    pub overridden: bool,
    /// Why the step cannot be taken. It is then only the model's likeliest.
    pub stuck: Option<String>,
    pub checkpoint: String,
    /// The model's likeliest whole actions.
    pub choices: Vec<Candidate>,
    /// Summed over all its choices, likeliest first.
    pub operations: Vec<Share>,
    /// What the model read. It is left out where it would show a password.
    pub reading: Option<Reading>,
    pub timing: Timing,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Share {
    pub operation: Operation,
    pub probability: f32,
}

/// In milliseconds.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct Timing {
    /// Reading the page again after a pause. Otherwise the last step's settling has read it.
    pub observe: f64,
    pub model: f64,
    /// The guard, the value to type and the LLM.
    pub plan: f64,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "entry", rename_all = "snake_case")]
pub enum Entry {
    Step {
        number: usize,
        prediction: Arc<Predicted>,
        change: Box<Change>,
        /// The checks, the input and the page's settling, without any wait for the person.
        act_ms: f64,
    },
    Note {
        message: String,
    },
    /// The page at this point, in base64.
    Screenshot {
        jpeg: String,
    },
}

/// Each replaces one part of a [`RunState`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "update", rename_all = "snake_case")]
pub enum Update {
    State {
        state: RunState,
    },
    Status {
        status: Arc<RunStatus>,
    },
    Model {
        model: Arc<Model>,
    },
    Page {
        page: Option<Arc<Page>>,
    },
    Prediction {
        prediction: Option<Arc<Predicted>>,
    },
    Workflows {
        workflows: Arc<Vec<Offer>>,
    },
    /// The trace keeps its first `keep` entries, and these follow.
    Trace {
        keep: usize,
        entries: Vec<Arc<Entry>>,
    },
    /// Only for whoever sent the command.
    Rejected {
        message: String,
    },
}

impl From<Rejection> for Update {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected { message: rejection.to_string() }
    }
}

/// One reader's way through the changes.
pub struct Updates {
    pub(super) source: watch::Receiver<RunState>,
    pub(super) known: Option<RunState>,
}

impl Updates {
    /// Safe to cancel. It ends once the controller has gone.
    pub async fn next(&mut self) -> Option<Update> {
        loop {
            let now = self.source.borrow_and_update().clone();
            let Some(known) = &mut self.known else {
                return Some(Update::State { state: self.known.insert(now).clone() });
            };
            if let Some(update) = known.catch_up(now) {
                return Some(update);
            }
            self.source.changed().await.ok()?;
        }
    }
}

impl RunState {
    /// Takes over one part that differs. A status comes after the steps and the prediction that it speaks of.
    fn catch_up(&mut self, now: Self) -> Option<Update> {
        let keep = self.trace.iter().zip(&now.trace).take_while(|(old, new)| Arc::ptr_eq(old, new)).count();
        Some(if keep < self.trace.len().max(now.trace.len()) {
            self.trace = now.trace;
            Update::Trace { keep, entries: self.trace[keep..].to_vec() }
        } else if self.prediction.as_ref().map(Arc::as_ptr) != now.prediction.as_ref().map(Arc::as_ptr) {
            self.prediction.clone_from(&now.prediction);
            Update::Prediction { prediction: now.prediction }
        } else if !Arc::ptr_eq(&self.workflows, &now.workflows) {
            self.workflows = now.workflows.clone();
            Update::Workflows { workflows: now.workflows }
        } else if !Arc::ptr_eq(&self.status, &now.status) {
            self.status = now.status.clone();
            Update::Status { status: now.status }
        } else if !Arc::ptr_eq(&self.model, &now.model) {
            self.model = now.model.clone();
            Update::Model { model: now.model }
        } else if self.page.as_ref().map(Arc::as_ptr) != now.page.as_ref().map(Arc::as_ptr) {
            self.page.clone_from(&now.page);
            Update::Page { page: now.page }
        } else {
            return None;
        })
    }
}
