//! A session's traffic as a HAR file: recorded with its credentials removed, or served back with no network.
//!
//! It sits in the transport, underneath the gate, and so sees only the requests that the gate has let go.

mod format;
mod playback;
mod scrub;
mod tap;

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use self::format::{Archive, Entry};
use self::playback::Playback;
use self::scrub::Aliases;
use crate::secrets::Secrets;

const MAX_BYTES: u64 = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum HarError {
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("{} is larger than {} MB", .0.display(), MAX_BYTES >> 20)]
    TooLarge(PathBuf),
    #[error("{} is not UTF-8, nor UTF-16 with a byte order mark", .0.display())]
    Encoding(PathBuf),
    #[error("{} is not a HAR file: {source}", path.display())]
    Format { path: PathBuf, source: serde_json::Error },
    #[error("{request} is not in the recording{}{}", likeness(.like), others(*.more))]
    Missed { request: String, like: Option<String>, more: usize },
}

fn likeness(like: &Option<String>) -> String {
    like.as_ref().map(|like| format!(", which has {like}")).unwrap_or_default()
}

fn others(more: usize) -> String {
    if more == 0 { String::new() } else { format!("; it lacks {more} more") }
}

/// Clones share the traffic.
#[derive(Clone)]
pub struct Har(Arc<Mutex<Mode>>);

enum Mode {
    Recording { path: PathBuf, entries: Vec<Entry> },
    Replaying(Playback),
}

impl Har {
    /// Fails now, and not after the run, if nothing can be written there.
    pub fn record(path: &Path) -> Result<Self, HarError> {
        let is_folder = || path.is_dir().then(|| Err(io::ErrorKind::IsADirectory.into()));
        is_folder().unwrap_or_else(|| draft_beside(path)).map_err(file_error(path))?;
        Ok(Self(Arc::new(Mutex::new(Mode::Recording { path: path.into(), entries: Vec::new() }))))
    }

    pub fn replay(path: &Path) -> Result<Self, HarError> {
        let file = std::fs::File::open(path).map_err(file_error(path))?;
        let mut bytes = Vec::new();
        // A pipe does not tell its size beforehand.
        if file.metadata().map_err(file_error(path))?.len() > MAX_BYTES
            || file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(file_error(path))? as u64 > MAX_BYTES
        {
            return Err(HarError::TooLarge(path.into()));
        }
        let (text, _, false) = encoding_rs::UTF_8.decode(&bytes) else { return Err(HarError::Encoding(path.into())) };
        let archive: Archive =
            serde_json::from_str(&text).map_err(|source| HarError::Format { path: path.into(), source })?;
        Ok(Self(Arc::new(Mutex::new(Mode::Replaying(Playback::new(archive.log.entries))))))
    }

    /// Once the session has closed: writes a recording, or fails if a replay lacked something that was asked for.
    pub fn finish(&self, secrets: &Secrets) -> Result<(), HarError> {
        match &mut *self.mode() {
            Mode::Replaying(playback) => playback.verdict(),
            // A run that never reached its site must not replace a good recording.
            Mode::Recording { entries, .. } if entries.iter().all(|entry| entry.response.status == 0) => Ok(()),
            Mode::Recording { path, entries } => {
                let archive = Archive::new(scrub::clean(std::mem::take(entries), &Aliases::new(secrets)));
                let write = || {
                    let mut draft = draft_beside(path)?;
                    draft.write_all(&serde_json::to_vec_pretty(&archive)?)?;
                    Ok(draft.persist(&path).map(drop)?)
                };
                write().map_err(file_error(path))
            }
        }
    }

    /// Switches that leave Chrome no way to the network, for what cannot be intercepted: WebSockets and the like.
    pub(crate) fn switches(&self) -> &'static [&'static str] {
        match *self.mode() {
            Mode::Recording { .. } => &[],
            Mode::Replaying(_) => &["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"],
        }
    }

    fn mode(&self) -> MutexGuard<'_, Mode> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn draft_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    tempfile::NamedTempFile::new_in(std::path::absolute(path)?.with_file_name(""))
}

fn file_error(path: &Path) -> impl FnOnce(io::Error) -> HarError {
    |source| HarError::File { path: path.into(), source }
}

#[cfg(test)]
mod tests {
    use super::format::Request;
    use super::*;

    const FILE: &str = r#"{"log": {"pages": [], "entries": [{
        "request": {"method": "POST", "url": "https://a.test/in?t=1", "postData": {"text": "a=é"}},
        "response": {"status": 200, "headers": [{"name": ":status", "value": "200"}],
                     "content": {"text": "aGk=", "encoding": "base64"}}}]}}"#;

    #[test]
    fn a_recording_is_read_however_it_was_saved_and_no_damage_to_it_panics() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let request: Request = serde_json::from_str::<Archive>(FILE).unwrap().log.entries.remove(0).request;
        let answer = |bytes: &[u8]| {
            std::fs::write(&file, bytes).unwrap();
            let har = Har::replay(file.path())?;
            let Mode::Replaying(playback) = &mut *har.mode() else { unreachable!() };
            let answer = playback.answer(request.clone(), "Fetch", &Aliases::new(&Secrets::default()));
            playback.verdict().map(|()| answer.map(|answer| answer.body.0))
        };
        let windows = format!("\u{feff}{}", FILE.replace('\n', "\r\n"));
        for bytes in [windows.encode_utf16().flat_map(u16::to_le_bytes).collect(), windows.into_bytes()] {
            assert_eq!(answer(&bytes).unwrap().unwrap(), b"hi");
        }
        assert!(matches!(answer(b"{\xe9}"), Err(HarError::Encoding(_))));

        let (mut random, mut answered) = (fastrand::Rng::with_seed(8), 0);
        for _ in 0..500 {
            let mut bytes = FILE.as_bytes().to_vec();
            bytes[random.usize(..FILE.len())] = bytes[random.usize(..FILE.len())];
            answered += usize::from(answer(&bytes).is_ok());
        }
        assert!(answered > 20, "{answered}");
    }
}
