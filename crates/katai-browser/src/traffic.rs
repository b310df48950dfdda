//! The requests that an action is waiting for, apart from polling and long-lived connections.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::outcome::FailedWrite;

/// How long a request is waited for. A read that takes longer may be a long poll.
const READ_LIMIT: Duration = Duration::from_secs(4);
const WRITE_LIMIT: Duration = Duration::from_secs(10);
/// A response that has begun and then falls silent for this long is a stream, or is not being read.
const SILENCE_LIMIT: Duration = Duration::from_millis(500);
/// An address that is asked for this often in one action is being polled.
const POLL_COUNT: u32 = 4;

#[derive(Debug)]
struct Request {
    method: String,
    url: String,
    key: String,
    session: String,
    is_authorized: bool,
    started: Instant,
    limit: Duration,
    /// When its response last made progress.
    heard: Option<Instant>,
    followed: bool,
}

impl Request {
    fn deadline(&self) -> Instant {
        self.heard.map_or(self.started + self.limit, |heard| heard + SILENCE_LIMIT)
    }
}

#[derive(Debug, Default)]
pub struct Traffic {
    open: HashMap<String, Request>,
    /// How often each address has been asked for and answered since the action began.
    answered: HashMap<String, u32>,
    /// Addresses whose requests stayed open from one action to the next.
    long_lived: HashSet<String>,
    /// Goes up whenever a followed request starts or ends.
    pub activity: u64,
    /// The action's writes that failed and were not retried with success. They gather until the session reports them.
    pub failed: Vec<FailedWrite>,
}

impl Traffic {
    /// An action is about to begin: whatever is open now is not its work.
    pub fn arm(&mut self) {
        self.answered.clear();
        self.failed.clear();
        for request in self.open.values_mut() {
            request.followed = false;
        }
    }

    /// Gives the last action's unanswered requests their time again.
    pub fn wait_longer(&mut self) {
        for request in self.open.values_mut().filter(|request| request.followed) {
            request.started = Instant::now();
        }
    }

    pub fn started(&mut self, id: &str, session: &str, kind: &str, request: &Value) {
        if !matches!(kind, "XHR" | "Fetch" | "Script" | "Stylesheet" | "Document") {
            return;
        }
        let [method, url] = ["method", "url"].map(|name| request[name].as_str().unwrap_or_default());
        let mut headers = request["headers"].as_object().into_iter().flatten();
        let is_authorized = headers.any(|(name, _)| name.eq_ignore_ascii_case("authorization"));
        // Polls differ only in a cursor or a time stamp.
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        let key = format!("{method} {path}?{}", query.replace(|c: char| c.is_ascii_digit(), ""));
        let polled = self.answered.get(&key).is_some_and(|&count| count >= POLL_COUNT);
        let followed = !polled && !self.long_lived.contains(&key);
        let limit = if method == "GET" { READ_LIMIT } else { WRITE_LIMIT };
        let (method, url, session) = (method.to_owned(), url.to_owned(), session.to_owned());
        self.open.insert(
            id.into(),
            Request { method, url, key, session, is_authorized, started: Instant::now(), limit, heard: None, followed },
        );
        self.activity += u64::from(followed);
    }

    /// A request has been answered with `status`, or has failed with none.
    pub fn concluded(&mut self, id: &str, status: Option<u16>) {
        let is_awaited_write = |request: &&Request| {
            request.followed && request.heard.is_none() && !matches!(&*request.method, "GET" | "HEAD" | "OPTIONS")
        };
        let Some(&Request { ref method, ref url, is_authorized, .. }) = self.open.get(id).filter(is_awaited_write)
        else {
            return;
        };
        self.failed.retain(|earlier| (&earlier.method, &earlier.url) != (method, url));
        if status.is_none_or(|status| status >= 400) {
            self.failed.push(FailedWrite { method: method.clone(), url: url.clone(), status, is_authorized });
        }
    }

    /// The tab itself makes a request. A script's earlier try at the same, such as an autosave, no longer counts.
    pub fn superseded(&mut self, request: &Value) {
        let is_same = |method: &str, url: &str| request["method"] == method && request["url"] == url;
        self.failed.retain(|write| !is_same(&write.method, &write.url));
        self.open.retain(|_, open| !is_same(&open.method, &open.url));
    }

    pub fn progressed(&mut self, id: &str) {
        if let Some(request) = self.open.get_mut(id) {
            request.heard = Some(Instant::now());
        }
    }

    pub fn ended(&mut self, id: &str) {
        let Some(request) = self.open.remove(id) else { return };
        self.activity += u64::from(request.followed);
        if !request.followed && request.started.elapsed() > READ_LIMIT / 4 && request.key.starts_with("GET") {
            self.long_lived.insert(request.key.clone());
        }
        *self.answered.entry(request.key).or_default() += 1;
    }

    /// A document has gone, and its requests with it.
    pub fn forget(&mut self, session: &str) {
        self.open.retain(|_, request| request.session != session);
        self.answered.clear();
    }

    /// When the last request that is worth waiting for runs out of time.
    pub fn deadline(&self) -> Option<Instant> {
        let deadlines = self.open.values().filter(|request| request.followed).map(Request::deadline);
        deadlines.max().filter(|&deadline| deadline > Instant::now())
    }

    /// The addresses of the action's requests that have had no answer, or whose answer is still coming.
    pub fn pending(&self) -> impl Iterator<Item = &str> {
        let is_pending = |request: &&Request| request.heard.is_none() || request.deadline() > Instant::now();
        self.open.values().filter(|request| request.followed).filter(is_pending).map(|request| &*request.url)
    }
}
