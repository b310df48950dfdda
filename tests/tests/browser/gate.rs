//! Nothing with consequences leaves without approval.

use std::sync::Arc;

use katai_browser::{Browser, Chrome, Obstacle, Options, Policy, Proposal, Refusal, Risk, Session, Tab};
use katai_core::{Action, Operation};
use katai_tests::fixtures::posts;
use katai_tests::{Page, Site, approver, launch};

const FORM: &str = r##"<form method=post action=/join><label>Name <input name=n></label>
    <label>Password <input type=password name=p></label><button>Join</button></form>"##;
/// Nothing about these controls says that they send.
const SLY: &str = r##"<form method=post action=/plan><select name=plan aria-label=Plan onchange=this.form.submit()><option>Free<option>Gold</select></form>
    <input aria-label=Note id=n><p id=o></p>
    <div onclick="fetch('/note', { method: 'POST', body: n.value }).then(() => o.textContent = 'kept')">Onward</div>
    <div onclick="fetch('/item/4', { method: 'DELETE' })">Tidy</div>
    <div onclick="if (confirm('Really drop it?')) fetch('/drop', { method: 'DELETE' })">Other</div>"##;

fn asking(answer: bool) -> (Options, Arc<std::sync::Mutex<Vec<katai_browser::Approval>>>) {
    let (approver, asked) = approver(answer);
    (Options { approver, ..Options::default() }, asked)
}

fn under(policy: Policy) -> Options {
    Options { policy, ..Options::default() }
}

#[tokio::test]
async fn with_nobody_to_ask_a_submission_stops_and_says_what_would_go_where() {
    let mut page = Page::with(Options::default(), FORM).await;
    page.fill("Name", "Ada").await;
    page.fill("Password", "plain words").await;
    let Obstacle::NeedsApproval(approval) = page.try_click("Join").await.unwrap_err() else { panic!("it did not ask") };
    assert_eq!((approval.risk, &approval.destination), (Risk::Submit, &page.site.url("/join")));
    assert_eq!(approval.fields, [("Name".into(), "Ada".into()), ("Password".into(), "••••••••".into())]);
    assert_eq!(page.try_on(Operation::PressEnter, "Name", None).await.unwrap_err(), Obstacle::NeedsApproval(approval));
    assert_eq!(page.site.writes(), []);
    page.close().await;
}

#[tokio::test]
async fn a_declined_submission_never_goes() {
    let (options, _) = asking(false);
    let mut page =
        Page::with(options, &format!("<button>Pay now</button>{FORM}{SLY}<input type=file aria-label=Scan>")).await;
    page.fill("Note", "private words").await;
    let attempts = [
        (Operation::Click, "Join", None, Risk::Submit),
        (Operation::Click, "Pay now", None, Risk::Click),
        (Operation::TypeText, "Scan", Some("Cargo.toml"), Risk::Upload),
        (Operation::Select, "Plan", Some("Gold"), Risk::Request),
        (Operation::Click, "Onward", None, Risk::Request),
        (Operation::Click, "Tidy", None, Risk::Request),
        (Operation::Click, "Other", None, Risk::Confirm),
    ];
    for (operation, name, text, risk) in attempts {
        let obstacle = page.try_on(operation, name, text).await.unwrap_err();
        assert!(matches!(&obstacle, Obstacle::Declined(approval) if approval.risk == risk), "{name}: {obstacle:?}");
    }
    let Page { session, site, .. } = page;
    session.close().await;
    assert_eq!(site.writes(), []);
}

#[tokio::test]
async fn an_approval_releases_one_thing_once() {
    let (options, asked) = asking(true);
    let mut page = Page::with(options, SLY).await;
    page.fill("Note", "private words").await;
    assert!(matches!(page.try_click("Onward").await, Err(Obstacle::Repeat(_))));
    page.click("Onward").await;
    page.shows("kept");
    assert!(matches!(page.try_click("Onward").await, Err(Obstacle::Repeat(_))));
    page.click("Other").await;
    page.on(Operation::Select, "Plan", Some("Gold")).await;
    page.shows("Received");
    let sent: Vec<_> =
        page.site.writes().into_iter().map(|write| format!("{} {} {}", write.method, write.path, write.body)).collect();
    assert_eq!(sent, ["POST /note private words", "DELETE /drop ", "POST /plan plan=Gold"]);
    assert_eq!(asked.lock().unwrap().len(), 4);
    assert_eq!(asked.lock().unwrap()[3].fields, [("plan".into(), "Gold".into())]);
    page.close().await;
}

