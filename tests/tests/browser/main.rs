//! `Session` and the page module, in real Chromium.

mod faults;
mod gate;
mod glimpse;
mod hard_pages;
mod input;
mod module;
mod reach;
mod scripts;
mod secrets;
mod settling;
mod snapshot;
mod widgets;
