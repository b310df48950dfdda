//! The web console's server: the built page, and one WebSocket for each viewer of the one run.

mod assets;
mod live;
mod protocol;
mod socket;

use std::sync::Arc;

use axum::Router;
use axum::middleware::map_response;
use axum::routing::get;
use katai_agent::control::{Controller, Setup};
use katai_http::{Key, Listener, Pages};

use self::live::Live;
pub use self::protocol::schema;

/// What every viewer shares.
struct Console {
    controller: Controller,
    live: Live,
    example_url: String,
}

/// Serves until `stop` resolves, and then closes the browser. Only the holder of `key` can see or steer anything.
pub async fn serve(listener: Listener, key: &Key, setup: Setup, stop: impl Future<Output = ()> + Send + 'static) {
    let live = Live::default();
    let (screens, open) = (live.clone(), setup.open);
    let controller = Controller::spawn(Setup {
        open: Box::new(move |options| {
            let (live, opening) = (screens.clone(), open(options));
            Box::pin(async move {
                let mut session = opening.await?;
                live.show(session.screen());
                Ok(session)
            })
        }),
        keep_session: true,
        inspect: true,
        ..setup
    });
    let relay = tokio::spawn(live.clone().relay(controller.clone()));
    let example_url = format!("{}/example/index.html", listener.url());
    let console = Arc::new(Console { controller: controller.clone(), live, example_url });

    let page = key.protect_with_query(Router::new().route("/", get(assets::page)));
    let routes = key
        .protect_with_query(Router::new().route("/socket", get(socket::accept)))
        .merge(page.route_layer(map_response(assets::explain_refusal)))
        .route("/assets/{name}", get(assets::asset))
        .route("/example/{name}", get(assets::example))
        .with_state(console);
    listener.serve(routes, Pages::Own, stop).await;
    relay.abort();
    controller.close().await;
}
