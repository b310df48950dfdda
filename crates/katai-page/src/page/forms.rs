//! Real forms, and groups of fields that act as one without a `<form>`.

use katai_core::{Element, Form, InputKind, Region, Role, State};

use super::classify::{Roles, input_type};
use super::markup::{Aria, Attr, Tag};
use super::observe::Item;
use super::tree::{Id, Tree};
use super::{dom, name};
use crate::clues::Clues;
use crate::text::{self, mentions};

const SEARCH_WORDS: &str = "search|find|filter|filters|look up|lookup|query|keyword|keywords|q";
/// What the button of a form that only narrows a view may say, beside those.
const VIEW_WORDS: &str = "go|apply|show|sort|view|refine|compare";
const SUBMIT_WORDS: &str = "save|submit|send|post|publish|sign in|log in|login|sign up|register|subscribe|create|\
    update|book|pay|confirm|redeem|join|search|find|go|apply";

fn is_field(element: &Element) -> bool {
    element.input != InputKind::None
        || element.role.is_toggle()
        || matches!(element.role, Role::Select | Role::Combobox)
}

/// Gives each field and button its form, marks the buttons that submit, and returns the forms.
pub fn forms(tree: &Tree, roles: &Roles, items: &mut [Item]) -> Vec<Form> {
    let mut containers: Vec<Id> = Vec::new();
    let mut index_of = |container: Id| {
        let known = containers.iter().rposition(|&known| known == container);
        known.unwrap_or_else(|| {
            containers.push(container);
            containers.len() - 1
        }) as u32
    };
    for item in items.iter_mut().filter(|item| is_field(&item.element) || item.element.role == Role::Button) {
        let Some(form) = owner(tree, item.node) else { continue };
        item.element.form = Some(index_of(form));
        item.element.state.set(State::SUBMITS, submits(tree, item.node));
    }
    let buttons: Vec<usize> = (0..items.len()).filter(|&index| could_submit(tree, &items[index])).collect();
    let group = |button| group_of(tree, roles, items, button).or_else(|| dialog_of(tree, items, button));
    let mut groups: Vec<_> = buttons.into_iter().filter_map(group).collect();
    groups.sort_by_key(|group| tree[group.container].end - group.container);
    for Group { container, button, fields } in groups {
        let form = Some(index_of(container));
        if fields.iter().any(|&field| items[field].element.form.is_none_or(|own| Some(own) == form)) {
            items[button].element.state |= State::SUBMITS;
            for member in fields.into_iter().chain([button]) {
                items[member].element.form = items[member].element.form.or(form);
            }
        }
    }
    let mut members = vec![Vec::new(); containers.len()];
    for item in items.iter() {
        if let Some(form) = item.element.form {
            members[form as usize].push(&item.element);
        }
    }
    containers.into_iter().zip(members).map(|(container, members)| describe(tree, container, &members)).collect()
}

fn owner(tree: &Tree, id: Id) -> Option<Id> {
    let is_form = |&outer: &Id| tree[outer].tag == Tag::Form;
    match tree[id].get(Attr::Form).and_then(|name| dom::by_id(&tree[id].dom, &name)) {
        Some(form) => (0..tree.nodes.len()).filter(is_form).find(|&outer| tree[outer].dom == form),
        None => tree.ancestors(id).find(is_form),
    }
}

fn submits(tree: &Tree, id: Id) -> bool {
    match (tree[id].tag, &*input_type(&tree[id])) {
        (Tag::Button, kind) => !matches!(kind, "button" | "reset"),
        (Tag::Input, kind) => matches!(kind, "submit" | "image"),
        _ => false,
    }
}

/// A button outside any form, or a scripted one inside, whose words say that it sends what was filled in.
fn could_submit(tree: &Tree, item: &Item) -> bool {
    let Item { node, element } = item;
    let is_button = matches!(element.role, Role::Button | Role::Clickable) && tree[*node].tag != Tag::Summary;
    is_button && !element.is(State::SUBMITS) && element.name.len() <= 40 && mentions(&element.name, SUBMIT_WORDS)
}

struct Group {
    container: Id,
    /// Indices of items.
    button: usize,
    fields: Vec<usize>,
}

