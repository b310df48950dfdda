//! The document's markup, kept between observations and read again only where it has changed.
//!
//! Mutation records tell every change to markup, so this copy is exact.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use js_sys::{Array, Map, WeakSet};
use wasm_bindgen::prelude::*;
use web_sys::{Element, MutationObserver, MutationObserverInit, MutationRecord};

use super::dom;
use super::markup::{Aria, Attr, Tag};
use crate::clues::Clues;

/// After this many changes between two observations, the document is no longer watched and is copied afresh.
const CHANGE_LIMIT: u32 = 2000;

/// One node's markup.
pub struct Source {
    /// For `Tag::Text`, really a text node or a whole `<pre>`.
    pub dom: Element,
    pub tag: Tag,
    pub aria: Aria,
    pub clues: Clues,
    /// Equal for elements with the same first class.
    pub class: u32,
    pub has_attributes: bool,
    /// A text node's own text.
    pub data: String,
    attributes: u64,
    /// The values that have been asked for.
    values: RefCell<Vec<(Attr, Option<String>)>>,
    /// `None` until they are first wanted.
    children: Cell<Option<Vec<Rc<Source>>>>,
}

impl Source {
    fn new(dom: Element, tag: Tag, data: String) -> Self {
        Self {
            dom,
            tag,
            aria: Aria::None,
            clues: Clues::empty(),
            class: 0,
            has_attributes: false,
            data,
            attributes: 0,
            values: RefCell::default(),
            children: Cell::default(),
        }
    }

    pub fn has(&self, attribute: Attr) -> bool {
        self.attributes & attribute.bit() != 0
    }

    /// An attribute's value, unless it is missing or blank.
    pub fn get(&self, attribute: Attr) -> Option<String> {
        if !self.has(attribute) {
            return None;
        }
        let mut values = self.values.borrow_mut();
        let index = values.iter().position(|(known, _)| *known == attribute).unwrap_or_else(|| {
            values.push((attribute, attribute.read(&self.dom).filter(|value| !value.trim().is_empty())));
            values.len() - 1
        });
        values[index].1.clone()
    }

    pub fn says(&self, attribute: Attr, value: &str) -> bool {
        self.get(attribute).is_some_and(|found| found.eq_ignore_ascii_case(value))
    }

    /// Whether an ARIA state is there with any value but "false".
    pub fn affirms(&self, attribute: Attr) -> bool {
        self.get(attribute).is_some_and(|value| value != "false")
    }
}

#[derive(Default)]
struct Changes {
    /// The elements whose attributes, children or text have changed since they were copied.
    stale: WeakSet,
    /// Those that have been put in. They may have changed unwatched, so nothing under them is kept.
    added: WeakSet,
    count: Cell<u32>,
}

impl Changes {
    fn note(&self, records: Array, observer: &MutationObserver) {
        self.count.set(self.count.get().saturating_add(records.length()));
        if self.count.get() > CHANGE_LIMIT {
            return observer.disconnect();
        }
        for record in records.iter().map(MutationRecord::unchecked_from_js) {
            dom::elements(record.added_nodes()).for_each(|node| drop(self.added.add(&node)));
            // `instanceof` fails for a frame's element that was first reached from its parent page.
            let element = record.target().and_then(|node| match node.node_type() {
                web_sys::Node::ELEMENT_NODE => Some(node.unchecked_into()),
                _ => node.parent_element(),
            });
            // A listing is copied as one text.
            let listing = |inner: &Element| inner.parent_element()?.closest("pre").ok()?;
            std::iter::successors(element, listing).for_each(|element| drop(self.stale.add(&element)));
        }
    }
}

pub struct Mirror {
    root: Option<Rc<Source>>,
    changes: Rc<Changes>,
    observer: MutationObserver,
    classes: HashMap<String, (Clues, u32)>,
}

impl Default for Mirror {
    fn default() -> Self {
        let changes = Rc::<Changes>::default();
        let noted = changes.clone();
        let callback = Closure::<dyn Fn(Array, MutationObserver)>::new(move |records, observer| {
            noted.note(records, &observer);
        });
        let observer = MutationObserver::new(callback.into_js_value().unchecked_ref()).unwrap_throw();
        Self { root: None, changes, observer, classes: HashMap::new() }
    }
}

impl Mirror {
    /// How many changes there have been since the last call of `root`.
    pub fn change_count(&self) -> u32 {
        self.changes.note(self.observer.take_records(), &self.observer);
        self.changes.count.get()
    }

