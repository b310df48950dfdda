//! What the built-in model reads. The engine and the training code share it, so they cannot drift apart.
//!
//! A [`Brief`] is one short sequence: the page, each word of the goal, the last steps, the page's notices and a shortlist
//! of its elements, one row each. A row holds words and facts; each pair of rows holds how the two are related.

mod beyond;
mod brief;
mod decoy;
mod facts;
mod goal;
mod lexicon;
mod mask;
mod matcher;
mod memory;
mod relations;
mod scene;
mod search;
mod shortlist;
mod terms;
mod veto;

pub use brief::{Brief, Briefer, Offer, Row};
pub use facts::{FACT_COUNT, Fact};
pub use goal::{Goal, GoalError, quotations, quoted_passwords};
pub use lexicon::{Lexicon, LexiconError};
pub use memory::{heading, is_search_field, previews};
pub use relations::{RELATION_COUNT, Relation};
pub use search::search;

/// Raised whenever a brief changes meaning, so that weights trained on another layout are refused.
pub const FORMAT: u32 = 4;
/// How many of a page's elements the model reads.
pub const SHORTLIST: usize = 56;
/// How many links are read ahead through for one decision.
pub const LEADS: usize = 6;
