//! One walk of the flat tree, which joins the mirror's markup to the page's present style in an array. Every later pass
//! reads the array, and asks the DOM only about the few nodes that it lists.

use std::cell::OnceCell;
use std::ops::{Deref, Range};
use std::rc::Rc;

use js_sys::Map;
use katai_core::Rect;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Element, HtmlSlotElement};

use super::dom;
use super::hover::{HoverRules, Sheets};
use super::markup::{Attr, Tag};
use super::mirror::{Mirror, Source};
use crate::text;
use crate::wire::Listens;

/// The walk stops at this many nodes and at this depth.
const NODE_LIMIT: usize = 600_000;
const DEPTH_LIMIT: usize = 300;

/// A node's place in document order. The root is 0, and its own parent.
pub type Id = usize;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Flags(u16);

bitflags::bitflags! {
    impl Flags: u16 {
        /// It is not shown, and its descendants were not copied.
        const HIDDEN = 1;
        /// A style sheet shows it, or an ancestor, on hover.
        const ON_HOVER = 1 << 1;
        /// It or an ancestor has no box or is invisible until then.
        const UNRENDERED = 1 << 2;
        const TRANSPARENT = 1 << 3;
        const POINTER = 1 << 4;
        const IN_CODE = 1 << 5;
        /// It is or sits in a link or button, where nothing needs to be told apart.
        const IN_CONTROL = 1 << 6;
        const INERT = 1 << 7;
        /// It gets a pointer cursor on hover.
        const HOVER_POINTER = 1 << 8;
        const SHADOW_HOST = 1 << 9;
    }
}

const INHERITED: Flags = Flags::all().difference(Flags::HIDDEN.union(Flags::HOVER_POINTER).union(Flags::SHADOW_HOST));

pub struct Node {
    source: Rc<Source>,
    pub parent: Id,
    /// The first node after its descendants.
    pub end: Id,
    /// Its part of [`Tree::text`].
    pub span: Range<usize>,
    pub flags: Flags,
    pub listens: Listens,
    /// Its box, once that has been measured.
    pub rect: OnceCell<Rect>,
}

impl Deref for Node {
    type Target = Source;

    fn deref(&self) -> &Source {
        &self.source
    }
}

impl Node {
    pub fn is(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }
}

#[derive(Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    /// All the text that is shown, spaces collapsed, with a line break at each block's edges.
    pub text: String,
    /// The elements that clip their content, with their boxes, in document order.
    pub panes: Vec<(Id, Rect)>,
}

impl std::ops::Index<Id> for Tree {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Tree {
    /// `listeners` maps elements to the bits of [`Listens`].
    pub fn capture(mirror: &mut Mirror, listeners: Map, sheets: &mut Sheets) -> Option<Self> {
        let root = mirror.root()?;
        let mut walk = Walk {
            tree: Self::default(),
            any_listeners: listeners.size() > 0,
            listeners,
            sheets,
            rules: HoverRules::default(),
            mirror,
            seams: Vec::new(),
        };
        walk.enter_scope(&dom::document());
        walk.element(root, 0, Flags::empty(), 0);
        Some(walk.tree)
    }

    pub fn text_of(&self, id: Id) -> &str {
        self.text[self[id].span.clone()].trim_ascii()
    }

    /// The page's text without what shows only on hover.
    pub fn shown_text(&self) -> String {
        let mut text = String::new();
        let mut copied = 0;
        for node in self.nodes.iter().filter(|node| node.tag == Tag::Text && node.is(Flags::ON_HOVER)) {
            text += &self.text[copied..node.span.start];
            copied = node.span.end;
        }
        text + &self.text[copied..]
    }

    pub fn contains(&self, outer: Id, inner: Id) -> bool {
        (outer..self[outer].end).contains(&inner)
    }

    /// Nearest first, without `id` itself.
    pub fn ancestors(&self, id: Id) -> impl Iterator<Item = Id> {
        self.lineage(id).skip(1)
    }

    pub fn lineage(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| (id > 0).then(|| self[id].parent))
    }

    pub fn descendants(&self, id: Id) -> Range<Id> {
        id + 1..self[id].end
    }

    /// The child elements that are shown.
    pub fn children(&self, id: Id) -> impl Iterator<Item = Id> {
        let end = self[id].end;
        let inside = move |child: Id| (child < end).then_some(child);
        std::iter::successors(inside(id + 1), move |&child| inside(self[child].end))
            .filter(|&child| self[child].tag != Tag::Text && !self[child].is(Flags::HIDDEN))
    }
}

