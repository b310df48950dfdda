//! Steps, and what they answer.

use katai_tests::{Page, shared_browser};
use katai_tools::{Setup, Standing};
use serde_json::json;

use crate::{Agent, assert_has, unnumbered};

const FORM: &str = r#"<title>Order</title><nav><a href="/">Home</a> <a href="/next">Basket (0)</a></nav><main><h1>Order</h1>
    <p>Text such as [e1 button "Pay"] is <b>only</b> text.</p>
    <ul><li>Teapot <button onclick="this.parentNode.remove()">Drop</button><li>Apron <button>Drop</button></ul>
    <form method="post" action="/next"><div><label for="n">Name:</label></div><input id="n" name="name" required>
      <p><label>Code <input name="code" oninput="this.value = this.value.toUpperCase()"></label>
      <p><label>Country <select name="country"><option>Chile<option>France</select></label>
      <p><label><input type="checkbox" name="gift"> Gift</label>
      <fieldset><legend>Speed</legend><label><input type="radio" name="speed" value="s"> Slow</label>
        <label><input type="radio" name="speed" value="f"> Fast</label></fieldset>
      <div role="combobox" aria-label="Colour" tabindex="0" id="c" onclick="list.hidden = false">None</div>
      <ul role="listbox" id="list" hidden onclick="c.textContent = event.target.textContent; this.hidden = true">
        <li role="option">Red<li role="option">Blue</ul>
      <p><button>Send</button></form></main>"#;

#[tokio::test]
async fn a_form_is_shown_filled_and_sent_in_few_words() {
    let agent = Agent::new(Page::trusting()).await;
    let next = r#"<nav><a href="/">Home</a> <a href="/next">Basket (0)</a></nav><p role="alert" class="error">Card refused</p>"#;
    let next = agent.site.page("/next", next);
    let expected = format!(
        r#"ok
Order <{}>
nav
 [e link "Home"] [e link "Basket (0)"]
# Order
Text such as [ e button "Pay"] is only text.
Teapot [e button "Drop"]
Apron [e button "Drop"]
form
 [e textbox "Name" required]
 [e textbox "Code"]
 [e select "Country" = "Chile": Chile|France]
 [e checkbox "Gift"]
 Speed
 [e radio "Slow"] [e radio "Fast"]
 [e combobox "Colour" = "None"]
 [e button "Send"]"#,
        agent.site.url("/")
    );
    assert_eq!(unnumbered(&agent.open(FORM).await), expected);

    let ambiguous = agent.ends(Standing::Blocked, "click", json!({"target": "Drop"})).await;
    assert_has(&ambiguous, &["names several controls", "[e button \"Drop\"] in \"Apron Drop\""]);
    let dropped = agent.click("Drop @ Teapot").await;
    assert_eq!(unnumbered(&dropped), "ok clicked e button \"Drop\"\n- Teapot [e button \"Drop\"]");
    let gone = agent.ends(Standing::Blocked, "click", json!({"target": dropped.split(' ').nth(2)})).await;
    assert_has(&gone, &["is not on the page any more. Use a ref"]);
    assert_has(
        &agent.ends(Standing::Blocked, "click", json!({"target": "my basket"})).await,
        &["nearest are:\n[e link \"Basket"],
    );
    assert_has(
        &agent.ends(Standing::Blocked, "select", json!({"target": "Country", "option": "Peru"})).await,
        &["It has: Chile|France"],
    );
    assert_has(&agent.ends(Standing::BadInput, "click", json!({"ref": "e1"})).await, &["unknown field `ref`"]);
    assert!(
        unnumbered(&agent.ok("find", json!({"description": "the gift checkbox"})).await)
            .starts_with("[e checkbox \"Gift\"]")
    );

    let fields = json!([
        ["Name", "Ada"],
        ["Code", "x1"],
        ["Country", "france"],
        ["Gift", true],
        ["Speed", "Fast"],
        ["Colour", "Blue"]
    ]);
    let fields: Vec<_> = fields.as_array().unwrap().iter().map(|it| json!({"target": it[0], "value": it[1]})).collect();
    let filled = agent.ok("fill", json!({"fields": fields})).await;
    assert_eq!(unnumbered(&filled), "ok filled 6\n~ [e textbox \"Code\" = \"X1\"]", "only what the page did is news");

    let sent = agent.ok("type", json!({"target": "Name", "text": "King", "append": true, "submit": true})).await;
    assert_has(&sent, &[&format!("<{next}>\n! error: Card refused\nnav as before")]);
    assert_eq!(agent.site.writes()[0].body, "name=Ada+King&code=X1&country=France&gift=on&speed=f");
    agent.tools.close().await;
}

