//! Draws wording and sample values.

use fastrand::Rng;

use super::Sim;
use crate::corpus::{Corpus, FieldKind, Kind};
use crate::pattern::Pattern;

/// A slot's name and text. A name that ends in `?` need not be used.
pub type Slots<'s> = &'s [(&'s str, &'s str)];

const TRIES: usize = 60;
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

pub fn capitalise(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

pub fn slug(text: &str, joiner: &str) -> String {
    text.to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(joiner)
}

/// Text for the slots that any pattern may use.
fn generate(corpus: &Corpus, rng: &mut Rng, slot: &str) -> Option<String> {
    let mut sample = |key: &str| corpus.values.get(key)?.expand(rng, &mut |_, _| None);
    Some(match slot {
        "person" => format!("{} {}", sample("given")?, sample("family")?),
        "username" => {
            let (given, family) = (sample("given")?, sample("family")?);
            match rng.u8(..5) {
                0 => slug(&format!("{given} {family}"), "."),
                1 => slug(&format!("{given} {family}"), "_"),
                2 => format!("{}{}", slug(&given, ""), rng.u8(1..99)),
                3 => format!("{given}{family}").replace(' ', ""),
                _ => slug(&given, ""),
            }
        }
        "street" => format!("{1} {0}", sample("street")?, rng.u8(1..200)),
        "postcode" => match rng.bool() {
            true => rng.u32(10_000..99_999).to_string(),
            false => {
                format!("{}{} {}{}{}", rng.uppercase(), rng.u8(1..20), rng.u8(1..9), rng.uppercase(), rng.uppercase())
            }
        },
        "price" => format!("{}.{:02}", rng.u32(1..400), rng.u8(..100)),
        "int" => rng.u32(2..120).to_string(),
        "year" => rng.u32(1990..2035).to_string(),
        "code" => {
            format!("{}{}{}{}", rng.uppercase(), rng.uppercase(), if rng.bool() { "-" } else { "" }, rng.u32(10..9999))
        }
        key => sample(key)?,
    })
}

impl<'a> Sim<'a> {
    pub fn chance(&mut self, probability: f32) -> bool {
        self.rng.f32() < probability
    }

    pub fn pick<'t, T>(&mut self, items: &'t [T]) -> &'t T {
        &items[self.rng.usize(..items.len())]
    }

    /// An index, in proportion to the weights.
    pub fn weighted(&mut self, weights: &[u32]) -> usize {
        let mut ticket = self.rng.u32(..weights.iter().sum::<u32>());
        weights
            .iter()
            .position(|&weight| {
                ticket < weight || {
                    ticket -= weight;
                    false
                }
            })
            .unwrap_or_default()
    }

    /// An expansion that uses every required slot. If the pattern has none, the episode is spoilt.
    pub fn fill(&mut self, pattern: &Pattern, slots: Slots) -> String {
        let corpus = self.corpus;
        for _ in 0..TRIES {
            let mut unused: Vec<&str> =
                slots.iter().map(|(name, _)| *name).filter(|name| !name.ends_with('?')).collect();
            // Patterns list the commonest wording first.
            let reach = if self.chance(0.35) { pattern.count().div_ceil(4) } else { pattern.count() };
            let Some(index) = self.rng.choice(0..reach) else { break };
            let text = pattern.expand_nth(index, &mut self.rng, &mut |rng, slot| {
                unused.retain(|name| *name != slot);
                let given = slots.iter().find(|(name, _)| name.trim_end_matches('?') == slot);
                given.map(|(_, text)| (*text).to_owned()).or_else(|| generate(corpus, rng, slot))
            });
            if let Some(text) = text.filter(|_| unused.is_empty()) {
                return text;
            }
        }
        self.spoilt = true;
        String::new()
    }

    pub fn draw(&mut self, pattern: &Pattern) -> String {
        self.fill(pattern, &[])
    }

    /// One expansion of each of the pattern's alternatives.
    pub fn each(&mut self, pattern: &Pattern) -> Vec<String> {
        let corpus = self.corpus;
        let mut fill = |rng: &mut Rng, slot: &str| generate(corpus, rng, slot);
        (0..pattern.count()).filter_map(|index| pattern.expand_nth(index, &mut self.rng, &mut fill)).collect()
    }

    /// Keeps anything that means the same off the site's filler.
    pub fn reserve(&mut self, pattern: &Pattern) {
        self.each(pattern).iter().for_each(|name| self.stage.reserve(name));
    }

    pub fn phrase(&mut self, key: &str, slots: Slots) -> String {
        self.fill(&self.corpus.phrases[key], slots)
    }

    pub fn label(&mut self, key: &str) -> String {
        self.label_with(key, &[])
    }

    pub fn label_with(&mut self, key: &str, slots: Slots) -> String {
        self.fill(&self.corpus.labels[key], slots)
    }

    pub fn sample(&mut self, key: &str) -> String {
        generate(self.corpus, &mut self.rng, key).unwrap_or_else(|| panic!("data/values.toml has no {key}"))
    }

    pub fn sample_any(&mut self, keys: &[&str]) -> String {
        let key = *self.pick(keys);
        self.sample(key)
    }

    /// Up to `count` texts, none of which is another or one of `taken`.
    pub fn distinct(
        &mut self,
        count: usize,
        taken: &[String],
        mut make: impl FnMut(&mut Self) -> String,
    ) -> Vec<String> {
        let mut texts: Vec<String> = Vec::new();
        for _ in 0..count * 2 {
            let text = make(self);
            if texts.len() < count && !texts.iter().chain(taken).any(|other| other.eq_ignore_ascii_case(&text)) {
                texts.push(text);
            }
        }
        texts
    }

    /// A value as the goal gives it: bare or in quotes.
    pub fn quote(&mut self, text: &str) -> String {
        let is_sentence = text.ends_with(['.', '!', '?', ')']) || text.contains(", ");
        let is_token = !text.contains(' ') && text.contains(|c: char| c.is_ascii_digit() || c == '@');
        let likelihood = if is_token { self.quoting * self.quoting * 0.6 } else { self.quoting };
        if !text.starts_with("{{") && (is_sentence || self.chance(likelihood)) {
            format!("{}{text}{}", self.marks.0, self.marks.1)
        } else {
            text.to_owned()
        }
    }

    /// A label as the goal mentions it: perhaps in lower case, perhaps in quotes.
    pub fn mention(&mut self, label: &str) -> String {
        let label = label.trim_end_matches([':', '…', '*', ' ']);
        if self.chance(0.35) && self.quoting < 1.0 { label.to_lowercase() } else { self.quote(label) }
    }

    pub fn list(&mut self, items: &[String]) -> String {
        let last = if items.len() > 2 { *self.pick(&[" and ", " and ", ", and ", ", "]) } else { " and " };
        match items.split_last() {
            Some((end, rest)) if !rest.is_empty() => format!("{}{last}{end}", rest.join(", ")),
            _ => items.concat(),
        }
    }

    /// A name that shares words with `name` and is not it.
    pub fn look_alike(&mut self, name: &str) -> String {
        let mut words: Vec<&str> = name.split(' ').collect();
        let other = self.sample_any(&["heading", "category", "family", "city"]);
        let word = other.split(' ').next_back().unwrap_or_default();
        match self.weighted(&[4, 2, 2, 1, 1]) {
            0 if words.len() > 1 => {
                let index = self.rng.usize(..words.len());
                words[index] = word;
                words.join(" ")
            }
            1 => format!("{other} {} {name}", self.pick(&["of", "in", "and", "for"])),
            2 if !name.contains(' ') => format!("{name}.{}", slug(word, "")),
            3 => format!("{name} ({})", other.to_lowercase()),
            4 if words.len() > 2 => words[..words.len() - 1].join(" "),
            _ => format!("{name} {}", word.to_lowercase()),
        }
    }

    pub fn value_for(&mut self, field: &FieldKind) -> String {
        let host = *self.pick(&["example.com", "example.org", "example.net", "mail.test"]);
        match field.kind {
            Kind::Email => {
                let tag = if self.chance(0.1) { "+news" } else { "" };
                format!("{}{tag}@{host}", self.sample("username").to_lowercase())
            }
            Kind::Password if self.chance(0.65) => {
                format!("{{{{{}}}}}", self.pick(&["password", "password", "password", "pw", "secret"]))
            }
            Kind::Password => (0..self.rng.usize(3..12)).map(|_| self.rng.alphanumeric()).collect(),
            Kind::Url => format!("https://{host}/{}", slug(&self.sample("heading"), "-")),
            Kind::Tel => format!(
                "{}555{1}01{2:02}",
                self.pick(&["", "+1 202 ", "020 "]),
                self.pick(&["-", " "]),
                self.rng.u8(..100)
            ),
            Kind::Date => self.date(),
            Kind::Time if self.chance(0.6) => {
                format!("{:02}:{}", self.rng.u8(..24), self.pick(&["00", "15", "30", "45"]))
            }
            Kind::Time => {
                format!("{}{}", self.rng.u8(1..13), self.pick(&["am", "pm", " pm", ":30 am", ":15pm", ":45 PM"]))
            }
            Kind::Text if self.chance(0.015) => format!("{{{{{}}}}}", slug(&self.draw(&field.labels), "_")),
            Kind::Text | Kind::Long if self.chance(0.02) => self.sample("foreign"),
            Kind::Text if self.chance(0.12) => {
                self.sample_any(&["title", "company", "phrase", "chore", "category", "identifier"])
            }
            _ => self.draw(&field.values),
        }
    }

    fn date(&mut self) -> String {
        let (day, month, year) = (self.rng.u8(1..29), self.rng.usize(1..13), self.rng.u32(2015..2040));
        let name = if self.chance(0.25) { &MONTHS[month - 1][..3] } else { MONTHS[month - 1] };
        match self.rng.u8(..7) {
            0 | 1 => format!("{year}-{month:02}-{day:02}"),
            2 => format!("{month:02}/{day:02}/{year}"),
            3 => format!("{name} {day} {year}"),
            4 => format!("{}th {name} {year}", day.clamp(4, 20)),
            _ => format!("{day} {name} {year}"),
        }
    }
}
