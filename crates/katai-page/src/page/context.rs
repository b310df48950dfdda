//! Where an element sits: its region, its row and its section.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use katai_core::{Element, InputKind, Region, Role, State};

use super::classify::Roles;
use super::markup::{Aria, Attr, Tag};
use super::observe::Item;
use super::tree::{Flags, Id, Tree};
use super::{describe, dom, name};
use crate::clues::Clues;
use crate::text::{self, NAME_LIMIT, ROW_LIMIT};

/// Each node's region.
pub fn regions(tree: &Tree) -> Vec<Region> {
    let mut regions = vec![Region::Main; tree.nodes.len()];
    let mut in_content = vec![false; tree.nodes.len()];
    for (id, node) in tree.nodes.iter().enumerate().skip(1) {
        let (outer, nested) = (regions[node.parent], in_content[node.parent]);
        let is_main = node.tag == Tag::Landmark(Region::Main) || node.aria == Aria::Landmark(Region::Main);
        in_content[id] = nested || is_main || matches!(node.tag, Tag::Article | Tag::Section);
        regions[id] = match region_of(tree, id) {
            Some(Region::Popup) => Region::Popup,
            _ if matches!(outer, Region::Dialog | Region::Popup) => outer,
            // An article's own header and footer are part of it.
            Some(Region::Header | Region::Footer) if nested || outer != Region::Main => outer,
            Some(Region::Nav) if outer == Region::Footer => outer,
            own => own.unwrap_or(outer),
        };
    }
    regions
}

fn region_of(tree: &Tree, id: Id) -> Option<Region> {
    let node = &tree[id];
    if node.end == id + 1 {
        return None;
    }
    // A menu's positioned box is often a wrapper or two further out.
    let floats = |levels| {
        let wrappers = tree.ancestors(id).take_while(|&outer| tree.text_of(outer).len() <= tree.text_of(id).len() + 40);
        std::iter::once(id).chain(wrappers).take(levels).any(|id| dom::floats(&tree[id].dom))
    };
    match (node.aria, node.tag) {
        (Aria::Landmark(region), _) | (Aria::None, Tag::Landmark(region)) => return Some(region),
        (_, Tag::Dialog) => return Some(Region::Dialog),
        (Aria::Menu, _) if floats(4) => return Some(Region::Popup),
        _ if node.has(Attr::Popover) => return Some(Region::Popup),
        _ if node.clues.is_empty() || node.tag.is_inline() && node.tag != Tag::Custom => return None,
        _ => {}
    }
    let is_positioned = |kind: &str| dom::style(&node.dom).position() == kind;
    if node.clues.contains(Clues::DIALOG) && dom::floats(&node.dom) {
        return Some(Region::Dialog);
    }
    let pops_up = || {
        node.clues.intersects(Clues::POPUP | Clues::MENU) && is_positioned("absolute")
            || node.clues.contains(Clues::POPUP) && is_positioned("fixed")
    };
    if !tree.text_of(id).is_empty() && pops_up() {
        return Some(Region::Popup);
    }
    let clued = [
        (Clues::ASIDE, Region::Aside),
        (Clues::FOOTER, Region::Footer),
        (Clues::HEADER, Region::Header),
        (Clues::NAV | Clues::MENU, Region::Nav),
    ];
    let (_, region) = clued.into_iter().find(|(clues, _)| node.clues.intersects(*clues))?;
    // A layout's wrapper is often named after the sidebar that it makes room for.
    let is_content = |inner: Id| {
        matches!(tree[inner].tag, Tag::Landmark(Region::Main) | Tag::Article)
            || region == Region::Nav && matches!(tree[inner].tag, Tag::Fieldset | Tag::TextArea)
            || tree[inner].aria == Aria::Landmark(Region::Main)
            || tree[inner].tag == Tag::Heading(1) && region != Region::Header && node.span.len() * 2 > tree.text.len()
    };
    (!tree.descendants(id).any(is_content)).then_some(region)
}

