//! Tasks on the pages of real apps, with the goal written from what the page offers.

use katai_core::{Action, Element, InputKind, Operation, Region, Role, State};

use crate::corpus::{FieldKind, Kind};
use crate::sim::Sim;
use crate::sim::acting::{click, select, typing};
use crate::sim::stage::Id;

const MOST_ELEMENTS: usize = 500;

pub fn link(sim: &mut Sim) {
    let hops = 1 + sim.weighted(&[3, 2]);
    let mut heading = None;
    for hop in 0..hops {
        let ids = sim.open_real_page(heading.as_deref(), hop == 0);
        let leads_on = |element: &Element| {
            matches!(element.role, Role::Link | Role::Tab | Role::MenuItem) && !element.is(State::SELECTED)
        };
        let Some((id, name)) = sim.single_out(&ids, leads_on) else { return };
        let said = sim.call_page(&name, hop + 1 < hops);
        sim.say_phrase(
            if said.starts_with("the ") { "open_place" } else { "open_title" },
            &[("x?", &said), ("place?", &said)],
        );
        sim.arriving_by = Some(sim.follow(&[id]));
        heading = Some(sim.stage.item(id).element.name.clone());
    }
    sim.open_real_page(heading.as_deref(), false);
}

pub fn heading(sim: &mut Sim) {
    let ids = sim.open_real_page(None, true);
    let is_section = |element: &Element| element.role == Role::Heading && element.region == Region::Main;
    let Some((id, name)) = sim.single_out(&ids, is_section) else { return };
    let said = sim.mention(&name);
    sim.say_phrase("scroll_to", &[("x", &said)]);
    let full_name = sim.stage.item(id).element.name.clone();
    let is_entry = |other: &&Id| {
        let element = &sim.stage.item(**other).element;
        element.name == full_name && element.href.contains('#')
    };
    let scroll = Action::on(Operation::ScrollTo, id);
    let ways = ids.iter().filter(is_entry).copied().map(click).chain([scroll.clone()]).collect();
    sim.stage.step(ways, scroll);
}

pub fn form(sim: &mut Sim) {
    let ids = sim.open_real_page(None, true);
    let is_field = |element: &Element| {
        element.role == Role::Checkbox
            || element.options.len() > 1
            || (element.is_typeable() && input_kind(element.input).is_some())
    };
    let Some((first, _)) = sim.single_out(&ids, is_field) else { return };
    let form = sim.stage.item(first).element.form;
    let mut fields = vec![first];
    for _ in 0..sim.rng.usize(..4) {
        fields.extend(
            sim.single_out(&ids, |element| is_field(element) && element.form == form)
                .map(|(id, _)| id)
                .filter(|id| !fields.contains(id)),
        );
    }
    let moves: Vec<Action> = fields.iter().map(|&id| sim.ask_for_real(id)).collect();
    sim.take_all(&moves, |sim, index| match &moves[index].text {
        Some(text) => sim.stage.set_value(fields[index], text),
        None => sim.flip(fields[index]),
    });
    let submits = |id: &&Id| {
        let element = &sim.stage.item(**id).element;
        element.is(State::SUBMITS) && element.form == form
    };
    if let Some(&submit) = ids.iter().find(submits) {
        sim.say_closing(false);
        sim.take(click(submit));
        sim.open_real_page(None, false);
        let text = sim.label("saved");
        sim.acknowledge(text);
    }
}

fn input_kind(input: InputKind) -> Option<Kind> {
    Some(match input {
        InputKind::Text => Kind::Text,
        InputKind::Multiline => Kind::Long,
        InputKind::Email => Kind::Email,
        InputKind::Password => Kind::Password,
        InputKind::Number => Kind::Number,
        InputKind::Date => Kind::Date,
        _ => return None,
    })
}

impl Sim<'_> {
    /// A whole real page in place of the simulated site, perhaps under another heading.
    fn open_real_page(&mut self, heading: Option<&str>, first: bool) -> Vec<Id> {
        if first {
            self.strip_site();
            self.scenery = self.corpus.draw_app(&mut self.rng);
        }
        let Some(page) = self.draw_real_page() else { return Vec::new() };
        self.open_page(heading.unwrap_or(katai_brief::heading(page)));
        self.stage.view.prose.clone_from(&page.text);
        let elements: Vec<&Element> = page.elements.iter().filter(|element| !element.is(State::TOP_HEADING)).collect();
        let stretch = self.stretch(&elements, MOST_ELEMENTS);
        let ids = self.borrow(page, stretch, Some(self.stage.view.page));
        ids.iter().for_each(|&id| self.stage.keep(id));
        ids
    }

    /// An element that its name, or the first part of it, tells from the others. With none, the episode is spoilt.
    fn single_out(&mut self, ids: &[Id], suits: impl Fn(&Element) -> bool) -> Option<(Id, String)> {
        let short = |element: &Element| {
            let part = element.name.split(['—', '(', '[', ':', '*']).next().unwrap_or_default();
            part.trim_start_matches(|c: char| !c.is_alphabetic()).trim().to_owned()
        };
        let suitable: Vec<(Id, &Element)> = ids
            .iter()
            .map(|&id| (id, &self.stage.item(id).element))
            .filter(|(_, element)| suits(element) && !element.is(State::DISABLED))
            .collect();
        let found = (0..10)
            .filter_map(|_| self.rng.choice(&suitable))
            .map(|(id, element)| (*id, *element, short(element)))
            .find(|(id, element, name)| {
                let is_rival = |(other_id, other): &(Id, &Element)| {
                    other_id != id
                        && (other.href.is_empty() || other.href != element.href)
                        && short(other).eq_ignore_ascii_case(name)
                };
                name.len() > 2 && name.split(' ').count() <= 8 && !suitable.iter().any(is_rival)
            });
        let found = found.map(|(id, _, name)| (id, name));
        self.spoilt |= found.is_none();
        found
    }

    fn ask_for_real(&mut self, id: Id) -> Action {
        let element = self.stage.item(id).element.clone();
        let field = self.mention(&element.name);
        if element.role == Role::Checkbox {
            self.say_phrase(if element.is(State::CHECKED) { "turn_off" } else { "turn_on" }, &[("x", &field)]);
            return click(id);
        }
        let others: Vec<&String> = element.options.iter().filter(|option| **option != element.value).collect();
        let value = match (self.rng.choice(others), input_kind(element.input).unwrap_or_default()) {
            (Some(option), _) => option.clone(),
            (None, Kind::Text) => {
                self.sample_any(&["person", "city", "company", "phrase", "code", "username", "title"])
            }
            (None, Kind::Long) => self.sample("sentence"),
            (None, Kind::Number) => self.sample("int"),
            (None, kind) => self.value_for(&FieldKind { kind, ..FieldKind::default() }),
        };
        let said = self.quote(&value);
        self.say_phrase("set_field", &[("field", &field), ("v", &said)]);
        if element.options.is_empty() { typing(id, &value) } else { select(id, &value) }
    }
}
