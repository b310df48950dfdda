//! Handing the tab to the user, with the gate lifted.

use chromiumoxide::cdp::browser_protocol::page::{AddScriptToEvaluateOnNewDocumentParams, BringToFrontParams};
use chromiumoxide::cdp::js_protocol::runtime::{AddBindingParams, EnableParams};
use katai_core::Snapshot;
use katai_page::wire::PASSWORD_MASK;

use super::{Screen, Session};
use crate::error::Result;
use crate::monitor::Monitor;
use crate::transport::Event;

/// The name of an isolated world, and of the function there that reports to Katai.
const LISTENER: &str = "kataiTyped";
const LISTEN: &str = "globalThis.listening ??= [addEventListener('input', (event) => {
    const field = event.composedPath()[0];
    if (event.isTrusted && field.matches?.(':read-write')) kataiTyped(field.value ?? field.innerText);
}, true)]";
/// Shorter text is everywhere by chance, so it is masked only as a field's whole value.
const SHORTEST_TELLING: usize = 4;

#[derive(Debug, Default)]
pub struct Loan {
    pub(super) is_open: bool,
    /// What each field has held, without the stages on the way there.
    typed: Vec<String>,
}

impl Loan {
    pub(super) fn hear(&mut self, event: &Event) {
        match &*event.method {
            _ if !self.is_open => {}
            "Runtime.bindingCalled" if event.params["name"] == LISTENER => {
                let now = event.params["payload"].as_str().unwrap_or_default();
                let is_one_key_from =
                    |long: &str, short: &str| long.strip_prefix(short).is_some_and(|it| it.chars().count() <= 1);
                self.typed.pop_if(|last| last.len() > 1 && (is_one_key_from(now, last) || is_one_key_from(last, now)));
                self.typed.extend((!now.is_empty()).then(|| now.to_owned()));
            }
            "Page.javascriptDialogClosed" => {
                self.typed.extend(event.params["userInput"].as_str().filter(|text| !text.is_empty()).map(Into::into));
            }
            _ => {}
        }
    }

    /// Returns whether any field holds something that the user typed.
    pub(super) fn mask_fields(&self, snapshot: &mut Snapshot) -> bool {
        let filled =
            snapshot.elements.iter_mut().filter(|field| field.is_typeable() && self.typed.contains(&field.value));
        filled.map(|field| field.value = PASSWORD_MASK.into()).count() > 0
    }
}

impl Monitor {
    pub(super) fn watch_typing(&self, session: &str) {
        self.post(Some(session), EnableParams::default());
        let binding =
            AddBindingParams { execution_context_name: Some(LISTENER.into()), ..AddBindingParams::new(LISTENER) };
        self.post(Some(session), binding);
        let listen = AddScriptToEvaluateOnNewDocumentParams {
            world_name: Some(LISTENER.into()),
            run_immediately: Some(true),
            ..AddScriptToEvaluateOnNewDocumentParams::new(LISTEN)
        };
        self.post(Some(session), listen);
    }
}

impl Session {
    /// Brings the window forward for a person to use, and lifts the gate until the next `observe`.
    /// Returns false when there is no window.
    pub async fn hand_over(&mut self) -> Result<bool> {
        if !self.headless {
            self.step_aside().await?;
        }
        Ok(!self.headless)
    }

    /// The same until [`Session::take_back`], and what they type is masked from then on. Where the tab has no window,
    /// they need the screen.
    pub async fn lend(&mut self) -> Result<Option<Screen>> {
        self.dismiss_dialog();
        self.link.update(|state| {
            state.loan.is_open = true;
            state.sessions().for_each(|session| self.link.monitor.watch_typing(session));
        });
        self.step_aside().await?;
        Ok(self.headless.then(|| Screen::of(&self.link.monitor)))
    }

    async fn step_aside(&mut self) -> Result<()> {
        self.latest = None;
        self.link.update(|state| state.gate.lifted = true);
        self.link.browser(Some(&self.link.tab()?.session), BringToFrontParams::default()).await.map(drop)
    }

    /// Observe afterwards.
    pub fn take_back(&mut self) {
        self.abandon();
        self.link.update(|state| {
            state.loan.is_open = false;
            let telling = state.loan.typed.iter().filter(|text| text.trim().chars().count() >= SHORTEST_TELLING);
            telling.for_each(|text| self.options.secrets.conceal(text, PASSWORD_MASK));
        });
    }
}
