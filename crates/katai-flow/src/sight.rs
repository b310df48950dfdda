//! An element, described so that it can be found on another visit.

use std::collections::HashMap;

use katai_core::{Element, Role, Snapshot, State};
use serde::{Deserialize, Serialize};

use crate::address::{local, path_of};
use crate::format::Target;
use crate::template::Template;

/// All that is known of a target from one look. Induction decides how much of it a workflow keeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub target: Target,
    /// Its name alone does not say which it is.
    pub has_namesakes: bool,
    pub only_in_row: bool,
}

pub fn sight(page: &Snapshot, element: &Element) -> Sighting {
    let is_namesake = |other: &&Element| (other.role, &other.name) == (element.role, &element.name);
    let namesakes: Vec<_> = page.elements.iter().filter(is_namesake).collect();
    let looks = |it: &Element| (it.hint.clone(), page.row_of(it), page.section_of(it), it.href.clone());
    let twins: Vec<_> = namesakes.iter().filter(|other| looks(other) == looks(element)).collect();
    let differs = |other: &&Element| !is_as_good(page, element, other);
    let place = twins.iter().position(|twin| twin.id == element.id).map(|at| (at + 1, twins.len()));
    // A heading that its namesakes share tells it from none of them.
    let shares_section = |other: &&Element| differs(other) && page.section_of(other) == page.section_of(element);
    let section = if namesakes.iter().any(shares_section) { "" } else { page.section_of(element) };
    let target = Target {
        role: element.role,
        name: Template::literal(&element.name),
        row: Template::literal(row_name(page, element)),
        section: Template::literal(section),
        region: element.region,
        hint: Template::literal(&element.hint),
        link: Template::literal(&link_of(element)),
        form: Template::literal(&form_of(page, element)),
        only: is_only(page, element, false),
        place: place.filter(|_| twins.iter().copied().any(differs)),
    };
    Sighting { target, has_namesakes: namesakes.iter().any(differs), only_in_row: is_only(page, element, true) }
}

/// Where a link leads. One that only runs a script leads nowhere.
pub fn link_of(element: &Element) -> String {
    element.destination().map(local).unwrap_or_default()
}

pub fn form_of(page: &Snapshot, element: &Element) -> String {
    page.form_of(element).map(|form| path_of(&local(&form.action)).to_owned()).unwrap_or_default()
}

/// Whether it makes no difference which is used, as with a button above and below a form.
pub fn is_as_good(page: &Snapshot, one: &Element, other: &Element) -> bool {
    let searches = |it| page.form_of(it).is_some_and(|form| form.searches);
    let is_twin = (&one.name, &one.hint, page.row_of(one)) == (&other.name, &other.hint, page.row_of(other));
    one.id == other.id
        || one.href == other.href && !link_of(one).is_empty()
        || is_twin && one.is(State::SUBMITS) && one.form == other.form
        || is_twin && searches(one) && searches(other) && form_of(page, one) == form_of(page, other)
}

/// Whether its row, or else its form, has no other of its kind. What is in no form counts as one form. A
/// nameless control is a kind of its own.
pub fn is_only(page: &Snapshot, element: &Element, in_row: bool) -> bool {
    let kind = |it: &Element| (it.role, it.is(State::SUBMITS), if in_row { it.row } else { it.form });
    let is_rival =
        |other: &&Element| kind(other) == kind(element) && (other.name.is_empty() || !element.name.is_empty());
    page.elements.iter().filter(is_rival).all(|other| is_as_good(page, element, other))
}

pub fn can_name_a_row(element: &Element) -> bool {
    matches!(element.role, Role::Heading | Role::Link | Role::Text) && katai_page::text::has_words(&element.name)
}

/// The first of the row's texts that the fewest other rows have. Nothing, if that is the element's own name.
fn row_name<'a>(page: &'a Snapshot, element: &Element) -> &'a str {
    if element.row.is_none() {
        return "";
    }
    let cells = || page.elements.iter().filter(|it| it.row.is_some() && can_name_a_row(it));
    let mut counts = HashMap::<&str, usize>::new();
    cells().for_each(|cell| *counts.entry(&cell.name).or_default() += 1);
    // A word among a row's own controls, such as "Edit", is what many rows have. A title listed twice is still a title.
    let rarest = cells().filter(|cell| cell.row == element.row).min_by_key(|cell| counts[&*cell.name].max(2));
    let name = rarest.map_or(page.row_of(element), |cell| &cell.name);
    if name == element.name { "" } else { name }
}
