//! Picking one of several cards or products.

use katai_core::{InputKind, Role, State};

use crate::sim::Sim;
use crate::sim::acting::click;
use crate::sim::stage::Item;
use crate::wording::capitalise;

pub fn card(sim: &mut Sim) {
    let shopping = sim.chance(0.4);
    let line = sim.sample("card");
    let (noun, names) = line.split_once(": ").unwrap_or_default();
    let mut names: Vec<String> = names.split(", ").map(str::to_owned).collect();
    if shopping || sim.chance(0.3) {
        let (record, count) =
            (if shopping { &sim.corpus.records[0] } else { sim.pick(&sim.corpus.records) }, sim.rng.usize(3..12));
        names = sim.distinct(count, &[], |sim| {
            if sim.chance(0.7) { sim.draw(&record.names) } else { capitalise(&sim.sample("query")) }
        });
    }
    let wanted = sim.rng.usize(..names.len());
    let said = sim.mention(&names[wanted]);
    let quantity = if shopping { 1 + sim.weighted(&[3, 1, 1]) } else { 1 };
    if !sim.starts_on_own_page(0.85) {
        let label = sim.place_label();
        let place = sim.mention(&label);
        sim.say_phrase("open_title", &[("x", &place)]);
        sim.reach(&label, None, 0.0);
    }
    let heading = if shopping {
        sim.sample("category")
    } else {
        format!("{} {noun}", sim.pick(&["Choose your", "Select a", "Available", "Our"]))
    };
    sim.open_page(&heading);
    sim.meet_obstacle();

    let loads = !shopping && sim.chance(0.2);
    if loads {
        let label = format!(
            "{} {}",
            sim.pick(&["Check", "Show", "Load", "Find", "Refresh"]),
            sim.pick(&["options", "prices", "times", noun])
        );
        let button = sim.stage.add(Item::new(Role::Button, &label));
        if sim.chance(0.7) {
            sim.say(label.to_lowercase());
        }
        sim.take(click(button));
        sim.wait_sometimes(0.3);
    }
    let verb = *sim.pick(&["Reserve", "Book", "Buy", "Order", "Join", "Claim", "Get", "Start"]);
    let own_verb = !shopping && sim.chance(0.3);
    if shopping {
        let count = if quantity == 1 { *sim.pick(&["one", "a", "1", "the"]) } else { ["2", "3"][quantity - 2] };
        sim.say_phrase("add_quantity", &[("n", count), ("x", &said)]);
    } else if own_verb {
        sim.say(format!("{} the {said} {noun}", verb.to_lowercase()));
    } else {
        sim.say_phrase("choose", &[("x", &said), ("noun?", noun)]);
    }

    let role = if shopping || own_verb {
        Role::Button
    } else {
        *sim.pick(&[Role::Button, Role::Button, Role::Clickable, Role::Clickable, Role::Radio])
    };
    let label = match (shopping, own_verb) {
        (true, _) => sim.label("add_to_cart"),
        (_, true) => verb.to_owned(),
        _ => sim.label_with("choose", &[("x?", "{}")]),
    };
    let (counts, title_role) = (quantity > 1 || sim.chance(0.1), *sim.pick(&[Role::Heading, Role::Text, Role::Link]));
    let count_label = sim.label("quantity");
    let mut target = (None, Default::default());
    for (index, name) in names.iter().enumerate() {
        let blurb = format!("{name} {} {}", sim.sample("price"), sim.sample("phrase"));
        let row = if role == Role::Button { sim.stage.new_row(&blurb) } else { None };
        let mut put = |item: Item| if loads { sim.stage.reveal(item.row(&row)) } else { sim.stage.add(item.row(&row)) };
        let mut count = None;
        let button = if role == Role::Button {
            put(Item::new(title_role, name));
            let field = Item::new(Role::Textbox, &count_label)
                .edit(|element| (element.input, element.value) = (InputKind::Number, "1".into()));
            count = (shopping && counts).then(|| put(field));
            put(Item::new(role, label.replace("{}", name)).section(if title_role == Role::Heading { name } else { "" }))
        } else {
            put(Item::new(role, if counts { name } else { &blurb }))
        };
        target = if index == wanted { (count, button) } else { target };
    }
    let proceed = (role != Role::Button && sim.chance(0.4)).then(|| Item::new(Role::Button, sim.label("continue")));
    let proceed = proceed.map(|button| sim.stage.add(button));
    if let Some(count) = target.0.filter(|_| quantity > 1) {
        sim.type_into(count, &quantity.to_string());
    }
    sim.take(click(target.1));
    if role == Role::Radio || (!shopping && sim.chance(0.5)) {
        sim.stage.set(target.1, if role == Role::Radio { State::CHECKED } else { State::SELECTED }, true);
    }
    if let Some(proceed) = proceed.filter(|_| sim.chance(0.5)) {
        let said = sim.stage.item(proceed).element.name.to_lowercase();
        sim.say(said);
        sim.take(click(proceed));
        let next = sim.place_label();
        sim.open_any_page(&next);
    }
    let text = format!("{} {}", names[wanted], sim.pick(&["added", "selected", "is yours", "was saved"]));
    sim.stage.view.prose.clone_from(&text);
    sim.acknowledge(text);
}
