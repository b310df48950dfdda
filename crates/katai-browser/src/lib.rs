//! Katai's hold on Chrome. Only a [`Session`] touches a page, and the gate and the secrets are inside it.

mod chord;
mod chrome;
mod error;
mod frames;
mod gate;
mod input;
mod link;
mod listeners;
mod log;
mod monitor;
mod options;
mod outcome;
mod profile;
mod secrets;
mod session;
mod traffic;
mod transport;
mod world;

pub use chord::{Chord, UnknownKey};
pub use chrome::{Chrome, Launch, find_chrome, has_display};
pub use error::{Error, Result};
pub use katai_core::diff::Diff;
pub use katai_core::policy::{Approval, Challenge, Policy, Refusal, Risk};
pub use katai_page::wire::PASSWORD_MASK;
pub use log::{Exchange, Log, Message};
pub use options::{Approver, Browser, Options, Tab};
pub use outcome::{Dialog, DialogKind, Download, Effect, FailedWrite, Obstacle, Outcome, Pending, Proposal, Unfit};
pub use profile::named_profile;
pub use secrets::Secrets;
pub use session::{Answer, Manoeuvre, Outline, PageTool, Script, Session, Spot, TabInfo};
pub use session::{Frame, PageDialog, PersonInput, Picture, Screen};
pub use transport::{Event, Events, Transport, WebSocket};
