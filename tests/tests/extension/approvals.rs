use katai_tests::fixtures::{contact_form, posts, site_with};
use katai_tests::panel::{APPROVAL, Desk, UNSURE};
use serde_json::json;

use crate::{DELIVERY, DONE, OPEN_DELIVERY, SEND_HELLO, home};

#[tokio::test]
async fn nothing_is_sent_until_it_is_approved_in_the_panel() {
    let desk = Desk::start().await;
    let site = site_with(&[("/", &contact_form("/send"))]).await;
    let panel = &desk.panel;

    desk.visit(&site.url("/")).await;
    panel.run(SEND_HELLO).await;
    let card = panel.reach(APPROVAL).await;
    assert!(card.contains(&site.url("/send")) && card.contains("Hello"), "{card}");
    let (x, y) = panel.locate("Approve").await;
    for kind in ["mousePressed", "mouseReleased"] {
        let second_of_a_double_click = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 2});
        panel.page.send("Input.dispatchMouseEvent", second_of_a_double_click).await;
    }
    panel.answer("Decline").await;
    panel.ends("declined").await;
    desk.released().await;
    assert!(posts(&site).is_empty());

    // By the keyboard alone. Enter on the card itself approves nothing.
    desk.visit(&site.url("/")).await;
    panel.set_goal(SEND_HELLO).await;
    panel.page.key("Enter").await;
    panel.reach(APPROVAL).await;
    panel.until("document.activeElement.querySelector(':scope > [role=alert]') && true").await;
    for key in ["Enter", "Tab", "Tab", "Tab"] {
        panel.page.key(key).await;
    }
    assert!(posts(&site).is_empty());
    panel.page.key("Enter").await;
    panel.shown("[data-status=done]").await;
    assert_eq!(posts(&site), ["message=Hello"]);

    desk.visit(&site.page("/away", &contact_form("/send").replace("<form", "<form target=_blank"))).await;
    panel.run(SEND_HELLO).await;
    panel.reach(APPROVAL).await;
    panel.answer("Approve").await;
    panel.ends(DONE).await;
    assert_eq!(posts(&site), ["message=Hello"; 2], "a form that opens a tab is asked about once, and posted once");

    let sign_in = "<title>Sign in</title><h1>Sign in</h1><form method=post action=/account><label>Username
        <input name=user></label> <label>Password <input name=key type=password></label> <button>Sign in</button></form>";
    site.page("/account", "<title>Your account</title><h1>Welcome back, ada</h1><a href=/out>Sign out</a>");
    desk.visit(&site.page("/sign-in", sign_in)).await;
    panel.run("Sign in as ada with password {{password}}").await;
    panel.fill("input[type=password]", "tr0ub4dor").await;
    panel.answer("Use").await;
    panel.reach(APPROVAL).await;
    let kept = panel.page.evaluate("document.body.innerHTML + JSON.stringify(localStorage)").await;
    assert!(!kept.as_str().unwrap().contains("tr0ub4dor"));
    panel.answer("Approve").await;
    panel.ends(DONE).await;
    assert_eq!(posts(&site)[2..], ["user=ada&key=tr0ub4dor"]);
}

/// The body is held by the host and sent back whole, in an order larger than one native message.
#[tokio::test]
async fn a_large_form_that_a_script_posts_waits_for_approval_even_into_a_new_tab() {
    const SIZE: usize = 1_500_000;
    let desk = Desk::start().await;
    let panel = &desk.panel;
    for (target, answer) in [("_self", "Approve"), ("_blank", "Decline"), ("_blank", "Approve")] {
        let site = site_with(&[("/delivery", DELIVERY)]).await;
        let link = format!("href=# onclick=\"big.value = 'x'.repeat({SIZE}); big.form.submit(); return false\"");
        let form =
            format!("<form method=post action=/delivery target={target}><input type=hidden id=big name=b></form>");
        desk.visit(&site.page("/", &(home(&link) + &form))).await;
        panel.run(OPEN_DELIVERY).await;
        let card = panel.reach(APPROVAL).await;
        assert!(card.contains("POST") && posts(&site).is_empty(), "{target}: {card}");
        panel.answer(answer).await;
        panel.ends(if answer == "Approve" { DONE } else { "declined" }).await;
        desk.released().await;
        let sizes: Vec<_> = posts(&site).iter().map(String::len).collect();
        assert_eq!(sizes, [SIZE + 2][..usize::from(answer == "Approve")], "{target}");
    }
}

#[tokio::test]
async fn a_step_that_the_model_is_unsure_of_asks_first() {
    let desk = Desk::start().await;
    let site = site_with(&[("/delivery", DELIVERY)]).await;
    let panel = &desk.panel;
    let rivals = (1..=20).map(|zone| format!("<li><a href=/delivery?zone={zone}>Delivery</a>"));
    desk.visit(&site.page("/", &format!("<title>Home</title><ul>{}</ul>", rivals.collect::<String>()))).await;

    panel.run(OPEN_DELIVERY).await;
    panel.shown(UNSURE).await;
    panel.answer("Not this").await;
    panel.shown("[data-phase=paused]").await;
    assert_eq!(desk.tab.evaluate("location.pathname").await, "/");

    panel.press("Step").await;
    panel.shown("[data-step='1']").await;
    assert_eq!(desk.tab.evaluate("location.pathname").await, "/delivery");
}
