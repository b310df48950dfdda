//! Each operation, as real input.

use katai_browser::{Obstacle, Options, Outcome, Proposal, Unfit};
use katai_core::{Action, Operation, State};
use katai_tests::{Page, Site, approver};

#[tokio::test]
async fn text_is_replaced_or_added_to() {
    let mut page = Page::of(
        r##"<input aria-label=Title value=Old><input type=email aria-label=Mail value=a@b.test><textarea aria-label=Body>One</textarea>
        <div contenteditable aria-label=Rich><p>First</p></div><p id=o></p>
        <script>addEventListener('keyup', e => o.textContent = `key in ${e.target.value} ${e.isTrusted}`)</script>"##,
    )
    .await;
    for (operation, name, text, value) in [
        (Operation::TypeText, "Title", "New தமிழ் 👩‍🌾", "New தமிழ் 👩‍🌾"),
        (Operation::AppendText, "Title", "more", "New தமிழ் 👩‍🌾 more"),
        (Operation::TypeText, "Mail", "", ""),
        (Operation::AppendText, "Body", "Two", "One\nTwo"),
        (Operation::AppendText, "Rich", "Second", "First\nSecond"),
        (Operation::TypeText, "Rich", "Only", "Only"),
        (Operation::TypeText, "Title", "Room 12-b", "Room 12-b"),
    ] {
        let effect = page.on(operation, name, Some(text)).await;
        assert_eq!(page.find(name).value, value);
        assert!(page.find(name).is(State::FOCUSED) && effect.diff.changed.contains(&page.find(name).id));
    }
    page.shows("key in Room 12-b true");
    page.close().await;
}

#[tokio::test]
async fn a_line_break_in_the_text_submits_nothing() {
    let mut page = Page::of("<form action=/sent><input aria-label=Title name=t></form>").await;
    page.fill("Title", "one\ntwo\n").await;
    assert!(!page.site.was_asked_for("/sent"));
    page.does(Operation::PressEnter).await;
    assert!(page.site.was_asked_for("/sent?t=one+two"));
    page.close().await;
}

#[tokio::test]
async fn pickers_and_dropdowns_take_a_value_or_say_why_not() {
    let mut page = Page::of(
        r##"<input type=date aria-label=Day><input type=time aria-label=Hour><input type=range max=10 aria-label=Level>
        <select multiple aria-label=Sides><option selected>Rice<option>Beans<option>Slaw</select><p id=o></p>
        <script>addEventListener('change', e => o.textContent += e.target.ariaLabel + ' ')</script>"##,
    )
    .await;
    for (name, text) in [("Day", "2031-03-14"), ("Hour", "09:30"), ("Level", "7")] {
        page.fill(name, text).await;
        assert_eq!(page.find(name).value, text);
    }
    page.on(Operation::Select, "Sides", Some("Slaw")).await;
    assert_eq!(page.find("Sides").value, "Rice, Slaw");
    page.shows("Day Hour Level Sides");
    let refused = page.try_on(Operation::TypeText, "Day", Some("soon")).await.unwrap_err();
    assert_eq!((refused, &*page.find("Day").value), (Obstacle::Unfit(Unfit::BadValue("soon".into())), "2031-03-14"));
    let refused = page.try_on(Operation::Select, "Sides", Some("Chips")).await.unwrap_err();
    assert_eq!(refused, Obstacle::Unfit(Unfit::NoSuchOption("Chips".into())));
    page.close().await;
}

#[tokio::test]
async fn a_rows_text_can_be_double_clicked_and_a_menu_hovered() {
    let mut page = Page::of(
        r##"<ul id=l><li><input type=checkbox><label>Milk</label><li><input type=checkbox><label>Bread</label></ul>
        <span id=m>Tools</span><p id=o></p>
        <script>l.ondblclick = e => o.textContent = 'editing ' + e.target.textContent;
        m.onmouseenter = () => setTimeout(() => o.innerHTML = '<a href=/x>Import</a>', 200)</script>"##,
    )
    .await;
    let bread = page.snapshot.elements.iter().find(|it| it.name == "Bread" && !it.role.is_control()).unwrap();
    assert!(bread.is(State::DOUBLE_CLICKABLE) && page.find("Tools").is(State::HOVERABLE));
    page.attempt(Action::on(Operation::DoubleClick, bread.id)).await.unwrap();
    page.shows("editing Bread");
    page.on(Operation::Hover, "Tools", None).await;
    page.shows("Import");
    page.close().await;
}

