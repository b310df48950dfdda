//! Controls that are hard to see or to get at.

use katai_browser::{Browser, DialogKind, Obstacle, Options, Session};
use katai_core::{Action, Operation, Region, Role, State};
use katai_tests::{Page, Site, launch};

#[tokio::test]
async fn closed_shadow_roots_are_read_and_used() {
    let mut page = Page::of(
        r##"<x-outer>Slotted</x-outer><div><template shadowrootmode=closed><a href=/next>Declared</a></template></div><p id=o></p>
        <script>
        const define = (tag, html) => customElements.define(tag, class extends HTMLElement {
          constructor() { super(); this.attachShadow({ mode: 'closed' }).innerHTML = html; } });
        define('x-inner', '<label>Code <input oninput="o.textContent = `got ${this.value}`"></label>');
        define('x-outer', '<x-inner></x-inner><button onclick="o.textContent = `pressed`"><slot></slot></button>');
        </script>"##,
    )
    .await;
    page.fill("Code", "abc").await;
    page.shows("got abc");
    page.click("Slotted").await;
    page.shows("pressed");
    assert!(page.click("Declared").await.diff.url.is_some());
    page.close().await;
}

#[tokio::test]
async fn nested_frames_of_both_origins_are_merged_in_order() {
    let site = Site::start().await;
    site.page("/inner", r##"<div style=height:900px></div><input aria-label=Deep><div id=d>Tap</div>
        <script>d.addEventListener('click', () => setTimeout(() => d.textContent = 'Tapped ' + document.querySelector('input').value, 200))</script>"##);
    site.page(
        "/middle",
        "<button>Middle</button><iframe src=THIS_SITE/inner style='padding:9px;border:7px solid'></iframe>",
    );
    site.page("/", r##"<button>Before</button><iframe srcdoc="<button onclick='this.textContent=`Pressed`'>Same</button>"></iframe>
        <div style=height:2000px></div><iframe title=Widget src=OTHER_SITE/middle width=500 height=300></iframe><button>After</button>"##);
    let mut page = Page::at(site, "/", Page::trusting()).await;
    let names: Vec<&str> = page.snapshot.elements.iter().map(|element| &*element.name).collect();
    assert_eq!(names, ["Before", "Same", "Middle", "Deep", "Tap", "After"]);
    assert!(page.find("Middle @ Widget").is(State::OFF_SCREEN) && page.find("Middle").rect.y > 2000.);
    page.fill("Deep", "here").await;
    page.click("Tap").await;
    page.shows("Tapped here");
    page.click("Same").await;
    assert!(page.session.contains_text("Pressed").await.unwrap());
    page.close().await;
}

#[tokio::test]
async fn an_editor_that_is_a_frames_body_takes_text() {
    let mut page = Page::of("<iframe title=Letter srcdoc='<body contenteditable><p>Dear all</p>'></iframe>").await;
    page.on(Operation::AppendText, "Letter", Some("Goodbye")).await;
    assert_eq!((&*page.find("Letter").value, page.find("Letter").is(State::FOCUSED)), ("Dear all\nGoodbye", true));
    page.close().await;
}

#[tokio::test]
async fn hundreds_of_listening_cells_are_all_listed() {
    let mut page = Page::of(
        r##"<p id=o></p><script>for (let n = 0; n < 700; n++) for (const tag of ['span', 'button']) {
        const cell = document.body.appendChild(document.createElement(tag));
        cell.textContent = `${tag} ${n} `;
        cell.addEventListener('click', tag == 'span' ? () => o.textContent = `chose ${n}` : () => {}) }</script>"##,
    )
    .await;
    assert_eq!(page.snapshot.elements.len(), 1400);
    page.click("span 699").await;
    assert!(page.session.contains_text("chose 699").await.unwrap());
    page.close().await;
}

#[tokio::test]
async fn a_list_that_listens_for_its_entries_has_them_listed() {
    let mut page = Page::of(
        r##"<div id=app><ul id=l><li>Oak<li>Elm</ul><p>Just some text.</p><table id=t><tr><td>1<td>2<tr><td>8<td>9</table>
        <div class=card style=cursor:pointer><div class=name>Birch</div><div class=price>£4</div></div></div><p id=o></p>
        <script>app.onclick = () => {}; l.onclick = t.onclick = e => o.textContent = 'chose ' + e.target.textContent</script>"##,
    )
    .await;
    let names: Vec<&str> =
        page.snapshot.elements.iter().filter(|it| it.role == Role::Clickable).map(|it| &*it.name).collect();
    assert_eq!(names, ["Oak", "Elm", "1", "2", "8", "9", "Birch £4"]);
    page.click("Elm").await;
    page.shows("chose Elm");
    page.close().await;
}

#[tokio::test]
async fn a_checkbox_behind_a_styled_label_is_listed_once() {
    let mut page = Page::of(
        r##"<style>label { cursor: pointer; display: block }</style>
        <input type=checkbox id=a hidden><label for=a>Gone</label>
        <label><input type=checkbox style="position:absolute;clip:rect(0,0,0,0);width:1px;height:1px"><span>Clipped</span></label>
        <label><input type=radio style="position:absolute;left:-9999px">Parked <a href=/terms>terms</a></label>"##,
    )
    .await;
    assert_eq!(page.snapshot.elements.len(), 4, "{}", page.outline());
    for name in ["Gone", "Clipped", "Parked terms"] {
        page.click(name).await;
        assert!(page.find(name).is(State::CHECKED), "{name}");
    }
    page.close().await;
}

#[tokio::test]
async fn what_shows_only_on_hover_is_listed_and_hovered_first() {
    let mut page = Page::of(
        r##"<style>.x, li ul { display: none } li:hover > .x, li:hover > ul { display: block }
        .tip { visibility: hidden } b:hover + .tip, .tip:hover { visibility: visible }
        .row { .fade { opacity: 0; pointer-events: none } &:hover .fade { opacity: 1; pointer-events: auto } }</style>
        <ul><li>Milk <button class=x>Bin</button><li>Eggs <button class=x>Bin</button></ul>
        <ul><li>File<ul><li>Export<ul><li><button>As PDF</button></ul></ul></ul>
        <p><b>Help</b><button class=tip>Guide</button></p><p class=row>Draft <button class=fade>Pin</button></p><p id=o></p>
        <script>onclick = e => o.textContent = 'hit ' + e.target.parentNode.textContent</script>"##,
    )
    .await;
    for (name, result) in
        [("Bin @ Eggs", "hit Eggs"), ("As PDF", "hit As PDF"), ("Guide", "hit HelpGuide"), ("Pin", "hit Draft")]
    {
        assert!(page.find(name).is(State::NEEDS_HOVER), "{name}");
        page.click(name).await;
        page.shows(result);
    }
    page.close().await;
}

#[tokio::test]
async fn a_modal_covers_the_page_and_a_sticky_bar_does_not() {
    let mut page = Page::of(
        r##"<div style=height:100vh;position:relative><button style=position:absolute;bottom:20px onclick=d.showModal()>Low</button></div>
        <div style=height:2000px></div><button>Far</button>
        <div style="position:fixed;inset:auto 0 0;height:90px;background:#ccc">Offer ends soon</div>
        <dialog id=d>Pick a colour <button onclick=d.close()>Red</button></dialog>"##,
    )
    .await;
    assert!(!page.find("Low").is(State::COVERED));
    page.click("Low").await;
    assert!(page.find("Low").is(State::COVERED) && page.find("Far").is(State::COVERED), "{}", page.outline());
    assert_eq!((page.find("Red").region, page.find("Red").is(State::COVERED)), (Region::Dialog, false));
    assert_eq!(page.try_click("Low").await.unwrap_err(), Obstacle::Covered { by: "\"Pick a colour Red\"".into() });
    page.close().await;
}

#[tokio::test]
async fn a_cookie_wall_in_the_way_is_declined() {
    let mut page = Page::of(
        r##"<button onclick="o.textContent += ' and read'">Read</button><p id=o></p>
        <div id=w style="position:fixed;inset:0;background:#0008" onclick="o.textContent = event.target.textContent; w.remove()">
        <p>This site uses cookies. <button>Accept all</button> <button>Reject all</button></div>"##,
    )
    .await;
    assert_eq!(page.find("Accept all").region, Region::Dialog);
    assert_eq!(page.click("Read").await.declined_cookies.as_deref(), Some("Reject all"));
    page.shows("Reject all and read");
    page.close().await;
}

#[tokio::test]
async fn a_new_tab_becomes_the_sessions_until_it_closes() {
    let site = Site::start().await;
    site.page("/popup", "<button onclick=\"opener.o.textContent = 'linked'; window.close()\">Allow</button>");
    site.page("/", "<a href=/other?delay=300 target=_blank>Tab</a><button onclick=\"window.open('/popup', '', 'width=400')\">Link</button><p id=o>");
    let mut page = Page::at(site, "/", Page::trusting()).await;
    assert!(page.click("Tab").await.switched_tab && page.snapshot.can_go_back);
    page.shows("Received");
    assert!(page.does(Operation::Back).await.switched_tab);
    page.click("Link").await;
    assert!(page.click("Allow").await.switched_tab);
    page.shows("linked");
    page.close().await;
}

#[tokio::test]
async fn dialogs_are_answered_and_a_prompt_is_a_form() {
    let mut page = Page::of(
        r##"<button onclick="alert('Could not save')">Warn</button><button onclick="o.textContent = confirm('Sure?')">Ask</button>
        <button onclick="o.textContent = 'named ' + prompt('New name?', 'Untitled')">Rename</button><a href=/other>Leave</a><p id=o></p>
        <script>onbeforeunload = e => e.preventDefault()</script>"##,
    )
    .await;
    assert_eq!(page.click("Warn").await.diff.notices[0].text, "Could not save");
    assert!(page.session.contains_text("could not save").await.unwrap());
    assert!(page.click("Ask").await.dialogs[0].accepted);
    page.shows("true");
    page.click("Rename").await;
    assert_eq!(page.find("New name?").value, "Untitled");
    page.fill("New name?", "Plans").await;
    page.click("OK").await;
    page.shows("named Plans");
    assert_eq!(page.click("Leave").await.dialogs[0].kind, DialogKind::BeforeUnload);
    page.shows("Received");
    page.close().await;
}

#[tokio::test]
async fn a_file_goes_up_through_a_hidden_input_and_another_comes_down() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("notes.txt");
    std::fs::write(&file, "up it goes").unwrap();
    let site = Site::start().await;
    site.page_with_header("/report", "figures", "content-disposition", "attachment; filename=report.txt");
    let url = site.page(
        "/",
        r##"<a href=/report>Report</a><form method=post enctype=multipart/form-data action=/up>
        <label>Attach<input type=file name=f hidden></label><button>Upload</button></form>"##,
    );
    let options = Options { downloads: Some(folder.path().into()), ..Page::trusting() };
    let mut session = Session::open(&Browser::Launch(launch()), options).await.unwrap();
    let mut page = Page { snapshot: session.navigate(&url).await.unwrap(), session, site };

    let download = page.click("Report").await.downloads.remove(0);
    assert!(download.complete && std::fs::read_to_string(download.path.unwrap()).unwrap().ends_with("figures"));
    page.attempt(Action::on(Operation::TypeText, page.find("Attach").id).with_text(file.to_str().unwrap()))
        .await
        .unwrap();
    assert_eq!(page.find("Attach").value, "notes.txt");
    page.click("Upload").await;
    assert!(page.site.writes()[0].body.contains("up it goes"));
    page.close().await;
}
