//! DONE is a claim.

use katai::Status;

use crate::*;

const SEND_HELLO: &str = "Send the message 'Hello'";

fn sending() -> Script {
    Script::of(&[fill("Message", "Hello"), click("Send message"), DONE])
}

fn scripted_form(on_submit: &str) -> String {
    let script = format!("document.forms[0].onsubmit = async (event) => {{ event.preventDefault(); {on_submit} }}");
    format!("{}<div id=out></div><script>{script}</script>", contact_form("/send"))
}

#[tokio::test]
async fn a_form_that_was_not_sent_is_unconfirmed_and_is_not_sent_on_a_long_shot() {
    let site = site_with(&[("/", &contact_form("/send"))]).await;
    let script = Script::weighing(&[&[fill("Message", "Hello")], &[DONE.at(0.9), click("Send message").at(0.1)]]);
    assert_ended(&run(&site, task(SEND_HELLO), script).await, Status::Unconfirmed, "was not sent");
    assert!(posts(&site).is_empty());
}

#[tokio::test]
async fn an_early_claim_carries_on_to_the_goal() {
    let site = site_with(&[("/", &contact_form("/send"))]).await;
    let script = Script::weighing(&[
        &[DONE.at(0.9), fill("Message", "Hello").at(0.1)],
        &[DONE.at(0.6), click("Send message").at(0.4)],
        &[DONE],
    ]);
    assert_ended(&run(&site, task(SEND_HELLO), script).await, Status::Done, "");
    assert_eq!(posts(&site), ["message=Hello"]);
}

#[tokio::test]
async fn a_submission_that_fails_is_unconfirmed() {
    let complaining = scripted_form("out.innerHTML = '<p role=alert class=error>Error: the message is too short</p>'");
    let incomplete = contact_form("/send").replace("<button>", "<label>Name <input required></label><button>");
    for (page, reason) in [(contact_form(BROKEN), "HTTP 500"), (complaining, "too short"), (incomplete, "Name")] {
        let site = site_with(&[("/", &page)]).await;
        assert_ended(&run(&site, task(SEND_HELLO), sending()).await, Status::Unconfirmed, reason);
    }
}

#[tokio::test]
async fn a_submission_that_is_never_answered_is_unconfirmed() {
    let site = site_with(&[("/", &scripted_form(&format!("await fetch('{HANGING}', {{ method: 'POST' }})")))]).await;
    assert_ended(&run(&site, task(SEND_HELLO), sending()).await, Status::Unconfirmed, "has not answered");
}

#[tokio::test]
async fn a_wrong_password_is_no_success() {
    let login =
        "<form method=post><label>Password <input type=password name=pw></label><button>Sign in</button></form>";
    let site = site_with(&[("/", login)]).await;
    let script = Script::of(&[fill("Password", "{{password}}"), click("Sign in"), DONE]);
    assert_ended(&run(&site, task("Sign in with {{password}}"), script).await, Status::Unconfirmed, "still asks");
}

#[tokio::test]
async fn honest_successes_stand() {
    let filter = "<form role=search><input type=search aria-label=Filter
        oninput='for (const li of fruit.children) li.hidden = !li.textContent.includes(this.value)'><button>Go</button></form>
        <ul id=fruit><li>Pears<li>Plums</ul>";
    let toggle = "<label><input type=checkbox> Dark mode</label>";
    let far_down = "<a href=/terms>Terms</a>";
    let emptied = scripted_form("event.target.message.value = ''; out.textContent = 'Got it'");
    for (page, goal, steps) in [
        (filter, "Show only 'Plums'", &[fill("Filter", "Plums"), DONE][..]),
        (toggle, "Turn on dark mode", &[click("Dark mode"), DONE]),
        (&contact_form("/send"), "Type 'Hello' as the message", &[fill("Message", "Hello"), DONE]),
        (&emptied, SEND_HELLO, &[fill("Message", "Hello"), click("Send message"), DONE]),
        (far_down, "Open the page that mentions 'late fees'", &[click("Terms"), DONE]),
    ] {
        let site = site_with(&[("/", page), ("/terms", "<p style='margin-top:3000px'>There are no late fees.")]).await;
        assert_ended(&run(&site, task(goal), Script::of(steps)).await, Status::Done, "");
    }
}

#[tokio::test]
async fn an_expectation_is_the_whole_test() {
    let site = site_with(&[("/", &contact_form("/send"))]).await;
    for (text, url, status, reason) in [
        ("your MESSAGE was sent", "/s*d", Status::Done, ""),
        ("Order placed", "/send", Status::Unconfirmed, "Order placed"),
        ("Thank you", "/receipt", Status::Unconfirmed, "/receipt"),
    ] {
        let mut task = task("Send the message 'Hello', as in 'a letter'");
        task.expect = katai::Expect { texts: vec![text.into()], url: Some(url.into()) };
        assert_ended(&run(&site, task, sending()).await, status, reason);
    }
}

#[tokio::test]
async fn an_alert_is_believed_after_it_has_gone() {
    let site = site_with(&[("/", &scripted_form("alert('Error: sending failed')"))]).await;
    assert_ended(&run(&site, task(SEND_HELLO), sending()).await, Status::Unconfirmed, "sending failed");
    let site = site_with(&[("/", &scripted_form("alert('Message received')"))]).await;
    let mut expecting = task(SEND_HELLO);
    expecting.expect.texts.push("message received".into());
    assert_ended(&run(&site, expecting, sending()).await, Status::Done, "");
}

