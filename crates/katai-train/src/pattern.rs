//! Wording patterns: `a|b` picks one, `(a|b|)` picks inside a text, and `{slot}` is filled by the caller.

use fastrand::Rng;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(Vec<Vec<Part>>);

#[derive(Clone, Debug)]
enum Part {
    Text(String),
    Slot(String),
    Group(Pattern),
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        let mut rest = source.trim();
        Self::parse(&mut rest).filter(|_| rest.is_empty()).ok_or_else(|| format!("unbalanced brackets in {source:?}"))
    }
}

/// For patterns that are known to be well formed.
impl From<&str> for Pattern {
    fn from(source: &str) -> Self {
        Self::try_from(source.to_owned()).unwrap_or_else(|problem| panic!("{problem}"))
    }
}

impl Pattern {
    fn parse(rest: &mut &str) -> Option<Self> {
        let mut alternatives = vec![Vec::new()];
        loop {
            let (text, tail) = rest.split_at(rest.find(['(', ')', '|', '{', '\n']).unwrap_or(rest.len()));
            let parts = alternatives.last_mut()?;
            parts.push(Part::Text(text.to_owned()));
            *rest = tail;
            match tail.chars().next() {
                None | Some(')') => return Some(Self(alternatives)),
                Some('(') => {
                    *rest = &tail[1..];
                    parts.push(Part::Group(Self::parse(rest)?));
                    *rest = rest.strip_prefix(')')?;
                }
                Some('{') => {
                    let (slot, after) = tail[1..].split_once('}')?;
                    parts.push(Part::Slot(slot.to_owned()));
                    *rest = after;
                }
                Some(_) => {
                    *rest = &tail[1..];
                    alternatives.push(Vec::new());
                }
            }
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The slots that any of its expansions may fill.
    pub fn slots(&self) -> Vec<&str> {
        let mut slots = Vec::new();
        for part in self.0.iter().flatten() {
            match part {
                Part::Text(_) => {}
                Part::Slot(slot) => slots.push(slot.as_str()),
                Part::Group(group) => slots.extend(group.slots()),
            }
        }
        slots
    }

    /// One of its alternatives.
    pub fn nth(&self, index: usize) -> Self {
        Self(vec![self.0[index].clone()])
    }

    /// The same, with only the first alternative of each choice.
    pub fn plainest(&self) -> Self {
        let plain = |part: &Part| match part {
            Part::Group(group) => Part::Group(group.plainest()),
            other => other.clone(),
        };
        Self(self.0.iter().take(1).map(|parts| parts.iter().map(plain).collect()).collect())
    }

    /// One expansion, or `None` if it met a slot that `fill` has no text for.
    pub fn expand(&self, rng: &mut Rng, fill: &mut dyn FnMut(&mut Rng, &str) -> Option<String>) -> Option<String> {
        let index = (self.count() > 0).then(|| rng.usize(..self.count()))?;
        self.expand_nth(index, rng, fill)
    }

    pub fn expand_nth(
        &self,
        index: usize,
        rng: &mut Rng,
        fill: &mut dyn FnMut(&mut Rng, &str) -> Option<String>,
    ) -> Option<String> {
        let mut text = String::new();
        for part in &self.0[index] {
            match part {
                Part::Text(literal) => text.push_str(literal),
                Part::Slot(slot) => text.push_str(&fill(rng, slot)?),
                Part::Group(group) => text.push_str(&group.expand(rng, fill)?),
            }
        }
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_alternative_is_reached() {
        let pattern = Pattern::try_from("(re|)open {it}|go (to|(in|on)to) it\nstop".to_owned()).unwrap();
        let mut rng = Rng::with_seed(1);
        let seen: BTreeSet<_> =
            (0..300).filter_map(|_| pattern.expand(&mut rng, &mut |_, slot| Some(slot.to_uppercase()))).collect();
        assert_eq!(Vec::from_iter(seen), ["go into it", "go onto it", "go to it", "open IT", "reopen IT", "stop"]);
    }

    #[test]
    fn unbalanced_brackets_are_refused() {
        for source in ["(a|b", "a)", "{a"] {
            assert!(Pattern::try_from(source.to_owned()).is_err(), "{source}");
        }
    }
}
