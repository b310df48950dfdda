//! The verbs that only read: over plain HTTP where a route has been proved, and otherwise in the browser.

use std::num::NonZeroUsize;

use katai_flow::{Deed, Reads, Step, Template, Workflow};
use katai_page::text;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::folder::Kept;
use crate::http::Miss;
use crate::listing::{Found, Listing, Next, Row, Subject};
use crate::pattern::QUERY;
use crate::reach::{Seen, shape_of, unless_doubted};
use crate::recognise;
use crate::site::Site;

/// How much of a page's text stands for one row.
const CHARS_A_ROW: usize = 120;

/// How a list is fetched and shown.
#[derive(Clone, Debug)]
pub struct Showing {
    /// The most rows in one answer.
    pub limit: NonZeroUsize,
    /// List the search's filters.
    pub lists_filters: bool,
    /// Apply these, each by its label or its setting.
    pub filters: Vec<String>,
    /// Pass over any route, and learn it anew.
    pub in_browser: bool,
}

/// The last list, whose rows keep their numbers from page to page.
#[derive(Serialize, Deserialize)]
struct Recent {
    subject: Subject,
    rows: Vec<Row>,
    shown: usize,
    next: Option<Next>,
    /// The link that was last followed, and how often a button has turned the page since.
    followed: Option<String>,
    turns: usize,
}

impl Subject {
    pub(crate) fn verb(&self) -> &'static str {
        match self {
            Self::Search(_) => "search",
            Self::Cart => "cart",
            Self::Orders => "orders",
            Self::Page => "open",
        }
    }

    pub(crate) fn values(&self) -> Map<String, Value> {
        self.query().map(|query| (QUERY.into(), query.into())).into_iter().collect()
    }
}

impl Site {
    pub(crate) async fn search(&mut self, query: &str, showing: &Showing) -> Result<()> {
        let subject = Subject::Search(query.into());
        let mut listing = self.list(&subject, showing).await?;
        let mut followed = None;
        for wanted in &showing.filters {
            let is_wanted = |name: &String| name.to_lowercase() == wanted.to_lowercase();
            let Some(filter) = listing.filters.iter().find(|it| is_wanted(&it.setting) || is_wanted(&it.label)) else {
                self.show_filters(&listing);
                return Err(Error::Usage(format!(
                    "the results have no filter “{}”",
                    text::tidy(wanted, text::NAME_LIMIT)
                )));
            };
            let url = followed.insert(filter.url.clone());
            listing = self.follow(&subject, url, showing).await?;
        }
        if showing.lists_filters {
            self.show_filters(&listing);
        }
        self.show(Recent::new(subject, listing, followed), showing)
    }

    pub(crate) async fn cart(&mut self, showing: &Showing) -> Result<()> {
        let listing = self.list(&Subject::Cart, showing).await?;
        self.show(Recent::new(Subject::Cart, listing, None), showing)
    }

    pub(crate) async fn orders(&mut self, showing: &Showing) -> Result<()> {
        let listing = self.list(&Subject::Orders, showing).await?;
        self.show(Recent::new(Subject::Orders, listing, None), showing)
    }

    pub(crate) async fn next(&mut self, showing: &Showing) -> Result<()> {
        let mut recent = self.recent()?;
        if recent.shown == recent.rows.len() {
            let listing = match recent.next.take().ok_or_else(|| Error::blocked("the list has no more rows"))? {
                Next::Link(url) => {
                    recent.turns = 0;
                    self.follow(&recent.subject, recent.followed.insert(url), showing).await?
                }
                Next::Button => {
                    recent.turns += 1;
                    self.turn_pages(&recent).await?
                }
            };
            // A list that grows in place shows its earlier rows again.
            let fresh: Vec<Row> = listing.rows.into_iter().filter(|row| !recent.rows.contains(row)).collect();
            if fresh.is_empty() {
                self.folder.write(Kept::Rows, &recent)?;
                return Err(Error::blocked("the list has no more rows"));
            }
            recent.next = listing.next;
            recent.rows.extend(fresh);
        }
        self.show(recent, showing)
    }

