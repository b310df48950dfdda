//! Records an episode as it is played, and turns it into snapshots afterwards.
//!
//! Pages are rendered only at the end. A skill can therefore add the control that it needs to the current page or to the
//! site's menus, and it will have been there all along.

use std::collections::HashSet;

use katai_core::{Action, Element, Form, InputKind, Notice, Operation, Ref, Region, Role, Snapshot, State, Viewport};

use crate::episode::Turn;

const REFS_PER_DOCUMENT: u32 = 10_000;

/// Names a node of the stage. Actions hold it in place of a ref until they are rendered.
pub type Id = Ref;

#[derive(Clone, Default)]
pub struct Item {
    pub element: Element,
    /// A number that the row's items share, and its text.
    pub row: Option<(u32, String)>,
    pub section: String,
    /// Left out if it turns out to mean the same as something that the goal needs.
    pub filler: bool,
}

impl Item {
    pub fn new(role: Role, name: impl Into<String>) -> Self {
        let input = if matches!(role, Role::Textbox | Role::Searchbox) { InputKind::Text } else { InputKind::None };
        Self { element: Element { role, name: name.into(), input, ..Element::default() }, ..Self::default() }
    }

    pub fn edit(mut self, change: impl FnOnce(&mut Element)) -> Self {
        change(&mut self.element);
        self
    }

    pub fn state(self, state: State) -> Self {
        self.when(true, state)
    }

    pub fn when(self, holds: bool, state: State) -> Self {
        self.edit(|element| element.state.set(state, holds))
    }

    pub fn region(self, region: Region) -> Self {
        self.edit(|element| element.region = region)
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        self.edit(|element| element.hint = hint.into())
    }

    pub fn href(self, href: impl Into<String>) -> Self {
        self.edit(|element| element.href = href.into())
    }

    pub fn form(self, form: Option<u32>) -> Self {
        self.edit(|element| element.form = form)
    }

    pub fn row(self, row: &Option<(u32, String)>) -> Self {
        Self { row: row.clone(), ..self }
    }

    pub fn section(self, section: &str) -> Self {
        Self { section: section.to_owned(), ..self }
    }

    pub fn filler(self) -> Self {
        Self { filler: true, ..self }
    }
}

struct Node {
    /// `None` for what every page of the site has.
    page: Option<usize>,
    order: f32,
    /// What it is from each step on; `None` while hidden.
    versions: Vec<(usize, Option<Item>)>,
}

#[derive(Clone, Default)]
pub struct View {
    pub page: usize,
    pub document: u32,
    pub url: String,
    pub title: String,
    pub prose: String,
    pub status: u16,
    pub busy: bool,
    pub modal: bool,
    pub can_go_back: bool,
    pub notices: Vec<Notice>,
    pub focus: Option<Id>,
    pub scrolled_to: Option<Id>,
}

/// A view, its valueless fields and the step at which it was left.
pub type Bookmark = (View, Vec<Id>, usize);

struct Beat {
    view: View,
    taken: Action,
    right: Vec<Action>,
    valueless: Vec<Id>,
}

#[derive(Default)]
pub struct Stage {
    pub view: View,
    /// How many elements of the main region fit on screen.
    pub fold: usize,
    pub menus_last: bool,
    /// Links and buttons name their access keys.
    pub shortcuts: bool,
    /// Something on the site looks like a spinner and never goes.
    pub always_busy: bool,
    /// The site's menus outlive a change of page, as in a single-page app.
    pub keeps_menus: bool,
    /// The fields on the page for which the goal has no value.
    pub valueless: Vec<Id>,
    nodes: Vec<Node>,
    forms: Vec<Form>,
    beats: Vec<Beat>,
    reserved: HashSet<String>,
    pages: usize,
    rows: u32,
}

impl Stage {
    pub fn now(&self) -> usize {
        self.beats.len()
    }

    pub fn next_id(&self) -> Id {
        Ref(self.nodes.len() as u32)
    }

    pub fn page_count(&self) -> usize {
        self.pages
    }

    pub fn new_row(&mut self, text: impl Into<String>) -> Option<(u32, String)> {
        self.rows += 1;
        Some((self.rows, text.into()))
    }

    pub fn new_form(&mut self, searches: bool) -> Option<u32> {
        self.forms.push(Form { searches, posts: !searches, ..Form::default() });
        Some(self.forms.len() as u32 - 1)
    }

    pub fn reserve(&mut self, name: &str) {
        self.reserved.insert(name.to_lowercase());
    }

    /// Adds to the end of the current page, from its start.
    pub fn add(&mut self, item: Item) -> Id {
        self.add_to(Some(self.view.page), item)
    }

    pub fn add_to(&mut self, page: Option<usize>, item: Item) -> Id {
        self.nodes.push(Node { page, order: self.nodes.len() as f32, versions: vec![(0, Some(item))] });
        Ref(self.nodes.len() as u32 - 1)
    }

    /// Adds to the current page from now on.
    pub fn reveal(&mut self, item: Item) -> Id {
        let (id, now) = (self.add(item), self.now());
        self.node(id).versions[0].0 = now;
        id
    }

