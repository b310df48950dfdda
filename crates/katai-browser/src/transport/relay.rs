//! One Chrome's pipe, shared among many sessions and processes through a WebSocket that demands a key.
//!
//! Each client gets a DevTools session of its own with the browser, so it sees what a debugging port would show it, and
//! Chrome disposes of its contexts when it leaves.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use axum::Router;
use axum::extract::ws::{Message, WebSocket};
use axum::extract::{State, WebSocketUpgrade};
use axum::routing::get;
use futures::StreamExt;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use katai_http::{Key, Listener, Pages};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::pipe::Pipe;

/// A command, a reply or an event. Only what routes it is parsed.
#[derive(Default, Serialize, Deserialize)]
struct Envelope {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u64>,
    #[serde(rename = "sessionId", skip_serializing_if = "Option::is_none")]
    session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    params: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Box<RawValue>>,
}

enum Caller {
    Joining(oneshot::Sender<String>),
    /// By its session with the browser, and its own number for the command.
    Client(String, Option<u64>),
    Nobody,
}

struct Switchboard {
    to_chrome: UnboundedSender<String>,
    next_id: u64,
    calls: HashMap<u64, Caller>,
    /// By their sessions with the browser.
    clients: HashMap<String, UnboundedSender<String>>,
    /// The client of each session with a tab or a frame.
    owners: HashMap<String, String>,
}

/// Empty once Chrome has gone.
#[derive(Clone)]
struct Relay(Arc<Mutex<Option<Switchboard>>>);

/// Serves until Chrome ends. Returns the address, with its key.
pub async fn serve(Pipe { to_chrome, from_chrome }: Pipe) -> Result<String, katai_http::Error> {
    let key = Key::random();
    let listener = Listener::bind("127.0.0.1", 0, Some(&key)).await?;
    let url = format!("ws://{}/?token={}", listener.address(), key.reveal());
    let ((outbox, outgoing), (calls, clients, owners)) = (unbounded(), Default::default());
    let relay = Relay(Arc::new(Some(Switchboard { to_chrome: outbox, next_id: 0, calls, clients, owners }).into()));
    let accept = async |State(relay): State<Relay>, upgrade: WebSocketUpgrade| {
        let upgrade = upgrade.max_message_size(usize::MAX).max_frame_size(usize::MAX);
        upgrade.on_upgrade(async move |socket| _ = relay.attend(socket).await)
    };
    let routes = key.protect_with_query(Router::new().route("/", get(accept))).with_state(relay.clone());
    tokio::spawn(listener.serve(routes, Pages::None, async move {
        let hear = from_chrome.for_each(|message| {
            if let Ok(envelope) = serde_json::from_str(&String::from_utf8_lossy(&message)) {
                relay.with(|board| board.hear(envelope));
            }
            std::future::ready(())
        });
        tokio::select! {
            _ = outgoing.map(Ok).forward(to_chrome) => {}
            () = hear => {}
        }
        relay.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    }));
    Ok(url)
}

impl Relay {
    fn with<T>(&self, work: impl FnOnce(&mut Switchboard) -> T) -> Option<T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).as_mut().map(work)
    }

    async fn attend(&self, socket: WebSocket) -> Option<()> {
        let ((joining, joined), (inbox, incoming)) = (oneshot::channel(), unbounded());
        self.with(|board| board.ask("Target.attachToBrowserTarget", &json!({}), Caller::Joining(joining)))?;
        let client = joined.await.ok()?;
        self.with(|board| board.clients.insert(client.clone(), inbox))?;
        let (to_client, mut from_client) = socket.split();
        let pass_on = async {
            while let Some(Ok(message)) = from_client.next().await {
                let Ok(mut command) = serde_json::from_slice::<Envelope>(&message.into_data()) else { continue };
                command.session.get_or_insert_with(|| client.clone());
                let caller = Caller::Client(client.clone(), command.id);
                self.with(|board| board.send(command, caller));
            }
        };
        tokio::select! {
            _ = incoming.map(Message::text).map(Ok).forward(to_client) => {}
            () = pass_on => {}
        }
        self.with(|board| board.part(&client))
    }
}

impl Switchboard {
    fn ask(&mut self, method: &str, params: &Value, caller: Caller) {
        let command =
            Envelope { method: Some(method.into()), params: to_raw_value(params).ok(), ..Envelope::default() };
        self.send(command, caller);
    }

    fn send(&mut self, command: Envelope, caller: Caller) {
        // Chrome takes only 31 bits.
        self.next_id = self.next_id % i32::MAX as u64 + 1;
        self.calls.insert(self.next_id, caller);
        Envelope { id: Some(self.next_id), ..command }.post(&self.to_chrome);
    }

    fn hear(&mut self, mut message: Envelope) -> Option<()> {
        let client = match message.id {
            Some(id) => match self.calls.remove(&id)? {
                Caller::Joining(joining) => return joining.send(session_in(message.result.as_deref()?)?).ok(),
                Caller::Client(client, id) => {
                    message.id = id;
                    client
                }
                Caller::Nobody => return None,
            },
            None => message.session.as_ref().map(|session| self.owners.get(session).unwrap_or(session))?.clone(),
        };
        let inbox = self.clients.get(&client)?;
        let attached = || session_in(message.params.as_deref()?);
        match message.method.as_deref() {
            Some("Target.attachedToTarget") => drop(self.owners.insert(attached()?, client.clone())),
            Some("Target.detachedFromTarget") => drop(self.owners.remove(&attached()?)),
            _ => {}
        }
        message.session.take_if(|session| *session == client);
        message.post(inbox);
        Some(())
    }

    fn part(&mut self, client: &str) {
        self.clients.remove(client);
        self.owners.retain(|_, owner| owner != client);
        self.calls.retain(|_, caller| !matches!(caller, Caller::Client(own, _) if own == client));
        self.ask("Target.detachFromTarget", &json!({"sessionId": client}), Caller::Nobody);
    }
}

impl Envelope {
    fn post(&self, to: &UnboundedSender<String>) {
        to.unbounded_send(serde_json::to_string(self).expect("its keys are strings")).ok();
    }
}

fn session_in(fields: &RawValue) -> Option<String> {
    serde_json::from_str::<Envelope>(fields.get()).ok()?.session
}
