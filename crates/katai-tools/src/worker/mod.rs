//! Carries commands out in one session, and remembers what the caller has been shown.

mod act;
mod around;
mod errand;
mod goal;
mod look;
mod target;

use std::collections::HashSet;
use std::sync::Arc;

use katai_agent::library::{Errand, Library};
use katai_agent::{DateOrder, Llm, address};
use katai_browser::{Approval, Browser, Error, Manoeuvre, Obstacle, Options, Risk, Secrets, Session};
use katai_core::policy::{Origin, Policy};
use katai_core::{Action, Operation, Ref, Snapshot};
use katai_engine::{Engine, EngineOptions};

use crate::command::Command;
use crate::document::Document;
use crate::reply::{Reply, Setback};
use crate::user::{Need, User};
use crate::view::{BUDGET, View};

type Result<T, E = Setback> = std::result::Result<T, E>;

/// What the user has chosen. No command can change any of it.
#[derive(Clone, Default)]
pub struct Setup {
    pub browser: Browser,
    /// Its approver is replaced by the caller's way of asking.
    pub options: Options,
    pub engine: EngineOptions,
    pub llm: Option<Llm>,
    pub date_order: DateOrder,
    pub max_steps: Option<usize>,
    /// How long one call of `do` keeps taking steps, for a host with more or less patience than a minute.
    pub time_limit: Option<std::time::Duration>,
    /// `file:` and `data:` addresses may be opened, and the policy may approve an upload.
    pub allow_files: bool,
    /// Each of its workflows is a tool too.
    pub library: Option<Arc<dyn Library>>,
}

/// What one call asks for.
pub enum Work {
    Command(Command),
    Errand(Errand),
}

impl From<Command> for Work {
    fn from(command: Command) -> Self {
        Self::Command(command)
    }
}

pub(crate) struct Worker {
    setup: Setup,
    user: User,
    engine: Option<Engine>,
    session: Option<Session>,
    /// The session's latest snapshot, while a proposal can still be bound to it.
    page: Option<Arc<Snapshot>>,
    /// The page as the caller knows it.
    seen: Option<View>,
    /// The browser's id for `t1`, `t2` and so on.
    tabs: Vec<String>,
    /// Each secret's name with a host where the user has let it be typed.
    cleared: HashSet<(String, String)>,
    call: Call,
}

/// What the present command has gathered.
#[derive(Default)]
struct Call {
    /// `page` has been read during it.
    is_fresh: bool,
    /// What happened besides changes to the page, a line each.
    notes: Vec<String>,
    /// The fields that now hold just what the caller asked for, which is no news to them.
    set: Vec<Ref>,
}

impl Worker {
    pub fn new(mut setup: Setup, user: User) -> Self {
        setup.options.approver = Some(user.approver());
        setup.options.guards_files = !setup.allow_files;
        if let Browser::Launch(launch) = &mut setup.browser {
            launch.args.push("--enable-features=WebMCP".into());
        }
        let (tabs, cleared, call) = Default::default();
        Self { setup, user, engine: None, session: None, page: None, seen: None, tabs, cleared, call }
    }

    pub async fn run(&mut self, work: Work) -> Reply {
        self.call = Call::default();
        let result = match work {
            Work::Command(command) => self.dispatch(command).await,
            Work::Errand(errand) => self.play(errand).await,
        };
        let setback = match result {
            Ok(reply) => return reply,
            Err(setback) => setback,
        };
        if let (Setback::Browser(Error::Unresponsive { .. }), Some(session)) = (&setback, &self.session)
            && session.interrupt().await.is_err()
        {
            self.close().await;
        }
        let may_have_changed = !matches!(setback, Setback::Usage(_) | Setback::File | Setback::Unpictured)
            && self.session.as_ref().is_some_and(Session::is_alive);
        let reply = Reply::from(setback);
        self.page = None;
        let news = if may_have_changed { self.news().await.unwrap_or_default() } else { String::new() };
        Reply::new(reply.status, &format!("{}\n{news}", self.setup.options.secrets.mask(&reply.text)))
    }

    pub async fn close(&mut self) {
        (self.page, self.seen) = (None, None);
        if let Some(session) = self.session.take() {
            session.close().await;
        }
    }

    async fn dispatch(&mut self, command: Command) -> Result<Reply> {
        let done = match command {
            Command::Do { goal, url, expect, read } => return self.pursue(&goal, url, expect, read).await,
            Command::Snapshot { from, bytes } => return self.snapshot(from, bytes).await,
            Command::Find { description } => return self.find(&description).await,
            Command::Read { kind, filter, page } => return Ok(Reply::ok(&self.read(kind, filter, page).await?)),
            Command::Screenshot { .. } => return self.screenshot().await,
            Command::Logs {} => return self.logs(),
            Command::Tabs { action, target } => return self.tabs(action, target).await,
            Command::Webmcp { tool: None, .. } => return self.list_page_tools().await,
            Command::Webmcp { tool: Some(tool), input } => {
                self.call_page_tool(&tool, input.unwrap_or_default()).await?
            }
            Command::Navigate { url } => self.navigate(&url).await?,
            Command::Click { target, double } => self.click(&target, double).await?,
            Command::Type { target, text, append, submit } => self.type_text(&target, &text, append, submit).await?,
            Command::Fill { fields, submit } => self.fill(&fields, submit).await?,
            Command::Press { key, target } => self.press(&key, target).await?,
            Command::Select { target, option } => self.select(&target, &option).await?,
            Command::Act { action, target, value } => self.act(action, &target, value).await?,
            Command::Wait { withdraw: true, .. } => return Err(Setback::Usage("no question is open".into())),
            Command::Wait { text, gone, seconds, .. } => self.wait(text, gone, seconds).await?,
            Command::Evaluate { script } => self.evaluate(&script).await?,
            Command::Handoff { reason } => self.hand_off(&reason).await?,
        };
        let news = self.news().await?;
        Ok(Reply::ok(&format!("{}\n{news}", format!("ok {done}").trim_end())))
    }

