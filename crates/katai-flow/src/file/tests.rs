use serde_json::json;

use super::*;
use crate::testing::noise;
use crate::{Parameter, Store, Target};

const FILE: &str = r#"{
  "katai_workflow": 1,
  "name": "order",
  "start": "https://shop.test/?sid=abc&page=2",
  "parameters": {
    "item": { "type": "choice", "example": "Enamel teapot" },
    "count": { "type": "number", "default": "1" },
    "gift": { "type": "boolean", "default": "no" }
  },
  "steps": [
    { "do": "click", "target": { "role": "link", "name": "${item}", "row": "For Ada Byron, ada@example.org, no. 12345678" } },
    { "do": "type", "target": { "role": "textbox", "name": "Full name" }, "value": "Ada Byron" },
    { "do": "type", "target": { "role": "textbox", "name": "Count" }, "value": "${count}" },
    { "do": "type", "target": { "role": "textbox", "name": "PIN" }, "value": "{{pin}}" },
    { "do": "check", "target": { "role": "checkbox", "name": "Gift" }, "value": "${gift}" },
    { "do": "enter", "sends": true, "on": "/people/Ada_Byron" }
  ]
}"#;

fn workflow() -> Workflow {
    Workflow::parse(FILE.as_bytes()).unwrap()
}

#[test]
fn a_file_is_read_however_an_editor_saved_it() {
    let windows = format!("\u{feff}\r\n{}\r\n\r\n", FILE.replace('\n', "\r\n"));
    let wide = |unit: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    for bytes in [windows.clone().into_bytes(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)] {
        assert_eq!(Workflow::parse(&bytes).unwrap(), workflow());
    }
}

