//! The page's chief list of like things, found by shape: search results, product cards, a table's records.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use katai_core::{Region, Role};
use katai_page::text;
use serde_json::{Map, Value};

use super::link::untracked;
use super::number;
use super::table::Table;
use crate::document::{Document, Id};

/// Text past this makes a row no likelier, so that a few wrappers do not outweigh the many rows in them.
const TELLING_BYTES: usize = 200;
const LONGEST_ROW_BYTES: usize = 3000;
/// Words of a class that say what a field is.
const FIELD_WORDS: &str = "author brand category company date description domain excerpt location price rating \
    reviews score seller size snippet source status stock summary tags time";

/// One piece of text in a row. Those that have the same `place` in their rows are one column.
struct Field {
    place: u64,
    node: Id,
    text: String,
}

pub fn rows(document: &Document, refs: bool) -> Vec<Value> {
    let places = places(document);
    let lists = groups(document, &places).into_iter().filter(|rows| rows.len() > 1);
    let scored = lists.map(|rows| (score(document, &places, &rows), rows));
    // Of two that hold the same, the outer has the whole row.
    match scored.max_by_key(|(score, rows)| (*score, std::cmp::Reverse(rows[0]))) {
        Some((1.., rows)) => read(document, &places, &rows, refs),
        _ => Vec::new(),
    }
}

/// The elements that could be rows, with those in the same place together.
pub(super) fn groups(document: &Document, places: &[u64]) -> Vec<Vec<Id>> {
    let mut groups: HashMap<u64, Vec<Id>> = HashMap::new();
    for (id, node) in document.nodes.iter().enumerate() {
        let is_part = matches!(node.tag(), "" | "td" | "th" | "thead" | "tbody" | "table" | "pre" | "code");
        let is_content = matches!(node.region, Region::Main | Region::Dialog) && !node.piece.on_hover;
        if !is_part && is_content && (1..=LONGEST_ROW_BYTES).contains(&node.weight) && node.heading_level().is_none() {
            groups.entry(places[id]).or_default().push(id);
        }
    }
    groups.into_values().collect()
}

pub(super) fn read(document: &Document, places: &[u64], rows: &[Id], refs: bool) -> Vec<Value> {
    let table =
        document.ancestors(rows[0]).find(|&id| document[id].tag() == "table").and_then(|id| Table::of(document, id));
    match table.filter(|table| document[rows[0]].tag() == "tr" && !table.columns.is_empty()) {
        Some(table) => records(document, &table, refs),
        None => cards(document, places, rows, refs),
    }
}

/// For each node, a hash of the tags and classes on the way to it.
pub(super) fn places(document: &Document) -> Vec<u64> {
    let mut places = vec![0; document.nodes.len()];
    for (id, node) in document.nodes.iter().enumerate().skip(1) {
        // These are rows by their tag, and are often classed by their state: odd, featured, sold out.
        let class = node.piece.class.filter(|_| !matches!(node.tag(), "li" | "tr" | "article"));
        let mut hasher = DefaultHasher::new();
        (places[node.parent], node.tag(), class).hash(&mut hasher);
        places[id] = hasher.finish();
    }
    places
}

/// Many rows, with much in them, in the same few fields.
pub(super) fn score(document: &Document, places: &[u64], rows: &[Id]) -> usize {
    let mut counts: HashMap<u64, usize> = HashMap::new();
    let fields: Vec<_> = rows.iter().map(|&row| fields(document, places, row)).collect();
    fields.iter().flatten().for_each(|field| *counts.entry(field.place).or_default() += 1);
    let of_row = |(&row, fields): (&Id, &Vec<Field>)| {
        let shared = fields.iter().filter(|field| counts[&field.place] * 2 > rows.len());
        let (count, bytes) = shared.fold((0, 0), |(count, bytes), field| (count + 1, bytes + field.text.len()));
        let has_link = document.within(row).any(|id| document.href(id).is_some());
        let kinds = fields.iter().map(|field| places[field.node]).collect::<std::collections::HashSet<_>>().len();
        // A row of a grid holds the same few kinds of field several times over.
        let richness = if document[row].tag() == "tr" { count } else { kinds.min(count) }.min(4);
        let is_prose = document[row].tag() == "p" || richness == 1 && !has_link && document[row].tag() != "li";
        let repeats = if document[row].tag() == "tr" { 1 } else { (count / kinds.max(1)).max(1) };
        if is_prose { 0 } else { (bytes / repeats).min(TELLING_BYTES) * (richness + usize::from(has_link)) }
    };
    rows.iter().zip(&fields).map(of_row).sum()
}