    /// A browser that was attached to has a page from the start. One that is launched has none before `navigate`.
    async fn session(&mut self) -> Result<&mut Session> {
        if self.session.is_none() && matches!(self.setup.browser, Browser::Launch(_)) {
            return Err(Setback::NoPage);
        }
        self.started().await
    }

    async fn started(&mut self) -> Result<&mut Session> {
        let session = match self.session.take() {
            Some(session) => session,
            None => {
                let mut session = Session::open(&self.setup.browser, self.setup.options.clone()).await?;
                session.keep_log();
                session
            }
        };
        Ok(self.session.insert(session))
    }

    /// The same, but one whose browser has gone is replaced.
    async fn restarted(&mut self) -> Result<&mut Session> {
        if self.session.as_ref().is_some_and(|session| !session.is_alive()) {
            self.close().await;
        }
        self.started().await
    }

    async fn engine(&mut self) -> Result<Engine> {
        let options = self.setup.engine.clone();
        let engine = match self.engine.take() {
            Some(engine) => engine,
            None => {
                tokio::task::spawn_blocking(move || Engine::load(&options)).await.map_err(|_| Setback::Cancelled)??
            }
        };
        Ok(self.engine.insert(engine).clone())
    }

    fn arrive(&mut self, page: Arc<Snapshot>) -> Arc<Snapshot> {
        self.call.is_fresh = true;
        self.page.insert(page).clone()
    }

    /// The page as it is now.
    async fn fresh_page(&mut self) -> Result<Arc<Snapshot>> {
        if let Some(page) = self.page.clone().filter(|_| self.call.is_fresh) {
            return Ok(page);
        }
        let page = self.session().await?.observe().await?;
        Ok(self.arrive(page))
    }

    /// The page as it was last read. A proposal bound to it is checked against what the caller saw.
    async fn known_page(&mut self) -> Result<Arc<Snapshot>> {
        match self.page.clone() {
            Some(page) => Ok(page),
            None => self.fresh_page().await,
        }
    }

    async fn document(&mut self, detailed: bool) -> Result<Document> {
        let page = self.fresh_page().await?;
        match Document::of(self.session().await?, page, detailed).await {
            // The page has led on by itself since it was read.
            Err(Error::Protocol { .. }) => {
                self.page = None;
                let page = self.fresh_page().await?;
                Ok(Document::of(self.session().await?, page, detailed).await?)
            }
            document => Ok(document?),
        }
    }

    /// What has happened and changed since the caller last saw the page.
    async fn news(&mut self) -> Result<String> {
        let view = View::new(self.document(false).await?);
        let mut news: String = self.call.notes.drain(..).map(|note| format!("! {note}\n")).collect();
        let earlier = self.seen.take().map(|earlier| earlier.knowing(&self.call.set, &view));
        if !earlier.as_ref().is_some_and(|earlier| view.is_same_page(earlier)) {
            news += &self.offer_of_tools().await;
        }
        news += &earlier.map_or_else(|| view.whole(BUDGET), |earlier| view.since(&earlier, BUDGET));
        self.seen = Some(view);
        Ok(news)
    }

    async fn navigate(&mut self, url: &str) -> Result<String> {
        match url {
            "back" => self.perform(Action::new(Operation::Back)).await?,
            "forward" => self.manoeuvre(Manoeuvre::Forward).await?,
            "reload" => self.manoeuvre(Manoeuvre::Reload).await?,
            _ => self.open(url).await?,
        }
        Ok(String::new())
    }

    async fn open(&mut self, given: &str) -> Result<()> {
        let url = address(given)?;
        let is_file = url.starts_with("file:");
        if (is_file || url.starts_with("data:")) && !self.setup.allow_files {
            return Err(Setback::File);
        }
        let session = self.restarted().await?;
        let page = if is_file { session.navigate(&url).await } else { session.visit(&url).await }?;
        self.arrive(page);
        Ok(())
    }

    /// The caller chooses the starting site, so a secret may be typed there only if the user has named the site or
    /// now agrees. Approving everything does not cover it.
    async fn clear_secrets(&mut self, text: &str) -> Result<()> {
        let site = self.session().await?.starting_site();
        self.clear_secrets_on(&site, text).await
    }

    async fn clear_secrets_on(&mut self, site: &Origin, text: &str) -> Result<()> {
        let Options { policy, secrets, .. } = &self.setup.options;
        secrets.load(text).map_err(|name| Obstacle::SecretMissing { name })?;
        let is_named = Policy::may_type_secret(policy, site, &Origin::default());
        for name in Secrets::names(text).filter(|_| !is_named) {
            let destination = format!("{}://{}", site.scheme, site.host);
            let clearance = (name.to_owned(), destination.clone());
            let approval =
                Approval { risk: Risk::Secret, subject: format!("{{{{{name}}}}}"), destination, fields: Vec::new() };
            if !self.cleared.contains(&clearance) && !self.user.ask(Need::Approval(approval.clone()), None).await {
                return Err(Obstacle::Declined(approval).into());
            }
            self.cleared.insert(clearance);
        }
        Ok(())
    }
}
