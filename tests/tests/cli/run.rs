//! What `katai run` prints, and how it exits.

use katai_tests::command::{Katai, PATIENCE, within};
use katai_tests::fixtures::{contact_form, posts, site_with};
use serde_json::Value;

use crate::{OPEN_DELIVERY, SEND_HELLO, shop};

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn the_demo_goal_is_met_and_reported_as_one_json_object() {
    let goal = "Search for 'linen apron', open it and add it to the basket";
    let run = Katai::run(&shop(), goal, &["--expect-text", "Added to your basket: 1 × Linen apron"]).finish();
    run.ended("done", 0);
    let report = run.json();
    assert_eq!(keys(&report), ["ok", "status", "url", "title", "steps", "elapsed_ms"]);
    assert_eq!(keys(&report["steps"][0]), ["operation", "target", "text", "confidence", "latency_ms"]);
    assert_eq!(
        (&report["steps"][0]["operation"], &report["steps"][0]["text"]),
        (&"TYPE_TEXT".into(), &"linen apron".into())
    );
    assert_eq!(report["title"], "Linen apron · Larder Lane");
}

#[test]
fn a_pipe_gets_plain_text_with_progress_apart_from_the_result() {
    let run = Katai::new(&["run", &shop(), OPEN_DELIVERY]).finish();
    assert!(run.status.success() && run.stdout.starts_with("✓ done  1 step in"), "{}", run.stdout);
    assert!(run.stderr.contains("├─ Target     Delivery (link)") && run.stderr.contains('█'), "{}", run.stderr);
    assert!(!run.stdout.contains('\x1b') && !run.stderr.contains('\x1b'));
}

#[test]
fn a_terminal_gets_colour_unless_it_says_no_color() {
    for (no_color, coloured) in [(None, true), (Some("1"), false)] {
        let katai = Katai::run("missing.html", OPEN_DELIVERY, &[]);
        let (running, terminal) =
            no_color.into_iter().fold(katai, |katai, value| katai.env("NO_COLOR", value)).start_in_terminal();
        terminal.await_text("missing.html");
        running.finish().ended("error", 2);
        assert_eq!(terminal.shown().contains('\x1b'), coloured);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_page_cannot_write_control_codes_to_the_terminal() {
    let page = r"<a href=/next></a><script>document.title = document.links[0].textContent = 'Delivery \x1b[2J\x9b\u202e'</script>";
    let site = site_with(&[("/", page), ("/next", page)]).await;
    let run = Katai::new(&["run", &site.url("/"), OPEN_DELIVERY, "--max-steps", "1"]).finish();
    let printed = run.stdout + &run.stderr;
    assert!(printed.contains("[2J") && !printed.contains(['\x1b', '\u{9b}', '\u{202e}']), "{printed:?}");
}

#[test]
fn an_unmet_expectation_or_budget_exits_1() {
    let run = Katai::run(&shop(), OPEN_DELIVERY, &["--expect-url", "/nowhere"]).finish();
    assert_eq!((run.json()["ok"].as_bool(), run.status.code()), (Some(false), Some(1)), "{}", run.stdout);
    let run = Katai::run(&shop(), "Search for 'mug' and open it", &[])
        .file(".env", "\u{feff}export MAX_STEPS='1'\r\n")
        .finish();
    run.ended("max_steps", 1);
}

#[test]
fn parallel_runs_do_not_collide() {
    let pages = ["Cookware", "Tableware", "Textiles"];
    let shared = tempfile::tempdir().unwrap();
    let start = |page| Katai::run(&shop(), &format!("Open the {page} page"), &[]).env("TMPDIR", shared.path()).start();
    let runs = pages.map(start);
    for (page, running) in pages.into_iter().zip(runs) {
        let run = running.finish();
        run.ended("done", 0);
        assert!(run.json()["url"].as_str().unwrap().ends_with(page));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn runs_attach_to_katai_chrome_and_leave_it_running() {
    let site = site_with(&[("/", &contact_form("/send"))]).await;
    let chrome = Katai::new(&["chrome", "--headless", "--port", "0"]).start();
    assert!(within(PATIENCE, || chrome.read("stdout").ends_with('\n')), "{}", chrome.read("stderr"));
    let cdp_url = chrome.read("stdout").trim().to_owned();

    Katai::run(&site.url("/"), SEND_HELLO, &["--yes", "--cdp-url", &cdp_url]).finish().ended("done", 0);
    assert_eq!(posts(&site), ["message=Hello"]);
    let current = Katai::run("-", OPEN_DELIVERY, &["--expect-text", "Delivery"]).env("BU_CDP_URL", &cdp_url).finish();
    assert_eq!((current.json()["url"].as_str(), current.status.code()), (Some("about:blank"), Some(1)));

    chrome.signal(libc::SIGINT);
    assert!(chrome.finish().status.success());
}

#[test]
fn a_goal_too_long_for_the_model_is_bad_input() {
    assert!(Katai::run(&shop(), &"go on ".repeat(500), &[]).finish().ended("error", 2).contains("split the goal"));
}
