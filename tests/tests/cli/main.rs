//! The `katai` binary, with the built-in model, in real Chromium.
#![cfg(unix)]

mod faults;
mod others;
mod run;
mod safety;

const SEND_HELLO: &str = "Send the message 'Hello'";
const OPEN_DELIVERY: &str = "Open the Delivery page";

fn shop() -> String {
    katai_tests::command::example("site/index.html")
}
