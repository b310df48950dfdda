//! Preference pages: boxes to tick and choices to make, perhaps behind a tab.

use katai_core::{Region, Role, State};

use crate::corpus::Kind;
use crate::pattern::Pattern;
use crate::sim::Sim;
use crate::sim::acting::click;
use crate::sim::form::{Field, Plan, Want};
use crate::sim::stage::Item;

const PAGE_NAMES: [&str; 6] = ["Settings", "Settings", "Preferences", "Preferences", "Options", "Account settings"];

pub fn change(sim: &mut Sim) {
    let group = &sim.pick(&sim.corpus.toggles).group;
    let group_name = sim.draw(&Pattern::from(group.as_str()));
    let page_name = *sim.pick(&PAGE_NAMES);
    PAGE_NAMES.iter().for_each(|name| sim.stage.reserve(name));
    let on_page = sim.starts_on_own_page(0.45);
    let (mut fields, mut clauses) = sim.draw_settings(group);
    if !on_page && sim.chance(0.65) || sim.chance(0.1) {
        let named = if sim.chance(0.5) { format!("{} ", group_name.to_lowercase()) } else { String::new() };
        let place = format!("{}{named}{}", sim.pick(&["my ", "the ", ""]), sim.pick(&PAGE_NAMES[..5]).to_lowercase());
        match sim.weighted(&[2, 2, 1]) {
            0 => sim.say_phrase("open_place", &[("place", &place)]),
            1 => clauses[0] = format!("{} {place}, {}", sim.pick(&["in", "under"]), clauses[0]),
            _ => clauses[0] = format!("{} in {place}", clauses[0]),
        }
    }
    sim.clauses.extend(clauses);
    let submit = sim.chance(0.7).then(|| sim.label("save"));
    if submit.is_some() {
        sim.say_closing(true);
    }

    if !on_page {
        let menu = sim.account_menu();
        sim.reach(page_name, Some(&menu), 0.35);
    }
    sim.open_page(page_name);
    let mut plan = Plan { submit, ..Plan::default() };
    if sim.chance(0.5) {
        sim.open_settings_tab(&group_name, &fields);
        plan.appears_in = Some(Region::Main);
    } else {
        for _ in 0..sim.weighted(&[4, 3, 1, 1]) * 3 {
            let other = sim.pick(&sim.corpus.toggles);
            if other.group != *group {
                let (label, checked) = (sim.draw(&other.labels), sim.chance(0.4));
                fields.insert(
                    sim.rng.usize(..=fields.len()),
                    Field { label, checked, kind: Kind::Flag, ..Field::default() },
                );
            }
        }
    }
    if sim.chance(0.5) {
        fields.iter_mut().for_each(|field| field.section.clone_from(&group_name));
    }
    plan.fields = fields;
    sim.complete_form(&plan);
    if plan.submit.is_some() && sim.chance(0.5) {
        sim.refresh("");
    }
    if plan.submit.is_some() || sim.chance(0.4) {
        let text = sim.label("saved");
        sim.acknowledge(text);
    }
}

impl Sim<'_> {
    /// The group's settings, and a clause for each of the one to three that the goal changes.
    fn draw_settings(&mut self, group: &str) -> (Vec<Field>, Vec<String>) {
        let mut toggles: Vec<_> = self.corpus.toggles.iter().filter(|toggle| toggle.group == group).collect();
        self.rng.shuffle(&mut toggles);
        let (mut fields, mut clauses) = (Vec::new(), Vec::new());
        for choice in self.corpus.choices.iter().filter(|choice| choice.group == group) {
            let options = self.each(&choice.values);
            let mut field = Field {
                label: self.draw(&choice.labels),
                kind: Kind::Choice,
                value: options[0].clone(),
                ..Field::default()
            };
            if clauses.is_empty() && self.chance(0.2) {
                let value = self.pick(&options[1..]).clone();
                let said = self.mention(&value);
                clauses.push(self.fill(&choice.orders, &[("v", &said)]));
                field.want = Some(Want::Value(value));
            }
            fields.push(Field { options, ..field });
        }
        let wanted = 1 + self.weighted(&[5, 4, 1]);
        for toggle in toggles {
            let mut field = Field {
                label: self.draw(&toggle.labels),
                kind: Kind::Flag,
                checked: self.chance(0.4),
                ..Field::default()
            };
            if clauses.len() < wanted {
                let on = self.chance(0.55);
                (field.checked, field.want) = (if self.chance(0.9) { !on } else { on }, Some(Want::Checked(on)));
                let said = self.mention(&field.label);
                clauses.push(match self.weighted(&[6, 2, 2]) {
                    0 => self.draw(if on { &toggle.on } else { &toggle.off }),
                    1 => format!("turn {} {}", if on { "on" } else { "off" }, field.label.to_lowercase()),
                    _ => self.phrase(if on { "turn_on" } else { "turn_off" }, &[("x", &said)]),
                });
            } else if clauses.len() == wanted && self.chance(0.02) {
                let said = self.mention(&field.label);
                clauses.push(self.phrase("avoid", &[("x", &said)]));
            }
            fields.push(field);
        }
        self.rng.shuffle(&mut fields);
        (fields, clauses)
    }

    /// Clicks the group's tab, which clears the page for its fields.
    fn open_settings_tab(&mut self, name: &str, fields: &[Field]) {
        let role = *self.pick(&[Role::Tab, Role::Tab, Role::Link]);
        let tells = role == Role::Tab && self.chance(0.7);
        let count = self.rng.usize(1..6);
        let mut names = self.distinct(count, &[name.to_owned()], |sim| {
            let group = &sim.pick(&sim.corpus.toggles).group;
            sim.draw(&Pattern::from(group.as_str()))
        });
        let position = self.rng.usize(names.len().min(1)..=names.len());
        names.insert(position, name.to_owned());
        let mut tabs = Vec::new();
        for (index, name) in names.iter().enumerate() {
            let hidden = if index == position {
                fields.iter().map(|field| field.label.clone()).collect()
            } else {
                self.distinct(4, &[], |sim| {
                    let toggle = sim.pick(&sim.corpus.toggles);
                    sim.draw(&toggle.labels)
                })
            };
            let tab =
                Item::new(role, name).when(index == 0, State::SELECTED).when(tells && index > 0, State::COLLAPSED);
            tabs.push(self.stage.add(tab.edit(|element| {
                element.conceals = if tells && index > 0 { hidden.join(" | ") } else { String::new() }
            })));
        }
        let first = self.stage.next_id().0;
        let shown =
            self.pick(&self.corpus.records).fields.iter().take(2).map(|kind| self.draw_field(kind, true)).collect();
        let submit = Some(self.label("save"));
        self.show_form(&Plan { fields: shown, submit, ..Plan::default() });
        self.take(click(tabs[position]));
        self.stage.hide((first..self.stage.next_id().0).map(katai_core::Ref));
        self.stage.set(tabs[0], State::SELECTED, false);
        self.stage.change(tabs[position], |item| *item = Item::new(role, name).state(State::SELECTED));
        if role == Role::Link {
            self.refresh(&format!("tab={name}"));
        }
    }
}
