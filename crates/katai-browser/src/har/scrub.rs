//! Taking credentials out of traffic. Each gives way to the same stand-in everywhere, so a page that is served a
//! stand-in sends it back, and its request is found in the recording.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::format::{Entry, Header, Request};
use crate::secrets::{Secrets, spellings};

const PASSWORD: &str = "katai-password";
/// A shorter value, or one with no digit, is a setting such as a language, and may be in a page by chance.
const SHORTEST_TOKEN: usize = 12;

const CREDENTIAL_HEADERS: [&str; 8] = ["cookie", "auth", "token", "key", "secret", "session", "csrf", "xsrf"];
/// They describe the bytes as they travelled, and not as they are kept.
const FRAMING_HEADERS: [&str; 3] = ["content-encoding", "content-length", "transfer-encoding"];

/// The value of a field that is named for a password, in a query, a form or JSON.
static PASSWORD_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"[\w%.\[\]-]*(?:pass(?:word|wd|code|phrase)?|pwd)(?:[\d_%\]-][\w%\[\]-]*)?";
    let forms = [
        format!(r#"((?:^|[?&]){name}=)[^&\s]+"#),
        format!(r#"("{name}"\s*:\s*")(?:[^"\\]|\\.)+"#),
        format!(r#"(name="{name}"\r\n\r\n)[^\r]+"#),
    ];
    Regex::new(&format!("(?i-u){}", forms.join("|"))).expect("it is a pattern")
});

/// The value of a field that is named for a token, in a query, a form or JSON.
static TOKEN_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"[\w%.\[\]-]*(?:token|secret|api[_-]?key|session[_-]?id|jwt)(?:%5D|\])?";
    let forms = [
        format!(r#""{name}"\s*:\s*"([^"\\]+)""#),
        format!(r"(?:^|[?&#]){name}=([\w%.~+/=-]+)"),
        format!(r#"name="{name}"\r\n\r\n([^\r]+)"#),
    ];
    Regex::new(&format!("(?i-u){}", forms.join("|"))).expect("it is a pattern")
});

/// Replaces each of some texts by another, the longest first and in one pass.
pub struct Swap {
    pattern: Option<Regex>,
    by: HashMap<Vec<u8>, String>,
}

impl Swap {
    fn new(pairs: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        pairs.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
        let choices: Vec<_> = pairs.iter().map(|(text, _)| regex::escape(text)).collect();
        let pattern = (!choices.is_empty()).then(|| {
            let pattern = regex::bytes::RegexBuilder::new(&choices.join("|")).size_limit(usize::MAX).build();
            pattern.expect("it is only literals")
        });
        Self { pattern, by: pairs.into_iter().rev().map(|(text, by)| (text.into(), by)).collect() }
    }

    pub fn bytes(&self, text: &[u8]) -> Vec<u8> {
        let by = |found: &Captures| self.by[&found[0]].clone();
        self.pattern.as_ref().map_or(text.into(), |pattern| pattern.replace_all(text, by)).into_owned()
    }

    pub fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.bytes(text.as_bytes())).into_owned()
    }
}

/// The names that a run's secrets go by in a recording. They read the same in every encoding.
pub struct Aliases(Vec<(String, String)>);

impl Aliases {
    pub fn new(secrets: &Secrets) -> Self {
        Self(secrets.values().into_iter().map(|(name, value)| (value, format!("katai-secret-{name}"))).collect())
    }

    pub fn hiding(&self) -> Swap {
        Swap::new(self.0.iter().flat_map(|(value, alias)| in_every_spelling(value, alias)))
    }

    /// A weak password is in a site's own words and addresses too, so a replay has to put it back.
    pub fn revealing(&self) -> Swap {
        Swap::new(self.0.iter().map(|(value, alias)| (alias.clone(), value.clone())))
    }
}

