//! Puts a brief together.

use std::ops::RangeInclusive;
use std::sync::Arc;

use katai_core::glimpse::{Glimpse, may_glimpse};
use katai_core::{Action, Element, InputKind, Operation, Ref, Snapshot};

use crate::beyond::Beyond;
use crate::facts::{Fact, Situation};
use crate::goal::{Goal, GoalError};
use crate::lexicon::Lexicon;
use crate::matcher::Matcher;
use crate::memory::{Memory, heading, is_search_field};
use crate::relations::{Relation, Subject, relate_all};
use crate::scene::Scene;
use crate::shortlist::{Candidate, candidates, shortlist};
use crate::veto::Veto;

const STEPS_READ: usize = 6;
const NOTICES_READ: usize = 2;

/// Row 0 is the page, and row `1 + i` is the goal's word `i`.
#[derive(Clone, Debug)]
pub struct Brief {
    pub rows: Vec<Row>,
    pub word_count: usize,
    /// `rows.len()` squared, row by row.
    pub relations: Vec<Relation>,
    pub offers: Vec<Offer>,
}

#[derive(Clone, Debug, Default)]
pub struct Row {
    /// Vocabulary ids of its own text, and of the text around it.
    pub words: Vec<u16>,
    pub context: Vec<u16>,
    pub facts: Vec<Fact>,
}

impl Row {
    pub const MAX_WORDS: usize = 8;
    pub const MAX_CONTEXT: usize = 7;
}

/// An action that the model may choose, scored by the row's output for that operation. Typing has no text yet.
#[derive(Clone, Debug)]
pub struct Offer {
    pub row: usize,
    pub action: Action,
}

/// Follows one run, and writes the brief for each of its pages.
pub struct Briefer {
    matcher: Matcher,
    memory: Memory,
    veto: Veto,
}

impl Briefer {
    pub fn new(goal: &str, lexicon: Arc<Lexicon>) -> Result<Self, GoalError> {
        let goal = Goal::parse(goal)?;
        Ok(Self { veto: Veto::new(&goal), matcher: Matcher::new(goal, lexicon), memory: Memory::default() })
    }

    pub fn goal(&self) -> &Goal {
        &self.matcher.goal
    }

    /// Whether these words of the goal may be typed into the field. A search ends up in the address bar and in the
    /// site's logs, and any field but a password's shows what it is given.
    pub fn may_type(&self, text: &str, field: &Element, snapshot: &Snapshot) -> bool {
        let (is_secret, is_masked) = (text.contains("{{"), field.input == InputKind::Password);
        let takes_a_password = is_masked || field.name.to_lowercase().contains("pass");
        let would_leak =
            is_secret && is_search_field(snapshot, field) || self.goal().gives_as_password(text) && !takes_a_password;
        !would_leak && (!is_masked || is_secret || self.veto.allows_plain_passwords())
    }

    /// The goal's words that spell `text`, preferring ones that have not been typed yet.
    pub fn locate(&self, text: &str) -> Option<RangeInclusive<usize>> {
        let words = self.memory.locate(self.goal(), text)?;
        Some(words.first()?..=words.last()?)
    }

    pub fn record(&mut self, before: &Snapshot, action: &Action, after: &Snapshot) {
        self.memory.record(&mut self.matcher, before, action, after);
    }

    /// Whether reading ahead through this link would tell anything new. A page that is being filled in is left in
    /// peace, since some sites expire its token whenever they serve another.
    pub fn could_glimpse(&self, page: &Snapshot, link: &Element) -> bool {
        self.memory.edited.is_empty() && !self.memory.glimpses.has(&link.href) && may_glimpse(page, link)
    }

    pub fn glimpse(&mut self, page: &Snapshot, link: &Element, glimpse: &Glimpse) {
        let beyond = (!glimpse.lines.is_empty()).then(|| Beyond::read(glimpse, page, &mut self.matcher));
        self.memory.glimpses.insert(&link.href, beyond);
    }

