//! Coming to a list in the browser: by the verb's workflow, or by making one from what the page shows.

use std::sync::Arc;

use katai_agent::Status;
use katai_browser::Proposal;
use katai_core::policy::Challenge;
use katai_core::{Action, Operation, Snapshot, State};
use katai_flow::{Deed, Parameter, Reads, Step, Template, Workflow};
use katai_tools::Document;
use serde_json::Map;

use crate::error::{Error, Result};
use crate::listing::{Found, Listing, Subject, carries};
use crate::menu::is_whole;
use crate::pattern::QUERY;
use crate::recognise::{self, Place};
use crate::site::Site;

/// A page with a login form and less text than this is that form, and not the page that was asked for.
const LOGIN_PAGE_BYTES: usize = 1000;
/// How often a silent search is waited for or asked again, in turn.
const MOST_WAITS: usize = 7;

/// A page as the browser showed it.
pub struct Seen {
    pub document: Document,
    pub found: Found,
    pub listing: Listing,
}

pub fn search_workflow(start: &str) -> Workflow {
    let query = Parameter { description: "What to search for".into(), ..Parameter::default() };
    Workflow { parameters: [(QUERY.into(), query)].into(), ..Workflow::new("search", Template::literal(start)) }
}

impl Site {
    pub(crate) async fn read_in_browser(&mut self, subject: &Subject) -> Result<Seen> {
        let known = self.learned(subject)?;
        let is_new = known.is_none();
        let (workflow, seen) = self.reach(subject, known).await?;
        if is_new {
            self.store.save(&workflow)?;
        }
        Ok(seen)
    }

    /// Plays the verb's workflow. If there is none, or the site has changed under it, one is made from what the page shows.
    pub(crate) async fn reach(&mut self, subject: &Subject, known: Option<Workflow>) -> Result<(Workflow, Seen)> {
        let shape = known.as_ref().and_then(shape_of);
        if let Some(known) = known {
            self.visit(&known.start.fill_address(&known.bind(&subject.values())?)).await?;
            let before = if known.steps.is_empty() { None } else { self.glance(subject).await };
            match self.play(&known, &subject.values(), false).await {
                Ok(outcome) => {
                    let workflow = outcome.repaired.unwrap_or(known);
                    let seen = self.await_answer(subject, &workflow, shape.as_deref(), before).await?;
                    return Ok((workflow, seen));
                }
                Err(error) if !error.leaves_it_to_the_page() => return Err(error),
                // "No results" may be dressed as an error.
                Err(_) => match self.look(subject, shape.as_deref()).await {
                    Ok(seen)
                        if matches!(seen.found, Found::Nothing(_))
                            && (subject.query().is_none() || subject.is_echoed(&seen.document)) =>
                    {
                        return Ok((known, seen));
                    }
                    _ => {}
                },
            }
        }
        let page = self.visit_start().await?;
        if !recognise::asks_for_login(&page) {
            is_whole(&page)?;
        }
        let before = self.glance(subject).await;
        let workflow = match subject {
            Subject::Search(_) => self.find_search(subject, page).await?,
            Subject::Cart => self.find_place(subject, Place::Cart).await?,
            _ => self.find_place(subject, Place::Orders).await?,
        };
        let workflow = Workflow { read: Some(katai_flow::Read::Rows), ..workflow };
        let seen = self.await_answer(subject, &workflow, shape.as_deref(), before).await?;
        Ok((workflow, seen))
    }

    /// What would pass for a search's answer on a page that has not been asked yet.
    async fn glance(&mut self, subject: &Subject) -> Option<Listing> {
        subject.query()?;
        self.look(subject, None).await.ok().map(|seen| seen.listing).filter(|listing| !listing.rows.is_empty())
    }

    /// A search that runs in the page may answer late, as from a worker, and hears no key until its index is built.
    async fn await_answer(
        &mut self,
        subject: &Subject,
        workflow: &Workflow,
        shape: Option<&str>,
        before: Option<Listing>,
    ) -> Result<Seen> {
        let typing = workflow.steps.iter().rposition(|step| step.deed == Deed::Type);
        let mut waits = 0;
        loop {
            let mut seen = self.look(subject, shape).await?;
            if before
                .as_ref()
                .is_some_and(|before| (&before.url, &before.rows) == (&seen.listing.url, &seen.listing.rows))
            {
                seen.found = Found::Blank;
            }
            let is_in_page = subject.query().is_some_and(|query| !carries(&seen.listing.url, query));
            let is_awaited = seen.found == Found::Blank && is_in_page && waits < MOST_WAITS;
            let Some(typing) = typing.filter(|_| is_awaited) else { return Ok(seen) };
            if waits % 2 == 1 {
                let again = Workflow { steps: workflow.steps[typing..].into(), ..workflow.clone() };
                match self.play(&again, &subject.values(), false).await {
                    Err(error) if !error.leaves_it_to_the_page() => return Err(error),
                    _ => {}
                }
            } else {
                let wait = Proposal::new(self.page().await?, Action::new(Operation::Wait));
                self.browser().await?.act(wait).await?;
            }
            waits += 1;
        }
    }

