//! What a person or a run did, reduced to what induction needs.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use katai_agent::{DecideError, Decider, commits};
use katai_browser::{Given, Recorded, Recording, Secrets};
use katai_core::glimpse::Glimpse;
use katai_core::{Action, Decision, Element, InputKind, NoticeKind, Operation, Region, Role, Snapshot, State};
use serde::{Deserialize, Serialize};

use crate::address::{local, without_tokens};
use crate::format::{Deed, Step, Target};
use crate::sight::{Sighting, sight};
use crate::template::Template;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Demonstration {
    pub(crate) start: String,
    /// The goal of the run that it was, if it was one.
    pub(crate) goal: Option<String>,
    pub(crate) moves: Vec<Move>,
    pub(crate) end: Scene,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Move {
    pub deed: Deed,
    /// Empty for a deed that has no target.
    pub seen: Sighting,
    pub input: InputKind,
    pub value: String,
    pub sends: bool,
    /// It submits the form of its target, which may be only a search.
    pub submits: bool,
    pub searches: bool,
    pub before: Scene,
}

/// A page, as far as a check may speak of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scene {
    pub address: String,
    /// The title and what is on screen.
    pub text: String,
    /// Those that are no errors.
    pub notices: Vec<String>,
    /// The names and rows of the demonstration's targets that are nowhere on it.
    pub lacks: Vec<String>,
}

impl Demonstration {
    /// From what [`Session::record`](katai_browser::Session::record) returned.
    pub fn of(recording: &Recording) -> Self {
        let mut taken: Vec<(Move, &Snapshot)> = Vec::new();
        for recorded in &recording.moves {
            if let Some(next) = Move::of(recorded) {
                push(&mut taken, next, &recorded.page);
            }
        }
        taken.pop_if(|(last, _)| last.only_focuses());
        // The last button of a task is what does it, even where the page keeps the result to itself.
        if let Some((last, page)) = taken.last_mut().filter(|(last, _)| last.deed == Deed::Click && !last.searches) {
            last.sends |= last.target().role == Role::Button && page.url == recording.end.url;
        }
        let names = taken.iter().flat_map(|(it, _)| [it.target().name.text(), it.target().row.text()]);
        let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
        let moves = taken.into_iter().map(|(it, page)| Move { before: Scene::of(page, &names), ..it });
        let (start, end) = (without_tokens(&recording.start), Scene::of(&recording.end, &names));
        Self { start, goal: None, moves: moves.collect(), end }
    }

    /// One line for something that has just been recorded.
    pub fn describe(recorded: &Recorded) -> Option<String> {
        Move::of(recorded).filter(|it| !it.only_focuses()).map(|it| it.step().to_string())
    }

    pub(crate) fn after(&self, index: usize) -> &Scene {
        self.moves.get(index + 1).map_or(&self.end, |next| &next.before)
    }
}

/// Adds a move, less whatever it shows to have been a slip or only a part of it.
fn push<'a>(taken: &mut Vec<(Move, &'a Snapshot)>, next: Move, page: &'a Snapshot) {
    let picks = matches!(next.target().region, Region::Popup | Region::Dialog) || next.target().role == Role::Option;
    taken.pop_if(|(last, _)| last.only_focuses() && !(picks && next.deed == Deed::Click));
    let is_link = |last: &Move| last.deed == Deed::Click && !last.target().link.is_empty() && !last.sends;
    if next.deed == Deed::Back && taken.pop_if(|(last, _)| is_link(last)).is_some() {
        return;
    }
    let is_impatient = |last: &Move| last.submits && next.submits && last.deed == next.deed && last.is_on(&next);
    if taken.last().is_some_and(|(last, then)| is_impatient(last) && then.text == page.text) {
        return;
    }
    if next.deed.edits() && next.deed != Deed::Append {
        let edits = taken.iter().rev().take_while(|(it, _)| it.deed.edits() && !it.sends).count();
        if let Some(at) = (taken.len() - edits..taken.len()).find(|&at| taken[at].0.is_on(&next)) {
            if next.deed.ticks() && next.deed != taken[at].0.deed {
                taken.remove(at);
            } else {
                (taken[at].0.deed, taken[at].0.value) = (next.deed, next.value);
            }
            return;
        }
    }
    taken.push((next, page));
}

impl Move {
    fn of(Recorded { page, given, wrote }: &Recorded) -> Option<Self> {
        let bare = |deed, value| Self {
            deed,
            seen: Sighting::default(),
            input: InputKind::None,
            value,
            sends: false,
            submits: false,
            searches: false,
            before: Scene::default(),
        };
        let action = match given {
            Given::Address(address) => return Some(bare(Deed::Open, without_tokens(address))),
            Given::Action(action) if action.operation == Operation::Back => return Some(bare(Deed::Back, "".into())),
            Given::Action(action) => action,
        };
        let focused = || page.elements.iter().find(|element| element.is(State::FOCUSED));
        let element = action.target.map_or_else(focused, |id| page.element(id))?;
        let deed = deed_of(action.operation, element)?;
        let text = action.text.clone().unwrap_or_default();
        if deed == Deed::Append && text.is_empty() {
            return None;
        }
        let is_bare_password = element.input == InputKind::Password && Secrets::names(&text).next().is_none();
        let value = if is_bare_password && deed.types() { "{{password}}".into() } else { text };
        let searches = page.form_of(element).map_or(element.role == Role::Searchbox, |form| form.searches);
        let submits =
            element.form.is_some() && (deed == Deed::Enter || deed == Deed::Click && element.is(State::SUBMITS));
        // A box in a list, with no form around it, takes effect at once.
        let is_live = deed.ticks() && element.form.is_none() && element.row.is_some() && element.region == Region::Main;
        let sends = commits(page, action) || *wrote && !searches || is_live;
        Some(Self { seen: sight(page, element), input: element.input, sends, submits, searches, ..bare(deed, value) })
    }

