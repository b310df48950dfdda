//! Katai's models: the built-in one and Laya checkpoints, behind one [`Engine`].

mod backend;
mod browser_step;
mod builtin;
mod engine;
mod error;
mod http;
mod hub;
mod laya;
mod model;
mod options;
mod reading;
mod remote;
mod sample;
mod softmax;

pub use engine::{Engine, Episode, Listing, ModelInfo, checkpoints};
pub use error::{Error, Result};
pub use http::{complaint, http_config, http_config_for, is_loopback, with_retries};
pub use hub::{Hub, Progress};
pub use laya::Cancel;
pub use options::{BUILTIN, Device, EngineOptions, Kernel, Precision, UnknownName};
pub use reading::{BriefRow, Contest, Heat, Reading};
pub use remote::Remote;
pub use sample::Verification;
