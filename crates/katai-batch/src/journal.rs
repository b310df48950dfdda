//! What has been done. A row is on disk as begun before its page is opened, so after any crash it is finished,
//! untouched, or known to be in doubt.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::outcome::{Outcome, Standing};
use crate::results::Results;
use crate::rows::{Key, write_line};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry {
    Begun(Key),
    Ended(Key, Outcome),
}

/// The last that is known of a row. The rest of its outcome stays on disk.
#[derive(Clone, Copy)]
pub struct Mark {
    pub standing: Standing,
    pub is_untouched: bool,
    offset: u64,
}

pub struct Journal {
    path: PathBuf,
    file: File,
    length: u64,
    marks: HashMap<Key, Mark>,
}

impl Journal {
    /// No other batch can open it until this one has ended.
    pub fn open(path: &Path) -> Result<Self, Error> {
        // Not in append mode, in which Windows refuses to cut a file short.
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let file = file.map_err(Error::file(path))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(Error::Running(path.into())),
            locked => locked.map_err(io::Error::from).map_err(Error::file(path))?,
        }
        let mut lines = BufReader::new(file.try_clone().map_err(Error::file(path))?);
        let mut journal = Self { path: path.into(), file, length: 0, marks: HashMap::new() };
        for number in 1.. {
            let mut line = Vec::new();
            lines.read_until(b'\n', &mut line).map_err(Error::file(path))?;
            // A last line that a crash cut short was never relied on.
            if !line.ends_with(b"\n") {
                break;
            }
            let entry =
                serde_json::from_slice(&line).map_err(|_| Error::Damaged { path: path.into(), line: number })?;
            journal.note(&entry, journal.length + line.len() as u64);
        }
        journal.file.set_len(journal.length).map_err(Error::file(path))?;
        Ok(journal)
    }

    pub fn mark(&self, key: Key) -> Option<Mark> {
        self.marks.get(&key).copied()
    }

    pub fn outcome(&mut self, mark: Mark) -> Result<Outcome, Error> {
        let mut read = || {
            self.file.seek(SeekFrom::Start(mark.offset))?;
            Ok(serde_json::from_str(&BufReader::new(&self.file).lines().next().transpose()?.unwrap_or_default())?)
        };
        match read().map_err(Error::file(&self.path))? {
            Entry::Begun(_) => Ok(Outcome::interrupted()),
            Entry::Ended(_, outcome) => Ok(outcome),
        }
    }

    pub fn begin(&mut self, key: Key) -> Result<(), Error> {
        self.append(&Entry::Begun(key))
    }

    pub fn end(&mut self, key: Key, outcome: Outcome) -> Result<(), Error> {
        self.append(&Entry::Ended(key, outcome))
    }

    /// Takes the results' time, so that a later one shows that someone else has written to them.
    pub fn vouch_for(&self, results: &Results) {
        // At worst, results that nobody has changed are set aside.
        results.modified().and_then(|time| self.file.set_modified(time)).ok();
    }

    fn append(&mut self, entry: &Entry) -> Result<(), Error> {
        let mut write = || {
            self.file.seek(SeekFrom::Start(self.length))?;
            write_line(&mut self.file, entry)?;
            self.file.sync_data()?;
            self.file.stream_position()
        };
        match write() {
            Ok(length) => {
                self.note(entry, length);
                Ok(())
            }
            Err(error) => {
                // Part of a line must not end up in the middle of the file.
                self.file.set_len(self.length).ok();
                Err(Error::file(&self.path)(error))
            }
        }
    }

    fn note(&mut self, entry: &Entry, length: u64) {
        let (key, standing, is_untouched) = match entry {
            Entry::Begun(key) => (key, Standing::Interrupted, false),
            Entry::Ended(key, outcome) => (key, outcome.standing, outcome.is_untouched),
        };
        self.marks.insert(*key, Mark { standing, is_untouched, offset: self.length });
        self.length = length;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cut_at_any_byte_it_forgets_no_row_that_was_begun() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let mut journal = Journal::open(&path).unwrap();
        journal.begin(Key(1)).unwrap();
        let begun = journal.length as usize;
        journal.end(Key(1), Outcome::failed("no luck", false)).unwrap();
        assert!(matches!(Journal::open(&path), Err(Error::Running(_))));
        drop(journal);
        let whole = std::fs::read(&path).unwrap();
        for cut in 0..=whole.len() {
            std::fs::write(&path, &whole[..cut]).unwrap();
            Journal::open(&path).unwrap().begin(Key(2)).unwrap();
            let mut journal = Journal::open(&path).unwrap();
            let wanted =
                if cut == whole.len() { Standing::Ended(katai_agent::Status::Error) } else { Standing::Interrupted };
            let found = journal.mark(Key(1)).map(|mark| journal.outcome(mark).unwrap().standing);
            assert_eq!(found, (cut >= begun).then_some(wanted), "cut at {cut}");
            assert!(journal.mark(Key(2)).is_some());
        }
        std::fs::write(&path, [b"edited\n", &whole[..]].concat()).unwrap();
        assert!(matches!(Journal::open(&path), Err(Error::Damaged { line: 1, .. })));
    }
}
