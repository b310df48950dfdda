//! CSV. The header is the line that names the wanted columns, which also tells the separator.

use std::cmp::Reverse;
use std::io::Read;

use csv::{ErrorKind, Reader, ReaderBuilder, StringRecord};

use super::{Cells, Column, Flaw, MAX_COLUMNS, MAX_ROW_BYTES, Rationed, opening};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The header is within this much of the file, and this many lines.
const HEAD_BYTES: u64 = 64 << 10;
const HEAD_LINES: usize = 30;
/// Read as a last line. The parser lets an open quote run to the end of the file, and this is then part of that cell.
const END: &str = "\u{3}";

pub fn read(
    mut text: Rationed<impl Read>,
    columns: &[Column],
    mut each: impl FnMut(usize, Cells) -> Result<(), Flaw>,
) -> Result<u8, Flaw> {
    let (left, mut head) = (text.left, Vec::new());
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    let (separator, titles) = find_header(&head, columns)?;
    let end = format!("\n{END}");
    let mut records = reader(head.chain(text).chain(end.as_bytes()), separator).into_records().skip(titles);
    let header = tidy(&records.next().ok_or(Flaw::Empty)?.map_err(flaw)?);
    if header.len() > MAX_COLUMNS {
        return Err(Flaw::TooManyColumns);
    }
    let headings = headings(&header);
    let mut number = 0;
    for record in records {
        let cells = tidy(&record.map_err(flaw)?);
        left.set(MAX_ROW_BYTES);
        // Files that were joined repeat their header.
        if cells.is_empty() || cells == header || cells == [END] {
            continue;
        }
        number += 1;
        let flawed = |cause| Flaw::row(number, cells.iter().map(String::as_str), cause);
        if cells.last().is_some_and(|cell| cell.ends_with(END)) {
            return Err(flawed("a quote is opened and never closed".into()));
        }
        if cells.len() > headings.len() {
            let separator = separator as char;
            return Err(flawed(format!("it has more cells than the header: put quotes around one with {separator:?}")));
        }
        let cells = cells.into_iter().chain(std::iter::repeat(String::new()));
        each(number, headings.iter().cloned().zip(cells).collect())?;
    }
    Ok(separator)
}

fn reader<R: Read>(text: R, separator: u8) -> Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

/// The separator, and how many records come before the header.
fn find_header(head: &[u8], columns: &[Column]) -> Result<(u8, usize), Flaw> {
    let head = String::from_utf8_lossy(head);
    let mut candidates = Vec::new();
    for separator in SEPARATORS {
        for (line, record) in reader(head.as_bytes(), separator).into_records().flatten().take(HEAD_LINES).enumerate() {
            let is_there = |column: &Column| record.iter().any(|heading| column.is_headed(heading));
            let found = columns.iter().filter(|column| is_there(column)).count();
            if found > 0 && columns.iter().all(|column| !column.required || is_there(column)) {
                candidates.push(((Reverse(found), line, Reverse(record.len())), separator));
            }
        }
    }
    match candidates.into_iter().min_by_key(|(rank, _)| *rank) {
        Some(((_, line, _), separator)) => Ok((separator, line)),
        None if head.trim().is_empty() => Err(Flaw::Empty),
        None if head.contains('\0') => Err(Flaw::Encoding),
        None => {
            let is_any_required = columns.iter().any(|column| column.required);
            let wanted = columns.iter().filter(|column| column.required || !is_any_required);
            Err(Flaw::NoHeader { wanted: wanted.map(|column| column.name.clone()).collect(), begins: opening(&head) })
        }
    }
}

/// Without the spaces around cells, or empty cells at the end. A cell's own lines end alike on every system.
fn tidy(record: &StringRecord) -> Vec<String> {
    let mut cells: Vec<_> = record
        .iter()
        .map(|cell| cell.trim_end_matches('\0').trim().replace("\r\n", "\n").replace('\r', "\n"))
        .collect();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

/// Columns with no heading, or with the same, are told apart by spaces, which no column's name counts.
fn headings(header: &[String]) -> Vec<String> {
    let mut seen = std::collections::HashMap::new();
    let distinct = |heading: &String| {
        let earlier = seen.entry(heading.clone()).and_modify(|count| *count += 1).or_insert(0);
        format!("{heading}{}", " ".repeat(*earlier))
    };
    header.iter().map(distinct).collect()
}

fn flaw(error: csv::Error) -> Flaw {
    if matches!(error.kind(), ErrorKind::Utf8 { .. }) { Flaw::Encoding } else { Flaw::Unreadable(error.into()) }
}
