//! Installs the real extension in a browser, and uses its side panel as a person would: by clicks and keys.

use std::path::Path;
use std::process::Command;

use katai_browser::{Chrome, Launch};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::command::binary;
use crate::devtools::{DevTools, eventually};

/// Matches whatever ends a run.
pub const ENDED: &str = "[data-status], [data-trouble], [aria-label='That did not work']";
pub const APPROVAL: &str = "[aria-label='Approval needed']";
pub const UNSURE: &str = "section[aria-label^='Only ']";

/// Runs `katai extension install` for a profile, and returns what it printed.
pub fn install(profile: &Path) -> Value {
    let mut katai = Command::new(binary());
    let output = katai.args(["extension", "install", "--json", "--user-data-dir"]).arg(profile).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

pub struct Panel {
    pub page: DevTools,
    pub target: String,
    /// The extension's origin.
    pub origin: String,
}

impl Panel {
    /// Loads the installed extension, and presses its toolbar icon.
    pub async fn open(browser: &DevTools, installed: &Value) -> Self {
        let loaded = browser.send("Extensions.loadUnpacked", json!({"path": installed["extension_dir"]})).await;
        assert_eq!(loaded["id"], installed["extension_id"]);
        let origin = format!("chrome-extension://{}", loaded["id"].as_str().unwrap());
        let press = json!({"id": loaded["id"], "targetId": browser.await_target("tab", "").await});
        // The icon does nothing until the worker has run for the first time.
        let pressed = eventually(async || {
            browser.send("Extensions.triggerAction", press.clone()).await;
            browser.find("page", &origin).await
        });
        let target = pressed.await.expect("the side panel opens");
        let panel = Self { page: browser.attach(&target).await, target, origin };
        panel.shown("textarea").await;
        panel
    }

    /// Waits for an element, and returns its text.
    pub async fn shown(&self, selector: &str) -> String {
        let find = format!("document.querySelector({})?.innerText", json!(selector));
        self.until(&find).await.as_str().unwrap().to_owned()
    }

    pub async fn has(&self, selector: &str) -> bool {
        self.page.evaluate(&format!("document.querySelector({}) !== null", json!(selector))).await == true
    }

    /// The value of an expression, once it has one. Polling would take time from the run that is being watched.
    pub async fn until(&self, expression: &str) -> Value {
        let watch = format!(
            "new Promise(done => {{
                const look = () => {{ const value = {expression}; if (value != null) finish(value); }};
                const observer = new MutationObserver(look), timer = setTimeout(() => finish(null), 1000);
                const finish = value => {{ observer.disconnect(); clearTimeout(timer); done(value); }};
                observer.observe(document, {{ subtree: true, childList: true, attributes: true, characterData: true }});
                look();
            }})"
        );
        match eventually(async || Some(self.page.evaluate(&watch).await).filter(|value| !value.is_null())).await {
            Some(value) => value,
            None => panic!("no {expression} in {}", self.page.evaluate("document.body.innerText").await),
        }
    }

    /// The middle of the button with this label, once it can be used.
    pub async fn locate(&self, label: &str) -> (f64, f64) {
        let find = format!(
            "[...document.querySelectorAll('button:enabled:not([aria-disabled=true])')]
                .filter(button => button.innerText.trim().startsWith({}))
                .map(button => (button.scrollIntoView({{ block: 'nearest' }}), button.getBoundingClientRect()))
                .map(box => [box.x + box.width / 2, box.y + box.height / 2])[0]",
            json!(label)
        );
        serde_json::from_value(self.until(&find).await).unwrap()
    }

    pub async fn press(&self, label: &str) {
        let (x, y) = self.locate(label).await;
        self.page.click(x, y).await;
    }

    /// Replaces the text of a field.
    pub async fn fill(&self, selector: &str, text: &str) {
        let field = format!("document.querySelector({})", json!(selector));
        self.until(&format!("({field}?.focus(), {field}?.select(), {field} && true)")).await;
        self.page.send("Input.insertText", json!({"text": text})).await;
    }

    /// Clears the last run away, and types the next goal.
    pub async fn set_goal(&self, goal: &str) {
        if self.has("[aria-label=Steps]").await {
            self.press("Reset").await;
            self.until("document.querySelector('[aria-label=Steps]') ? null : true").await;
        }
        self.fill("textarea", goal).await;
    }

    pub async fn run(&self, goal: &str) {
        self.set_goal(goal).await;
        self.press("Run").await;
    }

    /// Answers the question on show, and waits for it to go.
    pub async fn answer(&self, label: &str) {
        self.page.evaluate("void (window.question = document.querySelector('[role=alert]'))").await;
        self.press(label).await;
        self.until("window.question.isConnected ? null : true").await;
    }

    /// Lets unsure steps go ahead until `selector` shows or the run ends, and returns the text of what did.
    pub async fn reach(&self, selector: &str) -> String {
        loop {
            let text = self.shown(&format!("{selector}, {ENDED}, {UNSURE}")).await;
            if !text.starts_with("Only ") {
                return text;
            }
            self.answer("Go ahead").await;
        }
    }

    /// Waits for the run's end, and fails unless the panel says this of it.
    pub async fn ends(&self, expected: &str) {
        let text = self.reach(APPROVAL).await;
        assert!(text.contains(expected), "{text}\n{}", self.page.evaluate("document.body.innerText").await);
    }
}

