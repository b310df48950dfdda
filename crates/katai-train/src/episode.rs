//! One goal carried out, with what would have been right at each step.

use std::fmt;

use katai_core::{Action, Ref, Snapshot};

pub struct Episode {
    pub goal: String,
    pub turns: Vec<Turn>,
}

pub struct Turn {
    pub snapshot: Snapshot,
    /// Every correct action. Typing carries the text as the goal spells it, or none when the goal lacks it.
    pub right: Vec<Action>,
    /// What was done, which may be a mistake to recover from.
    pub taken: Action,
    /// Fields for which the goal has no value.
    pub valueless: Vec<Ref>,
}

impl fmt::Display for Episode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.goal)?;
        for Turn { snapshot, taken, right, .. } in &self.turns {
            write!(f, "  {} {}", if right.contains(taken) { ' ' } else { '!' }, taken.operation)?;
            if let Some(target) = taken.target.and_then(|id| snapshot.element(id)) {
                write!(f, " {} {:?}", target.role.as_str(), target.name)?;
            }
            writeln!(f, "{}", taken.text.as_ref().map_or(String::new(), |text| format!(" <- {text:?}")))?;
        }
        Ok(())
    }
}
