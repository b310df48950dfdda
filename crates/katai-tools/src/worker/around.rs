//! The commands that go around the page's controls: scripts, the page's own tools, tabs and the hand-off.

use katai_browser::{Answer, Error, Manoeuvre, Script, TabInfo};
use katai_page::text;
use serde_json::{Map, Value};

use super::{Result, Worker};
use crate::command::TabAction;
use crate::control;
use crate::reply::{Reply, Setback};
use crate::user::Need;
use crate::view::BUDGET;

/// The user has to read it.
const LONGEST_SCRIPT_BYTES: usize = 10_000;
const TOOL_NAMES_BYTES: usize = 300;

fn within_budget(text: &str) -> String {
    let (kept, rest) = text.split_at(text.floor_char_boundary(BUDGET));
    if rest.is_empty() { text.into() } else { format!("{kept}\n… {} more bytes", rest.len()) }
}

impl Worker {
    pub(super) async fn evaluate(&mut self, source: &str) -> Result<String> {
        if source.len() > LONGEST_SCRIPT_BYTES {
            return Err(Setback::Usage(format!("a script is at most {LONGEST_SCRIPT_BYTES} bytes")));
        }
        self.run_script(Script::new(source)).await
    }

    async fn run_script(&mut self, (script, mut answer): (Script, Answer)) -> Result<String> {
        self.fresh_page().await?;
        self.manoeuvre(Manoeuvre::Run(script)).await?;
        match answer.try_recv() {
            Ok(Ok(value)) => Ok(within_budget(&value)),
            Ok(Err(thrown)) => Err(Setback::Thrown(text::tidy(&thrown, 1000))),
            Err(_) => Ok("with no value, as a dialog came in the way".into()),
        }
    }

    /// A line that names the page's tools, if it has any.
    pub(super) async fn offer_of_tools(&self) -> String {
        let Some(session) = &self.session else { return String::new() };
        let tools = session.page_tools().await.unwrap_or_default();
        let names = control::list(tools.iter().map(|tool| &*tool.name), TOOL_NAMES_BYTES);
        if names.is_empty() { names } else { format!("! webmcp tools: {}\n", text::tidy(&names, usize::MAX)) }
    }

    pub(super) async fn list_page_tools(&mut self) -> Result<Reply> {
        let tools = self.session().await?.page_tools().await?;
        let line = |tool: katai_browser::PageTool| {
            let about = text::tidy(&format!("{}: {}", tool.name, tool.description), text::VALUE_LIMIT);
            format!("{about} {}\n", tool.schema)
        };
        let list: String = tools.into_iter().map(line).collect();
        Ok(Reply::ok(&if list.is_empty() { "This page offers no tools.".into() } else { within_budget(&list) }))
    }

    pub(super) async fn call_page_tool(&mut self, name: &str, input: Map<String, Value>) -> Result<String> {
        let tools = self.session().await?.page_tools().await?;
        let unknown =
            || Setback::Usage(format!("the page has no tool \"{name}\": call webmcp without one to list them"));
        let tool = tools.iter().find(|tool| tool.name == name).ok_or_else(unknown)?;
        self.run_script(Script::calling(tool, &input)).await
    }

    /// Each with its name, in the order that they were first seen.
    async fn named_tabs(&mut self) -> Result<Vec<(usize, TabInfo)>> {
        let mut named = Vec::new();
        for tab in self.session().await?.tabs().await? {
            self.tabs.extend((!self.tabs.contains(&tab.id)).then(|| tab.id.clone()));
            named.extend(self.tabs.iter().position(|id| *id == tab.id).map(|at| (at + 1, tab)));
        }
        named.sort_by_key(|(number, _)| *number);
        Ok(named)
    }

    pub(super) async fn tabs(&mut self, action: Option<TabAction>, target: Option<String>) -> Result<Reply> {
        let action = action.unwrap_or(TabAction::List);
        if action == TabAction::New && self.session.is_none() {
            self.started().await?;
        } else if action != TabAction::List {
            self.move_tabs(action, target.as_deref()).await?;
        }
        if let (TabAction::New, Some(url)) = (action, &target) {
            self.open(url).await?;
        }
        let line = |(number, tab): (usize, TabInfo)| {
            format!("t{number}{} {} <{}>\n", if tab.current { "*" } else { "" }, tab.title, tab.url)
        };
        let list: String = self.named_tabs().await?.into_iter().map(line).collect();
        let news = if action == TabAction::List { String::new() } else { self.news().await? };
        Ok(Reply::ok(&(list + &news)))
    }

    async fn move_tabs(&mut self, action: TabAction, target: Option<&str>) -> Result<()> {
        let tabs = self.named_tabs().await?;
        let is_meant = |(number, tab): &&(usize, TabInfo)| {
            target.map_or(tab.current, |name| name.trim_start_matches('t') == number.to_string())
        };
        let unknown =
            || Setback::Usage(format!("there is no tab {}: call tabs to list them", target.unwrap_or_default()));
        let meant = tabs.iter().find(is_meant).map(|(_, tab)| &*tab.id).ok_or_else(unknown);
        self.page = None;
        let session = self.session().await?;
        let result = match action {
            TabAction::New => session.open_tab().await,
            TabAction::Close => session.close_tab(meant?).await,
            _ => session.select_tab(meant?).await,
        };
        result.map_err(|error| {
            if matches!(error, Error::NoTab) { Setback::Usage("the last tab stays open".into()) } else { error.into() }
        })
    }

    pub(super) async fn hand_off(&mut self, reason: &str) -> Result<String> {
        // With no window there is no address bar, and the user may be about to type a password.
        let url = self.fresh_page().await?.url.clone();
        let site =
            url::Url::parse(&url).ok().filter(url::Url::has_host).map_or(url, |url| url.origin().ascii_serialization());
        let [reason, site] = [reason, &site].map(|text| text::tidy(text, text::VALUE_LIMIT));
        self.page = None;
        let user = self.user.clone();
        let session = self.session().await?;
        let helped = match session.lend().await {
            Ok(screen) => Ok(user.ask(Need::Help { reason, site }, screen).await),
            Err(error) => Err(error),
        };
        session.take_back();
        if helped? { Ok("the user has finished".into()) } else { Err(Setback::NotHelped) }
    }
}
