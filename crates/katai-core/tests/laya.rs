//! What a Laya checkpoint reads of a page, in each format.

use katai_core::laya::{self, Format, MAX_OFFERS, PastAction, Rules, Target};
use katai_core::systemone::{Request, python};
use katai_core::{Action, Element, InputKind, Operation, Ref, Role, Snapshot, State};
use serde_json::json;

fn element(id: u32, role: Role, name: &str) -> Element {
    Element { id: Ref(id), role, name: name.into(), ..Element::default() }
}

fn page() -> Snapshot {
    let search = Element { input: InputKind::Text, value: "it's".into(), ..element(7, Role::Searchbox, "Search") };
    let options = vec!["Any".into(), "Within  three working days of the order, or sooner".into()];
    Snapshot {
        url: "https://shop.example/".into(),
        title: "Shop".into(),
        text: "é".repeat(2000),
        elements: vec![
            element(5, Role::Heading, "Shop"),
            Element { state: State::COVERED, ..element(6, Role::Link, "Behind a dialog") },
            Element { state: State::FOCUSED, ..search },
            Element { state: State::OFF_SCREEN, ..element(8, Role::Link, "Far below") },
            Element { options, value: "Any".into(), ..element(9, Role::Select, "Delivery wanted by") },
            element(10, Role::Checkbox, "In stock"),
            Element { state: State::COLLAPSED, ..element(11, Role::Clickable, &"ü".repeat(60)) },
        ],
        ..Snapshot::default()
    }
}

#[test]
fn each_format_packs_its_own_lines() {
    let long = |count| "ü".repeat(count);
    assert_eq!(laya::option_lines(&page(), Format::V2)[4], format!("[4] {} (button) expanded=false", long(60)));
    assert_eq!(
        laya::option_lines(&page(), Format::V3),
        [
            "[1] Search (searchbox) = \"it's\"",
            "[1] Open Search (searchbox) = \"it's\"",
            "[2:1] Delivery wanted by → Within  three working d (combobox) = 'Any'",
            "[3] In stock (checkbox) checked=false",
            &format!("[4] {} (button) expanded=false", long(46)),
        ]
    );
    assert_eq!(
        laya::option_lines(&page(), Format::V5),
        [
            "Search (searchbox) = \"it's\"",
            "Open Search (searchbox) = \"it's\"",
            "Delivery wan → Within three working days of the order, ",
            "In stock (checkbox) checked=false",
            &format!("{} (button) expanded=false", long(50)),
        ]
    );
}

#[test]
fn a_step_offers_operations_in_the_order_that_was_trained() {
    let mut page = page();
    page.viewport.can_scroll_down = true;
    let operations = |enter| {
        let step = laya::step("goal", &page, &[], &Rules::default(), enter);
        Vec::from_iter(step.actions.keys().map(|operation| operation.as_str())).join(" ")
    };
    assert_eq!(operations(false), "TYPE_TEXT CLICK SELECT SCROLL_DOWN WAIT DONE BLOCKED");
    assert_eq!(operations(true), "TYPE_TEXT CLICK SELECT SCROLL_DOWN PRESS_ENTER WAIT DONE BLOCKED");
}

#[test]
fn v5_puts_the_fields_first_and_drops_the_table() {
    let (before, mut after, rules) = (page(), page(), Rules::default());
    after.elements[2].value = " tea ".into();
    let typed = PastAction::new(&before, &Action::on(Operation::TypeText, Ref(7)).with_text("tea"), &after, &rules);
    let request = laya::step("goal", &after, &[typed], &rules, true).request;
    assert_eq!(laya::shorten(request.clone(), Format::Jev, 3), request);
    let rest = r#""page": {"url": "https://shop.example/", "title": "Shop", "text": "ééé"}, "recent_actions": [{"action": "Search", "kind": "fill", "text": "tea", "page_changed": true}]}"#;
    let fields = r#""fields": "Search = 'tea'; Delivery wanted by = 'Any'; In stock: checked=false""#;
    assert_eq!(python::text(&laya::shorten(request.clone(), Format::V3, 3).state), format!("{{{rest}"));
    assert_eq!(python::text(&laya::shorten(request, Format::V5, 3).state), format!("{{{fields}, {rest}"));
}

#[test]
fn a_boolean_flag_is_spelt_as_python_would_and_other_requests_are_left_alone() {
    let request = |name: &str| -> Request {
        let criteria = json!({"1": {"element": "[1] Gift", "current_value": "", "role": "checkbox", "checked": false}});
        let state = json!({"page": {"text": "whole"}, "elements": []});
        json!({"state": state, "questions": {name: {"type": "choice", "criteria": criteria}}}).try_into().unwrap()
    };
    let short = laya::shorten(request("click_target"), Format::V3, 2);
    assert_eq!(short.questions[0].option_texts(), ["1: [1] Gift (checkbox) checked=False"]);
    assert_eq!(laya::shorten(request("topic"), Format::V3, 2), request("topic"));
}

fn random_page(rng: &mut fastrand::Rng, alphabet: &[char]) -> Snapshot {
    let text = |rng: &mut fastrand::Rng, most| (0..rng.usize(..most)).map(|_| *rng.choice(alphabet).unwrap()).collect();
    let roles = [Role::Link, Role::Textbox, Role::Select, Role::Checkbox, Role::Tab, Role::Heading];
    let elements = (0..rng.u32(..400)).map(|id| {
        let role = rng.choice(roles).unwrap();
        Element {
            id: Ref(id),
            role,
            name: text(rng, 40),
            value: text(rng, 25),
            input: if role == Role::Textbox { InputKind::Text } else { InputKind::None },
            options: (0..rng.usize(..6)).map(|_| text(rng, 60)).collect(),
            state: State::from_bits_truncate(rng.u32(..) & rng.u32(..) & rng.u32(..)),
            ..Element::default()
        }
    });
    Snapshot { elements: elements.collect(), ..Snapshot::default() }
}

#[test]
fn any_page_makes_a_valid_step_whose_options_are_its_lines() {
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..40 {
        let page = random_page(&mut rng, &['a', ' ', ' ', '→', '東', '\'', '"', '\n', '[', ']', '(', '=']);
        let (step, offers) = (laya::step("goal", &page, &[], &Rules::default(), true), laya::offers(&page));
        assert!(step.request.validate().is_ok() && offers.len() <= MAX_OFFERS);
        for format in [Format::V2, Format::V3, Format::V5] {
            let short = laya::shorten(step.request.clone(), format, 10);
            assert_eq!(laya::shorten(short.clone(), format, 10), short);
            for operation in [Operation::Click, Operation::TypeText, Operation::Select] {
                let lines = offers.iter().zip(laya::option_lines(&page, format));
                let own = lines.filter(|(offer, _)| offer.action.operation == operation);
                let (actions, texts): (Vec<_>, Vec<_>) =
                    own.map(|(offer, line)| (offer.action.clone(), format!("{}: {line}", offer.target.index))).unzip();
                let question = short.questions.get(&laya::target_question(operation));
                assert_eq!(question.map(|question| question.option_texts()).unwrap_or_default(), texts);
                assert_eq!(step.actions.get(&operation).cloned().unwrap_or_default(), actions);
            }
        }
    }
}

#[test]
fn a_whole_line_reads_back_as_its_target() {
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..20 {
        for offer in laya::offers(&random_page(&mut rng, &['a', 'B', ' ', '東', '\'', '(', ')', '[', '1'])) {
            assert_eq!(Target::read(&offer.target.line(Format::V2).into()), Some(offer.target));
        }
    }
}
