//! The subcommands. What they share is one level up.

pub mod batch;
pub mod chrome;
pub mod doctor;
pub mod extension;
pub mod fetch;
pub mod flow;
pub mod mcp;
pub mod model;
pub mod run;
pub mod server;
pub mod setup;
pub mod site;
pub mod tab;
pub mod teach;
pub mod web;
