//! Signing in and out. Neither is believed until a page that needs a login has been served, or refused.

use katai_agent::Status;
use katai_browser::{Browser, Launch, Session, Tab, origin};
use katai_core::policy::Challenge;
use katai_core::{Element, InputKind, NoticeKind, Snapshot};
use katai_flow::{Deed, Parameter, Step, Template};
use katai_tools::Document;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use crate::error::{Error, Result};
use crate::folder::Kept;
use crate::holder::Attempt;
use crate::http::{Miss, Request};
use crate::jar::Jar;
use crate::recognise::{self, Place, asks_for_login};
use crate::site::Site;

const USER: &str = "user";
/// A link, a choice of method, the name and the password.
const MOST_SCREENS: usize = 4;
const MOST_ACCOUNT_PAGES: usize = 3;

/// The login that was last verified.
#[derive(Serialize, Deserialize)]
pub struct Proof {
    pub user: Option<String>,
    /// A page that is refused to a stranger.
    url: String,
}

impl Site {
    pub(crate) async fn login(&mut self, user: Option<&str>) -> Result<()> {
        let browser = self.start_holder().await?;
        if let Some(proof) = self.folder.read::<Proof>(Kept::Login)
            && self.is_served(&proof.url).await?
        {
            if proof.user.as_deref() != user {
                self.offer("logout");
                return Err(Error::blocked("another user is signed in"));
            }
            self.answer.set("already", true);
            self.answer.set("verified_by", proof.url);
            return Ok(());
        }
        let known = self.stored("login")?.filter(|_| !self.names_a_page());
        let start = known.map_or_else(|| self.start.to_string(), |known| known.start.fill(&Default::default()));
        let mut page = self.visit(&start).await?;
        let workflow = self.workflow("login", &start);
        let mut attempt = Attempt { browser, user: user.map(Into::into), form: String::new(), workflow };
        attempt.workflow.parameters.extend(user.map(|_| (USER.into(), Parameter::default())));
        let values = attempt.values();
        for _ in 0..MOST_SCREENS {
            let password = recognise::password_field(&page);
            let name = recognise::user_field(&page, password);
            let Some(last) = password.or(name) else {
                let Some((page_now, link)) = self.uncover(Place::Login, &mut attempt.workflow, &values).await? else {
                    break;
                };
                page = self.take(&mut attempt.workflow, vec![Step::at(Deed::Click, &page_now, &link)], &values).await?;
                continue;
            };
            if Challenge::on(&page) == Some(Challenge::Captcha) {
                return Err(Error::Stopped { status: Status::NeedsHuman, reason: Challenge::Captcha.to_string() });
            }
            if let Some(name) = name.filter(|name| user.is_none() && name.value.is_empty()) {
                return Err(Error::Usage(format!(
                    "the site asks for “{}”: write it as `login USER`",
                    recognise::label(name)
                )));
            }
            let typing = |field, value| Step { value: Some(value), ..Step::at(Deed::Type, &page, field) };
            let mut steps: Vec<Step> =
                name.filter(|_| user.is_some()).map(|it| typing(it, Template::parameter(USER))).into_iter().collect();
            steps.extend(password.map(|field| typing(field, Template::literal("{{password}}"))));
            steps.push(sending(&page, last));
            if attempt.form.is_empty() {
                attempt.form = page.url.clone();
            }
            let taken = self.take(&mut attempt.workflow, steps, &values).await;
            if password.is_some() {
                return self.conclude(attempt, taken.err()).await;
            }
            page = taken?;
        }
        Err(Error::blocked(
            complaint(&page).unwrap_or("found no login form, and no way to one: name the login page's URL".into()),
        ))
    }

