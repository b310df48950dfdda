//! One element's value and state.

use katai_core::{Element, InputKind, Role, State};
use wasm_bindgen::JsCast;
use web_sys::{HtmlInputElement, HtmlOptionElement};

use super::classify::{self, Roles};
use super::markup::{Aria, Attr, Tag};
use super::tree::{Flags, Id, Node, Tree};
use super::{dom, name};
use crate::clues::Clues;
use crate::text::{self, NAME_LIMIT};
use crate::wire::{Listens, PASSWORD_MASK};

const OPTION_LIMIT: usize = 1000;
const HREF_LIMIT: usize = 2000;

/// Fills in all that depends on the element alone and its close surroundings.
pub fn describe(tree: &Tree, roles: &Roles, id: Id, role: Role) -> Element {
    let node = &tree[id];
    let role = classify::refine(node, role);
    let input = if role.is_control() { classify::input_kind(node) } else { InputKind::None };
    let mut element = Element { role, input, name: name::name(tree, roles, id, role, input), ..Element::default() };
    if role == Role::Clickable
        && with_wrappers(tree, roles, id).any(|node| node.clues.contains(Clues::PICKER))
        && let Some(label) = name::beside(tree, roles, id, false)
    {
        (element.role, element.name) = (Role::Combobox, text::name(&label));
    }
    let column = (node.tag.is_field() || input != InputKind::None).then(|| column_header(tree, id)).flatten();
    element.hint = name::hint(tree, id, element.role, &element.name, column);
    if role.is_control() {
        let address = node.get(if node.tag == Tag::A { Attr::Href } else { Attr::FormAction });
        element.href = address.map(|address| text::tidy(&address, HREF_LIMIT)).unwrap_or_default();
        read_value(tree, id, &mut element);
        element.state = control_state(tree, roles, id, &element);
    }
    element.state |= shared_state(tree, roles, id, role);
    element
}

pub fn options(select: &web_sys::Element) -> impl Iterator<Item = (HtmlOptionElement, String)> {
    dom::select(select, "option").map(|option| {
        let option: HtmlOptionElement = option.unchecked_into();
        let label = text::tidy(&option.label(), NAME_LIMIT);
        (option, label)
    })
}

fn read_value(tree: &Tree, id: Id, element: &mut Element) {
    let node = &tree[id];
    let field: &HtmlInputElement = node.dom.unchecked_ref();
    element.value = match (node.tag, element.input) {
        (Tag::Select, _) => {
            let mut chosen = Vec::new();
            for (option, label) in options(&node.dom).filter(|(_, label)| !label.is_empty()) {
                chosen.extend(option.selected().then(|| label.clone()));
                if element.options.len() < OPTION_LIMIT && !dom::matches(&option, ":disabled, [hidden]") {
                    element.options.push(label);
                }
            }
            text::value(&chosen.join(", "))
        }
        (_, InputKind::Password) => (if field.value().is_empty() { "" } else { PASSWORD_MASK }).into(),
        (_, InputKind::File) => text::value(field.value().rsplit('\\').next().unwrap_or_default()),
        (_, InputKind::None) if element.role == Role::Combobox => text::tidy(tree.text_of(id), NAME_LIMIT),
        (_, InputKind::None) => return,
        (Tag::Input | Tag::TextArea, _) => text::value(&field.value()),
        (_, InputKind::Range) => {
            text::value(&node.get(Attr::ValueText).or(node.get(Attr::ValueNow)).unwrap_or_default())
        }
        _ => text::value(tree.text_of(id)),
    };
    // A searchable dropdown clears its field, and shows the choice beside it.
    if element.role == Role::Combobox && element.value.is_empty() {
        let widget = tree.ancestors(id).take(3).last().unwrap_or(id);
        let choices = tree.descendants(widget).take(60).filter(|&inner| tree[inner].clues.contains(Clues::CHOICE));
        let choices: Vec<_> = choices.map(|choice| tree.text_of(choice)).filter(|text| !text.is_empty()).collect();
        element.value = text::tidy(&choices.join(", "), NAME_LIMIT);
    }
}

