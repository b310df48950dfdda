//! Finds which words of the goal a piece of page text repeats, paraphrases or resembles.

use std::sync::Arc;

use foldhash::HashMap;

use crate::goal::Goal;
use crate::lexicon::{LONGEST_SYNONYM, Lexicon, Listing};
use crate::mask::Mask;
use crate::terms::{is_compounded, is_filler, is_respelt, pieces, stem};

const CLOSE: f32 = 0.55;
const RELATED: f32 = 0.36;
/// A longer text is no label.
const TERMS_PER_LABEL: usize = 5;
const TERMS_PER_WORD: usize = 6;
const TERMS_PER_TEXT: usize = 400;

/// How one text relates to the goal. Each mask is a set of the goal's words.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hit {
    /// The whole text, word for word.
    pub whole: Mask,
    /// A whole part of it between dashes, colons or brackets.
    pub segment: Mask,
    /// Two or more words in a row.
    pub run: Mask,
    /// Every shared word: the three above, and single words that are not fillers.
    pub shared: Mask,
    pub synonym: Mask,
    pub close: Mask,
    pub related: Mask,
    /// Words that often call for a control with this label: "password" for "Account".
    pub cued: Mask,
    /// The share of the text that the goal repeats or paraphrases.
    pub coverage: f32,
    pub terms: usize,
}

impl Hit {
    pub fn meant(&self) -> Mask {
        self.shared | self.synonym
    }

    pub fn phrase(&self) -> Mask {
        self.whole | self.segment
    }
}

#[derive(Clone, Copy)]
struct Term {
    stem: u64,
    id: u16,
    filler: bool,
    numeric: bool,
    /// Where it stands among the goal's terms.
    positions: Mask,
    /// The pairs of words that spell it when joined: `log in` for `login`.
    joined: Mask,
    /// The words that are another spelling of it, or a slip of the fingers.
    respelt: Mask,
    close: Mask,
    related: Mask,
}

struct GoalTerm {
    text: String,
    stem: u64,
    id: u16,
    filler: bool,
    word: usize,
}

pub struct Matcher {
    pub goal: Goal,
    /// The words that are neither fillers nor punctuation.
    pub content: Mask,
    lexicon: Arc<Lexicon>,
    terms: Vec<GoalTerm>,
    joined: HashMap<u64, Mask>,
    groups: HashMap<u16, Mask>,
    known: HashMap<Box<str>, Term>,
    scratch: Vec<(Term, bool)>,
}

impl Matcher {
    pub fn new(goal: Goal, lexicon: Arc<Lexicon>) -> Self {
        let spelt: Vec<(usize, String)> = (0..goal.word_count())
            .flat_map(|word| {
                pieces(goal.word(word)).take(TERMS_PER_WORD).map(move |piece| (word, piece.text.to_lowercase()))
            })
            .take(Mask::CAPACITY)
            .collect();
        let terms: Vec<GoalTerm> = spelt
            .iter()
            .map(|(word, text)| GoalTerm {
                text: text.clone(),
                stem: stem(text),
                id: lexicon.id(text),
                filler: is_filler(text),
                word: *word,
            })
            .collect();
        let mut joined: HashMap<u64, Mask> = HashMap::default();
        for pair in spelt.windows(2) {
            *joined.entry(stem(&format!("{}{}", pair[0].1, pair[1].1))).or_default() |=
                Mask::span(pair[0].0..=pair[1].0);
        }

        let mut groups: HashMap<u16, Mask> = HashMap::default();
        let stems: Vec<u64> = terms.iter().map(|term| term.stem).collect();
        for start in 0..terms.len() {
            let mut note = |phrase: &[u64], words: Mask| {
                for &group in
                    [Listing::Synonym, Listing::Cue].iter().flat_map(|&listing| lexicon.groups(listing, phrase))
                {
                    *groups.entry(group).or_default() |= words;
                }
            };
            for end in start..terms.len().min(start + LONGEST_SYNONYM) {
                if end > start || !terms[start].filler {
                    note(&stems[start..=end], Mask::span(terms[start].word..=terms[end].word));
                }
            }
            // A verb parted from its particle: "sign me in".
            if let Some([verb, object, particle]) = terms.get(start..start + 3)
                && object.filler
            {
                note(&[verb.stem, particle.stem], Mask::of(verb.word) | Mask::of(particle.word));
            }
        }
        let content = terms.iter().filter(|term| !term.filler).map(|term| Mask::of(term.word)).collect();
        Self { goal, content, lexicon, terms, joined, groups, known: HashMap::default(), scratch: Vec::new() }
    }

