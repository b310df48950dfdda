//! Reading ahead: the words on the page behind a menu link, fetched without going there.

use serde::{Deserialize, Serialize};

use crate::policy::{is_consequential, is_grave, is_in, words};
use crate::snapshot::{Element, Role, Snapshot, State};

/// A longer name is a title or a sentence, and not a menu's entry.
const LONGEST_NAME: usize = 4;
/// Verbs by which a link, or its address, may change something by merely being fetched.
const SWITCHING_WORDS: &str = "logout logoff signout out off exit quit end toggle switch set unset enable disable \
    activate on mark unmark reset clear flush empty start stop restart reboot shutdown run cancel close reopen lock \
    unlock hide only filter pin unpin star unstar like unlike vote follow unfollow watch unwatch subscribe join leave \
    accept approve reject decline confirm verify restore revert undo archive trash move up down duplicate clone copy \
    sync refresh retry install demo impersonate download lang locale theme yes no cart basket";
/// Parameters that prove intent, which no page needs just to be shown.
const PROOF_WORDS: [&str; 6] = ["token", "nonce", "csrf", "sesskey", "sectok", "hash"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum LineKind {
    Heading,
    /// A field's label, name or option.
    Field,
    Control,
    Text,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Glimpse {
    pub lines: Vec<(LineKind, String)>,
    /// How many fields its forms that post have, boxes to tick aside.
    pub fields: usize,
}

impl Glimpse {
    pub const MOST_LINES: usize = 600;
}

/// Whether the link only shows a part of this site: it is no record, which opening could mark as read, and neither
/// its words nor its address speak of doing anything.
pub fn may_glimpse(page: &Snapshot, link: &Element) -> bool {
    let (Some((site, path)), Some((own_site, own_path))) = (split(&link.href), split(&page.url)) else { return false };
    let is_plain = link.role == Role::Link
        && !link.state.intersects(State::COLUMN_HEADER | State::COLLAPSED | State::EXPANDED | State::DISABLED);
    if !is_plain || site != own_site || path == own_path || is_consequential(link) {
        return false;
    }
    let name = words(if link.name.contains(char::is_alphabetic) { &link.name } else { &link.hint });
    let own_parts = words(own_path);
    let new_parts: Vec<String> = words(path).into_iter().filter(|part| !own_parts.contains(part)).collect();
    let acts = |word: &String| is_grave(word) || word == "drop" || is_in(SWITCHING_WORDS, word);
    let is_id = |part: &String| part.bytes().all(|c| c.is_ascii_digit()) || part.len() >= 8 && !part.contains(not_hex);
    let is_proof = |part: &String| PROOF_WORDS.iter().any(|proof| part.contains(proof));
    (1..=LONGEST_NAME).contains(&name.len())
        && !name.iter().chain(&new_parts).any(acts)
        && !new_parts.iter().any(is_id)
        && !words(path).iter().any(is_proof)
        && !path.contains('@')
}

fn not_hex(c: char) -> bool {
    !c.is_ascii_hexdigit()
}

/// A web address's site, and the rest of it up to the fragment.
fn split(address: &str) -> Option<(&str, &str)> {
    let address = address.split('#').next().filter(|address| address.starts_with("http"))?;
    let (slash, _) = address.match_indices('/').nth(2)?;
    Some(address.split_at(slash))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn may(name: &str, href: &str) -> bool {
        let page = Snapshot { url: "https://desk.test/project/7/board".into(), ..Snapshot::default() };
        let href = if href.starts_with('/') { format!("https://desk.test{href}") } else { href.into() };
        may_glimpse(&page, &Element { role: Role::Link, name: name.into(), href, ..Element::default() })
    }

    #[test]
    fn menus_and_the_tabs_of_the_record_on_show_are_read_ahead() {
        for (name, href) in [("Tools", "/admin/tools"), ("Settings", "/project/7/settings"), ("New", "/x?do=new")] {
            assert!(may(name, href), "{name}");
        }
    }

    #[test]
    fn a_link_that_may_do_something_is_never_fetched() {
        let links = [
            ("Log out", "/bye"),
            ("Goodbye", "/account/logout"),
            ("Delete", "/all"),
            ("Unread", "/mail?action=mark"),
            ("Lunch on Friday", "/mail/4812"),
            ("Notes", "/notes?_wpnonce=a1"),
            ("Deutsch", "/lang/de"),
            ("50", "/page-size"),
            ("Add to cart", "/add/mug"),
            ("Partner", "https://other.test/tools"),
            ("Top", "/project/7/board#top"),
        ];
        for (name, href) in links {
            assert!(!may(name, href), "{name}");
        }
    }
}
