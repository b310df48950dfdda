//! Small pages for the unit tests.

use katai_core::{Action, Element, Form, InputKind, Notice, NoticeKind, Operation, Ref, Role, Snapshot, State};

pub fn control(id: u32, role: Role, name: &str) -> Element {
    Element { id: Ref(id), role, name: name.into(), ..Element::default() }
}

pub fn field(id: u32, name: &str, value: &str) -> Element {
    Element { input: InputKind::Text, value: value.into(), form: Some(0), ..control(id, Role::Textbox, name) }
}

pub fn submit(id: u32, name: &str) -> Element {
    Element { state: State::SUBMITS, form: Some(0), ..control(id, Role::Button, name) }
}

/// Its one form posts.
pub fn page(text: &str, elements: &[Element]) -> Snapshot {
    let forms = vec![Form { posts: true, ..Form::default() }];
    Snapshot { text: text.into(), elements: elements.to_vec(), forms, ..Snapshot::default() }
}

pub fn saying(page: &Snapshot, kind: NoticeKind, text: &str) -> Snapshot {
    Snapshot { notices: vec![Notice { kind, text: text.into() }], ..page.clone() }
}

pub fn click(id: u32) -> Action {
    Action::on(Operation::Click, Ref(id))
}

pub fn typing(id: u32, text: &str) -> Action {
    Action::on(Operation::TypeText, Ref(id)).with_text(text)
}
