//! A site as a few verbs: search, log in, submit a form, add to the cart, list the orders. Each is recognised by shape
//! and played as a workflow. One that only reads is then tried over plain HTTP, and needs no browser while that holds.

mod answer;
mod error;
mod folder;
mod holder;
mod http;
mod jar;
mod json;
mod listing;
mod login;
mod menu;
mod pattern;
mod reach;
mod reading;
mod recognise;
mod route;
mod sending;
mod site;
mod verb;

pub use answer::{Answer, Via};
pub use error::{Error, Result};
pub use reading::Showing;
pub use site::{Setup, Site};
pub use verb::Verb;
