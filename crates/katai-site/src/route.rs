//! A route over plain HTTP: kept only if it shows what the browser showed, and trusted only while it looks the same.

use katai_browser::{Exchange, only_reads};
use katai_core::InputKind;
use katai_flow::{Arguments, HtmlRows, Reads, Route};
use katai_tools::Document;
use serde_json::{Value, json};
use url::Url;

use crate::error::Result;
use crate::folder::Kept;
use crate::http::{Miss, Request, Response};
use crate::json;
use crate::listing::{Found, Listing, Next, Subject};
use crate::login::Proof;
use crate::pattern::{self, Pattern, Values};
use crate::reach::Seen;
use crate::site::Site;

/// How many of a page's requests are made again, in search of the one that brought its rows.
const MOST_TRIALS: usize = 5;

impl Site {
    pub(crate) async fn replay(
        &mut self,
        subject: &Subject,
        route: &Route,
        arguments: &Arguments,
    ) -> Result<Result<Listing, Miss>> {
        let response = match pattern::fill(&route.url, &route.headers, route.body.as_ref(), arguments) {
            Ok(request) => self.fetch(request).await?,
            Err(miss) => Err(miss),
        };
        Ok(response.and_then(|response| read(subject, &route.reads, &response)))
    }

    pub(crate) async fn replay_link(
        &mut self,
        subject: &Subject,
        html: &HtmlRows,
        url: &str,
    ) -> Result<Result<Listing, Miss>> {
        Ok(self.fetch_link(url).await?.and_then(|response| read_html(subject, html, &response)))
    }

    pub(crate) async fn learn_link(
        &mut self,
        subject: &Subject,
        seen: &Seen,
        known: Option<HtmlRows>,
        url: &str,
    ) -> Result<Result<HtmlRows, Miss>> {
        Ok(self
            .fetch_link(url)
            .await?
            .and_then(|response| learn_html(subject, seen, known.unwrap_or_default(), &response)))
    }

    async fn fetch_link(&mut self, url: &str) -> Result<Result<Response, Miss>> {
        match Url::parse(url) {
            Ok(url) => self.fetch(Request::get(url)).await,
            Err(error) => Ok(Err(Miss::Failed(error.to_string()))),
        }
    }

    /// Makes the browser's requests again, rid of all that is personal, until one gives the rows that it shows.
    pub(crate) async fn learn(
        &mut self,
        subject: &Subject,
        seen: &Seen,
        known: Option<&Route>,
        arguments: &Arguments,
    ) -> Result<Result<Route, Miss>> {
        let is_telling = match &seen.found {
            // One block may be any part of a page.
            Found::Rows(list) => {
                list.rows.len() > 1 || [" li", " tr", " article", " dt"].iter().any(|tag| list.shape.ends_with(tag))
            }
            // A page that a script fills may say that it is empty until then.
            Found::Nothing(_) => known.is_some(),
            Found::Page(_) => true,
            Found::Blank => false,
        };
        if !is_telling {
            return Ok(Err(Miss::TooFew));
        }
        self.keep_cookies().await?;
        let exchanges = self.browser().await?.take_log().exchanges;
        let personal = self.personal();
        let values = Values { query: subject.query(), personal: &personal };
        let (pages, calls): (Vec<_>, Vec<_>) = exchanges.iter().partition(|exchange| exchange.is_document);
        // A search may be sent on to its one hit, so its own request comes before the address where it ended.
        let pages = pages.into_iter().filter(|_| subject.query().is_some()).filter_map(repeated);
        let here = Url::parse(&seen.listing.url).ok().map(Request::get);
        let (mut tried, mut miss) = (Vec::new(), Miss::NoRequest);
        for request in pages.chain(here).chain(calls.into_iter().rev().filter_map(repeated)) {
            let pattern = match values.pattern(&request) {
                Ok(pattern) if !tried.contains(&pattern) && tried.len() < MOST_TRIALS => pattern,
                Err(Miss::Personal) if miss == Miss::NoRequest => {
                    miss = Miss::Personal;
                    continue;
                }
                _ => continue,
            };
            tried.push(pattern.clone());
            match self.try_out(subject, seen, known, pattern, arguments).await? {
                // The words around a column's fields are the page's, and may be about the user.
                Ok(Route { reads: Reads::Json(rows), .. })
                    if values
                        .personal
                        .iter()
                        .any(|it| json!(rows.columns).to_string().contains(it) && it.len() >= 8) =>
                {
                    miss = Miss::Personal
                }
                Ok(route) => return Ok(Ok(route)),
                Err(Miss::OffSite(_)) if miss != Miss::NoRequest => {}
                Err(own) if miss != Miss::TooFew => miss = own,
                Err(_) => {}
            }
        }
        Ok(Err(miss))
    }

