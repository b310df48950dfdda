//! One-click commands: on a row, on the page of a record, or on several rows at once.

use katai_core::{Role, State};

use crate::corpus::{Command, Kind};
use crate::sim::Sim;
use crate::sim::acting::{click, select};
use crate::sim::listing::Layout;
use crate::sim::stage::Item;

pub fn on_row(sim: &mut Sim) {
    let (subject, command) = (sim.draw_subject(), sim.draw_command());
    let count = 1 + usize::from(!command.shows && sim.chance(0.15));
    let names = sim.distinct(count, &[], |sim| sim.draw(&subject.record.names));
    let on_list = sim.starts_on_own_page(0.65);
    let said: Vec<String> = names.iter().map(|name| sim.refer(&subject.noun, name, !on_list)).collect();
    let it = sim.list(&said);
    sim.order(command, &it);

    let mut layout = sim.draw_layout();
    let (button, others) = (sim.command_button(command), sim.other_commands(command));
    let in_menu = sim.chance(0.2);
    let more = sim.label("more");
    let hidden = sim.chance(0.15);
    let mut buttons: Vec<Item> = others.iter().take(2).map(|name| Item::new(button.element.role, name)).collect();
    let position = sim.rng.usize(..=buttons.len());
    buttons.insert(position, button.clone());
    let index = layout.buttons.len() + position;
    layout.buttons.extend(buttons.into_iter().filter(|_| !in_menu).map(|item| item.when(hidden, State::NEEDS_HOVER)));
    sim.go_to_list(&subject, on_list);
    let in_sight = !layout.searchable || sim.chance(0.7);
    let mut listing = sim.open_list(&subject, layout, if in_sight { &names } else { &[] }, &names);
    for name in &names {
        let row = sim.find_row(&mut listing, name, &names);
        let mut target = row.buttons.get(index).copied().unwrap_or(row.title);
        if in_menu {
            let rows = listing.rows.clone();
            target = sim.open_menu(&more, button.clone(), others.clone(), |sim, opener| {
                let ids = rows.iter().map(|other| {
                    let id = sim.stage.add_beside(other.title, opener.clone());
                    (other.name == row.name).then_some(id)
                });
                ids.fold(row.title, |found, id| id.unwrap_or(found))
            });
        }
        sim.take(click(target));
        if command.shows {
            return sim.open_any_page(&format!("{name}: {}", button.element.name));
        }
        if in_menu {
            let end = sim.stage.next_id().0;
            sim.stage.hide((end - 1 - others.len() as u32..end).map(katai_core::Ref));
        }
        if command.confirms && sim.chance(0.6) {
            let view = sim.stage.view.clone();
            sim.confirm(&button.element.name, name);
            sim.stage.return_to(view);
        }
        match sim.weighted(&[4, if in_menu { 0 } else { 3 }, 3]) {
            0 => sim.stage.hide(row.all),
            1 => {
                let opposite = sim.draw(&command.opposite);
                sim.stage.change(target, |item| item.element.name = opposite);
            }
            _ => {}
        }
        let text = sim.fill(&command.done, &[("x?", name)]);
        sim.acknowledge(text);
    }
}