    async fn find_search(&mut self, subject: &Subject, mut page: Arc<Snapshot>) -> Result<Workflow> {
        let values = subject.values();
        let description = format!("Search {}", self.name);
        let mut workflow =
            Workflow { site: Some(self.name.clone()), description, ..search_workflow(self.start.as_str()) };
        for place in [Place::Search, Place::Map, Place::Search] {
            if recognise::search_box(&page).is_none()
                && let Some((now, control)) = self.uncover(place, &mut workflow, &values).await?
            {
                page = self.take(&mut workflow, vec![Step::at(Deed::Click, &now, &control)], &values).await?;
            }
        }
        let Some(field) = recognise::search_box(&page) else { return Err(self.lacking("search box").await) };
        let typing = Step { value: Some(Template::parameter(QUERY)), ..Step::at(Deed::Type, &page, field) };
        let has_button = recognise::submit_button(&page, field).is_some();
        let before =
            if has_button { None } else { Some(self.look(subject, None).await.map_or(Found::Blank, |it| it.found)) };
        unless_doubted(self.take(&mut workflow, vec![typing], &values).await)?;
        // Some boxes search as they are typed in, and Enter would then leave the results.
        let now = self.page().await?;
        let has_answered = match before {
            Some(before) => {
                self.look(subject, None).await.is_ok_and(|seen| ![before, Found::Blank].contains(&seen.found))
            }
            None => false,
        };
        if !has_answered && let Some(field) = now.element(field.id) {
            // A button that a script listens to may be the only way.
            let is_scripted = now.form_of(field).is_some_and(|form| form.action.is_empty());
            let button = recognise::submit_button(&now, field).filter(|it| is_scripted && !it.is(State::COVERED));
            let sending =
                button.map_or_else(|| Step::at(Deed::Enter, &now, field), |it| Step::at(Deed::Click, &now, it));
            unless_doubted(self.take(&mut workflow, vec![sending], &values).await)?;
        }
        Ok(workflow)
    }

    async fn find_place(&mut self, subject: &Subject, place: Place) -> Result<Workflow> {
        let (verb, values) = (subject.verb(), Map::new());
        let mut workflow = Workflow {
            description: format!("List the {verb} at {}", self.name),
            ..self.workflow(verb, self.start.as_str())
        };
        let mut found = self.uncover(place, &mut workflow, &values).await?;
        // Orders are often a part of the account.
        if found.is_none()
            && place == Place::Orders
            && let Some((page, account)) = self.uncover(Place::Account, &mut workflow, &values).await?
        {
            self.take(&mut workflow, vec![Step::at(Deed::Click, &page, &account)], &values).await?;
            found = self.uncover(place, &mut workflow, &values).await?;
        }
        let Some((page, control)) = found else { return Err(self.lacking(&format!("way to the {verb}")).await) };
        match recognise::link(&control).filter(|url| self.is_own(url.as_str()) && self.is_impersonal(url)) {
            Some(url) => {
                (workflow.start, workflow.steps) = (Template::literal(url.as_str()), Vec::new());
                self.visit(url.as_str()).await?;
            }
            None => drop(self.take(&mut workflow, vec![Step::at(Deed::Click, &page, &control)], &values).await?),
        }
        Ok(workflow)
    }

    async fn lacking(&mut self, what: &str) -> Error {
        match self.page().await {
            Ok(page) if recognise::asks_for_login(&page) => Error::Login,
            Ok(page) => {
                if Place::Login.way(&page).is_some() {
                    self.offer("login USER");
                }
                Error::blocked(format!("{} has no {what}", page.url))
            }
            Err(error) => error,
        }
    }

    /// Reads the page that is open. `shape` is where the rows have been before.
    pub(crate) async fn look(&mut self, subject: &Subject, shape: Option<&str>) -> Result<Seen> {
        let page = self.page().await?;
        let document = Document::of(self.browser().await?, page.clone(), true).await?;
        let found = match subject.find(&document, None) {
            // A search may match what its rows do not show.
            Found::Blank if shape.is_some() && subject.is_echoed(&document) => subject.find(&document, shape),
            found => found,
        };
        let is_answer = subject.query().is_some() && found != Found::Blank;
        if !is_answer
            && recognise::asks_for_login(&page)
            && (*subject != Subject::Page || page.text.len() < LOGIN_PAGE_BYTES)
        {
            return Err(Error::Login);
        }
        if !is_answer && *subject != Subject::Page && Challenge::on(&page) == Some(Challenge::Captcha) {
            return Err(Error::Stopped { status: Status::NeedsHuman, reason: Challenge::Captcha.to_string() });
        }
        // Some sites answer an empty search with 404.
        if !(is_answer && page.status == Some(404) && matches!(found, Found::Nothing(_))) {
            is_whole(&page)?;
        }
        Ok(Seen { listing: subject.listing(&document, &found), document, found })
    }
}

/// What a step has found is for the rows to tell, whatever the page complains of.
pub fn unless_doubted<T>(taken: Result<T>) -> Result<()> {
    taken.map(drop).or_else(|error| if error.status() == Status::Unconfirmed { Ok(()) } else { Err(error) })
}

pub fn shape_of(workflow: &Workflow) -> Option<String> {
    match &workflow.route.as_ref()?.reads {
        Reads::Html(html) => html.rows.clone(),
        Reads::Json(_) => None,
    }
}
