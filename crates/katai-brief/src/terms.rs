//! Splits text into terms, and reduces each term to the stem by which it is compared.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use rust_stemmers::{Algorithm, Stemmer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece<'a> {
    pub text: &'a str,
    /// A dash, colon, bracket or the like comes before it, as in `Pumps - Catalogue`.
    pub starts_segment: bool,
}

/// The runs of letters and digits in `text`, without a possessive's `s`.
pub fn pieces(text: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            let (gap, tail) = rest.split_at(rest.find(char::is_alphanumeric)?);
            let (word, tail) = tail.split_at(tail.find(|c: char| !c.is_alphanumeric()).unwrap_or(tail.len()));
            rest = tail;
            if word != "s" || !matches!(gap, "'" | "’") {
                let starts_segment =
                    gap == " - " || gap.contains(['—', '–', '|', ':', '(', ')', '[', ']', '·', '»', '›', ',']);
                return Some(Piece { text: word, starts_segment });
            }
        }
    })
}

pub fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

pub fn stem_text(lowercase: &str) -> String {
    match number(lowercase) {
        Some(number) => number.to_string(),
        None => Stemmer::create(Algorithm::English).stem(lowercase).into_owned(),
    }
}

pub fn stem(lowercase: &str) -> u64 {
    hash(stem_text(lowercase))
}

/// Two long words that differ by one letter, or by two that changed places.
pub fn is_respelt(a: &str, b: &str) -> bool {
    let is_long = |word: &str| word.len() >= 6 && word.bytes().all(|c| c.is_ascii_lowercase());
    a.len().abs_diff(b.len()) <= 1
        && a.bytes().next() == b.bytes().next()
        && is_long(a)
        && is_long(b)
        && strsim::osa_distance(a, b) == 1
}

/// One word begins or ends with the other: `classrooms` and `rooms`.
pub fn is_compounded(a: &str, b: &str) -> bool {
    let (part, whole) = if a.len() < b.len() { (a, b) } else { (b, a) };
    part.len() >= 4 && whole.len() >= part.len() + 2 && (whole.starts_with(part) || whole.ends_with(part))
}

const ORDINALS: [&str; 10] =
    ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"];
const CARDINALS: [&str; 10] = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

/// The value of `third` or `3rd`.
pub fn ordinal(lowercase: &str) -> Option<usize> {
    let spelt = ORDINALS.iter().position(|word| *word == lowercase).map(|index| index + 1);
    spelt.or_else(|| ["st", "nd", "rd", "th"].iter().find_map(|suffix| lowercase.strip_suffix(suffix)?.parse().ok()))
}

fn number(lowercase: &str) -> Option<usize> {
    ordinal(lowercase).or_else(|| CARDINALS.iter().position(|word| *word == lowercase).map(|index| index + 1))
}

/// A word too common to mean anything unless its neighbour matches too.
pub fn is_filler(lowercase: &str) -> bool {
    const FILLERS: &str = "a about an and any are as at be by can could do for from have how i if in into is it its just me my \
        of on only or our please s so t than that the their them then there these this to us want was we what when where which \
        will with would you your";
    lowercase.len() <= 6 && FILLERS.split_ascii_whitespace().any(|filler| filler == lowercase)
}