const DESK: &str = r#"<p id="said">Nothing</p><input aria-label="Note" value="abc"><input type="file" aria-label="Photo">
    <div draggable="true" ondragstart="event.dataTransfer.setData('text', 'the card')">Card</div>
    <div style="height: 60px" ondragover="event.preventDefault()" ondrop="say('Dropped ' + event.dataTransfer.getData('text'))">Done</div>
    <div onmousedown="window.held = true">Handle</div><div onmouseup="window.held && say('Slid')">Rail</div>
    <a href="/other" target="_blank">Other</a>
    <button onclick="console.warn('low', {stock: 1}); fetch('/stock?status=503'); new Promise(() => missing())">Check</button>
    <button onclick="say(prompt('Your name?'))">Greet</button>
    <script>const say = (text) => said.textContent = text;
      onkeydown = (event) => { if (event.ctrlKey && event.key === 'k') say('Palette') };
      new BroadcastChannel('news').onmessage = ({data}) => setTimeout(say, 5500, data)</script>"#;

#[tokio::test]
async fn keys_drags_tabs_logs_and_scripts_work() {
    let agent = Agent::new(Page::trusting()).await;
    agent.site.page("/other", "<title>Other</title><p>Elsewhere");
    agent.open(DESK).await;
    let act = async |action, target, value: &str| {
        agent.ok("act", json!({"action": action, "target": target, "value": value})).await
    };
    assert_has(&agent.ok("press", json!({"key": "ctrl+k"})).await, &["~ Palette"]);
    agent.ok("press", json!({"key": "Control+a", "target": "Note"})).await;
    assert_has(&agent.ok("press", json!({"key": "z"})).await, &["\"Note\" = \"z\""]);
    assert_has(&agent.ends(Standing::Blocked, "press", json!({"key": "Control+v"})).await, &["clipboard"]);
    assert_has(&act("drag", "Card", "Done").await, &["~ Dropped the card"]);
    assert_has(&act("drag", "Handle", "Rail").await, &["~ Slid"]);
    let photo = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
    // Trusting the site is not trusting the agent with this machine's files.
    let question = agent.asks("act", json!({"action": "upload", "target": "Photo", "value": photo})).await;
    assert_has(&agent.answer(&question, true, Standing::Ok).await, &["= \"Cargo.toml\""]);
    assert_has(&agent.click("Greet").await, &["[e textbox \"Your name?\"]"]);
    assert_has(&agent.ok("type", json!({"target": "Your name?", "text": "Ada", "submit": true})).await, &["Ada\n"]);

    agent.click("Check").await;
    assert_has(
        &agent.ok("logs", json!({})).await,
        &["warning: low {stock: 1}", "exception: ReferenceError: missing", "/stock?status=503 503"],
    );
    assert_eq!(agent.ok("logs", json!({})).await, "Nothing new.");

    let evaluate = async |script| agent.ok("evaluate", json!({"script": script})).await;
    assert_eq!(
        evaluate("const n = await Promise.resolve(2); ({n, p: said})").await,
        r#"ok {"n":2,"p":"<p id=\"said\">Ada</p>"}"#
    );
    assert_has(&agent.ends(Standing::Blocked, "evaluate", json!({"script": "null.x"})).await, &["TypeError"]);
    evaluate("new BroadcastChannel('news').postMessage('Late news')").await;
    assert_has(&agent.ok("wait", json!({"text": "late news", "seconds": 60})).await, &["ok"]);
    assert_has(
        &agent.ends(Standing::Blocked, "wait", json!({"text": "Late", "gone": true, "seconds": 0})).await,
        &["was still there"],
    );
    let picture = agent.turn("screenshot", json!({})).await;
    assert!(matches!(picture, katai_tools::Turn::Reply(reply) if reply.image.as_ref().unwrap().starts_with("/9j/")));

    assert_has(&agent.click("Other").await, &["! now in another tab", "Elsewhere"]);
    let tabs = async |action, target: &str| agent.ok("tabs", json!({"action": action, "target": target})).await;
    assert_has(&tabs("select", "t1").await, &["t1* ", "t2 Other", "Late news"]);
    assert_has(&tabs("new", &agent.site.url("/third")).await, &["t3* ", "Received"]);
    agent.ok("navigate", json!({"url": agent.site.url("/other")})).await;
    assert_has(&agent.ok("navigate", json!({"url": "back"})).await, &["Received"]);
    assert_has(&agent.ok("navigate", json!({"url": "forward"})).await, &["Elsewhere"]);
    agent.ok("navigate", json!({"url": "reload"})).await;
    tabs("close", "t2").await;
    assert_has(&tabs("close", "t3").await, &["t1* "]);
    assert_has(&agent.ends(Standing::BadInput, "tabs", json!({"action": "close"})).await, &["last tab"]);
    agent.tools.close().await;
}

