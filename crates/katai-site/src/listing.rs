//! What a page answers to a verb. One rule reads it, whether the page came from the browser or over plain HTTP.

use std::collections::BTreeMap;

use katai_core::{Element, InputKind, Region, Role, State};
use katai_page::text;
use katai_tools::{Candidate, Document, Kind, List, Reading, Statement};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use crate::recognise;

pub type Row = Map<String, Value>;

const FIELD_CHARS: usize = 160;
const MOST_FIELDS: usize = 8;
const MOST_FILTERS: usize = 40;
/// Words match by this many of their first letters, since searches ignore endings.
const STEM_CHARS: usize = 5;
const NOTHING: &str = "no result|no results|0 results|no match|no matches|0 matches|no matching|nothing found|\
    nothing was found|nothing matches|nothing matched|not match any|no items|no products|0 items|no records|no entries|\
    no documents|no pages|no hits|none found|couldn't find|could not find|didn't match|is empty|no orders|\
    not placed any|haven't placed any";

/// What a read-only verb is after.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Search(String),
    Cart,
    Orders,
    /// The text of a row's own page.
    Page,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing {
    pub url: String,
    pub rows: Vec<Row>,
    /// Of a [`Subject::Page`].
    pub title: Option<String>,
    pub text: Option<String>,
    pub next: Option<Next>,
    pub filters: Vec<Filter>,
}

/// The way to the site's next page of a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Next {
    Link(String),
    /// A control that only a browser can press.
    Button,
}

/// A link that narrows or sorts a search.
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    /// What it adds to the address, such as `colour=red`.
    pub setting: String,
    pub label: String,
    pub url: String,
}

/// What in a page is its answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Found {
    Rows(List),
    /// The page says that there is nothing.
    Nothing(Statement),
    /// The page itself, under this heading: a row's own, or the one hit that a search went straight to.
    Page(Statement),
    /// Neither rows nor a word about their absence.
    Blank,
}

impl Subject {
    pub fn query(&self) -> Option<&str> {
        match self {
            Self::Search(query) => Some(query),
            _ => None,
        }
    }

    /// With a `shape`, rows are only looked for there.
    pub fn find(&self, document: &Document, shape: Option<&str>) -> Found {
        let heading = document.top_heading();
        if *self == Self::Page {
            return heading.map_or(Found::Blank, Found::Page);
        }
        if let Some(heading) = heading.filter(|heading| self.is_direct_hit(document, heading)) {
            return Found::Page(heading);
        }
        // A search box in a dialog answers there, and not in the page behind it.
        let asked_in_dialog = self.echoes(document).any(|field| field.region == Region::Dialog);
        let is_in_dialog = |row: &Candidate| row.controls.iter().any(|it| it.region == Region::Dialog);
        let list = match shape {
            Some(shape) => document.list_shaped(shape),
            None => document.list_where(|row| self.fits(row) && (!asked_in_dialog || is_in_dialog(row))),
        };
        // Beside "No results", a site shows what it would rather sell, and repeats the query.
        let is_answer = |list: &List, nothing: &Statement| {
            let rows = list.rows.iter().filter_map(Value::as_object).cloned();
            let (saying, others): (Vec<Row>, Vec<Row>) = rows.partition(|row| words(row).contains(&nothing.text));
            !saying.is_empty() && list.rows.len() > 1 || self.query().is_some() && self.is_met_by(&others)
        };
        match (list, document.statement(NOTHING)) {
            (Some(list), None) => Found::Rows(list),
            (Some(list), Some(nothing)) if is_answer(&list, &nothing) => Found::Rows(list),
            (_, Some(nothing)) => Found::Nothing(nothing),
            (None, None) => Found::Blank,
        }
    }

    fn fits(&self, row: &Candidate) -> bool {
        match self {
            // What a dialog hides was there before.
            _ if !row.controls.is_empty() && row.controls.iter().all(|it| it.is(State::COVERED)) => false,
            Self::Search(query) => speaks_of(&row.text, query),
            Self::Cart => {
                let edits = |it: &&Element| it.input != InputKind::None || recognise::says(it, "remove|delete");
                let offers = row.controls.iter().any(|it| recognise::adds_to_cart(it));
                !offers && (row.controls.iter().any(edits) || has_digits(&row.text))
            }
            Self::Orders | Self::Page => has_digits(&row.text),
        }
    }

    /// Whether a field of the page holds the query.
    pub fn is_echoed(&self, document: &Document) -> bool {
        self.echoes(document).next().is_some()
    }

