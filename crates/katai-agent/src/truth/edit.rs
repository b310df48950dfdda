//! An edited field, and when it counts as sent.

use katai_browser::Diff;
use katai_core::policy::is_consequential;
use katai_core::{Element, Form, InputKind, NoticeKind, Region, Role, Snapshot, State};

use super::goal::{Goal, sending_verb};
use crate::event::name;

pub struct Edit {
    pub field: Element,
    form: Option<Form>,
}

impl Edit {
    pub fn of(field: &Element, page: &Snapshot) -> Self {
        Self { field: field.clone(), form: page.form_of(field).cloned() }
    }

    /// Whether it still waits for a button or for Enter, going by how the page took it.
    pub fn needs_sending(&self, goal: &Goal, after: &Snapshot, diff: &Diff) -> bool {
        let Some(field) = after.element(self.field.id) else { return false };
        let typed = field.is_typeable();
        let may_be_live = self.filters() || !goal.sends && !self.posts() && (!typed || self.form.is_none());
        let applied = confirms(diff)
            || diff.url.is_some()
            || field.role == Role::Switch && !goal.sends
            || may_be_live && shows_results(diff, after);
        // Outside a form, only a button that the goal itself names is known to be needed.
        let is_needed = |button: &Element| {
            let submits = button.is(State::SUBMITS) && button.form.is_some() && button.form == field.form;
            submits || button.role == Role::Button && sending_verb(name(button)).is_some_and(|verb| goal.says(verb))
        };
        let awaits_enter = typed && (self.filters() || goal.goes_on && field.input == InputKind::Text);
        !applied && (awaits_enter || after.elements.iter().any(is_needed))
    }

    pub fn is_sent_by(&self, control: &Element, enter: bool, page: &Snapshot) -> bool {
        let sends =
            enter || control.is(State::SUBMITS) || is_consequential(control) || sending_verb(name(control)).is_some();
        let submitter = |button: &Element| button.is(State::SUBMITS) && self.is_beside(button, page);
        let picks = control.region == Region::Popup && !page.elements.iter().any(submitter);
        sends && (control.form.is_none() || self.is_beside(control, page)) || picks
    }

    /// Whether some other press has dealt with it. Outside a form, nothing tells which one would.
    pub fn is_settled(&self, after: &Snapshot, diff: &Diff, browsed: bool) -> bool {
        let held = after.element(self.field.id).is_some_and(|field| !field.is_typeable() || !field.value.is_empty());
        // Following a link abandons a form that posts, but it is one way to finish a search.
        let waits = held || browsed && self.posts();
        self.form.is_none() || !waits || confirms(diff) || self.filters() && diff.url.is_some()
    }

    /// The field, also after a reload has given it a new ref.
    pub fn field_on<'a>(&self, page: &'a Snapshot) -> Option<&'a Element> {
        let same = |field: &&Element| (field.input, &field.name) == (self.field.input, &self.field.name);
        page.elements.iter().filter(same).find(|field| field.role == self.field.role && self.is_beside(field, page))
    }

    /// Whether `element` is in the same form. A form with no address of its own follows the page's query and fragment.
    pub fn is_beside(&self, element: &Element, page: &Snapshot) -> bool {
        fn identity(form: &Form) -> (bool, Option<&str>) {
            (form.posts, form.action.split(['?', '#']).next())
        }
        match page.element(self.field.id) {
            Some(field) => field.form == element.form,
            None => self.form.as_ref().map(identity) == page.form_of(element).map(identity),
        }
    }

    fn posts(&self) -> bool {
        self.form.as_ref().is_some_and(|form| form.posts)
    }

    fn filters(&self) -> bool {
        self.form.as_ref().map_or(self.field.role == Role::Searchbox, |form| form.searches)
    }
}

pub fn confirms(diff: &Diff) -> bool {
    diff.notices.iter().any(|notice| notice.kind == NoticeKind::Success)
}

/// Whether the page changed beyond the field and its suggestions, as it does under a live filter.
fn shows_results(diff: &Diff, after: &Snapshot) -> bool {
    let suggests =
        after.elements.iter().any(|element| element.region == Region::Popup && diff.added.contains(&element.id));
    let moved = [diff.added.len(), diff.removed.len(), diff.text_added.len(), diff.text_removed.len()];
    !suggests && moved.iter().any(|&count| count > 0)
}
