//! `cargo xtask bench extension`: from Run to the first input, and the time of a step beside that of `katai run`.
//! The page itself notes when each input reaches it.

#[cfg(not(unix))]
fn main() {}

#[cfg(unix)]
#[tokio::main]
async fn main() {
    use katai_tests::Site;
    use katai_tests::command::{Katai, signal};
    use katai_tests::panel::Desk;
    use serde_json::{Value, json};

    const ROUNDS: usize = 9;
    const GOAL: &str = "Search for 'linen apron', open it and add it to the basket";
    const NOTE: &str = "void (window.inputs = [], ['pointerdown', 'keydown', 'beforeinput'].forEach(type =>
        addEventListener(type, () => inputs.push(performance.timeOrigin + performance.now()), true)))";

    let (desk, shop) = (Desk::start().await, Site::serving("../examples/site").await);
    let panel = &desk.panel;
    let fresh_page = async || {
        desk.visit("about:blank").await;
        desk.tab.send("Storage.clearDataForOrigin", json!({"origin": shop.url(""), "storageTypes": "all"})).await;
        desk.visit(&shop.url("/index.html")).await;
        desk.tab.evaluate(NOTE).await;
    };
    let number = |value: Value| value.as_f64().expect("the page noted its inputs");
    let step_time = async |steps: f64| number(desk.tab.evaluate("inputs.at(-1) - inputs[0]").await) / (steps - 1.0);
    let [mut cold, mut warm, mut through_panel, mut direct] = [const { Vec::new() }; 4];
    for _ in 0..ROUNDS {
        for is_cold in [true, false] {
            fresh_page().await;
            panel.set_goal(GOAL).await;
            if is_cold {
                signal(desk.host().expect("the host runs"), libc::SIGKILL);
                panel.shown("[data-trouble=host_ended]").await;
            }
            panel.page.evaluate(NOTE).await;
            panel.press("Run").await;
            panel.shown("[data-status=done]").await;
            let first = number(desk.tab.evaluate("inputs[0]").await) - number(panel.page.evaluate("inputs[0]").await);
            if is_cold { &mut cold } else { &mut warm }.push(first);
            let steps = panel.page.evaluate("document.querySelectorAll('[data-step]').length").await;
            through_panel.push(step_time(number(steps)).await);
            desk.released().await;
        }
        fresh_page().await;
        let run = Katai::run("-", GOAL, &["--cdp-url", &desk.chrome.http_url()]).finish();
        run.ended("done", 0);
        direct.push(step_time(run.json()["steps"].as_array().unwrap().len() as f64).await);
    }
    println!("{:<44} {:>8} {:>8} {:>8}", format!("Milliseconds, over {ROUNDS} rounds"), "median", "least", "most");
    for (name, mut times) in [
        ("Run to the first input, host cold", cold),
        ("Run to the first input, host started", warm),
        ("A step through the extension", through_panel),
        ("A step of `katai run` in the same tab", direct),
    ] {
        times.sort_by(f64::total_cmp);
        println!("{name:<44} {:>8.1} {:>8.1} {:>8.1}", times[times.len() / 2], times[0], times[times.len() - 1]);
    }
}
