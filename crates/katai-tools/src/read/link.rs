//! Links, without what tracks the reader.

use std::collections::HashSet;

use katai_core::{Element, State};
use serde_json::{Value, json};

use super::{object, ref_of};
use crate::document::{Document, is_link};

const TRACKING_PREFIXES: [&str; 5] = ["utm_", "mtm_", "pk_", "hsa_", "__hs"];
const TRACKING: &str = "gclid gclsrc gbraid wbraid dclid gad_source srsltid _ga _gl fbclid igshid msclkid twclid ttclid \
    li_fat_id yclid mc_cid mc_eid mkt_tok _hsenc _hsmi vero_id oly_anon_id oly_enc_id";
const NEXT_NAMES: [&str; 4] = ["next", "next page", "older", "older posts"];

/// The other parameters stay exactly as they were written.
pub fn untracked(url: &str) -> String {
    let (address, fragment) = url.split_at(url.find('#').unwrap_or(url.len()));
    let Some((path, query)) = address.split_once('?') else { return url.into() };
    let tracks = |pair: &&str| {
        let name = pair.split('=').next().unwrap_or_default().to_lowercase();
        TRACKING_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || TRACKING.split(' ').any(|it| it == name)
    };
    let kept: Vec<&str> = query.split('&').filter(|pair| !tracks(pair)).collect();
    [path, if kept.is_empty() { "" } else { "?" }, &kept.join("&"), fragment].concat()
}

pub fn links(document: &Document, refs: bool) -> Vec<Value> {
    let mut seen = HashSet::new();
    let entry = |link: &Element| {
        let (text, url) = (if link.name.is_empty() { &link.hint } else { &link.name }, untracked(&link.href));
        let fields = [ref_of(link, refs), ("text", json!(text)), ("url", json!(url))];
        seen.insert((text.clone(), url)).then(|| object(fields, ["text"]).into())
    };
    document.page.elements.iter().filter(|element| is_link(element)).filter_map(entry).collect()
}

pub fn next_page(document: &Document) -> Option<String> {
    let leads_on = |&id: &usize| {
        let is_declared = document[id].attribute("rel").is_some_and(|rel| rel.split(' ').any(|word| word == "next"));
        document.element(id).filter(|link| is_link(link) && !link.is(State::DISABLED)).is_some_and(|link| {
            is_declared || NEXT_NAMES.contains(&link.name.to_lowercase().trim_matches(|c: char| !c.is_alphabetic()))
        })
    };
    document.href(document.within(0).find(leads_on)?).map(untracked)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tracking_parameters_go() {
        for (given, kept) in [
            ("https://a.test/p?utm_source=x&id=4%2B1&GCLID=z#top", "https://a.test/p?id=4%2B1#top"),
            ("https://a.test/?fbclid=1", "https://a.test/"),
            ("https://a.test/?ref=main&q=utm_source#/x?y", "https://a.test/?ref=main&q=utm_source#/x?y"),
        ] {
            assert_eq!(untracked(given), kept);
        }
    }
}
