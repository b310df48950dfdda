//! What an element is called, and other clues to its purpose.

use katai_core::{InputKind, Role};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlSlotElement};

use super::classify::{Roles, input_type};
use super::dom;
use super::markup::{Aria, Attr, Tag};
use super::tree::{Flags, Id, Node, Tree};
use crate::clues::{Clues, telling_words};
use crate::text::{self, NAME_LIMIT};

const TOOLTIPS: [Attr; 6] =
    [Attr::Title, Attr::Tooltip, Attr::Tip, Attr::DataTitle, Attr::OriginalTitle, Attr::BsTitle];
const PLACEHOLDERS: [Attr; 3] = [Attr::Placeholder, Attr::AriaPlaceholder, Attr::DataPlaceholder];
/// Longer text beside a field is a paragraph, not its label.
const LABEL_LIMIT: usize = 100;

fn first_of(node: &Node, attributes: &[Attr]) -> Option<String> {
    attributes.iter().find_map(|&attribute| node.get(attribute))
}

fn non_blank(text: String) -> Option<String> {
    (!text.trim().is_empty()).then_some(text)
}

/// The name that `aria-labelledby` or `aria-label` gives.
pub fn aria_name(node: &Node) -> Option<String> {
    let labelled = node.get(Attr::LabelledBy).and_then(|ids| {
        // A dropdown that is labelled by its own face is labelled by its value.
        let is_value = |label: &Element| node.aria == Aria::Control(Role::Combobox) && node.dom.contains(Some(label));
        let labels =
            ids.split_ascii_whitespace().filter_map(|id| dom::by_id(&node.dom, id)).filter(|label| !is_value(label));
        non_blank(labels.map(|label| label_text(&label, &node.dom)).collect::<Vec<_>>().join(" "))
    });
    labelled.or_else(|| node.get(Attr::Label))
}

/// A label's words, shown or not, without those of the field that it wraps.
pub fn label_text(label: &Element, field: &Element) -> String {
    if let Some(name) = Attr::Label.read(label).and_then(non_blank) {
        return name;
    }
    let mut text =
        dom::any(label).inner_text().and_then(non_blank).or_else(|| label.text_content()).unwrap_or_default();
    if field.local_name() == "select" && label.contains(Some(field)) {
        let parts = dom::child_nodes(label);
        text = parts.filter(|part| !part.contains(Some(field))).filter_map(|part| part.text_content()).collect();
    }
    let slots = dom::select(label, "slot").filter_map(|slot| slot.dyn_into::<HtmlSlotElement>().ok());
    for slotted in slots.flat_map(|slot| slot.assigned_nodes().to_vec()) {
        text.extend(slotted.unchecked_ref::<web_sys::Node>().text_content());
    }
    let described = || dom::select(label, "img[alt], [aria-label]").next();
    non_blank(text)
        .or_else(|| described().and_then(|inner| Attr::Alt.read(&inner).or_else(|| Attr::Label.read(&inner))))
        .unwrap_or_default()
}

pub fn name(tree: &Tree, roles: &Roles, id: Id, role: Role, input: InputKind) -> String {
    let node = &tree[id];
    let is_push_button = node.tag == Tag::Input && role == Role::Button && input == InputKind::None;
    let is_field = node.tag.is_field() && !is_push_button || input != InputKind::None || role == Role::Combobox;
    let labels = || {
        let labels: Vec<_> = dom::labels(&node.dom).map(|label| label_text(&label, &node.dom)).collect();
        non_blank(labels.join(" "))
    };
    let found = match role {
        Role::Text => non_blank(own_text(tree, roles, id)).or_else(|| content(tree, id)).or_else(|| aria_name(node)),
        Role::Heading => content(tree, id),
        _ if is_field => {
            let is_widget = role == Role::Combobox || input == InputKind::Multiline;
            let inherited =
                (is_widget && dom::labels(&node.dom).next().is_none()).then(|| replaced_label(node)).flatten();
            inherited.or_else(|| aria_name(node)).or_else(labels).or_else(|| unlabelled(tree, roles, id, role))
        }
        _ if is_push_button => aria_name(node).or_else(labels).or_else(|| button_value(node)),
        _ if role.is_toggle() => {
            aria_name(node).or_else(labels).or_else(|| content(tree, id)).or_else(|| beside(tree, roles, id, true))
        }
        _ => aria_name(node).or_else(|| content(tree, id)),
    };
    let found = found.or_else(|| first_of(node, &TOOLTIPS)).or_else(|| unseen_content(tree, id).filter(|_| !is_field));
    let name = text::name(&found.unwrap_or_default());
    if is_field { text::name(name.trim_end_matches(['*', ' '])) } else { name }
}

