//! One browser step as jev-ultrafast would ask it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::offer::{controls, label};
use super::{Format, Offer, cut, offers};
use crate::diff::Diff;
use crate::systemone::{Question, Request};
use crate::{Action, Element, Operation, Snapshot, State};

/// The name of the question that picks the operation.
pub const OPERATION: &str = "operation";
const HISTORY_LENGTH: usize = 10;

/// The name of the question that picks this operation's target.
pub fn target_question(operation: Operation) -> String {
    format!("{}_target", operation.as_str().to_lowercase())
}

/// Whether it was written with the default, empty [`Rules`], by a client that does not know the checkpoint.
pub fn lacks_rules(request: &Request) -> bool {
    request.questions.values().any(|question| question.instructions().get("rules").is_some_and(Value::is_null))
}

/// The fixed wording that a checkpoint was trained with.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    operation: Value,
    target: Value,
    descriptions: IndexMap<String, Value>,
}

impl Rules {
    /// Takes the wording from a recorded step that has an operation question and a click question.
    pub fn from_sample(sample: &Request) -> Option<Self> {
        let Question::Choice { instructions, criteria } = sample.questions.get(OPERATION)? else { return None };
        let click = sample.questions.get(&target_question(Operation::Click))?;
        Some(Self {
            operation: instructions.get("rules")?.clone(),
            target: click.instructions().get("rules")?.clone(),
            descriptions: criteria.clone(),
        })
    }

    /// Puts this wording into a step that [`lacks_rules`].
    pub fn fill_in(&self, request: &mut Request) {
        for (name, question) in &mut request.questions {
            let Question::Choice { instructions, criteria } = question else { continue };
            let Some(rules @ Value::Null) = instructions.get_mut("rules") else { continue };
            rules.clone_from(if name == OPERATION { &self.operation } else { &self.target });
            for operation in Operation::ALL.into_iter().filter(|_| name == OPERATION) {
                criteria.entry(operation.to_string()).and_modify(|text| *text = self.describe(operation).into());
            }
        }
    }

    /// A recorded step describes only the operations that its page offered.
    fn describe(&self, operation: Operation) -> &str {
        self.descriptions.get(operation.as_str()).and_then(Value::as_str).unwrap_or(match operation {
            Operation::Select => "Select an observed dropdown value.",
            Operation::ScrollUp => "Scroll up",
            Operation::ScrollDown => "Scroll down",
            Operation::PressEnter => "Press Enter in the focused text field (submit it)",
            _ => operation.as_str(),
        })
    }
}

/// An entry of the state's `recent_actions`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PastAction {
    /// The target's label, or the description of an operation without one.
    pub action: String,
    pub kind: String,
    pub text: Option<String>,
    pub page_changed: Option<bool>,
}

impl PastAction {
    pub fn new(before: &Snapshot, action: &Action, after: &Snapshot, rules: &Rules) -> Self {
        let operation = action.operation;
        let element = action.target.and_then(|id| before.element(id)).filter(|_| operation != Operation::PressEnter);
        Self {
            action: element.map_or_else(|| rules.describe(operation).into(), |element| label(element, action)),
            kind: kind(operation).into(),
            text: action.text.clone().filter(|_| operation.types()),
            page_changed: Some(!Diff::between(before, after).is_empty()),
        }
    }

    pub fn operation(&self) -> Option<Operation> {
        match self.kind.as_str() {
            "scroll" if self.action == Rules::default().describe(Operation::ScrollUp) => Some(Operation::ScrollUp),
            "scroll" => Some(Operation::ScrollDown),
            other => Operation::ALL.into_iter().find(|&operation| kind(operation) == other),
        }
    }
}

fn kind(operation: Operation) -> &'static str {
    match operation {
        Operation::Click | Operation::DoubleClick | Operation::Hover | Operation::Back => "click",
        Operation::TypeText | Operation::AppendText => "fill",
        Operation::Select => "select",
        Operation::PressEnter => "key",
        Operation::ScrollTo | Operation::ScrollUp | Operation::ScrollDown => "scroll",
        Operation::Wait | Operation::Done | Operation::Blocked => "wait",
    }
}

pub struct Step {
    /// The operation question, then a target question for each operation that has targets.
    pub request: Request,
    /// For each option of the operation question, the actions behind it: one for each option of its target
    /// question, or a single one where it has none.
    pub actions: IndexMap<Operation, Vec<Action>>,
}

/// `enter` says whether the checkpoint was trained with PRESS_ENTER.
pub fn step(goal: &str, snapshot: &Snapshot, history: &[PastAction], rules: &Rules, enter: bool) -> Step {
    let offers = offers(snapshot);
    let mut actions: IndexMap<Operation, Vec<Action>> = IndexMap::new();
    let mut targets: IndexMap<Operation, IndexMap<String, Value>> = IndexMap::new();
    for Offer { action, target } in &offers {
        actions.entry(action.operation).or_default().push(action.clone());
        targets.entry(action.operation).or_default().insert(target.index.clone(), target.to_object());
    }
    let filled = |field: &&Element| field.is(State::FOCUSED) && field.is_typeable() && !field.value.trim().is_empty();
    let untargeted = [
        snapshot.viewport.can_scroll_down.then(|| Action::new(Operation::ScrollDown)),
        snapshot.viewport.can_scroll_up.then(|| Action::new(Operation::ScrollUp)),
        snapshot.elements.iter().find(filled).filter(|_| enter).map(|e| Action::on(Operation::PressEnter, e.id)),
        Some(Action::new(Operation::Wait)),
        Some(Action::new(Operation::Done)),
        Some(Action::new(Operation::Blocked)),
    ];
    actions.extend(untargeted.into_iter().flatten().map(|action| (action.operation, vec![action])));

    let which_operation = Question::Choice {
        instructions: json!({"goal": goal, "rules": rules.operation}),
        criteria: actions.keys().map(|&operation| (operation.to_string(), rules.describe(operation).into())).collect(),
    };
    let which_targets = targets.into_iter().map(|(operation, criteria)| {
        let instructions = json!({"goal": goal, "operation": operation, "rules": rules.target});
        (target_question(operation), Question::Choice { instructions, criteria })
    });
    let text = cut(&snapshot.text, Format::Jev.page_text_chars());
    let state = json!({
        "page": {"url": snapshot.url, "title": snapshot.title, "text": text},
        "elements": elements(snapshot, &offers),
        "recent_actions": history[history.len().saturating_sub(HISTORY_LENGTH)..],
    });
    let questions = [(OPERATION.into(), which_operation)].into_iter().chain(which_targets);
    Step { request: Request::new(state, questions), actions }
}

fn elements(snapshot: &Snapshot, offers: &[Offer]) -> Vec<Value> {
    let rows = controls(snapshot).filter_map(|(element, target)| {
        let own: Vec<&Offer> = offers.iter().filter(|offer| offer.action.target == Some(element.id)).collect();
        let mut operations: Vec<Operation> = own.iter().map(|offer| offer.action.operation).collect();
        operations.dedup();
        let selects = *operations.first()? == Operation::Select;
        let mut row = target.to_element();
        row.insert("operations".into(), json!(operations));
        if selects {
            let option = |o: &&Offer| json!({"index": o.target.index, "label": o.target.label, "value": o.action.text});
            row.insert("options".into(), own.iter().map(option).collect());
        }
        Some(row.into())
    });
    rows.collect()
}
