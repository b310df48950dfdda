use katai::browser::Chrome;
use katai_tests::command::Katai;
use katai_tests::devtools::{DevTools, eventually};
use katai_tests::{Site, launch};
use serde_json::json;

const FORM: &str = "<title>Contact</title><form method=post action=/sent>
    <label>Message <input name=message autofocus></label><button>Send</button></form>";

#[tokio::test(flavor = "multi_thread")]
async fn a_run_is_saved_shared_previewed_and_repeated() {
    let (site, home) = (Site::start().await, tempfile::tempdir().unwrap());
    let katai = |args: &[&str]| Katai::new(args).env("KATAI_HOME", home.path());
    let start = site.page("/", FORM);
    let save = ["run", &start, "Send the message 'Hello there'", "--json", "--yes", "--save-as", "write"];
    katai(&save).finish().ended("done", 0);
    assert!(katai(&save).finish().ended("error", 2).contains("already"));

    let function = katai(&["flow", "show", "write", "--function"]).finish().json();
    assert_eq!(function["function"]["parameters"]["required"], json!(["message"]));
    let exported = katai(&["flow", "export", "write"]).finish().stdout;
    assert!(exported.contains("${message}") && !exported.contains("Hello"), "{exported}");
    assert!(katai(&["flow", "import", "-"]).stdin(&exported).finish().stderr.contains("--force"));
    assert!(katai(&["flow", "import", "-", "--name", "copy"]).stdin(&exported).finish().status.success());
    assert!(katai(&["flow", "remove", "write"]).finish().status.success());
    assert_eq!(katai(&["flow", "list"]).finish().stdout, "copy  Send the message '<message>'\n");

    assert!(katai(&["flow", "run", "copy", "--json"]).finish().ended("error", 2).contains("a value for message"));
    let run = |options: &[&str]| katai(&[&["flow", "run", "copy", "message=a=b", "--json"], options].concat()).finish();
    let dry = run(&["--dry-run", "--yes"]);
    dry.ended("needs_approval", 3);
    site.page("/", &FORM.replace("Contact", "Write to us"));
    run(&["--approve", dry.json()["preview"]["approval"].as_str().unwrap()]).ended("done", 0);
    let bodies: Vec<_> = site.writes().into_iter().map(|write| write.body).collect();
    assert_eq!(bodies, ["message=Hello+there", "message=a%3Db"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn teach_records_in_a_running_browser_until_enter() {
    let (site, chrome) = (Site::start().await, Chrome::launch(&launch()).await.unwrap());
    let start = site.page("/", FORM);
    let teach = ["teach", &start, "--name", "write", "--description", "Writes", "--cdp-url", chrome.socket_url()];
    let (running, terminal) = Katai::new(&teach).start_in_terminal();
    terminal.await_text("Recording");
    let browser = DevTools::connect(chrome.socket_url()).await;
    let tab = browser.attach(&browser.await_target("page", &start).await).await;
    tab.send("Input.insertText", json!({"text": "Hello"})).await;
    tab.key("Enter").await;
    eventually(async || site.writes().pop()).await.unwrap();
    terminal.enter("");
    let shown = running.finish().stdout;
    for line in ["Writes", "katai flow run write message=…", "2. enter (sends)", "the address is “/sent”"] {
        assert!(shown.contains(line), "{shown}{}", terminal.shown());
    }
    chrome.close().await;
}
