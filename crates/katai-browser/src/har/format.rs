//! HAR 1.2. What a replay does not need is written as the format demands, and is not read.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

#[derive(Serialize, Deserialize)]
pub struct Archive {
    pub log: Log,
}

#[derive(Serialize, Deserialize)]
pub struct Log {
    #[serde(skip_deserializing)]
    version: &'static str,
    #[serde(skip_deserializing)]
    creator: Value,
    pub entries: Vec<Entry>,
}

impl Archive {
    pub fn new(entries: Vec<Entry>) -> Self {
        let creator = json!({"name": "Katai", "version": env!("CARGO_PKG_VERSION")});
        Self { log: Log { version: "1.2", creator, entries } }
    }
}

#[derive(Clone, Default, Deserialize)]
pub struct Entry {
    #[serde(skip)]
    pub started: jiff::Timestamp,
    #[serde(skip)]
    pub waited_ms: i128,
    pub request: Request,
    pub response: Response,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Request {
    pub method: String,
    pub url: String,
    #[serde(default)]
    pub headers: Vec<Header>,
    #[serde(default, rename = "postData")]
    pub body: Body,
}

#[derive(Clone, Default, Deserialize)]
pub struct Response {
    /// Below 100 when none came.
    pub status: i64,
    #[serde(default)]
    pub headers: Vec<Header>,
    #[serde(default, rename = "content")]
    pub body: Body,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub name: String,
    pub value: String,
}

pub fn header<'a>(headers: &'a [Header], name: &str) -> &'a str {
    headers.iter().find(|header| header.name.eq_ignore_ascii_case(name)).map_or("", |header| &header.value)
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Written")]
pub struct Body(pub Vec<u8>);

#[derive(Deserialize)]
struct Written {
    #[serde(default)]
    text: String,
    encoding: Option<String>,
}

impl TryFrom<Written> for Body {
    type Error = base64::DecodeError;

    fn try_from(Written { text, encoding }: Written) -> Result<Self, Self::Error> {
        if encoding.as_deref() == Some("base64") { STANDARD.decode(text).map(Self) } else { Ok(Self(text.into())) }
    }
}

impl Body {
    /// Text is kept readable, so that a recording can be reviewed before it is committed.
    fn written(&self, headers: &[Header]) -> Value {
        let kind = header(headers, "content-type");
        match str::from_utf8(&self.0) {
            Ok(text) => json!({"mimeType": kind, "text": text}),
            Err(_) => json!({"mimeType": kind, "text": STANDARD.encode(&self.0), "encoding": "base64"}),
        }
    }
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { started, waited_ms, request, response } = self;
        let query = request.url.split_once('?').unwrap_or_default().1;
        let query = url::form_urlencoded::parse(query.as_bytes()).into_owned();
        let mut entry = json!({
            "startedDateTime": format!("{started:.3}"),
            "time": waited_ms,
            "request": {
                "method": request.method, "url": request.url, "httpVersion": "", "cookies": [],
                "headers": request.headers, "headersSize": -1, "bodySize": request.body.0.len(),
                "queryString": query.map(|(name, value)| Header { name, value }).collect::<Vec<_>>(),
            },
            "response": {
                "status": response.status, "statusText": "", "httpVersion": "", "cookies": [],
                "headers": response.headers, "headersSize": -1, "bodySize": -1,
                "redirectURL": header(&response.headers, "location"),
                "content": response.body.written(&response.headers),
            },
            "cache": {},
            "timings": {"send": 0, "wait": waited_ms, "receive": 0},
        });
        entry["response"]["content"]["size"] = response.body.0.len().into();
        if !request.body.0.is_empty() {
            entry["request"]["postData"] = request.body.written(&request.headers);
        }
        entry.serialize(serializer)
    }
}
