//! Where each element is, what is on screen, and what lies over it.

use katai_core::{Rect, Region, State};
use web_sys::Element;

use super::classify::Roles;
use super::hit::{self, Hit};
use super::markup::Tag;
use super::observe::Item;
use super::tree::{Flags, Id, Tree};
use super::{dom, scroll};
use crate::wire::Point;

/// How many controls on screen are hit-tested. The rest are taken to be uncovered, unless there is a wall.
const HIT_TEST_LIMIT: usize = 250;
const SAMPLE_STRIDE: usize = 12;
const TEXT_LIMIT: usize = 8000;

/// A control in the viewport, and what the pointer meets at its middle if that has been tested.
struct Probe {
    index: usize,
    point: Point,
    hit: Option<Hit>,
}

pub struct Layout<'a> {
    tree: &'a Tree,
    pub screen: Rect,
    /// All that scrolling the document can bring on screen.
    page: Rect,
}

impl<'a> Layout<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let screen = dom::viewport();
        let page = scroll::root().map_or(screen, |root| {
            let (w, h) = (root.scroll_width() as f32, root.scroll_height() as f32);
            let runs_leftward = dom::matches(&root, ":dir(rtl)");
            let x = if runs_leftward { screen.w - w } else { 0. } - root.scroll_left() as f32;
            Rect { x, y: -root.scroll_top() as f32, w: w.max(screen.w), h: h.max(screen.h) }
        });
        Self { tree, screen, page }
    }

    fn panes_around(&self, id: Id) -> impl Iterator<Item = Rect> {
        let panes = &self.tree.panes;
        self.tree
            .ancestors(id)
            .filter_map(|outer| Some(panes[panes.binary_search_by_key(&outer, |pane| pane.0).ok()?].1))
    }

    /// The part of a node's box that its panes and the viewport leave.
    fn visible_part(&self, id: Id, rect: Rect) -> Option<Rect> {
        self.panes_around(id).try_fold(dom::intersection(rect, self.screen)?, dom::intersection)
    }

    /// A listed node's box, unless nobody could see it, even by scrolling.
    pub fn place(&self, id: Id) -> Option<Rect> {
        let node = &self.tree[id];
        if node.is(Flags::UNRENDERED) {
            let host = self.tree.ancestors(id).find(|&outer| !self.tree[outer].is(Flags::UNRENDERED))?;
            return Some(dom::rect(&self.tree[host].dom));
        }
        let measure = || {
            if node.tag == Tag::Input { dom::rect(&hit::surface(&node.dom)) } else { hit::extent(&node.dom) }
        };
        let rect = *node.rect.get_or_init(measure);
        let reachable = dom::intersection(rect, self.page).is_some()
            || self.panes_around(id).any(|pane| dom::intersection(pane, self.page).is_some());
        (reachable && !dom::is_speck(rect)).then_some(rect)
    }

    /// The boxes of controls that are parked beside the page, as a narrow layout's menu is until it slides in.
    pub fn drawers(&self, roles: &Roles) -> Vec<Id> {
        let tree = self.tree;
        let is_parked = |rect: Rect| !dom::is_speck(rect) && dom::intersection(rect, self.page).is_none();
        let mut drawers: Vec<Id> = Vec::new();
        let mut id = 1;
        while id < tree.nodes.len() {
            let is_lost = roles.is_control(id)
                && tree[id].rect.get().is_some_and(|&rect| is_parked(rect))
                && self.place(id).is_none();
            let parked = tree.ancestors(id).take_while(|&outer| is_lost && is_parked(dom::rect(&tree[outer].dom)));
            let drawer = parked.last();
            drawers.extend(drawer.filter(|&drawer| roles.controls_in(tree, drawer) > 1));
            id = drawer.map_or(id + 1, |drawer| tree[drawer].end);
        }
        drawers
    }

    /// Sets OFF_SCREEN and COVERED, makes a dialog of an overlay that is not marked up as one, and returns the text on
    /// screen.
    pub fn mark(&self, items: &mut [Item]) -> String {
        let mut probes = Vec::new();
        for (index, Item { node, element }) in items.iter_mut().enumerate() {
            let in_view = dom::intersection(element.rect, self.screen);
            let part = in_view.and_then(|rect| self.visible_part(*node, rect));
            element.state.set(State::OFF_SCREEN, part.is_none());
            let matters = element.role.is_control() || self.tree[*node].tag == Tag::Frame;
            if let Some(rect) = part.or(in_view).filter(|_| matters && !self.tree[*node].is(Flags::ON_HOVER)) {
                probes.push(Probe { index, point: hit::centre(rect), hit: None });
            }
        }
        probes.truncate(HIT_TEST_LIMIT);
        let (text, floaters) = self.survey(items);

        // A hit test can take half a millisecond. It is made where something floats over the control, and at a sample
        // of the others, which stands for the rest unless one of them turns out to be behind a wall.
        let test = |probe: &mut Probe| {
            probe
                .hit
                .get_or_insert_with(|| hit::test(&hit::surface(&self.tree[items[probe.index].node].dom), probe.point));
        };
        for (count, probe) in probes.iter_mut().enumerate() {
            let Item { node, element } = &items[probe.index];
            let is_over = |&(floater, rect): &(Id, Rect)| {
                dom::holds(rect, probe.point)
                    && !self.tree.contains(floater, *node)
                    && !self.tree.contains(*node, floater)
            };
            if count % SAMPLE_STRIDE == 0 || element.is(State::OFF_SCREEN) || floaters.iter().any(is_over) {
                test(probe);
            }
        }
        let is_shut_off = dom::style(&self.tree[self.body()].dom).pointer_events() == "none";
        let wall = probes.iter().find_map(|probe| match &probe.hit {
            Some(Hit::Behind(layer)) if hit::is_wall(layer, self.screen) => Some(layer.clone()),
            _ => None,
        });
        if wall.is_some() || is_shut_off {
            probes.iter_mut().for_each(test);
        }

        let mut reached = Vec::new();
        for Probe { index, hit, .. } in probes {
            let Item { node, element } = &mut items[index];
            let is_covered = match hit {
                Some(Hit::Reached | Hit::Inner) => {
                    // A positioned element can escape its pane's clip.
                    element.state -= State::OFF_SCREEN;
                    reached.push(*node);
                    false
                }
                _ if element.is(State::OFF_SCREEN) => false,
                Some(Hit::Behind(layer)) => {
                    wall.is_some() || !hit::is_pinned(&layer) || !scroll::can_move(&self.tree[*node].dom)
                }
                Some(Hit::Missed) => is_shut_off,
                None => false,
            };
            element.state |= if is_covered { State::COVERED } else { State::empty() };
        }
        if let Some(wall) = wall {
            self.cover_all_behind(&wall, items, &reached);
        }
        text
    }

    fn body(&self) -> Id {
        self.tree.children(0).next().unwrap_or(0)
    }

    /// In front of a wall are the layers that hold a control which the pointer reaches.
    fn cover_all_behind(&self, wall: &Element, items: &mut [Item], reached: &[Id]) {
        let tree = self.tree;
        let covered: Vec<Id> =
            items.iter().filter(|item| item.element.is(State::COVERED)).map(|item| item.node).collect();
        let wall = tree.nodes.iter().position(|node| node.dom == *wall);
        let mut fronts: Vec<Id> = wall.into_iter().collect();
        for &control in reached {
            if !fronts.iter().any(|&front| tree.contains(front, control)) {
                let is_clear = |&outer: &Id| outer > self.body() && !covered.iter().any(|&id| tree.contains(outer, id));
                let layer = tree.lineage(control).take_while(is_clear).filter(|&id| dom::floats(&tree[id].dom)).last();
                fronts.push(layer.unwrap_or(control));
            }
        }
        for Item { node, element } in items {
            let in_wall = wall.is_some_and(|wall| tree.contains(wall, *node));
            if !fronts.iter().any(|&front| tree.contains(front, *node)) {
                element.state |= State::COVERED;
            } else if element.region == Region::Main || in_wall && element.region != Region::Popup {
                element.region = Region::Dialog;
            }
        }
    }

    /// Walks what is on screen. Returns its text, one text node a line, and the boxes that are out of the flow.
    fn survey(&self, items: &[Item]) -> (String, Vec<(Id, Rect)>) {
        let tree = self.tree;
        let is_in_view = |item: &&Item| dom::intersection(item.element.rect, self.screen).is_some();
        let in_view: Vec<Id> = items.iter().filter(is_in_view).map(|item| item.node).collect();
        // A fixed bar can sit inside a box that is off screen.
        let holds_item =
            |id: Id| in_view.get(in_view.partition_point(|&node| node < id)).is_some_and(|&node| node < tree[id].end);
        let (mut text, mut floaters) = (String::new(), Vec::new());
        let mut id = 1;
        while id < tree.nodes.len() {
            let node = &tree[id];
            let mut next = id + 1;
            if node.is(Flags::ON_HOVER | Flags::HIDDEN) {
                next = node.end;
            } else if node.tag == Tag::Text {
                let rect = dom::contents_rect(&node.dom);
                let escapes = || {
                    floaters.iter().any(|&(floater, _)| tree.contains(floater, id) && self.escapes(floater, id, rect))
                };
                if text.len() < TEXT_LIMIT && (self.visible_part(id, rect).is_some() || escapes()) {
                    let line = tree.text_of(id);
                    text.extend([&line[..line.floor_char_boundary(TEXT_LIMIT / 4)], "\n"]);
                }
            } else if node.tag != Tag::Body {
                let rect = dom::rect(&node.dom);
                let has_box = rect.w > 0. && rect.h > 0.;
                if dom::intersection(rect, self.screen).is_some() && !dom::is_speck(rect) {
                    floaters.extend((dom::floats(&node.dom) || hit::is_pinned(&node.dom)).then_some((id, rect)));
                } else if has_box && !holds_item(id) {
                    next = node.end;
                }
            }
            id = next;
        }
        text.pop();
        (text, floaters)
    }

    /// Whether a node in a floating box is on screen, if only the panes inside that box clip it.
    fn escapes(&self, floater: Id, id: Id, rect: Rect) -> bool {
        let inner = self.panes_around(id).count() - self.panes_around(floater).count();
        let part = dom::intersection(rect, self.screen)
            .and_then(|rect| self.panes_around(id).take(inner).try_fold(rect, dom::intersection));
        part.is_some() && dom::style(&self.tree[floater].dom).position() == "fixed"
    }
}