    pub fn root(&mut self) -> Option<Rc<Source>> {
        let is_whole = self.change_count() <= CHANGE_LIMIT;
        self.changes.count.set(0);
        let (document, everything) = (dom::document(), MutationObserverInit::new());
        everything.set_subtree(true);
        everything.set_child_list(true);
        everything.set_attributes(true);
        everything.set_character_data(true);
        self.observer.observe_with_options(&document, &everything).ok()?;
        self.classes.clear();
        let element = document.document_element()?;
        let kept =
            self.root.take().filter(|root| is_whole && root.dom == element && !self.changes.added.delete(&element));
        self.root = kept.map(|root| self.refresh(root)).or_else(|| self.copy(element.into()));
        self.root.clone()
    }

    /// An element's children as they are now.
    pub fn children(&mut self, parent: &Source) -> Vec<Rc<Source>> {
        let children = match parent.children.take() {
            Some(kept) => kept.into_iter().map(|child| self.refresh(child)).collect(),
            None => self.copy_children(parent, Vec::new()),
        };
        parent.children.set(Some(children.clone()));
        children
    }

    /// A copy that is not kept, for what is in or slotted into a shadow root, where changes are not watched.
    /// `None` for a node that shows nothing.
    pub fn copy(&mut self, node: web_sys::Node) -> Option<Rc<Source>> {
        let source = match node.node_type() {
            web_sys::Node::TEXT_NODE => {
                let data = node.unchecked_ref::<web_sys::CharacterData>().data();
                Source::new(node.unchecked_into(), Tag::Text, data)
            }
            web_sys::Node::ELEMENT_NODE => {
                let element: Element = node.unchecked_into();
                let tag = Tag::named(&element.local_name())?;
                self.copy_element(element, tag)
            }
            _ => return None,
        };
        Some(Rc::new(source))
    }

    fn refresh(&mut self, kept: Rc<Source>) -> Rc<Source> {
        if kept.tag == Tag::Text || !self.changes.stale.delete(&kept.dom) {
            return kept;
        }
        let source = self.copy_element(kept.dom.clone(), kept.tag);
        source.children.set(kept.children.take().map(|earlier| self.copy_children(&source, earlier)));
        Rc::new(source)
    }

    /// Of the `earlier` children, the elements that have stayed in place are kept.
    fn copy_children(&mut self, parent: &Source, earlier: Vec<Rc<Source>>) -> Vec<Rc<Source>> {
        // Highlighted source code is most of the nodes of a manual, and is only text.
        if parent.tag == Tag::Pre && dom::select(&parent.dom, "a, button, input, [class*=copy]").next().is_none() {
            let code = parent.dom.text_content().unwrap_or_default();
            return vec![Rc::new(Source::new(parent.dom.clone(), Tag::Text, code))];
        }
        let places = (!earlier.is_empty()).then(Map::new);
        for (index, child) in earlier.iter().enumerate().filter(|(_, child)| child.tag != Tag::Text) {
            places.iter().for_each(|places| drop(places.set(&child.dom, &(index as u32).into())));
        }
        let child = |node: web_sys::Node| {
            let place = places.as_ref().filter(|_| !self.changes.added.delete(&node));
            let kept = place.and_then(|places| places.get(&node).as_f64()).map(|index| earlier[index as usize].clone());
            kept.or_else(|| self.copy(node))
        };
        dom::child_nodes(&parent.dom).filter_map(child).collect()
    }

    fn copy_element(&mut self, element: Element, tag: Tag) -> Source {
        let mut source = Source::new(element, tag, String::new());
        source.has_attributes = source.dom.has_attributes();
        if !source.has_attributes {
            return source;
        }
        let names = String::from(source.dom.get_attribute_names().join(" "));
        source.attributes = names.split(' ').filter_map(Attr::named).fold(0, |bits, attribute| bits | attribute.bit());
        source.aria = source.get(Attr::Role).map_or(Aria::None, |role| Aria::named(&role));
        if tag == Tag::Body {
            return source;
        }
        let class = source.has(Attr::Class).then(|| Attr::Class.read(&source.dom)).flatten();
        if let Some(class) = class.filter(|class| !class.trim().is_empty()) {
            (source.clues, source.class) = *self.classes.entry(class).or_insert_with_key(|class| {
                let first = class.split_ascii_whitespace().next().unwrap_or_default().bytes();
                (Clues::of(class), first.fold(1u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into())))
            });
        }
        // The ids of headings and sections are made from their words.
        if matches!(tag, Tag::Div | Tag::List | Tag::Form | Tag::Paragraph | Tag::Span | Tag::Table | Tag::Td) {
            source.clues |= source.get(Attr::Id).map_or(Clues::empty(), |id| Clues::of(&id) - Clues::SELECTED);
        }
        source
    }
}