    /// Lists at most `limit` elements, and `needed` as well if it is not among them.
    pub fn brief(&mut self, snapshot: &Snapshot, limit: usize, needed: Option<Ref>) -> Brief {
        let all = candidates(snapshot, &mut self.matcher, &self.memory);
        let scene = Scene::survey(snapshot, &all, &mut self.matcher);
        let mut listed = shortlist(&all, limit);
        let is_needed = |candidate: &&Candidate| Some(candidate.element.id) == needed;
        if !listed.iter().any(|candidate| is_needed(&candidate)) {
            listed.extend(all.iter().find(is_needed).cloned());
        }

        let mut notices: Vec<usize> = (0..snapshot.notices.len()).collect();
        notices.sort_by_key(|&index| snapshot.notices[index].kind as u8);
        notices.truncate(NOTICES_READ);
        let mut rows = self.worded_rows(snapshot, &notices, &listed);

        let goal = &self.matcher.goal;
        let situation =
            Situation { snapshot, matcher: &self.matcher, memory: &self.memory, scene: &scene, shortlist: &listed };
        let steps = self.memory.steps.iter().rev().take(STEPS_READ).enumerate();
        let (subjects, facts): (Vec<Subject>, Vec<Vec<Fact>>) =
            [(Subject::Text(&scene.heading), situation.page_facts())]
                .into_iter()
                .chain((0..goal.word_count()).map(|word| (Subject::Word(word), situation.word_facts(word))))
                .chain(steps.map(|(age, step)| (Subject::Step(step), Situation::step_facts(step, age))))
                .chain(
                    notices.iter().map(|&index| (Subject::Text(&scene.notices[index]), situation.notice_facts(index))),
                )
                .chain(
                    listed
                        .iter()
                        .enumerate()
                        .map(|(i, item)| (Subject::Element(i, item), situation.element_facts(item))),
                )
                .unzip();
        rows.iter_mut().zip(facts).for_each(|(row, facts)| row.facts = facts);
        let offers = offers(snapshot, &listed, rows.len() - listed.len(), &self.veto);
        Brief { relations: relate_all(goal, &subjects), word_count: goal.word_count(), rows, offers }
    }

    fn worded_rows(&mut self, snapshot: &Snapshot, notices: &[usize], listed: &[Candidate]) -> Vec<Row> {
        let goal = self.matcher.goal.clone();
        let mut row = |text: &str, context: &str| Row {
            words: self.matcher.ids(text, Row::MAX_WORDS),
            context: self.matcher.ids(context, Row::MAX_CONTEXT),
            facts: Vec::new(),
        };
        let page_name = heading(snapshot);
        let mut rows = vec![row(page_name, &snapshot.title)];
        rows.extend((0..goal.word_count()).map(|word| row(goal.word(word), "")));
        let steps = self.memory.steps.iter().rev().take(STEPS_READ);
        rows.extend(steps.map(|step| Row { words: step.name_words.clone(), ..Row::default() }));
        rows.extend(notices.iter().map(|&index| row(&snapshot.notices[index].text, "")));
        rows.extend(listed.iter().map(|candidate| {
            let element = candidate.element;
            let section =
                Some(snapshot.section_of(element)).filter(|section| *section != page_name).unwrap_or_default();
            let context = match candidate.option {
                Some(_) => element.name.clone(),
                None => {
                    let hint = element.hint.split(' ').filter(|word| !candidate.text().contains(word)).take(4);
                    hint.chain(section.split(' ').take(3)).collect::<Vec<_>>().join(" ")
                }
            };
            row(candidate.text(), context.trim())
        }));
        rows
    }
}

fn offers(snapshot: &Snapshot, listed: &[Candidate], first_row: usize, veto: &Veto) -> Vec<Offer> {
    let on_page = [
        (Operation::Done, true),
        (Operation::Blocked, true),
        (Operation::Wait, true),
        (Operation::Back, snapshot.can_go_back),
        (Operation::ScrollUp, snapshot.viewport.can_scroll_up),
        (Operation::ScrollDown, snapshot.viewport.can_scroll_down),
    ];
    let mut offers: Vec<Offer> = on_page
        .into_iter()
        .filter(|(_, possible)| *possible)
        .map(|(operation, _)| Offer { row: 0, action: Action::new(operation) })
        .collect();
    let is_vetoed = |candidate: &Candidate| {
        !candidate.element.is_typeable()
            && candidate.element.role.is_control()
            && veto.forbids(candidate.text())
            && !candidate.element.role.is_toggle()
    };
    for (row, candidate) in (first_row..).zip(listed).filter(|(_, candidate)| !is_vetoed(candidate)) {
        let erases = |operation| operation == Operation::TypeText && veto.forbids_typing_over(candidate.element);
        let operations = Operation::ALL.into_iter().filter(|&it| candidate.allows(it) && !erases(it));
        offers.extend(operations.map(|operation| Offer {
            row,
            action: Action { operation, target: Some(candidate.element.id), text: candidate.option.map(str::to_owned) },
        }));
    }
    offers
}
