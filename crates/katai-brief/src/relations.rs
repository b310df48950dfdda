//! How each pair of a brief's rows is related. The model adds a learned bias for it to their attention.

use crate::goal::Goal;
use crate::mask::Mask;
use crate::matcher::Hit;
use crate::memory::Step;
use crate::shortlist::Candidate;

pub const RELATION_COUNT: usize = 256;

/// What links one row to another, and how far apart they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Relation {
    pub link: u8,
    pub distance: u8,
}

/// The kinds of pair. Each owns a block of link ids and a block of distance ids.
#[derive(Clone, Copy)]
enum Pair {
    ElementToWord = 1,
    WordToElement,
    StepToWord,
    WordToStep,
    TextToWord,
    WordToText,
    Words,
    Elements,
    StepToElement,
    ElementToStep,
}

const BLOCK: usize = 23;
const DISTANCE_EDGES: [isize; 16] = [-11, -7, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 8, 12];

impl Pair {
    fn relate(self, link: Option<usize>, offset: Option<isize>) -> Relation {
        let bucket = offset.map(|offset| DISTANCE_EDGES.iter().filter(|&&edge| offset > edge).count());
        let id = |index: Option<usize>| (self as usize * BLOCK + index.map_or(0, |index| index + 1)) as u8;
        Relation { link: id(link), distance: id(bucket) }
    }
}

/// What a row stands for.
pub enum Subject<'a> {
    /// The page's heading, or a notice.
    Text(&'a Hit),
    Word(usize),
    Step(&'a Step),
    Element(usize, &'a Candidate<'a>),
}

/// The relation of every row to every row, row by row.
pub fn relate_all(goal: &Goal, subjects: &[Subject]) -> Vec<Relation> {
    subjects.iter().flat_map(|from| subjects.iter().map(move |to| relate(goal, from, to))).collect()
}

fn relate(goal: &Goal, from: &Subject, to: &Subject) -> Relation {
    use Subject::{Element, Step, Text, Word};
    match (from, to) {
        (Element(_, candidate), Word(word)) => element_and_word(Pair::ElementToWord, candidate, *word),
        (Word(word), Element(_, candidate)) => element_and_word(Pair::WordToElement, candidate, *word),
        (Step(step), Word(word)) => step_and_word(Pair::StepToWord, step, *word),
        (Word(word), Step(step)) => step_and_word(Pair::WordToStep, step, *word),
        (Text(hit), Word(word)) => text_and_word(Pair::TextToWord, hit, *word),
        (Word(word), Text(hit)) => text_and_word(Pair::WordToText, hit, *word),
        (Step(step), Element(_, candidate)) => step_and_element(Pair::StepToElement, step, candidate),
        (Element(_, candidate), Step(step)) => step_and_element(Pair::ElementToStep, step, candidate),
        (Word(a), Word(b)) => words(goal, *a, *b),
        (Element(i, a), Element(j, b)) => elements(a, b, *j as isize - *i as isize),
        _ => Relation::default(),
    }
}

fn first_holding(sets: &[Mask], word: usize) -> Option<usize> {
    sets.iter().position(|words| words.has(word))
}

fn first_true(tests: &[bool]) -> Option<usize> {
    tests.iter().position(|holds| *holds)
}

fn element_and_word(pair: Pair, candidate: &Candidate, word: usize) -> Relation {
    let Candidate { name, label, row, section, value, .. } = candidate;
    let (cued, beyond) = (name.cued | label.cued, candidate.beyond.unwrap_or_default());
    let links = [
        name.whole,
        name.segment | name.run,
        name.shared,
        name.synonym,
        value.phrase() | value.run,
        label.shared,
        row.phrase() | row.run,
        row.shared,
        section.shared,
        candidate.conceals.meant(),
        label.synonym | section.synonym,
        name.close,
        candidate.counted,
        candidate.address,
        value.shared,
        row.synonym | label.close | section.close,
        name.related - cued,
        cued,
        candidate.conceals.cued,
        beyond.fields,
        beyond.heading | beyond.controls | beyond.phrases,
        beyond.words,
    ];
    // A field's value is said near its name; what to do to a row is said near the row's name.
    let named = name.meant().or(label.meant());
    let anchor = if candidate.element.is_typeable() {
        named.or(name.close).or(cued)
    } else {
        (row.run - named).or(named).or(row.shared)
    };
    pair.relate(first_holding(&links, word), anchor.offset(word))
}

fn step_and_word(pair: Pair, step: &Step, word: usize) -> Relation {
    let Step { name, row, .. } = step;
    let links = [
        step.entered,
        name.phrase(),
        name.shared,
        name.synonym,
        row.run,
        row.shared,
        step.section.meant(),
        name.close,
        name.cued,
    ];
    pair.relate(first_holding(&links, word), step.entered.or(row.run).or(name.meant()).offset(word))
}

fn text_and_word(pair: Pair, hit: &Hit, word: usize) -> Relation {
    pair.relate(
        first_holding(&[hit.phrase(), hit.shared, hit.synonym, hit.close, hit.cued], word),
        hit.meant().offset(word),
    )
}

fn step_and_element(pair: Pair, step: &Step, candidate: &Candidate) -> Relation {
    let element = candidate.element;
    let link = step.target.as_ref().and_then(|target| {
        first_true(&[
            target.id == element.id || step.identity == candidate.identity,
            (step.row.run & (candidate.row.run | candidate.name.run)).any(),
            (step.entered & candidate.name.shared).any(),
            !step.navigated && target.form.is_some() && target.form == element.form,
            target.name == element.name,
            (step.name.meant() & candidate.name.meant()).any(),
        ])
    });
    pair.relate(link, None)
}

fn words(goal: &Goal, a: usize, b: usize) -> Relation {
    let (first, second) = (&goal.words[a], &goal.words[b]);
    let link = first_true(&[
        a == b,
        first.quote.is_some() && first.quote == second.quote,
        goal.word(a).eq_ignore_ascii_case(goal.word(b)),
        first.clause == second.clause,
        first.clause + 1 == second.clause,
        first.clause == second.clause + 1,
    ]);
    Pair::Words.relate(link, Some(b as isize - a as isize))
}

fn elements(a: &Candidate, b: &Candidate, offset: isize) -> Relation {
    let shared = |a: Option<u32>, b: Option<u32>| a.is_some() && a == b;
    let link = first_true(&[
        offset == 0,
        a.order == b.order,
        shared(a.row_index, b.row_index),
        shared(a.element.form, b.element.form) && shared(a.element.section, b.element.section),
        shared(a.element.form, b.element.form),
        a.text() == b.text(),
        (a.name.meant() & b.name.meant()).any(),
        shared(a.element.section, b.element.section),
    ]);
    Pair::Elements.relate(link, Some(offset))
}