    /// The vocabulary ids of the text's first terms.
    pub fn ids(&mut self, text: &str, limit: usize) -> Vec<u16> {
        let ids: Vec<u16> = pieces(text).take(limit).map(|piece| self.term(piece.text).id).collect();
        // A mark or a glyph such as × is a word of its own.
        if ids.is_empty() && !text.is_empty() { vec![self.lexicon.id(text)] } else { ids }
    }

    pub fn hit(&mut self, text: &str) -> Hit {
        let mut terms = std::mem::take(&mut self.scratch);
        terms.clear();
        let mut numbering = true;
        for piece in pieces(text).take(TERMS_PER_TEXT) {
            let term = self.term(piece.text);
            // The number in "4.2 Pumps" is a segment of its own.
            terms.push((term, piece.starts_segment || (numbering && !term.numeric)));
            numbering &= term.numeric;
        }
        let mut hit = if terms.is_empty() { Hit::default() } else { self.compare(&terms) };
        // The text parts what the goal joins: "Log in" for "login".
        if terms.len() == 2 && !hit.whole.any() {
            let joined: String = pieces(text).map(|piece| piece.text).collect();
            let positions = self.term(&joined).positions;
            if positions.any() {
                hit.whole = self.words_at(positions);
                hit.shared |= hit.whole;
                hit.coverage = 1.0;
            }
        }
        self.scratch = terms;
        hit
    }

    fn compare(&self, terms: &[(Term, bool)]) -> Hit {
        let mut hit = Hit { terms: terms.len(), whole: self.phrase(terms), ..Hit::default() };
        for segment in terms.chunk_by(|_, (_, starts_segment)| !starts_segment) {
            if segment.iter().any(|(term, _)| !term.filler && !term.numeric) {
                hit.segment |= self.phrase(segment);
            }
        }
        let (mut covered, mut total) = (0.0, 0.0);
        let mut paraphrased_until = 0;
        let mut looked_up_until = 0;
        for (index, (term, _)) in terms.iter().enumerate() {
            let neighbour = |index: Option<usize>| {
                let other = index.and_then(|index| terms.get(index)).map(|(other, _)| other);
                other.filter(|other| !(other.filler && term.filler)).map_or(0, |other| other.positions.0)
            };
            let in_run = Mask(neighbour(index.checked_sub(1)) << 1 | neighbour(Some(index + 1)) >> 1) & term.positions;
            hit.run |= self.words_at(in_run);
            // Where the goal repeats a word, a run shows which use is meant.
            let shared = if term.filler {
                self.words_at(in_run)
            } else {
                self.words_at(in_run.or(term.positions)) | term.joined
            };
            hit.shared |= shared;
            hit.synonym |= term.respelt;
            hit.close |= term.close;
            hit.related |= term.related;

            if index >= looked_up_until {
                let (length, synonyms) = self.longest_listed(Listing::Synonym, &terms[index..]);
                looked_up_until = index + length;
                if synonyms.any() {
                    hit.synonym |= synonyms;
                    paraphrased_until = looked_up_until;
                }
            }
            let weight = if term.filler { 0.2 } else { 1.0 };
            total += weight;
            covered += weight * f32::from((shared | term.respelt).any() || index < paraphrased_until);
        }
        hit.shared = hit.whole.or(hit.shared | hit.segment);
        hit.synonym = hit.synonym - hit.shared;
        let mut index = 0;
        while index < terms.len() && terms.len() <= TERMS_PER_LABEL {
            let (length, cues) = self.longest_listed(Listing::Label, &terms[index..]);
            hit.cued |= cues - hit.meant();
            index += length;
        }
        hit.coverage = if hit.whole.any() { 1.0 } else { covered / total };
        hit
    }

    /// The words where the goal has all these terms in a row.
    fn phrase(&self, terms: &[(Term, bool)]) -> Mask {
        let ends = terms[1..].iter().fold(terms[0].0.positions, |ends, (term, _)| Mask(ends.0 << 1) & term.positions);
        let words = self.words_at(ends.iter().map(|end| Mask::span(end + 1 - terms.len()..=end)).collect());
        if terms.len() == 1 { words | terms[0].0.joined } else { words }
    }

