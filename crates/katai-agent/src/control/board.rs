//! Where the run writes its state for every reader, and leaves its questions for a person to answer.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use base64::Engine;
use tokio::sync::{oneshot, watch};

use super::command::Rejection;
use super::state::{Ask, Entry, Model, Phase, Question, RunState, RunStatus, Updates};
use crate::error::Error;
use crate::event::{Event, Listener};

pub enum Reply {
    Approve(bool),
    Secret(String),
    Resume,
}

#[derive(Clone, Default)]
pub struct Board {
    state: watch::Sender<RunState>,
    desk: Arc<Mutex<Desk>>,
}

#[derive(Default)]
struct Desk {
    last_id: u32,
    open: Option<(Ask, oneshot::Sender<Reply>)>,
    /// When the step under way began, moved on by each wait for the person.
    step_began: Option<Instant>,
}

impl Board {
    pub fn read<T>(&self, read: impl FnOnce(&RunState) -> T) -> T {
        read(&self.state.borrow())
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut RunState) -> T) -> T {
        let mut result = None;
        self.state.send_modify(|state| result = Some(change(state)));
        result.expect("send_modify calls its closure")
    }

    pub fn status<T>(&self, change: impl FnOnce(&mut RunStatus) -> T) -> T {
        self.change(|state| change(Arc::make_mut(&mut state.status)))
    }

    pub fn model(&self, change: impl FnOnce(&mut Model)) {
        self.change(|state| change(Arc::make_mut(&mut state.model)));
    }

    /// A stop that is on its way keeps its phase, so that no command gets in before it.
    pub fn enter(&self, phase: Phase) {
        self.status(|status| enter(status, phase));
    }

    /// Pauses, unless steps are to follow unasked. Returns whether they are.
    pub fn pause_unless_auto(&self) -> bool {
        self.status(|status| {
            enter(status, if status.auto { Phase::Predicting } else { Phase::Paused });
            status.auto
        })
    }

    /// Lets steps follow the one under way, if there is one.
    pub fn run_on(&self) -> bool {
        self.status(|status| {
            let is_stepping = matches!(status.phase, Phase::Opening | Phase::Predicting | Phase::Acting);
            status.auto |= is_stepping;
            is_stepping
        })
    }

    pub fn updates(&self) -> Updates {
        Updates { source: self.state.subscribe(), known: None }
    }

    pub async fn until(&self, condition: impl FnMut(&RunState) -> bool) {
        self.state.subscribe().wait_for(condition).await.ok();
    }

    pub fn next_id(&self) -> u32 {
        let mut desk = self.desk();
        desk.last_id += 1;
        desk.last_id
    }

    pub fn begin_step(&self) {
        self.desk().step_began = Some(Instant::now());
    }

    /// There is no reply when the question is withdrawn.
    pub async fn ask(&self, question: Question) -> Option<Reply> {
        let (ask, asked) = (Ask { id: self.next_id(), question }, Instant::now());
        let (sender, reply) = oneshot::channel();
        self.desk().open = Some((ask.clone(), sender));
        self.status(|status| status.ask = Some(ask));
        let reply = reply.await.ok();
        self.desk().step_began.iter_mut().for_each(|began| *began += asked.elapsed());
        reply
    }

    pub async fn approves(&self, question: Question) -> bool {
        matches!(self.ask(question).await, Some(Reply::Approve(true)))
    }

    pub fn reply(&self, id: u32, reply: Reply) -> Result<(), Rejection> {
        let is_stopping = self.read(|state| state.status.phase == Phase::Stopping);
        let fits = |(ask, _): &mut (Ask, _)| {
            let fits = match ask.question {
                Question::Approval { .. } | Question::Unsure { .. } | Question::Recording { .. } => {
                    matches!(reply, Reply::Approve(_))
                }
                Question::Secret { .. } => matches!(reply, Reply::Secret(_)),
                Question::YourTurn { .. } => matches!(reply, Reply::Resume),
            };
            fits && ask.id == id && !is_stopping
        };
        let (_, sender) = self.desk().open.take_if(fits).ok_or(Rejection::OldQuestion)?;
        self.status(|status| status.ask = None);
        sender.send(reply).map_err(|_| Rejection::OldQuestion)
    }

    pub fn withdraw_question(&self) {
        self.desk().open = None;
        self.status(|status| status.ask = None);
    }

    fn desk(&self) -> MutexGuard<'_, Desk> {
        self.desk.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn enter(status: &mut RunStatus, phase: Phase) {
    if status.phase != Phase::Stopping {
        status.phase = phase;
    }
    status.auto &= phase.is_busy();
}

pub fn milliseconds(time: Duration) -> f64 {
    (time.as_secs_f64() * 1e4).round() / 10.0
}

/// Writes the agent's events into the trace.
pub struct Scribe {
    pub board: Board,
    pub screenshots: bool,
}

impl Listener for Scribe {
    fn hear(&mut self, event: &Event) -> Result<(), Error> {
        let act_ms = self.board.desk().step_began.map_or(0.0, |began| milliseconds(began.elapsed()));
        self.board.change(|state| {
            let entry = match *event {
                Event::Acted { number, change, .. } => state.prediction.take().map(|prediction| Entry::Step {
                    number,
                    prediction,
                    change: Box::new(change.clone()),
                    act_ms,
                }),
                Event::Noted { ref message, .. } => Some(Entry::Note { message: message.clone() }),
                Event::Screenshot { jpeg } if self.screenshots => {
                    // Predicting again on the first page photographs it again.
                    state.trace.pop_if(|last| matches!(**last, Entry::Screenshot { .. }));
                    Some(Entry::Screenshot { jpeg: base64::engine::general_purpose::STANDARD.encode(jpeg) })
                }
                _ => None,
            };
            state.trace.extend(entry.map(Arc::new));
        });
        Ok(())
    }

    fn wants_screenshots(&self) -> bool {
        self.screenshots
    }
}
