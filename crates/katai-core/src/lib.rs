//! Katai's types and pure logic. No I/O: this crate builds for the host and for wasm32.

pub mod action;
pub mod diff;
pub mod glimpse;
pub mod laya;
pub mod policy;
pub mod snapshot;
pub mod systemone;

pub use action::{Action, Choice, Decision, Operation};
pub use snapshot::{Element, Form, InputKind, Notice, NoticeKind, Rect, Ref, Region, Role, Snapshot, State, Viewport};
