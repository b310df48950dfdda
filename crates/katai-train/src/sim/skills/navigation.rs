//! Getting somewhere by links and menus.

use katai_core::{Action, Operation, Region, Role};

use crate::sim::Sim;
use crate::sim::acting::click;
use crate::sim::stage::Item;

/// One of the places that menus lead to, named by its label, a paraphrase or a wish.
pub fn place(sim: &mut Sim) {
    let place = sim.pick(&sim.corpus.places);
    sim.reserve(&place.labels);
    let (label, parent) = (sim.draw(&place.labels), sim.draw(&place.parents));
    let (said, said_parent) = (sim.mention(&label), sim.mention(&parent));
    let style = sim.weighted(&[9, 5, if sim.clauses.is_empty() { 4 } else { 0 }, 1, 2]);
    let clause = match style {
        0 => {
            let mention = sim.draw(&place.mentions);
            sim.phrase("open_place", &[("place", &mention)])
        }
        1 => sim.phrase("open_title", &[("x", &said)]),
        2 => sim.draw(&place.requests),
        3 => sim.phrase("open_in_menu", &[("x", &said), ("menu", &said_parent)]),
        _ => sim.phrase("open_within", &[("x", &said), ("parent", &said_parent)]),
    };
    sim.say(clause);
    sim.meet_obstacle();
    sim.reach(&label, Some(&parent), if style >= 3 { 0.9 } else { 0.18 });
    let heading = match sim.weighted(&[14, 5, 1]) {
        0 => label,
        1 => sim.draw(&place.labels),
        _ => sim.sample("heading"),
    };
    sim.open_any_page(&heading);
}

/// Pages named one after another, each linked from the one before.
pub fn path(sim: &mut Sim) {
    let depth = 1 + sim.weighted(&[3, 7, 2]);
    let mut names: Vec<String> =
        (1..depth).map(|_| if sim.chance(0.6) { sim.sample("category") } else { sim.place_label() }).collect();
    names.push(sim.sample_any(&["title", "title", "identifier", "city", "category"]));
    let said: Vec<String> =
        names.iter().enumerate().map(|(level, name)| sim.call_page(name, level + 1 < depth)).collect();
    let mut rest = &said[..];
    while let [parent, more @ ..] = rest {
        rest = match more {
            [child, after @ ..] if sim.chance(0.4) => {
                sim.say_phrase("open_within", &[("x", child), ("parent", parent)]);
                after
            }
            _ => {
                sim.say_phrase(
                    if parent.starts_with("the ") { "open_place" } else { "open_title" },
                    &[("x?", parent), ("place?", parent)],
                );
                more
            }
        };
    }
    for (level, name) in names.iter().enumerate() {
        if sim.chance(if level == 0 { 0.2 } else { 0.05 }) {
            sim.search_for_page(name, name);
        } else {
            sim.follow_page_link(name, level == 0);
        }
        let heading = sim.decorate(name);
        if level + 1 < depth && sim.chance(0.6) { sim.open_hub(&heading) } else { sim.open_article(&heading) }
    }
}

pub fn home_or_back(sim: &mut Sim) {
    let Some(home) = sim.site.home.filter(|_| sim.chance(0.75)) else {
        sim.say_phrase("go_back", &[]);
        sim.stage.view.can_go_back = true;
        sim.take(Action::new(Operation::Back));
        let title = sim.sample("title");
        return sim.open_any_page(&title);
    };
    let first = sim.stage.now() == 0;
    if first {
        let title = sim.sample("title");
        sim.open_article(&title);
    }
    let site = sim.site_name();
    sim.say_phrase("go_home", &[("site?", &site)]);
    sim.arriving_by = Some(sim.follow(&[home]));
    let heading = if sim.chance(0.6) { sim.site.name.clone() } else { sim.label("home") };
    sim.open_hub(&heading);
    if first && sim.chance(0.6) {
        path(sim);
    }
}

