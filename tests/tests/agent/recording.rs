//! What `Recorder` writes.

use std::fs;

use katai::{Recorder, Status};
use serde_json::Value;

use crate::*;

const MARKUP: &str = "<script>alert(1)</script>";

#[tokio::test]
async fn a_recording_holds_each_snapshot_and_its_choices_and_page_text_stays_text() {
    let site = site_with(&[("/", "<a href=/next>&lt;script>alert(1)&lt;/script></a>"), ("/next", "There")]).await;
    let folder = tempfile::tempdir().unwrap();
    let task = task("Follow the <b>link</b>");
    task.events.subscribe(Recorder::create(folder.path()).unwrap());
    run(&site, task, Script::weighing(&[&[click(MARKUP).at(0.75), DONE.at(0.25)], &[DONE]])).await;

    let journal = fs::read_to_string(folder.path().join("journal.jsonl")).unwrap();
    let lines: Vec<Value> = journal.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let events: Vec<_> = lines.iter().map(|line| line["event"].as_str().unwrap()).collect();
    let step = ["screenshot", "decided", "proposed"];
    assert_eq!(events, [&["started"][..], &step, &["acted"], &step, &["finished"]].concat());
    assert!(lines.iter().all(|line| line["version"] == 1));
    assert_eq!(lines[2]["choices"][1]["probability"], 0.25);
    let snapshot: Snapshot = serde_json::from_value(lines[2]["snapshot"].clone()).unwrap();
    assert_eq!(snapshot.elements[0].name, MARKUP);
    assert!(fs::read(folder.path().join(lines[5]["file"].as_str().unwrap())).unwrap().starts_with(b"\xff\xd8"));

    let report = fs::read_to_string(folder.path().join("report.html")).unwrap();
    assert!(report.contains("&lt;script&gt;alert(1)") && !report.contains("<script") && !report.contains("<b>"));
    assert_eq!(report.matches("data:image/jpeg").count(), 2);
}

#[test]
fn an_earlier_recording_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let reports = [(); 3].map(|()| Recorder::create(folder.path()).unwrap().report_path());
    assert_eq!(reports, ["report.html", "2/report.html", "3/report.html"].map(|file| folder.path().join(file)));
    fs::remove_file(folder.path().join("journal.jsonl")).unwrap();
    assert_eq!(Recorder::create(folder.path()).unwrap().report_path(), folder.path().join("4/report.html"));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_is_an_error() {
    let site = site_with(&[("/", "<a href=/next>Next</a>"), ("/next", "There")]).await;
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink("/dev/full", folder.path().join("step-001.jpg")).unwrap();
    let task = task("Go on");
    task.events.subscribe(Recorder::create(folder.path()).unwrap());
    let report = run(&site, task, Script::of(&[click("Next"), DONE])).await;
    assert_ended(&report, Status::Error, "No space left");
    assert_eq!(report.steps.len(), 1);
}
