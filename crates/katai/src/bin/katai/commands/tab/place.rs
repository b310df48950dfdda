//! Where a named browser is found. Its keeper holds a lock for as long as it lives, so a dead one's address is never
//! used, and writes that address to a file that only the user can read.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use katai_tools::Turn;
use serde::{Deserialize, Serialize};

use super::keeper::Call;
use crate::failure::Failure;

pub struct Place {
    folder: PathBuf,
    name: String,
}

#[derive(Serialize, Deserialize)]
pub struct Address {
    pub url: String,
    pub key: String,
    /// What it was started with.
    pub choices: Option<String>,
}

impl Address {
    pub fn post(&self, call: &Call) -> Result<Turn, Failure> {
        let request =
            ureq::post(&self.url).config().proxy(None).build().header("authorization", format!("Bearer {}", self.key));
        let turn = request.send_json(call).and_then(|mut response| response.body_mut().read_json());
        turn.map_err(|error| {
            Failure::fault(format!("the browser did not answer, and may or may not have acted: {error}"))
        })
    }
}

impl Place {
    pub fn new(home: &Path, name: &str) -> Result<Self, Failure> {
        if name.is_empty()
            || name.len() > 64
            || !name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
        {
            return Err(Failure::usage(format!(
                "\"{name}\" cannot name a browser: use up to 64 letters, digits, - and _"
            )));
        }
        let place = Self { folder: home.join("browsers"), name: name.into() };
        let mut folder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&place.folder).map_err(place.fault())?;
        Ok(place)
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.folder.join(&self.name).with_extension(extension)
    }

    fn fault(&self) -> impl Fn(io::Error) -> Failure {
        |error| Failure::fault(format!("{}: {error}", self.folder.display()))
    }

    fn lock_file(&self, extension: &str) -> Result<File, Failure> {
        File::options().create(true).append(true).read(true).open(self.path(extension)).map_err(self.fault())
    }

    /// Waits for the lock, which lasts as long as the file is open.
    fn lock(&self, extension: &str) -> Result<File, Failure> {
        let file = self.lock_file(extension)?;
        file.lock().map_err(self.fault())?;
        Ok(file)
    }

    /// The names of the browsers that are open, this one's neighbours included.
    pub fn names(&self) -> Result<Vec<String>, Failure> {
        let files = fs::read_dir(&self.folder).map_err(self.fault())?.flatten();
        let mut names: Vec<String> =
            files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".json")?.into())).collect();
        names
            .retain(|name| matches!(Self { folder: self.folder.clone(), name: name.clone() }.find(false), Ok(Some(_))));
        names.sort();
        Ok(names)
    }

    /// The browser's address. With `starts`, one that is not open is started.
    pub fn find(&self, starts: bool) -> Result<Option<Address>, Failure> {
        let _one_at_a_time = self.lock("start")?;
        let address = || serde_json::from_slice(&fs::read(self.path("json")).ok()?).ok();
        let is_kept = self.lock_file("lock")?.try_lock().is_err();
        match address().filter(|_| is_kept) {
            None if starts => {
                self.start().map_err(self.fault())?;
                let log = || fs::read_to_string(self.path("log")).unwrap_or_default();
                address()
                    .map(Some)
                    .ok_or_else(|| Failure::fault(format!("the browser could not be kept: {}", log().trim())))
            }
            address => Ok(address),
        }
    }

    pub fn await_end(&self) -> Result<(), Failure> {
        self.lock("lock").map(drop)
    }

    /// Returns once the keeper is ready or has failed.
    fn start(&self) -> io::Result<()> {
        fs::remove_file(self.path("json")).ok();
        let mut keeper = crate::detach::katai()?;
        keeper
            .args(["tab", "keep"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(self.path("log"))?);
        let mut keeper = keeper.spawn()?;
        // On stdin, since a goal may hold a password and the keeper's own command line stays on show.
        let line: Vec<String> = std::env::args().collect();
        keeper.stdin.take().expect("stdin is piped").write_all(&serde_json::to_vec(&line)?)?;
        BufReader::new(keeper.stdout.take().expect("stdout is piped")).read_line(&mut String::new()).map(drop)
    }

    /// For the keeper, which first waits for one that is closing. The browser is open while the file is.
    pub fn claim(&self, address: &Address) -> Result<File, Failure> {
        let lock = self.lock("lock")?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder).map_err(self.fault())?;
        serde_json::to_writer(&mut draft, address).map_err(Failure::fault)?;
        draft.persist(self.path("json")).map_err(Failure::fault)?;
        Ok(lock)
    }

    /// From now on, calls start another browser.
    pub fn withdraw(&self) {
        fs::remove_file(self.path("json")).ok();
    }
}
