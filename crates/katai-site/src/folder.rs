//! All that is personal about one site: its cookies, its browser profile and its last rows. No workflow holds any of it.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

#[derive(Clone, Copy)]
pub enum Kept {
    Cookies,
    /// The last list, whose rows can be named by number.
    Rows,
    /// The page that proved the login.
    Login,
    /// The browser in which a login waits for its code.
    Waiting,
}

/// Only its owner can read it.
pub struct Folder {
    sites: PathBuf,
    name: String,
}

impl Folder {
    pub fn new(home: &Path, name: &str) -> Self {
        Self { sites: home.join("sites"), name: name.into() }
    }

    fn path(&self) -> PathBuf {
        self.sites.join(&self.name)
    }

    pub fn profile(&self) -> PathBuf {
        self.path().join("profile")
    }

    fn file(&self, kept: Kept) -> PathBuf {
        self.path().join(match kept {
            Kept::Cookies => "cookies.json",
            Kept::Rows => "rows.json",
            Kept::Login => "login.json",
            Kept::Waiting => "waiting.json",
        })
    }

    /// One that is damaged counts as missing: all of it can be had again from the site.
    pub fn read<T: DeserializeOwned>(&self, kept: Kept) -> Option<T> {
        serde_json::from_slice(&fs::read(self.file(kept)).ok()?).ok()
    }

    pub fn write(&self, kept: Kept, value: &impl Serialize) -> Result<()> {
        let write = || {
            self.create()?;
            let mut draft = tempfile::NamedTempFile::new_in(self.path())?;
            io::Write::write_all(&mut draft, &serde_json::to_vec(value)?)?;
            draft.persist(self.file(kept)).map(drop).map_err(|failure| failure.error)
        };
        write().map_err(self.fault())
    }

    pub fn has(&self, kept: Kept) -> bool {
        self.file(kept).exists()
    }

    pub fn remove(&self, kept: Kept) -> Result<()> {
        unless_missing(fs::remove_file(self.file(kept))).map_err(self.fault())
    }

    pub fn erase(&self) -> Result<()> {
        unless_missing(fs::remove_dir_all(self.path())).map_err(self.fault())
    }

    /// Waits until no other command has the site's browser. It is this one's while the file is open.
    pub async fn take_turn(&self) -> Result<File> {
        self.create().map_err(self.fault())?;
        // Beside the folder, since it outlasts a logout.
        self.lock(self.sites.join(format!("{}.lock", self.name))).await
    }

    /// The lock of a process that holds the site's browser between commands.
    pub async fn hold(&self) -> Result<File> {
        self.lock(self.held()).await
    }

    pub fn is_held(&self) -> bool {
        File::open(self.held()).is_ok_and(|file| file.try_lock().is_err())
    }

    fn held(&self) -> PathBuf {
        self.sites.join(format!("{}.held", self.name))
    }

    async fn lock(&self, path: PathBuf) -> Result<File> {
        let lock = move || File::create(path).and_then(|file| file.lock().map(|()| file));
        tokio::task::spawn_blocking(lock).await.map_err(io::Error::other).flatten().map_err(self.fault())
    }

    fn create(&self) -> io::Result<()> {
        let mut folder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(self.path())
    }

    fn fault(&self) -> impl Fn(io::Error) -> Error {
        |source| Error::File { path: self.path(), source }
    }
}

fn unless_missing(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
