//! From a page to one step: the model's decision, the guard's pick among its choices, and the value to type.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use katai_browser::{Challenge, Effect, Session};
use katai_core::{Action, Decision, Element, Snapshot};

use crate::belief::Odds;
use crate::decider::Decider;
use crate::ending::{Ending, Step};
use crate::error::Error;
use crate::event::{Candidate, Event, Note, label, name, target};
use crate::guard::Guard;
use crate::llm::Situation;
use crate::private::{is_private, typed_text};
use crate::task::Task;
use crate::value::{self, Calendar};

const CHOICES_SHOWN: usize = 8;

pub struct Plan {
    /// As the decider offered it.
    pub chosen: Action,
    /// With its value in the words of the goal or the LLM.
    pub given: Action,
    /// With its value in the field's own form.
    pub fitted: Action,
    /// As it is shown, with a password masked.
    pub step: Step,
    /// None once a person has chosen the step or agreed to it.
    pub odds: Option<Odds>,
}

#[derive(Clone)]
pub struct Planner(Arc<Mutex<dyn Decider>>);

impl Planner {
    pub fn new(decider: impl Decider + 'static) -> Self {
        Self(Arc::new(Mutex::new(decider)))
    }

    pub async fn plan(
        &self,
        task: &Task,
        session: &Session,
        page: &Arc<Snapshot>,
        steps: &[Step],
        guard: &Guard,
    ) -> Result<Plan, Ending> {
        let (decision, deciding) = self.decide_looking_ahead(session, page).await?;
        let started = Instant::now();
        let goal = task.shown_goal();
        let situation = Situation { goal: &goal, page, steps };
        let decision = escalated(task, situation, decision).await?;
        let mut latency = deciding + started.elapsed();
        let shown = decision.choices.iter().take(CHOICES_SHOWN);
        let choices: Vec<_> = shown.map(|choice| Candidate::new(choice, page, &decision)).collect();
        task.events.emit(&Event::Decided { number: steps.len() + 1, choices: &choices, snapshot: page })?;

        let started = Instant::now();
        let (choice, passed_over) = guard.choose(page, &decision)?;
        passed_over.map_or(Ok(()), |why| task.events.note(Note::Recovered(why)))?;
        let mut given = choice.action.clone();
        let mut text = given.text.clone();
        if let Some(field) = target(page, &given).filter(|_| given.operation.types()) {
            let value = value_for(task, situation, field, &given).await?;
            text = Some(fitted(task, field, &value)?);
            given.text = Some(value);
        }
        latency += started.elapsed();
        let fitted = Action { text, ..given.clone() };
        let step = Step {
            operation: given.operation,
            target: label(page, &given),
            text: typed_text(page, &fitted),
            confidence: choice.probability,
            latency_ms: (latency.as_secs_f64() * 1e4).round() / 10.0,
        };
        let odds = Some(Odds::new(page, &decision, guard, &choice.action, &step));
        Ok(Plan { odds, chosen: choice.action.clone(), given, fitted, step })
    }

    pub fn record(&self, before: &Snapshot, action: &Action, effect: &Effect) {
        let mut decider = self.decider();
        decider.record(before, action, &effect.snapshot);
        if effect.wrote {
            decider.wrote();
        }
    }

    /// Also how long the model took, without the wait for the site.
    async fn decide_looking_ahead(
        &self,
        session: &Session,
        page: &Arc<Snapshot>,
    ) -> Result<(Decision, Duration), Error> {
        let started = Instant::now();
        let decision = self.decide(page.clone()).await?;
        let (leads, first_pass) = (self.decider().leads(page, &decision), started.elapsed());
        if leads.is_empty() {
            return Ok((decision, first_pass));
        }
        let glimpses = session.glimpse(page, &leads).await;
        let started = Instant::now();
        leads.iter().zip(&glimpses).for_each(|(link, glimpse)| self.decider().glimpse(page, link, glimpse));
        Ok((self.decide(page.clone()).await?, first_pass + started.elapsed()))
    }

    async fn decide(&self, page: Arc<Snapshot>) -> Result<Decision, Error> {
        let planner = self.clone();
        let decided = tokio::task::spawn_blocking(move || planner.decider().decide(&page)).await;
        decided.unwrap_or_else(|panic| Err(panic.into())).map_err(Error::Model)
    }

    fn decider(&self) -> MutexGuard<'_, dyn Decider + 'static> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn escalated(task: &Task, situation: Situation<'_>, decision: Decision) -> Result<Decision, Error> {
    let Some(llm) = task.llm.as_ref().filter(|llm| llm.should_review(situation.page, &decision)) else {
        return Ok(decision);
    };
    match llm.review(situation, &decision).await {
        Ok(Some(reviewed)) => task.events.note(Note::Escalated).map(|()| reviewed),
        Ok(None) => Ok(decision),
        Err(error) => task.events.note(Note::LlmFailed(error)).map(|()| decision),
    }
}

/// What to type. A value that neither the goal nor the LLM gives is never made up.
async fn value_for(task: &Task, situation: Situation<'_>, field: &Element, action: &Action) -> Result<String, Ending> {
    let from_goal = action.text.clone();
    let is_secret = from_goal.as_ref().is_some_and(|text| text.contains("{{"));
    if let Some(challenge) = Challenge::of(field) {
        let is_code = |text: &String| is_secret || text.chars().filter(char::is_ascii_digit).count() >= 4;
        return from_goal
            .filter(|text| challenge == Challenge::Code && is_code(text))
            .ok_or(Ending::NeedsHuman(challenge));
    }
    let value = match task.llm.as_ref().filter(|_| !is_private(situation.page, action)) {
        None => from_goal,
        Some(llm) => match llm.value_for(situation, field).await {
            Ok(value) => value,
            Err(cause) if from_goal.is_none() => return Err(Error::Llm { field: name(field).into(), cause }.into()),
            Err(cause) => task.events.note(Note::LlmFailed(cause)).map(|()| from_goal)?,
        },
    };
    value.ok_or_else(|| Ending::MissingValue { field: name(field).into() })
}

fn fitted(task: &Task, field: &Element, value: &str) -> Result<String, Ending> {
    let calendar = Calendar { today: jiff::ZonedDateTime::now().date(), order: task.date_order };
    let fitted = value::fit(value, field, calendar)
        .map_err(|misfit| Ending::WrongValue { field: name(field).into(), misfit })?;
    fitted.assumption.map_or(Ok(()), |assumption| task.events.note(Note::Assumed(assumption)))?;
    Ok(fitted.text)
}
