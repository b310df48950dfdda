//! DevTools over the pipe that Chrome inherits. Unlike a port, no other user of the machine can reach it.

use std::collections::HashMap;
use std::io::{self, PipeReader, PipeWriter};
use std::sync::atomic::{AtomicU64, Ordering};

use chromiumoxide::types::MethodId;
use futures::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::{mpsc, oneshot};

use crate::error::{Error, Result};
use crate::transport::{Event, Events, Transport, without_lone_surrogates};

const END: u8 = 0;

pub struct Pipe {
    next_id: AtomicU64,
    outbox: mpsc::UnboundedSender<Vec<u8>>,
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

impl Pipe {
    pub fn over(writer: PipeWriter, reader: PipeReader) -> io::Result<(Self, Events)> {
        let (mut writer, reader) = (Sender::from_owned_fd(writer.into())?, Receiver::from_owned_fd(reader.into())?);
        let (outbox, mut outgoing) = mpsc::unbounded_channel::<Vec<u8>>();
        tokio::spawn(async move {
            while let Some(message) = outgoing.recv().await
                && writer.write_all(&message).await.is_ok()
            {}
        });
        let ((waiters, new_waiters), (sender, events)) = (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        tokio::spawn(listen(reader, new_waiters, sender));
        Ok((Self { next_id: AtomicU64::new(1), outbox, waiters }, events))
    }
}

impl Transport for Pipe {
    fn send(&self, session: Option<&str>, method: MethodId, params: Value) -> BoxFuture<'static, Result<Value>> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let mut message = json!({"id": id, "method": method});
        message["params"] = params;
        if let Some(session) = session {
            message["sessionId"] = session.into();
        }
        let (reply, answer) = oneshot::channel();
        // If Chrome has gone, `reply` is dropped and the answer says so.
        self.waiters.send((id, (method, reply))).ok();
        self.outbox.send(message.to_string().into_bytes().into_iter().chain([END]).collect()).ok();
        Box::pin(async { answer.await.unwrap_or(Err(Error::Disconnected)) })
    }
}

async fn listen(
    reader: Receiver,
    mut new_waiters: mpsc::UnboundedReceiver<(u64, Waiter)>,
    events: mpsc::UnboundedSender<Event>,
) {
    let mut messages = BufReader::with_capacity(1 << 16, reader).split(END);
    let mut waiting = HashMap::new();
    while let Ok(Some(bytes)) = messages.next_segment().await {
        waiting.extend(std::iter::from_fn(|| new_waiters.try_recv().ok()));
        let mended = |_| serde_json::from_str(&without_lone_surrogates(&String::from_utf8_lossy(&bytes)));
        match serde_json::from_slice(&bytes).or_else(mended) {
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
