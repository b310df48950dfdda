//! Finds the control that an order names, on the current page or behind its menus.

use super::map::Reach;
use super::records::Row;
use super::script::Order;
use super::site::{Key, Site};
use super::syntax::{Kind, Place, Verb};
use crate::pattern::Pattern;

#[derive(Clone, Copy)]
pub struct Aim<'a> {
    pub reach: &'a Reach,
    pub row: Option<Row>,
}

impl Aim<'_> {
    pub fn key(self) -> Key {
        Key::new(self.reach.control, self.row)
    }
}

/// What helps to tell namesakes apart.
pub struct Leanings {
    /// For each table, the record that the order is about, and whether the goal speaks of that table.
    pub records: Vec<(usize, bool)>,
    pub last_edited: Option<Key>,
    /// The row of the last order that had one.
    pub followed: Option<Row>,
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

impl<'a> Site<'a> {
    /// The openers that are still to be clicked, in order.
    pub fn closed_openers(&self, aim: Aim) -> Vec<Key> {
        let mut is_in_row = false;
        let mut openers = Vec::new();
        for &opener in &aim.reach.openers {
            is_in_row |= self.sketch.controls[opener].table().is_some();
            let key = Key::new(opener, aim.row.filter(|_| is_in_row));
            openers.push(key);
            if self.visit.open.contains(&key) {
                openers.clear();
            }
        }
        openers
    }

    /// The best of the controls that answer to `name`.
    pub fn aim(&self, order: &Order, name: &str, leanings: &Leanings) -> Option<Aim<'a>> {
        let mut best = None;
        for reach in self.map.reach[self.visit.page].iter().filter(|reach| self.suits(order, reach.control)) {
            let varies = !self.sketch.controls[reach.control].name.slots().is_empty();
            let rows = reach.table.map_or(vec![None], |table| {
                let is_meant = |row: &Row| order.record == 0 && leanings.followed == Some(*row);
                if let Some(row) = self.opened_row(reach).filter(is_meant) {
                    return vec![Some(row)];
                }
                let is_candidate = |record: &usize| varies || *record == leanings.records[table].0;
                self.records.listed[table]
                    .iter()
                    .copied()
                    .filter(is_candidate)
                    .map(|record| Some(Row { table, record }))
                    .collect()
            });
            for aim in rows.into_iter().map(|row| Aim { reach, row }) {
                let likeness = self.likeness(aim.key(), name);
                if likeness > 0 && order.near.as_ref().is_none_or(|near| self.is_near(aim, near)) {
                    let score = (likeness.min(2), self.fitness(aim, leanings), likeness);
                    if best.as_ref().is_none_or(|(other, _)| score > *other) {
                        best = Some((score, aim));
                    }
                }
            }
        }
        best.map(|(_, aim)| aim)
    }

    /// The row whose menu or dialog is open and holds this control.
    fn opened_row(&self, reach: &Reach) -> Option<Row> {
        let is_left = |opener: &&Key| self.visit.open.last() == Some(opener) || self.dialog_opener() == Some(**opener);
        self.visit.open.iter().filter(is_left).rfind(|opener| reach.openers.contains(&opener.control))?.row
    }

    fn suits(&self, order: &Order, control: usize) -> bool {
        let kind = self.sketch.controls[control].kind;
        let is_switching = matches!(order.value.as_str(), "on" | "off");
        match order.verb {
            Verb::Set => kind.holds_a_value() && (kind.is_toggle() == is_switching || kind.has_options()),
            Verb::Append | Verb::Send => kind.is_typed(),
            Verb::Sort => kind == Kind::Column,
            Verb::Scroll => kind.is_heading(),
            _ => !kind.is_heading() && kind != Kind::Select,
        }
    }

    fn likeness(&self, key: Key, wanted: &str) -> u8 {
        let control = &self.sketch.controls[key.control];
        let plain = |pattern: &Pattern| self.text(&pattern.plainest(), key);
        let names = [Some(self.name(key)), Some(plain(&control.name)), control.renamed.as_ref().map(plain)];
        let hint = control.hint.as_ref().map(plain);
        let is_same = |text: &String| text.eq_ignore_ascii_case(wanted);
        let wanted = words(wanted);
        let without_counts =
            |words: &[String]| words.iter().filter(|it| it.parse::<u32>().is_err()).cloned().collect::<Vec<_>>();
        let is_like = |text: &String| {
            let own = words(text);
            let is_recounted = !without_counts(&own).is_empty() && without_counts(&own) == without_counts(&wanted);
            !wanted.is_empty() && (own.starts_with(&wanted) || is_recounted)
        };
        match () {
            _ if names.iter().flatten().any(is_same) => 3,
            _ if hint.iter().any(is_same) => 2,
            _ => u8::from(names.iter().flatten().chain(&hint).any(is_like)),
        }
    }

    fn is_near(&self, aim: Aim, near: &str) -> bool {
        let control = &self.sketch.controls[aim.reach.control];
        let is_row = matches!(control.line.place, Place::Row | Place::Each(_));
        let neighbours = control
            .line
            .controls
            .clone()
            .filter(|&other| is_row || matches!(self.sketch.controls[other].kind, Kind::Heading | Kind::Text));
        let form_start = control.form.map(|form| &self.sketch.controls[form.first].line.section);
        let labels = control.line.section.iter().chain(&control.hint).chain(form_start.into_iter().flatten());
        let labels = labels.map(|label| self.text(&label.plainest(), aim.key()));
        let neighbours = neighbours.chain(aim.reach.openers.iter().copied());
        let mut texts = labels.chain(neighbours.map(|other| self.name(Key::new(other, aim.row))));
        texts.any(|text| text.to_lowercase().contains(&near.to_lowercase()))
    }

    fn fitness(&self, aim: Aim, leanings: &Leanings) -> i32 {
        let control = &self.sketch.controls[aim.reach.control];
        let closed = self.closed_openers(aim);
        let is_inside = |opener: &Key| aim.reach.openers.contains(&opener.control) && closed.is_empty();
        let in_dialog = self.dialog_opener().is_some_and(|opener| aim.reach.openers.contains(&opener.control));
        let edited = leanings.last_edited.map(|field| (&self.sketch.controls[field.control], field.row));
        let in_edited_form = edited.is_some_and(|(field, row)| {
            field.form.is_some()
                && field.form == control.form
                && (row.is_none() || aim.row.is_none() || control.kind.holds_a_value())
        });
        let follows_a_tick = edited.is_some_and(|(field, row)| field.kind.is_toggle() && row.is_some());
        let row_score = aim.row.map_or(0, |row| match leanings.records[row.table] {
            (record, _) if record != row.record && self.opened_row(aim.reach) != Some(row) => -6,
            _ if follows_a_tick && !control.kind.holds_a_value() => -4,
            (_, is_named) => {
                if is_named && !self.is_about(row.table) {
                    5
                } else {
                    -1
                }
            }
        });
        let is_sitewide = self.sketch.controls_of(self.map.blank).any(|other| other == aim.reach.control);
        40 * i32::from(in_dialog)
            + 12 * i32::from(self.visit.open.last().is_some_and(is_inside))
            + 10 * i32::from(in_edited_form)
            + row_score
            - 3 * closed.len() as i32
            - 2 * i32::from(is_sitewide)
            - 4 * i32::from(control.kind == Kind::Text || control.kind == Kind::Column)
            - i32::from(control.kind.is_typed())
    }
}
