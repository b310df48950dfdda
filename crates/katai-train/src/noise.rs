//! The untidiness of real markup, laid over a whole episode: odd roles, junk hints, layout tables and clutter.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use katai_core::{Element, Form, Ref, Region, Role, Snapshot, State};

use crate::episode::Episode;
use crate::wording::{pick, slug};

const CLASS_WORDS: [&str; 16] = [
    "input",
    "form control",
    "field",
    "value",
    "edit",
    "text",
    "main",
    "inner",
    "widget",
    "item",
    "primary",
    "id",
    "data",
    "left",
    "small",
    "wrapper",
];
const ORNAMENTS: [&str; 5] = ["+ ", "✎ ", "» ", "– ", "▸ "];
const SMALL_PAGE: usize = 20;
const REFS_A_DOCUMENT: u32 = 0x3f_ffff;
/// Far above any control of a sketch, and below the next document's refs.
const CLUTTER_REFS: u32 = 0x3f_0000;

type Habit = fn(&mut Snapshot, &Dice);

/// Each habit, and the share of sites that have it.
const HABITS: [(Habit, f32); 12] = [
    (telling_addresses, 0.4),
    (names_as_text, 0.15),
    (machine_hints, 0.55),
    (tooltips, 0.25),
    (forms_in_rows, 0.15),
    (groups_in_rows, 0.25),
    (hover_listeners, 0.2),
    (tabs_as_switches, 0.12),
    (scripted_controls, 0.12),
    (no_forms, 0.1),
    (ornaments, 0.15),
    (buttons_in_own_forms, 0.08),
];

/// The same roll for one control on every page of an episode.
struct Dice(u64);

impl Dice {
    fn of(&self, element: &Element) -> Rng {
        let mut hasher = DefaultHasher::new();
        (self.0, &element.name).hash(&mut hasher);
        Rng::with_seed(hasher.finish())
    }
}

pub fn roughen(episode: &mut Episode, other_site: Option<&Snapshot>, rng: &mut Rng) {
    for (habit, share) in HABITS {
        let dice = Dice(rng.u64(..));
        if rng.f32() < share {
            episode.turns.iter_mut().for_each(|turn| habit(&mut turn.snapshot, &dice));
        }
    }
    // A small page often spells out what to do on it.
    let is_small = episode.turns.iter().all(|turn| turn.snapshot.elements.len() < SMALL_PAGE);
    if is_small && rng.bool() {
        return episode.turns.iter_mut().for_each(|turn| turn.snapshot.text.extend(["\n", &episode.goal]));
    }
    match (other_site, rng.u8(..4)) {
        (Some(page), 0) => clutter(episode, page, rng),
        (Some(page), 1 | 2) => lengthen_forms(episode, page, rng),
        _ => {}
    }
}

/// Adds another site's fields to each form that has several, where they are not about anything in the goal.
fn lengthen_forms(episode: &mut Episode, from: &Snapshot, rng: &mut Rng) {
    let is_field = |it: &&Element| it.is_typeable() || it.role == Role::Checkbox || it.role == Role::Select;
    let spare: Vec<Element> = idle_controls(episode, from).into_iter().filter(is_field).take(8).cloned().collect();
    let shift = rng.usize(..8);
    for page in episode.turns.iter_mut().map(|turn| &mut turn.snapshot) {
        let posts = |it: &Element| it.row.is_none() && page.form_of(it).is_some_and(|form| form.posts) && is_field(&it);
        let hosts: Vec<Element> = page.elements.iter().filter(|it| posts(it)).cloned().collect();
        for (index, field) in spare.iter().enumerate().filter(|_| hosts.len() > 1) {
            let host = &hosts[(index + shift) % hosts.len()];
            let id = Ref(host.id.0 & !REFS_A_DOCUMENT | (CLUTTER_REFS + 100 + index as u32));
            let state = field.state & State::CHECKED | host.state & (State::OFF_SCREEN | State::COVERED);
            let Element { form, section, region, .. } = *host;
            let at = page.elements.iter().position(|it| it.id == host.id).unwrap_or_default();
            page.elements.insert(at + 1, Element { id, state, form, section, region, row: None, ..field.clone() });
        }
    }
}

