//! Follows the browser's events, and answers those that block a page. It runs on its own task, so a request or a
//! dialog is dealt with even while the session is idle.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use chromiumoxide::Command;
use chromiumoxide::cdp::browser_protocol::network::{ErrorReason, ResourceType};
use chromiumoxide::cdp::browser_protocol::{emulation, fetch, inspector, network, page, target};
use chromiumoxide::cdp::js_protocol::runtime;
use katai_core::policy::{Policy, Refusal};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::gate::{Gate, Outgoing, Verdict};
use crate::log::Log;
use crate::outcome::{Dialog, DialogKind, Download};
use crate::session::{Cast, Loan, Taping};
use crate::traffic::Traffic;
use crate::transport::{Event, Events, Transport};
use crate::world::HOOK;

/// How far a tab's top frame has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Idle,
    /// The page has asked to navigate, which may yet be cancelled.
    Requested(Instant),
    /// Waiting for the server. The browser holds back commands to the page meanwhile.
    Fetching,
    Parsing,
    /// The document is whole, and its images and frames are loading.
    Parsed(Instant),
}

#[derive(Clone, Debug)]
pub struct OwnTab {
    /// Also its top frame's id.
    pub target: String,
    pub session: String,
    pub stage: Stage,
    pub crashed: bool,
    /// It has shown a page, and is not a pop-up still on its way to its first.
    pub has_document: bool,
    /// The session follows it. A pop-up that no action opened is only guarded.
    pub followed: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct OpenDialog {
    #[serde(rename = "type")]
    pub kind: DialogKind,
    pub message: String,
    pub url: String,
    #[serde(rename = "defaultPrompt", default)]
    pub answer: String,
    #[serde(skip)]
    pub session: String,
}

/// A request that was failed on its way out.
#[derive(Debug)]
pub enum Stopped {
    Refused { url: String, refusal: Refusal },
    Unapproved { session: String, request: Box<Outgoing> },
}

#[derive(Debug, Default)]
pub struct State {
    pub disconnected: bool,
    pub is_asking: bool,
    /// The present action has sent the site something that may change it.
    pub wrote: bool,
    /// The last page was fetched by a GET that a redirect led to.
    pub was_redirected: bool,
    /// In the order that they were opened. The session is on the last that it follows.
    pub tabs: Vec<OwnTab>,
    /// The session of each frame that has its own process.
    pub frame_sessions: HashMap<String, String>,
    /// When the page last said that it was opening a window, until the window is there.
    pub opening: Option<Instant>,
    pub acting: bool,
    pub gate: Gate,
    pub traffic: Traffic,
    /// A `confirm()` or `prompt()` that waits for the session's answer.
    pub dialog: Option<OpenDialog>,
    /// These three gather until the session reports them.
    pub dialogs: Vec<Dialog>,
    pub downloads: Vec<(String, Download)>,
    /// The ids of those that the present action neither began nor waits for.
    pub earlier_downloads: Vec<String>,
    pub stopped: Vec<Stopped>,
    /// The session is opening a tab of its own.
    pub wants_tab: bool,
    pub log: Option<Log>,
    pub loan: Loan,
    pub cast: Cast,
    pub taping: Option<Taping>,
}

impl State {
    pub fn tab(&self) -> Option<&OwnTab> {
        self.tabs.iter().rfind(|tab| tab.followed)
    }

    pub fn stage(&self) -> Stage {
        self.tab().map_or(Stage::Idle, |tab| tab.stage)
    }

    pub fn has_session(&self, session: &str) -> bool {
        self.tabs.iter().any(|tab| tab.session == session) || self.frame_sessions.values().any(|known| known == session)
    }

    /// Whether this is the frame that the session was attached to, and not one inside it.
    pub fn is_outermost(&self, frame: &str, session: &str) -> bool {
        self.tabs.iter().any(|tab| tab.target == frame && tab.session == session)
            || self.frame_sessions.get(frame).is_some_and(|own| own == session)
    }

    pub fn expect_navigation(&mut self) {
        self.tabs
            .iter_mut()
            .rfind(|tab| tab.followed)
            .into_iter()
            .for_each(|tab| tab.stage = Stage::Requested(Instant::now()));
    }

