//! Stand-alone forms: signing in, registering, booking, replying and the like.

use katai_core::{NoticeKind, Region};

use crate::corpus::{FieldKind, FormKind, Kind};
use crate::sim::Sim;
use crate::sim::form::{Field, Plan};

pub fn standalone(sim: &mut Sim) {
    let form = sim.draw_form();
    sim.reserve(&form.links);
    let on_form = sim.starts_on_own_page(0.5);
    let fields = sim.ask_for_form(form);
    let held = !form.searches && sim.chance(0.03);
    let submit = sim.draw(&form.submits);
    match sim.weighted(&[
        if held { 0 } else { 17 },
        if held { 0 } else { 2 },
        if held { 0 } else { 1 },
        u32::from(held),
    ]) {
        0 => {}
        1 => sim.say_phrase("save", &[]),
        2 => {
            let said = sim.mention(&submit);
            sim.say_phrase("literal_click", &[("x", &said), ("role?", "button")]);
        }
        _ => sim.say_phrase("no_submit", &[]),
    }

    let mut plan = Plan { fields, submit: Some(submit), searches: form.searches, held, appears_in: None };
    if !on_form {
        sim.meet_obstacle();
        sim.add_rival_links(form);
        let label = sim.draw(&form.links);
        let is_account = has_password(form);
        let menu = is_account.then(|| sim.account_menu());
        sim.reach(&label, menu.as_deref(), if is_account { 0.4 } else { 0.1 });
        plan.appears_in = sim.chance(0.1).then_some(Region::Dialog);
    }
    let title = sim.draw(&form.titles);
    if plan.appears_in.is_none() {
        sim.open_page(&title);
        sim.add_rival_links(form);
    }
    sim.arriving_by = None;
    if plan.fields.len() > 2 && !held && sim.chance(0.08) {
        let first_half =
            Plan { fields: plan.fields.drain(..2).collect(), submit: Some(sim.label("continue")), ..plan.clone() };
        let ids = sim.complete_form(&first_half);
        if sim.ending.is_some() {
            return;
        }
        sim.stage.hide(ids);
        plan.appears_in = plan.appears_in.or(Some(Region::Main));
    }
    if plan.fields.len() == 1 && plan.fields[0].kind != Kind::Long && sim.chance(0.15) {
        plan.submit = None;
    }
    sim.stage.view.modal = plan.appears_in == Some(Region::Dialog);
    let ids = sim.complete_form(&plan);
    if held || sim.ending.is_some() {
        return;
    }
    sim.wait_sometimes(0.03);
    if !form.searches && sim.chance(0.035) {
        let text = if plan.fields.iter().any(|field| field.kind == Kind::Password) {
            "Incorrect username or password.".to_owned()
        } else {
            sim.label("invalid_error")
        };
        sim.notify(NoticeKind::Error, text);
        return sim.give_up();
    }
    if !form.searches && sim.chance(0.04) {
        sim.confirm(plan.submit.as_deref().unwrap_or("OK"), "");
    }
    let done = sim.draw(&form.done);
    match sim.weighted(&[3, 2, 1, 2, 2]) {
        0 => {
            let heading = if sim.chance(0.5) { sim.site.name.clone() } else { sim.place_label() };
            sim.open_any_page(&heading);
        }
        1 => sim.open_page(&done),
        2 => sim.stage.hide(ids),
        3 => sim.clear_fields(&ids),
        _ => sim.stage.view.prose = done.clone(),
    }
    sim.stage.view.modal = false;
    sim.acknowledge(done);
}

fn has_password(form: &FormKind) -> bool {
    form.common && form.fields.iter().any(|field| field.kind == Kind::Password)
}

impl<'a> Sim<'a> {
    pub fn account_menu(&mut self) -> String {
        let name = *self.pick(&[
            "Account",
            "My account",
            "User menu",
            "Profile",
            "Personal",
            "User options",
            "Your account",
            "",
        ]);
        if name.is_empty() { self.sample("username") } else { name.to_owned() }
    }

    fn draw_form(&mut self) -> &'a FormKind {
        let kinds: [fn(&FormKind) -> bool; 3] = [has_password, |form| form.common, |_| true];
        let suits = kinds[self.weighted(&[2, 2, 6])];
        let forms: Vec<&FormKind> = self.corpus.forms.iter().filter(|form| suits(form)).collect();
        forms[self.rng.usize(..forms.len())]
    }

    /// Says what the goal wants in the form, and returns its fields.
    fn ask_for_form(&mut self, form: &FormKind) -> Vec<Field> {
        let kinds: Vec<&FieldKind> = form
            .fields
            .iter()
            .enumerate()
            .filter(|(index, kind)| *index == 0 || kind.required || self.chance(0.8))
            .map(|(_, kind)| kind)
            .collect();
        let mut fields: Vec<Field> = kinds.iter().map(|kind| self.draw_field(kind, false)).collect();
        let leads = kinds[0].kind != Kind::Flag && self.chance(0.6);
        let main = if leads {
            let value = self.want_value(kinds[0], &mut fields[0]);
            self.fill(&form.leads, &[("v", &value)])
        } else {
            self.draw(&form.intents)
        };
        let mut details = Vec::new();
        for (index, (kind, field)) in kinds.iter().zip(&mut fields).enumerate().skip(usize::from(leads)) {
            if self.chance(if index == 0 || kind.kind == Kind::Password {
                0.98
            } else if kind.required {
                0.8
            } else {
                0.3
            }) {
                details.push(self.ask_for(kind, field, false));
            } else {
                field.required &= self.chance(0.2);
            }
        }
        if self.chance(0.15) {
            self.rng.shuffle(&mut details);
        }
        self.say_with(main, details);
        let mut all = Vec::new();
        for (kind, field) in kinds.into_iter().zip(fields) {
            let again = kind
                .repeat
                .as_ref()
                .filter(|_| self.chance(0.85))
                .map(|labels| Field { label: self.draw(labels), ..field.clone() });
            all.extend([field].into_iter().chain(again));
        }
        all
    }

    /// Links to other everyday forms, such as "Sign up" beside "Sign in".
    fn add_rival_links(&mut self, form: &FormKind) {
        let own = self.each(&form.links).join(" ").to_lowercase();
        let kin: Vec<&FormKind> =
            self.corpus.forms.iter().filter(|other| has_password(other) == has_password(form)).collect();
        for _ in 0..self.rng.usize(..if has_password(form) { 6 } else { 3 }) {
            let rival = if self.chance(0.7) { *self.pick(&kin) } else { self.draw_form() };
            let labels = self.each(&rival.links);
            if !labels.iter().any(|label| own.contains(&label.to_lowercase())) && self.site.home.is_some() {
                let label = self.pick(&labels).clone();
                let link = self.link(&label).filler();
                self.add_to_menus(link);
            }
        }
    }

    fn clear_fields(&mut self, ids: &[crate::sim::stage::Id]) {
        for &id in ids {
            if self.stage.item(id).element.is_typeable() {
                self.stage.set_value(id, "");
            }
        }
    }

    pub fn open_unrelated_form(&mut self, heading: &str) {
        self.open_page(heading);
        let form = self.pick(&self.corpus.forms);
        let prefilled = self.chance(0.3);
        let fields = form.fields.iter().take(4).map(|kind| self.draw_field(kind, prefilled)).collect();
        let submit = self.draw(&form.submits);
        self.show_form(&Plan { fields, submit: Some(submit), ..Plan::default() });
    }
}
