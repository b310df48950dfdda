//! What a script's request says that it is for. Many sites read by POST, so the method alone does not tell.

use katai_core::policy;
use katai_page::text;
use serde_json::Value;
use url::Url;

use super::request::Outgoing;

/// The fields in which one address that serves many operations is told which is meant.
const OPERATION_FIELDS: &str = "_method|method|action|op|operation|operationname|cmd|command|do|task|intent";
/// "Update" is not one: frameworks that draw on the server call every round trip an update.
const WRITES: &str = "mutation|save|create|add|insert|edit|set|put|patch|write|toggle|mark|like|unlike|favorite|\
    favourite|star|unstar|follow|unfollow|vote|upvote|downvote|watch|unwatch|subscribe|bookmark|pin|unpin|archive|\
    cancel|accept|approve|reject|assign|move|rename|enable|disable|join|leave|block|mute|draft|autosave|upload|\
    checkout|logout|log out|log in|sign out";
/// These tell only as a name's first word, where they outweigh the rest, as in `getDraft`.
const LEADING_READS: &str = "get|list|fetch|load";
const READS: &str =
    "search|msearch|query|queries|find|filter|lookup|browse|suggest|suggestions|autocomplete|typeahead|paginate";
/// What a site learns about a visit is none of the user's data.
const MEASURES: &str = "analytics|telemetry|metrics|stats|beacon|collect|rum|track|tracking|log|logging|heartbeat|\
    ping|pageview|impression|consent";
const CHECKS: &str = "check|validate|validation|verify|exists|available|availability";
const QUERY_FIELDS: &str = "q|query|term|search|keyword|keywords|prefix|filter|filters|facets|sort|orderby|cursor";
/// These tell only with a number: `page` can also name the page to change.
const PAGING_FIELDS: &str = "page|offset|limit|per_page|pagesize|draw";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Reads,
    Writes,
    /// It checks a value, which for a tick box may mean ticking it.
    Checks,
    Unknown,
}

/// What can be read from a request's address and body.
pub struct Message {
    method: String,
    /// The path's segments, last first.
    segments: Vec<String>,
    /// With their names in lower case.
    fields: Vec<(String, String)>,
}

impl Message {
    pub fn of(outgoing: &Outgoing) -> Self {
        let url = Url::parse(&outgoing.request.url).ok();
        let body = String::from_utf8_lossy(&outgoing.known_body()).into_owned();
        let mut fields: Vec<_> = url.iter().flat_map(|url| url.query_pairs().into_owned()).collect();
        match serde_json::from_str(&body) {
            Ok(json) => json_fields(json, &mut fields),
            Err(_) => fields.extend(outgoing.form_fields(&body).into_iter().flatten()),
        }
        fields.iter_mut().for_each(|(name, _)| name.make_ascii_lowercase());
        let path = url.as_ref().map_or("", Url::path);
        let segments = path.rsplit('/').filter(|segment| !segment.is_empty()).map(words).collect();
        Self { method: outgoing.request.method.clone(), segments, fields }
    }

    /// The names of the operations that its fields ask for, as lower-case words.
    pub fn operations(&self) -> Vec<String> {
        self.values(OPERATION_FIELDS).map(words).collect()
    }

    /// Whether it has the token with which a site guards its changes against forgery.
    pub fn has_token(&self) -> bool {
        self.fields.iter().any(|(name, _)| ["token", "csrf", "nonce"].iter().any(|word| name.contains(word)))
    }

    pub fn purpose(&self) -> Purpose {
        let operations = self.operations();
        let measures = |name: &String| text::mentions(name, MEASURES);
        if self.method != "POST" {
            return Purpose::Writes;
        }
        if self.values("query").any(|query| query.contains('{') && text::mentions(query, "mutation")) {
            let only_measures = !operations.is_empty() && operations.iter().all(measures);
            return if only_measures { Purpose::Reads } else { Purpose::Writes };
        }
        // A GraphQL document with no mutation reads, whatever it is called. One that is posted to `/save` is only data.
        if self.values("query").any(|query| query.trim_end().ends_with('}')) {
            return if self.segments.first().is_some_and(|last| writes(last)) {
                Purpose::Writes
            } else {
                Purpose::Reads
            };
        }
        let named: Vec<Purpose> = operations.iter().chain(self.segments.first()).map(|name| named(name)).collect();
        // The deed can come before the thing's id.
        let has_id = self.segments.first().is_some_and(|last| last.contains(|c: char| c.is_ascii_digit()));
        let before_id = self.segments.get(1).filter(|_| has_id);
        if named.contains(&Purpose::Writes) || before_id.is_some_and(|name| writes(name)) {
            Purpose::Writes
        } else if named.contains(&Purpose::Reads)
            || self.segments.iter().any(|segment| measures(segment) || text::mentions(segment, "search"))
            || self.values(QUERY_FIELDS).next().is_some()
            || self.values(PAGING_FIELDS).any(|value| value.parse::<u32>().is_ok())
        {
            Purpose::Reads
        } else if named.contains(&Purpose::Checks) {
            Purpose::Checks
        } else {
            Purpose::Unknown
        }
    }