struct Walk<'a> {
    tree: Tree,
    listeners: Map,
    any_listeners: bool,
    sheets: &'a mut Sheets,
    /// Those of the document or shadow root being walked.
    rules: HoverRules,
    mirror: &'a mut Mirror,
    /// Inline elements entered or left since the last text. Their style is read only if it decides on a space.
    seams: Vec<Id>,
}

/// Marks, among the listener bits, an element that gets a pointer cursor on hover.
const HOVER_POINTER_BIT: u8 = 1 << 7;

impl Walk<'_> {
    /// Returns the rules of the scope that was left.
    fn enter_scope(&mut self, scope: &web_sys::Node) -> HoverRules {
        let rules = self.sheets.rules_of(scope);
        if !rules.pointer.is_empty() {
            for element in dom::select(scope, &rules.pointer) {
                self.listeners.set(&element, &JsValue::from(self.marks(&element) | HOVER_POINTER_BIT));
                self.any_listeners = true;
            }
        }
        std::mem::replace(&mut self.rules, rules)
    }

    fn marks(&self, element: &Element) -> u8 {
        if self.any_listeners { self.listeners.get(element).as_f64().unwrap_or(0.) as u8 } else { 0 }
    }

    fn node(&mut self, source: Rc<Source>, parent: Id, flags: Flags, depth: usize) {
        match source.tag {
            _ if self.tree.nodes.len() >= NODE_LIMIT => {}
            Tag::Text => self.text(source, parent, flags),
            _ if depth < DEPTH_LIMIT => self.element(source, parent, flags, depth),
            _ => {}
        }
    }

    fn push(&mut self, source: Rc<Source>, parent: Id, flags: Flags, start: usize) -> Id {
        let (id, span) = (self.tree.nodes.len(), start..self.tree.text.len());
        self.tree.nodes.push(Node {
            source,
            parent,
            end: id + 1,
            span,
            flags,
            listens: Listens::empty(),
            rect: OnceCell::new(),
        });
        id
    }

    fn text(&mut self, source: Rc<Source>, parent: Id, flags: Flags) {
        let data = &source.data;
        let joins = |c: char| !c.is_whitespace() && !"<>()[]{}&:;,.'\"_-/".contains(c);
        if !flags.contains(Flags::IN_CODE) && data.starts_with(joins) && self.tree.text.ends_with(joins) {
            let is_box = |&seam: &Id| !matches!(&*dom::style(&self.tree[seam].dom).display(), "inline" | "contents");
            if self.seams.iter().any(is_box) {
                self.tree.text.push(' ');
            }
        }
        self.seams.clear();
        let start = self.tree.text.len();
        text::push_collapsed(&mut self.tree.text, data);
        if !self.tree.text[start..].trim_ascii().is_empty() {
            self.push(source, parent, flags, start);
        }
    }

    fn edge(&mut self, id: Id) {
        if self.tree[id].tag.is_inline() {
            self.seams.push(id);
        } else if !self.tree.text.ends_with('\n') {
            self.tree.text.push('\n');
        }
    }

    fn element(&mut self, source: Rc<Source>, parent: Id, inherited: Flags, depth: usize) {
        let tag = source.tag;
        // Bare text-level markup is never what a style hides or makes clickable, and there is a lot of it.
        let is_plain = matches!(tag, Tag::Inline | Tag::Code) && !source.has_attributes;
        let mut flags = if is_plain { inherited } else { self.visibility(&source.dom, tag, inherited) };
        let marks = self.marks(&source.dom);
        flags.set(Flags::HOVER_POINTER, marks & HOVER_POINTER_BIT != 0);
        flags |= if matches!(tag, Tag::Code | Tag::Pre) { Flags::IN_CODE } else { Flags::empty() };
        flags |= if source.has(Attr::Inert) { Flags::INERT } else { Flags::empty() };
        let id = self.push(source, parent, flags, self.tree.text.len());
        self.tree.nodes[id].listens = Listens::from_bits_truncate(marks);
        if !is_plain && !flags.contains(Flags::HIDDEN) {
            self.read_style(id);
        }
        if self.tree[id].is(Flags::HIDDEN) {
            return;
        }
        self.edge(id);
        let start = self.tree.text.len();
        if !matches!(tag, Tag::Input | Tag::Select | Tag::TextArea | Tag::Image | Tag::Frame | Tag::Break) {
            self.children(id, depth + 1);
        }
        let (end, text_end) = (self.tree.nodes.len(), self.tree.text.len());
        let node = &mut self.tree.nodes[id];
        (node.end, node.span) = (end, start..text_end);
        self.edge(id);
    }

    fn children(&mut self, id: Id, depth: usize) {
        let (source, flags) = (self.tree[id].source.clone(), self.tree[id].flags & INHERITED);
        let slot = (source.tag == Tag::Slot).then(|| source.dom.dyn_ref::<HtmlSlotElement>()).flatten();
        let assigned = slot.map(HtmlSlotElement::assigned_nodes).filter(|assigned| assigned.length() > 0);
        let can_host = !matches!(source.tag, Tag::A | Tag::Code | Tag::Inline | Tag::Li | Tag::Td);
        let shadow = can_host.then(|| dom::shadow_root(&source.dom)).flatten();
        let children: Vec<_> = match (assigned, &shadow) {
            (Some(assigned), _) => assigned.iter().filter_map(|node| self.mirror.copy(node.unchecked_into())).collect(),
            (None, Some(root)) => dom::child_nodes(root).filter_map(|node| self.mirror.copy(node)).collect(),
            (None, None) => self.mirror.children(&source),
        };
        let outer_rules = shadow.map(|root| {
            self.tree.nodes[id].flags |= Flags::SHADOW_HOST;
            self.enter_scope(&root)
        });
        // A closed `<details>` hides bare text too, though that is never asked whether it is shown.
        let is_shut = source.tag == Tag::Details && !source.has(Attr::Open);
        for child in children {
            if !is_shut || !matches!(child.tag, Tag::Text | Tag::Inline | Tag::Code) {
                self.node(child, id, flags, depth);
            }
        }
        if let Some(rules) = outer_rules {
            self.rules = rules;
        }
    }

    fn visibility(&self, element: &Element, tag: Tag, inherited: Flags) -> Flags {
        let unrendered = inherited.contains(Flags::UNRENDERED);
        let seen = if inherited.contains(Flags::TRANSPARENT) { dom::is_rendered } else { dom::is_visible };
        if tag == Tag::Body || !unrendered && seen(element) {
            return inherited;
        }
        let style = dom::style(element);
        let on_hover = |selectors: &str| {
            let shows = dom::matches(element, selectors) && !element.has_attribute("hidden");
            inherited | if shows { Flags::ON_HOVER | Flags::UNRENDERED } else { Flags::HIDDEN }
        };
        match &*style.display() {
            "none" => on_hover(&self.rules.display),
            _ if unrendered => inherited,
            _ if style.visibility() != "visible" => on_hover(&self.rules.visibility),
            "contents" => inherited,
            _ if !dom::is_rendered(element) => inherited | Flags::HIDDEN,
            // A transparent field lies over its styled likeness.
            _ if tag.is_field() => inherited | Flags::TRANSPARENT,
            _ if dom::matches(element, &self.rules.opacity) => inherited | Flags::ON_HOVER | Flags::TRANSPARENT,
            // A faded-out menu floats or ignores the pointer. Content that fades in when scrolled to does neither.
            _ if style.pointer_events() == "none" || dom::floats(element) => inherited | Flags::HIDDEN,
            _ => inherited | Flags::TRANSPARENT,
        }
    }

    fn read_style(&mut self, id: Id) {
        let node = &mut self.tree.nodes[id];
        if node.tag == Tag::Button || node.tag == Tag::A && node.has(Attr::Href) {
            node.flags |= Flags::IN_CONTROL;
        }
        if node.is(Flags::IN_CONTROL | Flags::IN_CODE) || matches!(node.tag, Tag::Break | Tag::Body) {
            return;
        }
        let style = dom::style(&node.dom);
        node.flags.set(Flags::POINTER, style.cursor() == "pointer");
        if !node.tag.is_container() || node.is(Flags::UNRENDERED) || style.overflow_y() == "visible" {
            return;
        }
        let rect = dom::rect(&node.dom);
        if !dom::is_speck(rect) {
            return self.tree.panes.push((id, rect));
        }
        let escapes = |child: Element| match &*dom::style(&child).position() {
            "fixed" => true,
            "absolute" => style.position() == "static",
            _ => false,
        };
        let mut children = std::iter::successors(node.dom.first_element_child(), Element::next_element_sibling);
        if !children.any(escapes) && !matches!(&*style.display(), "contents" | "inline") {
            node.flags |= Flags::HIDDEN;
        }
    }
}
