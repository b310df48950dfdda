//! What may happen unasked, what waits for approval, and what is refused.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::snapshot::{Element, InputKind, Role, Snapshot, State};

/// The default ports of Katai's console and server, which no page may lead it to.
const OWN_PORTS: [u16; 2] = [8766, 8791];

/// Verbs that commit the user to something wherever they stand in a control's name.
const GRAVE_VERBS: &str = "pay buy purchase donate transfer withdraw discard revoke deactivate terminate \
    unsubscribe uninstall send resend publish unpublish deploy submit";
/// Verbs that destroy something.
pub const DELETING_VERBS: [&str; 8] = ["delete", "remove", "destroy", "erase", "purge", "wipe", "drop", "truncate"];
/// Words that do so only as the name's first word, since they are also nouns or adjectives.
const LEADING_VERBS: &str = "order book reserve post reply share invite subscribe confirm approve merge bid tweet \
    redeem renew upgrade trash ban refund";
/// Words that do so only as the first word of a link whose address repeats them.
const LINKED_VERBS: &str = "unfollow follow subscribe vote upvote downvote rollback revert approve trash";
const GRAVE_PHRASES: [&str; 11] = [
    "place order",
    "place your order",
    "complete order",
    "cancel order",
    "cancel subscription",
    "cancel booking",
    "close account",
    "move to trash",
    "move to bin",
    "empty trash",
    "account public",
];
/// Parts of a view, and the verbs that do nothing lasting to them.
const VIEW_PARTS: &str = "filter filters search query sort sorting";
const VIEW_VERBS: &str = "remove discard submit confirm";
/// Words that make a search or a filter something that the site keeps.
const KEPT_WORDS: &str = "saved history alert alerts";
/// Verbs that are nouns before a word for a record, as in "Order history".
const NOUN_VERBS: &str = "order book purchase transfer refund";
const RECORD_WORDS: &str = "history status details summary tracking information policy";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Policy {
    /// `--yes`: whatever would wait for approval goes ahead.
    pub approve_all: bool,
    /// What scripts send to other sites waits for approval too.
    pub strict: bool,
    /// Hosts, with their subdomains, where nothing waits for approval and secrets may be typed.
    pub trusted_hosts: Vec<String>,
    /// `--allow-domain`: when not empty, pages and frames load only from the starting site and these hosts, with
    /// their subdomains. Secrets may be typed there.
    pub allowed_domains: Vec<String>,
}

/// The parts of an address that policy looks at. `host` is in lower case, and empty for `file:` and the like.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub scheme: String,
    pub host: String,
    pub port: Option<u16>,
}

impl Origin {
    /// Whether this is `start`'s host or a subdomain of it, `www.` aside.
    pub fn is_on_site(&self, start: &Self) -> bool {
        if start.host.is_empty() {
            return self.scheme == start.scheme;
        }
        let downgraded = start.scheme == "https" && self.scheme == "http";
        !downgraded && self.is_within(start.host.strip_prefix("www.").unwrap_or(&start.host))
    }

    fn is_within(&self, domain: &str) -> bool {
        let domain = domain.trim_start_matches("*.").trim_end_matches('.').to_lowercase();
        let prefix = self.host.trim_end_matches('.').strip_suffix(&domain);
        !domain.is_empty() && prefix.is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
    }

    fn is_listed(&self, domains: &[String]) -> bool {
        domains.iter().any(|domain| self.is_within(domain))
    }

    fn is_katai(&self) -> bool {
        let loopback = self.is_within("localhost")
            || self.host.starts_with("127.")
            || matches!(self.host.as_str(), "[::1]" | "0.0.0.0");
        loopback && self.port.is_some_and(|port| OWN_PORTS.contains(&port))
    }
}

/// Why an address may not be opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    #[error("it is outside the allowed domains")]
    Domain,
    #[error("a page may lead only to web addresses")]
    Scheme,
    #[error("a page may not lead to Katai's own console or server")]
    OwnConsole,
}

impl Policy {
    /// Whether a page may lead to `to`, in a run that began at `start`.
    pub fn may_open(&self, to: &Origin, start: &Origin) -> Result<(), Refusal> {
        match to.scheme.as_str() {
            _ if to == start => Ok(()),
            "about" | "blob" | "data" | "javascript" => Ok(()),
            "http" | "https" if to.is_katai() => Err(Refusal::OwnConsole),
            "http" | "https" => {
                let allowed = self.allowed_domains.is_empty() || to.is_on_site(start);
                if allowed || to.is_listed(&self.allowed_domains) { Ok(()) } else { Err(Refusal::Domain) }
            }
            _ => Err(Refusal::Scheme),
        }
    }

