//! `cargo xtask bench console`: the live view's frame rate, how soon a step shows, and scrolling a long table.

#[cfg(not(unix))]
fn main() {}

#[cfg(unix)]
#[tokio::main]
async fn main() {
    use katai_tests::Site;
    use katai_tests::console::{Console, Viewer};

    const STEPS: usize = 9;
    const ANIMATED: &str = "<style>@keyframes slide { to { margin-left: 800px } }</style>
        <button style='animation: slide 2s linear infinite'>Moving</button>";
    const COUNT_FRAMES: &str = "new Promise((done) => {
        let frames = 0;
        const context = $('canvas').getContext('2d'), draw = context.drawImage.bind(context);
        context.drawImage = (...image) => (frames++, draw(...image));
        setTimeout(() => done(frames / 4), 4000) })";
    /// The page puts the time of the click in its title, and both pages read one clock.
    const CLICKED: &str =
        "<button onclick='document.title = output.value = Date.now()'>Next</button><output id=output>";
    const NOTE_PAINTS: &str = "new MutationObserver(() => $$('[data-step]').forEach((step) => {
        requestAnimationFrame(() => step.painted ??= Date.now()) })).observe(document.body, {childList: true, subtree: true})";
    const DELAY: &str = "(step => step.painted && step.painted - $('[aria-label=\"Live view\"] bdi').textContent)($$('[data-step]').at(-1))";
    const SCROLL: &str = "(async () => {
        const table = $('[role=table]'), started = performance.now();
        for (let frame = 0; frame < 120; frame++) table.scrollTop += 300, await new Promise(requestAnimationFrame);
        return 120e3 / (performance.now() - started) })()";

    let site = Site::start().await;
    let console = Console::start(Console::command());
    let viewer = Viewer::open(&console.url).await;
    let open = async |path: &str, page: &str| {
        viewer.begin("Press Next", &site.page(path, page), "Predict only").await;
        viewer.rests("paused", 0).await;
        viewer.sees("canvas", "").await;
    };
    let measure = async |script| viewer.tab.evaluate(script).await.as_f64().expect("the script gives a number");

    open("/animated", ANIMATED).await;
    println!("Live view of an animated page: {:.0} frames a second", measure(COUNT_FRAMES).await);
    viewer.press("Stop").await;

    open("/clicked", CLICKED).await;
    viewer.tab.evaluate(NOTE_PAINTS).await;
    let mut delays = Vec::new();
    for steps in 1..=STEPS {
        viewer.overrule("Next", None).await;
        viewer.rests("paused", steps).await;
        delays.push(viewer.until(DELAY).await.as_i64().unwrap());
    }
    delays.sort();
    println!("From a click in the page to its step on screen, settling included: {} ms (median)", delays[STEPS / 2]);
    viewer.fill("[type=search]", " ").await;
    viewer.press("Stop").await;

    open("/long", &(1..=5000).map(|number| format!("<a href=/{number}>Item {number}</a><br>")).collect::<String>())
        .await;
    viewer.sees("p", "5,000 elements").await;
    println!("Scrolling a table of 5,000 candidates: {:.0} frames a second", measure(SCROLL).await);
    viewer.close().await;
    console.stop();
}
