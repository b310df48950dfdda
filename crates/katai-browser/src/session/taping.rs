//! Recording what a person does in the tab. It needs nothing but DevTools messages, so it works over any transport.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use chromiumoxide::cdp::browser_protocol::page::{
    BringToFrontParams, RemoveScriptToEvaluateOnNewDocumentParams, SetInterceptFileChooserDialogParams,
};
use chromiumoxide::cdp::js_protocol::runtime::{AddBindingParams, EnableParams, RemoveBindingParams};
use serde_json::json;

use super::Session;
use super::settle::Expectation;
use crate::error::Result;
use crate::link::{Reply, field};
use crate::module::{Build, in_every_document};
use crate::monitor::{Monitor, State};
use crate::tape::{Given, Recorded, Recording, TAPE, Tape};
use crate::transport::Event;

const LISTEN: &str = include_str!("../tape.js");
const STOP_LISTENING: &str = "globalThis.listening?.abort(); globalThis.listening = undefined";
/// Shorter text is everywhere by chance.
const SHORTEST_MASKED: usize = 4;

pub struct Taping {
    tape: Tape,
    /// For each script that every new document is given, its session and the answer that names it.
    scripts: Mutex<Vec<(String, Reply)>>,
}

impl fmt::Debug for Taping {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Taping").finish_non_exhaustive()
    }
}

impl Monitor {
    pub(crate) fn hear_for_tape(&self, state: &mut State, Event { method, params, .. }: &Event) {
        let Some(mut taping) = state.taping.take() else { return };
        taping.tape.hear(method, params);
        match &**method {
            "Target.attachedToTarget" => {
                let session = params["sessionId"].as_str().filter(|session| state.has_session(session));
                session.into_iter().for_each(|session| self.listen(&taping, session));
            }
            "Page.frameNavigated" => state.tabs.iter_mut().for_each(|tab| tab.followed |= tab.has_document),
            "Network.requestWillBeSent" if state.gate.is_own_write(params) => taping.tape.wrote(),
            _ => {}
        }
        state.taping = Some(taping);
    }

    fn listen(&self, taping: &Taping, session: &str) {
        self.post(Some(session), EnableParams::default());
        self.post(Some(session), SetInterceptFileChooserDialogParams::new(false));
        let binding = AddBindingParams { execution_context_name: Some(TAPE.into()), ..AddBindingParams::new(TAPE) };
        self.post(Some(session), binding);
        for script in [Build::Wasm.definition(), Build::Twin.definition(), LISTEN.into()] {
            let added = (session.to_owned(), self.add_script(session, script));
            taping.scripts.lock().unwrap_or_else(PoisonError::into_inner).push(added);
        }
    }

    fn add_script(&self, session: &str, script: String) -> Reply {
        let add = in_every_document(TAPE, script);
        self.transport.send(Some(session), chromiumoxide::Method::identifier(&add), json!(add))
    }
}

impl Session {
    /// Gives a person the tab, with the gate lifted, and records what they do until `stop` is ready or they close it.
    /// `stop` is first polled once the page is being listened to, and `show` gets each move once it is complete. What
    /// is typed as a password, a code or a card's number comes back as the name of a secret.
    pub async fn record(&mut self, stop: impl Future, mut show: impl FnMut(&Recorded)) -> Result<Recording> {
        let page = self.observe().await?;
        let (start, tab) = (page.url.clone(), self.link.tab()?);
        self.latest = None;
        self.link.update(|state| {
            let taping = Taping { tape: Tape::new(tab.target, page), scripts: Mutex::default() };
            state.sessions().for_each(|session| self.link.monitor.listen(&taping, session));
            (state.taping, state.gate.lifted) = (Some(taping), true);
        });
        // Once the page has answered, it has been given the scripts.
        self.link.page(&tab.session, BringToFrontParams::default()).await.ok();
        self.read().await.ok();
        let (mut stop, mut changes, mut turn) = (std::pin::pin!(stop), self.link.monitor.state.subscribe(), 0);
        let mut has_stopped = false;
        while !has_stopped && self.is_alive() {
            let has_stirred = |state: &State| {
                state.disconnected
                    || state.tab().is_none()
                    || state.taping.as_ref().is_none_or(|it| it.tape.turn != turn)
            };
            has_stopped = tokio::select! {
                _ = &mut stop => true,
                _ = changes.wait_for(has_stirred) => false,
            };
            turn = self.with_tape(|tape| tape.turn);
            for mut recorded in self.with_tape(Tape::news) {
                self.mask_recorded(&mut recorded);
                show(&recorded);
            }
            // The page may go at any moment, and then the last that was seen of it stands.
            if let Ok(settled) = self.settle(Expectation::default()).await {
                self.with_tape(|tape| tape.page = Arc::new(settled.snapshot));
            }
        }
        let (mut moves, mut end) = self.with_tape(|tape| (tape.moves(), tape.page.clone()));
        moves.iter_mut().for_each(|recorded| self.mask_recorded(recorded));
        self.options.secrets.mask_snapshot(Arc::make_mut(&mut end));
        self.stop_taping().await;
        Ok(Recording { start, moves, end })
    }

    fn with_tape<T>(&self, use_it: impl FnOnce(&mut Tape) -> T) -> T {
        self.link.update(|state| use_it(&mut state.taping.as_mut().expect("a recording is under way").tape))
    }

    fn mask_recorded(&self, recorded: &mut Recorded) {
        let secrets = &self.options.secrets;
        self.with_tape(|tape| {
            for (name, value) in tape.secrets().into_iter().filter(|(_, value)| value.len() >= SHORTEST_MASKED) {
                if secrets.mask(value) == value {
                    secrets.conceal(value, &format!("{{{{{name}}}}}"));
                }
            }
        });
        secrets.mask_snapshot(Arc::make_mut(&mut recorded.page));
        match &mut recorded.given {
            Given::Action(action) => action.text = action.text.as_deref().map(|text| secrets.mask(text)),
            Given::Address(address) => *address = secrets.mask(address),
        }
    }

    async fn stop_taping(&mut self) {
        self.abandon();
        let (monitor, Some(taping)) = (&self.link.monitor, self.link.update(|state| state.taping.take())) else {
            return;
        };
        let mut scripts = taping.scripts.into_inner().unwrap_or_else(PoisonError::into_inner);
        let sessions: Vec<String> = self.link.state().sessions().map(Into::into).collect();
        for session in &sessions {
            monitor.post(Some(session), RemoveBindingParams::new(TAPE));
            monitor.post(Some(session), SetInterceptFileChooserDialogParams::new(true));
            scripts.push((session.clone(), monitor.add_script(session, STOP_LISTENING.into())));
        }
        let remove = async {
            for (session, added) in scripts.into_iter().filter(|(session, _)| sessions.contains(session)) {
                if let Ok(script) = added.await.and_then(|answer| field(&answer, "/identifier")) {
                    monitor.post(Some(&session), RemoveScriptToEvaluateOnNewDocumentParams::new(script));
                }
            }
        };
        tokio::time::timeout(self.options.timeout, remove).await.ok();
    }
}
