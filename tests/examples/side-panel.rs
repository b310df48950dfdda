//! An `--agent` for the suite, which takes `katai run`'s arguments and carries the goal out through the extension's
//! side panel instead. It types each secret into the masked field, and presses Approve whenever it is asked.
//!
//! The window is widened by what the panel takes, so that the page is laid out as it is for `katai run`. With
//! `--narrow` it is left alone.

#[cfg(not(unix))]
fn main() {}

#[cfg(unix)]
#[tokio::main]
async fn main() {
    use std::time::Instant;

    use katai_tests::devtools::{DevTools, eventually};
    use katai_tests::panel::{APPROVAL, Panel, install};
    use serde_json::json;

    const SECRET: &str = "input[type=password]";

    let args: Vec<String> = std::env::args().collect();
    let option = |name: &str| &args[args.iter().position(|arg| arg == name).expect(name) + 1];
    let browser = DevTools::connect(option("--cdp-url")).await;
    let command_line = browser.send("SystemInfo.getInfo", json!({})).await["commandLine"].take();
    let profile = command_line.as_str().unwrap().split(" --").find_map(|flag| flag.strip_prefix("user-data-dir="));
    let profile = profile.expect("the browser has a --user-data-dir").trim_end_matches(" about:blank");
    let tab = browser.attach(&browser.await_target("page", "http").await).await;
    let width = async || tab.evaluate("innerWidth").await.as_i64().unwrap();
    let whole = width().await;
    let panel = Panel::open(&browser, &install(profile.as_ref())).await;
    if !args.iter().any(|arg| arg == "--narrow") {
        let window = tab.send("Browser.getWindowForTarget", json!({})).await;
        let beside = eventually(async || Some(width().await).filter(|&now| now < whole)).await.unwrap();
        let bounds = json!({"width": window["bounds"]["width"].as_i64().unwrap() + whole - beside});
        browser.send("Browser.setWindowBounds", json!({"windowId": window["windowId"], "bounds": bounds})).await;
        eventually(async || (width().await >= whole).then_some(())).await.expect("the page has its width back");
    }

    panel.set_goal(option("-")).await;
    let started = Instant::now();
    panel.press("Run").await;
    let beyond = format!("[data-step='{}']", option("--max-steps").parse::<usize>().unwrap() + 1);
    let mut approvals = 0;
    let (status, reason) = loop {
        let text =
            panel.reach(&format!("{APPROVAL}, [aria-label='Secret needed'], [aria-label='Your turn'], {beyond}")).await;
        let read = async |selector, name| {
            let attribute = format!("document.querySelector({})?.getAttribute('{name}')", json!(selector));
            panel.page.evaluate(&attribute).await.as_str().map(str::to_owned)
        };
        if panel.has(&beyond).await {
            panel.page.key("Escape").await;
            break ("max_steps".into(), text);
        } else if text.starts_with("Approval needed") {
            approvals += 1;
            panel.answer("Approve").await;
        } else if let Some(placeholder) = read(SECRET, "placeholder").await {
            let name = placeholder.trim_matches(['{', '}']).to_uppercase();
            panel.fill(SECRET, &std::env::var(format!("KATAI_SECRET_{name}")).unwrap()).await;
            panel.answer("Use").await;
        } else {
            let otherwise = if text.starts_with("Your turn") { "needs_human" } else { "error" };
            break (read("[data-status]", "data-status").await.unwrap_or(otherwise.into()), text);
        }
    };
    let elapsed_ms = started.elapsed().as_millis() as u64;
    let steps = panel.page.evaluate("[...document.querySelectorAll('[data-step]')].map(step => step.innerText)").await;
    let report = json!({"ok": status == "done", "status": status, "reason": reason, "steps": steps,
        "approvals": approvals, "elapsed_ms": elapsed_ms});
    println!("{report}");
}
