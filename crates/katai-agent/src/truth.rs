//! DONE is a claim. This checks it against what the run did and what the page shows.

mod edit;
mod goal;

use katai_brief::is_search_field;
use katai_browser::{Challenge, Diff, FailedWrite, Pending};
use katai_core::{Action, Element, InputKind, Notice, NoticeKind, Operation, Region, Role, Snapshot, State};
use serde::Serialize;

use self::edit::{Edit, confirms};
use self::goal::{Goal, mentions};
use crate::event::{name, target};
use crate::guard::commits;

const WAYS_OUT: [&str; 6] = ["cancel", "close", "discard", "back", "no", "reset"];
const INSISTING: [&str; 2] = ["sure", "really"];
const ERROR_TITLES: [&str; 5] =
    ["404 not found", "page not found", "internal server error", "service unavailable", "bad gateway"];

/// Why a claim of DONE does not stand.
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    #[error("the page does not show the expected text “{0}”")]
    ExpectedText(String),
    #[error("the address does not match “{0}”")]
    ExpectedUrl(String),
    #[error("the page is an error page ({0})")]
    ErrorPage(String),
    #[error("the page says “{0}”")]
    Complaint(String),
    #[error("the site did not take what was sent: {0}")]
    FailedWrite(FailedWrite),
    #[error("the field “{0}” is marked as wrong")]
    InvalidField(String),
    #[error("the page still asks for the password")]
    PasswordRefused,
    #[error("“{0}” was changed, and its form was not sent")]
    Unsent(String),
    #[error("the page still asks whether to go ahead")]
    Unanswered,
    #[error("no step changed the page")]
    NothingChanged,
    #[error("the site has not answered: {0} did not finish")]
    Pending(Pending),
    #[error("“{0}” from the goal was not typed, chosen or seen")]
    Unused(String),
    #[error("the model is only {0}% sure that the goal is met")]
    Unsure(u8),
    #[error("{0} was a guess, so the run may have gone astray")]
    Guessed(String),
    #[error(transparent)]
    Challenge(Challenge),
}

/// The most that any step has achieved.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Headway {
    #[default]
    Untried,
    None,
    /// Something was sent, which a page need not show.
    Sent,
    Seen,
}

#[derive(Default)]
pub struct Truth {
    goal: Goal,
    /// The goal's quoted values and secrets that no step has used yet.
    unused: Vec<String>,
    /// Edits that wait for a button or for Enter.
    unsent: Vec<Edit>,
    /// The edits that the last sending took.
    sent: Vec<Edit>,
    /// Error messages that appeared in answer to a step. Those that a page merely contains do not count.
    complaints: Vec<String>,
    /// Nothing has been done since the last sending.
    just_sent: bool,
    /// The page has moved on or confirmed since then.
    answered: bool,
    /// How the last sending failed. It stands until the next one, wherever the run goes meanwhile.
    refusal: Option<Doubt>,
    /// A request of the last sending that failed, whatever the page says.
    failed_write: Option<FailedWrite>,
    /// What the last button was met with: a challenge, or a request to confirm.
    challenged: bool,
    asked_to_confirm: bool,
    headway: Headway,
}

impl Truth {
    pub fn new(goal: &str) -> Self {
        let goal = Goal::read(goal);
        Self { unused: goal.values.clone(), goal, ..Self::default() }
    }

