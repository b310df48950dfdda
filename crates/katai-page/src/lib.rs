//! Katai's in-page module. Built for wasm32, it runs in an isolated world of each frame, reads the page into a
//! snapshot and finds where to click. Built for the host, it is only the wire format and the pure text rules.

pub mod clues;
pub mod content;
#[cfg(target_arch = "wasm32")]
mod page;
#[cfg(not(target_arch = "wasm32"))]
pub mod sources;
pub mod text;
pub mod wire;
