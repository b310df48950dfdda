//! The engine's public face.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use katai_core::laya::Format;
use katai_core::systemone::{Request, Response, Usage};
use katai_core::{Action, Decision, Snapshot};
use serde::Serialize;

use crate::browser_step::BrowserStep;
use crate::builtin::{Builtin, BuiltinEpisode};
use crate::hub::{ALIASES, Source};
use crate::laya::{LAYA_CONFIG, Laya, LayaEpisode, Placement};
use crate::sample::Sample;
use crate::{BUILTIN, Device, EngineOptions, Hub, Kernel, Precision, Result, Verification};

/// Each costs a pass of the built-in model, and less likely fields than these are never typed in.
const FIELDS_GIVEN_TEXT: usize = 8;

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
    /// Beside a Laya checkpoint, it still says what to type.
    builtin: Builtin,
    laya: Option<Arc<Laya>>,
    info: ModelInfo,
}

impl Engine {
    pub fn load(options: &EngineOptions) -> Result<Self> {
        let placement = Placement::choose(options)?;
        let path = Path::new(&options.checkpoint);
        let exported = options.checkpoint != BUILTIN && path.is_file() && !path.with_file_name(LAYA_CONFIG).exists();
        let builtin = if exported { Builtin::from_file(path)? } else { Builtin::load()? };
        if options.checkpoint != BUILTIN && !exported {
            let laya = Laya::load(options, placement)?;
            return Ok(Self { builtin, info: laya.info.clone(), laya: Some(Arc::new(laya)) });
        }
        // It is too small to gain from a GPU.
        let (name, device, kernel) = (options.checkpoint.clone(), Device::Cpu, Kernel::fastest(Precision::F32));
        let info = ModelInfo { name, device, kernel, format: None, max_options: None, folder: None };
        Ok(Self { builtin, laya: None, info })
    }

    pub fn info(&self) -> &ModelInfo {
        &self.info
    }

    pub fn answer(&self, request: &Request) -> Result<Response> {
        request.validate()?;
        if let Some(laya) = &self.laya {
            return laya.answer(request);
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

    pub fn begin(&self, goal: &str) -> Episode {
        Episode { builtin: self.builtin.begin(goal), laya: self.laya.clone().map(|laya| LayaEpisode::new(laya, goal)) }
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
        let Some(laya) = &self.laya else { return self.builtin.decide(snapshot) };
        let mut decision = laya.decide(snapshot)?;
        let typing =
            decision.choices.iter_mut().map(|choice| &mut choice.action).filter(|action| action.operation.types());
        for action in typing.take(FIELDS_GIVEN_TEXT) {
            action.text = action.target.map(|field| self.builtin.text_for(snapshot, field)).transpose()?.flatten();
        }
        Ok(decision)
    }

    pub fn record(&mut self, before: &Snapshot, action: &Action, after: &Snapshot) {
        self.builtin.record(before, action, after);
        if let Some(laya) = &mut self.laya {
            laya.record(before, action, after);
        }
    }
}
