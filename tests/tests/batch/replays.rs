use katai_tests::Site;
use katai_tests::command::Katai;
use katai_tests::fixtures::posts;
use katai_tests::ledger::{contact_workflow, store};
use serde_json::{Value, json};

const COOKIE: &str = "c00kie-5f2a9d81e7b3";
const TOKEN: &str = "t0ken-91c4be07a6d2";
const PASSWORD: &str = "oak & elm 7";

const PAGE: &str = "<title>Contact us</title><img src=/logo.png><form method=post action='/send?redirect=/thanks'>
    <input type=hidden name=csrf_token><label>Message <input name=message></label>
    <label>PIN <input name=pin type=password></label> <button hidden>Send message</button></form>
    <iframe src=OTHER_SITE/frame></iframe>
    <script>
      new WebSocket(location.origin.replace('http', 'ws') + '/socket');
      fetch('/session?_=' + Date.now()).then((it) => it.text()).then((text) => {
        document.forms[0].csrf_token.value = JSON.parse(text.slice(text.indexOf('{'))).token;
        document.querySelector('button').hidden = false;
      });
    </script>";

#[tokio::test(flavor = "multi_thread")]
async fn a_recording_has_no_credential_and_replays_through_the_gate_with_no_network() {
    let site = Site::start().await;
    let start = site.page_with_header("/", PAGE, "set-cookie", &format!("sid={COOKIE}; HttpOnly"));
    site.page("/session", &json!({"token": TOKEN}).to_string());
    site.page("/frame", "<p>Opening hours<script>fetch('/hours')</script>");
    site.page("/thanks", &format!("<title>Sent</title><p role=status>Thank you<!-- {COOKIE} oak &amp; elm 7 -->"));
    let folder = tempfile::tempdir().unwrap();
    let mut workflow = contact_workflow(&start);
    let pin = json!({"do": "type", "target": {"role": "textbox", "name": "PIN"}, "value": "{{pin}}"});
    workflow["steps"].as_array_mut().unwrap().insert(1, pin);
    store(folder.path(), &workflow);
    let har = folder.path().join("write.har").display().to_string();
    let run = |message: &str, pin: &str, options: &[&str]| {
        let args = ["flow", "run", "write", message, "--json", "--headless"];
        Katai::new(&[&args, options].concat()).env("KATAI_HOME", folder.path()).env("KATAI_SECRET_PIN", pin).finish()
    };

    run("message=Hello", PASSWORD, &["--yes", "--record-har", &har]).ended("done", 0);
    assert_eq!(posts(&site), [format!("csrf_token={TOKEN}&message=Hello&pin=oak+%26+elm+7")]);
    let written = std::fs::read_to_string(&har).unwrap();
    for private in [COOKIE, TOKEN, "elm", "set-cookie"] {
        assert!(!written.to_lowercase().contains(private), "{private} is in {written}");
    }
    let entries = serde_json::from_str::<Value>(&written).unwrap()["log"]["entries"].take();
    assert!(entries.as_array().unwrap().iter().any(|entry| entry["request"]["url"] == site.other_url("/hours")));

    let live = site.received();
    assert!(site.was_asked_for("/socket"));
    run("message=Hello", "a-dummy", &["--yes", "--replay-har", &har]).ended("done", 0);
    run("message=Hello", "a-dummy", &["--replay-har", &har]).ended("needs_approval", 3);
    let reason = run("message=Bye", "a-dummy", &["--yes", "--replay-har", &har]).ended("error", 4);
    assert!(
        reason.starts_with("POST ") && reason.contains("message=Bye&pin=katai-secret-pin” is not in the recording"),
        "{reason}"
    );
    let reason =
        Katai::run(&site.url("/elsewhere"), "Open the prices", &["--replay-har", &har]).finish().ended("error", 4);
    assert_eq!(reason, format!("GET {} is not in the recording", site.url("/elsewhere")));
    assert_eq!(site.received(), live, "a replay reaches no server");
}
