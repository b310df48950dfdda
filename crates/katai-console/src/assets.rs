//! The built console and the example site. They are the same for everyone, and hold nothing of a run.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use include_dir::{Dir, File, include_dir};

static BUILT: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/generated");
static EXAMPLE: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../examples/site");

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self' data:; \
    connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'";

pub async fn page() -> Response {
    send(BUILT.get_file("index.html"))
}

pub async fn asset(Path(name): Path<String>) -> Response {
    send(BUILT.get_file(format!("assets/{name}")))
}

pub async fn example(Path(name): Path<String>) -> Response {
    send(EXAMPLE.get_file(name))
}

/// Whoever lacks the token here is a person who typed the bare address.
pub async fn explain_refusal(response: Response) -> Response {
    let advice = "This console needs its token. Open the whole address that `katai console` printed.\n";
    if response.status() == StatusCode::UNAUTHORIZED { (response.status(), advice).into_response() } else { response }
}

fn send(file: Option<&'static File>) -> Response {
    let Some(file) = file else { return StatusCode::NOT_FOUND.into_response() };
    let kind = match file.path().extension().and_then(|extension| extension.to_str()) {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("woff2") => "font/woff2",
        _ => "application/octet-stream",
    };
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // The page's address holds the token.
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (headers, file.contents()).into_response()
}
