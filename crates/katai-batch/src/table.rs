//! The rows of a CSV or JSON Lines file, as people save one.

mod delimited;
mod json;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use indexmap::IndexMap;

pub const MAX_BYTES: u64 = 256 << 20;
pub const MAX_ROWS: usize = 1_000_000;
pub const MAX_COLUMNS: usize = 1000;
pub const MAX_ROW_BYTES: usize = 4 << 20;

/// A row's cells, by their headings as the file spells them.
pub type Cells = IndexMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv { separator: u8 },
    JsonLines,
}

impl Format {
    pub fn of(path: &Path) -> Self {
        match extension(path).as_str() {
            "jsonl" | "ndjson" | "json" => Self::JsonLines,
            "tsv" => Self::Csv { separator: b'\t' },
            _ => Self::Csv { separator: b',' },
        }
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error("it is larger than {} MB: split it", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it has more than {MAX_ROWS} rows: split it")]
    TooManyRows,
    #[error("it has more than {MAX_COLUMNS} columns")]
    TooManyColumns,
    #[error("row {number} is longer than {} MB: look for a quote that is never closed", MAX_ROW_BYTES >> 20)]
    LongRow { number: usize },
    #[error("it is a workbook: save the sheet as \"CSV UTF-8\"")]
    Workbook,
    #[error("it is not UTF-8, nor UTF-16 with a byte order mark: save it as \"CSV UTF-8\"")]
    Encoding,
    #[error("it has no rows")]
    Empty,
    #[error("none of its first lines is a header with the columns {}; it begins “{begins}”", .wanted.join(", "))]
    NoHeader { wanted: Vec<String>, begins: String },
    #[error("it has two columns for “{0}”")]
    SameColumn(String),
    #[error(
        "it has “{heading}” and no “{name}”: correct that heading, or if it is something else add an empty “{name}”"
    )]
    Misspelt { heading: String, name: String },
    #[error("{0}; each row must be one JSON object")]
    Json(serde_json::Error),
    #[error("row {number} (“{begins}”): {cause}")]
    Row { number: usize, begins: String, cause: String },
}

impl Flaw {
    pub(crate) fn row<'a>(number: usize, cells: impl IntoIterator<Item = &'a str>, cause: impl ToString) -> Self {
        let cells: Vec<_> = cells.into_iter().filter(|cell| !cell.is_empty()).take(3).collect();
        Self::Row { number, begins: opening(&cells.join(", ")), cause: cause.to_string() }
    }
}

fn opening(text: &str) -> String {
    const SHOWN: usize = 60;
    let line = text.trim().lines().next().unwrap_or_default();
    line.chars().take(SHOWN).chain(line.chars().nth(SHOWN).map(|_| '…')).collect()
}

/// A column that a batch reads. Any others only pass through to its results.
pub struct Column {
    pub name: String,
    pub required: bool,
}

impl Column {
    /// `First Name`, `first-name` and `firstName` all head `first_name`.
    pub fn is_headed(&self, heading: &str) -> bool {
        letters(&self.name).eq(letters(heading))
    }

    /// Whether a heading that no column has may be a slip for this one's.
    pub fn resembles(&self, heading: &str) -> bool {
        const LIKE: f64 = 0.7;
        let [name, heading] = [&self.name, heading].map(|text| letters(text).collect::<String>());
        heading.starts_with(&name)
            || heading.ends_with(&name)
            || strsim::normalized_damerau_levenshtein(&name, &heading) >= LIKE
    }
}

fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}

/// Fails once a row has taken its share of bytes, so that no parser holds more than that.
struct Rationed<'a, R> {
    text: R,
    /// The parser sets it to [`MAX_ROW_BYTES`] again after each row.
    left: &'a Cell<usize>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left.get() == 0 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let count = self.text.read(buffer)?;
        self.left.update(|left| left.saturating_sub(count));
        Ok(count)
    }
}

/// Gives `each` every row that is not blank with its number, from 1. Returns how the file was written.
pub fn read(
    path: &Path,
    columns: &[Column],
    mut each: impl FnMut(usize, Cells) -> Result<(), Flaw>,
) -> Result<Format, Flaw> {
    if ["xlsx", "xls", "ods", "numbers"].contains(&extension(path).as_str()) {
        return Err(Flaw::Workbook);
    }
    let file = File::open(path)?;
    if file.metadata()?.len() > MAX_BYTES {
        return Err(Flaw::TooLarge);
    }
    let mut bytes = file.take(MAX_BYTES + 1);
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&mut bytes);
    let (left, mut count) = (Cell::new(MAX_ROW_BYTES), 0);
    let text = Rationed { text, left: &left };
    let counted = |number, cells| {
        count = number;
        if number > MAX_ROWS { Err(Flaw::TooManyRows) } else { each(number, cells) }
    };
    let format = match Format::of(path) {
        Format::JsonLines => json::read(text, counted).map(|()| Format::JsonLines),
        Format::Csv { .. } => delimited::read(text, columns, counted).map(|separator| Format::Csv { separator }),
    };
    match format {
        // A pipe does not tell its size beforehand.
        _ if bytes.limit() == 0 => Err(Flaw::TooLarge),
        Err(_) if left.get() == 0 => Err(Flaw::LongRow { number: count + 1 }),
        Ok(_) if count == 0 => Err(Flaw::Empty),
        format => format,
    }
}
