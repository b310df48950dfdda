//! Rows from a JSON endpoint. Which fields make which column is learned from the rows that the browser showed.

use katai_flow::{Column, JsonRows, Part};
use katai_page::text;
use katai_tools::Document;
use serde_json::Value;
use url::Url;

use crate::listing::{Row, compact};
use crate::pattern::encode;

/// One row cannot tell a field's value from a word that every row has.
pub const FEWEST_ROWS: usize = 2;
const DEEPEST: usize = 6;
/// Prices often come in cents.
const DIVISORS: [u32; 2] = [1, 100];
/// How many fields may make up one column, and how many ways to make it up are tried.
const MOST_FIELDS: usize = 3;
const MOST_TRIES: usize = 2000;

/// `None` unless every column of `shown` can be made from `json`.
pub fn learn(json: &Value, shown: &[Row]) -> Option<JsonRows> {
    let mut lists = Vec::new();
    visit(json, String::new(), &mut |pointer, value| {
        lists.extend(
            value.as_array().filter(|items| items.len() >= shown.len()).map(|items| (pointer.to_owned(), items)),
        );
    });
    let mut names: Vec<&String> = Vec::new();
    for name in shown.iter().flat_map(Row::keys) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    lists.into_iter().filter(|_| shown.len() >= FEWEST_ROWS).find_map(|(pointer, items)| {
        let columns = names.iter().map(|&name| Some((name.clone(), column(name, items, shown)?)));
        let most = (items.len() > shown.len()).then_some(shown.len());
        let learned = JsonRows { items: pointer, columns: columns.collect::<Option<_>>()?, most };
        (read(&learned, json)? == shown).then_some(learned)
    })
}

/// `None` when the JSON has another form than it had.
pub fn read(learned: &JsonRows, json: &Value) -> Option<Vec<Row>> {
    let items = json.pointer(&learned.items)?.as_array()?;
    let items = &items[..items.len().min(learned.most.unwrap_or(usize::MAX))];
    // A field may be null in any row, but one that no row has was renamed.
    let is_present = |field: &str| items.is_empty() || items.iter().any(|item| item.pointer(field).is_some());
    if !learned.columns.values().flat_map(fields).all(is_present) {
        return None;
    }
    let row = |item| {
        let cells = learned.columns.iter().filter_map(|(name, column)| Some((name.clone(), cell(column, item)?)));
        Some(compact(cells.collect())).filter(|row| !row.is_empty())
    };
    items.iter().map(row).collect()
}

/// Whether the answer says that there are more items than those read.
pub fn has_more(learned: &JsonRows, json: &Value, read: usize) -> bool {
    let mut more = json.pointer(&learned.items).and_then(Value::as_array).is_some_and(|items| items.len() > read);
    visit(json, String::new(), &mut |pointer, value| {
        let name = text::identifier_words(pointer).join(" ");
        more |= match value {
            Value::Number(total) if text::mentions(&name, "total|count") => total.as_u64() > Some(read as u64),
            Value::Null | Value::Bool(false) | Value::Object(_) => false,
            _ => text::mentions(&name, "next|more") && value != "",
        } && !pointer.starts_with(&format!("{}/", learned.items));
    });
    more
}

fn fields(column: &Column) -> Vec<&str> {
    match column {
        Column::Number { number, .. } => vec![number],
        Column::Text(parts) => parts
            .iter()
            .filter_map(|part| match part {
                Part::Words(_) => None,
                Part::Field { field } | Part::Encoded { encoded: field } => Some(&**field),
            })
            .collect(),
    }
}

fn cell(column: &Column, item: &Value) -> Option<Value> {
    match column {
        Column::Number { number, divisor } => {
            let value = item.pointer(number)?;
            let value = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())? / f64::from(*divisor);
            serde_json::from_str(&value.to_string()).ok()
        }
        Column::Text(parts) => parts.iter().map(|part| spell(part, item)).collect::<Option<String>>().map(Into::into),
    }
}

fn spell(part: &Part, item: &Value) -> Option<String> {
    let words = |field: &str| match item.pointer(field)? {
        Value::Number(number) => Some(number.to_string()),
        value => value.as_str().map(String::from),
    };
    let spelt = match part {
        Part::Words(words) => words.clone(),
        Part::Field { field } => shown(&words(field)?),
        Part::Encoded { encoded } => encode(&words(encoded)?),
    };
    (!spelt.is_empty()).then_some(spelt)
}

/// A search engine marks up what it matched.
fn shown(words: &str) -> String {
    if words.contains("</") {
        let nowhere = Url::parse("about:blank").expect("it is an address");
        return Document::parse(words, &nowhere, &[]).whole_text();
    }
    text::tidy(words, usize::MAX)
}

