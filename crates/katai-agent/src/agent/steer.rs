//! What a person can do to a run between its steps.

use katai_browser::{Proposal, Session};
use katai_core::{Action, Decision};

use super::{Agent, Prediction};
use crate::ending::{Ending, Step};
use crate::event::{Event, label};
use crate::guard::Guard;
use crate::planner::Plan;
use crate::private::typed_text;

impl Prediction {
    pub(crate) fn action(&self) -> &Action {
        self.proposal.action()
    }

    /// The person has agreed to the step, so the model's doubts up to here no longer count.
    pub(crate) fn vouch(&mut self) {
        self.plan.odds = None;
    }
}

impl Agent {
    pub fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    /// The page may have changed while the run was paused.
    pub async fn look_again(&mut self) -> Result<(), Ending> {
        Ok(self.observe().await?)
    }

    /// The model found no step, but the person may.
    pub fn reopen(&mut self) {
        self.ending = None;
    }

    /// After a person has used the page, a move that led nowhere may lead somewhere.
    pub(crate) fn forget_loops(&mut self) {
        self.guard = Guard::default();
    }

    /// A step of the person's own choosing, on the latest page. It passes the gate like any other.
    pub(crate) fn dictate(&self, mut action: Action, decision: &Decision) -> Result<Prediction, Ending> {
        let mut offered = decision.choices.iter().map(|choice| &choice.action);
        if action.text.is_none() && action.operation.types() {
            let same = offered.find(|it| (it.operation, it.target) == (action.operation, action.target));
            action.text = same.and_then(|same| same.text.clone());
        }
        let step = Step {
            operation: action.operation,
            target: label(&self.page, &action),
            text: typed_text(&self.page, &action),
            confidence: 1.0,
            latency_ms: 0.0,
        };
        self.task.events.emit(&Event::Proposed { number: self.steps.len() + 1, step: &step })?;
        let proposal = Proposal::new(self.page.clone(), action.clone());
        let plan = Plan { chosen: action.clone(), given: action.clone(), fitted: action, step, odds: None };
        Ok(Prediction { plan, proposal })
    }
}
