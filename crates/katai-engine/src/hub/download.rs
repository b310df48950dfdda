//! Downloads one file into the cache: resumed if it was cut short, and checked before anything can read it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use sha2::{Digest, Sha256};
use ureq::Body;
use ureq::http::{Response, StatusCode};
use url::Url;

use super::{Hub, HubFile, is_hex, is_plain};
use crate::{Error, Result, http_config, with_retries};

const MAX_REDIRECTS: usize = 10;
const MAX_ATTEMPTS: usize = 5;
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("it is not in the cache, and HF_HUB_OFFLINE is set")]
    Offline,
    #[error("{0}; if the repository exists and is private or gated, set HF_TOKEN")]
    Refused(StatusCode),
    #[error("the server limits how often it is asked: try again in a few minutes, or set HF_TOKEN")]
    Limited,
    #[error("the server answered {0}")]
    Status(StatusCode),
    #[error("the server redirects endlessly")]
    Redirects,
    #[error("the server sent no valid {0} header; check HF_ENDPOINT")]
    Header(&'static str),
    #[error("its SHA-256 is {actual}, not {expected}")]
    Digest { expected: String, actual: String },
    #[error("it stopped after {0} bytes ({1}); run again to resume")]
    Interrupted(u64, io::Error),
    #[error("{}: {}", .0.display(), .1)]
    Cache(PathBuf, io::Error),
    #[error(transparent)]
    Address(#[from] url::ParseError),
    #[error(transparent)]
    Http(#[from] ureq::Error),
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> Failure {
    |error| Failure::Cache(path.into(), error)
}

struct Reply {
    commit: Option<String>,
    /// The Hub's name for the content: for a large file, its SHA-256.
    etag: Option<String>,
    response: Response<Body>,
}

struct Download<'a> {
    hub: &'a Hub,
    file: &'a HubFile,
    url: &'a str,
    agent: ureq::Agent,
    progress: bool,
}

pub fn download(hub: &Hub, file: &HubFile, progress: bool) -> Result<PathBuf> {
    let revision = hub.commit(file).unwrap_or_else(|| file.revision.clone());
    let url = format!("{}/{}/resolve/{revision}/{}", hub.endpoint.trim_end_matches('/'), file.repo, file.path);
    let agent = http_config().max_redirects(0).timeout_per_read(Some(PATIENCE)).build().new_agent();
    let done = Download { hub, file, url: &url, agent, progress }.run();
    done.map_err(|failure| Error::Download { url, cause: failure.to_string() })
}

impl Download<'_> {
    fn run(&self) -> Result<PathBuf, Failure> {
        let Self { hub, file, .. } = self;
        if hub.offline {
            return Err(Failure::Offline);
        }
        let Reply { commit, etag, response } = self.get(0)?;
        let commit = hub.commit(file).or(commit).filter(|commit| is_hex(commit, 40));
        let commit = commit.ok_or(Failure::Header("X-Repo-Commit"))?;
        let etag = etag.filter(|etag| is_plain(etag)).ok_or(Failure::Header("ETag"))?;
        let announced = Some(etag.as_str()).filter(|etag| is_hex(etag, 64));
        file.sha256.zip(announced).map_or(Ok(()), |(pinned, announced)| same_digest(pinned, announced))?;

        let blob = hub.cache.join(file.folder()).join("blobs").join(&etag);
        let lock_path = hub.cache.join(".locks").join(file.folder()).join(format!("{etag}.lock"));
        let lock = append_to(&lock_path)?;
        lock.lock().map_err(at(&lock_path))?;
        if !blob.is_file() {
            let partial = blob.with_added_extension("incomplete");
            self.receive(response, &partial)?;
            if let Some(expected) = file.sha256.or(announced) {
                let checked = same_digest(expected, &sha256(&partial).map_err(at(&partial))?);
                checked.inspect_err(|_| _ = fs::remove_file(&partial))?;
            }
            fs::rename(&partial, &blob).map_err(at(&blob))?;
        }

        let snapshot = hub.snapshot(file, &commit);
        if !snapshot.is_file() {
            make_parent(&snapshot)?;
            _ = fs::remove_file(&snapshot);
            link(&blob, &snapshot, file).map_err(at(&snapshot))?;
        }
        if file.revision != commit {
            let reference = hub.reference(file);
            make_parent(&reference)?;
            fs::write(&reference, commit).map_err(at(&reference))?;
        }
        Ok(snapshot)
    }

    /// Follows redirects itself, since the Hub names the commit and the content before it hands over to its CDN.
    fn get(&self, from: u64) -> Result<Reply, Failure> {
        let mut url = Url::parse(self.url)?;
        let (home, mut commit, mut etag) = (url.origin(), None, None);
        for _ in 0..MAX_REDIRECTS {
            let response = with_retries(Instant::now() + PATIENCE, || {
                let mut request = self.agent.get(url.as_str());
                if let Some(token) = self.hub.token.as_ref().filter(|_| url.origin() == home) {
                    request = request.header("authorization", format!("Bearer {token}"));
                }
                if from > 0 {
                    request = request.header("range", format!("bytes={from}-"));
                }
                request.call()
            })?;
            let header = |name| response.headers().get(name)?.to_str().ok();
            commit = commit.or(header("x-repo-commit").map(String::from));
            let tag = header("x-linked-etag").or(header("etag"));
            etag = etag.or(tag.map(|tag| tag.trim_start_matches("W/").trim_matches('"').to_owned()));
            match response.status() {
                status if status.is_redirection() => {
                    url = url.join(header("location").ok_or(Failure::Header("Location"))?)?;
                }
                status if status.is_success() => return Ok(Reply { commit, etag, response }),
                StatusCode::RANGE_NOT_SATISFIABLE if from > 0 => return self.get(0),
                status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => return Err(Failure::Refused(status)),
                StatusCode::TOO_MANY_REQUESTS => return Err(Failure::Limited),
                status => return Err(Failure::Status(status)),
            }
        }
        Err(Failure::Redirects)
    }

    fn receive(&self, whole: Response<Body>, path: &Path) -> Result<(), Failure> {
        let mut partial = append_to(path)?;
        let target = if self.progress { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() };
        let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec} {eta}");
        let bar = ProgressBar::with_draw_target(whole.body().content_length(), target)
            .with_style(style.expect("the template is valid"))
            .with_message(self.file.path.clone());
        self.hub.progress.follow(&bar);
        let (mut whole, mut attempt) = (Some(whole), 1);
        loop {
            let mut had = partial.metadata().map_err(at(path))?.len();
            let response = match whole.take().filter(|_| had == 0) {
                Some(response) => response,
                None => self.get(had)?.response,
            };
            if response.status() != StatusCode::PARTIAL_CONTENT {
                had = 0;
                File::create(path).map_err(at(path))?;
            }
            bar.set_position(had);
            bar.reset_eta();
            match io::copy(&mut bar.wrap_read(response.into_body().into_reader()), &mut partial) {
                Ok(_) => return partial.sync_all().map_err(at(path)),
                Err(_) if attempt < MAX_ATTEMPTS && bar.position() > had => attempt += 1,
                Err(error) => return Err(Failure::Interrupted(bar.position(), error)),
            }
        }
    }
}

fn same_digest(expected: &str, actual: &str) -> Result<(), Failure> {
    if expected == actual { Ok(()) } else { Err(Failure::Digest { expected: expected.into(), actual: actual.into() }) }
}

fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 18]);
    while let count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

fn make_parent(path: &Path) -> Result<(), Failure> {
    path.parent().map_or(Ok(()), |parent| fs::create_dir_all(parent).map_err(at(parent)))
}

fn append_to(path: &Path) -> Result<File, Failure> {
    make_parent(path)?;
    File::options().create(true).read(true).append(true).open(path).map_err(at(path))
}

/// Relative, so that the cache can be moved.
#[cfg(unix)]
fn link(blob: &Path, snapshot: &Path, file: &HubFile) -> io::Result<()> {
    let blobs = PathBuf::from("../".repeat(file.path.split('/').count() + 1)).join("blobs");
    std::os::unix::fs::symlink(blobs.join(blob.file_name().unwrap_or_default()), snapshot)
}

/// Symbolic links need a privilege on Windows.
#[cfg(not(unix))]
fn link(blob: &Path, snapshot: &Path, _: &HubFile) -> io::Result<()> {
    fs::hard_link(blob, snapshot)
}
