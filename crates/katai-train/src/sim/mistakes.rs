//! Wrong steps that the expert is made to take, so that the model learns the way back and does not call them done.

use katai_core::{Action, Operation, Region, Role, State};

use super::Sim;
use super::acting::{click, enter, typing};
use super::stage::{Id, Item};

impl Sim<'_> {
    /// With this probability, takes a wrong step instead of one of `right`, and then returns to where it was.
    pub fn stray(&mut self, right: &[Action], probability: f32) {
        let is_open = |action: &Action| match action.target {
            Some(id) => self.stage.item(id).element.region != Region::Popup,
            None => action.operation == Operation::Done && self.stage.now() > 0,
        };
        if self.stage.view.modal || !right.iter().all(is_open) || self.rng.f32() >= probability {
            return;
        }
        let Some(wrong) = self.tempting(right) else { return };
        let (origin, element) = (self.stage.bookmark(), self.stage.item(wrong).element.clone());
        if right[0].operation == Operation::Done && !element.is(State::COLLAPSED) {
            return;
        }
        let mut leaves = element.role == Role::Link && self.chance(0.8);
        if element.is_typeable() {
            let Some(text) = self.misplaced_value(right) else { return };
            self.stage.step(right.to_vec(), typing(wrong, &text));
            self.stage.set_value(wrong, &text);
            if self.chance(0.6) {
                self.stage.step(right.to_vec(), enter(wrong));
                leaves = self.chance(0.6);
            }
        } else {
            self.stage.step(right.to_vec(), click(wrong));
        }
        if element.is(State::COLLAPSED) {
            self.open_idle_menu(wrong, &element.conceals);
        } else if element.role == Role::Button && self.chance(0.4) {
            let (title, buttons) = (self.label("confirm_title"), vec![self.label("confirm_no"), element.name]);
            self.answer_dialog(&title, buttons, true);
        } else if leaves {
            self.wander(&element.name);
            let in_menus = |action: &&Action| {
                action.target.is_some_and(|id| self.stage.is_sitewide(id) && action.operation == Operation::Click)
            };
            let back = Action::new(Operation::Back);
            self.stage.step(right.iter().filter(in_menus).cloned().chain([back.clone()]).collect(), back);
            self.stage.return_from_detour(origin);
        }
    }

    fn open_idle_menu(&mut self, opener: Id, conceals: &str) {
        self.expand(opener);
        let mut names: Vec<String> = conceals.split(" | ").filter(|name| !name.is_empty()).map(str::to_owned).collect();
        if names.is_empty() {
            names = self.idle_commands();
        }
        let role = *self.pick(&[Role::Link, Role::MenuItem, Role::Button]);
        for name in names.into_iter().take(8) {
            self.stage.reveal_after(opener, Item::new(role, name).region(Region::Popup).filler());
        }
    }

    pub fn idle_commands(&mut self) -> Vec<String> {
        let count = self.rng.usize(1..4);
        self.distinct(count, &[], |sim| {
            let command = sim.pick(&sim.corpus.commands);
            sim.draw(&command.labels)
        })
    }

    /// The value that is due, or a word of the goal that looks like one.
    fn misplaced_value(&mut self, right: &[Action]) -> Option<String> {
        let due = right.iter().find_map(|action| action.text.clone().filter(|_| action.operation.types()));
        let words = self.clauses.iter().flat_map(|clause| clause.split(' ').skip(1));
        let names: Vec<&str> = words
            .filter(|word| word.starts_with(char::is_uppercase) && word.chars().all(char::is_alphanumeric))
            .collect();
        due.or_else(|| self.rng.choice(names).map(str::to_owned))
    }

    /// Another control of the page, most often one that shares a word with the goal.
    fn tempting(&mut self, right: &[Action]) -> Option<Id> {
        let names: Vec<&str> =
            right.iter().filter_map(|action| Some(self.stage.item(action.target?).element.name.as_str())).collect();
        let goal = self.clauses.join(" ").to_lowercase();
        let is_wrong = |(id, item): &(Id, &Item)| {
            let harmless = item.element.role == Role::Link
                || item.element.is(State::COLLAPSED)
                || (item.element.is_typeable() && self.stage.is_sitewide(*id))
                || (item.filler
                    && item.element.role.is_control()
                    && !item.element.role.is_toggle()
                    && item.element.options.is_empty());
            harmless && !names.contains(&item.element.name.as_str())
        };
        let wrong: Vec<(Id, &Item)> = self.stage.present().into_iter().filter(is_wrong).collect();
        let echoes = |(_, item): &&(Id, &Item)| {
            item.element.is_typeable()
                || item.element.is(State::COLLAPSED)
                || item.element.name.to_lowercase().split(' ').any(|word| word.len() > 3 && goal.contains(word))
        };
        let close: Vec<Id> = wrong.iter().filter(echoes).map(|(id, _)| *id).collect();
        let any: Vec<Id> = wrong.iter().map(|(id, _)| *id).collect();
        let ids = if close.is_empty() || self.chance(0.4) { any } else { close };
        self.rng.choice(ids)
    }

    fn wander(&mut self, name: &str) {
        self.arriving_by = None;
        if self.chance(0.12) {
            let title = self.label("error_title");
            self.open_page(&title);
            self.stage.view.status = 404;
        } else {
            self.open_any_page(name);
        }
    }
}
