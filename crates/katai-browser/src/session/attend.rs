//! What a session needs when a person watches it, and may pause or stop it at any moment.

use katai_core::Snapshot;

use super::Session;
use crate::error::Result;

impl Session {
    /// The page as it is now, to be shown. Unlike `observe`, it leaves proposals and the gate as they are.
    pub async fn glance(&mut self) -> Result<Snapshot> {
        self.read().await
    }

    /// Closes the gate after an `act` or a hand-over that was dropped part of the way through.
    pub fn abandon(&mut self) {
        self.dismiss_dialog();
        self.latest = None;
        self.link.update(|state| {
            (state.acting, state.gate.lifted) = (false, false);
            state.gate.end();
            state.stopped.clear();
            state.cast.dialog.take().into_iter().for_each(|dialog| self.link.monitor.answer(state, dialog, false));
        });
    }

    /// Whether the browser and the tab are still there.
    pub fn is_alive(&self) -> bool {
        self.link.tab().is_ok()
    }
}
