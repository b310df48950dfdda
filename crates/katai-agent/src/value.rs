//! Puts a value from the goal into the form that its field takes, just before it is typed.

mod date;
pub mod number;
mod time;

use std::sync::LazyLock;

use jiff::civil::Date;
use katai_core::{Element, InputKind};
use regex::Regex;

pub use self::date::DateOrder;
use self::date::{DatePattern, Reading};

/// What a date is read against: "tomorrow" needs today, and 01/02/2031 needs an order.
#[derive(Clone, Copy, Debug)]
pub struct Calendar {
    pub today: Date,
    pub order: DateOrder,
}

#[derive(Debug, PartialEq)]
pub struct Fitted {
    pub text: String,
    /// Set when the value could be read in two ways, to say which one was taken.
    pub assumption: Option<String>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("takes {takes}, and “{text}” is not one")]
pub struct Misfit {
    takes: &'static str,
    text: String,
}

pub fn fit(text: &str, field: &Element, calendar: Calendar) -> Result<Fitted, Misfit> {
    if text.is_empty() || text.contains("{{") {
        return Ok(text.to_owned().into());
    }
    let (time, rest) = time::split(text);
    let date = || date::read(&rest, calendar);
    let (fitted, takes) = match field.input {
        InputKind::Date => (date().map(|date| written(text, date, date.date.to_string())), "a date"),
        InputKind::Month => {
            (date::read_month(&rest, calendar).map(|month| written(text, month, iso_month(month.date))), "a month")
        }
        InputKind::Time => (time.or_else(|| time::bare(text)).map(|time| time::iso(time).into()), "a time"),
        InputKind::DateTime => {
            let both = date().zip(time);
            (
                both.map(|(date, time)| written(text, date, format!("{}T{}", date.date, time::iso(time)))),
                "a date and time",
            )
        }
        InputKind::Number | InputKind::Range => (number::read(text).map(|number| counted(text, number)), "a number"),
        InputKind::Text | InputKind::Tel => {
            return Ok(by_placeholder(text, field, calendar).unwrap_or_else(|| text.to_owned().into()));
        }
        _ => return Ok(text.to_owned().into()),
    };
    fitted.ok_or_else(|| Misfit { takes, text: text.to_owned() })
}

/// A text field shows its format in its label or placeholder: `dd/mm/yyyy`, `MM/YY`, `hh:mm`.
fn by_placeholder(text: &str, field: &Element, calendar: Calendar) -> Option<Fitted> {
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)\bhh?:mm\b( ?(am|pm|aa?)\b)?").unwrap());
    let clues = format!("{} {}", field.name, field.hint);
    let (time, rest) = time::split(text);
    let clock = CLOCK.captures(&clues).zip(time).map(|(pattern, time)| match pattern.get(1) {
        Some(_) => time.strftime("%I:%M %p").to_string(),
        None => time::iso(time),
    });
    let Some(pattern) = DatePattern::find(&clues) else {
        return clock.map(Fitted::from);
    };
    // Whoever writes 01/02/2031 for a dd/mm/yyyy field means what the field means.
    let calendar = Calendar { order: pattern.order().unwrap_or(calendar.order), ..calendar };
    let reading = if pattern.has_day() { date::read(&rest, calendar)? } else { date::read_month(&rest, calendar)? };
    let reading = Reading { ambiguous: reading.ambiguous && pattern.order().is_none(), ..reading };
    let date = pattern.write(reading.date);
    Some(written(text, reading, clock.map_or_else(|| date.clone(), |clock| format!("{date} {clock}"))))
}

fn written(given: &str, reading: Reading, text: String) -> Fitted {
    let assumption = reading.ambiguous.then(|| {
        let date = reading.date.strftime("%-d %B %Y");
        format!("“{given}” was read as {date}; name the month to be exact")
    });
    Fitted { text, assumption }
}

fn counted(given: &str, text: String) -> Fitted {
    let other = match [',', '.'].map(|mark| number::may_be_grouped(given, mark)) {
        [true, _] => Some(format!("{}.{}", &text[..text.len() - 3], &text[text.len() - 3..])),
        [_, true] => Some(text.replace('.', "")),
        _ => None,
    };
    let assumption = other.map(|other| format!("“{given}” was read as {text}, and not as {other}"));
    Fitted { text, assumption }
}

fn iso_month(date: Date) -> String {
    date.strftime("%Y-%m").to_string()
}

impl From<String> for Fitted {
    fn from(text: String) -> Self {
        Self { text, assumption: None }
    }
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;

    use super::*;

