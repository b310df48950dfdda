//! Reading ahead through links.

use katai_core::glimpse::LineKind;
use katai_tests::{Page, Site};

#[tokio::test]
async fn a_menu_link_is_read_without_running_or_loading_anything_behind_it() {
    let site = Site::start().await;
    site.page(
        "/tools",
        "<h1>Tools</h1><img src=/pixel><script>fetch('/ran')</script><a href=/tags>Manage tags</a>
        <form method=post><table><tr><td>Nickname<td><input name=nick></table><label>Plan <select><option>Gold</select></label></form>",
    );
    site.page("/", "<a href=/tools>Tools</a>");
    let page = Page::at(site, "/", Page::trusting()).await;
    let glimpse = page.session.glimpse(&page.snapshot, &[page.find("Tools")]).await.remove(0);
    let lines = |kind| glimpse.lines.iter().filter(|line| line.0 == kind).map(|line| &*line.1).collect::<Vec<_>>();
    assert!(lines(LineKind::Heading).contains(&"Tools"));
    assert_eq!(lines(LineKind::Control), ["Manage tags"]);
    assert_eq!((lines(LineKind::Field), glimpse.fields), (vec!["Nickname", "nick", "Plan", "Gold"], 2));
    assert!(!page.site.was_asked_for("/pixel") && !page.site.was_asked_for("/ran"));
    page.close().await;
}

#[tokio::test]
async fn nothing_is_fetched_that_may_act_or_is_elsewhere() {
    let site = Site::start().await;
    site.page("/", "<a href=/bye>Log out</a> <a href=/mail/41>Lunch</a> <a href=OTHER_SITE/partner>Partner</a>");
    let page = Page::at(site, "/", Page::trusting()).await;
    let glimpses = page.session.glimpse(&page.snapshot, &["Log out", "Lunch", "Partner"].map(|it| page.find(it))).await;
    assert!(glimpses.iter().all(|glimpse| glimpse.lines.is_empty()));
    assert!(["/bye", "/mail", "/partner"].iter().all(|path| !page.site.was_asked_for(path)));
    page.close().await;
}
