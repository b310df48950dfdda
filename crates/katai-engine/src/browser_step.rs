//! A System One browser step as the built-in model needs it: a page and a history going in, whole actions coming out.

use indexmap::IndexMap;
use katai_core::laya::{OPERATION, PastAction, Target, target_question};
use katai_core::systemone::{Answer, Question, Request};
use katai_core::{Action, Decision, Element, InputKind, Operation, Ref, Role, Snapshot, State};
use serde::Deserialize;
use serde_json::Value;

use crate::{Error, Result};

/// Typing comes first, because a field's own label is in its typing target and not in its "Open …" click target.
const TARGETED: [Operation; 3] = [Operation::TypeText, Operation::Select, Operation::Click];
const HISTORY_LENGTH: usize = 10;
/// Keeps a question that the model gave no weight at all an even split, with no confidence.
const FLOOR: f64 = 1e-12;

pub struct BrowserStep {
    pub goal: String,
    pub snapshot: Snapshot,
    /// Each past action, with what can be told of the page before it.
    pub history: Vec<(Snapshot, Action)>,
    /// For each question, what each option stands for. An option of the operation question has no target.
    meanings: IndexMap<String, Vec<Action>>,
}

fn refuse<T>(reason: String) -> Result<T> {
    Err(Error::NotABrowserStep(reason))
}

impl BrowserStep {
    pub fn read(request: &Request) -> Result<Self> {
        for (name, question) in &request.questions {
            let known = name == OPERATION || TARGETED.iter().any(|&operation| *name == target_question(operation));
            if !known || !matches!(question, Question::Choice { .. }) {
                return refuse(format!("question {name:?} is not a choice of operation or target"));
            }
        }
        let goal = request.questions.values().find_map(|question| question.instructions()["goal"].as_str());
        let (Some(goal), page @ Value::Object(_)) = (goal, &request.state["page"]) else {
            return refuse("this request lacks `state.page` or a `goal` in its instructions".into());
        };

        let mut controls = Controls::default();
        request.state["elements"].as_array().into_iter().flatten().for_each(|row| controls.add_row(row));
        let mut meanings = IndexMap::new();
        for operation in TARGETED {
            let name = target_question(operation);
            let Some(Question::Choice { criteria, .. }) = request.questions.get(&name) else { continue };
            let actions = criteria.iter().map(|(key, description)| match Target::read(description) {
                Some(target) => Ok(controls.add(key, &target, operation)),
                None => refuse(format!("option {key:?} of {name:?} does not describe an element")),
            });
            let actions = actions.collect::<Result<_>>()?;
            meanings.insert(name, actions);
        }
        let [url, title, text] = ["url", "title", "text"].map(|key| page[key].as_str().unwrap_or_default().into());
        let mut snapshot = Snapshot { url, title, text, elements: controls.in_page_order(), ..Snapshot::default() };
        // Clients give no addresses, but a link that bears the page's title leads back to it.
        for link in snapshot.elements.iter_mut().filter(|it| it.role == Role::Link && it.name == snapshot.title) {
            link.href.clone_from(&snapshot.url);
        }
        if let Some(Question::Choice { criteria, .. }) = request.questions.get(OPERATION) {
            let actions = criteria.keys().map(|key| match Operation::ALL.into_iter().find(|op| op.as_str() == key) {
                Some(operation) => Ok(Action::new(operation)),
                None => refuse(format!("{key:?} is not an operation that it knows")),
            });
            meanings.insert(OPERATION.into(), actions.collect::<Result<_>>()?);
            snapshot.viewport.can_scroll_up = criteria.contains_key(Operation::ScrollUp.as_str());
            snapshot.viewport.can_scroll_down = criteria.contains_key(Operation::ScrollDown.as_str());
        }
        let history = rewind(&mut snapshot, &request.state["recent_actions"]);
        Ok(Self { goal: goal.into(), snapshot, history, meanings })
    }

    /// Sums the decision into the options that each question offers.
    pub fn answers(&self, request: &Request, decision: &Decision) -> IndexMap<String, Answer> {
        let answer = |name: &str, question| {
            let meanings = &self.meanings[name];
            let mut weights = vec![FLOOR; meanings.len()];
            for choice in &decision.choices {
                let operation = choice.action.operation;
                let offered = [operation, nearest(operation)].into_iter().find_map(|operation| {
                    meanings.iter().position(|meaning| stands_for(meaning, operation, &choice.action))
                });
                if let Some(option) = offered {
                    weights[option] += f64::from(choice.probability);
                }
            }
            let total: f64 = weights.iter().sum();
            Answer::new(question, &weights.iter().map(|weight| weight / total).collect::<Vec<_>>())
        };
        request.questions.iter().map(|(name, question)| (name.clone(), answer(name, question))).collect()
    }
}

