//! Numbers commands, and tells their replies from events, over any channel of messages.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use chromiumoxide::types::MethodId;
use futures::future::BoxFuture;
use futures::{Sink, Stream, StreamExt};
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::{Event, Events, Transport};
use crate::error::{Error, Result};

/// The channel closes when this is dropped.
pub struct Connection {
    next_id: AtomicU64,
    outbox: futures::channel::mpsc::UnboundedSender<String>,
    waiters: mpsc::UnboundedSender<(u64, Waiter)>,
}

type Waiter = (MethodId, oneshot::Sender<Result<Value>>);

#[derive(Deserialize)]
struct Incoming {
    id: Option<u64>,
    #[serde(default)]
    result: Value,
    error: Option<Failure>,
    method: Option<String>,
    #[serde(rename = "sessionId")]
    session: Option<String>,
    #[serde(default)]
    params: Value,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
}

impl Connection {
    pub fn over(
        to_browser: impl Sink<String, Error: Send> + Send + 'static,
        from_browser: impl Stream<Item: AsRef<[u8]> + Send> + Send + 'static,
    ) -> (Self, Events) {
        let (outbox, outgoing) = futures::channel::mpsc::unbounded();
        let ((waiters, new_waiters), (sender, events)) = (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        tokio::spawn(async {
            tokio::select! {
                _ = outgoing.map(Ok).forward(to_browser) => {}
                () = listen(from_browser, new_waiters, sender) => {}
            }
        });
        (Self { next_id: AtomicU64::new(1), outbox, waiters }, events)
    }
}

impl Transport for Connection {
    fn send(&self, session: Option<&str>, method: MethodId, params: Value) -> BoxFuture<'static, Result<Value>> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let mut message = json!({"id": id, "method": method});
        message["params"] = params;
        if let Some(session) = session {
            message["sessionId"] = session.into();
        }
        let (reply, answer) = oneshot::channel();
        // If the browser has gone, `reply` is dropped and the answer says so.
        self.waiters.send((id, (method, reply))).ok();
        self.outbox.unbounded_send(message.to_string()).ok();
        Box::pin(async { answer.await.unwrap_or(Err(Error::Disconnected)) })
    }
}

async fn listen(
    messages: impl Stream<Item: AsRef<[u8]>>,
    mut new_waiters: mpsc::UnboundedReceiver<(u64, Waiter)>,
    events: mpsc::UnboundedSender<Event>,
) {
    let (mut messages, mut waiting) = (pin!(messages), HashMap::new());
    while let Some(message) = messages.next().await {
        waiting.extend(std::iter::from_fn(|| new_waiters.try_recv().ok()));
        let mended = |_| serde_json::from_str(&without_lone_surrogates(message.as_ref()));
        match serde_json::from_slice(message.as_ref()).or_else(mended) {
            Ok(Incoming { id: Some(id), result, error, .. }) => {
                let Some((method, reply)) = waiting.remove(&id) else { continue };
                let failed = |Failure { message }| Err(Error::Protocol { method: method.into(), message });
                reply.send(error.map_or(Ok(result), failed)).ok();
            }
            Ok(Incoming { method: Some(method), session, params, .. }) => {
                events.send(Event { method, session, params }).ok();
            }
            _ => {}
        }
    }
}

/// Chrome passes on a page's lone surrogates, which are not valid JSON. Such an event must still be answered when it
/// is a dialog or a held request.
fn without_lone_surrogates(message: &[u8]) -> String {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..").expect("it is a pattern"));
    let mend = |escape: &Captures| escape.get(1).map_or("\u{fffd}", |sound| sound.as_str()).to_owned();
    ESCAPE.replace_all(&String::from_utf8_lossy(message), mend).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn each_reply_finds_its_command_in_any_order_and_past_any_noise() {
        let (browser, from_browser) = futures::channel::mpsc::unbounded::<Vec<u8>>();
        let (connection, mut events) = Connection::over(futures::sink::drain(), from_browser);
        let mut answers: Vec<_> = (0..=200).map(|_| connection.send(None, "Ask".into(), json!({}))).collect();
        let unanswered = answers.pop().unwrap();
        let (mut random, mut ids) = (fastrand::Rng::with_seed(7), Vec::from_iter(1..=200));
        random.shuffle(&mut ids);
        for id in ids {
            let reply = format!(r#"{{"id":{id},"result":{{"to":{id},"text":"\ud83d"}}}}"#).into_bytes();
            let noise = reply[..random.usize(..reply.len())].iter().copied().chain([random.u8(128..)]).collect();
            [noise, reply].into_iter().for_each(|message| browser.unbounded_send(message).unwrap());
        }
        browser
            .unbounded_send(br#"{"method":"Told","params":{"text":"\udc00\ud83d\ude00\ud55c\\udon"}}"#.into())
            .unwrap();
        drop(browser);
        for (answer, id) in answers.into_iter().zip(1..) {
            assert_eq!(answer.await.unwrap()["to"], id);
        }
        assert_eq!(events.recv().await.unwrap().params["text"], "\u{fffd}😀한\\udon");
        assert!(matches!(unanswered.await, Err(Error::Disconnected)) && events.recv().await.is_none());
    }
}
