//! DevTools over a browser's WebSocket.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::types::MethodId;
use futures::future::{BoxFuture, ready};
use futures::{SinkExt, StreamExt};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message};
use ureq::tls::{RootCerts, TlsConfig};
use url::{Position, Url};

use super::connection::Connection;
use super::{Events, Transport};
use crate::error::{Error, Result};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);

type Cause = Box<dyn std::error::Error + Send + Sync>;

pub struct WebSocket(Connection);

impl WebSocket {
    /// `address` is the browser's `ws://` or `wss://` one, or the `http://` or `https://` one of its debugging port.
    pub async fn connect(address: &str) -> Result<(Self, Events)> {
        let scheme = if address.contains("://") { "" } else { "http://" };
        let url = Url::parse(&format!("{scheme}{address}"))
            .map_err(|error| Error::Connect { url: "that address".into(), reason: error.to_string() })?;
        // A hosted browser's key is in the query, or before the host.
        let shown = [&url[..Position::BeforeUsername], &url[Position::BeforeHost..Position::AfterPath]].concat();
        let opened = tokio::time::timeout(CONNECT_LIMIT, open(url)).await;
        let (connection, events) = opened
            .unwrap_or_else(|_| Err("it did not answer".into()))
            .map_err(|cause| Error::Connect { url: shown, reason: cause.to_string() })?;
        Ok((Self(connection), events))
    }
}

impl Transport for WebSocket {
    fn send(&self, session: Option<&str>, method: MethodId, params: Value) -> BoxFuture<'static, Result<Value>> {
        self.0.send(session, method, params)
    }
}

async fn open(url: Url) -> Result<(Connection, Events), Cause> {
    let url = match url.scheme() {
        "ws" | "wss" => url,
        "http" | "https" => tokio::task::spawn_blocking(|| discover(url)).await??,
        _ => return Err("its address must begin with http, https, ws or wss".into()),
    };
    let mut request = url.as_str().into_client_request()?;
    if !url.username().is_empty() {
        let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let login = STANDARD.encode(percent_decode_str(&login).collect::<Vec<_>>());
        request.headers_mut().insert("authorization", format!("Basic {login}").parse()?);
    }
    let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
    let (socket, _) = tokio_tungstenite::connect_async_with_config(request, Some(unlimited), true).await?;
    let (sink, stream) = socket.split();
    Ok(Connection::over(
        sink.with(|text: String| ready(Ok::<_, tungstenite::Error>(Message::text(text)))),
        stream.scan((), |(), message| ready(message.ok().map(Message::into_data))),
    ))
}

/// Asks a debugging port for its socket's address.
#[allow(deprecated, reason = "ring is the one TLS provider that is built in")]
fn discover(base: Url) -> Result<Url, Cause> {
    #[derive(Deserialize)]
    struct Version {
        #[serde(rename = "webSocketDebuggerUrl")]
        socket: String,
    }
    let mut url = base.clone();
    url.set_path(&format!("{}/json/version", base.path().trim_end_matches('/')));
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider);
    let config = ureq::Agent::config_builder().tls_config(tls.build()).proxy(None).timeout_global(Some(CONNECT_LIMIT));
    let version: Version = config.build().new_agent().get(url.as_str()).call()?.body_mut().read_json()?;
    let socket = Url::parse(&version.socket)?;
    if (base.scheme(), socket.scheme()) != ("https", "ws") {
        return Ok(socket);
    }
    // Behind a proxy that adds TLS, Chrome knows only its own plain address.
    url.set_path(&format!("{}{}", base.path().trim_end_matches('/'), socket.path()));
    url.set_query(socket.query().or(base.query()));
    url.set_scheme("wss").expect("both are schemes of the web");
    Ok(url)
}