fn in_every_spelling(value: &str, by: &str) -> Vec<(String, String)> {
    let html = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    let more = ["&#39;", "&#039;", "&#x27;"].map(|apostrophe| html.replace('\'', apostrophe));
    // Python, PHP and Go each escape other signs in JSON.
    let ascii = escaped_in_json(value, |c| !c.is_ascii());
    let json =
        [value.replace('/', r"\/"), ascii.replace('/', r"\/"), ascii, escaped_in_json(value, |c| "<>&".contains(c))];
    let all = spellings(value).into_iter().chain(more).chain(json).chain([html]);
    all.map(|spelling| (spelling, by.to_owned())).collect()
}

fn escaped_in_json(value: &str, is_escaped: impl Fn(char) -> bool) -> String {
    let json = serde_json::Value::from(value).to_string();
    let escape = |c: char| c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect();
    json[1..json.len() - 1].chars().map(|c| if is_escaped(c) { escape(c) } else { String::from(c) }).collect()
}

/// A request as it is kept, and as it is looked up.
pub fn mask(request: &mut Request, swap: &Swap) {
    let mask = |text: &[u8]| {
        let by = format!("${{1}}${{2}}${{3}}{PASSWORD}");
        PASSWORD_FIELD.replace_all(&swap.bytes(text), by.as_bytes()).into_owned()
    };
    request.url = String::from_utf8_lossy(&mask(request.url.as_bytes())).into_owned();
    request.body.0 = mask(&request.body.0);
    request.headers.retain(|header| header.name.eq_ignore_ascii_case("content-type"));
}

pub fn clean(mut entries: Vec<Entry>, aliases: &Aliases) -> Vec<Entry> {
    let mut tokens: Vec<_> = entries.iter().flat_map(tokens).collect();
    let mut seen = std::collections::HashSet::new();
    tokens.retain(|token| seen.insert(token.clone()));
    let secrets = aliases.0.iter().flat_map(|(value, alias)| in_every_spelling(value, alias));
    let stand_ins = tokens.iter().zip(1..).flat_map(|(token, n)| in_every_spelling(token, &format!("katai-token-{n}")));
    let swap = Swap::new(secrets.chain(stand_ins));
    for Entry { request, response, .. } in &mut entries {
        mask(request, &swap);
        response.headers.retain(|header| !is_credential(header) && !is_framing(header));
        response.headers.iter_mut().for_each(|header| header.value = swap.text(&header.value));
        response.body.0 = swap.bytes(&response.body.0);
    }
    entries
}

fn is_credential(header: &Header) -> bool {
    let name = header.name.to_lowercase();
    CREDENTIAL_HEADERS.iter().any(|word| name.contains(word))
}

pub fn is_framing(header: &Header) -> bool {
    FRAMING_HEADERS.iter().any(|name| header.name.eq_ignore_ascii_case(name))
}

/// The values of cookies, and of the headers and fields that are named for a credential.
fn tokens(Entry { request, response, .. }: &Entry) -> Vec<String> {
    let mut values = Vec::new();
    for Header { name, value } in request.headers.iter().chain(&response.headers).filter(|it| is_credential(it)) {
        let cookie = |pair: &str| Some(pair.split_once('=')?.1.trim().trim_matches('"').to_owned());
        match name.to_lowercase().as_str() {
            "cookie" => values.extend(value.split(';').filter_map(cookie)),
            "set-cookie" => values.extend(value.lines().filter_map(|line| cookie(line.split(';').next()?))),
            _ => values.extend(value.rsplit(' ').next().map(str::to_owned)),
        }
    }
    let location = super::format::header(&response.headers, "location");
    for text in [request.url.as_bytes(), &request.body.0, location.as_bytes(), &response.body.0] {
        let found = TOKEN_FIELD.captures_iter(text).filter_map(|field| field.iter().skip(1).flatten().next());
        values.extend(found.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned()));
    }
    let decoded = |value: &String| {
        let field = format!("={}", value.replace('+', "%2B").replace('&', "%26"));
        url::form_urlencoded::parse(field.as_bytes()).map(|(_, value)| value.into_owned()).collect::<String>()
    };
    let is_token = |value: &String| {
        let is_mixed = value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic);
        value.len() >= SHORTEST_TOKEN && is_mixed || value.len() >= 2 * SHORTEST_TOKEN
    };
    values.into_iter().filter(is_token).flat_map(|value| [decoded(&value), value]).collect()
}

