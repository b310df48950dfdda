use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use katai_browser::{Browser, Chrome, Launch, find_chrome};
use katai_tests::command::binary;
use katai_tests::console::{Console, Viewer};
use katai_tests::devtools::{DevTools, eventually};
use katai_tests::fixtures::{contact_form, posts, site_with};
use katai_tests::ledger::{contact_workflow, store};
use katai_tests::panel::{APPROVAL, Desk};
use katai_tests::{launch, shared_browser};
use serde_json::{Value, json};

/// A contact form whose field and button are at known places.
fn form() -> String {
    contact_form("/send")
        + "<style>input, button { position: fixed; left: 0; top: 100px; width: 100%; height: 100px } button { top: 200px }</style>"
}

#[tokio::test(flavor = "multi_thread")]
async fn a_workflow_is_an_mcp_tool_and_an_endpoint_that_send_only_what_was_approved() {
    let (site, home) = (site_with(&[("/", &form())]).await, tempfile::tempdir().unwrap());
    store(home.path(), &contact_workflow(&site.url("/")));
    let Browser::Attach { url: chrome, .. } = shared_browser().await else { unreachable!() };
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/mcp/workflows.mjs")).arg(binary()).arg(chrome);
    let output = node.env("KATAI_HOME", home.path()).output().expect("node is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(posts(&site), ["message=mcp", "message=http"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_console_records_a_workflow_and_offers_it_as_a_form_and_as_a_page_tool() {
    let site = site_with(&[("/", &form())]).await;
    let console = Console::start(Console::command());
    let mut with_tools = launch();
    with_tools.args.push("--enable-features=WebMCP".into());
    let chrome = Chrome::launch(&with_tools).await.unwrap();
    let viewer = Viewer::open_in(chrome.socket_url(), &console.url).await;
    let click_page = async |y: u32| {
        let place = format!(
            "(it => it && it.width > 300 && (box => [box.x + box.width / 2, box.y + {y} * box.width / it.width])
                (it.getBoundingClientRect()))($('canvas'))"
        );
        let (x, y) = serde_json::from_value(viewer.until(&place).await).unwrap();
        viewer.tab.click(x, y).await;
    };

    viewer.click("[aria-label=Workflows] button", "Record").await;
    viewer.fill("[name=name]", "write").await;
    viewer.fill("[name=url]", &site.url("/")).await;
    viewer.press("Start recording").await;
    viewer.sees("section", "Recording write").await;
    click_page(150).await;
    viewer.keys("shown").await;
    click_page(250).await;
    eventually(async || site.writes().pop()).await.expect("the person's own form goes unasked");
    viewer.press("Keep").await;
    viewer.sees("li", "Kept the workflow write, which takes message").await;

    viewer.click("[aria-label=Workflows] button", "write").await;
    viewer.is_accessible().await;
    viewer.fill("[name=message]", "stopped").await;
    viewer.press("Run workflow").await;
    viewer.sees(APPROVAL, "stopped").await;
    viewer.press("Stop").await;
    viewer.rests("stopped", 1).await;

    let call = async |input: Value| {
        let call = format!(
            "document.modelContext.getTools().then(([tool]) => document.modelContext.executeTool(tool, {input}))"
        );
        viewer
            .tab
            .evaluate(&format!("window.result = null; {call}.then((text) => result = JSON.parse(text)); 0"))
            .await;
    };
    call(json!({})).await;
    assert_eq!(viewer.until("result?.reason").await, "the workflow needs a value for message");
    call(json!({"message": "called"})).await;
    viewer.sees(APPROVAL, "called").await;
    assert_eq!(posts(&site), ["message=shown"]);
    viewer.press("Approve").await;
    assert_eq!(viewer.until("result && [result.status, result.sent]").await, json!(["done", true]));
    viewer.sees("[data-status=done]", "The workflow write finished in 2 steps").await;
    assert_eq!(posts(&site), ["message=shown", "message=called"]);
    viewer.is_accessible().await;
    viewer.close().await;
    console.stop();
}

#[tokio::test(flavor = "multi_thread")]
async fn the_side_panel_records_a_workflow_in_the_tab_and_runs_it_with_another_value() {
    let (site, home) = (site_with(&[("/", &form())]).await, tempfile::tempdir().unwrap());
    // The host gets its environment from the browser.
    let (wrapper, chrome) = (home.path().join("chrome"), launch().executable.unwrap_or_else(|| find_chrome().unwrap()));
    std::fs::write(&wrapper, format!("#!/bin/sh\nKATAI_HOME={:?} exec {chrome:?} \"$@\"\n", home.path())).unwrap();
    std::fs::set_permissions(&wrapper, PermissionsExt::from_mode(0o700)).unwrap();
    let desk = Desk::start_with(Launch { executable: Some(wrapper), ..launch() }).await;
    let Desk { panel, tab, .. } = &desk;
    let demonstrate = async |tab: &DevTools, message: &str, button: &str| {
        desk.visit(&site.url("/")).await;
        panel.press("Record").await;
        panel.fill("[name=name]", "write").await;
        panel.press("Start recording").await;
        panel.shown("[aria-label='Recording write']").await;
        tab.click(100.0, 150.0).await;
        tab.send("Input.insertText", json!({"text": message})).await;
        tab.click(100.0, 250.0).await;
        eventually(async || posts(&site).contains(&format!("message={message}")).then_some(())).await.unwrap();
        panel.answer(button).await;
        panel.shown("[data-phase=idle]").await;
        panel.shown("[aria-label=Steps] li:last-child").await
    };

    assert!(demonstrate(tab, "dropped", "Discard").await.contains("discarded"));
    assert!(!home.path().join("workflows/write.json").exists());
    assert!(demonstrate(tab, "shown", "Keep").await.contains("which takes message"));
    panel.press("write").await;
    panel.fill("[name=message]", "again").await;
    panel.press("Run workflow").await;
    assert!(panel.reach(APPROVAL).await.contains("again"));
    panel.answer("Approve").await;
    panel.ends("The workflow write finished").await;
    assert_eq!(posts(&site), ["message=dropped", "message=shown", "message=again"]);
    desk.released().await;
}
