//! `cargo xtask bench run`: the built-in model's load and decision times, and a cold `katai run`, on the example site.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Instant;

use katai::{Engine, EngineOptions};
use serde_json::Value;

const ROUNDS: usize = 9;
const GOAL: &str = "Search for 'linen apron', open it and add it to the basket";

fn main() {
    let since = |started: Instant| started.elapsed().as_secs_f64() * 1e3;
    let [mut loads, mut decisions, mut first_actions, mut wholes] = [const { Vec::new() }; 4];
    let binary = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("katai");
    for _ in 0..ROUNDS {
        let started = Instant::now();
        let engine = Engine::load(&EngineOptions::default()).unwrap();
        loads.push(since(started));
        drop(engine);

        let started = Instant::now();
        let mut run = Command::new(&binary);
        run.args(["run", "examples/site", GOAL, "--json", "--headless", "--checkpoint", "builtin"]);
        let mut run = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let progress = BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap);
        let results: Vec<_> = progress.filter(|line| line.contains("└─")).map(|_| since(started)).collect();
        let report: Value = serde_json::from_slice(&run.wait_with_output().unwrap().stdout).unwrap();
        wholes.push(since(started));
        assert_eq!(report["ok"], true, "{report}");
        first_actions.push(results[0]);
        decisions.extend(report["steps"].as_array().unwrap().iter().map(|step| step["latency_ms"].as_f64().unwrap()));
    }
    println!("{:<44} {:>8} {:>8} {:>8}", format!("Milliseconds, over {ROUNDS} rounds"), "median", "least", "most");
    for (name, mut times) in [
        ("Loading the built-in model", loads),
        ("One decision", decisions),
        ("Cold start to the first action, settled", first_actions),
        ("The whole demo goal, to exit", wholes),
    ] {
        times.sort_by(f64::total_cmp);
        println!("{name:<44} {:>8.1} {:>8.1} {:>8.1}", times[times.len() / 2], times[0], times[times.len() - 1]);
    }
}
