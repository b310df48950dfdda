//! Tells each closed menu's, tab's or disclosure's opener what it would show.

use std::collections::HashMap;

use katai_core::{InputKind, Role, State};
use web_sys::Element;

use super::markup::{Aria, Attr, Tag};
use super::observe::Item;
use super::tree::{Flags, Id, Tree};
use super::{dom, hit, name};
use crate::text::{self, VALUE_LIMIT};

const CONTROLS: &str = "a[href], button, input:not([type=hidden]), select, textarea, summary, [role=menuitem], \
    [role=option], [role=tab], [role=button], [role=checkbox], [role=radio], [role=switch], [role=treeitem]";
/// How many hidden boxes are looked into.
const BOX_LIMIT: usize = 400;
/// A drawer's button is looked for among this many of the page's first elements.
const DRAWER_REACH: usize = 12;
const DRAWER_WORDS: &str = "menu|navigation|nav|sidebar|drawer|hamburger|burger|bars";

pub fn conceals(tree: &Tree, drawers: &[Id], items: &mut [Item]) {
    let mut by_target: HashMap<String, usize> = HashMap::new();
    let mut declared = vec![false; items.len()];
    let mut panels = Vec::new();
    for (index, item) in items.iter_mut().enumerate().filter(|(_, item)| item.element.role.is_control()) {
        let node = &tree[item.node];
        let target =
            [Attr::Controls, Attr::PopoverTarget, Attr::BsTarget, Attr::Target].iter().find_map(|&it| node.get(it));
        if let Some(panel) = target.and_then(|id| dom::by_id(&node.dom, id.split(' ').next()?.trim_start_matches('#')))
        {
            declared[index] = true;
            let is_drawer = drawers.iter().any(|&drawer| tree[drawer].dom.contains(Some(&panel)));
            let is_shut = is_drawer
                || item.element.is(State::COLLAPSED)
                || !dom::is_visible(&panel)
                || dom::is_speck(hit::extent(&panel));
            if is_shut && item.element.input == InputKind::None {
                add(item, &panel);
            }
            panels.push(panel);
        } else if let Some(fragment) = item.element.href.strip_prefix('#').filter(|_| !item.element.is(State::IN_PROSE))
        {
            by_target.entry(fragment.to_owned()).or_insert(index);
        }
    }
    let hidden = tree.nodes.iter().enumerate().filter(|(_, node)| node.is(Flags::HIDDEN) && !node.tag.is_field());
    for (id, node) in hidden.take(BOX_LIMIT).filter(|(_, node)| !(node.has(Attr::Id) && panels.contains(&node.dom))) {
        let linked = node.get(Attr::Id).and_then(|id| by_target.get(&id).copied());
        let labelled = || {
            let label = dom::by_id(&node.dom, &node.get(Attr::LabelledBy)?)?;
            items.iter().position(|item| item.element.role.is_control() && tree[item.node].dom == label)
        };
        if let Some(opener) =
            linked.or_else(labelled).or_else(|| tab_of(tree, items, id)).or_else(|| neighbour(tree, items, id))
            && !declared[opener]
        {
            add(&mut items[opener], &node.dom);
        }
    }
    for drawer in drawers.iter().map(|&drawer| &tree[drawer].dom) {
        let is_free = |(item, declared): &(&mut Item, &bool)| !**declared && opens_a_drawer(&item.element);
        if !panels.iter().any(|panel| drawer.contains(Some(panel)))
            && let Some((opener, _)) = items.iter_mut().zip(&declared).take(DRAWER_REACH).find(is_free)
        {
            add(opener, drawer);
        }
    }
}

/// A drawer can be anywhere in the markup. Its button is at the top of the page, and is named for it.
fn opens_a_drawer(control: &katai_core::Element) -> bool {
    let is_named = [&control.name, &control.hint].iter().any(|words| text::mentions(words, DRAWER_WORDS));
    let is_used = !control.conceals.is_empty() || control.state.intersects(State::EXPANDED | State::SUBMITS);
    matches!(control.role, Role::Button | Role::Clickable | Role::Checkbox) && is_named && !is_used
}

