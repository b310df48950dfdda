//! Finding a target that is no longer where or what it was, and keeping what was learnt.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use katai_agent::Error as AgentError;
use katai_core::{Action, Element, Operation, Ref, Snapshot, State};
use schemars::JsonSchema;
use serde::Serialize;

use super::Run;
use crate::address::{is_number, loosen};
use crate::arguments::Arguments;
use crate::find::Search;
use crate::format::{Deed, Step, Target};
use crate::sight::sight;
use crate::template::{Part, Style, Template, mentions};

/// The model's choice needs this probability, and this share of all that could be the target.
const LEAST_PROBABILITY: f32 = 0.3;
const LEAST_SHARE: f32 = 0.7;

/// How a target was found that its name did not find.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Means {
    /// It alone leads to the same address.
    Link,
    /// It alone has the same field name, placeholder or tooltip.
    Hint,
    /// It is the only one of its kind in the same row or form, as it was.
    Place,
    /// It was in a closed menu or tab, which was opened first.
    Menu,
    /// The model chose it. That is a guess, so whatever is sent after it waits for a person.
    Model,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Repair {
    /// Counted from 1.
    pub step: usize,
    pub was: String,
    pub now: String,
    pub by: Means,
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { step, was, now, by } = self;
        let why = match by {
            Means::Link => "which leads to the same address",
            Means::Hint => "which has the same field name or tooltip",
            Means::Place => "which is the only one of its kind there",
            Means::Menu => return write!(f, "step {step}: {was} is now behind {now}"),
            Means::Model => "by the model's choice",
        };
        write!(f, "step {step}: {was} is now {now}, {why}")
    }
}

/// The step that opens the one closed menu, tab or disclosure that holds the target.
pub(super) fn opener(page: &Snapshot, target: &Target, arguments: &Arguments) -> Option<Action> {
    let name = target.name.fill(arguments);
    let mut openers = page.elements.iter().filter(|element| mentions(&element.conceals, &name));
    let opener = openers.next().filter(|_| openers.next().is_none())?;
    let only_hovers = opener.is(State::HOVERABLE) && !opener.href.is_empty() && !opener.is(State::COLLAPSED);
    let action = Action::on(if only_hovers { Operation::Hover } else { Operation::Click }, opener.id);
    (!katai_agent::commits(page, &action)).then_some(action)
}

/// The model's choice for a target, with its probability. It has no say in what sends, in which record a value means,
/// or in where a secret goes.
pub(super) async fn guess(run: &Run, step: &Step, page: &Arc<Snapshot>) -> Result<Option<(Ref, f32)>, AgentError> {
    let (Some(engine), Some(target)) = (&run.engine, &step.target) else { return Ok(None) };
    let search = Search::new(page, step, target, &run.arguments);
    let names_a_record = target.parameters().next().is_some() || !target.row.is_empty();
    if step.sends || names_a_record || search.types_a_secret() || !search.is_on_its_page() {
        return Ok(None);
    }
    let (mut episode, seen) = (engine.begin(&goal(step, target, &run.arguments)), page.clone());
    let decided = tokio::task::spawn_blocking(move || episode.decide(&seen)).await;
    let decision =
        decided.map_err(|panic| AgentError::Model(panic.into()))?.map_err(|it| AgentError::Model(it.into()))?;
    let others =
        run.workflow.steps.iter().filter_map(|it| Some(Search::new(page, it, it.target.as_ref()?, &run.arguments)));
    let others: Vec<_> = others.collect();
    let is_free = |element: &&Element| {
        let is_taken = others.iter().any(|other| other.suits(element) && other.is_named(element));
        search.suits(element) && !search.commits(element) && !is_taken
    };
    let mut weights = HashMap::<Ref, f32>::new();
    for choice in &decision.choices {
        if let Some(element) = choice.action.target.and_then(|id| page.element(id)).filter(is_free) {
            *weights.entry(element.id).or_default() += choice.probability;
        }
    }
    let least = LEAST_PROBABILITY.max(LEAST_SHARE * weights.values().sum::<f32>());
    Ok(weights.into_iter().find(|(_, weight)| *weight >= least))
}

fn goal(step: &Step, target: &Target, arguments: &Arguments) -> String {
    const LONGEST_VALUE: usize = 60;
    let name = if target.name.is_empty() { &target.hint } else { &target.name }.fill(arguments);
    let value = step.value.as_ref().map(|value| value.fill(arguments)).unwrap_or_default();
    let value = katai_page::text::tidy(&value, LONGEST_VALUE).replace('"', "");
    match step.deed {
        deed if deed.fills() => format!("Set {name} to \"{value}\""),
        Deed::Check => format!("Turn on {name}"),
        Deed::Uncheck => format!("Turn off {name}"),
        _ if target.link.is_empty() => format!("Click {name}"),
        _ => format!("Go to {name}"),
    }
}

/// `target` in the page's new words. Whatever holds a parameter goes on holding it.
pub(super) fn renewed(target: &Target, page: &Snapshot, element: &Element, arguments: &Arguments) -> Target {
    let now = sight(page, element).target;
    let general = |text: &Template, style| {
        let values = arguments.iter().filter(|(name, _)| target.parameters().any(|own| own == *name));
        values.fold(text.clone(), |text, (name, value)| text.replace(value, &Part::Parameter(name.into()), style))
    };
    let words = |then: &Template, now: &Template| {
        let now = general(now, Style::Name);
        if now.parameters().eq(then.parameters()) { now } else { then.clone() }
    };
    let context = |then: &Template, now: &Template| {
        if then.is_empty() || now.is_empty() || then.parameters().next().is_some() {
            then.clone()
        } else {
            words(then, now)
        }
    };
    let address = |then: &Template, now: &Template| match then.pattern(arguments, Style::Address).matches(&now.text()) {
        true => then.clone(),
        false => loosen(&general(now, Style::Address), is_number),
    };
    Target {
        role: now.role,
        region: now.region,
        name: words(&target.name, &now.name),
        hint: words(&target.hint, &now.hint),
        row: context(&target.row, &now.row),
        section: context(&target.section, &now.section),
        link: address(&target.link, &now.link),
        form: address(&target.form, &now.form),
        ..target.clone()
    }
}
