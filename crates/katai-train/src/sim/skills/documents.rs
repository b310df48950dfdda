//! Searching a site, reading its pages and writing them.

use katai_core::{Action, NoticeKind, Operation, Region, Role};

use crate::corpus::{FieldKind, Kind};
use crate::sim::Sim;
use crate::sim::acting::{click, typing};
use crate::sim::form::{Field, Plan, Want};
use crate::sim::site::SearchBox;
use crate::sim::stage::{Id, Item};
use crate::wording::slug;

pub fn search_only(sim: &mut Sim) {
    if sim.starts_on_own_page(0.3) {
        let heading = sim.sample("category");
        sim.open_page(&heading);
    }
    let query = sim.sample_any(&["query", "query", "query", "title", "identifier", "person", "city"]);
    let query = if sim.chance(0.08) { format!("the {}", sim.sample_any(&["family", "title", "query"])) } else { query };
    // People also call a site by a name that its pages do not show.
    let site = if sim.chance(0.6) { sim.sample_any(&["family", "city", "company"]) } else { sim.site_name() };
    let said = sim.quote(&query);
    sim.stage.reserve(&query);
    if sim.chance(0.6) {
        let plain =
            sim.pick(&["search for {q}", "search {site} for {q}", "search {site} for {q}"]).replace("{site}", &site);
        sim.say(plain.replace("{q}", &said));
    } else {
        sim.say_phrase("search_only", &[("q", &said), ("site?", &site)]);
    }
    sim.meet_obstacle();
    sim.submit_search(&query);
    match sim.weighted(&[8, 1, 1]) {
        0 => {
            let exact = if sim.chance(0.3) { vec![query.clone()] } else { Vec::new() };
            sim.open_results(&query, &exact);
        }
        1 => sim.open_no_results(&query),
        _ => sim.open_article(&query),
    }
}

pub fn search_and_open(sim: &mut Sim) {
    let title = sim.sample_any(&["title", "title", "title", "identifier", "identifier", "person", "city"]);
    let query = if sim.chance(0.25) { title.to_lowercase() } else { title.clone() };
    let (said, site) = (sim.quote(&query), sim.site_name());
    let noun = *sim.pick(&["article", "page", "entry", "product", "module", "topic", "guide"]);
    let slots = [("x", said.as_str()), ("site?", site.as_str()), ("noun?", noun)];
    sim.meet_obstacle();
    match sim.weighted(&[8, 4, 3, 2, 3, 3, 2]) {
        6 => {
            let owner = sim.sample_any(&["given", "person", "company"]);
            let place = format!("{owner}'s {}", sim.pick(&["profile", "page", "account", "details", "entry"]));
            sim.say_phrase("open_place", &[("place", &place)]);
            sim.go_to_page(&owner);
            return sim.open_article(&owner);
        }
        style @ (0 | 1) => {
            sim.say_phrase(["search_open", "look_up"][style], &slots);
            sim.search_for_page(&query, &title);
        }
        2 => {
            let (query, said) = (sim.sample("query"), sim.mention(&title));
            let said_query = sim.quote(&query);
            sim.say_phrase("search_open_other", &[("q", &said_query), ("x", &said), slots[1]]);
            sim.submit_search(&query);
            let links = sim.open_results(&query, std::slice::from_ref(&title));
            sim.arriving_by = Some(sim.follow(&links));
        }
        3 => {
            let nth = sim.weighted(&[6, 2, 1]);
            sim.say_phrase("search_nth", &[("q", &said), ("nth", ["first", "second", "third"][nth])]);
            sim.submit_search(&query);
            sim.open_results_page(&query);
            let names = sim.distinct(5, &[], |sim| sim.look_alike(&title));
            let links: Vec<Id> = names.iter().map(|name| sim.add_result(name, &query)).collect();
            sim.take(click(links[nth.min(links.len() - 1)]));
            return sim.open_article(&names[nth.min(links.len() - 1)]);
        }
        4 => {
            let query = if sim.chance(0.5) { sim.sample("query") } else { sim.sample("heading").to_lowercase() };
            let said = sim.quote(&query);
            if sim.chance(0.25) {
                sim.say_phrase("search_only", &[("q", &said), slots[1]]);
                let which = *sim.pick(&["that mentions it", "where it comes up", "that has it", "you find"]);
                sim.say(format!("open the {noun} {which}"));
            } else {
                sim.say_phrase("search_mention", &[("q", &said)]);
            }
            sim.submit_search(&query);
            sim.open_results_page(&query);
            let link = sim.add_result(&title, &query);
            sim.stage.view.prose += &format!(" {query}");
            sim.take(click(link));
            sim.open_article(&title);
            sim.stage.view.prose += &format!(" {query}");
            return;
        }
        _ => {
            sim.say_phrase("search_show", &slots[..1]);
            sim.search_for_page(&query, &title);
            let page = sim.sample("title");
            sim.open_article(&page);
            let lands_on_it = sim.chance(0.7);
            return sim.show_heading(&title, lands_on_it);
        }
    }
    let heading = sim.decorate(&title);
    sim.open_article(&heading);
}

