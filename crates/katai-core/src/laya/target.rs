//! The description of one target, as an object and as a line.

use serde_json::{Map, Value};

use super::{Format, cut};
use crate::systemone::python;

const LABEL_CHARS: usize = 50;
const FLAGS: [&str; 3] = ["checked", "selected", "expanded"];
/// Joins a dropdown's label to one of its options.
pub(super) const ARROW: &str = " → ";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    /// The number in brackets before the label: `3`, or `3:2` for a dropdown's second option.
    pub index: String,
    pub label: String,
    pub role: String,
    pub value: String,
    /// `checked`, `selected` and `expanded`, spelt as they were sent.
    pub flags: [Option<String>; 3],
}

impl Target {
    /// A dropdown's label and the option that this target picks.
    pub fn dropdown(&self) -> Option<(&str, &str)> {
        self.label.rsplit_once(ARROW)
    }

    pub fn line(&self, format: Format) -> String {
        let numbered = self.numbered_label();
        let mut line = match format {
            Format::Jev | Format::V2 => numbered,
            Format::V3 => cut(&numbered, LABEL_CHARS).into(),
            Format::V5 => match self.dropdown() {
                Some((field, option)) if self.label.chars().count() > LABEL_CHARS => return squeeze(field, option),
                Some(_) => return self.label.clone(),
                None => cut(&self.label, LABEL_CHARS).into(),
            },
        };
        if !self.role.is_empty() {
            line.extend([" (", &self.role, ")"]);
        }
        if !self.value.is_empty() {
            line.extend([" = ", &python::repr(cut(&self.value, 30))]);
        }
        line.extend(self.named_flags().flat_map(|(name, flag)| [" ", name, "=", flag]));
        line
    }

    /// Reads a description in either shape. A line gives back what it kept, with a value's escapes still in it.
    pub fn read(description: &Value) -> Option<Self> {
        match description {
            Value::String(line) => Some(Self::from_line(line)),
            _ => Self::from_object(description),
        }
    }

    pub(super) fn from_object(description: &Value) -> Option<Self> {
        let (index, label) = split_index(description.get("element")?.as_str()?);
        Some(Self { index, label, value: spelt(&description["current_value"]), ..Self::from_element(description) })
    }

    /// Reads a row of the state's `elements` table.
    pub fn from_element(row: &Value) -> Self {
        let [index, label, role, value] = ["index", "label", "role", "value"].map(|key| spelt(&row[key]));
        let flags = FLAGS.map(|name| row.get(name).filter(|flag| !flag.is_null()).map(spelt));
        Self { index, label, role, value, flags }
    }

    fn from_line(line: &str) -> Self {
        let mut target = Self::default();
        let mut rest = line;
        for (name, slot) in FLAGS.into_iter().zip(&mut target.flags).rev() {
            if let Some((before, flag)) = rest.rsplit_once(&format!(" {name}="))
                && flag.chars().all(char::is_alphabetic)
            {
                (rest, *slot) = (before, Some(flag.into()));
            }
        }
        for quote in ['\'', '"'] {
            if let Some(open) = rest.strip_suffix(quote)
                && let Some((before, value)) = open.rsplit_once(&format!(" = {quote}"))
            {
                (rest, target.value) = (before, value.into());
                break;
            }
        }
        if let Some((before, role)) = rest.strip_suffix(')').and_then(|open| open.rsplit_once(" ("))
            && role.chars().all(|c| c.is_ascii_lowercase())
        {
            (rest, target.role) = (before, role.into());
        }
        (target.index, target.label) = split_index(rest);
        target
    }

    pub(super) fn to_object(&self) -> Value {
        let head = [("element", self.numbered_label()), ("current_value", self.value.clone())];
        object(head.into_iter().chain([("role", self.role.clone())]).chain(self.owned_flags())).into()
    }

    pub(super) fn to_element(&self) -> Map<String, Value> {
        let head = [("role", self.role.clone()), ("value", self.value.clone())];
        let tail = [("index", self.index.clone()), ("label", self.label.clone())];
        object(head.into_iter().chain(self.owned_flags()).chain(tail))
    }

    fn numbered_label(&self) -> String {
        if self.index.is_empty() { self.label.clone() } else { ["[", &self.index, "] ", &self.label].concat() }
    }

    fn named_flags(&self) -> impl Iterator<Item = (&'static str, &str)> {
        FLAGS.into_iter().zip(&self.flags).filter_map(|(name, flag)| Some((name, flag.as_deref()?)))
    }

    fn owned_flags(&self) -> impl Iterator<Item = (&'static str, String)> {
        self.named_flags().map(|(name, flag)| (name, flag.into()))
    }
}

/// Shortens the field's label before the option, which is what tells one target from the next.
fn squeeze(field: &str, option: &str) -> String {
    let [field, option] = [field, option].map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "));
    let option = cut(&option, 40);
    [cut(&field, (47 - option.chars().count()).max(12)), ARROW, option].concat()
}

fn split_index(text: &str) -> (String, String) {
    let split = text.strip_prefix('[').and_then(|rest| rest.split_once("] "));
    let numbered = split.filter(|(index, _)| index.chars().all(|c| c.is_ascii_digit() || c == ':'));
    let (index, label) = numbered.unwrap_or(("", text));
    (index.into(), label.into())
}

/// Python's `str`, with nothing for a missing value.
fn spelt(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        _ => python::text(value),
    }
}

fn object(entries: impl Iterator<Item = (&'static str, String)>) -> Map<String, Value> {
    entries.map(|(key, value)| (key.into(), value.into())).collect()
}