#[cfg(test)]
mod tests {
    use super::super::format::{Body, Response};
    use super::*;

    #[test]
    fn a_secret_is_found_in_any_servers_json() {
        let swap = Aliases(vec![("é/&1".into(), "gone".into())]).hiding();
        assert_eq!(swap.text(r"\u00e9/&1 \u00e9\/&1 é/\u00261"), "gone gone gone");
    }

    #[test]
    fn a_token_is_found_by_its_name_wherever_it_travels() {
        let token = "z8Kq41vvPa0x77Tm";
        let texts = [
            format!(r#"{{"accessToken": "{token}"}}"#),
            format!(r#"{{"client_secret":"{token}"}}"#),
            format!("a=1&api-key={token}"),
            format!("/back#id_token={token}"),
            format!("?user%5Bsession_id%5D={token}"),
            format!("name=\"jwt\"\r\n\r\n{token}\r\n"),
        ];
        for (text, place) in texts.iter().flat_map(|text| (0..4).map(move |place| (text, place))) {
            let mut entry = Entry::default();
            match place {
                0 => entry.request.url = text.clone(),
                1 => entry.request.body = Body(text.clone().into()),
                2 => entry.response.body = Body(text.clone().into()),
                _ => entry.response.headers.push(Header { name: "Location".into(), value: text.clone() }),
            }
            let written = serde_json::to_string(&clean(vec![entry], &Aliases(Vec::new()))).unwrap();
            assert!(!written.contains(token) && written.contains("katai-token-1"), "{written}");
        }
    }

    #[test]
    fn no_credential_is_left_and_what_a_page_sends_back_still_matches() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..20 {
            let mut word = |alphabet: &str| {
                let letters: Vec<_> = alphabet.chars().collect();
                (0..14).map(|_| *random.choice(&letters).unwrap()).chain("Q7".chars()).collect::<String>()
            };
            let (secret, plain) = (word("ab &\"'<é/+%"), word("cd3"));
            let (cookie, bearer, token) = (word("ef4-_"), word("gh5."), word("ij6+/"));
            let value = secret.clone();
            let secrets = Secrets::new(move |_| Some(value.clone()));
            secrets.load("{{pin}}").unwrap();
            let header = |name: &str, value: String| Header { name: name.into(), value };
            let form =
                [("pin", &secret), ("user[password]", &plain), ("csrf_token", &token), ("passenger", &"Ada".into())];
            let form = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
            let request = Request {
                method: "POST".into(),
                url: format!("https://example.org/in?sid={cookie}"),
                headers: vec![header("Authorization", format!("Bearer {bearer}"))],
                body: Body(form.into()),
            };
            let json = serde_json::json!({"pin": secret, "hidden": token, "me": bearer});
            let headers = vec![header("Set-Cookie", format!("sid={cookie}; Path=/")), header("ETag", "1".into())];
            let response = Response { status: 200, headers, body: Body(json.to_string().into()) };
            let entry = clean(vec![Entry { request, response, ..Entry::default() }], &Aliases::new(&secrets)).remove(0);

            let written = serde_json::to_string(&entry).unwrap();
            assert!(!written.contains("Q7") && !written.to_lowercase().contains("set-cookie"), "{written}");
            let served: serde_json::Value = serde_json::from_slice(&entry.response.body.0).unwrap();
            let token = served["hidden"].as_str().unwrap();
            assert_eq!(
                String::from_utf8(entry.request.body.0).unwrap(),
                format!("pin=katai-secret-pin&user%5Bpassword%5D={PASSWORD}&csrf_token={token}&passenger=Ada")
            );
        }
    }
}
