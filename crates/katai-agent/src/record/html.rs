//! The one-file report. Each event adds a whole element, so the file reads well wherever a run was cut off.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::event::{Candidate, Event};

pub const HEAD: &str = include_str!("head.html");

pub fn of(event: &Event) -> String {
    match event {
        Event::Started { goal, url, .. } => {
            format!("<header><h1>{}</h1><p>From {}</p></header>\n", escaped(goal), escaped(url))
        }
        Event::Screenshot { jpeg } => {
            format!("<img alt=\"The page\" src=\"data:image/jpeg;base64,{}\">\n", BASE64_STANDARD.encode(jpeg))
        }
        Event::Decided { number, choices, .. } => {
            let rows: String = choices.iter().map(row).collect();
            format!("<details><summary>Step {number}: the choices</summary><table>{rows}</table></details>\n")
        }
        Event::Proposed { step, .. } => format!(
            "<h2>{} <small>{:.0}% · {} ms</small></h2>\n",
            escaped(&format!("{step}{}", quoted(step.text.as_deref()))),
            step.confidence * 100.0,
            step.latency_ms
        ),
        Event::Acted { change, .. } => format!("<p>{}</p>\n", escaped(&change.summary)),
        Event::Noted { message, .. } => format!("<p class=\"note\">{}</p>\n", escaped(message)),
        Event::Finished { report } => format!(
            "<section class=\"result {status}\"><h2>{status}</h2><p>{}</p><p>{} steps in {} ms, ending at {}</p></section>\n",
            escaped(report.reason.as_deref().unwrap_or_default()),
            report.steps.len(),
            report.elapsed_ms,
            escaped(&report.url),
            status = report.status,
        ),
    }
}

fn row(choice: &Candidate) -> String {
    let what = format!("{}{}", choice.target.as_deref().unwrap_or_default(), quoted(choice.text.as_deref()));
    format!(
        "<tr><td><meter value=\"{probability}\"></meter> {:.1}%<td>{}<td>{}",
        choice.probability * 100.0,
        choice.operation,
        escaped(&what),
        probability = choice.probability,
    )
}

fn quoted(text: Option<&str>) -> String {
    text.map(|text| format!(": “{text}”")).unwrap_or_default()
}

/// For text between tags. Nothing from a page or a user is ever put in an attribute.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
