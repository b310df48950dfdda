//! Text with holes. `${name}` is a parameter, `*` is any words, and `$$` and `$*` are those signs themselves.

use std::fmt;
use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::arguments::Arguments;

const IN_ADDRESS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b'/');

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Template(Vec<Part>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Part {
    Text(String),
    Parameter(String),
    Any,
}

/// How two texts are compared. Case and spacing never count.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Name,
    /// Nor does punctuation, as sites write one value in many ways in an address.
    Address,
}

impl Template {
    /// `text` as it stands, whatever signs are in it.
    pub fn literal(text: &str) -> Self {
        [Part::Text(text.into())].into_iter().collect()
    }

    pub fn parameter(name: &str) -> Self {
        Self(vec![Part::Parameter(name.into())])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|part| if let Part::Parameter(name) = part { Some(&**name) } else { None })
    }

    pub fn fill(&self, arguments: &Arguments) -> String {
        self.write(|name| arguments.get(name).into())
    }

    /// For an address: each value is percent-encoded, so that it stays one value.
    pub fn fill_address(&self, arguments: &Arguments) -> String {
        self.write(|name| utf8_percent_encode(arguments.get(name), IN_ADDRESS).to_string())
    }

    /// With each value as `spell` writes it.
    pub fn fill_with(&self, arguments: &Arguments, spell: fn(&str) -> String) -> String {
        self.write(|name| spell(arguments.get(name)))
    }

    /// With its parameters left out.
    pub(crate) fn text(&self) -> String {
        self.write(|_| String::new())
    }

    fn write(&self, value: impl Fn(&str) -> String) -> String {
        let write = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Parameter(name) => value(name),
            Part::Any => "*".into(),
        };
        self.0.iter().map(write).collect()
    }

    pub(crate) fn parts(&self) -> &[Part] {
        &self.0
    }

    pub(crate) fn is_exact(&self) -> bool {
        !self.0.contains(&Part::Any)
    }

    /// Replaces each stretch of text by what `change` makes of it.
    pub(crate) fn map_text(&self, change: impl Fn(&str) -> Self) -> Self {
        let parts = |part: &Part| if let Part::Text(text) = part { change(text).0 } else { vec![part.clone()] };
        self.0.iter().flat_map(parts).collect()
    }

    /// Puts `part` wherever `value` stands as whole words.
    pub(crate) fn replace(&self, value: &str, part: &Part, style: Style) -> Self {
        self.map_text(|text| Self::replacing(text, occurrences(text, value, style), part))
    }

    /// `spans` are in order and do not overlap.
    pub(crate) fn replacing(text: &str, spans: impl IntoIterator<Item = Range<usize>>, part: &Part) -> Self {
        let (mut parts, mut done) = (Vec::new(), 0);
        for span in spans {
            parts.extend([Part::Text(text[done..span.start].into()), part.clone()]);
            done = span.end;
        }
        parts.into_iter().chain([Part::Text(text[done..].into())]).collect()
    }

    /// What stands between the wildcards.
    pub(crate) fn stretches(&self, arguments: &Arguments) -> Vec<String> {
        self.0.split(|part| *part == Part::Any).map(|stretch| Self(stretch.into()).fill(arguments)).collect()
    }

    pub(crate) fn pattern(&self, arguments: &Arguments, style: Style) -> Pattern {
        Pattern { runs: self.stretches(arguments).iter().map(|stretch| tokens(stretch, style)).collect(), style }
    }
}

impl FromIterator<Part> for Template {
    fn from_iter<I: IntoIterator<Item = Part>>(parts: I) -> Self {
        let mut joined = Vec::new();
        for part in parts {
            match (joined.last_mut(), part) {
                (_, Part::Text(text)) if text.is_empty() => {}
                (Some(Part::Text(earlier)), Part::Text(text)) => earlier.push_str(&text),
                (_, part) => joined.push(part),
            }
        }
        Self(joined)
    }
}

impl From<&str> for Template {
    fn from(mut rest: &str) -> Self {
        std::iter::from_fn(|| {
            let parameter = || rest.strip_prefix("${")?.split_once('}').filter(|(name, _)| is_parameter_name(name));
            let (part, after) = match rest.as_bytes() {
                [] => return None,
                [b'*', ..] => (Part::Any, &rest[1..]),
                [b'$', b'$' | b'*', ..] => (Part::Text(rest[1..2].into()), &rest[2..]),
                _ => parameter().map(|(name, after)| (Part::Parameter(name.into()), after)).unwrap_or_else(|| {
                    let (first, after) = rest.split_at(rest.ceil_char_boundary(1));
                    (Part::Text(first.into()), after)
                }),
            };
            rest = after;
            Some(part)
        })
        .collect()
    }
}

