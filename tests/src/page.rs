use std::sync::{Arc, Mutex};

use katai_browser::{Approval, Approver, Effect, Obstacle, Options, Outcome, Policy, Proposal, Session};
use katai_core::{Action, Element, Operation, Snapshot};

use crate::{Site, shared_browser};

/// A session driven by elements' names. "Add @ Walnut" is the "Add" whose row or section mentions "Walnut".
pub struct Page {
    pub session: Session,
    pub snapshot: Arc<Snapshot>,
    pub site: Site,
}

/// An approver that always gives `answer`, and the list of what it has been asked.
pub fn approver(answer: bool) -> (Option<Approver>, Arc<Mutex<Vec<Approval>>>) {
    let asked = Arc::<Mutex<Vec<Approval>>>::default();
    let log = asked.clone();
    let approver: Approver = Arc::new(move |approval| {
        log.lock().unwrap().push(approval);
        Box::pin(async move { answer })
    });
    (Some(approver), asked)
}

impl Page {
    /// Options that approve everything.
    pub fn trusting() -> Options {
        Options { policy: Policy { approve_all: true, ..Policy::default() }, ..Options::default() }
    }

    /// Opens `html`, approving everything.
    pub async fn of(html: &str) -> Self {
        Self::with(Self::trusting(), html).await
    }

    pub async fn with(options: Options, html: &str) -> Self {
        let site = Site::start().await;
        site.page("/", html);
        Self::at(site, "/", options).await
    }

    pub async fn at(site: Site, path: &str, options: Options) -> Self {
        let mut session = Session::open(&shared_browser().await, options).await.expect("a session opens");
        let snapshot = session.navigate(&site.url(path)).await.expect("the page opens");
        Self { session, snapshot, site }
    }

    pub fn lookup(&self, wanted: &str) -> Option<&Element> {
        let (name, place) = wanted.split_once(" @ ").unwrap_or((wanted, ""));
        let snapshot = &self.snapshot;
        let is_placed = |element: &&Element| {
            snapshot.row_of(element).contains(place) || snapshot.section_of(element).contains(place)
        };
        let named = || snapshot.elements.iter().filter(|element| element.name == name).filter(is_placed);
        named().find(|element| element.role.is_control()).or_else(|| named().next())
    }

    #[track_caller]
    pub fn find(&self, wanted: &str) -> &Element {
        self.lookup(wanted).unwrap_or_else(|| panic!("no \"{wanted}\" among:\n{}", self.outline()))
    }

    /// One line an element, for a failure's message.
    pub fn outline(&self) -> String {
        let line = |element: &Element| {
            let Element { role, name, hint, value, state, region, .. } = element;
            let (row, section) = (self.snapshot.row_of(element), self.snapshot.section_of(element));
            format!(
                "{role:?} {name:?} hint={hint:?} value={value:?} {region:?} row={row:?} section={section:?} {state:?}\n"
            )
        };
        self.snapshot.elements.iter().take(120).map(line).collect()
    }

    pub async fn observe(&mut self) {
        self.snapshot = self.session.observe().await.expect("the page can be read");
    }

    pub async fn attempt(&mut self, action: Action) -> Result<Effect, Obstacle> {
        match self.session.act(Proposal::new(self.snapshot.clone(), action)).await.expect("the browser holds up") {
            Outcome::Acted(effect) => {
                self.snapshot = effect.snapshot.clone();
                Ok(*effect)
            }
            Outcome::Stopped(obstacle) => {
                self.observe().await;
                Err(obstacle)
            }
        }
    }

    pub async fn try_on(&mut self, operation: Operation, name: &str, text: Option<&str>) -> Result<Effect, Obstacle> {
        self.attempt(Action { text: text.map(Into::into), ..Action::on(operation, self.find(name).id) }).await
    }

    pub async fn on(&mut self, operation: Operation, name: &str, text: Option<&str>) -> Effect {
        self.try_on(operation, name, text).await.unwrap_or_else(|obstacle| panic!("{operation} \"{name}\": {obstacle}"))
    }

    pub async fn does(&mut self, operation: Operation) -> Effect {
        self.attempt(Action::new(operation)).await.unwrap_or_else(|obstacle| panic!("{operation}: {obstacle}"))
    }

    pub async fn click(&mut self, name: &str) -> Effect {
        self.on(Operation::Click, name, None).await
    }

    pub async fn try_click(&mut self, name: &str) -> Result<Effect, Obstacle> {
        self.try_on(Operation::Click, name, None).await
    }

    pub async fn fill(&mut self, name: &str, text: &str) -> Effect {
        self.on(Operation::TypeText, name, Some(text)).await
    }

    /// Asserts that the last snapshot has this text on screen.
    #[track_caller]
    pub fn shows(&self, text: &str) {
        assert!(self.snapshot.text.contains(text), "no {text:?} in:\n{}\n{}", self.snapshot.text, self.outline());
    }

    pub async fn close(self) {
        self.session.close().await;
    }
}