/// The element, then the wrappers that hold nothing else: the list item of a menu's link, say.
fn with_wrappers<'a>(tree: &'a Tree, roles: &'a Roles, id: Id) -> impl Iterator<Item = &'a Node> {
    let wraps = move |&outer: &Id| {
        let leads = tree[outer].tag == Tag::Li && tree[outer].span.start + 2 >= tree[id].span.start;
        let is_alone = roles.controls_in(tree, outer) <= 1 && tree.text_of(outer).len() <= tree.text_of(id).len() + 4;
        leads || is_alone && tree[outer].tag != Tag::List
    };
    std::iter::once(id).chain(tree.ancestors(id).take(2).take_while(wraps)).map(|id| &tree[id])
}

fn control_state(tree: &Tree, roles: &Roles, id: Id, element: &Element) -> State {
    let node = &tree[id];
    let mut state = State::empty();
    let is_editable = element.input != InputKind::None;
    let is_native = node.tag.is_field() || node.tag == Tag::Button;
    let wrappers = || with_wrappers(tree, roles, id);

    if element.role.is_toggle() {
        let checked = match node.tag {
            Tag::Input => node.dom.unchecked_ref::<HtmlInputElement>().checked(),
            _ if node.has(Attr::Checked) => node.says(Attr::Checked, "true"),
            _ => node.clues.intersects(Clues::CHECKED | Clues::SELECTED),
        };
        state.set(State::CHECKED, checked);
    } else if !is_editable && element.role != Role::Select {
        let is_selected = |node: &Node| {
            let declared = [Attr::Selected, Attr::Pressed, Attr::Current];
            if declared.iter().any(|&attribute| node.has(attribute)) {
                return Some(declared.iter().any(|&attribute| node.affirms(attribute)));
            }
            node.clues.contains(Clues::SELECTED).then_some(true)
        };
        state.set(State::SELECTED, wrappers().find_map(is_selected).unwrap_or(false));
    }

    let expanded = match wrappers().find_map(|node| node.get(Attr::Expanded)) {
        _ if node.tag == Tag::Summary => Some(tree[node.parent].has(Attr::Open)),
        // A tick box that opens a menu by style alone has no script to keep its attribute true.
        Some(_) if node.tag == Tag::Input && dom::matches(&node.dom, ":checked") => Some(true),
        declared => declared.map(|value| value == "true"),
    };
    state |= expanded.map_or(State::empty(), |open| if open { State::EXPANDED } else { State::COLLAPSED });

    let looks_disabled = |node: &Node| node.affirms(Attr::AriaDisabled) || node.clues.contains(Clues::DISABLED);
    let disabled = if is_native { dom::matches(&node.dom, ":disabled") } else { node.has(Attr::Disabled) };
    state
        .set(State::DISABLED, disabled || wrappers().take(if node.tag.is_field() { 1 } else { 3 }).any(looks_disabled));
    state.set(State::HOVERABLE, node.affirms(Attr::HasPopup));

    if node.tag.is_field() || is_editable || element.role == Role::Combobox {
        state.set(State::READ_ONLY, node.has(Attr::ReadOnly) || node.affirms(Attr::AriaReadOnly));
        state.set(State::REQUIRED, node.has(Attr::Required) || node.affirms(Attr::AriaRequired));
        let field_group = tree.ancestors(id).take(3).take_while(|&outer| roles.controls_in(tree, outer) <= 3);
        // Some frameworks class every empty required field as invalid from the start.
        let is_marked = |node: &Node| node.clues.contains(Clues::ERROR) && !dom::matches(&node.dom, ".ng-untouched");
        let marked = std::iter::once(id).chain(field_group).any(|id| is_marked(&tree[id]));
        state.set(State::INVALID, marked || node.affirms(Attr::Invalid) || dom::matches(&node.dom, ":user-invalid"));
    }
    state.set(State::IN_PROSE, element.role == Role::Link && is_in_prose(tree, roles, id));
    state
}

