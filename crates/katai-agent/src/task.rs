//! What a run is asked to do, and within which limits.

use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;

use katai_browser::Challenge;
use url::Url;

use crate::error::Error;
use crate::event::Events;
use crate::llm::Llm;
use crate::private;
use crate::value::DateOrder;

pub const MAX_GOAL_CHARS: usize = 50_000;
pub const DEFAULT_MAX_STEPS: usize = 60;

/// Asks a person to deal with a challenge in the browser's window, and answers whether to carry on.
pub type Helper = Arc<dyn Fn(Challenge) -> Pin<Box<dyn Future<Output = bool> + Send>> + Send + Sync>;

#[derive(Clone)]
pub struct Task {
    goal: String,
    pub max_steps: usize,
    pub expect: Expect,
    pub date_order: DateOrder,
    /// Supplies values to type, and takes the unsure steps.
    pub llm: Option<Llm>,
    /// Without one, a captcha or a one-time code ends the run as `needs_human`.
    pub helper: Option<Helper>,
    pub events: Events,
}

impl Task {
    pub fn new(goal: &str) -> Result<Self, Error> {
        match goal.trim().chars().count() {
            0 => Err(Error::EmptyGoal),
            1..=MAX_GOAL_CHARS => Ok(Self {
                goal: goal.trim().to_owned(),
                max_steps: DEFAULT_MAX_STEPS,
                expect: Expect::default(),
                date_order: DateOrder::default(),
                llm: None,
                helper: None,
                events: Events::default(),
            }),
            _ => Err(Error::LongGoal),
        }
    }

    pub fn goal(&self) -> &str {
        &self.goal
    }

    /// The goal for output and for the LLM, with a quoted password masked.
    pub fn shown_goal(&self) -> String {
        private::shown_goal(&self.goal)
    }
}

/// The user's own test of success. When it is given, it alone confirms a claim of DONE.
#[derive(Clone, Debug, Default)]
pub struct Expect {
    /// The page must show each of these. Case and spacing are ignored.
    pub texts: Vec<String>,
    /// The address must contain this, where `*` stands for anything.
    pub url: Option<String>,
}

impl Expect {
    pub(crate) fn is_given(&self) -> bool {
        self.url.is_some() || !self.texts.is_empty()
    }

    /// The pattern, if `url` fails it.
    pub(crate) fn unmet_by(&self, url: &str) -> Option<&str> {
        let matches = |pattern: &str| pattern.split('*').try_fold(url, |rest, part| Some(rest.split_once(part)?.1));
        self.url.as_deref().filter(|pattern| matches(pattern).is_none())
    }
}

/// The URL for what a user typed as a starting point: a URL, a file, or a host with no scheme.
pub fn address(given: &str) -> Result<String, Error> {
    let given = given.trim();
    let url = file_url(given).or_else(|| match Url::parse(given) {
        Ok(url) if matches!(url.scheme(), "http" | "https" | "file" | "about" | "data") => Some(url),
        _ => bare_host_url(given),
    });
    url.map(String::from).ok_or_else(|| Error::Address(given.to_owned()))
}

fn file_url(given: &str) -> Option<Url> {
    let (path, suffix) = match given.find(['?', '#']) {
        Some(at) if !Path::new(given).exists() => given.split_at(at),
        _ => (given, ""),
    };
    let path = std::path::absolute(path).ok()?;
    let file = [path.join("index.html"), path].into_iter().find(|file| file.is_file())?;
    Url::parse(&format!("{}{suffix}", Url::from_file_path(file).ok()?)).ok()
}

fn bare_host_url(given: &str) -> Option<Url> {
    if given.contains("://") || given.starts_with(['/', '.', '~']) {
        return None;
    }
    let plain = Url::parse(&format!("http://{given}")).ok().filter(|url| url.username().is_empty())?;
    match plain.domain() {
        None | Some("localhost") => Some(plain),
        Some(_) if plain.port().is_some_and(|port| port != 443) => Some(plain),
        // A mistyped file name must not be looked up as a host.
        Some(host) if !host.contains('.') || host.ends_with(".html") || host.ends_with(".htm") => None,
        Some(_) => Url::parse(&format!("https://{given}")).ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_starting_point_is_read_as_an_address_bar_would() {
        for (given, url) in [
            ("https://example.org/a?b#c", "https://example.org/a?b#c"),
            ("example.org/a", "https://example.org/a"),
            ("localhost:3000", "http://localhost:3000/"),
            ("127.0.0.1:8000/x", "http://127.0.0.1:8000/x"),
        ] {
            assert_eq!(address(given).unwrap(), url);
        }
        for given in ["", "missing.html", "site/missing.html", "./missing", "two words", "chrome://settings", "a@b.c"] {
            assert!(address(given).is_err(), "{given}");
        }
    }

    #[test]
    fn a_file_or_its_folder_becomes_a_file_url() {
        let folder = tempfile::Builder::new().prefix("a site #1").tempdir().unwrap();
        std::fs::write(folder.path().join("index.html"), "").unwrap();
        let url = address(folder.path().to_str().unwrap()).unwrap();
        assert!(
            url.starts_with("file:///") && url.contains("a%20site%20%231") && url.ends_with("/index.html"),
            "{url}"
        );
        assert!(address("Cargo.toml#/basket").unwrap().ends_with("/Cargo.toml#/basket"));
    }

    #[test]
    fn a_url_pattern_matches_its_parts_in_order() {
        let met = |pattern: &str| {
            let expect = Expect { url: Some(pattern.into()), ..Expect::default() };
            expect.unmet_by("https://example.org/orders/17/thanks?x=1").is_none()
        };
        assert!(met("/thanks?x") && met("/orders/*/thanks") && met("*example.org*"));
        assert!(!met("thanks*orders") && !met("/basket"));
    }
}
