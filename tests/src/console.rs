//! A running `katai console`, and a browser tab in which a person uses it.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;

use katai_browser::Browser;
use serde_json::{Value, json};

use crate::command::{Katai, PATIENCE, Running, within};
use crate::devtools::{DevTools, eventually};
use crate::shared_browser;

/// `$(selector, text)` is the first thing on show that matches, and whose text or label contains `text`.
const HELPERS: &str = r#"
    globalThis.faults = [];
    addEventListener("error", (event) => faults.push(event.message));
    addEventListener("securitypolicyviolation", (event) => faults.push(event.violatedDirective));
    globalThis.$$ = (selector, text = "") => [...(document.querySelector("dialog[open]") ?? document).querySelectorAll(selector)]
        .filter((it) => it.checkVisibility() && `${it.ariaLabel} ${it.textContent}`.includes(text));
    globalThis.$ = (selector, text) => $$(selector, text)[0];"#;

pub const UPGRADE: &str = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
    Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";

pub struct Console {
    pub process: Running,
    /// With its token.
    pub url: String,
}

impl Console {
    pub fn command() -> Katai {
        Katai::new(&["console", "--port", "0", "--headless"])
    }

    pub fn start(command: Katai) -> Self {
        let process = command.start();
        assert!(within(PATIENCE, || process.read("stdout").ends_with('\n')), "{}", process.read("stderr"));
        Self { url: process.read("stdout").trim().into(), process }
    }

    pub fn host(&self) -> &str {
        self.url.split('/').nth(2).unwrap()
    }

    pub fn token(&self) -> &str {
        self.url.split_once("token=").unwrap().1
    }

    /// The start of the answer to a GET with exactly these header lines.
    pub fn get(&self, path: &str, headers: &str) -> String {
        let mut answer = [0; 4096];
        let length = self.ask(path, headers).read(&mut answer).unwrap();
        String::from_utf8_lossy(&answer[..length]).into()
    }

    /// A viewer that connects and then reads nothing.
    pub fn frozen_viewer(&self) -> TcpStream {
        self.ask(&format!("/socket?token={}", self.token()), &format!("Host: {}\r\n{UPGRADE}", self.host()))
    }

    fn ask(&self, path: &str, headers: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.host()).unwrap();
        write!(stream, "GET {path} HTTP/1.1\r\n{headers}\r\n").unwrap();
        stream
    }

    /// Fails unless it ends cleanly, and takes its Chrome with it.
    pub fn stop(self) {
        self.process.signal(libc::SIGINT);
        let finished = self.process.finish();
        assert!(finished.status.success(), "{}", finished.stderr);
    }
}

pub struct Viewer {
    pub tab: DevTools,
    target: String,
}

impl Viewer {
    pub async fn open(url: &str) -> Self {
        let Browser::Attach { url: socket, .. } = shared_browser().await else { unreachable!() };
        Self::open_in(&socket, url).await
    }

    /// In the browser that has this debugging socket.
    pub async fn open_in(socket: &str, url: &str) -> Self {
        let browser = DevTools::connect(socket).await;
        let created = browser.send("Target.createTarget", json!({"url": "about:blank", "newWindow": true})).await;
        let target = created["targetId"].as_str().unwrap().to_owned();
        let tab = browser.attach(&target).await;
        tab.send("Page.enable", json!({})).await;
        tab.send("Page.addScriptToEvaluateOnNewDocument", json!({"source": HELPERS})).await;
        tab.send("Emulation.setFocusEmulationEnabled", json!({"enabled": true})).await;
        let still = json!({"features": [{"name": "prefers-reduced-motion", "value": "reduce"}]});
        tab.send("Emulation.setEmulatedMedia", still).await;
        let viewer = Self { tab, target };
        viewer.resize(1280, 800).await;
        viewer.tab.send("Page.navigate", json!({"url": url})).await;
        viewer
    }

    pub async fn resize(&self, width: u32, height: u32) {
        let size = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.tab.send("Emulation.setDeviceMetricsOverride", size).await;
    }

    /// Waits until the expression is truthy, and returns its value.
    pub async fn until(&self, expression: &str) -> Value {
        let truthy = format!("(it => it ? (it instanceof Node || it) : null)({expression})");
        match eventually(async || Some(self.tab.evaluate(&truthy).await).filter(|it| !it.is_null())).await {
            Some(value) => value,
            None => panic!("never true: {expression}\n{}", self.text().await),
        }
    }

    pub async fn sees(&self, selector: &str, text: &str) {
        self.until(&format!("$({selector:?}, {text:?})")).await;
    }

