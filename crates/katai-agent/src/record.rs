//! `--record DIR`: a journal, screenshots and a report, each written as the run goes.

mod html;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Serialize;

use crate::error::Error;
use crate::event::{Event, Listener};

/// Raised when a line of the journal changes its meaning.
const JOURNAL_VERSION: u32 = 1;
const JOURNAL: &str = "journal.jsonl";
const REPORT: &str = "report.html";

pub struct Recorder {
    folder: PathBuf,
    journal: File,
    report: File,
    steps: usize,
    started: Instant,
}

#[derive(Serialize)]
struct Line<'a> {
    version: u32,
    at_ms: u64,
    #[serde(flatten)]
    event: &'a Event<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
}

impl Recorder {
    /// Neither an earlier recording nor any other report is overwritten: later ones go to `folder/2`, `folder/3` and so on.
    pub fn create(folder: &Path) -> Result<Self, Error> {
        let mut place = folder.to_owned();
        let mut number = 1;
        let journal = loop {
            fs::create_dir_all(&place).map_err(unwritable(&place))?;
            let is_free = if place.join(REPORT).exists() { Err(io::ErrorKind::AlreadyExists.into()) } else { Ok(()) };
            match is_free.and_then(|()| File::create_new(place.join(JOURNAL))) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                created => break created.map_err(unwritable(&place.join(JOURNAL)))?,
            }
            place = folder.join(number.to_string());
        };
        let report =
            File::create(place.join(REPORT)).and_then(|mut file| file.write_all(html::HEAD.as_bytes()).map(|()| file));
        let report = report.map_err(unwritable(&place.join(REPORT)))?;
        Ok(Self { folder: place, journal, report, steps: 0, started: Instant::now() })
    }

    pub fn report_path(&self) -> PathBuf {
        self.folder.join(REPORT)
    }
}

impl Listener for Recorder {
    fn hear(&mut self, event: &Event) -> Result<(), Error> {
        let mut line =
            Line { version: JOURNAL_VERSION, at_ms: self.started.elapsed().as_millis() as u64, event, file: None };
        match event {
            Event::Acted { number, .. } => self.steps = *number,
            Event::Screenshot { jpeg } => {
                let path = self.folder.join(line.file.insert(format!("step-{:03}.jpg", self.steps)));
                fs::write(&path, jpeg).map_err(unwritable(&path))?;
            }
            _ => {}
        }
        self.report.write_all(html::of(event).as_bytes()).map_err(unwritable(&self.report_path()))?;
        let line = serde_json::to_string(&line).expect("events have only string keys") + "\n";
        self.journal.write_all(line.as_bytes()).map_err(unwritable(&self.folder.join(JOURNAL)))
    }

    fn wants_screenshots(&self) -> bool {
        true
    }
}

fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Record { path: path.to_owned(), cause }
}
