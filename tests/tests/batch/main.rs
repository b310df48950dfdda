//! `katai batch`, replays and the surfaces of a workflow, through the `katai` binary in real Chromium.
#![cfg(unix)]

mod replays;
mod rows;
mod surfaces;
