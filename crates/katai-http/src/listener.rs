//! Binding a port, and serving on it until told to stop.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::middleware::{Next, from_fn};
use axum::response::IntoResponse;
use axum::serve::ListenerExt;
use tokio::net::{TcpListener, lookup_host};
use tokio::sync::oneshot;

use crate::{Error, Key, Pages, caller};

/// How long requests that are under way get to finish, once a service is told to stop.
pub const GRACE: Duration = Duration::from_secs(10);

/// A bound port. Callers that connect wait until it is served.
#[derive(Debug)]
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
}

impl Listener {
    /// Binds `host`, a name or an address; port 0 takes any free one.
    ///
    /// `key` is the one that the service will [protect](Key::protect) its routes with. Without one, only loopback
    /// can be bound.
    pub async fn bind(host: &str, port: u16, key: Option<&Key>) -> Result<Self, Error> {
        let unknown = |source| Error::Host { host: host.to_owned(), source };
        let found = lookup_host((host.trim_matches(['[', ']']), port)).await.map_err(unknown)?;
        // `localhost` is both kinds of address, and more clients try IPv4.
        let address = found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| unknown(io::ErrorKind::NotFound.into()))?;
        if key.is_none() && !address.ip().is_loopback() {
            return Err(Error::KeyNeeded(host.to_owned()));
        }
        let taken = |source| Error::Bind { address, source };
        let socket = TcpListener::bind(address).await.map_err(taken)?;
        Ok(Self { address: socket.local_addr().map_err(taken)?, socket })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Where to reach the service from this machine, such as `http://127.0.0.1:8791`, with no slash at the end.
    pub fn url(&self) -> String {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        format!("http://{address}")
    }

    /// Serves `routes` until `stop` resolves, then takes no new connection and gives open requests [`GRACE`].
    ///
    /// Callers that `pages` rules out get 403, as does a foreign `Host` on loopback. A response that never ends,
    /// such as an event stream, should watch the same signal as `stop`, or it uses up the whole grace.
    pub async fn serve(self, routes: Router, pages: Pages, stop: impl Future<Output = ()> + Send + 'static) {
        let on_loopback = self.address.ip().is_loopback();
        let routes = routes.layer(from_fn(move |request: Request, next: Next| async move {
            match caller::check(request.headers(), pages, on_loopback) {
                Ok(()) => next.run(request).await,
                Err(refusal) => refusal.into_response(),
            }
        }));
        let socket = self.socket.tap_io(|connection| {
            connection.set_nodelay(true).ok();
        });
        let (stopping, stopped) = oneshot::channel::<()>();
        let serving = axum::serve(socket, routes).with_graceful_shutdown(async move {
            stop.await;
            drop(stopping);
        });
        let out_of_grace = async {
            stopped.await.ok();
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! {
            _ = serving => {}
            () = out_of_grace => {}
        }
    }
}
