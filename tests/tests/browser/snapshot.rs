//! What a snapshot says about a page, with ARIA and without.

use katai_core::{InputKind, NoticeKind, Operation, Region, Role, State};
use katai_tests::Page;

#[tokio::test]
async fn controls_are_named_as_a_person_would_name_them() {
    let page = Page::of(
        r##"<label for=a>Town: *</label><input id=a>
        <span id=b hidden>Postcode</span><input aria-labelledby=b>
        <table><tr><td>County</td><td><input name=cty></td></tr></table>
        <p><input placeholder="Your note"></p>
        <p><input type=checkbox> Gift wrap</p>
        <p><label>Size <select><option>Small<option disabled>Medium<option selected>Large</select></label></p>
        <a href=/x><img alt=Home width=20 height=20></a>
        <button><svg width=20 height=20><title>Close</title></svg></button>
        <button><i class=material-icons>shopping_cart</i> Basket</button>
        <button class="btn btn-sm"><i class="fa fa-trash"></i></button>
        <input type=submit>
        <h2 id=usage>Usage<a href=#usage>¶</a></h2>"##,
    )
    .await;
    let names: Vec<&str> =
        page.snapshot.elements.iter().filter(|it| it.role != Role::Text).map(|it| &*it.name).collect();
    let expected = [
        "Town",
        "Postcode",
        "County",
        "Your note",
        "Gift wrap",
        "Size",
        "Home",
        "Close",
        "Basket",
        "",
        "Submit",
        "Usage",
    ];
    assert_eq!(names, expected);
    assert_eq!(page.find("").hint, "trash");
    assert_eq!(page.find("County").hint, "cty");
    assert_eq!(
        (&*page.find("Size").value, &page.find("Size").options),
        ("Large", &vec!["Small".into(), "Large".into()])
    );
    assert_eq!((page.find("Usage").role, &*page.find("Usage").hint), (Role::Heading, "usage"));
    assert_eq!(page.find("Home").href, page.site.url("/x"));
    page.close().await;
}

#[tokio::test]
async fn like_named_controls_are_told_apart_by_row_and_section() {
    let page = Page::of(
        r##"<table><tr><th aria-sort=descending><a href=?o=1>Item</a><th>Count<th></tr>
          <tr><td>Kettle<td><input value=1><td><button>Drop</button></tr>
          <tr><td>Teapot<td><input value=2><td><button>Drop</button></tr></table>
        <div><h3>By stock</h3><ul><li class=selected><a href=?s>Yes</a><li><a href=?n>No</a></ul>
          <h3>By offer</h3><ul><li><a href=?o>Yes</a></ul></div>
        <div><p>Deliver on Sundays?</p><label><input type=radio name=s> Gladly</label><label><input type=radio name=s> Never</label></div>
        <fieldset><legend>Billing</legend><label>Street <input></label></fieldset>"##,
    )
    .await;
    let teapot = page.find("Drop @ Teapot");
    let count = page.snapshot.elements.iter().find(|it| it.value == "2").unwrap();
    assert_eq!((count.row, &*count.hint), (teapot.row, "Count"));
    assert!(
        page.snapshot.elements.iter().any(|it| it.role == Role::Text && it.name == "Teapot" && it.row == teapot.row)
    );
    assert_ne!(page.find("Drop @ Kettle").row, teapot.row);
    assert!(page.find("Item").is(State::COLUMN_HEADER | State::DESCENDING));
    assert!(page.find("Yes @ By stock").is(State::SELECTED) && !page.find("Yes @ By offer").is(State::SELECTED));
    assert_eq!(page.snapshot.section_of(page.find("Never")), "Deliver on Sundays?");
    assert_eq!(page.snapshot.section_of(page.find("Street")), "Billing");
    page.close().await;
}