    pub fn may_type_secret(&self, at: &Origin, start: &Origin) -> bool {
        at.is_on_site(start) || at.is_listed(&self.allowed_domains) || at.is_listed(&self.trusted_hosts)
    }

    /// Whether something with consequences may go to `to` unasked.
    pub fn trusts(&self, to: &Origin) -> bool {
        self.approve_all || to.is_listed(&self.trusted_hosts)
    }
}

/// Something that waits for the user's word: what would go where. Secrets and passwords in it are masked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Approval {
    pub risk: Risk,
    /// The control's name, the dialog's question or the request's method.
    pub subject: String,
    /// The address that it would go to, or the page's own where that cannot be told.
    pub destination: String,
    /// Names and values that would be sent.
    pub fields: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    /// Submitting a form that is not a search.
    Submit,
    Upload,
    /// A click that pays, sends, deletes or the like.
    Click,
    /// Answering OK to the page's `confirm()`.
    Confirm,
    /// A request that the page made, stopped on its way out.
    Request,
    /// Running a caller's script in the page.
    Script,
    /// Calling a tool that the page offers.
    Tool,
    /// Typing a secret on a site that a caller chose.
    Secret,
}

/// One line, without the fields.
impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { subject, destination, .. } = self;
        match self.risk {
            Risk::Submit => write!(f, "submit \"{subject}\" to {destination}"),
            Risk::Upload => write!(f, "upload a file through \"{subject}\" to {destination}"),
            Risk::Click => write!(f, "click \"{subject}\" on {destination}"),
            Risk::Confirm => write!(f, "answer OK to \"{subject}\" on {destination}"),
            Risk::Request => write!(f, "send a {subject} request to {destination}"),
            Risk::Script => write!(f, "run {subject} on {destination}"),
            Risk::Tool => write!(f, "call the page's tool \"{subject}\" on {destination}"),
            Risk::Secret => write!(f, "type the secret {subject} on {destination}"),
        }
    }
}

pub(crate) fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

pub(crate) fn is_in(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

/// Whether a lower-case word pays, sends, deletes or the like. "Drop" more often speaks of dragging or of a menu.
pub fn is_grave(word: &str) -> bool {
    is_in(GRAVE_VERBS, word) || DELETING_VERBS.contains(&word) && word != "drop"
}

fn only_sounds_grave(name: &[String]) -> bool {
    let [verb, next, rest @ ..] = name else { return false };
    let has = |words: &[String], list| words.iter().any(|word| is_in(list, word));
    let sorts = is_in("order sort filter", verb) && next == "by";
    let changes_view = is_in(VIEW_VERBS, verb) && has(&name[..name.len().min(3)], VIEW_PARTS) && !has(name, KEPT_WORDS);
    let names_record = is_in(NOUN_VERBS, verb) && is_in(RECORD_WORDS, next) && !rest.iter().any(|word| is_grave(word));
    sorts || changes_view || names_record
}

/// Whether clicking this element pays, sends, deletes or the like, going by its words.
pub fn is_consequential(element: &Element) -> bool {
    let acts = matches!(element.role, Role::Button | Role::Link | Role::MenuItem | Role::Clickable);
    if !acts || element.state.intersects(State::COLUMN_HEADER | State::COLLAPSED | State::EXPANDED) {
        return false;
    }
    let named = element.name.chars().filter(|c| c.is_alphabetic()).count() > 1;
    let name = words(if named { &element.name } else { &element.hint });
    if only_sounds_grave(&name) {
        return false;
    }
    // A long name is a title or a sentence, whose later words say nothing of what a click does.
    let telling = if name.len() > 6 { &name[..1] } else { &name[..] };
    let grave = telling.iter().find(|word| is_grave(word));
    let address = element.href.split('#').next().unwrap_or_default();
    if element.destination().is_some() {
        // Following a link is browsing, unless its address names the deed and the thing to do it to.
        let path = address.splitn(4, '/').nth(3).unwrap_or_default();
        let names_a_thing = path.contains(|c: char| c == '=' || c.is_ascii_digit()) && !path.ends_with(".html");
        let is_deed = |verb: &str| is_grave(verb) || is_in(LINKED_VERBS, verb);

        return names_a_thing && name.first().is_some_and(|verb| is_deed(verb) && words(path).contains(verb));
    }
    let phrase = name.join(" ");
    grave.is_some()
        || name.first().is_some_and(|first| is_in(LEADING_VERBS, first))
        || GRAVE_PHRASES.iter().any(|grave| phrase.contains(grave))
}

/// Something that only a person can supply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Challenge {
    #[error("the site shows a captcha")]
    Captcha,
    #[error("the site wants a one-time code")]
    Code,
}

