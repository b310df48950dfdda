//! Running a workflow: each step is found on the page, and is taken by the same agent and gate as any goal's.

mod check;
mod onward;
mod player;
mod preview;
mod repair;

use std::sync::Arc;

use katai_agent::{DateOrder, Ending, Error as AgentError, Events, Helper, Report};
use katai_browser::Session;
use katai_engine::Engine;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use self::player::Player;
pub use self::preview::Preview;
pub use self::repair::{Means, Repair};
use crate::arguments::Arguments;
use crate::format::Workflow;

/// What becomes of the steps that send.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Sending {
    /// The session's policy and approver decide, as they do for a goal.
    #[default]
    Gated,
    /// Stop before the first of them, whatever the policy allows, and end as `needs_approval` with a [`Preview`].
    DryRun,
    /// Send unasked, but only if the preview would still be the one with this [`Preview::approval`]. That is no secret:
    /// it binds an approval and does not prove one, so a front end takes it only from someone who may approve.
    Approved(String),
}

/// One run of a workflow.
#[derive(Clone)]
pub struct Run {
    pub workflow: Arc<Workflow>,
    pub arguments: Arguments,
    pub sending: Sending,
    /// Where to begin, in place of the workflow's own start: on a staging server, say.
    pub start: Option<String>,
    /// Repairs a step whose target no evidence finds. Without one, that step ends the run.
    pub engine: Option<Engine>,
    pub date_order: DateOrder,
    pub helper: Option<Helper>,
    pub events: Events,
}

/// What `katai flow run --json` prints.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Outcome {
    #[serde(flatten)]
    pub report: Report,
    pub workflow: String,
    /// A step that sends was taken, or may have been. Running it again could send twice.
    pub sent: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub repairs: Vec<Repair>,
    /// What would have been sent, when the run stopped before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview: Option<Preview>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<Value>,
    /// The workflow with its repairs, for the caller to save. There is one only after the check has passed.
    #[serde(skip)]
    pub repaired: Option<Workflow>,
}

impl Outcome {
    /// For a run that failed before its first step.
    pub fn error(workflow: &Workflow, reason: impl std::fmt::Display) -> Self {
        let (report, workflow) = (Report::error(reason), workflow.id());
        Self { report, workflow, sent: false, repairs: Vec::new(), preview: None, read: None, repaired: None }
    }
}

impl Run {
    pub fn new(workflow: impl Into<Arc<Workflow>>, arguments: Arguments) -> Self {
        Self {
            workflow: workflow.into(),
            arguments,
            sending: Sending::default(),
            start: None,
            engine: None,
            date_order: DateOrder::default(),
            helper: None,
            events: Events::default(),
        }
    }

    /// Opens the start, takes the steps, checks the outcome and reads back. The session's secrets must include
    /// [`Workflow::secrets`]. It comes back open, unless a listener failed before the first step.
    pub async fn play(self, session: Session) -> (Option<Session>, Outcome) {
        self.play_until(session, std::future::pending()).await
    }

    /// The same, but it ends early if `stop` names what has interrupted it.
    pub async fn play_until(
        self,
        mut session: Session,
        stop: impl Future<Output = &'static str>,
    ) -> (Option<Session>, Outcome) {
        let mut stop = std::pin::pin!(stop);
        let failed = |error: AgentError| {
            let outcome = Outcome::error(&self.workflow, error);
            Outcome { report: self.events.finish(outcome.report), ..outcome }
        };
        let open = async {
            session.secrets().load(&self.workflow.secrets()).map_err(AgentError::MissingSecret)?;
            Ok(session.navigate(&self.start_address()).await?)
        };
        let opened = tokio::select! {
            opened = open => opened,
            signal = &mut stop => Err(AgentError::Interrupted(signal)),
        };
        let page = match opened {
            Ok(page) => page,
            Err(error) => return (Some(session), failed(error)),
        };
        let mut player = match Player::new(&self, session, page) {
            Ok(player) => player,
            Err(error) => return (None, failed(error)),
        };
        let ending = tokio::select! {
            played = player.play() => played.err().unwrap_or(Ending::Done),
            signal = stop => AgentError::Interrupted(signal).into(),
        };
        let (session, outcome) = player.conclude(ending);
        (Some(session), outcome)
    }

    /// The most actions that it can take, with its waits and the menus that it may have to open.
    pub fn most_steps(&self) -> usize {
        self.workflow.steps.len() * (2 + player::BUSY_WAITS)
    }

    fn start_address(&self) -> String {
        self.start.clone().unwrap_or_else(|| self.workflow.start.fill_address(&self.arguments))
    }
}
