//! Lists that are edited in place, such as tasks, shopping or packing: add, tick, rename, remove, and switch views.

use katai_core::{Action, Operation, Region, Role, State};

use crate::sim::Sim;
use crate::sim::acting::{click, enter, typing};
use crate::sim::stage::{Id, Item};
use crate::wording::slug;

const NOUNS: [&str; 7] = ["task", "task", "item", "todo", "reminder", "entry", "to-do"];
const VIEWS: [&str; 3] = ["view_all", "view_open", "view_done"];

struct Entry {
    name: String,
    done: bool,
    /// Its tick box, its text and its buttons, while it is shown.
    ids: Vec<Id>,
    /// The goal has already named it.
    mentioned: bool,
}

struct Checklist {
    noun: &'static str,
    input: Id,
    add_button: Option<Id>,
    toggle_label: String,
    /// Remove, and Edit where the list has no double-click.
    buttons: Vec<Item>,
    entries: Vec<Entry>,
    views: Vec<Id>,
    view: usize,
    clear: Id,
}

pub fn manage(sim: &mut Sim) {
    if sim.chance(0.7) {
        sim.strip_site();
    }
    let mut list = Checklist::open(sim);
    for turn in 0..1 + sim.weighted(&[8, 8, 3]) {
        match sim.weighted(&if turn == 0 { [6, 3, 6, 3, 3, 4, 2, 1] } else { [2, 0, 8, 1, 2, 1, 5, 3] }) {
            0 => list.add(sim, 1),
            1 => {
                let count = sim.rng.usize(2..5);
                list.add(sim, count);
            }
            2 => list.tick(sim, true),
            3 => list.tick(sim, false),
            4 => list.remove(sim),
            5 => list.rename(sim),
            6 => list.switch_view(sim),
            _ => list.clear_done(sim),
        }
    }
    sim.spoilt |= sim.clauses.is_empty();
}

impl Checklist {
    fn open(sim: &mut Sim) -> Self {
        let noun = *sim.pick(&NOUNS);
        let heading = sim.pick(&["{}s", "My {}s", "Checklist", "Shopping list", "Today"]).replace("{}", noun);
        sim.open_page(&heading);
        let form = if sim.chance(0.4) { sim.stage.new_form(false) } else { None };
        let prompt = sim.label_with("item_input", &[("noun?", noun)]);
        let input = sim.stage.add(Item::new(Role::Textbox, prompt).form(form));
        sim.stage.view.focus = sim.chance(0.5).then_some(input);
        let add_button = sim
            .chance(0.45)
            .then(|| Item::new(Role::Button, sim.label("item_add")).form(form).when(form.is_some(), State::SUBMITS));
        let add_button = add_button.map(|button| sim.stage.add(button));
        if sim.chance(0.4) {
            let name = *sim.pick(&["Mark all as done", "Toggle all", "Complete everything", ""]);
            sim.stage.add(Item::new(Role::Checkbox, name).hint("check-all"));
        }
        let toggle_label = match sim.weighted(&[1, 2, 1]) {
            0 => String::new(),
            1 => "{}".to_owned(),
            _ => sim.label_with("item_toggle", &[("x?", "{}")]),
        };
        let remove = match sim.weighted(&[3, 2]) {
            0 => Item::new(Role::Button, sim.label("item_remove")),
            _ => Item::new(Role::Button, *sim.pick(&["", "", "×"])).hint(*sim.pick(&[
                "delete",
                "remove",
                "trash icon",
                "btn close",
                "erase",
                "kill",
                "discard",
                "drop",
            ])),
        };
        let mut buttons = vec![remove.when(sim.chance(0.4), State::NEEDS_HOVER)];
        buttons.extend(sim.chance(0.35).then(|| Item::new(Role::Button, sim.label("edit"))));
        let role = *sim.pick(&[Role::Link, Role::Link, Role::Button, Role::Tab]);
        let region = *sim.pick(&[Region::Main, Region::Footer, Region::Nav]);
        let view = sim.weighted(&[7, 3, 1]);
        let mut views = Vec::new();
        for (index, key) in VIEWS.into_iter().enumerate() {
            let name = sim.label(key);
            let href =
                if role == Role::Link { format!("{}#/{}", sim.stage.view.url, slug(&name, "")) } else { String::new() };
            views.push(
                sim.stage.add(Item::new(role, name).href(href).region(region).when(index == view, State::SELECTED)),
            );
        }
        let clear = Item::new(Role::Button, sim.label("clear_done")).region(region);
        let clear = sim.stage.add(clear);
        let count = sim.rng.usize(2..8);
        let names = sim.distinct(count, &[], |sim| sim.sample("chore"));
        let entries = names
            .into_iter()
            .map(|name| Entry { name, done: sim.chance(0.35), ids: Vec::new(), mentioned: false })
            .collect();
        let mut list = Self { noun, input, add_button, toggle_label, buttons, entries, views, view, clear };
        list.redraw(sim);
        list
    }

