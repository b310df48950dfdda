//! Playing and recording workflows. Each has the session on a task of its own, so that a stop gets it back.

use std::collections::HashMap;
use std::sync::Arc;

use katai_browser::Session;
use katai_core::Viewport;
use katai_engine::Engine;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use super::{Driver, helper};
use crate::control::board::{Board, Reply, Scribe};
use crate::control::run::{gather, show};
use crate::control::state::{Entry, Phase, Predicted, Question, RunStatus, Timing, WorkflowRun};
use crate::control::{OpenError, list_workflows};
use crate::event::Event;
use crate::library::{Errand, Library, Played, Stage};

/// The session is with a workflow, or with the person who is showing one.
pub struct Away {
    task: JoinHandle<Option<Session>>,
    /// Dropping it stops the task.
    stop: Option<oneshot::Sender<()>>,
}

impl Driver {
    pub(super) async fn play(&mut self, errand: Errand, run: WorkflowRun) -> Result<(), OpenError> {
        self.clear(RunStatus { workflow: Some(run), ..RunStatus::default() });
        let (board, mut secrets) = (self.board.clone(), HashMap::new());
        gather(&board, &self.setup, &errand.secrets, &mut secrets).await;
        let (engine, task) = (self.models.engine().await?, (self.setup.task)(&errand.name)?);
        let chosen_by = format!("the workflow {}", errand.name);
        task.events.subscribe(announcer(board.clone(), chosen_by));
        task.events.subscribe(Scribe { board: board.clone(), screenshots: self.setup.inspect });
        let (setup, viewer) = (self.setup.clone(), board.clone());
        task.events.subscribe(move |event: &Event| {
            if let Event::Decided { snapshot, .. } = event {
                show(&viewer, &setup, snapshot);
            }
        });
        self.open().await?.secrets().replace(&secrets);
        let (stop, stopped) = oneshot::channel();
        let stage = Stage {
            engine: Engine::clone(&engine),
            date_order: task.date_order,
            helper: Some(helper(&board)),
            events: task.events,
            stop: Box::pin(async {
                stopped.await.ok();
                "the user"
            }),
        };
        let session = self.session.take().expect("it was opened above");
        board.enter(Phase::Acting);
        let task = tokio::spawn(async move {
            let (session, Played { report, sent, notes, read }) = (errand.play)(session, stage).await;
            notes.into_iter().for_each(|note| tell(&board, note));
            board.status(|status| {
                status.report = Some(report);
                status.workflow.iter_mut().for_each(|run| (run.sent, run.read) = (sent, read.clone()));
            });
            session
        });
        self.away = Some(Away { task, stop: Some(stop) });
        self.come_back().await;
        self.rest = Phase::Ended;
        Ok(())
    }

    pub(super) async fn record(
        &mut self,
        library: Arc<dyn Library>,
        name: String,
        url: Option<String>,
    ) -> Result<(), OpenError> {
        self.clear(RunStatus::default());
        let (board, setup) = (self.board.clone(), self.setup.clone());
        let session = self.open().await?;
        let page = match &url {
            Some(url) => session.navigate(url).await?,
            None => session.observe().await?,
        };
        show(&board, &setup, &page);
        let mut session = self.session.take().expect("it was opened above");
        board.enter(Phase::Acting);
        let (stop, stopped) = oneshot::channel();
        let task = tokio::spawn(async move {
            let is_kept = async {
                tokio::select! {
                    biased;
                    _ = stopped => false,
                    reply = board.ask(Question::Recording { name: name.clone() }) => matches!(reply, Some(Reply::Approve(true))),
                }
            };
            let tell = |message| tell(&board, message);
            let error = library.record(&name, url, &mut session, Box::pin(is_kept), &tell).await.err();
            board.status(|status| status.error = error.map(|error| error.to_string()));
            list_workflows(&board, &setup);
            Some(session)
        });
        self.away = Some(Away { task, stop: Some(stop) });
        self.come_back().await;
        self.rest = Phase::Idle;
        Ok(())
    }

    /// Stops whatever has the session, and takes it back.
    pub(super) async fn recall(&mut self) {
        self.away.iter_mut().for_each(|away| away.stop = None);
        self.come_back().await;
    }

    /// Safe to cancel.
    async fn come_back(&mut self) {
        let Some(away) = &mut self.away else { return };
        (self.session, self.away) = ((&mut away.task).await.ok().flatten(), None);
        self.board.withdraw_question();
        self.board.change(|state| state.prediction = None);
        if let Some(session) = &mut self.session {
            session.abandon();
            session.secrets().replace(&HashMap::new());
        }
        if self.setup.inspect {
            self.glance().await;
        }
    }
}

fn tell(board: &Board, message: String) {
    board.change(|state| state.trace.push(Arc::new(Entry::Note { message })));
}

/// Shows each step as pending, as a prediction is. No model has odds for it.
fn announcer(board: Board, checkpoint: String) -> impl FnMut(&Event) + Send {
    move |event| {
        let Event::Proposed { step, .. } = *event else { return };
        let predicted = Predicted {
            id: board.next_id(),
            step: step.clone(),
            target: None,
            rect: None,
            viewport: Viewport::default(),
            overridden: false,
            stuck: None,
            checkpoint: checkpoint.clone(),
            choices: Vec::new(),
            operations: Vec::new(),
            reading: None,
            timing: Timing::default(),
        };
        board.begin_step();
        board.change(|state| state.prediction = Some(Arc::new(predicted)));
    }
}
