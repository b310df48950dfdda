//! Catches loops, and finds the way out of them.
//!
//! A move is an action taken from one state of the page. Once a move has led nowhere it is closed, and the next best
//! choice is taken in its place. An action that reaches a new state each time is never the same move twice.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use katai_browser::{Challenge, Obstacle};
use katai_core::policy::is_consequential;
use katai_core::{Action, Choice, Decision, Element, InputKind, Operation, Role, Snapshot, State};
use serde::Serialize;

use crate::ending::Ending;
use crate::event::{label, target};
use crate::truth::Doubt;

/// A stand-in needs this probability, and this share of what the closed moves have left.
const LEAST_PROBABILITY: f32 = 0.01;
const LEAST_SHARE: f32 = 0.2;
/// A stand-in that sends, deletes or pays needs this probability.
const LEAST_TO_COMMIT: f32 = 0.3;
/// Below this, an optional field for which the goal has no value is passed over.
const SURE_OF_FIELD: f32 = 0.6;
/// An ending that is less likely than this gives way to a harmless step, if that has [`LEAST_TO_GO_ON`].
pub const SURE_OF_DONE: f32 = 0.5;
const SURE_OF_BLOCKED: f32 = 0.8;
/// Going back marks the way as a dead end, so it too must be more than a guess.
const SURE_OF_BACK: f32 = 0.7;
const LEAST_TO_GO_ON: f32 = 0.1;
/// A closed menu goes before a link if it has this share of the link's probability.
const MENU_SHARE: f32 = 0.5;
/// A menu may be opened a second time from the same state, to take another of its entries.
const TRIES: u32 = 2;
const BUSY_WAITS: u32 = 10;
const OBSTACLES_IN_A_ROW: u32 = 8;
const REJECTED_CLAIMS: u32 = 3;

/// Why a move is closed.
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Loop {
    #[error("{0} changed nothing")]
    NoChange(String),
    #[error("{0} only leads round in a circle")]
    Circle(String),
    #[error("waiting changed nothing")]
    Waiting,
    #[error("{step} could not be done: {obstacle}")]
    Obstructed { step: String, obstacle: String },
}

#[derive(Default)]
pub struct Guard {
    /// An LLM can write a value that the goal does not give.
    has_writer: bool,
    visited: HashSet<u64>,
    tries: HashMap<u64, u32>,
    closed: HashMap<u64, Loop>,
    /// The states in which a claim of DONE was rejected.
    doubted: HashMap<u64, Doubt>,
    rejected_claims: u32,
    obstacles_in_a_row: u32,
}

impl Guard {
    pub fn new(has_writer: bool) -> Self {
        Self { has_writer, ..Self::default() }
    }

    /// The best choice that is still open, and the loop that closed a better one.
    pub fn choose<'a>(&self, page: &Snapshot, decision: &'a Decision) -> Result<(&'a Choice, Option<Loop>), Ending> {
        let state = state_of(page);
        let doubt = self.doubted.get(&state);
        let closed = |choice: &Choice| self.closed.get(&move_of(state, page, &choice.action));
        let is_open = |choice: &&Choice| self.is_open(state, page, choice);
        let best = decision.choices.first().ok_or(Ending::GaveUp)?;
        if is_open(&best) {
            let is_worth_a_try = |choice: &&Choice| {
                choice.probability >= LEAST_TO_GO_ON
                    && !choice.action.operation.ends_run()
                    && choice.action != best.action
                    && !commits(page, &choice.action)
            };
            let hesitates = match best.action.operation {
                Operation::Done => best.probability < SURE_OF_DONE,
                Operation::Blocked => best.probability < SURE_OF_BLOCKED,
                Operation::Back => best.probability < SURE_OF_BACK,
                _ => false,
            };
            let instead = decision.choices.iter().filter(is_open).find(is_worth_a_try).filter(|_| hesitates);
            let menu = || decision.choices.iter().filter(is_open).find(|menu| is_worth_a_look(page, menu, best));
            return Ok((instead.or_else(menu).unwrap_or(best), None));
        }
        let open: Vec<_> = decision.choices.iter().filter(is_open).collect();
        let left: f32 = open.iter().map(|choice| choice.probability).sum();
        let plausible = |choice: &&Choice| {
            let least = if commits(page, &choice.action) { LEAST_TO_COMMIT } else { LEAST_PROBABILITY };
            !choice.action.operation.ends_run() && choice.probability >= least.max(LEAST_SHARE * left)
        };
        match (open.into_iter().find(plausible), doubt, closed(best)) {
            (Some(choice), _, why) => Ok((choice, why.cloned())),
            (None, Some(doubt), _) => Err(Ending::Unconfirmed(doubt.clone())),
            (None, None, None) if self.is_needless(page, best) => Ok((best, None)),
            (None, None, why) => Err(why.cloned().map_or(Ending::GaveUp, Ending::Looping)),
        }
    }

    /// The likeliest choices, each with whether it is still open.
    pub fn standing<'a>(&self, page: &Snapshot, decision: &'a Decision, count: usize) -> Vec<(&'a Choice, bool)> {
        let state = state_of(page);
        decision.choices.iter().take(count).map(|choice| (choice, self.is_open(state, page, choice))).collect()
    }

    pub fn acted(&mut self, before: &Snapshot, action: &Action, after: &Snapshot) {
        let (from, to) = (state_of(before), state_of(after));
        let taken = move_of(from, before, action);
        let tries = self.try_once(taken);
        self.obstacles_in_a_row = 0;
        self.visited.insert(from);
        let returned = !self.visited.insert(to);
        let why = match action.operation {
            Operation::Wait => (tries >= if after.busy { BUSY_WAITS } else { TRIES }).then_some(Loop::Waiting),
            _ if from == to => Some(Loop::NoChange(describe(before, action))),
            // Going back is meant to return: what led astray is the move that keeps needing it.
            Operation::Back if tries <= TRIES => None,
            _ => {
                (returned || tries >= TRIES || commits(before, action)).then(|| Loop::Circle(describe(before, action)))
            }
        };
        self.closed.extend(why.map(|why| (taken, why)));
    }

    /// An obstacle that may pass, such as a stale page or a fading overlay, closes the move only the second time.
    pub fn stopped(&mut self, page: &Snapshot, action: &Action, obstacle: &Obstacle) -> Result<(), Ending> {
        let taken = move_of(state_of(page), page, action);
        if self.try_once(taken) >= TRIES || !matches!(obstacle, Obstacle::Stale | Obstacle::Covered { .. }) {
            self.closed
                .insert(taken, Loop::Obstructed { step: describe(page, action), obstacle: obstacle.to_string() });
        }
        self.obstacles_in_a_row += 1;
        if self.obstacles_in_a_row < OBSTACLES_IN_A_ROW {
            Ok(())
        } else {
            Err(Ending::Obstructed(obstacle.clone().into()))
        }
    }

    pub fn doubted(&mut self, page: &Snapshot, doubt: &Doubt) -> Result<(), Ending> {
        self.doubted.insert(state_of(page), doubt.clone());
        self.rejected_claims += 1;
        if self.rejected_claims <= REJECTED_CLAIMS { Ok(()) } else { Err(Ending::Unconfirmed(doubt.clone())) }
    }

    fn is_open(&self, state: u64, page: &Snapshot, choice: &Choice) -> bool {
        let is_rejected = choice.action.operation == Operation::Done && self.doubted.contains_key(&state);
        !(is_rejected
            || self.closed.contains_key(&move_of(state, page, &choice.action))
            || self.is_needless(page, choice))
    }

    fn is_needless(&self, page: &Snapshot, choice: &Choice) -> bool {
        let is_optional = |field: &Element| {
            !field.state.intersects(State::REQUIRED | State::INVALID) && Challenge::of(field).is_none()
        };
        let is_blank = choice.action.operation.types() && choice.action.text.is_none() && !self.has_writer;
        is_blank && choice.probability < SURE_OF_FIELD && target(page, &choice.action).is_some_and(is_optional)
    }

    fn try_once(&mut self, taken: u64) -> u32 {
        *self.tries.entry(taken).and_modify(|tries| *tries += 1).or_insert(1)
    }
}