fn shared_state(tree: &Tree, roles: &Roles, id: Id, role: Role) -> State {
    let node = &tree[id];
    let mut state = State::empty();
    state.set(State::NEEDS_HOVER, node.is(Flags::ON_HOVER));
    state.set(State::COVERED, node.is(Flags::INERT));
    let level_one = node.tag == Tag::Heading(1) || node.aria == Aria::Heading && node.says(Attr::Level, "1");
    state.set(State::TOP_HEADING, role == Role::Heading && level_one);

    let listens: Listens = with_wrappers(tree, roles, id).map(|node| node.listens).collect();
    state.set(State::HOVERABLE, listens.contains(Listens::HOVER));
    // A row's double-click listener is there for its text.
    let in_row =
        || tree.lineage(id).take(4).any(|outer| outer > 1 && tree[outer].listens.contains(Listens::DOUBLE_CLICK));
    state.set(State::DOUBLE_CLICKABLE, listens.contains(Listens::DOUBLE_CLICK) || role == Role::Text && in_row());

    if let Some(header) = tree.lineage(id).take(5).find(|&cell| is_column_header(tree, cell)) {
        state |= State::COLUMN_HEADER;
        let clues: Clues = tree.nodes[header..tree[header].end].iter().map(|node| node.clues).collect();
        for (flag, word, clue) in
            [(State::ASCENDING, "ascending", Clues::ASCENDING), (State::DESCENDING, "descending", Clues::DESCENDING)]
        {
            state.set(flag, tree[header].get(Attr::Sort).map_or(clues.contains(clue), |sort| sort == word));
        }
    }
    state
}

fn is_column_header(tree: &Tree, id: Id) -> bool {
    let node = &tree[id];
    let heads_column = || match node.get(Attr::Scope) {
        Some(scope) => scope.starts_with("col"),
        None => {
            tree.children(node.parent).all(|cell| tree[cell].tag == Tag::Th || tree.text_of(cell).is_empty())
                && tree.children(node.parent).all(|cell| tree[cell].tag == Tag::Th || tree[cell].end == cell + 1)
        }
    };
    node.aria == Aria::ColumnHeader || node.tag == Tag::Th && heads_column()
}

/// The header of the column that a field's cell is in.
fn column_header(tree: &Tree, id: Id) -> Option<String> {
    let cell = tree.ancestors(id).take(4).find(|&cell| tree[cell].tag == Tag::Td)?;
    let column = tree.children(tree[cell].parent).position(|other| other == cell)?;
    let table = tree.ancestors(cell).find(|&table| tree[table].tag == Tag::Table)?;
    let first_row = tree.descendants(table).find(|&row| tree[row].tag == Tag::Tr)?;
    let header = tree.children(first_row).nth(column).filter(|&header| is_column_header(tree, header))?;
    Some(tree.text_of(header).to_owned())
}

/// Whether a link shares its line with a sentence's worth of text that is not links.
fn is_in_prose(tree: &Tree, roles: &Roles, id: Id) -> bool {
    const SENTENCE: usize = 24;
    const REACH: usize = 8;
    let Some(block) = tree.ancestors(id).find(|&outer| !tree[outer].tag.is_inline()) else {
        return false;
    };
    let link = &tree[id].span;
    let is_own_text = |&other: &Id| {
        let span = &tree[other].span;
        tree[other].tag == Tag::Text
            && !tree.text[span.start.min(link.start)..span.start.max(link.start)].contains('\n')
            && tree.ancestors(other).find(|&outer| !tree[outer].tag.is_inline() || roles.is_control(outer))
                == Some(block)
    };
    let near = id.saturating_sub(REACH).max(block)..(tree[id].end + REACH).min(tree[block].end);
    near.filter(is_own_text).map(|text| tree[text].span.len()).sum::<usize>() >= SENTENCE
}
