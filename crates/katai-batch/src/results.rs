//! The file that people read: each row as it was given, with how it ended.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::{Map, Value, json};

use crate::Error;
use crate::outcome::Outcome;
use crate::rows::{Row, Rows, write_line};
use crate::shard::Shard;
use crate::table::Format;

/// The parts of a report that a spreadsheet gets. Their headings cannot be taken for the input's.
const REPORTED: [&str; 7] = ["status", "reason", "notes", "url", "title", "read", "elapsed_ms"];
const JOURNAL: &str = "journal";

/// Where a batch writes.
#[derive(Clone, Debug)]
pub struct Place {
    pub results: PathBuf,
    pub journal: PathBuf,
}

impl Place {
    /// `tasks.csv` has `tasks.results.csv` and `tasks.results.journal`. A shard's have its number too.
    pub fn new(tasks: &Path, out: Option<&Path>, shard: Shard) -> Result<Self, Error> {
        let kind = if Format::of(tasks) == Format::JsonLines { "results.jsonl" } else { "results.csv" };
        let whole = out.map_or_else(|| tasks.with_extension(kind), Into::into);
        let extension = whole.extension().unwrap_or_default().to_string_lossy();
        if !["csv", "tsv", "jsonl", "ndjson"].contains(&extension.to_lowercase().as_str()) {
            return Err(Error::OutKind(whole));
        }
        let own = if shard == Shard::WHOLE { String::new() } else { format!("{shard}.") };
        let [results, journal] = [&*extension, JOURNAL].map(|kind| whole.with_extension(format!("{own}{kind}")));
        if results.exists() && !journal.exists() {
            return Err(Error::Occupied(results));
        }
        if results.canonicalize().is_ok_and(|results| tasks.canonicalize().is_ok_and(|tasks| tasks == results)) {
            return Err(Error::Occupied(results));
        }
        let stem = whole.file_stem().unwrap_or_default().to_string_lossy();
        let split_of = |name: &str| match name.strip_prefix(&*stem)?.strip_suffix(JOURNAL)? {
            "." => Some(1),
            shard => shard.strip_prefix('.')?.strip_suffix('.')?.split_once("-of-")?.1.parse::<u32>().ok(),
        };
        for entry in folder(&results).read_dir().map_err(Error::file(folder(&results)))?.flatten() {
            if let Some(count) = split_of(&entry.file_name().to_string_lossy()).filter(|&count| count != shard.count) {
                return Err(Error::OtherSplit { journal: entry.path(), count });
            }
        }
        Ok(Self { results, journal })
    }

    pub(crate) fn is_edited(&self) -> bool {
        let [results, journal] = [&self.results, &self.journal].map(|file| file.metadata().ok()?.modified().ok());
        results > journal
    }

    /// Moves the results to a name that no file has.
    pub(crate) fn set_aside(&self) -> Result<PathBuf, Error> {
        let kind = self.results.extension().unwrap_or_default().to_string_lossy();
        let mut names = (1..).map(|number| self.results.with_extension(format!("edited-{number}.{kind}")));
        let free = names.find(|name| !name.exists()).expect("a folder is finite");
        std::fs::rename(&self.results, &free).map_err(Error::file(&self.results)).map(|()| free)
    }
}

