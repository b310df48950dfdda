//! Workflows: taught by real input, and replayed in real Chromium.
#![cfg(unix)]

mod commands;
mod replay;
mod teaching;