    /// A Wednesday.
    const CALENDAR: Calendar = Calendar { today: Date::constant(2030, 6, 12), order: DateOrder::DayFirst };

    fn field(input: InputKind, hint: &str) -> Element {
        Element { input, hint: hint.into(), ..Element::default() }
    }

    #[track_caller]
    fn check(input: InputKind, hint: &str, cases: &[(&str, &str)]) {
        for (given, wanted) in cases {
            let fitted = fit(given, &field(input, hint), CALENDAR).map(|fitted| fitted.text);
            assert_eq!(fitted.as_deref(), Ok(*wanted), "{given}");
        }
    }

    #[test]
    fn a_date_written_any_common_way_becomes_iso() {
        let spellings = [
            "2031-04-23",
            "2031/4/23",
            "20310423",
            "23 April 2031",
            "April 23, 2031",
            "Apr. 23rd 2031",
            "the 23rd of April, 2031",
            "Wednesday, 23 Apr 2031",
            "23-Apr-31",
            "23Apr2031",
            "23/04/2031",
            "4/23/2031",
            "23.04.31",
            "2031年4月23日",
            "23 April",
            "23 April 2031 at 9:15 pm",
        ];
        check(InputKind::Date, "", &spellings.map(|given| (given, "2031-04-23")));
    }

    #[test]
    fn a_relative_date_counts_from_today() {
        let cases = [
            ("today", "2030-06-12"),
            ("Tomorrow", "2030-06-13"),
            ("the day after tomorrow", "2030-06-14"),
            ("yesterday", "2030-06-11"),
            ("on Friday", "2030-06-14"),
            ("next Wednesday", "2030-06-19"),
            ("last Monday", "2030-06-10"),
            ("in 3 days", "2030-06-15"),
            ("in two weeks", "2030-06-26"),
            ("5 days ago", "2030-06-07"),
            ("12 June", "2030-06-12"),
            ("1/1/85", "1985-01-01"),
        ];
        check(InputKind::Date, "", &cases);
    }

    #[test]
    fn an_ambiguous_date_follows_the_locale_and_says_so() {
        let read = |order| fit("01/02/2031", &field(InputKind::Date, ""), Calendar { order, ..CALENDAR }).unwrap();
        assert_eq!(read(DateOrder::DayFirst).text, "2031-02-01");
        assert_eq!(read(DateOrder::MonthFirst).text, "2031-01-02");
        assert!(read(DateOrder::MonthFirst).assumption.unwrap().contains("2 January 2031"));
        assert_eq!(fit("13/02/2031", &field(InputKind::Date, ""), CALENDAR).unwrap().assumption, None);
    }

    #[test]
    fn a_value_with_two_readings_is_noted_in_every_kind_of_field() {
        let noted = |input, hint, given| fit(given, &field(input, hint), CALENDAR).unwrap().assumption;
        for (input, hint) in [(InputKind::Month, ""), (InputKind::Text, "yyyy-mm-dd"), (InputKind::Text, "MM/YY")] {
            assert!(noted(input, hint, "01/02/2031").unwrap().contains("1 February 2031"), "{hint}");
        }
        assert_eq!(noted(InputKind::Text, "mm/dd/yyyy", "01/02/2031"), None);
        assert_eq!(noted(InputKind::Number, "", "-$1,234").unwrap(), "“-$1,234” was read as -1234, and not as -1.234");
        assert_eq!(noted(InputKind::Range, "", "1.234 €").unwrap(), "“1.234 €” was read as 1.234, and not as 1234");
        for plain in ["1234", "1,234.50", "1,234,567", "0,125", "12,5", "1234.567", "1234,567"] {
            assert_eq!(noted(InputKind::Number, "", plain), None, "{plain}");
        }
    }

    #[test]
    fn a_locale_has_its_countrys_order_however_it_is_spelt() {
        for locale in ["en_GB.UTF-8", "de_DE@euro", "en-AU", "sr-Latn-RS", "es-419"] {
            assert_eq!(DateOrder::of_locale(locale), Some(DateOrder::DayFirst), "{locale}");
        }
        for locale in ["en_US.UTF-8", "es-US", "ja_JP", "zh-Hans-CN"] {
            assert_eq!(DateOrder::of_locale(locale), Some(DateOrder::MonthFirst), "{locale}");
        }
        assert_eq!(["C.UTF-8", "POSIX", "UTF-8", "en"].map(DateOrder::of_locale), [None; 4]);
    }

