//! The goal as the model reads it: words and punctuation, each knowing its place in the text.

use std::ops::{Range, RangeInclusive};

use crate::mask::Mask;

/// Of a longer quotation only this many words are read at each end. It is still typed whole.
const QUOTE_EDGE: usize = 5;
const NEGATIONS: [&str; 10] = ["not", "no", "never", "without", "except", "instead", "rather", "dont", "stop", "nor"];
const OPENING_MARKS: [char; 2] = ['(', '['];
const CLOSING_MARKS: [char; 8] = [',', '.', ';', ':', '!', '?', ')', ']'];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GoalError {
    #[error("the goal is empty")]
    Empty,
    #[error(
        "the goal has {0} words and punctuation marks, and the built-in model reads {limit}: put long text to type in quotes, \
         or split the goal",
        limit = Mask::CAPACITY
    )]
    TooLong(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Word {
    pub range: Range<usize>,
    /// The whole text of the quotation that it is in.
    pub quote: Option<Range<usize>>,
    pub clause: usize,
}

#[derive(Clone, Debug)]
pub struct Goal {
    text: String,
    pub(crate) words: Vec<Word>,
    negated: Mask,
}

impl Goal {
    pub fn parse(text: &str) -> Result<Self, GoalError> {
        let mut words = Vec::new();
        let mut position = 0;
        for (outer, inner) in quotations(text) {
            words.extend(bare_words(text, position..outer.start));
            let chunks: Vec<_> = chunks(text, inner.clone()).collect();
            let read = |index: &usize| *index < QUOTE_EDGE || index + QUOTE_EDGE >= chunks.len();
            let quoted = |index: usize| Word { range: chunks[index].clone(), quote: Some(inner.clone()), clause: 0 };
            words.extend((0..chunks.len()).filter(read).map(quoted));
            position = outer.end;
        }
        words.extend(bare_words(text, position..text.len()));

        let mut clause = 0;
        for word in &mut words {
            let divides = matches!(&text[word.range.clone()], "," | "." | ";" | "!" | "?" | "and" | "then" | "but");
            clause += usize::from(divides && word.quote.is_none());
            word.clause = clause;
        }
        match words.len() {
            0 => Err(GoalError::Empty),
            count if count > Mask::CAPACITY => Err(GoalError::TooLong(count)),
            _ => Ok(Self { text: text.to_owned(), negated: negated(text, &words), words }),
        }
    }

    /// The words that follow a "not" or the like in their clause.
    pub(crate) fn negated(&self) -> Mask {
        self.negated
    }

    pub(crate) fn gives_as_password(&self, value: &str) -> bool {
        quoted_passwords(&self.text).any(|password| &self.text[password] == value)
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    pub fn word(&self, index: usize) -> &str {
        &self.text[self.words[index].range.clone()]
    }

    /// The text of a run of words, or `None` if it is no possible value: it cuts a quotation or joins a secret to more.
    pub fn span_text(&self, span: RangeInclusive<usize>) -> Option<&str> {
        let (first, last) = (&self.words[*span.start()], &self.words[*span.end()]);
        let range = first.range.start..last.range.end;
        let whole = match (&first.quote, &last.quote) {
            (None, None) => span.start() == span.end() || !span.clone().any(|index| self.is_secret(index)),
            (Some(quote), _) => *quote == range,
            (None, Some(_)) => false,
        };
        whole.then(|| &self.text[range])
    }

    /// The words that lie in a range of the goal's bytes.
    fn span_at(&self, bytes: Range<usize>) -> Option<RangeInclusive<usize>> {
        let overlaps = |word: &Word| word.range.start < bytes.end && bytes.start < word.range.end;
        Some(self.words.iter().position(overlaps)?..=self.words.iter().rposition(overlaps)?)
    }

    /// Each place where the goal has exactly this text, as whole words.
    pub(crate) fn occurrences<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Mask> + 'a {
        let spans = self.text.match_indices(text).filter_map(|(start, _)| self.span_at(start..start + text.len()));
        spans.filter(move |span| self.span_text(span.clone()) == Some(text)).map(Mask::span)
    }

    pub(crate) fn is_secret(&self, index: usize) -> bool {
        self.word(index).starts_with("{{") && self.word(index).ends_with("}}")
    }

    pub(crate) fn select(&self, keep: impl Fn(usize, &Word) -> bool) -> Mask {
        self.words
            .iter()
            .enumerate()
            .filter(|(index, word)| keep(*index, word))
            .map(|(index, _)| Mask::of(index))
            .collect()
    }
}

fn negated(text: &str, words: &[Word]) -> Mask {
    let negates = |word: &Word| {
        let spelt = text[word.range.clone()].to_lowercase();
        word.quote.is_none()
            && (NEGATIONS.contains(&spelt.as_str()) || spelt.ends_with("n't") || spelt.ends_with("n’t"))
    };
    let is_negated = |index: &usize| words[..*index].iter().any(|it| it.clause == words[*index].clause && negates(it));
    (0..words.len()).filter(is_negated).map(Mask::of).collect()
}

/// Where each quotation is with its marks, and where its trimmed text is.
pub fn quotations(text: &str) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    std::iter::successors(next_quote(text, 0), |(outer, _)| next_quote(text, outer.end))
}

/// Where the text of each quotation is that follows the word "password".
pub fn quoted_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_password = |(outer, _): &(Range<usize>, Range<usize>)| {
        let since_last_quote = text[..outer.start].rsplit(['"', '\'', '”', '’']).next().unwrap_or_default();
        let mut words = since_last_quote.rsplit(|c: char| !c.is_alphanumeric());
        words
            .find(|word| !matches!(*word, "" | "is" | "to"))
            .is_some_and(|label| label.eq_ignore_ascii_case("password"))
    };
    quotations(text).filter(is_password).map(|(_, inner)| inner)
}

