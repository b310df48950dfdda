//! A request on its way out.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;

/// A request as the browser reports it, before it has left.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outgoing {
    pub frame_id: String,
    pub resource_type: String,
    pub request: Http,
    pub redirected_request_id: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Http {
    pub url: String,
    pub method: String,
    pub headers: HashMap<String, String>,
    #[serde(default)]
    post_data_entries: Vec<Part>,
}

#[derive(Clone, Debug, Deserialize)]
struct Part {
    /// Missing for a file.
    bytes: Option<String>,
}

impl Outgoing {
    /// As a script would send it.
    pub fn post(url: &str, content_type: &str, body: &str) -> Self {
        let request = Http {
            url: url.into(),
            method: "POST".into(),
            headers: [("content-type".into(), content_type.into())].into(),
            post_data_entries: vec![Part { bytes: Some(STANDARD.encode(body)) }],
        };
        Self { frame_id: String::new(), resource_type: "Fetch".into(), request, redirected_request_id: None }
    }

    pub fn is_document(&self) -> bool {
        self.resource_type == "Document"
    }

    pub fn known_body(&self) -> Vec<u8> {
        let parts = self.request.post_data_entries.iter();
        parts.filter_map(|part| STANDARD.decode(part.bytes.as_ref()?).ok()).flatten().collect()
    }

    pub fn is_scripted(&self) -> bool {
        matches!(self.resource_type.as_str(), "XHR" | "Fetch" | "Ping")
    }

    pub fn has_safe_method(&self) -> bool {
        matches!(self.request.method.as_str(), "GET" | "HEAD" | "OPTIONS")
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.request.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The body in base64, unless part of it is a file.
    pub fn whole_body(&self) -> Option<String> {
        let is_whole = self.request.post_data_entries.iter().all(|part| part.bytes.is_some());
        is_whole.then(|| STANDARD.encode(self.known_body()))
    }

    /// The method, and the address without its query, which often holds a token that changes.
    pub fn endpoint(&self) -> (&str, &str) {
        (&self.request.method, self.request.url.split('?').next().unwrap_or_default())
    }

    /// Equal for the requests of one poll, which differ only in a cursor or a time stamp.
    pub fn signature(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        let bytes = self.request.method.bytes().chain(self.request.url.bytes()).chain(self.known_body());
        bytes.filter(|byte| !byte.is_ascii_digit()).for_each(|byte| hasher.write_u8(byte));
        hasher.finish()
    }

    /// The names and values of a body that is a form, in either of a form's encodings.
    pub fn form_fields(&self, body: &str) -> Option<Vec<(String, String)>> {
        let kind = self.header("content-type")?;
        if kind.contains("urlencoded") {
            return Some(url::form_urlencoded::parse(body.as_bytes()).into_owned().collect());
        }
        let boundary = format!("\r\n--{}", kind.split_once("boundary=")?.1);
        let field = |part: &str| {
            let (head, value) = part.split_once("\r\n\r\n")?;
            Some((head.split_once("name=\"")?.1.split('"').next()?.to_owned(), value.to_owned()))
        };
        Some(body.split(&boundary).filter_map(field).collect())
    }
}
