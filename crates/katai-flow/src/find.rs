//! A step's target on today's page: by its role, name and context, or else by evidence that it is the same element.

use std::collections::HashSet;

use katai_agent::commits;
use katai_browser::Secrets;
use katai_core::policy::{DELETING_VERBS, is_grave};
use katai_core::{Action, Element, InputKind, Role, Snapshot, State};

use crate::address::local;
use crate::arguments::Arguments;
use crate::format::{Step, Target};
use crate::replay::Means;
use crate::sight::{can_name_a_row, form_of, is_as_good, is_only, link_of};
use crate::template::{Pattern, Style, Template, tokens};

const PAYING_VERBS: [&str; 6] = ["pay", "buy", "purchase", "donate", "transfer", "withdraw"];
const NEGATIONS: [&str; 3] = ["un", "de", "dis"];

pub enum Found<'a> {
    /// With how it was found, unless that was by its name.
    One(&'a Element, Option<Means>),
    Several(Vec<&'a Element>),
    Nothing,
}

pub struct Search<'a> {
    page: &'a Snapshot,
    step: &'a Step,
    target: &'a Target,
    arguments: &'a Arguments,
    name: Pattern,
    /// The rows that have the target's row's name.
    rows: HashSet<u32>,
}

impl<'a> Search<'a> {
    pub fn new(page: &'a Snapshot, step: &'a Step, target: &'a Target, arguments: &'a Arguments) -> Self {
        let mut rows = HashSet::new();
        if !target.row.is_empty() {
            let row = target.row.pattern(arguments, Style::Name);
            let cells = page.elements.iter().filter(|it| it.row.is_some() && can_name_a_row(it));
            rows.extend(cells.filter(|cell| row.matches(&cell.name)).flat_map(|cell| cell.row));
            rows.extend((0..).zip(&page.rows).filter(|(_, text)| row.matches(text)).map(|(index, _)| index));
        }
        Self { page, step, target, arguments, name: target.name.pattern(arguments, Style::Name), rows }
    }