/// The nearest container of a button that has fields before it.
fn group_of(tree: &Tree, roles: &Roles, items: &[Item], button: usize) -> Option<Group> {
    const MOST_CONTROLS: u32 = 40;
    let Item { node, element } = &items[button];
    let searches = mentions(&element.name, SEARCH_WORDS) || mentions(&element.name, VIEW_WORDS);
    for container in tree.ancestors(*node).take(6) {
        if roles.controls_in(tree, container) > MOST_CONTROLS && tree[container].tag != Tag::Form {
            break;
        }
        let earlier = (0..button).rev().take_while(|&index| items[index].node > container);
        let belongs = |field: &Element| {
            let is_search_box = field.role == Role::Searchbox || mentions(&field.name, "search");
            is_field(field) && field.form == element.form && (searches || !is_search_box)
        };
        let fields: Vec<usize> = earlier.filter(|&index| belongs(&items[index].element)).collect();
        if !fields.is_empty() {
            return Some(Group { container: owner(tree, *node).unwrap_or(container), button, fields });
        }
        if matches!(tree[container].tag, Tag::Landmark(Region::Main) | Tag::Dialog | Tag::Form | Tag::Li | Tag::Tr) {
            break;
        }
    }
    None
}

/// The dialog that has a saving button in its title bar, above all its fields.
fn dialog_of(tree: &Tree, items: &[Item], button: usize) -> Option<Group> {
    let is_dialog = |&outer: &Id| tree[outer].tag == Tag::Dialog || tree[outer].aria == Aria::Landmark(Region::Dialog);
    let Item { node, element } = &items[button];
    let container = tree.ancestors(*node).find(is_dialog)?;
    let is_loose = |&index: &usize| is_field(&items[index].element) && items[index].element.form.is_none();
    let inside = (0..items.len()).filter(|&index| tree.contains(container, items[index].node));
    let fields: Vec<usize> = inside.filter(is_loose).collect();
    let saves = element.form.is_none() && mentions(&element.name, "save|submit|send|post|publish|create");
    (saves && *fields.first()? > button).then_some(Group { container, button, fields })
}

fn describe(tree: &Tree, container: Id, members: &[&Element]) -> Form {
    let node = &tree[container];
    let real = node.tag == Tag::Form;
    let posts = real && node.says(Attr::Method, "post");
    let fields = || members.iter().filter(|member| is_field(member));
    let buttons = || members.iter().filter(|member| member.is(State::SUBMITS));

    let is_personal = |field: &&&Element| {
        matches!(field.input, InputKind::Password | InputKind::Email | InputKind::Tel | InputKind::File)
    };
    let is_query = |field: &&Element| {
        field.role == Role::Searchbox || mentions(&field.name, SEARCH_WORDS) || mentions(&field.hint, SEARCH_WORDS)
    };
    let says_search = |button: &&Element| mentions(&button.name, SEARCH_WORDS);
    let only_views = |button: &&Element| {
        says_search(button)
            || mentions(&button.name, VIEW_WORDS)
            || !text::has_words(&button.name)
            || button.name == "Submit"
    };
    let declared = tree.lineage(container).take(3).any(|id| tree[id].aria == Aria::Search);
    let one_query = fields().count() == 1 && fields().all(is_query) && buttons().all(only_views);
    let searches = if declared && fields().count() <= 1 || one_query {
        true
    } else if fields().any(|field| is_personal(&field) || field.input == InputKind::Multiline && !is_query(field)) {
        false
    } else if posts {
        buttons().count() > 0 && buttons().all(says_search)
    } else {
        // A GET form that the browser itself sends has its values in the address, which is browsing.
        let browses = real
            && match node.get(Attr::Action).as_deref().map(str::trim) {
                None | Some("") => node.says(Attr::Method, "get"),
                Some(action) => !matches!(action, "#" | "#!") && !action.starts_with("javascript:"),
            };
        let named = declared || node.clues.contains(Clues::SEARCH) || fields().any(is_query);
        let worded = |button: &&Element| only_views(button) && button.name != "Submit" && text::has_words(&button.name);
        let sends = |button: &&Element| !only_views(button) && mentions(&button.name, SUBMIT_WORDS);
        // "Apply" ends a panel of settings as well as one of filters.
        let configures = || mentions(tree.text_of(container), "settings|preferences");
        (browses || named || buttons().any(worded) && (buttons().any(says_search) || !configures()))
            && !buttons().any(sends)
    };
    let name = name::aria_name(node).or_else(|| buttons().next().map(|button| button.name.clone()));
    Form {
        name: text::name(&name.or_else(|| node.get(Attr::Name)).or_else(|| node.get(Attr::Id)).unwrap_or_default()),
        action: node.get(Attr::Action).filter(|_| real).unwrap_or_default(),
        posts,
        searches: searches && !fields().any(|field| field.input == InputKind::Password),
    }
}
