//! What changed between two snapshots.

use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::snapshot::{Element, Notice, Ref, Snapshot, State};

/// States that follow the pointer, the focus or the scroll position, and so say nothing of an action's effect.
const INCIDENTAL: State = State::FOCUSED.union(State::OFF_SCREEN).union(State::NEEDS_HOVER).union(State::HOVERABLE);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Diff {
    /// The new address, if it changed.
    pub url: Option<String>,
    /// The new title, if it changed.
    pub title: Option<String>,
    pub added: Vec<Ref>,
    pub removed: Vec<Ref>,
    /// Elements whose name, value, options or state changed.
    pub changed: Vec<Ref>,
    /// Notices that were not there before.
    pub notices: Vec<Notice>,
    /// Lines of text that are newly on screen.
    pub text_added: Vec<String>,
    pub text_removed: Vec<String>,
    /// Something came on screen or left it.
    pub scrolled: bool,
}

impl Diff {
    pub fn between(before: &Snapshot, after: &Snapshot) -> Self {
        let mut diff = Self {
            url: (before.url != after.url).then(|| after.url.clone()),
            title: (before.title != after.title).then(|| after.title.clone()),
            notices: after.notices.iter().filter(|notice| !before.notices.contains(notice)).cloned().collect(),
            text_added: lines_only_in(&after.text, &before.text),
            text_removed: lines_only_in(&before.text, &after.text),
            ..Self::default()
        };
        let mut earlier: HashMap<Ref, &Element> = before.elements.iter().map(|element| (element.id, element)).collect();
        for now in &after.elements {
            let Some(then) = earlier.remove(&now.id) else {
                diff.added.push(now.id);
                continue;
            };
            let flipped = then.state ^ now.state;
            diff.scrolled |= flipped.contains(State::OFF_SCREEN);
            let reworded = then.name != now.name || then.value != now.value || then.options != now.options;
            if reworded || !INCIDENTAL.contains(flipped) {
                diff.changed.push(now.id);
            }
        }
        diff.removed = before.elements.iter().map(|element| element.id).filter(|id| earlier.contains_key(id)).collect();
        diff
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

fn lines_only_in(text: &str, other: &str) -> Vec<String> {
    let known: HashSet<&str> = other.lines().collect();
    text.lines().filter(|line| !known.contains(line)).map(str::to_owned).collect()
}

/// A one-line summary.
impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts: Vec<String> = self.url.iter().map(|url| format!("now at {url}")).collect();
        for (refs, verb) in [(&self.added, "added"), (&self.removed, "removed"), (&self.changed, "changed")] {
            if !refs.is_empty() {
                parts.push(format!("{} {verb}", refs.len()));
            }
        }
        parts.extend(self.notices.iter().map(|notice| format!("\"{}\"", notice.text)));
        if parts.is_empty() {
            return f.write_str(match (self.scrolled, self.is_empty()) {
                (true, _) => "scrolled",
                (_, true) => "no change",
                _ => "text changed",
            });
        }
        f.write_str(&parts.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(elements: &[(u32, &str, State)]) -> Snapshot {
        let element = |&(id, value, state): &(u32, &str, State)| Element {
            id: Ref(id),
            value: value.into(),
            state,
            ..Element::default()
        };
        Snapshot { elements: elements.iter().map(element).collect(), ..Snapshot::default() }
    }

    #[test]
    fn typing_and_ticking_are_changes() {
        let none = State::empty();
        let before = page(&[(1, "", none), (2, "", none), (3, "", none)]);
        let diff = Diff::between(&before, &page(&[(1, "Ada", none), (2, "", State::CHECKED), (4, "", none)]));
        assert_eq!((&diff.changed, &diff.added, &diff.removed), (&vec![Ref(1), Ref(2)], &vec![Ref(4)], &vec![Ref(3)]));
        assert_eq!(diff.to_string(), "1 added, 1 removed, 2 changed");
    }

    #[test]
    fn moving_the_focus_is_no_change() {
        assert!(Diff::between(&page(&[(1, "", State::empty())]), &page(&[(1, "", State::FOCUSED)])).is_empty());
    }
}
