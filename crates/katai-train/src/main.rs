//! Makes the data for the built-in model. The optimiser that reads it is in `python/`.

mod corpus;
mod episode;
mod example;
mod pattern;
mod scenery;
mod shard;
mod sim;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use katai_brief::Lexicon;
use rayon::prelude::*;
use safetensors::SafeTensors;

use crate::corpus::Corpus;

const SHARD_EXAMPLES: usize = 8192;
/// The lengths of shortlist to train on. Short ones train faster, and the long ones are what the product uses.
const LIMITS: [usize; 6] = [18, 22, 24, 28, 36, 48];

#[derive(Parser)]
#[command(about = "Makes the data for Katai's built-in model")]
struct Arguments {
    /// The folder that apps/harvest.py wrote
    #[arg(long, global = true)]
    pages: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write shards of simulated examples
    Simulate {
        /// The file that python/lexicon.py wrote
        lexicon: PathBuf,
        out: PathBuf,
        #[arg(long, default_value_t = 0)]
        seed: u64,
        #[arg(long, default_value_t = 1)]
        shards: u64,
    },
    /// Print simulated episodes
    Show {
        #[arg(long, default_value_t = 0)]
        seed: u64,
        #[arg(long, default_value_t = 10)]
        count: u64,
    },
}

fn main() -> Result<()> {
    let Arguments { pages, command } = Arguments::parse();
    let corpus = Corpus::load(pages.as_deref().map(scenery::load).transpose()?.unwrap_or_default())?;
    match command {
        Command::Simulate { lexicon, out, seed, shards } => {
            let bytes = std::fs::read(&lexicon).with_context(|| format!("reading {}", lexicon.display()))?;
            let lexicon = Arc::new(Lexicon::load(&SafeTensors::deserialize(&bytes)?)?);
            std::fs::create_dir_all(&out)?;
            (seed..seed + shards).into_par_iter().try_for_each(|seed| write_shard(&corpus, &lexicon, seed, &out))
        }
        Command::Show { seed, count } => {
            (seed..seed + count)
                .filter_map(|seed| sim::episode(&corpus, seed))
                .for_each(|episode| println!("{episode}"));
            Ok(())
        }
    }
}

fn write_shard(corpus: &Corpus, lexicon: &Arc<Lexicon>, seed: u64, out: &Path) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (mut examples, mut missed, mut dropped, mut episodes) = (Vec::new(), 0, 0, 0);
    while examples.len() < SHARD_EXAMPLES {
        let limit = LIMITS[rng.usize(..LIMITS.len())];
        let turns =
            sim::episode(corpus, rng.u64(..)).and_then(|episode| example::examples(&episode, lexicon, limit, &mut rng));
        episodes += 1;
        dropped += usize::from(turns.is_none());
        missed += turns.iter().flatten().filter(|turn| turn.is_none()).count();
        examples.extend(turns.into_iter().flatten().flatten());
    }
    examples.truncate(SHARD_EXAMPLES);
    let recall = SHARD_EXAMPLES as f32 / (SHARD_EXAMPLES + missed) as f32;
    eprintln!("shard {seed}: shortlist recall {recall:.3}, {dropped} of {episodes} episodes dropped for their wording");
    shard::write(&out.join(format!("{seed:06}.safetensors")), examples)
}
