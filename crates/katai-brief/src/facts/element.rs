//! Facts about one shortlisted element.

use katai_core::{InputKind, Region, Role, State};

use super::{ELEMENT, Fact, Sheet, Situation};
use crate::mask::Mask;
use crate::memory::{is_search_field, without_fragment};
use crate::shortlist::Candidate;

const STATES: [(&str, State); 20] = [
    ("checked", State::CHECKED),
    ("selected", State::SELECTED),
    ("expanded", State::EXPANDED),
    ("collapsed", State::COLLAPSED),
    ("disabled", State::DISABLED),
    ("read-only", State::READ_ONLY),
    ("required", State::REQUIRED),
    ("invalid", State::INVALID),
    ("focused", State::FOCUSED),
    ("off screen", State::OFF_SCREEN),
    ("covered", State::COVERED),
    ("needs hover", State::NEEDS_HOVER),
    ("hoverable", State::HOVERABLE),
    ("double-clickable", State::DOUBLE_CLICKABLE),
    ("submits", State::SUBMITS),
    ("column header", State::COLUMN_HEADER),
    ("ascending", State::ASCENDING),
    ("descending", State::DESCENDING),
    ("top heading", State::TOP_HEADING),
    ("in prose", State::IN_PROSE),
];

impl Situation<'_> {
    pub fn element_facts(&self, candidate: &Candidate) -> Vec<Fact> {
        let mut sheet = Sheet::new("element", ELEMENT);
        self.nature(candidate, &mut sheet);
        self.matches(candidate, &mut sheet);
        self.standing(candidate, &mut sheet);
        self.history(candidate, &mut sheet);
        self.surroundings(candidate, &mut sheet);
        self.setting(candidate, &mut sheet);
        self.destination(candidate, &mut sheet);
        sheet.facts
    }

    fn nature(&self, candidate: &Candidate, sheet: &mut Sheet) {
        let (element, url) = (candidate.element, self.snapshot.url.as_str());
        // A form that only wraps a button and posts nothing is a link by other means.
        let has_fields = element.form.is_some_and(|form| self.scene.forms.contains_key(&form));
        let form = self.snapshot.form_of(element).filter(|form| form.posts || has_fields);
        let state =
            if form.is_none() && element.form.is_some() { element.state - State::SUBMITS } else { element.state };
        sheet.level("role", element.role as usize, Role::Text as usize + 1);
        sheet.count("input", element.input as usize, InputKind::File as usize);
        sheet.level("region", element.region as usize, Region::Popup as usize + 1);
        for (name, flag) in STATES {
            sheet.flag(name, state.contains(flag));
        }
        sheet.flag("in a form", form.is_some());
        sheet.flag("form searches", form.is_some_and(|form| form.searches) || is_search_field(self.snapshot, element));
        sheet.flag("has value", element.value.contains(|c: char| !c.is_whitespace() && c != '-'));
        sheet.flag("current option", candidate.option == Some(&element.value));
        sheet.flag("first option chosen", element.options.first() == Some(&element.value));
        sheet.level("name length", [0, 1, 2, 4, 8].iter().filter(|&&most| candidate.name.terms > most).count(), 6);
        sheet.flag("numeric name", candidate.text().parse::<u32>().is_ok());
        sheet.flag("in a row", candidate.row_index.is_some());
        sheet.flag("leads its row", candidate.leads_row);
        sheet.count("position", candidate.position, 4);
        let href = element.destination().unwrap_or_default();
        sheet.flag("links here", href == url || href == without_fragment(url));
        sheet.flag("links within", href != without_fragment(href) && without_fragment(href) == without_fragment(url));
        sheet.flag("links away", !href.is_empty() && href.split('/').nth(2) != url.split('/').nth(2));
    }

    fn matches(&self, candidate: &Candidate, sheet: &mut Sheet) {
        let goal = &self.matcher.goal;
        let (name, row, fresh) = (&candidate.name, &candidate.row, self.fresh());
        let named = name.meant();
        let beside = (row.shared - named) & self.matcher.content;
        sheet.hit("name", name);
        sheet.coverage("name covered", name);
        sheet.count("name words", (named & self.matcher.content).count(), 4);
        sheet.count("fresh name words", (named & fresh).count(), 3);
        sheet.flag("paraphrased", name.synonym.any());
        sheet.level("quotation in name", self.quotation(name.shared), 2);
        sheet.hit("label", &candidate.label);
        sheet.flag("fresh label", (candidate.label.meant() & fresh).any());
        sheet.level(
            "value",
            [candidate.value.whole, candidate.value.run, candidate.value.shared].iter().position(|words| words.any()),
            3,
        );
        sheet.flag("address", (candidate.address - named).any());
        sheet.level(
            "conceals",
            [
                candidate.conceals.phrase(),
                candidate.conceals.shared,
                candidate.conceals.synonym,
                candidate.conceals.close,
            ]
            .iter()
            .position(|words| (*words & fresh).any()),
            4,
        );
        sheet.hit("row", row);
        sheet.count("row words", beside.count(), 4);
        sheet.flag("fresh row", (beside - self.memory.progress.handled).any());
        sheet.hit("section", &candidate.section);
        sheet.flag("counted to", candidate.counted.any());

        let gap = (row.run.or(beside) - named).first().and_then(|word| named.offset(word));
        sheet.level("row from name", gap.map(|gap| [-6, -3, 0, 2, 4, 7].iter().filter(|&&edge| gap > edge).count()), 7);
        let clause = |words: Mask| {
            words.iter().map(|word| Mask::of(goal.words[word].clause.min(Mask::CAPACITY - 1))).collect::<Mask>()
        };
        sheet.flag("row in name's clause", (clause(named) & clause(beside)).any());
    }

    /// How it compares with the other candidates.
    fn standing(&self, candidate: &Candidate, sheet: &mut Sheet) {
        let others = || self.shortlist.iter();
        let named = candidate.name.meant() & self.matcher.content;
        let better = others().filter(|other| other.relevance > candidate.relevance + 0.01).count();
        sheet.level(
            "rank",
            (candidate.relevance > 0.5).then(|| [0, 1, 3, 7].iter().filter(|&&rank| better > rank).count()),
            5,
        );
        sheet.flag(
            "has namesakes",
            others().any(|other| other.order != candidate.order && other.text() == candidate.text()),
        );

        let outdone = |mine: Mask, theirs: &dyn Fn(&Candidate) -> Mask| {
            mine.any()
                && others()
                    .any(|other| !(mine - theirs(other)).any() && ((theirs(other) - mine) & self.matcher.content).any())
        };
        sheet.flag("name outdone", outdone(named, &|other| other.name.meant()));
        sheet.flag("row outdone", outdone(candidate.row.shared & self.matcher.content, &|other| other.row.shared));
        let tighter =
            |other: &Candidate| !(named - other.name.meant()).any() && other.name.coverage > candidate.name.coverage;
        sheet.flag("tighter name exists", named.any() && others().any(tighter));

        let start = |other: &Candidate| {
            (other.name.coverage >= 0.5).then(|| (other.name.meant() & self.fresh()).first()).flatten()
        };
        sheet.flag(
            "next in the goal",
            start(candidate).is_some() && start(candidate) == others().filter_map(start).min(),
        );
        let frontier = self.memory.progress.touched().last();
        sheet.flag("ahead of progress", named.any() && named.last() > frontier);
    }

    fn history(&self, candidate: &Candidate, sheet: &mut Sheet) {
        let (element, memory) = (candidate.element, self.memory);
        let last = memory.steps.last().filter(|step| !step.navigated).and_then(|step| step.target.as_ref());
        let edited_here = |id| self.snapshot.element(id).is_some_and(|field| field.form == element.form);
        sheet.flag("new", memory.is_new(candidate.identity));
        sheet.count("used", memory.uses(candidate.identity), 2);
        sheet.flag("led nowhere", memory.led_nowhere(candidate.identity));
        sheet.flag("visited", element.destination().is_some_and(|href| memory.has_visited(href)));
        sheet.flag("edited", memory.edited.contains(&element.id));
        sheet.flag("form edited", element.form.is_some() && memory.edited.iter().copied().any(edited_here));
        sheet.flag("last target", last.is_some_and(|last| last.id == element.id));
        sheet.flag(
            "just after last target",
            last.is_some_and(|last| {
                let before = candidate.order.saturating_sub(2)..candidate.order;
                self.snapshot.elements[before].iter().any(|other| other.id == last.id)
            }),
        );
        sheet.flag("name was typed", (candidate.name.shared & memory.progress.typed).any());
    }

    /// What the rest of its form and of the page offer.
    fn surroundings(&self, candidate: &Candidate, sheet: &mut Sheet) {
        let element = candidate.element;
        let others = || self.shortlist.iter().filter(|other| other.order != candidate.order);
        let in_form = || others().filter(|other| element.form.is_some() && other.element.form == element.form);
        let is_asked_for = |other: &Candidate| (other.name.meant() & self.fresh()).any() && other.name.coverage >= 0.5;
        let is_field = |other: &&Candidate| other.element.is_field();
        sheet.flag("form has a field still asked for", in_form().filter(is_field).any(is_asked_for));
        sheet.flag(
            "first button of its form",
            element.is(State::SUBMITS)
                && !in_form().any(|other| other.element.is(State::SUBMITS) && other.order < candidate.order),
        );
        let named = candidate.name.shared & self.matcher.content;
        sheet.flag(
            "name is common on the page",
            named.any() && others().filter(|other| !(named - other.name.shared).any()).count() >= 3,
        );
    }

    /// Whether it belongs to the page's own business, or to the frame and the side forms around that.
    fn setting(&self, candidate: &Candidate, sheet: &mut Sheet) {
        let (element, goal) = (candidate.element, &self.matcher.goal);
        let form = element.form.and_then(|form| self.scene.forms.get(&form));
        let most_named = self.scene.forms.values().map(|form| form.named.count()).max();
        sheet.flag("was on an earlier page", self.memory.is_sitewide(candidate.identity));
        sheet.level("form size", form.map(|form| [1, 2, 4, 8].iter().filter(|&&most| form.fields > most).count()), 5);
        sheet.count("form words", form.map_or(0, |form| form.named.count()), 3);
        sheet.flag(
            "form is the best named",
            form.is_some_and(|form| form.named.any() && Some(form.named.count()) == most_named),
        );
        sheet.flag("form holds the goal's words", form.is_some_and(|form| form.holds.any()));
        sheet.flag("has no name", element.name.is_empty());
        let is_untouched = |words: Mask| (words & (self.fresh() - self.memory.progress.touched())).any();
        sheet.flag("name is still due", is_untouched(candidate.name.meant() - self.scene.heading.shared));
        sheet.flag(
            "row was handled",
            (candidate.row.run.or(candidate.row.shared) & self.memory.progress.last_row).any(),
        );
        sheet.flag(
            "value was entered",
            (candidate.value.shared & (self.memory.progress.typed | self.memory.progress.chosen)).any(),
        );
        let place = 4 * candidate.order / self.snapshot.elements.len();
        sheet.level("quarter of the page", place, 4);
        let cued = candidate.name.cued | candidate.label.cued;
        sheet.count("cued words", (cued & self.fresh()).count(), 3);
        sheet.flag("cued by a word that names nothing", (cued & (self.fresh() - self.scene.whole_names)).any());
        sheet.flag("conceals something cued", (candidate.conceals.cued & self.fresh()).any());
        let around = candidate.section.meant() | candidate.row.meant() | candidate.label.meant();
        sheet.flag("name is negated", (candidate.name.meant() & goal.negated()).any());
        sheet.flag("surroundings are negated", (around & goal.negated()).any());
        let number =
            |candidate: &Candidate| candidate.text().parse::<u32>().ok().filter(|_| candidate.row_index.is_none());
        sheet.flag(
            "highest number",
            number(candidate).is_some() && number(candidate) == self.shortlist.iter().filter_map(number).max(),
        );
    }

    /// 0 when the words hold a whole quotation, 1 when they hold part of one.
    fn quotation(&self, words: Mask) -> Option<usize> {
        let goal = &self.matcher.goal;
        let quotes = words.iter().filter_map(|index| goal.words[index].quote.as_ref());
        let missing =
            |quote| (goal.select(|_, word| word.quote.as_ref() == Some(quote)) & self.matcher.content) - words;
        quotes.map(|quote| usize::from(missing(quote).any())).min()
    }
}
