//! What Katai's local HTTP services share: who may call them, and how they stop.
//!
//! A service binds a [`Listener`], puts the routes that matter behind its [`Key`], and serves them. Whatever the
//! routes, the listener turns away other sites' pages, and on loopback any `Host` that is not this machine.
//!
//! ```no_run
//! use axum::{Router, routing::get};
//! use katai_http::{Key, Listener, Pages};
//!
//! # async fn example(stop: impl Future<Output = ()> + Send + 'static) -> Result<(), katai_http::Error> {
//! let key = Key::random();
//! let listener = Listener::bind("127.0.0.1", 8766, Some(&key)).await?;
//! println!("{}/?token={}", listener.url(), key.reveal());
//!
//! let private = key.protect_with_query(Router::new().route("/api/state", get(|| async { "private" })));
//! let routes = private.route("/", get(|| async { "open" }));
//! listener.serve(routes, Pages::Own, stop).await;
//! # Ok(()) }
//! ```

mod caller;
mod key;
mod listener;
mod refusal;

pub use caller::Pages;
pub use key::Key;
pub use listener::{GRACE, Listener};
pub use refusal::Refusal;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} can be reached from other machines, so it needs a key")]
    KeyNeeded(String),
    #[error("a key must be printable ASCII with no spaces, and not empty")]
    BadKey,
    #[error("{host} is not an address of this machine: {source}")]
    Host { host: String, source: std::io::Error },
    #[error("could not listen on {address}: {source}. Choose another with --host or --port")]
    Bind { address: std::net::SocketAddr, source: std::io::Error },
}

impl Error {
    /// Whether the user must change what they asked for, as against the machine being at fault.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Bind { .. })
    }
}
