//! Runs commands one at a time. One that needs the user stays open, across calls if need be, until they answer.

use std::sync::Arc;
use std::time::Duration;

use katai_agent::library::{Library, Offer};
use katai_http::Key;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::sync::{Mutex, mpsc};

use crate::command::Command;
use crate::definition::{Definition, definitions};
use crate::desk;
use crate::reply::{Reply, Setback, Standing};
use crate::user::{Ask, Need, Signal, User};
use crate::worker::{Setup, Work, Worker};

/// How long one call waits for an answer on the local page. Hosts give up on a call after a minute.
const DESK_PATIENCE: Duration = Duration::from_secs(45);

/// Before a workflow's name, so that it can be no command's.
const WORKFLOW: &str = "flow_";

/// Brings the link to a question's local page to the user's notice. Answers whether it was opened in front of them.
pub type Announce = Arc<dyn Fn(&Need, &str) -> bool + Send + Sync>;

/// What a front end can do for one call.
pub struct Caller<'a> {
    /// It can put a question to the user, past the agent. Otherwise they are asked on a local page.
    pub can_ask: bool,
    pub progress: &'a (dyn Fn(String) + Sync),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Turn {
    Reply(Reply),
    /// Put it to the user, and pass their word to [`Tools::answer`]. None of it is for the agent.
    Question(Question),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Question {
    pub ticket: String,
    pub need: Need,
    /// Where to work a tab that has no window.
    pub link: Option<String>,
}

/// A command that is under way. Dropping it declines its question, and stops it after its present step.
struct Job {
    signals: mpsc::UnboundedReceiver<Signal>,
    open: Option<Open>,
}

struct Open {
    ask: Ask,
    ticket: Key,
    link: Option<String>,
}

/// One browser, started when it is first needed. Clones share it.
#[derive(Clone)]
pub struct Tools {
    worker: Arc<Mutex<Worker>>,
    user: User,
    /// Held for the length of a call. Between calls, it keeps the job that waits for the user.
    waiting: Arc<Mutex<Option<Job>>>,
    announce: Announce,
    library: Option<Arc<dyn Library>>,
}

impl Tools {
    pub fn new(setup: Setup, announce: Announce) -> Self {
        let (user, library) = (User::default(), setup.library.clone());
        let worker = Arc::new(Mutex::new(Worker::new(setup, user.clone())));
        Self { worker, user, waiting: Arc::default(), announce, library }
    }

    /// The commands, and then the workflows that are stored now.
    pub fn definitions(&self) -> Vec<Definition> {
        let define = |Offer { name, description, schema, .. }| Definition {
            name: format!("{WORKFLOW}{name}"),
            description,
            schema,
            read_only: false,
        };
        definitions().into_iter().chain(self.library.iter().flat_map(|it| it.offers()).map(define)).collect()
    }

    /// `None` when no tool has this name.
    pub fn read_call(&self, name: &str, arguments: Map<String, Value>) -> Option<Result<Work, Setback>> {
        let Some((library, name)) = self.library.as_ref().zip(name.strip_prefix(WORKFLOW)) else {
            return Command::from_call(name, arguments).map(|command| command.map(Work::Command));
        };
        Some(library.prepare(name, &arguments).map(Work::Errand).map_err(|error| Setback::Usage(error.to_string())))
    }

    /// Dropping the future cancels the command.
    pub async fn call(&self, work: impl Into<Work>, caller: Caller<'_>) -> Turn {
        let mut waiting = self.waiting.lock().await;
        let has_lapsed = |open: &Open| !open.ask.is_open() && !open.ask.is_answered();
        waiting.take_if(|job| job.open.as_ref().is_some_and(has_lapsed));
        let (job, patience) = match (waiting.take(), work.into()) {
            (None, work) => (self.start(work), DESK_PATIENCE),
            (Some(job), Work::Command(Command::Wait { seconds, withdraw, .. })) => {
                job.open.iter().filter(|_| withdraw).for_each(|open| open.ask.answer(false));
                (job, seconds.map_or(DESK_PATIENCE, |seconds| Duration::from_secs(seconds.into())))
            }
            (Some(job), _) => {
                let reply = job.open.as_ref().map(|open| open.reply("This call was not run, as the last one is open"));
                *waiting = Some(job);
                return Turn::Reply(reply.unwrap_or_else(|| Setback::Cancelled.into()));
            }
        };
        self.follow(job, &mut waiting, caller, patience).await
    }