pub fn scroll_to(sim: &mut Sim) {
    if sim.chance(0.08) {
        let down = sim.chance(0.7);
        sim.say_phrase(if down { "scroll_down" } else { "scroll_up" }, &[]);
        let links: Vec<Id> = (0..sim.stage.fold + 6)
            .map(|_| sim.sample("title"))
            .collect::<Vec<_>>()
            .iter()
            .map(|name| sim.add_filler_link(name))
            .collect();
        sim.stage.view.scrolled_to = Some(links[5]).filter(|_| !down);
        sim.take(Action::new(if down { Operation::ScrollDown } else { Operation::ScrollUp }));
        sim.stage.view.scrolled_to = Some(links[5]).filter(|_| down);
        return;
    }
    let page = sim.sample_any(&["title", "category"]);
    let name = sim.sample_any(&["heading", "heading", "identifier", "title"]);
    let said = sim.mention(&name);
    let clause = sim.phrase("scroll_to", &[("x", &said)]);
    if sim.starts_here(0.5) {
        sim.say(clause);
    } else {
        let said_page = sim.call_page(&page, false);
        if sim.chance(0.35) {
            let word = *sim.pick(&["in", "on", "of"]);
            sim.say(format!("{clause} {word} {said_page}"));
        } else {
            sim.say_phrase("open_place", &[("place", &said_page)]);
            sim.say(clause);
        }
        sim.go_to_page(&page);
    }
    sim.open_article(&page);
    sim.show_heading(&name, false);
}

/// Editing, renaming or creating a page of text.
pub fn write(sim: &mut Sim) {
    let title = sim.sample_any(&["title", "title", "city", "category"]);
    let job = sim.weighted(&[4, 3, 3]);
    let here = sim.starts_here(if job < 2 { 0.35 } else { 0.2 });
    let noun = *sim.pick(&["page", "article", "post", "note", "document"]);
    let it = if here { format!("this {noun}") } else { sim.call_page(&title, false) };
    let mut kinds = [
        (
            Kind::Long,
            "Content|Text|Body|Page text|Source|Editor",
            "{sentence}",
            "(with the text(:|)|saying|containing|that says|with the content) {v}",
        ),
        (
            Kind::Text,
            "Summary|Edit summary|Reason|Comment|Change note|Commit message",
            "{phrase}",
            "(with the note|noting|giving the reason) {v}",
        ),
    ]
    .map(|(kind, labels, values, says)| FieldKind {
        kind,
        labels: labels.into(),
        values: values.into(),
        says: says.into(),
        ..FieldKind::default()
    })
    .into_iter()
    .collect::<Vec<_>>();
    kinds.extend((0..sim.rng.usize(..3)).map(|_| sim.stray_flag()));
    let mut fields: Vec<Field> =
        kinds.iter().enumerate().map(|(index, kind)| sim.draw_field(kind, index == 0 && job == 0)).collect();
    let mut details = Vec::new();
    for (index, (kind, field)) in kinds.iter().zip(&mut fields).enumerate() {
        if if index == 0 { job != 1 } else { sim.chance(0.5 / index as f32) } {
            details.push(sim.ask_for(kind, field, index == 0 && job == 0));
        }
    }
    if sim.chance(0.35) {
        fields[0].label = if sim.chance(0.5) { String::new() } else { sim.sample("identifier") };
    }
    let (main, entry) = match job {
        0 => {
            let key = if !here && sim.chance(0.5) { "open_record" } else { "edit_record" };
            (sim.phrase(key, &[("it", &it)]), sim.label("edit"))
        }
        1 => {
            let new_name = if sim.chance(0.5) { sim.look_alike(&title) } else { sim.sample("title") };
            let said = sim.quote(&new_name);
            let value = if sim.chance(0.8) { title.clone() } else { String::new() };
            fields[0] =
                Field { label: sim.label("new_name"), value, want: Some(Want::Value(new_name)), ..Field::default() };
            (sim.phrase("rename", &[("it", &it), ("v", &said)]), sim.label("rename"))
        }
        _ if here => (sim.phrase("write_here", &[("noun", noun)]), sim.label("create_missing")),
        _ => {
            let said = sim.quote(&title);
            let key = if sim.chance(0.6) { "create_missing" } else { "create_named" };
            (sim.phrase(key, &[("x", &said), ("noun?", noun)]), sim.label_with("create_missing", &[("x?", &title)]))
        }
    };
    if job == 0 {
        sim.say_about(&it, main, details)
    } else {
        sim.say_with(main, details)
    }
    let previews = job == 0 && sim.chance(0.06);
    if previews {
        sim.say("preview it".to_owned());
        sim.say_phrase("no_submit", &[]);
    } else {
        sim.say_closing(job == 0);
    }
    if job == 2 && !here {
        sim.stage.reserve(&title);
        sim.submit_search(&title);
        sim.open_no_results(&title);
        let name = if sim.chance(0.35) { title.clone() } else { entry.clone() };
        let link = sim.missing_page_link(&name, &title);
        let link = sim.add_to_content(link);
        sim.take(click(link));
    } else {
        if !here {
            sim.go_to_page(&title);
        }
        sim.open_article(&title);
        sim.reserve_label(if job == 1 { "rename" } else { "edit" }, "");
        let tool = sim.link_or_button(&entry);
        sim.use_page_tool(tool, if job == 1 { 0.5 } else { 0.05 });
    }
    sim.open_page(&format!("{} {title}", ["Editing", &entry, "Creating"][job]));
    if previews {
        let save = Item::new(Role::Button, sim.label("save")).state(katai_core::State::SUBMITS);
        sim.stage.add(save);
        let submit = Some(sim.pick(&["Preview", "Show preview"]).to_string());
        sim.complete_form(&Plan { fields, submit, ..Plan::default() });
        return sim.refresh("");
    }
    let submit = if job == 1 && sim.chance(0.6) { format!("{entry} {noun}") } else { sim.label("save") };
    sim.complete_form(&Plan { fields: fields.clone(), submit: Some(submit), ..Plan::default() });
    let heading = match (&fields[0].want, job) {
        (Some(Want::Value(new_name)), 1) if sim.chance(0.6) => new_name.clone(),
        (_, 1) => format!("{entry} succeeded"),
        _ => title,
    };
    sim.open_article(&heading);
    let notice = sim.label("saved");
    sim.acknowledge(notice);
}

