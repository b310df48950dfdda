//! The words of a document that was fetched and parsed, and never shown.

use katai_core::glimpse::{Glimpse, LineKind};
use wasm_bindgen::JsCast;
use web_sys::{Element, Node};

use super::dom;
use crate::text::{self, NAME_LIMIT};

const DEEPEST: usize = 64;

pub fn read(document: &Node) -> Glimpse {
    let mut glimpse = Glimpse::default();
    walk(document, 0, &mut glimpse);
    glimpse
}

fn walk(parent: &Node, depth: usize, glimpse: &mut Glimpse) {
    for node in dom::child_nodes(parent) {
        if glimpse.lines.len() >= Glimpse::MOST_LINES || depth > DEEPEST {
            return;
        }
        let Some(element) = node.dyn_ref::<Element>() else {
            add(glimpse, LineKind::Text, node.text_content().filter(|_| node.node_type() == Node::TEXT_NODE));
            continue;
        };
        match &*element.local_name() {
            "script" | "style" | "noscript" | "svg" | "pre" => {}
            "title" | "h1" | "h2" | "h3" | "h4" | "legend" => add(glimpse, LineKind::Heading, node.text_content()),
            "a" | "button" => {
                let shown = node.text_content().filter(|text| text::has_words(text));
                add(glimpse, LineKind::Control, shown.or_else(|| first_of(element, &["aria-label", "title"])));
            }
            "option" => add(glimpse, LineKind::Field, node.text_content()),
            "input" | "select" | "textarea" => field(element, depth, glimpse),
            "label" => {
                let first = glimpse.lines.len();
                walk(&node, depth + 1, glimpse);
                glimpse.lines[first..].iter_mut().for_each(|(kind, _)| *kind = LineKind::Field);
            }
            _ => walk(&node, depth + 1, glimpse),
        }
    }
}

fn field(element: &Element, depth: usize, glimpse: &mut Glimpse) {
    match &*element.get_attribute("type").unwrap_or_default().to_lowercase() {
        "hidden" | "checkbox" | "radio" => {}
        "submit" | "button" => add(glimpse, LineKind::Control, element.get_attribute("value")),
        _ => {
            // Without a label, a field is named by the text before it.
            if let Some((kind @ LineKind::Text, _)) = glimpse.lines.last_mut() {
                *kind = LineKind::Field;
            }
            glimpse.fields += usize::from(dom::matches(element, "form[method=post i] *"));
            add(glimpse, LineKind::Field, first_of(element, &["aria-label", "placeholder", "name"]));
            if element.local_name() == "select" {
                walk(element, depth + 1, glimpse);
            }
        }
    }
}

fn first_of(element: &Element, attributes: &[&str]) -> Option<String> {
    attributes.iter().find_map(|attribute| element.get_attribute(attribute))
}

fn add(glimpse: &mut Glimpse, kind: LineKind, text: Option<String>) {
    glimpse.lines.extend(text.filter(|text| text::has_words(text)).map(|text| (kind, text::tidy(&text, NAME_LIMIT))));
}
