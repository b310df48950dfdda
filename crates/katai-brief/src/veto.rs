//! Whatever the model thinks, nothing is destroyed and nobody is signed out unless the goal speaks of that.

use katai_core::policy::DELETING_VERBS;

use crate::goal::Goal;
use crate::terms::{pieces, stem};

const LONGEST_NAME: usize = 4;

struct Rule {
    /// How the names of such controls begin.
    names: &'static [&'static str],
    /// The words by which a goal may ask for it. The list errs towards allowing.
    asked_by: &'static str,
}

const RULES: [Rule; 2] = [
    Rule {
        names: &DELETING_VERBS,
        asked_by: "delete remove destroy erase purge wipe drop truncate deletion removal clear clean empty trash bin rid \
            discard scrap ditch gone away out off cancel kill forget longer anymore revoke strike toss chuck close \
            uninstall unlink unassign unsubscribe disconnect detach",
    },
    Rule {
        names: &["log out", "log off", "sign out", "sign off", "logout", "logoff", "signout"],
        asked_by: "out off logout logoff signout leave exit quit end session switch instead another different disconnect",
    },
];

/// The beginnings of the names that this goal rules out.
pub struct Veto(Vec<&'static str>);

impl Veto {
    pub fn new(goal: &Goal) -> Self {
        // A long quotation is a text to type, and asks for nothing. A short one may name the control.
        let asks = |index: &usize| {
            let quote = goal.words[*index].quote.as_ref();
            quote.is_none() || goal.words.iter().filter(|word| word.quote.as_ref() == quote).count() <= LONGEST_NAME
        };
        let words = (0..goal.word_count()).filter(asks).flat_map(|index| pieces(goal.word(index)));
        let said: Vec<u64> = words.map(|piece| stem(&piece.text.to_lowercase())).collect();
        let is_asked = |rule: &&Rule| rule.asked_by.split_whitespace().any(|word| said.contains(&stem(word)));
        Self(RULES.iter().filter(|rule| !is_asked(rule)).flat_map(|rule| rule.names).copied().collect())
    }

    pub fn forbids(&self, name: &str) -> bool {
        self.0.iter().any(|start| {
            let mut words = pieces(name);
            start.split(' ').all(|word| words.next().is_some_and(|piece| piece.text.eq_ignore_ascii_case(word)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn forbids(goal: &str, name: &str) -> bool {
        Veto::new(&Goal::parse(goal).unwrap()).forbids(name)
    }

    #[test]
    fn only_a_goal_that_asks_may_destroy() {
        for goal in ["Delete the draft", "take Rex out of the table", "get rid of it", "I want it gone"] {
            assert!(!forbids(goal, "Delete selected items"), "{goal}");
        }
        assert!(!forbids("press 'Delete selected items'", "Delete selected items"));
        assert!(forbids("make the note say 'We are away until the spring'", "Remove my account"));
        let names = ["Delete selected items", "Deleted items", "Drag and drop"];
        assert_eq!(names.map(|name| forbids("last page of students", name)), [true, false, false]);
    }

    #[test]
    fn only_a_goal_that_asks_may_sign_out() {
        assert_eq!(["Log out", "Sign-out", "Log in"].map(|name| forbids("log in as ada", name)), [true, true, false]);
        assert!(!forbids("sign me out", "Logout"));
    }
}
