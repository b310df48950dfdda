//! Makes the data for the built-in model. The optimiser that reads it is in `python/`.

mod corpus;
mod episode;
mod example;
mod glimpse;
mod noise;
mod pattern;
mod replay;
mod scenery;
mod shard;
mod sim;
mod sketch;
mod wording;
mod world;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use katai_brief::{Lexicon, SHORTLIST};
use rayon::prelude::*;
use safetensors::SafeTensors;

use crate::corpus::Corpus;
use crate::sketch::App;
use crate::world::{Sources, World, load_model};

const DEAD_END_SHARE: f32 = 0.03;
const SHARD_EXAMPLES: usize = 8192;
/// The lengths of shortlist to train on. Short ones train faster, and the long ones are what the product uses.
const LIMITS: [usize; 6] = [20, 24, 28, 32, 40, 52];

#[derive(Parser)]
#[command(about = "Makes the data for Katai's built-in model")]
enum Command {
    /// Write shards of examples
    Simulate {
        /// The file that python/lexicon.py wrote
        lexicon: PathBuf,
        out: PathBuf,
        #[arg(long, default_value_t = 0)]
        seed: u64,
        #[arg(long, default_value_t = 1)]
        shards: u64,
        #[command(flatten)]
        sources: Sources,
    },
    /// Print episodes
    Show {
        #[arg(long, default_value_t = 0)]
        seed: u64,
        #[arg(long, default_value_t = 10)]
        count: u64,
        #[command(flatten)]
        sources: Sources,
    },
    /// Write the steps of recorded runs as one shard, for python/evaluate.py
    Pack { lexicon: PathBuf, out: PathBuf, traces: Vec<PathBuf> },
    /// Print where a model departs from recorded runs, and count the causes
    Review {
        /// `builtin`, or a file of weights
        model: String,
        traces: Vec<PathBuf>,
    },
    /// Report the lines of sketches that cannot be read or played
    Check { sketches: Vec<PathBuf> },
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Simulate { lexicon, out, seed, shards, sources } => {
            let (lexicon, world) = (read_lexicon(&lexicon)?, World::load(&sources, seed)?);
            std::fs::create_dir_all(&out)?;
            (seed..seed + shards).into_par_iter().try_for_each(|seed| write_shard(&world, &lexicon, seed, &out))
        }
        Command::Show { seed, count, sources } => {
            let world = World::load(&sources, seed)?;
            (seed..seed + count).filter_map(|seed| world.episode(seed)).for_each(|episode| println!("{episode}"));
            Ok(())
        }
        Command::Pack { lexicon, out, traces } => {
            let (lexicon, episodes) = (read_lexicon(&lexicon)?, replay::load(&traces)?);
            let examples =
                episodes.iter().filter_map(|episode| example::examples(episode, &lexicon, SHORTLIST, || false));
            std::fs::create_dir_all(&out)?;
            shard::write(&out.join("traces.safetensors"), examples.flatten().collect())
        }
        Command::Review { model, traces } => replay::review(&load_model(model)?, replay::load(&traces)?),
        Command::Check { sketches } => {
            let corpus = Corpus::load(Vec::new())?;
            let check = |path: &PathBuf| {
                App::load(path, None).map_or_else(|error| vec![error.to_string()], |app| app.problems(&corpus))
            };
            let problems: Vec<String> = sketches.iter().flat_map(check).collect();
            ensure!(problems.is_empty(), "\n{}", problems.join("\n"));
            Ok(())
        }
    }
}

fn read_lexicon(path: &Path) -> Result<Arc<Lexicon>> {
    let bytes = std::fs::read(path).with_context(|| format!("reading {}", path.display()))?;
    Ok(Arc::new(Lexicon::load(&SafeTensors::deserialize(&bytes)?)?))
}

fn write_shard(world: &World, lexicon: &Arc<Lexicon>, seed: u64, out: &Path) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (mut examples, mut missed) = (Vec::new(), 0);
    while examples.len() < SHARD_EXAMPLES {
        let limit = LIMITS[rng.usize(..LIMITS.len())];
        let Some(episode) = world.episode(rng.u64(..)) else { continue };
        let mut turns = example::examples(&episode, lexicon, limit, || rng.f32() < DEAD_END_SHARE).unwrap_or_default();
        missed += turns.extract_if(.., |example| !example.right.contains(&true)).count();
        examples.extend(turns);
    }
    examples.truncate(SHARD_EXAMPLES);
    eprintln!("shard {seed}: shortlist recall {:.3}", SHARD_EXAMPLES as f32 / (SHARD_EXAMPLES + missed) as f32);
    shard::write(&out.join(format!("{seed:06}.safetensors")), examples)
}
