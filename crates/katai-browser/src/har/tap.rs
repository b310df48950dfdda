//! The transport that records or replays. It has Chrome hold every request, and shows the gate those that it asked for.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::types::MethodId;
use futures::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::format::{Body, Entry, Header, Request, header};
use super::scrub::Aliases;
use super::{Har, Mode};
use crate::error::Result;
use crate::gate::Outgoing;
use crate::secrets::Secrets;
use crate::transport::{Event, Events, Transport};

/// A larger answer, such as a video, is recorded without its body.
const MAX_BODY_BYTES: u64 = 16 << 20;

type Reply = BoxFuture<'static, Result<Value>>;

struct Tap {
    inner: Box<dyn Transport>,
    har: Har,
    secrets: Secrets,
    requests: Mutex<Requests>,
}

#[derive(Default)]
struct Requests {
    /// The types of resource that the gate judges. Null stands for all.
    judged: Vec<Value>,
    held: HashMap<String, Outgoing>,
    /// The entry of each that waits for its answer.
    sent: HashMap<String, usize>,
}

impl Har {
    pub(crate) fn tap(
        &self,
        inner: impl Transport,
        mut events: Events,
        secrets: Secrets,
    ) -> (Arc<dyn Transport>, Events) {
        let tap = Arc::new(Tap { inner: Box::new(inner), har: self.clone(), secrets, requests: Mutex::default() });
        let (passed, heard) = mpsc::unbounded_channel();
        // The connection must end with its session.
        let listener = Arc::downgrade(&tap);
        tokio::spawn(async move {
            while let Some((event, tap)) = events.recv().await.zip(listener.upgrade()) {
                tap.hear(event).and_then(|event| passed.send(event).ok());
            }
        });
        (tap, heard)
    }
}

impl Transport for Tap {
    fn send(&self, session: Option<&str>, method: MethodId, params: Value) -> Reply {
        match &*method {
            "Fetch.enable" => {
                let patterns = params["patterns"].as_array().into_iter().flatten();
                self.requests().judged = patterns.map(|pattern| pattern["resourceType"].clone()).collect();
                self.inner.send(session, method, json!({}))
            }
            "Network.enable" => {
                let enabled = self.inner.send(session, method, params);
                self.post(session, "Network.setCacheDisabled", json!({"cacheDisabled": true}));
                self.post(session, "Network.setBypassServiceWorker", json!({"bypass": true}));
                enabled
            }
            "Fetch.continueRequest" => self.let_go(session, params),
            "Fetch.failRequest" => {
                self.requests().held.remove(params["requestId"].as_str().unwrap_or_default());
                self.inner.send(session, method, params)
            }
            _ => self.inner.send(session, method, params),
        }
    }
}

impl Tap {
    /// Returns the event, unless it is the tap's own business.
    fn hear(self: Arc<Self>, event: Event) -> Option<Event> {
        if event.method != "Fetch.requestPaused" {
            return Some(event);
        }
        let params = &event.params;
        let id = params["requestId"].as_str().unwrap_or_default().to_owned();
        if params.get("responseStatusCode").or(params.get("responseErrorReason")).is_some() {
            tokio::spawn(self.keep_answer(id, event));
            return None;
        }
        let mut requests = self.requests();
        requests.held.extend(Outgoing::deserialize(params).ok().map(|outgoing| (id.clone(), outgoing)));
        if requests.judged.iter().any(|kind| kind.is_null() || *kind == params["resourceType"]) {
            return Some(event);
        }
        drop(requests);
        drop(self.let_go(event.session.as_deref(), json!({"requestId": id})));
        None
    }

    /// `params` are those of `Fetch.continueRequest`, with which the gate may send another request in its place.
    fn let_go(&self, session: Option<&str>, mut params: Value) -> Reply {
        let id = params["requestId"].as_str().unwrap_or_default().to_owned();
        let Some(held) = self.requests().held.remove(&id).filter(|held| held.request.url.starts_with("http")) else {
            return self.inner.send(session, "Fetch.continueRequest".into(), params);
        };
        let headers = held.request.headers.clone().into_iter().map(|(name, value)| Header { name, value });
        let body = params["postData"].as_str().and_then(|body| STANDARD.decode(body).ok());
        let request = Request {
            method: params["method"].as_str().unwrap_or(&held.request.method).into(),
            url: held.request.url.clone(),
            headers: Vec::deserialize(&params["headers"]).unwrap_or_else(|_| headers.collect()),
            body: Body(body.unwrap_or_else(|| held.known_body())),
        };
        let (method, params) = match &mut *self.har.mode() {
            Mode::Recording { entries, .. } => {
                self.requests().sent.insert(id, entries.len());
                entries.push(Entry { started: jiff::Timestamp::now(), request, ..Entry::default() });
                params["interceptResponse"] = true.into();
                ("Fetch.continueRequest", params)
            }
            Mode::Replaying(playback) => {
                match playback.answer(request, &held.resource_type, &Aliases::new(&self.secrets)) {
                    Some(answer) => {
                        let answer = json!({
                            "requestId": id, "responseCode": answer.status, "responsePhrase": "Replayed",
                            "responseHeaders": answer.headers, "body": STANDARD.encode(answer.body.0),
                        });
                        ("Fetch.fulfillRequest", answer)
                    }
                    None => ("Fetch.failRequest", json!({"requestId": id, "errorReason": "InternetDisconnected"})),
                }
            }
        };
        self.inner.send(session, method.into(), params)
    }

    async fn keep_answer(self: Arc<Self>, id: String, Event { session, params, .. }: Event) {
        let (session, own) = (session.as_deref(), json!({"requestId": id}));
        let status = params["responseStatusCode"].as_i64().unwrap_or_default();
        let headers = Vec::<Header>::deserialize(&params["responseHeaders"]).unwrap_or_default();
        let is_endless = header(&headers, "content-type").contains("event-stream")
            || header(&headers, "content-length").parse().is_ok_and(|length: u64| length > MAX_BODY_BYTES);
        let mut body = Vec::new();
        // Chrome has none to give for a redirect.
        if !is_endless && let Ok(got) = self.inner.send(session, "Fetch.getResponseBody".into(), own.clone()).await {
            let text = got["body"].as_str().unwrap_or_default();
            body = if got["base64Encoded"] == true { STANDARD.decode(text).unwrap_or_default() } else { text.into() };
        }
        let index = self.requests().sent.remove(&id);
        if let Mode::Recording { entries, .. } = &mut *self.har.mode()
            && let Some(entry) = index.and_then(|index| entries.get_mut(index))
        {
            entry.waited_ms = jiff::Timestamp::now().duration_since(entry.started).as_millis();
            entry.response = super::format::Response { status, headers, body: Body(body) };
        }
        self.post(session, "Fetch.continueRequest", own);
    }

    fn post(&self, session: Option<&str>, method: &'static str, params: Value) {
        drop(self.inner.send(session, method.into(), params));
    }

    fn requests(&self) -> MutexGuard<'_, Requests> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
