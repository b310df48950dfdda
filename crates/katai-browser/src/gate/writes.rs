//! Whether a request that nobody is asked about changes anything.

use super::purpose::{Message, Purpose};
use super::request::Outgoing;

impl Outgoing {
    pub fn may_write(&self) -> bool {
        let is_scripted = matches!(&*self.resource_type, "XHR" | "Fetch");
        !self.has_safe_method() && (self.is_document() || is_scripted && Message::of(self).purpose() != Purpose::Reads)
    }
}
