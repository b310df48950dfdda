//! Katai's hold on Chrome. Only a [`Session`] touches a page, and the gate and the secrets are inside it.

mod chord;
mod chrome;
mod contexts;
mod error;
mod frames;
mod gate;
mod har;
mod input;
mod installed;
mod link;
mod listeners;
mod log;
mod monitor;
mod options;
mod outcome;
#[cfg(unix)]
mod pipe;
mod profile;
mod secrets;
mod session;
mod tape;
mod traffic;
mod transport;
mod world;

pub use chord::{Chord, UnknownKey};
pub use chrome::{Chrome, Launch, find_chrome, has_display};
pub use contexts::Contexts;
pub use error::{Error, Result};
pub use gate::{only_reads, origin};
pub use har::{Har, HarError};
pub use katai_core::diff::Diff;
pub use katai_core::policy::{Approval, Challenge, Policy, Refusal, Risk};
pub use katai_page::wire::PASSWORD_MASK;
pub use log::{Exchange, Log, Message};
pub use options::{Approver, Browser, Options, Tab};
pub use outcome::{Dialog, DialogKind, Download, Effect, FailedWrite, Obstacle, Outcome, Pending, Proposal, Unfit};
pub use profile::named_profile;
pub use secrets::Secrets;
pub use session::Rules;
pub use session::{Answer, Manoeuvre, Outline, PageTool, Script, Session, Spot, TabInfo};
pub use session::{Cookie, Frame, PageDialog, PersonInput, Picture, Screen};
pub use tape::{Given, Recorded, Recording};
pub use transport::{Event, Events, Transport, WebSocket};
