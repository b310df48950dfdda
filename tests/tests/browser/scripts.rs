//! What scripts post: a change waits for approval, and reading by POST does not.

use katai_browser::{Obstacle, Options, Risk};
use katai_core::Operation;
use katai_tests::fixtures::posts;
use katai_tests::{Page, approver};

const POST: &str = r##"<script>const post = (path, body) => fetch(path, { method: 'POST', body })
    const encoded = (fields) => new URLSearchParams(fields)</script>"##;

async fn unattended(html: &str) -> Page {
    Page::with(Options::default(), &format!("{POST}{html}")).await
}

fn paths(page: &Page) -> Vec<String> {
    page.site.writes().into_iter().map(|write| write.path).collect()
}

#[tokio::test]
async fn a_click_that_posts_a_change_waits_though_nothing_was_typed() {
    let mut page = unattended(
        r##"<button onclick="post('/stories/4/cheers')">Bravo</button>
        <label><input type=checkbox onchange="post('/todos/4/check')">Milk</label>
        <a href=/story?merken onclick="post('/api', encoded('tun=merken&token=1f')); return false">Merken</a>
        <a href=/story/4/heart onclick="post(this.href); return false">Heart</a>
        <a href=# onclick="setTimeout(post, 30, '/stories/4/kudos')">Kudos</a>
        <div role=tab onclick="post('/graphql', JSON.stringify({ query: 'mutation { cheer }' }))">Weekly</div>"##,
    )
    .await;
    for name in ["Bravo", "Milk", "Merken", "Heart", "Kudos", "Weekly"] {
        let outcome = page.try_click(name).await;
        assert!(matches!(&outcome, Err(Obstacle::NeedsApproval(asked)) if asked.risk == Risk::Request), "{name}");
    }
    assert_eq!(page.site.writes(), []);
    page.close().await;
}

#[tokio::test]
async fn reading_by_post_never_asks() {
    let mut page = unattended(
        r##"<button onclick="post('/graphql', JSON.stringify({ query: '{ reviews { text } }' }))">Reviews</button>
        <button onclick="navigator.sendBeacon('/b', 'x'); post('/analytics/event'); post('/sync', Date.now())">Dark</button>
        <button onclick="post('/people', encoded('draw=2&start=10'))">Staff</button>
        <button onclick="post('/view/update')">Load more</button> <div role=tab onclick="post('/pane')">Specs</div>
        <fieldset><legend>Filters</legend><label><input type=checkbox onchange="post('/products')">In stock</label></fieldset>
        <a href=/films onclick="post('/data'); return false">Films</a>
        <div onclick="history.pushState(0, '', '/film/4'); post('/film')">Metropolis</div>
        <button onmouseenter="post('/seen/mark')">Inbox</button><script>post('/sync', Date.now())</script>"##,
    )
    .await;
    for name in ["Reviews", "Dark", "Staff", "Load more", "Specs", "In stock", "Films", "Metropolis"] {
        page.click(name).await;
    }
    page.on(Operation::Hover, "Inbox", None).await;
    let mut sent = paths(&page);
    sent.sort();
    let reads = "/analytics/event /b /data /film /graphql /pane /people /products /sync /sync /view/update";
    assert_eq!(sent.join(" "), reads);
    page.close().await;
}

#[tokio::test]
async fn a_draft_stays_in_the_page_until_its_form_is_approved() {
    let html = r##"<form method=post action=/publish onchange="post('/stash', t.value)">
        <input aria-label=Title oninput="post('/titles/check', this.value)">
        <textarea id=t name=t aria-label=Text oninput="post('/stash', t.value); post('/packed', btoa(t.value))"></textarea>
        <label><input type=checkbox>Minor</label><button>Save</button></form>"##;
    let (approver, asked) = approver(true);
    let mut page = Page::with(Options { approver, ..Options::default() }, &format!("{POST}{html}")).await;
    page.fill("Text", "private").await;
    page.fill("Title", "Tea").await;
    page.click("Minor").await;
    assert!(!paths(&page).is_empty() && paths(&page).iter().all(|path| path == "/titles/check"), "{:?}", paths(&page));
    page.click("Save").await;
    assert_eq!((posts(&page.site).last(), asked.lock().unwrap().len()), (Some(&"t=private".into()), 1));
    page.close().await;
}

#[tokio::test]
async fn what_a_second_try_would_undo_is_sent_as_it_was_approved() {
    let html = r##"<label><input type=checkbox onchange="post('/todos/4', encoded({ done: this.checked }))">Milk</label>
        <textarea aria-label=Notes oninput="post('/notes/4', this.value)"></textarea>"##;
    let (approver, asked) = approver(true);
    let mut page = Page::with(Options { approver, ..Options::default() }, &format!("{POST}{html}")).await;
    page.click("Milk").await;
    page.fill("Notes", "semi-skimmed").await;
    assert_eq!(posts(&page.site), ["done=true", "semi-skimmed"]);
    let shown: Vec<_> = asked.lock().unwrap().iter().map(|approval| approval.fields[0].1.clone()).collect();
    assert_eq!(shown, ["true", "semi-skimmed"]);
    page.close().await;
}

#[tokio::test]
async fn no_request_of_a_step_is_lost_when_an_earlier_one_is_sent_by_approval() {
    let html = r##"<label><input type=checkbox onchange="post('/todos/4/mark', 'a'); post('/lists/2/save', 'b')">Milk</label>"##;
    let (approver, asked) = approver(true);
    let mut page = Page::with(Options { approver, ..Options::default() }, &format!("{POST}{html}")).await;
    page.click("Milk").await;
    assert_eq!((posts(&page.site), asked.lock().unwrap().len()), (vec!["a".into(), "b".into()], 2));
    page.close().await;
}
