//! The one way to look at a page and act on it.
#![allow(unused_variables)]

use std::sync::Arc;

use katai_core::Snapshot;

use crate::{Browser, Error, Events, Options, Outcome, Proposal, Result, Secrets, Tab, Transport};

/// One tab at a time of one browser. Dropping it ends a Chrome that it started.
pub struct Session {
    options: Options,
}

impl Session {
    pub async fn open(browser: &Browser, options: Options) -> Result<Self> {
        Err(Error::NoTab)
    }

    pub async fn over(transport: impl Transport, events: Events, tab: Tab, options: Options) -> Result<Self> {
        Err(Error::NoTab)
    }

    /// Opens an address that the user gave, and returns the settled page. Its site becomes the run's starting site.
    pub async fn navigate(&mut self, url: &str) -> Result<Arc<Snapshot>> {
        Err(Error::NoTab)
    }

    /// The page as it is now, secrets masked. Proposals bound to earlier snapshots become stale.
    pub async fn observe(&mut self) -> Result<Arc<Snapshot>> {
        Err(Error::NoTab)
    }

    /// Checks the proposal against the page and the policy, carries it out, and waits for the page to settle.
    /// DONE and BLOCKED touch nothing, and answer with a fresh snapshot.
    pub async fn act(&mut self, proposal: Proposal) -> Result<Outcome> {
        Err(Error::NoTab)
    }

    /// Whether the page or one of its frames shows this text, on screen or not. Case and spacing are ignored.
    pub async fn contains_text(&mut self, text: &str) -> Result<bool> {
        Err(Error::NoTab)
    }

    /// The viewport as a JPEG, or `None` while the page shows a secret or waits on a dialog.
    pub async fn screenshot(&mut self) -> Result<Option<Vec<u8>>> {
        Err(Error::NoTab)
    }

    /// Brings the window forward for a person to use, and lifts the gate until the next `observe`.
    /// Returns false when there is no window.
    pub async fn hand_over(&mut self) -> Result<bool> {
        Err(Error::NoTab)
    }

    pub fn secrets(&self) -> &Secrets {
        &self.options.secrets
    }

    /// Closes what the session opened, and nothing else.
    pub async fn close(self) {}
}
