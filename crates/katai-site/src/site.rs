//! One site: its verbs' workflows, its cookies, and a browser that is started only when a verb needs one.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use katai_agent::DateOrder;
use katai_browser::{Browser, Launch, Options, Secrets, Session, Tab, origin};
use katai_core::{Element, Snapshot};
use katai_flow::{Arguments, Deed, Outcome, Run, Step, Store, Template, Workflow};
use serde_json::{Map, Value};
use url::Url;

use crate::answer::{Answer, Via};
use crate::error::{Error, Result};
use crate::folder::{Folder, Kept};
use crate::http::{Client, Miss, Request, Response};
use crate::jar::Jar;
use crate::reading::Showing;
use crate::recognise::{Place, Way};
use crate::verb::Verb;

pub struct Setup {
    /// Katai's data folder.
    pub home: PathBuf,
    pub launch: Launch,
    pub options: Options,
    pub date_order: DateOrder,
    /// A process that calls [`Site::hold`] for the same site. A login runs in its browser, so that it can wait for a code.
    pub holder: Command,
}

pub struct Site {
    /// The page that the user named.
    pub(crate) start: Url,
    /// The host, with any port.
    pub(crate) name: String,
    pub(crate) setup: Setup,
    pub(crate) folder: Folder,
    pub(crate) store: Store,
    pub(crate) jar: Jar,
    pub(crate) client: Client,
    pub(crate) session: Option<Session>,
    /// Held from the browser's start to the command's end.
    turn: Option<File>,
    /// The browser is a holder's, and ends with this command.
    pub(crate) is_held: bool,
    /// The stdin of a holder that this command started. When it closes, the holder ends unless a login waits.
    pub(crate) lifeline: Option<std::process::ChildStdin>,
    /// The site as a next move names it.
    called: String,
    pub(crate) answer: Answer,
}

impl Site {
    /// `given` is a domain or a URL.
    pub fn new(given: &str, setup: Setup) -> Result<Self> {
        let refusal =
            || Error::Usage(format!("“{}” is not a domain or a web address", katai_page::text::tidy(given, 100)));
        // A folder here may have a site's name.
        let address = katai_agent::address(given).ok().filter(|address| !address.starts_with("file:"));
        let start = address
            .or_else(|| given.contains('.').then(|| format!("https://{given}")).filter(|_| !given.contains('/')));
        let start = start
            .and_then(|it| Url::parse(&it).ok())
            .filter(|it| it.scheme().starts_with("http"))
            .ok_or_else(refusal)?;
        if !start.username().is_empty() {
            return Err(Error::Usage("an address may not hold a user's name or password: use the verb `login`".into()));
        }
        let host = start.host_str().ok_or_else(refusal)?;
        let host = host.strip_prefix("www.").unwrap_or(host).trim_end_matches('.');
        let name = start.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"));
        let store = Store::in_home(&setup.home);
        store.path(&format!("{name}/search")).map_err(|_| refusal())?;
        let folder = Folder::new(&setup.home, &name.replace(':', "_"));
        let is_plain = given.chars().all(|c| c.is_alphanumeric() || "-_.:/".contains(c));
        Ok(Self {
            called: if is_plain { given.into() } else { format!("'{}'", start.as_str().replace('\'', "%27")) },
            client: Client::new(&start, &setup.options.policy, setup.options.timeout),
            jar: folder.read(Kept::Cookies).unwrap_or_default(),
            start,
            name,
            setup,
            folder,
            store,
            session: None,
            turn: None,
            is_held: false,
            lifeline: None,
            answer: Answer::default(),
        })
    }

    /// The secrets that a verb types, as a goal would name them.
    pub fn secrets_of(&self, verb: &Verb) -> Result<String> {
        Ok(match verb {
            Verb::Login(_) => "{{password}}".into(),
            Verb::LoginCode if self.waiting().is_some() => "{{code}}".into(),
            Verb::Submit(_, fields) => fields.iter().map(|(_, value)| &**value).collect::<Vec<_>>().join(" "),
            Verb::Own(name, _) => self.stored(name)?.map(|workflow| workflow.secrets()).unwrap_or_default(),
            _ => String::new(),
        })
    }

