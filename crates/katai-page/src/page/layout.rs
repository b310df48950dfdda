//! Where each element is, what is on screen, and what lies over it.

use katai_core::{Rect, Region, State};
use web_sys::Element;

use super::hit::{self, Hit};
use super::markup::Tag;
use super::observe::Item;
use super::tree::{Flags, Id, Tree};
use super::{dom, scroll};

/// How many controls on screen are hit-tested. The rest are taken to be uncovered, unless there is a wall.
const HIT_TEST_LIMIT: usize = 250;
const TEXT_LIMIT: usize = 8000;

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
        let rect = if node.tag == Tag::Input { dom::rect(&hit::surface(&node.dom)) } else { hit::extent(&node.dom) };
        let reachable = dom::intersection(rect, self.page).is_some()
            || self.panes_around(id).any(|pane| dom::intersection(pane, self.page).is_some());
        (reachable && !dom::is_speck(rect)).then_some(rect)
    }

    /// Sets OFF_SCREEN and COVERED, and makes a dialog of an overlay that is not marked up as one.
    pub fn mark(&self, items: &mut [Item]) {
        let mut layers: Vec<(Element, bool)> = Vec::new();
        let mut reached = vec![false; items.len()];
        let mut tests = 0;
        for (item, reached) in items.iter_mut().zip(&mut reached) {
            let (node, element) = (&self.tree[item.node], &mut item.element);
            let Some(in_view) = dom::intersection(element.rect, self.screen) else {
                element.state |= State::OFF_SCREEN;
                continue;
            };
            let part = self.visible_part(item.node, element.rect);
            element.state.set(State::OFF_SCREEN, part.is_none());
            let matters = element.role.is_control() || node.tag == Tag::Frame;
            if !matters || node.is(Flags::ON_HOVER) || tests >= HIT_TEST_LIMIT {
                continue;
            }
            tests += 1;
            let target = hit::surface(&node.dom);
            match hit::test(&target, hit::centre(part.unwrap_or(in_view))) {
                // A positioned element can escape its pane's clip.
                Hit::Reached | Hit::Inner => (*reached, element.state) = (true, element.state - State::OFF_SCREEN),
                Hit::Behind(layer) if part.is_some() => {
                    if !layers.iter().any(|(known, _)| *known == layer) {
                        let is_wall = hit::is_wall(&layer, self.screen);
                        layers.push((layer.clone(), is_wall));
                    }
                    let scrolls_clear = hit::is_pinned(&layer) && scroll::can_move(&target);
                    element.state.set(State::COVERED, !scrolls_clear);
                }
                Hit::Missed if part.is_some() && dom::style(&self.tree[self.body()].dom).pointer_events() == "none" => {
                    element.state |= State::COVERED;
                }
                Hit::Behind(_) | Hit::Missed => {}
            }
        }
        if let Some((wall, _)) = layers.iter().find(|(_, is_wall)| *is_wall) {
            self.cover_all_behind(wall, items, &reached);
        }
    }

    fn body(&self) -> Id {
        self.tree.children(0).next().unwrap_or(0)
    }

    /// In front of a wall are the layers that hold a control which the pointer reaches.
    fn cover_all_behind(&self, wall: &Element, items: &mut [Item], reached: &[bool]) {
        let tree = self.tree;
        let covered: Vec<Id> =
            items.iter().filter(|item| item.element.is(State::COVERED)).map(|item| item.node).collect();
        let mut fronts: Vec<Id> = tree.nodes.iter().position(|node| node.dom == *wall).into_iter().collect();
        for (item, _) in items.iter().zip(reached).filter(|(_, reached)| **reached) {
            if !fronts.iter().any(|&front| tree.contains(front, item.node)) {
                let is_clear = |&outer: &Id| outer > self.body() && !covered.iter().any(|&id| tree.contains(outer, id));
                let layer =
                    tree.lineage(item.node).take_while(is_clear).filter(|&id| dom::floats(&tree[id].dom)).last();
                fronts.push(layer.unwrap_or(item.node));
            }
        }
        for Item { node, element } in items {
            if !fronts.iter().any(|&front| tree.contains(front, *node)) {
                element.state |= State::COVERED;
            } else if element.region == Region::Main
                || tree.nodes[fronts[0]].dom == *wall && tree.contains(fronts[0], *node)
            {
                element.region = if element.region == Region::Popup { Region::Popup } else { Region::Dialog };
            }
        }
    }

    /// The text on screen, one text node a line.
    pub fn text(&self, items: &[Item]) -> String {
        let tree = self.tree;
        let on_screen: Vec<Id> =
            items.iter().filter(|item| !item.element.is(State::OFF_SCREEN)).map(|item| item.node).collect();
        // A fixed bar can sit inside a box that is off screen.
        let holds_item = |id: Id| {
            on_screen.get(on_screen.partition_point(|&node| node < id)).is_some_and(|&node| node < tree[id].end)
        };
        let mut text = String::new();
        let mut id = 1;
        while id < tree.nodes.len() && text.len() < TEXT_LIMIT {
            let node = &tree[id];
            let mut next = id + 1;
            if node.span.is_empty() || node.is(Flags::ON_HOVER) {
                next = node.end;
            } else if node.tag == Tag::Text {
                let in_view = dom::intersection(dom::contents_rect(&node.dom), self.screen);
                if in_view.is_some_and(|rect| holds_item(node.parent) || self.visible_part(id, rect).is_some()) {
                    let line = tree.text_of(id);
                    text.extend([&line[..line.floor_char_boundary(TEXT_LIMIT)], "\n"]);
                }
            } else if node.tag != Tag::Body && !holds_item(id) {
                let rect = dom::rect(&node.dom);
                let has_box = rect.w > 0. && rect.h > 0.;
                if has_box && (dom::is_speck(rect) || dom::intersection(rect, self.screen).is_none()) {
                    next = node.end;
                }
            }
            id = next;
        }
        text.pop();
        text
    }
}
