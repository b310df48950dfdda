//! Makes the data for the built-in model. The optimiser that reads it is in `python/`.

mod corpus;
mod episode;
mod example;
mod pattern;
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
use katai_brief::Lexicon;
use rayon::prelude::*;
use safetensors::SafeTensors;

use crate::corpus::Corpus;
use crate::sketch::App;
use crate::world::{Sources, World};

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
    /// Report the lines of sketches that cannot be read or played
    Check { sketches: Vec<PathBuf> },
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Simulate { lexicon, out, seed, shards, sources } => {
            let bytes = std::fs::read(&lexicon).with_context(|| format!("reading {}", lexicon.display()))?;
            let lexicon = Arc::new(Lexicon::load(&SafeTensors::deserialize(&bytes)?)?);
            let world = World::load(&sources)?;
            std::fs::create_dir_all(&out)?;
            (seed..seed + shards).into_par_iter().try_for_each(|seed| write_shard(&world, &lexicon, seed, &out))
        }
        Command::Show { seed, count, sources } => {
            let world = World::load(&sources)?;
            (seed..seed + count).filter_map(|seed| world.episode(seed)).for_each(|episode| println!("{episode}"));
            Ok(())
        }
        Command::Check { sketches } => {
            let corpus = Corpus::load(Vec::new())?;
            let check = |path: &PathBuf| {
                App::load(path).map_or_else(|error| vec![error.to_string()], |app| app.problems(&corpus))
            };
            let problems: Vec<String> = sketches.iter().flat_map(check).collect();
            ensure!(problems.is_empty(), "\n{}", problems.join("\n"));
            Ok(())
        }
    }
}

fn write_shard(world: &World, lexicon: &Arc<Lexicon>, seed: u64, out: &Path) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (mut examples, mut missed, mut dropped, mut episodes) = (Vec::new(), 0, 0, 0);
    while examples.len() < SHARD_EXAMPLES {
        let limit = LIMITS[rng.usize(..LIMITS.len())];
        let turns =
            world.episode(rng.u64(..)).and_then(|episode| example::examples(&episode, lexicon, limit, &mut rng));
        episodes += 1;
        dropped += usize::from(turns.is_none());
        missed += turns.iter().flatten().filter(|turn| turn.is_none()).count();
        examples.extend(turns.into_iter().flatten().flatten());
    }
    examples.truncate(SHARD_EXAMPLES);
    let recall = SHARD_EXAMPLES as f32 / (SHARD_EXAMPLES + missed) as f32;
    eprintln!("shard {seed}: shortlist recall {recall:.3}, {dropped} of {episodes} episodes dropped");
    shard::write(&out.join(format!("{seed:06}.safetensors")), examples)
}
