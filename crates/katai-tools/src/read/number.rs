//! Numbers as numbers. A column is judged as a whole, since one cell cannot say whether its comma is a decimal point.

use katai_page::text;
use serde_json::Value;

use crate::document::Document;

const SYMBOLS: [char; 11] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₺', '₪', '₫', '฿'];
const CODES: &str = "USD EUR GBP JPY CNY INR CHF CAD AUD NZD SEK NOK DKK PLN CZK BRL MXN ZAR SGD HKD KRW kr zł Kč";
/// Columns of digits that are names.
const NAMING_WORDS: &str = "version|release|phone|telephone|mobile|fax|zip|postcode|code|isbn|sku|iban";
const BLANKS: [&str; 6] = ["", "-", "–", "—", "n/a", "N/A"];
const COMMA_LANGUAGES: &str =
    "bg ca cs da de el es et fi fr hr hu id it lt lv nb nl no pl pt ro ru sk sl sr sv tr uk vi";
/// More digits than this do not survive as a JSON number.
const MOST_DIGITS: usize = 15;

pub fn is_currency(unit: &str) -> bool {
    let country = unit.strip_suffix(SYMBOLS);
    country.is_some_and(|it| it.len() <= 2 && it.bytes().all(|letter| letter.is_ascii_uppercase()))
        || CODES.split(' ').any(|code| code == unit)
}

/// The number, and its currency or other unit.
pub fn parse(text: &str, decimal: char) -> Option<(Value, &str)> {
    let is_digit = |c: char| c.is_ascii_digit();
    let (first, last) = (text.find(is_digit)?, text.rfind(is_digit)?);
    let (before, digits, after) = (&text[..first], &text[first..=last], text[last + 1..].trim());
    let is_measure = text[last + 1..].starts_with(' ')
        && after.len() <= 3
        && after.chars().all(char::is_alphabetic)
        && !(after.starts_with(char::is_uppercase) && after.ends_with(char::is_lowercase));
    let unit = match (before.trim_matches(['-', '−', '+', ' ']), after) {
        ("", "") => "",
        (unit, "") if is_currency(unit) => unit,
        ("", unit) if is_currency(unit) || unit == "%" || is_measure => unit,
        _ => return None,
    };
    let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
    let groups: Vec<&str> = whole.split([',', '.', ' ', '\'', '’']).collect();
    let is_grouped = match &groups[..] {
        [only] => only.len() == 1 || !only.starts_with('0'),
        // India groups by two, until the last three.
        [lead, middle @ .., tail] => {
            (1..=3).contains(&lead.len())
                && !lead.starts_with('0')
                && tail.len() == 3
                && middle.iter().all(|group| matches!(group.len(), 2 | 3))
        }
        [] => false,
    };
    let whole = groups.concat();
    if !is_grouped || whole.len() + fraction.len() > MOST_DIGITS || !whole.chars().chain(fraction.chars()).all(is_digit)
    {
        return None;
    }
    let sign = if before.contains(['-', '−']) { "-" } else { "" };
    let fraction = fraction.trim_end_matches('0');
    let number = format!("{sign}{whole}{}{fraction}", if fraction.is_empty() { "" } else { "." });
    Some((serde_json::from_str(&number).ok()?, unit))
}

/// The decimal marks, the likelier first.
pub fn decimal_marks(document: &Document) -> [char; 2] {
    let language = document.nodes.iter().take(3).find_map(|node| node.attribute("lang")).unwrap_or_default();
    let language = language.split('-').next().unwrap_or_default().to_lowercase();
    if COMMA_LANGUAGES.split(' ').any(|known| known == language) { [',', '.'] } else { ['.', ','] }
}

/// The cells as JSON, and their unit. They are numbers if most are, with one unit. The others stay text.
pub fn column(name: &str, cells: &[String], marks: [char; 2]) -> (Vec<Value>, String) {
    let filled = cells.iter().filter(|cell| !BLANKS.contains(&&***cell)).count();
    let count = |decimal| cells.iter().filter(|cell| parse(cell, decimal).is_some()).count();
    let decimal = if count(marks[1]) > count(marks[0]) { marks[1] } else { marks[0] };
    let parsed: Vec<_> = cells.iter().map(|cell| parse(cell, decimal)).collect();
    let units: Vec<&str> = parsed.iter().flatten().map(|(_, unit)| *unit).collect();
    let has_padding =
        cells.iter().any(|cell| cell.len() > 1 && cell.starts_with('0') && cell.bytes().all(|it| it.is_ascii_digit()));
    let is_numeric = units.len() * 2 > filled && units.iter().all(|unit| *unit == units[0]) && !has_padding;
    if !is_numeric || text::mentions(name, NAMING_WORDS) {
        return (cells.iter().map(|cell| cell.as_str().into()).collect(), String::new());
    }
    let value = |(cell, parsed): (&String, &Option<(Value, &str)>)| match parsed {
        Some((number, _)) => number.clone(),
        None if BLANKS.contains(&&**cell) => Value::Null,
        None => cell.as_str().into(),
    };
    (cells.iter().zip(&parsed).map(value).collect(), units[0].into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_column_is_numbers_only_where_nothing_is_lost() {
        let read = |name, cells: &[&str]| {
            let (values, unit) = column(name, &cells.iter().map(|&cell| cell.into()).collect::<Vec<_>>(), ['.', ',']);
            json!([values, unit])
        };
        assert_eq!(
            read("Total", &["$1,299.00", "-$4.50", "—", "$7", "Free"]),
            json!([[1299, -4.5, null, 7, "Free"], "$"])
        );
        assert_eq!(read("Preis", &["1.299,50 €", "1.300 €"]), json!([[1299.5, 1300], "€"]));
        assert_eq!(read("Share", &["12%", "0.5%"]), json!([[12, 0.5], "%"]));
        assert_eq!(read("People", &["12,34,567", "1 000"]), json!([[1234567, 1000], ""]));
        for (name, cells) in [
            ("Version", ["1.10", "1.9"]),
            ("Agent", ["007", "12"]),
            ("Day", ["2031-01-02", "3 Jan"]),
            ("Card", ["4111111111111111", "4111111111111112"]),
            ("Price", ["$3", "€3"]),
            ("Host", ["10.0.0.1", "A-12"]),
        ] {
            assert_eq!(read(name, &cells), json!([cells, ""]));
        }
    }

    #[test]
    fn any_text_can_be_tried() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..5000 {
            let text: String = (0..random.usize(..9))
                .filter_map(|_| random.choice("0159,. -−€%k".chars().collect::<Vec<_>>()))
                .collect();
            assert!(parse(&text, '.').is_none_or(|(number, _)| number.is_number()), "{text}");
        }
    }
}
