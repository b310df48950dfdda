//! What the page has printed to its console, and the requests that it has made.

use std::collections::VecDeque;

use katai_page::text;
use serde_json::Value;

use crate::transport::Event;

/// Older entries of each kind give way.
const ENTRY_LIMIT: usize = 200;
const TEXT_LIMIT: usize = 1000;
const BODY_LIMIT: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// `log`, `warning`, `error` and the like, or `exception`.
    pub level: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Exchange {
    id: String,
    pub method: String,
    pub url: String,
    pub is_document: bool,
    /// With their names in lower case. Cookies are not among them.
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
    pub status: Option<u16>,
    pub failure: Option<String>,
}

#[derive(Debug, Default)]
pub struct Log {
    pub messages: VecDeque<Message>,
    pub exchanges: VecDeque<Exchange>,
    pub(crate) introduction: Vec<(String, String)>,
}

/// A remote object, as the browser's console would print it on one line.
pub(crate) fn describe(object: &Value) -> String {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    match (object.get("value"), object["preview"]["properties"].as_array()) {
        (Some(value), _) => plain(value),
        (None, Some(properties)) if object["subtype"] != "error" => {
            let entry = |property: &Value| format!("{}: {}", plain(&property["name"]), plain(&property["value"]));
            format!("{{{}}}", properties.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
        _ => plain(object.get("description").unwrap_or(&object["type"])),
    }
}

impl Log {
    pub(crate) fn hear(&mut self, Event { method, params, .. }: &Event) {
        let at = |pointer| params.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        let status = |pointer| params.pointer(pointer).and_then(Value::as_u64).map(|status| status as u16);
        let id = at("/requestId");
        match &**method {
            "Runtime.consoleAPICalled" => {
                let parts: Vec<_> = params["args"].as_array().into_iter().flatten().map(describe).collect();
                self.print(at("/type"), &parts.join(" "));
            }
            "Runtime.exceptionThrown" => self.print("exception", &describe(&params["exceptionDetails"]["exception"])),
            "Network.requestWillBeSent" if matches!(at("/type"), "Document" | "XHR" | "Fetch") => {
                if let Some(redirected) = self.exchange(id) {
                    redirected.status = status("/redirectResponse/status");
                }
                let (method, url) = (at("/request/method").into(), text::tidy(at("/request/url"), TEXT_LIMIT));
                let (is_document, headers) = (at("/type") == "Document", headers(&params["request"]));
                let body =
                    params["request"]["postData"].as_str().filter(|body| body.len() <= BODY_LIMIT).map(Into::into);
                let (id, status, failure) = (id.into(), None, None);
                keep(&mut self.exchanges, Exchange { id, method, url, is_document, headers, body, status, failure });
            }
            "Network.requestWillBeSentExtraInfo" => {
                self.introduction = headers(params);
                self.introduction.retain(|(name, _)| matches!(&**name, "user-agent" | "accept-language"));
            }
            "Network.responseReceived" => {
                self.exchange(id).into_iter().for_each(|exchange| exchange.status = status("/response/status"));
            }
            "Network.loadingFailed" => {
                self.exchange(id).into_iter().for_each(|exchange| exchange.failure = Some(at("/errorText").into()));
            }
            _ => {}
        }
    }

    fn print(&mut self, level: &str, text: &str) {
        keep(&mut self.messages, Message { level: level.into(), text: text::tidy(text, TEXT_LIMIT) });
    }

    fn exchange(&mut self, id: &str) -> Option<&mut Exchange> {
        self.exchanges.iter_mut().rfind(|exchange| exchange.id == id)
    }
}

fn headers(request: &Value) -> Vec<(String, String)> {
    let headers = request["headers"].as_object().into_iter().flatten();
    headers.filter_map(|(name, value)| Some((name.to_lowercase(), value.as_str()?.into()))).collect()
}

fn keep<T>(entries: &mut VecDeque<T>, entry: T) {
    entries.push_back(entry);
    entries.drain(..entries.len().saturating_sub(ENTRY_LIMIT));
}
