//! An action returns once what it started has finished, and not later.

use katai_browser::{Browser, Chrome, Pending, Session, Tab};
use katai_core::Operation;
use katai_tests::{Page, Site, launch};

const DELAYED_WORK: &str = r##"<p id=o></p><div id=m style="opacity:0;position:absolute;right:0;transition:opacity .3s .3s"><a href=/x>Faded in</a></div>
    <button onclick="setTimeout(() => o.textContent = 'timer done', 800)">Timer</button>
    <button onclick="fetch('/a?delay=800').then(() => fetch('/b?delay=100')).then(() => o.textContent = 'fetch done')">Fetch</button>
    <button onclick="let n = 0; (function next() { o.textContent = `result ${++n}`; if (n < 30) setTimeout(next, 5) })()">Trickle</button>
    <button onclick="requestIdleCallback(() => setTimeout(() => o.textContent = 'idle done', 100))">Idle</button>
    <button onclick="m.style.opacity = 1">Fade</button>
    <input aria-label=City onkeyup="clearTimeout(this.t); this.t = setTimeout(() => o.textContent = 'suggests ' + this.value, 400)">"##;

async fn waits_for_delayed_work(page: &mut Page) {
    for (name, result) in [
        ("Timer", "timer done"),
        ("Fetch", "fetch done"),
        ("Trickle", "result 30"),
        ("Idle", "idle done"),
        ("Fade", "Faded in"),
    ] {
        let effect = page.click(name).await;
        assert!(
            effect.diff.text_added.contains(&result.into()) && effect.pending.is_empty(),
            "{name}: {:?}",
            effect.diff
        );
    }
    page.fill("City", "Lyon").await;
    page.shows("suggests Lyon");
}

#[tokio::test]
async fn timers_requests_and_animations_that_an_action_starts_are_waited_for() {
    let mut page = Page::of(DELAYED_WORK).await;
    waits_for_delayed_work(&mut page).await;
    page.close().await;
}

#[tokio::test]
async fn a_page_loaded_before_attaching_settles_too_and_is_left_open() {
    let site = Site::start().await;
    let chrome = Chrome::launch(&launch()).await.unwrap();
    let current = Browser::Attach { url: chrome.http_url(), tab: Tab::Current };
    let mut earlier = Session::open(&current, Page::trusting()).await.unwrap();
    // With no session attached, the page refreshes to one that has never had Katai's hook.
    site.page("/work", DELAYED_WORK);
    earlier.navigate(&site.page("/", "<meta http-equiv=refresh content='2;/work'>Soon")).await.unwrap();
    earlier.close().await;
    while !site.was_asked_for("/work") {
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    }
    let mut session = Session::open(&current, Page::trusting()).await.unwrap();
    let mut page = Page { snapshot: session.observe().await.unwrap(), session, site };
    waits_for_delayed_work(&mut page).await;
    page.close().await;
    let snapshot = Session::open(&current, Page::trusting()).await.unwrap().observe().await.unwrap();
    assert!(snapshot.text.contains("suggests Lyon"));
}

#[tokio::test]
async fn polling_and_open_connections_are_not_waited_for() {
    let mut page = Page::of(
        r##"<button onclick="this.textContent = 'Pressed'">Press</button><p id=o></p><script>
        setInterval(() => o.textContent = Date.now(), 200);
        (function poll() { fetch('/poll?t=' + Date.now()).then(() => setTimeout(poll, 150)) })();
        (function draw() { requestAnimationFrame(draw) })();
        new EventSource('/events?delay=600000'); fetch('/long?delay=600000');</script>"##,
    )
    .await;
    let effect = page.click("Press").await;
    assert_eq!((effect.pending, effect.snapshot.busy), (vec![], false));
    page.shows("Pressed");
    page.close().await;
}

#[tokio::test]
async fn a_time_out_names_what_is_pending_and_wait_sees_it_through() {
    let mut page =
        Page::of(r##"<button onclick="fetch('/slow?delay=6000').then(() => this.textContent = 'Here')">Get</button>"##)
            .await;
    let effect = page.click("Get").await;
    assert_eq!(effect.pending, [Pending::Request { url: page.site.url("/slow?delay=6000") }]);
    assert!(effect.snapshot.busy && !page.does(Operation::Wait).await.snapshot.busy);
    page.shows("Here");
    page.close().await;
}

#[tokio::test]
async fn a_toast_is_reported_whether_it_stays_or_goes() {
    let mut page = Page::of(
        r##"<div role=status id=s onclick="s.textContent = ''"></div><button onclick="toast('Copied', 1000)">Brief</button><button onclick="toast('Saved', 4000)">Lasting</button>
        <script>function toast(text, ms) { s.textContent = text; setTimeout(() => s.textContent = '', ms) }</script>"##,
    )
    .await;
    assert_eq!(page.click("Brief").await.diff.notices[0].text, "Copied");
    assert_eq!(page.click("Lasting").await.diff.notices[0].text, "Saved");
    page.shows("Saved");
    page.close().await;
}

#[tokio::test]
async fn a_failing_page_after_a_form_is_fetched_once_more_and_the_form_is_not() {
    for (action, fetches) in [("/save?redirect=/saved%3Fstatus=503", 2), ("/save?status=503", 0)] {
        let mut page = Page::of(&format!("<form method=post action={action}><button>Save</button></form>")).await;
        assert_eq!(page.click("Save").await.snapshot.status, Some(503));
        let views = page.site.received().into_iter().filter(|it| it.path.starts_with("/saved")).count();
        assert_eq!((views, page.site.writes().len()), (fetches, 1), "{action}");
        page.close().await;
    }
}

#[tokio::test]
async fn a_worker_that_was_started_leaves_nothing_pending() {
    let mut page =
        Page::of(r##"<button onclick="new Worker('/worker.js'); this.textContent = 'Started'">Start</button>"##).await;
    page.site.page_with_header("/worker.js", "onmessage = () => {}", "content-type", "text/javascript");
    let effect = page.click("Start").await;
    assert_eq!((effect.pending, effect.snapshot.busy), (vec![], false));
    page.close().await;
}