/// An editor or a custom dropdown goes in just after the field that it hides, whose label still shows.
fn replaced_label(node: &Node) -> Option<String> {
    const REACH: usize = 7;
    let frame = (node.tag == Tag::Body).then(|| dom::window().frame_element().ok()?).flatten();
    let mut earlier = dom::lineage(frame.as_ref().unwrap_or(&node.dom))
        .take(REACH)
        .filter_map(|wrapper| Some((wrapper.previous_element_sibling()?, wrapper)));
    let (field, wrapper) = earlier.find(|(it, _)| dom::matches(it, "select, textarea") && !dom::is_visible(it))?;
    // A box with labels in it is the rest of the form.
    if dom::select(&wrapper, "label").next().is_some() {
        return None;
    }
    dom::labels(&field).find(dom::is_visible).and_then(|label| non_blank(label_text(&label, &field)))
}

fn button_value(node: &Node) -> Option<String> {
    first_of(node, &[Attr::Alt, Attr::Value]).or_else(|| match &*input_type(node) {
        "submit" => Some("Submit".into()),
        "reset" => Some("Reset".into()),
        _ => None,
    })
}

fn unlabelled(tree: &Tree, roles: &Roles, id: Id, role: Role) -> Option<String> {
    if role.is_toggle() {
        return beside(tree, roles, id, true).or_else(|| beside(tree, roles, id, false));
    }
    let nearby = || beside(tree, roles, id, is_labelled_after(tree, roles, id));
    let Some(placeholder) = placeholder(tree, id) else { return tree[id].get(Attr::Title).or_else(nearby) };
    // A sample value names nothing.
    if !placeholder.contains(char::is_alphabetic) {
        return tree[id].get(Attr::Title).or_else(nearby).or(Some(placeholder));
    }
    // A placeholder says more than text that merely happens to come before the field.
    let is_marked_up =
        |text: Id| tree.ancestors(text).take(2).any(|id| matches!(tree[id].tag, Tag::Label | Tag::Td | Tag::Th));
    let label = nearest_text(tree, roles, id, false).filter(|&text| is_marked_up(text));
    label.and_then(|_| beside(tree, roles, id, false)).or(Some(placeholder))
}

/// Whether the field shares a box with the text after it, and the text before it is not its own.
fn is_labelled_after(tree: &Tree, roles: &Roles, id: Id) -> bool {
    let box_of = |text: Id| tree.ancestors(text).take(3).find(|&outer| roles.controls_in(tree, outer) > 0);
    let is_own = |text: Id| box_of(text).is_some_and(|it| tree.contains(it, id) && roles.controls_in(tree, it) == 1);
    let is_others = |text: Id| box_of(text).is_some_and(|it| !tree.contains(it, id));
    let is_label = |text: Id| tree.ancestors(text).take(2).any(|outer| tree[outer].tag == Tag::Label);
    let Some(after) = nearest_text(tree, roles, id, true).filter(|&text| is_own(text)) else { return false };
    nearest_text(tree, roles, id, false).is_none_or(|before| is_others(before) || is_label(after) && !is_own(before))
}

fn placeholder(tree: &Tree, id: Id) -> Option<String> {
    // Rich editors put theirs on the first paragraph.
    (id..tree[id].end.min(id + 2)).find_map(|id| first_of(&tree[id], &PLACEHOLDERS))
}

/// The nearest text node before or after a field, with no other control and no heading between.
fn nearest_text(tree: &Tree, roles: &Roles, id: Id, after: bool) -> Option<Id> {
    const REACH: usize = 16;
    let is_bound =
        |&outer: &Id| matches!(tree[outer].tag, Tag::Tr | Tag::Li | Tag::Form | Tag::Landmark(_) | Tag::Body);
    let scope = tree.ancestors(id).take(5).find(is_bound).or_else(|| tree.ancestors(id).take(5).last())?;
    let stops = |&other: &Id| other >= tree[scope].end || roles.is_control(other) && !tree.contains(other, id);
    // An editor paints a coloured copy of its text in a listing behind itself.
    let is_listing =
        |text: Id| tree[text].is(Flags::IN_CODE) && tree.ancestors(text).any(|it| tree[it].tag == Tag::Pre);
    let is_label =
        |&other: &Id| tree[other].tag == Tag::Text && text::has_words(tree.text_of(other)) && !is_listing(other);
    let found = if after {
        (tree[id].end..).take(REACH).take_while(|other| !stops(other)).find(is_label)
    } else {
        (scope..id).rev().take(REACH).take_while(|other| !stops(other)).find(is_label)
    }?;
    let is_taken = |outer: Id| matches!(tree[outer].tag, Tag::Heading(1)) || tree[outer].clues.contains(Clues::CHOICE);
    (!roles.is_claimed(tree, found) && !tree.ancestors(found).take(2).any(is_taken)).then_some(found)
}