    pub fn reveal_after(&mut self, anchor: Id, item: Item) -> Id {
        let id = self.reveal(item);
        self.place_after(id, anchor);
        id
    }

    /// Adds to the anchor's row, for as long as the anchor has been there.
    pub fn add_beside(&mut self, anchor: Id, item: Item) -> Id {
        let id = self.add(item.row(&self.item(anchor).row));
        self.node(id).versions[0].0 = self.node(anchor).versions[0].0;
        self.place_after(id, anchor);
        id
    }

    fn place_after(&mut self, id: Id, anchor: Id) {
        self.node(id).order = self.node(anchor).order + 0.001;
    }

    /// Moves a node to a share of the way through those of its page and region.
    pub fn place_among_peers(&mut self, id: Id, share: f32) {
        let (page, region) = (self.node(id).page, self.item(id).element.region);
        let is_peer = |node: &&Node| {
            node.page == page && node.versions[0].1.as_ref().is_some_and(|item| item.element.region == region)
        };
        let peers: Vec<f32> = self.nodes.iter().filter(is_peer).map(|node| node.order).collect();
        self.node(id).order = peers[(share * peers.len() as f32) as usize] + 0.5;
    }

    pub fn item(&self, id: Id) -> &Item {
        self.nodes[id.0 as usize]
            .versions
            .iter()
            .rev()
            .find_map(|(_, item)| item.as_ref())
            .expect("a node starts with an item")
    }

    /// It stays on the page even if it was added as filler.
    pub fn keep(&mut self, id: Id) {
        self.node(id).versions.iter_mut().flat_map(|(_, item)| item).for_each(|item| item.filler = false);
    }

    pub fn is_sitewide(&self, id: Id) -> bool {
        self.nodes[id.0 as usize].page.is_none()
    }

    pub fn change(&mut self, id: Id, change: impl FnOnce(&mut Item)) {
        let (mut item, now) = (self.item(id).clone(), self.now());
        change(&mut item);
        self.node(id).versions.push((now, Some(item)));
    }

    pub fn set(&mut self, id: Id, state: State, holds: bool) {
        self.change(id, |item| item.element.state.set(state, holds));
    }

    pub fn set_value(&mut self, id: Id, value: &str) {
        self.change(id, |item| item.element.value = value.to_owned());
    }

    pub fn hide(&mut self, ids: impl IntoIterator<Item = Id>) {
        let now = self.now();
        ids.into_iter().for_each(|id| self.node(id).versions.push((now, None)));
    }

    /// Goes to a new, empty page.
    pub fn open(&mut self, url: String, title: String) {
        self.pages += 1;
        self.return_to(View { page: self.pages, url, title, status: 200, ..View::default() });
    }

    pub fn return_to(&mut self, view: View) {
        let now = self.now();
        self.view = View { document: self.view.document + 1, can_go_back: now > 0, focus: None, ..view };
        self.valueless.clear();
        for node in self.nodes.iter_mut().filter(|node| node.page.is_none() && node.versions.len() > 1) {
            node.versions.push((now, node.versions[0].1.clone()));
        }
    }

    /// Goes back to a page as it was left, with what was typed into it.
    pub fn return_from_detour(&mut self, (view, valueless, left_at): Bookmark) {
        self.return_to(view);
        self.valueless = valueless;
        let now = self.now();
        for node in self.nodes.iter_mut().filter(|node| node.page.is_none() && node.versions.len() > 1) {
            let then = node.versions.iter().rfind(|(from, _)| *from <= left_at).and_then(|(_, item)| item.clone());
            node.versions.push((now, then));
        }
    }

    pub fn bookmark(&self) -> Bookmark {
        (self.view.clone(), self.valueless.clone(), self.now())
    }

    /// Takes one step. Any of `right` would have been correct; `taken` may be a mistake.
    pub fn step(&mut self, right: Vec<Action>, taken: Action) {
        for target in right.iter().filter_map(|action| action.target) {
            self.reserve(&self.item(target).element.name.clone());
        }
        self.beats.push(Beat {
            view: self.view.clone(),
            taken: taken.clone(),
            right,
            valueless: self.valueless.clone(),
        });
        let Some(target) = taken.target else { return };
        self.keep(target);
        if self.item(target).element.role.is_control() && taken.operation != Operation::Hover {
            self.view.focus = Some(target);
        }
        let flow = self.visible(&self.view, self.now());
        let main = Self::main_flow(&flow);
        let window = self.window(&self.view, &main);
        if taken.operation == Operation::ScrollTo
            || main.iter().position(|id| *id == target).is_some_and(|at| !window.contains(&at))
        {
            self.view.scrolled_to = Some(target);
        }
    }

    pub fn typed_texts(&self) -> impl Iterator<Item = &str> {
        self.beats.iter().filter(|beat| beat.taken.operation.types()).filter_map(|beat| beat.taken.text.as_deref())
    }

    /// What is on the page now.
    pub fn present(&self) -> Vec<(Id, &Item)> {
        self.visible(&self.view, self.now())
    }

