//! The little that the check of DONE needs to know of a goal's wording.

use std::sync::LazyLock;

use katai_browser::Secrets;
use regex::Regex;

const SENDING: &str = "submit|send|save|post|apply|update|confirm|publish";
const FILLING: &str = "fill|type|enter|write|put|draft|tick|untick|check|uncheck|select|choose|pick";
const GOING_ON: &str = "search|find|log|sign|register|book|order|buy|create|add|press|click|hit|continue|go|out";

#[derive(Default)]
pub struct Goal {
    pub text: String,
    /// Its quoted values, email addresses and `{{secrets}}`.
    pub values: Vec<String>,
    /// It says to save, send or the like.
    pub sends: bool,
    /// It asks for something that typing alone does not do, such as searching or adding.
    pub goes_on: bool,
    /// It asks for a form to be filled in and left.
    pub only_fills: bool,
    unquoted: String,
}

impl Goal {
    pub fn read(text: &str) -> Self {
        // Without Unicode classes they compile in a fraction of the time, which every run spends before its first step.
        static WORDING: LazyLock<[Regex; 4]> = LazyLock::new(|| {
            [
                format!(r"(?i-u)\b({SENDING})\b"),
                format!(r"(?i-u)^(please |just )*({FILLING})\b"),
                format!(r"(?i-u)\b({GOING_ON})\b( (box|field|bar))?"),
                r"(?i-u)\b(not|don(?u:['’])?t|without|never)( \w+)? (submit|send|sav|post|press|click)".to_owned(),
            ]
            .map(|pattern| Regex::new(&pattern).unwrap())
        });
        let [sending, filling, going_on, holding_back] = &*WORDING;
        let (mut values, mut unquoted, mut position) = (Vec::new(), String::new(), 0);
        for (outer, inner) in katai_brief::quotations(text) {
            values.extend((!inner.is_empty()).then(|| text[inner].to_owned()));
            unquoted.extend([&text[position..outer.start], "_"]);
            position = outer.end;
        }
        unquoted += &text[position..];
        let is_email =
            |word: &&str| word.split_once('@').is_some_and(|(user, host)| !user.is_empty() && host.contains('.'));
        let bare_words = unquoted.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        values.extend(bare_words.filter(is_email).map(str::to_owned));
        values.extend(Secrets::names(text).map(|name| format!("{{{{{name}}}}}")));
        let sends = sending.is_match(&unquoted);
        let goes_on = sends || going_on.captures_iter(&unquoted).any(|found| found.get(2).is_none());
        let only_fills = holding_back.is_match(&unquoted) || filling.is_match(&unquoted) && !goes_on;
        Self { text: text.to_owned(), values, sends, goes_on, only_fills, unquoted }
    }

    pub fn says(&self, verb: &str) -> bool {
        words(&self.unquoted).iter().any(|word| word == verb)
    }
}

/// A button's first word, if it is one for sending.
pub fn sending_verb(button: &str) -> Option<&'static str> {
    let word = button.split_whitespace().next()?;
    SENDING.split('|').find(|verb| verb.eq_ignore_ascii_case(word))
}

/// Whether `text` has every word of `value`, whatever their case and punctuation. A secret must be there by name.
pub fn mentions(text: &str, value: &str) -> bool {
    if value.contains("{{") {
        return Secrets::names(value).all(|name| Secrets::names(text).any(|typed| typed == name));
    }
    let wanted = words(value);
    let lower = text.to_lowercase();
    if wanted.is_empty() { text.contains(value) } else { wanted.iter().all(|word| lower.contains(word)) }
}

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
