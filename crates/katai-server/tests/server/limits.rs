//! What is refused, and how.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::num::NonZeroUsize;

use katai_core::systemone::MAX_REQUEST_BYTES;
use katai_engine::{EngineOptions, Hub};
use katai_server::Options;
use serde_json::{Value, json};

use crate::fixture::{Checkpoint, Family};
use crate::{KEY, Server, builtin, eventually, options};

fn general() -> Value {
    json!({"state": "It broke.", "questions": {"q": {"type": "noul", "instructions": "Is it a complaint?"}}})
}

fn step() -> Value {
    serde_json::from_str(include_str!("../../../katai-engine/samples/browser-step.json")).unwrap()
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let server = Server::start(builtin(), options(None));
    let one = |question| json!({"state": "x", "questions": {"q": question}}).to_string();
    for (header, body, status, cause) in [
        (None, String::new(), 400, "not valid JSON"),
        (None, "[".repeat(100_000), 400, "recursion limit"),
        (None, " ".repeat(MAX_REQUEST_BYTES + 1), 413, "larger than the limit"),
        (None, "{}".into(), 422, "needs `questions`"),
        (None, one(json!({"type": "box"})), 422, r#"["body","questions","q"]"#),
        (None, general().to_string(), 422, "only browser steps"),
        (Some(("content-encoding", "zstd")), general().to_string(), 400, "request body"),
        (Some(("content-encoding", "compress")), general().to_string(), 415, "zstd"),
        (Some(("origin", "https://site.example")), String::new(), 403, "web pages"),
    ] {
        let reply = server.post(header.as_slice(), body);
        assert!(reply.status == status && reply.json()["detail"].to_string().contains(cause), "{reply:?}");
    }
    let keyless = ["/health", "/openapi.json", "/v1/models", "/metrics", "/v2"];
    assert_eq!(keyless.map(|path| server.send("GET", path, &[], &[]).status), [200, 200, 401, 401, 404]);
    assert_eq!(server.get("/v1/systemone").status, 405);
}

/// Replaces one randomly chosen part, at any depth.
fn damage(value: &mut Value, rng: &mut fastrand::Rng) {
    let mut parts: Vec<&mut Value> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    if !parts.is_empty() && rng.u8(..8) > 0 {
        return damage(parts.swap_remove(rng.usize(..parts.len())), rng);
    }
    let oddities =
        json!([null, true, -1e308, "", " ", "\u{0}→ [", "<mask>", "é ".repeat(3000), [], [[]], {}, {"": null}]);
    *value = rng.choice(oddities.as_array().unwrap()).unwrap().clone();
}

#[test]
fn no_damaged_request_is_the_servers_fault() {
    let checkpoint = Checkpoint::new(Family::MmBert);
    let servers = [builtin(), checkpoint.engine()].map(|engine| Server::start(engine, options(None)));
    let (mut rng, mut answered) = (fastrand::Rng::with_seed(7), 0);
    for round in 0..240 {
        let mut request = step();
        request["state"]["recent_actions"] =
            json!([{"action": "Search", "kind": "fill", "text": "a", "page_changed": true}]);
        request["state"]["elements"] = json!([{"index": "9", "label": "Size", "options": [{"label": "Size → S"}]}]);
        (0..3).for_each(|_| damage(&mut request, &mut rng));
        let reply = servers[usize::from(round % 4 == 0)].ask(&request);
        assert!([200, 422].contains(&reply.status), "{reply:?} for {request}");
        answered += usize::from(reply.status == 200);
    }
    assert!(answered > 40, "only {answered} reached a model");
}

#[test]
fn while_a_model_is_fetched_callers_are_told_to_wait_and_then_why_it_failed() {
    let (checkpoint, silent_hub) = (Checkpoint::new(Family::MmBert), TcpListener::bind("127.0.0.1:0").unwrap());
    let endpoint = format!("http://{}", silent_hub.local_addr().unwrap());
    let hub = Hub { endpoint, offline: false, ..checkpoint.options(0).hub };
    let fallback = EngineOptions { checkpoint: "typed-decisions".into(), hub, ..checkpoint.options(0) };
    let server = Server::start(builtin(), Options { queue: NonZeroUsize::MIN, ..options(Some(fallback)) });

    let (mut first, body) = (TcpStream::connect(server.address).unwrap(), general().to_string());
    let headers = format!("Host: localhost\r\nAuthorization: Bearer {KEY}\r\nContent-Length: {}", body.len());
    write!(first, "POST /v1/systemone HTTP/1.1\r\n{headers}\r\n\r\n{body}").unwrap();
    let download = silent_hub.accept().unwrap();
    let full = server.ask(&step());
    assert!(full.status == 429 && full.retry_after, "{full:?}");

    drop(first);
    eventually(|| server.has_metric("katai_abandoned_total 1") && server.has_metric("katai_queued 0"));
    let loading = server.ask(&general());
    assert!(loading.status == 503 && loading.retry_after, "{loading:?}");
    assert_eq!(server.ask(&step()).json()["model"], "builtin");

    drop((download, silent_hub));
    eventually(|| server.ask(&general()).status != 503);
    let failed = server.ask(&general());
    assert!(failed.status == 424 && failed.text.contains("typed-decisions, which could not be loaded"), "{failed:?}");
}

#[test]
fn the_openapi_document_is_whole_and_describes_what_is_served() {
    let server = Server::start(builtin(), options(None));
    let reply = server.get("/openapi.json");
    let document = reply.json();
    for reference in reply.text.split("\"$ref\":\"#").skip(1) {
        assert!(document.pointer(reference.split('"').next().unwrap()).is_some(), "{reference}");
    }
    for (path, methods) in document["paths"].as_object().unwrap() {
        let status = if methods.get("post").is_some() { server.ask(&step()).status } else { server.get(path).status };
        assert_eq!(status, 200, "{path}");
    }
    assert_eq!(document["components"]["schemas"]["Request"]["required"], json!(["state", "questions"]));
}
