//! The engine's public face.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use katai_core::laya::Format;
use katai_core::systemone::{Request, Response};
use katai_core::{Action, Decision, Snapshot};
use serde::Serialize;

use crate::hub::{ALIASES, Source};
use crate::laya::{Laya, LayaEpisode, Placement};
use crate::{BUILTIN, Device, EngineOptions, Error, Hub, Kernel, Result, Verification};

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
pub fn checkpoints(hub: &Hub) -> Vec<Listing> {
    let about = "Katai's own browser model, inside the program";
    let aliases = ALIASES.iter().map(|alias| Listing {
        name: alias.name,
        about: alias.about,
        source: Some(format!("{}/{}", alias.repo, alias.folder).trim_end_matches('/').into()),
        megabytes: Some(alias.megabytes),
        cached: Source::from(alias).is_cached(hub),
    });
    [Listing { name: BUILTIN, about, source: None, megabytes: None, cached: true }].into_iter().chain(aliases).collect()
}

/// A loaded model. Clones share it, and every call blocks.
#[derive(Clone)]
pub struct Engine {
    laya: Arc<Laya>,
}

impl Engine {
    pub fn load(options: &EngineOptions) -> Result<Self> {
        let placement = Placement::choose(options)?;
        if options.checkpoint == BUILTIN {
            return Err(Error::Compute("this build has no built-in model".into()));
        }
        Ok(Self { laya: Arc::new(Laya::load(options, placement)?) })
    }

    pub fn info(&self) -> &ModelInfo {
        &self.laya.info
    }

    pub fn answer(&self, request: &Request) -> Result<Response> {
        request.validate()?;
        self.laya.answer(request)
    }

    /// Answers a sample, and fails with [`Error::Mismatch`] unless the answers are the known ones.
    pub fn verify(&self) -> Result<Verification> {
        let sample = self.laya.sample()?;
        let response = self.answer(&sample.request)?;
        sample.check(response)
    }

    pub fn begin(&self, goal: &str) -> Episode {
        Episode { laya: LayaEpisode::new(self.laya.clone(), goal) }
    }
}

/// The pursuit of one goal.
pub struct Episode {
    laya: LayaEpisode,
}

impl Episode {
    /// The action to take is the first choice.
    pub fn decide(&mut self, snapshot: &Snapshot) -> Result<Decision> {
        self.laya.decide(snapshot)
    }

    pub fn record(&mut self, before: &Snapshot, action: &Action, after: &Snapshot) {
        self.laya.record(before, action, after);
    }
}
