//! A loaded Laya checkpoint.

mod answer;
mod config;
mod episode;
mod pack;
mod placement;
mod recount;
mod tournament;
mod worker;

use std::num::NonZeroUsize;
use std::sync::OnceLock;

use katai_core::laya::{Format, Rules};

use self::config::Config;
pub use self::episode::{Judge, LayaEpisode};
use self::pack::Packer;
pub use self::placement::Placement;
pub use self::worker::Cancel;
use self::worker::Worker;
use crate::hub::Source;
use crate::model::WeightsFile;
use crate::sample::Sample;
use crate::{EngineOptions, Error, ModelInfo, Result};

pub const LAYA_CONFIG: &str = "rl_agent_config.json";
const ENCODER_CONFIG: &str = "encoder/config.json";
const TOKENIZER_CONFIG: &str = "tokenizer/tokenizer_config.json";
const TOKENIZER: &str = "tokenizer/tokenizer.json";
pub const WEIGHTS: &str = "model.safetensors";
/// Smallest first, so that a repository without a checkpoint is found out quickly.
pub const FILES: [&str; 5] = [LAYA_CONFIG, ENCODER_CONFIG, TOKENIZER_CONFIG, TOKENIZER, WEIGHTS];

/// The newest browser checkpoint's width. The earlier ones name none, and were trained on lists nearly as long.
const BROWSER_OPTIONS: NonZeroUsize = NonZeroUsize::new(60).unwrap();
/// Past this, a general checkpoint's options get only a few tokens each.
const GENERAL_OPTIONS: NonZeroUsize = NonZeroUsize::new(20).unwrap();

pub struct Laya {
    pub info: ModelInfo,
    config: Config,
    packer: Packer,
    worker: Worker,
    format: Format,
    max_options: NonZeroUsize,
    browses: bool,
    source: Source,
    options: EngineOptions,
    published: OnceLock<(Sample, Rules)>,
}

impl Laya {
    /// Without a placement, it finds the fastest.
    pub fn load(options: &EngineOptions, placement: Option<Placement>) -> Result<Self> {
        let source = Source::parse(&options.checkpoint, &options.hub)?;
        let folder = source.fetch(&options.hub, options.progress)?;
        let config = Config::load(&folder)?;
        let architecture = config.architecture(&folder)?;
        let weights_path = folder.join(WEIGHTS);
        let weights = WeightsFile::open(&weights_path)?;
        let vocabulary = architecture.vocabulary;
        let start = || {
            let placement = placement.unwrap_or_else(|| Placement::fastest(options.precision, &architecture));
            (placement.describe(), placement.start(architecture, weights))
        };
        let (packer, ((device, kernel, gpu), worker)) =
            rayon::join(|| Packer::load(&folder, &config, vocabulary), start);
        let worker = worker.map_err(|error| match error {
            Error::Weights(cause) => Error::file(&weights_path, cause),
            other => other,
        })?;

        let own_format = config.format().or(source.alias().and_then(|alias| alias.format));
        let browses = own_format.is_some() || config.was_trained_on_pages();
        let format = own_format.unwrap_or(options.format);
        let usual_options = if browses { BROWSER_OPTIONS } else { GENERAL_OPTIONS };
        let max_options = options.max_options.or(config.max_options).unwrap_or(usual_options);
        let info = ModelInfo {
            name: source.alias().map_or(&*options.checkpoint, |alias| alias.name).into(),
            device,
            kernel,
            gpu,
            format: Some(format),
            max_options: Some(max_options),
            folder: Some(folder),
        };
        let (packer, options, published) = (packer?, options.clone(), OnceLock::new());
        let laya = Self { info, config, packer, worker, format, max_options, browses, source, options, published };
        if laya.browses && matches!(laya.source, Source::Hub { .. }) {
            // Fetched now so that the checkpoint browses offline later. Only browsing needs it, and reports its lack.
            _ = laya.published();
        }
        Ok(laya)
    }

    /// A sample whose answers this checkpoint should know.
    pub fn sample(&self) -> Result<Sample> {
        if !self.browses {
            return Ok(Sample::general());
        }
        let (sample, _) = self.published()?;
        Ok(if sample.expected.is_empty() { Sample::browser() } else { sample.clone() })
    }

    /// The recorded step that comes with the browser checkpoints, and the rules in it.
    fn published(&self) -> Result<&(Sample, Rules)> {
        if let Some(published) = self.published.get() {
            return Ok(published);
        }
        let path = self.source.fetch_sample(&self.options.hub, self.options.progress)?;
        let sample = Sample::from_json(config::read_json(&path)?).map_err(|error| Error::file(&path, error))?;
        let rules = Rules::from_sample(&sample.request);
        let rules = rules.ok_or_else(|| Error::file(&path, "it needs `operation` and `click_target` with `rules`"))?;
        Ok(self.published.get_or_init(|| (sample, rules)))
    }
}