fn stands_for(meaning: &Action, operation: Operation, action: &Action) -> bool {
    meaning.operation == operation
        && (meaning.target.is_none() || meaning.target == action.target)
        && (meaning.text.is_none() || meaning.text == action.text)
}

/// What a client without this operation would do instead.
fn nearest(operation: Operation) -> Operation {
    match operation {
        Operation::AppendText => Operation::TypeText,
        Operation::Hover | Operation::DoubleClick => Operation::Click,
        Operation::ScrollTo => Operation::ScrollDown,
        other => other,
    }
}

/// Elements by the client's index for them.
#[derive(Default)]
struct Controls(IndexMap<String, Element>);

impl Controls {
    fn add_row(&mut self, row: &Value) {
        let target = Target::from_element(row);
        let offered = Vec::<Operation>::deserialize(&row["operations"]).unwrap_or_default();
        let operation = if offered.contains(&Operation::TypeText) { Operation::TypeText } else { Operation::Click };
        self.add(&target.index, &target, operation);
        for option in row["options"].as_array().into_iter().flatten() {
            self.add(&target.index, &Target::from_element(option), Operation::Select);
        }
    }

    fn add(&mut self, key: &str, target: &Target, operation: Operation) -> Action {
        let (index, id) = (key.split(':').next().unwrap_or(key), Ref(self.0.len() as u32 + 1));
        let element = self.0.entry(index.into()).or_insert_with(|| element(id, target));
        let action = Action::on(operation, element.id);
        match operation {
            Operation::TypeText => element.input = InputKind::Text,
            Operation::Select => {
                let (field, option) = target.dropdown().unwrap_or((&target.label, &target.label));
                (element.role, element.name) = (Role::Select, field.into());
                if !element.options.iter().any(|known| known == option) {
                    element.options.push(option.into());
                }
                return action.with_text(option);
            }
            _ => {}
        }
        action
    }

    fn in_page_order(mut self) -> Vec<Element> {
        self.0.sort_by_cached_key(|index, _| index.parse::<u32>().unwrap_or(u32::MAX));
        self.0.into_values().collect()
    }
}

fn element(id: Ref, target: &Target) -> Element {
    let [checked, selected, expanded] =
        target.flags.each_ref().map(|flag| Some(flag.as_ref()?.eq_ignore_ascii_case("true")));
    let mut state = State::empty();
    state.set(State::CHECKED, checked == Some(true));
    state.set(State::SELECTED, selected == Some(true));
    state.set(State::EXPANDED, expanded == Some(true));
    state.set(State::COLLAPSED, expanded == Some(false));
    Element {
        id,
        role: Role::deserialize(Value::from(&*target.role)).unwrap_or(Role::Clickable),
        name: target.label.split_whitespace().collect::<Vec<_>>().join(" "),
        value: target.value.clone(),
        state,
        ..Element::default()
    }
}

/// Works back from the page as it is, undoing each action as far as its label tells.
fn rewind(now: &mut Snapshot, recent: &Value) -> Vec<(Snapshot, Action)> {
    let entries = recent.as_array().into_iter().flatten().rev().take(HISTORY_LENGTH);
    let mut history: Vec<(Snapshot, Action)> = Vec::new();
    for past in entries.filter_map(|entry| PastAction::deserialize(entry).ok()) {
        let Some(operation) = past.operation() else { continue };
        let mut before = history.last().map_or(&*now, |(later, _)| later).clone();
        let mut action = Action::new(operation);
        if TARGETED.contains(&operation) {
            action = undo(&mut before, &past, operation, Ref(u32::MAX - history.len() as u32));
        }
        if past.page_changed == Some(true) && !matches!(operation, Operation::TypeText | Operation::Select) {
            before.text.pop();
        }
        history.push((before, action));
    }
    if let Some((_, Action { operation: Operation::TypeText, target, .. })) = history.first() {
        now.elements
            .iter_mut()
            .filter(|field| Some(field.id) == *target)
            .for_each(|field| field.state |= State::FOCUSED);
    }
    history.reverse();
    history
}

