//! Katai as the browser of other agents: one table of [`Command`]s, which MCP and `katai tab` both offer, and the
//! snapshot and the readings that they answer with.

mod command;
mod control;
mod definition;
mod desk;
mod document;
mod fold;
mod outline;
mod parse;
mod read;
mod reply;
mod tools;
mod user;
mod view;
mod worker;

pub use command::{Command, Deed, Field, Kind, TabAction};
pub use definition::{Definition, INSTRUCTIONS, definitions};
pub use document::Document;
pub use read::{Candidate, List, Reading, Statement};
pub use reply::{Reply, Setback, Standing};
pub use tools::{Announce, Caller, Question, Tools, Turn};
pub use user::Need;
pub use view::{BUDGET, View};
pub use worker::{Setup, Work};
