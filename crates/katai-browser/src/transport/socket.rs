//! DevTools over a browser's WebSocket.

use std::net::SocketAddr;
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
/// A Chrome whose port was opened at `chrome://inspect` has only this path, and asks its user before it answers there.
const INSPECT_PATH: &str = "/devtools/browser";
const CONSENT_LIMIT: Duration = Duration::from_secs(60);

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
        let (connection, events) =
            open(url).await.map_err(|cause| Error::Connect { url: shown, reason: cause.to_string() })?;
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
    let connecting = tokio_tungstenite::connect_async_with_config(request, Some(unlimited), true);
    let limit = if url.path() == INSPECT_PATH { CONSENT_LIMIT } else { CONNECT_LIMIT };
    let (socket, _) = tokio::time::timeout(limit, connecting).await.map_err(|_| "it did not answer")??;
    let (sink, stream) = socket.split();
    Ok(Connection::over(
        sink.with(|text: String| ready(Ok::<_, tungstenite::Error>(Message::text(text)))),
        stream.scan((), |(), message| ready(message.ok().map(Message::into_data))),
    ))
}

/// Asks a debugging port for its socket's address.
#[allow(deprecated, reason = "ring is the one TLS provider that is built in")]
fn discover(mut base: Url) -> Result<Url, Cause> {
    #[derive(Deserialize)]
    struct Version {
        #[serde(rename = "webSocketDebuggerUrl")]
        socket: String,
    }
    let (mut url, prefix) = (base.clone(), base.path().trim_end_matches('/').to_owned());
    url.set_path(&format!("{prefix}/json/version"));
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider);
    let config = ureq::Agent::config_builder().tls_config(tls.build()).proxy(None).timeout_global(Some(CONNECT_LIMIT));
    let socket = match config.build().new_agent().get(url.as_str()).call() {
        // Chrome refuses to be called by a name, such as its container's.
        Err(ureq::Error::StatusCode(500)) if base.scheme() == "http" && base.domain().is_some() => {
            let address = base.socket_addrs(|| None)?.into_iter().min_by_key(SocketAddr::is_ipv6);
            base.set_ip_host(address.ok_or("its name has no address")?.ip()).expect("it has a host");
            return discover(base);
        }
        Err(ureq::Error::StatusCode(404)) => base.join(INSPECT_PATH)?,
        answer => Url::parse(&answer?.body_mut().read_json::<Version>()?.socket)?,
    };
    // Behind a proxy that adds TLS, Chrome knows only its own plain address.
    let is_proxied = (base.scheme(), socket.scheme()) == ("https", "ws");
    let server = |url: &Url| url[Position::BeforeHost..Position::AfterPort].to_owned();
    if !is_proxied && server(&socket) != server(&base) {
        return Ok(socket);
    }
    // The same server wants the same key.
    url.set_path(&format!("{}{}", if is_proxied { &prefix } else { "" }, socket.path()));
    url.set_query(socket.query().or(base.query()));
    let is_secure = base.scheme() == "https" || socket.scheme() == "wss";
    url.set_scheme(if is_secure { "wss" } else { "ws" }).expect("all are schemes of the web");
    Ok(url)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};

    use super::*;

    #[test]
    fn the_socket_is_found_behind_a_name_a_key_and_a_port_that_lists_nothing() {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let address = server.local_addr().unwrap();
        std::thread::spawn(move || {
            for (mut stream, status) in server.incoming().flatten().zip([500, 200, 404]) {
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                let body = format!(r#"{{"webSocketDebuggerUrl": "ws://{address}/devtools/browser/1"}}"#);
                stream.write_all(format!("HTTP/1.0 {status} -\r\n\r\n{body}").as_bytes()).unwrap();
            }
        });
        let found = |base: String| discover(base.parse().unwrap()).unwrap().to_string();
        let named = format!("http://localhost:{}?key=k", address.port());
        assert_eq!(found(named), format!("ws://{address}/devtools/browser/1?key=k"));
        assert_eq!(found(format!("http://{address}")), format!("ws://{address}/devtools/browser"));
    }
}
