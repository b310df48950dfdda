//! What Katai's end-to-end tests share: a site on loopback, a Chromium, and a way to drive a page by names.

mod chrome;
#[cfg(unix)]
pub mod command;
#[cfg(unix)]
pub mod console;
#[cfg(unix)]
pub mod devtools;
pub mod fixtures;
#[cfg(unix)]
pub mod ledger;
mod page;
#[cfg(unix)]
pub mod panel;
pub mod shop;
mod site;
mod timings;

pub use chrome::{launch, shared_browser};
pub use page::{Page, approver};
pub use site::{Received, Site};
pub use timings::Timings;
