//! Which of a snapshot's controls a Laya checkpoint is offered, and under what description.

use super::target::ARROW;
use super::{Format, Target};
use crate::{Action, Element, InputKind, Operation, Role, Snapshot, State};

pub const MAX_OFFERS: usize = 250;

/// One option of a target question. Its key there is `target.index`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    /// CLICK, TYPE_TEXT without its text, or SELECT with its option.
    pub action: Action,
    pub target: Target,
}

/// The usable controls on screen, numbered from 1 in document order.
pub fn offers(snapshot: &Snapshot) -> Vec<Offer> {
    controls(snapshot).flat_map(|(element, target)| offers_for(element, target)).take(MAX_OFFERS).collect()
}

/// The line of each of [`offers`], in the same order.
pub fn option_lines(snapshot: &Snapshot, format: Format) -> Vec<String> {
    offers(snapshot).iter().map(|offer| offer.target.line(format)).collect()
}

pub(super) fn controls(snapshot: &Snapshot) -> impl Iterator<Item = (&Element, Target)> {
    let usable = |element: &&Element| {
        element.role.is_control()
            && element.input != InputKind::File
            && !element.state.intersects(State::DISABLED | State::OFF_SCREEN | State::COVERED)
    };
    snapshot.elements.iter().filter(usable).zip(1..).map(|(element, index)| (element, describe(element, index)))
}

pub(super) fn label(element: &Element, action: &Action) -> String {
    match action.operation {
        Operation::Click if element.is_typeable() => ["Open ", name(element)].concat(),
        Operation::Select => [name(element), ARROW, action.text.as_deref().unwrap_or_default()].concat(),
        _ => name(element).into(),
    }
}

fn offers_for(element: &Element, target: Target) -> Vec<Offer> {
    let offer = |action: Action, index: String| Offer {
        target: Target { index, label: label(element, &action), ..target.clone() },
        action,
    };
    if element.role == Role::Select {
        let others = element.options.iter().filter(|&option| *option != element.value).take(MAX_OFFERS);
        let select = Action::on(Operation::Select, element.id);
        return (others.zip(1..))
            .map(|(option, n)| offer(select.clone().with_text(option), format!("{}:{n}", target.index)))
            .collect();
    }
    let operations = element.is_typeable().then_some(Operation::TypeText).into_iter().chain([Operation::Click]);
    operations.map(|operation| offer(Action::on(operation, element.id), target.index.clone())).collect()
}

fn describe(element: &Element, index: u32) -> Target {
    let flag = |applies: bool, state: State| applies.then(|| element.is(state).to_string());
    let selectable = matches!(element.role, Role::Tab | Role::Option) || element.is(State::SELECTED);
    let role = match element.role {
        Role::Select => Role::Combobox,
        Role::Clickable => Role::Button,
        role => role,
    };
    Target {
        index: index.to_string(),
        label: name(element).into(),
        role: role.as_str().into(),
        value: element.value.clone(),
        flags: [
            flag(element.role.is_toggle(), State::CHECKED),
            flag(selectable, State::SELECTED),
            flag(element.state.intersects(State::EXPANDED | State::COLLAPSED), State::EXPANDED),
        ],
    }
}

fn name(element: &Element) -> &str {
    [&element.name, &element.hint].into_iter().find(|text| !text.is_empty()).map_or(element.role.as_str(), |text| text)
}
