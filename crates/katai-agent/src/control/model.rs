//! The model in use, which can be swapped in the middle of a run.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use katai_core::glimpse::Glimpse;
use katai_core::{Action, Decision, Element, Snapshot};
use katai_engine::{Engine, EngineOptions, Episode, Progress, Reading, checkpoints};

use super::board::Board;
use super::command::Rejection;
use super::state::{Checkpoint, Loading};
use crate::decider::{DecideError, Decider};
use crate::error::Error;
use crate::private::{shown_goal, typed_text};

const PROGRESS_EVERY: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct Models {
    options: EngineOptions,
    board: Board,
    slot: Arc<Mutex<Slot>>,
}

#[derive(Default)]
struct Slot {
    engine: Option<Arc<Engine>>,
    /// Only the load that was asked for last counts.
    wanted: u32,
}

impl Models {
    pub fn new(options: EngineOptions, board: Board) -> Self {
        let models = Self { options, board, slot: Arc::default() };
        models.list();
        models.load(&models.options.checkpoint);
        models
    }

    pub fn switch(&self, name: &str) -> Result<(), Rejection> {
        if name.is_empty() {
            return Err(Rejection::EmptyCheckpoint);
        }
        self.load(name);
        Ok(())
    }

    /// Waits only if there is no model yet.
    pub async fn engine(&self) -> Result<Arc<Engine>, Error> {
        self.board.until(|state| state.model.name.is_some() || state.model.loading.is_none()).await;
        let engine = self.slot().engine.clone();
        engine
            .ok_or_else(|| Error::Model(self.board.read(|state| state.model.error.clone()).unwrap_or_default().into()))
    }

    pub async fn pursue(&self, goal: &str, inspect: bool) -> Result<Pursuit, Error> {
        let engine = self.engine().await?;
        let (models, goal, episode) = (self.clone(), goal.to_owned(), engine.begin(goal));
        let shows_reading = inspect && shown_goal(&goal) == goal;
        Ok(Pursuit { models, goal, engine, episode, shows_reading, history: Vec::new(), latest: Latest::default() })
    }

    fn load(&self, name: &str) {
        let (models, id, progress) = (self.clone(), self.board.next_id(), Progress::default());
        let mut options = EngineOptions { checkpoint: name.into(), progress: false, ..self.options.clone() };
        options.hub.progress = progress.clone();
        let name = name.to_owned();
        let mut slot = self.slot();
        slot.wanted = id;
        self.board
            .model(|model| (model.loading, model.error) = (Some(Loading { name: name.clone(), bytes: None }), None));
        tokio::spawn(async move {
            let mut load = tokio::task::spawn_blocking(move || Engine::load(&options));
            let loaded = loop {
                match tokio::time::timeout(PROGRESS_EVERY, &mut load).await {
                    Ok(loaded) => break loaded.map_err(|panic| panic.to_string()),
                    Err(_) => models.show_progress(id, &progress),
                }
            };
            models.install(id, &name, loaded.and_then(|loaded| loaded.map_err(|error| error.to_string())));
        });
    }

    fn show_progress(&self, id: u32, progress: &Progress) {
        if self.slot().wanted == id {
            self.board.model(|model| model.loading.iter_mut().for_each(|loading| loading.bytes = progress.bytes()));
        }
    }

    fn install(&self, id: u32, name: &str, loaded: Result<Engine, String>) {
        self.list();
        let mut slot = self.slot();
        if slot.wanted != id {
            return;
        }
        self.board.model(|model| {
            model.loading = None;
            match loaded {
                Ok(engine) => {
                    let info = engine.info();
                    (model.name, model.device) = (Some(info.name.clone()), Some(info.device.to_string()));
                    slot.engine = Some(Arc::new(engine));
                }
                Err(cause) => model.error = Some(format!("the checkpoint {name} did not load: {cause}")),
            }
        });
    }

    fn list(&self) {
        let choices = checkpoints(&self.options.hub).into_iter().map(|listing| Checkpoint {
            name: listing.name,
            about: listing.about,
            download_megabytes: listing.megabytes.filter(|_| !listing.cached),
        });
        let choices = choices.collect();
        self.board.model(|model| model.choices = choices);
    }

    fn slot(&self) -> MutexGuard<'_, Slot> {
        self.slot.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What the model last made of a page.
#[derive(Clone, Default)]
pub struct Opinion {
    pub checkpoint: String,
    pub decision: Decision,
    pub took: Duration,
    pub reading: Option<Reading>,
    pub took_with_reading: Duration,
}

#[derive(Clone, Default)]
pub struct Latest(Arc<Mutex<Opinion>>);

impl Latest {
    pub fn opinion(&self) -> MutexGuard<'_, Opinion> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Pursues one goal with whichever model is in use. A new one is first told of the steps so far.
pub struct Pursuit {
    models: Models,
    goal: String,
    engine: Arc<Engine>,
    episode: Episode,
    /// Not once the model has been given a password itself, instead of a secret's name.
    shows_reading: bool,
    history: Vec<(Snapshot, Action, Snapshot)>,
    pub latest: Latest,
}

impl Decider for Pursuit {
    fn decide(&mut self, page: &Snapshot) -> Result<Decision, DecideError> {
        let newer = self.models.slot().engine.clone().filter(|engine| !Arc::ptr_eq(engine, &self.engine));
        if let Some(engine) = newer {
            (self.episode, self.engine) = (engine.begin(&self.goal), engine);
            self.history.iter().for_each(|(before, action, after)| self.episode.record(before, action, after));
        }
        let started = Instant::now();
        let decision = self.episode.decide(page)?;
        let (took, checkpoint) = (started.elapsed(), self.engine.info().name.clone());
        let reading = self.shows_reading.then(|| self.episode.reading(page)).transpose()?;
        *self.latest.opinion() =
            Opinion { checkpoint, decision: decision.clone(), took, reading, took_with_reading: started.elapsed() };
        Ok(decision)
    }

    fn leads<'a>(&self, page: &'a Snapshot, decision: &Decision) -> Vec<&'a Element> {
        self.episode.leads(page, decision)
    }

    fn glimpse(&mut self, page: &Snapshot, link: &Element, glimpse: &Glimpse) {
        self.episode.glimpse(page, link, glimpse);
    }

    fn record(&mut self, before: &Snapshot, action: &Action, after: &Snapshot) {
        self.episode.record(before, action, after);
        self.shows_reading &= typed_text(before, action) == action.text;
        self.history.push((before.clone(), action.clone(), after.clone()));
    }
}
