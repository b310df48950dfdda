//! The loop: observe, predict, act.

mod setback;
mod steer;

use std::sync::Arc;
use std::time::Instant;

use katai_browser::{Approval, Browser, Challenge, Effect, Obstacle, Options, Outcome, Pending, Proposal, Session};
use katai_core::{Action, Operation, Snapshot, State};

use crate::belief::Belief;
use crate::decider::Decider;
use crate::ending::{Ending, Report, Status, Step};
use crate::error::Error;
use crate::event::{Event, Note};
use crate::guard::{Guard, SURE_OF_DONE, commits};
use crate::planner::{Plan, Planner};
use crate::task::{Task, address};
use crate::truth::{Doubt, Truth};

/// How many times a claim of DONE waits for the site's answer to the last step.
const WAITS_FOR_AN_ANSWER: usize = 2;
/// About ten minutes. Ending the run would end the download.
const WAITS_FOR_A_DOWNLOAD: usize = 60;

/// Carries out one task in one session.
pub struct Agent {
    session: Session,
    task: Task,
    planner: Planner,
    guard: Guard,
    truth: Truth,
    belief: Belief,
    page: Arc<Snapshot>,
    /// What the last step left unfinished, if success depends on it.
    awaited: Option<Pending>,
    steps: Vec<Step>,
    /// A step whose input may have reached the page, though its outcome is not known.
    under_way: Option<Step>,
    ending: Option<Ending>,
    started: Instant,
}

/// The next step, bound to the page that it was chosen from. Acting consumes it.
pub struct Prediction {
    plan: Plan,
    proposal: Proposal,
}

impl Prediction {
    pub fn step(&self) -> &Step {
        &self.plan.step
    }
}

impl Agent {
    /// Starts a Chrome with the default policy, and opens `start`: a URL or a file.
    pub async fn launch(start: &str, decider: impl Decider + 'static, task: Task) -> Result<Self, Error> {
        let url = address(start)?;
        let mut session = Session::open(&Browser::default(), Options::default()).await?;
        let page = session.navigate(&url).await?;
        Self::new(session, page, decider, task)
    }

    /// Begins on `page`, which is the session's latest snapshot.
    pub fn new(
        session: Session,
        page: Arc<Snapshot>,
        decider: impl Decider + 'static,
        task: Task,
    ) -> Result<Self, Error> {
        session.secrets().load(task.goal()).map_err(Error::MissingSecret)?;
        task.events.emit(&Event::Started { goal: &task.shown_goal(), url: &page.url, title: &page.title })?;
        Ok(Self {
            session,
            planner: Planner::new(decider),
            guard: Guard::new(task.llm.is_some()),
            truth: Truth::new(task.goal()),
            belief: Belief::default(),
            task,
            page,
            awaited: None,
            steps: Vec::new(),
            under_way: None,
            ending: None,
            started: Instant::now(),
        })
    }

    /// Takes steps until the run ends.
    pub async fn run(&mut self) -> Ending {
        loop {
            if let Err(ending) = self.step().await {
                return ending;
            }
        }
    }

    pub async fn step(&mut self) -> Result<(), Ending> {
        let prediction = self.predict().await?;
        self.act(prediction).await
    }

    /// Chooses the next step and changes nothing. Once the run has ended, it answers with that ending for good.
    pub async fn predict(&mut self) -> Result<Prediction, Ending> {
        self.ending.clone().map_or(Ok(()), Err)?;
        loop {
            match self.choose().await {
                Ok(prediction) => return Ok(prediction),
                Err(ending) => self.end_unless_helped(ending).await?,
            }
        }
    }

    /// Carries out a prediction. If the page has changed since, nothing is done, and the next one sees the new page.
    pub async fn act(&mut self, prediction: Prediction) -> Result<(), Ending> {
        self.ending.clone().map_or(Ok(()), Err)?;
        let result = match prediction.step().operation {
            Operation::Done => self.check_claim(prediction).await,
            Operation::Blocked => Err(Ending::GaveUp),
            _ => self.carry_out(prediction).await,
        };
        match result {
            Ok(()) => Ok(()),
            Err(ending) => self.end_unless_helped(ending).await,
        }
    }

    pub fn page(&self) -> &Arc<Snapshot> {
        &self.page
    }

    /// Closes what the session opened, and reports. An ending that the run reached itself wins over `ending`.
    pub async fn finish(self, ending: Ending) -> Report {
        let (session, report) = self.conclude(ending);
        session.close().await;
        report
    }

    /// The same, but the session stays open for another goal.
    pub fn conclude(self, ending: Ending) -> (Session, Report) {
        let ending = self.ending.unwrap_or(ending);
        let status = ending.status();
        let fate = if self.session.was_left_asking() { "was waiting for approval" } else { "may have taken effect" };
        let unknown = self.under_way.map(|step| format!(", during {step}, which {fate}"));
        let reason = self.session.secrets().mask(&format!("{ending}{}", unknown.unwrap_or_default()));
        let report = self.task.events.finish(Report {
            ok: status == Status::Done,
            status,
            url: self.page.url.clone(),
            title: self.page.title.clone(),
            steps: self.steps,
            elapsed_ms: self.started.elapsed().as_millis() as u64,
            reason: (status != Status::Done).then_some(reason),
            notes: self.task.events.take_notes(),
        });
        (self.session, report)
    }

