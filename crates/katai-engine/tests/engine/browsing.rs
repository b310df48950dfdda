//! Browser steps: episodes, jev-ultrafast's requests, and the self-test.

use katai_core::laya::{self, Format, PastAction, Rules};
use katai_core::systemone::{Answer, Question, Request, Response};
use katai_core::{Action, Element, InputKind, Operation, Ref, Role, Snapshot};
use katai_engine::{Engine, EngineOptions, Error};
use safetensors::Dtype;
use serde_json::json;

use crate::fixture::{Checkpoint, oracle_request};

fn page() -> Snapshot {
    let element = |id, role, name: &str| Element { id: Ref(id), role, name: name.into(), ..Element::default() };
    let sizes = ["Small", "Medium", "Large"].map(String::from).into();
    Snapshot {
        url: "https://seeds.example/".into(),
        title: "Seed Library".into(),
        text: "Welcome to the seed library".into(),
        elements: vec![
            element(10, Role::Link, "Forum"),
            Element { input: InputKind::Text, ..element(11, Role::Searchbox, "Search the library") },
            element(12, Role::Button, "Search"),
            Element { options: sizes, value: "Small".into(), ..element(13, Role::Select, "Packet size") },
            element(14, Role::Link, "Opening hours"),
        ],
        ..Snapshot::default()
    }
}

fn choice<'a>(response: &'a Response, question: &str) -> (&'a str, Vec<f64>) {
    let Answer::Choice { choice, probabilities, .. } = &response.answers[question] else { panic!("not a choice") };
    (choice, probabilities.values().copied().collect())
}

#[test]
fn a_reading_shows_each_heat_with_its_input_and_the_final_among_the_winners() {
    let checkpoint = Checkpoint::browser();
    let mut episode = Engine::load(&checkpoint.options(2)).unwrap().begin("Search for 'leek'");
    let decision = episode.decide(&page()).unwrap();
    let katai_engine::Reading::Questions { contests } = episode.reading(&page()).unwrap() else { panic!("a brief") };
    let (heats, last) = (&contests[0].heats, contests[0].last.as_ref().unwrap());
    assert_eq!((heats.len(), last.options.len()), (3, 3));
    for heat in heats {
        let (winner, within) = &heat.options[0];
        let (_, overall) = last.options.iter().find(|(option, _)| option == winner).unwrap();
        let operation = Operation::ALL.into_iter().find(|operation| winner.starts_with(operation.as_str())).unwrap();
        assert!((within * overall - f64::from(decision.operation_probability(operation))).abs() < 1e-4);
        assert!(heat.input.starts_with("[CLS]") && heat.input.matches("[MASK]").count() == 2, "{}", heat.input);
    }
}

#[test]
fn an_episode_takes_the_step_that_a_jev_client_would_be_told() {
    let (checkpoint, page) = (Checkpoint::browser(), page());
    let rules = Rules::from_sample(&oracle_request("wide-page")).unwrap();
    let (goal, earlier) = ("Search for 'leek'", Action::on(Operation::Click, Ref(10)));
    let mut targeted = 0;
    for format in Format::ALL.into_iter().flat_map(|format| [format; 2]) {
        checkpoint.set("rl_agent_config.json", "laya_fmt", json!(format));
        // A model of noise always likes the same operation, so every other time it is made to like it least.
        checkpoint.rewrite(|name, data| {
            let sign = if name == "scorer.3.weight" { 0x80 } else { 0 };
            (Dtype::F16, data.chunks(2).flat_map(|f16| [f16[0], f16[1] ^ sign]).collect())
        });
        let engine = checkpoint.engine();
        let mut episode = engine.begin(goal);
        episode.record(&page, &earlier, &page);
        let decision = episode.decide(&page).unwrap();
        assert!((decision.choices.iter().map(|choice| choice.probability).sum::<f32>() - 1.0).abs() < 1e-4);

        let step = laya::step(goal, &page, &[PastAction::new(&page, &earlier, &page, &rules)], &rules, false);
        let response = engine.answer(&step.request).unwrap();
        let (operation, probabilities) = choice(&response, "operation");
        for (&operation, probability) in step.actions.keys().zip(probabilities) {
            assert!((f64::from(decision.operation_probability(operation)) - probability).abs() < 1e-4);
        }
        let taken = &decision.choices[0].action;
        assert_eq!(taken.operation.as_str(), operation);
        if taken.target.is_some() {
            let (key, _) = choice(&response, &laya::target_question(taken.operation));
            let offers = laya::offers(&page);
            let told =
                offers.iter().find(|offer| offer.action.operation == taken.operation && offer.target.index == key);
            assert_eq!(taken.target, told.unwrap().action.target);
            targeted += 1;
        }
    }
    assert!(targeted > 0, "no step had a target to compare");
}

