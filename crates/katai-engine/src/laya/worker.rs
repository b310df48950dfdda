//! The thread that owns the model and its backend.

use std::sync::mpsc::{self, Sender};
use std::thread;

use crate::backend::Backend;
use crate::backend::candle::Candle;
use crate::backend::cpu::{Threads, WithBackend, with_kernel};
use crate::model::{Architecture, Batch, Model, WeightsFile};
use crate::{Device, EngineOptions, Error, Kernel, Result};

type Job = (Batch, Sender<Result<Vec<f32>>>);

/// The thread ends when this is dropped.
pub struct Worker {
    jobs: Sender<Job>,
}

/// Where a model will run. It is settled first, so that a missing device does not cost a download.
pub struct Placement {
    candle: Candle,
    pub kernel: Kernel,
}

impl Placement {
    pub fn choose(options: &EngineOptions) -> Result<Self> {
        let candle = Candle::open(options.device, options.precision)?;
        let on_cpu = || options.kernel.unwrap_or_else(|| Kernel::fastest(options.precision));
        Ok(Self { kernel: if candle.device() == Device::Cpu { on_cpu() } else { Kernel::Candle }, candle })
    }

    pub fn device(&self) -> Device {
        self.candle.device()
    }

    pub fn start(self, architecture: Architecture, weights: WeightsFile) -> Result<Worker> {
        let start = Start { architecture, weights };
        match self.kernel {
            Kernel::Candle => start.with(self.candle),
            kernel => with_kernel(kernel, Threads::All, start),
        }
    }
}

struct Start {
    architecture: Architecture,
    weights: WeightsFile,
}

impl WithBackend for Start {
    type Output = Worker;

    fn with<B: Backend>(self, backend: B) -> Result<Worker> {
        let model = Model::load(backend, self.architecture, self.weights)?;
        let (jobs, queue) = mpsc::channel::<Job>();
        let serve = move || {
            for (batch, reply) in queue {
                // From inside the pool, each operation starts without waking a sleeping thread.
                _ = reply.send(rayon::scope(|_| model.logits(&batch)));
            }
        };
        thread::Builder::new().name("katai-engine".into()).spawn(serve).map_err(|e| Error::Compute(e.to_string()))?;
        Ok(Worker { jobs })
    }
}

impl Worker {
    pub fn logits(&self, batch: Batch) -> Result<Vec<f32>> {
        let (reply, answer) = mpsc::channel();
        _ = self.jobs.send((batch, reply));
        let logits = answer.recv().map_err(|_| Error::Compute("its thread has stopped".into()))??;
        match logits.iter().all(|logit| logit.is_finite()) {
            true => Ok(logits),
            false => Err(Error::Compute("its arithmetic overflowed; try f32 precision".into())),
        }
    }
}
