//! Which of the goal's words are on the page behind a link.

use foldhash::{HashMap, HashSet};
use katai_core::Snapshot;
use katai_core::glimpse::{Glimpse, LineKind};

use crate::mask::Mask;
use crate::matcher::Matcher;

/// One word in common with a longer text says little.
const SHORT_TEXT: usize = 5;
/// Words behind this many links, and all but one of them, belong to the site's frame.
const SITEWIDE: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Beyond {
    pub heading: Mask,
    pub fields: Mask,
    pub controls: Mask,
    /// Whole texts and runs of words, and single words of short texts.
    pub phrases: Mask,
    pub words: Mask,
    pub cued: Mask,
    pub field_count: usize,
}

impl Beyond {
    /// What `page` shows too is left out.
    pub fn read(glimpse: &Glimpse, page: &Snapshot, matcher: &mut Matcher) -> Self {
        let mut shown: HashSet<(bool, &str)> = HashSet::default();
        for element in &page.elements {
            let texts = [&element.name, &element.hint].into_iter().chain(&element.options).map(String::as_str);
            shown.extend(texts.chain(element.conceals.split(" | ")).map(|text| (element.is_field(), text)));
        }
        let mut beyond = Self { field_count: glimpse.fields, ..Self::default() };
        for (kind, text) in &glimpse.lines {
            if *kind != LineKind::Heading && shown.contains(&(*kind == LineKind::Field, text)) {
                continue;
            }
            let hit = matcher.hit(text);
            let phrase = hit.phrase() | hit.run;
            let named = if hit.coverage >= 0.5 { hit.meant() } else { Mask::default() };
            match kind {
                LineKind::Heading => beyond.heading |= named | phrase,
                LineKind::Field => beyond.fields |= named | phrase,
                LineKind::Control => beyond.controls |= named,
                LineKind::Text => {}
            }
            beyond.phrases |= phrase;
            if hit.terms <= SHORT_TEXT {
                beyond.words |= hit.meant();
            }
            if *kind != LineKind::Text {
                beyond.cued |= hit.cued;
            }
        }
        beyond
    }

    pub fn found(&self) -> Mask {
        self.heading | self.fields | self.controls | self.phrases | self.words
    }

    /// How much of these words it accounts for.
    pub fn strength(&self, words: Mask) -> usize {
        let tiers =
            [self.heading | self.fields, self.heading | self.fields | self.controls | self.phrases, self.found()];
        tiers.iter().map(|tier| (*tier & words).count()).sum()
    }

    fn masks(&mut self) -> [&mut Mask; 6] {
        [&mut self.heading, &mut self.fields, &mut self.controls, &mut self.phrases, &mut self.words, &mut self.cued]
    }
}

/// What is known to be behind each address.
#[derive(Clone, Default)]
pub struct Glimpses(HashMap<String, Option<Beyond>>);

impl Glimpses {
    /// `None` for a page that could not be read, so that it is not asked for again.
    pub fn insert(&mut self, address: &str, beyond: Option<Beyond>) {
        self.0.insert(address.to_owned(), beyond);
    }

    pub fn has(&self, address: &str) -> bool {
        self.0.contains_key(address)
    }

    /// Each without the words that nearly all of them have.
    pub fn telling(&self) -> HashMap<&str, Beyond> {
        let mut all: HashMap<&str, Beyond> = self.0.iter().filter_map(|(key, it)| Some((&**key, (*it)?))).collect();
        let least = SITEWIDE.max(all.len().saturating_sub(1));
        for index in 0..Beyond::default().masks().len() {
            let masks: Vec<Mask> = all.values_mut().map(|beyond| *beyond.masks()[index]).collect();
            let is_common = |word: &usize| masks.iter().filter(|mask| mask.has(*word)).count() >= least;
            let common: Mask = masks.iter().copied().collect::<Mask>().iter().filter(is_common).map(Mask::of).collect();
            for beyond in all.values_mut() {
                let mask = &mut *beyond.masks()[index];
                *mask = *mask - common;
            }
        }
        all
    }
}
