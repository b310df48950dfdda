//! One goal's steps, taken as the person asks for them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use katai_browser::{Outline, Secrets};
use katai_core::{Action, Choice, Decision, Operation, Snapshot};

use super::Setup;
use super::board::{Board, Reply, milliseconds};
use super::driver::Job;
use super::model::{Latest, Opinion};
use super::state::{Page, Phase, Predicted, Question, Share, Timing};
use crate::agent::{Agent, Prediction};
use crate::ending::{Ending, Status, Step};
use crate::event::{Candidate, target};

const UNSURE_BELOW: f32 = 0.5;
const CHOICES_SHOWN: usize = 5;
const CHOICES_INSPECTED: usize = 200;

pub struct Run {
    pub agent: Agent,
    board: Board,
    setup: Arc<Setup>,
    latest: Latest,
    pending: Option<Prediction>,
    outline: Option<Outline>,
    /// The agent's page was read by the job under way.
    is_fresh: bool,
    secrets: HashMap<String, String>,
}

impl Run {
    pub fn new(
        agent: Agent,
        board: Board,
        setup: Arc<Setup>,
        latest: Latest,
        secrets: HashMap<String, String>,
    ) -> Self {
        Self { agent, board, setup, latest, pending: None, outline: None, is_fresh: true, secrets }
    }

    /// Returns once the run is paused.
    pub async fn work(&mut self, job: Job) -> Result<(), Ending> {
        match job {
            Job::Step => self.step().await?,
            Job::Predict => self.predict().await?,
            Job::Act(_) => self.act().await?,
            Job::Override(action) => self.overrule(action).await?,
            _ => {}
        }
        while self.board.pause_unless_auto() {
            self.step().await?;
        }
        self.is_fresh = false;
        Ok(())
    }

    async fn step(&mut self) -> Result<(), Ending> {
        if self.pending.is_none() {
            self.predict().await?;
            let unsure = self.pending.as_mut().filter(|it| {
                self.setup.ask_when_unsure && is_unsure(it.step(), it.action(), &self.latest.opinion().decision)
            });
            if let Some(prediction) = unsure {
                if !self.board.approves(Question::Unsure { step: prediction.step().clone() }).await {
                    self.board.status(|status| status.auto = false);
                    return Ok(());
                }
                prediction.vouch();
            }
        }
        self.act().await
    }

    async fn predict(&mut self) -> Result<(), Ending> {
        self.board.enter(Phase::Predicting);
        self.drop_prediction();
        let observe = self.refresh().await?;
        match self.agent.predict().await {
            Ok(prediction) => self.announce(prediction, observe, false),
            Err(ending) => self.offer_help(ending, observe)?,
        }
        Ok(())
    }

    /// When the model is stuck, a person who is inspecting sees its odds. If they are going step by step, the run
    /// stays open for a step of their own.
    fn offer_help(&mut self, ending: Ending, observe: f64) -> Result<(), Ending> {
        let is_stuck = self.setup.inspect && matches!(ending.status(), Status::Blocked | Status::Unconfirmed);
        let decision = self.latest.opinion().decision.clone();
        let Some(best) = decision.choices.first().filter(|_| is_stuck) else { return Err(ending) };
        let Candidate { operation, target, text, probability, .. } = Candidate::new(best, self.agent.page(), &decision);
        let step = Step { operation, target, text, confidence: probability, latency_ms: 0.0 };
        let stuck = Some(self.agent.session().secrets().mask(&ending.to_string()));
        self.publish(Predicted { stuck, ..self.describe(&best.action, step, observe) });
        if self.board.read(|state| state.status.auto) {
            return Err(ending);
        }
        self.agent.reopen();
        Ok(())
    }

    async fn overrule(&mut self, action: Action) -> Result<(), Ending> {
        let shown = self.board.read(|state| state.page.clone());
        gather(&self.board, &self.setup, action.text.as_deref().unwrap_or_default(), &mut self.secrets).await;
        self.agent.session().secrets().replace(&self.secrets);
        if self.board.read(|state| state.prediction.is_none()) {
            *self.latest.opinion() = Opinion::default();
        }
        let observe = self.refresh().await?;
        // The person chose from the page as it was shown, and a recycled node may have become another thing since.
        let named =
            |page: &Page| page.elements.iter().find(|it| Some(it.id) == action.target).map(|it| it.name.clone());
        let now = named(&Page::from(&**self.agent.page()));
        let then = shown.as_deref().and_then(named);
        if action.target.is_some() && (now.is_none() || then.is_some() && then != now) {
            self.drop_prediction();
            self.board.status(|status| status.error = Some("that element has changed or gone: choose again".into()));
            return Ok(());
        }
        let prediction = self.agent.dictate(action, &self.latest.opinion().decision)?;
        self.announce(prediction, observe, true);
        self.act().await
    }

    async fn act(&mut self) -> Result<(), Ending> {
        let Some(prediction) = self.pending.take() else { return Ok(()) };
        self.board.enter(Phase::Acting);
        self.board.begin_step();
        // The prediction that ends a run stays on show.
        self.agent.act(prediction).await?;
        self.is_fresh = true;
        self.drop_prediction();
        show(&self.board, &self.setup, self.agent.page());
        Ok(())
    }

