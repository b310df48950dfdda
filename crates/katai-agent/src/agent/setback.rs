//! For a run whose later steps must not follow a sending that failed.

use super::Agent;
use crate::truth::Doubt;

impl Agent {
    /// How the site refused the last sending, if it did.
    pub fn setback(&self) -> Option<Doubt> {
        use Doubt::{Complaint, ErrorPage, FailedWrite, InvalidField, PasswordRefused};
        let is_refusal = |doubt: &Doubt| {
            matches!(doubt, ErrorPage(_) | Complaint(_) | FailedWrite(_) | InvalidField(_) | PasswordRefused)
        };
        self.truth.doubt(&self.page).filter(is_refusal)
    }
}