    /// Gives the user's word on a [`Question`], and carries on with its command. A ticket serves once.
    pub async fn answer(&self, ticket: &str, yes: bool, caller: Caller<'_>) -> Turn {
        let mut waiting = self.waiting.lock().await;
        let Some(job) = waiting.take_if(|job| job.open.as_ref().is_some_and(|open| open.ticket.matches(ticket))) else {
            return Turn::Reply(
                Setback::Usage("that question is no longer open, and this answer did nothing".into()).into(),
            );
        };
        job.open.iter().for_each(|open| open.ask.answer(yes));
        self.follow(job, &mut waiting, caller, DESK_PATIENCE).await
    }

    /// Whether a command is under way, or waits for the user.
    pub fn is_busy(&self) -> bool {
        self.worker.try_lock().is_err()
    }

    /// Declines an open question, and closes the browser once the present step is over, if that is soon.
    pub async fn close(&self) {
        self.user.connect(None);
        let close = async {
            self.waiting.lock().await.take();
            self.worker.lock().await.close().await;
        };
        tokio::time::timeout(katai_http::GRACE, close).await.ok();
    }

    fn start(&self, work: Work) -> Job {
        let (line, signals) = mpsc::unbounded_channel();
        let (worker, user) = (self.worker.clone(), self.user.clone());
        tokio::spawn(async move {
            let mut worker = worker.lock().await;
            user.connect(Some(line.clone()));
            let reply = worker.run(work).await;
            user.connect(None);
            line.send(Signal::Reply(reply)).ok();
        });
        Job { signals, open: None }
    }

    async fn follow(&self, mut job: Job, waiting: &mut Option<Job>, caller: Caller<'_>, patience: Duration) -> Turn {
        loop {
            if let Some(open) = job.open.as_mut().filter(|open| open.ask.is_open()) {
                match self.put(open, caller.can_ask, patience).await {
                    Ok(None) => {}
                    Ok(Some(turn)) => {
                        *waiting = Some(job);
                        return turn;
                    }
                    Err(error) => {
                        return Turn::Reply(Reply::new(
                            Standing::Error,
                            &format!("error: the user could not be asked: {error}"),
                        ));
                    }
                }
            }
            match job.signals.recv().await {
                Some(Signal::Ask(ask)) => job.open = Some(Open { ask, ticket: Key::random(), link: None }),
                Some(Signal::Progress(step)) => (caller.progress)(step),
                Some(Signal::Reply(reply)) => return Turn::Reply(reply),
                None => return Turn::Reply(Setback::Cancelled.into()),
            }
        }
    }

    /// Puts a question to the user. `None` if they answered it within this call.
    async fn put(
        &self,
        open: &mut Open,
        can_ask: bool,
        mut patience: Duration,
    ) -> Result<Option<Turn>, katai_http::Error> {
        if open.link.is_none() && (!can_ask || open.ask.screen.is_some()) {
            let link = open.link.insert(desk::open(open.ask.clone()).await?);
            if !(self.announce)(&open.ask.need, link) {
                patience = Duration::ZERO;
            }
        }
        if can_ask {
            let link = open.link.clone().filter(|_| open.ask.screen.is_some());
            let question = Question { ticket: open.ticket.reveal().into(), need: open.ask.need.clone(), link };
            return Ok(Some(Turn::Question(question)));
        }
        let is_over = tokio::time::timeout(patience, open.ask.over()).await.is_ok();
        Ok((!is_over)
            .then(|| Turn::Reply(open.reply("They have a link to answer at, in their browser or in Katai's log"))))
    }
}

impl Open {
    fn reply(&self, state: &str) -> Reply {
        let (status, what) = match &self.ask.need {
            Need::Approval(approval) => (Standing::NeedsApproval, format!("the user is asked whether to {approval}")),
            Need::Help { .. } => (Standing::NeedsHuman, "the user is given the tab".into()),
        };
        Reply::new(status, &format!("{status}: {what}. {state}. Call wait for the outcome, or wait with withdraw."))
    }
}
