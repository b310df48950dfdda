//! The reading formats, and their paging.

mod link;
mod list;
mod markdown;
mod number;
mod rows;
mod table;

use katai_core::{Element, InputKind, Role, State};
use serde_json::{Map, Value, json};

pub use self::list::{Candidate, List, Statement};
use crate::command::Kind;
use crate::control;
use crate::document::Document;
use crate::reply::printable;

pub enum Reading {
    Text(String),
    List {
        /// What the entries are called.
        name: &'static str,
        entries: Vec<Value>,
        /// The address of the site's next page of them.
        next: Option<String>,
    },
}

impl Document {
    /// With `refs`, controls carry theirs, for a caller that can go on to use them.
    pub fn read(&self, kind: Kind, refs: bool) -> Reading {
        let list = |name, entries| Reading::List { name, entries, next: None };
        let paged = |name, entries| Reading::List { name, entries, next: link::next_page(self) };
        match kind {
            Kind::Markdown => Reading::Text(printable(&markdown::markdown(self))),
            Kind::Text => Reading::Text(printable(&self.lines_of(0))),
            Kind::Links => list("links", link::links(self, refs)),
            Kind::Forms => list("forms", forms(self, refs)),
            Kind::Tables => paged("tables", table::tables(self).map(table::Table::into_json).collect()),
            Kind::Rows => paged("rows", rows::rows(self, refs)),
        }
    }
}

impl Reading {
    /// All of it: a string, or an object with the list under its name.
    pub fn into_json(self) -> Value {
        match self {
            Self::Text(text) => text.into(),
            Self::List { name, entries, next } => {
                object([(name, entries.into()), ("next", next.into())], [name]).into()
            }
        }
    }

    /// Keeps the lines or entries that have this text, and of a table the rows.
    pub(crate) fn filter(&mut self, wanted: &str) {
        let wanted = wanted.to_lowercase();
        let has_it = |text: &str| text.to_lowercase().contains(&wanted);
        match self {
            Self::Text(text) => *text = text.lines().filter(|line| has_it(line)).collect::<Vec<_>>().join("\n"),
            Self::List { entries, .. } => {
                entries.retain_mut(|entry| match entry.get_mut("rows").and_then(Value::as_array_mut) {
                    Some(rows) => {
                        rows.retain(|row| has_it(&words(row)));
                        !rows.is_empty()
                    }
                    None => has_it(&words(entry)),
                })
            }
        }
    }

    /// Each page is whole by itself, is about `budget` bytes at most, and says which of how many it is.
    pub(crate) fn pages(self, budget: usize) -> Vec<String> {
        match self {
            Self::Text(text) => {
                let lines = text.split_inclusive('\n').flat_map(|line| cut(line, budget));
                let pages = pack(lines, budget, |line| line.len());
                let mark =
                    |at| if pages.len() > 1 { format!("\n[page {at} of {}]", pages.len()) } else { String::new() };
                pages.iter().zip(1..).map(|(page, at)| page.concat() + &mark(at)).collect()
            }
            Self::List { name, entries, next } => {
                let pages = pack(entries.into_iter().flat_map(|entry| split(entry, budget)), budget, size);
                let count = pages.len();
                let write = |(entries, at): (Vec<Value>, usize)| {
                    let mut page = Self::List { name, entries, next: next.clone() }.into_json();
                    if count > 1 {
                        (page["page"], page["pages"]) = (at.into(), count.into());
                    }
                    page.to_string()
                };
                pages.into_iter().zip(1..).map(write).collect()
            }
        }
    }
}

fn size(value: &Value) -> usize {
    value.to_string().len() + 1
}

/// The values in it, without the names of its fields.
fn words(value: &Value) -> String {
    match value {
        Value::Array(values) => values.iter().map(words).collect::<Vec<_>>().join(" "),
        Value::Object(fields) => fields.values().map(words).collect::<Vec<_>>().join(" "),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn cut(mut line: &str, budget: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (head, rest) = line.split_at(line.floor_char_boundary(budget));
        line = rest;
        (!head.is_empty()).then_some(head)
    })
}

