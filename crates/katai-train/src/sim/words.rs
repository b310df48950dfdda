//! Draws wording and sample values.

use fastrand::Rng;

use super::Sim;
use crate::corpus::{FieldKind, Kind};
use crate::pattern::Pattern;
use crate::wording::{generate, look_alike, pick, slug};

/// A slot's name and text. A name that ends in `?` need not be used.
pub type Slots<'s> = &'s [(&'s str, &'s str)];

const TRIES: usize = 60;

impl<'a> Sim<'a> {
    pub fn chance(&mut self, probability: f32) -> bool {
        self.rng.f32() < probability
    }

    pub fn pick<'t, T>(&mut self, items: &'t [T]) -> &'t T {
        pick(&mut self.rng, items)
    }

    /// An index, in proportion to the weights.
    pub fn weighted(&mut self, weights: &[u32]) -> usize {
        let mut ticket = self.rng.u32(..weights.iter().sum::<u32>());
        weights
            .iter()
            .position(|&weight| {
                ticket < weight || {
                    ticket -= weight;
                    false
                }
            })
            .unwrap_or_default()
    }

    /// An expansion that uses every required slot. If the pattern has none, the episode is spoilt.
    pub fn fill(&mut self, pattern: &Pattern, slots: Slots) -> String {
        let corpus = self.corpus;
        for _ in 0..TRIES {
            let mut unused: Vec<&str> =
                slots.iter().map(|(name, _)| *name).filter(|name| !name.ends_with('?')).collect();
            // Patterns list the commonest wording first.
            let reach = if self.chance(0.35) { pattern.count().div_ceil(4) } else { pattern.count() };
            let Some(index) = self.rng.choice(0..reach) else { break };
            let text = pattern.expand_nth(index, &mut self.rng, &mut |rng, slot| {
                unused.retain(|name| *name != slot);
                let given = slots.iter().find(|(name, _)| name.trim_end_matches('?') == slot);
                given.map(|(_, text)| (*text).to_owned()).or_else(|| generate(corpus, rng, slot))
            });
            if let Some(text) = text.filter(|_| unused.is_empty()) {
                return text;
            }
        }
        self.spoilt = true;
        String::new()
    }

    pub fn draw(&mut self, pattern: &Pattern) -> String {
        self.fill(pattern, &[])
    }

    /// One expansion of each of the pattern's alternatives.
    pub fn each(&mut self, pattern: &Pattern) -> Vec<String> {
        let corpus = self.corpus;
        let mut fill = |rng: &mut Rng, slot: &str| generate(corpus, rng, slot);
        (0..pattern.count()).filter_map(|index| pattern.expand_nth(index, &mut self.rng, &mut fill)).collect()
    }

    /// Keeps anything that means the same off the site's filler.
    pub fn reserve(&mut self, pattern: &Pattern) {
        self.each(pattern).iter().for_each(|name| self.stage.reserve(name));
    }

    pub fn phrase(&mut self, key: &str, slots: Slots) -> String {
        self.fill(&self.corpus.phrases[key], slots)
    }

    pub fn label(&mut self, key: &str) -> String {
        self.label_with(key, &[])
    }

    pub fn label_with(&mut self, key: &str, slots: Slots) -> String {
        self.fill(&self.corpus.labels[key], slots)
    }

    pub fn sample(&mut self, key: &str) -> String {
        generate(self.corpus, &mut self.rng, key).unwrap_or_else(|| panic!("data/values.toml has no {key}"))
    }

    pub fn sample_any(&mut self, keys: &[&str]) -> String {
        let key = *self.pick(keys);
        self.sample(key)
    }

    /// Up to `count` texts, none of which is another or one of `taken`.
    pub fn distinct(
        &mut self,
        count: usize,
        taken: &[String],
        mut make: impl FnMut(&mut Self) -> String,
    ) -> Vec<String> {
        let mut texts: Vec<String> = Vec::new();
        for _ in 0..count * 2 {
            let text = make(self);
            if texts.len() < count && !texts.iter().chain(taken).any(|other| other.eq_ignore_ascii_case(&text)) {
                texts.push(text);
            }
        }
        texts
    }

    pub fn quote(&mut self, text: &str) -> String {
        self.author.quote(&mut self.rng, text)
    }

    /// A label as the goal mentions it: perhaps in lower case, perhaps in quotes.
    pub fn mention(&mut self, label: &str) -> String {
        let label = label.trim_end_matches([':', '…', '*', ' ']);
        if self.chance(0.35) && self.author.quoting < 1.0 { label.to_lowercase() } else { self.quote(label) }
    }

    pub fn list(&mut self, items: &[String]) -> String {
        let last = if items.len() > 2 { *self.pick(&[" and ", " and ", ", and ", ", "]) } else { " and " };
        match items.split_last() {
            Some((end, rest)) if !rest.is_empty() => format!("{}{last}{end}", rest.join(", ")),
            _ => items.concat(),
        }
    }

    pub fn look_alike(&mut self, name: &str) -> String {
        look_alike(self.corpus, &mut self.rng, name)
    }

    pub fn value_for(&mut self, field: &FieldKind) -> String {
        match field.kind {
            Kind::Email => self.sample("email"),
            Kind::Password => self.sample("password"),
            Kind::Url => self.sample("url"),
            Kind::Tel => self.sample("phone"),
            Kind::Date => self.sample("date"),
            Kind::Time => self.sample("time"),
            Kind::Text if self.chance(0.015) => format!("{{{{{}}}}}", slug(&self.draw(&field.labels), "_")),
            Kind::Text | Kind::Long if self.chance(0.02) => self.sample("foreign"),
            Kind::Text if self.chance(0.12) => {
                self.sample_any(&["title", "company", "phrase", "chore", "category", "identifier"])
            }
            _ => self.draw(&field.values),
        }
    }
}
