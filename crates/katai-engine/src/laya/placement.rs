//! Where a checkpoint runs.

use std::sync::Arc;

use super::worker::Worker;
use crate::backend::Backend;
use crate::backend::candle::Candle;
use crate::backend::cpu::{Threads, WithBackend, with_kernel};
use crate::backend::gpu::Gpu;
use crate::backend::gpu::cuda::Cuda;
use crate::backend::gpu::wgpu::{Adapters, Wgpu};
use crate::model::{Architecture, Model, Trial, WeightsFile};
use crate::{Device, EngineOptions, Error, Kernel, Precision, Result};

/// Few enough that a batch's activations stay in the last-level cache, and that concurrent requests take turns.
const CPU_BATCH_TOKENS: usize = 2048;
const GPU_BATCH_TOKENS: usize = 8192;

/// An open device.
pub enum Placement {
    Cpu(Kernel),
    Candle(Candle),
    Cuda(Arc<Cuda>),
    Wgpu(Arc<Wgpu>),
}

impl Placement {
    /// The device or kernel that the options name, if they name one.
    pub fn named(options: &EngineOptions) -> Result<Option<Self>> {
        match (options.device, options.kernel) {
            (Device::Auto, None) => Ok(None),
            (Device::Auto | Device::Cpu, Some(Kernel::Candle)) => Ok(Some(Self::Candle(Candle::on_cpu()))),
            (Device::Auto | Device::Cpu, Some(kernel)) => Ok(Some(Self::Cpu(kernel))),
            (device, _) => Self::open(device, options.precision, Adapters::Any)
                .map(Some)
                .map_err(|cause| Error::Device { name: device.to_string(), cause }),
        }
    }

    /// Tries a layer of the model's shape on the CPU and on each GPU. One that gets it wrong is passed over.
    pub fn fastest(precision: Precision, architecture: &Architecture) -> Self {
        let cpu = Self::Cpu(Kernel::fastest(precision));
        let mut on_cpu = None;
        let mut beats_cpu = |device| {
            let gpu = Self::open(device, precision, Adapters::Hardware).ok()?;
            let outcome = gpu.with(Trial(architecture)).ok()?;
            let on_cpu = on_cpu.get_or_insert_with(|| cpu.with(Trial(architecture))).as_ref().ok()?;
            outcome.beats(on_cpu).then_some((gpu, outcome.time))
        };
        // Where CUDA works, wgpu would only be the same GPU without its tensor cores.
        let best = beats_cpu(Device::Cuda)
            .or_else(|| [Device::Metal, Device::Wgpu].into_iter().filter_map(beats_cpu).min_by_key(|(_, time)| *time));
        best.map_or(cpu, |(gpu, _)| gpu)
    }

    fn open(device: Device, precision: Precision, adapters: Adapters) -> Result<Self, String> {
        match (device, precision) {
            (Device::Auto | Device::Cpu, _) => Ok(Self::Cpu(Kernel::fastest(precision))),
            (Device::Cuda, Precision::Auto) => Ok(Self::Cuda(Cuda::open()?.into())),
            (Device::Cuda, Precision::F32) => Candle::on_cuda().map(Self::Candle),
            (Device::Metal, _) => Candle::on_metal(precision).map(Self::Candle),
            (Device::Wgpu, _) => Ok(Self::Wgpu(Wgpu::open(adapters)?.into())),
        }
    }

    /// The device, the kernels, and the GPU's own name where it gives one.
    pub fn describe(&self) -> (Device, Kernel, Option<String>) {
        match self {
            Self::Cpu(kernel) => (Device::Cpu, *kernel, None),
            Self::Candle(candle) => (candle.device(), Kernel::Candle, None),
            Self::Cuda(cuda) => (Device::Cuda, Kernel::Cuda, Some(cuda.name.clone())),
            Self::Wgpu(wgpu) => (Device::Wgpu, Kernel::Wgpu, Some(wgpu.name.clone())),
        }
    }

    pub fn start(&self, architecture: Architecture, weights: WeightsFile) -> Result<Worker> {
        let (device, ..) = self.describe();
        self.with(Start { architecture, weights, on_cpu: device == Device::Cpu })
    }

    fn with<W: WithBackend>(&self, work: W) -> Result<W::Output> {
        match self {
            Self::Cpu(kernel) => with_kernel(*kernel, Threads::All, work),
            Self::Candle(candle) => work.with(candle.clone()),
            Self::Cuda(cuda) => work.with(Gpu::new(cuda.clone())),
            Self::Wgpu(wgpu) => work.with(Gpu::new(wgpu.clone())),
        }
    }
}

struct Start {
    architecture: Architecture,
    weights: WeightsFile,
    on_cpu: bool,
}

impl WithBackend for Start {
    type Output = Worker;

    fn with<B: Backend>(self, backend: B) -> Result<Worker> {
        let model = Model::load(backend, self.architecture, self.weights)?;
        match self.on_cpu {
            // From inside the pool, each operation starts without waking a sleeping thread.
            true => Worker::start(CPU_BATCH_TOKENS, move |batch| rayon::scope(|_| model.logits(batch))),
            false => Worker::start(GPU_BATCH_TOKENS, move |batch| model.logits(batch)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_gpu_wins_its_trial_only_when_it_is_both_right_and_quicker() {
        let shape = |window| Architecture {
            vocabulary: 1,
            width: 64,
            heads: 1,
            feed_forward: 70,
            epsilon: 1e-5,
            sliding: Vec::new(),
            window,
            full_rope_base: 1e4,
            sliding_rope_base: 1e4,
            head_layers: 0,
            max_length: 8,
        };
        let try_on = |device, window| {
            Placement::open(device, Precision::Auto, Adapters::Any).unwrap().with(Trial(&shape(window))).unwrap()
        };
        let [mut cpu, mut right, mut wrong] =
            [(Device::Cpu, 8), (Device::Wgpu, 8), (Device::Wgpu, 9)].map(|(device, window)| try_on(device, window));
        (cpu.time, right.time, wrong.time) = (Duration::from_secs(1), Duration::ZERO, Duration::ZERO);
        assert!(right.beats(&cpu) && !wrong.beats(&cpu));
        right.time = Duration::MAX;
        assert!(!right.beats(&cpu));
    }
}