#[test]
fn a_newer_or_broken_file_is_refused_with_its_cause() {
    let cases = [
        (r#""katai_workflow": 1"#, r#""katai_workflow": 2, "loops": []"#, "of version 2"),
        (r#""katai_workflow": 1,"#, "", "not a workflow"),
        (r#""name": "order","#, r#""name": "order""#, "not valid JSON: expected `,` or `}` at line 4"),
        (r#""sends""#, r#""send""#, "unknown field `send`"),
        (r#""order""#, r#""../order""#, "cannot name a workflow"),
        (r#""name": "order","#, r#""name": "order", "site": "..","#, "not a host's name"),
        ("${count}", "${amount}", "${amount}, which is not among its parameters"),
        (r#", "value": "Ada Byron""#, "", "step 2 (type) needs a value"),
        ("${gift}", "${item}", "step 5 (check) takes true, false or a boolean parameter"),
        ("https://shop.test/", "https://${item}.test/", "no parameter before the path"),
        ("https://shop.test/", "javascript:go()//", "must be a web address"),
        (r#""default": "1""#, r#""default": "one""#, "the default of “count” must be a number"),
    ];
    for (from, to, cause) in cases {
        let error = Workflow::parse(FILE.replace(from, to).as_bytes()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(matches!(Workflow::parse(&vec![b' '; MAX_BYTES + 1]), Err(Error::TooLarge)));
    assert!(matches!(Workflow::parse(b"{\xe9}"), Err(Error::Encoding)));
    assert!(matches!(Workflow::parse("[".repeat(100_000).as_bytes()), Err(Error::Syntax(_))));
}

#[test]
fn any_text_survives_the_file_and_no_damage_to_it_panics() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..500 {
        let mut workflow = workflow();
        let [name, row, value] = [(); 3].map(|()| Template::literal(&noise(&mut random)));
        workflow.steps[1].target = Some(Target { name, row, ..Target::default() });
        workflow.steps[1].value = Some(value);
        workflow.parameters["item"] = Parameter { default: Some(noise(&mut random)), ..Parameter::default() };
        let mut bytes = workflow.to_json().into_bytes();
        assert_eq!(Workflow::parse(&bytes).unwrap(), workflow);

        let (at, from) = (random.usize(..bytes.len()), random.usize(..bytes.len()));
        bytes[at] = bytes[from];
        if let Ok(damaged) = Workflow::parse(&bytes) {
            assert_eq!(Workflow::parse(damaged.to_json().as_bytes()).unwrap(), damaged);
        }
    }
}

#[test]
fn values_are_checked_against_the_schema_and_cannot_name_a_secret() {
    let mut workflow = workflow();
    assert_eq!(workflow.schema()["required"], json!(["item"]));
    assert_eq!(
        workflow.function()["function"]["parameters"]["properties"]["gift"],
        json!({"type": "boolean", "default": false})
    );
    workflow.steps[1].value = Some("${item}".into());
    let bind = |values: Value| workflow.bind(values.as_object().unwrap()).map_err(|error| error.to_string());
    let bound = bind(json!({"item": "Mug", "count": 2, "gift": null})).unwrap();
    assert_eq!(["item", "count", "gift"].map(|name| bound.get(name)), ["Mug", "2", "false"]);
    for (values, cause) in [
        (json!({}), "needs a value for item"),
        (json!({"item": "Mug", "colour": "red"}), "no parameter “colour”; it takes item, count, gift"),
        (json!({"item": "Mug", "count": "many"}), "“count” takes a number"),
        (json!({"item": " "}), "cannot be empty"),
        (json!({"item": "{{pin}}"}), "would stand for a secret"),
    ] {
        assert!(bind(values).unwrap_err().contains(cause), "{cause}");
    }
}

#[test]
fn an_export_has_nothing_of_its_owners() {
    let shared = workflow().shareable().unwrap();
    let json = shared.to_json();
    for private in ["Enamel", "Ada", "Byron", "example.org", "12345678", "sid", "default"] {
        assert!(!json.contains(private), "{private} in {json}");
    }
    assert_eq!(
        Workflow::parse(json.as_bytes()).unwrap().schema()["required"],
        json!(["item", "count", "gift", "full_name"])
    );
    assert_eq!(
        (shared.secrets().as_str(), shared.start.to_string().as_str()),
        ("{{pin}}", "https://shop.test/?page=2")
    );
}

#[test]
fn a_store_keeps_verbs_apart_and_lists_past_a_broken_file() {
    let home = tempfile::tempdir().unwrap();
    let store = Store::in_home(home.path());
    let verb = Workflow { site: Some("shop.test:8000".into()), ..workflow() };
    let path = store.save(&workflow()).unwrap();
    store.save(&verb).unwrap();
    std::fs::write(path.with_file_name("broken.json"), "{").unwrap();
    assert_eq!(store.list().unwrap().iter().map(Result::is_ok).collect::<Vec<_>>(), [false, true]);
    store.remove("order").unwrap();
    assert!(matches!(store.load("order"), Err(Error::Unknown(_))));
    assert_eq!(store.load("shop.test:8000/order").unwrap(), verb);
    assert!(["../order", "/order", "a/../b", ""].iter().all(|id| matches!(store.path(id), Err(Error::Name(_)))));
}

#[test]
fn an_export_asks_for_a_personal_row_and_for_text_around_a_parameter() {
    let file = FILE.replace(r#""name": "${item}""#, r#""name": "Delete""#).replace("${count}", "${count}, call Ada");
    let shared = Workflow::parse(file.as_bytes()).unwrap().shareable().unwrap();
    assert_eq!(shared.steps[0].target.as_ref().unwrap().row.parameters().count(), 1);
    assert!(!shared.to_json().contains("call"));
}

#[test]
fn a_value_cannot_climb_out_of_its_address() {
    let workflow = Workflow::parse(FILE.replace("?sid=abc&page=2", "items/${item}").as_bytes()).unwrap();
    let bind = |item: &str| workflow.bind(json!({"item": item}).as_object().unwrap());
    assert!(bind("mugs/blue..green").is_ok() && bind("../../admin").is_err());
}
