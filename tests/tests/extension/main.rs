//! The real extension, side panel and host, in real Chromium.
#![cfg(unix)]

mod approvals;
mod faults;
mod install;
mod runs;

const SEND_HELLO: &str = "Send the message 'Hello'";
const OPEN_DELIVERY: &str = "Open the Delivery page";
const DELIVERY: &str = "<title>Delivery</title><h1>Delivery</h1><p>Parcels leave every weekday.";
const DONE: &str = "The goal was met";

/// A page whose Delivery link has these attributes.
fn home(link: &str) -> String {
    format!("<title>Home</title><h1>Home</h1><nav><a href=/about>About</a> <a {link}>Delivery</a></nav>")
}
