//! Getting a browser and a tab.

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::browser::{
    BrowserContextId, GetVersionParams, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
};
use chromiumoxide::cdp::browser_protocol::storage::{GetCookiesParams, SetCookiesParams};
use chromiumoxide::cdp::browser_protocol::target::{
    AttachToTargetParams, CreateBrowserContextParams, CreateTargetParams, GetTargetsParams,
};
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use futures::future::join_all;
use tokio::sync::watch;

use super::Session;
use crate::chrome::Chrome;
use crate::error::{Error, Result};
use crate::frames::Frames;
use crate::gate::Gate;
use crate::har::Har;
use crate::link::{Link, field};
use crate::module::Build;
use crate::monitor::{Monitor, OwnTab, Stage, State};
use crate::options::{Browser, Options, Tab};
use crate::transport::{Events, Transport, WebSocket};

/// How long a tab gets to say whether it is the one in front.
const TAB_PATIENCE: std::time::Duration = std::time::Duration::from_secs(1);

impl Session {
    pub async fn open(browser: &Browser, options: Options) -> Result<Self> {
        match browser {
            Browser::Attach { url, tab } => {
                let (socket, events) = WebSocket::connect(url).await?;
                Self::over(socket, events, *tab, options).await
            }
            Browser::Launch(launch) => {
                let mut launch = launch.clone();
                launch.args.extend(options.har.iter().flat_map(Har::switches).map(|&switch| switch.into()));
                let (chrome, transport, events) = Chrome::launch_connected(&launch).await?;
                // Chrome answers a moment before it has its first tab.
                let targets = transport.send(None, "Target.getTargets".into(), serde_json::json!({})).await?;
                let mut kinds = targets["targetInfos"].as_array().into_iter().flatten().map(|target| &target["type"]);
                let tab = if kinds.any(|kind| kind == "page") { Tab::Current } else { Tab::New };
                let mut session = Self::over(transport, events, tab, options).await?;
                (session.headless, session.chrome) = (chrome.is_headless(), Some(chrome));
                Ok(session)
            }
        }
    }

    /// A session in whatever browser `transport` reaches.
    pub async fn over(transport: impl Transport, events: Events, tab: Tab, options: Options) -> Result<Self> {
        let state = watch::Sender::new(State { gate: Gate::new(options.policy.clone()), ..State::default() });
        let (transport, events) = match &options.har {
            Some(har) => har.tap(transport, events, options.secrets.clone()),
            None => (Arc::new(transport) as _, events),
        };
        let monitor = Monitor { transport, state };
        let link = Link { monitor: monitor.clone(), timeout: options.timeout };
        let mut session = Self {
            frames: Frames::new(link.clone()),
            link: link.clone(),
            options,
            latest: None,
            shows_secret: false,
            passing_notices: Vec::new(),
            prompt: None,
            owns_tabs: tab != Tab::Current,
            headless: false,
            monitor: tokio::spawn(monitor.clone().run(events)),
            chrome: None,
        };
        let version = link.browser(None, GetVersionParams::default());
        let browser_context_id = if tab == Tab::Isolated { Some(isolate(&link).await?) } else { None };
        let (target, id) = match tab {
            Tab::Current => current_tab(&link).await?,
            Tab::New | Tab::Isolated => {
                let blank = CreateTargetParams::new("about:blank");
                let create = CreateTargetParams { browser_context_id: browser_context_id.clone(), ..blank };
                attach(&link, field(&link.browser(None, create).await?, "/targetId")?).await?
            }
        };
        link.update(|state| {
            let session = id.clone();
            state.tabs.push(OwnTab {
                target,
                session,
                stage: Stage::Idle,
                crashed: false,
                has_document: true,
                followed: true,
            });
        });
        monitor.auto_attach(None, &["page"]);
        let folder =
            session.options.downloads.as_ref().map(|folder| std::path::absolute(folder).map_err(Error::file(folder)));
        let download_path = folder.transpose()?.map(|folder| folder.to_string_lossy().into_owned());
        let behavior = if download_path.is_some() {
            SetDownloadBehaviorBehavior::Allow
        } else {
            SetDownloadBehaviorBehavior::Default
        };
        monitor.post(
            None,
            SetDownloadBehaviorParams {
                download_path,
                browser_context_id,
                events_enabled: Some(true),
                ..SetDownloadBehaviorParams::new(behavior)
            },
        );
        monitor.prepare(&id, &session.options.policy, true);
        // Once this is answered, the tab's frames have been attached to, and a page that was arriving is whole.
        let parsed =
            "document.readyState === 'loading' && new Promise(done => addEventListener('DOMContentLoaded', done))";
        let parsed = link.page(&id, EvaluateParams { await_promise: Some(true), ..EvaluateParams::new(parsed) });
        // The browser takes the module in while a new tab's process is still starting.
        session.frames.modules.send(&link, &id, Build::Wasm);
        match parsed.await {
            Ok(_) | Err(Error::Protocol { .. }) => {}
            Err(error) => return Err(error),
        }
        session.headless = field(&version.await?, "/userAgent")?.contains("Headless");
        Ok(session)
    }
}

