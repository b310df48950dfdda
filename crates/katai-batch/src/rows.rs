//! A file's rows, all checked before any is run. They wait on disk, where editing the file cannot change them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::Path;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Error;
use crate::shard::Shard;
use crate::table::{self, Cells, Column, Flaw, Format, MAX_COLUMNS};
use crate::work::Work;

/// What a row gives for each column that the work reads. An empty cell gives nothing.
pub type Values = BTreeMap<String, String>;

/// A row's identity from one run to the next: what it asks for, and how many rows above it ask for the same. Its place
/// and its other cells are no part of it, so the file can be sorted, added to and annotated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Key(pub(crate) u128);

impl Key {
    fn of(content: &impl Serialize) -> Self {
        let digest = Sha256::digest(serde_json::to_vec(content).expect("its keys are strings"));
        Self(u128::from_be_bytes(digest[..16].try_into().expect("a digest has 32 bytes")))
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        format!("{:032x}", key.0)
    }
}

impl TryFrom<String> for Key {
    type Error = std::num::ParseIntError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        u128::from_str_radix(&hex, 16).map(Self)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Row {
    /// Its place among the file's rows, from 1.
    pub number: usize,
    pub key: Key,
    pub cells: Cells,
    pub values: Values,
}

/// Those of one shard.
pub struct Rows {
    spool: File,
    pub format: Format,
    pub headings: IndexSet<String>,
    pub count: usize,
    /// The names of the secrets that they need.
    pub secrets: BTreeSet<String>,
}

impl Rows {
    pub fn read(path: &Path, work: &Work, shard: Shard) -> Result<Self, Error> {
        let columns = work.columns();
        let mut spool = BufWriter::new(tempfile::tempfile().map_err(Error::Spool)?);
        let (mut headings, mut secrets, mut count) = (IndexSet::new(), BTreeSet::new(), 0);
        let (mut namesakes, mut spooled) = (HashMap::<Key, u32>::new(), Ok(()));
        let mut dotted = None;
        let keep = |number, cells: Cells| {
            let known = headings.len();
            headings.extend(cells.keys().cloned());
            if headings.len() > MAX_COLUMNS {
                return Err(Flaw::TooManyColumns);
            }
            headings.iter().skip(known).try_for_each(|heading| check_spelling(&columns, &cells, heading))?;
            let mut values = values(&columns, &cells)?;
            let needed = work.check(&mut values);
            let cells = work.shown(cells);
            let needed = needed.map_err(|cause| Flaw::row(number, cells.values().map(String::as_str), cause))?;
            if dotted.is_none()
                && let Some(value) = work.dotted_number(&values)
            {
                let cause = format!(
                    "among semicolons, “{value}” could be two numbers: write it with no dot, or end it with a 0"
                );
                dotted = Some(Flaw::row(number, cells.values().map(String::as_str), cause));
            }
            let asked = work.identity(&values);
            let above = namesakes.entry(Key::of(&asked)).and_modify(|count| *count += 1).or_default();
            let key = Key::of(&(asked, *above));
            if shard.has(key) && spooled.is_ok() {
                secrets.extend(needed);
                count += 1;
                spooled = write_line(&mut spool, &Row { number, key, cells, values });
            }
            Ok(())
        };
        let format = table::read(path, &columns, keep);
        // A spreadsheet saves with semicolons where the comma begins the decimals.
        let format = format
            .and_then(|format| dotted.filter(|_| format == Format::Csv { separator: b';' }).map_or(Ok(format), Err));
        let format = format.map_err(|flaw| Error::Input { path: path.into(), flaw })?;
        let spool = spooled.and_then(|()| Ok(spool.into_inner()?)).map_err(Error::Spool)?;
        Ok(Self { spool, format, headings, count, secrets })
    }

    /// From the first again.
    pub fn iter(&mut self) -> Result<impl Iterator<Item = Result<Row, Error>>, Error> {
        self.spool.rewind().map_err(Error::Spool)?;
        let lines = BufReader::new(&self.spool).lines();
        Ok(lines.map(|line| line.and_then(|line| Ok(serde_json::from_str(&line)?)).map_err(Error::Spool)))
    }
}

/// A misspelt heading would let its column's default, or no expectation at all, stand in for what the file says.
fn check_spelling(columns: &[Column], cells: &Cells, heading: &str) -> Result<(), Flaw> {
    let is_missing = |column: &Column| !cells.keys().any(|heading| column.is_headed(heading));
    let is_spare = !columns.iter().any(|column| column.is_headed(heading));
    let meant = columns.iter().find(|column| is_spare && column.resembles(heading) && is_missing(column));
    meant.map_or(Ok(()), |column| Err(Flaw::Misspelt { heading: heading.into(), name: column.name.clone() }))
}

fn values(columns: &[Column], cells: &Cells) -> Result<Values, Flaw> {
    let mut values = Values::new();
    for column in columns {
        let mut own = cells.iter().filter(|(heading, _)| column.is_headed(heading)).map(|(_, cell)| cell);
        values.extend(own.next().filter(|cell| !cell.is_empty()).map(|cell| (column.name.clone(), cell.clone())));
        if own.next().is_some() {
            return Err(Flaw::SameColumn(column.name.clone()));
        }
    }
    Ok(values)
}

/// In one write, so that a reader or a kill finds whole lines.
pub(crate) fn write_line(to: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    to.write_all(&line)
}