    async fn choose(&mut self) -> Result<Prediction, Ending> {
        if self.steps.is_empty() {
            self.photograph().await?;
        }
        let plan = self.planner.plan(&self.task, &self.session, &self.page, &self.steps, &self.guard).await?;
        // Seeing that the goal is met takes no step, so it is still allowed once they are used up.
        if self.steps.len() >= self.task.max_steps && !plan.step.operation.ends_run() {
            return Err(Ending::MaxSteps(self.task.max_steps));
        }
        self.task.events.emit(&Event::Proposed { number: self.steps.len() + 1, step: &plan.step })?;
        Ok(Prediction { proposal: Proposal::new(self.page.clone(), plan.fitted.clone()), plan })
    }

    async fn carry_out(&mut self, Prediction { plan, proposal }: Prediction) -> Result<(), Ending> {
        let before = proposal.snapshot().clone();
        if let Some(guess) = self.guess(&plan).filter(|_| commits(&before, &plan.given)) {
            return Err(Ending::Astray { guess, sending: plan.step.to_string() });
        }
        self.under_way = Some(plan.step.clone());
        let outcome = match self.session.act(proposal).await? {
            Outcome::Stopped(Obstacle::Repeat(approval)) => self.repeat(&before, &plan, approval).await?,
            outcome => outcome,
        };
        self.under_way = None;
        let effect = match outcome {
            Outcome::Acted(effect) => *effect,
            Outcome::Stopped(obstacle) => return self.stopped(&plan.chosen, obstacle).await,
        };

        self.took_effect(&plan.given, &effect);
        self.guard.acted(&before, &plan.chosen, &self.page);
        self.planner.record(&before, &plan.given, &effect);
        self.belief.took(plan.odds);
        self.steps.push(plan.step.clone());
        self.task.events.emit(&Event::Acted { number: self.steps.len(), step: &plan.step, change: &effect.into() })?;
        self.photograph().await?;
        // The site may or may not have what was sent, so sending it again is not Katai's to decide.
        let was_cut_off = commits(&before, &plan.given) && self.awaited == Some(Pending::Load);
        if was_cut_off { Err(Ending::Unconfirmed(Doubt::Pending(Pending::Load))) } else { Ok(()) }
    }

    fn guess(&self, next: &Plan) -> Option<String> {
        self.belief.guess(next.odds.as_ref()?)
    }

    fn took_effect(&mut self, action: &Action, effect: &Effect) {
        self.truth.acted(&self.page, action, &effect.snapshot);
        self.truth.writes_failed(&effect.failed);
        self.page = effect.snapshot.clone();
        let matters = |pending: &&Pending| match pending {
            Pending::Load | Pending::Download { .. } => true,
            Pending::Request { .. } => self.truth.awaits_answer(),
            _ => false,
        };
        self.awaited = effect.pending.iter().find(matters).cloned();
    }

    /// Nothing was done. Where another choice may get past the obstacle, the page is observed afresh for it.
    async fn stopped(&mut self, action: &Action, obstacle: Obstacle) -> Result<(), Ending> {
        match obstacle {
            Obstacle::NeedsApproval(approval) => Err(Ending::NeedsApproval(approval.into())),
            Obstacle::NeedsHuman(challenge) => Err(Ending::NeedsHuman(challenge)),
            Obstacle::Stale | Obstacle::Covered { .. } | Obstacle::Disabled | Obstacle::Unfit(_) => {
                self.guard.stopped(&self.page, action, &obstacle)?;
                self.task.events.note(Note::Stopped(obstacle))?;
                Ok(self.observe().await?)
            }
            _ => Err(Ending::Obstructed(obstacle.into())),
        }
    }

    /// The user approved a request that had been stopped. The step is taken again only if it would send the same.
    async fn repeat(&mut self, before: &Snapshot, plan: &Plan, approval: Approval) -> Result<Outcome, Ending> {
        self.observe().await?;
        let mut fields =
            before.elements.iter().filter(|element| element.is_typeable() || Some(element.id) == plan.given.target);
        if !fields.all(|then| {
            self.page.element(then.id).is_some_and(|now| (&now.name, &now.value) == (&then.name, &then.value))
        }) {
            return Ok(Outcome::Stopped(Obstacle::Repeat(approval)));
        }
        Ok(self.session.act(Proposal::new(self.page.clone(), plan.fitted.clone())).await?)
    }