    fn redraw(&mut self, sim: &mut Sim) {
        for entry in &mut self.entries {
            let shown = self.view == 0 || entry.done == (self.view == 2);
            if !shown {
                sim.stage.hide(entry.ids.drain(..));
            } else if let Some(&tick) = entry.ids.first() {
                sim.stage.set(tick, State::CHECKED, entry.done);
            } else {
                let row = sim.stage.new_row(&entry.name);
                let tick = Item::new(Role::Checkbox, self.toggle_label.replace("{}", &entry.name))
                    .when(entry.done, State::CHECKED);
                let items = [
                    tick.hint(if self.toggle_label.is_empty() { "toggle" } else { "" }),
                    Item::new(Role::Text, &entry.name),
                ];
                entry.ids = items
                    .into_iter()
                    .chain(self.buttons.iter().cloned())
                    .map(|item| sim.stage.reveal(item.row(&row)))
                    .collect();
            }
        }
    }

    fn show_view(&mut self, sim: &mut Sim, view: usize) {
        sim.stage.set(self.views[self.view], State::SELECTED, false);
        sim.stage.set(self.views[view], State::SELECTED, true);
        let href = sim.stage.item(self.views[view]).element.href.clone();
        if !href.is_empty() {
            (sim.stage.view.url, sim.stage.view.can_go_back) = (href, true);
        }
        self.view = view;
        self.redraw(sim);
    }

    /// The entry's ids, after switching to a view that shows it.
    fn bring_up(&mut self, sim: &mut Sim, index: usize) -> Vec<Id> {
        if self.entries[index].ids.is_empty() {
            let own = 1 + usize::from(self.entries[index].done);
            let taken = sim.take_any(vec![click(self.views[0]), click(self.views[own])]);
            self.show_view(sim, if taken == click(self.views[0]) { 0 } else { own });
        }
        self.entries[index].ids.clone()
    }

    /// Picks up to `count` entries, and returns them with the goal's words for them.
    fn choose(&mut self, sim: &mut Sim, count: usize, suits: impl Fn(&Entry) -> bool) -> Option<(Vec<usize>, String)> {
        let mut indexes: Vec<usize> = (0..self.entries.len()).filter(|&index| suits(&self.entries[index])).collect();
        let newest =
            self.entries.len().checked_sub(1).filter(|last| indexes.contains(last) && self.entries[*last].mentioned);
        let only_mention = self.entries.iter().filter(|entry| entry.mentioned).count() == 1;
        sim.rng.shuffle(&mut indexes);
        indexes.truncate(count);
        if let Some(newest) = newest.filter(|_| sim.chance(0.7)) {
            if only_mention && sim.chance(0.7) {
                return Some((vec![newest], "it".to_owned()));
            }
            indexes = (0..self.entries.len())
                .filter(|&index| self.entries[index].mentioned && suits(&self.entries[index]))
                .collect();
            indexes = vec![*sim.pick(&indexes)];
        }
        let said: Vec<String> =
            indexes.iter().map(|&index| self.call(sim, &self.entries[index].name, indexes.len() == 1)).collect();
        indexes.iter().for_each(|&index| self.entries[index].mentioned = true);
        (!indexes.is_empty()).then(|| (indexes, sim.list(&said)))
    }

    fn call(&self, sim: &mut Sim, name: &str, alone: bool) -> String {
        let object =
            name.split_once(' ').map(|(_, object)| object.trim_start_matches("the ")).filter(|object| object.len() > 3);
        match object {
            Some(object) if alone && sim.chance(0.15) => {
                format!("the {object} {}", sim.pick(&[self.noun, "one", ""])).trim().to_owned()
            }
            _ if alone && sim.chance(0.3) => sim.refer(self.noun, name, true),
            _ => sim.mention(name),
        }
    }

    fn add(&mut self, sim: &mut Sim, count: usize) {
        let taken: Vec<String> = self.entries.iter().map(|entry| entry.name.clone()).collect();
        let lower = sim.chance(0.35);
        let names = sim.distinct(count, &taken, |sim| {
            let mut name = sim.sample_any(&["chore", "chore", "chore", "chore", "phrase", "title"]);
            while count > 1 && sim.author.quoting < 1.0 && name.contains(" and ") {
                name = sim.sample("chore");
            }
            if lower { name.to_lowercase() } else { name }
        });
        let said: Vec<String> = names.iter().map(|name| sim.quote(name)).collect();
        let (list, nouns) = (sim.list(&said), format!("{}s", self.noun));
        match names.len() {
            0 | 1 => sim.say_phrase("item_add", &[("x", &list), ("noun?", self.noun)]),
            count => sim.say_phrase(
                "item_add_many",
                &[("list", &list), ("nouns?", &nouns), ("n?", ["two", "three", "4"][count - 2])],
            ),
        }
        for name in names {
            sim.type_into(self.input, &name);
            sim.take_any(self.add_button.map(click).into_iter().chain([enter(self.input)]).collect());
            sim.stage.set_value(self.input, "");
            self.entries.push(Entry { name, done: false, ids: Vec::new(), mentioned: true });
            self.redraw(sim);
        }
    }