/// Gives each item its row, lists each row's main text, and returns the rows' texts.
pub fn rows(tree: &Tree, roles: &mut Roles, regions: &[Region], items: &mut Vec<Item>) -> Vec<String> {
    let mut finder = RowFinder { tree, roles, regions, repeated: HashMap::new() };
    let mut found: Vec<Id> = items.iter().filter_map(|item| finder.row_of(item)).collect();
    found.sort_unstable();
    found.dedup();

    let passages: Vec<Id> = found.iter().filter_map(|&row| main_text(tree, roles, &found, row)).collect();
    for id in passages {
        if roles.of(id).is_none() {
            roles.add_text(id);
            items.push(Item { node: id, element: describe::describe(tree, roles, id, Role::Text) });
        }
    }
    items.sort_by_key(|item| item.node);
    for item in items.iter_mut().filter(|_| !found.is_empty()) {
        let row = tree.lineage(item.node).take(ROW_REACH).find_map(|outer| found.binary_search(&outer).ok());
        item.element.row = row.map(|index| index as u32);
    }
    // A field with no label of its own, such as the second of a pair, goes by its row's.
    for index in 0..items.len() {
        let Element { name, row, input, .. } = &items[index].element;
        if name.is_empty() && row.is_some() && *input != InputKind::None {
            let earlier = items[..index].iter().rev().map(|item| &item.element).take_while(|other| other.row == *row);
            items[index].element.name = earlier
                .filter(|other| other.role == Role::Text)
                .map(|label| label.name.clone())
                .next()
                .unwrap_or_default();
        }
    }
    found.into_iter().map(|row| text::tidy(row_text(tree, row), ROW_LIMIT)).collect()
}

/// How many levels above an element its row can be.
const ROW_REACH: usize = 9;

/// A list item's text stops at its sub-list.
fn row_text(tree: &Tree, row: Id) -> &str {
    let sublist = tree.children(row).find(|&child| tree[row].tag == Tag::Li && tree[child].tag == Tag::List);
    sublist.map_or(tree.text_of(row), |list| tree.text[tree[row].span.start..tree[list].span.start].trim_ascii())
}

struct RowFinder<'a> {
    tree: &'a Tree,
    roles: &'a Roles,
    regions: &'a [Region],
    /// For each parent looked at, the shapes that more than one of its children have.
    repeated: HashMap<Id, Vec<u32>>,
}

impl RowFinder<'_> {
    fn row_of(&mut self, item: &Item) -> Option<Id> {
        /// Past these, a container is a part of the page's layout.
        const LONGEST: usize = 700;
        const MOST_CONTROLS: u32 = 12;
        let tree = self.tree;
        if !item.element.role.is_control() {
            return None;
        }
        let own_length = tree.text_of(item.node).len();
        let mut card = None;
        for outer in tree.ancestors(item.node).take(ROW_REACH - 1) {
            let node = &tree[outer];
            if matches!(node.tag, Tag::Body | Tag::Landmark(Region::Main | Region::Nav | Region::Aside) | Tag::Dialog) {
                break;
            }
            // A table cell with a list of links in it is part of the page's layout.
            let holds_lines = || tree.text_of(outer).lines().count() > 3;
            if node.tag == Tag::Td
                && self.roles.controls_in(tree, outer) > 3
                && item.element.role == Role::Link
                && holds_lines()
            {
                break;
            }
            let is_small = node.span.len() <= LONGEST && self.roles.controls_in(tree, outer) <= MOST_CONTROLS;
            let is_declared = node.tag == Tag::Li
                || (node.tag == Tag::Tr || node.aria == Aria::Row) && node.span.len() <= 2 * LONGEST;
            let is_sentence =
                || item.element.role == Role::Link && node.tag == Tag::Paragraph && !tree.text_of(outer).contains('\n');
            let may_be_card = is_small && card.is_none() && !item.element.is(State::IN_PROSE) && !is_sentence();
            if !is_declared && !may_be_card {
                continue;
            }
            let words = row_text(tree, outer);
            let name = &item.element.name;
            let says_more = words.len() > own_length + 1
                && words
                    .split_once(name.as_str())
                    .is_none_or(|(before, after)| text::has_words(before) || text::has_words(after));
            // A tick box that is named after the text beside it still has that text as its row.
            let borrows_name = || {
                item.element.role.is_toggle()
                    && tree
                        .descendants(outer)
                        .any(|inner| tree[inner].tag == Tag::Text && !self.roles.is_claimed(tree, inner))
            };
            if is_declared && (says_more || borrows_name()) {
                // In a table, a cell's inner boxes are never the row.
                return card.filter(|_| node.tag == Tag::Li && !is_small).or(Some(outer));
            }
            if says_more && self.is_card(outer) {
                card = Some(outer);
            }
        }
        card
    }

    fn is_card(&mut self, id: Id) -> bool {
        let (tree, node) = (self.tree, &self.tree[id]);
        if node.tag == Tag::Article || node.clues.contains(Clues::CARD) {
            return true;
        }
        let is_box =
            matches!(node.tag, Tag::Div | Tag::Section | Tag::Custom | Tag::Form | Tag::Paragraph | Tag::Block);
        let is_listing = || tree.descendants(id).any(|inner| tree[inner].tag == Tag::Pre);
        // A board's column holds cards that are each one control.
        let is_whole_card = |&inner: &Id| self.roles.is_control(inner) && tree.text_of(inner).lines().count() >= 3;
        let is_column = || tree.descendants(id).filter(is_whole_card).nth(1).is_some();
        let is_chrome = matches!(self.regions[id], Region::Nav | Region::Header | Region::Footer);
        if !is_box || is_chrome || is_listing() || is_column() {
            return false;
        }
        let repeated = self.repeated.entry(node.parent).or_insert_with(|| {
            let siblings = tree.children(node.parent).filter(|&child| self.roles.controls_in(tree, child) > 0);
            let mut shapes: Vec<u32> = siblings.map(|child| shape(tree, child)).collect();
            shapes.sort_unstable();
            shapes.chunk_by(PartialEq::eq).filter(|run| run.len() > 1).map(|run| run[0]).collect()
        });
        repeated.binary_search(&shape(tree, id)).is_ok()
    }
}