    /// The length of the longest listed phrase that the terms start with, and the goal's words for it.
    fn longest_listed(&self, listing: Listing, terms: &[(Term, bool)]) -> (usize, Mask) {
        let stems: [u64; LONGEST_SYNONYM] =
            std::array::from_fn(|index| terms.get(index).map_or(0, |(term, _)| term.stem));
        let shortest = 1 + usize::from(terms[0].0.filler);
        for length in (shortest..=terms.len().min(LONGEST_SYNONYM)).rev() {
            let groups = self.lexicon.groups(listing, &stems[..length]);
            if !groups.is_empty() {
                return (length, groups.iter().filter_map(|group| self.groups.get(group).copied()).collect());
            }
        }
        (1, Mask::default())
    }

    fn words_at(&self, positions: Mask) -> Mask {
        positions.iter().map(|position| Mask::of(self.terms[position].word)).collect()
    }

    fn term(&mut self, text: &str) -> Term {
        if let Some(term) = self.known.get(text) {
            return *term;
        }
        let lowercase = text.to_lowercase();
        let (stem, empty) = (stem(&lowercase), Mask::default());
        let mut term = Term {
            stem,
            id: self.lexicon.id(&lowercase),
            filler: is_filler(&lowercase),
            numeric: text.chars().all(char::is_numeric),
            positions: empty,
            joined: self.joined.get(&stem).copied().unwrap_or_default(),
            respelt: empty,
            close: empty,
            related: empty,
        };
        for (position, other) in self.terms.iter().enumerate() {
            if other.stem == stem {
                term.positions |= Mask::of(position);
            } else if !(term.filler || term.numeric || other.filler) {
                let similarity = self.lexicon.similarity(term.id, other.id);
                // Two known words that merely look alike, such as "export" and "expert", mean different things.
                let may_be_kin = |least| similarity >= least || [term.id, other.id].contains(&Lexicon::UNKNOWN);
                match similarity {
                    _ if may_be_kin(CLOSE) && is_respelt(&lowercase, &other.text) => {
                        term.respelt |= Mask::of(other.word)
                    }
                    _ if may_be_kin(RELATED) && is_compounded(&lowercase, &other.text) => {
                        term.close |= Mask::of(other.word)
                    }
                    CLOSE.. => term.close |= Mask::of(other.word),
                    RELATED.. => term.related |= Mask::of(other.word),
                    _ => {}
                }
            }
        }
        self.known.insert(text.into(), term);
        term
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matched(goal: &str, text: &str, pick: fn(&Hit) -> Mask) -> String {
        let lexicon =
            Lexicon::new("<pad>\n<unk>", &[0, 0], "log in, sign in\nregister, sign up\naccount > password, my name")
                .unwrap();
        let mut matcher = Matcher::new(Goal::parse(goal).unwrap(), Arc::new(lexicon));
        let words = pick(&matcher.hit(text));
        words.iter().map(|index| matcher.goal.word(index)).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn inflections_numbers_and_compounds_match() {
        assert_eq!(matched("list the invoice", "Invoices", |hit| hit.whole), "invoice");
        assert_eq!(matched("open the third page", "3", |hit| hit.whole), "third");
        assert_eq!(matched("please login", "Log in", |hit| hit.whole), "login");
        assert_eq!(matched("check out now", "Checkout", |hit| hit.whole), "check out");
    }

    #[test]
    fn a_slip_or_a_part_of_a_compound_is_nearly_the_word() {
        assert_eq!(matched("show the licence", "License", |hit| hit.synonym), "licence");
        assert_eq!(matched("open the calnedar", "Calendar", |hit| hit.synonym), "calnedar");
        assert_eq!(matched("list the classrooms", "Rooms", |hit| hit.close), "classrooms");
        assert_eq!(matched("open order10", "Order11", |hit| hit.synonym), "");
    }

    #[test]
    fn a_run_picks_one_use_of_a_repeated_word() {
        assert_eq!(matched("swap red wine for red tea", "Red tea, 3 left", |hit| hit.shared), "red tea");
    }

    #[test]
    fn a_part_of_a_title_is_a_phrase() {
        assert_eq!(matched("open water pumps", "4.2 Water pumps - Catalogue", |hit| hit.segment), "water pumps");
    }

    #[test]
    fn synonyms_keep_their_particles_apart() {
        assert_eq!(matched("log me in", "Sign in", |hit| hit.synonym), "log in");
        assert_eq!(matched("log me in", "Sign up", |hit| hit.synonym), "");
    }

    #[test]
    fn a_cue_points_to_a_label_and_not_back() {
        assert_eq!(matched("change my name", "Your account", |hit| hit.cued), "my name");
        assert_eq!(matched("close the account", "Password", |hit| hit.cued | hit.synonym), "");
    }

    #[test]
    fn a_filler_alone_is_no_match() {
        assert_eq!(matched("open the map", "About the firm", |hit| hit.shared), "");
    }
}
