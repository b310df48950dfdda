//! Katai's loop: observe, predict, act. Every front end drives the same [`Agent`] and reads the same [`Event`]s.

mod agent;
mod belief;
pub mod control;
mod decider;
mod ending;
mod error;
mod event;
mod guard;
pub mod library;
mod llm;
mod planner;
mod private;
mod record;
mod task;
#[cfg(test)]
mod testing;
mod truth;
mod value;

pub use agent::{Agent, Prediction};
pub use decider::{DecideError, Decider};
pub use ending::{Ending, Report, Status, Step};
pub use error::Error;
pub use event::{Candidate, Change, Event, Events, Listener, Note};
pub use guard::{Loop, commits};
pub use llm::{Llm, LlmError};
pub use record::Recorder;
pub use task::{DEFAULT_MAX_STEPS, Expect, Helper, Task, address};
pub use truth::Doubt;
pub use value::{DateOrder, Misfit, number};
