//! A run that a person steers. The console and the extension both send it [`Command`]s and show its [`Update`]s.

mod board;
mod command;
mod driver;
mod model;
mod run;
mod state;

use std::pin::Pin;
use std::sync::Arc;

use katai_browser::{Options, Session};
use katai_engine::EngineOptions;
use tokio::sync::{Notify, mpsc};

use self::board::{Board, Reply};
pub use self::command::{Command, Pace, Rejection};
use self::driver::{Driver, Job};
use self::model::Models;
pub use self::state::{
    Ask, Checkpoint, Entry, Loading, Model, Page, PageElement, Phase, Predicted, Question, RunState, RunStatus, Share,
    Timing, Update, Updates, WorkflowRun,
};
use crate::error::Error;
use crate::library::Library;
use crate::task::{Task, address};

pub type OpenError = Box<dyn std::error::Error + Send + Sync>;
pub type Opening = Pin<Box<dyn Future<Output = Result<Session, OpenError>> + Send>>;
type MakeTask = dyn Fn(&str) -> Result<Task, Error> + Send + Sync;
type FindSecret = dyn Fn(&str) -> Option<String> + Send + Sync;

pub struct Setup {
    /// Opens a session with these options, which carry the controller's approver and secrets.
    pub open: Box<dyn Fn(Options) -> Opening + Send + Sync>,
    pub options: Options,
    pub engine: EngineOptions,
    /// Makes the task for a goal, with the user's limits and LLM.
    pub task: Box<MakeTask>,
    /// The value of a secret that need not be asked for.
    pub secret: Box<FindSecret>,
    /// The workflows that can be run, and where a recording is kept.
    pub library: Option<Arc<dyn Library>>,
    /// A step that the model is unsure of asks first.
    pub ask_when_unsure: bool,
    /// The session outlives its run, until a reset, so that the next goal can start where the last one ended.
    pub keep_session: bool,
    /// Also publish the page's elements, all the model's choices, what it read, and screenshots.
    pub inspect: bool,
    /// The browser outlines a step's target on the page, while that step waits for the person.
    pub outline: bool,
}

impl Setup {
    pub fn new(open: impl Fn(Options) -> Opening + Send + Sync + 'static) -> Self {
        Self {
            open: Box::new(open),
            options: Options::default(),
            engine: EngineOptions::default(),
            task: Box::new(Task::new),
            secret: Box::new(|_| None),
            library: None,
            ask_when_unsure: false,
            keep_session: false,
            inspect: false,
            outline: false,
        }
    }
}

/// Clones steer the same run. When the last is dropped, the run stops and its session closes.
#[derive(Clone)]
pub struct Controller {
    setup: Arc<Setup>,
    board: Board,
    models: Models,
    jobs: mpsc::UnboundedSender<Job>,
    page_changed: Arc<Notify>,
}

impl Controller {
    /// Begins to load the model. No session is opened before the first goal.
    pub fn spawn(setup: Setup) -> Self {
        let (setup, board, page_changed) = (Arc::new(setup), Board::default(), Arc::new(Notify::new()));
        let models = Models::new(setup.engine.clone(), board.clone());
        list_workflows(&board, &setup);
        let (jobs, queue) = mpsc::unbounded_channel();
        let driver = Driver::new(setup.clone(), board.clone(), models.clone());
        tokio::spawn(driver.serve(queue, page_changed.clone()));
        Self { setup, board, models, jobs, page_changed }
    }

    /// Returns at once. What comes of the command shows in the updates.
    pub fn send(&self, command: Command) -> Result<(), Rejection> {
        let board = &self.board;
        match command {
            Command::Start { goal, url, pace } => {
                let url = self.starting_point(url)?;
                let task = Box::new((self.setup.task)(&goal)?);
                self.begin(Job::Start { task, url, pace }, Phase::Opening, pace == Pace::Run)
            }
            Command::RunWorkflow { name, arguments, call } => {
                let errand = self.library()?.prepare(&name, &arguments).map_err(Rejection::Workflow)?;
                let run = WorkflowRun { name, call, sent: false, read: None };
                self.begin(Job::Play(errand, run), Phase::Opening, false)
            }
            Command::Record { name, url } => {
                let (library, url) = (self.library()?, self.starting_point(url)?);
                library.check_name(&name).map_err(Rejection::Workflow)?;
                self.begin(Job::Record { library, name, url }, Phase::Opening, false)
            }
            Command::ListWorkflows => {
                list_workflows(board, &self.setup);
                Ok(())
            }
            Command::Run if board.run_on() => Ok(()),
            Command::Run => self.begin(Job::Step, Phase::Predicting, true),
            Command::Step => self.begin(Job::Step, Phase::Predicting, false),
            Command::Predict => self.begin(Job::Predict, Phase::Predicting, false),
            Command::Act { prediction } => self.begin(Job::Act(prediction), Phase::Acting, false),
            Command::Override { action } => self.begin(Job::Override(action), Phase::Acting, false),
            Command::TakeOver => self.begin(Job::TakeOver, Phase::Acting, false),
            Command::Pause => {
                board.status(|status| status.auto = false);
                Ok(())
            }
            Command::Stop => self.begin(Job::Stop, Phase::Stopping, false),
            Command::Reset => self.begin(Job::Reset, Phase::Stopping, false),
            Command::Answer { id, approve } => board.reply(id, Reply::Approve(approve)),
            Command::Secret { value, .. } if value.is_empty() => Err(Rejection::EmptySecret),
            Command::Secret { id, value } => board.reply(id, Reply::Secret(value)),
            Command::Resume { id } => board.reply(id, Reply::Resume),
            Command::Checkpoint { name } => self.models.switch(name.trim()),
        }
    }

    pub fn state(&self) -> RunState {
        self.board.read(RunState::clone)
    }

    /// Begins with the whole state. A slow reader skips what has been replaced, and never holds up the run.
    pub fn updates(&self) -> Updates {
        self.board.updates()
    }

    /// Has [`RunState::page`] read again, as soon as the run is at rest.
    pub fn page_changed(&self) {
        self.page_changed.notify_one();
    }

    /// Stops the run, and returns once its session has closed.
    pub async fn close(&self) {
        self.send(Command::Reset).ok();
        self.board.until(|state| state.status.phase == Phase::Idle).await;
    }

    fn starting_point(&self, url: Option<String>) -> Result<Option<String>, Rejection> {
        let url = url.filter(|url| !url.trim().is_empty()).map(|url| address(&url)).transpose()?;
        if url.is_none() && self.setup.keep_session && self.board.read(|state| state.page.is_none()) {
            return Err(Rejection::NoAddress);
        }
        Ok(url)
    }

    fn library(&self) -> Result<Arc<dyn Library>, Rejection> {
        self.setup.library.clone().ok_or(Rejection::NoLibrary)
    }

    /// The phase changes with the check, so that of two commands sent together only one is taken.
    fn begin(&self, job: Job, phase: Phase, auto: bool) -> Result<(), Rejection> {
        self.board.change(|state| {
            job.check(state)?;
            let status = Arc::make_mut(&mut state.status);
            (status.phase, status.auto, status.error) = (phase, auto, None);
            self.jobs.send(job).ok();
            Ok(())
        })
    }
}

fn list_workflows(board: &Board, setup: &Setup) {
    let offers = setup.library.as_ref().map(|library| library.offers()).unwrap_or_default();
    if board.read(|state| *state.workflows != offers) {
        board.change(|state| state.workflows = Arc::new(offers));
    }
}
