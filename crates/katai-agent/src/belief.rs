//! How likely the run is still on its way, by the model's own odds at each step so far.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use katai_core::policy::is_consequential;
use katai_core::{Action, Decision, Element, Operation, Snapshot, State};

use crate::ending::Step;
use crate::event::{name, target};
use crate::guard::{Guard, commits};

/// Below this, nothing is sent and no claim stands. It and the fading are fitted on the validation apps.
const LEAST_BELIEF: f32 = 0.3;
/// A doubt counts for less with each step after it: sure steps seldom follow a wrong turn.
const FADING: f32 = 0.7;
/// For a claim, since the model is often sure of DONE on a wrong page, and for all the steps before a grave one.
const SLOW_FADING: f32 = 0.8;
/// A choice that the guard has closed is no rival, but its passing makes a faint one only so much likelier.
const LEAST_LEFT: f32 = 0.2;
const CHOICES_WEIGHED: usize = 8;

/// A step, with the choices that it was taken from.
pub struct Odds {
    step: Step,
    taken: u64,
    choices: Vec<(u64, f32)>,
    /// It deletes, pays or the like.
    is_grave: bool,
    sends: bool,
}

impl Odds {
    pub fn new(page: &Snapshot, decision: &Decision, guard: &Guard, action: &Action, step: &Step) -> Self {
        let (open, closed): (Vec<_>, Vec<_>) =
            guard.standing(page, decision, CHOICES_WEIGHED).into_iter().partition(|(_, is_open)| *is_open);
        let left = (1.0 - closed.iter().map(|(choice, _)| choice.probability).sum::<f32>()).max(LEAST_LEFT);
        let choices = open.iter().map(|(choice, _)| (gist(page, &choice.action), choice.probability / left)).collect();
        let is_grave = action.operation == Operation::Click && target(page, action).is_some_and(is_consequential);
        Self { step: step.clone(), taken: gist(page, action), choices, is_grave, sends: commits(page, action) }
    }

    fn ends_run(&self) -> bool {
        self.step.operation.ends_run()
    }
}

/// The steps that stand: not those that were taken back, nor those before one that a person vouched for.
#[derive(Default)]
pub struct Belief(Vec<Odds>);

impl Belief {
    /// A step that a person chose or agreed to has no odds.
    pub fn took(&mut self, odds: Option<Odds>) {
        match odds {
            None => self.0.clear(),
            // Going back does not undo what was sent.
            Some(odds) if odds.step.operation == Operation::Back => drop(self.0.pop_if(|last| !last.sends)),
            Some(odds) => self.0.push(odds),
        }
    }

    /// The step most to blame, if belief would be too low after `next`.
    pub fn guess(&self, next: &Odds) -> Option<String> {
        let steps: Vec<&Odds> = self.0.iter().chain([next]).collect();
        // A choice that was only put off, such as another field of the form, was no rival.
        let support = |at: usize| -> f32 {
            let is_taken =
                |gist: u64| gist == steps[at].taken || steps[at..].iter().any(|it| it.taken == gist && !it.ends_run());
            steps[at].choices.iter().filter(|(gist, _)| is_taken(*gist)).map(|(_, probability)| probability).sum()
        };
        let fading = |at: usize| if next.is_grave || steps[at].ends_run() { SLOW_FADING } else { FADING };
        let belief = (0..steps.len()).fold(1.0, |belief: f32, at| belief.powf(fading(at)) * support(at));
        let weakest = (0..steps.len()).min_by(|&a, &b| support(a).total_cmp(&support(b)))?;
        (belief < LEAST_BELIEF).then(|| steps[weakest].step.to_string())
    }
}

