//! Lists of records: tables and cards with their search box, row buttons, bulk actions and pages.

use katai_core::{Region, Role, State};

use super::Sim;
use super::acting::click;
use super::site::SearchBox;
use super::stage::{Id, Item};
use crate::corpus::{Kind, Record};
use crate::wording::capitalise;

/// A kind of record, as this site words it.
pub struct Subject<'a> {
    pub record: &'a Record,
    pub noun: String,
    pub nouns: String,
    /// The name of its list, which may use another word than the goal does.
    pub list_name: String,
    /// The goal filters, sorts or pages its list.
    pub arranged: bool,
}

/// What each row has.
#[derive(Default)]
pub struct Layout {
    pub name_links: bool,
    pub selectable: bool,
    pub buttons: Vec<Item>,
    pub bulk: Vec<String>,
    pub searchable: bool,
}

pub struct Listing<'a> {
    pub subject: &'a Subject<'a>,
    pub layout: Layout,
    pub rows: Vec<Row>,
    pub search: Option<SearchBox>,
    pub bulk: Option<(Id, Id)>,
    /// The index of each column's field, its label and its header.
    pub columns: Vec<(usize, String, Id)>,
    select_label: &'static str,
}

#[derive(Clone)]
pub struct Row {
    pub name: String,
    pub title: Id,
    pub tick: Option<Id>,
    pub buttons: Vec<Id>,
    pub all: Vec<Id>,
}