fn fields(document: &Document, places: &[u64], row: Id) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    let mut id = row + 1;
    while id < document[row].end {
        let node = &document[id];
        let is_one_line = || document.within(id).skip(1).all(|inner| !document[inner].is_block());
        let is_whole = node.is_text()
            || node.heading_level().is_some()
            || is_one_line()
                && (document.href(id).is_some()
                    || document.children(id).any(|child| text::has_words(&document[child].piece.text))
                    || node.weight < 20 && number::parse(&document.text_of(id), '.').is_some());
        let is_control = document.element(id).is_some_and(|it| it.role == Role::Button || it.role.is_toggle());
        if is_whole && !is_control {
            let words = document.text_of(id);
            let words = if node.is_text() { words.trim_matches(|c| " -–—|·•:,".contains(c)) } else { &words };
            let earlier = fields.iter().filter(|field| places[field.node] == places[id]).count();
            let field = Field { place: places[id].wrapping_add(earlier as u64), node: id, text: words.into() };
            fields.extend(text::has_words(words).then_some(field));
        }
        id = if is_whole || is_control { node.end } else { id + 1 };
    }
    fields
}

fn cards(document: &Document, places: &[u64], rows: &[Id], refs: bool) -> Vec<Value> {
    let fields: Vec<Vec<Field>> = rows.iter().map(|&row| fields(document, places, row)).collect();
    let mut columns: Vec<&Field> = Vec::new();
    for field in fields.iter().flatten() {
        columns.extend(columns.iter().all(|known| known.place != field.place).then_some(field));
    }
    let cells = |column: &Field| -> Vec<String> {
        let cell = |row: &Vec<Field>| row.iter().find(|field| field.place == column.place).map(|it| it.text.clone());
        fields.iter().map(|row| cell(row).unwrap_or_default()).collect()
    };
    let is_usual = |column: &&&Field| cells(column).iter().filter(|cell| !cell.is_empty()).count() * 2 > rows.len();
    let usual = || columns.iter().filter(is_usual);
    let title = usual().find(|field| document[field.node].heading_level().is_some());
    let title =
        title.or_else(|| usual().find(|field| link_of(document, field.node).is_some())).or_else(|| usual().next());
    let title = title.map(|field| field.place);
    columns.sort_by_key(|column| Some(column.place) != title);

    let mut cards = vec![Map::new(); rows.len()];
    for column in columns {
        let mut cells = cells(column);
        if Some(column.place) == title {
            put(&mut cards, "title", cells.into_iter().map(Value::from));
            continue;
        }
        let name = take_label(&mut cells).or_else(|| declared_name(document, column.node));
        let (values, unit) =
            number::column(name.as_deref().unwrap_or_default(), &cells, number::decimal_marks(document));
        let is_money = number::is_currency(&unit);
        let name = name.unwrap_or(if is_money { "price" } else { "text" }.into());
        let units: Vec<Value> = values.iter().map(|value| if value.is_number() { &*unit } else { "" }.into()).collect();
        put(&mut cards, &name, values.into_iter());
        if !is_money {
            put(&mut cards, &format!("{name}_unit"), units.into_iter());
        } else if cards.iter().all(|card| !card.contains_key("currency")) {
            put(&mut cards, "currency", units.into_iter());
        }
    }
    let finish = |((card, &row), fields): ((Map<String, Value>, &Id), &Vec<Field>)| {
        let link =
            fields.iter().find(|field| Some(field.place) == title).and_then(|title| link_of(document, title.node));
        with_controls(document, card, row, link, refs)
    };
    cards.into_iter().zip(rows).zip(&fields).filter(|((card, _), _)| !card.is_empty()).map(finish).collect()
}