    /// `action` has its text as the goal gave it.
    pub fn acted(&mut self, before: &Snapshot, action: &Action, after: &Snapshot) {
        let focused = || before.elements.iter().find(|element| element.is(State::FOCUSED));
        let element =
            target(before, action).or_else(|| focused().filter(|_| action.operation == Operation::PressEnter));
        let diff = Diff::between(before, after);
        let mut touched = vec![before.title.as_str(), action.text.as_deref().unwrap_or_default()];
        touched.extend(element.iter().flat_map(|it| [name(it), &it.value, before.row_of(it), before.section_of(it)]));
        self.unused.retain(|value| !touched.iter().any(|text| mentions(text, value)));
        // A search box whose script is not ready only reloads the page.
        let query = element.filter(|it| action.operation == Operation::PressEnter && is_search_field(before, it));
        let is_lost = |query: &&Element| !shows(after, &query.value) && !mentions(&after.text, &query.value);
        self.unused.extend(query.filter(|_| is_same_page(before, after)).filter(is_lost).map(|it| it.value.clone()));

        let (sends, idles) = (commits(before, action), matches!(action.operation, Operation::Wait | Operation::Done));
        if sends || idles || element.is_some_and(|element| !browses(before, element)) {
            let errors = diff.notices.iter().filter(|notice| notice.kind == NoticeKind::Error);
            self.complaints.extend(errors.map(|notice| notice.text.clone()));
        }
        if let Some(element) = element {
            self.used(element, action, before, after, &diff);
            let headway = match () {
                _ if !diff.is_empty() || element.href == after.url => Headway::Seen,
                _ if sends => Headway::Sent,
                _ if element.role.is_control() => Headway::None,
                _ => Headway::Untried,
            };
            self.headway = self.headway.max(headway);
        }
        // A step's result, such as a download, may come while Katai waits.
        if idles && self.headway != Headway::Untried && !diff.is_empty() {
            self.headway = Headway::Seen;
        }
        self.failed_write.take_if(|_| sends);
        self.just_sent = sends || idles && self.just_sent;
        if self.just_sent {
            self.answered = confirms(&diff) || diff.url.is_some() || self.answered && !sends;
            // An alert or a toast is soon gone, and what it said stays true.
            let said =
                self.refusal.take().filter(|doubt| matches!(doubt, Doubt::Complaint(_)) && !sends && !confirms(&diff));
            self.refusal = said.or_else(|| self.failure(after));
        }
    }

    /// Follows [`Self::acted`], with the requests of that action that failed.
    pub fn writes_failed(&mut self, failed: &[FailedWrite]) {
        if let Some(write) = failed.first().filter(|_| self.just_sent) {
            self.failed_write = Some(write.clone());
        }
    }

    pub fn failed_write(&self) -> Option<Doubt> {
        self.failed_write.clone().map(Doubt::FailedWrite)
    }

    pub fn awaits_answer(&self) -> bool {
        self.just_sent && !self.answered
    }

    fn used(&mut self, element: &Element, action: &Action, before: &Snapshot, after: &Snapshot, diff: &Diff) {
        let browses = browses(before, element);
        if edits(action, element) {
            let edit = Edit::of(element, before);
            self.unsent.retain(|earlier| earlier.field.id != element.id);
            self.unsent.extend(edit.needs_sending(&self.goal, after, diff).then_some(edit));
        } else if presses(action, element) && !self.only_previews(element) {
            let enter = action.operation == Operation::PressEnter;
            let goes =
                |edit: &mut Edit| edit.is_sent_by(element, enter, before) || edit.is_settled(after, diff, browses);
            let sent: Vec<_> = self.unsent.extract_if(.., goes).collect();
            if !sent.is_empty() {
                self.sent = sent;
            }
            let was_there = Challenge::on(before).is_some() && !self.challenged;
            self.challenged = !browses && !was_there && Challenge::on(after).is_some();
            self.asked_to_confirm = commits(before, action) && !asks_to_confirm(before) && asks_to_confirm(after);
        }
    }

    fn only_previews(&self, button: &Element) -> bool {
        katai_brief::previews(button) && !self.goal.says("preview")
    }

    /// Every doubt but [`Doubt::Unused`], which needs the page's whole text.
    pub fn doubt(&self, page: &Snapshot) -> Option<Doubt> {
        let unsent = self.unsent.last().filter(|_| !self.goal.only_fills);
        let is_held = self.headway == Headway::Sent && Challenge::on(page).is_some();
        let unanswered = self.asked_to_confirm && asks_to_confirm(page);
        (Challenge::on(page).filter(|_| self.challenged).map(Doubt::Challenge))
            .or_else(|| self.refusal.clone())
            .or_else(|| self.failure(page))
            .or_else(|| self.failed_write())
            .or_else(|| unsent.map(|edit| Doubt::Unsent(name(&edit.field).to_owned())))
            .or_else(|| unanswered.then_some(Doubt::Unanswered))
            .or_else(|| (self.headway == Headway::None || is_held).then_some(Doubt::NothingChanged))
    }

