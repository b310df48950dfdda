//! One element as text: `[e7 textbox "Email" = "ada@example.org" required]`.

use std::fmt::Write;

use katai_core::{Element, InputKind, Role, Snapshot, State};
use katai_page::text;
use serde_json::json;

/// For a dropdown's options, and for the names of what a closed menu holds.
const LIST_BYTES: usize = 120;
const CONTEXT_CHARS: usize = 80;
const STATES: [(State, &str); 10] = [
    (State::CHECKED, "checked"),
    (State::SELECTED, "selected"),
    (State::EXPANDED, "expanded"),
    (State::DISABLED, "disabled"),
    (State::READ_ONLY, "readonly"),
    (State::REQUIRED, "required"),
    (State::INVALID, "invalid"),
    (State::ASCENDING, "ascending"),
    (State::DESCENDING, "descending"),
    (State::COLLAPSED, "collapsed"),
];

/// Its role, or for a field that takes a particular kind of text, that kind.
pub fn kind(element: &Element) -> &'static str {
    match element.input {
        _ if element.role == Role::Combobox => "combobox",
        InputKind::Multiline => "textarea",
        InputKind::Password => "password",
        InputKind::Number => "number",
        InputKind::Date => "date",
        InputKind::Time => "time",
        InputKind::DateTime => "datetime",
        InputKind::Month => "month",
        InputKind::Color => "color",
        InputKind::File => "file",
        _ => element.role.as_str(),
    }
}

/// `e7 textbox "Email"`.
pub fn mention(element: &Element) -> String {
    let mut mention = format!("{} {}", element.id, kind(element));
    if !element.name.is_empty() {
        write!(mention, " {}", json!(element.name)).ok();
    }
    let clue = if element.hint.is_empty() { &element.href } else { &element.hint };
    if !text::has_words(&element.name) && !clue.is_empty() {
        write!(mention, " ({})", disarm(&text::tidy(clue, CONTEXT_CHARS))).ok();
    }
    mention
}

pub fn describe(element: &Element) -> String {
    let mut line = format!("[{}", mention(element));
    if !element.value.is_empty() {
        write!(line, " = {}", json!(element.value)).ok();
    }
    for (_, word) in STATES.iter().filter(|(state, _)| element.is(*state)) {
        line.extend([" ", word]);
    }
    let hidden = element.conceals.split(" | ").filter(|name| !name.is_empty());
    let listed = list(element.options.iter().map(String::as_str).chain(hidden), LIST_BYTES);
    line.extend([if listed.is_empty() { "" } else { ": " }, &disarm(&listed), "]"]);
    line
}

/// With the row or section that tells it from its namesakes.
pub fn describe_in(page: &Snapshot, element: &Element) -> String {
    let place =
        [page.row_of(element), page.section_of(element)].into_iter().find(|it| !it.is_empty() && *it != element.name);
    let place = place.map(|place| format!(" in {}", json!(text::tidy(place, CONTEXT_CHARS))));
    describe(element) + &place.unwrap_or_default()
}

/// As many as fit in `bytes`, and how many more there are.
pub fn list<'a>(mut entries: impl Iterator<Item = &'a str>, bytes: usize) -> String {
    let mut list = String::new();
    while let Some(entry) = entries.next() {
        list += if list.is_empty() { "" } else { "|" };
        if list.len() + entry.len() > bytes {
            return format!("{list}+{} more", entries.count() + 1);
        }
        list += entry;
    }
    list
}

/// Keeps a page's text from passing for a control.
pub fn disarm(text: &str) -> String {
    let mut parts = text.split("[e");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, rest| {
        text + if rest.starts_with(|c: char| c.is_ascii_digit()) { "[ e" } else { "[e" } + rest
    })
}