    pub fn give_secrets(&mut self, secrets: Secrets) {
        self.setup.options.secrets = secrets;
    }

    /// What has been found out is in [`Site::close`]'s answer, whether this fails or not.
    pub async fn run(&mut self, verb: &Verb, showing: &Showing) -> Result<()> {
        let result = match verb {
            Verb::Menu => self.menu().await,
            Verb::Search(query) => self.search(query, showing).await,
            Verb::Open(row) => self.open_row(*row, showing).await,
            Verb::Next => self.next(showing).await,
            Verb::Cart => self.cart(showing).await,
            Verb::AddToCart(item, fields) => self.add_to_cart(item, fields).await,
            Verb::Orders => self.orders(showing).await,
            Verb::Forms => self.forms().await,
            Verb::Submit(form, fields) => self.submit(*form, fields).await,
            Verb::Login(user) => self.login(user.as_deref()).await,
            Verb::LoginCode => self.login_code().await,
            Verb::LoginStatus => self.login_status().await,
            Verb::Logout => self.logout().await,
            Verb::Own(name, fields) => self.own(name, fields).await,
        };
        match &result {
            Err(Error::Login) => self.offer("login USER"),
            Err(Error::Code) => {
                self.offer(if self.setup.options.policy.approve_all { "login code --yes" } else { "login code" })
            }
            _ => {}
        }
        result.and(self.keep_cookies().await)
    }

    pub async fn close(mut self) -> Answer {
        if let Some(session) = self.session.take() {
            session.close().await;
        }
        if self.is_held {
            self.release().await.ok();
        }
        self.answer
    }

    pub(crate) fn offer(&mut self, words: &str) {
        self.answer.next.push(format!("katai {} {words}", self.called));
    }

    /// The user named a page of the site, and not only the site.
    pub(crate) fn names_a_page(&self) -> bool {
        &self.start[url::Position::BeforePath..] != "/"
    }

    pub(crate) fn launch(&self) -> Launch {
        Launch { profile: Some(self.folder.profile()), ..self.setup.launch.clone() }
    }

    /// Waits for any other command to finish with the site's browser, and takes up the cookies that it left.
    pub(crate) async fn take_turn(&mut self) -> Result<()> {
        if self.turn.is_none() {
            self.turn = Some(self.folder.take_turn().await?);
            self.jar = self.folder.read(Kept::Cookies).unwrap_or_default();
        }
        Ok(())
    }

    pub(crate) async fn browser(&mut self) -> Result<&mut Session> {
        if self.session.is_none() {
            self.take_turn().await?;
            match self.waiting() {
                Some(waiting) => self.connect(&Browser::Attach { url: waiting.browser, tab: Tab::New }).await?,
                None => {
                    self.connect(&Browser::Launch(self.launch())).await?;
                    self.give_cookies().await?;
                }
            }
        }
        Ok(self.session.as_mut().expect("it has just been opened"))
    }

    pub(crate) async fn connect(&mut self, browser: &Browser) -> Result<()> {
        self.answer.via = Via::Browser;
        self.session.insert(Session::open(browser, self.setup.options.clone()).await?).keep_log();
        Ok(())
    }

    pub(crate) async fn give_cookies(&self) -> Result<()> {
        let Some(session) = &self.session else { return Ok(()) };
        Ok(session.replace_cookies(&self.jar.cookies).await?)
    }

    pub(crate) async fn keep_cookies(&mut self) -> Result<()> {
        let Some(session) = &self.session else { return Ok(()) };
        self.jar.cookies = session.cookies().await?;
        self.jar.client.extend(session.introduction());
        self.folder.write(Kept::Cookies, &self.jar)
    }

