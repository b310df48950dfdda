//! The passes that turn a copied tree into an observation.

use katai_core::{Element, InputKind, Rect, Region, Role, Snapshot, State, Viewport};

use super::classify::Roles;
use super::layout::Layout;
use super::markup::{Attr, Tag};
use super::tree::{Flags, Id, Tree};
use super::{Page, conceal, context, describe, dom, forms, notices, scroll};
use crate::text::{self, NAME_LIMIT, ROW_LIMIT};
use crate::wire::{FrameSlot, Observation, PASSWORD_MASK};

/// How many elements one observation asks the host to look into for closed shadow roots.
const OPAQUE_LIMIT: usize = 60;

/// A listed node.
pub struct Item {
    pub node: Id,
    pub element: Element,
}

impl Page {
    pub(super) fn observe(&mut self, tree: &Tree) -> Observation {
        let layout = Layout::new(tree);
        let regions = context::regions(tree);
        let mut roles = Roles::assign(tree);
        let mut items = list(tree, &roles, &layout);
        let rows = context::rows(tree, &mut roles, &regions, &mut items);
        items.retain_mut(|Item { node, element }| {
            element.region = regions[*node];
            if matches!(element.region, Region::Header | Region::Nav) {
                element.state -= State::IN_PROSE;
            }
            element.rect != Rect::default() || layout.place(*node).map(|rect| element.rect = rect).is_some()
        });
        let sections = context::sections(tree, &roles, &regions, &mut items);
        let forms = forms::forms(tree, &roles, &mut items);
        conceal::conceals(tree, &layout.drawers(&roles), &mut items);
        let text = layout.mark(&mut items);
        mark_focus(tree, &mut items);

        self.scrollers = scroll::scrollers(tree, &regions, layout.screen);
        let can_scroll = |down| self.scrollers.iter().any(|pane| scroll::has_room(pane, down));
        let document = dom::document();
        let page = Snapshot {
            url: document.url().unwrap_or_default(),
            title: text::tidy(&document.title(), ROW_LIMIT),
            status: dom::status(),
            notices: notices::notices(tree, &roles, &items, layout.screen),
            busy: notices::is_busy(tree, &text, layout.screen),
            viewport: Viewport {
                width: layout.screen.w,
                height: layout.screen.h,
                can_scroll_up: can_scroll(false),
                can_scroll_down: can_scroll(true),
            },
            text,
            rows,
            sections,
            forms,
            ..Snapshot::default()
        };
        let base = document.base_uri().ok().flatten().unwrap_or_default();
        let mut observation = Observation { page, base, ..Observation::default() };
        self.refs.forget_listed();
        self.on_screen.elements.clear();
        for Item { node, mut element } in items {
            let node = &tree[node];
            element.id = self.refs.list(&node.dom);
            observation.reveals_password |= self.keep_password_hidden(&node.dom, &mut element);
            if node.tag == Tag::Frame {
                let Element { id, name, region, state, .. } = element;
                let (position, rect) = (observation.elements.len(), super::act::content_box(&node.dom));
                observation.frames.push(FrameSlot { id, position, name, rect, region, state });
            } else {
                self.on_screen.elements.extend((!element.is(State::OFF_SCREEN)).then(|| element.clone()));
                observation.elements.push(element.into());
            }
        }
        observation.opaque = self.opaque(tree).iter().map(|&id| self.refs.list(&tree[id].dom)).collect();
        observation.next_ref = self.refs.next;
        observation
    }

    /// A field stays a password when a "show password" button makes it a text field. Returns whether the page shows it.
    fn keep_password_hidden(&self, field: &web_sys::Element, element: &mut Element) -> bool {
        if element.input == InputKind::Password {
            self.passwords.add(field);
        } else if element.input == InputKind::Text && self.passwords.has(field) {
            element.input = InputKind::Password;
            element.value = if element.value.is_empty() { "" } else { PASSWORD_MASK }.into();
            return !element.value.is_empty();
        }
        false
    }

    /// Custom elements, and empty boxes that take up room, which have not been looked into yet.
    fn opaque(&self, tree: &Tree) -> Vec<Id> {
        let registry_knows = |element| dom::matches(element, ":defined");
        let suspects = tree.nodes.iter().enumerate().filter(|(id, node)| {
            let is_empty = node.end == id + 1 && matches!(node.tag, Tag::Div | Tag::Section);
            let fills_room = || Some(dom::rect(&node.dom)).is_some_and(|rect| rect.w >= 40. && rect.h >= 14.);
            (is_empty || node.tag == Tag::Custom)
                && !node.is(Flags::HIDDEN | Flags::SHADOW_HOST | Flags::IN_CONTROL)
                && !self.looked_into.has(&node.dom)
                && if is_empty { fills_room() } else { registry_knows(&node.dom) }
        });
        let ids: Vec<Id> = suspects.map(|(id, _)| id).take(OPAQUE_LIMIT).collect();
        ids.iter().for_each(|&id| drop(self.looked_into.add(&tree[id].dom)));
        ids
    }
}

/// The nodes that have a role and can be seen, and the frames, which go along as passages.
fn list(tree: &Tree, roles: &Roles, layout: &Layout) -> Vec<Item> {
    let item = |id: Id| {
        let node = &tree[id];
        let is_frame = node.tag == Tag::Frame && !node.is(Flags::HIDDEN | Flags::UNRENDERED);
        let role = roles.of(id).or(is_frame.then_some(Role::Text))?;
        let rect = layout.place(id)?;
        let element = if is_frame {
            let title = node.get(Attr::Title).or_else(|| node.get(Attr::Label)).unwrap_or_default();
            Element { name: text::tidy(&title, NAME_LIMIT), ..Element::default() }
        } else {
            describe::describe(tree, roles, id, role)
        };
        Some(Item { node: id, element: Element { rect, ..element } })
    };
    (0..tree.nodes.len()).filter_map(item).collect()
}

fn mark_focus(tree: &Tree, items: &mut [Item]) {
    let Some(focused) = dom::focused() else { return };
    if let Some(item) = items.iter_mut().find(|item| tree[item.node].dom == focused) {
        item.element.state |= State::FOCUSED;
    }
}
