//! Addresses as a workflow keeps them: with no host where they are compared, and with no token anywhere.

use katai_page::text;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use crate::template::{Part, Style, Template, spans};

const SECRET_KEYS: &str =
    "token|session|sessionid|sid|phpsessid|key|apikey|auth|sig|signature|nonce|csrf|secret|password|pass|pwd|otp";
const SHORTEST_TOKEN: usize = 16;

/// The path, query and fragment, decoded. For a file, only its name and what follows.
pub fn local(address: &str) -> String {
    let Ok(url) = Url::parse(&without_tokens(address)) else { return String::new() };
    let folder = if url.scheme() == "file" { url.path().rfind('/').unwrap_or_default() } else { 0 };
    percent_decode_str(&url[Position::BeforePath..][folder..]).decode_utf8_lossy().into_owned()
}

pub fn path_of(local: &str) -> &str {
    local.split(['?', '#']).next().unwrap_or_default()
}

pub fn is_same_site(one: &str, other: &str) -> bool {
    let host = |address| {
        let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "file"))?;
        Some(url.host_str().unwrap_or_default().trim_start_matches("www.").to_owned())
    };
    host(one).is_some() && host(one) == host(other)
}

/// Without a user's name and password, and without the fields of its query or fragment that may let someone in.
pub fn without_tokens(address: &str) -> String {
    let Ok(mut url) = Url::parse(address) else { return address.into() };
    let kept = |fields: &str| {
        let is_secret = |(key, value)| is_secret_field(key, value);
        let fields = fields.split('&').filter(|field| !field.split_once('=').is_some_and(is_secret));
        Some(fields.collect::<Vec<_>>().join("&")).filter(|fields| !fields.is_empty())
    };
    let (query, fragment) = (url.query().and_then(kept), url.fragment().and_then(kept));
    url.set_query(query.as_deref());
    url.set_fragment(fragment.as_deref());
    // Neither can be set on a `file:` address, which has none.
    url.set_username("").and_then(|()| url.set_password(None)).ok();
    url.into()
}

/// Whether a field of a request may let someone in.
pub fn is_secret_field(key: &str, value: &str) -> bool {
    let is_token = spans(value, Style::Address).into_iter().any(|word| is_token(&value[word]));
    is_token || text::mentions(&text::identifier_words(key).join(" "), SECRET_KEYS)
}

pub fn is_token(word: &str) -> bool {
    word.len() >= SHORTEST_TOKEN && word.contains(|c: char| c.is_ascii_digit())
}

pub fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit()) || is_token(word)
}

/// With a wildcard for each word that `is_loose` picks.
pub fn loosen(template: &Template, is_loose: fn(&str) -> bool) -> Template {
    template.map_text(|text| {
        let loose = spans(text, Style::Address).into_iter().filter(|word| is_loose(&text[word.clone()]));
        Template::replacing(text, loose, &Part::Any)
    })
}
