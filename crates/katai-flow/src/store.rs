//! Where workflows are kept: one file each, with a site's verbs in a folder of that site's name.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::demonstration::Demonstration;
use crate::error::{Error, Result};
use crate::file::check_site;
use crate::format::Workflow;
use crate::induce::{Induced, induce};

const WORKFLOW: &str = "json";
/// What a workflow was taught from. It holds what was typed and seen, so it is never exported.
const DEMONSTRATIONS: &str = "demonstrations";
/// A workflow that had been changed since it was taught, and was then taught again.
const EDITED: &str = "edited";
const MOST_DEMONSTRATIONS: usize = 5;

#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    /// The store in Katai's data folder.
    pub fn in_home(home: &Path) -> Self {
        Self { folder: home.join("workflows") }
    }

    /// `id` is a name, or for a verb `site/name`.
    pub fn path(&self, id: &str) -> Result<PathBuf> {
        let (folder, name) = match id.split_once('/') {
            Some((site, name)) => (self.site_folder(site).map_err(|_| Error::Name(id.into()))?, name),
            None => (self.folder.clone(), id),
        };
        Workflow::check_name(name)?;
        Ok(folder.join(name).with_extension(WORKFLOW))
    }

    pub fn load(&self, id: &str) -> Result<Workflow> {
        let path = self.path(id)?;
        if !path.exists() {
            return Err(Error::Unknown(id.into()));
        }
        read(&path)
    }

    /// Replaces any workflow of the same id, in one move.
    pub fn save(&self, workflow: &Workflow) -> Result<PathBuf> {
        workflow.validate()?;
        let (path, json) = (self.path(&workflow.id())?, workflow.to_json());
        // What could not be read back is not written.
        Workflow::parse(json.as_bytes())?;
        write(&path, json.as_bytes()).map(|()| path)
    }

    /// A run can outlast an edit, a new lesson or a removal, and must not undo it.
    pub fn save_repair(&self, played: &Workflow, repaired: &Workflow) -> Result<PathBuf> {
        if self.load(&played.id())? == *played { self.save(repaired) } else { Err(Error::Changed) }
    }

    /// The workflows that are no site's verbs, by name. A broken file is an error in its place.
    pub fn list(&self) -> Result<Vec<Result<Workflow>>> {
        workflows_in(&self.folder)
    }

    pub fn verbs(&self, site: &str) -> Result<Vec<Result<Workflow>>> {
        workflows_in(&self.site_folder(site)?)
    }

    /// Every site's verbs.
    pub fn all_verbs(&self) -> Result<Vec<Result<Workflow>>> {
        let sites = entries(&self.folder)?.into_iter().filter(|path| path.is_dir());
        Ok(sites.map(|site| workflows_in(&site)).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        self.forget_demonstrations(id)?;
        let path = self.path(id)?;
        std::fs::remove_file(&path).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => Error::Unknown(id.into()),
            _ => Error::Io { path, cause },
        })
    }

    /// The oldest first. There are none for a workflow that was imported or written by hand.
    pub fn demonstrations(&self, id: &str) -> Result<Vec<Demonstration>> {
        let path = self.path(id)?.with_extension(DEMONSTRATIONS);
        match std::fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            read => serde_json::from_slice(&read.map_err(Error::io(&path))?)
                .map_err(|error| Error::InFile { path, cause: Error::Syntax(error).into() }),
        }
    }

    /// Induces the workflow from this demonstration and, unless `afresh`, the earlier ones, and saves it. If they do not
    /// agree, nothing is changed.
    pub fn teach(&self, name: &str, demonstration: Demonstration, afresh: bool) -> Result<Induced> {
        let mut all = if afresh { Vec::new() } else { self.demonstrations(name)? };
        let as_taught = induce(name, &all).ok().map(|induced| induced.workflow);
        all.push(demonstration);
        all.drain(..all.len().saturating_sub(MOST_DEMONSTRATIONS));
        let mut induced = induce(name, &all)?;
        let (path, earlier) = (self.path(name)?, self.load(name).ok());
        if let Some(earlier) = earlier.as_ref().filter(|_| all.len() > 1) {
            (induced.workflow.description, induced.workflow.read) = (earlier.description.clone(), earlier.read);
        }
        let is_as_taught = earlier.zip(as_taught).is_some_and(|(it, taught)| {
            Workflow { description: it.description.clone(), read: it.read, ..taught } == it
        });
        if !afresh && !is_as_taught && path.exists() {
            let copy = path.with_extension(EDITED);
            write(&copy, &std::fs::read(&path).map_err(Error::io(&path))?)?;
            induced.edited = Some(copy);
        }
        let path = self.save(&induced.workflow)?.with_extension(DEMONSTRATIONS);
        write(&path, &serde_json::to_vec(&all).expect("every key is a string")).map(|()| induced)
    }

    pub fn forget_demonstrations(&self, id: &str) -> Result<()> {
        let path = self.path(id)?;
        [DEMONSTRATIONS, EDITED].map(|kind| path.with_extension(kind)).into_iter().try_for_each(|path| {
            match std::fs::remove_file(&path) {
                Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::Io { path, cause }),
                _ => Ok(()),
            }
        })
    }

    fn site_folder(&self, site: &str) -> Result<PathBuf> {
        check_site(site).map(|()| self.folder.join(site.replace(':', "_")))
    }
}

/// A file that was copied or renamed by hand goes by its new name, so that saving it never overwrites the original.
fn read(path: &Path) -> Result<Workflow> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Workflow::check_name(&name).map_err(|cause| Error::InFile { path: path.into(), cause: cause.into() })?;
    Ok(Workflow { name, ..Workflow::read_file(path)? })
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = match std::fs::read_dir(folder) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        listing => listing.map_err(Error::io(folder))?,
    };
    let mut paths: Vec<_> = listing.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    Ok(paths)
}

fn workflows_in(folder: &Path) -> Result<Vec<Result<Workflow>>> {
    let is_workflow = |path: &&PathBuf| path.is_file() && path.extension().is_some_and(|it| it == WORKFLOW);
    Ok(entries(folder)?.iter().filter(is_workflow).map(|path| read(path)).collect())
}

/// Only its owner can read the file, and no reader ever sees half of it.
fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().expect("a store's file is in a folder");
    let write = || {
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(Error::io(path))
}