fn records(document: &Document, table: &Table, refs: bool) -> Vec<Value> {
    let mut records = vec![Map::new(); table.rows.len()];
    for (at, (values, unit)) in table.values().into_iter().enumerate() {
        let name = if unit.is_empty() { table.name(at) } else { format!("{} ({unit})", table.name(at)) };
        put(&mut records, &name, values.into_iter());
    }
    let row_of = |cells: &[Option<Id>]| {
        let last = cells.iter().flatten().max()?;
        document.ancestors(*last).find(|&id| document[id].tag() == "tr")
    };
    let finish = |(record, cells): (_, &Vec<_>)| Some(with_controls(document, record, row_of(cells)?, None, refs));
    records.into_iter().zip(&table.rows).filter_map(finish).collect()
}

/// Adds a column, numbered if its name is taken. A row with nothing in it does not get the field.
fn put(rows: &mut [Map<String, Value>], name: &str, values: impl Iterator<Item = Value>) {
    let mut names = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}{number}")));
    let name = names.find(|name| rows.iter().all(|row| !row.contains_key(name))).unwrap_or_default();
    for (row, value) in rows.iter_mut().zip(values).filter(|(_, value)| !value.is_null() && value != "") {
        row.insert(name.clone(), value);
    }
}

/// The link that a field is, holds or sits in.
fn link_of(document: &Document, field: Id) -> Option<Id> {
    document.within(field).chain(document.ancestors(field)).find(|&id| document.href(id).is_some())
}

fn with_controls(document: &Document, mut card: Map<String, Value>, row: Id, link: Option<Id>, refs: bool) -> Value {
    let link = link.or_else(|| link_of(document, row));
    card.extend(link.and_then(|link| document.href(link)).map(|href| ("url".into(), untracked(href).into())));
    let image = document.within(row).find_map(|id| document[id].attribute("src"));
    card.extend(image.map(|src| ("image".into(), untracked(src).into())));
    let controls = document.within(row).filter_map(|id| document.element(id)).filter(|it| refs && it.role.is_control());
    let controls: Map<_, _> = controls.map(|it| (it.id.to_string(), text::tidy(&it.name, 30).into())).collect();
    card.extend((!controls.is_empty()).then(|| ("refs".into(), controls.into())));
    card.into()
}

/// Where every cell begins alike, as in "Stock: 4", that is the column's name and no part of its values.
fn take_label(cells: &mut [String]) -> Option<String> {
    let (label, _) =
        cells.iter().find(|cell| !cell.is_empty())?.split_once(": ").filter(|(label, _)| label.len() <= 30)?;
    let prefix = format!("{label}: ");
    let filled = || cells.iter().filter(|cell| !cell.is_empty());
    if filled().count() < 2 || !filled().all(|cell| cell.starts_with(&prefix)) {
        return None;
    }
    cells.iter_mut().filter(|cell| !cell.is_empty()).for_each(|cell| drop(cell.drain(..prefix.len())));
    Some(prefix.trim_end_matches(": ").to_lowercase())
}

/// What the markup calls a field.
fn declared_name(document: &Document, field: Id) -> Option<String> {
    let named = |id: Id| {
        let node = &document[id];
        let words = text::identifier_words(node.attribute("class").unwrap_or_default());
        let by_class = words.into_iter().rfind(|word| FIELD_WORDS.split(' ').any(|known| known == word));
        node.attribute("itemprop").map(Into::into).or(by_class).or((node.tag() == "time").then(|| "time".into()))
    };
    let wrappers = document.ancestors(field).take_while(|&outer| document[outer].weight == document[field].weight);
    std::iter::once(field).chain(wrappers).find_map(named)
}
