//! Which nodes are listed, and as what. Markup that declares a control is strong evidence. A listener or a pointer
//! cursor is weak evidence, and gives way to it.

use katai_core::{InputKind, Role};

use super::dom;
use super::markup::{Aria, Attr, Tag};
use super::tree::{Flags, Id, Node, Tree};
use crate::clues::Clues;
use crate::text;
use crate::wire::Listens;

/// A listener on more text than this is delegation, not a control.
const WEAK_TEXT_LIMIT: usize = 240;

/// Widgets keep a hidden twin of their field, for forms and autofill.
const TWIN: &str = "[aria-hidden=true][tabindex='-1']";

pub struct Roles {
    roles: Vec<Option<Role>>,
    /// How many controls come before each node, and last how many there are.
    before: Vec<u32>,
}

impl Roles {
    pub fn assign(tree: &Tree) -> Self {
        let mut roles = Self { roles: (0..tree.nodes.len()).map(|id| declared(tree, id)).collect(), before: vec![] };
        roles.count();
        roles.drop_duplicates(tree);
        roles.count();
        roles.add_weak(tree);
        roles.count();
        roles.add_passages(tree);
        roles
    }

    pub fn of(&self, id: Id) -> Option<Role> {
        self.roles[id]
    }

    pub fn is_control(&self, id: Id) -> bool {
        self.roles[id].is_some_and(Role::is_control)
    }

    /// The number of controls among a node's descendants.
    pub fn controls_in(&self, tree: &Tree, id: Id) -> u32 {
        self.before[tree[id].end] - self.before[id + 1]
    }

    /// Whether a node is, or is part of, a control or a field's label.
    pub fn is_claimed(&self, tree: &Tree, id: Id) -> bool {
        tree.lineage(id).any(|id| self.is_control(id) || labels_a_field(&tree[id]))
    }

    fn count(&mut self) {
        self.before.clear();
        self.before.push(0);
        for id in 0..self.roles.len() {
            self.before.push(self.before[id] + u32::from(self.is_control(id)));
        }
    }

    /// Of a control that wraps another and says the same, one is enough. Nothing inside an editor is a control.
    fn drop_duplicates(&mut self, tree: &Tree) {
        for id in 0..self.roles.len() {
            let Some(role) = self.roles[id].filter(|role| role.is_control()) else { continue };
            if tree[id].has(Attr::Editable) && input_kind(&tree[id]) != InputKind::None {
                self.roles[tree.descendants(id)].fill(None);
            } else if self.controls_in(tree, id) > 0 {
                let inner: Vec<Id> = tree.descendants(id).filter(|&inner| self.is_control(inner)).collect();
                let is_field = |&inner: &Id| input_kind(&tree[inner]) != InputKind::None;
                match inner[..] {
                    _ if role == Role::Combobox && inner.iter().any(is_field) => self.roles[id] = None,
                    [only] if tree.text_of(only) == tree.text_of(id) && tree[only].tag == Tag::A => {
                        (self.roles[id], self.roles[only]) = (None, Some(role));
                    }
                    [only] if tree.text_of(only) == tree.text_of(id) && !is_field(&only) => self.roles[only] = None,
                    [only] if role.is_toggle() && self.roles[only].is_some_and(Role::is_toggle) => {
                        self.roles[only] = None
                    }
                    _ => {}
                }
            }
        }
    }

    fn add_weak(&mut self, tree: &Tree) {
        let labelled = tree
            .nodes
            .iter()
            .zip(&self.roles)
            .filter(|(_, role)| role.is_some())
            .filter_map(|(node, _)| node.get(Attr::LabelledBy));
        let label_ids: Vec<String> =
            labelled.flat_map(|ids| ids.split(' ').map(String::from).collect::<Vec<_>>()).collect();
        let mut id = 1;
        while id < tree.nodes.len() {
            let node = &tree[id];
            if self.is_control(id) || node.tag == Tag::Label && labels_a_field(node) {
                id = node.end;
                continue;
            }
            if looks_clickable(tree, id) && !adorns_a_field(tree, id, &label_ids) {
                self.weigh(tree, id);
            }
            id += 1;
        }
    }