    fn echoes<'a>(&self, document: &'a Document) -> impl Iterator<Item = &'a Element> {
        let query = self.query().map(str::to_lowercase);
        document.page().elements.iter().filter(move |field| Some(field.value.trim().to_lowercase()) == query)
    }

    /// Whether some row speaks of the query, if there is one.
    pub fn is_met_by(&self, rows: &[Row]) -> bool {
        self.query().is_none_or(|query| rows.iter().any(|row| speaks_of(&words(row), query)))
    }

    /// The search box is empty again, and the page is named after the query.
    fn is_direct_hit(&self, document: &Document, heading: &Statement) -> bool {
        let page = document.page();
        self.query().is_some_and(|query| {
            speaks_of(&heading.text, query)
                && !text::mentions(&format!("{} {}", heading.text, page.title), "search|results|result|matches")
                && !self.is_echoed(document)
                && (heading.text.eq_ignore_ascii_case(query) || !carries(&page.url, query))
        })
    }

    pub fn listing(&self, document: &Document, found: &Found) -> Listing {
        let page = document.page();
        let mut listing = Listing { url: page.url.clone(), ..Listing::default() };
        match found {
            _ if *self == Self::Page => {
                let Reading::Text(text) = document.read(Kind::Markdown, false) else {
                    unreachable!("Markdown is text")
                };
                (listing.title, listing.text) = (Some(page.title.clone()), Some(text));
            }
            Found::Rows(list) => {
                listing.rows = list.rows.iter().filter_map(Value::as_object).cloned().map(compact).collect();
                let button = || recognise::next_button(page).map(|_| Next::Button);
                listing.next = document.next_page().map(Next::Link).or_else(button);
                listing.filters = self.query().map(|query| filters(document, query, &listing)).unwrap_or_default();
            }
            Found::Page(heading) => {
                let fields = [("title", &heading.text), ("url", &page.url)];
                listing.rows =
                    vec![compact(fields.map(|(name, it)| (name.into(), it.as_str().into())).into_iter().collect())];
            }
            Found::Nothing(_) | Found::Blank => {}
        }
        listing
    }
}

/// A row in few tokens: its first fields, cut short, and its address.
pub fn compact(mut row: Row) -> Row {
    let url = row.shift_remove("url");
    let fields = row.into_iter().filter(|(name, _)| name != "image").take(MOST_FIELDS);
    let cut = |value: Value| value.as_str().map_or(value.clone(), |words| text::tidy(words, FIELD_CHARS).into());
    fields.map(|(name, value)| (name, cut(value))).chain(url.map(|url| ("url".into(), url))).collect()
}

/// A row's values, apart from its addresses.
fn words(row: &Row) -> String {
    let fields = row.iter().filter(|(name, _)| !matches!(name.as_str(), "url" | "image"));
    fields.map(|(_, value)| value.as_str().map_or_else(|| value.to_string(), Into::into)).collect::<Vec<_>>().join(" ")
}

