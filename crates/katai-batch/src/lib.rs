//! Goals, or one workflow, over the rows of a file: several at once, and none of them twice.

mod batch;
mod journal;
mod outcome;
mod results;
mod rows;
mod shard;
mod table;
mod work;

use std::io;
use std::path::PathBuf;

pub use batch::{Batch, News, Setup, Tally};
pub use outcome::{Outcome, Standing};
pub use results::Place;
pub use rows::{Row, Rows};
pub use shard::Shard;
pub use table::Flaw;
pub use work::{Means, Work};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} cannot be used: {flaw}", path.display())]
    Input { path: PathBuf, flaw: Flaw },
    #[error(transparent)]
    Workflow(#[from] katai_flow::Error),
    #[error("the workflow “{0}” has no parameters for a row to give: use `katai flow run`")]
    NoParameters(String),
    #[error("{} must end in .csv, .tsv or .jsonl", .0.display())]
    OutKind(PathBuf),
    #[error("{} exists, and is not a batch's to write: move it, or name another file with --out", .0.display())]
    Occupied(PathBuf),
    #[error(
        "{} is from this batch in {count} shard(s), and another split would repeat its rows: keep that number",
        journal.display()
    )]
    OtherSplit { journal: PathBuf, count: u32 },
    #[error("this batch is running already: another process has {}", .0.display())]
    Running(PathBuf),
    #[error("line {line} of {} is damaged, so there is no telling which rows have been done", path.display())]
    Damaged { path: PathBuf, line: usize },
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("could not keep the rows in a temporary file: {0}")]
    Spool(io::Error),
    #[error("no browser is left: {0}")]
    NoBrowser(katai_browser::Error),
}

impl Error {
    /// Whether the user must change what they asked for, as against the machine being at fault.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Workflow(error) => error.is_bad_input(),
            Self::File { source, .. } => source.kind() == io::ErrorKind::NotFound,
            Self::Spool(_) | Self::NoBrowser(_) => false,
            _ => true,
        }
    }

    fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::File { path: path.into(), source }
    }
}