pub fn on_page(sim: &mut Sim) {
    let (subject, command) = (sim.draw_subject(), sim.draw_command());
    let way = if sim.starts_on_own_page(0.4) { 0 } else { 1 + sim.weighted(&[3, 2]) };
    let name = if way == 2 { sim.sample("title") } else { sim.draw(&subject.record.names) };
    let on_list = way == 1 && sim.starts_here(0.5);
    let it = match way {
        0 => format!("{} {}", sim.pick(&["this", "this", "the"]), subject.noun),
        1 => sim.refer(&subject.noun, &name, !on_list),
        _ => sim.call_page(&name, false),
    };
    if way > 0 && sim.chance(0.35) {
        let key = *sim.pick(&["look_up", "open_record"]);
        sim.say_phrase(key, &[("x?", &it), ("it?", &it), ("site?", "this site")]);
        sim.order(command, "it");
    } else if way > 0 && sim.chance(0.08) {
        let opening = sim.phrase("edit_at", &[("it", &it)]);
        let order = sim.fill(&command.orders, &[("it", "it")]);
        sim.say(format!("{opening} {order}"));
    } else {
        sim.order(command, &it);
    }
    match way {
        0 => {}
        1 => {
            let layout = sim.draw_layout();
            sim.open_from_list(&subject, layout, &name, on_list, None);
        }
        _ => sim.go_to_page(&name),
    }
    if way == 1 {
        sim.open_record(&subject, &name)
    } else {
        sim.open_article(&name)
    }
    let button = sim.command_button(command);
    for other in sim.other_commands(command) {
        let other = if button.element.name.is_empty() {
            Item::new(Role::Button, "").hint(other.to_lowercase())
        } else {
            sim.link_or_button(&other)
        };
        sim.stage.add(other.filler());
    }
    if way == 0 {
        sim.meet_obstacle();
    }
    if sim.chance(0.04) {
        return sim.give_up();
    }
    let label = button.element.name.clone();
    let button = sim.use_page_tool(button, 0.15);
    if command.shows {
        let heading = match sim.weighted(&[2, 1, 1]) {
            0 => format!("{name}: {label}"),
            1 => sim.draw(&command.labels),
            _ => name,
        };
        return sim.open_any_page(&heading);
    }
    let confirmed = command.confirms && sim.chance(0.65);
    if confirmed {
        sim.confirm(if label.is_empty() { "OK" } else { &label }, &name);
    }
    if confirmed || sim.chance(0.25) {
        let layout = sim.draw_layout();
        sim.open_list(&subject, layout, &[], std::slice::from_ref(&name));
    } else if sim.chance(0.5) {
        let opposite = sim.draw(&command.opposite);
        sim.stage.change(button, |item| item.element.name = opposite);
    }
    let text = sim.fill(&command.done, &[("x?", &name)]);
    sim.acknowledge(text);
}

pub fn in_bulk(sim: &mut Sim) {
    let (subject, command) = (sim.draw_subject(), sim.draw_command());
    let count = 1 + sim.weighted(&[2, 6, 2]);
    let names = sim.distinct(count, &[], |sim| sim.draw(&subject.record.names));
    let on_list = sim.starts_here(0.7);
    let said: Vec<String> = names.iter().map(|name| sim.quote(name)).collect();
    let it = format!(
        "{}{}",
        if on_list && sim.chance(0.7) { String::new() } else { format!("the {} ", subject.nouns) },
        sim.list(&said)
    );
    let mut layout = Layout { selectable: true, ..sim.draw_layout() };
    layout.bulk = sim.other_commands(command);
    let flag = subject
        .record
        .fields
        .iter()
        .find(|field| field.kind == Kind::Flag)
        .filter(|_| command.shows || sim.chance(0.4));
    let action = if let Some(flag) = flag {
        let (wanted, other) = if sim.chance(0.5) { (&flag.on, &flag.off) } else { (&flag.off, &flag.on) };
        let (state, other) = (sim.draw(wanted), sim.draw(other));
        let said = if sim.chance(0.8) { state.clone() } else { sim.draw(wanted) };
        sim.say_phrase("mark_as", &[("it", &it), ("state", &said)]);
        let lead = sim.pick(&["Mark as", "Set to", "Mark selected {} as", "Make"]).replace("{}", &subject.nouns);
        layout.bulk.push(format!("{lead} {other}"));
        format!("{lead} {state}")
    } else {
        sim.order(command, &it);
        sim.fill(&command.bulk, &[("nouns?", &subject.nouns)])
    };
    layout.bulk.push(action.clone());
    sim.go_to_list(&subject, on_list);
    let in_sight = if !layout.searchable || sim.chance(0.7) { names.len() } else { 0 };
    let mut listing = sim.open_list(&subject, layout, &names[..in_sight], &names);
    let Some((dropdown, go)) = listing.bulk else { return };
    let action = listing.layout.bulk.last().cloned().unwrap_or(action);
    let blank = sim.stage.item(dropdown).element.value.clone();
    for batch in names.chunks(in_sight.max(1)) {
        let ticks: Vec<_> = batch.iter().filter_map(|name| sim.find_row(&mut listing, name, &names).tick).collect();
        let moves: Vec<_> = ticks.iter().copied().map(click).chain([select(dropdown, &action)]).collect();
        sim.take_all(&moves, |sim, index| match ticks.get(index) {
            Some(&tick) => sim.flip(tick),
            None => sim.stage.set_value(dropdown, &action),
        });
        sim.take(click(go));
        if flag.is_none() && command.confirms && sim.chance(0.6) {
            let view = sim.stage.view.clone();
            sim.confirm(&action, "");
            sim.stage.return_to(view);
        }
        ticks.into_iter().for_each(|tick| sim.flip(tick));
        sim.stage.set_value(dropdown, &blank);
        sim.refresh("");
        sim.acknowledge(format!("{} {} updated.", batch.len(), subject.nouns));
    }
}

