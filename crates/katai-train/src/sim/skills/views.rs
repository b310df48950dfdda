//! Changing what a list shows: filters, order and pages.

use katai_core::{Region, Role, State};

use crate::corpus::Kind;
use crate::sim::Sim;
use crate::sim::acting::{click, select};
use crate::sim::form::{Field, Plan, Want};
use crate::sim::listing::{Layout, Listing, Subject};
use crate::sim::stage::{Id, Item};
use crate::wording::{capitalise, slug};

pub fn filter(sim: &mut Sim) {
    let subject = Subject { arranged: true, ..sim.draw_subject() };
    let kinds = subject.record.fields.iter().filter(|field| matches!(field.kind, Kind::Choice | Kind::Flag));
    let mut fields: Vec<Field> = Vec::new();
    let (mut adjectives, mut tails, mut clauses) = (Vec::new(), Vec::new(), Vec::new());
    for kind in kinds {
        let mut field = Field { kind: Kind::Choice, value: sim.label("filter_all"), ..sim.draw_field(kind, false) };
        if kind.kind == Kind::Flag {
            field.options = if sim.chance(0.6) {
                vec!["Yes".into(), "No".into()]
            } else {
                [&kind.on, &kind.off].map(|state| capitalise(&sim.draw(state))).into()
            };
        }
        if sim.chance(0.6) {
            let index = sim.rng.usize(..field.options.len());
            field.want = Some(Want::Value(field.options[index].clone()));
            let name = sim.field_name(kind, &field);
            let said = if kind.kind == Kind::Flag {
                if sim.chance(0.3) {
                    format!("{}{name}", ["", "not "][index])
                } else {
                    sim.draw([&kind.on, &kind.off][index])
                }
            } else {
                sim.mention(&field.options[index])
            };
            clauses.push(match kind.kind {
                Kind::Choice if sim.chance(0.6) => {
                    sim.phrase("filter_value", &[("nouns?", &subject.nouns), ("field", &name), ("v", &said)])
                }
                _ => sim.phrase("filter_state", &[("nouns?", &subject.nouns), ("state", &said)]),
            });
            match sim.weighted(&[2, 2, 1]) {
                0 if adjectives.is_empty() => adjectives.push(said),
                2 if kind.kind == Kind::Choice => tails.push(format!("with {name} {said}")),
                _ => tails.push(format!("that are {said}")),
            }
        }
        field.options.insert(0, field.value.clone());
        fields.push(field);
    }
    sim.spoilt |= clauses.is_empty() || clauses.len() > 3;
    if clauses.len() == 1 && sim.chance(0.7) {
        sim.clauses.extend(clauses);
    } else {
        let described = [adjectives.concat(), subject.nouns.clone(), tails.join(" and ")].join(" ");
        sim.say_phrase("filter_described", &[("described", described.trim())]);
    }
    let mut listing = sim.arrive_at_list(&subject);
    if sim.chance(0.6) {
        sim.filter_by_links(&mut listing, &fields);
    } else {
        let submit = sim.chance(0.65).then(|| sim.label("apply_filter"));
        let mut appears_in = None;
        if sim.chance(0.2) {
            let (name, labels) =
                (sim.label("filter_toggle"), fields.iter().map(|field| field.label.as_str()).collect::<Vec<_>>());
            let opener = sim.opener(&name, labels.join(" | "));
            let opener = sim.stage.add(opener);
            sim.take(click(opener));
            sim.expand(opener);
            appears_in = Some(Region::Main);
        }
        sim.complete_form(&Plan { fields, submit, searches: true, appears_in, ..Plan::default() });
        sim.refresh("filter=1");
        sim.add_rows(&mut listing, &[], &[], 3, true);
    }
    if sim.chance(0.1) {
        sim.sort_list(&mut listing, false);
    }
}

/// Narrowing a list with its own search box.
pub fn search(sim: &mut Sim) {
    let subject = sim.draw_subject();
    let name = sim.draw(&subject.record.names);
    let word = name.split(' ').max_by_key(|word| word.len()).unwrap_or_default();
    let said = sim.quote(word);
    sim.say_phrase("search_records", &[("nouns", &subject.nouns), ("q", &said)]);
    let on_list = sim.starts_here(0.4);
    sim.go_to_list(&subject, on_list);
    let layout = Layout { searchable: true, ..sim.draw_layout() };
    let mut listing = sim.open_list(&subject, layout, &[], &[]);
    sim.search_list(&mut listing, word, std::slice::from_ref(&name), &[]);
}

pub fn sort(sim: &mut Sim) {
    let subject = Subject { arranged: true, ..sim.draw_subject() };
    let mut listing = sim.arrive_at_list(&subject);
    sim.sort_list(&mut listing, sim.stage.now() > 0);
}

pub fn turn_page(sim: &mut Sim) {
    let subject = Subject { arranged: true, ..sim.draw_subject() };
    let mut listing = sim.arrive_at_list(&subject);
    let page = 2 + sim.weighted(&[4, 2, 1, 1, 1]);
    let last = sim.chance(0.15);
    let (number, nth) =
        (page.to_string(), if last { "last" } else { ["second", "third", "fourth", "fifth", "sixth"][page - 2] });
    let nouns = (if sim.stage.now() > 0 { "nouns" } else { "nouns?" }, subject.nouns.as_str());
    let which = if last || sim.chance(0.5) { ("nth", nth) } else { ("n", number.as_str()) };
    sim.say_phrase("page_number", &[which, nouns]);
    let only_next = page == 2 && sim.chance(0.4);
    let pages = if only_next { 1 } else { page + sim.rng.usize(..if last { 1 } else { 3 }) };
    let (numbers, next) = sim.add_pagination(pages);
    if only_next {
        sim.take(click(next));
        sim.refresh("p=2");
        return sim.add_rows(&mut listing, &[], &[], 5, true);
    }
    sim.take(click(numbers[page - 2]));
    sim.refresh(&format!("p={}", page - usize::from(page.is_multiple_of(5))));
    if sim.chance(0.5) {
        sim.stage.hide([numbers[page - 2]])
    } else {
        sim.stage.set(numbers[page - 2], State::SELECTED, true)
    }
    sim.add_rows(&mut listing, &[], &[], 5, true);
}