/// The line of text before or after a control.
pub fn beside(tree: &Tree, roles: &Roles, id: Id, after: bool) -> Option<String> {
    let nearest = nearest_text(tree, roles, id, after)?;
    let span = &tree[nearest].span;
    if !after {
        return tree.text[..span.end].rsplit('\n').next().filter(|line| line.len() <= LABEL_LIMIT).map(Into::into);
    }
    let line = |start: usize| tree.text[start..].lines().next();
    let first = line(span.start)?;
    // A list's numbering, such as "#1" or "2.", goes with the words after it.
    let is_numbering = !first.contains(char::is_alphabetic) && (first.starts_with('#') || first.trim().ends_with('.'));
    let rest = is_numbering.then(|| line(tree[nearest_text(tree, roles, nearest, true)?].span.start)).flatten();
    Some(rest.map_or_else(|| first.into(), |rest| format!("{first} {rest}")))
}

/// The text in a node that belongs to none of its controls, other than links in mid-sentence.
fn own_text(tree: &Tree, roles: &Roles, id: Id) -> String {
    let is_apart = |inner: Id| {
        let is_link_in_line = roles.of(inner) == Some(Role::Link)
            && tree.text[tree[inner].span.end..tree[id].span.end].contains(char::is_alphabetic)
            && tree[inner].span.start > tree[id].span.start;
        roles.is_control(inner) && !is_link_in_line
            || tree[inner].tag == Tag::List
            || tree[inner].is(Flags::ON_HOVER) && !tree[id].is(Flags::ON_HOVER)
    };
    substitute(tree, id, |inner| is_apart(inner).then(String::new))
}

/// A node's text, with the text of some descendants replaced.
fn substitute(tree: &Tree, id: Id, replacement: impl Fn(Id) -> Option<String>) -> String {
    let mut text = String::new();
    let mut copied = tree[id].span.start;
    let mut inner = id + 1;
    while inner < tree[id].end && text.len() < NAME_LIMIT * 8 {
        let node = &tree[inner];
        match (node.tag != Tag::Text && !node.is(Flags::HIDDEN)).then(|| replacement(inner)).flatten() {
            Some(replacement) => {
                text.extend([&tree.text[copied..node.span.start], " ", &replacement, " "]);
                (copied, inner) = (node.span.end, node.end);
            }
            None => inner += 1,
        }
    }
    let rest = &tree.text[copied..tree[id].span.end];
    text + &rest[..rest.floor_char_boundary(NAME_LIMIT * 8)]
}

/// The name that a node's content gives it: its text, its images' descriptions, and not its icons' ligatures.
fn content(tree: &Tree, id: Id) -> Option<String> {
    let describe = |node: &Node| match node.tag {
        Tag::Image => first_of(node, &[Attr::Alt, Attr::Label]),
        Tag::Svg => node.get(Attr::Label).or_else(|| dom::select(&node.dom, "title").next()?.text_content()),
        _ => node.get(Attr::Label),
    };
    let text = substitute(tree, id, |inner| {
        let node = &tree[inner];
        let words = tree.text_of(inner);
        let is_ligature =
            node.clues.contains(Clues::ICON) && words.bytes().all(|c| c.is_ascii_lowercase() || c == b'_');
        let is_permalink = node.tag == Tag::A && words.len() <= 4 && !text::has_words(words);
        let is_submenu =
            node.is(Flags::ON_HOVER) && !tree[id].is(Flags::ON_HOVER) || node.tag == Tag::List && inner > id + 1;
        let is_heading_tool = matches!(tree[id].tag, Tag::Heading(_))
            && words.starts_with('[')
            && words.ends_with(']')
            && node.end > inner + 2;
        if node.says(Attr::Hidden, "true")
            || is_heading_tool
            || is_permalink
            || is_submenu
            || is_ligature && !words.is_empty()
        {
            Some(String::new())
        } else {
            describe(node)
        }
    });
    non_blank(text).or_else(|| describe(&tree[id]))
}

