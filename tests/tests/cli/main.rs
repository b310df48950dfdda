//! The `katai` binary, with the built-in model, in real Chromium.
#![cfg(unix)]

mod faults;
mod others;
mod remote;
mod run;
mod safety;
mod server;
#[cfg(target_os = "linux")]
mod window;

const SEND_HELLO: &str = "Send the message 'Hello'";
const OPEN_DELIVERY: &str = "Open the Delivery page";

fn shop() -> String {
    katai_tests::command::example("site/index.html")
}