/// There is always one page, if only an empty one.
fn pack<T>(items: impl Iterator<Item = T>, budget: usize, size: impl Fn(&T) -> usize) -> Vec<Vec<T>> {
    let (mut pages, mut page, mut used) = (Vec::new(), Vec::new(), 0);
    for item in items {
        let size = size(&item);
        if used + size > budget && !page.is_empty() {
            pages.push(std::mem::take(&mut page));
            used = 0;
        }
        used += size;
        page.push(item);
    }
    pages.push(page);
    pages
}

/// A long table or form becomes several, each with the same heading and a part of the rows or fields.
fn split(mut entry: Value, budget: usize) -> Vec<Value> {
    let Some(key) = ["rows", "fields"].into_iter().find(|&key| entry[key].is_array()) else { return vec![entry] };
    let Value::Array(items) = entry[key].take() else { unreachable!("it was just seen to be an array") };
    let room = budget.saturating_sub(size(&entry));
    let with = |items: Vec<Value>| {
        let mut part = entry.clone();
        part[key] = items.into();
        part
    };
    pack(items.into_iter(), room, size).into_iter().map(with).collect()
}

/// An object without its empty fields, apart from those that are always there.
fn object<'a, const N: usize>(
    fields: impl IntoIterator<Item = (&'a str, Value)>,
    always: [&str; N],
) -> Map<String, Value> {
    let says_nothing = |value: &Value| [json!(null), json!(""), json!(false), json!([]), json!({})].contains(value);
    let telling = fields.into_iter().filter(|(name, value)| always.contains(name) || !says_nothing(value));
    telling.map(|(name, value)| (name.to_owned(), value)).collect()
}

fn ref_of(element: &Element, refs: bool) -> (&'static str, Value) {
    ("ref", refs.then(|| element.id.to_string()).into())
}

/// The page's forms, and then the fields that are in none.
fn forms(document: &Document, refs: bool) -> Vec<Value> {
    let page = &document.page;
    let is_part = |element: &&Element| {
        let is_choice = element.role.is_toggle() || matches!(element.role, Role::Select | Role::Combobox);
        is_choice || element.input != InputKind::None || element.is(State::SUBMITS)
    };
    let field = |element: &Element| {
        let value = if element.role.is_toggle() { element.is(State::CHECKED).into() } else { json!(element.value) };
        let group = (element.role == Role::Radio).then(|| page.section_of(element));
        let fields = [
            ref_of(element, refs),
            ("name", json!(if element.name.is_empty() { &element.hint } else { &element.name })),
            ("type", json!(if element.is(State::SUBMITS) { "submit" } else { control::kind(element) })),
            ("group", group.into()),
            ("value", value),
            ("options", json!(element.options)),
            ("required", element.is(State::REQUIRED).into()),
            ("disabled", element.is(State::DISABLED).into()),
            ("invalid", element.is(State::INVALID).into()),
        ];
        Value::from(object(fields, [if element.role.is_toggle() { "value" } else { "name" }]))
    };
    let form = |index: Option<u32>| {
        let fields: Vec<Value> =
            page.elements.iter().filter(|it| it.form == index).filter(is_part).map(field).collect();
        let form = index.map(|index| &page.forms[index as usize]);
        let about = [
            ("name", form.map(|form| &*form.name).into()),
            ("action", form.map(|form| &*form.action).into()),
            ("method", form.map(|form| if form.posts { "post" } else { "get" }).into()),
        ];
        (!fields.is_empty()).then(|| object(about.into_iter().chain([("fields", fields.into())]), []).into())
    };
    (0..page.forms.len() as u32).map(Some).chain([None]).filter_map(form).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_tables_pages_are_each_json_and_together_hold_every_row() {
        let rows: Vec<Value> = (0..500).map(|at| json!([at, "x".repeat(at % 90)])).collect();
        let entries = vec![json!({"columns": ["n", "word"], "rows": rows})];
        let mut read = Vec::new();
        for page in (Reading::List { name: "tables", entries, next: None }).pages(2000) {
            assert!(page.len() <= 2050, "{}", page.len());
            let page: Value = serde_json::from_str(&page).unwrap();
            for table in page["tables"].as_array().unwrap() {
                assert_eq!(table["columns"], json!(["n", "word"]));
                read.extend(table["rows"].as_array().unwrap().clone());
            }
        }
        assert_eq!(read, rows);
    }
}