    /// Lists a node that looks clickable, or the entries that it listens for, or neither.
    fn weigh(&mut self, tree: &Tree, id: Id) {
        let node = &tree[id];
        let length = tree.text_of(id).len();
        let mut inner = Vec::new();
        let mut next = id + 1;
        while next < node.end {
            let counts = self.is_control(next) || looks_clickable(tree, next) || labels_a_field(&tree[next]);
            inner.extend(counts.then_some(next));
            next = if counts { tree[next].end } else { next + 1 };
        }
        let holds_field = inner.iter().any(|&inner| input_kind(&tree[inner]) != InputKind::None);
        let own_length = length.saturating_sub(inner.iter().map(|&inner| tree.text_of(inner).len() + 1).sum());
        let pointer = node.is(Flags::POINTER | Flags::HOVER_POINTER);
        let is_entry = matches!(node.tag, Tag::Tr | Tag::Th | Tag::Li) || node.aria == Aria::ColumnHeader;
        if !inner.is_empty() {
            // A card or a row can be clickable beside its own buttons.
            let stands_alone = (pointer || is_entry) && own_length > 1 && length <= 2 * WEAK_TEXT_LIMIT;
            if stands_alone && !holds_field && inner.len() <= 5 {
                self.roles[id] = Some(Role::Clickable);
                inner.retain(|&inner| !self.is_control(inner) && tree[inner].listens.contains(Listens::CLICK));
                inner.into_iter().for_each(|inner| self.roles[inner] = Some(Role::Clickable));
            }
        } else if let Some(entries) = entries(tree, id).filter(|_| !is_entry && !has_twin(tree, id)) {
            entries.into_iter().for_each(|entry| self.roles[entry] = Some(Role::Clickable));
        } else if length <= WEAK_TEXT_LIMIT * if pointer { 2 } else { 1 } {
            let is_backdrop = || dom::area(dom::rect(&node.dom)) > 0.5 * dom::area(dom::viewport());
            let is_listing = || (id..node.end).any(|inner| tree[inner].tag == Tag::Pre);
            let is_passage = !pointer && (node.listens.contains(Listens::DOUBLE_CLICK) || is_listing());
            if !is_passage && !is_backdrop() {
                self.roles[id] = Some(Role::Clickable);
            }
        }
    }

    /// Text that answers to a hover or a double click.
    fn add_passages(&mut self, tree: &Tree) {
        for (id, node) in tree.nodes.iter().enumerate() {
            let listens = node.listens.intersects(Listens::HOVER | Listens::DOUBLE_CLICK);
            if listens && self.roles[id].is_none() && !node.is(Flags::HIDDEN) && node.tag != Tag::Body {
                let short = tree.text_of(id).len() <= WEAK_TEXT_LIMIT
                    && (id..node.end).all(|inner| tree[inner].tag != Tag::Pre);
                let says_something = text::has_words(tree.text_of(id)) || node.has(Attr::Alt) || node.has(Attr::Label);
                if short && says_something && self.controls_in(tree, id) == 0 && !self.is_claimed(tree, id) {
                    self.roles[id] = Some(Role::Text);
                }
            }
        }
    }

    pub fn add_text(&mut self, id: Id) {
        self.roles[id].get_or_insert(Role::Text);
    }
}

/// A label of a hidden text field or dropdown does not count: it speaks for the widget that replaces the field.
fn labels_a_field(node: &Node) -> bool {
    let is_used = |field: web_sys::Element| {
        dom::matches(&field, "[type=checkbox], [type=radio], [type=file]")
            || dom::is_visible(&field) && !dom::matches(&field, TWIN)
    };
    node.tag == Tag::Label && dom::any(&node.dom).control().is_some_and(is_used)
}

/// Whether a node is only the label or the styled likeness of a field close by.
fn adorns_a_field(tree: &Tree, id: Id, label_ids: &[String]) -> bool {
    let node = &tree[id];
    let is_tick =
        |sibling: Id| tree[sibling].tag == Tag::Input && matches!(&*input_type(&tree[sibling]), "checkbox" | "radio");
    let is_likeness = || {
        node.span.is_empty()
            && matches!(node.tag, Tag::Span | Tag::Div)
            && !node.listens.contains(Listens::CLICK)
            && tree.children(node.parent).take(3).any(is_tick)
    };
    node.tag == Tag::Label && node.has(Attr::For)
        || node.get(Attr::Id).is_some_and(|id| label_ids.contains(&id))
        || is_likeness()
}

