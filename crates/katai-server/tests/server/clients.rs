//! The clients that people have.

use std::path::Path;
use std::process::Command;
use std::{env, thread};

use katai_core::{Action, Element, InputKind, Operation, Ref, Role, Snapshot};
use katai_engine::Remote;
use serde_json::{Value, json};

use crate::fixture::{Checkpoint, Family, oracle_file, read_json};
use crate::{KEY, Server, builtin, options};

#[test]
fn the_official_sdk_works_unchanged() {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let python = env::current_exe().unwrap().ancestors().nth(3).unwrap().join("sdk");
    let python = python.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    assert!(python.exists(), "the SDK is not installed: run `cargo xtask test`");
    let checkpoint = Checkpoint::new(Family::MmBert);
    let server = Server::start(builtin(), options(Some(checkpoint.options(0))));
    let mut client = Command::new(python);
    client.arg(here.join("tests/sdk/client.py")).env("NO_PROXY", "*");
    let output = client.env("TYPESAFE_BASE_URL", server.url()).env("TYPESAFE_API_KEY", KEY).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// The five things that jev-ultrafast demands of an answer, for every question.
fn assert_jev_accepts(request: &Value, response: &Value) {
    assert!(response["model"].is_string(), "{response}");
    for (name, question) in request["questions"].as_object().unwrap() {
        let (offered, answer) = (question["criteria"].as_object().unwrap(), &response["answers"][name]);
        let (choice, probabilities) =
            (answer["choice"].as_str().unwrap(), answer["probabilities"].as_object().unwrap());
        let numbers: Vec<f64> = probabilities.values().map(|p| p.as_f64().unwrap()).collect();
        assert!(offered.contains_key(choice) && probabilities.keys().eq(offered.keys()), "{answer}");
        assert!(numbers.iter().chain([&answer["confidence"].as_f64().unwrap()]).all(|p| (0.0..=1.0).contains(p)));
        assert!((numbers.iter().sum::<f64>() - 1.0).abs() < 0.02, "{answer}");
        assert!(numbers.iter().all(|p| probabilities[choice].as_f64().unwrap() >= p - 1e-6), "{answer}");
    }
}

fn jev_step(links: usize) -> Value {
    let label = |index| if index == links { "Opening hours".into() } else { format!("Article {index}") };
    let link = |index: usize| json!({"role": "link", "value": "", "index": index.to_string(), "label": label(index), "operations": ["CLICK"]});
    let field = json!({"role": "searchbox", "value": "", "index": "1", "label": "Search", "operations": ["TYPE_TEXT"]});
    let target = |index: usize| {
        (
            index.to_string(),
            json!({"element": format!("[{index}] {}", label(index)), "current_value": "", "role": "link"}),
        )
    };
    let question = |criteria: Value| json!({"type": "choice", "instructions": {"goal": "Open the opening hours", "rules": "Be brief."}, "criteria": criteria});
    json!({
        "model": "jev-latest",
        "state": {
            "page": {"url": "https://library.example/", "title": "Library", "text": "Welcome"},
            "elements": Value::from_iter([field].into_iter().chain((2..=links).map(link))),
            "recent_actions": [],
        },
        "questions": {
            "operation": question(json!({"CLICK": "Click", "TYPE_TEXT": "Type", "WAIT": "Wait", "DONE": "Done"})),
            "click_target": question((2..=links).map(target).collect()),
            "type_text_target": question(json!({"1": {"element": "[1] Search", "current_value": "", "role": "searchbox"}})),
        },
    })
}

#[test]
fn jev_ultrafast_accepts_the_answers_of_either_kind_of_model() {
    let checkpoint = Checkpoint::browser();
    let servers = [builtin(), checkpoint.engine()].map(|engine| Server::start(engine, options(None)));
    for links in [2, 251] {
        let request = jev_step(links);
        let responses = servers.each_ref().map(|server| server.ask(&request).json());
        responses.iter().for_each(|response| assert_jev_accepts(&request, response));
        let choices = ["operation", "click_target"].map(|name| responses[0]["answers"][name]["choice"].clone());
        assert_eq!(choices, ["CLICK".to_owned(), links.to_string()]);
    }
}

#[test]
fn a_step_with_bare_lines_for_targets_is_answered_by_the_built_in_model() {
    let question = |criteria| json!({"type": "choice", "criteria": criteria, "instructions": {"goal": "Open the newest submissions page"}});
    let request = json!({
        "state": {
            "page": {
                "title": "Hacker News",
                "url": "https://news.ycombinator.com/",
                "text": "1. Show HN: Katai Decision Head\n2. Ask HN: Browser agent benchmarks?",
            },
            "recent_actions": [],
        },
        "questions": {
            "operation": question(json!({"CLICK": "Click", "SCROLL_DOWN": "Scroll down", "DONE": "Goal satisfied"})),
            "click_target": question(json!({"1": "[1] Hacker News (link)", "2": "[2] new (link)", "3": "[3] past (link)"})),
        },
    });
    let response = Server::start(builtin(), options(None)).ask(&request).json();
    assert_jev_accepts(&request, &response);
    let choices = ["operation", "click_target"].map(|name| response["answers"][name]["choice"].clone());
    assert_eq!(choices, ["CLICK", "2"], "{response}");
}

#[test]
fn a_client_among_many_gets_the_answer_that_it_would_get_alone() {
    let checkpoint = Checkpoint::new(Family::MmBert);
    let server = Server::start(checkpoint.engine(), options(None));
    let questions = &read_json(&oracle_file("mixed.json"))["questions"];
    let ask = |client: usize| {
        let (name, question) = questions.as_object().unwrap().iter().cycle().nth(client).unwrap();
        server.ask(&json!({"state": "word ".repeat(client), "questions": {name: question}})).json()["answers"][name]
            .clone()
    };
    let together: Vec<Value> = thread::scope(|scope| {
        let clients: Vec<_> = (0..64).map(|client| scope.spawn(move || ask(client))).collect();
        clients.into_iter().map(|client| client.join().unwrap()).collect()
    });
    assert_eq!(together, (0..64).map(ask).collect::<Vec<_>>());
    assert!(server.has_metric("katai_responses_total{status=\"200\"} 128") && server.has_metric("katai_queued 0"));
}

#[test]
fn a_remote_decider_takes_the_steps_that_its_checkpoint_would_take_here() {
    let element = |id, role, name: &str| Element { id: Ref(id), role, name: name.into(), ..Element::default() };
    let field = Element { input: InputKind::Text, ..element(1, Role::Searchbox, "Search") };
    let elements = vec![field, element(2, Role::Link, "Hours"), element(3, Role::Link, "Events")];
    let page = Snapshot { url: "https://library.example/".into(), elements, ..Snapshot::default() };
    let (checkpoint, goal) = (Checkpoint::browser(), "Search for 'leek'");
    let server = Server::start(checkpoint.engine(), options(None));
    let remote =
        |key: &str| builtin().begin_with(Remote::new(&(server.url() + "/v1/"), Some(key.into())).unwrap(), goal);

    let [there, here] = [remote(KEY), checkpoint.engine().begin(goal)].map(|mut episode| {
        episode.record(&page, &Action::on(Operation::Click, Ref(2)), &page);
        episode.decide(&page).unwrap().choices
    });
    assert_eq!((there.len(), &there[0].action), (here.len(), &here[0].action));
    for choice in &here {
        let twin = there.iter().find(|other| other.action == choice.action).unwrap();
        assert!((twin.probability - choice.probability).abs() < 0.001, "{twin:?} should be {choice:?}");
    }
    assert!(there.iter().any(|choice| choice.action.text.as_deref() == Some("leek")));
    let refused = remote("another").decide(&page).unwrap_err().to_string();
    assert!(refused.ends_with("it answered 401: the key is wrong"), "{refused}");
}