fn undo(page: &mut Snapshot, past: &PastAction, operation: Operation, spare: Ref) -> Action {
    let named = Target { label: past.action.clone(), ..Target::default() };
    let (label, text) = match named.dropdown().filter(|_| operation == Operation::Select) {
        Some((field, option)) => (field, Some(option.to_owned())),
        None => (&*past.action, past.text.clone()),
    };
    let is_it = |element: &Element| match operation {
        Operation::TypeText => element.is_typeable() && element.name == label,
        _ => element.name == label || (element.is_typeable() && label.strip_prefix("Open ") == Some(&element.name)),
    };
    let position = page.elements.iter().position(is_it).unwrap_or_else(|| {
        // It is gone, so it was on an earlier page.
        let (role, input) = match operation {
            Operation::TypeText => (Role::Textbox, InputKind::Text),
            Operation::Select => (Role::Select, InputKind::None),
            _ => (Role::Button, InputKind::None),
        };
        let elements = vec![Element { id: spare, role, input, name: label.into(), ..Element::default() }];
        *page = Snapshot { elements, ..Snapshot::default() };
        0
    });
    let element = &mut page.elements[position];
    match operation {
        Operation::Click if element.role.is_toggle() => element.state.toggle(State::CHECKED),
        Operation::Click => {}
        _ => element.value.clear(),
    }
    Action { operation, target: Some(element.id), text }
}

#[cfg(test)]
mod tests {
    use katai_core::Choice;
    use serde_json::json;

    use super::*;

    fn request() -> Request {
        let question =
            |criteria| json!({"type": "choice", "instructions": {"goal": "Order tea"}, "criteria": criteria});
        let history = json!([
            {"action": "Checkout", "kind": "click", "text": null, "page_changed": true},
            {"action": "Gift", "kind": "click", "text": null, "page_changed": true},
            {"action": "Name", "kind": "fill", "text": "Ada", "page_changed": true},
        ]);
        let questions = json!({
            "operation": question(json!(["CLICK", "TYPE_TEXT", "SELECT", "SCROLL_DOWN", "DONE"])),
            "click_target": question(json!({
                "2": "[2] Open Name (textbox) = 'Ada'", "10": "[10] Gift (checkbox) checked=true",
            })),
            "type_text_target": question(json!({
                "2": {"element": "[2] Name", "current_value": "Ada", "role": "textbox"},
            })),
            "select_target": question(json!({"1:1": "Size → Small", "1:2": "Size → Large"})),
        });
        let state = json!({"page": {"url": "https://shop.example/pay", "text": "Pay"}, "recent_actions": history});
        json!({"state": state, "questions": questions}).try_into().unwrap()
    }

    #[test]
    fn the_page_and_its_past_are_rebuilt() {
        let BrowserStep { snapshot, history, .. } = BrowserStep::read(&request()).unwrap();
        let [size, name, gift] = &snapshot.elements[..] else { panic!("{:?}", snapshot.elements) };
        assert_eq!((size.role, &*size.name, &*size.options.join("|")), (Role::Select, "Size", "Small|Large"));
        assert_eq!((&*name.name, &*name.value, name.is_typeable(), name.state), ("Name", "Ada", true, State::FOCUSED));
        assert!(gift.is(State::CHECKED) && snapshot.viewport.can_scroll_down && !snapshot.viewport.can_scroll_up);

        let acted_on: Vec<&Element> =
            history.iter().map(|(page, action)| page.element(action.target.unwrap()).unwrap()).collect();
        assert_eq!((&*acted_on[0].name, &*history[0].0.url), ("Checkout", ""));
        assert_eq!((acted_on[1].id, acted_on[1].is(State::CHECKED)), (gift.id, false));
        assert_eq!((acted_on[2].id, &*acted_on[2].value), (name.id, ""));
    }

    #[test]
    fn whole_actions_are_summed_into_the_offered_options() {
        let (request, step) = (request(), BrowserStep::read(&request()).unwrap());
        let [size, _, gift] = [0, 1, 2].map(|index| step.snapshot.elements[index].id);
        let choices = [
            (Action::on(Operation::Click, gift), 0.3),
            (Action::on(Operation::DoubleClick, gift), 0.1),
            (Action::on(Operation::Select, size).with_text("Large"), 0.3),
            (Action::on(Operation::Select, size).with_text("Small"), 0.1),
            (Action::new(Operation::Back), 0.2),
        ];
        let decision = Decision::new(choices.map(|(action, probability)| Choice { action, probability }).into());
        let answers = json!(step.answers(&request, &decision));
        let operations = json!({"CLICK": 0.5, "TYPE_TEXT": 0.0, "SELECT": 0.5, "SCROLL_DOWN": 0.0, "DONE": 0.0});
        assert_eq!(answers["operation"]["probabilities"], operations);
        assert_eq!(answers["select_target"]["probabilities"], json!({"1:1": 0.25, "1:2": 0.75}));
        assert_eq!(answers["click_target"]["choice"], "10");
    }
}