#[tokio::test]
async fn a_link_to_a_dead_host_is_no_success() {
    let (_socket, dead) = katai_tests::fixtures::dead_host();
    let site = site_with(&[("/", &format!("<a href={dead}>Partner</a>"))]).await;
    let report = run(&site, task("Open the partner's site"), Script::of(&[click("Partner"), DONE])).await;
    assert_ended(&report, Status::Unconfirmed, "could not be opened");
}

#[tokio::test]
async fn a_form_whose_answer_never_loads_is_not_sent_again() {
    let site = site_with(&[("/", &contact_form(HANGING))]).await;
    let script = Script::of(&[fill("Message", "Hello"), click("Send message")]);
    let options = Options { timeout: std::time::Duration::from_secs(8), ..approving() };
    let report = finish(begin(&site, options, task(SEND_HELLO), script).await).await;
    assert_ended(&report, Status::Unconfirmed, "has not answered");
    assert_eq!(posts(&site).len(), 1);
}

#[tokio::test]
async fn a_claim_that_the_model_doubts_or_that_leaves_an_address_unused_is_unconfirmed() {
    let site = site_with(&[("/", "<h1>Members</h1>")]).await;
    assert_ended(
        &run(&site, task("Open the members"), Script::of(&[DONE.at(0.4)])).await,
        Status::Unconfirmed,
        "40% sure",
    );
    let report = run(&site, task("Invite ada@example.org."), Script::of(&[DONE])).await;
    assert_ended(&report, Status::Unconfirmed, "“ada@example.org”");
}

#[tokio::test]
async fn a_scripted_save_that_fails_in_silence_is_unconfirmed() {
    let (_socket, dead) = katai_tests::fixtures::dead_host();
    let elsewhere = format!("OTHER_SITE{BROKEN}");
    for (url, status, reason) in [
        (BROKEN, Status::Unconfirmed, "HTTP 500"),
        (&dead, Status::Unconfirmed, "no answer"),
        (&elsewhere, Status::Done, ""),
    ] {
        let page = scripted_form(&format!("fetch('{url}', {{ method: 'POST', mode: 'no-cors' }})"));
        let site = site_with(&[("/", &page)]).await;
        assert_ended(&run(&site, task(SEND_HELLO), sending()).await, status, reason);
    }
}

#[tokio::test]
async fn a_run_that_rests_on_a_guess_is_unconfirmed() {
    let site = site_with(&[("/", "<a href=/rules>Rules</a>"), ("/rules", "<h1>Rules</h1>")]).await;
    let script = Script::of(&[click("Rules").at(0.2), DONE]);
    assert_ended(&run(&site, task("Open the opening hours"), script).await, Status::Unconfirmed, "was a guess");
}

#[tokio::test]
async fn a_run_that_rests_on_a_guess_sends_nothing() {
    let site = site_with(&[("/", &contact_form("/sent")), ("/sent", "<h1>Thanks</h1>")]).await;
    let script = Script::of(&[fill("Message", "Hello").at(0.2), click("Send message").at(0.6), DONE]);
    assert_ended(&run(&site, task(SEND_HELLO), script).await, Status::Blocked, "stopped short of CLICK on Send");
    assert!(posts(&site).is_empty());
}

#[tokio::test]
async fn a_write_that_a_backend_on_another_site_did_not_take_is_no_success() {
    let script = "fetch('OTHER_SITE/rows?status=403', {method: 'POST', headers: {Authorization: 'Bearer a'}}); out.textContent = 'OK'";
    let site = site_with(&[("/", &scripted_form(script))]).await;
    assert_ended(&run(&site, task(SEND_HELLO), sending()).await, Status::Unconfirmed, "did not take");
    let mut expecting = task(SEND_HELLO);
    expecting.expect.texts.push("OK".into());
    assert_ended(&run(&site, expecting, sending()).await, Status::Unconfirmed, "did not take");
}

#[tokio::test]
async fn a_download_that_outlasts_its_step_is_waited_for() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let link = format!("<a href=http://{}/big.bin>Report</a>", listener.local_addr().unwrap());
    let (step_ended, step_has_ended) = tokio::sync::oneshot::channel::<()>();
    tokio::spawn(async move {
        let (mut socket, _) = listener.accept().await.unwrap();
        let _request = socket.read(&mut [0; 4096]).await.unwrap();
        let head = "HTTP/1.1 200 OK\r\nContent-Type: application/zip\r\nContent-Length: 8000\r\n\r\n";
        socket.write_all(format!("{head}{}", "a".repeat(4000)).as_bytes()).await.unwrap();
        step_has_ended.await.unwrap();
        tokio::time::sleep(std::time::Duration::from_secs(2)).await;
        socket.write_all(&[b'b'; 4000]).await.unwrap();
    });
    let (site, folder) = (site_with(&[("/", &link)]).await, tempfile::tempdir().unwrap());
    let options = Options { downloads: Some(folder.path().into()), ..approving() };
    let mut session = Session::open(&katai::browser::Browser::Launch(katai_tests::launch()), options).await.unwrap();
    let page = session.navigate(&site.url("/")).await.unwrap();
    let mut agent = Agent::new(session, page, Script::of(&[click("Report"), DONE]), task("Get the report")).unwrap();
    agent.step().await.unwrap();
    step_ended.send(()).unwrap();
    assert_ended(&finish(agent).await, Status::Done, "");
    assert_eq!(std::fs::read(folder.path().join("big.bin")).unwrap().len(), 8000);
}