impl Challenge {
    /// The challenge that this element is part of.
    pub fn of(element: &Element) -> Option<Self> {
        if element.input == InputKind::None && element.role != Role::Checkbox {
            return None;
        }
        let text = words(&format!("{} {}", element.name, element.hint)).join(" ");
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
        if says(&["captcha", "not a robot", "i am human", "you are human"]) {
            return Some(Self::Captcha);
        }
        let code = ["one time code", "one time password", "verification code", "authentication code", "digit code"];
        (element.is_typeable() && says(&code)).then_some(Self::Code)
    }

    /// The first challenge on the page that has not been answered.
    pub fn on(snapshot: &Snapshot) -> Option<Self> {
        let unanswered = |element: &&Element| element.value.is_empty() && !element.is(State::CHECKED);
        snapshot.elements.iter().filter(unanswered).find_map(Self::of)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn https(host: &str) -> Origin {
        Origin { scheme: "https".into(), host: host.into(), port: None }
    }

    fn control(role: Role, name: &str, href: &str) -> Element {
        Element { role, name: name.into(), href: href.into(), ..Element::default() }
    }

    #[test]
    fn an_allowed_domain_covers_its_subdomains_and_no_look_alike() {
        let policy = Policy { allowed_domains: vec!["Example.org".into()], ..Policy::default() };
        let open = |host| policy.may_open(&https(host), &https("www.shop.test"));
        for host in ["example.org", "docs.example.org", "shop.test", "pay.shop.test"] {
            assert_eq!(open(host), Ok(()), "{host}");
        }
        for host in ["notexample.org", "example.org.other.test", "workshop.test"] {
            assert_eq!(open(host), Err(Refusal::Domain), "{host}");
        }
    }

    #[test]
    fn a_web_page_leads_neither_to_files_nor_to_the_console() {
        let open = |scheme: &str, host: &str, port| {
            Policy::default().may_open(&Origin { scheme: scheme.into(), host: host.into(), port }, &https("shop.test"))
        };
        assert_eq!(open("file", "", None), Err(Refusal::Scheme));
        assert_eq!(open("chrome", "settings", None), Err(Refusal::Scheme));
        assert_eq!(open("http", "localhost", Some(8766)), Err(Refusal::OwnConsole));
        assert_eq!(open("http", "localhost", Some(3000)), Ok(()));
    }

    #[test]
    fn a_secret_stays_on_the_starting_site_and_on_https() {
        let start = https("shop.test");
        let policy = Policy { approve_all: true, ..Policy::default() };
        assert!(policy.may_type_secret(&https("login.shop.test"), &start));
        assert!(!policy.may_type_secret(&https("other.test"), &start));
        assert!(!policy.may_type_secret(&Origin { scheme: "http".into(), ..start.clone() }, &start));
    }

    #[test]
    fn paying_and_deleting_are_consequential_and_browsing_is_not() {
        for name in ["Pay now", "Yes, delete it", "Place order", "Book this room", "Send"] {
            assert!(is_consequential(&control(Role::Button, name, "")), "{name}");
        }
        for name in ["Next", "Address book", "Remove filter", "Order by price", "Submit search", "Sender"] {
            assert!(!is_consequential(&control(Role::Button, name, "")), "{name}");
        }
        for name in ["Pay by card", "Send by email", "Delete saved search", "Remove saved filter", "Delete history"] {
            assert!(is_consequential(&control(Role::Button, name, "")), "{name}");
        }
        for name in ["Order history", "Order status", "Book details", "Remove all filters", "Sort by send date"] {
            assert!(!is_consequential(&control(Role::Button, name, "")), "{name}");
        }
        assert!(is_consequential(&control(Role::Link, "Delete", "https://a.test/notes?delete=4")));
        assert!(is_consequential(&control(Role::Link, "Delete", "https://a.test/notes#")));
        assert!(!is_consequential(&control(Role::Link, "remove", "https://a.test/v2/list.html#method.remove")));
        assert!(is_consequential(&control(Role::Link, "Upvote", "https://a.test/upvote?id=4")));
        assert!(!is_consequential(&control(Role::Link, "How to pay", "https://a.test/help/pay")));
    }
}
