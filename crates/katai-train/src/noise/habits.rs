//! Ways in which a whole site's markup may differ from a sketch's: odd roles, junk hints and layout tables.

use std::collections::HashMap;

use fastrand::Rng;
use katai_core::{Element, Form, Region, Role, Snapshot, State};

use super::{Dice, Extra};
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
const SUBHEADINGS: [&str; 8] = ["details", "information", "settings", "options", "overview", "list", "manager", "form"];
const HELP: [&str; 6] = [
    "(optional)",
    "You may use formatting here.",
    "Leave empty to keep the default",
    "Separate several with commas.",
    "This is shown to other people",
    "[?]",
];

type Habit = fn(&mut Snapshot, &Dice);

/// Each habit, and the share of sites that have it.
const HABITS: [(Habit, f32); 18] = [
    (telling_addresses, 0.4),
    (names_as_text, 0.2),
    (subheadings, 0.3),
    (no_header, 0.4),
    (tall_pages, 0.25),
    (unlabelled_fields, 0.12),
    (helpful_labels, 0.12),
    (fields_in_tables, 0.25),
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

pub fn adopt(episode: &mut Episode, rng: &mut Rng) {
    for (habit, share) in HABITS {
        let dice = Dice(rng.u64(..));
        if rng.f32() < share {
            episode.turns.iter_mut().for_each(|turn| habit(&mut turn.snapshot, &dice));
        }
    }
}

fn machine_hints(page: &mut Snapshot, dice: &Dice) {
    for element in
        page.elements.iter_mut().filter(|it| it.is_typeable() || it.role.is_toggle() || it.role == Role::Select)
    {
        let mut rng = dice.of(&element.name);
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
        element.hint = match dice.of(&element.name).u8(..8) {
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
    for element in page.elements.iter_mut().filter(|it| it.role.is_control() && dice.of(&it.name).f32() < 0.3) {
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
    for element in page.elements.iter_mut().filter(|it| it.role == Role::Link && dice.of(&it.name).f32() < 0.7) {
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
        let mut rng = dice.of(&element.name);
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

/// The content stands under a lesser heading that shares a word with the page's name.
fn subheadings(page: &mut Snapshot, dice: &Dice) {
    let name = katai_brief::heading(page).to_owned();
    let mut rng = dice.of(&name);
    let Some(word) = rng.choice(name.split(' ').filter(|word| word.len() > 3).collect::<Vec<_>>()) else { return };
    let index = page.sections.len() as u32;
    page.sections.push(format!("{word} {}", pick(&mut rng, &SUBHEADINGS)));
    for element in page.elements.iter_mut().filter(|it| it.region == Region::Main) {
        if element.section.is_none_or(|section| page.sections[section as usize] == name) {
            element.section = Some(index);
        }
    }
}

fn no_header(page: &mut Snapshot, _: &Dice) {
    page.elements.iter_mut().filter(|it| it.region == Region::Header).for_each(|it| it.region = Region::Nav);
}

/// So much stands between the controls that most are below the fold. A page that is read by scrolling is left alone.
fn tall_pages(page: &mut Snapshot, dice: &Dice) {
    let content = page.elements.iter_mut().filter(|it| it.region == Region::Main && it.role.is_control());
    for element in content.skip(4 + dice.0 as usize % 12).filter(|it| !it.is(State::FOCUSED)) {
        element.state |= State::OFF_SCREEN;
        page.viewport.can_scroll_down = true;
    }
}

/// Only a field's identifier says what it is for.
fn unlabelled_fields(page: &mut Snapshot, dice: &Dice) {
    for element in page.elements.iter_mut().filter(|it| it.is_typeable() && !it.name.is_empty()) {
        let mut rng = dice.of(&element.name);
        if rng.bool() {
            let junk = if rng.bool() { *pick(&mut rng, &CLASS_WORDS) } else { "" };
            element.hint = format!("{junk} {}", slug(&std::mem::take(&mut element.name), "_")).trim().to_owned();
        }
    }
}

/// A label runs on into its help text.
fn helpful_labels(page: &mut Snapshot, dice: &Dice) {
    for element in page.elements.iter_mut().filter(|it| it.is_field() && !it.name.is_empty()) {
        let mut rng = dice.of(&element.name);
        if rng.f32() < 0.4 {
            element.name.extend([" ", *pick(&mut rng, &HELP)]);
        }
    }
}

/// Each field has a row of its own, which may also hold its label as text and a box that means little.
fn fields_in_tables(page: &mut Snapshot, dice: &Dice) {
    for field in std::mem::take(&mut page.elements) {
        if !field.is_field() || field.row.is_some() || field.region != Region::Main {
            page.elements.push(field);
            continue;
        }
        let Element { section, form, .. } = field;
        let (row, state) = (Some(page.rows.len() as u32), field.state & (State::OFF_SCREEN | State::COVERED));
        page.rows.push(field.name.clone());
        let beside = |extra: Extra| Element {
            id: extra.id(&field, field.id.0 as usize >> 10),
            row,
            section,
            state,
            ..Element::default()
        };
        if dice.0.is_multiple_of(2) {
            page.elements.push(Element { role: Role::Text, name: field.name.clone(), ..beside(Extra::Label) });
        }
        if dice.0.is_multiple_of(5) && field.is_typeable() {
            let hint = (*pick(&mut dice.of(""), &CLASS_WORDS)).to_owned();
            page.elements.push(Element { role: Role::Checkbox, hint, form, ..beside(Extra::Box) });
        }
        page.elements.push(Element { row, ..field });
    }
}