    /// Plain HTTP, with the cookies that the browser has or would have.
    pub(crate) async fn fetch(&mut self, request: Request) -> Result<Result<Response, Miss>> {
        self.keep_cookies().await?;
        if self.answer.via == Via::Local {
            self.answer.via = Via::Http;
        }
        let (response, jar) = self.client.clone().fetch_apart(request, self.jar.clone()).await;
        if jar != self.jar {
            // After a logout, nothing may bring the old cookies back.
            let is_current = self.folder.read::<Jar>(Kept::Cookies).unwrap_or_default() == self.jar;
            self.jar = jar;
            self.give_cookies().await?;
            if is_current {
                self.folder.write(Kept::Cookies, &self.jar)?;
            }
        }
        Ok(response)
    }

    pub(crate) async fn page(&mut self) -> Result<Arc<Snapshot>> {
        Ok(self.browser().await?.observe().await?)
    }

    /// Opens an address that the site has given, if a page of the site could lead there.
    pub(crate) async fn visit(&mut self, url: &str) -> Result<Arc<Snapshot>> {
        let may_open = self.setup.options.policy.may_open(&origin(url), &origin(self.start.as_str()));
        may_open.map_err(|refusal| Error::blocked(format!("{url} was not opened: {refusal}")))?;
        if !url.starts_with("http") {
            return Err(Error::blocked(format!("{url} is not a web page")));
        }
        Ok(self.browser().await?.navigate(url).await?)
    }

    pub(crate) async fn visit_start(&mut self) -> Result<Arc<Snapshot>> {
        self.visit(self.start.clone().as_str()).await
    }

    pub(crate) fn is_own(&self, url: &str) -> bool {
        origin(url).is_on_site(&origin(self.start.as_str()))
    }

    /// A verb's workflow, if it has been learned or imported. It must start on the site whose verb it claims to be.
    pub(crate) fn stored(&self, verb: &str) -> Result<Option<Workflow>> {
        match self.store.load(&format!("{}/{verb}", self.name)) {
            Ok(workflow) if self.is_own(&workflow.start.fill(&Arguments::default())) => Ok(Some(workflow)),
            Ok(_) | Err(katai_flow::Error::Unknown(_) | katai_flow::Error::Name(_)) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    pub(crate) fn workflow(&self, verb: &str, start: &str) -> Workflow {
        Workflow { site: Some(self.name.clone()), ..Workflow::new(verb, Template::literal(start)) }
    }

    /// Plays a workflow from its start, or else from the page that is open.
    pub(crate) async fn play(
        &mut self,
        workflow: &Workflow,
        values: &Map<String, Value>,
        from_start: bool,
    ) -> Result<Outcome> {
        let run = Run { date_order: self.setup.date_order, ..Run::new(workflow.clone(), workflow.bind(values)?) };
        self.browser().await?;
        let session = self.session.take().expect("it has just been opened");
        let outcome;
        (self.session, outcome) = if from_start { run.play(session).await } else { run.carry_on(session).await };
        self.answer.notes.extend_from_slice(&outcome.report.notes);
        if outcome.report.ok { Ok(outcome) } else { Err(outcome.report.into()) }
    }

    /// Takes steps from the page that is open, and adds them to the workflow that is being learned.
    pub(crate) async fn take(
        &mut self,
        workflow: &mut Workflow,
        steps: Vec<Step>,
        values: &Map<String, Value>,
    ) -> Result<Arc<Snapshot>> {
        workflow.steps.extend(steps.iter().cloned());
        self.play(&Workflow { steps, ..workflow.clone() }, values, false).await?;
        self.page().await
    }

    /// The control that leads to a place, once any menu that hides it has been opened.
    pub(crate) async fn uncover(
        &mut self,
        place: Place,
        workflow: &mut Workflow,
        values: &Map<String, Value>,
    ) -> Result<Option<(Arc<Snapshot>, Element)>> {
        let mut page = self.page().await?;
        if let Some(Way::Menu(menu)) = place.way(&page) {
            page = self.take(workflow, vec![Step::at(Deed::Click, &page, menu)], values).await?;
        }
        let control = place.controls(&page).next().cloned();
        Ok(control.map(|control| (page, control)))
    }
}
