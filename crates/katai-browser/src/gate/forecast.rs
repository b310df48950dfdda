//! What the snapshot tells of an action before it is taken.

use katai_core::policy::{self, Approval, Risk};
use katai_core::{Action, Element, InputKind, Operation, Region, Role, Snapshot, State};
use katai_page::text;

const QUERY_WORDS: &str = "search|find|filter|filters|look up|lookup|query|keyword|keywords|q";
/// What the two ends of a journey are called.
const JOURNEY_ENDS: [&str; 2] = ["from|origin|departure", "to|destination|arrival"];
/// What a control that only turns a page or arranges a view may say.
const VIEW_WORDS: &str = "next|previous|prev|first|last|more|less|older|newer|page|sort|show|hide|view|expand|\
    collapse|refresh|reload";

/// What an action would set off, as far as the snapshot tells.
pub enum Forecast {
    Harmless,
    /// It sends a search form to this address.
    Search(String),
    Needs(Approval),
}

/// `at` is the address of the target's own frame.
pub fn forecast(snapshot: &Snapshot, action: &Action, target: &Element, at: &str) -> Forecast {
    let approval = |risk, subject: &Element, destination: &str, fields| {
        Forecast::Needs(Approval { risk, subject: label(subject), destination: destination.into(), fields })
    };
    let members = || snapshot.elements.iter().filter(|other| other.form.is_some() && other.form == target.form);
    let form = snapshot.form_of(target);
    if action.operation.types() && target.input == InputKind::File {
        let file = vec![(label(target), action.text.clone().unwrap_or_default())];
        return approval(Risk::Upload, target, form.map_or(at, |form| &form.action), file);
    }
    let presses = match action.operation {
        Operation::Click | Operation::DoubleClick => true,
        Operation::PressEnter => target.input == InputKind::None,
        _ => return Forecast::Harmless,
    };
    let enters = action.operation == Operation::PressEnter
        && (target.role.is_toggle() || !matches!(target.input, InputKind::None | InputKind::Multiline));
    let Some(form) = form.filter(|_| enters || presses && target.is(State::SUBMITS)) else {
        if !presses || !policy::is_consequential(target) {
            return Forecast::Harmless;
        }
        let row = Some(snapshot.row_of(target)).filter(|row| !row.is_empty()).map(|row| ("in".into(), row.into()));
        let destination = if target.href.starts_with("http") { &target.href } else { at };
        return approval(Risk::Click, target, destination, row.into_iter().collect());
    };
    let button = if enters { members().find(|member| member.is(State::SUBMITS)).unwrap_or(target) } else { target };
    let destination = if button.href.is_empty() { &form.action } else { &button.href };
    if form.searches && (!policy::is_consequential(button) || button.name.eq_ignore_ascii_case("submit")) {
        return if in_search(snapshot, target) { Forecast::Search(destination.clone()) } else { Forecast::Harmless };
    }
    let fields = members().filter_map(|field| match field.role.is_toggle() {
        true => field.is(State::CHECKED).then(|| (label(field), "on".into())),
        false => (!field.value.is_empty()).then(|| (label(field), field.value.clone())),
    });
    approval(Risk::Submit, button, destination, fields.collect())
}

fn label(element: &Element) -> String {
    [&element.name, &element.hint]
        .into_iter()
        .find(|text| !text.is_empty())
        .cloned()
        .unwrap_or(element.role.as_str().into())
}

/// Whether text typed here only looks something up.
fn is_query(snapshot: &Snapshot, field: &Element) -> bool {
    let is_end = |field: &Element, end| field.role == Role::Combobox && says(field, end);
    let in_journey = JOURNEY_ENDS.iter().any(|end| is_end(field, end))
        && JOURNEY_ENDS.iter().all(|end| snapshot.elements.iter().any(|other| is_end(other, end)));
    let suggests = field.role == Role::Combobox && snapshot.form_of(field).is_some_and(|form| form.searches);
    says_search(field) || in_search(snapshot, field) || in_journey || suggests
}