fn looks_clickable(tree: &Tree, id: Id) -> bool {
    let node = &tree[id];
    if matches!(node.tag, Tag::Text | Tag::Body | Tag::Form | Tag::Frame | Tag::Slot) || node.is(Flags::HIDDEN) {
        return false;
    }
    // The cursor is inherited, so it counts only where it begins.
    node.listens.contains(Listens::CLICK)
        || node.is(Flags::HOVER_POINTER) && !node.is(Flags::IN_CONTROL) && !tree[node.parent].is(Flags::HOVER_POINTER)
        || node.is(Flags::POINTER) && !tree[node.parent].is(Flags::POINTER)
        || node.get(Attr::DataAction).is_some_and(|actions| answers_a_click(&actions))
        || node.has(Attr::Expanded) && node.has(Attr::TabIndex)
        || node.aria == Aria::Cell && node.has(Attr::Selected)
}

/// A `data-action` is a bare name, or a list of `event->handler` that may be about anything but the pointer.
fn answers_a_click(actions: &str) -> bool {
    let mut events = actions.split_ascii_whitespace().map(|action| Some(action.split_once("->")?.0));
    events.any(|event| matches!(event, None | Some("click" | "mousedown" | "pointerdown")))
}

/// Whether a sibling looks the same and is clickable too, which makes this one a card and not a list.
fn has_twin(tree: &Tree, id: Id) -> bool {
    let alike = |&other: &Id| other != id && tree[other].tag == tree[id].tag && tree[other].class == tree[id].class;
    tree[id].tag != Tag::List
        && tree.children(tree[id].parent).filter(alike).take(2).any(|twin| looks_clickable(tree, twin))
}

/// The like children of a list, table or grid that listens on their behalf.
fn entries(tree: &Tree, id: Id) -> Option<Vec<Id>> {
    let children: Vec<Id> = tree.children(id).collect();
    let first = &tree[*children.first()?];
    if tree[id].tag == Tag::Table || first.tag == Tag::Tr {
        let all =
            |tag| tree.descendants(id).filter(move |&inner| tree[inner].tag == tag && !tree[inner].is(Flags::HIDDEN));
        // A calendar's entries are its cells; any other table's are its rows.
        let is_calendar = all(Tag::Td).all(|cell| tree.text_of(cell).len() <= 3);
        let entries = all(if is_calendar { Tag::Td } else { Tag::Tr }).filter(|&entry| !tree.text_of(entry).is_empty());
        return Some(entries.filter(|&entry| tree.children(entry).all(|cell| tree[cell].tag != Tag::Th)).collect());
    }
    if let [only] = children[..] {
        return entries(tree, only).filter(|_| tree.text_of(only) == tree.text_of(id));
    }
    let is_entry =
        |&child: &Id| tree[child].tag == first.tag && (1..=WEAK_TEXT_LIMIT).contains(&tree.text_of(child).len());
    let same_class = children.iter().filter(|&&child| tree[child].class == first.class).count();
    let alike = first.tag == Tag::Li || same_class == children.len() || children.len() > 3;
    let is_prose = first.tag == Tag::Paragraph || first.tag.is_inline() && first.class == 0 && children.len() < 3;
    (alike && !is_prose && children.iter().all(is_entry)).then_some(children)
}

/// The role that a node's markup gives it.
fn declared(tree: &Tree, id: Id) -> Option<Role> {
    let node = &tree[id];
    if node.tag.is_field() && node.has(Attr::Hidden) && dom::matches(&node.dom, TWIN) {
        return None;
    }
    if node.tag == Tag::Input {
        return input_role(node);
    }
    if node.is(Flags::HIDDEN) {
        return None;
    }
    Some(match (node.tag, node.aria) {
        (Tag::Select, _) => Role::Select,
        (_, Aria::Control(role)) => role,
        (Tag::A, _) if node.has(Attr::Href) => return (!is_permalink(tree, id)).then_some(Role::Link),
        (Tag::Button, _) if node.says(Attr::HasPopup, "listbox") => Role::Combobox,
        (Tag::Button, _) => Role::Button,
        // A summary that is a whole heading with links of its own is used for those.
        (Tag::Summary, _) if tree[node.parent].has(Attr::Open) && holds_links(tree, id) => return None,
        (Tag::Summary, _) => Role::Button,
        _ if input_kind(node) != InputKind::None => Role::Textbox,
        (Tag::Heading(_) | Tag::Dt, _) | (_, Aria::Heading) if !tree.text_of(id).is_empty() => Role::Heading,
        _ => return None,
    })
}