impl From<String> for Template {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<Template> for String {
    fn from(template: Template) -> Self {
        template.to_string()
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Any => f.write_str("*"),
            Part::Parameter(name) => write!(f, "${{{name}}}"),
            Part::Text(text) => text.char_indices().try_for_each(|(at, sign)| {
                let is_special = || matches!(text.as_bytes().get(at + 1), None | Some(b'$' | b'*' | b'{'));
                write!(f, "{}{sign}", if sign == '*' || sign == '$' && is_special() { "$" } else { "" })
            }),
        })
    }
}

pub(crate) fn is_parameter_name(name: &str) -> bool {
    name.len() <= 48
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// A template with its values in, ready to be compared with many texts.
pub(crate) struct Pattern {
    runs: Vec<Vec<String>>,
    style: Style,
}

impl Pattern {
    pub fn matches(&self, text: &str) -> bool {
        let tokens = tokens(text, self.style);
        let [first, middle @ .., last] = &self.runs[..] else { return tokens == self.runs[0] };
        let between = tokens.strip_prefix(&first[..]).and_then(|rest| rest.strip_suffix(&last[..]));
        let rest = middle.iter().filter(|run| !run.is_empty()).fold(between, |rest, run| {
            rest.and_then(|rest| Some(&rest[rest.windows(run.len()).position(|words| words == run)? + run.len()..]))
        });
        rest.is_some()
    }
}

/// Each word, and each other sign by itself. In scripts that use no spaces, each character is a word.
pub(crate) fn spans(text: &str, style: Style) -> Vec<Range<usize>> {
    let joins = |c: char| c.is_alphanumeric() && c < '\u{2e80}';
    let mut spans: Vec<Range<usize>> = Vec::new();
    let mut in_word = false;
    for (at, c) in text.char_indices() {
        match spans.last_mut() {
            Some(word) if in_word && joins(c) => word.end = at + c.len_utf8(),
            _ if c.is_alphanumeric() || style == Style::Name && !c.is_whitespace() => spans.push(at..at + c.len_utf8()),
            _ => {}
        }
        in_word = joins(c);
    }
    spans
}

pub(crate) fn tokens(text: &str, style: Style) -> Vec<String> {
    spans(text, style).into_iter().map(|span| text[span].to_lowercase()).collect()
}

/// Where `value` stands in `text` as whole words.
pub(crate) fn occurrences(text: &str, value: &str, style: Style) -> Vec<Range<usize>> {
    let (spans, words, wanted) = (spans(text, style), tokens(text, style), tokens(value, style));
    let (mut found, mut at) = (Vec::new(), 0);
    while !wanted.is_empty() && at < words.len() {
        let is_here = words[at..].starts_with(&wanted);
        found.extend(is_here.then(|| spans[at].start..spans[at + wanted.len() - 1].end));
        at += if is_here { wanted.len() } else { 1 };
    }
    found
}

pub(crate) fn mentions(text: &str, value: &str) -> bool {
    !occurrences(text, value, Style::Name).is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::noise;

    #[test]
    fn any_template_survives_being_written_and_read() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let part = |_| match random.u8(..4) {
                0 => Part::Any,
                1 => Part::Parameter("a".into()),
                _ => Part::Text(noise(&mut random)),
            };
            let template: Template = (0..4).map(part).collect();
            assert_eq!(Template::from(template.to_string()), template, "{template}");
        }
    }

    #[test]
    fn a_value_matches_as_whole_words_and_is_never_a_pattern() {
        let matches = |template: &str, value: &str, text: &str, style| {
            Template::from(template).pattern(&Arguments::of([("a", value)]), style).matches(text)
        };
        assert!(matches("${a} — *", "json", "JSON —  encoder and decoder", Style::Name));
        assert!(matches("/wiki/${a}*", "C (language)", "/wiki/C_(language)?from=1", Style::Address));
        for (value, text) in [("Buy milk", "Buy milk and eggs"), ("Buy *", "Buy milk"), ("C", "C++"), ("cat", "cats")] {
            assert!(!matches("${a}", value, text, Style::Name), "{value}");
        }
        assert_eq!(Template::from("/?q=${a}").fill_address(&Arguments::of([("a", "a&b #")])), "/?q=a%26b%20%23");
    }
}
