//! What may be sent, changed between steps, and what a step would send, told without taking it.

use katai_core::policy::{Approval, Policy};
use katai_core::{Action, Snapshot};

use super::Session;
use crate::gate::{self, Forecast};
use crate::options::Approver;

#[derive(Clone)]
pub struct Rules {
    pub policy: Policy,
    pub approver: Option<Approver>,
}

impl Session {
    pub fn rules(&self) -> Rules {
        Rules { policy: self.options.policy.clone(), approver: self.options.approver.clone() }
    }

    pub fn set_rules(&mut self, Rules { policy, approver }: Rules) {
        self.options.approver = approver;
        if policy == self.options.policy {
            return;
        }
        self.link.update(|state| {
            state.gate.policy = policy.clone();
            state.sessions().for_each(|session| self.link.monitor.intercept(session, &policy));
        });
        self.options.policy = policy;
    }

    /// Rises with each request that has gone with approval or trust, also in a step that is then stopped.
    pub fn approved_writes(&self) -> usize {
        self.link.state().gate.approved_writes
    }

    /// What the gate would ask about before this action, going by the page alone.
    pub fn forecast(&self, page: &Snapshot, action: &Action) -> Option<Approval> {
        let target = page.element(action.target?)?;
        let at = self.frames.listed.get(self.frames.frame_of(target.id)).map_or(&page.url, |frame| &frame.url);
        match gate::forecast(page, action, target, &self.mask(at)) {
            Forecast::Needs(approval) => Some(approval),
            Forecast::Harmless | Forecast::Search(_) => None,
        }
    }
}