    pub fn find(&self) -> Found<'a> {
        let suited: Vec<_> = self.page.elements.iter().filter(|element| self.suits(element)).collect();
        let named = suited.iter().filter(|it| self.is_named(it)).map(|it| (*it, None));
        let mut pool: Vec<_> = named.collect();
        if !pool.iter().any(|(element, _)| self.has_hint(element) || self.has_form(element)) {
            let heirs: Vec<_> = suited.iter().copied().filter(|it| self.may_stand_in(it)).collect();
            for means in [Means::Link, Means::Hint, Means::Place] {
                let fitting: Vec<_> = heirs.iter().copied().filter(|it| self.fits_by(means, it)).collect();
                if fitting.iter().all(|other| is_as_good(self.page, fitting[0], other)) {
                    pool.extend(fitting.into_iter().map(|element| (element, Some(means))));
                }
            }
        }
        let top = pool.iter().map(|(element, _)| self.score(element)).max();
        pool.retain(|(element, _)| Some(self.score(element)) == top);
        // What its name has found needs no other reason.
        let best = pool.first().map(|(_, means)| *means);
        pool.retain(|(_, means)| Some(*means) == best);
        let in_sight = pool.iter().min_by_key(|(element, _)| element.is(State::OFF_SCREEN));
        match (in_sight, self.target.place) {
            (None, _) => Found::Nothing,
            (_, Some((at, of))) if of == pool.len() && (1..=of).contains(&at) => {
                Found::One(pool[at - 1].0, pool[at - 1].1)
            }
            (Some(&(one, means)), _) if pool.iter().all(|(other, _)| is_as_good(self.page, one, other)) => {
                Found::One(one, means)
            }
            _ => Found::Several(pool.into_iter().map(|(element, _)| element).collect()),
        }
    }

    /// Whether the step can be done to it at all.
    pub fn suits(&self, element: &Element) -> bool {
        use crate::format::Deed;
        let is_pressed = |role: Role| !role.is_toggle() && !matches!(role, Role::Select | Role::Heading | Role::Text);
        match self.step.deed {
            Deed::Type | Deed::Append | Deed::Enter => element.input != InputKind::None,
            Deed::Select => element.role == Role::Select,
            Deed::Check | Deed::Uncheck => element.role.is_toggle(),
            _ if element.role == self.target.role => true,
            _ if element.input != InputKind::None => false,
            // Whether plain text counts as a control depends on listeners that a recording cannot see.
            _ if matches!(self.target.role, Role::Text | Role::Clickable) => {
                matches!(element.role, Role::Text | Role::Clickable | Role::Heading)
            }
            _ => is_pressed(self.target.role) && is_pressed(element.role) && !self.step.sends && !self.commits(element),
        }
    }

    pub fn is_named(&self, element: &Element) -> bool {
        let is_bare_value =
            || self.target.name.parameters().any(|name| self.is(&Template::parameter(name), &element.name));
        // Nameless controls differ only in their hints.
        let is_told = !self.target.name.is_empty() || self.target.hint.is_empty() || self.has_hint(element);
        (self.name.matches(&element.name) || is_bare_value())
            && is_told
            && self.is_in_row(element)
            && self.is_in_section(element)
            && self.goes_where_it_did(element)
    }

    /// Whether this is the page that the step was taught on.
    pub fn is_on_its_page(&self) -> bool {
        self.step.on.is_empty() || self.is_at(&self.step.on, &local(&self.page.url))
    }

    pub fn commits(&self, element: &Element) -> bool {
        self.step.deed.operation().is_some_and(|operation| commits(self.page, &Action::on(operation, element.id)))
    }

    pub fn types_a_secret(&self) -> bool {
        self.step.value.as_ref().is_some_and(|value| Secrets::names(&value.text()).next().is_some())
    }

    /// Whether anything but the name may speak for it. Which record a value means is told by that value alone.
    fn may_stand_in(&self, element: &Element) -> bool {
        let Target { name, row, section, .. } = self.target;
        let is_confirmed = |parameter: &str| {
            let has = |template: &Template| template.parameters().any(|own| own == parameter);
            has(row) && self.is_in_row(element)
                || has(section) && self.is_in_section(element)
                || has(name) && self.name.matches(&element.name)
        };
        let is_safe = || match self.step.sends {
            true => self.goes_where_it_did(element) && !self.means_otherwise(element),
            false => !self.commits(element),
        };
        element.role == self.target.role
            && self.target.parameters().all(is_confirmed)
            && (element.input == InputKind::Password || !self.types_a_secret())
            && is_safe()
    }

    fn fits_by(&self, means: Means, element: &Element) -> bool {
        let is_in_context = || self.is_in_row(element) && self.is_in_section(element);
        let is_in_form = || self.target.form.is_empty() || self.has_form(element);
        let is_field = self.step.deed.edits() || element.input != InputKind::None;
        match means {
            Means::Link => {
                self.has_link(element) && (self.target.link.is_exact() || is_in_context() && self.is_on_its_page())
            }
            // Radio buttons share their field name.
            Means::Hint if element.role == Role::Radio => false,
            Means::Hint => {
                self.has_hint(element) && is_in_form() && self.is_in_row(element) && (is_field || is_in_context())
            }
            Means::Place => {
                // A lone button with nothing to send may have turned from "Start" into "Stop".
                let has_purpose = || {
                    let is_filled =
                        |it: &Element| it.form == element.form && (it.is_typeable() || it.role == Role::Select);
                    self.page.elements.iter().any(is_filled) || self.form_words().iter().any(|word| is_grave(word))
                };
                let is_nameless = element.name.is_empty();
                self.target.only
                    && is_nameless == self.target.name.is_empty()
                    && (is_field || is_nameless || element.is(State::SUBMITS) && has_purpose())
                    && is_in_context()
                    && is_in_form()
                    && self.is_on_its_page()
                    && is_only(self.page, element, !self.target.row.is_empty())
            }
            Means::Menu | Means::Model => false,
        }
    }

    fn score(&self, element: &Element) -> u32 {
        let clues = [
            (self.is_named(element), 8),
            (self.has_link(element), 5),
            (self.has_hint(element), 5),
            (self.has_form(element), 4),
            (!element.state.intersects(State::COVERED | State::DISABLED), 3),
            (element.role == self.target.role, 2),
            (element.region == self.target.region, 1),
        ];
        clues.into_iter().filter_map(|(holds, weight)| holds.then_some(weight)).sum()
    }

    fn is(&self, template: &Template, text: &str) -> bool {
        template.pattern(self.arguments, Style::Name).matches(text)
    }

    fn is_at(&self, template: &Template, address: &str) -> bool {
        !template.is_empty() && !address.is_empty() && template.pattern(self.arguments, Style::Address).matches(address)
    }

    fn is_in_row(&self, element: &Element) -> bool {
        self.target.row.is_empty() || element.row.is_some_and(|row| self.rows.contains(&row))
    }

    fn is_in_section(&self, element: &Element) -> bool {
        self.target.section.is_empty() || self.is(&self.target.section, self.page.section_of(element))
    }

    fn has_link(&self, element: &Element) -> bool {
        !self.target.link.is_empty() && self.is_at(&self.target.link, &link_of(element))
    }

    fn has_form(&self, element: &Element) -> bool {
        !self.target.form.is_empty() && self.is_at(&self.target.form, &form_of(self.page, element))
    }

    fn goes_where_it_did(&self, element: &Element) -> bool {
        !self.step.sends || self.target.form.is_empty() || self.has_form(element)
    }

    /// A hint ends in the field's name, which the server needs and rewording leaves alone.
    fn has_hint(&self, element: &Element) -> bool {
        let hint = self.target.hint.fill(self.arguments);
        let Some(last) = hint.split_whitespace().next_back() else { return false };
        let is_identifier = last.contains('_') || last.chars().skip(1).any(char::is_uppercase);
        let is_field = self.step.deed.edits() && element.form.is_some();
        // A hint leaves out what the label already says.
        let is_in_label = is_field && element.hint.is_empty() && element.name.contains(last);
        self.is(&self.target.hint, &element.hint)
            || is_in_label
            || (is_field || is_identifier) && element.hint.split_whitespace().next_back() == Some(last)
    }

    fn form_words(&self) -> Vec<String> {
        tokens(&self.target.form.text(), Style::Address)
    }

    /// Whether its new name deletes, pays or undoes, where the old one did not.
    fn means_otherwise(&self, element: &Element) -> bool {
        let (mut then, now) = (tokens(&self.target.name.text(), Style::Address), tokens(&element.name, Style::Address));
        let negates = |long: &[String], short: &[String]| {
            let stems = long.iter().flat_map(|word| NEGATIONS.iter().filter_map(|prefix| word.strip_prefix(prefix)));
            stems.into_iter().any(|stem| short.iter().any(|word| word == stem))
        };
        let is_negated = negates(&then, &now) || negates(&now, &then);
        then.extend(self.form_words());
        let says = |words: &[String], verbs: &[&str]| words.iter().any(|word| verbs.contains(&&**word));
        is_negated || [&DELETING_VERBS[..], &PAYING_VERBS].iter().any(|verbs| says(&now, verbs) && !says(&then, verbs))
    }
}

#[cfg(test)]
mod tests;
