//! A batch that is killed half way, and held to what its site received.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use crate::Site;
use crate::command::{Katai, PATIENCE, Running, within};

/// A workflow that sends `message` through the contact form at `start`.
pub fn contact_workflow(start: &str) -> Value {
    json!({
        "katai_workflow": 1, "name": "write", "description": "Send the shop a message", "start": start,
        "parameters": {"message": {"type": "text", "description": "What to say"}},
        "steps": [
            {"do": "type", "target": {"role": "textbox", "name": "Message"}, "value": "${message}"},
            {"do": "click", "target": {"role": "button", "name": "Send message"}, "sends": true},
        ],
        "check": {"shows": ["Thank you"]},
    })
}

/// Puts a workflow in the store under `home`, which is a `KATAI_HOME`.
pub fn store(home: &Path, workflow: &Value) {
    let folder = home.join("workflows");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(format!("{}.json", workflow["name"].as_str().unwrap())), workflow.to_string()).unwrap();
}

pub fn lines(path: &Path) -> Vec<Value> {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[derive(Debug)]
pub struct Ledger {
    pub done: usize,
    /// Rows that were under way at the kill, and how many of those the site had received.
    pub interrupted: (usize, usize),
}

/// Runs the contact workflow over `rows` rows, with a SIGKILL once the site has half of them, and then again. Fails
/// unless each row reached the site once, or is reported and reached it at most once. `watch` is called with the
/// process and the number of rows received, as that grows.
pub fn kill_and_resume(
    site: &Site,
    start: &str,
    rows: usize,
    parallel: usize,
    mut watch: impl FnMut(&Running, usize),
) -> Ledger {
    let folder = tempfile::tempdir().unwrap();
    let (tasks, results) = (folder.path().join("tasks.csv"), folder.path().join("results.jsonl"));
    store(folder.path(), &contact_workflow(start));
    let text: String = (1..=rows).map(|row| format!("note-{row}\n")).collect();
    std::fs::write(&tasks, format!("message\n{text}")).unwrap();
    let batch = || {
        let (tasks, out, parallel) = (tasks.to_str().unwrap(), results.to_str().unwrap(), parallel.to_string());
        let args = ["batch", tasks, "--flow", "write", "--yes", "--headless", "--out", out, "--parallel", &parallel];
        Katai::new(&args).env("KATAI_HOME", folder.path()).start()
    };
    let mut follow = |run: &Running, until: usize| {
        let mut received = site.writes().len();
        while received < until {
            let grew = within(PATIENCE, || {
                std::thread::sleep(Duration::from_millis(20));
                site.writes().len() > received
            });
            assert!(grew, "stuck at {received} rows:\n{}", run.read("stderr"));
            received = site.writes().len();
            watch(run, received);
        }
    };

    let first = batch();
    follow(&first, rows / 2);
    first.signal(libc::SIGKILL);
    first.finish();
    let written = lines(&results).len();
    assert!(written + parallel >= rows / 2 && written < rows, "{written} results were written as they came");
    let second = batch();
    follow(&second, rows - parallel);
    let second = second.finish();

    let mut received = HashMap::<String, usize>::new();
    site.writes().into_iter().for_each(|request| *received.entry(request.body).or_default() += 1);
    let (results, mut ledger) = (lines(&results), Ledger { done: 0, interrupted: (0, 0) });
    assert_eq!(results.len(), rows, "{}", second.stderr);
    for (result, row) in results.iter().zip(1..) {
        assert_eq!((&result["row"], &result["input"]["message"]), (&json!(row), &json!(format!("note-{row}"))));
        match (result["status"].as_str().unwrap(), received.remove(&format!("message=note-{row}")).unwrap_or(0)) {
            ("done", 1) => ledger.done += 1,
            ("interrupted", times @ 0..=1) => {
                ledger.interrupted = (ledger.interrupted.0 + 1, ledger.interrupted.1 + times)
            }
            (_, times) => panic!("the site received this {times} times: {result}"),
        }
    }
    assert!(received.is_empty() && ledger.interrupted.0 <= parallel, "{ledger:?} {received:?}");
    assert_eq!(second.status.code(), Some((ledger.interrupted.0 > 0).into()), "{}", second.stdout);
    ledger
}