    /// Ends the run if the claim stands. If it does not, the run carries on for as long as the guard lets it.
    async fn check_claim(&mut self, Prediction { plan, proposal: claim }: Prediction) -> Result<(), Ending> {
        let (claimed_on, awaited) = (claim.snapshot().clone(), self.awaited.clone());
        let action = claim.action().clone();
        // The session reads the page again, and lets no claim pass over a request that the gate has stopped.
        match self.session.act(claim).await? {
            Outcome::Acted(effect) => self.took_effect(&action, &effect),
            Outcome::Stopped(obstacle) => return self.stopped(&action, obstacle).await,
        }
        self.awaited = awaited;
        let wait = Action::new(Operation::Wait);
        for waits in 0.. {
            let patience = match self.awaited {
                None | Some(Pending::Load) => 0,
                Some(Pending::Download { .. }) => WAITS_FOR_A_DOWNLOAD,
                Some(_) => WAITS_FOR_AN_ANSWER,
            };
            if waits >= patience {
                break;
            }
            match self.session.act(Proposal::new(self.page.clone(), wait.clone())).await? {
                Outcome::Acted(effect) => self.took_effect(&wait, &effect),
                Outcome::Stopped(obstacle) => return self.stopped(&wait, obstacle).await,
            }
        }
        match self.doubt(&claimed_on, &plan).await? {
            None => Err(Ending::Done),
            Some(Doubt::Challenge(challenge)) => Err(Ending::NeedsHuman(challenge)),
            Some(doubt @ (Doubt::Pending(_) | Doubt::Guessed(_))) => Err(Ending::Unconfirmed(doubt)),
            Some(doubt) => {
                self.guard.doubted(&self.page, &doubt)?;
                Ok(self.task.events.note(Note::Doubted(doubt))?)
            }
        }
    }

    async fn doubt(&mut self, claimed_on: &Snapshot, claim: &Plan) -> Result<Option<Doubt>, Error> {
        let (pending, confidence) = (self.awaited.clone().map(Doubt::Pending), claim.step.confidence);
        let expect = &self.task.expect;
        let (doubt, texts, unmet): (_, _, fn(String) -> Doubt) = if expect.is_given() {
            let url = expect.unmet_by(&self.page.url).map(|pattern| Doubt::ExpectedUrl(pattern.into()));
            // A page may show what is expected before the site has taken it.
            let unanswered = pending.filter(|_| self.awaited != Some(Pending::Load));
            (unanswered.or_else(|| self.truth.failed_write()).or(url), expect.texts.clone(), Doubt::ExpectedText)
        } else {
            let unsure = (confidence < SURE_OF_DONE).then_some(Doubt::Unsure((confidence * 100.0) as u8));
            let guessed = || self.guess(claim).map(Doubt::Guessed);
            let doubt = pending.or_else(|| self.truth.doubt(&self.page)).or(unsure).or_else(guessed);
            (doubt, self.truth.unused(&self.page), Doubt::Unused)
        };
        for text in texts.into_iter().filter(|_| doubt.is_none()) {
            // An alert or a toast has gone by now.
            let flashed =
                claimed_on.notices.iter().any(|notice| notice.text.to_lowercase().contains(&text.to_lowercase()));
            if !flashed && !self.session.contains_text(&text).await? {
                return Ok(Some(unmet(text)));
            }
        }
        Ok(doubt)
    }

    /// A run that is stuck in front of a captcha or a code is offered to a person before it ends.
    async fn end_unless_helped(&mut self, ending: Ending) -> Result<(), Ending> {
        let ending = match ending {
            Ending::GaveUp | Ending::Looping(_) | Ending::Unconfirmed(_) => {
                challenge_on_screen(&self.page).map_or(ending, Ending::NeedsHuman)
            }
            ending => ending,
        };
        let ending = match ending {
            Ending::NeedsHuman(challenge) => match self.hand_over(challenge).await {
                Ok(true) => return Ok(()),
                Ok(false) => ending,
                Err(error) => error.into(),
            },
            ending => ending,
        };
        Err(self.ending.insert(ending).clone())
    }

    async fn hand_over(&mut self, challenge: Challenge) -> Result<bool, Error> {
        let Some(helper) = self.task.helper.clone() else { return Ok(false) };
        let helped = self.session.hand_over().await? && helper(challenge).await;
        self.observe().await?;
        self.guard = Guard::new(self.task.llm.is_some());
        Ok(helped)
    }

    async fn observe(&mut self) -> Result<(), Error> {
        self.page = self.session.observe().await?;
        Ok(())
    }

    async fn photograph(&mut self) -> Result<(), Error> {
        if self.task.events.want_screenshots()
            && let Some(jpeg) = self.session.screenshot().await?
        {
            self.task.events.emit(&Event::Screenshot { jpeg: &jpeg })?;
        }
        Ok(())
    }
}

fn challenge_on_screen(page: &Snapshot) -> Option<Challenge> {
    let on_screen = page.elements.iter().any(|it| !it.is(State::OFF_SCREEN) && Challenge::of(it).is_some());
    Challenge::on(page).filter(|_| on_screen)
}
