//! One goal carried out, with what would have been right at each step.

use std::fmt;

use katai_core::glimpse::Glimpse;
use katai_core::{Action, Operation, Ref, Snapshot};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Episode {
    pub goal: String,
    pub turns: Vec<Turn>,
}

#[derive(Deserialize)]
pub struct Turn {
    pub snapshot: Snapshot,
    /// Every correct action. Typing carries the text as the goal spells it, or none when the goal lacks it.
    pub right: Vec<Action>,
    /// What was done, which may be a mistake to recover from.
    pub taken: Action,
    /// Fields for which the goal has no value.
    #[serde(default)]
    pub valueless: Vec<Ref>,
    /// A wrong action that the player proposed, whether or not it was taken.
    pub error: Option<Action>,
    /// What reading ahead through some of the links would show. It is empty for a page that the sketch leaves blank.
    #[serde(default)]
    pub glimpses: Vec<(Ref, Glimpse)>,
}

/// Two links to one address are the same action.
pub fn is_same(page: &Snapshot, a: &Action, b: &Action) -> bool {
    let address =
        |action: &Action| page.element(action.target.filter(|_| action.operation == Operation::Click)?)?.destination();
    a == b || address(a).is_some_and(|href| Some(href) == address(b))
}

impl fmt::Display for Episode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.goal)?;
        for Turn { snapshot, taken, right, error, .. } in &self.turns {
            let expected = right.first().filter(|_| !right.contains(taken)).unwrap_or(taken);
            match error.as_ref().or(Some(taken).filter(|taken| !right.contains(taken))) {
                Some(error) => writeln!(f, "  ! {}, not {}", describe(snapshot, error), describe(snapshot, expected))?,
                None => writeln!(f, "    {}", describe(snapshot, taken))?,
            }
        }
        Ok(())
    }
}

fn describe(snapshot: &Snapshot, action: &Action) -> String {
    let target = action.target.and_then(|id| snapshot.element(id)).map(|target| {
        let name = if target.name.is_empty() { &target.hint } else { &target.name };
        format!(" {} {name:?}", target.role.as_str())
    });
    let text = action.text.as_ref().map(|text| format!(" <- {text:?}"));
    format!("{}{}{}", action.operation, target.unwrap_or_default(), text.unwrap_or_default())
}
