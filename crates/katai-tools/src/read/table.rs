//! Tables, with spans spread out and a column's unit said once.

use serde_json::{Map, Value};

use super::{number, object};
use crate::document::{Document, Id};

const WIDEST: usize = 200;

pub struct Table<'a> {
    document: &'a Document,
    pub caption: String,
    /// Empty when it has no row of headings.
    pub columns: Vec<String>,
    /// Each has `width` cells.
    pub rows: Vec<Vec<Option<Id>>>,
    pub width: usize,
}

pub fn tables(document: &Document) -> impl Iterator<Item = Table<'_>> {
    document.within(0).filter(|&id| document[id].tag() == "table").filter_map(|id| Table::of(document, id))
}

impl<'a> Table<'a> {
    /// `None` for a table that only lays a page out.
    pub fn of(document: &'a Document, id: Id) -> Option<Self> {
        let tagged =
            |outer, tags: &'static [&str]| document.within(outer).filter(move |&id| tags.contains(&document[id].tag()));
        let is_layout = matches!(document[id].attribute("role"), Some("presentation" | "none"));
        if is_layout || tagged(id, &["table"]).nth(1).is_some() {
            return None;
        }
        let mut grid: Vec<Vec<Option<Id>>> = Vec::new();
        // For each column, the cell that reaches down into it, and the row where it ends.
        let mut hanging: Vec<(Id, usize)> = Vec::new();
        let mut headings = 0;
        for (at, row) in tagged(id, &["tr"]).enumerate() {
            let mut cells: Vec<Option<Id>> = hanging.iter().map(|&(cell, end)| (at < end).then_some(cell)).collect();
            let mut column = 0;
            for cell in tagged(row, &["td", "th"]) {
                let span =
                    |name| document[cell].attribute(name).and_then(|it| it.trim().parse().ok()).unwrap_or(1usize);
                column += cells.iter().skip(column).take_while(|cell| cell.is_some()).count();
                let end = column.saturating_add(span("colspan").max(1)).min(WIDEST).max(column);
                cells.resize(cells.len().max(end), None);
                hanging.resize(cells.len(), (0, 0));
                cells[column..end].fill(Some(cell));
                hanging[column..end].fill((cell, at.saturating_add(span("rowspan"))));
                column = end;
            }
            let is_heading = |cell: Id| document[cell].tag() == "th" || document[cell].weight == 0;
            let heads = document[document[row].parent].tag() == "thead"
                || tagged(row, &["th"]).next().is_some() && tagged(row, &["td", "th"]).all(is_heading);
            headings += usize::from(heads && headings == at);
            grid.push(cells);
        }
        let width = grid.iter().map(Vec::len).max()?;
        grid.iter_mut().for_each(|row| row.resize(width, None));
        let rows: Vec<_> = grid.split_off(headings).into_iter().filter(|row| row.iter().any(Option::is_some)).collect();
        let heading = |column: usize| {
            let mut names: Vec<String> = grid.iter().filter_map(|row| Some(document.text_of(row[column]?))).collect();
            names.dedup();
            names.join(" ").trim().to_owned()
        };
        let columns: Vec<String> = (0..if headings > 0 { width } else { 0 }).map(heading).collect();
        let caption = tagged(id, &["caption"]).next().map(|caption| document.text_of(caption)).unwrap_or_default();
        (headings > 0 || width > 1 && rows.len() > 1).then_some(Self { document, caption, columns, rows, width })
    }

    /// Each column's values and unit.
    pub fn values(&self) -> Vec<(Vec<Value>, String)> {
        let marks = number::decimal_marks(self.document);
        let column = |at: usize| {
            let text = |row: &Vec<Option<Id>>| row[at].map(|cell| self.document.text_of(cell)).unwrap_or_default();
            number::column(
                self.columns.get(at).map_or("", String::as_str),
                &self.rows.iter().map(text).collect::<Vec<_>>(),
                marks,
            )
        };
        (0..self.width).map(column).collect()
    }

    /// A column's heading, or without one its number.
    pub fn name(&self, column: usize) -> String {
        self.columns.get(column).filter(|name| !name.is_empty()).cloned().unwrap_or((column + 1).to_string())
    }

    pub fn into_json(self) -> Value {
        let columns = self.values();
        let with_unit = columns.iter().enumerate().filter(|(_, (_, unit))| !unit.is_empty());
        let units: Map<_, _> = with_unit.map(|(at, (_, unit))| (self.name(at), unit.as_str().into())).collect();
        let row = |at: usize| columns.iter().map(|(values, _)| values[at].clone()).collect::<Value>();
        let rows = (0..self.rows.len()).map(row).collect();
        let fields = [
            ("caption", self.caption.into()),
            ("columns", self.columns.into()),
            ("units", units.into()),
            ("rows", rows),
        ];
        object(fields, ["rows"]).into()
    }
}
