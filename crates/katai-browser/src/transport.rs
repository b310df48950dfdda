//! The way that DevTools messages reach a browser.

use std::collections::HashMap;
use std::time::Duration;

use chromiumoxide::Connection;
use chromiumoxide::error::CdpError;
use chromiumoxide::types::{EventMessage, Message, Method, MethodId};
use futures::StreamExt;
use futures::future::BoxFuture;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use crate::error::{Error, Result};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);

/// Carries DevTools commands, in flat-session mode. Its events arrive on an [`Events`] channel made with it.
pub trait Transport: Send + Sync + 'static {
    /// Sends a command to a target's session, or to the browser. Commands leave in the order of the calls, whether
    /// or not their futures are polled.
    fn send(&self, session: Option<&str>, method: MethodId, params: Value) -> BoxFuture<'static, Result<Value>>;
}

/// Closes when the browser has gone.
pub type Events = mpsc::UnboundedReceiver<Event>;

#[derive(Debug, Deserialize)]
pub struct Event {
    pub method: String,
    #[serde(rename = "sessionId")]
    pub session: Option<String>,
    #[serde(default)]
    pub params: Value,
}

impl Method for Event {
    fn identifier(&self) -> MethodId {
        self.method.clone().into()
    }
}

impl EventMessage for Event {
    fn session_id(&self) -> Option<&str> {
        self.session.as_deref()
    }
}

/// A browser's own DevTools socket.
pub struct WebSocket {
    calls: mpsc::UnboundedSender<Call>,
}

struct Call {
    session: Option<String>,
    method: MethodId,
    params: Value,
    reply: oneshot::Sender<Result<Value>>,
}

impl WebSocket {
    /// `url` is the browser's `ws://` address, or the `http://` address of its debugging port.
    pub async fn connect(url: &str) -> Result<(Self, Events)> {
        let connect = async {
            let socket = if url.starts_with("ws") { url.to_owned() } else { discover(url.to_owned()).await? };
            if socket.starts_with("wss:") {
                return Err("Katai does not speak DevTools over TLS: reach it through a tunnel".into());
            }
            Connection::connect(socket).await.map_err(|error| error.to_string())
        };
        let connection = tokio::time::timeout(CONNECT_LIMIT, connect)
            .await
            .unwrap_or_else(|_| Err("it did not answer".into()))
            // A hosted browser's key is in the query.
            .map_err(|reason| Error::Connect { url: url.split('?').next().unwrap_or_default().to_owned(), reason })?;
        let (calls, inbox) = mpsc::unbounded_channel();
        let (outbox, events) = mpsc::unbounded_channel();
        tokio::spawn(relay(connection, inbox, outbox));
        Ok((Self { calls }, events))
    }
}

impl Transport for WebSocket {
    fn send(&self, session: Option<&str>, method: MethodId, params: Value) -> BoxFuture<'static, Result<Value>> {
        let (reply, answer) = oneshot::channel();
        // If the relay has ended, `reply` is dropped with the call and the answer says so.
        self.calls.send(Call { session: session.map(str::to_owned), method, params, reply }).ok();
        Box::pin(async { answer.await.unwrap_or(Err(Error::Disconnected)) })
    }
}

/// Chrome passes on a page's lone surrogates, which are not valid JSON. Such an event must still be answered when it
/// is a dialog or a held request.
pub fn without_lone_surrogates(message: &str) -> String {
    message.replace("\\ud", "\\u2")
}

/// Asks a debugging port for its socket's address.
async fn discover(base: String) -> Result<String, String> {
    #[derive(Deserialize)]
    struct Version {
        #[serde(rename = "webSocketDebuggerUrl")]
        socket: String,
    }
    let ask = move || {
        let scheme = if base.contains("://") { "" } else { "http://" };
        let request = ureq::get(format!("{scheme}{}/json/version", base.trim_end_matches('/')));
        let mut response = request.config().proxy(None).timeout_global(Some(CONNECT_LIMIT)).build().call()?;
        response.body_mut().read_json::<Version>()
    };
    let version = tokio::task::spawn_blocking(ask).await.map_err(|error| error.to_string())?;
    Ok(version.map_err(|error| error.to_string())?.socket)
}

async fn relay(
    mut connection: Connection<Event>,
    mut calls: mpsc::UnboundedReceiver<Call>,
    events: mpsc::UnboundedSender<Event>,
) {
    let mut waiting = HashMap::new();
    loop {
        tokio::select! {
            call = calls.recv() => {
                let Some(Call { session, method, params, reply }) = call else { return };
                if let Ok(id) = connection.submit_command(method.clone(), session.map(Into::into), params) {
                    waiting.insert(id, (method, reply));
                }
            }
            message = connection.next() => match message {
                Some(Ok(Message::Response(response))) => {
                    let Some((method, reply)) = waiting.remove(&response.id) else { continue };
                    let answer = match response.error {
                        Some(error) => Err(Error::Protocol { method: method.into(), message: error.message }),
                        None => Ok(response.result.unwrap_or_default()),
                    };
                    reply.send(answer).ok();
                }
                Some(Ok(Message::Event(event))) => drop(events.send(event)),

                Some(Err(CdpError::InvalidMessage(text, _))) => {
                    if let Ok(event) = serde_json::from_str(&without_lone_surrogates(&text)) {
                        events.send(event).ok();
                    }
                }
                Some(Err(_)) | None => return,
            },
        }
    }
}
