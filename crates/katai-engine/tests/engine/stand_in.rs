//! A loopback stand-in for the Hub: small files behind a relative redirect, weights behind one to a second host.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use sha2::{Digest, Sha256};

pub const MAIN: &str = "1111111111111111111111111111111111111111";

#[derive(Clone, Debug)]
pub struct Seen {
    pub path: String,
    pub range: Option<String>,
    pub authorization: Option<String>,
}

#[derive(Default)]
pub struct Site {
    /// By `owner/name/path`, the same at every revision.
    pub files: HashMap<String, Vec<u8>>,
    pub token: Option<String>,
    /// Each entry ends one response from the CDN after that many bytes.
    pub cuts: Vec<usize>,
    pub flips_a_bit: bool,
    pub ignores_ranges: bool,
    pub seen: Vec<Seen>,
    cdn: String,
}

pub struct StandIn {
    pub endpoint: String,
    site: Arc<Mutex<Site>>,
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

impl StandIn {
    pub fn start() -> Self {
        let site = Arc::new(Mutex::new(Site::default()));
        let [endpoint, cdn] = [site.clone(), site.clone()].map(|site| {
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            let address = format!("http://{}", listener.local_addr().unwrap());
            thread::spawn(move || listener.incoming().flatten().for_each(|stream| serve(stream, &site)));
            address
        });
        site.lock().unwrap().cdn = cdn;
        Self { endpoint, site }
    }

    pub fn site(&self) -> MutexGuard<'_, Site> {
        self.site.lock().unwrap()
    }
}

fn serve(mut stream: TcpStream, site: &Mutex<Site>) {
    let lines: Vec<String> =
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
    let header =
        |name: &str| lines.iter().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(": ")?.to_owned()));
    let path = lines[0].split(' ').nth(1).unwrap().to_owned();
    let reply =
        site.lock().unwrap().reply(Seen { path, range: header("range"), authorization: header("authorization") });
    // A client that resumes hangs up on the whole file.
    thread::spawn(move || stream.write_all(&reply));
}

fn message(status: u16, headers: &str, body: &[u8]) -> Vec<u8> {
    let head = format!("HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n", body.len());
    [head.as_bytes(), body].concat()
}

impl Site {
    fn reply(&mut self, seen: Seen) -> Vec<u8> {
        self.seen.push(seen.clone());
        if let Some(key) = seen.path.strip_prefix("/cdn/") {
            return self.content(key, seen.range);
        }
        if self.token.as_ref().is_some_and(|token| seen.authorization != Some(format!("Bearer {token}"))) {
            return message(401, "", b"");
        }
        if let Some(key) = seen.path.strip_prefix("/api/resolve-cache/") {
            return message(200, "", &self.files[key]);
        }
        let (repo, rest) = seen.path[1..].split_once("/resolve/").unwrap();
        let (revision, path) = rest.split_once('/').unwrap();
        let key = format!("{repo}/{path}");
        let Some(digest) = self.files.get(&key).map(|file| sha256(file)) else { return message(404, "", b"") };
        let commit = if revision.len() == 40 { revision } else { MAIN };
        let (status, etag, location) = match path.ends_with(".safetensors") {
            true => (302, &digest[..], format!("{}/cdn/{key}", self.cdn)),
            false => (307, &digest[..40], format!("/api/resolve-cache/{key}")),
        };
        message(
            status,
            &format!("x-repo-commit: {commit}\r\nx-linked-etag: \"{etag}\"\r\nlocation: {location}\r\n"),
            b"",
        )
    }

    fn content(&mut self, key: &str, range: Option<String>) -> Vec<u8> {
        let mut file = self.files[key].clone();
        *file.last_mut().unwrap() ^= u8::from(self.flips_a_bit);
        let from = range.filter(|_| !self.ignores_ranges).map_or(0, |range| range[6..range.len() - 1].parse().unwrap());
        if from >= file.len() {
            return message(416, "", b"");
        }
        let mut reply = message(if from > 0 { 206 } else { 200 }, "etag: \"not-the-digest\"\r\n", &file[from..]);
        if !self.cuts.is_empty() {
            reply.truncate(reply.len() - (file.len() - from) + self.cuts.remove(0));
        }
        reply
    }
}