#[tokio::test]
async fn back_loads_the_page_with_its_fields_and_never_posts_again() {
    for (caching, landing) in [("max-age=0", "/answer"), ("no-store", "/")] {
        let site = Site::start().await;
        let form = r##"<form method=post action=/answer><input name=n aria-label=Name><button>Join</button></form>
            <p id=o></p><script>onpageshow = (event) => o.textContent = event.persisted ? 'thawed' : 'loaded'</script>"##;
        site.page("/", form);
        site.page_with_header("/answer", "<a href=/onward>Onward</a>", "cache-control", caching);
        let (approver, asked) = approver(true);
        let mut page = Page::at(site, "/", Options { approver, ..Options::default() }).await;
        page.fill("Name", "Ada").await;
        page.click("Join").await;
        page.click("Onward").await;
        assert_eq!(page.does(Operation::Back).await.diff.url, Some(page.site.url(landing)), "{caching}");
        if landing != "/" {
            page.does(Operation::Back).await;
        }
        page.shows("loaded");
        assert_eq!(page.find("Name").value, "Ada");
        assert_eq!((page.site.writes().len(), asked.lock().unwrap().len()), (1, 1), "{caching}");
        page.close().await;
    }
}

#[tokio::test]
async fn back_follows_history_and_hash_routes() {
    let mut page = Page::of(
        r##"<a href=#/inbox>Inbox</a> <button onclick="history.pushState(0, '', '/sent')">Sent</button> <a href=/other>Leave</a>"##,
    )
    .await;
    assert_eq!(page.attempt(Action::new(Operation::Back)).await.unwrap_err(), Obstacle::Unfit(Unfit::NoHistory));
    for (name, path) in [("Inbox", "/#/inbox"), ("Sent", "/sent"), ("Leave", "/other")] {
        assert_eq!(page.click(name).await.diff.url, Some(page.site.url(path)));
    }
    for path in ["/sent", "/#/inbox", "/"] {
        assert_eq!(page.does(Operation::Back).await.diff.url, Some(page.site.url(path)));
    }
    let fragment = page.site.url("/#top");
    assert_eq!(page.session.navigate(&fragment).await.unwrap().url, fragment);
    page.close().await;
}

#[tokio::test]
async fn a_stale_proposal_is_never_executed() {
    let mut page = Page::of(
        r##"<ul><li><span id=a>Alice</span> <button onclick="fetch('/hit')">Ping</button><li>Bob <button>Ping</button></ul>
        <script>const poll = async () => (await (await fetch('/name')).text()).includes('Carol') ? a.textContent = 'Carol' : setTimeout(poll, 150); poll()</script>"##,
    )
    .await;
    let click = Action::on(Operation::Click, page.find("Ping @ Alice").id);
    let outdated = Proposal::new(page.snapshot.clone(), click.clone());
    page.observe().await;
    assert!(matches!(page.session.act(outdated).await.unwrap(), Outcome::Stopped(Obstacle::Stale)));

    // The row is recycled for someone else after the step was chosen.
    page.site.page("/name", "Carol");
    while !page.session.contains_text("Carol").await.unwrap() {}
    assert_eq!(page.attempt(click).await.unwrap_err(), Obstacle::Stale);
    assert!(!page.site.was_asked_for("/hit"));
    page.close().await;
}

#[tokio::test]
async fn scrolling_up_undoes_scrolling_down() {
    let mut page = Page::of("<p>Top</p><div style=height:5000px></div>").await;
    page.does(Operation::ScrollDown).await;
    assert!(page.snapshot.viewport.can_scroll_up && !page.snapshot.text.contains("Top"));
    page.does(Operation::ScrollUp).await;
    assert!(!page.snapshot.viewport.can_scroll_up);
    page.shows("Top");
    page.close().await;
}