impl<'a> Sim<'a> {
    pub fn draw_subject(&mut self) -> Subject<'a> {
        let record = self.pick(&self.corpus.records);
        let (singulars, plurals) = (self.each(&record.noun), self.each(&record.nouns));
        let shown = self.rng.usize(..plurals.len());
        let said = if self.chance(0.85) { shown } else { self.rng.usize(..plurals.len()) };
        let list_name = match self.weighted(&[12, 1, 1, 1]) {
            0 => capitalise(&plurals[shown]),
            1 => format!("All {}", plurals[shown]),
            2 => format!("Manage {}", plurals[shown]),
            _ => capitalise(&singulars[shown.min(singulars.len() - 1)]),
        };
        Subject {
            record,
            noun: singulars[said.min(singulars.len() - 1)].clone(),
            nouns: plurals[said].clone(),
            list_name,
            arranged: false,
        }
    }

    /// How the goal refers to a record.
    pub fn refer(&mut self, noun: &str, name: &str, needs_noun: bool) -> String {
        let name = self.quote(name);
        match self.weighted(&[if needs_noun { 2 } else { 12 }, 6, 2, 2, 1]) {
            0 => name,
            1 => format!("the {noun} {name}"),
            2 => format!("the {name} {noun}"),
            3 => format!("{noun} {name}"),
            _ => format!("the {noun} {} {name}", self.pick(&["called", "named"])),
        }
    }

    pub fn draw_layout(&mut self) -> Layout {
        let mut layout = Layout {
            name_links: self.chance(0.75),
            selectable: self.chance(0.35),
            searchable: self.chance(0.7),
            ..Layout::default()
        };
        if layout.selectable {
            layout.bulk.push(format!("{} selected", self.label("item_remove")));
            let other = self.pick(&self.corpus.commands);
            layout.bulk.push(self.fill(&other.bulk, &[("nouns?", "items")]));
        }
        if !layout.name_links || self.chance(0.1) {
            let name = self.label("view");
            layout.buttons.push(self.link_or_button(&name));
        }
        let hidden = self.chance(0.15);
        for key in ["edit", "item_remove"] {
            if self.chance(0.3) {
                let name = self.label(key);
                layout.buttons.push(self.link_or_button(&name).when(hidden, State::NEEDS_HOVER).filler());
            }
        }
        layout
    }

    /// An index of the site's kinds of record. Returns the way to the subject's list, and perhaps a short cut to a new one.
    pub fn open_dashboard(&mut self, subject: &Subject) -> (Vec<Id>, Option<Id>) {
        let (add, change) = (self.chance(0.5), self.chance(0.3));
        let (add_name, change_name) = (self.label("create"), self.label("edit"));
        let count = self.rng.usize(1..6);
        let mut names =
            self.distinct(count, std::slice::from_ref(&subject.list_name), |sim| sim.draw_subject().list_name);
        names.insert(self.rng.usize(..=names.len()), subject.list_name.clone());
        let (page, region) =
            if self.chance(0.5) { (None, Region::Nav) } else { (Some(self.stage.view.page), Region::Main) };
        let mut found = (Vec::new(), None);
        for name in names {
            let row = if add {
                self.stage.new_row(format!("{name} {add_name} {}", if change { &change_name } else { "" }))
            } else {
                None
            };
            let put = |sim: &mut Self, label: &str, path: &str| {
                let link = Item::new(Role::Link, label).href(sim.address(&format!("{name} {path}")));
                sim.stage.add_to(page, link.row(&row).region(region))
            };
            let mut ways = vec![put(self, &name, "")];
            let shortcut = add.then(|| put(self, &add_name, "add"));
            ways.extend((add && change).then(|| put(self, &change_name, "")));
            if name == subject.list_name {
                found = (ways, shortcut);
            }
        }
        found
    }

    /// Gets to the subject's list, unless the run starts there.
    pub fn go_to_list(&mut self, subject: &Subject, starts_there: bool) {
        if starts_there {
            return;
        }
        if self.chance(0.6) {
            let (ways, _) = self.open_dashboard(subject);
            self.arriving_by = Some(self.follow(&ways));
        } else {
            let parent = *self.pick(&["Admin", "Administration", "Manage", "Browse", "Data", "Menu"]);
            self.reach(&subject.list_name, Some(parent), 0.25);
        }
    }

    /// Opens the list with `names` among other rows.
    pub fn open_list<'s>(
        &mut self,
        subject: &'s Subject<'s>,
        mut layout: Layout,
        names: &[String],
        absent: &[String],
    ) -> Listing<'s> {
        let heading = match self.weighted(&[8, 1, 1]) {
            0 => subject.list_name.clone(),
            1 => format!("{} list", capitalise(&subject.noun)),
            _ => format!("{} {}", self.pick(&["Browse", "Choose a", "Your"]), subject.noun),
        };
        self.open_page(&heading);
        if self.chance(0.6) {
            let name = self.label_with("create", &[("noun?", &subject.noun)]);
            let create = self.link_or_button(&name).filler();
            self.stage.add(create);
        }
        let search = layout.searchable.then(|| self.add_search_box(Some(self.stage.view.page), Region::Main));
        let name_them = |action: &String| {
            action.replace("items", &subject.nouns)
                + &if action.ends_with("selected") { format!(" {}", subject.nouns) } else { String::new() }
        };
        layout.bulk = layout.bulk.iter().map(name_them).collect();
        let bulk = layout.selectable.then(|| self.add_bulk_controls(&layout.bulk));
        let mut columns = Vec::new();
        let role = *self.pick(&[Role::Link, Role::Link, Role::Button, Role::Clickable]);
        for (index, field) in subject
            .record
            .fields
            .iter()
            .enumerate()
            .filter(|(_, field)| field.kind != Kind::Long)
            .take(self.rng.usize(1..5))
        {
            let label = self.draw(&field.labels);
            let header = Item::new(role, &label).state(State::COLUMN_HEADER);
            columns.push((index, label, self.stage.add(header)));
        }
        if self.chance(0.15) {
            let name = *self.pick(&["Toggle sorting", "Remove sort", "Sort", "Column options"]);
            self.stage.add(Item::new(role, name).state(State::COLUMN_HEADER | State::ASCENDING));
        }
        if self.chance(0.3) {
            self.add_idle_filters(subject);
        }
        let select_label = *self.pick(&["", "Select", "Select this row for an action - {}", "Select {}", "{}"]);
        let mut listing = Listing { subject, layout, rows: Vec::new(), search, bulk, columns, select_label };
        let count = *self.pick(&[2, 3, 4, 6, 10, 20]);
        self.add_rows(&mut listing, names, absent, count, false);
        self.add_idle_list_tools(&listing);
        listing
    }

    /// Filters that the goal has no use for.
    fn add_idle_filters(&mut self, subject: &Subject) {
        let region = *self.pick(&[Region::Nav, Region::Aside, Region::Main]);
        let other = self.pick(&self.corpus.records);
        let record = if subject.arranged { other } else { subject.record };
        for field in record.fields.iter().filter(|field| matches!(field.kind, Kind::Choice | Kind::Flag)) {
            let label = self.draw(&field.labels).to_lowercase();
            let section = self.label_with("filter_section", &[("field", &label)]);
            let options =
                if field.kind == Kind::Flag { vec!["Yes".into(), "No".into()] } else { self.each(&field.values) };
            for (index, option) in ["All".to_owned()].into_iter().chain(options).enumerate() {
                let href = format!("{}?{}={index}", self.stage.view.url, label.len());
                self.stage.add(
                    Item::new(Role::Link, option)
                        .href(href)
                        .region(region)
                        .section(&section)
                        .when(index == 0, State::SELECTED),
                );
            }
        }
    }

    /// A control that shows up only when it is needed would give the answer away.
    fn add_idle_list_tools(&mut self, listing: &Listing) {
        if !listing.subject.arranged && self.chance(0.3) {
            self.add_pagination(3);
        }
        if !listing.subject.arranged && self.chance(0.15) {
            let options = listing
                .columns
                .iter()
                .map(|(_, label, _)| self.label_with("sort_up", &[("field", label)]))
                .collect::<Vec<_>>();
            let dropdown = Item::new(Role::Select, self.label("sort_field"));
            self.stage.add(dropdown.edit(|element| (element.value, element.options) = (options[0].clone(), options)));
        }
        for key in ["filter_toggle", "more"] {
            if self.chance(0.15) {
                let (name, conceals) = (self.label(key), self.idle_commands().join(" | "));
                let opener = self.opener(&name, conceals).filler();
                self.stage.add(opener);
            }
        }
    }

    fn add_bulk_controls(&mut self, actions: &[String]) -> (Id, Id) {
        let form = self.stage.new_form(false);
        let mut options = actions.to_vec();
        self.rng.shuffle(&mut options);
        options.insert(0, self.pick(&["---------", "Bulk actions", "Choose…"]).to_string());
        let dropdown = Item::new(Role::Select, self.label("bulk_field")).form(form);
        let dropdown =
            self.stage.add(dropdown.edit(|element| (element.value, element.options) = (options[0].clone(), options)));
        let (go, all) = (self.label("bulk_go"), self.label("select_all"));
        let go = self.stage.add(Item::new(Role::Button, go).form(form).state(State::SUBMITS));
        self.stage.add(Item::new(Role::Checkbox, all).form(form).state(State::COLUMN_HEADER));
        (dropdown, go)
    }

    /// Replaces the rows with `names` and about `count` others, none of which is in `absent`.
    pub fn add_rows(&mut self, listing: &mut Listing, names: &[String], absent: &[String], count: usize, later: bool) {
        self.stage.hide(listing.rows.drain(..).flat_map(|row| row.all));
        let taken = [names, absent].concat();
        let record = listing.subject.record;
        let mut all = self.distinct(count, &taken, |sim| match taken.first() {
            Some(name) if sim.chance(0.15) => sim.look_alike(name),
            _ => sim.draw(&record.names),
        });
        all.extend_from_slice(names);
        self.rng.shuffle(&mut all);
        let form = listing.bulk.and_then(|(dropdown, _)| self.stage.item(dropdown).element.form);
        for name in all {
            let cells: Vec<String> = listing
                .columns
                .iter()
                .map(|(index, ..)| &record.fields[*index])
                .filter(|field| field.kind != Kind::Flag)
                .map(|field| self.value_for(field))
                .collect();
            let buttons: Vec<&str> = listing.layout.buttons.iter().map(|button| button.element.name.as_str()).collect();
            let row = self.stage.new_row(format!("{name} {} {}", cells.join(" "), buttons.join(" ")));
            let address = format!("{}/{}", self.address(&listing.subject.list_name), self.rng.u16(..));
            let title = if listing.layout.name_links {
                Item::new(Role::Link, &name).href(address)
            } else {
                Item::new(Role::Text, &name)
            };
            let mut put = |item: Item| {
                if later {
                    self.stage.reveal(item.row(&row).form(form))
                } else {
                    self.stage.add(item.row(&row).form(form))
                }
            };
            let tick = listing
                .layout
                .selectable
                .then(|| put(Item::new(Role::Checkbox, listing.select_label.replace("{}", &name))));
            let title = put(title);
            let unique = |button: &Item| {
                button.clone().edit(|element| {
                    if !element.href.is_empty() {
                        element.href += &format!("/{}", title.0)
                    }
                })
            };
            let buttons: Vec<Id> = listing.layout.buttons.iter().map(|button| put(unique(button))).collect();
            let cell = cells.first().filter(|_| listing.layout.name_links).map(|cell| put(Item::new(Role::Text, cell)));
            let all = tick.into_iter().chain([title]).chain(cell).chain(buttons.iter().copied()).collect();
            listing.rows.push(Row { name, title, tick, buttons, all });
        }
    }

    /// Returns the links to pages 2 and up, and the link to the next page.
    pub fn add_pagination(&mut self, pages: usize) -> (Vec<Id>, Id) {
        let region = *self.pick(&[Region::Main, Region::Nav]);
        let url = self.stage.view.url.clone();
        let link =
            |name: String, page: usize| Item::new(Role::Link, name).href(format!("{url}?p={page}")).region(region);
        let numbers = (2..=pages).map(|page| self.stage.add(link(page.to_string(), page))).collect();
        let next = link(self.label("next"), 2);
        (numbers, self.stage.add(next))
    }

    /// The same page again, by a request with this query or by script.
    pub fn refresh(&mut self, query: &str) {
        if !self.stage.keeps_menus {
            let mut view = self.stage.view.clone();
            let joiner = if view.url.contains('?') { '&' } else { '?' };
            view.url =
                if query.is_empty() { view.url } else { format!("{}{joiner}{}", view.url, query.replace(' ', "+")) };
            (view.scrolled_to, view.notices) = (None, Vec::new());
            self.stage.return_to(view);
        }
    }

    /// Searches the list, and shows `found` among the results.
    pub fn search_list(&mut self, listing: &mut Listing, query: &str, found: &[String], absent: &[String]) {
        let Some(search) = listing.search.clone() else { return };
        self.type_into(search.field, query);
        if !(search.buttons.is_empty() && self.chance(0.3)) {
            self.take_any(search.submissions());
            self.refresh(&format!("q={query}"));
        }
        let count = if found.is_empty() && !absent.is_empty() { 0 } else { self.weighted(&[5, 2, 1, 1]) };
        self.add_rows(listing, found, absent, count, true);
    }

    /// The row called `name`, after searching or paging for it if it is not in sight.
    pub fn find_row(&mut self, listing: &mut Listing, name: &str, absent: &[String]) -> Row {
        let wanted = [name.to_owned()];
        if listing.rows.iter().all(|row| row.name != name) {
            if listing.search.is_some() {
                if self.chance(0.6) {
                    self.add_pagination(4);
                }
                self.search_list(listing, name, &wanted, absent);
            } else {
                let (numbers, next) = self.add_pagination(3);
                self.take_any(vec![click(next), click(numbers[0])]);
                self.refresh("p=2");
                self.add_rows(listing, &wanted, absent, 5, true);
            }
        }
        listing.rows.iter().find(|row| row.name == name).cloned().expect("the row was just added")
    }

    pub fn open_unrelated_list(&mut self, heading: &str) {
        let subject = Subject { list_name: heading.to_owned(), ..self.draw_subject() };
        let layout = Layout { searchable: false, ..self.draw_layout() };
        self.open_list(&subject, layout, &[], &[]);
    }
}

impl Row {
    /// What opens the record: its name, or its View button.
    pub fn openers(&self, layout: &Layout) -> Vec<Id> {
        if layout.name_links { vec![self.title] } else { vec![self.buttons[0]] }
    }
}