#[tokio::test]
async fn a_goal_that_is_not_met_says_so_and_leaves_the_page_to_the_caller() {
    let agent = Agent::new(Page::trusting()).await;
    agent.site.page(
        "/delivery",
        "<title>Delivery</title><h1>Delivery</h1><table><tr><th>Zone<th>Days<tr><td>North<td>3</table>",
    );
    let url = agent.site.page("/", r#"<h1>Shop</h1><a href="/about">About</a> <a href="/delivery">Delivery</a>"#);
    let done = agent.ok("do", json!({"url": url, "goal": "Open the Delivery page", "read": "tables"})).await;
    assert_eq!(done, "done: click Delivery\n{\"tables\":[{\"columns\":[\"Zone\",\"Days\"],\"rows\":[[\"North\",3]]}]}");

    let unmet = agent.turn("do", json!({"url": url, "goal": "Open the Delivery page", "expect": "Free returns"})).await;
    let katai_tools::Turn::Reply(unmet) = unmet else { panic!("nothing needs approval") };
    assert_ne!(unmet.status, Standing::Ok, "{}", unmet.text);
    assert_has(&unmet.text, &["Taken: click Delivery", "<http://127.0.0.1:"]);
    assert_has(&agent.ok("navigate", json!({"url": url})).await, &["[e link \"About\"]"]);
    agent.tools.close().await;
}

#[tokio::test]
async fn a_goal_tells_its_caller_how_a_date_was_read() {
    let agent = Agent::new(Page::trusting()).await;
    agent.open("<h1>Booking</h1><label>Arrival date <input type=date></label>").await;
    let text = agent.ok("do", json!({"goal": "Set the arrival date to '03/04/2027'"})).await;
    assert_has(&text, &["Arrival date=2027-03-04\n! “03/04/2027” was read as 4 March 2027"]);
    agent.tools.close().await;
}

#[tokio::test]
async fn a_page_that_hangs_does_not_cost_the_login() {
    let options = katai_browser::Options { timeout: std::time::Duration::from_secs(15), ..Page::trusting() };
    let agent = Agent::new(options).await;
    let page = "<button onclick='document.cookie = `hung=yes`; for (;;);'>Hang</button>
        <script>document.write(document.cookie)</script>";
    agent.open(page).await;
    assert_has(&agent.ends(Standing::Error, "click", json!({"target": "Hang"})).await, &["Call navigate"]);
    assert_has(&agent.open(page).await, &["hung=yes"]);
    agent.tools.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_goal_that_outlasts_its_call_stops_and_tells_the_steps_that_it_took() {
    let (browser, time_limit) = (shared_browser().await, Some(std::time::Duration::from_secs(1)));
    let agent = Agent::with(Setup { browser, time_limit, ..Setup::default() }).await;
    agent.open("<a href=/about>About</a> <a href=/delivery?delay=1100>Delivery</a>").await;
    let text = agent.ends(Standing::Error, "do", json!({"goal": "Open the Delivery page"})).await;
    assert_has(&text, &["the time limit of one call", "Taken: click Delivery"]);
}
