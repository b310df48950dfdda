use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::{HeaderName, Method, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

/// A server on loopback that records what it is sent. It is two sites: `127.0.0.1` and `localhost`.
///
/// Any path takes `?delay=MS`, `?status=CODE` and `?redirect=URL`. One with no page answers "Received".
pub struct Site {
    port: u16,
    content: Arc<Mutex<Content>>,
    server: JoinHandle<()>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Received {
    pub method: String,
    /// With its query.
    pub path: String,
    pub body: String,
}

#[derive(Default)]
struct Content {
    pages: HashMap<String, (String, Option<(HeaderName, String)>)>,
    folder: Option<PathBuf>,
    received: Vec<Received>,
}

impl Site {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let port = listener.local_addr().expect("a bound socket").port();
        let content = Arc::<Mutex<Content>>::default();
        let app = Router::new().fallback(answer).with_state(content.clone());
        let server = tokio::spawn(async { axum::serve(listener, app).await.expect("the server runs") });
        Self { port, content, server }
    }

    /// Also serves the files under `folder`, which is relative to `tests/`.
    pub async fn serving(folder: &str) -> Self {
        let site = Self::start().await;
        site.content.lock().unwrap().folder = Some(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(folder));
        site
    }

    /// Serves `html` at `path` and returns its address. `OTHER_SITE` in it stands for this server's other name.
    pub fn page(&self, path: &str, html: &str) -> String {
        self.add(path, html, None)
    }

    pub fn page_with_header(&self, path: &str, html: &str, name: &'static str, value: &str) -> String {
        self.add(path, html, Some((HeaderName::from_static(name), value.into())))
    }

    fn add(&self, path: &str, html: &str, header: Option<(HeaderName, String)>) -> String {
        let html = html.replace("OTHER_SITE", &self.other_url("")).replace("THIS_SITE", &self.url(""));
        self.content.lock().unwrap().pages.insert(path.into(), (format!("<!doctype html>{html}"), header));
        self.url(path)
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub fn other_url(&self, path: &str) -> String {
        format!("http://localhost:{}{path}", self.port)
    }

    pub fn received(&self) -> Vec<Received> {
        self.content.lock().unwrap().received.clone()
    }

    /// The requests that were not GETs.
    pub fn writes(&self) -> Vec<Received> {
        self.received().into_iter().filter(|request| request.method != "GET").collect()
    }

    pub fn was_asked_for(&self, path: &str) -> bool {
        self.received().iter().any(|request| request.path.starts_with(path))
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn answer(
    State(content): State<Arc<Mutex<Content>>>,
    method: Method,
    uri: Uri,
    Query(query): Query<HashMap<String, String>>,
    body: Bytes,
) -> Response {
    let (page, file) = {
        let mut content = content.lock().unwrap();
        let body = String::from_utf8_lossy(&body).into_owned();
        content.received.push(Received { method: method.to_string(), path: uri.to_string(), body });
        let inside = content.folder.as_ref().filter(|_| !uri.path().contains(".."));
        (content.pages.get(uri.path()).cloned(), inside.map(|folder| folder.join(&uri.path()[1..])))
    };
    if let Some(delay) = query.get("delay").and_then(|delay| delay.parse().ok()) {
        tokio::time::sleep(Duration::from_millis(delay)).await;
    }
    if let Some(to) = query.get("redirect") {
        return Redirect::to(to).into_response();
    }
    let status = query.get("status").and_then(|status| status.parse().ok()).unwrap_or(StatusCode::OK);
    if let Some((html, extra)) = page {
        return (status, axum::response::AppendHeaders(extra), Html(html)).into_response();
    }
    let Some(bytes) = file.and_then(|file| std::fs::read(file).ok()) else {
        return (status, Html("<p>Received</p>")).into_response();
    };
    let kind = match uri.path().rsplit('.').next() {
        Some("js" | "mjs") => "text/javascript",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "text/html",
    };
    (status, [(header::CONTENT_TYPE, format!("{kind}; charset=utf-8"))], bytes).into_response()
}