/// For a control with nothing else: text that is hidden or marked decorative, or a child's tooltip.
fn unseen_content(tree: &Tree, id: Id) -> Option<String> {
    let inner = || tree.descendants(id).take(6).find_map(|inner| first_of(&tree[inner], &TOOLTIPS));
    let is_shown_text = !tree.text_of(id).is_empty();
    let text = || {
        if is_shown_text { Some(tree.text_of(id).replace('_', " ")) } else { tree[id].dom.text_content() }
    };
    inner().or_else(|| text().filter(|text| text.len() <= LABEL_LIMIT * 4 && !text.contains('{')))
}

/// `extra` is a clue from the element's surroundings.
pub fn hint(tree: &Tree, id: Id, role: Role, name: &str, extra: Option<String>) -> String {
    let node = &tree[id];
    let mut clues: Vec<String> = extra.into_iter().collect();
    if role == Role::Heading {
        clues.extend(anchor(tree, id));
    } else if role.is_control() {
        clues.extend(placeholder(tree, id).into_iter().chain(first_of(node, &TOOLTIPS)));
        // The words on a control can differ from its ARIA name, and a goal may use either.
        if node.has(Attr::Label) && !node.tag.is_field() && !node.has(Attr::Editable) {
            clues.push(text::tidy(tree.text_of(id), 40));
        }
        if node.tag.is_field() || node.has(Attr::Editable) || role == Role::Combobox {
            clues.extend(first_of(node, &[Attr::Name, Attr::Id]).filter(|identifier| !is_generated(identifier)));
            clues.extend(node.get(Attr::Autocomplete).filter(|value| !matches!(&**value, "on" | "off")));
        }
        if (!text::has_words(name) || name.eq_ignore_ascii_case("x")) && !(node.tag.is_field() && node.has(Attr::Name))
        {
            clues.push(icon_words(tree, id));
        }
    }
    let mut hint = String::new();
    for clue in &clues {
        // Some pages add the access key to a tooltip.
        let clue = clue
            .rsplit_once(" [")
            .filter(|(_, key)| key.contains('-') && key.ends_with(']'))
            .map_or(&**clue, |(clue, _)| clue);
        if !name.contains(clue.trim()) && !hint.contains(clue.trim()) {
            hint.extend([clue, " "]);
        }
    }
    text::tidy(&hint, NAME_LIMIT)
}

/// Whether an id is a framework's counter, such as `_r_4_`, and says nothing.
fn is_generated(identifier: &str) -> bool {
    identifier.contains(|c: char| c.is_ascii_digit())
        && identifier.split(|c: char| !c.is_alphabetic()).all(|word| word.len() < 3)
}

/// The id that a link to this heading would use.
fn anchor(tree: &Tree, id: Id) -> Option<String> {
    let parent = tree[id].parent;
    let opens_parent = || tree[parent].span.start + 12 >= tree[id].span.start;
    let own = (id..tree[id].end).take(4).find_map(|inner| tree[inner].get(Attr::Id));
    own.or_else(|| tree[parent].get(Attr::Id).filter(|_| opens_parent() && tree[id].tag != Tag::Heading(1)))
}

fn icon_words(tree: &Tree, id: Id) -> String {
    let file_name = |address: &str| address.rsplit(['/', '#']).next().unwrap_or_default().chars().take(40).collect();
    let mut identifiers: Vec<String> = Vec::new();
    for node in tree.nodes[id..tree[id].end].iter().take(6).filter(|node| node.tag != Tag::Text) {
        let attributes = [Attr::TestId, Attr::DataAction, Attr::Name, Attr::Id, Attr::Class];
        identifiers.extend(attributes.iter().filter_map(|&attribute| node.get(attribute)));
        identifiers.extend(["data-icon", "icon"].iter().filter_map(|name| node.dom.get_attribute(name)));
        let address =
            node.get(Attr::Src).or_else(|| node.dom.get_attribute("xlink:href")).or_else(|| node.get(Attr::Href));
        let background = dom::style(&node.dom).background_image();
        let addresses = address.into_iter().chain((background.starts_with("url(")).then_some(background));
        identifiers.extend(addresses.filter(|address| !address.contains("data:")).map(|address| file_name(&address)));
    }
    telling_words(&identifiers.join(" ")).join(" ")
}
