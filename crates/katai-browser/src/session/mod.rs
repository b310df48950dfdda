//! The one way to look at a page and act on it.

mod act;
mod attend;
mod content;
mod cookies;
mod glimpse;
mod loan;
mod logs;
mod manoeuvre;
mod open;
mod outline;
mod perform;
mod prompt;
mod review;
mod rules;
mod screen;
mod script;
mod settle;
mod tabs;
mod taping;

use std::sync::Arc;

use base64::Engine;
use chromiumoxide::cdp::browser_protocol::browser::{CloseParams, GetVersionParams};
use chromiumoxide::cdp::browser_protocol::page::{
    CaptureScreenshotFormat, CaptureScreenshotParams, GetNavigationHistoryParams, NavigateParams, StopLoadingParams,
};
use chromiumoxide::cdp::browser_protocol::target::CloseTargetParams;
use katai_core::laya::{self, Format};
use katai_core::{Notice, NoticeKind, Snapshot};
use katai_page::text;
use katai_page::wire::Request;
use serde::Deserialize;
use tokio::task::JoinHandle;

pub use self::cookies::Cookie;
pub use self::loan::Loan;
pub use self::manoeuvre::{Manoeuvre, Spot};
pub use self::outline::Outline;
use self::prompt::Prompt;
pub use self::rules::Rules;
pub use self::screen::{Cast, Frame, PageDialog, PersonInput, Picture, Screen};
pub use self::script::{Answer, PageTool, Script};
use self::settle::Expectation;
pub use self::tabs::TabInfo;
pub use self::taping::Taping;
use crate::chrome::Chrome;
use crate::error::{Error, Result};
use crate::frames::Frames;
use crate::gate;
use crate::link::{Link, field};
use crate::monitor::{Stage, Stopped};
use crate::options::Options;
use crate::secrets::Secrets;
use crate::world::Look;

/// The error of a page that answered a form and is no longer in the cache. Reloading it would post the form again.
const EXPIRED: &str = "ERR_CACHE_MISS";

/// One tab at a time of one browser. Dropping it ends a Chrome that it started.
pub struct Session {
    link: Link,
    frames: Frames,
    options: Options,
    /// The only snapshot that a proposal may be bound to.
    latest: Option<Arc<Snapshot>>,
    shows_secret: bool,
    /// The last action's dialogs, downloads and brief toasts. They stay in each snapshot until the next action.
    passing_notices: Vec<Notice>,
    prompt: Option<Prompt>,
    /// The session opened its tab, in a browser that is not its own.
    owns_tabs: bool,
    headless: bool,
    monitor: JoinHandle<()>,
    chrome: Option<Chrome>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct History {
    current_index: usize,
    entries: Vec<HistoryEntry>,
}

#[derive(Deserialize)]
struct HistoryEntry {
    id: i64,
    url: String,
}

impl Session {
    /// Opens an address that the user gave, and returns the settled page. Its site becomes the run's starting site.
    pub async fn navigate(&mut self, url: &str) -> Result<Arc<Snapshot>> {
        url::Url::parse(url).map_err(|_| Error::Address(url.into()))?;
        self.dismiss_dialog();
        self.latest = None;
        self.passing_notices.clear();
        self.link.update(|state| {
            state.gate.restart(gate::origin(url));
            state.traffic.arm();
            state.stopped.clear();
        });
        let tab = self.link.tab()?;
        let failure = match self.link.browser(Some(&tab.session), NavigateParams::new(url)).await {
            Err(Error::Unresponsive { waited, .. }) => {
                self.link.monitor.post(Some(&tab.session), StopLoadingParams::default());
                Some(format!("no answer within {} s", waited.as_secs()))
            }
            // An error status with no body still leaves a page, whose status tells.
            answer => field(&answer?, "/errorText").ok().filter(|error| !error.ends_with("HTTP_RESPONSE_CODE_FAILURE")),
        };
        if let Some(failure) = failure {
            let reason = match self.link.update(|state| state.stopped.pop()) {
                Some(Stopped::Refused { url, refusal }) => format!("it leads to {url}, and {refusal}"),
                _ => failure,
            };
            return Err(Error::Navigation { url: self.mask(url), reason: self.mask(&reason) });
        }
        let settled = self.settle(Expectation::default()).await?;
        Ok(self.publish(settled.snapshot))
    }