    pub fn render(&self) -> Vec<Turn> {
        let turn = |(time, beat): (usize, &Beat)| {
            let resolve = |action: &Action| Action {
                target: action.target.map(|id| self.reference(&beat.view, id)),
                ..action.clone()
            };
            Turn {
                snapshot: self.snapshot(&beat.view, time),
                taken: resolve(&beat.taken),
                right: beat.right.iter().map(resolve).collect(),
                valueless: beat.valueless.iter().map(|&id| self.reference(&beat.view, id)).collect(),
                error: None,
                glimpses: Vec::new(),
            }
        };
        self.beats.iter().enumerate().map(turn).collect()
    }

    fn node(&mut self, id: Id) -> &mut Node {
        &mut self.nodes[id.0 as usize]
    }

    fn reference(&self, view: &View, id: Id) -> Ref {
        Ref(id.0 + if self.keeps_menus && self.is_sitewide(id) { 0 } else { view.document * REFS_PER_DOCUMENT })
    }

    fn visible(&self, view: &View, time: usize) -> Vec<(Id, &Item)> {
        let on_page = self.nodes.iter().zip(0..).filter(|(node, _)| node.page.is_none_or(|page| page == view.page));
        let mut found: Vec<(f32, Id, &Item)> = on_page
            .filter_map(|(node, id)| {
                Some((node.order, Ref(id), node.versions.iter().rfind(|(from, _)| *from <= time)?.1.as_ref()?))
            })
            .filter(|(_, _, item)| !item.filler || !self.reserved.contains(&item.element.name.to_lowercase()))
            .collect();
        let zone = |region| match region {
            Region::Header | Region::Nav if self.menus_last => 3,
            Region::Header => 0,
            Region::Nav => 1,
            Region::Main | Region::Popup => 2,
            Region::Aside | Region::Footer | Region::Dialog => 1 + region as u8,
        };
        found.sort_by(|a, b| zone(a.2.element.region).cmp(&zone(b.2.element.region)).then(a.0.total_cmp(&b.0)));
        found.into_iter().map(|(_, id, item)| (id, item)).collect()
    }

    fn main_flow(visible: &[(Id, &Item)]) -> Vec<Id> {
        visible.iter().filter(|(_, item)| item.element.region == Region::Main).map(|(id, _)| *id).collect()
    }

    fn window(&self, view: &View, main: &[Id]) -> std::ops::Range<usize> {
        let top = main
            .iter()
            .position(|id| Some(*id) == view.scrolled_to)
            .unwrap_or(0)
            .min(main.len().saturating_sub(self.fold));
        top..top + self.fold
    }

    fn snapshot(&self, view: &View, time: usize) -> Snapshot {
        let visible = self.visible(view, time);
        let main = Self::main_flow(&visible);
        let window = self.window(view, &main);
        let viewport = Viewport {
            can_scroll_up: window.start > 0,
            can_scroll_down: window.end < main.len(),
            ..Viewport::default()
        };
        let mut snapshot = Snapshot {
            url: view.url.clone(),
            title: view.title.clone(),
            status: Some(view.status),
            text: view.prose.clone(),
            forms: self.forms.clone(),
            notices: view.notices.clone(),
            busy: view.busy || self.always_busy,
            can_go_back: view.can_go_back,
            viewport,
            ..Snapshot::default()
        };
        let mut rows: Vec<u32> = Vec::new();
        let mut main_position = 0;
        let mut heading = "";
        for (id, item) in visible {
            let mut element = Element { id: self.reference(view, id), ..item.element.clone() };
            if element.href.starts_with('#') {
                element.href.insert_str(0, view.url.split('#').next().unwrap_or_default());
            }
            if self.shortcuts && matches!(element.role, Role::Link | Role::Button) && item.row.is_none() && id.0 % 3 > 0
            {
                element.name += &format!(" [{}]", char::from(b'a' + (id.0 % 26) as u8));
            }
            let on_screen = match element.region {
                Region::Main => window.contains(&main_position),
                Region::Footer => !viewport.can_scroll_down,
                Region::Dialog | Region::Popup => true,
                _ => !viewport.can_scroll_up,
            };
            main_position += usize::from(element.region == Region::Main);
            element.state.set(State::OFF_SCREEN, !on_screen);
            element.state.set(State::FOCUSED, view.focus == Some(id));
            element.state.set(State::COVERED, view.modal && !matches!(element.region, Region::Dialog | Region::Popup));
            let mut shown = &element.name;
            if let Some((row, text)) = &item.row {
                if !rows.contains(row) {
                    rows.push(*row);
                    snapshot.rows.push(text.clone());
                    shown = text;
                }
                element.row = rows.iter().position(|other| other == row).map(|index| index as u32);
            }
            if on_screen {
                snapshot.text.extend(["\n", shown]);
            }
            let section =
                if item.section.is_empty() && element.region == Region::Main { heading } else { &item.section };
            if element.role == Role::Heading {
                heading = &item.element.name;
            }
            if !section.is_empty() {
                if snapshot.sections.last().is_none_or(|last| last != section) {
                    snapshot.sections.push(section.to_owned());
                }
                element.section = Some(snapshot.sections.len() as u32 - 1);
            }
            snapshot.elements.push(element);
        }
        snapshot
    }
}
