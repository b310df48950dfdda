//! Keeping a [`Log`]. It is off unless asked for, since a page that prints a lot is slower for being listened to.

use chromiumoxide::cdp::js_protocol::runtime::EnableParams;

use super::Session;
use crate::log::Log;
use crate::monitor::{Monitor, State};
use crate::transport::Event;

impl Session {
    pub fn keep_log(&mut self) {
        self.link.update(|state| {
            state.log.get_or_insert_default();
            state.sessions().for_each(|session| self.link.monitor.post(Some(session), EnableParams::default()));
        });
    }

    /// What has been logged since the last call, secrets masked.
    pub fn take_log(&mut self) -> Log {
        let mut log = self.link.update(|state| state.log.as_mut().map(std::mem::take)).unwrap_or_default();
        let texts = log.messages.iter_mut().map(|message| &mut message.text);
        let sent = log.exchanges.iter_mut().flat_map(|exchange| {
            exchange.headers.iter_mut().map(|(_, value)| value).chain(&mut exchange.body).chain([&mut exchange.url])
        });
        texts.chain(sent).for_each(|text| *text = self.mask(text));
        log
    }
}

impl State {
    /// Those of every tab, and of every frame with its own process.
    pub(super) fn sessions(&self) -> impl Iterator<Item = &str> {
        self.tabs.iter().map(|tab| &*tab.session).chain(self.frame_sessions.values().map(|session| &**session))
    }
}

impl Monitor {
    /// Gives an event that has been handled to the log and to the hand-off.
    pub(crate) fn overhear(&self, state: &mut State, event: &Event) {
        let attached = event.params["sessionId"].as_str().filter(|_| event.method == "Target.attachedToTarget");
        if let Some(session) = attached.filter(|session| state.has_session(session)) {
            if state.log.is_some() {
                self.post(Some(session), EnableParams::default());
            }
            if state.loan.is_open {
                self.watch_typing(session);
            }
        }
        state.log.iter_mut().for_each(|log| log.hear(event));
        state.loan.hear(event);
    }
}