    fn failure(&self, page: &Snapshot) -> Option<Doubt> {
        // A page with nothing on it but an error, such as the browser's own, is one however it was reached.
        let is_bare = !page.elements.iter().any(|element| element.role.is_control());
        let counts =
            |notice: &&Notice| self.complaints.contains(&notice.text) || is_bare && notice.kind == NoticeKind::Error;
        (self.error_page(page).map(Doubt::ErrorPage))
            .or_else(|| page.notices.iter().find(counts).map(|notice| Doubt::Complaint(notice.text.clone())))
            .or_else(|| self.invalid_field(page).map(|field| Doubt::InvalidField(name(field).to_owned())))
            .or_else(|| self.asks_again(page).then_some(Doubt::PasswordRefused))
    }

    /// The goal's values that no step has used, and that neither the address nor a control shows.
    pub fn unused(&self, page: &Snapshot) -> Vec<String> {
        self.unused.iter().filter(|value| !shows(page, value)).cloned().collect()
    }

    fn error_page(&self, page: &Snapshot) -> Option<String> {
        let heading = page.elements.iter().find(|element| element.is(State::TOP_HEADING));
        let says = |words: &&str| heading.is_some_and(|heading| heading.name.eq_ignore_ascii_case(words));
        match page.status {
            Some(status @ 400..) => Some(format!("HTTP {status}")),
            _ => ERROR_TITLES.into_iter().filter(says).find(|words| !mentions(&self.goal.text, words)).map(Into::into),
        }
    }

    /// A form that was emptied after it went marks its required fields as wrong, which says nothing.
    fn invalid_field<'a>(&self, page: &'a Snapshot) -> Option<&'a Element> {
        let edits = || self.sent.iter().chain(&self.unsent);
        let still_filled = |edit: &Edit| edit.field_on(page).is_some_and(|field| !field.value.is_empty());
        page.elements.iter().filter(|field| field.is(State::INVALID)).find(|field| {
            let own = edits().any(|edit| edit.is_beside(field, page) && still_filled(edit));
            own && !(self.goal.only_fills && field.value.is_empty())
        })
    }

    fn asks_again(&self, page: &Snapshot) -> bool {
        let asked = |edit: &Edit| edit.field.input == InputKind::Password && edit.field_on(page).is_some();
        let answered = page.notices.iter().any(|notice| notice.kind != NoticeKind::Error);
        // Registering may lead on to a sign-in form, with a password field of its own.
        let same_form = self.sent.iter().all(|edit| edit.field_on(page).is_some());
        self.sent.iter().any(asked) && same_form && !answered && !self.goal.only_fills
    }
}

fn shows(page: &Snapshot, value: &str) -> bool {
    let controls = page.elements.iter().flat_map(|element| [&element.name, &element.value]);
    controls.chain([&page.title, &page.url]).any(|text| mentions(text, value))
}

fn is_same_page(before: &Snapshot, after: &Snapshot) -> bool {
    before.url.trim_end_matches(['?', '#']) == after.url.trim_end_matches(['?', '#'])
}

fn edits(action: &Action, element: &Element) -> bool {
    action.operation.types()
        || action.operation == Operation::Select
        || action.operation == Operation::Click && element.role.is_toggle()
}

fn presses(action: &Action, element: &Element) -> bool {
    let pressable = !element.is_typeable() && !is_way_out(element);
    action.operation == Operation::PressEnter || action.operation == Operation::Click && pressable
}

fn is_way_out(element: &Element) -> bool {
    WAYS_OUT.iter().any(|word| element.name.eq_ignore_ascii_case(word))
}

/// Following a link or searching, as opposed to pressing something that is only dressed as a link.
fn browses(page: &Snapshot, element: &Element) -> bool {
    element.destination().is_some() || page.form_of(element).is_some_and(|form| form.searches)
}

fn asks_to_confirm(page: &Snapshot) -> bool {
    let buttons =
        || page.elements.iter().filter(|element| element.region == Region::Dialog && element.role == Role::Button);
    let declines = |button: &Element| ["cancel", "no"].iter().any(|word| button.name.eq_ignore_ascii_case(word));
    let insists = |button: &Element| {
        let name = button.name.to_lowercase();
        button.role == Role::Button
            && (name == "confirm" || name.split(|c: char| !c.is_alphabetic()).any(|word| INSISTING.contains(&word)))
    };
    buttons().any(declines) && !buttons().all(is_way_out) || page.elements.iter().any(insists)
}

#[cfg(test)]
mod tests;
