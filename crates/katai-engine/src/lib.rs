//! Katai's models: the built-in one and Laya checkpoints, behind one [`Engine`].

mod engine;
mod error;
mod http;
mod hub;
mod options;

pub use engine::{Engine, Episode, Listing, ModelInfo, Verification, checkpoints};
pub use error::{Error, Result};
pub use http::http_config;
pub use hub::Hub;
pub use options::{BUILTIN, Device, EngineOptions, Kernel, Precision, UnknownName};