#[tokio::test]
async fn an_approved_form_is_asked_about_once() {
    let (options, asked) = asking(true);
    let mut page = Page::with(options, FORM).await;
    page.fill("Name", "Ada").await;
    page.click("Join").await;
    assert_eq!((page.site.writes().len(), asked.lock().unwrap().len()), (1, 1));
    page.close().await;
}

#[tokio::test]
async fn searching_and_browsing_never_ask() {
    let html = r##"<form method=post action=/><input type=search name=q aria-label=Search
        oninput="fetch('/suggest', { method: 'POST', body: this.value })"></form>
        <a href="/?page=2" onclick="navigator.sendBeacon('/count', 'next')">Next</a> <a href=/docs/remove.html>remove</a>"##;
    let mut page = Page::with(Options::default(), html).await;
    page.fill("Search", "kettles").await;
    page.does(Operation::PressEnter).await;
    assert!(page.site.writes().iter().any(|write| write.body == "q=kettles"));
    page.click("Next").await;
    page.click("remove").await;
    page.close().await;
}

#[tokio::test]
async fn losing_the_debugger_while_the_user_is_asked_sends_nothing() {
    let chrome = Chrome::launch(&launch()).await.unwrap();
    let browser = Browser::Attach { url: chrome.http_url(), tab: Tab::Current };
    let site = Site::start().await;
    let (asked, mut is_asking) = tokio::sync::mpsc::unbounded_channel();
    let never_answers: katai_browser::Approver = Arc::new(move |_| {
        asked.send(()).unwrap();
        Box::pin(std::future::pending())
    });
    let mut session =
        Session::open(&browser, Options { approver: Some(never_answers), ..Options::default() }).await.unwrap();
    let snapshot = session.navigate(&site.page("/", SLY)).await.unwrap();
    let tidy = snapshot.elements.iter().find(|element| element.name == "Tidy").unwrap().id;
    tokio::select! {
        outcome = session.act(Proposal::new(snapshot, Action::on(Operation::Click, tidy))) => panic!("{outcome:?}"),
        _ = is_asking.recv() => {}
    }
    drop(session);
    // By the time that a later request has arrived, a released one would have too.
    Session::open(&browser, Options::default()).await.unwrap().navigate(&site.url("/later?delay=300")).await.unwrap();
    assert_eq!(site.writes(), []);
}

#[tokio::test]
async fn a_strict_policy_holds_what_scripts_send_elsewhere_unless_the_host_is_trusted() {
    let html = r##"<button onclick="fetch('OTHER_SITE/track', { method: 'POST', mode: 'no-cors', body: 'x' })">Look</button>"##;
    let strict = Policy { strict: true, ..Policy::default() };
    let trusting = Policy { trusted_hosts: vec!["localhost".into()], ..strict.clone() };
    for (policy, goes) in [(Policy::default(), true), (strict, false), (trusting, true)] {
        let mut page = Page::with(under(policy), html).await;
        assert_eq!((page.try_click("Look").await.is_ok(), page.site.was_asked_for("/track")), (goes, goes));
        page.close().await;
    }
}

#[tokio::test]
async fn allowed_domains_hold_for_links_redirects_scripts_frames_and_pop_ups() {
    let html = r##"<a href=OTHER_SITE/out>Link</a> <a href="/hop?redirect=OTHER_SITE/out">Redirect</a>
        <button onclick="location = 'OTHER_SITE/out'">Script</button> <button onclick="window.open('OTHER_SITE/out')">Pop-up</button>
        <a href="/hop?redirect=OTHER_SITE/out" target=_blank rel=noopener>Tab</a><iframe src=OTHER_SITE/out></iframe>"##;
    let policy = Policy { approve_all: true, allowed_domains: vec!["example.test".into()], ..Policy::default() };
    let mut page = Page::with(under(policy), html).await;
    for name in ["Link", "Redirect", "Script", "Pop-up", "Tab"] {
        let refused = Obstacle::Refused { url: page.site.other_url("/out"), refusal: Refusal::Domain };
        assert_eq!(page.try_click(name).await.unwrap_err(), refused, "{name}");
        assert_eq!(page.snapshot.url, page.site.url("/"));
    }
    assert!(!page.site.was_asked_for("/out"));
    page.close().await;
}