    pub fn target(&self) -> &Target {
        &self.seen.target
    }

    pub fn has_target(&self) -> bool {
        !matches!(self.deed, Deed::Open | Deed::Back)
    }

    /// Whether both have the same element for their target.
    pub fn is_on(&self, other: &Self) -> bool {
        let (a, b) = (self.target(), other.target());
        // A field's row can change with its value.
        let is_alone = !self.seen.has_namesakes && !other.seen.has_namesakes && self.deed.fills();
        (&a.name, &a.form) == (&b.name, &b.form)
            && (is_alone || (&a.row, &a.section, &a.hint, a.place) == (&b.row, &b.section, &b.hint, b.place))
    }

    /// As it was done, with no parameter.
    pub fn step(&self) -> Step {
        let row = if self.seen.has_namesakes { self.target().row.clone() } else { Template::default() };
        let target = Target { row, section: Template::default(), ..self.target().clone() };
        let value = (self.deed.fills() || self.deed == Deed::Open).then(|| Template::literal(&self.value));
        Step { target: self.has_target().then_some(target), value, ..Step::new(self.deed) }
    }

    fn only_focuses(&self) -> bool {
        matches!(self.deed, Deed::Click | Deed::DoubleClick)
            && (self.input != InputKind::None || self.target().role == Role::Select)
    }
}

fn deed_of(operation: Operation, element: &Element) -> Option<Deed> {
    Some(match operation {
        // A box that only opens a menu is a button in all but markup.
        Operation::Click if element.role.is_toggle() && element.conceals.is_empty() => {
            if element.is(State::CHECKED) && element.role != Role::Radio { Deed::Uncheck } else { Deed::Check }
        }
        Operation::Click => Deed::Click,
        Operation::DoubleClick => Deed::DoubleClick,
        Operation::Hover => Deed::Hover,
        Operation::TypeText => Deed::Type,
        Operation::AppendText => Deed::Append,
        Operation::Select => Deed::Select,
        Operation::PressEnter => Deed::Enter,
        Operation::ScrollTo => Deed::ScrollTo,
        // A step scrolls to its own target, and waits for it.
        _ => return None,
    })
}

impl Scene {
    fn of(page: &Snapshot, names: &[String]) -> Self {
        let notices = page.notices.iter().filter(|notice| notice.kind != NoticeKind::Error);
        let is_lacking = |name: &&String| page.elements.iter().all(|element| element.name != **name);
        Self {
            address: local(&page.url),
            text: format!("{}\n{}", page.title, page.text),
            notices: notices.map(|notice| notice.text.clone()).collect(),
            lacks: names.iter().filter(is_lacking).cloned().collect(),
        }
    }
}

/// Watches a run, so that it can be kept as a workflow. Clones share what it has seen.
#[derive(Clone, Default)]
pub struct Witness(Arc<Mutex<Vec<Recorded>>>);

impl Witness {
    /// The decider to give the agent in place of `decider`.
    pub fn watching<D: Decider>(&self, decider: D) -> impl Decider + use<D> {
        Watched { decider, witness: self.clone() }
    }

    /// `goal` is as it may be shown, and `end` is the page on which it was met.
    pub fn demonstration(&self, start: &str, goal: &str, end: Arc<Snapshot>) -> Demonstration {
        let recording = Recording { start: start.into(), moves: self.moves().clone(), end };
        Demonstration { goal: Some(goal.into()), ..Demonstration::of(&recording) }
    }

    fn moves(&self) -> MutexGuard<'_, Vec<Recorded>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Watched<D> {
    decider: D,
    witness: Witness,
}

impl<D: Decider> Decider for Watched<D> {
    fn decide(&mut self, page: &Snapshot) -> Result<Decision, DecideError> {
        self.decider.decide(page)
    }

    fn leads<'a>(&self, page: &'a Snapshot, decision: &Decision) -> Vec<&'a Element> {
        self.decider.leads(page, decision)
    }

    fn glimpse(&mut self, page: &Snapshot, link: &Element, glimpse: &Glimpse) {
        self.decider.glimpse(page, link, glimpse);
    }

    fn record(&mut self, before: &Snapshot, action: &Action, after: &Snapshot) {
        let (page, given) = (Arc::new(before.clone()), Given::Action(action.clone()));
        self.witness.moves().push(Recorded { page, given, wrote: false });
        self.decider.record(before, action, after);
    }

    fn wrote(&mut self) {
        self.witness.moves().last_mut().into_iter().for_each(|last| last.wrote = true);
    }
}
