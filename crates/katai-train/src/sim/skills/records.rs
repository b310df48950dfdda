//! Listing, opening, creating and editing records.

use katai_core::Region;

use crate::corpus::{FieldKind, Kind};
use crate::sim::Sim;
use crate::sim::acting::click;
use crate::sim::form::{Field, Plan};
use crate::sim::listing::{Layout, Subject};
use crate::wording::capitalise;

pub fn list(sim: &mut Sim) {
    let subject = sim.draw_subject();
    if sim.chance(0.15) {
        let preamble = sim.phrase("preamble", &[]);
        sim.say(preamble);
    }
    sim.say_phrase("list_records", &[("nouns", &subject.nouns)]);
    sim.go_to_list(&subject, false);
    let layout = sim.draw_layout();
    sim.open_list(&subject, layout, &[], &[]);
}

pub fn open(sim: &mut Sim) {
    let subject = sim.draw_subject();
    let name = sim.draw(&subject.record.names);
    let on_list = sim.starts_on_own_page(0.45);
    let it = sim.refer(&subject.noun, &name, !on_list);
    sim.say_phrase("open_record", &[("it", &it)]);
    let layout = sim.draw_layout();
    if sim.chance(0.05) {
        sim.go_to_list(&subject, on_list);
        let absent = [name];
        let mut listing = sim.open_list(&subject, Layout { searchable: true, ..layout }, &[], &absent);
        sim.search_list(&mut listing, &absent[0], &[], &absent);
        return sim.give_up();
    }
    sim.open_from_list(&subject, layout, &name, on_list, None);
    sim.open_record(&subject, &name);
}

pub fn create(sim: &mut Sim) {
    let subject = sim.draw_subject();
    let (kinds, mut fields) = sim.record_fields(&subject, None);
    let mut details = Vec::new();
    let name = sim.want_value(&kinds[0], &mut fields[0]);
    let main = if sim.chance(0.7) {
        sim.phrase("create_named", &[("noun", &subject.noun), ("x", &name)])
    } else {
        details.push(sim.ask_for(&kinds[0], &mut fields[0], false));
        sim.phrase("create_bare", &[("noun", &subject.noun)])
    };
    let share = *sim.pick(&[0.0, 0.25, 0.4, 0.7]);
    for (kind, field) in kinds.iter().zip(&mut fields).skip(1) {
        if sim.chance(share) {
            details.push(sim.ask_for(kind, field, false));
        } else {
            field.required &= sim.chance(0.05);
        }
    }
    sim.say_with(main, details);
    sim.say_closing(false);

    let mut appears_in = None;
    if sim.chance(0.15) {
        sim.reserve_label("create", &subject.noun);
        let label = sim.label_with("create", &[("noun?", &subject.noun)]);
        sim.reach(&label, None, 0.1);
    } else if !sim.starts_on_own_page(0.2) {
        let on_list = sim.starts_here(0.35);
        let (ways, shortcut) = if on_list { (Vec::new(), None) } else { sim.open_dashboard(&subject) };
        if on_list || Some(sim.follow(&[shortcut.as_slice(), &ways[..1]].concat())) != shortcut {
            let layout = sim.draw_layout();
            sim.reserve_label("create", &subject.noun);
            sim.open_list(&subject, layout, &[], &[]);
            let label = sim.label_with("create", &[("noun?", &subject.noun)]);
            let button = sim.link_or_button(&label);
            let button = sim.stage.add(button);
            sim.stage.place_among_peers(button, 0.0);
            sim.take(click(button));
            appears_in = sim.chance(0.25).then(|| *sim.pick(&[Region::Main, Region::Dialog]));
        }
    }
    if appears_in.is_none() {
        let heading = sim.label_with("create_title", &[("noun?", &subject.noun)]);
        sim.open_page(&heading);
    }
    let submit = if sim.chance(0.5) { sim.label("create_submit") } else { sim.label("save") };
    sim.save_record(&subject, Plan { fields, submit: Some(submit), appears_in, ..Plan::default() }, "created");
}

