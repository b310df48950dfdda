//! Small pages and demonstrations for the unit tests.

use std::sync::Arc;

use katai_browser::{Given, Recorded, Recording};
use katai_core::{Action, Element, Form, InputKind, Operation, Ref, Role, Snapshot, State};

use crate::Demonstration;

pub const SITE: &str = "https://shop.test";

/// Full of the signs that mean something in a template or in JSON.
pub fn noise(random: &mut fastrand::Rng) -> String {
    let pieces = ["$", "{", "}", "${a}", "*", "a", "é", "語", " ", "\"", "\\", "\n"];
    (0..random.usize(..6)).filter_map(|_| random.choice(pieces)).collect()
}

pub fn control(role: Role, name: &str) -> Element {
    Element { role, name: name.into(), ..Element::default() }
}

pub fn link(name: &str, path: &str) -> Element {
    Element { href: format!("{SITE}{path}"), ..control(Role::Link, name) }
}

pub fn field(name: &str, hint: &str) -> Element {
    Element { input: InputKind::Text, hint: hint.into(), form: Some(0), ..control(Role::Textbox, name) }
}

pub fn submit(name: &str) -> Element {
    Element { state: State::SUBMITS, form: Some(0), ..control(Role::Button, name) }
}

/// Its one form posts to the page itself. It shows its elements' names.
pub fn page(path: &str, elements: impl IntoIterator<Item = Element>) -> Snapshot {
    let elements: Vec<_> = elements.into_iter().zip(1..).map(|(it, id)| Element { id: Ref(id), ..it }).collect();
    let (url, text) = (format!("{SITE}{path}"), elements.iter().map(|it| format!("{}\n", it.name)).collect());
    let forms = vec![Form { posts: true, action: url.clone(), ..Form::default() }];
    Snapshot { url, text, elements, forms, ..Snapshot::default() }
}

/// Each row has its title and a Delete button.
pub fn list(titles: &[&str]) -> Snapshot {
    let row = |(title, row): (&&str, u32)| {
        [control(Role::Text, title), control(Role::Button, "Delete")].map(|it| Element { row: Some(row), ..it })
    };
    let rows = titles.iter().map(|title| format!("{title} Delete")).collect();
    Snapshot { rows, ..page("/list", titles.iter().zip(0..).flat_map(row)) }
}

pub fn on(page: &Snapshot, operation: Operation, id: Ref, text: Option<&str>) -> Recorded {
    let action = Action { text: text.map(Into::into), ..Action::on(operation, id) };
    Recorded { page: Arc::new(page.clone()), given: Given::Action(action), wrote: false }
}

fn id(page: &Snapshot, name: &str) -> Ref {
    page.elements.iter().find(|element| element.name == name).unwrap().id
}

pub fn click(page: &Snapshot, name: &str) -> Recorded {
    on(page, Operation::Click, id(page, name), None)
}

pub fn fill(page: &Snapshot, name: &str, text: &str) -> Recorded {
    on(page, Operation::TypeText, id(page, name), Some(text))
}

pub fn shown(moves: Vec<Recorded>, end: Snapshot) -> Demonstration {
    Demonstration::of(&Recording { start: moves[0].page.url.clone(), moves, end: Arc::new(end) })
}