    /// Moves a tab on, if `frame` is its top frame.
    fn advance(&mut self, frame: &str, next: impl FnOnce(Stage) -> Stage) {
        if let Some(tab) = self.tabs.iter_mut().find(|tab| tab.target == frame) {
            tab.stage = next(tab.stage);
        }
    }
}

#[derive(Clone)]
pub struct Monitor {
    pub transport: Arc<dyn Transport>,
    pub state: watch::Sender<State>,
}

fn text<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

impl Monitor {
    /// Sends a command whose answer is of no interest.
    pub fn post(&self, session: Option<&str>, command: impl Command) {
        drop(self.transport.send(session, command.identifier(), json!(command)));
    }

    pub async fn run(self, mut events: Events) {
        while let Some(event) = events.recv().await {
            self.state.send_modify(|state| {
                self.handle(state, &event);
                self.overhear(state, &event);
                self.hear_for_screen(state, &event);
                self.hear_for_tape(state, &event);
            });
        }
        self.state.send_modify(|state| state.disconnected = true);
    }

    /// Attaches to targets of these types as they appear, before they run or load anything.
    pub fn auto_attach(&self, session: Option<&str>, kinds: &[&str]) {
        let filter: Vec<_> = kinds.iter().map(|kind| json!({"type": kind})).collect();
        let params = json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter});
        drop(self.transport.send(session, target::SetAutoAttachParams::IDENTIFIER.into(), params));
    }

    /// Has the browser hold, for the gate, the requests that this policy may stop.
    pub fn intercept(&self, session: &str, policy: &Policy) {
        let session = Some(session);
        let held: &[Option<ResourceType>] = match policy {
            Policy { approve_all: true, .. } => &[Some(ResourceType::Document)],
            Policy { strict: true, .. } => &[None],
            _ => &[ResourceType::Document, ResourceType::Xhr, ResourceType::Fetch, ResourceType::Ping].map(Some),
        };
        let pattern =
            |kind: &Option<ResourceType>| fetch::RequestPattern { resource_type: kind.clone(), ..Default::default() };
        self.post(
            session,
            fetch::EnableParams { patterns: Some(held.iter().map(pattern).collect()), ..Default::default() },
        );
        self.post(session, network::EnableParams::default());
        if !policy.approve_all || !policy.allowed_domains.is_empty() {
            // What a service worker sends would not pass the gate.
            self.post(session, network::SetBypassServiceWorkerParams::new(true));
        }
    }

    /// Sets up a tab or a frame with its own process.
    pub fn prepare(&self, session: &str, policy: &Policy, is_tab: bool) {
        self.intercept(session, policy);
        let session = Some(session);
        self.post(session, page::EnableParams::default());
        self.post(session, page::AddScriptToEvaluateOnNewDocumentParams::new(HOOK));
        self.post(session, page::SetInterceptFileChooserDialogParams::new(true));
        if is_tab {
            self.post(session, inspector::EnableParams::default());
            self.post(session, emulation::SetFocusEmulationEnabledParams::new(true));
        }
        // Chrome holds a new worker even when the filter leaves it out, and then nothing could let it run.
        self.auto_attach(session, &["iframe", "worker", "worklet"]);
    }

    pub fn answer(&self, state: &mut State, dialog: OpenDialog, accept: bool) {
        let prompt_text = (dialog.kind == DialogKind::Prompt).then_some(dialog.answer);
        self.post(Some(&dialog.session), page::HandleJavaScriptDialogParams { accept, prompt_text });
        state.dialogs.push(Dialog { kind: dialog.kind, message: dialog.message, accepted: accept });
    }

    fn handle(&self, state: &mut State, event: &Event) {
        let (params, session) = (&event.params, event.session.as_deref().unwrap_or_default());
        let (frame, request) = (text(params, "/frameId"), text(params, "/requestId"));
        match event.method.as_str() {
            "Target.attachedToTarget" => self.attached(state, session, params),
            "Target.detachedFromTarget" => {
                let gone = text(params, "/sessionId");
                state.tabs.retain(|tab| tab.session != gone);
                state.frame_sessions.retain(|_, session| session != gone);
                state.traffic.forget(gone);
                state.dialog.take_if(|dialog| dialog.session == gone);
            }
            // Chrome also says this of a new tab whose renderer has not started yet.
            "Inspector.targetCrashed" => {
                let tab = state.tabs.iter_mut().find(|tab| tab.session == session);
                tab.into_iter().for_each(|tab| tab.crashed |= tab.has_document);
            }
            "Page.windowOpen" => state.opening = Some(Instant::now()),
            "Page.frameRequestedNavigation" if text(params, "/disposition") == "currentTab" => {
                state.advance(
                    frame,
                    |stage| if stage == Stage::Fetching { stage } else { Stage::Requested(Instant::now()) },
                );
            }
            "Page.frameStartedLoading" => state.advance(frame, |_| Stage::Fetching),
            "Page.frameStoppedLoading" => state.advance(frame, |_| Stage::Idle),
            "Page.frameStartedNavigating" => {
                let revisits = text(params, "/navigationType") == "historyDifferentDocument";
                state.gate.revisit = revisits.then(|| (frame.into(), text(params, "/url").into()));
            }
            "Page.navigatedWithinDocument" => {
                if state.tab().is_some_and(|tab| tab.target == frame) {
                    state.gate.routed(text(params, "/url"));
                }
                state.advance(frame, |stage| if matches!(stage, Stage::Requested(_)) { Stage::Idle } else { stage });
            }
            "Page.frameNavigated" => {
                let frame = text(params, "/frame/id");
                let restored = text(params, "/type") == "BackForwardCacheRestore";
                state.advance(frame, |_| if restored { Stage::Idle } else { Stage::Parsing });
                state.tabs.iter_mut().filter(|tab| tab.target == frame).for_each(|tab| tab.has_document = true);
                if state.tab().is_some_and(|tab| tab.target == frame) {
                    state.traffic.forget(session);
                    state.gate.page_replaced();
                }
            }
            "Page.domContentEventFired" => {
                let tab = state.tabs.iter_mut().find(|tab| tab.session == session && tab.stage == Stage::Parsing);
                tab.into_iter().for_each(|tab| tab.stage = Stage::Parsed(Instant::now()));
            }
            "Page.javascriptDialogOpening" => self.dialog_opened(state, session, params),
            "Page.javascriptDialogClosed" => state.dialog = None,
            "Network.requestWillBeSent" => {
                let kind = text(params, "/type");
                state.wrote |= state.acting && state.gate.is_own_write(params);
                if kind == "Document" && state.tabs.iter().any(|tab| tab.target == frame) {
                    state.advance(frame, |_| Stage::Fetching);
                    state.was_redirected =
                        params["redirectResponse"].is_object() && params["request"]["method"] == "GET";
                    state.traffic.superseded(&params["request"]);
                // A worker's script has no loader, and its end is reported only to the worker.
                } else if !text(params, "/loaderId").is_empty() {
                    state.traffic.started(request, session, kind, &params["request"]);
                }
            }
            "Network.responseReceived" => {
                state.traffic.concluded(request, params["response"]["status"].as_u64().map(|status| status as u16));
                state.traffic.progressed(request);
            }
            "Network.dataReceived" => state.traffic.progressed(request),
            // The page or the gate aborts a request on purpose.
            "Network.loadingFailed" if text(params, "/errorText") != "net::ERR_ABORTED" => {
                state.traffic.concluded(request, None);
                state.traffic.ended(request);
            }
            "Network.loadingFinished" | "Network.loadingFailed" => state.traffic.ended(request),
            "Fetch.requestPaused" => self.paused(state, session, params),
            "Browser.downloadWillBegin" if state.acting => {
                let (url, name) = (text(params, "/url").into(), text(params, "/suggestedFilename").into());
                state
                    .downloads
                    .push((text(params, "/guid").into(), Download { url, name, path: None, complete: false }));
            }
            "Browser.downloadProgress" => {
                let Some(index) = state.downloads.iter().position(|(id, _)| id == text(params, "/guid")) else {
                    return;
                };
                match text(params, "/state") {
                    "completed" => {
                        let download = &mut state.downloads[index].1;
                        (download.complete, download.path) = (true, params["filePath"].as_str().map(Into::into));
                    }
                    "canceled" => drop(state.downloads.remove(index)),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn attached(&self, state: &mut State, parent: &str, params: &Value) {
        let (session, id) = (text(params, "/sessionId"), text(params, "/targetInfo/targetId"));
        let is_waiting = params["waitingForDebugger"] == true;
        let opener = text(params, "/targetInfo/openerId");
        let kind = text(params, "/targetInfo/type");
        let is_ours = if kind.starts_with("work") {
            // Its requests meet the gate through its page, and its session ends with it.
            true
        } else if kind == "iframe" && state.has_session(parent) {
            state.frame_sessions.insert(id.into(), session.into());
            self.prepare(session, &state.gate.policy, false);
            true
        } else if is_waiting && (state.wants_tab || state.tabs.iter().any(|tab| tab.target == opener)) {
            let stage = Stage::Requested(Instant::now());
            state.opening = None;
            state.tabs.push(OwnTab {
                target: id.into(),
                session: session.into(),
                stage,
                crashed: false,
                has_document: false,
                followed: state.acting,
            });
            self.prepare(session, &state.gate.policy, true);
            true
        } else {
            // Until the session has its tab, the only attachments are those that it asked for.
            state.tabs.is_empty() && !is_waiting || state.has_session(session)
        };
        if is_waiting {
            self.post(Some(session), runtime::RunIfWaitingForDebuggerParams::default());
        }
        if !is_ours {
            self.detach(session);
        }
    }

    pub fn detach(&self, session: &str) {
        self.post(None, target::DetachFromTargetParams { session_id: Some(session.to_owned().into()) });
    }

    fn dialog_opened(&self, state: &mut State, session: &str, params: &Value) {
        let Ok(dialog) = OpenDialog::deserialize(params) else { return };
        let dialog = OpenDialog { session: session.into(), ..dialog };
        match dialog.kind {
            _ if state.gate.lifted => {}
            DialogKind::Alert | DialogKind::BeforeUnload => self.answer(state, dialog, true),
            // A question that no action led to is not Katai's to agree to.
            _ if !state.acting => self.answer(state, dialog, false),
            DialogKind::Confirm if state.gate.confirms(&dialog.url) => self.answer(state, dialog, true),
            DialogKind::Confirm | DialogKind::Prompt => state.dialog = Some(dialog),
        }
    }

    fn paused(&self, state: &mut State, session: &str, params: &Value) {
        let id = text(params, "/requestId").to_owned();
        // An aborted navigation leaves the page as it was, where any other failure shows an error page.
        let fail = || self.post(Some(session), fetch::FailRequestParams::new(id.clone(), ErrorReason::Aborted));
        let Ok(outgoing) = Outgoing::deserialize(params) else { return fail() };
        let tab = state.tabs.iter().position(|tab| tab.target == outgoing.frame_id);
        let mut resume = fetch::ContinueRequestParams::new(id.clone());
        match state.gate.judge(&outgoing, tab.is_some()) {
            Verdict::Pass => {}
            Verdict::Replace(approved) => {
                resume.post_data = approved.whole_body().map(Into::into);
                let headers = approved.request.headers.into_iter();
                resume.headers = Some(headers.map(|(name, value)| fetch::HeaderEntry::new(name, value)).collect());
                resume.method = Some(approved.request.method);
            }
            Verdict::Refuse(refusal) => {
                fail();
                // A refused frame just stays empty.
                let Some(index) = tab else { return };
                if state.tabs[index].followed {
                    state.stopped.push(Stopped::Refused { url: outgoing.request.url, refusal });
                }
                if index > 0 && !state.tabs[index].has_document {
                    self.post(None, target::CloseTargetParams::new(state.tabs.remove(index).target));
                }
                return;
            }
            Verdict::Drop => return fail(),
            Verdict::Stop => {
                fail();
                // Beacons and pixels are dropped unasked: no task depends on one.
                if matches!(outgoing.resource_type.as_str(), "Document" | "XHR" | "Fetch") {
                    state.stopped.push(Stopped::Unapproved { session: session.into(), request: Box::new(outgoing) });
                }
                return;
            }
        }
        self.post(Some(session), resume);
    }
}
