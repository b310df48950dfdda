//! `POST /v1/systemone`.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{self, FromRequest, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use katai_core::systemone::{Request, RequestError};
use katai_engine::Error;
use tokio::time::timeout;

use crate::Service;
use crate::lane::{Answered, Job};
use crate::problem::Problem;

const BODY_TIMEOUT: Duration = Duration::from_secs(30);

pub async fn answer(State(service): State<Arc<Service>>, http: extract::Request) -> Result<Response, Problem> {
    // Read even when the queue is full: a client that is cut off while sending never sees the answer.
    let body = read(http).await?;
    let place = service.queue.clone().try_acquire_owned().map_err(|_| Problem::QueueFull)?;
    let job = Arc::new(Job::new(Request::parse(&body)?, place));
    drop(body);

    let waiting = service.metrics.waiting();
    let result = route(&service, &job).await;
    waiting.ended();
    let Answered { response, waited, took } = result?;
    service.metrics.answered(&response.usage, took);
    let [waited, took] = [waited, took].map(|time| time.as_secs_f64() * 1e3);
    Ok(([("server-timing", format!("queue;dur={waited:.3}, model;dur={took:.3}"))], Json(response)).into_response())
}

async fn route(service: &Service, job: &Arc<Job>) -> Result<Answered, Problem> {
    match (service.lane.answer(job).await, &service.fallback) {
        (Err(Error::NotABrowserStep(_)), Some(fallback)) => Ok(fallback.lane().await?.answer(job).await?),
        (result, _) => Ok(result?),
    }
}

async fn read(http: extract::Request) -> Result<Bytes, Problem> {
    let [kind, encoding] = [header::CONTENT_TYPE, header::CONTENT_ENCODING]
        .map(|name| http.headers().get(name).map(|value| value.as_bytes().to_ascii_lowercase()));
    let is_multipart = kind.is_some_and(|kind| kind.starts_with(b"multipart/"));
    let is_encoded = encoding.is_some_and(|encoding| encoding != b"identity");
    let body =
        timeout(BODY_TIMEOUT, Bytes::from_request(http, &())).await.map_err(|_| Problem::SlowBody(BODY_TIMEOUT))?;
    match body {
        _ if is_multipart => Err(Problem::Unsupported("these models read only text: send JSON, with no assets")),
        _ if is_encoded => Err(Problem::Unsupported("the only Content-Encoding understood is zstd")),
        Ok(body) => Ok(body),
        Err(rejection) if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => Err(RequestError::TooLarge.into()),
        Err(rejection) => Err(Problem::Unreadable(rejection.body_text())),
    }
}