    fn values(&self, names: &'static str) -> impl Iterator<Item = &str> {
        let is_named = move |(name, _): &&(String, String)| names.split('|').any(|wanted| wanted == name);
        self.fields.iter().filter(is_named).map(|(_, value)| value.as_str())
    }
}

fn words(identifier: &str) -> String {
    text::identifier_words(identifier).join(" ")
}

fn writes(name: &str) -> bool {
    text::mentions(name, WRITES) || name.split(' ').any(policy::is_grave)
}

fn named(name: &str) -> Purpose {
    if text::mentions(name.split(' ').next().unwrap_or_default(), LEADING_READS) {
        Purpose::Reads
    } else if writes(name) {
        Purpose::Writes
    } else if text::mentions(name, READS) || text::mentions(name, MEASURES) {
        Purpose::Reads
    } else if text::mentions(name, CHECKS) {
        Purpose::Checks
    } else {
        Purpose::Unknown
    }
}

/// An object's own fields, or those of each object in a batch. What is nested in them is data.
fn json_fields(json: Value, fields: &mut Vec<(String, String)>) {
    match json {
        Value::Array(batch) => batch.into_iter().for_each(|call| json_fields(call, fields)),
        Value::Object(object) => fields.extend(object.into_iter().map(|(name, value)| match value {
            Value::String(text) => (name, text),
            Value::Number(number) => (name, number.to_string()),
            _ => (name, String::new()),
        })),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::Purpose::{Checks, Reads, Unknown, Writes};
    use super::*;

    #[test]
    fn a_post_is_told_by_its_query_its_operation_its_path_or_its_fields() {
        let parts = "--b\r\nContent-Disposition: form-data; name=\"action\"\r\n\r\nsaveDraft\r\n--b--\r\n";
        for (path, body, purpose) in [
            ("/graphql", r#"{"operationName": "EditPage", "query": "query EditPage { page { id } }"}"#, Reads),
            ("/graphql", r#"[{"query": "{ me { id } }"}, {"query": "mutation { cheer(id: 4) }"}]"#, Writes),
            ("/graphql", r#"{"operationName": "TrackView", "query": "mutation TrackView { seen }"}"#, Reads),
            ("/graphql", r#"{"operationName": "FeedQuery", "extensions": {}}"#, Reads),
            ("/reports/save", r#"{"query": "{ me { id } }"}"#, Writes),
            ("/rpc", r#"{"jsonrpc": "2.0", "method": "getDraft"}"#, Reads),
            ("/ajax.php", "action=load_more&nonce=1f", Reads),
            ("/ajax.php?action=follow", "page=2", Writes),
            ("/ajax.php", parts, Writes),
            ("/items/4", "_method=DELETE", Writes),
            ("/search/save", "q=kettle", Writes),
            ("/like/4", "", Writes),
            ("/log-out", "", Writes),
            ("/analytics/v2/batch", "[]", Reads),
            ("/people", "draw=2&start=10", Reads),
            ("/people", "page=Tea", Unknown),
            ("/list/4", "", Unknown),
            ("/events", r#"{"event": {"query": "lunch"}}"#, Unknown),
            ("/users/check-name", "name=ada", Checks),
        ] {
            let kind =
                if body == parts { "multipart/form-data; boundary=b" } else { "application/x-www-form-urlencoded" };
            let outgoing = Outgoing::post(&format!("https://shop.test{path}"), kind, body);
            assert_eq!(Message::of(&outgoing).purpose(), purpose, "{path} {body}");
        }
    }

    #[test]
    fn no_other_field_makes_a_request_that_names_a_write_pass_for_a_read() {
        let mut random = fastrand::Rng::with_seed(13);
        let bits: Vec<_> = "q=|page=2|action=get|query=|{|}|[|\"|&|%|語|\r\n|--b|name=\"|\r\n\r\n".split('|').collect();
        let kinds = ["application/x-www-form-urlencoded", "multipart/form-data; boundary=b", "boundary=", ""];
        for _ in 0..3000 {
            let body: String = (0..random.usize(..9)).filter_map(|_| random.choice(&bits).copied()).collect();
            let outgoing = Outgoing::post("https://shop.test/items/delete", random.choice(kinds).unwrap(), &body);
            assert_eq!(Message::of(&outgoing).purpose(), Writes, "{body:?}");
        }
    }
}
