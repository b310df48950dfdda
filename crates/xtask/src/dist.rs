//! `cargo xtask dist [SUBJECT]`: rebuilds the generated files that the crates embed, or those of the subject named.

mod console;
mod extension;
mod page;

use anyhow::Result;
use clap::ValueEnum;

#[derive(clap::Args)]
pub struct Args {
    /// What to rebuild; everything when left out
    subject: Option<Subject>,
}

/// Each may use what those before it have made.
#[derive(Clone, Copy, ValueEnum)]
enum Subject {
    /// The page module, as WASM and as its JavaScript twin
    Page,
    /// The TypeScript types, from the Rust ones
    Types,
    /// The web console
    Console,
    /// The Chrome extension, and its zip for a web store
    Extension,
}

pub fn run(args: Args) -> Result<()> {
    let subjects = args.subject.map_or_else(|| Subject::value_variants().to_vec(), |subject| vec![subject]);
    subjects.into_iter().try_for_each(|subject| match subject {
        Subject::Page => page::run(),
        Subject::Types => console::types().and_then(|()| extension::types()),
        Subject::Console => console::bundle(),
        Subject::Extension => extension::bundle(),
    })
}
