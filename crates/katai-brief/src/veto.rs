//! Whatever the model thinks, nothing is destroyed unless the goal speaks of destroying something.

use crate::goal::Goal;
use crate::terms::{pieces, stem};

/// The verbs with which a control's name says that it destroys.
const DESTROYS: [&str; 8] = ["delete", "remove", "destroy", "erase", "purge", "wipe", "drop", "truncate"];
/// Other words by which a goal may ask for that. The list errs towards allowing.
const ALLOWS: &str = "deletion removal clear clean empty trash bin rid discard scrap ditch gone away out off cancel kill forget \
    longer anymore revoke strike toss chuck close uninstall unlink unassign unsubscribe disconnect detach";

pub fn destroys(name: &str) -> bool {
    pieces(name).next().is_some_and(|first| DESTROYS.iter().any(|verb| verb.eq_ignore_ascii_case(first.text)))
}

pub fn may_destroy(goal: &Goal) -> bool {
    let mut words =
        (0..goal.word_count()).flat_map(|index| pieces(goal.word(index))).map(|piece| stem(&piece.text.to_lowercase()));
    let allowing: Vec<u64> = ALLOWS.split_whitespace().chain(DESTROYS).map(stem).collect();
    words.any(|word| allowing.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_goal_that_asks_may_destroy() {
        let allows = |goal| may_destroy(&Goal::parse(goal).unwrap());
        assert!(
            ["Delete the draft", "take Rex out of the table", "get rid of it", "I want it gone"]
                .into_iter()
                .all(allows)
        );
        assert!(!["last page of students", "rename it to Pumps"].into_iter().any(allows));
        assert!(destroys("Delete selected items") && !destroys("Deleted items") && !destroys("Drag and drop"));
    }
}
