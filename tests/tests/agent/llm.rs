//! The LLM helper, against a stand-in for an OpenAI-compatible server.

use std::time::Duration;

use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Json, Router};
use katai::{Llm, Status};
use serde_json::{Value, json};

use crate::*;

const KEY: &str = "key-of-the-test";

#[derive(Clone, Copy)]
enum Reply {
    Says(&'static str),
    Raw(u16, &'static str),
    Never,
}

struct Mock {
    url: String,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl Mock {
    /// Gives the replies in turn, and then the last one for ever.
    async fn new(replies: &'static [Reply]) -> Self {
        let requests = Arc::<Mutex<Vec<Value>>>::default();
        let seen = requests.clone();
        let answer = move |headers: HeaderMap, Json(request): Json<Value>| async move {
            assert_eq!(headers["authorization"], format!("Bearer {KEY}"));
            let turn = seen.lock().unwrap().len().min(replies.len() - 1);
            seen.lock().unwrap().push(request);
            match replies[turn] {
                Reply::Says(content) => {
                    Json(json!({ "choices": [{ "message": { "content": content } }] })).into_response()
                }
                Reply::Raw(status, body) => {
                    (StatusCode::from_u16(status).unwrap(), [("retry-after", "0")], body).into_response()
                }
                Reply::Never => std::future::pending().await,
            }
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1/", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, Router::new().route("/v1/chat/completions", post(answer))).into_future());
        Self { url, requests }
    }

    fn task(&self, goal: &str, adjust: impl FnOnce(&mut Llm)) -> Task {
        let mut llm = Llm::new(&self.url, "small-model");
        llm.api_key = Some(KEY.into());
        adjust(&mut llm);
        let mut task = task(goal);
        task.llm = Some(llm);
        task
    }

    fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }
}

async fn contact() -> Site {
    site_with(&[("/", &contact_form("/send"))]).await
}

fn sending(text: Option<&'static str>) -> Script {
    Script::of(&[fill("Message", text), click("Send message"), DONE])
}

#[tokio::test]
async fn the_llm_supplies_a_value_after_being_rate_limited() {
    const FENCED: &str = "<think>{maybe}</think>\n```json\n{\"text\": \"Good morning\"}\n```";
    let replies = &[Reply::Raw(429, "slow down"), Reply::Raw(503, "busy"), Reply::Says(FENCED)];
    let (site, mock) = (contact().await, Mock::new(replies).await);
    let extra = json!({ "top_p": 0.5, "max_tokens": null });
    let task = mock.task("Send a greeting", |llm| llm.extra = extra.as_object().unwrap().clone());
    assert_ended(&run(&site, task, sending(None)).await, Status::Done, "");
    assert_eq!(posts(&site), ["message=Good+morning"]);
    let [.., last] = <[Value; 3]>::try_from(mock.requests()).unwrap();
    assert_eq!((&last["model"], &last["top_p"], last.get("max_tokens")), (&json!("small-model"), &json!(0.5), None));
}

#[tokio::test]
async fn a_field_that_the_server_refuses_is_left_out() {
    let replies = &[Reply::Raw(400, "Unsupported parameter: 'max_tokens'"), Reply::Says(r#"{"text": "Hi"}"#)];
    let (site, mock) = (contact().await, Mock::new(replies).await);
    assert_ended(&run(&site, mock.task("Send a greeting", |_| ()), sending(None)).await, Status::Done, "");
    let has_limit: Vec<bool> = mock.requests().iter().map(|request| request.get("max_tokens").is_some()).collect();
    assert_eq!(has_limit, [true, false]);
}

#[tokio::test]
async fn thoughts_that_were_cut_off_are_no_answer_and_the_limit_is_lifted() {
    let replies = &[
        Reply::Raw(
            200,
            r#"{"choices": [{"finish_reason": "length", "message": {"content": "<think>{\"text\": \"Yo\"} or"}}]}"#,
        ),
        Reply::Raw(422, r#"{"error": "response_format: missing field `value`"}"#),
        Reply::Raw(
            200,
            r#"{"choices": [{"message": {"content": [{"thinking": []}, {"text": "{\"text\": \"Hi\"}"}]}}]}"#,
        ),
    ];
    let (site, mock) = (contact().await, Mock::new(replies).await);
    let task = mock.task("Send a greeting", |llm| llm.base_url += "/chat/completions?api-version=1");
    assert_ended(&run(&site, task, sending(None)).await, Status::Done, "");
    assert_eq!((posts(&site), mock.requests()[1].get("max_tokens")), (vec!["message=Hi".into()], None));
}

#[tokio::test]
async fn a_null_means_no_value_and_nothing_is_guessed() {
    let (site, mock) = (contact().await, Mock::new(&[Reply::Says(r#"{"text": null}"#)]).await);
    let report = run(&site, mock.task("Send something", |_| ()), sending(Some("something"))).await;
    assert_ended(&report, Status::Blocked, "“Message” needs a value");
}

#[tokio::test]
async fn every_failure_is_reported_and_the_goals_own_value_is_used() {
    let replies = &[
        Reply::Raw(200, "<html>"),
        Reply::Raw(200, r#"{"choices": []}"#),
        Reply::Says("Sure! Type hello."),
        Reply::Says(r#"{"value": "x"}"#),
        Reply::Says(r#"{"text": ["x"]}"#),
        Reply::Says(r#"{"text": "{{password}}"}"#),
        Reply::Raw(200, r#"{"error": {"code": 502, "message": "the provider is down"}}"#),
        Reply::Raw(401, r#"{"error": {"message": "key-of-the-test is revoked"}}"#),
        Reply::Raw(429, "slow down"),
    ];
    let expected = [
        "not JSON",
        "no message",
        "no JSON object",
        "no \"text\"",
        "not a string",
        "a secret",
        "the provider is down",
        "401: <key> is revoked",
        "429",
    ];
    let (site, mock) = (contact().await, Mock::new(replies).await);
    let task = mock.task("Send Hello", |_| ());
    let notes = notes_of(&task);
    let mut agent = begin(&site, approving(), task, sending(Some("Hello"))).await;
    for cause in expected {
        assert_eq!(agent.predict().await.unwrap().step().text.as_deref(), Some("Hello"));
        assert!(notes().lines().last().unwrap().contains(cause), "{cause}: {}", notes());
    }
    agent.finish(katai::Ending::GaveUp).await;
}

#[tokio::test]
async fn a_silent_llm_with_no_value_to_fall_back_on_is_an_error() {
    let (site, mock) = (contact().await, Mock::new(&[Reply::Never]).await);
    let task = mock.task("Send a greeting", |llm| llm.timeout = Duration::from_millis(300));
    assert_ended(&run(&site, task, sending(None)).await, Status::Error, "did not answer in time");
}

#[tokio::test]
async fn only_an_unsure_step_is_escalated_and_the_pick_becomes_the_likeliest() {
    let site = site_with(&[("/", "<a href=/a>First</a> <a href=/b>Second</a>"), ("/b", "<a href=/>Home</a>")]).await;
    let mock = Mock::new(&[Reply::Says(r#"{"choice": 2}"#)]).await;
    let task = mock.task("Open the second", |llm| llm.escalate_below = 0.7);
    let decisions = Arc::new(Mutex::new(Vec::new()));
    let heard = decisions.clone();
    task.events.subscribe(move |event: &Event| {
        if let Event::Decided { choices, .. } = event {
            heard.lock().unwrap().push(choices.iter().map(|choice| choice.probability).collect::<Vec<_>>());
        }
    });
    let unsure = [click("First").at(0.625), click("Second").at(0.375)];
    let report = run(&site, task, Script::weighing(&[&unsure, &[DONE.at(0.875), click("Home").at(0.125)]])).await;
    assert_eq!((report.ok, targets(&report), mock.requests().len()), (true, vec!["Second"], 1));
    assert_eq!(decisions.lock().unwrap()[0], [0.6875, 0.3125]);
}

#[tokio::test]
async fn a_pick_that_was_not_offered_changes_nothing() {
    let site = site_with(&[("/", "<a href=/a>First</a> <a href=/b>Second</a>")]).await;
    let mock = Mock::new(&[Reply::Says(r#"{"choice": 3}"#)]).await;
    let task = mock.task("Open one", |llm| llm.escalate_below = 0.7);
    let notes = notes_of(&task);
    let script = Script::weighing(&[&[click("First").at(0.6), click("Second").at(0.4)], &[DONE]]);
    let report = run(&site, task, script).await;
    assert_eq!(targets(&report), ["First"]);
    assert!(notes().contains("not one of those offered"), "{}", notes());
}

#[tokio::test]
async fn a_secret_never_reaches_the_llm_even_when_the_page_shows_it() {
    let page = "<label>Token <input oninput='echo.textContent = document.title = this.value'></label><p id=echo></p>
        <label>Note <input></label>";
    let site = site_with(&[("/", page)]).await;
    let mock = Mock::new(&[Reply::Says(r#"{"text": "spare", "choice": 1}"#)]).await;
    let task = mock.task("Enter the token {{token}} and a note", |llm| llm.escalate_below = 1.0);
    let script =
        Script::weighing(&[&[fill("Token", "{{token}}")], &[fill("Note", None).at(0.6), DONE.at(0.4)], &[DONE]]);
    assert_ended(&run(&site, task, script).await, Status::Done, "");
    let sent = json!(mock.requests()).to_string();
    assert_eq!(mock.requests().len(), 2);
    assert!(sent.contains("{{token}}") && !sent.contains("s3cret"), "{sent}");
}

#[tokio::test]
async fn the_llm_has_no_say_in_where_a_secret_or_a_file_goes() {
    let page = "<input aria-label=Token><input aria-label=Comment><input type=file aria-label=Scan>
        <button>First</button><button>Second</button>";
    let site = site_with(&[("/", page)]).await;
    let mock = Mock::new(&[Reply::Says(r#"{"choice": 2}"#)]).await;
    let task = mock.task("Enter the token {{token}}", |llm| llm.escalate_below = 0.9);
    let (leak, upload) = (fill("Comment", "{{token}}").at(0.25), fill("Scan", "Cargo.toml").at(0.2));
    let script = Script::weighing(&[
        &[fill("Token", "{{token}}").at(0.4), leak, click("First").at(0.2), click("Second").at(0.15)],
        &[click("First").at(0.4), leak, upload, click("Second").at(0.15)],
        &[DONE],
    ]);
    assert_eq!(targets(&run(&site, task, script).await), ["Token", "Second"]);
    let [request] = <[Value; 1]>::try_from(mock.requests()).unwrap();
    assert!(!request.to_string().contains("Comment (") && !request.to_string().contains("Scan ("), "{request}");
}

#[tokio::test]
async fn a_password_written_in_the_goal_is_typed_and_shown_nowhere() {
    let page = "<form method=post action=/send><input type=password name=p aria-label=Password>
        <input aria-label=Note><button>Send</button></form>";
    let site = site_with(&[("/", page)]).await;
    let mock = Mock::new(&[Reply::Says(r#"{"text": "spare"}"#)]).await;
    let task = mock.task("Send the password 'hunter22' and a note", |_| ());
    let folder = tempfile::tempdir().unwrap();
    task.events.subscribe(katai::Recorder::create(folder.path()).unwrap());
    let typing = [fill("Password", "hunter22").at(0.9), fill("Note", "hunter22").at(0.1)];
    let report = run(&site, task, Script::weighing(&[&typing, &[fill("Note", None)], &[click("Send")], &[DONE]])).await;
    assert_eq!((report.steps[0].text.as_deref(), posts(&site)), (Some("••••••••"), vec!["p=hunter22".into()]));
    let journal = std::fs::read_to_string(folder.path().join("journal.jsonl")).unwrap();
    let shown = format!("{journal}{report:?}{}", mock.requests()[0]);
    assert!(!shown.contains("hunter22"), "{shown}");
}