    pub(crate) async fn login_code(&mut self) -> Result<()> {
        self.take_turn().await?;
        let mut attempt = self.waiting().ok_or_else(|| Error::blocked("no login is waiting for a code"))?;
        self.connect(&Browser::Attach { url: attempt.browser.clone(), tab: Tab::Current }).await?;
        self.is_held = true;
        let page = self.page().await?;
        let Some(field) = recognise::code_field(&page) else { return self.conclude(attempt, None).await };
        let (values, steps_before) = (attempt.values(), attempt.workflow.steps.len());
        let typing = Step { value: Some(Template::literal("{{code}}")), ..Step::at(Deed::Type, &page, field) };
        let mut taken = self.take(&mut attempt.workflow, vec![typing], &values).await;
        // Some pages send the code as soon as it is whole.
        let page = self.page().await?;
        let is_unsent = taken.as_ref().err().is_none_or(Error::leaves_it_to_the_page);
        if let Some(field) = page.element(field.id).filter(|field| is_unsent && !field.value.is_empty()) {
            taken = self.take(&mut attempt.workflow, vec![sending(&page, field)], &values).await;
        }
        let page = self.page().await?;
        if recognise::code_field(&page).is_none() {
            return self.conclude(attempt, taken.err()).await;
        }
        attempt.workflow.steps.truncate(steps_before);
        self.park(&attempt).await?;
        match taken {
            Err(error) if !error.leaves_it_to_the_page() => Err(error),
            _ => {
                self.answer.set("refused", complaint(&page).unwrap_or("the site asks for the code again".into()));
                Err(Error::Code)
            }
        }
    }

    /// Looks at what the site has made of a password or a code.
    async fn conclude(&mut self, attempt: Attempt, failure: Option<Error>) -> Result<()> {
        let failure = match failure {
            Some(error) if !error.leaves_it_to_the_page() => return Err(error),
            failure => failure,
        };
        let page = self.page().await?;
        if recognise::code_field(&page).is_some() {
            let (at, start) = (origin(&page.url), origin(self.start.as_str()));
            if !self.setup.options.policy.may_type_secret(&at, &start) {
                return Err(Error::blocked(format!("{0} asks for a code: allow it with --allow-domain {0}", at.host)));
            }
            self.park(&attempt).await?;
            return Err(Error::Code);
        }
        if recognise::password_field(&page).is_some() {
            return Err(match (complaint(&page), failure) {
                (Some(complaint), _) => Error::blocked(format!("the site refused the login: {complaint}")),
                (None, Some(failure)) => failure,
                (None, None) => Error::blocked("the site asks for the password again"),
            });
        }
        let Some(url) = self.prove(&page, &attempt.form).await? else {
            self.answer.set("url", page.url.clone());
            let said = complaint(&page).map(|complaint| format!("; it says: {complaint}")).unwrap_or_default();
            return Err(Error::unconfirmed(format!("the site served no page that it refuses to a stranger{said}")));
        };
        self.answer.set("verified_by", url.clone());
        self.folder.write(Kept::Login, &Proof { user: attempt.user, url })?;
        self.folder.remove(Kept::Rows)?;
        self.store.save(&attempt.workflow.shareable()?)?;
        self.offer_verbs(&page);
        Ok(())
    }

    /// A page that is served to this browser and refused to a stranger.
    async fn prove(&mut self, landing: &Snapshot, form: &str) -> Result<Option<String>> {
        let links = Place::Account.controls(landing).filter_map(recognise::link).map(String::from);
        let mut pages: Vec<String> = Vec::new();
        // A page that only says "approve this on your phone" is also refused to a stranger, but has no way out.
        let is_inside = Place::Logout.way(landing).is_some();
        let landings =
            [landing.url.as_str(), self.start.as_str(), form].map(String::from).into_iter().filter(|_| is_inside);
        for url in links.take(MOST_ACCOUNT_PAGES).chain(landings).filter(|url| self.is_own(url)) {
            pages.extend((!pages.contains(&url)).then_some(url));
        }
        for url in &pages {
            if self.is_refused_over_http(url).await && self.is_let_in(url, url == form).await? {
                return Ok(Some(url.clone()));
            }
        }
        // An app that draws itself gives a stranger the same HTML.
        let launch = Launch { profile: None, ..self.setup.launch.clone() };
        let mut stranger = Session::open(&Browser::Launch(launch), self.setup.options.clone()).await?;
        for url in pages {
            let is_refused = asks_for_login(&*stranger.navigate(&url).await?);
            if is_refused && self.is_let_in(&url, url == form).await? {
                return Ok(Some(url));
            }
        }
        Ok(None)
    }