/// Another site's controls, less any that could pass for this site's own.
fn idle_controls<'a>(episode: &Episode, from: &'a Snapshot) -> Vec<&'a Element> {
    let own = episode.turns.iter().flat_map(|turn| &turn.snapshot.elements);
    let taken: HashSet<String> = own.map(|element| element.name.to_lowercase()).collect();
    let goal = episode.goal.to_lowercase();
    let is_idle = |element: &&Element| {
        let (name, is_open) = (element.name.to_lowercase(), matches!(element.region, Region::Dialog | Region::Popup));
        let searches = from.form_of(element).is_some_and(|form| form.searches) || element.role == Role::Searchbox;
        element.role.is_control() && !is_open && !searches && !taken.contains(&name) && !goal.contains(&name)
    };
    from.elements.iter().filter(is_idle).collect()
}

fn machine_hints(page: &mut Snapshot, dice: &Dice) {
    for element in
        page.elements.iter_mut().filter(|it| it.is_typeable() || it.role.is_toggle() || it.role == Role::Select)
    {
        let mut rng = dice.of(element);
        let own = slug(&element.name, pick::<&str>(&mut rng, &["_", "", "-"]));
        let junk = if rng.bool() { *pick(&mut rng, &CLASS_WORDS) } else { "" };
        element.hint = [element.hint.as_str(), junk, own.as_str()].join(" ").trim().to_owned();
    }
}

fn tooltips(page: &mut Snapshot, dice: &Dice) {
    let subject = katai_brief::heading(page).to_lowercase();
    for element in
        page.elements.iter_mut().filter(|it| matches!(it.role, Role::Link | Role::Button) && it.hint.is_empty())
    {
        let name = &element.name;
        element.hint = match dice.of(element).u8(..8) {
            0 if element.role == Role::Link => format!("Go to {name}"),
            1 if element.role == Role::Link => format!("View {name}"),
            2 if element.region == Region::Main => format!("{name} {subject}"),
            3 => slug(name, "_"),
            _ => String::new(),
        };
    }
}

/// A link's address also names what its page is about.
fn telling_addresses(page: &mut Snapshot, _: &Dice) {
    let subject = slug(katai_brief::heading(page), "_");
    for element in page.elements.iter_mut().filter(|it| it.region == Region::Main && !it.href.is_empty()) {
        let row = element.row.and_then(|row| page.rows.get(row as usize));
        let about = row.map_or(subject.clone(), |row| slug(row, "_").chars().take(24).collect());
        if !element.href.contains(['#', '?']) && element.href != page.url {
            element.href += &format!("?of={about}");
        }
    }
}

/// The page's name is plain text, and its top heading is the site's name.
fn names_as_text(page: &mut Snapshot, _: &Dice) {
    let site = page.title.rsplit(" - ").next().unwrap_or_default();
    for element in page.elements.iter_mut().filter(|it| it.is(State::TOP_HEADING)) {
        site.clone_into(&mut element.name);
    }
}

fn forms_in_rows(page: &mut Snapshot, _: &Dice) {
    into_rows(page, |element| element.form.filter(|_| element.region == Region::Main), |_, _| String::new());
}

/// A group's name becomes the start of its row, as in a list of filters.
fn groups_in_rows(page: &mut Snapshot, _: &Dice) {
    let is_grouped =
        |element: &&Element| matches!(element.region, Region::Aside | Region::Nav) && element.form.is_none();
    into_rows(page, |element| Some(element).filter(is_grouped)?.section, |page, it| page.section_of(it).to_owned());
    page.elements
        .iter_mut()
        .filter(|it| it.region == Region::Aside && it.row.is_some())
        .for_each(|it| it.section = None);
}