/// Equal for siblings made from one template: by class, or without one by their children's tags.
fn shape(tree: &Tree, id: Id) -> u32 {
    let mut hasher = DefaultHasher::new();
    (tree[id].tag, tree[id].class).hash(&mut hasher);
    tree.children(id).take(if tree[id].class == 0 { 3 } else { 1 }).for_each(|child| tree[child].tag.hash(&mut hasher));
    hasher.finish() as u32
}

/// The element around the first words of a row that belong to no control, heading or inner row.
fn main_text(tree: &Tree, roles: &Roles, rows: &[Id], row: Id) -> Option<Id> {
    let end = tree[row].span.start + row_text(tree, row).len() + 1;
    let mut numbers = None;
    for inner in tree.descendants(row).take_while(|&inner| tree[inner].span.start <= end) {
        if roles.of(inner) == Some(Role::Heading) {
            return None;
        }
        let words = tree.text_of(inner);
        let in_row = || tree.ancestors(inner).find(|outer| rows.binary_search(outer).is_ok()) == Some(row);
        if tree[inner].tag == Tag::Text && text::has_words(words) && !roles.is_claimed(tree, inner) && in_row() {
            if words.contains(char::is_alphabetic) {
                return Some(tree[inner].parent);
            }
            numbers.get_or_insert(tree[inner].parent);
        }
    }
    numbers
}

/// A title that holds for the nodes before `end`.
struct Scope {
    end: Id,
    /// A heading's level. A later heading of the same or a higher level takes over.
    level: u8,
    title: Option<u32>,
}

const GROUP_LEVEL: u8 = 0;
const MINOR_LEVEL: u8 = 7;

#[derive(Default)]
struct Titles {
    texts: Vec<String>,
    indices: HashMap<String, u32>,
}

impl Titles {
    fn add(&mut self, title: &str) -> Option<u32> {
        let title = Some(text::name(title)).filter(|title| text::has_words(title))?;
        Some(*self.indices.entry(title).or_insert_with_key(|title| {
            self.texts.push(title.clone());
            self.texts.len() as u32 - 1
        }))
    }
}

/// Gives each item its section, and returns the sections' titles.
pub fn sections(tree: &Tree, roles: &Roles, regions: &[Region], all: &mut [Item]) -> Vec<String> {
    let mut titles = Titles::default();
    let mut scopes: Vec<Scope> = Vec::new();
    let mut questions: HashMap<String, Option<u32>> = HashMap::new();
    let mut items = all.iter_mut().peekable();
    for (id, node) in tree.nodes.iter().enumerate().filter(|(_, node)| node.tag != Tag::Text) {
        while scopes.last().is_some_and(|scope| scope.end <= id) {
            scopes.pop();
        }
        let level = title_level(tree, roles, id);
        let end = level.map(|_| tree[reach_of(tree, id)].end);
        while scopes.last().is_some_and(|scope| Some(scope.end) == end && Some(scope.level) >= level) {
            scopes.pop();
        }
        let mut own_name = None;
        if let Some(item) = items.next_if(|item| item.node == id) {
            let scope = scopes.last();
            item.element.section = scope.and_then(|scope| scope.title);
            let is_grouped =
                scope.is_some_and(|scope| matches!(scope.level, GROUP_LEVEL | MINOR_LEVEL) && scope.title.is_some());
            if item.element.role == Role::Radio && !is_grouped {
                let group = questions.entry(node.get(Attr::Name).unwrap_or_default());
                let question = *group.or_insert_with(|| titles.add(&question(tree, roles, id)?));
                item.element.section = question.or(item.element.section);
            }
            own_name = Some(&*item.element.name);
        }
        if let (Some(level), Some(end)) = (level, end) {
            scopes.push(Scope { end, level, title: titles.add(own_name.unwrap_or(tree.text_of(id))) });
        } else if let Some(title) = group_title(tree, id) {
            scopes.push(Scope { end: node.end, level: GROUP_LEVEL, title: titles.add(&title) });
        } else if regions[id] != regions[node.parent] && regions[id] != Region::Main {
            scopes.push(Scope { end: node.end, level: GROUP_LEVEL, title: None });
        }
    }
    name_lone_editors(&titles.texts, all);
    titles.texts
}

