//! `cargo xtask bench extension`: from Run to the first input, and the time of a step beside that of `katai run`, on a
//! site of one document and on one that loads a long page at each step. The page itself notes when each input comes.

#[cfg(not(unix))]
fn main() {}

#[cfg(unix)]
#[tokio::main]
async fn main() {
    use katai_tests::command::{Katai, signal};
    use katai_tests::devtools::DevTools;
    use katai_tests::panel::Desk;
    use katai_tests::{Site, Timings};
    use serde_json::json;

    const ROUNDS: usize = 7;
    const GOAL: &str = "Search for 'linen apron', open it and add it to the basket";
    const NOTE: &str = "['pointerdown', 'keydown', 'beforeinput'].forEach(type => addEventListener(type, () => {
        sessionStorage.last = performance.timeOrigin + performance.now();
        sessionStorage.first ??= sessionStorage.last;
    }, true))";

    let (desk, shop) = (Desk::start().await, Site::serving("../examples/site").await);
    let panel = &desk.panel;
    desk.tab.send("Page.enable", json!({})).await;
    desk.tab.send("Page.addScriptToEvaluateOnNewDocument", json!({"source": NOTE})).await;
    panel.page.evaluate(NOTE).await;
    let fresh_page = async |url: &str| {
        desk.visit("about:blank").await;
        desk.tab.send("Storage.clearDataForOrigin", json!({"origin": shop.url(""), "storageTypes": "all"})).await;
        desk.visit(url).await;
        desk.tab.evaluate("sessionStorage.clear()").await;
    };
    let number = async |page: &DevTools, expression: &str| page.evaluate(expression).await.as_f64().expect(expression);
    let step_time =
        async |steps: f64| number(&desk.tab, "sessionStorage.last - sessionStorage.first").await / (steps - 1.0);
    let mut timings = Timings::default();
    for (site, url, is_cold) in
        [("one document", shop.url("/index.html"), true), ("long pages", catalogue(&shop), false)]
    {
        for _ in 0..ROUNDS {
            fresh_page(&url).await;
            panel.set_goal(GOAL).await;
            if is_cold {
                signal(desk.host().expect("the host runs"), libc::SIGKILL);
                panel.shown("[data-trouble=host_ended]").await;
            }
            panel.page.evaluate("sessionStorage.clear()").await;
            panel.press("Run").await;
            panel.shown("[data-status=done]").await;
            if is_cold {
                let pressed = number(&panel.page, "+sessionStorage.first").await;
                let acted = number(&desk.tab, "+sessionStorage.first").await;
                timings.note("Run to the first input, host cold", acted - pressed);
            }
            let steps = number(&panel.page, "document.querySelectorAll('[data-step]').length").await;
            timings.note(&format!("A step through the extension, {site}"), step_time(steps).await);
            desk.released().await;

            fresh_page(&url).await;
            let run = Katai::run("-", GOAL, &["--cdp-url", &desk.chrome.http_url()]).finish();
            run.ended("done", 0);
            let steps = run.json()["steps"].as_array().unwrap().len() as f64;
            timings.note(&format!("A step of `katai run`, {site}"), step_time(steps).await);
        }
    }
    timings.print();
}

/// Serves a shop whose pages each have 300 links, and returns its address.
#[cfg(unix)]
fn catalogue(site: &katai_tests::Site) -> String {
    let shelves: String = (1..=300).map(|shelf| format!("<li><a href=/shelf/{shelf}>Shelf {shelf}</a>")).collect();
    let page = |path, title, body| {
        let search = "<form role=search action=/found><input type=search name=q aria-label=Search></form>";
        site.page(
            path,
            &format!("<title>{title}</title>{search}<main><h1>{title}</h1>{body}</main><nav>{shelves}</nav>"),
        )
    };
    page("/found", "Search results", "<p><a href=/apron>Linen apron</a><p><a href=/cloth>Cotton cloth</a>");
    let adding =
        "<button onclick=\"said.textContent = 'Added to your basket'\">Add to basket</button><p id=said role=status>";
    page("/apron", "Linen apron", adding);
    page("/catalogue", "Catalogue", "")
}
