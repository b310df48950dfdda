//! What the run has done so far, in terms of the goal's words.

use foldhash::{HashMap, HashSet};
use katai_core::{Action, Element, NoticeKind, Operation, Ref, Role, Snapshot, State};

use crate::beyond::Glimpses;
use crate::goal::Goal;
use crate::mask::Mask;
use crate::matcher::{Hit, Matcher};
use crate::terms::{hash, pieces};

/// A row with more elements than this is a part of the layout, not a record.
pub const LARGEST_ROW: usize = 20;

pub struct Step {
    pub operation: Operation,
    pub target: Option<Element>,
    pub identity: u64,
    pub name_words: Vec<u16>,
    pub name: Hit,
    pub row: Hit,
    pub section: Hit,
    /// The words that were typed, or that the chosen option matched.
    pub entered: Mask,
    pub in_search: bool,
    pub navigated: bool,
    pub changed: bool,
    pub target_remains: bool,
    pub notice: Option<NoticeKind>,
}

/// The goal's words, by what has been done with them.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub typed: Mask,
    pub searched: Mask,
    pub chosen: Mask,
    /// They name a field that was filled or a box that was ticked.
    pub filled: Mask,
    pub clicked: Mask,
    pub clicked_loosely: Mask,
    /// They name the row or section of something acted on.
    pub handled: Mask,
    /// They were the heading of an earlier page.
    pub visited: Mask,
    /// They were entered, and not sent since.
    pub unsent: Mask,
    /// They were entered, and their form was sent.
    pub sent: Mask,
    /// They name the row of the last step that had one.
    pub last_row: Mask,
}

impl Progress {
    pub fn used(&self) -> Mask {
        self.typed | self.chosen | self.filled | self.clicked
    }

    pub fn touched(&self) -> Mask {
        self.used() | self.searched | self.handled
    }
}

#[derive(Default)]
pub struct Memory {
    pub steps: Vec<Step>,
    pub progress: Progress,
    /// The fields and boxes changed since the last navigation or submission.
    pub edited: Vec<Ref>,
    uses: HashMap<u64, usize>,
    dead_ends: HashSet<u64>,
    addresses: HashSet<u64>,
    previous_page: HashSet<u64>,
    /// What the page before the last navigation held.
    page_left: HashSet<u64>,
    /// How many forms that are not searches have been sent.
    pub sendings: usize,
    /// What was read ahead since the last of those.
    pub glimpses: Glimpses,
}

/// The same for an element and for its copy after a reload or a redraw.
pub fn identity(snapshot: &Snapshot, element: &Element) -> u64 {
    hash((element.role, &element.name, element.destination().unwrap_or_else(|| snapshot.row_of(element))))
}

fn record_of<'a>(snapshot: &'a Snapshot, element: &Element) -> &'a str {
    let size = snapshot.elements.iter().filter(|other| other.row == element.row).count();
    if size <= LARGEST_ROW { snapshot.row_of(element) } else { "" }
}

/// A form's Preview button sends it, and yet nothing is saved.
pub fn previews(button: &Element) -> bool {
    pieces(&button.name).any(|word| word.text.eq_ignore_ascii_case("preview"))
}

pub fn without_fragment(url: &str) -> &str {
    // A fragment that starts with a slash or a bang is a route, and so another page.
    url.split_once('#').filter(|(_, fragment)| !fragment.starts_with(['/', '!'])).map_or(url, |(page, _)| page)
}

/// The page's own name: its top heading, or failing that its title.
pub fn heading(snapshot: &Snapshot) -> &str {
    let top = snapshot.elements.iter().filter(|element| element.is(State::TOP_HEADING));
    top.min_by_key(|element| element.region != katai_core::Region::Main)
        .map_or(&snapshot.title, |element| &element.name)
}

pub fn is_search_field(snapshot: &Snapshot, element: &Element) -> bool {
    element.role == Role::Searchbox
        || (element.is_typeable() && snapshot.form_of(element).is_some_and(|form| form.searches))
}