/// An editor has its toolbar where a label would be. It goes by the title of a section that has no other field.
fn name_lone_editors(titles: &[String], items: &mut [Item]) {
    let mut fields = vec![0; titles.len()];
    for section in items.iter().filter(|item| item.element.is_field()).filter_map(|item| item.element.section) {
        fields[section as usize] += 1;
    }
    for Item { element, .. } in items {
        if element.name.is_empty()
            && element.input == InputKind::Multiline
            && let Some(section) = element.section.filter(|&section| fields[section as usize] == 1)
        {
            element.name.clone_from(&titles[section as usize]);
        }
    }
}

/// The level of a node whose text is the title of what follows it.
fn title_level(tree: &Tree, roles: &Roles, id: Id) -> Option<u8> {
    let node = &tree[id];
    let length = tree.text_of(id).len();
    match node.tag {
        _ if length == 0 => None,
        Tag::Heading(level) => Some(level),
        Tag::Caption | Tag::Dt => Some(MINOR_LEVEL),
        Tag::Summary if roles.is_control(id) => Some(MINOR_LEVEL),
        _ if node.aria == Aria::Heading => Some(3),
        _ => {
            let is_plain = || !node.is(Flags::IN_CONTROL) && roles.controls_in(tree, id) == 0;
            let in_heading = || tree.ancestors(id).take(2).any(|outer| roles.of(outer) == Some(Role::Heading));
            (node.clues.contains(Clues::TITLE) && length <= 60 && is_plain() && !in_heading()).then_some(MINOR_LEVEL)
        }
    }
}

/// The container that a title speaks for: the nearest one that is not just the title's own bar.
fn reach_of(tree: &Tree, title: Id) -> Id {
    let is_bar = |outer: Id| {
        let node = &tree[outer];
        let is_bare = tree.text_of(outer).len() <= tree.text_of(title).len() + 20
            && !tree.nodes[outer..node.end].iter().any(|inner| inner.tag.is_field() || inner.tag == Tag::List);
        let is_header = node.tag == Tag::Landmark(Region::Header) && tree[node.parent].tag != Tag::Body;
        node.tag == Tag::Summary
            || is_header
            || is_bare && matches!(node.tag, Tag::Div | Tag::Span | Tag::A | Tag::Block) && tree[title].tag != Tag::Dt
    };
    let in_summary = tree.ancestors(title).take(2).find(|&outer| tree[outer].tag == Tag::Summary);
    tree.ancestors(in_summary.unwrap_or(title)).find(|&outer| !is_bar(outer)).unwrap_or(0)
}

fn group_title(tree: &Tree, id: Id) -> Option<String> {
    let node = &tree[id];
    let is_group = matches!(node.aria, Aria::Group | Aria::Menu | Aria::Landmark(_) | Aria::Search)
        || matches!(
            node.tag,
            Tag::Landmark(_) | Tag::Section | Tag::Fieldset | Tag::Form | Tag::Dialog | Tag::List | Tag::Table
        );
    let labelled = is_group.then(|| name::aria_name(node)).flatten();
    // A submenu goes by the text before it in its entry.
    let is_submenu = node.is(Flags::ON_HOVER) && !tree[node.parent].is(Flags::ON_HOVER) && node.end > id + 2
        || node.tag == Tag::List && tree[node.parent].tag == Tag::Li;
    labelled.or_else(|| {
        let entry = is_submenu.then(|| tree.text[tree[node.parent].span.start..node.span.start].trim_ascii())?;
        (!entry.is_empty() && entry.len() <= NAME_LIMIT).then(|| entry.to_owned())
    })
}

/// The text before the first radio button of a group that has no legend.
fn question(tree: &Tree, roles: &Roles, radio: Id) -> Option<String> {
    let entry = tree.ancestors(radio).take(2).find(|&outer| tree[outer].tag == Tag::Label).unwrap_or(radio);
    name::beside(tree, roles, entry, false)
}
