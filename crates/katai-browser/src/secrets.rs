//! `{{name}}` becomes its value at the keyboard, and the value becomes `{{name}}` everywhere else.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use katai_core::Snapshot;

/// A cut text that ends in at least this many bytes of a secret has them masked too.
const SHORTEST_TELLING_PREFIX: usize = 4;

type Lookup = dyn Fn(&str) -> Option<String> + Send + Sync;

/// Clones share what has been looked up.
#[derive(Clone)]
pub struct Secrets {
    lookup: Arc<Lookup>,
    known: Arc<Mutex<Known>>,
}

#[derive(Default)]
struct Known {
    values: Vec<(String, String)>,
    /// Each way that a value may be written, with its placeholder.
    spellings: Vec<(String, String)>,
}

impl Default for Secrets {
    fn default() -> Self {
        Self::new(|_| None)
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

impl Secrets {
    /// `lookup` gets the name between the braces. Once it has given a value, it is not asked for that name again.
    pub fn new(lookup: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> Self {
        Self { lookup: Arc::new(lookup), known: Arc::default() }
    }

    /// The names of the secrets that `text` mentions.
    pub fn names(text: &str) -> impl Iterator<Item = &str> {
        placeholders(text).map(|(_, name)| name)
    }

    /// Looks up every secret that `text` mentions, so that they are masked from now on.
    /// The error is the name of one that has no value.
    pub fn load(&self, text: &str) -> Result<(), String> {
        self.resolve(text).map(drop)
    }

    /// For a session's next goal: only these values can be typed from now on. Earlier ones stay masked.
    pub fn replace<'a>(&self, values: impl IntoIterator<Item = (&'a String, &'a String)>) {
        let mut known = self.known();
        known.values.clear();
        values.into_iter().for_each(|(name, value)| known.learn(name, value));
    }

    /// Replaces the value of each secret looked up so far by its `{{name}}`, also where it is URL- or JSON-encoded.
    pub fn mask(&self, text: &str) -> String {
        self.known().mask(text).unwrap_or_else(|| text.to_owned())
    }

    /// Only those that `text` mentions, for one of several goals.
    pub fn only(&self, text: &str) -> Self {
        let (all, names) = (self.clone(), Self::names(text).map(str::to_owned).collect::<Vec<_>>());
        Self::new(move |name| names.iter().any(|known| known == name).then(|| all.value(name)).flatten())
    }

    /// The name and the value of each that has been looked up.
    pub(crate) fn values(&self) -> Vec<(String, String)> {
        self.known().values.clone()
    }

    /// Masks `value` from now on. It has no name, so it can never be typed.
    pub(crate) fn conceal(&self, value: &str, placeholder: &str) {
        self.known().hide(value, placeholder);
    }

    pub(crate) fn resolve(&self, text: &str) -> Result<String, String> {
        let mut resolved = String::new();
        let mut done = 0;
        for (span, name) in placeholders(text) {
            resolved += &text[done..span.start];
            resolved += &self.value(name).ok_or(name)?;
            done = span.end;
        }
        Ok(resolved + &text[done..])
    }

    /// Returns whether the page shows a secret, other than in an address.
    pub(crate) fn mask_snapshot(&self, snapshot: &mut Snapshot) -> bool {
        let known = self.known();
        if known.spellings.is_empty() {
            return false;
        }
        let mask = |text: &mut String| known.mask(text).map(|masked| *text = masked).is_some();
        let Snapshot { url, title, text, elements, rows, sections, forms, notices, .. } = snapshot;
        let mut unseen = vec![url, title];
        let mut seen: Vec<_> = rows.iter_mut().chain(sections).chain([text]).collect();
        seen.extend(notices.iter_mut().map(|notice| &mut notice.text));
        unseen.extend(forms.iter_mut().flat_map(|form| [&mut form.name, &mut form.action]));
        for element in elements {
            unseen.extend([&mut element.href, &mut element.hint, &mut element.conceals]);
            seen.extend(element.options.iter_mut().chain([&mut element.name, &mut element.value]));
        }
        for text in unseen {
            mask(text);
        }
        seen.into_iter().map(mask).filter(|&masked| masked).count() > 0
    }

    fn value(&self, name: &str) -> Option<String> {
        if let Some((_, value)) = self.known().values.iter().find(|(known, _)| known == name) {
            return Some(value.clone());
        }
        let value = (self.lookup)(name).filter(|value| !value.is_empty())?;
        self.known().learn(name, &value);
        Some(value)
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Known {
    fn hide(&mut self, value: &str, placeholder: &str) {
        self.spellings.extend(spellings(value).into_iter().map(|spelling| (spelling, placeholder.to_owned())));
    }

    fn learn(&mut self, name: &str, value: &str) {
        self.values.push((name.to_owned(), value.to_owned()));
        self.hide(value, &format!("{{{{{name}}}}}"));
    }

    /// `None` when there is nothing to mask. Placeholders already in the text are left as they are.
    fn mask(&self, text: &str) -> Option<String> {
        if !text.contains('…') && !self.spellings.iter().any(|(spelling, _)| text.contains(spelling)) {
            return None;
        }
        let mut masked = String::new();
        let mut rest = text;
        while let Some(next) = rest.chars().next() {
            let found = self.spellings.iter().filter_map(|(spelling, placeholder)| {
                let length = if rest.starts_with(placeholder) { placeholder.len() } else { matched(rest, spelling)? };
                Some((length, placeholder.as_str()))
            });
            // A value with an ellipsis in it also looks like a cut one.
            let longest = found.rev().max_by_key(|(length, _)| *length);
            let (length, replacement) = longest.unwrap_or((next.len_utf8(), &rest[..next.len_utf8()]));
            masked += replacement;
            rest = &rest[length..];
        }
        (masked != text).then_some(masked)
    }
}

/// How many bytes at the start of `text` are `secret`, or the part of it that a cut has left beside an ellipsis.
fn matched(text: &str, secret: &str) -> Option<usize> {
    if let Some(tail) = text.strip_prefix('…') {
        let mut endings = secret.char_indices().map(|(at, _)| &secret[at..]);
        let ending = endings.find(|ending| ending.len() >= SHORTEST_TELLING_PREFIX && tail.starts_with(ending))?;
        return Some('…'.len_utf8() + ending.len());
    }
    let shared: usize = text.chars().zip(secret.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    (shared == secret.len() || shared >= SHORTEST_TELLING_PREFIX && text[shared..].starts_with('…')).then_some(shared)
}

/// The ways that a value is written in a page, an address or a request.
pub(crate) fn spellings(value: &str) -> Vec<String> {
    let form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
    let strict = form.replace('+', "%20");
    let lenient = [("%21", "!"), ("%27", "'"), ("%28", "("), ("%29", ")"), ("%7E", "~")];
    let component = lenient.iter().fold(strict.clone(), |text, (code, plain)| text.replace(code, plain));
    let json = serde_json::Value::from(value).to_string();
    let collapsed = value.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut all = vec![value.to_owned(), form, strict, component, json[1..json.len() - 1].to_owned(), collapsed];
    // The browser encodes only some signs of what a script puts in an address as it is.
    let mut address = url::Url::parse("http://a/").expect("it is an address");
    address.set_query(Some(value));
    address.set_fragment(Some(value));
    all.extend([address.query(), address.fragment()].into_iter().flatten().map(Into::into));
    all.retain(|spelling| !spelling.is_empty());
    all.sort();
    all.dedup();
    all
}

fn placeholders(text: &str) -> impl Iterator<Item = (std::ops::Range<usize>, &str)> {
    let mut searched = 0;
    text.match_indices("}}").filter_map(move |(end, _)| {
        let from = std::mem::replace(&mut searched, end);
        let start = from + text[from..end].rfind("{{")?;
        let name = text[start + 2..end].trim();
        let valid = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
        valid.then_some((start..end + 2, name))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holding(value: &'static str) -> Secrets {
        let secrets = Secrets::new(move |name| (name == "password").then(|| value.to_owned()));
        secrets.load("{{password}}").unwrap();
        secrets
    }

    #[test]
    fn a_value_is_masked_however_it_is_encoded_or_cut() {
        let secrets = holding("oak & \"elm\"");
        for text in ["oak & \"elm\"", "oak+%26+%22elm%22", "oak%20%26%20%22elm%22", "oak & \\\"elm\\\""] {
            assert_eq!(secrets.mask(&format!("p={text};")), "p={{password}};");
        }
        assert_eq!(secrets.mask("it is oak & \"e…"), "it is {{password}}…");
        assert_eq!(secrets.mask("…\"elm\" it was"), "{{password}} it was");
    }

    #[test]
    fn no_spelling_of_any_value_is_left_in_any_text() {
        let mut random = fastrand::Rng::with_seed(11);
        let bits = ["a", " ", "&", "%", "+", "\"", "\\", "'", "é", "語", "…", "{{", "}}", "{{pin}}", "\n"];
        for _ in 0..2000 {
            let mut noise = || (0..random.usize(..6)).filter_map(|_| random.choice(bits)).collect::<String>();
            let (value, before, after) = (format!("Q7{}Z9", noise()), noise(), noise());
            let secrets = Secrets::default();
            secrets.replace([(&"pin".into(), &value)]);
            assert!(secrets.resolve(&format!("{before}{{{{pin}}}}{after}")).map_or(true, |it| it.contains(&value)));
            for spelling in spellings(&value) {
                let masked = secrets.mask(&format!("{before}{spelling}{after}"));
                assert!(!masked.contains("Q7") && !masked.contains("Z9"), "{value:?} in {masked:?}");
            }
        }
        assert_eq!(Secrets::names(&"}}".repeat(1 << 19)).count(), 0);
    }

    #[test]
    fn a_value_is_masked_as_the_browser_writes_it_in_an_address() {
        assert_eq!(holding("p@ss wörd").mask("/?a=p@ss%20w%C3%B6rd"), "/?a={{password}}");
    }

    #[test]
    fn masking_twice_changes_nothing_more() {
        let secrets = holding("pass");
        assert_eq!(secrets.mask(&secrets.mask("my pass")), "my {{password}}");
    }

    #[test]
    fn only_a_name_in_double_braces_is_resolved() {
        let secrets = holding("x{{password}}");
        assert_eq!(secrets.resolve("{{ password }} {a} {{a b}}").unwrap(), "x{{password}} {a} {{a b}}");
        assert_eq!(secrets.resolve("{{pin}}"), Err("pin".into()));
    }
}