    async fn try_out(
        &mut self,
        subject: &Subject,
        seen: &Seen,
        known: Option<&Route>,
        pattern: Pattern,
        arguments: &Arguments,
    ) -> Result<Result<Route, Miss>> {
        let Pattern { url, headers, body } = pattern;
        let response = match pattern::fill(&url, &headers, body.as_ref(), arguments) {
            Ok(request) => self.fetch(request).await?,
            Err(miss) => Err(miss),
        };
        let pages = known.and_then(|known| known.pages.clone());
        let known = known.filter(|known| (&known.url, &known.body) == (&url, &body)).map(|known| &known.reads);
        let reads = response.and_then(|response| match (serde_json::from_str::<Value>(&response.text), known) {
            (_, Some(known)) if read(subject, known, &response).is_ok_and(|it| it.rows == seen.listing.rows) => {
                Ok(known.clone())
            }
            (Ok(_), _) if seen.listing.rows.len() < json::FEWEST_ROWS => Err(Miss::TooFew),
            (Ok(json), _) => json::learn(&json, &seen.listing.rows).map(Reads::Json).ok_or(Miss::Differs),
            (Err(_), Some(Reads::Html(known))) => learn_html(subject, seen, known.clone(), &response).map(Reads::Html),
            (Err(_), _) => learn_html(subject, seen, HtmlRows::default(), &response).map(Reads::Html),
        });
        Ok(reads.map(|reads| Route { url, headers, body, reads, pages }))
    }

    /// The cookies' values and the user's name.
    fn personal(&self) -> Vec<String> {
        let user = self.folder.read::<Proof>(Kept::Login).and_then(|proof| proof.user);
        let cookies = self.jar.cookies.iter().map(|cookie| cookie.value.clone());
        // A short value, such as a language, is nobody's own.
        cookies.filter(|value| value.len() >= 8).chain(user).collect()
    }

    pub(crate) fn is_impersonal(&self, url: &Url) -> bool {
        Values { query: None, personal: &self.personal() }.is_impersonal(url)
    }
}

/// The same request, if it only reads and the site took it.
fn repeated(exchange: &Exchange) -> Option<Request> {
    let headers: std::collections::BTreeMap<_, _> = exchange.headers.iter().cloned().collect();
    let kind = headers.get("content-type").map_or("", String::as_str);
    let reads = match (&*exchange.method, &exchange.body) {
        ("GET", None) => true,
        ("POST", Some(body)) => only_reads(&exchange.url, kind, body) && !kind.contains("multipart"),
        _ => false,
    };
    let url = Url::parse(&exchange.url).ok().filter(|_| reads && exchange.status.is_some_and(|status| status < 400))?;
    // What a navigation accepts is the client's own business.
    let headers = headers.into_iter().filter(|(name, _)| !exchange.is_document || name == "content-type").collect();
    Some(Request { url, headers, body: exchange.body.clone() })
}

fn read(subject: &Subject, reads: &Reads, response: &Response) -> Result<Listing, Miss> {
    let learned = match reads {
        Reads::Html(html) => return read_html(subject, html, response),
        Reads::Json(learned) => learned,
    };
    let json: Value = serde_json::from_str(&response.text).map_err(|_| Miss::OtherJson)?;
    let rows = json::read(learned, &json).ok_or(Miss::OtherJson)?;
    if !rows.is_empty() && !subject.is_met_by(&rows) {
        return Err(Miss::Unrelated);
    }
    let next = json::has_more(learned, &json, rows.len()).then_some(Next::Button);
    Ok(Listing { url: response.url.to_string(), rows, next, ..Listing::default() })
}

