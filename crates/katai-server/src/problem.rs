//! Why a request went unanswered, in the shapes that SystemOne clients read. They retry 408, 429 and every 5xx, so
//! what a retry cannot mend gets none of those.

use std::time::Duration;

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use katai_core::systemone::RequestError;
use katai_engine::Error;
use katai_http::Refusal;
use serde_json::json;

pub const USAGE: &str = "api_usage_error";

pub enum Problem {
    Engine(Error),
    Unsupported(&'static str),
    Unreadable(String),
    SlowBody(Duration),
    QueueFull,
    Loading(String),
    Unavailable { model: String, cause: String },
}

impl<E: Into<Error>> From<E> for Problem {
    fn from(error: E) -> Self {
        Self::Engine(error.into())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let retry_after =
            |seconds: &'static str, response| ([(header::RETRY_AFTER, seconds)], response).into_response();
        match self {
            Self::Engine(error) => from_engine(&error),
            Self::Unsupported(message) => refuse(StatusCode::UNSUPPORTED_MEDIA_TYPE, USAGE, message),
            Self::Unreadable(cause) => refuse(StatusCode::BAD_REQUEST, USAGE, cause),
            Self::SlowBody(limit) => {
                refuse(StatusCode::REQUEST_TIMEOUT, USAGE, format!("the body took more than {limit:?} to arrive"))
            }
            Self::QueueFull => {
                retry_after("1", refuse(StatusCode::TOO_MANY_REQUESTS, "rate_limit_error", "the queue is full"))
            }
            Self::Loading(model) => {
                let message = format!("this question needs {model}, which is being fetched and loaded; ask again soon");
                retry_after("5", refuse(StatusCode::SERVICE_UNAVAILABLE, "model_loading", message))
            }
            Self::Unavailable { model, cause } => {
                let message = format!("this question needs {model}, which could not be loaded: {cause}");
                refuse(StatusCode::FAILED_DEPENDENCY, "model_unavailable", message)
            }
        }
    }
}

fn from_engine(error: &Error) -> Response {
    match error {
        Error::Request(RequestError::TooLarge) => refuse(StatusCode::PAYLOAD_TOO_LARGE, USAGE, error),
        Error::Request(RequestError::Json(_)) => refuse(StatusCode::BAD_REQUEST, USAGE, error),
        Error::Request(RequestError::Question { name, .. }) => invalid(&["body", "questions", name], error),
        Error::Request(RequestError::Shape(_)) | Error::Goal(_) | Error::NotABrowserStep(_) => {
            invalid(&["body"], error)
        }
        // The rules that a browser checkpoint needs are fetched apart from it.
        Error::Download { .. } => refuse(StatusCode::FAILED_DEPENDENCY, "model_unavailable", error),
        _ => refuse(StatusCode::INTERNAL_SERVER_ERROR, "server_error", error),
    }
}

fn refuse(status: StatusCode, kind: &'static str, message: impl ToString) -> Response {
    Refusal::new(status, kind, message).into_response()
}

fn invalid(place: &[&str], error: &Error) -> Response {
    let detail = json!([{"loc": place, "msg": error.to_string(), "type": "value_error"}]);
    (StatusCode::UNPROCESSABLE_ENTITY, Json(json!({"detail": detail}))).into_response()
}
