use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use katai_tests::Site;
use katai_tests::command::signal;
use katai_tests::devtools::{DevTools, eventually};
use katai_tests::fixtures::{contact_form, posts, site_with};
use katai_tests::panel::{APPROVAL, Desk};
use serde_json::{Value, json};

use crate::{DONE, SEND_HELLO};

async fn stop_at_approval(desk: &Desk, site: &Site) {
    desk.visit(&site.url("/")).await;
    desk.panel.run(SEND_HELLO).await;
    assert!(desk.panel.reach(APPROVAL).await.starts_with("Approval needed"));
}

async fn ends_in(desk: &Desk, site: &Site, trouble: &str) {
    desk.panel.shown(&format!("[data-trouble={trouble}]")).await;
    desk.panel.shown("[data-phase=stopped]").await;
    desk.released().await;
    assert!(!desk.panel.has(APPROVAL).await && posts(site).is_empty(), "{trouble}: {:?}", posts(site));
}

async fn worker(desk: &Desk) -> (String, DevTools) {
    let target = desk.browser.await_target("service_worker", &desk.panel.origin).await;
    (target.clone(), desk.browser.attach(&target).await)
}

/// With the host frozen, has the page make a write, and returns once Chrome is holding it for the host's verdict.
async fn hold_a_write(desk: &Desk) -> u32 {
    let host = desk.host().expect("the host runs");
    signal(host, libc::SIGSTOP);
    let listen =
        "void chrome.debugger.onEvent.addListener((_, method) => window.held ||= method === 'Fetch.requestPaused')";
    desk.panel.page.evaluate(&format!("window.held = false, {listen}")).await;
    desk.tab
        .evaluate("void (window.fate = fetch('/send', { method: 'DELETE' }).then(() => 'sent', () => 'failed'))")
        .await;
    desk.panel.until("window.held || null").await;
    host
}

#[tokio::test]
async fn a_run_that_is_cut_off_says_why_and_sends_nothing() {
    let desk = Desk::start().await;
    let site = site_with(&[("/", &contact_form("/send"))]).await;
    let Desk { panel, browser, tab, .. } = &desk;

    stop_at_approval(&desk, &site).await;
    signal(hold_a_write(&desk).await, libc::SIGKILL);
    ends_in(&desk, &site, "host_ended").await;
    assert_eq!(tab.evaluate("fate").await, "failed");

    stop_at_approval(&desk, &site).await;
    let (target, _) = worker(&desk).await;
    hold_a_write(&desk).await;
    browser.send("Target.closeTarget", json!({"targetId": target})).await;
    ends_in(&desk, &site, "worker_ended").await;
    assert_eq!(tab.evaluate("fate").await, "failed");

    // Headless Chromium draws no banner. This does what Chrome does when its Cancel button is pressed.
    stop_at_approval(&desk, &site).await;
    let cancel = "chrome.tabs.query({ active: true }).then(([{ id: tabId }]) => chrome.debugger.detach({ tabId })
        .then(() => chrome.debugger.onDetach.dispatch({ tabId }, 'canceled_by_user')))";
    worker(&desk).await.1.evaluate(cancel).await;
    ends_in(&desk, &site, "dismissed").await;

    stop_at_approval(&desk, &site).await;
    desk.visit("chrome://version").await;
    ends_in(&desk, &site, "off_limits").await;
    panel.run(SEND_HELLO).await;
    panel.ends("Katai cannot work in this tab").await;

    let second = browser.send("Target.createTarget", json!({"url": site.url("/")})).await;
    browser.await_target("page", &site.url("/")).await;
    panel.run(SEND_HELLO).await;
    panel.reach(APPROVAL).await;
    browser.send("Target.closeTarget", second).await;
    ends_in(&desk, &site, "closed").await;

    stop_at_approval(&desk, &site).await;
    panel.answer("Approve").await;
    panel.ends(DONE).await;
    assert_eq!(posts(&site), ["message=Hello"]);

    stop_at_approval(&desk, &site).await;
    browser.send("Target.closeTarget", json!({"targetId": panel.target})).await;
    eventually(async || desk.host().is_none().then_some(())).await.expect("closing the panel ends the host");
    assert_eq!(posts(&site).len(), 1);
}

#[tokio::test]
async fn a_host_that_is_missing_or_of_another_version_is_named_with_the_fix() {
    let desk = Desk::start().await;
    let panel = &desk.panel;
    let manifest = Path::new(desk.installed["manifests"][0].as_str().unwrap());
    let right = fs::read_to_string(manifest).unwrap();
    panel.locate("Checkpoint:\nbuiltin").await;
    signal(desk.host().unwrap(), libc::SIGKILL);
    panel.shown("[data-trouble=host_ended]").await;

    fs::remove_file(manifest).unwrap();
    panel.run(SEND_HELLO).await;
    assert!(panel.shown("[data-trouble=no_host]").await.contains("katai extension install"));

    let hello = json!({"orders": [{"type": "hello", "version": "0.0.1"}]}).to_string();
    let older = manifest.with_file_name("older");
    fs::write(older.with_extension("out"), [&(hello.len() as u32).to_ne_bytes(), hello.as_bytes()].concat()).unwrap();
    fs::write(&older, "#!/bin/sh\ncat \"$0.out\"\ncat > /dev/null").unwrap();
    fs::set_permissions(&older, fs::Permissions::from_mode(0o755)).unwrap();
    let mut changed: Value = right.parse().unwrap();
    changed["path"] = json!(older);
    fs::write(manifest, changed.to_string()).unwrap();
    panel.press("Try again").await;
    assert!(panel.shown("[data-trouble=other_version]").await.contains("0.0.1"));
}

#[tokio::test]
async fn pages_and_other_extensions_reach_neither_the_host_nor_the_panel() {
    let desk = Desk::start().await;
    let site = site_with(&[("/", &contact_form("/send"))]).await;
    let Desk { panel, browser, tab, installed, .. } = &desk;
    let folder = tempfile::tempdir().unwrap();
    let manifest = json!({"manifest_version": 3, "name": "Other", "version": "1", "permissions": ["nativeMessaging"],
        "background": {"service_worker": "worker.js"}});
    fs::write(folder.path().join("manifest.json"), manifest.to_string()).unwrap();
    fs::write(folder.path().join("worker.js"), "").unwrap();
    let other = browser.send("Extensions.loadUnpacked", json!({"path": folder.path()})).await;
    let other = format!("chrome-extension://{}", other["id"].as_str().unwrap());
    let other = browser.attach(&browser.await_target("service_worker", &other).await).await;
    stop_at_approval(&desk, &site).await;

    let refusal = |port: &str| {
        format!(
            "new Promise(done => chrome.runtime.{port}.onDisconnect.addListener(() => done(chrome.runtime.lastError.message)))"
        )
    };
    let to_worker = other.evaluate(&refusal(&format!("connect({})", installed["extension_id"]))).await;
    assert!(to_worker.as_str().unwrap().contains("Could not establish connection"), "{to_worker}");
    let to_host = other.evaluate(&refusal("connectNative('katai.host')")).await;
    assert!(to_host.as_str().unwrap().contains("forbidden"), "{to_host}");
    assert_eq!(tab.evaluate("typeof chrome.runtime").await, "undefined");
    let load = format!("fetch('{}/panel.html').then(() => 'loaded', () => 'refused')", panel.origin);
    assert_eq!(tab.evaluate(&load).await, "refused");
    assert!(panel.has(APPROVAL).await && posts(&site).is_empty());
}
