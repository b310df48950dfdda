//! Whatever chooses the next step.

use katai_core::{Action, Decision, Snapshot};
use katai_engine::Episode;

pub type DecideError = Box<dyn std::error::Error + Send + Sync>;

/// Pursues one goal. `decide` may block: the agent calls it off the async threads.
pub trait Decider: Send {
    /// A typing choice carries its text, or none when the goal gives no value for that field.
    fn decide(&mut self, page: &Snapshot) -> Result<Decision, DecideError>;

    /// Called for each action that was carried out, which need not be the one that `decide` put first.
    fn record(&mut self, before: &Snapshot, action: &Action, after: &Snapshot);
}

impl Decider for Episode {
    fn decide(&mut self, page: &Snapshot) -> Result<Decision, DecideError> {
        Ok(Episode::decide(self, page)?)
    }

    fn record(&mut self, before: &Snapshot, action: &Action, after: &Snapshot) {
        Episode::record(self, before, action, after);
    }
}
