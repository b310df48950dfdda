//! The task that owns the session and the agent, and does one job at a time.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use katai_browser::{Options, Outline, Secrets, Session};
use katai_core::{Action, Operation, Snapshot};
use tokio::sync::{Notify, mpsc};

use super::board::{Board, Reply, Scribe, milliseconds};
use super::command::{Pace, Rejection};
use super::model::{Latest, Models, Opinion};
use super::state::{Page, Phase, Predicted, Question, RunState, RunStatus, Share, Timing};
use super::{OpenError, Setup};
use crate::agent::{Agent, Prediction};
use crate::ending::{Ending, Step};
use crate::error::Error;
use crate::event::{Candidate, target};
use crate::task::Task;

const UNSURE_BELOW: f32 = 0.5;
const CHOICES_SHOWN: usize = 5;
const CHOICES_INSPECTED: usize = 200;
/// A page that never stops changing is read at most this often, and for at most a quarter of the time.
const GLANCE_EVERY: Duration = Duration::from_millis(60);

pub enum Job {
    Start { task: Box<Task>, url: Option<String>, pace: Pace },
    Step,
    Predict,
    Act(u32),
    Override(Action),
    TakeOver,
    Stop,
    Reset,
}

impl Job {
    pub fn check(&self, state: &RunState) -> Result<(), Rejection> {
        let phase = state.status.phase;
        match self {
            Self::Reset => Ok(()),
            Self::Stop if phase.is_busy() => Ok(()),
            _ if phase.is_busy() => Err(Rejection::Busy),
            Self::Start { .. } => Ok(()),
            Self::TakeOver if state.page.is_some() => Ok(()),
            _ if phase != Phase::Paused => Err(Rejection::NoRun),
            Self::Act(id) if state.prediction.as_ref().is_none_or(|it| it.id != *id) => Err(Rejection::OldPrediction),
            _ => Ok(()),
        }
    }
}

pub struct Driver {
    setup: Arc<Setup>,
    board: Board,
    models: Models,
    /// Between runs. During one, its agent has it.
    session: Option<Session>,
    run: Option<Run>,
    /// The phase to go back to when there is no run.
    rest: Phase,
}

struct Run {
    agent: Agent,
    board: Board,
    setup: Arc<Setup>,
    latest: Latest,
    pending: Option<Prediction>,
    outline: Option<Outline>,
    /// The agent's page was read by the job under way.
    is_fresh: bool,
    secrets: HashMap<String, String>,
}

impl Driver {
    pub fn new(setup: Arc<Setup>, board: Board, models: Models) -> Self {
        Self { setup, board, models, session: None, run: None, rest: Phase::Idle }
    }

    pub async fn serve(mut self, mut queue: mpsc::UnboundedReceiver<Job>, page_changed: Arc<Notify>) {
        let mut next_glance = Instant::now();
        let mut job = queue.recv().await;
        while let Some(current) = job {
            job = match current {
                halt @ (Job::Stop | Job::Reset) => {
                    self.halt(matches!(halt, Job::Reset)).await;
                    None
                }
                // While a job runs, the only ones that are let into the queue are those that halt it.
                work => tokio::select! {
                    biased;
                    () = self.work(work) => None,
                    halt = queue.recv() => Some(halt.unwrap_or(Job::Reset)),
                },
            };
            if job.is_none() {
                job = tokio::select! {
                    biased;
                    job = queue.recv() => job,
                    never = self.keep_glancing(&page_changed, &mut next_glance) => never,
                };
            }
        }
        self.halt(true).await;
    }

    async fn keep_glancing<Never>(&mut self, page_changed: &Notify, next: &mut Instant) -> Never {
        loop {
            tokio::time::sleep_until((*next).into()).await;
            page_changed.notified().await;
            let started = Instant::now();
            self.glance().await;
            *next = started + GLANCE_EVERY.max(4 * started.elapsed());
        }
    }

    async fn glance(&mut self) {
        let Some(session) = self.session() else { return };
        match session.glance().await {
            Ok(page) => show(&self.board, &self.setup, &page),
            // It is between documents, and the next will be read.
            Err(_) if session.is_alive() => {}
            Err(_) => self.board.change(|state| state.page = None),
        }
    }

    fn session(&mut self) -> Option<&mut Session> {
        self.run.as_mut().map(|run| run.agent.session()).or(self.session.as_mut())
    }