    pub(crate) async fn open_row(&mut self, number: NonZeroUsize, showing: &Showing) -> Result<()> {
        let (url, _) = self.row(number)?;
        let subject = self.recent()?.subject;
        let mut workflow = self.stored(subject.verb())?;
        let known = workflow.as_ref().and_then(|it| it.route.as_ref()?.pages.clone());
        let replayed = match known.as_ref().filter(|_| !showing.in_browser) {
            Some(html) => {
                self.replay_link(&Subject::Page, html, &url).await?.map_err(|miss| self.fall_back(&miss)).ok()
            }
            None => None,
        };
        let listing = match replayed {
            Some(listing) => listing,
            None => {
                self.visit(&url).await?;
                let seen = self.look(&Subject::Page, None).await?;
                if let Some(workflow) = workflow.as_mut().filter(|it| it.route.is_some()) {
                    let pages = self.learn_link(&Subject::Page, &seen, known, &url).await?.ok();
                    workflow.route.iter_mut().for_each(|route| route.pages = pages.clone());
                    self.store.save(workflow)?;
                }
                seen.listing
            }
        };
        let text = listing.text.unwrap_or_default();
        let cut = text.char_indices().nth(showing.limit.get().saturating_mul(CHARS_A_ROW)).map(|(at, _)| at);
        self.answer.set("title", listing.title);
        self.answer.set("url", listing.url);
        self.answer.set("text", cut.map_or(text.clone(), |at| format!("{}…", &text[..at])));
        if cut.is_some() {
            self.offer(&format!("open {number} --limit {}", text.chars().count().div_ceil(CHARS_A_ROW)));
        }
        self.offer_cart(&self.recent()?, number.get());
        Ok(())
    }

    /// The address and the title of a row of the last list.
    pub(crate) fn row(&self, number: NonZeroUsize) -> Result<(String, Option<String>)> {
        let rows = self.recent()?.rows;
        let row = rows.get(number.get() - 1);
        let row =
            row.ok_or_else(|| Error::Usage(format!("there is no row {number}: the last list has {}", rows.len())))?;
        let field = |name| row.get(name).and_then(Value::as_str).map(String::from);
        Ok((
            field("url").ok_or_else(|| Error::blocked(format!("row {number} has no page of its own")))?,
            field("title"),
        ))
    }

    fn recent(&self) -> Result<Recent> {
        self.folder.read(Kept::Rows).ok_or_else(|| Error::Usage("there is no list yet: search first".into()))
    }

    fn show(&mut self, mut recent: Recent, showing: &Showing) -> Result<()> {
        let (from, to) = (recent.shown, recent.rows.len().min(recent.shown.saturating_add(showing.limit.get())));
        let numbered = |at: usize| -> Value {
            [("n".into(), (at + 1).into())].into_iter().chain(recent.rows[at].clone()).collect::<Row>().into()
        };
        self.answer.set("count", to - from);
        self.answer.set("rows", (from..to).map(numbered).collect::<Value>());
        if recent.rows.get(from).is_some_and(|row| row.contains_key("url")) {
            self.offer(&format!("open {}", from + 1));
            self.offer_cart(&recent, from + 1);
        }
        if to < recent.rows.len() || recent.next.is_some() {
            self.offer("next");
        }
        recent.shown = to;
        self.folder.write(Kept::Rows, &recent)
    }

    fn offer_cart(&mut self, recent: &Recent, number: usize) {
        if recent.subject.query().is_some() && recent.rows[number - 1].contains_key("price") {
            self.offer(&format!("cart add {number}"));
        }
    }

    fn show_filters(&mut self, listing: &Listing) {
        let filters = listing.filters.iter().map(|filter| (filter.setting.clone(), filter.label.as_str().into()));
        self.answer.set("filters", filters.collect::<Map<_, _>>());
    }

