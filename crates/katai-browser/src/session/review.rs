//! Asking the user, and acting on the answer.

use chromiumoxide::cdp::browser_protocol::page::NavigateParams;
use katai_core::policy::{Approval, Risk};
use katai_page::text;

use super::Session;
use super::act::Halt;
use crate::gate::Grant;
use crate::monitor::Stopped;
use crate::outcome::{DialogKind, Obstacle};

/// Whether taking the step again would make the page send the same request.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Again {
    Same,
    /// The control has changed or gone, so a second press would undo the first or miss.
    Other,
    /// Text was typed, and the page may have sent it at each key. The last request has all of it.
    Typed,
}

impl Session {
    pub(super) async fn ask(&self, approval: Approval) -> Result<(), Obstacle> {
        let Some(approver) = &self.options.approver else { return Err(Obstacle::NeedsApproval(approval)) };
        self.link.update(|state| state.is_asking = true);
        let is_approved = approver(approval.clone()).await;
        self.link.update(|state| state.is_asking = false);
        if is_approved { Ok(()) } else { Err(Obstacle::Declined(approval)) }
    }

    /// Whether the last action was cut off while it waited for the user's word.
    pub fn was_left_asking(&self) -> bool {
        self.link.state().is_asking
    }

    /// Asks about the page's `confirm()`. The page is blocked meanwhile, and losing the debugger never answers OK.
    pub(super) async fn review_confirm(&mut self) -> Result<(), Halt> {
        let Some(dialog) = self.link.state().dialog.clone().filter(|dialog| dialog.kind == DialogKind::Confirm) else {
            return Ok(());
        };
        let subject = text::tidy(&self.mask(&dialog.message), text::VALUE_LIMIT);
        let approval =
            Approval { risk: Risk::Confirm, subject, destination: self.mask(&dialog.url), fields: Vec::new() };
        let answer = self.ask(approval).await;
        self.link.update(|state| {
            if answer.is_ok() {
                state.gate.grant = Some(Grant::new(&dialog.url, true));
            }
            state.dialog.take().into_iter().for_each(|dialog| self.link.monitor.answer(state, dialog, answer.is_ok()));
            state.dialogs.retain(|_| answer.is_ok());
        });
        Ok(answer?)
    }

    /// Deals with the first request that was stopped. Returns true if it was approved and has been sent.
    pub(super) async fn review_stopped(&mut self, again: Again) -> Result<bool, Halt> {
        let mut stopped = self.link.update(|state| std::mem::take(&mut state.stopped)).into_iter();
        let (session, mut request) = match stopped.next() {
            None => return Ok(false),
            Some(Stopped::Refused { url, refusal }) => {
                return Err(Obstacle::Refused { url: self.mask(&url), refusal }.into());
            }
            Some(Stopped::Unapproved { session, request }) => (session, request),
        };
        let mut others = Vec::new();
        for later in stopped {
            match later {
                Stopped::Unapproved { request: later, .. } if later.endpoint() == request.endpoint() => {
                    if again == Again::Typed {
                        request = later;
                    }
                }
                other @ Stopped::Unapproved { .. } => others.push(other),
                Stopped::Refused { .. } => {}
            }
        }
        let approval = self.link.state().gate.approval_for(&request, |text| self.options.secrets.mask(text));
        self.ask(approval.clone()).await?;
        self.link.update(|state| state.gate.permit(*request.clone()));
        // A page that sends the request itself also sees the answer.
        let body = request.whole_body().filter(|_| request.is_document() || again != Again::Same);
        let body = body.ok_or(Obstacle::Repeat(approval))?;
        if request.is_document() {
            let resend = NavigateParams {
                frame_id: Some(request.frame_id.clone().into()),
                referrer: request.header("referer").map(Into::into),
                ..NavigateParams::new(&request.request.url)
            };
            self.link.browser(Some(&session), resend).await?;
        } else {
            self.frames.ensure(&request.frame_id, &session).await?.send(&request, body).await?;
            // The step is not taken again, so whatever else it sent has yet to be asked about.
            self.link.update(|state| drop(state.stopped.splice(..0, others)));
        }
        Ok(true)
    }
}
