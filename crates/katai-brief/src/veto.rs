//! Whatever the model thinks, nothing is destroyed or typed over, nobody is signed out and no password is tried unless
//! the goal speaks of that.

use katai_core::policy::DELETING_VERBS;
use katai_core::{Element, InputKind};

use crate::goal::Goal;
use crate::terms::{is_filler, pieces, stem};

const LONGEST_NAME: usize = 4;
/// From this many characters, about a sentence, a field holds somebody's writing rather than a title or a setting.
const LONG_TEXT: usize = 50;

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
const REWRITING: &str = "replace overwrite rewrite write change edit update set correct fix amend revise reword alter \
    modify swap instead should say read text content body only just clear empty query run type enter paste";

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
    /// The stems of the words by which the goal asks.
    said: Vec<u64>,
    speaks_of_passwords: bool,
    speaks_of_rewriting: bool,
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
        Self { names, speaks_of_passwords: says_any(SIGNING_IN), speaks_of_rewriting: says_any(REWRITING), said }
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

    /// Whether the field holds a long text, and the goal speaks neither of rewriting nor of that field.
    pub fn forbids_typing_over(&self, field: &Element) -> bool {
        let is_said = |word: String| !is_filler(&word) && self.said.contains(&stem(&word));
        field.input == InputKind::Multiline
            && field.value.chars().count() >= LONG_TEXT
            && !self.speaks_of_rewriting
            && !pieces(&field.name).any(|word| is_said(word.text.to_lowercase()))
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
    fn only_a_goal_that_asks_may_type_over_a_long_text() {
        let keeps = |goal, value: &str| {
            let (name, input) = ("Minutes of the meeting".into(), InputKind::Multiline);
            let field = Element { name, input, value: value.into(), ..Element::default() };
            Veto::new(&Goal::parse(goal).unwrap()).forbids_typing_over(&field)
        };
        let long = "The treasurer gave her report. ".repeat(4);
        let goals = ["call the note 'May'", "add 'Ada left early'", "replace it all with 'None'", "minutes: none"];
        assert_eq!(goals.map(|goal| keeps(goal, &long)), [true, true, false, false]);
        assert!(!keeps("call the note 'May'", "Untitled"));
    }

    #[test]
    fn only_a_goal_that_asks_may_sign_out() {
        assert_eq!(["Log out", "Sign-out", "Log in"].map(|name| forbids("log in as ada", name)), [true, true, false]);
        assert!(!forbids("sign me out", "Logout"));
    }
}