impl Sim<'_> {
    /// A tick box that any form might have.
    fn stray_flag(&mut self) -> FieldKind {
        let flags: Vec<&FieldKind> =
            self.corpus.forms.iter().flat_map(|form| &form.fields).filter(|field| field.kind == Kind::Flag).collect();
        (*self.pick(&flags)).clone()
    }

    /// By a link where there is one, else by searching.
    pub fn go_to_page(&mut self, title: &str) {
        if self.chance(0.45) { self.follow_page_link(title, true) } else { self.search_for_page(title, title) }
    }

    fn site_search(&mut self) -> SearchBox {
        if let Some(opener) = self.site.search_opener {
            self.take(click(opener));
            self.open_page("Search");
            return self.add_search_box(Some(self.stage.view.page), Region::Main);
        }
        let search = self.site.search.take().unwrap_or_else(|| self.add_search_box(None, Region::Header));
        self.site.search.insert(search).clone()
    }

    /// Types the query, and returns the box with the suggestions that came up.
    fn type_query(&mut self, query: &str, exact: Option<&str>) -> (SearchBox, Vec<Id>) {
        let search = self.site_search();
        if self.chance(0.02) {
            self.stage.step(vec![typing(search.field, query)], click(search.field));
        }
        self.type_into(search.field, query);
        let mut matches = Vec::new();
        if self.chance(0.3) {
            let role = *self.pick(&[Role::Option, Role::Link, Role::Clickable]);
            let suggest = |sim: &mut Self, name: &str| {
                sim.stage.reveal_after(search.field, Item::new(role, name).region(Region::Popup))
            };
            let count = self.rng.usize(..4);
            self.distinct(count, &[], |sim| sim.look_alike(query)).iter().for_each(|name| _ = suggest(self, name));
            matches.extend(exact.map(|name| suggest(self, name)));
            if self.chance(0.3) {
                suggest(self, &format!("Search for pages containing {query}"));
            }
        }
        (search, matches)
    }

    pub fn submit_search(&mut self, query: &str) {
        let (search, _) = self.type_query(query, None);
        self.take_any(search.submissions());
    }

    /// Searches until the page called `title` is about to open.
    pub fn search_for_page(&mut self, query: &str, title: &str) {
        self.stage.reserve(title);
        let (search, suggested) = self.type_query(query, Some(title));
        let taken = self.take_any([search.submissions(), suggested.iter().copied().map(click).collect()].concat());
        if taken.target.is_some_and(|target| suggested.contains(&target)) || self.chance(0.25) {
            return;
        }
        let names: Vec<String> = (0..1 + self.weighted(&[4, 1])).map(|_| self.decorate(title)).collect();
        let links = self.open_results(query, &names);
        self.arriving_by = Some(self.follow(&links));
    }

    fn open_results_page(&mut self, query: &str) {
        let heading = self.label_with("search_title", &[("q?", query)]);
        self.open_page(&heading);
        self.stage.view.url = format!("{}?q={}", self.address("search"), slug(query, "+"));
        match self.site.search.clone() {
            Some(search) if self.chance(0.5) => self.stage.set_value(search.field, query),
            _ if self.chance(0.7) => {
                let search = self.add_search_box(Some(self.stage.view.page), Region::Main);
                self.stage.set_value(search.field, query);
            }
            _ => {}
        }
        if self.chance(0.2) {
            let offer = self.missing_page_link(query, query).state(katai_core::State::IN_PROSE);
            self.stage.add(offer);
        }
        self.wait_sometimes(0.06);
    }

    fn missing_page_link(&mut self, name: &str, title: &str) -> Item {
        let note =
            *self.pick(&["(page does not exist)", "does not exist yet", "- create this page", "is a missing page"]);
        Item::new(Role::Link, name).hint(format!("{title} {note}")).href(self.address(title) + "?action=edit")
    }

    /// Results that include `wanted`, whose links are returned.
    fn open_results(&mut self, query: &str, wanted: &[String]) -> Vec<Id> {
        self.open_results_page(query);
        let count = *self.pick(&[0, 1, 2, 4, 8, 14]) + usize::from(wanted.is_empty());
        let mut names = self
            .distinct(count, wanted, |sim| if sim.chance(0.6) { sim.look_alike(query) } else { sim.sample("title") });
        for name in wanted {
            let position = if self.chance(0.6) { 0 } else { self.rng.usize(..=names.len()) };
            names.insert(position, name.clone());
        }
        let links: Vec<Id> = names.iter().map(|name| self.add_result(name, query)).collect();
        links.into_iter().zip(names).filter(|(_, name)| wanted.contains(name)).map(|(link, _)| link).collect()
    }

    fn add_result(&mut self, name: &str, query: &str) -> Id {
        let snippet = format!("{name} {} {query} {}", self.sample("phrase"), self.sample("phrase"));
        let row = if self.site.results_in_rows { self.stage.new_row(snippet) } else { None };
        let link = self.link(name).row(&row);
        self.stage.reveal(link)
    }

    pub fn open_no_results(&mut self, query: &str) {
        self.open_results_page(query);
        let text = self.label("no_results");
        self.stage.view.prose = text.clone();
        if self.chance(0.4) {
            self.notify(NoticeKind::Info, text);
        }
    }

    /// Puts a heading far down the page and brings it into view, unless the address already did.
    fn show_heading(&mut self, name: &str, lands_on_it: bool) {
        self.stage.reserve(name);
        let mut ways = Vec::new();
        let label = if self.chance(0.85) { name.to_owned() } else { format!("{name}({})", self.sample("identifier")) };
        let address = format!("{}#{}", self.stage.view.url, slug(name, "-"));
        if self.chance(0.5) {
            let region = *self.pick(&[Region::Nav, Region::Main, Region::Aside]);
            let entry = if self.chance(0.3) { format!("{} {label}", self.rng.u8(1..9)) } else { label.clone() };
            let entry = Item::new(Role::Link, entry).href(&address).region(region).section(&self.label("contents"));
            ways.push(click(self.stage.add(entry)));
        }
        if let Some((_, part)) = name.rsplit_once([' ', '-', '.', '_']).filter(|_| self.chance(0.4)) {
            self.add_filler_link(part);
        }
        let before = if self.chance(0.9) { self.stage.fold } else { 0 };
        let mut heading = Id::default();
        for index in 0..before + self.rng.usize(1..8) {
            let other = if self.chance(0.15) { self.look_alike(name) } else { self.sample("heading") };
            match index {
                _ if index == before => {
                    heading = self.stage.add(Item::new(Role::Heading, &label).hint(slug(name, "-")))
                }
                _ if self.chance(0.5) => _ = self.stage.add(Item::new(Role::Heading, other).filler()),
                _ => _ = self.add_filler_link(&other),
            }
        }
        ways.push(Action::on(Operation::ScrollTo, heading));
        if lands_on_it || self.take_any(ways).operation == Operation::Click {
            self.stage.view.url = address;
        }
        self.stage.view.scrolled_to = Some(heading);
    }
}
