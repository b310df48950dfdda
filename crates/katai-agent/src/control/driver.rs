//! The task that owns the session and the agent, and does one job at a time.

mod workflow;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use katai_browser::{Options, Secrets, Session};
use katai_core::Action;
use tokio::sync::{Notify, mpsc};

use self::workflow::Away;
use super::board::{Board, Scribe};
use super::command::{Pace, Rejection};
use super::model::Models;
use super::run::{Run, gather, show};
use super::state::{Phase, Predicted, Question, RunState, RunStatus, WorkflowRun};
use super::{OpenError, Setup};
use crate::agent::Agent;
use crate::ending::Ending;
use crate::error::Error;
use crate::library::{Errand, Library};
use crate::task::{Helper, Task};

/// A page that never stops changing is read at most this often, and for at most a quarter of the time.
const GLANCE_EVERY: Duration = Duration::from_millis(60);

pub enum Job {
    Start { task: Box<Task>, url: Option<String>, pace: Pace },
    Play(Errand, WorkflowRun),
    Record { library: Arc<dyn Library>, name: String, url: Option<String> },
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
        let pending_id = |prediction: &Predicted| prediction.stuck.is_none().then_some(prediction.id);
        match self {
            Self::Reset => Ok(()),
            Self::Stop if phase.is_busy() => Ok(()),
            _ if phase.is_busy() => Err(Rejection::Busy),
            Self::Start { .. } | Self::Play(..) | Self::Record { .. } => Ok(()),
            Self::TakeOver if state.page.is_some() => Ok(()),
            _ if phase != Phase::Paused => Err(Rejection::NoRun),
            Self::Act(id) if state.prediction.as_deref().and_then(pending_id) != Some(*id) => {
                Err(Rejection::OldPrediction)
            }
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
    away: Option<Away>,
    /// The phase to go back to when there is no run.
    rest: Phase,
}

impl Driver {
    pub fn new(setup: Arc<Setup>, board: Board, models: Models) -> Self {
        Self { setup, board, models, session: None, run: None, away: None, rest: Phase::Idle }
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
                    halt = queue.recv() => Some(halt.unwrap_or(Job::Reset)),
                    () = self.work(work) => None,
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

    async fn work(&mut self, job: Job) {
        let (begun, job) = match job {
            Job::Start { task, url, pace } => {
                (self.start(*task, url).await, if pace == Pace::Predict { Job::Predict } else { Job::Step })
            }
            Job::Play(errand, run) => (self.play(errand, run).await, Job::Step),
            Job::Record { library, name, url } => (self.record(library, name, url).await, Job::Step),
            Job::TakeOver => {
                let error = self.take_over().await.err();
                self.board.status(|status| status.error = error.map(|error| error.to_string()));
                (Ok(()), job)
            }
            job => (Ok(()), job),
        };
        if let Err(error) = begun {
            self.rest = Phase::Idle;
            self.board.status(|status| status.error = Some(error.to_string()));
        }
        if let Some(run) = &mut self.run {
            let Err(ending) = run.work(job).await else { return };
            self.conclude(ending, Phase::Ended);
        }
        self.release().await;
        self.board.enter(self.rest);
    }

    /// Ends any run, and leaves only `status` on show.
    fn clear(&mut self, status: RunStatus) {
        self.conclude(Error::Interrupted("another goal").into(), Phase::Stopped);
        self.board.change(|state| {
            let RunStatus { phase, auto, .. } = *state.status;
            state.status = Arc::new(RunStatus { phase, auto, ..status });
            (state.prediction, state.trace) = (None, Vec::new());
        });
        self.rest = Phase::Stopped;
    }

    async fn open(&mut self) -> Result<&mut Session, OpenError> {
        self.release().await;
        Ok(match &mut self.session {
            Some(session) => session,
            none => none.insert((self.setup.open)(options(&self.setup, &self.board)).await?),
        })
    }

    async fn start(&mut self, mut task: Task, url: Option<String>) -> Result<(), OpenError> {
        self.clear(RunStatus { goal: Some(task.shown_goal()), url: url.clone(), ..RunStatus::default() });
        let (board, mut secrets) = (self.board.clone(), HashMap::new());
        gather(&board, &self.setup, task.goal(), &mut secrets).await;
        let session = self.open().await?;
        session.secrets().replace(&secrets);
        let page = match &url {
            Some(url) => session.navigate(url).await?,
            None => session.observe().await?,
        };
        show(&board, &self.setup, &page);
        let pursuit = self.models.pursue(task.goal(), self.setup.inspect).await?;
        let latest = pursuit.latest.clone();
        task.events.subscribe(Scribe { board: board.clone(), screenshots: self.setup.inspect });
        task.helper = Some(helper(&board));
        let agent = Agent::new(self.session.take().expect("it was opened above"), page, pursuit, task)?;
        self.run = Some(Run::new(agent, board, self.setup.clone(), latest, secrets));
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
        self.recall().await;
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
                *state =
                    RunState { model: state.model.clone(), workflows: state.workflows.clone(), ..RunState::default() };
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

fn helper(board: &Board) -> Helper {
    let board = board.clone();
    Arc::new(move |challenge| {
        let (board, reason) = (board.clone(), Some(challenge.to_string()));
        Box::pin(async move { board.ask(Question::YourTurn { reason }).await.is_some() })
    })
}

fn options(setup: &Setup, board: &Board) -> Options {
    let board = board.clone();
    let approver = Arc::new(move |approval| {
        let board = board.clone();
        Box::pin(async move { board.approves(Question::Approval { approval }).await }) as _
    });
    Options { approver: Some(approver), secrets: Secrets::default(), ..setup.options.clone() }
}
