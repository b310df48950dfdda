//! From jev-ultrafast's request to the shorter one that a checkpoint was trained on.

use serde_json::{Map, Value};

use super::{Format, OPERATION, Target, cut};
use crate::systemone::{Question, Request, python};

const MAX_FIELDS: usize = 14;

fn is_step(request: &Request) -> bool {
    request.state["page"].is_object()
        && request.questions.keys().any(|name| name == OPERATION || name.ends_with("_target"))
}

/// Turns each object description into a line, cuts the page text and drops the `elements` table, which v5 sums up
/// as `fields`. Anything but a browser step, and a step that is already short, comes back unchanged.
pub fn shorten(mut request: Request, format: Format, page_text_chars: usize) -> Request {
    if format == Format::Jev || !is_step(&request) {
        return request;
    }
    if let Some(Value::String(text)) = request.state["page"].get_mut("text") {
        text.truncate(cut(text, page_text_chars).len());
    }
    if let Value::Object(state) = &mut request.state {
        drop_elements(state, format);
    }
    for question in request.questions.values_mut() {
        let Question::Choice { criteria, .. } = question else { continue };
        for description in criteria.values_mut() {
            if let Some(target) = Target::from_object(description) {
                *description = target.line(format).into();
            }
        }
    }
    request
}

fn drop_elements(state: &mut Map<String, Value>, format: Format) {
    let elements = state.shift_remove("elements").unwrap_or_default();
    if format == Format::V5 && !state.contains_key("fields") {
        let fields: Vec<String> =
            elements.as_array().into_iter().flatten().filter_map(field).take(MAX_FIELDS).collect();
        state.shift_insert(0, "fields".into(), fields.join("; ").into());
    }
}

fn field(row: &Value) -> Option<String> {
    let target = Target::from_element(row);
    let can = |operation: &str| row["operations"].as_array().is_some_and(|all| all.iter().any(|one| one == operation));
    let label = cut(target.dropdown().filter(|_| can("SELECT")).map_or(&target.label, |(field, _)| field), 40);
    if can("TYPE_TEXT") || can("SELECT") || target.role == "combobox" {
        return Some(match target.value.trim() {
            "" => format!("{label} = (empty)"),
            value => format!("{label} = {}", python::repr(cut(value, 30))),
        });
    }
    let [checked, ..] = &target.flags;
    let toggles = matches!(target.role.as_str(), "checkbox" | "radio" | "switch");
    checked.as_ref().filter(|_| toggles).map(|checked| format!("{label}: checked={checked}"))
}