fn has_digits(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// Whether `text` has any of the query's longer words.
fn speaks_of(text: &str, query: &str) -> bool {
    let (text, query) = (text.to_lowercase(), query.to_lowercase());
    let words = || query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let shortest = words().map(|word| word.chars().count()).max().unwrap_or_default().min(3);
    let mut stems = words().filter(|word| word.chars().count() >= shortest);
    text.contains(&query) || stems.any(|word| text.contains(&word.chars().take(STEM_CHARS).collect::<String>()))
}

pub fn carries(address: &str, query: &str) -> bool {
    Url::parse(address).is_ok_and(|url| url.query_pairs().any(|(_, value)| value.eq_ignore_ascii_case(query)))
}

/// The links that repeat the search with something added.
fn filters(document: &Document, query: &str, listing: &Listing) -> Vec<Filter> {
    let Ok(here) = Url::parse(&listing.url) else { return Vec::new() };
    let set: BTreeMap<_, _> = here.query_pairs().collect();
    let mut filters: Vec<Filter> = Vec::new();
    for link in document.page().elements.iter().filter(|it| it.role == Role::Link && carries(&it.href, query)) {
        let Ok(url) = Url::parse(&link.href) else { continue };
        if !url.query_pairs().any(|(name, value)| value.eq_ignore_ascii_case(query) && set.get(&name) == Some(&value)) {
            continue;
        }
        let adds = |(name, value): &(_, std::borrow::Cow<str>)| {
            set.get(name) != Some(value) && !value.is_empty() && !value.eq_ignore_ascii_case(query)
        };
        let added: Vec<_> = url.query_pairs().filter(adds).map(|(name, value)| format!("{name}={value}")).collect();
        let setting = text::tidy(&added.join("&"), text::NAME_LIMIT);
        let turns_page = !link.name.contains(char::is_alphabetic) && link.name.trim().parse::<u32>().is_ok()
            || text::mentions(&link.name, "next|previous|prev|older|newer|last|first page")
            || !text::has_words(&link.name);
        let is_chrome = matches!(link.region, Region::Header | Region::Footer);
        let is_known = filters.iter().any(|filter| filter.setting == setting);
        if url.path() == here.path()
            && url.origin() == here.origin()
            && !(added.is_empty() || turns_page || is_chrome || is_known)
        {
            filters.push(Filter { setting, label: link.name.clone(), url: link.href.clone() });
        }
    }
    filters.truncate(MOST_FILTERS);
    filters
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(html: &str) -> Document {
        Document::parse(html, &Url::parse("https://a.test/find?q=tea").unwrap(), &[])
    }

    fn search(html: &str) -> Listing {
        let (subject, document) = (Subject::Search("tea".into()), parse(html));
        subject.listing(&document, &subject.find(&document, None))
    }

    #[test]
    fn the_results_are_the_list_that_speaks_of_the_query_however_few_they_are() {
        let offers: String =
            (0..9).map(|at| format!("<li><a href=/o{at}>Special offer {at}</a> <b>$1{at}</b>")).collect();
        for count in 0..4 {
            let hits: String = (0..count).map(|at| format!("<li><a href=/t{at}>Teapot {at}</a> <b>$2</b>")).collect();
            let note = if count == 0 { "<p>No results for <a href=/new>tea</a></p>" } else { "" };
            let listing =
                search(&format!("<div class=all><h1>Search</h1>{note}<ol>{hits}</ol><ul>{offers}</ul></div>"));
            let row = |at| json!({"title": format!("Teapot {at}"), "price": 2, "currency": "$", "url": format!("https://a.test/t{at}")});
            assert_eq!(json!(listing.rows), (0..count).map(row).collect::<Value>());
        }
    }

    #[test]
    fn a_row_is_never_one_of_its_own_parts() {
        let hit =
            |at| format!("<dt><a href=/{at}>Note {at}</a><dd><span>Some words on <b>tea</b>, and many more</span>");
        assert_eq!(json!(search(&format!("<dl>{}{}</dl>", hit(1), hit(2))).rows[1]["url"]), "https://a.test/2");
        let offer = "<li><a href=/o>A large tin of tea no. 2</a><button>Add to cart</button>".repeat(4);
        let cart = parse(&format!("<table><tr><td>Pot<td>$4</table><ul>{offer}</ul>"));
        assert_eq!(Subject::Cart.listing(&cart, &Subject::Cart.find(&cart, None)).rows[0]["title"], "Pot");
    }

    #[test]
    fn filters_are_the_links_that_repeat_the_search_and_turn_no_page() {
        let listing = search(
            "<ul><li><a href=/1>Tea one</a><li><a href=/2>Tea two</a></ul><aside><a href='?q=tea&colour=red'>Red</a>
            <a href='?colour=blue'>Blue</a></aside><nav><a href='?q=tea&p=2'>2</a><a href='?q=tea&p=2'>Next</a></nav>",
        );
        assert_eq!(
            listing.filters.iter().map(|it| (&*it.setting, &*it.label)).collect::<Vec<_>>(),
            [("colour=red", "Red")]
        );
        assert_eq!(listing.next, Some(Next::Link("https://a.test/find?q=tea&p=2".into())));
    }

    #[test]
    fn any_markup_can_be_read_and_a_list_is_found_again_by_its_shape() {
        let bits: Vec<&str> = "<ul>|<li>|</li>|</ul>|<table>|<tr>|<td colspan=99999999999>|<th>|<div class='a b'>|</div>|\
            <a href=/x>|<a href='//['>|</a>|<h1>|<select><option>|<input value=tea>|<p hidden>|<!--|-->|tea |$4|\u{1b}|語|<b>"
            .split('|')
            .collect();
        let mut random = fastrand::Rng::with_seed(9);
        let mut lists = 0;
        for _ in 0..400 {
            let html: String = (0..random.usize(..60)).filter_map(|_| random.choice(&bits).copied()).collect();
            assert!(!json!(search(&html).rows).to_string().contains("\\u001b"), "{html}");
            if let Found::Rows(list) = Subject::Search("tea".into()).find(&parse(&html), None) {
                assert!(parse(&html).list_shaped(&list.shape).is_some(), "{html}");
                lists += 1;
            }
        }
        assert!(lists > 20, "{lists}");
        assert_eq!(search(&"<div>".repeat(2000)).rows.len(), 0);
    }
}
