//! The one shape of an error response.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

/// An error response, `{"detail": {"error_type": kind, "message": message}}`: the shape that SystemOne clients read.
#[derive(Debug, Clone)]
pub struct Refusal {
    pub status: StatusCode,
    /// A word that programs can match on, such as `authentication_error`.
    pub kind: &'static str,
    pub message: String,
}

impl Refusal {
    pub fn new(status: StatusCode, kind: &'static str, message: impl ToString) -> Self {
        Self { status, kind, message: message.to_string() }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json(json!({"detail": {"error_type": self.kind, "message": self.message}}))).into_response()
    }
}
