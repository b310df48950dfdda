//! Whether a POST may be made with no browser, and so with nobody to ask.

use super::purpose::{Message, Purpose};
use super::request::Outgoing;

pub fn only_reads(url: &str, content_type: &str, body: &str) -> bool {
    Message::of(&Outgoing::post(url, content_type, body)).purpose() == Purpose::Reads
}
