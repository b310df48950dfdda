//! One model, and the requests that are waiting for it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use katai_core::systemone::{Request, Response};
use katai_engine::{Cancel, Engine, Error, ModelInfo};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A checkpoint batches whoever is waiting for it, so many must be let through to fill a batch.
const BATCHED_CALLERS: usize = 64;

/// A request. It keeps its place in the queue until its work has really stopped.
pub struct Job {
    request: Request,
    arrived: Instant,
    _place: OwnedSemaphorePermit,
}

impl Job {
    pub fn new(request: Request, place: OwnedSemaphorePermit) -> Self {
        Self { request, arrived: Instant::now(), _place: place }
    }
}

pub struct Answered {
    pub response: Response,
    pub waited: Duration,
    pub took: Duration,
}

#[derive(Clone)]
pub struct Lane {
    engine: Arc<Engine>,
    turns: Arc<Semaphore>,
}

/// A client that hangs up drops its handler, and so this.
struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Lane {
    pub fn new(engine: Engine) -> Self {
        // The built-in model runs on the thread that calls it.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let turns = if engine.info().format.is_some() { BATCHED_CALLERS } else { cores };
        Self { engine: Arc::new(engine), turns: Arc::new(Semaphore::new(turns)) }
    }

    pub fn info(&self) -> &ModelInfo {
        self.engine.info()
    }

    pub async fn answer(&self, job: &Arc<Job>) -> Result<Answered, Error> {
        let turn = self.turns.clone().acquire_owned().await.expect("it is never closed");
        let (engine, job, cancel, waited) =
            (self.engine.clone(), job.clone(), Cancel::default(), job.arrived.elapsed());
        let _wanted = CancelOnDrop(cancel.clone());
        let work = tokio::task::spawn_blocking(move || {
            let (_turn, started) = (turn, Instant::now());
            let response = engine.answer_unless(&job.request, &cancel)?;
            Ok(Answered { response, waited, took: started.elapsed() })
        });
        work.await.unwrap_or_else(|panic| Err(Error::Compute(panic.to_string())))
    }
}
