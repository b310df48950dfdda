//! Do it once, repeat it for ever. A [`Workflow`] is induced from a finished run or from demonstrations, is kept as a
//! readable file in a [`Store`], and is replayed by a [`Run`] through the same loop and gate as any goal.

mod address;
mod arguments;
mod demonstration;
mod error;
mod file;
mod find;
mod format;
mod induce;
mod library;
mod replay;
mod route;
mod schema;
mod share;
mod sight;
mod store;
mod template;
#[cfg(test)]
mod testing;

pub use address::is_secret_field;
pub use arguments::Arguments;
pub use demonstration::{Demonstration, Witness};
pub use error::{Error, Result};
pub use format::{Check, Deed, Parameter, ParameterKind, Step, Target, VERSION, Workflow};
pub use induce::{Induced, induce};
pub use katai_tools::Kind as Read;
pub use replay::{Means, Outcome, Preview, Repair, Run, Sending};
pub use route::{Column, HtmlRows, JsonRows, Part, Reads, Route};
pub use store::Store;
pub use template::Template;
