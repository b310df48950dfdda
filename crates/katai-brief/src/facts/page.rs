//! Facts about the page as a whole, and about its notices.

use katai_core::{NoticeKind, Operation, Region, Role, State};

use super::{Fact, NOTICE, PAGE, Sheet, Situation};
use crate::memory::is_search_field;

impl Situation<'_> {
    pub fn page_facts(&self) -> Vec<Fact> {
        let Self { snapshot, memory, scene, .. } = self;
        let last = memory.steps.last();
        let any = |test: &dyn Fn(&katai_core::Element) -> bool| snapshot.elements.iter().any(test);
        let noticed = |kind| snapshot.notices.iter().any(|notice| notice.kind == kind);
        let edited_forms = || memory.edited.iter().filter_map(|&id| snapshot.element(id)?.form);
        let values = self.matcher.goal.select(|index, word| word.quote.is_some() || self.matcher.goal.is_secret(index));
        let shown = scene.heading.meant() | scene.title.phrase() | scene.selected | scene.headings_in_view;
        let left = self.matcher.content - memory.progress.touched() - memory.progress.visited - shown;

        let mut sheet = Sheet::new("page", PAGE);
        sheet.level("steps", memory.steps.len(), 4);
        sheet.level("last operation", last.map(|step| step.operation as usize), Operation::ALL.len());
        sheet.flag("navigated", last.is_some_and(|step| step.navigated));
        sheet.flag("unchanged", last.is_some_and(|step| !step.changed));
        sheet.level("new notice", last.and_then(|step| step.notice).map(|kind| kind as usize), 3);
        sheet.flag("error shown", noticed(NoticeKind::Error));
        sheet.flag("error page", snapshot.status.is_some_and(|status| status >= 400));
        // A spinner that outlasts two waits in which nothing happened is part of the page.
        let waited_in_vain =
            memory.steps.iter().rev().take(2).filter(|step| step.operation == Operation::Wait && !step.changed).count()
                == 2;
        sheet.flag("busy", snapshot.busy && !waited_in_vain);
        sheet.flag("seen before", last.is_some_and(|step| step.navigated) && memory.has_visited(&snapshot.url));
        sheet.flag("pop-up open", any(&|element| element.region == Region::Popup));
        sheet.flag("invalid field", any(&|element| element.is(State::INVALID)));
        sheet.flag("has search", any(&|element| is_search_field(snapshot, element)));
        sheet.flag("has fields", any(&|element| element.is_typeable() && !is_search_field(snapshot, element)));
        sheet.flag("edited", !memory.edited.is_empty());
        sheet.flag(
            "form unsent",
            edited_forms().any(|form| any(&|element| element.form == Some(form) && element.role == Role::Button)),
        );
        sheet.flag("value unused", (values - memory.progress.touched() - shown).any());
        sheet.level("words left", left.count(), 7);
        let frontier = (memory.progress.touched() | shown).last();
        sheet.level("words left at the end", left.iter().filter(|&word| Some(word) > frontier).count(), 5);
        sheet.hit("heading", &scene.heading);
        sheet.coverage("heading covered", &scene.heading);
        sheet.hit("title", &scene.title);
        sheet.flag("path matches", scene.path.meant().any());
        sheet.flag("query matches", scene.query.shared.any());
        sheet.flag("fragment matches", scene.fragment.shared.any());
        sheet.level("forms sent", memory.sendings, 3);
        sheet.level("many steps", [4, 6, 9].iter().rposition(|&least| memory.steps.len() >= least), 3);
        let is_name = |index: usize| {
            let word = self.matcher.goal.word(index);
            index > 0 && word.starts_with(char::is_uppercase) || word.contains(|c: char| c.is_ascii_digit() || c == '@')
        };
        sheet.level("names left", left.iter().filter(|&word| is_name(word)).count(), 3);
        sheet.flag("names an entry", (scene.whole_names & left).any());
        sheet.flag("links were glimpsed", self.shortlist.iter().any(|candidate| candidate.beyond.is_some()));
        sheet.facts
    }

    pub fn notice_facts(&self, index: usize) -> Vec<Fact> {
        let kind = self.snapshot.notices[index].kind;
        let mut sheet = Sheet::new("notice", NOTICE);
        sheet.level("kind", kind as usize, 3);
        sheet.flag("new", self.memory.steps.last().is_some_and(|step| step.notice == Some(kind)));
        sheet.hit("text", &self.scene.notices[index]);
        sheet.facts
    }
}
