//! Another site's controls, added where they have nothing to do with the goal.

use std::collections::HashSet;

use fastrand::Rng;
use katai_core::{Element, Form, Region, Role, Snapshot, State};

use super::Extra;
use crate::episode::Episode;
use crate::wording::{pick, slug};

const SIDE_BUTTONS: [&str; 8] = ["Go", "Create", "Add", "OK", "Show", "Apply", "Subscribe", "Set"];

pub type Addition = fn(&mut Episode, &[Snapshot], &mut Rng);

/// Adds fields to each form that has several.
pub fn lengthen_forms(episode: &mut Episode, other_site: &[Snapshot], rng: &mut Rng) {
    let mut spare = idle_fields(episode, other_site, rng);
    spare.truncate(*pick(rng, &[3, 6, 10]));
    let shift = rng.usize(..8);
    for page in episode.turns.iter_mut().map(|turn| &mut turn.snapshot) {
        let posts = |it: &Element| it.row.is_none() && page.form_of(it).is_some_and(|form| form.posts) && is_plain(it);
        let hosts: Vec<Element> = page.elements.iter().filter(|it| posts(it)).cloned().collect();
        for (index, field) in spare.iter().enumerate().filter(|_| hosts.len() > 1) {
            let host = &hosts[(index + shift) % hosts.len()];
            let id = Extra::Field.id(host, index);
            let state = field.state & State::CHECKED | host.state & (State::OFF_SCREEN | State::COVERED);
            let Element { form, section, region, .. } = *host;
            let at = page.elements.iter().position(|it| it.id == host.id).unwrap_or_default();
            page.elements.insert(at + 1, Element { id, state, form, section, region, row: None, ..(*field).clone() });
        }
    }
}

/// Adds a form of one field, which may have no label, to every page.
pub fn side_form(episode: &mut Episode, other_site: &[Snapshot], rng: &mut Rng) {
    let Some(field) = idle_fields(episode, other_site, rng).into_iter().find(|it| it.is_typeable()) else { return };
    let mut field = Element { value: String::new(), state: State::empty(), ..field.clone() };
    if rng.bool() {
        field.hint = slug(&std::mem::take(&mut field.name), "_");
    }
    let name = (*pick(rng, &SIDE_BUTTONS)).to_owned();
    let button = Element { role: Role::Button, name, state: State::SUBMITS, ..Element::default() };
    let (region, posts, comes_first) = (*pick(rng, &[Region::Main, Region::Aside]), rng.bool(), rng.bool());
    let mut controls = vec![field, button];
    controls.truncate(*pick(rng, &[1, 2, 2]));
    controls.iter_mut().for_each(|control| (control.form, control.region) = (Some(0), region));
    add_everywhere(episode, Extra::SideForm, &controls, &[Form { posts, ..Form::default() }], comes_first);
}

/// Adds a stretch of one page's controls to every page.
pub fn stretch(episode: &mut Episode, other_site: &[Snapshot], rng: &mut Rng) {
    let Some(from) = rng.choice(other_site) else { return };
    let idle = idle_controls(episode, [from]);
    let copy = |element: &&Element| {
        let path = element.href.splitn(4, '/').nth(3);
        let href = path.map(|path| format!("https://site.test/x/{path}")).unwrap_or_default();
        Element { href, ..(*element).clone() }
    };
    let controls: Vec<Element> =
        idle.iter().skip(rng.usize(..=idle.len() / 2)).take(*pick(rng, &[8, 20, 40])).map(copy).collect();
    add_everywhere(episode, Extra::Clutter, &controls, &from.forms, rng.bool());
}

fn add_everywhere(episode: &mut Episode, kind: Extra, controls: &[Element], forms: &[Form], comes_first: bool) {
    for page in episode.turns.iter_mut().map(|turn| &mut turn.snapshot) {
        let Some(first) = page.elements.first() else { continue };
        let copy = |(index, element): (usize, &Element)| Element {
            id: kind.id(first, index),
            state: (element.state - State::FOCUSED - State::COVERED) | first.state & State::COVERED,
            form: element.form.map(|form| form + page.forms.len() as u32),
            row: None,
            section: None,
            ..element.clone()
        };
        let added: Vec<Element> = controls.iter().enumerate().map(copy).collect();
        let at = if comes_first { 0 } else { page.elements.len() };
        page.elements.splice(at..at, added);
        page.forms.extend_from_slice(forms);
    }
}

fn is_plain(field: &Element) -> bool {
    field.is_typeable() || field.role == Role::Checkbox || field.role == Role::Select
}

fn idle_fields<'a>(episode: &Episode, other_site: &'a [Snapshot], rng: &mut Rng) -> Vec<&'a Element> {
    let mut fields = idle_controls(episode, rng.choose_multiple(other_site, 6));
    let mut names = HashSet::new();
    fields.retain(|field| is_plain(field) && names.insert(&field.name));
    fields
}

/// Another site's controls, less any that could pass for this site's own.
fn idle_controls<'a>(episode: &Episode, pages: impl IntoIterator<Item = &'a Snapshot>) -> Vec<&'a Element> {
    let own = episode.turns.iter().flat_map(|turn| &turn.snapshot.elements);
    let taken: HashSet<String> = own.map(|element| element.name.to_lowercase()).collect();
    let goal = episode.goal.to_lowercase();
    let is_idle = |(page, element): &(&Snapshot, &Element)| {
        let (name, is_open) = (element.name.to_lowercase(), matches!(element.region, Region::Dialog | Region::Popup));
        let searches = page.form_of(element).is_some_and(|form| form.searches) || element.role == Role::Searchbox;
        element.role.is_control() && !is_open && !searches && !taken.contains(&name) && !goal.contains(&name)
    };
    let elements = pages.into_iter().flat_map(|page| page.elements.iter().map(move |element| (page, element)));
    elements.filter(is_idle).map(|(_, element)| element).collect()
}