    pub async fn text(&self) -> String {
        self.tab.evaluate("document.body.innerText").await.as_str().unwrap_or_default().into()
    }

    /// Waits for the run to be at rest in this phase, with this many steps taken.
    pub async fn rests(&self, phase: &str, steps: usize) {
        self.until(&format!("$('[data-phase={phase}]') && $$('[data-step]').length == {steps}")).await;
    }

    /// The middle of the element that the expression gives, once it can be used.
    pub async fn middle(&self, element: &str) -> (f64, f64) {
        let point = format!(
            "(it => {{ if (!it || it.matches(':disabled, [aria-disabled=true]')) return;
                it.scrollIntoView({{block: 'nearest'}}); const box = it.getBoundingClientRect();
                return [box.x + box.width / 2, box.y + box.height / 2] }})({element})"
        );
        serde_json::from_value(self.until(&point).await).unwrap()
    }

    pub async fn click(&self, selector: &str, text: &str) {
        let (x, y) = self.middle(&format!("$({selector:?}, {text:?})")).await;
        self.tab.click(x, y).await;
    }

    pub async fn press(&self, button: &str) {
        self.click("button", button).await;
    }

    pub async fn mouse(&self, kind: &str, (x, y): (f64, f64), scroll: f64) {
        let event = json!({"type": kind, "x": x, "y": y, "deltaX": 0, "deltaY": scroll});
        self.tab.send("Input.dispatchMouseEvent", event).await;
    }

    /// Presses the key for each character.
    pub async fn keys(&self, text: &str) {
        for key in text.chars() {
            for kind in ["keyDown", "keyUp"] {
                self.tab.send("Input.dispatchKeyEvent", json!({"type": kind, "key": key, "text": key})).await;
            }
        }
    }

    pub async fn fill(&self, selector: &str, text: &str) {
        self.until(&format!("(it => it && !it.readOnly && [it.focus(), it.select()])($({selector:?}))")).await;
        self.tab.send("Input.insertText", json!({"text": text})).await;
    }

    pub async fn choose(&self, label: &str, value: &str) {
        let change = "it.dispatchEvent(new Event('change', {bubbles: true}))";
        self.until(&format!("(it => it && (it.value = {value:?}, {change}))($('select[aria-label={label:?}]'))")).await;
    }

    pub async fn give_files(&self, selector: &str, path: &Path) {
        self.sees(selector, "").await;
        let input = self.tab.send("Runtime.evaluate", json!({"expression": format!("$({selector:?})")})).await;
        self.tab.send("DOM.setFileInputFiles", json!({"objectId": input["result"]["objectId"], "files": [path]})).await;
    }

    /// Writes a goal and its address, and presses a button that starts it.
    pub async fn begin(&self, goal: &str, url: &str, button: &str) {
        self.sees("[data-phase]", "").await;
        self.fill("textarea", goal).await;
        self.fill("[aria-label='Where to start']", url).await;
        self.click("[aria-label='Run controls'] button", button).await;
    }

    /// Takes a step on the element of this name, whatever the model would do.
    pub async fn overrule(&self, name: &str, text: Option<&str>) {
        self.sees("[data-phase=paused]", "").await;
        self.fill("[type=search]", name).await;
        self.click("[role=row] button", name).await;
        self.choose("What to do", if text.is_some() { "TYPE_TEXT" } else { "CLICK" }).await;
        if let Some(text) = text {
            self.fill("[aria-label='Text to type']", text).await;
        }
        self.press("Take this step").await;
    }

    /// Fails on a serious or critical finding of axe-core's.
    pub async fn is_accessible(&self) {
        let axe = concat!(env!("CARGO_MANIFEST_DIR"), "/../node_modules/axe-core/axe.min.js");
        let axe = std::fs::read_to_string(axe).expect("axe-core is installed: run `cargo xtask test`");
        let audit = "axe.run().then(({violations}) => violations
            .filter(({impact}) => impact == 'serious' || impact == 'critical')
            .flatMap(({id, nodes}) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)))";
        if self.tab.evaluate("typeof axe").await == "undefined" {
            self.tab.evaluate(&format!("{axe}\n0")).await;
        }
        assert_eq!(self.tab.evaluate(audit).await, json!([]));
    }

    /// Fails if the page has thrown an error or broken its content security policy.
    pub async fn close(self) {
        assert_eq!(self.tab.evaluate("faults").await, json!([]));
        self.tab.try_send("Target.closeTarget", json!({"targetId": self.target})).await.ok();
    }
}