fn column(name: &str, items: &[Value], shown: &[Row]) -> Option<Column> {
    let (item, example) = items.iter().zip(shown).find_map(|(item, row)| Some((item, row.get(name)?)))?;
    let fits = |column: &Column| {
        let made = |item| compact(cell(column, item).map(|cell| (name.to_owned(), cell)).into_iter().collect());
        items.iter().zip(shown).all(|(item, row)| made(item).get(name) == row.get(name))
    };
    let mut leaves = Vec::new();
    visit(item, String::new(), &mut |pointer, value| {
        leaves.extend((value.is_string() || value.is_number()).then(|| pointer.to_owned()));
    });
    let Value::String(example) = example else {
        let numbers = |leaf: String| DIVISORS.map(|divisor| Column::Number { number: leaf.clone(), divisor });
        return leaves.into_iter().flat_map(numbers).find(fits);
    };
    let parts = leaves.into_iter().flat_map(|it| [Part::Field { field: it.clone() }, Part::Encoded { encoded: it }]);
    let mut parts: Vec<(Part, String)> = parts.filter_map(|part| Some((part.clone(), spell(&part, item)?))).collect();
    // A long text was cut, so it can only be matched whole.
    if let Some(whole) = parts.iter().map(|(part, _)| Column::Text(vec![part.clone()])).find(fits) {
        return Some(whole);
    }
    parts.retain(|(_, spelt)| example.contains(spelt));
    parts.sort_by_key(|(_, spelt)| std::cmp::Reverse(spelt.len()));
    // Words that every row shares may stand for a field, as "In stock" does. Only a unit is safe to repeat unread.
    let is_unit = name == "currency" || name.ends_with("_unit");
    let mut ways = Vec::new();
    (usize::from(!is_unit)..=MOST_FIELDS).for_each(|count| compose(example, &parts, count, &[], &mut ways));
    ways.into_iter().map(Column::Text).find(fits)
}

/// The ways to write `text` as words around `count` fields.
fn compose(text: &str, fields: &[(Part, String)], count: usize, before: &[Part], ways: &mut Vec<Vec<Part>>) {
    let words = |text: &str| (!text.is_empty()).then(|| Part::Words(text.into()));
    if count == 0 {
        return ways.push(before.iter().cloned().chain(words(text)).collect());
    }
    for (field, spelt) in fields {
        for (at, _) in text.match_indices(spelt) {
            if ways.len() < MOST_TRIES {
                let parts: Vec<Part> =
                    before.iter().cloned().chain(words(&text[..at])).chain([field.clone()]).collect();
                compose(&text[at + spelt.len()..], fields, count - 1, &parts, ways);
            }
        }
    }
}

/// Calls `see` with each value and its JSON Pointer. Of a list, only the first item is entered.
fn visit<'a>(value: &'a Value, pointer: String, see: &mut impl FnMut(&str, &'a Value)) {
    see(&pointer, value);
    match value {
        _ if pointer.matches('/').count() >= DEEPEST => {}
        Value::Object(fields) => {
            for (name, value) in fields {
                visit(value, format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1")), see);
            }
        }
        Value::Array(items) => items.first().into_iter().for_each(|first| visit(first, format!("{pointer}/0"), see)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// What an endpoint answers, and the rows that its page draws from that.
    fn sample(random: &mut fastrand::Rng, count: usize) -> (Value, Vec<Row>) {
        let mut item = |at: usize| {
            let mut word = || {
                (0..random.usize(2..9))
                    .filter_map(|_| random.choice("abé語&1".chars().collect::<Vec<_>>()))
                    .collect::<String>()
            };
            let (name, slug) = (format!("{} {}", word(), word()), word());
            let (id, cents) = (random.u32(1..900) * 20 + at as u32, random.u32(1..99_999) * 20 + at as u32);
            let price: Value = serde_json::from_str(&(f64::from(cents) / 100.).to_string()).unwrap();
            let url = format!("https://a.test/1/p/{id}?as={}", encode(&slug));
            let row = json!({"title": name, "price": price, "currency": "$", "url": url});
            (json!({"id": id, "shelf": 1, "names": {"en/GB": name}, "slug": slug, "cents": cents}), row)
        };
        let (items, rows): (Vec<_>, Vec<_>) = (0..count).map(&mut item).unzip();
        (json!({"tags": [1, 2, 3, 4], "data": {"hits": items}}), serde_json::from_value(rows.into()).unwrap())
    }

    #[test]
    fn columns_learned_from_one_answer_give_the_pages_rows_for_any_other() {
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..25 {
            let (json, rows) = sample(&mut random, 3);
            let learned = learn(&json, &rows).unwrap_or_else(|| panic!("{json}"));
            let count = random.usize(..12);
            let (json, rows) = sample(&mut random, count);
            assert_eq!(read(&learned, &json), Some(rows), "{learned:?}");
        }
    }

    #[test]
    fn words_that_no_field_gives_are_not_learned_and_a_renamed_field_is_noticed() {
        let json = json!([{"name": "<em>Tea</em>pot", "left": 3}, {"name": "Tea tin", "left": 9}]);
        let rows = |rows: Value| serde_json::from_value::<Vec<Row>>(rows).unwrap();
        let stocked =
            rows(json!([{"title": "Teapot", "stock": "In stock"}, {"title": "Tea tin", "stock": "In stock"}]));
        assert_eq!(learn(&json, &stocked), None);
        let learned = learn(&json, &rows(json!([{"title": "Teapot"}, {"title": "Tea tin"}]))).unwrap();
        assert_eq!(read(&learned, &json!([{"label": "Teapot"}])), None);
        assert_eq!(read(&learned, &json!({"error": "slow down"})), None);
    }
}