/// Chrome disposes of the context when the connection closes, which it does even if this process is killed.
async fn isolate(link: &Link) -> Result<BrowserContextId> {
    let cookies = link.browser(None, GetCookiesParams::default());
    let create = CreateBrowserContextParams { dispose_on_detach: Some(true), ..Default::default() };
    let context = BrowserContextId::from(field(&link.browser(None, create).await?, "/browserContextId")?);
    // A cookie that is read has the fields of one that is set. One that ends with the browser expires at -1.
    let cookies: Vec<_> = serde_json::from_value(cookies.await?["cookies"].take())
        .map_err(|error| Error::Protocol { method: "cookies".into(), message: error.to_string() })?;
    if !cookies.is_empty() {
        link.browser(None, SetCookiesParams { cookies, browser_context_id: Some(context.clone()) }).await?;
    }
    Ok(context)
}

/// Returns the target with its session.
async fn attach(link: &Link, target: String) -> Result<(String, String)> {
    let attach = AttachToTargetParams { flatten: Some(true), ..AttachToTargetParams::new(target.clone()) };
    Ok((target, field(&link.browser(None, attach).await?, "/sessionId")?))
}

/// The tab that has the focus, or else one that is visible. The others are detached from again.
async fn current_tab(link: &Link) -> Result<(String, String)> {
    let targets = link.browser(None, GetTargetsParams::default()).await?;
    let is_tab = |info: &&serde_json::Value| {
        let url = info["url"].as_str().unwrap_or_default();
        info["type"] == "page"
            && info.get("subtype").is_none()
            && !["devtools:", "chrome-extension:"].iter().any(|own| url.starts_with(own))
    };
    let infos = targets["targetInfos"].as_array().into_iter().flatten().filter(is_tab);
    let ids: Vec<String> = infos.filter_map(|info| field(info, "/targetId").ok()).collect();
    let mut tabs: Vec<_> = join_all(ids.into_iter().map(|id| attach(link, id))).await.into_iter().flatten().collect();
    if tabs.len() > 1 {
        let quick = Link { timeout: TAB_PATIENCE, ..link.clone() };
        // Automation makes every tab look focused; then the newest is the likeliest.
        let rank = "(2 * document.hasFocus() + !document.hidden) * 1e13 + performance.timeOrigin";
        let ranks =
            join_all(tabs.iter().map(|(_, session)| quick.browser(Some(session), EvaluateParams::new(rank)))).await;
        let ranks = ranks
            .into_iter()
            .map(|answer| answer.ok().and_then(|answer| answer["result"]["value"].as_f64()).unwrap_or(0.));
        let front = ranks.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index);
        tabs.swap(0, front);
        tabs.drain(1..).for_each(|(_, session)| link.monitor.detach(&session));
    }
    tabs.pop().ok_or(Error::NoTab)
}
