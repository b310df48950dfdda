//! The snapshot as an agent reads it: the page's text, a block a line, with each control in its place.

use std::collections::HashSet;

use katai_core::{Element, InputKind, Ref, Region, Role, State};
use katai_page::text;

use crate::control;
use crate::document::{Document, Id, Visit};

/// A longer line is broken, so that any line fits any budget.
const LINE_BYTES: usize = 500;
/// A list item or a card up to this size is one line.
const CARD_BYTES: usize = 200;
const CARD_ELEMENTS: usize = 8;
const DEEPEST_INDENT: usize = 8;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    pub indent: usize,
    pub text: String,
    pub refs: Vec<Ref>,
    pub region: Region,
    pub on_screen: bool,
    pub kind: LineKind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum LineKind {
    #[default]
    Plain,
    /// It names the region or form whose lines follow, indented.
    Label,
    Heading(usize),
    Field,
}

enum Part<'a> {
    Text(String),
    Control(&'a Element),
    /// The edge of a cell, or of a block in a card.
    Bar,
}

struct Writer<'a> {
    document: &'a Document,
    lines: Vec<Line>,
    parts: Vec<Part<'a>>,
    /// The line that is being written, without its text.
    line: Line,
    /// The nodes whose content is indented.
    groups: Vec<Id>,
    /// The node that is being written on one line.
    card: Option<Id>,
    /// Text before this node is said by a control's name.
    muted_until: Id,
    written: HashSet<Ref>,
}

pub fn outline(document: &Document) -> Vec<Line> {
    let mut writer = Writer {
        document,
        lines: Vec::new(),
        parts: Vec::new(),
        line: Line { on_screen: true, ..Line::default() },
        groups: Vec::new(),
        card: None,
        muted_until: 0,
        written: HashSet::new(),
    };
    for visit in document.walk(0) {
        match visit {
            Visit::Enter(id) => writer.enter(id),
            Visit::Leave(id) => writer.leave(id),
        }
    }
    // Those of a `prompt()`, which is no part of the tree.
    for element in document.page.elements.iter().filter(|element| element.role.is_control()) {
        if !writer.written.contains(&element.id) {
            writer.line.region = element.region;
            writer.parts.push(Part::Control(element));
            writer.end_line();
        }
    }
    writer.lines
}

impl<'a> Writer<'a> {
    fn enter(&mut self, id: Id) {
        let document = self.document;
        let node = &document[id];
        if node.is_text() {
            return self.text(id);
        }
        let label = self.label(id).filter(|_| self.card.is_none() && id >= self.muted_until);
        if label.is_some() || node.is_block() && !self.is_lone_control(id) {
            self.edge(id);
        }
        if let Some(label) = label {
            let line = Line { text: label.into(), kind: LineKind::Label, region: node.region, ..self.blank() };
            self.lines.extend((!label.is_empty()).then_some(line));
            self.groups.push(id);
        } else if self.card.is_none() && self.is_card(id) {
            self.card = Some(id);
        }
        if let Some(level) = node.heading_level().filter(|_| self.card.is_none()) {
            self.line.kind = LineKind::Heading(level);
        }
        let Some(element) = document.element(id) else { return };
        self.line.on_screen = !element.is(State::OFF_SCREEN);
        if element.role.is_control() || element.state.intersects(State::HOVERABLE | State::DOUBLE_CLICKABLE) {
            self.written.insert(element.id);
            self.line.region = element.region;
            self.parts.push(Part::Control(element));
            let says_more = node.weight > element.name.len() + element.value.len() + 20;
            if !says_more {
                self.muted_until = self.muted_until.max(node.end);
            }
        }
    }

    fn leave(&mut self, id: Id) {
        self.card.take_if(|card| *card == id);
        if self.groups.last() == Some(&id) {
            self.end_line();
            self.groups.pop();
            self.lines
                .pop_if(|last| last.kind == LineKind::Label && last.indent == self.groups.len().min(DEEPEST_INDENT));
        } else if self.document[id].is_block() && !self.is_lone_control(id) {
            self.edge(id);
        }
    }

    fn text(&mut self, id: Id) {
        let node = &self.document[id];
        if id < self.muted_until || node.piece.on_hover {
            return;
        }
        if self.parts.is_empty() {
            self.line.region = node.region;
        }
        match self.parts.last_mut() {
            Some(Part::Text(text)) => *text += &node.piece.text,
            _ => self.parts.push(Part::Text(node.piece.text.clone())),
        }
    }

    /// A button or a field sits in its line, beside its label.
    fn is_lone_control(&self, id: Id) -> bool {
        matches!(self.document[id].tag(), "input" | "button" | "select" | "textarea")
    }

