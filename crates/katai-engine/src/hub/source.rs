//! Where a checkpoint's name says that its files are.

use std::path::{Path, PathBuf};

use url::Url;

use super::{ALIASES, Alias, Hub, HubFile, RULES_SOURCE, is_plain};
use crate::laya::{FILES, WEIGHTS};
use crate::{BUILTIN, Error, Result};

/// A recorded browser step. It holds the rules that the browser checkpoints were trained with.
const SAMPLE: &str = "sample_request.json";

pub enum Source {
    Folder(PathBuf),
    Hub { repo: String, folder: String, revision: String, alias: Option<&'static Alias> },
}

impl From<&'static Alias> for Source {
    fn from(alias: &'static Alias) -> Self {
        let [repo, folder, revision] = [alias.repo, alias.folder, alias.revision].map(String::from);
        Self::Hub { repo, folder, revision, alias: Some(alias) }
    }
}

impl Source {
    pub fn parse(name: &str, hub: &Hub) -> Result<Self> {
        let path = Path::new(name);
        if path.is_dir() {
            return Ok(Self::Folder(path.into()));
        }
        if let Some(alias) = ALIASES.iter().find(|alias| alias.name == name) {
            return Ok(alias.into());
        }
        if path.exists() {
            return Err(Error::file(path, "it is a file; name the checkpoint's folder"));
        }
        if path.is_absolute() || name.starts_with(['.', '~']) {
            return Err(Error::file(path, "there is no such folder"));
        }
        Self::on_hub(name, hub).ok_or_else(|| {
            let names: Vec<&str> = [BUILTIN].into_iter().chain(ALIASES.iter().map(|alias| alias.name)).collect();
            Error::UnknownCheckpoint { name: name.into(), aliases: names.join(", ") }
        })
    }

    /// `owner/name[/folder][@revision]`, or the address of a repository or of a folder in it.
    fn on_hub(name: &str, hub: &Hub) -> Option<Self> {
        let (id, mut revision) = match Url::parse(name) {
            Ok(url) => {
                let mirror = Url::parse(&hub.endpoint).is_ok_and(|endpoint| endpoint.origin() == url.origin());
                let known = mirror || matches!(url.host_str()?, "huggingface.co" | "www.huggingface.co" | "hf.co");
                (known.then(|| url.path().to_owned())?, None)
            }
            Err(_) => name.split_once('@').map_or((name.into(), None), |(id, revision)| (id.into(), Some(revision))),
        };
        let parts: Vec<&str> = id.trim_matches('/').split('/').collect();
        let (repo, mut folder) = parts.split_at_checked(2)?;
        if let ["tree" | "blob" | "resolve", named, rest @ ..] = folder {
            (revision, folder) = (Some(*named), rest);
        }
        if !parts.iter().copied().chain(revision).all(is_plain) {
            return None;
        }
        let (repo, folder) = (repo.join("/"), folder.join("/"));
        let same = |alias: &&Alias| {
            alias.repo == repo && alias.folder == folder && revision.is_none_or(|named| named == alias.revision)
        };
        let pinned = ALIASES.iter().find(same).map(Self::from);
        Some(pinned.unwrap_or(Self::Hub { repo, folder, revision: revision.unwrap_or("main").into(), alias: None }))
    }

    pub fn alias(&self) -> Option<&'static Alias> {
        match self {
            Self::Folder(_) => None,
            Self::Hub { alias, .. } => *alias,
        }
    }

    pub fn is_cached(&self, hub: &Hub) -> bool {
        self.files().iter().all(|file| hub.cached(file).is_some())
    }

    /// The folder that holds the checkpoint, after downloading what it lacks.
    pub fn fetch(&self, hub: &Hub, progress: bool) -> Result<PathBuf> {
        let mut folder = if let Self::Folder(path) = self { path.clone() } else { PathBuf::new() };
        for (file, name) in self.files().iter().zip(FILES) {
            folder = hub.fetch(file, progress)?;
            Path::new(name).components().for_each(|_| _ = folder.pop());
        }
        Ok(folder)
    }

    /// A folder's own sample, or else the one published with the browser checkpoints.
    pub fn fetch_sample(&self, hub: &Hub, progress: bool) -> Result<PathBuf> {
        let path = format!("code/{SAMPLE}");
        let revision = match self {
            Self::Folder(folder) => {
                if let Some(own) = [SAMPLE, &path].map(|name| folder.join(name)).into_iter().find(|own| own.is_file()) {
                    return Ok(own);
                }
                RULES_SOURCE.revision
            }
            Self::Hub { repo, revision, .. } if repo == RULES_SOURCE.repo => revision,
            Self::Hub { .. } => RULES_SOURCE.revision,
        };
        hub.fetch(&HubFile { repo: RULES_SOURCE.repo.into(), revision: revision.into(), path, sha256: None }, progress)
    }

    fn files(&self) -> Vec<HubFile> {
        let Self::Hub { repo, folder, revision, alias } = self else { return Vec::new() };
        let file = |name: &str| HubFile {
            repo: repo.clone(),
            revision: revision.clone(),
            path: if folder.is_empty() { name.into() } else { format!("{folder}/{name}") },
            sha256: alias.and_then(|alias| alias.sha256).filter(|_| name == WEIGHTS),
        };
        FILES.map(file).into()
    }
}