/// The same for actions that come to the same: two links to one page, or Enter and a form's first button.
fn gist(page: &Snapshot, action: &Action) -> u64 {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let Some(element) = target(page, action) else { return hasher.hash_one(action.operation) };
    let submits = |other: &&Element| other.form == element.form && other.is(State::SUBMITS);
    let is_first_button = || page.elements.iter().find(submits).is_some_and(|first| first.id == element.id);
    match (action.operation, element.destination()) {
        (Operation::Click, Some(address)) => hasher.hash_one(address),
        (Operation::Click, None) if is_first_button() => hasher.hash_one((&page.url, element.form)),
        (Operation::PressEnter, _) => hasher.hash_one((&page.url, element.form)),
        (operation, _) => {
            let option = action.text.as_ref().filter(|_| operation == Operation::Select);
            hasher.hash_one((operation, element.role, name(element), page.row_of(element), option))
        }
    }
}

#[cfg(test)]
mod tests {
    use katai_core::{Choice, Ref, Role};

    use super::*;
    use crate::event::label;
    use crate::testing::{click, control, field, page, submit, typing};

    /// The first choice is the one taken.
    fn odds(choices: &[(Action, f32)]) -> Odds {
        let buttons = [(4, "Other"), (5, "Confirm")].map(|(id, name)| control(id, Role::Button, name));
        let page =
            page("", &[[field(1, "Name", ""), field(2, "Town", ""), submit(3, "Save")].as_slice(), &buttons].concat());
        let (action, confidence) = choices[0].clone();
        let step = Step {
            operation: action.operation,
            target: label(&page, &action),
            text: None,
            confidence,
            latency_ms: 0.0,
        };
        let choices = choices.iter().cloned().map(|(action, probability)| Choice { action, probability });
        Odds::new(&page, &Decision::new(choices.collect()), &Guard::default(), &action, &step)
    }

    fn after<const N: usize>(steps: [Option<Odds>; N]) -> Belief {
        let mut belief = Belief::default();
        steps.into_iter().for_each(|step| belief.took(step));
        belief
    }

    #[test]
    fn doubts_add_up_and_the_weakest_step_is_named() {
        let confirm = odds(&[(click(5), 0.45)]);
        assert_eq!(after([]).guess(&confirm), None);
        assert_eq!(after([Some(odds(&[(click(4), 0.4)]))]).guess(&confirm).unwrap(), "CLICK on Other (button)");
    }

    #[test]
    fn a_doubt_ends_with_going_back_with_a_person_or_with_sure_steps() {
        let (guess, sure) = (|| Some(odds(&[(click(4), 0.12)])), || odds(&[(click(3), 0.95)]));
        assert!(after([guess()]).guess(&sure()).is_some());
        for next in [Some(odds(&[(Action::new(Operation::Back), 0.8)])), None, Some(sure())] {
            assert_eq!(after([guess(), next]).guess(&sure()), None);
        }
    }

    #[test]
    fn a_sending_cannot_be_taken_back() {
        let belief = after([Some(odds(&[(click(3), 0.1)])), Some(odds(&[(Action::new(Operation::Back), 0.9)]))]);
        assert!(belief.guess(&odds(&[(click(5), 0.9)])).is_some());
    }

    #[test]
    fn doubts_last_longer_before_a_grave_step() {
        let guesses = after([0.3, 0.7].map(|probability| Some(odds(&[(click(4), probability)]))));
        let [saving, confirming] = [3, 5].map(|id| guesses.guess(&odds(&[(click(id), 0.8)])));
        assert!(saving.is_none() && confirming.is_some());
    }

    #[test]
    fn neither_the_order_of_fields_nor_the_way_to_send_is_a_doubt() {
        let (name, town) = (typing(1, "Ada"), typing(2, "Leeds"));
        let filled = after([Some(odds(&[(name, 0.2), (town.clone(), 0.7)])), Some(odds(&[(town, 0.9)]))]);
        let enter = Action::on(Operation::PressEnter, Ref(2));
        assert_eq!(filled.guess(&odds(&[(click(3), 0.2), (enter, 0.2)])), None);
        assert!(filled.guess(&odds(&[(click(3), 0.2), (click(5), 0.2)])).is_some());
    }
}
