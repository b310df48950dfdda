//! Requests, answers, and text as Python writes it.

use katai_core::systemone::{Answer, MAX_REQUEST_BYTES, Request, python};
use serde_json::{Value, json};

fn with_question(question: Value) -> String {
    json!({"state": "x", "questions": {"q": question}}).to_string()
}

#[test]
fn a_bad_request_is_refused_with_its_cause() {
    let labels = |count: usize| json!({"type": "choice", "criteria": Vec::from_iter(0..count)});
    let many = |count: usize, question: Value| json!({"state": "x", "questions": (0..count).map(|i| (i.to_string(), question.clone())).collect::<Value>()});
    let cases = [
        ("".into(), "not valid JSON: EOF"),
        ("[".repeat(1000), "recursion limit"),
        (" ".repeat(MAX_REQUEST_BYTES + 1), "larger than the limit"),
        ("[]".into(), "must be a JSON object"),
        (r#"{"state": "x"}"#.into(), "needs `questions`"),
        (r#"{"state": null, "questions": {}}"#.into(), "needs a `state`"),
        (r#"{"state": "x", "questions": {}}"#.into(), "has 0 questions"),
        (many(65, labels(2)).to_string(), "has 65 questions"),
        (many(5, labels(255)).to_string(), "1275 options in all"),
        (with_question(labels(0)), "question \"q\" has 0 options"),
        (with_question(labels(256)), "has 256 options"),
        (with_question(json!({"type": "box"})), "has type \"box\""),
        (with_question(json!({"criteria": ["a"]})), "needs a `type`"),
        (with_question(json!({"type": "score", "criteria": {"a": "b"}})), "an array of levels"),
        (with_question(json!({"type": "score", "criteria": vec!["a"; 33]})), "has 33 levels"),
        (with_question(json!({"type": "noul"})), "needs `instructions`"),
        (with_question(json!({"type": "noul", "criteria": {"yes": "a"}})), "`true` and `false`"),
        (with_question(json!({"type": "choice", "criteria": ["a"], "option_order": [0]})), "`option_order`"),
    ];
    for (body, cause) in cases {
        let message = Request::parse(body.as_bytes()).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(Request::parse(b"\xff\xfe{\0").unwrap_err().to_string().contains("UTF-16"));
}

#[test]
fn a_request_keeps_its_order_and_survives_a_round_trip() {
    let body = "\u{feff}{\"model\": \"any\", \"extra\": 1, \"state\": {\"z\": 1, \"a\": 2}, \"questions\": {\r\n\
        \"z\": {\"type\": \"choice\", \"criteria\": {\"b\": null, \"a\": {\"y\": 0, \"x\": false}, \"c\": \"\"}},\r\n\
        \"a\": {\"type\": \"noul\", \"criteria\": {\"true\": \"it is\"}},\
        \"m\": {\"type\": \"score\", \"criteria\": [\"low\", [1]]}}}";
    let request = Request::parse(body.as_bytes()).unwrap();
    assert_eq!(python::text(&request.state), r#"{"z": 1, "a": 2}"#);
    let texts: Vec<String> = request.questions.values().map(|question| question.option_texts().join("|")).collect();
    let noul = "false: no, the statement does not hold|true: it is";
    assert_eq!(texts, [r#"b|a: {"y": 0, "x": false}|c"#, noul, "level 0: low|level 1: [1]"]);
    assert_eq!(Request::parse(&serde_json::to_vec(&request).unwrap()).unwrap(), request);
}

#[test]
fn a_mangled_request_is_refused_or_valid() {
    let whole =
        with_question(json!({"type": "choice", "instructions": {"goal": "é"}, "criteria": {"a": [1], "b": null}}));
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..3000 {
        let mut bytes = whole.clone().into_bytes();
        let (from, to) = (rng.usize(..bytes.len()), rng.usize(..bytes.len()));
        bytes[to] = bytes[from];
        if let Ok(request) = Request::parse(&bytes) {
            assert!(request.questions.values().all(|question| !question.option_texts().is_empty()));
        }
    }
}

#[test]
fn every_choice_passes_jevs_checks() {
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..200 {
        let count = rng.usize(1..=255);
        let body = with_question(json!({"type": "choice", "criteria": Vec::from_iter(0..count)}));
        let sharpness = rng.i32(0..40);
        let weights: Vec<f64> = (0..count).map(|_| rng.f64().powi(sharpness)).collect();
        let shares: Vec<f64> = weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect();
        let answer = Answer::new(&Request::parse(body.as_bytes()).unwrap().questions["q"], &shares);
        let Answer::Choice { choice, confidence, probabilities } = answer else { panic!("not a choice") };
        assert!(probabilities.keys().cloned().eq((0..count).map(|label| label.to_string())));
        assert!(probabilities.values().all(|p| (0.0..=probabilities[&choice]).contains(p)));
        assert!((probabilities.values().sum::<f64>() - 1.0).abs() < 0.02 && (0.0..=1.0).contains(&confidence));
    }
}

#[test]
fn json_is_spelt_as_python_spells_it() {
    let value = json!({"b": [1.0, 0.0001, 0.00001, 1e15, 1e16, 1.5e-300, -2, null], "a": "é/\"\n\u{1}\u{7f}😀"});
    let numbers = r#"{"b": [1.0, 0.0001, 1e-05, 1000000000000000.0, 1e+16, 1.5e-300, -2, null], "a": "#;
    assert_eq!(python::json(&value), format!("{numbers}\"é/\\\"\\n\\u0001\u{7f}😀\"}}"));
    assert_eq!(python::ascii_json(&value), format!(r#"{numbers}"\u00e9/\"\n\u0001\u007f\ud83d\ude00"}}"#));
}

#[test]
fn escaped_json_reads_back_as_itself() {
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..500 {
        let text: String = (0..20).map(|_| if rng.bool() { rng.char(..) } else { rng.char(..'\u{100}') }).collect();
        let value = json!({&text: [text, (rng.f64() - 0.5) * 10_f64.powi(rng.i32(-30..30))]});
        let escaped = python::ascii_json(&value);
        assert!(escaped.is_ascii());
        assert_eq!(serde_json::from_str::<Value>(&escaped).unwrap(), value);
    }
}

#[test]
fn strings_are_quoted_as_python_quotes_them() {
    let cases = [
        ("plain", "'plain'"),
        ("it's", "\"it's\""),
        ("it's \"so\"", r#"'it\'s "so"'"#),
        ("a\\b\n\t\u{0}\u{7f}", r"'a\\b\n\t\x00\x7f'"),
        ("\u{a0}\u{ad}\u{200b}\u{2028}\u{e0001}", r"'\xa0\xad\u200b\u2028\U000e0001'"),
        ("\u{301}é東😀", "'\u{301}é東😀'"),
    ];
    for (text, quoted) in cases {
        assert_eq!(python::repr(text), quoted);
    }
}
