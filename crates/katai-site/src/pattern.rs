//! From a request that the browser made to one that can be made again, with another query and by anybody.

use std::collections::BTreeMap;

use katai_flow::{Arguments, Template, is_secret_field};
use katai_page::text;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;
use url::{Position, Url};

use crate::http::{Miss, Request};

pub const QUERY: &str = "query";
const HOLE: &str = "${query}";
const QUERY_NAMES: &str = "q|query|search|s|k|term|terms|keyword|keywords|text|searchterm";
const OWNER_NAMES: &str = "user|userid|uid|username|email|customer|account|visitor|client|lat|lng|lon|postcode|zip";
/// What `encodeURIComponent` leaves alone.
const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, COMPONENT).to_string()
}

/// Headers that say how to answer, and nothing of who asks.
pub fn is_kept_header(name: &str) -> bool {
    matches!(name, "accept" | "content-type" | "x-requested-with" | "hx-request")
}

/// A request with a hole for the query.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    pub url: Template,
    pub headers: BTreeMap<String, String>,
    pub body: Option<Template>,
}

/// What a request must be rid of.
pub struct Values<'a> {
    pub query: Option<&'a str>,
    /// The cookies' values and the user's name.
    pub personal: &'a [String],
}

impl Values<'_> {
    /// Fields that are personal are left out. Whether the site can do without them is for the replay to show.
    pub fn pattern(&self, request: &Request) -> Result<Pattern, Miss> {
        let Request { url, headers, body } = request;
        let json = body.as_deref().and_then(|body| serde_json::from_str::<Value>(body).ok());
        // The query may equal another field's value by chance. Then only a field named for a query has it.
        for named_only in [false, true] {
            let mut filler = Filler { values: self, named_only, holes: 0 };
            let url = filler.address(url)?;
            let body = match (&json, body) {
                (Some(json), _) => Some(escape(&filler.json("", json).to_string()).replace(&escape(MARK), HOLE)),
                (None, body) => body.as_deref().map(|form| filler.form(form)),
            };
            let holes = filler.holes;
            if self.query.is_none() || holes == 1 || holes > 1 && named_only {
                let headers = headers.iter().filter(|(name, _)| is_kept_header(name));
                let headers = headers.map(|(name, value)| (name.clone(), value.clone())).collect();
                return Ok(Pattern { url: url.into(), headers, body: body.map(Into::into) });
            }
        }
        Err(Miss::NoRequest)
    }

    /// An address that a workflow may hold.
    pub fn is_impersonal(&self, url: &Url) -> bool {
        Filler { values: self, named_only: false, holes: 0 }.address(url).is_ok_and(|kept| kept == escape(url.as_str()))
    }

    fn is_personal(&self, name: &str, value: &str) -> bool {
        let names_owner = text::mentions(&text::identifier_words(name).join(" "), OWNER_NAMES);
        let is_known = |known: &String| value == known || known.len() >= 8 && value.contains(known);
        !value.is_empty()
            && (names_owner
                || is_secret_field(name, value)
                || value.contains('@')
                || self.personal.iter().any(is_known))
    }
}

/// Stands for the query inside a JSON value until that is written out.
const MARK: &str = "\u{e000}";

fn escape(text: &str) -> String {
    text.replace('$', "$$").replace('*', "$*")
}

struct Filler<'a> {
    values: &'a Values<'a>,
    named_only: bool,
    holes: usize,
}

