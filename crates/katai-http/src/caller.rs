//! Keeping web pages out: any site that the user visits can aim requests at their machine.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};

use crate::Refusal;

/// Which web pages may call a service. No service sends CORS headers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pages {
    /// None: the service is for programs. A person can still type its address into a browser.
    None,
    /// Those that the service itself serves. This covers WebSocket handshakes too.
    Own,
}

pub(crate) fn check(headers: &HeaderMap, pages: Pages, on_loopback: bool) -> Result<(), Refusal> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    // A site can point its own name at 127.0.0.1. Beyond loopback any name may be right, and the key keeps it out.
    if on_loopback && !names_this_machine(host) {
        return Err(forbidden("the Host header must be localhost or a loopback address"));
    }
    let origin = headers.get(header::ORIGIN).map(|origin| origin.to_str().unwrap_or_default());
    match pages {
        // Images and scripts are fetched with no Origin, but say where they come from.
        Pages::None if origin.is_some() || headers.get("sec-fetch-site").is_some_and(|site| site != "none") => {
            Err(forbidden("web pages may not call this service"))
        }
        Pages::Own if origin.is_some_and(|origin| !is_own(origin, host)) => {
            Err(forbidden("other sites may not call this service"))
        }
        _ => Ok(()),
    }
}

/// Any port will do, as a tunnel may have changed it.
fn names_this_machine(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    })
}

fn is_own(origin: &str, host: &str) -> bool {
    matches!(origin.split_once("://"), Some(("http" | "https", authority)) if authority.eq_ignore_ascii_case(host))
}

fn forbidden(message: &str) -> Refusal {
    Refusal::new(StatusCode::FORBIDDEN, "permission_error", message)
}
