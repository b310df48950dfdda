//! Ranks a page's elements for a description, by the same measure that makes the model's shortlist.

use std::sync::Arc;

use katai_core::{InputKind, Ref, Snapshot, State};

use crate::goal::{Goal, GoalError};
use crate::lexicon::Lexicon;
use crate::matcher::Matcher;
use crate::memory::Memory;
use crate::shortlist::{Candidate, candidates};

/// Anything that fits less than this share as well as the best is left out.
const LEAST_SHARE: f32 = 0.4;
/// What people call a control that takes text.
const FIELD_WORDS: [&str; 4] = ["field", "box", "input", "textbox"];

/// The best first.
pub fn search(description: &str, lexicon: Arc<Lexicon>, snapshot: &Snapshot) -> Result<Vec<Ref>, GoalError> {
    let mut matcher = Matcher::new(Goal::parse(description)?, lexicon);
    let lowercase = description.to_lowercase();
    let says = |word: &str| lowercase.split(|c: char| !c.is_alphanumeric()).any(|said| said == word);
    let fit = |Candidate { element, relevance, .. }: &Candidate| {
        let is_its_kind = says(element.role.as_str())
            || element.input != InputKind::None && FIELD_WORDS.into_iter().any(says)
            || !element.options.is_empty() && says("dropdown");
        let is_usable = element.role.is_control() && !element.state.intersects(State::COVERED | State::DISABLED);
        ((relevance + f32::from(is_its_kind)) * if is_usable { 1. } else { 0.6 }, element.id)
    };
    let mut fits: Vec<(f32, Ref)> = candidates(snapshot, &mut matcher, &Memory::default()).iter().map(fit).collect();
    fits.sort_by(|a, b| b.0.total_cmp(&a.0));
    let least = fits.first().map_or(0., |(best, _)| best * LEAST_SHARE);
    // A dropdown comes once for each of its likely options.
    let mut seen = foldhash::HashSet::default();
    Ok(fits.into_iter().filter(|&(fit, id)| fit > least && seen.insert(id)).map(|(_, id)| id).collect())
}
