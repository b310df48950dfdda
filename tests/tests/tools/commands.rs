//! The `katai` binary: `mcp` with the official SDK's client, `tab`, `fetch`, `run --read` and `setup`.

use std::path::Path;
use std::process::Command;

use katai_tests::Site;
use katai_tests::command::{Finished, Katai, PATIENCE, binary, within};
use serde_json::{Value, json};

use crate::assert_has;

const NOTE: &str = r#"<title>Notes</title><a href="/prices">Prices</a>
    <form method="post" action="/send"><input name="note" aria-label="Note"><button>Send</button></form>"#;
const PRICES: &str = "<title>Prices</title><h1>Prices</h1><table><tr><th>Item<th>Price<tr><td>Pot<td>£4.50</table>";

async fn site() -> Site {
    let site = Site::start().await;
    site.page("/", NOTE);
    site.page("/prices", PRICES);
    site
}

#[track_caller]
fn exits(run: Finished, code: i32) -> String {
    assert_eq!(run.status.code(), Some(code), "{}{}", run.stdout, run.stderr);
    run.stdout + &run.stderr
}

#[tokio::test(flavor = "multi_thread")]
async fn the_official_client_drives_both_transports_in_both_versions() {
    let site = site().await;
    let katai_browser::Browser::Attach { url: chrome, .. } = katai_tests::shared_browser().await else {
        unreachable!()
    };
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("mcp/client.mjs");
    let output = Command::new("node")
        .arg(script)
        .arg(binary())
        .args([chrome, site.url("/")])
        .output()
        .expect("node is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let sent: Vec<String> = site.writes().into_iter().map(|write| write.body).collect();
    assert_eq!(
        sent,
        ["stdio+2025-11-25", "stdio+2026-07-28", "http+2025-11-25", "http+2026-07-28"].map(|it| format!("note={it}"))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_named_browser_stays_open_between_calls_and_closes_when_idle() {
    let (site, home) = (site().await, tempfile::tempdir().unwrap());
    let katai_browser::Browser::Attach { url: chrome, .. } = katai_tests::shared_browser().await else {
        unreachable!()
    };
    let call = |args: &[&str]| Katai::new(&[&["tab"], args].concat()).env("KATAI_HOME", home.path());
    let tab = |args: &[&str], code| exits(call(args).finish(), code);
    assert_has(&tab(&["snapshot"], 2), &["no page is open"]);
    assert_has(
        &tab(&["navigate", &site.url("/"), "--cdp-url", &chrome, "--allow-domain", "127.0.0.1"], 0),
        &["[e textbox \"Note\"]"],
    );
    assert_has(&tab(&["snapshot", "--yes"], 2), &["open with other options"]);
    exits(call(&["fill", "Note=pin={{pin}}"]).env("KATAI_SECRET_PIN", "oak-4711").finish(), 0);
    let waiting: Value = serde_json::from_str(&tab(&["click", "Send", "--json"], 3)).unwrap();
    assert_eq!((&waiting["ok"], &waiting["status"], site.writes().len()), (&json!(false), &json!("needs_approval"), 0));

    let (run, terminal) = call(&["wait"]).start_in_terminal();
    terminal.await_text("Note: pin={{pin}}");
    terminal.await_text("Go ahead?");
    terminal.enter("y");
    assert_has(&exits(run.finish(), 0), &["Received"]);
    assert_eq!(site.writes()[0].body, "note=pin%3Doak-4711");
    let pictured = call(&["screenshot", "page.jpg"]).finish();
    assert!(std::fs::read(pictured.path().join("page.jpg")).unwrap().starts_with(&[0xff, 0xd8]));

    tab(&["-b", "brief", "--idle", "1", "--cdp-url", &chrome, "navigate", &site.url("/prices")], 0);
    assert!(within(PATIENCE, || !home.path().join("browsers/brief.json").exists()));
    assert_eq!(tab(&["list"], 0), "default\n");
    assert_eq!(tab(&["close"], 0), "ok closed\n");
    assert_eq!(tab(&["list"], 0), "");
    assert_has(&tab(&["-b", "../up", "snapshot"], 2), &["cannot name a browser"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn fetch_and_run_print_a_reading_and_nothing_else() {
    let site = site().await;
    let katai_browser::Browser::Attach { url: chrome, .. } = katai_tests::shared_browser().await else {
        unreachable!()
    };
    let katai = |args: &[&str]| Katai::new(&[args, &["--cdp-url", &chrome]].concat()).finish();
    let tables = json!({"tables": [{"columns": ["Item", "Price"], "units": {"Price": "£"}, "rows": [["Pot", 4.5]]}]});
    assert_eq!(katai(&["fetch", &site.url("/prices"), "--tables"]).json(), tables);
    assert_has(&exits(katai(&["fetch", &site.url("/prices?status=404")]), 1), &["# Prices\n\n| Item |", "HTTP 404"]);
    let run = katai(&[
        "run",
        &site.url("/"),
        "Open the Prices page",
        "--expect-url",
        "/prices",
        "--read",
        "tables",
        "--json",
    ]);
    run.ended("done", 0);
    assert_eq!(run.json()["read"], tables);
}

#[test]
fn setup_adds_its_entry_and_disturbs_nothing() {
    let program = json!(binary().canonicalize().unwrap());
    let write = |host, before: &str| {
        let run = Katai::new(&["setup", host, "--write", "--file", "settings", "--", "--headless"])
            .file("settings", before)
            .finish();
        (run.status.code(), run.read("settings"))
    };
    let before = "\u{feff}{\r\n\t// Mine\r\n\t\"servers\": {\r\n\t\t\"katai\": {\r\n\t\t\t\"command\": \"old\",\r\n\t\t\t\"env\": { \"A\": 1.0 },\r\n\t\t},\r\n\t},\r\n}\r\n";
    let (code, after) = write("vscode", before);
    assert_eq!(code, Some(0));
    assert!(
        after.starts_with(&before[..before.find("\r\n\t\t},").unwrap()].replace("\"old\"", &program.to_string())),
        "{after}"
    );
    assert!(
        after.contains("\"args\": [\"mcp\", \"--headless\"]") && !after.replace("\r\n", "").contains('\n'),
        "{after:?}"
    );
    assert_eq!(write("vscode", &after), (Some(0), after));

    let before = "model = 'mine' # kept\n\n[mcp_servers.other]\ncommand = 'other'\n";
    let entry = format!("\n[mcp_servers.katai]\ncommand = {program}\nargs = [\"mcp\", \"--headless\"]\n");
    let passed = ["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"];
    assert_eq!(write("codex", before), (Some(0), format!("{before}{entry}env_vars = {passed:?}\n")));
    for (host, broken) in
        [("cursor", "{\"mcpServers\": "), ("cursor", "{\"mcpServers\": []}"), ("codex", "mcp_servers = 3")]
    {
        assert_eq!(write(host, broken), (Some(2), broken.into()));
    }
    let fresh = Katai::new(&["setup", "cursor", "--write"]).finish();
    let entry = json!({"mcpServers": {"katai": {"command": program, "args": ["mcp"]}}});
    assert_eq!(serde_json::from_str::<Value>(&fresh.read(".cursor/mcp.json")).unwrap(), entry);
    assert_eq!(Katai::new(&["setup", "gemini"]).finish().json(), entry);
    assert_has(&exits(Katai::new(&["setup", "zed", "--", "--hedless"]).finish(), 2), &["--hedless"]);
}