impl Memory {
    pub fn record(&mut self, matcher: &mut Matcher, before: &Snapshot, action: &Action, after: &Snapshot) {
        let target = action.target.and_then(|id| before.element(id));
        let name = target.map_or("", |target| if target.name.is_empty() { &target.hint } else { &target.name });
        let text = action.text.as_deref().unwrap_or_default();
        let quoted = self.locate(&matcher.goal, text);
        let fresh_notices = after.notices.iter().filter(|notice| !before.notices.contains(notice));
        let step = Step {
            operation: action.operation,
            identity: target.map_or(0, |target| identity(before, target)),
            name_words: matcher.ids(if action.operation == Operation::Select { text } else { name }, 6),
            name: matcher.hit(name),
            row: matcher.hit(target.map_or("", |target| record_of(before, target))),
            section: matcher.hit(target.map_or("", |target| before.section_of(target))),
            entered: quoted.unwrap_or_else(|| matcher.hit(text).meant()),
            in_search: target.is_some_and(|target| {
                is_search_field(before, target) || before.form_of(target).is_some_and(|form| form.searches)
            }),
            navigated: without_fragment(&before.url) != without_fragment(&after.url) || is_replaced(before, after),
            changed: differs(before, after),
            target_remains: action.target.is_some_and(|id| after.element(id).is_some()),
            notice: fresh_notices.map(|notice| notice.kind).min_by_key(|kind| *kind as u8),
            target: target.cloned(),
        };
        self.advance(&step, after);
        if step.navigated {
            self.progress.visited |= matcher.hit(heading(before)).phrase();
        }
        *self.uses.entry(step.identity).or_default() += 1;
        match self.steps.last() {
            Some(previous) if step.operation == Operation::Back => self.dead_ends.extend([previous.identity]),
            _ if !step.changed => self.dead_ends.extend([step.identity]),
            _ => {}
        }
        self.addresses.insert(hash(&before.url));
        self.previous_page = before.elements.iter().map(|element| identity(before, element)).collect();
        if step.navigated {
            self.page_left.clone_from(&self.previous_page);
        }
        self.steps.push(step);
    }

    fn advance(&mut self, step: &Step, after: &Snapshot) {
        let progress = &mut self.progress;
        let toggles = step.target.as_ref().is_some_and(|target| target.role.is_toggle() || target.role == Role::Option);
        let edits = match step.operation {
            Operation::TypeText | Operation::AppendText if step.in_search => {
                progress.searched |= step.entered;
                true
            }
            Operation::TypeText | Operation::AppendText => {
                progress.typed |= step.entered;
                true
            }
            Operation::Select => {
                progress.chosen |= step.entered;
                true
            }
            Operation::Click if toggles => true,
            Operation::Click | Operation::DoubleClick | Operation::Hover | Operation::ScrollTo => {
                progress.clicked |= step.name.meant();
                progress.clicked_loosely |= step.name.close | step.name.related;
                false
            }
            _ => false,
        };
        progress.handled |= step.row.run.or(step.row.shared) | step.section.phrase();
        if edits {
            progress.filled |= step.name.meant();
            progress.unsent |= step.entered.or(step.name.meant());
            self.edited.extend(step.target.as_ref().map(|target| target.id));
        }
        progress.last_row = step.row.run.or(step.row.shared).or(progress.last_row);
        if step.operation == Operation::Click && !self.edited.is_empty() && step.target.as_ref().is_some_and(previews) {
            let holds_a_value =
                |field: &&Element| field.is_typeable() && field.form.is_some() && !field.value.is_empty();
            self.edited = after.elements.iter().filter(holds_a_value).map(|field| field.id).collect();
            return;
        }
        let submits = step.operation == Operation::PressEnter
            || (step.operation == Operation::Click
                && step.target.as_ref().is_some_and(|target| target.is(State::SUBMITS)));
        if submits && !step.in_search {
            self.sendings += 1;
            self.glimpses = Glimpses::default();
            progress.sent |= progress.unsent;
        }
        self.edited.retain(|&id| after.element(id).is_some());
        if self.edited.is_empty() || step.navigated || (submits && step.notice != Some(NoticeKind::Error)) {
            progress.unsent = Mask::default();
            self.edited.clear();
        }
    }

    pub fn locate(&self, goal: &Goal, text: &str) -> Option<Mask> {
        let spent = self.progress.typed | self.progress.searched;
        goal.occurrences(text).min_by_key(|words| (*words & spent).any())
    }

    pub fn uses(&self, identity: u64) -> usize {
        self.uses.get(&identity).copied().unwrap_or_default()
    }

    /// Acting on it changed nothing, or was taken back.
    pub fn led_nowhere(&self, identity: u64) -> bool {
        self.dead_ends.contains(&identity)
    }

    pub fn is_new(&self, identity: u64) -> bool {
        !self.steps.is_empty() && !self.previous_page.contains(&identity)
    }

    pub fn is_sitewide(&self, identity: u64) -> bool {
        self.page_left.contains(&identity)
    }

    pub fn has_visited(&self, url: &str) -> bool {
        self.addresses.contains(&hash(url))
    }
}

/// No element is left, as after a form is posted to its own address.
fn is_replaced(before: &Snapshot, after: &Snapshot) -> bool {
    let kept: HashSet<Ref> = before.elements.iter().map(|element| element.id).collect();
    !after.elements.iter().any(|element| kept.contains(&element.id))
}

fn differs(before: &Snapshot, after: &Snapshot) -> bool {
    let same = |a: &Element, b: &Element| {
        a.id == b.id && a.name == b.name && a.value == b.value && a.state - State::FOCUSED == b.state - State::FOCUSED
    };
    before.url != after.url
        || before.text != after.text
        || before.notices != after.notices
        || before.elements.len() != after.elements.len()
        || !before.elements.iter().zip(&after.elements).all(|(a, b)| same(a, b))
}
