//! Turns an episode into what the model reads and what it should answer, through the product's own briefer.

use std::ops::RangeInclusive;
use std::sync::Arc;

use katai_brief::{Brief, Briefer, Lexicon, is_search_field};
use katai_core::{Action, Element, Operation, Role, State};

use crate::episode::{Episode, Turn, is_same};
use crate::shard::ROW_MULTIPLE;

pub struct Example {
    pub brief: Brief,
    /// For each offer, whether it is right.
    pub right: Vec<bool>,
    /// For some fields' rows, the words to type there, or `None` when the goal has no value for it.
    pub values: Vec<(usize, Option<RangeInclusive<usize>>)>,
}

/// An example for each turn, and one for a dead end where `is_stuck` says. Nothing if the goal cannot be read.
pub fn examples(
    episode: &Episode,
    lexicon: &Arc<Lexicon>,
    limit: usize,
    mut is_stuck: impl FnMut() -> bool,
) -> Option<Vec<Example>> {
    let mut briefer = Briefer::new(&episode.goal, lexicon.clone()).ok()?;
    let mut examples = Vec::new();
    for (index, turn) in episode.turns.iter().enumerate() {
        if let Some(previous) = index.checked_sub(1).map(|index| &episode.turns[index]) {
            briefer.record(&previous.snapshot, &previous.taken, &turn.snapshot);
        }
        for (link, glimpse) in turn.glimpses.iter().filter_map(|(id, it)| Some((turn.snapshot.element(*id)?, it))) {
            if briefer.could_glimpse(&turn.snapshot, link) {
                briefer.glimpse(&turn.snapshot, link, glimpse);
            }
        }
        examples.push(example(&mut briefer, turn, limit));
        if let Some(stuck) = (index > 0 && is_stuck()).then(|| dead_end(turn)).flatten() {
            examples.push(example(&mut briefer, &stuck, limit));
        }
    }
    Some(examples)
}

fn example(briefer: &mut Briefer, turn: &Turn, limit: usize) -> Example {
    let mut brief = briefer.brief(&turn.snapshot, limit, None);
    // Rows that would be padding may as well be elements.
    let spare = brief.rows.len().next_multiple_of(ROW_MULTIPLE) - brief.rows.len();
    if spare > 0 && turn.snapshot.elements.len() > limit {
        brief = briefer.brief(&turn.snapshot, limit + spare, None);
    }
    let answers = |offer: &Action, right: &Action| match offer.operation.types() {
        true => offer.operation == right.operation && offer.target == right.target,
        false => is_same(&turn.snapshot, offer, right),
    };
    let mut values = Vec::new();
    for offer in brief.offers.iter().filter(|offer| offer.action.operation == Operation::TypeText) {
        match turn.right.iter().find(|right| right.operation.types() && right.target == offer.action.target) {
            Some(Action { text: Some(text), .. }) => {
                values.extend(briefer.locate(text).map(|words| (offer.row, Some(words))))
            }
            _ if offer.action.target.is_some_and(|field| turn.valueless.contains(&field)) => {
                values.push((offer.row, None))
            }
            _ => {}
        }
    }
    let right = brief.offers.iter().map(|offer| turn.right.iter().any(|right| answers(&offer.action, right))).collect();
    Example { brief, right, values }
}

/// The turn on a page that lacks what it needs. Without these, DONE would be the answer whenever nothing else fits.
fn dead_end(turn: &Turn) -> Option<Turn> {
    let needed: Vec<&Element> =
        turn.right.iter().map(|action| turn.snapshot.element(action.target?)).collect::<Option<_>>()?;
    let is_needed = |element: &Element| {
        needed.iter().any(|it| it.id == element.id || (!it.href.is_empty() && it.href == element.href))
    };
    if needed.iter().any(|element| element.is(State::SUBMITS))
        || turn.right.iter().any(|action| action.operation == Operation::PressEnter)
    {
        return None;
    }
    let mut snapshot = turn.snapshot.clone();
    snapshot.elements.retain(|element| !is_needed(element));
    // Looking further is as right as giving up.
    let looks = snapshot.elements.iter().filter_map(|element| match element {
        _ if is_search_field(&snapshot, element) && element.value.is_empty() && !turn.taken.operation.types() => {
            Some(Action::on(Operation::TypeText, element.id))
        }
        _ if element.is(State::COLLAPSED) && element.conceals.is_empty() || element.role == Role::Tab => {
            Some(Action::on(Operation::Click, element.id))
        }
        _ => None,
    });
    let right = looks.chain([Operation::Blocked, Operation::Back].map(Action::new)).collect();
    Some(Turn { snapshot, right, taken: turn.taken.clone(), valueless: Vec::new(), error: None, glimpses: Vec::new() })
}