    /// Returns the milliseconds that it took.
    async fn refresh(&mut self) -> Result<f64, Ending> {
        let started = Instant::now();
        if !self.is_fresh {
            self.agent.look_again().await?;
            self.is_fresh = true;
        }
        Ok(milliseconds(started.elapsed()))
    }

    pub fn drop_prediction(&mut self) {
        (self.pending, self.outline) = (None, None);
        self.board.change(|state| state.prediction = None);
    }

    fn announce(&mut self, prediction: Prediction, observe: f64, overridden: bool) {
        self.publish(Predicted {
            overridden,
            ..self.describe(prediction.action(), prediction.step().clone(), observe)
        });
        let outlined = prediction.action().target.filter(|_| self.setup.outline);
        // Drawing an outline costs the page tens of milliseconds, so it waits until the run does.
        let board = self.board.clone();
        let waits = async move { board.until(|it| it.status.phase == Phase::Paused || it.status.ask.is_some()).await };
        self.outline = outlined.and_then(|target| self.agent.session().outline(target, waits));
        self.pending = Some(prediction);
    }

    fn publish(&self, predicted: Predicted) {
        self.board.change(|state| state.prediction = Some(Arc::new(predicted)));
        show(&self.board, &self.setup, self.agent.page());
    }

    fn describe(&self, action: &Action, step: Step, observe: f64) -> Predicted {
        let page = self.agent.page();
        let Opinion { checkpoint, decision, took, reading, took_with_reading } = self.latest.opinion().clone();
        let choices = decision.choices.iter().take(if self.setup.inspect { CHOICES_INSPECTED } else { CHOICES_SHOWN });
        let share = |operation| Share { operation, probability: decision.operation_probability(operation) };
        let mut operations: Vec<_> = Operation::ALL.into_iter().map(share).filter(|it| it.probability > 0.0).collect();
        operations.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let model = milliseconds(took);
        Predicted {
            id: self.board.next_id(),
            target: action.target,
            rect: target(page, action).map(|element| element.rect),
            viewport: page.viewport,
            overridden: false,
            stuck: None,
            checkpoint,
            choices: choices.map(|choice| Candidate::new(choice, page, &decision)).collect(),
            operations,
            reading,
            timing: Timing { observe, model, plan: (step.latency_ms - milliseconds(took_with_reading)).max(0.0) },
            step,
        }
    }
}

/// Looking around harms nothing, and a claim of DONE is checked against the page.
fn is_unsure(step: &Step, action: &Action, decision: &Decision) -> bool {
    use Operation::{Hover, ScrollDown, ScrollTo, ScrollUp, Wait};
    let only_looks = matches!(step.operation, Hover | ScrollDown | ScrollTo | ScrollUp | Wait);
    step.confidence + share_of_other_fields(action, decision) < UNSURE_BELOW
        && !only_looks
        && !step.operation.ends_run()
}

/// Fields that can be filled in any order share the model's probability, though it doubts none of them. Choices that
/// compete for a field or for a value are a real doubt, and only the likeliest of them counts.
fn share_of_other_fields(action: &Action, decision: &Decision) -> f32 {
    let fills = |action: &Action| action.text.is_some();
    let (mut agreed, mut share) = (vec![action], 0.0);
    for Choice { action: other, probability } in decision.choices.iter().filter(|it| fills(action) && fills(&it.action))
    {
        if agreed.iter().all(|it| it.target != other.target && it.text != other.text) {
            agreed.push(other);
            share += probability;
        }
    }
    share
}

/// Finds a value for each secret that `text` names, or asks for it.
pub async fn gather(board: &Board, setup: &Setup, text: &str, values: &mut HashMap<String, String>) {
    let names: Vec<String> = Secrets::names(text).map(str::to_owned).collect();
    for name in names {
        if let Some(value) = values.get(&name).cloned().or_else(|| (setup.secret)(&name)) {
            values.insert(name, value);
        } else if let Some(Reply::Secret(value)) = board.ask(Question::Secret { name: name.clone() }).await {
            values.insert(name, value);
        }
    }
}

pub fn show(board: &Board, setup: &Setup, snapshot: &Snapshot) {
    if setup.inspect {
        let page = Page::from(snapshot);
        if board.read(|state| state.page.as_deref() != Some(&page)) {
            board.change(|state| state.page = Some(Arc::new(page)));
        }
    }
}

#[cfg(test)]
mod tests {
    use katai_core::Ref;

    use super::*;

    #[test]
    fn the_order_of_fields_is_no_doubt_but_a_rival_field_or_value_is() {
        let typing = |field, text| Action::on(Operation::TypeText, Ref(field)).with_text(text);
        let asks = |other: Action| {
            let chosen = typing(1, "Ada");
            let choices = [(chosen.clone(), 0.4), (other, 0.35)];
            let decision = Decision::new(choices.map(|(action, probability)| Choice { action, probability }).into());
            let step = Step { operation: chosen.operation, target: None, text: None, confidence: 0.4, latency_ms: 0.0 };
            is_unsure(&step, &chosen, &decision)
        };
        assert!(!asks(typing(2, "Hello")));
        assert!(asks(typing(2, "Ada")) && asks(typing(1, "Hello")) && asks(Action::on(Operation::Click, Ref(2))));
    }
}