impl Sim<'_> {
    fn arrive_at_list<'s>(&mut self, subject: &'s Subject<'s>) -> Listing<'s> {
        let names_it = self.clauses.last().is_none_or(|clause| clause.contains(&subject.nouns));
        let on_list = self.starts_here(if names_it { 0.5 } else { 1.0 });
        self.go_to_list(subject, on_list);
        let layout = self.draw_layout();
        self.open_list(subject, layout, &[], &[])
    }

    /// Each value is a link, tab or tick box under its field's name, and applies at once.
    fn filter_by_links(&mut self, listing: &mut Listing, fields: &[Field]) {
        let role = *self.pick(&[Role::Link, Role::Link, Role::Link, Role::Button, Role::Tab, Role::Checkbox]);
        let region = *self.pick(&[Region::Nav, Region::Aside, Region::Main]);
        let mark = if role == Role::Checkbox { State::CHECKED } else { State::SELECTED };
        let marks = role != Role::Link || self.chance(0.8);
        let mut wanted: Vec<(Id, Id, String)> = Vec::new();
        for field in fields {
            let section = self.label_with("filter_section", &[("field", &field.label.to_lowercase())]);
            let mut all = Id::default();
            for (index, option) in field.options.iter().enumerate() {
                let query = format!(
                    "{}={}",
                    slug(&field.label, "_"),
                    if marks { index.to_string() } else { slug(option, "_") }
                );
                let href = if role == Role::Link { format!("{}?{query}", self.stage.view.url) } else { String::new() };
                let id = self.stage.add(
                    Item::new(role, option).href(href).region(region).section(&section).when(marks && index == 0, mark),
                );
                all = if index == 0 { id } else { all };
                wanted.extend((field.want == Some(Want::Value(option.clone()))).then_some((id, all, query)));
            }
        }
        self.take_all(&wanted.iter().map(|(id, ..)| click(*id)).collect::<Vec<_>>(), |sim, index| {
            let (id, all, query) = &wanted[index];
            sim.refresh(query);
            sim.stage.set(*all, mark, false);
            sim.stage.set(*id, mark, marks);
            sim.add_rows(listing, &[], &[], 3, true);
        });
    }

    fn sort_list(&mut self, listing: &mut Listing, names_list: bool) {
        let (index, label, header) = self.pick(&listing.columns).clone();
        let direction = self.weighted(&[2, 3, 5]);
        let nouns = (if names_list { "nouns" } else { "nouns?" }, listing.subject.nouns.as_str());
        let field = label.to_lowercase();
        let superlatives: [&[&str]; 2] = match listing.subject.record.fields[index].kind {
            Kind::Date | Kind::Time => {
                [&["oldest first", "earliest first"], &["newest first", "latest first", "most recent first"]]
            }
            Kind::Number => [
                &["cheapest first", "lowest first", "smallest first", "fewest first", "least first"],
                &[
                    "priciest first",
                    "highest first",
                    "largest first",
                    "biggest first",
                    "most first",
                    "dearest at the top",
                ],
            ],
            _ => [&["A to Z", "alphabetically"], &["Z to A", "in reverse order"]],
        };
        if direction > 0 && self.chance(0.4) {
            let clause = format!(
                "{}, {}",
                self.phrase("sort_by", &[("field", &field), nouns]),
                self.pick(superlatives[direction - 1])
            );
            self.say(clause);
        } else {
            self.say_phrase(["sort_by", "sort_up", "sort_down"][direction], &[("field", &field), nouns]);
        }
        if self.chance(0.3) {
            let mut options = vec!["Relevance".to_owned()];
            let mut wanted = String::new();
            for (_, column, _) in &listing.columns {
                let pair = ["sort_up", "sort_down"].map(|key| self.label_with(key, &[("field", column)]));
                wanted = if *column == label { pair[usize::from(direction == 2)].clone() } else { wanted };
                options.extend(pair);
            }
            let dropdown = Item::new(Role::Select, self.label("sort_field"))
                .edit(|element| (element.value, element.options) = (options[0].clone(), options));
            let dropdown = self.stage.add(dropdown);
            self.take(select(dropdown, &wanted));
            self.stage.set_value(dropdown, &wanted);
            return self.refresh("sort=2");
        }
        let shows = self.chance(0.7);
        let starts_down = shows && self.chance(0.1);
        let clicks = if direction == 0 || (direction == 2) == starts_down { 1 } else { 2 };
        for click_number in 0..clicks {
            self.take(click(header));
            let down = starts_down == (click_number == 0);
            self.refresh(&format!("o={}{index}", if down { "-" } else { "" }));
            self.stage.set(header, State::ASCENDING, shows && !down);
            self.stage.set(header, State::DESCENDING, shows && down);
            self.add_rows(listing, &[], &[], 4, true);
        }
    }
}