fn into_rows(
    page: &mut Snapshot,
    group_of: impl Fn(&Element) -> Option<u32>,
    title: fn(&Snapshot, &Element) -> String,
) {
    let mut rows = HashMap::new();
    for index in 0..page.elements.len() {
        let element = &page.elements[index];
        let Some(group) = group_of(element).filter(|_| element.row.is_none()) else { continue };
        let row = *rows.entry(group).or_insert(page.rows.len());
        if row == page.rows.len() {
            page.rows.push(title(page, element));
        }
        page.rows[row].extend([" ", &page.elements[index].name]);
        page.elements[index].row = Some(row as u32);
    }
}

fn hover_listeners(page: &mut Snapshot, dice: &Dice) {
    for element in page.elements.iter_mut().filter(|it| it.role.is_control() && dice.of(it).f32() < 0.3) {
        element.state |= State::HOVERABLE;
    }
}

fn tabs_as_switches(page: &mut Snapshot, dice: &Dice) {
    for element in page.elements.iter_mut().filter(|it| it.role == Role::Tab) {
        element.role = [Role::Switch, Role::Button, Role::Clickable][dice.0 as usize % 3];
        if element.role == Role::Switch && element.is(State::SELECTED) {
            element.state = (element.state - State::SELECTED) | State::CHECKED;
        }
    }
}

fn scripted_controls(page: &mut Snapshot, dice: &Dice) {
    for element in page.elements.iter_mut().filter(|it| it.role == Role::Link && dice.of(it).f32() < 0.7) {
        element.role = if dice.0.is_multiple_of(2) { Role::Clickable } else { Role::Button };
        element.href.clear();
    }
}

fn no_forms(page: &mut Snapshot, dice: &Dice) {
    for element in page.elements.iter_mut().filter(|it| dice.0.is_multiple_of(2) || it.role == Role::Button) {
        (element.form, element.state) = (None, element.state - State::SUBMITS);
    }
}

fn ornaments(page: &mut Snapshot, dice: &Dice) {
    for element in
        page.elements.iter_mut().filter(|it| matches!(it.role, Role::Link | Role::Button) && !it.name.is_empty())
    {
        let mut rng = dice.of(element);
        match rng.u8(..6) {
            0 => element.name.insert_str(0, pick::<&str>(&mut rng, &ORNAMENTS)),
            1 if element.role == Role::Link => element.name += &format!(" ({})", rng.u8(..40)),
            _ => {}
        }
    }
}

fn buttons_in_own_forms(page: &mut Snapshot, _: &Dice) {
    for element in page.elements.iter_mut().filter(|it| it.role == Role::Button && it.form.is_none()) {
        (element.form, element.state) = (Some(page.forms.len() as u32), element.state | State::SUBMITS);
        page.forms.push(Form { posts: true, ..Form::default() });
    }
}

/// Adds a stretch of another site's controls to every page.
fn clutter(episode: &mut Episode, from: &Snapshot, rng: &mut Rng) {
    let idle = idle_controls(episode, from);
    let stretch = idle.iter().skip(rng.usize(..=idle.len() / 2)).take(*pick(rng, &[8, 20, 40]));
    let comes_first = rng.bool();
    for page in episode.turns.iter_mut().map(|turn| &mut turn.snapshot) {
        let Some(first) = page.elements.first() else { continue };
        let (document, covered) = (first.id.0 & !REFS_A_DOCUMENT, first.state & State::COVERED);
        let copy = |(index, element): (usize, &&Element)| Element {
            id: Ref(document | (CLUTTER_REFS + index as u32)),
            href: element
                .href
                .splitn(4, '/')
                .nth(3)
                .map(|path| format!("https://site.test/x/{path}"))
                .unwrap_or_default(),
            state: (element.state - State::FOCUSED - State::COVERED) | covered,
            form: element.form.map(|form| form + page.forms.len() as u32),
            row: None,
            section: None,
            ..(*element).clone()
        };
        let added: Vec<Element> = stretch.clone().enumerate().map(copy).collect();
        let at = if comes_first { 0 } else { page.elements.len() };
        page.elements.splice(at..at, added);
        page.forms.extend_from_slice(&from.forms);
    }
}