    async fn work(&mut self, mut job: Job) {
        if let Job::Start { task, url, pace } = job {
            if let Err(error) = self.start(*task, url).await {
                self.rest = Phase::Idle;
                self.release().await;
                self.board.status(|status| status.error = Some(error.to_string()));
            }
            job = if pace == Pace::Predict { Job::Predict } else { Job::Step };
        } else if matches!(job, Job::TakeOver) {
            let error = self.take_over().await.err();
            self.board.status(|status| status.error = error.map(|error| error.to_string()));
        }
        if let Some(run) = &mut self.run {
            let Err(ending) = run.work(job).await else { return };
            self.conclude(ending, Phase::Ended);
            self.release().await;
        }
        self.board.enter(self.rest);
    }

    async fn start(&mut self, mut task: Task, url: Option<String>) -> Result<(), OpenError> {
        self.conclude(Error::Interrupted("another goal").into(), Phase::Stopped);
        let board = self.board.clone();
        board.change(|state| {
            let RunStatus { phase, auto, .. } = *state.status;
            let (goal, url) = (Some(task.shown_goal()), url.clone());
            state.status = Arc::new(RunStatus { phase, auto, goal, url, ..RunStatus::default() });
            (state.prediction, state.trace) = (None, Vec::new());
        });
        self.rest = Phase::Stopped;
        let mut secrets = HashMap::new();
        gather(&board, &self.setup, task.goal(), &mut secrets).await;
        self.release().await;
        let session = match &mut self.session {
            Some(session) => session,
            none => none.insert((self.setup.open)(options(&self.setup, &board)).await?),
        };
        session.secrets().replace(&secrets);
        let page = match &url {
            Some(url) => session.navigate(url).await?,
            None => session.observe().await?,
        };
        show(&board, &self.setup, &page);
        let pursuit = self.models.pursue(task.goal(), self.setup.inspect).await?;
        let latest = pursuit.latest.clone();
        task.events.subscribe(Scribe { board: board.clone(), screenshots: self.setup.inspect });
        let asker = board.clone();
        task.helper = Some(Arc::new(move |challenge| {
            let (board, reason) = (asker.clone(), Some(challenge.to_string()));
            Box::pin(async move { board.ask(Question::YourTurn { reason }).await.is_some() })
        }));
        let agent = Agent::new(self.session.take().expect("it was opened above"), page, pursuit, task)?;
        let setup = self.setup.clone();
        self.run = Some(Run { agent, board, setup, latest, pending: None, outline: None, is_fresh: true, secrets });
        Ok(())
    }

    async fn take_over(&mut self) -> Result<(), katai_browser::Error> {
        if let Some(run) = &mut self.run {
            run.drop_prediction();
            run.agent.forget_loops();
        }
        let board = self.board.clone();
        let Some(session) = self.session() else { return Ok(()) };
        if session.hand_over().await? {
            board.ask(Question::YourTurn { reason: None }).await;
        }
        session.abandon();
        let page = session.observe().await?;
        show(&board, &self.setup, &page);
        Ok(())
    }

    async fn halt(&mut self, reset: bool) {
        self.board.withdraw_question();
        self.session().into_iter().for_each(Session::abandon);
        self.conclude(Error::Interrupted("the user").into(), Phase::Stopped);
        if reset {
            self.rest = Phase::Idle;
            self.close().await;
        }
        self.release().await;
        self.board.change(|state| {
            if reset {
                *state = RunState { model: state.model.clone(), ..RunState::default() };
            }
            let status = Arc::make_mut(&mut state.status);
            (status.phase, status.auto, state.prediction) = (self.rest, false, None);
        });
    }

    fn conclude(&mut self, ending: Ending, rest: Phase) {
        let Some(run) = self.run.take() else { return };
        show(&self.board, &self.setup, run.agent.page());
        let (session, report) = run.agent.conclude(ending);
        session.secrets().replace(&HashMap::new());
        (self.session, self.rest) = (Some(session), rest);
        self.board.status(|status| status.report = Some(report));
    }

    /// Closes a session that has no run, unless it is to be kept.
    async fn release(&mut self) {
        if !self.session.as_ref().is_some_and(|session| self.setup.keep_session && session.is_alive()) {
            self.close().await;
        }
    }

    async fn close(&mut self) {
        self.board.change(|state| state.page = None);
        if let Some(session) = self.session.take() {
            // On its own task, so that a stop cannot leave it half closed.
            tokio::spawn(session.close()).await.ok();
        }
    }
}

