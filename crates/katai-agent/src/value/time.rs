//! Times of day as people write them.

use std::sync::LazyLock;

use jiff::civil::Time;
use regex::{Captures, Regex};

/// Finds a time in `text`, and returns it with the text around it.
pub fn split(text: &str) -> (Option<Time>, String) {
    static SPELLINGS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r"(?i)\b(?<hour>[0-9]{1,2})(?:[:.](?<minute>[0-9]{2}))?(?::(?<second>[0-9]{2}))? ?(?<half>[ap])\.?m\b\.?",
            r"(?i)(?:\b|T)(?<hour>[0-9]{1,2})[:h](?<minute>[0-9]{2})(?::(?<second>[0-9]{2}))?",
            r"(?i)\b(?<hour>[0-9]{1,2}) ?(?:h|o['’]clock)\b",
            r"(?i)\b(?:(?<noon>noon|midday)|midnight)\b",
        ]
        .map(|spelling| Regex::new(spelling).unwrap())
    });
    match SPELLINGS.iter().find_map(|spelling| spelling.captures(text)) {
        Some(found) => (read(&found), text.replacen(&found[0], " ", 1)),
        None => (None, text.to_owned()),
    }
}

/// `9`, `0930` and `9.30` are times only because their field takes one.
pub fn bare(text: &str) -> Option<Time> {
    static BARE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(?<hour>[0-9]{1,2}?)(?:\.?(?<minute>[0-9]{2}))?$").unwrap());
    read(&BARE.captures(text.trim())?)
}

pub fn iso(time: Time) -> String {
    time.strftime(if time.second() == 0 { "%H:%M" } else { "%H:%M:%S" }).to_string()
}

fn read(found: &Captures) -> Option<Time> {
    let part = |name| found.name(name).map_or(Some(0), |digits| digits.as_str().parse::<i8>().ok());
    let hour = match found.name("half").map(|half| half.as_str().eq_ignore_ascii_case("p")) {
        Some(afternoon) => part("hour").filter(|hour| (1..=12).contains(hour))? % 12 + 12 * i8::from(afternoon),
        None if found.name("noon").is_some() => 12,
        None => part("hour")?,
    };
    Time::new(hour, part("minute")?, part("second")?, 0).ok()
}