fn holds_links(tree: &Tree, id: Id) -> bool {
    tree.descendants(id).any(|inner| tree[inner].tag == Tag::A && text::has_words(tree.text_of(inner)))
}

fn is_permalink(tree: &Tree, id: Id) -> bool {
    let text = tree.text_of(id);
    let is_glyph = text.len() <= 4 && text.chars().all(|c| text::is_permalink_glyph(c) || c == '#');
    let is_bare = !text.is_empty() || matches!(tree[tree[id].parent].tag, Tag::Heading(_));
    is_glyph && is_bare && tree[id].get(Attr::Href).is_some_and(|href| href.len() > 1 && href.starts_with('#'))
}

pub fn input_type(node: &Node) -> String {
    node.get(Attr::Type).unwrap_or_default().to_ascii_lowercase()
}

fn input_role(node: &Node) -> Option<Role> {
    let kind = input_type(node);
    if node.is(Flags::HIDDEN) {
        // A styled label stands for it, unless that is a control in its own right. A file input is set directly.
        let stands_for_it = |label| dom::is_rendered(&label) && !label.has_attribute("role");
        let reachable =
            kind == "file" || matches!(&*kind, "checkbox" | "radio") && dom::labels(&node.dom).any(stands_for_it);
        if !reachable {
            return None;
        }
    }
    Some(match (&*kind, node.aria) {
        ("hidden", _) => return None,
        ("checkbox" | "radio" | "button" | "submit", Aria::Control(role)) => role,
        ("checkbox", _) => Role::Checkbox,
        ("radio", _) => Role::Radio,
        ("button" | "submit" | "reset" | "image" | "file", _) => Role::Button,
        ("range", _) => Role::Slider,
        ("search", _) | (_, Aria::Control(Role::Searchbox)) => Role::Searchbox,
        (_, Aria::Control(Role::Combobox)) => Role::Combobox,
        _ if node.has(Attr::List) || node.has(Attr::AriaAutocomplete) => Role::Combobox,
        _ => Role::Textbox,
    })
}

pub fn input_kind(node: &Node) -> InputKind {
    match node.tag {
        Tag::Input => match &*input_type(node) {
            "hidden" | "checkbox" | "radio" | "button" | "submit" | "reset" | "image" => InputKind::None,
            "password" => InputKind::Password,
            // A "show password" button turns the field into a text one.
            _ if node.get(Attr::Autocomplete).is_some_and(|value| value.ends_with("-password")) => InputKind::Password,
            "email" => InputKind::Email,
            "url" => InputKind::Url,
            "tel" => InputKind::Tel,
            "number" => InputKind::Number,
            "range" => InputKind::Range,
            "date" => InputKind::Date,
            "time" => InputKind::Time,
            "datetime-local" => InputKind::DateTime,
            "month" => InputKind::Month,
            "color" => InputKind::Color,
            "file" => InputKind::File,
            _ => InputKind::Text,
        },
        Tag::TextArea => InputKind::Multiline,
        _ if node.aria == Aria::Control(Role::Slider) => InputKind::Range,
        _ if node.has(Attr::Editable) && dom::any(&node.dom).is_content_editable() => {
            let one_line = node.says(Attr::Multiline, "false") || node.tag.is_inline() && node.tag != Tag::Custom;
            if one_line { InputKind::Text } else { InputKind::Multiline }
        }
        _ => InputKind::None,
    }
}

/// What a clickable element without a role is, going by its class.
pub fn refine(node: &Node, role: Role) -> Role {
    if role == Role::Clickable && node.clues.contains(Clues::TOGGLE) { Role::Checkbox } else { role }
}