    fn fall_back(&mut self, miss: &Miss) {
        self.answer.set("fell_back", miss.to_string());
    }

    /// The verb's workflow, unless the user has named another page to start from.
    pub(crate) fn learned(&self, subject: &Subject) -> Result<Option<Workflow>> {
        let is_meant = |it: &Workflow| {
            subject.query().is_none() || !self.names_a_page() || it.start == Template::literal(self.start.as_str())
        };
        Ok(self.stored(subject.verb())?.filter(is_meant))
    }

    async fn list(&mut self, subject: &Subject, showing: &Showing) -> Result<Listing> {
        let known = self.learned(subject)?;
        let route = known.as_ref().and_then(|workflow| workflow.route.clone());
        if let Some((workflow, route)) = known.as_ref().zip(route.as_ref()).filter(|_| !showing.in_browser) {
            let needs_page = showing.lists_filters || !showing.filters.is_empty();
            let replayed = match route.reads {
                Reads::Json(_) if needs_page => Err(Miss::NoPage),
                _ => self.replay(subject, route, &workflow.bind(&subject.values())?).await?,
            };
            match replayed {
                Ok(listing) => return Ok(listing),
                Err(miss) => self.fall_back(&miss),
            }
        }
        self.browser().await?.take_log();
        let (mut workflow, seen) = self.reach(subject, known).await?;
        if seen.found == Found::Blank {
            self.answer.set("url", seen.listing.url);
            let about = if subject.query().is_some() { "no list that speaks of the query" } else { "no list" };
            return Err(Error::unconfirmed(format!("the page has {about}, and does not say that there is none")));
        }
        let learned = self.learn(subject, &seen, route.as_ref(), &workflow.bind(&subject.values())?).await?;
        workflow.route = match learned {
            Ok(route) => Some(route),
            // That says nothing against a route that longer lists have proved.
            Err(Miss::TooFew) => route,
            Err(miss) => {
                self.answer.set("no_route", miss.to_string());
                None
            }
        };
        self.store.save(&workflow)?;
        Ok(seen.listing)
    }

    /// Another page of the same list.
    async fn follow(&mut self, subject: &Subject, url: &str, showing: &Showing) -> Result<Listing> {
        let known = self.stored(subject.verb())?;
        if let Some(Reads::Html(html)) =
            known.as_ref().and_then(|it| Some(&it.route.as_ref()?.reads)).filter(|_| !showing.in_browser)
        {
            match self.replay_link(subject, html, url).await? {
                Ok(listing) => return Ok(listing),
                Err(miss) => self.fall_back(&miss),
            }
        }
        self.visit(url).await?;
        match self.look(subject, known.as_ref().and_then(shape_of).as_deref()).await? {
            Seen { found: Found::Blank, .. } => Err(Error::unconfirmed(format!("{url} has no such list"))),
            seen => Ok(seen.listing),
        }
    }

    /// A button leaves no address behind, so the way to the page is gone again.
    async fn turn_pages(&mut self, recent: &Recent) -> Result<Listing> {
        match &recent.followed {
            Some(url) => drop(self.visit(url).await?),
            None => drop(self.reach(&recent.subject, self.stored(recent.subject.verb())?).await?),
        }
        let mut page = self.page().await?;
        for _ in 0..recent.turns {
            let Some(button) = recognise::next_button(&page) else { return Ok(Listing::default()) };
            let step = Step::at(Deed::Click, &page, button);
            unless_doubted(self.take(&mut self.workflow("next", &page.url), vec![step], &Map::new()).await)?;
            page = self.page().await?;
        }
        Ok(self.look(&recent.subject, None).await?.listing)
    }
}

impl Recent {
    fn new(subject: Subject, listing: Listing, followed: Option<String>) -> Self {
        Self { subject, rows: listing.rows, shown: 0, next: listing.next, followed, turns: 0 }
    }
}
