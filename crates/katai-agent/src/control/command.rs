//! What a person can ask of a run.

use katai_core::Action;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::Error;
use crate::library::LibraryError;

/// It is not `Debug`, as it may hold a secret.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Command {
    /// Begins a goal at `url`, or without one wherever the tab is. It ends a run that is paused.
    Start {
        goal: String,
        url: Option<String>,
        pace: Pace,
    },
    /// Runs a stored workflow to its end. `call` comes back in the status, to tell this run from others.
    RunWorkflow {
        name: String,
        arguments: Map<String, Value>,
        call: Option<String>,
    },
    /// Gives the person the page, at `url` or wherever the tab is, and keeps what they do as a workflow.
    Record {
        name: String,
        url: Option<String>,
    },
    /// Reads the stored workflows again.
    ListWorkflows,
    /// Takes steps until the run ends or is paused.
    Run,
    /// Takes one step: the pending prediction, if there is one.
    Step,
    /// Chooses a step and touches nothing.
    Predict,
    /// Carries out the pending prediction, if it still has this id.
    Act {
        prediction: u32,
    },
    /// Takes this step instead of the model's. Typing with no text takes the model's text for that field.
    Override {
        action: Action,
    },
    /// Lets the step under way finish, and takes no more.
    Pause,
    /// Ends the run at once. Whatever waits for approval is declined.
    Stop,
    /// Stops, closes the session and clears the trace.
    Reset,
    /// Answers an approval, a question about an unsure step, or whether to keep a recording.
    Answer {
        id: u32,
        approve: bool,
    },
    Secret {
        id: u32,
        value: String,
    },
    /// Hands the page to the person, with the gate lifted until they resume.
    TakeOver,
    /// Ends the person's turn.
    Resume {
        id: u32,
    },
    /// Loads another model, which makes the next prediction. The old one stays if this one fails.
    Checkpoint {
        name: String,
    },
}

/// How far a goal is taken once its page is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pace {
    Run,
    Step,
    Predict,
}

/// Why a command was not taken. Nothing has changed.
#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("a step is under way: pause or stop it first")]
    Busy,
    #[error("no run is under way: give a goal first")]
    NoRun,
    #[error("no page is open yet: give an address to start at")]
    NoAddress,
    #[error("that prediction is no longer the pending one")]
    OldPrediction,
    #[error("that question is no longer open")]
    OldQuestion,
    #[error("the secret is empty")]
    EmptySecret,
    #[error("the checkpoint has no name")]
    EmptyCheckpoint,
    #[error("there is nowhere to keep workflows: set KATAI_HOME")]
    NoLibrary,
    #[error(transparent)]
    Workflow(LibraryError),
    #[error(transparent)]
    Input(#[from] Error),
}