impl Filler<'_> {
    fn holds_query(&mut self, name: &str, value: &str) -> bool {
        let is_named = || text::mentions(&text::identifier_words(name).join(" "), QUERY_NAMES);
        let is_query = self.values.query.is_some_and(|query| value.trim().to_lowercase() == query.to_lowercase());
        let holds = is_query && (!self.named_only || is_named());
        self.holes += usize::from(holds);
        holds
    }

    fn address(&mut self, url: &Url) -> Result<String, Miss> {
        let mut address = url.origin().ascii_serialization();
        let mut owner = "";
        for segment in url.path().split('/').skip(1) {
            let plain = percent_decode_str(segment).decode_utf8_lossy();
            // As in `/users/42/orders`.
            let is_owners =
                text::mentions(owner, "users|customers|accounts|u") || plain.len() > 2 && plain.parse::<u64>().is_ok();
            address += &match self.holds_query("", &plain) {
                true => format!("/{HOLE}"),
                false if is_owners && !plain.is_empty() || self.values.is_personal("", &plain) => {
                    return Err(Miss::Personal);
                }
                false => format!("/{}", escape(segment)),
            };
            owner = segment;
        }
        let fields = self.form(url.query().unwrap_or_default());
        address.extend([if fields.is_empty() { "" } else { "?" }, &fields]);
        // A fragment is never sent, but it is part of a script's own address.
        Ok(if self.values.query.is_none() { address + &escape(&url[Position::AfterQuery..]) } else { address })
    }

    fn form(&mut self, fields: &str) -> String {
        let field = |written: &str| {
            let (name, value) = url::form_urlencoded::parse(written.as_bytes()).next()?;
            match self.holds_query(&name, &value) {
                true => Some(format!("{}={HOLE}", escape(written.split('=').next()?))),
                false => (!self.values.is_personal(&name, &value)).then(|| escape(written)),
            }
        };
        fields.split('&').filter_map(field).collect::<Vec<_>>().join("&")
    }

    fn json(&mut self, name: &str, value: &Value) -> Value {
        match value {
            Value::String(words) if self.holds_query(name, words) => MARK.into(),
            Value::String(words) if self.values.is_personal(name, words) => Value::Null,
            Value::Number(number) if self.values.is_personal(name, &number.to_string()) => Value::Null,
            Value::Array(items) => items.iter().map(|item| self.json(name, item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(name, value)| (name.clone(), self.json(name, value))).collect()
            }
            other => other.clone(),
        }
    }
}

/// The query stays one value, wherever it stands.
pub fn fill(
    url: &Template,
    headers: &BTreeMap<String, String>,
    body: Option<&Template>,
    arguments: &Arguments,
) -> Result<Request, Miss> {
    let in_json = |value: &str| {
        let quoted = Value::from(value).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let body = body.map(|body| {
        let is_json = body.to_string().starts_with(['{', '[']);
        body.fill_with(arguments, if is_json { in_json } else { encode })
    });
    let url = Url::parse(&url.fill_with(arguments, encode)).map_err(|error| Miss::Failed(error.to_string()))?;
    Ok(Request { url, headers: headers.clone(), body })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::reach::search_workflow;

    fn request(url: &str, body: Option<String>) -> Request {
        Request { body, ..Request::get(Url::parse(url).unwrap()) }
    }

    #[test]
    fn a_request_learned_with_one_query_carries_any_other_as_one_value() {
        let mut random = fastrand::Rng::with_seed(4);
        let signs: Vec<char> = "ab 語&=#?/%+\"\\${}*@1".chars().collect();
        let mut query =
            || format!("x{}y", (0..random.usize(..9)).filter_map(|_| random.choice(&signs)).collect::<String>());
        let makers: [fn(&str) -> Request; 4] = [
            |query| request(&format!("https://a.test/find?fields=*&q={}&cur=$", encode(query)), None),
            |query| request(&format!("https://a.test/find/{}/all", encode(query)), None),
            |query| request("https://a.test/find", Some(format!("term={}&page=1", encode(query)))),
            |query| request("https://a.test/find", Some(json!({"in": ["${all}*"], "by": {"text": query}}).to_string())),
        ];
        for make in makers.iter().cycle().take(800) {
            let (taught, asked) = (query(), query());
            let pattern = Values { query: Some(&taught), personal: &[] }.pattern(&make(&taught)).unwrap();
            let given = json!({QUERY: asked});
            let arguments = search_workflow("https://a.test/").bind(given.as_object().unwrap()).unwrap();
            assert_eq!(fill(&pattern.url, &pattern.headers, pattern.body.as_ref(), &arguments), Ok(make(&asked)));
        }
    }

    #[test]
    fn nothing_personal_and_no_chance_likeness_is_learned() {
        let learn = |query, url| {
            let values = Values { query, personal: &["ada".into()] };
            values.pattern(&request(url, None)).map(|pattern| pattern.url.to_string())
        };
        let given = "https://a.test/s?q=1&page=1&csrf_token=x&for=ada&userId=7&m=a%40b.test&k=0123456789abcdef0";
        assert_eq!(learn(Some("1"), given).unwrap(), "https://a.test/s?q=${query}&page=1");
        assert_eq!(learn(Some("tea"), "https://a.test/index.json"), Err(Miss::NoRequest));
        assert_eq!(learn(None, "https://a.test/ada/orders"), Err(Miss::Personal));
        assert_eq!(learn(None, "https://a.test/users/7/orders"), Err(Miss::Personal));
    }
}
