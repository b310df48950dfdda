//! Which recorded answer a request gets.

use std::sync::LazyLock;

use katai_page::text;
use regex::bytes::Regex;

use super::HarError;
use super::format::{Entry, Request, Response};
use super::scrub::{self, Aliases};

/// What differs each time that a page asks for the same: a form's boundary, `Date.now()` and `Math.random()`.
static NOISE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)WebKitFormBoundary\w+|\b1\d{12}\b|\b0\.\d{10,}\b").expect("it is a pattern"));

pub struct Playback {
    entries: Vec<Entry>,
    likenesses: Vec<Likeness>,
    served: Vec<bool>,
    /// What is read after a write is answered from what was recorded after it.
    after_last_write: usize,
    missed: Vec<Request>,
}

type Likeness = (String, Vec<u8>, Vec<u8>);

fn likeness(Request { method, url, body, .. }: &Request) -> Likeness {
    let steady = |text| NOISE.replace_all(text, b"#").into_owned();
    (method.clone(), steady(url.split('#').next().unwrap_or_default().as_bytes()), steady(&body.0))
}

fn endpoint(request: &Request) -> (&str, &str) {
    (&request.method, request.url.split(['?', '#']).next().unwrap_or_default())
}

fn site(request: &Request) -> Vec<String> {
    crate::gate::origin(&request.url).host.rsplit('.').take(2).map(Into::into).collect()
}

impl Playback {
    pub fn new(entries: Vec<Entry>) -> Self {
        let likenesses = entries.iter().map(|entry| likeness(&entry.request)).collect();
        Self { served: vec![false; entries.len()], likenesses, entries, after_last_write: 0, missed: Vec::new() }
    }

    /// Answers come in the order that they were recorded, and the last is repeated. `kind` is the resource's type.
    pub fn answer(&mut self, mut request: Request, kind: &str, aliases: &Aliases) -> Option<Response> {
        scrub::mask(&mut request, &aliases.hiding());
        let wanted = likeness(&request);
        let alike = (0..self.entries.len()).filter(|&index| self.likenesses[index] == wanted);
        // One that the page gave up on when it was recorded may get further now.
        let (answered, unanswered): (Vec<_>, Vec<_>) =
            alike.partition(|&index| self.entries[index].response.status >= 100);
        let next = answered.iter().find(|&&index| !self.served[index] && index >= self.after_last_write);
        let Some(&index) = next.or(answered.last()) else {
            if unanswered.is_empty() && self.matters(&request, kind) {
                self.missed.push(request);
            }
            return None;
        };
        self.served[index] = true;
        if !matches!(request.method.as_str(), "GET" | "HEAD" | "OPTIONS") && kind != "Ping" {
            self.after_last_write = self.after_last_write.max(index);
        }
        let (mut response, revealing) = (self.entries[index].response.clone(), aliases.revealing());
        response.headers.retain(|header| !scrub::is_framing(header) && !header.name.starts_with(':'));
        response.headers.iter_mut().for_each(|header| header.value = revealing.text(&header.value));
        response.body.0 = revealing.bytes(&response.body.0);
        Some(response)
    }

    /// Which pictures load depends on timing, and another site's tracker never asks the same twice.
    fn matters(&self, request: &Request, kind: &str) -> bool {
        let is_elsewhere = self.entries.first().is_some_and(|first| site(&first.request) != site(request));
        let is_tracking = is_elsewhere && self.like(request).is_some();
        matches!(kind, "Document" | "XHR" | "Fetch" | "Script" | "Stylesheet") && !is_tracking
    }

    fn like(&self, request: &Request) -> Option<&Request> {
        self.entries.iter().map(|entry| &entry.request).find(|known| endpoint(known) == endpoint(request))
    }

    pub fn verdict(&self) -> Result<(), HarError> {
        let Some(first) = self.missed.first() else { return Ok(()) };
        let (request, like, more) = (describe(first), self.like(first).map(describe), self.missed.len() - 1);
        Err(HarError::Missed { request, like, more })
    }
}

fn describe(Request { method, url, body, .. }: &Request) -> String {
    let body = text::tidy(&String::from_utf8_lossy(&body.0), text::VALUE_LIMIT);
    let body = if body.is_empty() { body } else { format!(" with “{body}”") };
    format!("{method} {}{body}", text::tidy(url, text::VALUE_LIMIT))
}

#[cfg(test)]
mod tests {
    use super::super::format::Body;
    use super::*;

    fn request(line: &str) -> Request {
        let [method, path, body] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let url = format!("https://example.org{path}");
        Request { method: method.into(), url, body: Body(body.into()), headers: Vec::new() }
    }

    #[test]
    fn answers_follow_the_recording_and_another_value_is_a_miss() {
        let recorded = ["GET /list?_=1700000000000 ", "GET /list?_=1700000000001 ", "POST /add name=Ada"];
        let entries = recorded.iter().chain(&["GET /list?_=1700000000002 "]).zip(200..).map(|(line, status)| Entry {
            request: request(line),
            response: Response { status, ..Response::default() },
            ..Entry::default()
        });
        let (mut playback, aliases) = (Playback::new(entries.collect()), Aliases::new(&Default::default()));
        let list = "GET /list?_=1800000000000 ";
        let asked = [list, "POST /add name=Ada", list, list, "POST /add name=Bo"];
        let statuses = asked.map(|line| playback.answer(request(line), "Fetch", &aliases).map(|it| it.status));
        assert_eq!(statuses, [Some(200), Some(202), Some(203), Some(203), None]);
        assert!(playback.answer(request("GET /late.png "), "Image", &aliases).is_none());
        assert_eq!(
            playback.verdict().unwrap_err().to_string(),
            "POST https://example.org/add with “name=Bo” is not in the recording, \
             which has POST https://example.org/add with “name=Ada”"
        );
    }
}
