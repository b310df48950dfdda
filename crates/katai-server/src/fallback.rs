//! The model for general questions, which is fetched and loaded only once somebody asks one.

use std::time::{Duration, Instant};

use katai_engine::{Engine, EngineOptions};
use tokio::sync::watch;
use tokio::time::timeout;

use crate::lane::Lane;
use crate::problem::Problem;

/// A cached checkpoint loads well within this, and clients wait twice as long.
const PATIENCE: Duration = Duration::from_secs(5);
const TRY_AGAIN_AFTER: Duration = Duration::from_secs(30);

#[derive(Clone)]
enum State {
    Unasked,
    Loading,
    Ready(Lane),
    Failed { cause: String, at: Instant },
}

pub struct Fallback {
    options: EngineOptions,
    state: watch::Sender<State>,
}

impl Fallback {
    pub fn new(options: EngineOptions) -> Self {
        Self { options, state: watch::Sender::new(State::Unasked) }
    }

    pub fn name(&self) -> &str {
        &self.options.checkpoint
    }

    pub async fn lane(&self) -> Result<Lane, Problem> {
        if self.state.send_if_modified(claim) {
            let (options, state) = (self.options.clone(), self.state.clone());
            tokio::spawn(async move { state.send_replace(load(options).await) });
            // Only the first caller waits, so that a long download does not fill the queue.
            let mut state = self.state.subscribe();
            timeout(PATIENCE, state.wait_for(|state| !matches!(state, State::Loading))).await.ok();
        }
        match self.state.borrow().clone() {
            State::Ready(lane) => Ok(lane),
            State::Failed { cause, .. } => Err(Problem::Unavailable { model: self.name().into(), cause }),
            State::Unasked | State::Loading => Err(Problem::Loading(self.name().into())),
        }
    }
}

/// Whether it falls to this caller to start loading.
fn claim(state: &mut State) -> bool {
    let due = match state {
        State::Unasked => true,
        State::Failed { at, .. } => at.elapsed() > TRY_AGAIN_AFTER,
        State::Loading | State::Ready(_) => false,
    };
    if due {
        *state = State::Loading;
    }
    due
}

async fn load(options: EngineOptions) -> State {
    let loading = tokio::task::spawn_blocking(move || Engine::load(&options).map_err(|error| error.to_string()));
    match loading.await.unwrap_or_else(|panic| Err(panic.to_string())) {
        Ok(engine) => State::Ready(Lane::new(engine)),
        Err(cause) => State::Failed { cause, at: Instant::now() },
    }
}