/// Whether an element's form says that it searches. One that merely looks like browsing has no cause to post.
fn in_search(snapshot: &Snapshot, element: &Element) -> bool {
    let mut members = snapshot.elements.iter().filter(|other| other.form == element.form);
    snapshot.form_of(element).is_some_and(|form| {
        form.searches && (form.posts || text::mentions(&form.name, QUERY_WORDS) || members.any(says_search))
    })
}

fn says_search(element: &Element) -> bool {
    element.role == Role::Searchbox || says(element, QUERY_WORDS)
}

fn says(element: &Element, words: &str) -> bool {
    text::mentions(&element.name, words) || text::mentions(&element.hint, words)
}

/// What an action means to do. It decides for a script's request that does not say whether it reads or writes.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Gesture {
    /// Nothing has been done to this document, or what was done was approved.
    #[default]
    None,
    /// Scrolling, hovering or going back.
    Passing,
    /// A press on a tab, a pager, a column header, a disclosure or a filter.
    Viewing,
    /// A click on a link to this address.
    Following(String),
    Typing(Field),
    /// Ticking or choosing.
    Choosing,
    /// Any other press.
    Commanding,
}

/// A field, as far as it matters to what becomes of its text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field {
    pub input: InputKind,
    /// Its text only looks something up.
    pub is_query: bool,
    pub suggests: bool,
    /// Its form has a button that sends it, so nothing is lost if its text goes no earlier.
    pub awaits_submit: bool,
}

impl Gesture {
    pub fn of(snapshot: &Snapshot, operation: Operation, target: &Element) -> Self {
        if operation.types() {
            let submits = |other: &Element| other.form == target.form && other.is(State::SUBMITS);
            return Self::Typing(Field {
                input: target.input,
                is_query: is_query(snapshot, target),
                suggests: target.role == Role::Combobox,
                awaits_submit: target.form.is_some() && snapshot.elements.iter().any(submits),
            });
        }
        let is_choice = operation == Operation::Select || target.role.is_toggle() || target.role == Role::Option;
        let address = target.href.trim_end_matches('!');
        match operation {
            Operation::Hover | Operation::ScrollTo | Operation::ScrollUp | Operation::ScrollDown => Self::Passing,
            _ if is_choice && narrows(snapshot, target) => Self::Viewing,
            _ if is_choice => Self::Choosing,
            Operation::PressEnter if target.input != InputKind::None && !is_query(snapshot, target) => Self::Commanding,
            _ if only_views(target) || in_search(snapshot, target) => Self::Viewing,
            _ if address.starts_with("http") && !address.ends_with('#') && !target.is(State::SUBMITS) => {
                Self::Following(target.href.clone())
            }
            _ => Self::Commanding,
        }
    }
}

/// Whether a choice filters or sorts, or takes up a suggestion.
fn narrows(snapshot: &Snapshot, choice: &Element) -> bool {
    let is_suggested = || snapshot.elements.iter().any(|field| field.is(State::FOCUSED) && is_query(snapshot, field));
    in_search(snapshot, choice)
        || text::mentions(snapshot.section_of(choice), "filter|filters|sort|refine")
        || says(choice, "filter|sort|order by|per page|length")
        || choice.role == Role::Option && is_suggested()
}

fn only_views(control: &Element) -> bool {
    let is_page_number = control.region == Region::Nav && control.name.parse::<u32>().is_ok();
    let is_worded = control.name.split(' ').count() <= 3 && text::mentions(&control.name, VIEW_WORDS);
    matches!(control.role, Role::Tab | Role::TreeItem | Role::Combobox)
        || control.input != InputKind::None
        || control.state.intersects(State::COLUMN_HEADER | State::COLLAPSED | State::EXPANDED)
        || is_page_number
        || is_worded
        || says_search(control)
}