/// An apostrophe inside a word neither opens a quotation nor closes one.
fn next_quote(text: &str, from: usize) -> Option<(Range<usize>, Range<usize>)> {
    let mut unclosed = Vec::new();
    for (offset, opening) in text[from..].char_indices() {
        let closing = match opening {
            '"' | '\'' | '`' => opening,
            '“' => '”',
            '‘' => '’',
            '«' => '»',
            _ => continue,
        };
        let start = from + offset;
        if unclosed.contains(&opening) || text[..start].ends_with(char::is_alphanumeric) {
            continue;
        }
        let body = start + opening.len_utf8();
        let closes = |end: &usize| !text[end + closing.len_utf8()..].starts_with(char::is_alphanumeric);
        let Some(end) = text[body..].match_indices(closing).map(|(offset, _)| body + offset).find(closes) else {
            unclosed.push(opening);
            continue;
        };
        let inner_start = end - text[body..end].trim_start().len();
        return Some((start..end + closing.len_utf8(), inner_start..inner_start + text[body..end].trim().len()));
    }
    None
}

fn chunks(text: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    text[range].split_whitespace().map(move |chunk| {
        let start = chunk.as_ptr() as usize - text.as_ptr() as usize;
        start..start + chunk.len()
    })
}

/// The parts of `File>Export`, arrows included.
fn path_steps(text: &str, chunk: Range<usize>) -> Vec<Range<usize>> {
    let is_path = text[chunk.clone()].split('>').all(|step| step.starts_with(char::is_alphabetic));
    let arrows = text[chunk.clone()].match_indices('>').filter(|_| is_path).map(|(offset, _)| chunk.start + offset);
    let edges: Vec<usize> =
        [chunk.start].into_iter().chain(arrows.flat_map(|at| [at, at + 1])).chain([chunk.end]).collect();
    edges.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// Unquoted words, with a possessive and the punctuation at their ends apart. What is inside stays: `node.js`, `a+b@x.org`.
fn bare_words(text: &str, range: Range<usize>) -> Vec<Word> {
    let mut ranges = Vec::new();
    for chunk in chunks(text, range).flat_map(|chunk| path_steps(text, chunk)) {
        let start = chunk.end - text[chunk.clone()].trim_start_matches(OPENING_MARKS).len();
        let end = start + text[start..chunk.end].trim_end_matches(CLOSING_MARKS).len();
        ranges.extend((chunk.start..start).map(|mark| mark..mark + 1));
        match text[start..end].split_once('=').filter(|(key, _)| key.chars().all(|c| c.is_alphabetic() || c == '_')) {
            Some((key, _)) => {
                let equals = start + key.len();
                ranges.extend([start..equals, equals..equals + 1, equals + 1..end]);
            }
            None => {
                let owner = ["'s", "’s"].iter().find_map(|possessive| text[start..end].strip_suffix(possessive));
                let owner_end = owner.map_or(end, |owner| start + owner.len());
                ranges.extend([start..owner_end, owner_end..end]);
            }
        }
        ranges.extend((end..chunk.end).map(|mark| mark..mark + 1));
    }
    ranges.into_iter().filter(|range| !range.is_empty()).map(|range| Word { range, quote: None, clause: 0 }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<String> {
        let goal = Goal::parse(text).unwrap();
        (0..goal.word_count()).map(|index| goal.word(index).to_owned()).collect()
    }

    #[test]
    fn punctuation_inside_a_word_stays() {
        assert_eq!(
            words("Use node.js, a+b@x.org (size=12.5)."),
            ["Use", "node.js", ",", "a+b@x.org", "(", "size", "=", "12.5", ")", "."]
        );
    }

    #[test]
    fn a_menu_path_is_its_steps() {
        assert_eq!(words("Open File>Export if size>5"), ["Open", "File", ">", "Export", "if", "size>5"]);
    }

    #[test]
    fn apostrophes_are_not_quotes() {
        assert!(
            Goal::parse("Open Bob's page and find Ann's post").unwrap().words.iter().all(|word| word.quote.is_none())
        );
        let goal = Goal::parse("Search for 'Widow's Bay' now").unwrap();
        assert_eq!(goal.span_text(2..=3), Some("Widow's Bay"));
        assert_eq!(goal.span_text(2..=2), None);
        assert_eq!(goal.span_text(1..=3), None);
    }

    #[test]
    fn a_long_quotation_is_typed_whole() {
        let text = "word ".repeat(5000) + "end.";
        let goal = Goal::parse(&format!("Post \"{text}\"")).unwrap();
        assert_eq!(goal.span_text(1..=goal.word_count() - 1), Some(text.as_str()));
    }

    #[test]
    fn goals_past_the_limits_are_refused() {
        assert_eq!(Goal::parse(" \n").unwrap_err(), GoalError::Empty);
        assert_eq!(Goal::parse(&"go ".repeat(129)).unwrap_err(), GoalError::TooLong(129));
    }

    #[test]
    fn words_are_ordered_slices_of_any_text() {
        let alphabet: Vec<char> = "ab é語'\"“”‘’(),.={}: \n".chars().collect();
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..5000 {
            let text: String = (0..rng.usize(..24)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
            let Ok(goal) = Goal::parse(&text) else { continue };
            assert!(goal.words.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start), "{text:?}");
            assert!((0..goal.word_count()).all(|index| !goal.word(index).trim().is_empty()), "{text:?}");
        }
    }
}