/// A look in a menu loses nothing, whereas a wrong link leaves the page.
fn is_worth_a_look(page: &Snapshot, menu: &Choice, link: &Choice) -> bool {
    let clicked =
        |choice: &Choice| target(page, &choice.action).filter(|_| choice.action.operation == Operation::Click);
    menu.probability >= MENU_SHARE * link.probability
        && clicked(link).is_some_and(|link| link.destination().is_some() && !link.is(State::COLLAPSED))
        && clicked(menu).is_some_and(|menu| menu.is(State::COLLAPSED) && menu.destination().is_none())
}

/// Whether the action sends, deletes or pays.
pub fn commits(page: &Snapshot, action: &Action) -> bool {
    let focused = || page.elements.iter().find(|element| element.is(State::FOCUSED));
    let Some(element) = target(page, action).or_else(focused) else { return false };
    let is_search_box = element.role == Role::Searchbox || element.name.to_lowercase().starts_with("search");
    let searches = page.form_of(element).map_or(is_search_box, |form| form.searches);
    match action.operation {
        Operation::Click | Operation::DoubleClick => {
            is_consequential(element) || element.is(State::SUBMITS) && !searches
        }
        Operation::PressEnter => !searches,
        operation => operation.types() && element.input == InputKind::File,
    }
}

fn describe(page: &Snapshot, action: &Action) -> String {
    label(page, action).map_or_else(|| action.operation.to_string(), |label| format!("{} on {label}", action.operation))
}

/// Refs change with every reload, the focus with every click and a clock by itself, so none of them is state.
fn state_of(page: &Snapshot) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&page.url, &page.title).hash(&mut hasher);
    page.text.lines().filter(|line| !shows_a_clock(line)).for_each(|line| line.hash(&mut hasher));
    for element in &page.elements {
        (element.role, &element.name, &element.value, element.state - State::FOCUSED).hash(&mut hasher);
    }
    hasher.finish()
}

fn shows_a_clock(line: &str) -> bool {
    line.as_bytes().windows(6).any(|bytes| matches!(bytes, [b':', b'0'..=b'5', _, b':', b'0'..=b'5', _]))
}

/// Within one state, an element is known by its place.
fn move_of(state: u64, page: &Snapshot, action: &Action) -> u64 {
    let place = action.target.and_then(|id| page.elements.iter().position(|element| element.id == id));
    // A stretch of pictures reads the same at every scroll position.
    let scrolls = matches!(action.operation, Operation::ScrollUp | Operation::ScrollDown);
    let height = |element: &Element| element.rect.y as i64;
    let position = scrolls.then(|| page.elements.iter().map(height).sum::<i64>());
    let mut hasher = DefaultHasher::new();
    (state, action.operation, place, &action.text, position).hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests;
