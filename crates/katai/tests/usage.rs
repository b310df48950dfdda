//! Bad usage and bad input exit 2 with the cause. Having a test here also makes `cargo test` build the binary.

use std::process::{Command, Output};

use serde_json::Value;

fn katai(args: &[&str], files: &[(&str, &[u8])]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in [("page.html", &b""[..])].iter().chain(files) {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    Command::new(env!("CARGO_BIN_EXE_katai")).args(args).current_dir(&folder).env_clear().output().unwrap()
}

#[test]
fn a_run_that_is_asked_wrongly_says_why_in_json_too() {
    let long = "go ".repeat(20_000);
    for (args, cause) in [
        (&["page.html"][..], "<GOAL>"),
        (&["page.html", " "], "the goal is empty"),
        (&["page.html", &long], "longer than"),
        (&["missing.html", "Go"], "missing.html"),
        (&["-", "Go"], "--cdp-url"),
        (&["page.html", "Go", "--max-steps", "0"], "--max-steps"),
        (&["page.html", "Go", "--device", "abacus"], "cpu"),
        (&["page.html", "Go", "--allow-domain", "a.org,b.org"], "one host name"),
        (&["page.html", "Go", "--expect-text", ""], "--expect-text"),
        (&["page.html", "Log in with {{api-key}}"], "KATAI_SECRET_API_KEY"),
    ] {
        let output = katai(&[&["run", "--json"], args].concat(), &[]);
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((output.status.code(), &report["ok"], &report["status"]), (Some(2), &false.into(), &"error".into()));
        assert!(report["reason"].as_str().unwrap().contains(cause), "{cause}: {report}");
    }
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let huge = vec![b' '; 3 << 20];
    for (args, file, cause) in [
        (&["decide", "missing.json"][..], ("other", &b""[..]), "could not read missing.json"),
        (&["decide", "request.json"], ("request.json", b"{\"state\": "), "not valid JSON"),
        (&["decide", "request.json"], ("request.json", b"\xff\xfe{\0}\0"), "needs `questions`"),
        (&["flow", "show", "A.JSON"], ("A.JSON", b"{}"), "not a workflow"),
        (&["decide", "request.json"], ("request.json", &huge), "larger than"),
        (&["verify", "--checkpoint", "no such"], ("other", b""), "is not a checkpoint"),
        (&["verify"], (".env", b"\nKATAI_FMT='v3"), "line 2"),
        (&["verify"], (".env", b"LAYA_MAX_OPTIONS=wide"), "LAYA_MAX_OPTIONS in .env"),
    ] {
        let output = katai(args, &[file]);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && output.stdout.is_empty() && message.contains(cause),
            "{cause}: {message}"
        );
    }
}
