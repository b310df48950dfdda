//! A test's own line to a browser, for doing what a person does outside the page that Katai drives.

use std::sync::Arc;
use std::time::{Duration, Instant};

use katai_browser::{Result, Transport, WebSocket};
use serde_json::{Value, json};

use crate::command::PATIENCE;

/// The browser, or one of its targets.
#[derive(Clone)]
pub struct DevTools {
    socket: Arc<WebSocket>,
    session: Option<String>,
}

/// Asks until there is an answer, or patience runs out.
pub async fn eventually<T>(mut ask: impl AsyncFnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if let Some(answer) = ask().await {
            return Some(answer);
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    None
}

impl DevTools {
    pub async fn connect(url: &str) -> Self {
        Self { socket: Arc::new(WebSocket::connect(url).await.expect("the browser answers").0), session: None }
    }

    pub async fn try_send(&self, method: &'static str, params: Value) -> Result<Value> {
        self.socket.send(self.session.as_deref(), method.into(), params).await
    }

    pub async fn send(&self, method: &'static str, params: Value) -> Value {
        self.try_send(method, params).await.unwrap_or_else(|error| panic!("{error}"))
    }

    /// The id of a target of this type whose address starts with `url`, if there is one now.
    pub async fn find(&self, kind: &str, url: &str) -> Option<String> {
        let targets = self.send("Target.getTargets", json!({"filter": [{"type": kind}]})).await;
        let found =
            targets["targetInfos"].as_array()?.iter().find(|it| it["url"].as_str().unwrap().starts_with(url))?;
        found["targetId"].as_str().map(Into::into)
    }

    pub async fn await_target(&self, kind: &str, url: &str) -> String {
        eventually(async || self.find(kind, url).await).await.unwrap_or_else(|| panic!("no {kind} at {url}"))
    }

    pub async fn attach(&self, target: &str) -> Self {
        let answer = self.send("Target.attachToTarget", json!({"targetId": target, "flatten": true})).await;
        Self { socket: self.socket.clone(), session: answer["sessionId"].as_str().map(Into::into) }
    }

    /// Null if it throws, or if its document is being replaced.
    pub async fn evaluate(&self, expression: &str) -> Value {
        let params = json!({"expression": expression, "awaitPromise": true, "returnByValue": true});
        self.try_send("Runtime.evaluate", params).await.map(|mut it| it["result"]["value"].take()).unwrap_or_default()
    }

    pub async fn click(&self, x: f64, y: f64) {
        let event = |kind| json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
        let [press, release] =
            ["mousePressed", "mouseReleased"].map(|it| self.send("Input.dispatchMouseEvent", event(it)));
        tokio::join!(press, release);
    }

    /// Presses Enter, Escape or Tab.
    pub async fn key(&self, key: &str) {
        let (code, text) = match key {
            "Enter" => (13, "\r"),
            "Escape" => (27, ""),
            _ => (9, ""),
        };
        for kind in ["keyDown", "keyUp"] {
            let event = json!({"type": kind, "key": key, "code": key, "windowsVirtualKeyCode": code, "text": text});
            self.send("Input.dispatchKeyEvent", event).await;
        }
    }
}