    /// An empty label indents without a line of its own.
    fn label(&self, id: Id) -> Option<&'static str> {
        let node = &self.document[id];
        Some(match (node.piece.region, node.tag()) {
            (Some(Region::Header), _) => "header",
            (Some(Region::Nav), _) => "nav",
            (Some(Region::Aside), _) => "aside",
            (Some(Region::Footer), _) => "footer",
            (Some(Region::Dialog), _) => "dialog",
            (Some(Region::Popup), _) => "popup",
            (_, "form") => "form",
            (_, "iframe" | "frame") => "frame",
            (_, "ul" | "ol") if self.document[node.parent].tag() == "li" => "",
            _ => return None,
        })
    }

    fn is_card(&self, id: Id) -> bool {
        let (document, node) = (self.document, &self.document[id]);
        let is_twin = |other: Id| {
            let other = document.nodes.get(other).filter(|other| other.parent == node.parent);
            other.is_some_and(|other| other.tag() == node.tag() && other.piece.class == node.piece.class)
        };
        let earlier =
            || std::iter::once(id - 1).chain(document.ancestors(id - 1)).take_while(|&it| it != node.parent).last();
        let scale = match node.tag() {
            "tr" => 5,
            "li" | "article" | "dl" => 1,
            _ if node.is_block()
                && node.piece.class.is_some()
                && (is_twin(node.end) || earlier().is_some_and(is_twin)) =>
            {
                1
            }
            _ => return false,
        };
        let holds_lines = |inner: Id| {
            let inner = &document[inner];
            matches!(inner.tag(), "table" | "li" | "tr" | "h1")
                || matches!(inner.piece.region, Some(Region::Dialog | Region::Popup))
        };
        node.weight <= scale * CARD_BYTES
            && document
                .within(id)
                .filter(|&inner| document.element(inner).is_some())
                .nth(scale * CARD_ELEMENTS)
                .is_none()
            && !document.within(id).skip(1).any(holds_lines)
    }

    fn edge(&mut self, id: Id) {
        if self.card.is_none() {
            return self.end_line();
        }
        // An empty cell keeps its column.
        let is_empty_cell = matches!(self.document[id].tag(), "td" | "th") && self.document[id].end == id + 1;
        if is_empty_cell && !matches!(self.parts.last(), Some(Part::Text(text)) if text == "-") {
            self.parts.extend([Part::Bar, Part::Text("-".into())]);
        } else {
            self.parts.push(Part::Bar);
        }
    }

    fn blank(&self) -> Line {
        let Line { region, on_screen, .. } = self.line;
        Line { indent: self.groups.len().min(DEEPEST_INDENT), region, on_screen, ..Line::default() }
    }

    fn end_line(&mut self) {
        let mut parts = std::mem::take(&mut self.parts);
        drop_labels(&mut parts);
        if let Some(Part::Control(first)) = parts.iter().find(|part| !matches!(part, Part::Bar)) {
            let is_its_label =
                |last: &mut Line| last.refs.is_empty() && last.kind == LineKind::Plain && labels(&last.text, first);
            self.lines.pop_if(is_its_label);
        }
        let mut line = Line { kind: std::mem::take(&mut self.line.kind), ..self.blank() };
        let mut gap = "";
        for part in parts {
            let (words, control) = match part {
                Part::Bar => {
                    gap = " | ";
                    continue;
                }
                Part::Text(text) => (control::disarm(&text), None),
                Part::Control(element) => (control::describe(element), Some(element)),
            };
            let mut rest = words.trim();
            while !rest.is_empty() {
                let cut = if control.is_some() {
                    rest.len()
                } else {
                    break_at(rest, LINE_BYTES.saturating_sub(line.text.len()))
                };
                if !line.text.is_empty() && line.text.len() + cut > LINE_BYTES {
                    self.lines.push(std::mem::replace(&mut line, self.blank()));
                }
                match line.kind {
                    LineKind::Heading(level) if line.text.is_empty() => line.text = "#".repeat(level.min(6)) + " ",
                    _ if line.text.is_empty() || gap.is_empty() && rest.starts_with(['.', ',', ';', ':', ')']) => {}
                    _ => line.text += if gap.is_empty() { " " } else { gap },
                }
                line.text += &rest[..cut];
                (rest, gap) = (rest[cut..].trim_start(), "");
            }
            line.refs.extend(control.map(|element| element.id));
            if control.is_some_and(is_field) {
                line.kind = LineKind::Field;
            }
        }
        self.lines.extend((!line.text.is_empty()).then_some(line));
    }
}

fn is_field(element: &Element) -> bool {
    element.input != InputKind::None || matches!(element.role, Role::Select | Role::Combobox)
}

/// Whether a text only repeats the name of the field beside it.
fn labels(words: &str, element: &Element) -> bool {
    let bare = |words: &str| words.trim_matches([' ', ':', '*']).to_owned();
    (is_field(element) || element.role.is_toggle()) && bare(words) == bare(&element.name)
}

fn drop_labels(parts: &mut [Part]) {
    let telling: Vec<usize> = (0..parts.len())
        .filter(|&at| !matches!(&parts[at], Part::Bar) && !matches!(&parts[at], Part::Text(it) if !text::has_words(it)))
        .collect();
    for pair in telling.windows(2) {
        match (&parts[pair[0]], &parts[pair[1]]) {
            (Part::Text(words), Part::Control(field)) if labels(words, field) => {
                parts[pair[0]] = Part::Text(String::new())
            }
            (Part::Control(field), Part::Text(words)) if labels(words, field) => {
                parts[pair[1]] = Part::Text(String::new())
            }
            _ => {}
        }
    }
}

/// How much of a text goes next: what fits in the line's `room` up to a space, or else what fits on a new line.
fn break_at(text: &str, room: usize) -> usize {
    let within = |bytes| {
        let most = text.floor_char_boundary(bytes);
        if most == text.len() { Some(most) } else { text[..most].rfind(' ') }
    };
    within(room).or_else(|| within(LINE_BYTES)).unwrap_or(text.floor_char_boundary(LINE_BYTES))
}
