//! `cargo xtask bench run`: the built-in model's load and decision times, and a cold `katai run` on the example site,
//! in turns with a bare Chromium that only loads it. The page itself notes its load and its first input.

#[cfg(not(unix))]
fn main() {}

#[cfg(unix)]
#[tokio::main]
async fn main() {
    use std::os::unix::fs::PermissionsExt;
    use std::time::{Instant, SystemTime, UNIX_EPOCH};

    use katai::browser::{Chrome, Launch, find_chrome};
    use katai::{Engine, EngineOptions};
    use katai_tests::command::{Katai, example};
    use katai_tests::{Site, Timings};

    const ROUNDS: usize = 9;
    const GOAL: &str = "Search for 'linen apron', open it and add it to the basket";
    const NOTE: &str = "<script>['load', 'pointerdown'].forEach((type) =>
        addEventListener(type, () => new Image().src = `/noted/${type}/${Date.now()}`, {capture: true, once: true}))</script>";

    let (shop, folder) = (Site::serving("../examples/site").await, tempfile::tempdir().unwrap());
    let url = shop.page("/", &(std::fs::read_to_string(example("site/index.html")).unwrap() + NOTE));
    // Both get the same switches by way of the same script. With no run to drive it, Chromium is given the address.
    let [driven, bare] = [("driven", "about:blank"), ("bare", &url)].map(|(name, start)| {
        let script = format!("#!/bin/bash\nexec {:?} \"${{@:1:$#-1}}\" {start}\n", find_chrome().unwrap());
        let path = folder.path().join(name);
        std::fs::write(&path, script).unwrap();
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o700)).unwrap();
        path
    });
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64() * 1e3;
    let first = async |event: &str, since: f64| {
        let prefix = format!("/noted/{event}/");
        let noted = async || {
            let times = shop.received().into_iter().filter_map(|it| it.path.strip_prefix(&prefix)?.parse().ok());
            times.into_iter().find(|&time: &f64| time > since)
        };
        katai_tests::devtools::eventually(noted).await.expect("the page notes it") - since
    };
    // Chromium keeps its list of fonts there, and both must find it.
    let home = std::env::home_dir().unwrap();
    let mut timings = Timings::default();
    for _ in 0..ROUNDS {
        let started = Instant::now();
        let engine = Engine::load(&EngineOptions::default()).unwrap();
        timings.note_since("Loading the built-in model", started);
        drop(engine);

        let started = now();
        let launch = Launch { executable: Some(bare.clone()), headless: true, ..Launch::default() };
        let chrome = Chrome::launch(&launch).await.unwrap();
        let loaded = first("load", started).await;
        drop(chrome);
        timings.note("Bare Chromium, cold, to the page's load", loaded);

        let started = now();
        let run = Katai::run(&url, GOAL, &["--headless"]).env("KATAI_CHROME", &driven).env("HOME", &home).finish();
        run.ended("done", 0);
        let acted = first("pointerdown", started).await;
        timings.note("`katai run`, cold, to the page's load", first("load", started).await);
        timings.note("`katai run`, cold, to its first input", acted);
        timings.note("That, less bare Chromium's time in the same round", acted - loaded);
        timings.note("The whole goal", run.json()["elapsed_ms"].as_f64().unwrap());
        for step in run.json()["steps"].as_array().unwrap() {
            timings.note("One decision", step["latency_ms"].as_f64().unwrap());
        }
    }
    timings.print();
}