/// The tab that has the same place in its list as a panel has among the panels, where nothing links the two.
fn tab_of(tree: &Tree, items: &[Item], panel: Id) -> Option<usize> {
    let is_panel = |&id: &Id| tree[id].aria == Aria::Group && tree[id].says(Attr::Role, "tabpanel");
    let parent = Some(panel).filter(is_panel).map(|panel| tree[panel].parent)?;
    let panels: Vec<Id> = tree.descendants(parent).filter(|&id| tree[id].parent == parent).filter(is_panel).collect();
    let earlier = (0..items.partition_point(|item| item.node < panels[0])).rev();
    let tabs: Vec<usize> = earlier.filter(|&index| items[index].element.role == Role::Tab).take(panels.len()).collect();
    let from_last = panels.iter().rev().position(|&id| id == panel)?;
    (tabs.len() == panels.len()).then(|| tabs[from_last])
}

/// The control just before a hidden box, if the two make up a widget of their own.
fn neighbour(tree: &Tree, items: &[Item], hidden: Id) -> Option<usize> {
    let before = items.partition_point(|item| item.node < hidden);
    let parent = tree[hidden].parent;
    if tree[parent].tag == Tag::Details {
        let summary = tree.children(parent).find(|&child| tree[child].tag == Tag::Summary)?;
        return items.binary_search_by_key(&summary, |item| item.node).ok().filter(|_| !tree[parent].has(Attr::Open));
    }
    let index = before.checked_sub(1)?;
    let Item { node, element } = &items[index];
    let widget = tree.ancestors(hidden).take(4).find(|&outer| tree.contains(outer, *node))?;
    let company = items[..before].iter().rev().take_while(|item| item.node >= widget).take(4).count();
    let announces = element.state.intersects(State::COLLAPSED | State::HOVERABLE);
    let scripted = element.href.is_empty() || element.href == "#" || element.href.starts_with("javascript:");
    let could_open =
        matches!(element.role, Role::Button | Role::Clickable | Role::Link | Role::MenuItem | Role::Combobox);
    let is_near = tree[*node].span.end + element.name.len() + 12 >= tree[hidden].span.start;
    let is_plausible = could_open && scripted && is_near && company <= 2 && tree[widget].tag != Tag::Body;
    let is_busy = element.state.intersects(State::SUBMITS | State::EXPANDED | State::NEEDS_HOVER);
    (!is_busy && element.input == InputKind::None && (announces && is_near || is_plausible)).then_some(index)
}

fn add(opener: &mut Item, panel: &Element) {
    let conceals = &mut opener.element.conceals;
    let is_disclosed = dom::matches(panel, CONTROLS) && dom::matches(panel, "details > *");
    for control in is_disclosed.then(|| panel.clone()).into_iter().chain(dom::select(panel, CONTROLS)) {
        if conceals.len() >= VALUE_LIMIT {
            break;
        }
        let name = text::tidy(&text::name(&hidden_name(&control)), 60);
        if text::has_words(&name) && !conceals.split(" | ").any(|known| known == name) {
            conceals.extend([if conceals.is_empty() { "" } else { " | " }, &name]);
        }
    }
    if !conceals.is_empty() {
        opener.element.state = (opener.element.state | State::COLLAPSED) - State::EXPANDED;
    }
}

fn hidden_name(control: &Element) -> String {
    let is_field = matches!(&*control.local_name(), "input" | "select" | "textarea");
    let label = if is_field { dom::labels(control).next() } else { Some(control.clone()) };
    let is_button = dom::matches(control, "[type=submit], [type=button]");
    let attributes = [Attr::Label, Attr::Placeholder, if is_button { Attr::Value } else { Attr::Title }, Attr::Title];
    let text = label.map(|label| name::label_text(&label, control)).filter(|text| !text.is_empty());
    text.or_else(|| attributes.iter().find_map(|attribute| attribute.read(control))).unwrap_or_default()
}
