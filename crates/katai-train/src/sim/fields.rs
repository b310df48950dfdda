//! Draws a form's fields, and words what the goal wants in them.

use super::Sim;
use super::form::{Field, Want};
use crate::corpus::{FieldKind, Kind};

/// Part of a goal that gives one field's value.
pub enum Detail {
    /// Follows the main clause directly: "due on Friday".
    Tail(String),
    /// "price 12.50".
    Pair(String),
    Clause(String),
}

impl Sim<'_> {
    pub fn draw_field(&mut self, kind: &FieldKind, prefilled: bool) -> Field {
        let options = if kind.kind == Kind::Choice { self.each(&kind.values) } else { Vec::new() };
        let value = match kind.kind {
            Kind::Flag | Kind::Password => String::new(),
            Kind::Choice if prefilled || self.chance(0.3) => self.pick(&options).clone(),
            _ if prefilled && self.chance(0.85) => self.value_for(kind),
            _ => String::new(),
        };
        let checked = self.chance(if prefilled { 0.5 } else { 0.25 });
        Field {
            label: self.draw(&kind.labels),
            kind: kind.kind,
            options,
            value,
            checked,
            required: kind.required,
            ..Field::default()
        }
    }

    /// Decides the field's new value and returns it as the goal spells it.
    pub fn want_value(&mut self, kind: &FieldKind, field: &mut Field) -> String {
        let mut value = match kind.kind {
            Kind::Choice => self.pick(&field.options).clone(),
            _ => self.value_for(kind),
        };
        if kind.kind == Kind::Date && self.chance(0.05) {
            value = format!("{value} at {}", self.value_for(&FieldKind { kind: Kind::Time, ..FieldKind::default() }));
        }
        if kind.kind == Kind::Long && self.chance(0.35) && !value.contains(',') {
            value = value.trim_end_matches(['.', '!', '?']).to_owned();
        }
        if value == field.value && self.chance(0.8) {
            field.value.clear();
        }
        field.want = Some(Want::Value(value.clone()));
        if kind.kind == Kind::Choice { self.mention(&value) } else { self.quote(&value) }
    }

    /// The field as the goal names it: mostly by its label, else by another name for it.
    pub fn field_name(&mut self, kind: &FieldKind, field: &Field) -> String {
        let name = if self.chance(0.72) { field.label.clone() } else { self.draw(&kind.labels) };
        let last_word = name.rsplit(' ').next().filter(|word| word.len() > 3 && self.chance(0.15));
        let name = last_word.unwrap_or(&name).trim_end_matches(['?', ':']);
        if self.chance(0.8) { name.to_lowercase() } else { name.to_owned() }
    }

    /// Decides a flag's new state and returns the words for it.
    pub fn want_state(&mut self, kind: &FieldKind, field: &mut Field) -> String {
        let on = self.chance(0.6);
        field.checked = if self.chance(0.85) { !on } else { on };
        field.want = Some(Want::Checked(on));
        self.draw(if on { &kind.on } else { &kind.off })
    }

    pub fn ask_for(&mut self, kind: &FieldKind, field: &mut Field, editing: bool) -> Detail {
        if kind.kind == Kind::Flag {
            let state = self.want_state(kind, field);
            let on = field.want == Some(Want::Checked(true));
            let label = field.label.to_lowercase();
            return match self.weighted(&[4, 2, 2, 2]) {
                0 => Detail::Clause(self.phrase("mark_as", &[("it", "it"), ("state", &state)])),
                1 => Detail::Clause(self.phrase(if on { "turn_on" } else { "turn_off" }, &[("x", &label)])),
                2 => Detail::Clause(format!("{} {state}", self.pick(&["it is", "it's", "it should be", "make it"]))),
                _ if self.chance(0.3) && !on => {
                    Detail::Clause(format!("it {} {}", self.pick(&["isn't", "is not"]), self.draw(&kind.on)))
                }
                _ => Detail::Tail(format!("{}{state}", self.pick(&["as ", "marked ", "marked as "]))),
            };
        }
        let name = self.field_name(kind, field);
        if kind.kind == Kind::Choice && !editing && self.chance(0.05) {
            (field.want, field.required) = (Some(Want::Anything), true);
            field.value.clear();
            return Detail::Clause(self.phrase("any_choice", &[("field", &name)]));
        }
        let value = self.want_value(kind, field);
        let slots = [("field", name.as_str()), ("v", value.as_str())];
        if let Some(Want::Value(text)) =
            field.want.clone().filter(|_| kind.kind == Kind::Long && !field.value.is_empty())
        {
            let slots = [("field?", name.as_str()), ("v", value.as_str())];
            if self.chance(0.55) {
                field.want = Some(Want::Appended(text));
                return Detail::Clause(self.phrase("append_text", &slots));
            } else if self.chance(0.4) {
                return Detail::Clause(self.phrase("replace_text", &slots));
            }
        }
        if kind.kind == Kind::Long && field.value.is_empty() != editing && self.chance(0.15) {
            return Detail::Clause(self.phrase("set_text", &slots[1..]));
        }
        if matches!(kind.kind, Kind::Date | Kind::Time) && !editing && self.chance(0.4) {
            return Detail::Tail(format!(
                "{} {value}",
                if kind.kind == Kind::Time { "at" } else { *self.pick(&["on", "for"]) }
            ));
        }
        match self.weighted(&if editing { [1, 3, 12, 1] } else { [6, 8, 3, 0] }) {
            0 if kind.says.count() > 0 => Detail::Tail(self.fill(&kind.says, &slots[1..])),
            0 | 1 if self.chance(0.45) => Detail::Pair(format!("{}{name} {value}", self.pick(&["", "", "", "the "]))),
            0 | 1 => Detail::Pair(self.phrase("field_value", &slots)),
            3 if !field.value.is_empty() && kind.kind != Kind::Long => {
                let old = self.quote(&field.value);
                Detail::Clause(self.phrase("change_from", &[slots[0], slots[1], ("old", &old)]))
            }
            _ => Detail::Clause(self.phrase("set_field", &slots)),
        }
    }

    /// Says the main clause with its details.
    pub fn say_with(&mut self, mut main: String, details: Vec<Detail>) {
        let mut clauses = Vec::new();
        let mut in_pairs = false;
        let count = details.len();
        for (index, detail) in details.into_iter().enumerate() {
            let before_last =
                if index + 1 == count && index > 0 { *self.pick(&[" and ", " and ", ", ", ", and "]) } else { ", " };
            let sentence = clauses.last_mut().unwrap_or(&mut main);
            match detail {
                Detail::Tail(text) => sentence.extend([if self.chance(0.7) { " " } else { ", " }, &text]),
                Detail::Pair(text) if in_pairs => sentence.extend([before_last, &text]),
                Detail::Pair(text) => {
                    in_pairs = true;
                    sentence.extend([*self.pick(&[" with ", " with ", " with ", ", ", ", ", ": ", " using "]), &text]);
                }
                Detail::Clause(text) => {
                    in_pairs = true;
                    clauses.push(text);
                }
            }
        }
        self.say(main);
        self.clauses.extend(clauses);
    }

    /// Opens with where the first detail applies, if that is a clause: "on the Pumps page, set ...". Else with `main`.
    pub fn say_about(&mut self, it: &str, main: String, mut details: Vec<Detail>) {
        let main = match details.first() {
            Some(Detail::Clause(first)) if self.chance(0.55) => {
                let opening = format!("{} {first}", self.phrase("edit_at", &[("it", it)]));
                details.remove(0);
                opening
            }
            _ => main,
        };
        self.say_with(main, details);
    }

    /// Often adds "and save", and sometimes "leave the rest".
    pub fn say_closing(&mut self, editing: bool) {
        if editing && self.chance(0.08) {
            self.say_phrase("keep_rest", &[]);
        }
        if self.chance(0.3) {
            self.say_phrase("save", &[]);
        }
    }
}