    fn tick(&mut self, sim: &mut Sim, done: bool) {
        let count = 1 + sim.weighted(&[8, 3, 1]);
        let Some((mut indexes, it)) = self.choose(sim, count, |entry| entry.done != done && (done || !entry.mentioned))
        else {
            return;
        };
        sim.say_phrase(if done { "item_tick" } else { "item_untick" }, &[("it", &it)]);
        while let Some(&index) = indexes.first() {
            let tick = self.bring_up(sim, index)[0];
            let right =
                indexes.iter().filter_map(|&other| self.entries[other].ids.first().copied().map(click)).collect();
            sim.stage.step(right, click(tick));
            indexes.remove(0);
            self.entries[index].done = done;
            self.redraw(sim);
        }
    }

    fn remove(&mut self, sim: &mut Sim) {
        let count = 1 + sim.weighted(&[8, 1]);
        let Some((indexes, it)) = self.choose(sim, count, |entry| !entry.mentioned) else { return };
        let clause = sim.fill(&sim.corpus.commands[0].orders, &[("it", &it)]);
        let from = *sim.pick(&["", "", "", " from the list", " from my list"]);
        sim.say(clause + from);
        for &index in &indexes {
            let ids = self.bring_up(sim, index);
            sim.take(click(ids[2]));
            sim.stage.hide(ids);
        }
        let gone: Vec<String> = indexes.iter().map(|&index| self.entries[index].name.clone()).collect();
        self.entries.retain(|entry| !gone.contains(&entry.name));
    }

    fn rename(&mut self, sim: &mut Sim) {
        let Some((indexes, it)) = self.choose(sim, 1, |entry| !entry.mentioned) else { return };
        let old = self.entries[indexes[0]].name.clone();
        let mut words: Vec<&str> = old.split(' ').collect();
        let extra = sim.sample("category").to_lowercase();
        words.insert(sim.rng.usize(1..=words.len()), &extra);
        let name = if sim.chance(0.55) { words.join(" ") } else { sim.sample("chore") };
        let said = sim.quote(&name);
        if sim.chance(0.35) {
            let (verb, word) = *sim.pick(&[
                ("change", "to"),
                ("edit", "to say"),
                ("update", "to"),
                ("replace", "with"),
                ("reword", "as"),
            ]);
            sim.say(format!("{verb} {it} {word} {said}"));
        } else {
            sim.say_phrase("rename", &[("it", &it), ("v", &said)]);
        }
        let ids = self.bring_up(sim, indexes[0]);
        sim.take(ids.get(3).map_or(Action::on(Operation::DoubleClick, ids[1]), |&edit| click(edit)));
        let row = sim.stage.item(ids[0]).row.clone().filter(|_| sim.chance(0.5));
        let field = Item::new(Role::Textbox, *sim.pick(&["", "", "Edit", "Title"]))
            .hint("edit")
            .edit(|element| element.value = old)
            .row(&row);
        let field = sim.stage.reveal_after(ids[1], field);
        let save = sim.chance(0.3).then(|| Item::new(Role::Button, sim.label("save")).row(&row));
        let save = save.map(|button| sim.stage.reveal_after(field, button));
        sim.stage.hide(ids);
        sim.stage.view.focus = Some(field);
        sim.take(typing(field, &name));
        sim.stage.set_value(field, &name);
        sim.take_any(save.map(click).into_iter().chain([enter(field)]).collect());
        sim.stage.hide(save.into_iter().chain([field]));
        (self.entries[indexes[0]].name, self.entries[indexes[0]].ids) = (name, Vec::new());
        self.redraw(sim);
    }

    fn switch_view(&mut self, sim: &mut Sim) {
        let view = (self.view + sim.rng.usize(1..3)) % 3;
        if sim.chance(0.4) {
            let said = sim.mention(&sim.stage.item(self.views[view]).element.name.clone());
            sim.say_phrase("view_named", &[("x", &said)]);
        } else {
            sim.say_phrase(VIEWS[view], &[("nouns?", &format!("{}s", self.noun))]);
        }
        sim.take(click(self.views[view]));
        self.show_view(sim, view);
    }

    fn clear_done(&mut self, sim: &mut Sim) {
        if self.entries.iter().any(|entry| entry.done) && sim.stage.present().iter().any(|(id, _)| *id == self.clear) {
            sim.say_phrase("clear_done", &[("nouns?", &format!("{}s", self.noun))]);
            sim.take(click(self.clear));
            let cleared = self.entries.extract_if(.., |entry| entry.done).flat_map(|entry| entry.ids);
            sim.stage.hide(cleared.chain(sim.rng.bool().then_some(self.clear)));
        }
    }
}
