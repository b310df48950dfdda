//! `GET /openapi.json`. The schemas come from the types themselves.

use katai_core::systemone::{MAX_REQUEST_BYTES, MAX_TOTAL_OPTIONS, Request, Response};
use katai_flow::{Outcome, Workflow};
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::workflows::{APPROVAL, PATH};
use crate::{SYSTEM_ONE, metrics};

pub fn document(workflows: Option<Vec<Workflow>>) -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut reading = settings.clone().for_deserialize().into_generator();
    let mut writing = settings.for_serialize().into_generator();
    let (request, response) = (json!(reading.subschema_for::<Request>()), json!(writing.subschema_for::<Response>()));
    let workflows = workflows.map(|all| (all, json!(writing.subschema_for::<Outcome>())));
    let mut schemas = reading.take_definitions(true);
    schemas.extend(writing.take_definitions(true));

    let text = || json!({"type": "string"});
    let list = |item| json!({"type": "array", "items": item});
    let refusal = object([("detail", object([("error_type", text()), ("message", text())]))]);
    let invalid = object([("detail", list(object([("loc", list(text())), ("msg", text()), ("type", text())])))]);
    let models =
        object([("models", list(object([("name", text()), ("description", text()), ("release_date", text())])))]);
    schemas.insert("Refusal".into(), refusal);
    let no_key = refused("The server has a key, and the request does not");

    let mut document = json!({
        "openapi": "3.1.0",
        "info": {"title": "Katai's SystemOne API", "version": env!("CARGO_PKG_VERSION")},
        "security": [{"key": []}, {}],
        "paths": {
            SYSTEM_ONE: {"post": {
                "operationId": "systemOne",
                "summary": "Answer typed questions about a state",
                "requestBody": carrying(
                    &format!("Plain or zstd. At most {MAX_REQUEST_BYTES} bytes, and {MAX_TOTAL_OPTIONS} options in all"),
                    request,
                ),
                "responses": {
                    "200": carrying("An answer for each question", response),
                    "400": refused("The body is not JSON"),
                    "401": no_key,
                    "403": refused("The caller is a web page, or names another host"),
                    "408": refused("The body came too slowly"),
                    "413": refused("The body is too large"),
                    "415": refused("The body has images, or an unknown encoding"),
                    "422": carrying("The request breaks a rule or a limit", invalid),
                    "424": refused("The model for this question could not be loaded"),
                    "429": refused("The queue is full; see Retry-After"),
                    "500": refused("The model failed"),
                    "503": refused("The model for this question is loading; see Retry-After"),
                },
            }},
            "/v1/models": {"get": {
                "operationId": "listModels",
                "summary": "List the models",
                "responses": {"200": carrying("The models that answer here", models), "401": no_key},
            }},
            "/health": {"get": {
                "operationId": "health",
                "summary": "Check that the server is up",
                "security": [],
                "responses": {"200": carrying("It is", object([("status", json!({"const": "ok"}))]))},
            }},
            "/metrics": {"get": {
                "operationId": "metrics",
                "summary": "Read the Prometheus metrics",
                "responses": {"200": {"description": "The metrics", "content": {metrics::CONTENT_TYPE: {}}}, "401": no_key},
            }},
        },
        "components": {"schemas": schemas, "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    });
    if let Some((workflows, outcome)) = workflows {
        document["paths"][PATH] = json!({"get": {
            "operationId": "listWorkflows",
            "summary": "List the workflows, as tools for an LLM's function calling",
            "security": [{"key": []}],
            "responses": {"200": carrying("The workflows", object([("tools", list(json!({"type": "object"})))])), "401": no_key},
        }});
        for workflow in workflows {
            document["paths"][format!("{PATH}/{}", workflow.name)] = json!({"post": operation(&workflow, &outcome)});
        }
    }
    document
}

fn operation(workflow: &Workflow, outcome: &Value) -> Value {
    let approval =
        "The `preview.approval` of an earlier answer to the same values. It serves once. Without it, nothing is sent";
    json!({
        "operationId": format!("flow_{}", workflow.name),
        "summary": workflow.summary(),
        "security": [{"key": []}],
        "parameters": [{"name": APPROVAL, "in": "header", "description": approval, "schema": {"type": "string"}}],
        "requestBody": carrying("A value for each parameter", workflow.schema().into()),
        "responses": {
            "200": carrying("How the run ended. `ok` says whether it succeeded", outcome.clone()),
            "400": refused("The body is not the workflow's values"),
            "401": refused("The key is missing or wrong"),
            "403": refused("The caller is a web page, or names another host"),
            "409": refused("The approval has been used, has lapsed or is for other values"),
            "429": refused("Too many workflows are running"),
        },
    })
}

fn refused(why: &str) -> Value {
    carrying(why, json!({"$ref": "#/components/schemas/Refusal"}))
}

fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let names = fields.each_ref().map(|(name, _)| *name).to_vec();
    json!({"type": "object", "required": names, "properties": fields.into_iter().collect::<Value>()})
}

fn carrying(description: &str, schema: Value) -> Value {
    json!({"description": description, "content": {"application/json": {"schema": schema}}})
}
