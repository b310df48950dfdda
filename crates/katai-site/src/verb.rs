//! The words of a command.

use std::num::NonZeroUsize;

use katai_page::text;

use crate::error::{Error, Result};

const LONGEST_QUERY: usize = 500;
/// The verbs that need no workflow of the user's own.
pub const BUILT_IN: [&str; 9] = ["search", "open", "next", "cart", "orders", "forms", "submit", "login", "logout"];

/// Names with their values, from `name=value`.
pub type Fields = Vec<(String, String)>;

#[derive(Clone, Debug, PartialEq)]
pub enum Verb {
    /// List what can be done.
    Menu,
    Search(String),
    Open(NonZeroUsize),
    Next,
    Cart,
    AddToCart(Item, Fields),
    Orders,
    Forms,
    Submit(NonZeroUsize, Fields),
    Login(Option<String>),
    LoginCode,
    LoginStatus,
    Logout,
    /// Any other workflow of the site's.
    Own(String, Fields),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Row(NonZeroUsize),
    Address(String),
}

impl Verb {
    pub fn parse(words: &[String]) -> Result<Self> {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let usage = |form: &str| Error::Usage(format!("write it as `{form}`"));
        Ok(match words[..] {
            [] => Self::Menu,
            ["search", ref query @ ..] => Self::Search(match text::tidy(&query.join(" "), usize::MAX) {
                query if query.is_empty() => return Err(usage("search QUERY")),
                query if query.chars().count() > LONGEST_QUERY => {
                    return Err(Error::Usage(format!("the query is longer than {LONGEST_QUERY} characters")));
                }
                query if katai_browser::Secrets::names(&query).next().is_some() => {
                    return Err(Error::Usage(
                        "a query cannot have a name in double braces, which stands for a secret".into(),
                    ));
                }
                query => query,
            }),
            ["open", row] if let Ok(row) = row.parse() => Self::Open(row),
            ["open", ..] => return Err(usage("open ROW-NUMBER")),
            ["next"] => Self::Next,
            ["cart"] => Self::Cart,
            ["cart", "add", item, ref rest @ ..] if let Ok(row) = item.parse() => {
                Self::AddToCart(Item::Row(row), fields(rest)?)
            }
            ["cart", "add", item, ref rest @ ..] if item.contains('/') => {
                Self::AddToCart(Item::Address(item.into()), fields(rest)?)
            }
            ["cart", ..] => return Err(usage("cart add ROW-NUMBER|URL [FIELD=VALUE ...]")),
            ["orders"] => Self::Orders,
            ["forms"] => Self::Forms,
            ["submit", form, ref rest @ ..] if let Ok(form) = form.parse() => Self::Submit(form, fields(rest)?),
            ["submit", ..] => return Err(usage("submit FORM-NUMBER [FIELD=VALUE ...]")),
            ["login"] => Self::Login(None),
            ["login", "code"] => Self::LoginCode,
            ["login", "status"] => Self::LoginStatus,
            ["login", user] => Self::Login(Some(user.into())),
            ["login", ..] => {
                return Err(Error::Usage(
                    "a password or code comes on stdin, never as an argument, which others can see".into(),
                ));
            }
            ["logout"] => Self::Logout,
            [verb, ..] if BUILT_IN.contains(&verb) => return Err(usage(verb)),
            [name, ref rest @ ..] => Self::Own(name.into(), fields(rest)?),
        })
    }
}

fn fields(words: &[&str]) -> Result<Fields> {
    let field = |word: &&str| {
        let refusal = || Error::Usage(format!("“{}” is not FIELD=VALUE", text::tidy(word, text::NAME_LIMIT)));
        word.split_once('=')
            .filter(|(name, _)| !name.is_empty())
            .map(|(name, value)| (name.into(), value.into()))
            .ok_or_else(refusal)
    };
    words.iter().map(field).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_words_are_a_verb_or_a_usage_error_and_a_built_in_name_is_never_a_workflows() {
        let mut random = fastrand::Rng::with_seed(14);
        let bits: Vec<_> = BUILT_IN.into_iter().chain("add|0|1|-1|/p/1|a=b|=|| |{{pin}}|語\u{1b}".split('|')).collect();
        for _ in 0..3000 {
            let words: Vec<_> =
                (0..random.usize(..5)).filter_map(|_| Some(random.choice(&bits)?.to_string())).collect();
            match Verb::parse(&words) {
                Ok(Verb::Own(name, _)) => assert!(!BUILT_IN.contains(&&*name), "{words:?}"),
                Ok(Verb::Search(query)) => assert!(!query.is_empty() && !query.contains(['{', '\u{1b}']), "{words:?}"),
                Ok(_) => {}
                Err(error) => assert!(error.is_bad_input(), "{words:?}"),
            }
        }
    }
}
