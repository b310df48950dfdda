//! The engine's public face.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use indexmap::IndexMap;
use katai_core::laya::Format;
use katai_core::systemone::{Request, Response};
use katai_core::{Action, Decision, Snapshot};
use serde::Serialize;

use crate::{Device, EngineOptions, Error, Hub, Kernel, Result};

/// What was loaded.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ModelInfo {
    pub name: String,
    pub device: Device,
    pub kernel: Kernel,
    /// How a Laya checkpoint reads a page. The built-in model has none.
    pub format: Option<Format>,
    pub max_options: Option<NonZeroUsize>,
    pub folder: Option<PathBuf>,
}

/// A name that `checkpoint` accepts.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Listing {
    pub name: &'static str,
    pub about: &'static str,
    /// The Hub repository and folder. The built-in model has none.
    pub source: Option<String>,
    pub megabytes: Option<u32>,
    /// It loads without a network.
    pub cached: bool,
}

/// The built-in model, then every alias.
pub fn checkpoints(_hub: &Hub) -> Vec<Listing> {
    Vec::new()
}

/// A sample that the model got right.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verification {
    /// The choice that each checked question had to get.
    pub expected: IndexMap<String, String>,
    pub response: Response,
}

/// A loaded model. Clones share it, and every call blocks.
#[derive(Clone)]
pub struct Engine {
    info: ModelInfo,
}

fn unavailable<T>() -> Result<T> {
    Err(Error::Compute("no backend is linked in".into()))
}

impl Engine {
    pub fn load(_options: &EngineOptions) -> Result<Self> {
        unavailable()
    }

    pub fn info(&self) -> &ModelInfo {
        &self.info
    }

    pub fn answer(&self, _request: &Request) -> Result<Response> {
        unavailable()
    }

    /// Answers a sample, and fails with [`Error::Mismatch`] unless the answers are the known ones.
    pub fn verify(&self) -> Result<Verification> {
        unavailable()
    }

    pub fn begin(&self, _goal: &str) -> Episode {
        Episode {}
    }
}

/// The pursuit of one goal.
pub struct Episode {}

impl Episode {
    /// The action to take is the first choice.
    pub fn decide(&mut self, _snapshot: &Snapshot) -> Result<Decision> {
        unavailable()
    }

    pub fn record(&mut self, _before: &Snapshot, _action: &Action, _after: &Snapshot) {}
}
