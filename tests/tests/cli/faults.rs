//! Each fault ends in bounded time with a true status. `finish` checks that no Chrome is left.

use katai_tests::Site;
use katai_tests::command::{Katai, PATIENCE, Running, signal, within};
use katai_tests::fixtures::{HANGING, contact_form, dead_host, site_with};

use crate::{OPEN_DELIVERY, SEND_HELLO, shop};

/// A run whose form has gone to a site that does not answer.
async fn stuck_sending(options: &[&str]) -> (Running, Site) {
    let site = site_with(&[("/", &contact_form(HANGING))]).await;
    let running = Katai::run(&site.url("/"), SEND_HELLO, &[&["--yes"], options].concat()).start();
    assert!(within(PATIENCE, || site.was_asked_for(HANGING)), "{}", running.read("stderr"));
    (running, site)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_signal_during_a_step_is_reported_with_that_step() {
    let (running, _site) = stuck_sending(&["--record", "run"]).await;
    running.signal(libc::SIGTERM);
    let run = running.finish();
    assert!(run.ended("error", 4).starts_with("interrupted by SIGTERM, during"), "{}", run.stdout);
    assert_eq!(run.json()["steps"][0]["text"], "Hello");
    assert!(run.read("run/journal.jsonl").lines().last().unwrap().contains("SIGTERM"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_signal_while_the_first_page_loads_is_reported() {
    let site = Site::start().await;
    let running = Katai::run(&site.url(HANGING), OPEN_DELIVERY, &[]).start();
    assert!(within(PATIENCE, || site.was_asked_for(HANGING)));
    running.signal(libc::SIGINT);
    assert_eq!(running.finish().ended("error", 4), "interrupted by SIGINT");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_killed_run_leaves_its_journal_and_no_chrome() {
    let (running, _site) = stuck_sending(&["--record", "run"]).await;
    assert!(!running.chrome_processes().is_empty());
    running.signal(libc::SIGKILL);
    let run = running.finish();
    assert!(run.stdout.is_empty() && run.read("run/journal.jsonl").contains("\"acted\""));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_killed_chrome_is_an_error() {
    let (running, _site) = stuck_sending(&[]).await;
    running.chrome_processes().into_iter().for_each(|(pid, _)| signal(pid, libc::SIGKILL));
    assert!(running.finish().ended("error", 4).contains("crashed"));
}

#[test]
fn a_dead_site_a_dead_browser_and_a_missing_chrome_are_errors() {
    let (_socket, dead) = dead_host();
    assert!(Katai::run(&dead, OPEN_DELIVERY, &[]).finish().ended("error", 4).contains("could not open"));
    let unreachable = Katai::run("-", OPEN_DELIVERY, &["--cdp-url", &dead]).finish();
    assert!(unreachable.ended("error", 4).contains("could not reach a browser"));
    let missing = Katai::run(&shop(), OPEN_DELIVERY, &[]).env("KATAI_CHROME", "./no-chrome").finish();
    assert!(missing.ended("error", 4).contains("no-chrome"));
}

#[test]
fn a_recording_that_cannot_be_written_stops_the_run_before_it_starts() {
    let run = Katai::run(&shop(), OPEN_DELIVERY, &["--record", "taken/run"]).file("taken", "").finish();
    assert!(run.ended("error", 4).contains("could not write taken/run"));
}