#[tokio::test]
async fn a_web_page_cannot_lead_to_files_or_the_browsers_own_pages() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("private.html");
    std::fs::write(&file, "private").unwrap();
    let file = format!("file://{}", file.display());
    let html = format!(
        "<a href={file}>File</a> <a href=chrome://version>Version</a> <button onclick=\"location = '{file}'\">Script</button>"
    );
    let mut page = Page::of(&html).await;
    for name in ["File", "Version"] {
        assert!(
            matches!(page.try_click(name).await, Err(Obstacle::Refused { refusal: Refusal::Scheme, .. })),
            "{name}"
        );
    }
    assert_eq!(page.click("Script").await.diff.url, None);
    page.close().await;
}

fn is_stopped_request(outcome: Result<katai_browser::Effect, Obstacle>) -> bool {
    matches!(outcome, Err(Obstacle::NeedsApproval(approval)) if approval.risk == Risk::Request)
}

#[tokio::test]
async fn a_worker_runs_and_what_it_sends_meets_the_gate() {
    let html = r#"<div onclick="worker.postMessage(location.origin + '/item/4')">Tidy</div><p id=o></p><script>
        const source = "onmessage = ({data}) => fetch(data, {method: 'DELETE'}).then(() => 'sent', () => 'held').then(postMessage)";
        const worker = new Worker(URL.createObjectURL(new Blob([source])));
        worker.onmessage = ({data}) => o.textContent = data</script>"#;
    for (options, said, writes) in [(Page::trusting(), "sent", 1), (Options::default(), "held", 0)] {
        let mut page = Page::with(options, html).await;
        page.try_click("Tidy").await.ok();
        for _ in 0..10 {
            if !page.snapshot.text.contains(said) {
                page.attempt(Action::new(Operation::Wait)).await.ok();
            }
        }
        page.shows(said);
        assert_eq!(page.site.writes().len(), writes);
        page.close().await;
    }
}

#[tokio::test]
async fn a_scripted_form_does_not_pass_as_a_search() {
    let form = |action, button| {
        format!(
            "<form action='{action}' onsubmit=\"event.preventDefault(); fetch('/save', {{ method: 'POST', body: n.value }})\">
            <input id=n aria-label=Name><input aria-label=Address><button>{button}</button></form>"
        )
    };
    let panel = |title, method| {
        format!(
            "<div><h2>{title}</h2><input id=n aria-label=Name>
            <button onclick=\"fetch('/save', {{ method: '{method}', body: n.value }})\">Apply</button></div>"
        )
    };
    let deleting_search = form("/", "Search").replace("POST", "DELETE");
    for (html, button, risk) in [
        (form("#", "Submit"), "Submit", Risk::Submit),
        (form("javascript:void(0)", "Add"), "Add", Risk::Submit),
        (form("/people", "Add"), "Add", Risk::Request),
        (panel("Settings", "PUT"), "Apply", Risk::Submit),
        (panel("You", "POST"), "Apply", Risk::Request),
        (deleting_search, "Search", Risk::Request),
    ] {
        let mut page = Page::with(Options::default(), &html).await;
        page.fill("Name", "Ada").await;
        let obstacle = page.try_click(button).await.unwrap_err();
        assert!(matches!(&obstacle, Obstacle::NeedsApproval(asked) if asked.risk == risk), "{html}: {obstacle:?}");
        assert_eq!(page.site.writes(), []);
        page.close().await;
    }
}

#[tokio::test]
async fn scripted_searches_and_filters_never_ask() {
    let html = r##"<form action=# onsubmit="event.preventDefault(); fetch('/find', { method: 'POST', body: t.value })">
        <input id=t aria-label=Town><input aria-label=Guests><button>Search</button></form>
        <div><input id=p aria-label=Price><button onclick="fetch('/narrow', { method: 'POST', body: p.value })">Apply filters</button></div>
        <div><input id=y aria-label=Year><button onclick="fetch('/year?' + y.value)">Apply</button></div>"##;
    let mut page = Page::with(Options::default(), html).await;
    for (field, text, button) in
        [("Town", "Oslo", "Search"), ("Price", "250", "Apply filters"), ("Year", "1999", "Apply")]
    {
        page.fill(field, text).await;
        page.click(button).await;
    }
    assert_eq!(posts(&page.site), ["Oslo", "250"]);
    assert!(page.site.was_asked_for("/year?1999"));
    page.close().await;
}

