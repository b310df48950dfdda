//! Katai's commands as MCP tools, over stdio or HTTP. The protocol is `rmcp`'s, and the commands are `katai-tools`'.

mod elicit;
mod handler;

use std::sync::Arc;

use axum::Router;
use katai_http::{Key, Listener, Pages};
use katai_tools::Tools;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService, stdio};

use crate::handler::Handler;

/// Where the endpoint is, under a listener's address.
pub const PATH: &str = "/mcp";

#[derive(Debug, thiserror::Error)]
#[error("the client did not speak MCP: {0}")]
pub struct HandshakeError(Box<ServerInitializeError>);

/// Serves until the client closes stdin.
pub async fn serve_stdio(tools: Tools) -> Result<(), HandshakeError> {
    match Handler(tools).serve(stdio()).await {
        Ok(service) => drop(service.waiting().await),
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => return Err(HandshakeError(error.into())),
    }
    Ok(())
}

/// Serves until `stop` resolves. Every client that has the key drives the same browser.
pub async fn serve_http(tools: Tools, listener: Listener, key: &Key, stop: impl Future<Output = ()> + Send + 'static) {
    // The listener checks Host and Origin, and knows whether it is on loopback.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    let streams = config.cancellation_token.clone();
    let sessions = Arc::new(LocalSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(Handler(tools.clone())), sessions, config);
    let routes = key.protect(Router::new().route_service(PATH, service));
    let stop = async move {
        stop.await;
        streams.cancel();
    };
    listener.serve(routes, Pages::None, stop).await;
}
