//! What the built-in model takes from a goal to type in a field.

use katai_core::{Action, Element, Form, InputKind, Operation, Ref, Role, Snapshot, State};
use katai_engine::{Engine, EngineOptions, Error};

fn form(title: &str, searches: bool, fields: &[(&str, InputKind)], button: &str) -> Snapshot {
    let field = |&(name, input): &(&str, InputKind)| Element {
        role: Role::Textbox,
        name: name.into(),
        input,
        ..Element::default()
    };
    let submit = Element { role: Role::Button, name: button.into(), state: State::SUBMITS, ..Element::default() };
    let numbered = |(element, id)| Element { id: Ref(id), form: Some(0), ..element };
    Snapshot {
        url: "https://site.example/".into(),
        title: title.into(),
        elements: fields.iter().map(field).chain([submit]).zip(0..).map(numbered).collect(),
        forms: vec![Form { searches, posts: !searches, ..Form::default() }],
        ..Snapshot::default()
    }
}

fn search() -> Snapshot {
    form("Welcome", true, &[("Search", InputKind::Text)], "Go")
}

/// What it would type in each field of the page.
fn typed(goal: &str, page: &Snapshot) -> Vec<Option<String>> {
    let decision = Engine::load(&EngineOptions::default()).unwrap().begin(goal).decide(page).unwrap();
    let actions = decision.choices.into_iter().map(|choice| choice.action);
    let mut typing: Vec<Action> = actions.filter(|action| action.operation == Operation::TypeText).collect();
    typing.sort_by_key(|action| action.target);
    typing.into_iter().map(|action| action.text).collect()
}

#[test]
fn a_search_box_gets_the_query_and_nothing_else() {
    let cases = [
        ("Search Wikipedia for Alan Turing and open the article", "Alan Turing"),
        ("Search Amazon for usb hubs", "usb hubs"),
        ("Search for node.js", "node.js"),
        ("Search for salt and pepper", "salt and pepper"),
        ("Search for the Beatles", "the Beatles"),
        ("Look up artificial intelligence", "artificial intelligence"),
        ("Type hello into the search box", "hello"),
        ("Search for \"Widow's Bay\"", "Widow's Bay"),
        ("Open Bob's page and find Ann's post", "Bob"),
    ];
    let given = cases.map(|(goal, _)| typed(goal, &search()).remove(0).unwrap_or_default());
    assert_eq!(given, cases.map(|(_, query)| query));
}

#[test]
fn each_field_gets_its_own_value() {
    let flights = form("Flights", true, &[("From", InputKind::Text), ("To", InputKind::Text)], "Find flights");
    assert_eq!(typed("Fly from 'Zurich' to 'London'", &flights), [Some("Zurich".into()), Some("London".into())]);
}

#[test]
fn a_field_that_the_goal_says_nothing_of_gets_no_value() {
    let sign_up = form("Sign up", false, &[("Email", InputKind::Email), ("Phone number", InputKind::Tel)], "Sign up");
    assert_eq!(typed("Sign up with a+b@x.org", &sign_up), [Some("a+b@x.org".into()), None]);
}

#[test]
fn a_secret_is_never_searched_for() {
    for goal in ["Search for {{password}}", "Search for \"my {{password}} here\""] {
        assert_eq!(typed(goal, &search()), [None], "{goal}");
    }
}

#[test]
fn a_goal_that_is_too_long_to_read_is_bad_input() {
    let error =
        Engine::load(&EngineOptions::default()).unwrap().begin(&"go on ".repeat(100)).decide(&search()).unwrap_err();
    assert!(matches!(error, Error::Goal(_)) && error.is_bad_input(), "{error}");
}

#[test]
fn a_file_that_is_no_model_is_named() {
    let checkpoint = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml").to_owned();
    let error = Engine::load(&EngineOptions { checkpoint, ..EngineOptions::default() }).err().unwrap().to_string();
    assert!(error.contains("Cargo.toml") && error.contains("not a Katai model"), "{error}");
}
