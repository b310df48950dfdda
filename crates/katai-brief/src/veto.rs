//! Whatever the model thinks, nothing is destroyed, nobody is signed out and no password is tried unless the goal
//! speaks of that.

use katai_core::policy::DELETING_VERBS;

use crate::goal::Goal;
use crate::terms::{pieces, stem};

const LONGEST_NAME: usize = 4;

struct Rule {
    /// How the names of such controls begin.
    names: &'static [&'static str],
    /// The words by which a goal may ask for it, with `+` between two that it must both have. The list errs towards
    /// allowing.
    asked_by: &'static str,
}

const GETTING_RID: &str = "delete remove destroy erase purge wipe drop truncate deletion removal clear clean empty trash \
    bin rid discard scrap ditch gone away cancel kill forget longer anymore revoke strike toss chuck close uninstall \
    unlink unassign unsubscribe disconnect detach take+off take+out took+off took+out get+off get+out cross+off \
    cross+out knock+off pull+off pull+out throw+out kick+off kick+out cut+out leave+out rip+out want+off want+out \
    come+off come+out moved+out";
/// Clearing these loses nothing.
const PASSING: [&str; 12] =
    ["filter", "filters", "search", "selection", "input", "field", "text", "form", "query", "sort", "sorting", "all"];
const SIGNING_IN: &str = "password passphrase passcode pass pwd pw pin code key secret token credentials log login \
    sign signin signup register unlock authenticate";

const RULES: [Rule; 3] = [
    Rule { names: &DELETING_VERBS, asked_by: GETTING_RID },
    Rule { names: &["clear"], asked_by: GETTING_RID },
    Rule {
        names: &["log out", "log off", "sign out", "sign off", "logout", "logoff", "signout"],
        asked_by: "out off logout logoff signout leave exit quit end session switch instead another different disconnect",
    },
];

pub struct Veto {
    /// The beginnings of the names that this goal rules out.
    names: Vec<&'static str>,
    speaks_of_passwords: bool,
}

impl Veto {
    pub fn new(goal: &Goal) -> Self {
        // A long quotation is a text to type, and asks for nothing. A short one may name the control.
        let asks = |index: &usize| {
            let quote = goal.words[*index].quote.as_ref();
            quote.is_none() || goal.words.iter().filter(|word| word.quote.as_ref() == quote).count() <= LONGEST_NAME
        };
        let words = (0..goal.word_count()).filter(asks).flat_map(|index| pieces(goal.word(index)));
        let said: Vec<u64> = words.map(|piece| stem(&piece.text.to_lowercase())).collect();
        let says_any =
            |list: &str| list.split_whitespace().any(|entry| entry.split('+').all(|word| said.contains(&stem(word))));
        let names = RULES.iter().filter(|rule| !says_any(rule.asked_by)).flat_map(|rule| rule.names).copied().collect();
        Self { names, speaks_of_passwords: says_any(SIGNING_IN) }
    }

    pub fn forbids(&self, name: &str) -> bool {
        let begins = |start: &&str| {
            let mut words = pieces(name);
            start.split(' ').all(|word| words.next().is_some_and(|piece| piece.text.eq_ignore_ascii_case(word)))
        };
        let is_passing = |word: &str| PASSING.iter().any(|passing| passing.eq_ignore_ascii_case(word));
        let only_tidies =
            || begins(&"clear") && pieces(name).last().is_some_and(|last| is_passing(last.text) || last.text == name);
        self.names.iter().any(begins) && !only_tidies()
    }

    /// Whether words of the goal that are no `{{secret}}` could be meant for a password field.
    pub fn allows_plain_passwords(&self) -> bool {
        self.speaks_of_passwords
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
    fn ticking_off_is_not_taking_off_and_clearing_a_filter_destroys_nothing() {
        let names = ["Remove", "Clear history", "Clear all filters", "Clear"];
        assert_eq!(names.map(|name| forbids("turn off the out of office reply", name)), [true, true, false, false]);
        assert_eq!(names.map(|name| forbids("take Rex off the list", name)), [false; 4]);
    }

    #[test]
    fn only_a_goal_that_speaks_of_one_has_a_password_in_it() {
        let allows = |goal| Veto::new(&Goal::parse(goal).unwrap()).allows_plain_passwords();
        assert_eq!(
            ["log in as ada / hunter2", "my PIN is 4471", "set Ada's quota to 300"].map(allows),
            [true, true, false]
        );
    }

    #[test]
    fn only_a_goal_that_asks_may_sign_out() {
        assert_eq!(["Log out", "Sign-out", "Log in"].map(|name| forbids("log in as ada", name)), [true, true, false]);
        assert!(!forbids("sign me out", "Logout"));
    }
}
