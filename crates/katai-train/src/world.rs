//! Where episodes come from: the simulator and the sketches, in a given mix.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use fastrand::Rng;
use katai_engine::{Engine, EngineOptions};

use crate::corpus::Corpus;
use crate::episode::Episode;
use crate::sketch::{App, Player};
use crate::{glimpse, noise, scenery, sim};

#[derive(Args)]
pub struct Sources {
    /// The folder that apps/harvest.py wrote
    #[arg(long)]
    pages: Option<PathBuf>,
    /// Sketches of apps to play
    #[arg(long, num_args = 1..)]
    sketch: Vec<PathBuf>,
    /// The share of episodes that come from the simulator when there are sketches
    #[arg(long, default_value_t = 0.0)]
    simulated: f32,
    /// A trained model that plays the sketches, so that it learns from its own mistakes
    #[arg(long)]
    pupil: Option<String>,
    /// The share of the sketches' episodes that the pupil plays
    #[arg(long, default_value_t = 1.0)]
    practice: f32,
}

pub struct World {
    corpus: Corpus,
    apps: Vec<App>,
    simulated: f32,
    pupil: Option<Engine>,
    practice: f32,
}

pub fn load_model(checkpoint: String) -> Result<Engine> {
    Ok(Engine::load(&EngineOptions { checkpoint, ..EngineOptions::default() })?)
}

impl World {
    pub fn load(sources: &Sources, seed: u64) -> Result<Self> {
        let mut corpus = Corpus::load(sources.pages.as_deref().map(scenery::load).transpose()?.unwrap_or_default())?;
        let mut rng = Rng::with_seed(seed);
        let apps: Vec<App> =
            sources.sketch.iter().map(|path| App::load(path, Some(&mut rng))).collect::<Result<_>>()?;
        let sketched = apps.iter().filter(|_| sources.simulated > 0.0).map(|app| app.pages(&corpus));
        corpus.sketched_apps = sketched.filter(|pages| !pages.is_empty()).collect();
        Ok(Self {
            corpus,
            apps,
            simulated: sources.simulated,
            pupil: sources.pupil.clone().map(load_model).transpose()?,
            practice: sources.practice,
        })
    }

    pub fn episode(&self, seed: u64) -> Option<Episode> {
        let mut rng = Rng::with_seed(seed);
        let Some(app) = rng.choice(&self.apps).filter(|_| rng.f32() >= self.simulated) else {
            let mut episode = sim::episode(&self.corpus, rng.u64(..))?;
            noise::thicken(&mut episode, &self.corpus, &mut rng);
            return Some(episode);
        };
        let pupil = self.pupil.as_ref().filter(|_| rng.f32() < self.practice);
        let mut episode = app.episode(&self.corpus, rng.u64(..), pupil.map_or(Player::Careless, Player::Pupil))?;
        noise::roughen(&mut episode, &self.corpus, &mut rng);
        glimpse::furnish(&mut episode, &self.corpus, &mut rng);
        Some(episode)
    }
}
