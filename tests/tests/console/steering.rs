//! The controls, the shortcuts, the trace and the checkpoint picker.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use katai_tests::Site;
use katai_tests::command::{Katai, PATIENCE, example, signal, within};
use katai_tests::console::{Console, Viewer};
use serde_json::json;

const CONTROL: &str = "[aria-label='Run controls'] button";

#[tokio::test]
async fn the_example_runs_whole_or_a_step_at_a_time_and_every_viewer_agrees() {
    let console = Console::start(Console::command());
    let viewer = Viewer::open(&console.url).await;
    viewer.sees("button", "Run the example").await;
    viewer.is_accessible().await;

    viewer.press("Go step by step").await;
    viewer.sees("[data-pending]", "linen apron").await;
    viewer.rests("paused", 0).await;
    viewer.sees("[role=meter]", "Confidence").await;
    viewer.sees("[role=row]", "Search products").await;
    viewer.is_accessible().await;
    viewer.press("Model input").await;
    viewer.sees("td", "linen").await;
    viewer.is_accessible().await;
    viewer.press("Tournament").await;
    viewer.sees("p", "needs no tournament").await;
    viewer.press("Candidates").await;

    viewer.click(CONTROL, "Act").await;
    viewer.rests("paused", 1).await;
    viewer.keys(" ").await;
    viewer.rests("paused", 2).await;
    viewer.keys("?").await;
    viewer.sees("dt", "Space").await;
    viewer.tab.key("Escape").await;
    viewer.rests("paused", 2).await;

    viewer.press("Checkpoint").await;
    viewer.fill("input", "./no-such-checkpoint").await;
    viewer.press("Load").await;
    viewer.sees("[role=alert]", "Still using builtin").await;
    viewer.is_accessible().await;
    let weights = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/katai-engine/weights/builtin.safetensors");
    viewer.fill("input", weights).await;
    viewer.press("Load").await;
    viewer.press("Close").await;
    viewer.until("$('button', 'builtin.safetensors') && !$('button', 'Loading')").await;
    viewer.keys("p").await;
    viewer.sees("[aria-label=Decision]", &format!("Chosen by {weights}")).await;
    viewer.rests("paused", 2).await;

    let other = Viewer::open(&console.url).await;
    other.rests("paused", 2).await;
    other.keys("a").await;
    viewer.rests("paused", 3).await;
    other.keys("r").await;
    viewer.sees("[data-status=done]", "The goal was met").await;
    let steps = "$('[data-status=done]') && $('[aria-label=Steps]').innerText";
    let seen = viewer.until(steps).await;
    assert_eq!(other.until(steps).await, seen);
    other.close().await;
    viewer.tab.evaluate("globalThis.old = true").await;
    viewer.tab.send("Page.reload", json!({})).await;
    assert_eq!(viewer.until(&format!("!globalThis.old && {steps}")).await, seen);
    viewer.sees("canvas", "").await;

    viewer.click("[data-step] button", "Add to basket").await;
    viewer.sees("[aria-label='What the step changed']", "Added to your basket").await;
    viewer.sees("svg image", "").await;
    viewer.is_accessible().await;
    viewer.press("Use the light theme").await;
    viewer.is_accessible().await;
    viewer.press("Use the dark theme").await;
    viewer.press("Back to live").await;

    let folder = tempfile::tempdir().unwrap();
    viewer.tab.send("Page.setDownloadBehavior", json!({"behavior": "allow", "downloadPath": folder.path()})).await;
    viewer.press("Export").await;
    let exported = || {
        let mut files = folder.path().read_dir().unwrap().map(|file| file.unwrap().path());
        files.find(|file| file.extension().is_some_and(|it| it == "json") && file.metadata().unwrap().len() > 0)
    };
    assert!(within(PATIENCE, || exported().is_some()));
    viewer.click(CONTROL, "Reset").await;
    viewer.rests("idle", 0).await;
    assert!(within(PATIENCE, || console.process.chrome_processes().is_empty()));
    viewer.press("Open recording").await;
    viewer.give_files("[accept]", &exported().unwrap()).await;
    viewer.sees("[data-step]", "Add to basket").await;
    viewer.press("Close").await;

    viewer.fill("textarea", "Something else").await;
    viewer.press("Recent").await;
    viewer.press("linen apron").await;
    viewer.until("$('textarea').value.includes('linen apron')").await;
    viewer.press("Run the example").await;
    viewer.sees("[data-status=done]", "").await;
    viewer.close().await;
    console.stop();
}

