//! `katai console`, used through its own page in a real browser.
#![cfg(unix)]

mod access;
mod asking;
mod steering;
mod viewport;