/// Next and previous, once or until a page is reached.
pub fn sequence(sim: &mut Sim) {
    let until = sim.chance(0.65);
    let forward = until || sim.chance(0.65);
    let count = if until { sim.rng.usize(1..5) } else { 1 };
    let titles = sim.distinct(count + 3, &[], |sim| sim.sample("title"));
    let target = titles.len() - 2;
    if until {
        let said = sim.mention(&titles[target]);
        sim.stage.reserve(&titles[target]);
        sim.say_phrase("next_until", &[("x", &said)]);
    } else {
        sim.say_phrase(if forward { "next_once" } else { "previous_once" }, &[]);
    }
    ["next", "previous"].iter().for_each(|key| sim.reserve_label(key, ""));
    let (next, previous, numbered) = (sim.label("next"), sim.label("previous"), sim.chance(0.4));
    let (region, names_neighbours) = (*sim.pick(&[Region::Main, Region::Nav, Region::Nav]), sim.chance(0.35));
    let title =
        |index: usize| if numbered { format!("{}. {}", index + 2, titles[index]) } else { titles[index].clone() };
    for index in 1..=target {
        sim.open_article(&title(index));
        let mut ways = [Vec::new(), Vec::new()];
        for (side, (name, neighbour)) in [(&previous, index - 1), (&next, index + 1)].into_iter().enumerate() {
            let link = |name: &str| Item::new(Role::Link, name).href(sim.address(&titles[neighbour])).region(region);
            let (arrow, named) = (
                link(name).hint(if names_neighbours { title(neighbour) } else { String::new() }),
                link(&title(neighbour)),
            );
            ways[side].push(sim.stage.add(arrow));
            ways[side].extend(names_neighbours.then(|| sim.stage.add(named.section(name))));
        }
        if index < target {
            sim.take_any(ways[usize::from(forward)].iter().copied().map(click).collect());
        }
    }
}

/// The site does not have what the goal asks for.
pub fn impossible(sim: &mut Sim) {
    match sim.weighted(&[2, 3, 2]) {
        0 => {
            let place = sim.pick(&sim.corpus.places);
            sim.reserve(&place.labels);
            let mention = sim.draw(&place.mentions);
            sim.say_phrase("open_place", &[("place", &mention)]);
        }
        1 => {
            let title = sim.sample_any(&["title", "identifier"]);
            let (said, site) = (sim.quote(&title), sim.site_name());
            sim.stage.reserve(&title);
            sim.say_phrase("search_open", &[("x", &said), ("site?", &site), ("noun?", "page")]);
            sim.submit_search(&title);
            sim.open_no_results(&title);
        }
        _ => {
            let form = sim.pick(&sim.corpus.forms);
            sim.reserve(&form.links);
            let value = sim.value_for(&form.fields[0]);
            let said = sim.quote(&value);
            let clause = sim.fill(&form.leads, &[("v", &said)]);
            sim.say(clause);
        }
    }
    sim.give_up();
}

impl Sim<'_> {
    pub fn site_name(&mut self) -> String {
        let generic = *self.pick(&[
            "this site",
            "the site",
            "the docs",
            "the wiki",
            "the catalogue",
            "the manual",
            "the shop",
            "the listings",
        ]);
        if self.chance(0.5) { self.site.name.clone() } else { generic.to_owned() }
    }

    /// A page as the goal calls it: bare, or with a word for its kind.
    pub fn call_page(&mut self, name: &str, is_parent: bool) -> String {
        let said = self.quote(name);
        let kinds: &[&str] = if is_parent {
            &["category", "section", "index", "page", "area"]
        } else {
            &["article", "page", "guide", "module", "chapter", "topic"]
        };
        match self.weighted(&[11, 6, 2, 1]) {
            0 => said,
            1 => format!("the {said} {}", self.pick(kinds)),
            2 => format!("the {said}"),
            _ => format!("the {} {} {said}", self.pick(kinds), self.pick(&["on", "about", "for"])),
        }
    }

    /// A page's name as links and headings show it.
    pub fn decorate(&mut self, name: &str) -> String {
        match self.weighted(&[22, 3, 2, 2, 1, 1]) {
            0 => name.to_owned(),
            1 => format!("{name} — {}", self.sample("title")),
            2 => format!("{}.{} {name}", self.rng.u8(1..12), self.pick(&["", "1", "4"])),
            3 => format!(
                "{}{}{name}",
                self.pick(&["Category", "Guide", "Topic", "Module", "Help"]),
                self.pick(&[":", ": "])
            ),
            4 => format!("{} {name}", self.site.name),
            _ => format!("{name} {}", self.pick(&["overview", "reference", "(12)", "guide", "FAQ"])),
        }
    }

    pub fn follow_page_link(&mut self, name: &str, may_be_in_menus: bool) {
        self.stage.reserve(name);
        let label = self.decorate(name);
        if may_be_in_menus && self.chance(0.35) {
            return self.reach(&label, None, 0.15);
        }
        for _ in 0..self.weighted(&[5, 3, 1, 1]) {
            let other = self.look_alike(name);
            let link = self.link(&other).filler();
            self.add_to_content(link);
        }
        let link = self.link(&label);
        let id = self.add_to_content(link);
        self.arriving_by = Some(self.follow(&[id]));
    }
}
