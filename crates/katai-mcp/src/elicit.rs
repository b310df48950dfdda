//! A question for the user, as a form that their host shows them. The agent sees neither it nor the answer.

use katai_tools::{Need, Question};
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction};
use rmcp::service::{RequestContext, RoleServer};
use serde_json::json;

/// The form's one field. A host that accepts empty forms by itself must not approve by doing so.
pub const FIELD: &str = "approve";

pub fn is_supported(context: &RequestContext<RoleServer>) -> bool {
    let elicitation = context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    // A client that names no mode has forms.
    elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

pub fn form(Question { need, link, .. }: &Question) -> ElicitRequestParams {
    let (title, place) = match (need, link) {
        (Need::Approval(_), _) => ("Approve", String::new()),
        (Need::Help { .. }, Some(link)) => ("I have finished", format!("\nThe tab is at {link}")),
        (Need::Help { .. }, None) => ("I have finished", "\nThe tab is in Katai's own window.".into()),
    };
    let schema =
        json!({"type": "object", "properties": {FIELD: {"type": "boolean", "title": title}}, "required": [FIELD]});
    let requested_schema = serde_json::from_value(schema).expect("a form with one tick box is a valid one");
    ElicitRequestParams::FormElicitationParams { meta: None, message: format!("{need}{place}"), requested_schema }
}

pub fn is_yes(result: &ElicitResult) -> bool {
    result.action == ElicitationAction::Accept && result.content.as_ref().is_some_and(|content| content[FIELD] == true)
}
