//! Facts about one word of the goal: its shape, what was done with it, and where the page shows it.

use super::{Fact, Sheet, Situation, WORD};
use crate::mask::Mask;

impl Situation<'_> {
    pub fn word_facts(&self, index: usize) -> Vec<Fact> {
        let Self { memory, scene, .. } = self;
        let goal = &self.matcher.goal;
        let (word, text) = (&goal.words[index], goal.word(index));
        let progress = &memory.progress;
        let last = memory.steps.last();
        let digits = text.contains(|c: char| c.is_ascii_digit());

        let mut sheet = Sheet::new("word", WORD);
        sheet.flag("first", index == 0);
        sheet.level("from the end", goal.word_count() - 1 - index, 3);
        sheet.flag(
            "last clause",
            goal.words.iter().rfind(|word| word.range.len() > 1).is_some_and(|end| end.clause == word.clause),
        );
        sheet.flag("quoted", word.quote.is_some());
        sheet.flag("opens quote", word.quote.as_ref().is_some_and(|quote| quote.start == word.range.start));
        sheet.flag("closes quote", word.quote.as_ref().is_some_and(|quote| quote.end == word.range.end));
        sheet.flag("secret", goal.is_secret(index));
        sheet.flag("capital", text.starts_with(char::is_uppercase));
        sheet.flag("inner capital", text.chars().skip(1).any(char::is_uppercase));
        sheet.flag("digits", digits);
        sheet.flag("no letters", !text.contains(char::is_alphabetic));
        sheet.flag("at sign", text.contains('@'));
        sheet.flag("colon", digits && text.contains(':'));
        sheet.flag("slash", text.contains('/'));
        sheet.flag("dash", text.contains('-'));
        sheet.flag("dot or underscore", text.len() > 1 && text.contains(['.', '_']));
        sheet.flag("apostrophe", text.contains(['\'', '’']));
        sheet.flag("behind progress", progress.touched().last().is_some_and(|frontier| index <= frontier));

        let last_used = last.map(|step| step.entered | step.name.meant() | step.row.run).unwrap_or_default();
        let notices: Mask = scene.notices.iter().map(|hit| hit.meant()).collect();
        for (name, words) in [
            ("content", self.matcher.content),
            ("typed", progress.typed),
            ("searched", progress.searched),
            ("chosen", progress.chosen),
            ("filled", progress.filled),
            ("clicked", progress.clicked),
            ("clicked loosely", progress.clicked_loosely),
            ("handled", progress.handled),
            ("visited", progress.visited),
            ("unsent", progress.unsent),
            ("last step", last_used),
            ("in heading", scene.heading.shared),
            ("like heading", scene.heading.synonym | scene.heading.close),
            ("in title", scene.title.meant()),
            ("in path", scene.path.meant()),
            ("in query", scene.query.shared),
            ("in fragment", scene.fragment.shared),
            ("on screen", scene.on_screen.shared),
            ("in notice", notices),
            ("names a link", scene.link_names),
            ("names a button", scene.button_names),
            ("names a field", scene.field_names),
            ("is a name", scene.whole_names),
            ("paraphrases a name", scene.paraphrased),
            ("names an option", scene.options),
            ("in a field", scene.field_values),
            ("in the search box", scene.search_values),
            ("ticked", scene.ticked),
            ("unticked", scene.unticked),
            ("selected", scene.selected),
            ("sorted", scene.sorted),
            ("in a row", scene.rows),
            ("concealed", scene.concealed),
            ("heading in view", scene.headings_in_view),
            ("sent", progress.sent),
            ("last row", progress.last_row),
            ("cues a control", scene.cued),
            ("cued a step", memory.steps.iter().map(|step| step.name.cued).collect()),
            ("negated", goal.negated()),
            ("beyond a link", scene.beyond),
            ("anywhere", scene.anywhere),
        ] {
            sheet.flag(name, words.has(index));
        }
        sheet.facts
    }
}