pub fn edit(sim: &mut Sim) {
    let subject = sim.draw_subject();
    let name = sim.draw(&subject.record.names);
    let (kinds, mut fields) = sim.record_fields(&subject, Some(&name));
    let on_form = sim.starts_on_own_page(0.25);
    let on_list = !on_form && sim.starts_here(0.35);
    let it = if on_form {
        format!("{} {}", sim.pick(&["the", "this", "my"]), subject.noun)
    } else {
        sim.refer(&subject.noun, &name, !on_list)
    };

    let mut chosen: Vec<usize> = (0..fields.len()).collect();
    sim.rng.shuffle(&mut chosen);
    chosen.truncate(1 + sim.weighted(&[5, 4, 2]));
    let (first, rest) = (chosen[0], &chosen[1..]);
    let mut details = Vec::new();
    let announces = sim.chance(0.3);
    let main = if announces {
        details.push(sim.ask_for(&kinds[first], &mut fields[first], true));
        sim.phrase("edit_record", &[("it", &it)])
    } else if kinds[first].kind == Kind::Flag {
        let state = sim.want_state(&kinds[first], &mut fields[first]);
        sim.phrase("mark_as", &[("it", &it), ("state", &state)])
    } else {
        let (value, field) =
            (sim.want_value(&kinds[first], &mut fields[first]), sim.field_name(&kinds[first], &fields[first]));
        match first {
            0 if sim.chance(0.8) => sim.phrase("rename", &[("it", &it), ("v", &value)]),
            _ if on_form && sim.chance(0.7) => sim.phrase("set_field", &[("field", &field), ("v", &value)]),
            _ => sim.phrase("edit_field", &[("it", &it), ("field", &field), ("v", &value)]),
        }
    };
    details.extend(rest.iter().map(|&index| sim.ask_for(&kinds[index], &mut fields[index], true)));
    if announces {
        sim.say_about(&it, main, details)
    } else {
        sim.say_with(main, details)
    }
    sim.say_closing(true);
    let mut appears_in = None;

    if !on_form {
        let mut layout = sim.draw_layout();
        sim.reserve_label("edit", "");
        let label = sim.label("edit");
        let button = sim.link_or_button(&label);
        let in_row = sim.chance(0.35).then(|| {
            layout.buttons.push(button.clone());
            layout.buttons.len() - 1
        });
        sim.open_from_list(&subject, layout, &name, on_list, in_row);
        if in_row.is_none() && sim.chance(0.45) {
            sim.open_article(&name);
            sim.use_page_tool(button, 0.1);
        }
        appears_in = sim.chance(0.25).then(|| *sim.pick(&[Region::Main, Region::Dialog]));
    }
    if appears_in.is_none() {
        let heading = sim.label_with("edit_title", &[("noun?", &subject.noun), ("x?", &name)]);
        sim.open_page(&heading);
    }
    sim.arriving_by = None;
    let submit = sim.label("save");
    sim.save_record(&subject, Plan { fields, submit: Some(submit), appears_in, ..Plan::default() }, "saved");
}

impl Sim<'_> {
    pub fn reserve_label(&mut self, key: &str, noun: &str) {
        for _ in 0..40 {
            let label = self.label_with(key, &[("noun?", noun)]);
            self.stage.reserve(&label);
        }
    }

    /// The record's fields, its name first. With a name they are filled in.
    pub fn record_fields(&mut self, subject: &Subject, name: Option<&str>) -> (Vec<FieldKind>, Vec<Field>) {
        let record = subject.record;
        let says = "(called|named|titled) {v}".into();
        let main = FieldKind {
            labels: record.name_labels.clone(),
            values: record.names.clone(),
            says,
            required: true,
            ..FieldKind::default()
        };
        let kinds: Vec<FieldKind> =
            [main].into_iter().chain(record.fields.iter().filter(|_| self.chance(0.85)).cloned()).collect();
        let mut fields: Vec<Field> = kinds.iter().map(|kind| self.draw_field(kind, name.is_some())).collect();
        fields[0].value = name.unwrap_or_default().to_owned();
        for field in fields.iter_mut().filter(|field| name.is_some() && field.value.is_empty()) {
            field.required = false;
        }
        (kinds, fields)
    }

    /// Finds the record in its list and clicks its name, or the row's button with that index.
    pub fn open_from_list(
        &mut self,
        subject: &Subject,
        layout: Layout,
        name: &str,
        on_list: bool,
        button: Option<usize>,
    ) {
        self.go_to_list(subject, on_list);
        let wanted = [name.to_owned()];
        let in_sight = self.chance(if layout.searchable { 0.5 } else { 0.9 });
        let mut listing = self.open_list(subject, layout, if in_sight { &wanted } else { &[] }, &wanted);
        let row = self.find_row(&mut listing, name, &[]);
        let ways = button.map_or_else(|| row.openers(&listing.layout), |index| vec![row.buttons[index]]);
        self.arriving_by = Some(self.follow(&ways));
    }

    /// A record's own page: a text, or a form to edit it.
    pub fn open_record(&mut self, subject: &Subject, name: &str) {
        if self.chance(0.55) {
            let heading =
                if self.chance(0.8) { name.to_owned() } else { format!("{}: {name}", capitalise(&subject.noun)) };
            return self.open_article(&heading);
        }
        let heading = self.label_with("edit_title", &[("noun?", &subject.noun), ("x?", name)]);
        self.open_page(&heading);
        let (_, fields) = self.record_fields(subject, Some(name));
        let submit = self.label("save");
        self.show_form(&Plan { fields, submit: Some(submit), ..Plan::default() });
    }

    fn save_record(&mut self, subject: &Subject, plan: Plan, notice: &str) {
        let name = plan.fields[0].final_value().to_owned();
        self.stage.view.modal = plan.appears_in == Some(Region::Dialog);
        self.complete_form(&plan);
        if self.ending.is_some() {
            return;
        }
        match self.weighted(&[5, 2, if plan.appears_in.is_some() { 0 } else { 3 }]) {
            0 => {
                let layout = self.draw_layout();
                let shown = if self.chance(0.6) { vec![name.clone()] } else { Vec::new() };
                self.open_list(subject, layout, &shown, &[]);
            }
            1 => self.open_record(subject, &name),
            _ if self.chance(0.4) => self.refresh(""),
            _ => {}
        }
        let text = self.label_with(notice, &[("noun?", &subject.noun), ("x?", &name)]);
        self.acknowledge(text);
    }
}
