//! The module's one export, and what it remembers between calls.

mod act;
mod classify;
mod conceal;
mod content;
mod context;
mod describe;
mod dom;
mod forms;
mod glimpse;
mod hit;
mod hover;
mod layout;
mod markup;
mod mirror;
mod name;
mod notices;
mod observe;
mod scroll;
mod still;
mod tree;

use std::collections::HashMap;

use js_sys::{Array, Map, WeakMap, WeakSet};
use katai_core::{Ref, Snapshot, laya};
use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::{Element, ScrollLogicalPosition};

use self::markup::Attr;
use self::still::Conditions;
use self::tree::Tree;
use crate::wire::{Aim, Observation, Request, Survey};

/// One document, as one session knows it.
#[wasm_bindgen]
#[derive(Default)]
pub struct Page {
    refs: Refs,
    /// The nodes that have listeners, by the browser's ids.
    listening: HashMap<u32, Element>,
    mirror: mirror::Mirror,
    sheets: hover::Sheets,
    /// The last observation's tree, until anything else is asked of the module.
    kept: Option<(Tree, Conditions)>,
    /// The last observation's elements that were on screen.
    on_screen: Snapshot,
    scrollers: Vec<Element>,
    looked_into: WeakSet,
    passwords: WeakSet,
}

#[derive(Default)]
struct Refs {
    given: WeakMap,
    /// The elements that the host has heard of since the last observation began.
    listed: Vec<(Ref, Element)>,
    next: u32,
}

impl Refs {
    fn list(&mut self, element: &Element) -> Ref {
        let id = Ref(self.given.get(element).as_f64().map_or_else(
            || {
                self.given.set(element, &self.next.into());
                self.next += 1;
                self.next - 1
            },
            |id| id as u32,
        ));
        self.listed.push((id, element.clone()));
        id
    }

    fn forget_listed(&mut self) {
        self.listed.clear();
    }

    fn find(&self, id: Ref) -> Option<Element> {
        let (_, element) = self.listed.iter().find(|(listed, _)| *listed == id)?;
        element.is_connected().then(|| element.clone())
    }
}

fn json(value: impl Serialize) -> Result<String, JsError> {
    serde_json::to_string(&value).map_err(JsError::from)
}

#[wasm_bindgen]
impl Page {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// The `Glimpse` of another document.
    pub fn glimpse(&self, document: &web_sys::Node) -> Result<String, JsError> {
        json(glimpse::read(document))
    }

    /// Answers a [`Request`].
    pub fn call(&mut self, request: &str, nodes: &Array) -> Result<String, JsError> {
        let kept = self.kept.take();
        let find = |id| self.refs.find(id);
        match serde_json::from_str(request)? {
            Request::Observe(survey) => {
                let listeners = self.take_in(&survey, nodes);
                let holds = |(tree, then): &(Tree, Conditions)| {
                    nodes.length() == 0
                        && self.mirror.change_count() == 0
                        && Conditions::of(tree, &survey).as_ref() == Some(then)
                };
                let Some(tree) = kept.filter(holds).map(|(tree, _)| tree).or_else(|| self.capture(listeners)) else {
                    return json(Observation { next_ref: self.refs.next, ..Observation::default() });
                };
                let observation = self.observe(&tree);
                self.kept = Conditions::of(&tree, &survey).map(|conditions| (tree, conditions));
                json(observation)
            }
            Request::Aim { target, attempt } => {
                json(find(target).map_or(Aim::Gone, |target| act::aim(&mut self.refs, &target, attempt)))
            }
            Request::AimThrough { frame, point } => {
                json(find(frame).map_or(Aim::Gone, |frame| act::aim_through(&mut self.refs, &frame, point)))
            }
            Request::Focus { target, exactly } => json(find(target).and_then(|target| act::focus(&target, exactly))),
            Request::SetValue { target, value } => {
                json(find(target).is_some_and(|field| act::set_value(&field, &value)))
            }
            Request::Select { target, label } => json(find(target).is_some_and(|field| act::select(&field, &label))),
            Request::SliderValue(target) => json(find(target).and_then(|slider| Attr::ValueNow.read(&slider))),
            Request::ScrollTo(target) => {
                json(find(target).map(|target| scroll::to_top(&hit::surface(&target))).is_some())
            }
            Request::Centre(target) => {
                let centre = |target| scroll::into_view(&hit::surface(&target), ScrollLogicalPosition::Center);
                json(find(target).map(centre).is_some())
            }
            Request::Scroll { down, within } => {
                let around = within.and_then(find).into_iter().flat_map(|target| dom::lineage(&target));
                json(scroll::step(around.chain(self.scrollers.iter().cloned()), down))
            }
            Request::OptionLines(format) => json(laya::option_lines(&self.on_screen, format)),
            Request::Content { detailed } => json(self.content(detailed)),
            Request::Locate { text, id } => json(self.locate(&text, id)),
            Request::Text => json(self.capture(Map::new()).map(|tree| tree.shown_text()).unwrap_or_default()),
        }
    }

    /// A listed element itself, for what only the browser can do with it.
    pub fn node(&self, id: u32) -> Option<Element> {
        self.refs.find(Ref(id))
    }
}

impl Page {
    fn capture(&mut self, listeners: Map) -> Option<Tree> {
        Tree::capture(&mut self.mirror, listeners, &mut self.sheets)
    }

    /// Returns a map from each listening element to what it listens for.
    fn take_in(&mut self, survey: &Survey, nodes: &Array) -> Map {
        self.refs.next = self.refs.next.max(survey.next_ref);
        let mut sent = survey.sent.iter().copied();
        for node in nodes.iter().map(Element::unchecked_from_js) {
            dom::note_roots_of(&node);
            self.listening.extend(sent.next().map(|id| (id, node)));
        }
        let listeners = Map::new();
        let mut earlier = std::mem::take(&mut self.listening);
        for &(id, listens) in &survey.listeners {
            if let Some(element) = earlier.remove(&id) {
                listeners.set(&element, &listens.bits().into());
                self.listening.insert(id, element);
            }
        }
        listeners
    }
}