impl Run {
    /// Returns once the run is paused.
    async fn work(&mut self, job: Job) -> Result<(), Ending> {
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
            let step = self.pending.as_ref().map(|prediction| prediction.step().clone());
            if let Some(step) = step.filter(|step| self.setup.ask_when_unsure && is_unsure(step))
                && !self.board.approves(Question::Unsure { step }).await
            {
                self.board.status(|status| status.auto = false);
                return Ok(());
            }
        }
        self.act().await
    }

    async fn predict(&mut self) -> Result<(), Ending> {
        self.board.enter(Phase::Predicting);
        self.drop_prediction();
        let observe = self.refresh().await?;
        let prediction = self.agent.predict().await?;
        self.announce(prediction, observe, false);
        Ok(())
    }

    async fn overrule(&mut self, action: Action) -> Result<(), Ending> {
        let shown = self.board.read(|state| state.page.clone());
        gather(&self.board, &self.setup, action.text.as_deref().unwrap_or_default(), &mut self.secrets).await;
        self.agent.session().secrets().replace(&self.secrets);
        if self.pending.take().is_none() {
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

    fn drop_prediction(&mut self) {
        (self.pending, self.outline) = (None, None);
        self.board.change(|state| state.prediction = None);
    }

    fn announce(&mut self, prediction: Prediction, observe: f64, overridden: bool) {
        let (page, step) = (self.agent.page(), prediction.step().clone());
        let Opinion { checkpoint, decision, took, reading } = self.latest.opinion().clone();
        let choices = decision.choices.iter().take(if self.setup.inspect { CHOICES_INSPECTED } else { CHOICES_SHOWN });
        let share = |operation| Share { operation, probability: decision.operation_probability(operation) };
        let mut operations: Vec<_> = Operation::ALL.into_iter().map(share).filter(|it| it.probability > 0.0).collect();
        operations.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let model = milliseconds(took);
        let predicted = Predicted {
            id: self.board.next_id(),
            target: prediction.action().target,
            rect: target(page, prediction.action()).map(|element| element.rect),
            viewport: page.viewport,
            overridden,
            checkpoint,
            choices: choices.map(|choice| Candidate::new(choice, page, &decision)).collect(),
            operations,
            reading,
            timing: Timing { observe, model, plan: (step.latency_ms - model).max(0.0) },
            step,
        };
        self.board.change(|state| state.prediction = Some(Arc::new(predicted)));
        show(&self.board, &self.setup, page);
        let outlined = prediction.action().target.filter(|_| self.setup.outline);
        self.outline = outlined.and_then(|target| self.agent.session().outline(target));
        self.pending = Some(prediction);
    }
}

/// Looking around harms nothing, and a claim of DONE is checked against the page.
fn is_unsure(step: &Step) -> bool {
    use Operation::{Hover, ScrollDown, ScrollTo, ScrollUp, Wait};
    let only_looks = matches!(step.operation, Hover | ScrollDown | ScrollTo | ScrollUp | Wait);
    step.confidence < UNSURE_BELOW && !only_looks && !step.operation.ends_run()
}

fn options(setup: &Setup, board: &Board) -> Options {
    let board = board.clone();
    let approver = Arc::new(move |approval| {
        let board = board.clone();
        Box::pin(async move { board.approves(Question::Approval { approval }).await }) as _
    });
    Options { approver: Some(approver), secrets: Secrets::default(), ..setup.options.clone() }
}

/// Finds a value for each secret that `text` names, or asks for it.
async fn gather(board: &Board, setup: &Setup, text: &str, values: &mut HashMap<String, String>) {
    let names: Vec<String> = Secrets::names(text).map(str::to_owned).collect();
    for name in names {
        if let Some(value) = values.get(&name).cloned().or_else(|| (setup.secret)(&name)) {
            values.insert(name, value);
        } else if let Some(Reply::Secret(value)) = board.ask(Question::Secret { name: name.clone() }).await {
            values.insert(name, value);
        }
    }
}

fn show(board: &Board, setup: &Setup, snapshot: &Snapshot) {
    if setup.inspect {
        let page = Page::from(snapshot);
        if board.read(|state| state.page.as_deref() != Some(&page)) {
            board.change(|state| state.page = Some(Arc::new(page)));
        }
    }
}
