//! The [`Transport`] through the extension. `chrome.debugger` speaks only to tabs, so the few commands and events that
//! belong to the browser itself are stood in for here.

use std::collections::HashMap;
use std::future::ready;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chromiumoxide::types::MethodId;
use futures::FutureExt;
use futures::future::BoxFuture;
use katai_browser::{Error, Event, Events, Result, Transport};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use crate::port::Port;
use crate::wire::{Call, Order, TabId};

const HAS_LOADED: &str = "document.readyState === 'complete' && !/^(about|chrome-error):/.test(location.href)";

/// The worker's side of the debugger. It holds the tabs of one run at a time.
#[derive(Clone)]
pub struct Debugger {
    port: Port,
    state: Arc<Mutex<State>>,
}

/// One run's hold on its tabs, which ends when this is dropped.
pub struct Hold {
    debugger: Debugger,
    run: u32,
}

#[derive(Default)]
struct State {
    calls: u32,
    /// Counts the runs.
    run: u32,
    waiting: HashMap<u32, oneshot::Sender<Result<Value, String>>>,
    events: Option<mpsc::UnboundedSender<Event>>,
    /// Each tab's target, which also names its session.
    targets: HashMap<TabId, String>,
    /// The tab of each session: a tab's own, or that of a frame in it.
    sessions: HashMap<String, TabId>,
}

impl State {
    fn add(&mut self, tab: TabId, target: &str) {
        self.targets.insert(tab, target.into());
        self.sessions.insert(target.into(), tab);
    }

    fn emit(&self, session: Option<&str>, method: &str, params: Value) {
        if let Some(events) = &self.events {
            events.send(Event { method: method.into(), session: session.map(Into::into), params }).ok();
        }
    }
}

impl Debugger {
    pub fn new(port: Port) -> Self {
        Self { port, state: Arc::default() }
    }

    /// Takes hold of a tab for a new run. The error is Chrome's own message.
    pub async fn attach(&self, tab: TabId) -> Result<(Hold, Events), String> {
        let last = self.state().run;
        self.release(last);
        let hold = Hold { debugger: self.clone(), run: self.state().run };
        let target = self.call(Call::Attach { tab }).await?;
        let (sender, events) = mpsc::unbounded_channel();
        let mut state = self.state();
        state.events = Some(sender);
        state.add(tab, target.as_str().unwrap_or_default());
        Ok((hold, events))
    }

    /// A session's tasks can outlive it by a moment, so its hold may be dropped after the next run has begun.
    fn release(&self, run: u32) {
        let mut state = self.state();
        if state.run == run {
            *state = State { calls: state.calls + 1, run: run + 1, ..State::default() };
            self.port.send(&Order::Call { id: state.calls, call: Call::Release });
        }
    }

    pub fn answered(&self, id: u32, answer: Result<Value, String>) {
        if let Some(caller) = self.state().waiting.remove(&id) {
            caller.send(answer).ok();
        }
    }

    pub fn heard(&self, tab: TabId, session: Option<String>, method: &str, params: Value) {
        let mut state = self.state();
        let Some(session) = session.or_else(|| state.targets.get(&tab).cloned()) else { return };
        match (method, params["sessionId"].as_str()) {
            ("Target.attachedToTarget", Some(frame)) => drop(state.sessions.insert(frame.into(), tab)),
            ("Target.detachedFromTarget", Some(frame)) => drop(state.sessions.remove(frame)),
            _ => {}
        }
        let method = match method {
            "Page.downloadWillBegin" => "Browser.downloadWillBegin",
            "Page.downloadProgress" => "Browser.downloadProgress",
            method => method,
        };
        state.emit(Some(&session), method, params);
    }

    /// The tab is reported as waiting, though only the worker's fence holds it back. The session's word to let it run
    /// becomes [`Call::Admit`].
    pub fn opened(&self, tab: TabId, target: &str, opener: TabId) {
        let mut state = self.state();
        state.add(tab, target);
        let info = json!({"targetId": target, "type": "page", "openerId": state.targets.get(&opener)});
        let params = json!({"sessionId": target, "targetInfo": info, "waitingForDebugger": true});
        state.emit(None, "Target.attachedToTarget", params);
    }

