//! Values that are kept from the LLM's choosing and from what a run shows.

use katai_browser::{PASSWORD_MASK, Secrets};
use katai_core::{Action, Decision, InputKind, Snapshot};

use crate::event::target;

/// A page can steer an LLM, so an LLM has no say in where a secret goes or which file leaves the machine.
pub fn is_private(page: &Snapshot, action: &Action) -> bool {
    let has_secret = action.text.as_ref().is_some_and(|text| text.contains("{{"));
    has_secret || fills(page, action, InputKind::Password) || fills(page, action, InputKind::File)
}

fn fills(page: &Snapshot, action: &Action, input: InputKind) -> bool {
    action.operation.types() && target(page, action).is_some_and(|field| field.input == input)
}

/// An action's text as it may be shown. A password is masked, also where the decision offers it to another field.
pub fn shown_text(page: &Snapshot, action: &Action, decision: &Decision) -> Option<String> {
    let mut actions = decision.choices.iter().map(|choice| &choice.action);
    let password = actions.find(|other| fills(page, other, InputKind::Password));
    let is_password = password.is_some_and(|password| password.text == action.text);
    if is_password { action.text.as_deref().map(masked) } else { typed_text(page, action) }
}

/// The text of an action that is taken, as it may be shown.
pub fn typed_text(page: &Snapshot, action: &Action) -> Option<String> {
    if fills(page, action, InputKind::Password) { action.text.as_deref().map(masked) } else { action.text.clone() }
}

/// Masks each quotation that follows the word "password".
pub fn shown_goal(goal: &str) -> String {
    let (mut shown, mut done) = (String::new(), 0);
    for password in katai_brief::quoted_passwords(goal) {
        shown += &goal[done..password.start];
        done = password.end;
        shown += &masked(&goal[password]);
    }
    shown + &goal[done..]
}

fn masked(password: &str) -> String {
    let is_placeholder =
        Secrets::names(password).count() == 1 && password.starts_with("{{") && password.ends_with("}}");
    if is_placeholder { password } else { PASSWORD_MASK }.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_quoted_password_is_masked_in_a_goal() {
        assert_eq!(shown_goal("Log in as 'ada', Password: “oak 7”."), "Log in as 'ada', Password: “••••••••”.");
        for goal in ["Use the password '{{key}}'", "Open 'Password' and then 'Help'", "Reset the password of 'ada'"] {
            assert_eq!(shown_goal(goal), goal);
        }
    }
}