#[tokio::test]
async fn typing_lets_only_the_fields_own_text_go_and_only_meanwhile() {
    let html = r##"<script>const post = (path, body) => fetch(path, { method: 'POST', body })</script>
        <input aria-label=Title onchange="post('/autosave', this.value)">
        <input aria-label=Tag role=combobox oninput="post('/suggest', this.value)" onkeydown="event.key == 'Enter' && post('/tag', this.value)">"##;
    let mut page = Page::with(Options::default(), html).await;
    page.fill("Tag", "urgent").await;
    assert!(is_stopped_request(page.try_on(Operation::PressEnter, "Tag", None).await));
    page.fill("Title", "private words").await;
    assert!(is_stopped_request(page.try_on(Operation::TypeText, "Tag", Some("later")).await));
    assert!(posts(&page.site).contains(&"urgent".into()));
    assert!(page.site.writes().iter().all(|write| write.path == "/suggest"));
    page.close().await;
}

#[tokio::test]
async fn picking_a_suggestion_for_a_journey_never_asks() {
    let html = r##"<script>const post = () => fetch('/places', { method: 'POST', body: a.value + '-' + b.value })</script>
        <input id=a aria-label=From role=combobox oninput=post()><input id=b aria-label=To role=combobox oninput=post()>
        <ul role=listbox><li role=option onclick=post()>Bergen station</ul>"##;
    let mut page = Page::with(Options::default(), html).await;
    page.fill("From", "Oslo").await;
    page.fill("To", "Bergen").await;
    page.click("Bergen station").await;
    assert!(posts(&page.site).contains(&"Oslo-Bergen".into()));
    page.close().await;
}

#[tokio::test]
async fn what_adverts_and_trackers_post_is_dropped_unasked() {
    let html = r##"<input id=n aria-label=Note><iframe name=ad></iframe><form id=f method=post action=OTHER_SITE/ad target=ad></form>
        <div onclick=f.submit()>More</div>
        <div onclick="fetch('OTHER_SITE/track', { method: 'POST', mode: 'no-cors', body: n.value })">Less</div>"##;
    let mut page = Page::with(Options::default(), html).await;
    page.fill("Note", "private words").await;
    page.click("More").await;
    assert_eq!(page.click("Less").await.failed, []);
    page.does(Operation::Done).await;
    assert_eq!(page.site.writes(), []);
    page.close().await;
}

#[tokio::test]
async fn a_failed_autosave_counts_only_if_the_form_does_not_go_to_the_same_address() {
    for (autosave, failures) in [("/save?status=400", 0), ("/other?status=400", 1)] {
        let save = format!("event.preventDefault(); fetch('{autosave}', {{method: 'POST'}}).then(() => this.submit())");
        let html =
            format!("<form method=post action=/save?status=400 onsubmit=\"{save}\"><button>Save</button></form>");
        let mut page = Page::of(&html).await;
        assert_eq!(page.click("Save").await.failed.len(), failures, "{autosave}");
        assert_eq!(page.site.writes().len(), 2);
        page.close().await;
    }
}

#[tokio::test]
async fn a_draft_that_is_saved_on_leaving_its_field_is_answered_before_the_form_goes() {
    let save =
        "fetch('/token').then(() => fetch('/draft?delay=200', {method: 'POST'})).then(() => form.draft.value = 'kept')";
    let mut page = Page::of(&format!(
        "<form method=post action=/save><input type=hidden name=draft>
         <textarea aria-label=Note onchange=\"{save}\"></textarea><button>Save</button></form>"
    ))
    .await;
    page.on(Operation::TypeText, "Note", Some("Hello")).await;
    page.click("Save").await;
    assert_eq!(page.site.writes().last().unwrap().body, "draft=kept");
    page.close().await;
}

#[tokio::test]
async fn a_cookie_wall_that_posts_its_form_is_declined_unasked() {
    let site = Site::start().await;
    site.page(
        "/",
        r##"<button>Read</button><div style="position:fixed;inset:0;background:#0008"><form method=post action=/consent>
        This site uses cookies. <button name=c value=all>Accept all</button> <button name=c value=none>Reject all</button></form></div>"##,
    );
    site.page("/consent", "<button>Read</button>");
    let mut page = Page::at(site, "/", Options::default()).await;
    assert_eq!(page.try_click("Read").await.unwrap_err(), Obstacle::Stale);
    page.click("Read").await;
    assert_eq!(posts(&page.site), ["c=none"]);
    page.close().await;
}

#[tokio::test]
async fn a_step_tells_whether_its_script_wrote() {
    let html = r#"<button onclick="fetch('/star', {method: 'PUT'})">Star</button><button onclick="fetch('/more')">More</button>"#;
    let mut page = Page::with(Page::trusting(), html).await;
    assert_eq!((page.click("Star").await.wrote, page.click("More").await.wrote), (true, false));
    page.close().await;
}