    /// The page as it is now, secrets masked. Proposals bound to earlier snapshots become stale.
    pub async fn observe(&mut self) -> Result<Arc<Snapshot>> {
        self.link.update(|state| state.gate.lifted = false);
        let is_arriving = matches!(self.link.state().stage(), Stage::Fetching | Stage::Parsing);
        let snapshot =
            if is_arriving { self.settle(Expectation::default()).await?.snapshot } else { self.read().await? };
        self.link.update(|state| {
            state.gate.start.get_or_insert_with(|| gate::origin(&snapshot.url));
        });
        Ok(self.publish(snapshot))
    }

    /// The latest snapshot's option lines, as a Laya checkpoint of this format reads them. The page packs them,
    /// unless frames had to be merged or secrets masked first.
    pub async fn option_lines(&mut self, format: Format) -> Result<Vec<String>> {
        let snapshot = match self.latest.clone() {
            Some(snapshot) => snapshot,
            None => self.observe().await?,
        };
        if self.frames.listed.len() == 1 && !self.shows_secret && self.prompt.is_none() {
            let lines: Vec<String> = self.frames.world(0)?.ask(Request::OptionLines(format)).await?;
            return Ok(lines.iter().map(|line| self.mask(line)).collect());
        }
        Ok(laya::option_lines(&snapshot, format))
    }

