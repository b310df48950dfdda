//! The simulated site: its menus, its search box and its plain pages.

use katai_core::{Action, Operation, Region, Role, State};

use super::Sim;
use super::acting::{click, enter};
use super::stage::{Id, Item};
use crate::wording::{capitalise, slug};

#[derive(Default)]
pub struct Site {
    /// How often its links have a tooltip.
    tooltips: f32,
    pub name: String,
    kind: String,
    /// How addresses are made: a prefix, and what joins the words. Without a joiner they are opaque numbers.
    prefix: String,
    joiner: Option<&'static str>,
    sectioned: bool,
    pub label_ending: &'static str,
    pub forms_in_rows: bool,
    /// Every page has the site's name for its title and its heading.
    untitled: bool,
    pub results_in_rows: bool,
    pub home: Option<Id>,
    pub search: Option<SearchBox>,
    /// The site's search is behind a link or button.
    pub search_opener: Option<Id>,
}

#[derive(Clone)]
pub struct SearchBox {
    pub field: Id,
    pub buttons: Vec<Id>,
}

impl SearchBox {
    pub fn submissions(&self) -> Vec<Action> {
        self.buttons.iter().copied().map(click).chain([enter(self.field)]).collect()
    }
}

impl Sim<'_> {
    /// `clutter` scales the menus: 0 is a bare page and 1 a portal.
    pub fn build_site(&mut self, clutter: f32, searchable: bool) {
        self.site.name = self.label("site_name");
        self.site.kind = self.pick(&self.corpus.places).kind.clone();
        let root = *self.pick(&["/", "/", "/app/", "/#/", "/index.php?page=", "/en/docs/"]);
        self.site.prefix = format!("https://site.test{root}");
        self.site.joiner = *self.pick(&[Some("-"), Some("_"), Some("/"), Some(""), None]);
        self.site.sectioned = self.chance(0.6);
        self.site.label_ending = *self.pick(&["", "", "", ":", " *"]);
        self.site.forms_in_rows = self.chance(0.25);
        self.site.results_in_rows = self.chance(0.7);
        self.stage.shortcuts = self.chance(0.06);
        self.stage.always_busy = self.chance(0.03);
        self.site.untitled = self.chance(0.1);
        self.site.tooltips = *self.pick(&[0.0, 0.0, 0.1, 0.9]);
        self.scenery = self.corpus.draw_app(&mut self.rng).filter(|_| clutter > 0.0 && self.chance(0.5));
        self.borrow_menus();
        let clutter = if self.scenery.is_some() { clutter * 0.25 } else { clutter };
        self.stage.fold = self.rng.usize(8..40);
        self.stage.menus_last = self.chance(0.2);
        self.stage.keeps_menus = root == "/#/" || self.chance(0.15);
        if clutter > 0.0 {
            let name = if self.chance(0.6) { self.label("home") } else { self.site.name.clone() };
            let region = *self.pick(&[Region::Header, Region::Nav]);
            self.site.home =
                Some(self.stage.add_to(None, Item::new(Role::Link, name).href(&self.site.prefix).region(region)));
        }
        for (region, key, most) in [
            (Region::Header, "header_clutter", 7.0),
            (Region::Nav, "sidebar_clutter", 22.0),
            (Region::Footer, "footer_clutter", 6.0),
        ] {
            let region = if self.chance(0.12) { Region::Main } else { region };
            let mut section = String::new();
            for _ in 0..(self.rng.f32() * most * clutter).round() as usize {
                if region == Region::Nav && self.site.sectioned && (section.is_empty() || self.chance(0.2)) {
                    section = self.label("sidebar_heading");
                }
                let name = if self.chance(0.5) { self.label(key) } else { self.place_label() };
                let mut item = self.link(&name).region(region).section(&section).filler();
                item = item.when(self.chance(0.04), State::NEEDS_HOVER).when(self.chance(0.04), State::HOVERABLE);
                if self.chance(0.06) {
                    let hidden = self.distinct(4, &[], Self::place_label).join(" | ");
                    item = self.opener(&name, hidden).region(region).filler();
                }
                self.stage.add_to(None, item);
            }
        }
        for name in ["Back to top", "Skip to content", "Top"] {
            if clutter > 0.0 && self.chance(0.15) {
                self.add_to_menus(Item::new(Role::Link, name).href("#top"));
            }
        }
        if clutter > 0.0 && self.chance(0.1) {
            let name = format!(
                "{} {}",
                self.pick(&["Filter", "Search", "Find in", "Jump to"]),
                self.pick(&["menu", "navigation", "sidebar", "sections", "contents"])
            );
            let role = *self.pick(&[Role::Searchbox, Role::Textbox]);
            self.stage.add_to(None, Item::new(role, name).region(Region::Nav));
        }
        if searchable && self.chance(0.08) {
            let name = self.label("search_link");
            let opener = self.link_or_button(&name).region(Region::Header);
            self.site.search_opener = Some(self.stage.add_to(None, opener));
        } else if searchable {
            let region = *self.pick(&[Region::Header, Region::Header, Region::Nav, Region::Main]);
            self.site.search = Some(self.add_search_box(None, region));
        }
        let title = match self.weighted(&[2, 2, 1]) {
            0 => self.site.name.clone(),
            1 => self.label("home"),
            _ => self.sample("title"),
        };
        self.open_any_page(&title);
    }

    pub fn add_search_box(&mut self, page: Option<usize>, region: Region) -> SearchBox {
        let name = self.label_with("search_box", &[("site?", &self.site.name.clone())]);
        let role = *self.pick(&[Role::Searchbox, Role::Searchbox, Role::Textbox, Role::Textbox, Role::Combobox]);
        let form = if self.chance(0.85) { self.stage.new_form(true) } else { None };
        let hint = *self.pick(&["q", "search", "query", ""]);
        let field =
            Item::new(Role::Textbox, name).edit(|element| element.role = role).hint(hint).form(form).region(region);
        let field = self.stage.add_to(page, field);
        let count = self.weighted(&[3, 7, 1]);
        let names = self.distinct(count, &[], |sim| sim.label("search_button"));
        let button =
            |name| Item::new(Role::Button, name).form(form).region(region).when(form.is_some(), State::SUBMITS);
        SearchBox { field, buttons: names.into_iter().map(|name| self.stage.add_to(page, button(name))).collect() }
    }

    pub fn place_label(&mut self) -> String {
        let places = &self.corpus.places;
        let suits =
            |sim: &mut Self| Some(sim.pick(places)).filter(|place| place.kind == sim.site.kind || place.kind == "any");
        let place = (0..6).find_map(|_| suits(self)).unwrap_or_else(|| self.pick(places));
        self.draw(&place.labels)
    }

    pub fn address(&self, name: &str) -> String {
        let opaque = || (name.bytes().map(u32::from).sum::<u32>() * 7).to_string();
        format!("{}{}", self.site.prefix, self.site.joiner.map_or_else(opaque, |joiner| slug(name, joiner)))
    }

    pub fn link(&mut self, name: &str) -> Item {
        let hint = match self.chance(self.site.tooltips).then(|| self.rng.u8(..3)) {
            None => String::new(),
            Some(0) => format!("{} {}", self.pick(&["Go to", "View the", "Show", "Open this"]), name.to_lowercase()),
            Some(1) => self.sample("phrase"),
            Some(_) => name.to_owned(),
        };
        Item::new(Role::Link, name).href(self.address(name)).hint(hint)
    }

    pub fn link_or_button(&mut self, name: &str) -> Item {
        match self.weighted(&[5, 5, 1]) {
            0 => self.link(name),
            1 => Item::new(Role::Button, name),
            _ => Item::new(Role::Clickable, name),
        }
    }

    pub fn opener(&mut self, name: &str, conceals: String) -> Item {
        let role = *self.pick(&[
            Role::Button,
            Role::Button,
            Role::Button,
            Role::Link,
            Role::Clickable,
            Role::MenuItem,
            Role::Checkbox,
        ]);
        let collapsed = !conceals.is_empty() || self.chance(0.7);
        let hoverable = self.chance(0.3);
        Item::new(role, name)
            .when(collapsed, State::COLLAPSED)
            .when(hoverable, State::HOVERABLE)
            .edit(|element| element.conceals = conceals)
    }

    pub fn expand(&mut self, opener: Id) {
        self.stage.change(opener, |item| {
            item.element.state.set(State::EXPANDED, item.element.is(State::COLLAPSED));
            item.element.state.remove(State::COLLAPSED);
            item.element.conceals.clear();
        });
    }

    /// Puts `wanted` in a closed menu among `others`, opens the menu and returns it. `opener` is placed by `add`.
    pub fn open_menu(
        &mut self,
        name: &str,
        wanted: Item,
        others: Vec<String>,
        add: impl FnOnce(&mut Self, Item) -> Id,
    ) -> Id {
        let mut items: Vec<Item> = others.iter().map(|other| Item::new(wanted.element.role, other)).collect();
        let position = self.rng.usize(..=items.len());
        items.insert(position, wanted);
        let names: Vec<&str> = items.iter().map(|item| item.element.name.as_str()).collect();
        let conceals = if self.chance(0.7) { names.join(" | ") } else { String::new() };
        let hovers = self.chance(0.12);
        let mut opener = self.opener(name, conceals);
        if hovers {
            opener = opener.state(State::HOVERABLE);
        }
        if opener.element.conceals.is_empty() && self.chance(0.15) {
            // Another menu is tried first.
            let other = self.label("menu");
            let other = self.opener(&other, String::new());
            let (other, opener) = (self.add_to_menus(other), add(self, opener));
            self.stage.step(vec![click(opener), click(other)], click(other));
            self.expand(other);
            return self.unfold_menu(opener, hovers, items)[position];
        }
        let opener = add(self, opener);
        self.unfold_menu(opener, hovers, items)[position]
    }

    fn unfold_menu(&mut self, opener: Id, hovers: bool, items: Vec<Item>) -> Vec<Id> {
        let hover = Action::on(Operation::Hover, opener);
        if hovers && self.chance(0.5) {
            // Clicking did not open it.
            self.take(click(opener));
            self.take(hover);
        } else if hovers {
            self.stage.step(vec![click(opener), hover.clone()], hover);
        } else {
            self.take(click(opener));
        }
        self.expand(opener);
        let region = if self.chance(0.6) { Region::Popup } else { self.stage.item(opener).element.region };
        let section = if self.chance(0.5) { self.stage.item(opener).element.name.clone() } else { String::new() };
        items.into_iter().map(|item| self.stage.reveal_after(opener, item.region(region).section(&section))).collect()
    }

    /// Puts a link somewhere in the site's menus.
    pub fn add_to_menus(&mut self, item: Item) -> Id {
        let region = [Region::Nav, Region::Header, Region::Aside, Region::Footer, Region::Main]
            [self.weighted(&[10, 6, 1, 1, 2])];
        let section =
            if self.site.sectioned && region == Region::Nav { self.label("sidebar_heading") } else { String::new() };
        let id = self.stage.add_to(None, item.region(region).section(&section));
        self.stage.place_among_peers(id, self.rng.f32());
        id
    }

    /// Puts a link somewhere in the current page's content.
    pub fn add_to_content(&mut self, item: Item) -> Id {
        let item = self.dress(item);
        let id = self.stage.add(item);
        self.stage.place_among_peers(id, self.rng.f32());
        id
    }

    /// As a link in running text, an entry with a blurb, or neither.
    fn dress(&mut self, item: Item) -> Item {
        let section = if self.chance(0.5) { self.sample("heading") } else { String::new() };
        match self.weighted(&[3, 3, 4]) {
            0 => item.state(State::IN_PROSE),
            1 => {
                let text = format!("{} {}", item.element.name, self.sample("phrase"));
                item.row(&self.stage.new_row(text))
            }
            _ => item,
        }
        .section(&section)
    }

    /// Gets to the link called `label` and clicks it. It may be in sight, in the menu `parent`, or on the page `parent`.
    pub fn reach(&mut self, label: &str, parent: Option<&str>, nested: f32) {
        let mut link = if self.chance(0.85) { self.link(label) } else { self.link_or_button(label) };
        let way = if self.chance(nested) {
            2 + self.weighted(&[5, 2, if parent.is_some() { 4 } else { 0 }])
        } else {
            self.weighted(&[2, 1])
        };
        let parent = parent.map_or_else(|| self.label("menu"), str::to_owned);
        let id = match way {
            0 => self.add_to_menus(link),
            1 => self.add_to_content(link),
            2 => {
                let count = self.rng.usize(1..6);
                let others = self.distinct(count, &[label.to_owned()], Self::place_label);
                if self.chance(0.3) {
                    link.element.role = Role::MenuItem;
                }
                self.open_menu(&parent, link, others, Self::add_to_menus)
            }
            3 => {
                let opener = self.link_or_button(&parent).state(State::HOVERABLE);
                self.add_to_menus(opener);
                let id = self.add_to_menus(link.state(State::NEEDS_HOVER));
                self.stage.change(id, |item| item.section = parent);
                id
            }
            _ => {
                self.reach(&parent, None, 0.0);
                self.open_hub(&parent);
                self.add_to_content(link)
            }
        };
        self.follow(&[id]);
        self.arriving_by = Some(id);
    }

    /// A page with nothing on it but its heading.
    pub fn open_page(&mut self, heading: &str) {
        let link = self.arriving_by.take();
        let href = link.map(|link| self.stage.item(link).element.href.clone()).filter(|href| !href.is_empty());
        let title = match self.weighted(&if self.site.untitled { [0, 0, 1] } else { [5, 2, 2] }) {
            0 => format!("{heading} {} {}", self.pick(&["-", "|", "—"]), self.site.name),
            1 => heading.to_owned(),
            _ => self.site.name.clone(),
        };
        self.stage.open(href.unwrap_or_else(|| self.address(heading)), title);
        self.stage.view.prose = self.sample("sentence");
        if let Some(link) = link.filter(|&link| self.stage.is_sitewide(link) && self.chance(0.4)) {
            self.stage.set(link, State::SELECTED, true);
        }
        let heading = if self.site.untitled { &self.site.name.clone() } else { heading };
        let top = self.chance(0.85);
        self.stage.add(Item::new(Role::Heading, heading).when(top, State::TOP_HEADING));
        if self.site.home.is_some() && self.chance(0.2) {
            let (name, conceals) = (self.label("more"), self.idle_commands().join(" | "));
            let menu = self.opener(&name, conceals).filler();
            self.stage.add(menu);
        }
    }

    pub fn open_hub(&mut self, heading: &str) {
        self.open_page(heading);
        if self.chance(0.4) && self.borrow_content() {
            return;
        }
        for _ in 0..self.rng.usize(2..12) {
            let name = if self.chance(0.6) { self.place_label() } else { self.sample("category") };
            self.add_filler_link(&name);
        }
    }

    /// A page of text, with headings and links in it.
    pub fn open_article(&mut self, heading: &str) {
        self.open_page(heading);
        for _ in 0..self.weighted(&[3, 1, 1, 1, 1]) {
            let key = *self.pick(&[
                "page_tools",
                "page_tools",
                "page_tools",
                "edit",
                "edit",
                "rename",
                "item_remove",
                "next",
                "previous",
            ]);
            let name = self.label(key);
            let role = if self.chance(0.15) { Some(Role::Tab) } else { None };
            let tool = self.link_or_button(&name).edit(|element| element.role = role.unwrap_or(element.role));
            let tool = tool.when(self.chance(0.05), State::NEEDS_HOVER).filler();
            self.stage.add(tool);
        }
        let most = if self.chance(0.7) && self.borrow_content() { 3 } else { *self.pick(&[4, 10, 30]) };
        for _ in 0..self.rng.usize(..most) {
            let name = match self.weighted(&[30, 6, 3, 1]) {
                0 => self.sample_any(&["title", "identifier", "category", "city"]),
                1 => {
                    let name = self.sample("heading");
                    self.stage.add(Item::new(Role::Heading, name).filler());
                    continue;
                }
                2 => self.look_alike(heading),
                _ if self.chance(0.3) => self.label("planted"),
                _ => heading.to_owned(),
            };
            self.add_filler_link(&name);
        }
    }

    pub fn open_any_page(&mut self, heading: &str) {
        match self.weighted(&[5, 3, 1, 1]) {
            0 => self.open_article(heading),
            1 => self.open_hub(heading),
            2 => self.open_unrelated_list(heading),
            _ => self.open_unrelated_form(heading),
        }
    }

    pub fn add_filler_link(&mut self, name: &str) -> Id {
        let link = self.link(name).filler();
        let item = self.dress(link);
        self.stage.add(item)
    }

    /// Real sites repeat the words of their own subject everywhere, so a shared word alone must not look like a match.
    pub fn echo_goal(&mut self) {
        let text = self.clauses.join(" ");
        let words: Vec<&str> = text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 3).collect();
        if words.is_empty() || self.site.home.is_none() {
            return;
        }
        for _ in 0..self.weighted(&[2, 2, 2, 2, 1, 1]) {
            let word = *self.pick(&words);
            let word = capitalise(word);
            let everywhere = self.chance(0.4);
            for _ in 0..if everywhere { 1 } else { self.rng.usize(1..5) } {
                let name = if everywhere || self.chance(0.8) { self.look_alike(&word) } else { word.to_lowercase() };
                let link = self.link(&name).filler();
                if everywhere {
                    self.add_to_menus(link);
                } else {
                    let (page, item) = (self.rng.usize(1..=self.stage.page_count()), self.dress(link));
                    let item = if self.chance(0.15) { Item::new(Role::Heading, name).filler() } else { item };
                    let id = self.stage.add_to(Some(page), item);
                    self.stage.place_among_peers(id, self.rng.f32());
                }
            }
        }
    }
}