/// A Chromium of its own, with the extension's panel open beside its one tab.
pub struct Desk {
    pub panel: Panel,
    pub browser: DevTools,
    pub tab: DevTools,
    pub installed: Value,
    pub chrome: Chrome,
    _profile: TempDir,
}

impl Desk {
    pub async fn start() -> Self {
        Self::start_with(crate::launch()).await
    }

    pub async fn start_with(launch: Launch) -> Self {
        let profile = tempfile::tempdir().unwrap();
        let installed = install(profile.path());
        let chrome = Chrome::launch(&Launch { profile: Some(profile.path().into()), ..launch }).await.unwrap();
        let browser = DevTools::connect(chrome.socket_url()).await;
        let tab = browser.attach(&browser.await_target("page", "about:blank").await).await;
        Self { panel: Panel::open(&browser, &installed).await, browser, tab, installed, chrome, _profile: profile }
    }

    /// Opens an address in the tab, as the address bar would.
    pub async fn visit(&self, url: &str) {
        self.tab.send("Page.bringToFront", json!({})).await;
        self.tab.send("Page.navigate", json!({"url": url})).await;
        let loaded = async || (self.tab.evaluate("document.readyState").await == "complete").then_some(());
        eventually(loaded).await.expect("the page loads");
    }

    /// Waits until the extension's debugger has let go of every tab.
    pub async fn released(&self) {
        let holds = "chrome.debugger.getTargets().then(targets => Promise.allSettled(targets.filter(it => it.tabId)
            .map(({ tabId }) => chrome.debugger.sendCommand({ tabId }, 'Target.getTargetInfo'))))
            .then(answers => answers.some(it => it.status === 'fulfilled'))";
        let free = async || (self.panel.page.evaluate(holds).await == false).then_some(());
        eventually(free).await.expect("the debugger is detached");
    }

    /// The process of this browser's host, if it has one.
    pub fn host(&self) -> Option<u32> {
        let listing = Command::new("ps").args(["-A", "-ww", "-o", "pid=,ppid=,args="]).output().unwrap();
        let is_host = |line: &&str| {
            line.split_whitespace().nth(1) == Some(&self.chrome.pid().to_string()) && line.contains(&self.panel.origin)
        };
        String::from_utf8_lossy(&listing.stdout).lines().find(is_host)?.split_whitespace().next()?.parse().ok()
    }
}
