//! Step-by-step instructions that name each control, on a small page.

use katai_core::{Action, InputKind, Operation, Role, State};

use crate::sim::Sim;
use crate::sim::acting::{click, enter, select};
use crate::sim::stage::{Id, Item};

pub fn instructions(sim: &mut Sim) {
    if sim.chance(0.7) {
        sim.strip_site();
    }
    let heading = sim.sample("heading");
    sim.open_page(&heading);
    let mut field = None;
    let mut edits = false;
    for _ in 0..1 + sim.weighted(&[6, 3, 1]) {
        let kind = sim.weighted(&[7, 5, 4, 3, 1, 1, 1, 1]);
        edits = (1..=3).contains(&kind);
        match kind {
            0 => press(sim),
            1 => field = Some(type_text(sim)),
            2 => tick_boxes(sim),
            3 => choose_option(sim),
            4 => point(sim, "literal_hover", Operation::Hover),
            5 => point(sim, "literal_double_click", Operation::DoubleClick),
            6 => focus(sim),
            _ => {
                sim.say_phrase("close_dialog", &[]);
                let (title, buttons) = (sim.sample("title"), vec![sim.label("dismiss"), sim.label("promo_accept")]);
                sim.answer_dialog(&title, buttons, true);
            }
        }
    }
    let label = if sim.chance(0.6) { "Submit".to_owned() } else { sim.label("save") };
    let submit = sim.stage.add(Item::new(Role::Button, &label).filler());
    match field {
        Some(field) if edits && sim.chance(0.15) => {
            sim.say_phrase("literal_enter", &[]);
            sim.take(enter(field));
        }
        _ if sim.chance(if edits { 0.75 } else { 0.2 }) => {
            let said = sim.mention(&label);
            sim.say_phrase("literal_click", &[("x", &said), ("role?", "button")]);
            sim.take(click(submit));
        }
        _ => {}
    }
}

fn short_names(sim: &mut Sim, count: usize) -> Vec<String> {
    let kind = sim.rng.u8(..4);
    let taken: Vec<String> = sim.stage.present().iter().map(|(_, item)| item.element.name.clone()).collect();
    sim.distinct(count, &taken, |sim| match kind {
        0 => (0..sim.rng.usize(2..8)).map(|_| sim.rng.alphanumeric()).collect(),
        1 => sim.sample_any(&["given", "country", "category"]),
        2 => {
            let key = *sim.pick(&["save", "cancel", "next", "previous", "yes", "no", "edit", "view"]);
            sim.label(key)
        }
        _ => sim.place_label(),
    })
}

fn add_named(sim: &mut Sim, role: Role, most: usize) -> (Vec<String>, Vec<Id>) {
    let count = sim.rng.usize(2..=most);
    let names = short_names(sim, count);
    sim.spoilt |= names.is_empty();
    let names = if names.is_empty() { vec![String::new()] } else { names };
    let ids = names.iter().map(|name| sim.stage.add(Item::new(role, name))).collect();
    (names, ids)
}

fn press(sim: &mut Sim) {
    let (role, word) = *sim.pick(&[
        (Role::Button, "button"),
        (Role::Button, "button"),
        (Role::Link, "link"),
        (Role::Clickable, "link"),
        (Role::Tab, "tab"),
    ]);
    let (names, ids) = add_named(sim, role, 6);
    let index = sim.rng.usize(..ids.len());
    let said = sim.quote(&names[index]);
    sim.say_phrase("literal_click", &[("x", &said), ("role?", word)]);
    sim.take(click(ids[index]));
    if role == Role::Tab {
        sim.stage.set(ids[index], State::SELECTED, true);
    } else if sim.chance(0.7) {
        sim.stage.view.prose = sim.sample("sentence");
    }
}

fn point(sim: &mut Sim, phrase: &str, operation: Operation) {
    let role = *sim.pick(&[Role::Button, Role::Link, Role::Text, Role::Clickable]);
    let (names, ids) = add_named(sim, role, 4);
    let said = sim.quote(&names[0]);
    sim.say_phrase(phrase, &[("x", &said)]);
    sim.take(Action::on(operation, ids[0]));
    sim.stage.view.prose = sim.sample("sentence");
}

fn focus(sim: &mut Sim) {
    let (names, ids) = add_named(sim, Role::Textbox, 3);
    let verb = *sim.pick(&["focus", "focus on", "click in", "put the cursor in"]);
    sim.say(format!("{verb} the {} field", names[0]));
    sim.take(click(ids[0]));
}

fn type_text(sim: &mut Sim) -> Id {
    let value = sim.sample_any(&["given", "query", "code", "sentence", "person", "identifier", "int", "phrase"]);
    let said = sim.quote(&value);
    let field = if sim.chance(0.5) && sim.stage.present().iter().all(|(_, item)| item.element.input == InputKind::None)
    {
        sim.say_phrase("literal_type", &[("v", &said)]);
        let name = if sim.chance(0.3) { sim.label("search_box") } else { String::new() };
        sim.stage.add(Item::new(Role::Textbox, name))
    } else {
        let (names, ids) = add_named(sim, Role::Textbox, 3);
        let index = sim.rng.usize(..ids.len());
        let name = sim.mention(&names[index]);
        sim.say_phrase("literal_type", &[("v", &said), ("field", &name)]);
        ids[index]
    };
    sim.type_into(field, &value);
    field
}

fn tick_boxes(sim: &mut Sim) {
    let role = *sim.pick(&[Role::Checkbox, Role::Checkbox, Role::Radio]);
    let (names, ids) = add_named(sim, role, 10);
    let mut chosen: Vec<usize> = (0..ids.len()).collect();
    sim.rng.shuffle(&mut chosen);
    chosen.truncate(if role == Role::Radio { 1 } else { sim.rng.usize(1..=ids.len().min(6)) });
    let said: Vec<String> = chosen.iter().map(|&index| sim.quote(&names[index])).collect();
    let list = sim.list(&said);
    sim.say_phrase("literal_select", &[("list", &list)]);
    sim.take_all(&chosen.iter().map(|&index| click(ids[index])).collect::<Vec<_>>(), |sim, index| {
        sim.flip(ids[chosen[index]])
    });
}

fn choose_option(sim: &mut Sim) {
    let options = [vec!["--".to_owned()], short_names(sim, 6)].concat();
    let wanted = options[options.len() - 1 - sim.rng.usize(..options.len().saturating_sub(1).max(1))].clone();
    let (said, label) = (sim.quote(&wanted), if sim.chance(0.5) { sim.sample("heading") } else { String::new() });
    if label.is_empty() {
        sim.say_phrase("literal_dropdown", &[("v", &said)]);
    } else {
        sim.say_phrase("literal_dropdown", &[("v", &said), ("field?", &label)]);
    }
    let dropdown = sim.stage.add(
        Item::new(Role::Select, label).edit(|element| (element.value, element.options) = (options[0].clone(), options)),
    );
    sim.take(select(dropdown, &wanted));
    sim.stage.set_value(dropdown, &wanted);
}
