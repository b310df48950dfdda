//! The expert's moves, the mistakes that it is made to recover from, and the obstacles that sites put in its way.

use katai_core::{Action, Notice, NoticeKind, Operation, Region, Role, State};

use super::Sim;
use super::stage::{Id, Item};

pub fn click(id: Id) -> Action {
    Action::on(Operation::Click, id)
}

pub fn enter(id: Id) -> Action {
    Action::on(Operation::PressEnter, id)
}

pub fn typing(id: Id, text: &str) -> Action {
    Action::on(Operation::TypeText, id).with_text(text)
}

pub fn select(id: Id, option: &str) -> Action {
    Action::on(Operation::Select, id).with_text(option)
}

impl Sim<'_> {
    pub fn take(&mut self, action: Action) {
        self.take_any(vec![action]);
    }

    /// Takes any one of several right actions, and tells which.
    pub fn take_any(&mut self, right: Vec<Action>) -> Action {
        self.stray(&right, 0.035);
        let taken = self.pick(&right).clone();
        self.stage.step(right, taken.clone());
        taken
    }

    /// Takes the pending actions in any order, mostly the given one, and calls `then` with the index of each.
    pub fn take_all(&mut self, actions: &[Action], mut then: impl FnMut(&mut Self, usize)) {
        let mut pending: Vec<usize> = (0..actions.len()).collect();
        while !pending.is_empty() {
            let next = if self.chance(0.7) { 0 } else { self.rng.usize(..pending.len()) };
            self.stage
                .step(pending.iter().map(|&index| actions[index].clone()).collect(), actions[pending[next]].clone());
            then(self, pending.remove(next));
        }
    }

    pub fn type_into(&mut self, field: Id, text: &str) {
        self.take(typing(field, text));
        self.stage.set_value(field, text);
    }

    pub fn flip(&mut self, toggle: Id) {
        let checked = self.stage.item(toggle).element.is(State::CHECKED);
        self.stage.set(toggle, State::CHECKED, !checked);
    }

    /// Clicks one of `links`. The caller opens the next page.
    pub fn follow(&mut self, links: &[Id]) -> Id {
        let right: Vec<Action> = links.iter().copied().map(click).collect();
        self.stray(&right, 0.05);
        self.take_any(right).target.unwrap_or(links[0])
    }

    pub fn notify(&mut self, kind: NoticeKind, text: String) {
        self.stage.view.notices = vec![Notice { kind, text }];
    }

    /// Most sites say that something worked, and not all of those mark it as a success.
    pub fn acknowledge(&mut self, text: String) {
        match self.weighted(&[4, 3, 3]) {
            0 => self.notify(NoticeKind::Success, text),
            1 => self.notify(NoticeKind::Info, text),
            _ => self.stage.view.notices.clear(),
        }
    }

    pub fn wait_sometimes(&mut self, probability: f32) {
        if self.chance(probability) {
            self.stage.view.busy = true;
            if self.chance(0.5) {
                let text = self.label("loading");
                self.notify(NoticeKind::Info, text);
            }
            self.take(Action::new(Operation::Wait));
            self.stage.view.busy = false;
            self.stage.view.notices.clear();
        }
    }

    pub fn give_up(&mut self) {
        self.ending = Some(Action::new(Operation::Blocked));
    }

    /// Opens a dialog of buttons, presses the first and closes it.
    pub fn answer_dialog(&mut self, title: &str, buttons: Vec<String>, modal: bool) {
        let mut order: Vec<usize> = (0..buttons.len()).collect();
        self.rng.shuffle(&mut order);
        let region = if modal && self.chance(0.15) { Region::Popup } else { Region::Dialog };
        let item = |role, name: &str| Item::new(role, name).region(region).section(title);
        let mut ids = vec![self.stage.reveal(item(Role::Heading, title))];
        ids.extend(order.iter().map(|&index| self.stage.reveal(item(Role::Button, &buttons[index]))));
        self.stage.view.modal = modal;
        self.take(click(ids[1 + order.iter().position(|&index| index == 0).unwrap_or_default()]));
        self.stage.view.modal = false;
        self.stage.hide(ids);
    }

    /// Says yes to "Are you sure?", in a dialog or on a page of its own.
    pub fn confirm(&mut self, verb: &str, subject: &str) {
        let yes = if self.chance(0.45) { verb.to_owned() } else { self.label("confirm_yes") };
        let (no, mut title) = (self.label("confirm_no"), self.label("confirm_title"));
        if self.chance(0.4) {
            title = format!("{verb} {subject}").trim().to_owned();
        }
        if self.chance(0.55) {
            let modal = self.chance(0.85);
            return self.answer_dialog(&title, vec![yes, no], modal);
        }
        if self.chance(0.3) {
            title.clone_from(&self.site.name);
        }
        self.open_page(&title);
        if !subject.is_empty() && self.chance(0.6) {
            let link = self.link(subject);
            self.stage.add(link);
        }
        let form = self.stage.new_form(false);
        let button = self.stage.add(Item::new(Role::Button, yes).form(form).state(State::SUBMITS));
        let cancel = self.link_or_button(&no).form(form);
        self.stage.add(cancel);
        self.take(click(button));
    }

    /// A cookie wall is declined and an offer is closed. A banner that covers nothing is left alone.
    pub fn meet_obstacle(&mut self) {
        let kind = self.weighted(&[91, 3, 2, 4]);
        let keys: &[&str] = match kind {
            0 => return,
            2 => &["promo_title", "dismiss", "promo_accept"],
            _ => &["cookie_title", "cookie_decline", "cookie_accept", "cookie_settings"],
        };
        let mut labels: Vec<String> = keys.iter().map(|key| self.label(key)).collect();
        let title = labels.remove(0);
        if kind < 3 {
            return self.answer_dialog(&title, labels, true);
        }
        let region = *self.pick(&[Region::Footer, Region::Dialog]);
        for label in labels {
            self.stage.add_to(None, Item::new(Role::Button, label).region(region).section(&title));
        }
    }
}
