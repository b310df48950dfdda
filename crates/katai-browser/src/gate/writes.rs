//! Whether a request that nobody is asked about changes anything.

use serde::Deserialize;
use serde_json::{Value, json};

use super::purpose::{Message, Purpose};
use super::request::Outgoing;
use super::{Gate, origin};

impl Gate {
    /// `announced` is the parameters of `Network.requestWillBeSent`.
    pub fn is_own_write(&self, announced: &Value) -> bool {
        let request = || json!({"frameId": "", "resourceType": announced["type"], "request": announced["request"]});
        let is_write = |it: Outgoing| it.may_write() && self.is_own(&origin(&it.request.url));
        announced["request"]["method"] != "GET" && Outgoing::deserialize(request()).is_ok_and(is_write)
    }
}

impl Outgoing {
    pub(super) fn may_write(&self) -> bool {
        let is_scripted = matches!(&*self.resource_type, "XHR" | "Fetch");
        !self.has_safe_method() && (self.is_document() || is_scripted && Message::of(self).purpose() != Purpose::Reads)
    }
}
