//! A task as it is worded this time, and the orders that follow from that wording.

use std::collections::HashMap;

use fastrand::Rng;

use super::records::{NEW, Records, Row};
use super::syntax::{Sketch, Step, Task, Variable, Verb, Wording};
use crate::corpus::Corpus;
use crate::pattern::Pattern;
use crate::wording::{Author, generate, pick};

/// How often a value is swapped for unrelated words, so that the model cannot learn values by heart.
const SWAPPED_SHARE: f32 = 0.3;

#[derive(Clone, Debug)]
pub struct Order {
    pub verb: Verb,
    pub name: String,
    pub record: usize,
    pub near: Option<String>,
    pub value: String,
    /// The variable and record that the value is, if it is just one.
    pub source: Option<(String, usize)>,
    pub is_done: bool,
}

#[derive(Default)]
pub struct Script {
    pub clauses: Vec<String>,
    pub orders: Vec<Order>,
    /// The records that the goal speaks of.
    pub named: Vec<Row>,
    /// Each value, as the goal spells it.
    spelt: HashMap<(String, usize), String>,
    phrases: Vec<String>,
}

/// What a task's patterns are filled from.
pub struct Prompter<'a, 'r> {
    pub sketch: &'a Sketch,
    pub corpus: &'a Corpus,
    pub records: &'r mut Records<'a>,
    pub author: Author,
    pub task: &'a Task,
    /// A goal's second task is about other records than its first.
    pub shift: usize,
}

impl Script {
    pub fn add(&mut self, prompter: &mut Prompter, wording: &Wording, rng: &mut Rng) -> Result<(), String> {
        self.phrases.clear();
        let clause = self.say(prompter, &wording.text, rng).ok_or("the goal has an unknown variable")?;
        if clause.contains("''s") {
            return Err("a quoted name has a possessive".into());
        }
        self.clauses.push(clause.split_whitespace().collect::<Vec<_>>().join(" "));
        let mut is_skipping = false;
        for step in &prompter.task.steps {
            is_skipping = if step.verb == Verb::Send { is_skipping } else { self.is_left_out(prompter, step) };
            if !is_skipping {
                let order = self.order(prompter, step, rng).ok_or("a step has an unknown variable")?;
                self.orders.push(order);
            }
        }
        Ok(())
    }

    /// How the goal spells the name of this record, if it gives it.
    pub fn name_of(&self, sketch: &Sketch, row: Row) -> Option<&str> {
        self.spelt.get(&(sketch.tables[row.table].key.clone(), row.record)).map(String::as_str)
    }

    pub fn names(&self, table: usize) -> bool {
        self.named.iter().any(|row| row.table == table)
    }

    fn say(&mut self, prompter: &mut Prompter, pattern: &Pattern, rng: &mut Rng) -> Option<String> {
        pattern.expand(rng, &mut |rng, slot| {
            if let Some(phrase) = prompter.phrase(slot) {
                self.phrases.push(slot.to_owned());
                return self.say(prompter, &phrase.values, rng);
            }
            let (name, record) = prompter.resolve(slot);
            let key = (name.to_owned(), record);
            if !self.spelt.contains_key(&key) {
                let table = prompter.records.table_of(name).filter(|_| record < NEW);
                self.named.extend(table.map(|table| Row { table, record }));
                self.spelt.insert(key.clone(), prompter.spell(name, record, rng)?);
            }
            Some(prompter.author.quote(rng, &self.spelt[&key]))
        })
    }

    fn is_left_out(&self, prompter: &Prompter, step: &Step) -> bool {
        let is_said = |slot: &str| {
            let (name, record) = prompter.resolve(slot);
            self.phrases.iter().any(|phrase| phrase == slot) || self.spelt.contains_key(&(name.to_owned(), record))
        };
        step.condition.as_deref().is_some_and(|slot| !is_said(slot)) || !step.value.slots().into_iter().all(is_said)
    }

    fn order(&self, prompter: &mut Prompter, step: &Step, rng: &mut Rng) -> Option<Order> {
        let slots = step.value.slots();
        let source = slots.first().filter(|_| slots.len() == 1).map(|slot| prompter.resolve(slot));
        let source = source.map(|(name, record)| (name.to_owned(), record));
        let record = step.record + prompter.shift;
        let mut text = |pattern: &Pattern| {
            pattern.plainest().expand(rng, &mut |rng, slot| {
                let (name, record) = prompter.resolve(slot);
                let spelt = self.spelt.get(&(name.to_owned(), record)).cloned();
                spelt.or_else(|| prompter.records.value(name, record, &prompter.task.variables, rng))
            })
        };
        let near = step.near.as_ref().and_then(&mut text);
        let (name, value) = (text(&step.name)?, text(&step.value)?);
        Some(Order { verb: step.verb, name, record, near, value, source, is_done: false })
    }
}

impl<'a> Prompter<'a, '_> {
    fn resolve<'s>(&self, slot: &'s str) -> (&'s str, usize) {
        let (name, record) = self.records.resolve(slot, &self.task.variables);
        (name, record.unwrap_or_default() + self.shift)
    }

    /// A task's own variable that no step uses is a part of the sentence, not a value.
    fn phrase(&self, slot: &str) -> Option<&'a Variable> {
        let is_used = |step: &Step| step.value.slots().contains(&slot) || step.name.slots().contains(&slot);
        self.task.variables.iter().find(|it| it.name == slot).filter(|_| !self.task.steps.iter().any(is_used))
    }

    fn spell(&mut self, name: &str, record: usize, rng: &mut Rng) -> Option<String> {
        let mut value = self.records.value(name, record, &self.task.variables, rng)?;
        let is_wordy = value.chars().all(|c| c.is_alphabetic() || c == ' ');
        let is_free =
            self.sketch.variable(name).is_some_and(|it| it.values.slots().is_empty()) && !self.is_chosen(name);
        if is_wordy && is_free && rng.f32() < SWAPPED_SHARE {
            let kinds: &[&str] = match value.split(' ').count() {
                1 => &["category", "family", "city", "identifier"],
                2 | 3 => &["title", "heading", "company", "chore", "query", "phrase"],
                _ => &["title", "chore", "phrase", "sentence"],
            };
            let kind = *pick(rng, kinds);
            value = generate(self.corpus, rng, kind)?;
            self.records.set(name, record, value.clone());
        }
        let lower_case = if self.is_chosen(name) { 0.55 } else { 0.15 };
        Some(if is_wordy && self.author.quoting < 1.0 && rng.f32() < lower_case { value.to_lowercase() } else { value })
    }

    /// It is one of a fixed set, such as a status.
    fn is_chosen(&self, name: &str) -> bool {
        let shows = |pattern: &Pattern| pattern.slots().iter().any(|slot| self.resolve(slot).0 == name);
        let is_key = self.sketch.tables.iter().any(|table| table.key == name);
        let in_dropdown = self.sketch.controls.iter().any(|it| it.kind.has_options() && it.value.iter().any(shows));
        in_dropdown || !is_key && self.task.steps.iter().any(|step| shows(&step.name))
    }
}
