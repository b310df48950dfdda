//! Sample values, and the habits of whoever writes a goal.

use fastrand::Rng;

use crate::corpus::Corpus;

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
const HOSTS: [&str; 4] = ["example.com", "example.org", "example.net", "mail.test"];
const JOINERS: [&str; 12] =
    [" and ", " and ", " and ", " and ", ", then ", ", then ", " and then ", ", and ", ", ", ". ", ". Then ", "; "];
/// A clause that starts like this is a statement or a question, and takes no "please" before it.
const NOT_ORDERS: [&str; 16] = [
    "I", "I'd", "I'm", "I've", "we", "there", "there's", "the", "my", "what", "what's", "which", "where", "how", "is",
    "did",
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

pub fn pick<'a, T>(rng: &mut Rng, items: &'a [T]) -> &'a T {
    &items[rng.usize(..items.len())]
}

/// Text for the slots that any pattern may use.
pub fn generate(corpus: &Corpus, rng: &mut Rng, slot: &str) -> Option<String> {
    let sample = |rng: &mut Rng, key: &str| corpus.values.get(key)?.expand(rng, &mut |_, _| None);
    Some(match slot {
        "person" => format!("{} {}", sample(rng, "given")?, sample(rng, "family")?),
        "username" => {
            let (given, family) = (sample(rng, "given")?, sample(rng, "family")?);
            match rng.u8(..5) {
                0 => slug(&format!("{given} {family}"), "."),
                1 => slug(&format!("{given} {family}"), "_"),
                2 => format!("{}{}", slug(&given, ""), rng.u8(1..99)),
                3 => format!("{given}{family}").replace(' ', ""),
                _ => slug(&given, ""),
            }
        }
        "street" => format!("{1} {0}", sample(rng, "street")?, rng.u8(1..200)),
        "url" => format!("https://{1}/{0}", slug(&sample(rng, "heading")?, "-"), pick(rng, &HOSTS)),
        "email" => {
            let tag = if rng.f32() < 0.1 { "+news" } else { "" };
            format!("{}{tag}@{}", generate(corpus, rng, "username")?.to_lowercase(), pick(rng, &HOSTS))
        }
        "password" if rng.f32() < 0.65 => {
            format!("{{{{{}}}}}", pick(rng, &["password", "password", "password", "pw", "secret"]))
        }
        "password" | "token" => (0..rng.usize(2..10)).map(|_| rng.alphanumeric()).collect(),
        "phone" => {
            format!("{}555{}01{:02}", pick(rng, &["", "+1 202 ", "020 "]), pick(rng, &["-", " "]), rng.u8(..100))
        }
        "date" => date(rng),
        "time" if rng.f32() < 0.6 => format!("{:02}:{}", rng.u8(..24), pick(rng, &["00", "15", "30", "45"])),
        "time" => format!("{}{}", rng.u8(1..13), pick(rng, &["am", "pm", " pm", ":30 am", ":15pm", ":45 PM"])),
        "postcode" if rng.bool() => rng.u32(10_000..99_999).to_string(),
        "postcode" => {
            let letters = [rng.uppercase(), rng.uppercase(), rng.uppercase()];
            format!("{}{} {}{}{}", letters[0], rng.u8(1..20), rng.u8(1..9), letters[1], letters[2])
        }
        "price" => format!("{}.{:02}", rng.u32(1..400), rng.u8(..100)),
        "int" => rng.u32(2..120).to_string(),
        "year" => rng.u32(1990..2035).to_string(),
        "code" => format!("{}{}{}{}", rng.uppercase(), rng.uppercase(), pick(rng, &["-", ""]), rng.u32(10..9999)),
        key => sample(rng, key)?,
    })
}

fn date(rng: &mut Rng) -> String {
    let (day, month, year) = (rng.u8(1..29), rng.usize(1..13), rng.u32(2015..2040));
    let name = if rng.f32() < 0.25 { &MONTHS[month - 1][..3] } else { MONTHS[month - 1] };
    match rng.u8(..7) {
        0 | 1 => format!("{year}-{month:02}-{day:02}"),
        2 => format!("{month:02}/{day:02}/{year}"),
        3 => format!("{name} {day} {year}"),
        4 => format!("{}th {name} {year}", day.clamp(4, 20)),
        _ => format!("{day} {name} {year}"),
    }
}

