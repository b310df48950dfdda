//! The extension's native host, and the installer of both.

mod debugger;
mod host;
mod install;
mod port;
mod wire;

pub use host::{is_summoned, serve};
pub use install::{EXTENSION_ID, InstallError, Installation, Problem};
pub use wire::schema;
