//! Wrong steps that the expert is made to take, so that the model learns the way back and does not call them done.

use katai_core::{Action, Operation, Region, Role, State};

use super::Sim;
use super::acting::{click, enter, typing};
use super::stage::{Id, Item};

impl Sim<'_> {
    /// With this probability, takes a wrong step instead of one of `right`, and then returns to where it was.
    pub fn stray(&mut self, right: &[Action], probability: f32) {
        let is_open =
            |action: &Action| action.target.is_some_and(|id| self.stage.item(id).element.region != Region::Popup);
        if self.stage.view.modal || !right.iter().all(is_open) || self.rng.f32() >= probability {
            return;
        }
        let Some(wrong) = self.tempting(right) else { return };
        let (origin, element) = (self.stage.bookmark(), self.stage.item(wrong).element.clone());
        if element.is_typeable() {
            let Some(text) = right.iter().find_map(|action| action.text.as_ref().filter(|_| action.operation.types()))
            else {
                return;
            };
            self.stage.step(right.to_vec(), typing(wrong, text));
            self.stage.set_value(wrong, text);
            if self.chance(0.5) {
                self.stage.step(right.to_vec(), enter(wrong));
            }
            return;
        }
        self.stage.step(right.to_vec(), click(wrong));
        if element.is(State::COLLAPSED) {
            self.expand(wrong);
        } else if element.role == Role::Link && self.chance(0.8) {
            self.wander(&element.name);
            let in_menus = |action: &&Action| {
                action.target.is_some_and(|id| self.stage.is_sitewide(id) && action.operation == Operation::Click)
            };
            let back = Action::new(Operation::Back);
            self.stage.step(right.iter().filter(in_menus).cloned().chain([back.clone()]).collect(), back);
            self.stage.return_from_detour(origin);
        }
    }

    /// Another control of the page, most often one that shares a word with the goal.
    fn tempting(&mut self, right: &[Action]) -> Option<Id> {
        let names: Vec<&str> =
            right.iter().filter_map(|action| Some(self.stage.item(action.target?).element.name.as_str())).collect();
        let goal = self.clauses.join(" ").to_lowercase();
        let is_wrong = |(id, item): &(Id, &Item)| {
            let harmless = item.element.role == Role::Link
                || item.element.is(State::COLLAPSED)
                || (item.element.is_typeable() && self.stage.is_sitewide(*id));
            harmless && !names.contains(&item.element.name.as_str())
        };
        let wrong: Vec<(Id, &Item)> = self.stage.present().into_iter().filter(is_wrong).collect();
        let echoes = |(_, item): &&(Id, &Item)| {
            item.element.is_typeable()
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
