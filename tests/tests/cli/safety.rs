//! Approval and secrets.

use std::fs;

use katai_tests::Site;
use katai_tests::command::{Finished, Katai, PATIENCE, within};
use katai_tests::fixtures::{contact_form, posts, site_with};

use crate::{OPEN_DELIVERY, SEND_HELLO, shop};

const SIGN_IN: &str = "Sign in with the username 'ada' and the password {{password}}";
const PASSWORD: &str = "quince $42 jam";
const SIGNED_IN: &str = "user=ada&password=quince+%2442+jam";

/// A careless site: it shows the password in the title of the page that follows.
async fn login() -> Site {
    let form = "<title>Sign in</title><h1>Sign in</h1><form method=post action=/account>
        <label>Username <input name=user></label> <label>Password <input type=password name=password></label>
        <button>Sign in</button></form>";
    let account =
        format!("<title>Account {PASSWORD}</title><h1>Welcome, ada</h1><p>{PASSWORD}</p><a href=/>Sign out</a>");
    site_with(&[("/", form), ("/account", &account)]).await
}

#[track_caller]
fn assert_no_secret(run: &Finished) {
    let recorded =
        fs::read_dir(run.path().join("run")).into_iter().flatten().map(|file| fs::read(file.unwrap().path()).unwrap());
    for bytes in recorded.chain([run.stdout.clone().into(), run.stderr.clone().into()]) {
        assert!(!String::from_utf8_lossy(&bytes).contains("quince"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn with_no_terminal_nothing_is_sent_and_the_reason_shows_what_would_be() {
    let site = login().await;
    let run = Katai::run(&site.url("/"), SIGN_IN, &[]).env("KATAI_SECRET_PASSWORD", PASSWORD).stdin("y\n").finish();
    let reason = run.ended("needs_approval", 3);
    assert!(reason.contains("/account") && reason.contains("ada"), "{reason}");
    assert!(posts(&site).is_empty());
    assert_no_secret(&run);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_terminal_is_asked_and_only_yes_sends() {
    for (answer, status, code, sent) in [("", "blocked", 1, &[][..]), ("y", "done", 0, &["message=Hello"])] {
        let site = site_with(&[("/", &contact_form("/send"))]).await;
        let (running, terminal) = Katai::run(&site.url("/"), SEND_HELLO, &[]).start_in_terminal();
        terminal.await_text("Go ahead? [y/N]");
        assert!(terminal.shown().contains(": Hello") && posts(&site).is_empty());
        terminal.enter(answer);
        running.finish().ended(status, code);
        assert_eq!(posts(&site), sent);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn ctrl_c_at_the_question_sends_nothing() {
    let site = site_with(&[("/", &contact_form("/send"))]).await;
    let (running, terminal) = Katai::run(&site.url("/"), SEND_HELLO, &[]).start_in_terminal();
    terminal.await_text("Go ahead?");
    running.signal(libc::SIGINT);
    assert!(running.finish().ended("error", 4).contains("SIGINT"));
    assert!(posts(&site).is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_secret_from_any_source_is_typed_and_is_in_no_output_or_recording() {
    let sources: [fn(Katai) -> Katai; 3] = [
        |katai| katai.env("KATAI_SECRET_PASSWORD", PASSWORD),
        |katai| katai.file(".env", &format!("KATAI_SECRET_PASSWORD={PASSWORD}")),
        |katai| katai.stdin(&format!("{PASSWORD}\r\n")),
    ];
    for source in sources {
        let site = login().await;
        let run = source(Katai::run(&site.url("/"), SIGN_IN, &["--trust", "127.0.0.1", "--record", "run"])).finish();
        run.ended("done", 0);
        assert_eq!(posts(&site), [SIGNED_IN]);
        assert!(run.read("run/journal.jsonl").contains("Account {{password}}"));
        assert_no_secret(&run);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_terminal_is_asked_for_a_secret_without_showing_it() {
    let site = login().await;
    let (running, terminal) = Katai::run(&site.url("/"), SIGN_IN, &["--yes"]).start_in_terminal();
    terminal.await_text("Value of {{password}}");
    assert!(within(PATIENCE, || terminal.hides_typing()));
    terminal.enter(PASSWORD);
    running.finish().ended("done", 0);
    assert_eq!(posts(&site), [SIGNED_IN]);
    assert!(!terminal.shown().contains("quince"));
}

#[test]
fn an_env_file_cannot_name_the_executable() {
    let run = Katai::run(&shop(), OPEN_DELIVERY, &[]).file(".env", "KATAI_CHROME=./planted").finish();
    run.ended("done", 0);
    assert!(run.stderr.contains("KATAI_CHROME in .env is ignored"), "{}", run.stderr);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_env_file_cannot_send_the_environments_key_to_its_own_server() {
    let server = Site::start().await;
    let file = format!("TEXT_MODEL_BASE_URL={}", server.url("/v1"));
    let run =
        Katai::run(&shop(), "Search for 'mug'", &[]).env("TEXT_MODEL_API_KEY", "real").file(".env", &file).finish();
    assert!(run.ended("error", 2).contains("set both in one place"));
    assert!(server.received().is_empty());
}

#[test]
fn a_projects_env_file_cannot_send_an_agents_pages_elsewhere() {
    let run = Katai::new(&["mcp"]).file(".env", "TEXT_MODEL_BASE_URL=https://llm.invalid/v1").stdin("").finish();
    assert!(run.stderr.contains("is not on this machine, and is ignored"), "{}", run.stderr);
}