fn read_html(subject: &Subject, html: &HtmlRows, response: &Response) -> Result<Listing, Miss> {
    let document = Document::parse(&response.text, &response.url, &html.unseen);
    let found = subject.find(&document, Some(html.rows.as_deref().unwrap_or_default()));
    let listing = subject.listing(&document, &found);
    let asks = || document.page().elements.iter().any(|it| it.input == InputKind::Password);
    // A site that has renamed its query's field answers with all that it has, or with nothing.
    let is_related = || if html.echoes { subject.is_echoed(&document) } else { subject.is_met_by(&listing.rows) };
    match &found {
        // A page may have several lists, and the browser's answer is whichever is chief for this query.
        Found::Rows(list) if matches!(subject.find(&document, None), Found::Rows(chief) if chief != *list) => {
            Err(Miss::OtherList)
        }
        Found::Rows(_) if is_related() => Ok(listing),
        Found::Rows(_) => Err(Miss::Unrelated),
        _ if response.was_redirected && asks() => Err(Miss::Login),
        Found::Nothing(_) if html.echoes && !is_related() => Err(Miss::Unrelated),
        Found::Nothing(said) if html.nothing.as_ref() == Some(&said.shape) => Ok(listing),
        Found::Page(heading) if html.heading.as_ref() == Some(&heading.shape) => Ok(listing),
        Found::Nothing(_) | Found::Page(_) => Err(Miss::Unproven),
        Found::Blank if html.rows.is_none() => Err(Miss::Unproven),
        Found::Blank => Err(Miss::Moved),
    }
}

/// Adds what this page teaches to what is known, and proves it.
fn learn_html(subject: &Subject, seen: &Seen, mut html: HtmlRows, response: &Response) -> Result<HtmlRows, Miss> {
    let plain = Document::parse(&response.text, &response.url, &[]);
    match (&seen.found, subject.find(&plain, None)) {
        (Found::Rows(shown), own) => {
            let shape = match own {
                // A script may have put a fragment inside other elements.
                Found::Rows(own) if plain.list_shaped(&shown.shape).is_none() => own.shape,
                _ => shown.shape.clone(),
            };
            html.unseen = plain.unseen_in(&seen.document, &shape, false);
            (html.rows, html.echoes) = (Some(shape), subject.is_echoed(&plain));
        }
        (Found::Nothing(_), _) if html.rows.is_none() => return Err(Miss::TooFew),
        (Found::Nothing(_), Found::Nothing(said)) => html.nothing = Some(said.shape),
        (Found::Page(_), Found::Page(heading)) => {
            if *subject == Subject::Page {
                html.unseen = plain.unseen_in(&seen.document, &heading.shape, true);
            }
            html.heading = Some(heading.shape);
        }
        _ => return Err(Miss::Differs),
    }
    let replayed =
        read_html(subject, &html, response).map_err(|miss| if miss == Miss::Login { miss } else { Miss::Differs })?;
    let is_same = (&replayed.rows, &replayed.text) == (&seen.listing.rows, &seen.listing.text);
    if is_same { Ok(html) } else { Err(Miss::Differs) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_learned_list_is_not_the_answer_where_the_page_has_a_better_one() {
        let names = "<ul class=names><li><a href=/1>Tea</a><li><a href=/2>Tea tin</a></ul>";
        let hits =
            format!("<ol class=hits>{}</ol>", "<li><a href=/3>Brewing</a><p>Warm the pot before the tea</p>".repeat(3));
        let learned = HtmlRows { rows: Some("ul.names > li".into()), ..HtmlRows::default() };
        let count = |text: String| {
            let response = Response { was_redirected: false, url: Url::parse("https://a.test/").unwrap(), text };
            read_html(&Subject::Search("tea".into()), &learned, &response).map(|listing| listing.rows.len())
        };
        assert_eq!(count(names.into()), Ok(2));
        assert_eq!(count(format!("{names}{hits}")), Err(Miss::OtherList));
        assert_eq!(count(hits), Err(Miss::Moved));
    }
}
