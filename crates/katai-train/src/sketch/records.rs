//! The data of one episode: a value of each variable for each record.

use std::collections::HashMap;

use fastrand::Rng;

use super::syntax::{Sketch, Variable};
use crate::corpus::Corpus;
use crate::pattern::Pattern;
use crate::wording::{generate, look_alike, pick};

/// Records from this one on do not exist until a form adds them.
pub const NEW: usize = 16;
const FIRST_DRAWN: [usize; 6] = [0, NEW, 1, NEW + 1, 2, NEW + 2];
const TRIES: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Row {
    pub table: usize,
    pub record: usize,
}

pub struct Records<'a> {
    sketch: &'a Sketch,
    corpus: &'a Corpus,
    seed: u64,
    values: HashMap<String, HashMap<usize, String>>,
    /// Each table's records, in the order that pages list them.
    pub listed: Vec<Vec<usize>>,
}

impl<'a> Records<'a> {
    pub fn draw(sketch: &'a Sketch, corpus: &'a Corpus, rng: &mut Rng) -> Self {
        let mut records = Self { sketch, corpus, seed: rng.u64(..), values: HashMap::new(), listed: Vec::new() };
        let count = *pick(rng, &[3, 4, 5, 6, 8, 12]);
        for variable in &sketch.variables {
            for record in FIRST_DRAWN.into_iter().chain(3..count) {
                records.value(&variable.name, record, &[], rng);
            }
        }
        for table in &sketch.tables {
            let name = |records: &Records, record| records.get(&table.key, record).unwrap_or_default().to_owned();
            let first = name(&records, 0);
            if count > 3 && first.contains(' ') && rng.f32() < 0.25 {
                records.set(&table.key, 3, look_alike(corpus, rng, &first));
            }
            let is_distinct = |record: &usize| {
                (0..*record).chain([NEW]).all(|other| name(&records, other) != name(&records, *record)) || *record == 0
            };
            let mut listed: Vec<usize> = (0..count).filter(is_distinct).collect();
            rng.shuffle(&mut listed);
            records.listed.push(listed);
        }
        records
    }

    /// The variable that a slot names, and its record unless that is left to the context.
    pub fn resolve<'s>(&self, slot: &'s str, local: &[Variable]) -> (&'s str, Option<usize>) {
        let is_declared = |name: &str| self.sketch.variable(name).is_some() || local.iter().any(|it| it.name == name);
        if is_declared(slot) {
            return (slot, None);
        }
        let (name, base) = slot.strip_prefix("new_").map_or((slot, 0), |name| (name, NEW));
        match name.strip_suffix(['2', '3']).filter(|_| !is_declared(name)) {
            Some(stem) => (stem, Some(base + if name.ends_with('2') { 1 } else { 2 })),
            None => (name, (base > 0).then_some(base)),
        }
    }

    pub fn table_of(&self, name: &str) -> Option<usize> {
        self.sketch.variable(name)?.table
    }

    pub fn get(&self, name: &str, record: usize) -> Option<&str> {
        self.values.get(name)?.get(&record).map(String::as_str)
    }

    pub fn set(&mut self, name: &str, record: usize, value: String) {
        self.values.entry(name.to_owned()).or_default().insert(record, value);
    }

    /// Draws it on first use, unlike the other records' values where the variable has enough.
    pub fn value(&mut self, name: &str, record: usize, local: &[Variable], rng: &mut Rng) -> Option<String> {
        if let Some(value) = self.get(name, record) {
            return Some(value.to_owned());
        }
        let (sketch, corpus) = (self.sketch, self.corpus);
        let declared = local.iter().chain(&sketch.variables).find(|variable| variable.name == name);
        // The placeholder ends a ring of variables that refer to one another.
        self.set(name, record, String::new());
        let mut value = None;
        for attempt in 0..TRIES {
            let mut fill = |rng: &mut Rng, slot: &str| match sketch.variable(slot) {
                Some(other) if slot != name && other.table == declared?.table && other.table.is_some() => {
                    self.value(slot, record, local, rng)
                }
                Some(other) if slot != name => other.values.expand(rng, &mut |rng, slot| generate(corpus, rng, slot)),
                _ => generate(corpus, rng, slot),
            };
            value = match declared {
                Some(variable) => variable.values.expand(rng, &mut fill).map(|text| text.trim().to_owned()),
                None => generate(corpus, rng, name),
            };
            let mut rivals = self.values[name].iter().filter(|(other, _)| attempt < TRIES / 2 || **other == 0);
            if value.is_some() && !rivals.any(|(_, taken)| Some(taken) == value.as_ref()) {
                break;
            }
        }
        self.values.get_mut(name)?.remove(&record);
        self.set(name, record, value.clone()?);
        value
    }

    /// A page's text, the same each time for one `salt`. `record_of` says which of a table's records is on show.
    pub fn text(&self, pattern: &Pattern, salt: usize, row: Option<Row>, record_of: impl Fn(usize) -> usize) -> String {
        let seed = self.seed ^ (salt as u64) << 32;
        let mut sampler = Rng::with_seed(seed + row.map_or(99, |row| row.record as u64));
        let mut fill = |_: &mut Rng, slot: &str| {
            let (name, record) = self.resolve(slot, &[]);
            let record = record.unwrap_or_else(|| match (self.table_of(name), row) {
                (Some(table), row) if row.is_none_or(|row| row.table != table) => record_of(table),
                (_, row) => row.map_or(0, |row| row.record),
            });
            let known = self.get(name, record).map(str::to_owned);
            known.or_else(|| generate(self.corpus, &mut sampler, name)).or(Some(String::new()))
        };
        pattern.expand(&mut Rng::with_seed(seed), &mut fill).unwrap_or_default().trim().to_owned()
    }

    pub fn alternatives(&self, pattern: &Pattern, salt: usize) -> Vec<String> {
        (0..pattern.count()).map(|index| self.text(&pattern.nth(index), salt, None, |_| 0)).collect()
    }

    /// Every value that a dropdown for this variable would offer.
    pub fn range(&self, name: &str, salt: usize) -> Vec<String> {
        let fixed = self.sketch.variable(name).filter(|variable| variable.values.slots().is_empty());
        let mut range = fixed.map(|variable| self.alternatives(&variable.values, salt)).unwrap_or_default();
        let drawn = [3, 1, 0, NEW + 1, 4, NEW, 2].into_iter().filter_map(|record| self.get(name, record));
        for value in drawn {
            if !range.iter().any(|other| other == value) {
                range.push(value.to_owned());
            }
        }
        range
    }

    pub fn mentions(&self, row: Row, text: &str) -> bool {
        let variables = self.sketch.variables.iter().filter(|variable| variable.table == Some(row.table));
        let text = text.to_lowercase();
        variables.filter_map(|it| self.get(&it.name, row.record)).any(|value| value.to_lowercase().contains(&text))
    }
}