#[tokio::test]
async fn a_recording_opens_and_a_damaged_one_is_named() {
    let run = Katai::run(&example("site"), "Open the Delivery page", &["--record", "run"]).finish();
    let console = Console::start(Console::command());
    let viewer = Viewer::open(&console.url).await;
    viewer.press("Open recording").await;
    for (name, content, complaint) in [
        ("notes.txt", "", "no journal.jsonl"),
        ("journal.jsonl", "\u{feff}\r\n{oops}\r\n", "Line 2 of the journal is not valid JSON"),
        ("other.json", "[]", "not a trace"),
        ("cut.json", r#"{"katai_trace": 1, "status": {}, "trace": [{"entry": "step"}]}"#, "damaged"),
    ] {
        std::fs::write(run.path().join(name), content).unwrap();
        viewer.give_files("[accept]", &run.path().join(name)).await;
        viewer.sees("[role=alert]", complaint).await;
    }
    viewer.press("Open recording").await;
    viewer.give_files("[webkitdirectory]", &run.path().join("run")).await;
    viewer.sees("[data-step]", "Delivery (link)").await;
    viewer.sees("[aria-label='What the step changed']", "#/delivery").await;
    viewer.press("before").await;
    viewer.sees("svg image + rect", "").await;
    viewer.close().await;
    console.stop();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stuck_model_a_broken_download_and_a_killed_chrome_each_leave_a_way_on() {
    let hub = TcpListener::bind("127.0.0.1:0").unwrap();
    let console =
        Console::start(Console::command().env("HF_ENDPOINT", format!("http://{}", hub.local_addr().unwrap())));
    let site = Site::start().await;
    let form = site
        .page("/", "<form method=post><label>Quantity <input name=n type=number></label><button>Save</button></form>");
    let viewer = Viewer::open(&console.url).await;
    viewer.begin("Type 'plenty' in Quantity and save", &form, "Predict only").await;
    viewer.sees("[role=alert]", "The field “Quantity”").await;

    viewer.press("Checkpoint").await;
    viewer.fill("input", "someone/model").await;
    viewer.press("Load").await;
    let (mut download, _) = hub.accept().unwrap();
    BufReader::new(&download).lines().find(|line| line.as_ref().unwrap().is_empty());
    let headers = format!("X-Repo-Commit: {}\r\nETag: abc\r\nContent-Length: 8000000", "0".repeat(40));
    write!(download, "HTTP/1.1 200 OK\r\n{headers}\r\n\r\n{}", " ".repeat(3_000_000)).unwrap();
    viewer.sees("[role=status]", "3 of 8 MB").await;
    drop((download, hub));
    viewer.sees("[role=alert]", "Still using builtin").await;
    viewer.press("Close").await;

    viewer.overrule("Quantity", Some("12")).await;
    viewer.rests("paused", 1).await;
    console.process.chrome_processes().into_iter().for_each(|(pid, _)| signal(pid, libc::SIGKILL));
    viewer.click(CONTROL, "Step").await;
    viewer.sees("[data-status=error]", "").await;
    viewer.click(CONTROL, "Run").await;
    viewer.sees("[data-status=blocked]", "The field “Quantity”").await;
    viewer.sees("canvas", "").await;
    viewer.close().await;
    console.stop();
}
