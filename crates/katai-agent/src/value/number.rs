//! Numbers as people write them, to the bare form that a number field takes.

use std::sync::LazyLock;

use regex::Regex;

const ONES: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];

pub fn read(text: &str) -> Option<String> {
    static FIGURES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:^\.)?[0-9]+(?:(?:[.,]|['’\s][0-9]{2})[0-9]+)*").unwrap());
    // Dropping one of these would change the amount.
    static SCALE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)[0-9]k\b|\b(dozen|half|hundred|thousand|million|billion|lakh)\b").unwrap());
    let text = text.trim();
    if text.contains(['e', 'E']) && text.parse::<f64>().is_ok_and(f64::is_finite) {
        return Some(text.to_owned());
    }
    match FIGURES.find_iter(text).collect::<Vec<_>>().as_slice() {
        _ if SCALE.is_match(text) => None,
        [] => in_words(text).map(|number| number.to_string()),
        [figures] => {
            let sign = if text.starts_with(['-', '−']) || text[..figures.start()].ends_with(['-', '−']) {
                "-"
            } else {
                ""
            };
            Some(format!("{sign}{}", ungrouped(figures.as_str())?))
        }
        _ => None,
    }
}

/// The same for a text that is only a number, and that reads the same with either decimal mark.
pub fn exact(text: &str) -> Option<String> {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[-+−\p{Sc}\s]*[0-9][0-9.,'’\s]*\p{Sc}?$").unwrap());
    read(text).filter(|_| PLAIN.is_match(text) && !may_be_grouped(text, ','))
}

/// Whether `mark` could group thousands in it or begin its decimals, as in 1,234.
pub fn may_be_grouped(text: &str, mark: char) -> bool {
    let are_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    text.trim_matches(|c: char| !c.is_ascii_digit()).split_once(mark).is_some_and(|(whole, rest)| {
        whole.len() <= 3 && !whole.starts_with('0') && rest.len() == 3 && are_digits(whole) && are_digits(rest)
    })
}

fn ungrouped(figures: &str) -> Option<String> {
    let is_mark = |c: char| !c.is_ascii_digit();
    let (whole, fraction) =
        match figures.rfind(['.', ',']).map(|at| (&figures[..at], &figures[at..=at], &figures[at + 1..])) {
            // A lone comma before three digits groups thousands, as in English; a lone dot never does.
            Some(_) if may_be_grouped(figures, ',') => (figures, None),
            Some((whole, mark, rest)) if !whole.contains(mark) => (whole, Some(rest)),
            _ => (figures, None),
        };
    let groups: Vec<_> = whole.split(is_mark).collect();
    if groups.len() > 1 && groups.last()?.len() != 3 {
        return None;
    }
    let whole = if whole.is_empty() { "0".to_owned() } else { groups.concat() };
    Some(fraction.map_or_else(|| whole.clone(), |fraction| format!("{whole}.{}", fraction.replace(is_mark, ""))))
}

fn in_words(text: &str) -> Option<usize> {
    let value = |word| {
        let tens = TENS.iter().position(|&name| name == word).map(|index| 10 * (index + 2));
        ONES.iter().position(|&name| name == word).or(tens)
    };
    let text = text.to_lowercase();
    match text.split([' ', '-']).filter_map(value).collect::<Vec<_>>()[..] {
        [number] => Some(number),
        [tens, ones] if tens >= 20 && ones < 10 => Some(tens + ones),
        _ => None,
    }
}
