//! The SystemOne API: typed questions about a state, answered over HTTP with probabilities.

mod answer;
mod fallback;
mod lane;
mod metrics;
mod openapi;
mod problem;
mod workflows;

use std::num::NonZeroUsize;
use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use katai_core::systemone::MAX_REQUEST_BYTES;
use katai_engine::{Engine, EngineOptions};
use katai_http::{Key, Refusal};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::time::Instant;
use tower_http::decompression::RequestDecompressionLayer;

use crate::fallback::Fallback;
use crate::lane::Lane;
use crate::metrics::Metrics;
pub use crate::workflows::Workflows;

pub const DEFAULT_QUEUE: NonZeroUsize = NonZeroUsize::new(256).unwrap();
const SYSTEM_ONE: &str = "/v1/systemone";

pub struct Options {
    /// The model for questions that the built-in one does not answer. It is loaded when the first comes.
    pub fallback: Option<EngineOptions>,
    /// Everything but `/health` and `/openapi.json` needs it.
    pub key: Option<Key>,
    /// How many requests may be waiting or running. More are answered 429.
    pub queue: NonZeroUsize,
    /// They are served only behind a key.
    pub workflows: Option<Arc<Workflows>>,
}

struct Service {
    lane: Lane,
    fallback: Option<Fallback>,
    queue: Arc<Semaphore>,
    metrics: Metrics,
    started_on: String,
}

/// The whole API, to be served by a [`katai_http::Listener`].
pub fn routes(engine: Engine, options: Options) -> Router {
    let places = options.queue.get().min(Semaphore::MAX_PERMITS);
    let service = Arc::new(Service {
        lane: Lane::new(engine),
        fallback: options.fallback.map(Fallback::new),
        queue: Arc::new(Semaphore::new(places)),
        metrics: Metrics::new(places),
        started_on: jiff::ZonedDateTime::now().date().to_string(),
    });
    // The limit is on what comes out of the decompressor. The handler refuses the encodings that it leaves alone.
    let bodies =
        (DefaultBodyLimit::max(MAX_REQUEST_BYTES), RequestDecompressionLayer::new().pass_through_unaccepted(true));
    let mut routes = Router::new()
        .route(SYSTEM_ONE, post(answer::answer).layer(bodies))
        .route("/v1/models", get(models))
        .route("/metrics", get(metrics::export));
    let workflows = options.workflows.filter(|_| options.key.is_some());
    if let Some(workflows) = workflows.clone() {
        routes = routes.merge(workflows.routes());
    }
    let key = options.key.clone();
    // What the workflows are is told only to a caller with the key.
    let document = async move |request: Request| {
        let shown = workflows.filter(|_| key.is_some_and(|key| key.is_shown_by(&request)));
        Json(openapi::document(shown.map(|workflows| workflows.served())))
    };
    if let Some(key) = &options.key {
        routes = key.protect(routes);
    }
    routes
        .route("/health", get(async || Json(json!({"status": "ok"}))))
        .route("/openapi.json", get(document))
        .fallback(async || Refusal::new(StatusCode::NOT_FOUND, "not_found", "there is no such path; see /openapi.json"))
        .method_not_allowed_fallback(async || {
            Refusal::new(StatusCode::METHOD_NOT_ALLOWED, problem::USAGE, "this path takes another method")
        })
        .layer(from_fn_with_state(service.clone(), account))
        .with_state(service)
}

/// Gives every response an id, and counts those of the API proper.
async fn account(State(service): State<Arc<Service>>, request: Request, next: Next) -> Response {
    let (started, counted) = (Instant::now(), request.uri().path() == SYSTEM_ONE);
    let mut response = next.run(request).await;
    if counted {
        service.metrics.responded(response.status(), started.elapsed());
    }
    let id = HeaderValue::try_from(format!("req_{:032x}", fastrand::u128(..))).expect("it is ASCII");
    response.headers_mut().insert("x-typesafe-request-id", id);
    response
}

async fn models(State(service): State<Arc<Service>>) -> Json<Value> {
    // Clients insist on a release date, and a checkpoint carries none.
    let model =
        |name: &str, about: String| json!({"name": name, "description": about, "release_date": service.started_on});
    let info = service.lane.info();
    let answers = if info.format.is_some() { "any question" } else { "browser steps" };
    let first = model(&info.name, format!("Answers {answers}, on {}", info.place()));
    let second = service.fallback.as_ref().map(|other| model(other.name(), "Answers every other question".into()));
    Json(json!({"models": Value::from_iter([first].into_iter().chain(second))}))
}