    pub fn lost(&self, tab: TabId) {
        let mut state = self.state();
        let Some(target) = state.targets.remove(&tab) else { return };
        state.sessions.retain(|_, own| *own != tab);
        state.emit(None, "Target.detachedFromTarget", json!({"sessionId": target}));
    }

    fn call(&self, call: Call) -> impl Future<Output = Result<Value, String>> + use<> {
        let (caller, answer) = oneshot::channel();
        let mut state = self.state();
        state.calls += 1;
        let id = state.calls;
        state.waiting.insert(id, caller);
        self.port.send(&Order::Call { id, call });
        async { answer.await.unwrap_or_else(|_| Err("the run is over".into())) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn to_session(&self, session: &str, method: &str, params: Value) -> Answer {
        let state = self.state();
        let Some(&tab) = state.sessions.get(session) else { return ready(Err("its tab has gone".into())).boxed() };
        let frame = (state.targets.get(&tab).is_none_or(|target| target != session)).then(|| session.to_owned());
        drop(state);
        if frame.is_none() && method == "Runtime.runIfWaitingForDebugger" {
            self.admit(tab, session.to_owned());
            return ready(Ok(json!({}))).boxed();
        }
        self.call(Call::Send { tab, session: frame, method: method.into(), params }).boxed()
    }

    /// A quick page has loaded before the debugger is attached, and the session would wait for events that are past.
    fn admit(&self, tab: TabId, target: String) {
        let (admitted, debugger) = (self.call(Call::Admit { tab }), self.clone());
        tokio::spawn(async move {
            admitted.await.ok();
            let loaded = debugger.to_session(&target, "Runtime.evaluate", json!({"expression": HAS_LOADED})).await;
            if loaded.is_ok_and(|answer| answer["result"]["value"] == true) {
                let state = debugger.state();
                state.emit(Some(&target), "Page.frameNavigated", json!({"frame": {"id": target}}));
                state.emit(Some(&target), "Page.frameStoppedLoading", json!({"frameId": target}));
            }
        });
    }

    fn to_browser(&self, method: &str, params: &Value) -> Answer {
        let state = self.state();
        let tab = params["targetId"].as_str().and_then(|target| state.sessions.get(target).copied());
        let infos: Vec<_> = state.targets.values().map(|target| json!({"targetId": target, "type": "page"})).collect();
        drop(state);
        let answer = match (method, tab) {
            ("Target.activateTarget", Some(tab)) => return self.call(Call::Activate { tab }).boxed(),
            ("Target.closeTarget", Some(tab)) => return self.call(Call::Close { tab }).boxed(),
            ("Target.attachToTarget", Some(_)) => Ok(json!({"sessionId": params["targetId"]})),
            ("Target.getTargets", _) => Ok(json!({"targetInfos": infos})),
            // Someone is at the side panel, so there is a window to hand over.
            ("Browser.getVersion", _) => Ok(json!({"userAgent": "Katai's extension"})),
            // The worker reports new tabs unasked, and downloads go where the user's always do.
            ("Target.setAutoAttach" | "Browser.setDownloadBehavior", _) => Ok(json!({})),
            _ => Err("an extension cannot do that".into()),
        };
        ready(answer).boxed()
    }
}

type Answer = BoxFuture<'static, Result<Value, String>>;

impl Drop for Hold {
    fn drop(&mut self) {
        self.debugger.release(self.run);
    }
}

impl Transport for Hold {
    fn send(&self, session: Option<&str>, method: MethodId, params: Value) -> BoxFuture<'static, Result<Value>> {
        let answer = match session {
            Some(session) => self.debugger.to_session(session, &method, params),
            None => self.debugger.to_browser(&method, &params),
        };
        Box::pin(async move { answer.await.map_err(|message| Error::Protocol { method: method.into(), message }) })
    }
}
