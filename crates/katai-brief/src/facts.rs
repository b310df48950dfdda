//! What code can know exactly, handed to the model so that it need not learn it.

mod beyond;
mod element;
mod page;
mod step;
mod word;

use katai_core::Snapshot;

use crate::mask::Mask;
use crate::matcher::{Hit, Matcher};
use crate::memory::Memory;
use crate::scene::Scene;
use crate::shortlist::Candidate;

/// Each kind of row numbers its facts within its own range.
const PAGE: std::ops::Range<u16> = 0..96;
const NOTICE: std::ops::Range<u16> = 96..120;
const WORD: std::ops::Range<u16> = 120..200;
const STEP: std::ops::Range<u16> = 200..296;
const ELEMENT: std::ops::Range<u16> = 296..576;
pub const FACT_COUNT: usize = ELEMENT.end as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fact {
    pub id: u16,
    pub name: &'static str,
    /// Which of several values it has, for a fact that is more than yes or no.
    pub level: Option<u8>,
}

/// All that the facts are worked out from.
pub(crate) struct Situation<'a> {
    pub snapshot: &'a Snapshot,
    pub matcher: &'a Matcher,
    pub memory: &'a Memory,
    pub scene: &'a Scene,
    pub shortlist: &'a [Candidate<'a>],
}

impl Situation<'_> {
    /// The words that no step has used yet.
    fn fresh(&self) -> Mask {
        self.matcher.content - self.memory.progress.used()
    }
}

/// Numbers facts in the order they are stated, so every row of a kind must state all of them, true or not.
struct Sheet {
    ids: std::ops::Range<u16>,
    facts: Vec<Fact>,
}

impl Sheet {
    fn new(kind: &'static str, ids: std::ops::Range<u16>) -> Self {
        let mut sheet = Self { ids, facts: Vec::with_capacity(32) };
        sheet.flag(kind, true);
        sheet
    }

    fn reserve(&mut self, count: usize) -> u16 {
        let first = self.ids.start;
        self.ids.start += count as u16;
        assert!(self.ids.start <= self.ids.end, "a kind of row has outgrown its range of facts");
        first
    }

    fn flag(&mut self, name: &'static str, holds: bool) {
        let id = self.reserve(1);
        self.facts.extend(holds.then_some(Fact { id, name, level: None }));
    }

    /// One of `count` values. Higher ones count as the last.
    fn level(&mut self, name: &'static str, level: impl Into<Option<usize>>, count: usize) {
        let first = self.reserve(count);
        let level = level.into().map(|level| level.min(count - 1));
        self.facts.extend(level.map(|level| Fact { id: first + level as u16, name, level: Some(level as u8) }));
    }

    /// A count from 1 to `most`; nothing when it is zero.
    fn count(&mut self, name: &'static str, count: usize, most: usize) {
        self.level(name, count.checked_sub(1), most);
    }

    /// How closely a text matches the goal, from the whole of it word for word (0) down to a related word (6).
    fn hit(&mut self, name: &'static str, hit: &Hit) {
        let grades = [hit.whole, hit.segment, hit.run, hit.shared, hit.synonym, hit.close, hit.related];
        self.level(name, grades.iter().position(|words| words.any()), grades.len());
    }

    fn coverage(&mut self, name: &'static str, hit: &Hit) {
        self.level(name, [0.99, 0.66, 0.45, 0.25, 0.001].iter().position(|least| hit.coverage >= *least), 5);
    }
}