/// A name that shares words with `name` and is not it.
pub fn look_alike(corpus: &Corpus, rng: &mut Rng, name: &str) -> String {
    let mut words: Vec<&str> = name.split(' ').collect();
    let kind = *pick(rng, &["heading", "category", "family", "city"]);
    let other = generate(corpus, rng, kind).unwrap_or_default();
    let word = other.split(' ').next_back().unwrap_or_default();
    match rng.u8(..10) {
        0..4 if words.len() > 1 => {
            let index = rng.usize(..words.len());
            words[index] = word;
            words.join(" ")
        }
        4 | 5 => format!("{other} {} {name}", pick(rng, &["of", "in", "and", "for"])),
        6 | 7 if !name.contains(' ') => format!("{name}.{}", slug(word, "")),
        8 => format!("{name} ({})", other.to_lowercase()),
        9 if words.len() > 2 => words[..words.len() - 1].join(" "),
        _ => format!("{name} {}", word.to_lowercase()),
    }
}

#[derive(Clone, Copy)]
pub struct Author {
    /// How often they quote.
    pub quoting: f32,
    marks: (char, char),
}

impl Author {
    pub fn draw(rng: &mut Rng) -> Self {
        Self { quoting: *pick(rng, &[0.0, 0.0, 0.0, 0.4, 0.7, 1.0]), marks: *pick(rng, &[('"', '"'), ('\'', '\'')]) }
    }

    /// A value as the goal gives it: bare or in quotes.
    pub fn quote(self, rng: &mut Rng, text: &str) -> String {
        let is_sentence = text.ends_with(['.', '!', '?', ')']) || text.contains(", ");
        let is_token = !text.contains(' ') && text.contains(|c: char| c.is_ascii_digit() || c == '@');
        let likelihood = if is_token { self.quoting * self.quoting * 0.6 } else { self.quoting };
        if !text.starts_with("{{") && (is_sentence || rng.f32() < likelihood) {
            format!("{}{text}{}", self.marks.0, self.marks.1)
        } else {
            text.to_owned()
        }
    }
}

/// Joins clauses into a goal, with the courtesies that people add. No capital is put on one of the `typed` values.
pub fn compose(corpus: &Corpus, rng: &mut Rng, clauses: &[String], typed: &[&str]) -> String {
    let start_sentence = |clause: &str| {
        if typed.iter().any(|text| clause.starts_with(text)) { clause.to_owned() } else { capitalise(clause) }
    };
    let phrase = |rng: &mut Rng, key: &str| {
        corpus.phrases[key].expand(rng, &mut |rng, slot| generate(corpus, rng, slot)).unwrap_or_default()
    };
    let mut goal = String::new();
    for (index, clause) in clauses.iter().enumerate() {
        let joiner = match index {
            0 => "",
            _ if goal.ends_with('?') => " Then ",
            _ if index + 1 < clauses.len() && rng.f32() < 0.6 => ", ",
            _ => *pick(rng, &JOINERS),
        };
        goal += joiner;
        goal += &if joiner == ". " { start_sentence(clause) } else { clause.clone() };
    }
    let first_word = goal.split(' ').next().unwrap_or_default();
    if rng.f32() < 0.07
        && first_word.starts_with(char::is_lowercase)
        && !goal.ends_with('?')
        && !NOT_ORDERS.contains(&first_word)
    {
        goal = format!("{} {goal}", phrase(rng, "opener"));
    }
    match rng.u8(..100) {
        0..2 => goal = format!("{goal}{} {}", pick(rng, &[",", ""]), phrase(rng, "closer")),
        2 => goal = format!("{goal} {}", phrase(rng, "reason")),
        3 => goal = format!("{}{} {goal}", phrase(rng, "preamble"), pick(rng, &[",", "."])),
        _ => {}
    }
    if rng.f32() < 0.7 {
        goal = start_sentence(&goal);
    }
    if rng.f32() < 0.3 && !goal.ends_with('?') { goal + "." } else { goal }
}
