//! Dates as people write them, and as text fields ask for them.

use std::sync::LazyLock;

use jiff::Span;
use jiff::civil::{Date, Weekday};
use regex::Regex;

use super::{Calendar, number};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Which of the first two numbers of 01/02/2031 is the day.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    #[default]
    MonthFirst,
}

impl DateOrder {
    /// A date that could be read in two ways, as this order reads it and in a form that cannot be misread.
    pub fn spell_out(self, text: &str) -> Option<String> {
        let (reading, time) = self.read(text)?;
        let date = reading.ambiguous.then_some(reading.date)?;
        Some(time.map_or_else(|| date.to_string(), |time| format!("{date} {}", super::time::iso(time))))
    }

    pub fn can_read(self, text: &str) -> bool {
        self.read(text).is_some()
    }

    fn read(self, text: &str) -> Option<(Reading, Option<jiff::civil::Time>)> {
        let (time, rest) = super::time::split(text);
        Some((read(&rest, Calendar { today: jiff::ZonedDateTime::now().date(), order: self })?, time))
    }

    /// The order of a locale that names a country, such as `en_GB.UTF-8` or `zh-Hans-CN`.
    pub fn of_locale(locale: &str) -> Option<Self> {
        let mut tags = locale.split(['.', '@']).next()?.split(['_', '-']).skip(1);
        Some(match tags.find(|tag| matches!(tag.len(), 2 | 3))? {
            // Where the year comes first, the month is before the day too.
            "US" | "PH" | "PR" | "CN" | "TW" | "JP" | "KR" | "HU" | "LT" => Self::MonthFirst,
            _ => Self::DayFirst,
        })
    }
}

#[derive(Clone, Copy)]
pub struct Reading {
    pub date: Date,
    /// Day and month could have been the other way round.
    pub ambiguous: bool,
}

struct Parts {
    words: Vec<String>,
    numbers: Vec<String>,
    month: Option<i8>,
}

impl Parts {
    fn of(text: &str) -> Self {
        static PART: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9]+|[a-z]+").unwrap());
        let text = text.to_lowercase();
        let parts = PART.find_iter(&text).map(|part| part.as_str().to_owned());
        let (numbers, words): (Vec<_>, Vec<_>) = parts.partition(|part| part.as_bytes()[0].is_ascii_digit());
        let month = position(&words, &MONTHS).map(|index| index + 1);
        Self { words, numbers, month }
    }

    fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    fn numbers(&self) -> Vec<&str> {
        self.numbers.iter().map(String::as_str).collect()
    }
}

/// Which of `names` one of the words spells out or abbreviates.
fn position(words: &[String], names: &[&str]) -> Option<i8> {
    let is_named = |name: &&str| words.iter().any(|word| word.len() >= 3 && name.starts_with(word.as_str()));
    names.iter().position(is_named).map(|index| index as i8)
}

pub fn read(text: &str, calendar: Calendar) -> Option<Reading> {
    let parts = Parts::of(text);
    let today = calendar.today;
    let date = match (parts.month, parts.numbers().as_slice()) {
        (Some(month), [year, day]) if year.len() == 4 => on(Some(year), month, day, today),
        (Some(month), [day, year]) => on(Some(year), month, day, today),
        (Some(month), [day]) => on(None, month, day, today),
        (None, [packed]) if packed.len() == 8 => {
            on(Some(&packed[..4]), packed[4..6].parse().ok()?, &packed[6..], today)
        }
        (None, [year, month, day]) if year.len() == 4 => on(Some(year), month.parse().ok()?, day, today),
        (None, [first, second, year]) => return in_figures(text, first, second, Some(year), calendar),
        (None, [first, second]) => return in_figures(text, first, second, None, calendar),
        (None, [] | [_]) => relative(text, &parts, today),
        _ => None,
    };
    date.map(|date| Reading { date, ambiguous: false })
}

pub fn read_month(text: &str, calendar: Calendar) -> Option<Reading> {
    let parts = Parts::of(text);
    let today = calendar.today;
    let date = match (parts.month, parts.numbers().as_slice()) {
        (Some(month), [year]) => on(Some(year), month, "1", today),
        (Some(month), []) => on(None, month, "1", today.first_of_month()),
        (None, [year, month]) if year.len() == 4 => on(Some(year), month.parse().ok()?, "1", today),
        (None, [month, year]) => on(Some(year), month.parse().ok()?, "1", today),
        _ => return read(text, calendar),
    };
    date.map(|date| Reading { date, ambiguous: false })
}

