//! How a session gets its browser, and the rules that it acts by.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use katai_core::policy::{Approval, Policy};

use crate::chrome::Launch;
use crate::har::Har;
use crate::secrets::Secrets;

#[derive(Clone, Debug)]
pub enum Browser {
    /// Start a Chrome, and end it with the session.
    Launch(Launch),
    /// Attach to a running browser, by its `http://` or `ws://` debugging address.
    Attach { url: String, tab: Tab },
}

impl Default for Browser {
    fn default() -> Self {
        Self::Launch(Launch::default())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    /// The tab in front. It is left open, at the size it has.
    Current,
    /// A new tab, closed with the session.
    New,
    /// The same, in a context of its own. That begins with a copy of the browser's cookies, and is then thrown away.
    Isolated,
}

/// Asks the user. Nothing is held in the browser meanwhile, so it may take as long as it likes.
pub type Approver = Arc<dyn Fn(Approval) -> BoxFuture<'static, bool> + Send + Sync>;

#[derive(Clone)]
pub struct Options {
    pub policy: Policy,
    /// Without one, whatever needs approval stops with [`Obstacle::NeedsApproval`](crate::Obstacle::NeedsApproval).
    pub approver: Option<Approver>,
    /// An upload waits for approval whatever the policy says, as when it is not the user who names the file.
    pub guards_files: bool,
    pub secrets: Secrets,
    /// Where downloads go. Without it, to the browser's own folder.
    pub downloads: Option<PathBuf>,
    /// How long a page may take to answer a command, or to arrive.
    pub timeout: Duration,
    /// Records the traffic, or serves it from a recording.
    pub har: Option<Har>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            policy: Policy::default(),
            approver: None,
            guards_files: false,
            secrets: Secrets::default(),
            downloads: None,
            timeout: Duration::from_secs(30),
            har: None,
        }
    }
}