#[test]
fn verify_fails_unless_the_model_gives_the_samples_answer() {
    let checkpoint = Checkpoint::browser();
    let response = checkpoint.engine().answer(&oracle_request("wide-page")).unwrap();
    let (given, _) = choice(&response, "operation");
    checkpoint.set("sample_request.json", "expected", json!({"operation": given, "note": "not a question"}));
    assert_eq!(checkpoint.engine().verify().unwrap().expected["operation"], given);

    checkpoint.set(
        "sample_request.json",
        "expected",
        json!({"operation": if given == "DONE" { "WAIT" } else { "DONE" }}),
    );
    assert!(matches!(checkpoint.engine().verify(), Err(Error::Mismatch { actual, .. }) if actual == given));
}

fn builtin() -> Engine {
    Engine::load(&EngineOptions::default()).unwrap()
}

fn assert_jev_accepts(request: &Request, response: &Response) {
    for (name, question) in &request.questions {
        let (Question::Choice { criteria, .. }, Answer::Choice { choice, confidence, probabilities }) =
            (question, &response.answers[name])
        else {
            panic!("{name} is not a choice");
        };
        assert!(probabilities.keys().eq(criteria.keys()) && (0.0..=1.0).contains(confidence));
        assert!(probabilities.values().all(|p| (0.0..=probabilities[choice]).contains(p)));
        assert!((probabilities.values().sum::<f64>() - 1.0).abs() < 0.02);
    }
}

#[test]
fn the_built_in_model_answers_a_step_alike_as_objects_and_as_lines() {
    let (engine, page, rules) = (builtin(), page(), Rules::default());
    let typed = PastAction::new(&page, &Action::on(Operation::TypeText, Ref(11)).with_text("leek"), &page, &rules);
    let request = laya::step("Search for 'leek'", &page, &[typed], &rules, true).request;
    let response = engine.answer(&request).unwrap();
    assert_jev_accepts(&request, &response);
    assert_eq!(engine.answer(&laya::shorten(request, Format::V3, 1200)).unwrap(), response);

    let wide = oracle_request("wide-page");
    assert_jev_accepts(&wide, &engine.answer(&wide).unwrap());
}

#[test]
fn the_built_in_model_refuses_what_is_not_a_browser_step() {
    let mut odd_operation = json!(oracle_request("wide-page"));
    odd_operation["questions"]["operation"]["criteria"]["FLY"] = "Take off".into();
    let mut no_page = oracle_request("wide-page");
    no_page.state = "text".into();
    let cases = [
        (oracle_request("mixed"), "\"remedy\""),
        (odd_operation.try_into().unwrap(), "\"FLY\""),
        (no_page, "`state.page`"),
    ];
    for (request, cause) in cases {
        let error = builtin().answer(&request).unwrap_err();
        let message = error.to_string();
        assert!(error.is_bad_input() && message.contains(cause) && message.contains("typed-decisions"), "{message}");
    }
}

#[test]
fn the_built_in_model_passes_its_sample() {
    assert_eq!(builtin().verify().unwrap().expected["operation"], "TYPE_TEXT");
}

#[test]
fn a_search_is_not_typed_again_as_it_was() {
    let mut page = page();
    page.elements[1].value = "winter leek guide".into();
    let decision = builtin().begin("Search for winter leek guide").decide(&page).unwrap();
    let typing = decision.choices.iter().find(|choice| choice.action.operation == Operation::TypeText).unwrap();
    assert_ne!(typing.action.text.as_deref(), Some("winter leek guide"));
}

#[test]
fn a_long_text_is_not_typed_over_unasked() {
    let mut page = page();
    let (value, input) = ("Sow leeks thinly in early spring. ".repeat(4), InputKind::Multiline);
    page.elements.push(Element { id: Ref(15), role: Role::Textbox, input, value, ..Element::default() });
    let offered = |goal, operation| {
        let choices = builtin().begin(goal).decide(&page).unwrap().choices;
        choices.iter().any(|choice| (choice.action.operation, choice.action.target) == (operation, Some(Ref(15))))
    };
    assert!(!offered("Call the guide 'Leeks'", Operation::TypeText));
    assert!(offered("Add 'Water well' to the guide", Operation::AppendText));
    assert!(offered("Replace the guide with 'Leeks'", Operation::TypeText));
}

#[test]
fn a_laya_episode_types_what_the_built_in_model_would() {
    let typed = |engine: Engine| {
        let decision = engine.begin("Search for 'leek'").decide(&page()).unwrap();
        decision.choices.into_iter().find(|choice| choice.action.operation == Operation::TypeText).unwrap().action
    };
    let expected = Action::on(Operation::TypeText, Ref(11)).with_text("leek");
    assert_eq!([typed(builtin()), typed(Checkpoint::browser().engine())], [expected.clone(), expected]);
}