impl<'a> Sim<'a> {
    fn draw_command(&mut self) -> &'a Command {
        let commands = &self.corpus.commands;
        let command = match self.weighted(&[2, 3, 4, 1]) {
            3 => *self.pick(&commands.iter().filter(|command| command.shows).collect::<Vec<_>>()),
            0 => &commands[0],
            1 => *self.pick(&commands.iter().filter(|command| command.common).collect::<Vec<_>>()),
            _ => self.pick(commands),
        };
        self.reserve(&command.labels);
        if std::ptr::eq(command, &commands[0]) {
            self.reserve_label("item_remove", "");
        }
        command
    }

    fn order(&mut self, command: &Command, it: &str) {
        let clause = self.fill(&command.orders, &[("it", it)]);
        self.say(clause);
    }

    fn command_button(&mut self, command: &Command) -> Item {
        let (label, icon) = (self.draw(&command.labels), self.draw(&command.icons));
        match self.weighted(&[17, 2, 1]) {
            0 => self.link_or_button(&label),
            1 => Item::new(Role::Button, "").hint(format!("{} {icon}", self.pick(&["icon", "btn fa", "", "action"]))),
            _ => Item::new(Role::Button, label).hint(icon),
        }
    }

    fn other_commands(&mut self, command: &Command) -> Vec<String> {
        let (count, own) = (self.rng.usize(1..5), self.each(&command.labels));
        self.distinct(count, &own, |sim| {
            let labels = if sim.chance(0.3) { &command.opposite } else { &sim.pick(&sim.corpus.commands).labels };
            sim.draw(labels)
        })
    }

    /// Clicks a button of the current page, which may be in its overflow menu.
    pub fn use_page_tool(&mut self, tool: Item, in_menu: f32) -> crate::sim::stage::Id {
        self.stage.reserve(&tool.element.name);
        let region = *self.pick(&[katai_core::Region::Main, katai_core::Region::Main, katai_core::Region::Nav]);
        let add = |sim: &mut Self, item: Item| {
            let id = sim.stage.add(item.region(region));
            sim.stage.place_among_peers(id, sim.rng.f32());
            id
        };
        let id = if !self.chance(in_menu) {
            add(self, tool)
        } else if self.chance(0.25) {
            add(self, tool.state(State::NEEDS_HOVER))
        } else {
            let (more, count) = (self.label("more"), self.rng.usize(..4));
            let others = self.distinct(count, &[], |sim| sim.label("page_tools"));
            self.open_menu(&more, tool, others, add)
        };
        self.take(click(id));
        id
    }
}