    /// Whether the page or one of its frames shows this text, on screen or not. Case and spacing are ignored.
    pub async fn contains_text(&mut self, text: &str) -> Result<bool> {
        let plain = |text: &str| text::tidy(text, usize::MAX).to_lowercase().replace(' ', "");
        let wanted = plain(text);
        let snapshot = self.read().await?;
        if snapshot.notices.iter().any(|notice| plain(&notice.text).contains(&wanted)) {
            return Ok(true);
        }
        if self.prompt.is_some() {
            return Ok(plain(&snapshot.text).contains(&wanted));
        }
        for frame in 0..self.frames.listed.len() {
            let Ok(world) = self.frames.world(frame) else { continue };
            if plain(&self.mask(&world.ask::<String>(Request::Text).await?)).contains(&wanted) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The viewport as a JPEG, or `None` while the page shows a secret or a password, or waits on a dialog.
    pub async fn screenshot(&mut self) -> Result<Option<Vec<u8>>> {
        if self.shows_secret || self.frames.reveals_password || self.link.state().dialog.is_some() {
            return Ok(None);
        }
        let capture = CaptureScreenshotParams {
            format: Some(CaptureScreenshotFormat::Jpeg),
            quality: Some(70),
            ..Default::default()
        };
        let session = self.link.tab()?.session;
        let image = field(&self.link.page(&session, capture).await?, "/data")?;
        Ok(base64::engine::general_purpose::STANDARD.decode(image).ok())
    }

    pub fn secrets(&self) -> &Secrets {
        &self.options.secrets
    }

    /// Closes what the session opened, and nothing else.
    pub async fn close(mut self) {
        self.dismiss_dialog();
        if let Some(chrome) = self.chrome.take() {
            return chrome.close_by(async { self.link.browser(None, CloseParams::default()).await }).await;
        }
        let link = Link { timeout: std::time::Duration::from_secs(2), ..self.link.clone() };
        let tabs: Vec<String> = link.state().tabs.iter().map(|tab| tab.target.clone()).collect();
        for tab in tabs.into_iter().filter(|_| self.owns_tabs) {
            link.browser(None, CloseTargetParams::new(tab)).await.ok();
        }
        // Once this is answered, everything sent before it has been carried out.
        link.browser(None, GetVersionParams::default()).await.ok();
    }

    fn dismiss_dialog(&mut self) {
        self.prompt = None;
        self.link.update(|state| {
            if let Some(dialog) = state.dialog.take() {
                self.link.monitor.answer(state, dialog, false);
            }
        });
    }

    fn mask(&self, text: &str) -> String {
        self.link.state().gate.mask_passwords(&self.options.secrets.mask(text))
    }

    fn publish(&mut self, snapshot: Snapshot) -> Arc<Snapshot> {
        self.latest.insert(Arc::new(snapshot)).clone()
    }

    /// It is asked for at once, so other commands can be under way beside it.
    fn history(&self) -> impl Future<Output = Result<History>> + use<> {
        let asked =
            self.link.tab().map(|tab| self.link.browser(Some(&tab.session), GetNavigationHistoryParams::default()));
        async {
            serde_json::from_value(asked?.await?)
                .map_err(|error| Error::Protocol { method: "history".into(), message: error.to_string() })
        }
    }

    /// The history entry that BACK goes to.
    fn previous(&self, history: &History) -> Option<i64> {
        let entry = history.entries.get(history.current_index.checked_sub(1)?)?;
        (!entry.url.starts_with("about:") && self.link.state().gate.may_open(&entry.url).is_ok()).then_some(entry.id)
    }

    /// Whether the session came to this tab from another that is still open.
    fn has_earlier_tab(&self) -> bool {
        self.link.state().tabs.iter().filter(|tab| tab.followed).count() > 1
    }

    /// A masked snapshot that no proposal is bound to yet.
    async fn read(&mut self) -> Result<Snapshot> {
        self.look(Look::Afresh).await
    }

    async fn look(&mut self, look: Look) -> Result<Snapshot> {
        let mut snapshot = match self.prompt_snapshot() {
            Some(snapshot) => snapshot,
            None if look == Look::Again => self.frames.read(look).await?,
            None => self.read_page().await?,
        };
        snapshot.notices.extend(self.passing_notices.iter().cloned());
        self.shows_secret = self.options.secrets.mask_snapshot(&mut snapshot);
        let state = self.link.state();
        self.shows_secret |= state.loan.mask_fields(&mut snapshot);
        let links = snapshot.elements.iter_mut().map(|element| &mut element.href);
        let addresses = links.chain(snapshot.forms.iter_mut().map(|form| &mut form.action)).chain([&mut snapshot.url]);
        for address in addresses.filter(|address| address.contains('=')) {
            *address = state.gate.mask_passwords(address);
        }
        Ok(snapshot)
    }

    async fn read_page(&mut self) -> Result<Snapshot> {
        let asked = self.history();
        let mut snapshot = self.frames.read(Look::Afresh).await?;
        let is_current =
            |history: &History| history.entries.get(history.current_index).is_some_and(|it| it.url == snapshot.url);
        // The browser has no history to give while a navigation is committing.
        let history = match asked.await.ok().filter(is_current) {
            None => self.history().await.ok(),
            current => current,
        };
        snapshot.can_go_back =
            self.has_earlier_tab() || history.as_ref().is_some_and(|history| self.previous(history).is_some());
        if snapshot.url.starts_with("chrome-error:") {
            let entry = history
                .and_then(|mut history| Some(std::mem::take(&mut history.entries.get_mut(history.current_index)?.url)));
            snapshot.url = entry.unwrap_or_default();
            let code = snapshot.text.lines().rfind(|line| line.contains("ERR")).unwrap_or("unknown error");
            snapshot.notices =
                vec![Notice { kind: NoticeKind::Error, text: format!("The page could not be opened: {code}") }];
            // One of its buttons would get past a certificate error.
            snapshot.elements.retain(|element| !element.role.is_control());
        }
        Ok(snapshot)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.monitor.abort();
        self.link.update(|state| state.disconnected = true);
    }
}
