//! Lets a front end with no terminal follow a download.

use std::sync::{Arc, Mutex, PoisonError};

use indicatif::ProgressBar;

/// Clones share the file that is being fetched.
#[derive(Clone, Default)]
pub struct Progress(Arc<Mutex<Option<ProgressBar>>>);

impl Progress {
    /// The bytes received and expected, while a file of a known size is on its way.
    pub fn bytes(&self) -> Option<(u64, u64)> {
        let bar = self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()?;
        Some((bar.position(), bar.length()?)).filter(|(received, expected)| received < expected)
    }

    pub(super) fn follow(&self, bar: &ProgressBar) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(bar.clone());
    }
}
