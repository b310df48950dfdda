use katai_tests::Site;
use katai_tests::devtools::eventually;
use katai_tests::fixtures::site_with;
use katai_tests::panel::Desk;
use serde_json::json;

use crate::{DELIVERY, DONE, OPEN_DELIVERY, home};

#[tokio::test]
async fn a_goal_is_carried_out_in_the_tab_in_front_and_in_no_other() {
    let desk = Desk::start().await;
    let (shop, site) = (Site::serving("../examples/site").await, site_with(&[("/delivery", DELIVERY)]).await);
    let Desk { panel, browser, tab, .. } = &desk;
    let other = json!({"url": site.page("/bystander", &home("href=/delivery")), "background": true});
    let other = browser.attach(browser.send("Target.createTarget", other).await["targetId"].as_str().unwrap()).await;

    desk.visit(&shop.url("/index.html")).await;
    panel.run("Search for 'linen apron', open it and add it to the basket").await;
    panel.ends(DONE).await;
    assert!(tab.evaluate("document.body.innerText").await.as_str().unwrap().contains("1 × Linen apron"));
    assert!(panel.shown("[data-step='3']").await.contains('%'), "a step shows its confidence");

    let strict = "default-src 'none'; require-trusted-types-for 'script'";
    desk.visit(&site.page_with_header("/strict", &home("href=OTHER_SITE/delivery"), "content-security-policy", strict))
        .await;
    panel.run(OPEN_DELIVERY).await;
    panel.ends(DONE).await;
    assert_eq!(tab.evaluate("location.href").await, site.other_url("/delivery"));

    site.page(
        "/inner",
        "<label><input type=checkbox onchange=\"fetch('/ticked/' + event.isTrusted)\"> Gift wrap</label>",
    );
    desk.visit(&site.page("/outer", "<title>Options</title><h1>Options</h1><iframe src=OTHER_SITE/inner></iframe>"))
        .await;
    panel.run("Tick Gift wrap").await;
    panel.ends(DONE).await;
    assert!(site.was_asked_for("/ticked/true"));

    site.page("/delivery/slow", DELIVERY);
    for to in ["/delivery", "/delivery/slow?delay=400"] {
        desk.visit(&site.page("/opener", &home(&format!("href='OTHER_SITE{to}' target=_blank")))).await;
        panel.run(OPEN_DELIVERY).await;
        panel.ends(DONE).await;
        assert!(
            panel.shown("[data-step='1']").await.contains("Now at Delivery") && !panel.has("[data-step='2']").await
        );
    }

    desk.released().await;
    assert_eq!(other.evaluate("location.pathname + ' ' + (Symbol.for('katai') in window)").await, "/bystander false");
    assert_eq!(panel.page.evaluate("chrome.declarativeNetRequest.getSessionRules()").await, json!([]));
}

#[tokio::test]
async fn a_run_can_be_taken_a_step_at_a_time_and_handed_over() {
    let desk = Desk::start().await;
    let site = site_with(&[("/delivery", DELIVERY)]).await;
    let Desk { panel, tab, .. } = &desk;
    desk.visit(&site.page("/", &format!("{}<form method=post action='/send'></form>", home("href=/delivery")))).await;
    let picture = async || {
        tab.send("Page.captureScreenshot", json!({"clip": {"x": 0, "y": 0, "width": 300, "height": 150, "scale": 1}}))
            .await
    };
    let plain = picture().await;

    panel.set_goal(OPEN_DELIVERY).await;
    panel.press("Predict only").await;
    assert!(panel.shown("[data-pending]").await.contains("Delivery"));
    eventually(async || (picture().await != plain).then_some(())).await.expect("the target is outlined");
    assert!(!site.was_asked_for("/delivery"));

    panel.page.key("Escape").await;
    panel.shown("[data-phase=stopped]").await;
    desk.released().await;
    eventually(async || (picture().await == plain).then_some(())).await.expect("the outline goes");

    panel.press("Predict only").await;
    panel.press("Take over").await;
    panel.shown("[aria-label='Your turn']").await;
    tab.evaluate("fetch('/mine', { method: 'PUT' })").await;
    assert!(site.was_asked_for("/mine"), "the gate is lifted for the person");
    panel.answer("Resume").await;
    panel.press("Step").await;
    panel.shown("[data-step='1']").await;
    panel.shown("[data-phase=paused]").await;
    panel.press("Run").await;
    panel.ends(DONE).await;

    panel.set_goal("Something else").await;
    panel.press("Recent").await;
    panel.press(OPEN_DELIVERY).await;
    panel.until(&format!("document.querySelector('textarea').value === {OPEN_DELIVERY:?} || null")).await;
    panel.until("document.querySelector('dialog') ? null : true").await;
}
