//! The Hugging Face Hub and its standard cache.

use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Hub {
    pub cache: PathBuf,
}

impl Hub {
    pub fn from_env() -> Self {
        Self { cache: dirs::home_dir().unwrap_or_default().join(".cache/huggingface/hub") }
    }
}
