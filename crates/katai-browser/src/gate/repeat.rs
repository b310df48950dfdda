//! Whether a POST may be made with no browser, and so with nobody to ask.

use base64::Engine;
use serde_json::json;

use super::purpose::{Message, Purpose};

pub fn only_reads(url: &str, content_type: &str, body: &str) -> bool {
    let outgoing = json!({"frameId": "", "resourceType": "Fetch", "request": {
        "url": url, "method": "POST", "headers": {"content-type": content_type},
        "postDataEntries": [{"bytes": base64::engine::general_purpose::STANDARD.encode(body)}],
    }});
    serde_json::from_value(outgoing).is_ok_and(|outgoing| Message::of(&outgoing).purpose() == Purpose::Reads)
}
