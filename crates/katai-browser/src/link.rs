//! Commands that always end: with an answer, with the reason that none can come, or at a deadline.

use std::time::{Duration, Instant};

use chromiumoxide::Command;
use chromiumoxide::types::MethodId;
use futures::future::BoxFuture;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::error::{Error, Result};
use crate::monitor::{Monitor, OwnTab, State};

#[derive(Clone)]
pub struct Link {
    pub monitor: Monitor,
    pub timeout: Duration,
}

pub type Reply = BoxFuture<'static, Result<Value>>;

impl Link {
    pub fn state(&self) -> watch::Ref<'_, State> {
        self.monitor.state.borrow()
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut result = None;
        self.monitor.state.send_modify(|state| result = Some(change(state)));
        result.expect("send_modify calls its closure")
    }

    /// The tab that the session is on.
    pub fn tab(&self) -> Result<OwnTab> {
        let state = self.state();
        fault(&state).map_or_else(|| state.tab().cloned().ok_or(Error::TabClosed), Err)
    }

    /// Waits until `condition` holds, and returns whether it did so before the deadline.
    pub async fn until(&self, deadline: Instant, condition: impl Fn(&State) -> bool) -> Result<bool> {
        let mut changes = self.monitor.state.subscribe();
        let ends = |state: &State| condition(state) || fault(state).is_some() || state.dialog.is_some();
        let met = tokio::time::timeout_at(deadline.into(), changes.wait_for(ends)).await.is_ok();
        self.tab()?;
        if self.state().dialog.is_some() { Err(Error::DialogOpen) } else { Ok(met) }
    }

    /// A command to the browser itself, which answers whatever state its pages are in.
    pub fn browser(&self, session: Option<&str>, command: impl Command) -> Reply {
        self.send(session, command.identifier(), json!(command), |_| None)
    }

    /// A command that a page must answer. It is sent at once, so several can be under way together.
    pub fn page(&self, session: &str, command: impl Command) -> Reply {
        let (method, own) = (command.identifier(), session.to_owned());
        self.send(Some(session), method.clone(), json!(command), move |state| {
            let gone = || Error::Protocol { method: method.to_string(), message: "its frame has gone".into() };
            fault(state)
                .or(state.dialog.is_some().then_some(Error::DialogOpen))
                .or((!state.has_session(&own)).then(gone))
        })
    }

    fn send(
        &self,
        session: Option<&str>,
        method: MethodId,
        params: Value,
        hindrance: impl Fn(&State) -> Option<Error> + Send + Sync + 'static,
    ) -> Reply {
        let answer = self.monitor.transport.send(session, method.clone(), params);
        let (mut changes, waited) = (self.monitor.state.subscribe(), self.timeout);
        Box::pin(async move {
            let hindered = async {
                let state = changes.wait_for(|state| hindrance(state).is_some()).await;
                state.ok().and_then(|state| hindrance(&state)).unwrap_or(Error::Disconnected)
            };
            tokio::select! {
                biased;
                answer = answer => answer,
                error = hindered => Err(error),
                () = tokio::time::sleep(waited) => Err(Error::Unresponsive { method: method.into(), waited }),
            }
        })
    }
}

fn fault(state: &State) -> Option<Error> {
    match state.tab() {
        _ if state.disconnected => Some(Error::Disconnected),
        None => Some(Error::TabClosed),
        Some(tab) => tab.crashed.then_some(Error::TabCrashed),
    }
}

/// The string at `pointer` in a command's answer.
pub fn field(answer: &Value, pointer: &str) -> Result<String> {
    let missing = || Error::Protocol { method: "a command".into(), message: format!("its answer has no {pointer}") };
    answer.pointer(pointer).and_then(Value::as_str).map(str::to_owned).ok_or_else(missing)
}
