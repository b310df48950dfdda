//! The engine's public face.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use katai_core::glimpse::Glimpse;
use katai_core::laya::Format;
use katai_core::systemone::{Request, Response, Usage};
use katai_core::{Action, Decision, Element, Ref, Snapshot};
use serde::Serialize;

use crate::browser_step::BrowserStep;
use crate::builtin::{Builtin, BuiltinEpisode};
use crate::hub::{ALIASES, Source};
use crate::laya::{Cancel, Judge, LAYA_CONFIG, Laya, LayaEpisode, Placement};
use crate::sample::Sample;
use crate::{BUILTIN, Device, EngineOptions, Hub, Kernel, Precision, Reading, Remote, Result, Verification};

/// What was loaded.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ModelInfo {
    pub name: String,
    pub device: Device,
    pub kernel: Kernel,
    /// The GPU's own name, with CUDA and wgpu.
    pub gpu: Option<String>,
    /// How a Laya checkpoint reads a page. The built-in model has none.
    pub format: Option<Format>,
    pub max_options: Option<NonZeroUsize>,
    pub folder: Option<PathBuf>,
}

impl ModelInfo {
    /// Where it runs, such as `cpu (avx2-i16)` or `cuda (cuda-f16, NVIDIA H100)`.
    pub fn place(&self) -> String {
        let gpu = self.gpu.as_ref().map(|name| format!(", {name}")).unwrap_or_default();
        format!("{} ({}{gpu})", self.device, self.kernel)
    }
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
    /// Beside a Laya checkpoint, it still says what to type.
    builtin: Builtin,
    laya: Option<Arc<Laya>>,
    info: ModelInfo,
}

impl Engine {
    pub fn load(options: &EngineOptions) -> Result<Self> {
        // Settled first, so that a missing device does not cost a download.
        let placement = Placement::named(options)?;
        let path = Path::new(&options.checkpoint);
        let exported = options.checkpoint != BUILTIN && path.is_file() && !path.with_file_name(LAYA_CONFIG).exists();
        let builtin = if exported { Builtin::from_file(path)? } else { Builtin::load()? };
        if options.checkpoint != BUILTIN && !exported {
            let laya = Laya::load(options, placement)?;
            return Ok(Self { builtin, info: laya.info.clone(), laya: Some(Arc::new(laya)) });
        }
        // It is too small to gain from a GPU.
        let (name, device, kernel) = (options.checkpoint.clone(), Device::Cpu, Kernel::fastest(Precision::F32));
        let info = ModelInfo { name, device, kernel, gpu: None, format: None, max_options: None, folder: None };
        Ok(Self { builtin, laya: None, info })
    }

    pub fn info(&self) -> &ModelInfo {
        &self.info
    }

    pub fn answer(&self, request: &Request) -> Result<Response> {
        self.answer_unless(request, &Cancel::default())
    }

    /// Once cancelled, what is still waiting for a checkpoint is dropped. Concurrent calls are run in shared batches.
    pub fn answer_unless(&self, request: &Request, cancel: &Cancel) -> Result<Response> {
        request.validate()?;
        if let Some(laya) = &self.laya {
            return laya.answer(request, cancel);
        }
        let step = BrowserStep::read(request)?;
        let mut episode = self.builtin.begin(&step.goal);
        let pages_after = step.history.iter().skip(1).map(|(page, _)| page).chain([&step.snapshot]);
        for ((before, action), after) in step.history.iter().zip(pages_after) {
            episode.record(before, action, after);
        }
        let answers = step.answers(request, &episode.decide(&step.snapshot)?);
        Ok(Response { model: self.info.name.clone(), answers, usage: Usage::default() })
    }

    /// Answers a sample, and fails with [`crate::Error::Mismatch`] unless the answers are the known ones.
    pub fn verify(&self) -> Result<Verification> {
        let sample = self.laya.as_ref().map_or_else(|| Ok(Sample::browser()), |laya| laya.sample())?;
        let response = self.answer(&sample.request)?;
        sample.check(response)
    }

    /// The page's elements that fit a description, the best first.
    pub fn find(&self, description: &str, snapshot: &Snapshot) -> Result<Vec<Ref>> {
        self.builtin.find(description, snapshot)
    }

    pub fn begin(&self, goal: &str) -> Episode {
        let laya = self.laya.clone().map(|laya| LayaEpisode::new(Judge::Local(laya), goal));
        Episode { builtin: self.builtin.begin(goal), laya }
    }

    /// The server chooses each step. The built-in model still says what to type.
    pub fn begin_with(&self, decider: Remote, goal: &str) -> Episode {
        Episode { builtin: self.builtin.begin(goal), laya: Some(LayaEpisode::new(Judge::Remote(decider), goal)) }
    }
}

/// The pursuit of one goal.
pub struct Episode {
    builtin: BuiltinEpisode,
    laya: Option<LayaEpisode>,
}

impl Episode {
    /// The action to take is the first choice. A Laya checkpoint picks the operation before the target, so that
    /// operation's actions come first, and the targets of every other operation share its probability evenly.
    pub fn decide(&mut self, snapshot: &Snapshot) -> Result<Decision> {
        let Some(laya) = &mut self.laya else { return self.builtin.decide(snapshot) };
        let mut decision = laya.decide(snapshot)?;
        let actions = decision.choices.iter_mut().map(|choice| &mut choice.action);
        let mut typing = actions.filter(|action| action.operation.types()).peekable();
        if let Some(likeliest) = typing.peek().and_then(|action| action.target) {
            let texts = self.builtin.texts(snapshot, likeliest)?;
            typing.for_each(|action| action.text = action.target.and_then(|field| texts.get(&field).cloned()));
        }
        Ok(decision)
    }

    /// The links whose pages could change this decision. A Laya checkpoint cannot use them.
    pub fn leads<'a>(&self, page: &'a Snapshot, decision: &Decision) -> Vec<&'a Element> {
        if self.laya.is_some() { Vec::new() } else { self.builtin.leads(page, decision) }
    }

    pub fn glimpse(&mut self, page: &Snapshot, link: &Element, glimpse: &Glimpse) {
        self.builtin.glimpse(page, link, glimpse);
    }

    /// What the model read when it decided on `snapshot`, which must have been its last decision.
    pub fn reading(&mut self, snapshot: &Snapshot) -> Result<Reading> {
        self.laya.as_ref().map_or_else(|| self.builtin.reading(snapshot), LayaEpisode::reading)
    }

    pub fn record(&mut self, before: &Snapshot, action: &Action, after: &Snapshot) {
        self.builtin.record(before, action, after);
        if let Some(laya) = &mut self.laya {
            laya.record(before, action, after);
        }
    }
}