    #[test]
    fn times_months_and_date_times_become_iso() {
        let times = [
            ("7:05", "07:05"),
            ("7.05pm", "19:05"),
            ("12 AM", "00:00"),
            ("12:30 p.m.", "12:30"),
            ("21h45", "21:45"),
            ("noon", "12:00"),
            ("8 o'clock", "08:00"),
            ("18.45", "18:45"),
            ("0745", "07:45"),
            ("23:59:30", "23:59:30"),
            ("2 May 2031 at 16:20", "16:20"),
        ];
        check(InputKind::Time, "", &times);
        check(InputKind::Month, "", &[("May 2031", "2031-05"), ("05/2031", "2031-05"), ("2031-05-09", "2031-05")]);
        let moments = ["2 May 2031 at 4pm", "2031-05-02T16:00", "16:00 on May 2nd, 2031", "2.5.2031 16:00"];
        check(InputKind::DateTime, "", &moments.map(|given| (given, "2031-05-02T16:00")));
    }

    #[test]
    fn a_text_field_gets_the_pattern_that_it_shows() {
        check(InputKind::Text, "dd/mm/yyyy", &[("May 2, 2031", "02/05/2031"), ("2/5/2031", "02/05/2031")]);
        check(InputKind::Text, "From (MM-DD-YY)", &[("2 May 2031", "05-02-31"), ("05/02/2031", "05-02-31")]);
        check(InputKind::Text, "TT.MM.JJJJ", &[("2031-05-02", "02.05.2031"), ("unknown", "unknown")]);
        check(InputKind::Text, "YYYY-MM-DD hh:mm", &[("2 May 2031, 4pm", "2031-05-02 16:00")]);
        check(InputKind::Tel, "MM / YY", &[("May 2031", "05 / 31"), ("05/31", "05 / 31")]);
        check(InputKind::Text, "hh:mm am", &[("16:20", "04:20 PM")]);
        check(InputKind::Text, "Title", &[("2 May 2031", "2 May 2031"), ("£5", "£5")]);
    }

    #[test]
    fn a_number_loses_its_currency_and_separators() {
        let cases = [
            ("£1,299.50", "1299.50"),
            ("1.299,50 €", "1299.50"),
            ("1 200 000", "1200000"),
            ("1,00,000", "100000"),
            ("CHF 1'250", "1250"),
            ("1,234", "1234"),
            ("1.234", "1.234"),
            ("0,125", "0.125"),
            ("1234,567", "1234.567"),
            ("12,5", "12.5"),
            (".5", "0.5"),
            ("-$20", "-20"),
            ("−3", "-3"),
            ("15%", "15"),
            ("3 nights", "3"),
            ("Twelve", "12"),
            ("two adults", "2"),
            ("twenty-five", "25"),
            ("1e3", "1e3"),
        ];
        check(InputKind::Number, "", &cases);
    }

    #[test]
    fn what_a_field_cannot_take_is_refused() {
        let cases = [
            (InputKind::Date, "31 February 2031"),
            (InputKind::Date, "soon"),
            (InputKind::Date, "May 2031"),
            (InputKind::Time, "25:00"),
            (InputKind::Time, "13 pm"),
            (InputKind::DateTime, "2 May 2031"),
            (InputKind::Number, "many"),
            (InputKind::Number, "3 to 5"),
            (InputKind::Number, "5k"),
            (InputKind::Number, "two hundred"),
            (InputKind::Number, "1.2.3"),
        ];
        for (input, given) in cases {
            assert!(fit(given, &field(input, ""), CALENDAR).is_err(), "{given}");
        }
    }

    #[test]
    fn a_secret_is_left_for_the_keyboard() {
        check(InputKind::Number, "", &[("{{pin}}", "{{pin}}")]);
    }

    #[test]
    fn every_date_survives_every_spelling_and_no_text_panics() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let date = Date::constant(1950, 1, 1).checked_add(random.i32(..).rem_euclid(50_000).days()).unwrap();
            for format in ["%Y-%m-%d", "%d/%m/%Y", "%-d.%-m.%Y", "%-d %B %Y", "%b %-d, %Y", "%A %-d %b %Y"] {
                check(InputKind::Date, "", &[(&date.strftime(format).to_string(), &date.to_string())]);
            }
            let pieces = ["1", "99999", "0", ":", "/", ".", ",", " ", "-", "pm", "may", "in", "days", "é", "٣", "T"];
            let noise: String = (0..random.usize(1..9)).map(|_| random.choice(pieces).unwrap()).collect();
            for input in [InputKind::Date, InputKind::Time, InputKind::Month, InputKind::Number, InputKind::Text] {
                if let Ok(fitted) = fit(&noise, &field(input, "dd/mm/yyyy"), CALENDAR) {
                    assert!(!fitted.text.is_empty(), "{noise}");
                }
            }
        }
    }
}