fn in_figures(text: &str, first: &str, second: &str, year: Option<&str>, calendar: Calendar) -> Option<Reading> {
    let day_first = second.parse().ok().and_then(|month| on(year, month, first, calendar.today));
    let month_first = first.parse().ok().and_then(|month| on(year, month, second, calendar.today));
    // Wherever dates are written with dots, the day comes first.
    let dotted = text.contains(&format!("{first}.{second}"));
    let prefers_day = dotted || calendar.order == DateOrder::DayFirst;
    let date = if prefers_day { day_first.or(month_first) } else { month_first.or(day_first) }?;
    let ambiguous = !dotted && day_first.zip(month_first).is_some_and(|(one, other)| one != other);
    Some(Reading { date, ambiguous })
}

/// Without a year, the next such day. A two-digit year is at most twenty years ahead.
fn on(year: Option<&str>, month: i8, day: &str, today: Date) -> Option<Date> {
    let day = day.parse().ok()?;
    let Some(digits) = year else {
        return (today.year()..today.year() + 9)
            .filter_map(|year| Date::new(year, month, day).ok())
            .find(|&date| date >= today);
    };
    let year: i16 = digits.parse().ok()?;
    let latest = today.year() + 20;
    match digits.len() {
        2 => Date::new(latest - (latest - year).rem_euclid(100), month, day).ok(),
        4 => Date::new(year, month, day).ok(),
        _ => None,
    }
}

fn relative(text: &str, parts: &Parts, today: Date) -> Option<Date> {
    let direction = if parts.has("ago") || parts.has("last") { -1 } else { 1 };
    if let Some(index) = position(&parts.words, &WEEKDAYS).filter(|_| parts.numbers.is_empty()) {
        return today.nth_weekday(direction, Weekday::from_monday_zero_offset(index).ok()?).ok();
    }
    let days = if parts.has("today") || parts.has("tonight") {
        0
    } else if parts.has("tomorrow") {
        1 + i32::from(parts.has("after"))
    } else if parts.has("yesterday") {
        -1 - i32::from(parts.has("before"))
    } else {
        let (_, unit) = [("day", 1), ("week", 7)]
            .into_iter()
            .find(|(unit, _)| parts.has(unit) || parts.has(&format!("{unit}s")))?;
        number::read(text)?.parse::<i32>().ok()?.checked_mul(unit * direction)?
    };
    today.checked_add(Span::new().try_days(days).ok()?).ok()
}

/// A format that a field shows, such as `dd/mm/yyyy`, as a `strftime` format.
pub struct DatePattern(String);

impl DatePattern {
    pub fn find(clues: &str) -> Option<Self> {
        // Day and year go by their initials in English, German, French, Spanish and Italian.
        const UNIT: &str = "dd?|tt|jj|gg|mm?m?|yyyy|yy|jjjj|aaaa|aa";
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!(r"(?i)\b({UNIT})( ?[-/.] ?| )({UNIT})(?:( ?[-/.] ?| )({UNIT}))?\b")).unwrap()
        });
        PATTERN.captures_iter(clues).find_map(|found| {
            let format: String = found.iter().skip(1).flatten().map(|part| directive(part.as_str())).collect();
            (format.contains(['m', 'b']) && format.contains(['y', 'Y'])).then_some(Self(format))
        })
    }

    pub fn has_day(&self) -> bool {
        self.0.contains('d')
    }

    pub fn order(&self) -> Option<DateOrder> {
        let day = self.0.find('d').filter(|_| !self.0.starts_with("%Y"))?;
        Some(if day < self.0.find('m')? { DateOrder::DayFirst } else { DateOrder::MonthFirst })
    }

    pub fn write(&self, date: Date) -> String {
        date.strftime(&self.0).to_string()
    }
}

fn directive(part: &str) -> &str {
    match part.to_lowercase().as_str() {
        "d" => "%-d",
        "dd" | "tt" | "jj" | "gg" => "%d",
        "m" => "%-m",
        "mm" => "%m",
        "mmm" => "%b",
        "yy" | "aa" => "%y",
        "yyyy" | "jjjj" | "aaaa" => "%Y",
        _ => part,
    }
}
