//! Whatever chooses the next step.

use katai_core::glimpse::Glimpse;
use katai_core::{Action, Decision, Element, Snapshot};
use katai_engine::Episode;

pub type DecideError = Box<dyn std::error::Error + Send + Sync>;

/// Pursues one goal. `decide` may block: the agent calls it off the async threads.
pub trait Decider: Send {
    /// A typing choice carries its text, or none when the goal gives no value for that field.
    fn decide(&mut self, page: &Snapshot) -> Result<Decision, DecideError>;

    /// The links that it would like to see behind before `decision` stands. If there are any, it decides again.
    fn leads<'a>(&self, _page: &'a Snapshot, _decision: &Decision) -> Vec<&'a Element> {
        Vec::new()
    }

    fn glimpse(&mut self, _page: &Snapshot, _link: &Element, _glimpse: &Glimpse) {}

    /// Called for each action that was carried out, which need not be the one that `decide` put first.
    fn record(&mut self, before: &Snapshot, action: &Action, after: &Snapshot);

    /// The action just recorded sent the site something that may change it.
    fn wrote(&mut self) {}
}

impl Decider for Episode {
    fn decide(&mut self, page: &Snapshot) -> Result<Decision, DecideError> {
        Ok(Episode::decide(self, page)?)
    }

    fn leads<'a>(&self, page: &'a Snapshot, decision: &Decision) -> Vec<&'a Element> {
        Episode::leads(self, page, decision)
    }

    fn glimpse(&mut self, page: &Snapshot, link: &Element, glimpse: &Glimpse) {
        Episode::glimpse(self, page, link, glimpse);
    }

    fn record(&mut self, before: &Snapshot, action: &Action, after: &Snapshot) {
        Episode::record(self, before, action, after);
    }
}