#[tokio::test]
async fn regions_come_from_landmarks_or_else_class_names() {
    let page = Page::of(
        r##"<div id=header><a href=/1>Logo</a></div><nav><a href=/2>Shop</a></nav>
        <div class="layout has-sidebar"><div class=left-sidebar><a href=/3>Tags</a></div>
          <article><header><a href=/4>Author</a></header><p>A long sentence that goes on and has <a href=/5>a link</a> in it.</p></article></div>
        <ul class=autocomplete-items style="position:absolute;right:0;top:0;cursor:pointer"><li>Paris<li>Perth</ul>
        <div class=site-footer><a href=/6>Terms</a></div>"##,
    )
    .await;
    let regions = ["Logo", "Shop", "Tags", "Author", "Perth", "Terms"].map(|name| page.find(name).region);
    assert_eq!(regions, [Region::Header, Region::Nav, Region::Aside, Region::Main, Region::Popup, Region::Footer]);
    assert!(page.find("a link").is(State::IN_PROSE) && !page.find("Shop").is(State::IN_PROSE));
    page.close().await;
}

#[tokio::test]
async fn what_is_folded_away_is_not_listed_but_its_opener_names_it() {
    let page = Page::of(
        r##"<details><summary>Advanced</summary><label>Proxy <input></label><a href=/r>Reset</a></details>
        <div><button aria-controls=m aria-expanded=false>Account</button></div>
        <p><a href=#two>Second tab</a></p>
        <fieldset><h2>Dates (<a href=#>Show</a>)</h2><div hidden><label>Start <input></label></div><div hidden><label>End <input></label></div></fieldset>
        <div><button>More</button><div style="max-height:0;overflow:hidden"><a href=/e>Export</a></div></div>
        <ul id=m hidden><li><a href=/p>Profile</a><li><a href=/o>Log out</a></ul>
        <div id=two hidden><button>Archive</button></div>
        <div><span role=tab>One</span><span role=tab>Two</span></div><div><p role=tabpanel>Shown<p role=tabpanel hidden><a href=/t>Themes</a></div>
        <a href=/away style="position:absolute;left:-9000px">Parked</a>"##,
    )
    .await;
    for (opener, conceals) in [
        ("Advanced", "Proxy | Reset"),
        ("Account", "Profile | Log out"),
        ("Second tab", "Archive"),
        ("Show", "Start | End"),
        ("More", "Export"),
        ("Two", "Themes"),
    ] {
        assert_eq!(page.find(opener).conceals, conceals);
        assert!(page.find(opener).is(State::COLLAPSED), "{opener}");
    }
    for hidden in ["Proxy", "Profile", "Archive", "Start", "Export", "Parked"] {
        assert_eq!(page.lookup(hidden), None);
    }
    page.close().await;
}

#[tokio::test]
async fn a_drawer_parked_beside_the_page_is_named_by_its_button_until_it_slides_in() {
    let mut page = Page::of(
        r##"<style>.drawer { position: fixed; top: 50px; width: 200px } #open:checked ~ nav { left: 0 !important }</style>
        <input type=checkbox id=open role=button aria-expanded=false aria-controls=nothing aria-label=Menu>
        <button>Help</button> <button aria-controls=basket>Basket</button>
        <nav class=drawer style="left: -210px"><a href=/c>Contents</a> <a href=/i>Index</a></nav>
        <div id=basket class=drawer style="right: 0; translate: 110%"><button>Empty</button><button>Check out</button></div>"##,
    )
    .await;
    let conceals = ["Menu", "Help", "Basket"].map(|name| &*page.find(name).conceals);
    assert_eq!((conceals, page.lookup("Index")), (["Contents | Index", "", "Empty | Check out"], None));
    page.click("Menu").await;
    assert!(page.find("Menu").is(State::EXPANDED) && page.find("Menu").conceals.is_empty());
    assert!(!page.find("Index").is(State::OFF_SCREEN));
    page.close().await;
}

#[tokio::test]
async fn forms_say_whether_they_only_search() {
    let page = Page::of(
        r##"<form action=/s><input name=q aria-label=Query><button>Go</button></form>
        <form method=post action=/in><input aria-label=User><input type=password aria-label=Key value=hunter22><button>Enter</button></form>
        <form method=post><select aria-label=Action><option>Archive</select><input type=checkbox aria-label=Row><button>Run</button></form>
        <div><textarea aria-label=Comment></textarea><button>Preview</button><button>Post</button></div>"##,
    )
    .await;
    let form = |name| page.snapshot.form_of(page.find(name)).unwrap();
    assert_eq!(["Query", "User", "Action", "Comment"].map(|name| form(name).searches), [true, false, false, false]);
    assert_eq!((form("User").posts, &form("User").action), (true, &page.site.url("/in")));
    assert_eq!(page.find("Post").form, page.find("Comment").form);
    assert!(page.find("Post").is(State::SUBMITS) && !page.find("Preview").is(State::SUBMITS));
    assert_eq!((page.find("Key").input, &*page.find("Key").value), (InputKind::Password, "••••••••"));
    page.close().await;
}

#[tokio::test]
async fn a_field_is_invalid_only_once_a_submission_was_refused() {
    let mut page = Page::of(
        r##"<ul class=messagelist><li class=success>The note was kept.</ul>
        <div class="admonition warning">This function must not be called twice.</div>
        <form><label>Email <input type=email required></label><button>Join</button></form>"##,
    )
    .await;
    let kinds = |page: &Page| page.snapshot.notices.iter().map(|notice| notice.kind).collect::<Vec<_>>();
    assert_eq!(kinds(&page), [NoticeKind::Success]);
    assert!(page.find("Email").is(State::REQUIRED) && !page.find("Email").is(State::INVALID));
    let effect = page.click("Join").await;
    assert!(page.find("Email").is(State::INVALID));
    assert!(effect.diff.notices[0].kind == NoticeKind::Error && effect.diff.notices[0].text.starts_with("Email: "));
    page.close().await;
}

#[tokio::test]
async fn the_whole_page_is_listed_and_only_the_screens_text_is_given() {
    let mut page = Page::of(
        r##"<div style="position:sticky;top:0;height:60px;background:#eee">Bar</div><p>Opening words</p>
        <div style=height:3000px></div><h2>Far section</h2><button disabled>Far button</button><div style=height:3000px></div>
        <footer><button style="position:fixed;right:0;bottom:0">Chat</button></footer>"##,
    )
    .await;
    assert_eq!(page.snapshot.text, "Bar\nOpening words\nChat");
    assert!(
        page.find("Far button").is(State::OFF_SCREEN | State::DISABLED) && !page.find("Chat").is(State::OFF_SCREEN)
    );
    assert!(page.snapshot.viewport.can_scroll_down && !page.snapshot.viewport.can_scroll_up);
    assert!(
        page.session.contains_text("far  SECTION").await.unwrap() && !page.session.contains_text("near").await.unwrap()
    );
    let id = page.find("Far section").id;
    assert!(page.on(Operation::ScrollTo, "Far section", None).await.diff.scrolled);
    assert_eq!(page.find("Far section").id, id);
    assert!((60.0..100.0).contains(&page.find("Far section").rect.y), "{:?}", page.find("Far section").rect);
    page.close().await;
}

#[tokio::test]
async fn a_ref_is_never_given_to_another_node() {
    let mut page = Page::of(r##"<a href="/?again">Again</a>"##).await;
    let first = page.find("Again").id;
    page.click("Again").await;
    let second = page.find("Again").id;
    page.does(Operation::Back).await;
    assert!(first != second && page.find("Again").id != second);
    assert_eq!((page.snapshot.status, page.snapshot.can_go_back), (Some(200), false));
    page.close().await;
}

#[tokio::test]
async fn a_field_is_named_by_its_own_label_whichever_side_that_is_on() {
    let page = Page::of(
        "<form><div><input><div>Year</div></div><div><input><div>Director</div></div></form>
        <table><tr><td>Weight<td><input> kg</table>
        <form><div>Phone</div><div><input placeholder=555-0100><small>Optional</small></div></form>",
    )
    .await;
    let names: Vec<&str> = page.snapshot.elements.iter().filter(|it| it.is_typeable()).map(|it| &*it.name).collect();
    assert_eq!(names, ["Year", "Director", "Weight", "Phone"]);
    page.close().await;
}

#[tokio::test]
async fn a_widget_takes_the_label_of_the_field_that_it_replaces() {
    let page = Page::of(
        r##"<div><label for=a>Biography</label><textarea id=a hidden></textarea>
          <div><button>Bold</button><iframe srcdoc="<body contenteditable aria-label='Rich text area'>"></iframe></div></div>
        <div><label for=b>Genres</label><div><select id=b hidden></select><button aria-haspopup=listbox>None chosen</button></div></div>
        <label for=c>Country</label><select id=c hidden></select>
        <div><label>Remarks <textarea></textarea></label><textarea aria-label=Signature></textarea></div>"##,
    )
    .await;
    let fields: Vec<&str> = page.snapshot.elements.iter().filter(|it| it.is_field()).map(|it| &*it.name).collect();
    assert_eq!(fields, ["Biography", "Remarks", "Signature"]);
    assert_eq!(page.find("Genres").value, "None chosen");
    page.close().await;
}

#[tokio::test]
async fn an_editor_goes_by_its_section_and_a_numbered_tick_box_by_its_words() {
    let page = Page::of(
        r##"<section><h3>Minutes</h3><button>Bold</button><div><pre><code>Met at noon</code></pre><textarea>Met at noon</textarea></div></section>
        <section><h3>Welcome</h3><button>Help</button><input name=q></section>
        <ul><li style=display:flex><input type=checkbox><div>#1</div><div>Book the hall</div></ul>"##,
    )
    .await;
    let fields: Vec<&str> = page.snapshot.elements.iter().filter(|it| it.is_field()).map(|it| &*it.name).collect();
    assert_eq!(fields, ["Minutes", "", "#1 Book the hall"]);
    page.close().await;
}

#[tokio::test]
async fn a_saving_button_owns_its_dialogs_fields_from_above_and_no_search_box() {
    let page = Page::of(
        r##"<div><input placeholder="Search rooms"><button>Create room</button></div>
        <div role=dialog><div><h2>Room</h2><button>Save</button></div><div><label>Seats <input></label></div></div>"##,
    )
    .await;
    assert!(page.find("Save").is(State::SUBMITS) && !page.find("Create room").is(State::SUBMITS));
    assert_eq!(["Save", "Seats", "Search rooms"].map(|name| page.find(name).form), [Some(0), Some(0), None]);
    page.close().await;
}

#[tokio::test]
async fn a_boards_column_is_not_a_row_of_its_cards() {
    let card = |title| format!("<div role=button tabindex=0><div>{title}</div><div>Due soon</div><div>Kim</div></div>");
    let column = |title, first, second| format!("<div class=lane><b>{title}</b>{}{}</div>", card(first), card(second));
    let page = Page::of(&(column("Waiting", "Paint", "Sand") + &column("Finished", "Saw", "Glue"))).await;
    let cards = page.snapshot.elements.iter().filter(|it| it.role == Role::Button);
    assert_eq!(cards.map(|card| card.row).collect::<Vec<_>>(), [None; 4]);
    page.close().await;
}

#[tokio::test]
async fn only_a_pointers_action_makes_a_control_and_a_floating_tooltip_is_a_pop_up() {
    let page = Page::of(
        r##"<div data-action="resize@window->pane#fit keyup->pane#close">Pane</div>
        <div data-action="keyup->row#move click->row#open">Row</div> <div data-action=archive>Archive</div>
        <div style="position:absolute;top:200px"><div role=tooltip><a href=/c>Copy</a></div></div>"##,
    )
    .await;
    let controls = page.snapshot.elements.iter().filter(|it| it.role.is_control());
    assert_eq!(controls.map(|it| &*it.name).collect::<Vec<_>>(), ["Row", "Archive", "Copy"]);
    assert_eq!(page.find("Copy").region, Region::Popup);
    page.close().await;
}