    async fn is_refused_over_http(&self, url: &str) -> bool {
        let Ok(url) = Url::parse(url) else { return false };
        let stranger = Jar { client: self.jar.client.clone(), ..Jar::default() };
        match self.client.clone().fetch_apart(Request::get(url), stranger).await.0 {
            Ok(response) => {
                // A login form that every page hides in a menu refuses nobody.
                let document = Document::parse(&response.text, &response.url, &[]);
                let asks = |it: &Element| it.input == InputKind::Password;
                response.was_redirected && document.page().elements.iter().any(asks)
            }
            Err(miss) => miss == Miss::Status(401),
        }
    }

    /// Only the login page itself may lead somewhere else.
    async fn is_let_in(&mut self, url: &str, may_move: bool) -> Result<bool> {
        let path = |url: &str| Url::parse(url).map(|url| url.path().trim_end_matches('/').to_owned());
        Ok(self.is_served(url).await? && {
            let page = self.page().await?;
            may_move || path(&page.url) == path(url) || Place::Logout.way(&page).is_some()
        })
    }

    async fn is_served(&mut self, url: &str) -> Result<bool> {
        let page = self.visit(url).await?;
        let is_asked = asks_for_login(&page) || recognise::code_field(&page).is_some();
        Ok(page.status.is_none_or(|status| status < 400) && !is_asked && self.is_own(&page.url))
    }

    pub(crate) async fn login_status(&mut self) -> Result<()> {
        if self.waiting().is_some() {
            return Err(Error::Code);
        }
        match self.folder.read::<Proof>(Kept::Login) {
            Some(proof) if self.is_served(&proof.url).await? => {
                self.answer.fields.extend(proof.user.map(|user| (USER.into(), user.into())));
                self.answer.set("verified_by", proof.url);
                Ok(())
            }
            _ => {
                self.offer("login USER");
                Err(Error::blocked("nobody is signed in"))
            }
        }
    }

    /// The cookies go whatever the site says.
    pub(crate) async fn logout(&mut self) -> Result<()> {
        self.release().await?;
        let told = match self.folder.read::<Proof>(Kept::Login) {
            Some(proof) => self.tell_site(&proof.url).await,
            None if self.jar.cookies.is_empty() => Ok(()),
            None => Err(Error::blocked("no verified login is known, so the site was not told")),
        };
        if let Some(session) = self.session.take() {
            session.close().await;
        }
        self.folder.erase()?;
        self.answer.set("cookies_removed", true);
        told.map_err(|error| {
            Error::unconfirmed(format!("the cookies are gone, but the site's session may live on: {error}"))
        })
    }

    async fn tell_site(&mut self, proof: &str) -> Result<()> {
        if !self.is_served(proof).await? {
            return Ok(());
        }
        let (mut workflow, values) = (self.workflow("logout", proof), Map::new());
        let found = self.uncover(Place::Logout, &mut workflow, &values).await?;
        let (page, control) = found.ok_or_else(|| Error::blocked("the page has no control that logs out"))?;
        let step = Step { sends: true, ..Step::at(Deed::Click, &page, &control) };
        match self.take(&mut workflow, vec![step], &values).await {
            Err(error) if !error.leaves_it_to_the_page() => Err(error),
            _ if self.is_served(proof).await? => Err(Error::blocked(format!("it still serves {proof}"))),
            _ => Ok(()),
        }
    }
}

impl Attempt {
    fn values(&self) -> Map<String, Value> {
        self.user.iter().map(|user| (USER.into(), user.as_str().into())).collect()
    }
}

fn sending(page: &Snapshot, field: &Element) -> Step {
    let step = match recognise::submit_button(page, field) {
        Some(button) => Step::at(Deed::Click, page, button),
        None => Step::at(Deed::Enter, page, field),
    };
    Step { sends: true, ..step }
}

fn complaint(page: &Snapshot) -> Option<String> {
    page.notices.iter().find(|notice| notice.kind == NoticeKind::Error).map(|notice| notice.text.clone())
}