fn folder(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub struct Results {
    path: PathBuf,
    file: File,
    format: Format,
    headings: Vec<String>,
}

impl Results {
    /// Replaces the file by one with the rows that `outcome` has something for, in their order.
    pub fn rewrite(
        path: &Path,
        rows: &mut Rows,
        mut outcome: impl FnMut(&Row) -> Result<Option<Outcome>, Error>,
    ) -> Result<Self, Error> {
        let format = match (Format::of(path), rows.format) {
            // The spreadsheet that saved the input with this separator opens the results by it too.
            (Format::Csv { separator: b',' }, own @ Format::Csv { separator: b';' }) => own,
            (format, _) => format,
        };
        let draft = path.with_added_extension("new");
        let file = File::create(&draft).map_err(Error::file(&draft))?;
        let mut results = Self { path: path.into(), file, format, headings: rows.headings.iter().cloned().collect() };
        results.write_header().map_err(Error::file(&draft))?;
        for row in rows.iter()? {
            let row = row?;
            outcome(&row)?.map_or(Ok(()), |outcome| results.add(&row, &outcome))?;
        }
        std::fs::rename(draft, path).map_err(Error::file(path))?;
        Ok(results)
    }

    pub fn add(&mut self, row: &Row, outcome: &Outcome) -> Result<(), Error> {
        let written = match self.format {
            Format::JsonLines => {
                let own = [("row".to_owned(), json!(row.number)), ("input".to_owned(), json!(row.cells))];
                write_line(&mut self.file, &own.into_iter().chain(outcome.report.clone()).collect::<Map<_, _>>())
            }
            Format::Csv { separator } => {
                let given = self.headings.iter().map(|heading| row.cells.get(heading).cloned().unwrap_or_default());
                let reported = REPORTED.map(|name| match outcome.report.get(name) {
                    _ if name == "notes" => outcome.notes(),
                    None | Some(Value::Null) => String::new(),
                    Some(Value::String(text)) => text.clone(),
                    Some(other) => other.to_string(),
                });
                let cells = [row.number.to_string()].into_iter().chain(given).chain(reported);
                write_record(&mut self.file, separator, cells)
            }
        };
        written.map_err(Error::file(&self.path))
    }

    /// Whether the file at its path is no longer what has been written here.
    pub fn is_edited(&mut self) -> bool {
        self.path.metadata().is_ok_and(|file| self.file.stream_position().is_ok_and(|written| written != file.len()))
    }

    pub fn modified(&self) -> io::Result<SystemTime> {
        self.file.metadata()?.modified()
    }

    fn write_header(&mut self) -> io::Result<()> {
        let Format::Csv { separator } = self.format else { return Ok(()) };
        // Without the mark, Excel reads UTF-8 as the system's own encoding.
        self.file.write_all("\u{feff}".as_bytes())?;
        let reported = REPORTED.map(|name| format!("result_{name}"));
        let headings = ["row".to_owned()].into_iter().chain(self.headings.clone()).chain(reported);
        write_record(&mut self.file, separator, headings)
    }
}

/// Every text is quoted, so that a spreadsheet which splits on another separator cannot begin a cell inside it.
fn write_record(file: &mut File, separator: u8, cells: impl Iterator<Item = String>) -> io::Result<()> {
    let mut builder = csv::WriterBuilder::new();
    builder.delimiter(separator).quote_style(csv::QuoteStyle::NonNumeric).terminator(csv::Terminator::CRLF);
    let mut writer = builder.from_writer(file);
    writer.write_record(cells.map(|cell| inert(&cell)))?;
    writer.flush()
}

/// A cell that a spreadsheet would run as a formula gets an apostrophe, and one that a terminal would obey is disarmed.
fn inert(cell: &str) -> String {
    let cell = cell.replace(|c: char| c.is_control() && c != '\n', " ");
    let is_negative = cell.strip_prefix('-').is_some_and(|rest| rest.chars().all(|c| c.is_ascii_digit() || c == '.'));
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_negative;
    if is_formula { format!("'{cell}") } else { cell }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_in_a_spreadsheet() {
        for formula in ["=1+1", "+44 20 7946", "-2+3", "@SUM(A1)", " =A1"] {
            assert_eq!(inert(formula), format!("'{formula}"));
        }
        assert_eq!([inert("\t=A1"), inert("-4.5"), inert("a=\u{1b}[2J\nb")], ["' =A1", "-4.5", "a= [2J\nb"]);
    }

    #[test]
    fn a_batch_keeps_off_files_that_are_not_its_own() {
        let folder = tempfile::tempdir().unwrap();
        let tasks = folder.path().join("may.v2.csv");
        let place = |out, shard: &str| Place::new(&tasks, out, shard.parse().unwrap());
        File::create(&tasks).unwrap();
        assert!(matches!(place(Some(&tasks), "0/1"), Err(Error::Occupied(_))));
        let Place { results, journal } = place(None, "1/4").unwrap();
        assert!(results.ends_with("may.v2.results.1-of-4.csv") && journal.ends_with("may.v2.results.1-of-4.journal"));
        File::create(journal).unwrap();
        assert!(place(None, "2/4").is_ok());
        assert!(matches!(place(None, "0/1"), Err(Error::OtherSplit { count: 4, .. })));
    }
}
