//! The way that DevTools messages reach a browser.

mod connection;
#[cfg(unix)]
pub(crate) mod pipe;
#[cfg(unix)]
pub(crate) mod relay;
mod socket;

use chromiumoxide::types::MethodId;
use futures::future::BoxFuture;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;

pub use self::socket::WebSocket;
use crate::error::Result;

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
