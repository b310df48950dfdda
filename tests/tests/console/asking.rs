//! What a run waits for: approvals, secrets and the person's own turn.

use katai_tests::Site;
use katai_tests::command::{PATIENCE, within};
use katai_tests::console::{Console, Viewer};

const FORM: &str = "<title>&lt;img src=x onerror=alert(1)&gt;</title><form method=post action=/send>
    <label>Note <input name=note></label> <label>Password <input name=password type=password></label>
    <button>Send &lt;b&gt;now&lt;/b&gt;</button></form>";

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_sent_until_it_is_approved_and_a_secret_is_never_shown() {
    let site = Site::start().await;
    let form = site.page("/form", FORM);
    let console = Console::start(Console::command());
    let viewer = Viewer::open(&console.url).await;
    viewer.begin("Open it", " ", "Run").await;
    viewer.sees("[role=alert]", "give an address").await;
    viewer.begin("Open it", "two words", "Run").await;
    viewer.sees("[role=alert]", "neither a web address nor a file").await;

    let ask = async |goal: &str| {
        viewer.begin(goal, &form, "Predict only").await;
        viewer.rests("paused", 0).await;
        viewer.overrule("Send <b>now</b>", None).await;
        viewer.sees("[role=alert]", "Approval needed").await;
    };
    ask("Send the note").await;
    viewer.is_accessible().await;
    viewer.keys(" ra").await;
    viewer.press("Pause").await;
    viewer.until("!$('button', 'Pause') && $('button', 'Approve')").await;
    viewer.press("Decline").await;
    viewer.sees("[data-status=blocked]", "declined").await;
    ask("Send the note again").await;
    viewer.tab.key("Escape").await;
    viewer.rests("stopped", 0).await;
    viewer.until("!$('button', 'Approve')").await;
    assert_eq!(site.writes(), []);

    viewer.begin("Send the note 'hello' with password {{password}}", &form, "Predict only").await;
    viewer.fill("[type=password]", "oak-and-elm").await;
    viewer.tab.key("Enter").await;
    viewer.overrule("Note", Some("other words")).await;
    viewer.rests("paused", 1).await;
    viewer.sees("[data-step]", "Yours").await;
    viewer.overrule("Password", Some("{{password}}")).await;
    viewer.rests("paused", 2).await;
    viewer.overrule("Send", None).await;
    viewer.sees("[aria-label='What will be sent']", "other words").await;
    viewer.sees("[aria-label='Live view']", "<img src=x").await;
    let whole_state = "new Promise((done) => {
        new WebSocket(`ws://${location.host}/socket${location.search}`).onmessage =
            ({data}) => data.includes?.('\"state\"') && done(data + JSON.stringify(localStorage)) })";
    let state = viewer.tab.evaluate(whole_state).await.to_string();
    assert!(state.contains("other words") && !state.contains("oak-and-elm"));
    assert_eq!(site.writes(), []);
    viewer.press("Approve").await;
    viewer.rests("paused", 3).await;
    let bodies: Vec<_> = site.writes().into_iter().map(|write| write.body).collect();
    assert_eq!(bodies, ["note=other+words&password=oak-and-elm"]);
    viewer.press("Stop").await;

    viewer.begin("Send the note with password 'ash tree'", &form, "Predict only").await;
    viewer.rests("paused", 0).await;
    let state = viewer.tab.evaluate(whole_state).await.to_string();
    assert!(state.contains("Send the note with") && !state.contains("ash tree") && !state.contains("\"tree"));
    viewer.close().await;
    console.stop();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_person_can_take_over_a_headless_tab_and_hand_it_back() {
    let site = Site::start().await;
    let page = "<meta charset=utf-8><form method=post action=/enter onsubmit=\"return confirm('Really?')\">
        <input name=code aria-label=Code style='position: fixed; inset: 0'></form>
        <style>input { width: 100%; height: 100% }</style>";
    let console = Console::start(Console::command());
    let viewer = Viewer::open(&console.url).await;
    viewer.begin("Open the reports", &site.page("/", page), "Predict only").await;
    viewer.press("Take over").await;
    viewer.click("textarea", "The page").await;
    viewer.keys("r 7?").await;
    viewer.tab.send("Input.insertText", serde_json::json!({"text": "é"})).await;
    viewer.tab.key("Enter").await;
    viewer.sees("[role=alertdialog]", "Really?").await;
    viewer.press("OK").await;
    assert!(within(PATIENCE, || !site.writes().is_empty()));
    assert_eq!(site.writes()[0].body, "code=r+7%3F%C3%A9");
    viewer.press("Resume").await;
    viewer.rests("paused", 0).await;
    viewer.sees("[aria-label='Live view']", "/enter").await;
    viewer.close().await;
    console.stop();
}
