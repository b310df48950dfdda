//! Pages and addresses that the tests of the agent and of the command share.

use tokio::net::TcpSocket;

use crate::Site;

pub const HANGING: &str = "/hang?delay=3600000";
pub const BROKEN: &str = "/broken?status=500";

/// A site with these pages, and a page of thanks at `/send`.
pub async fn site_with(pages: &[(&str, &str)]) -> Site {
    let site = Site::start().await;
    site.page(
        "/send",
        "<title>Message sent</title><h1>Message sent</h1><p role=status>Thank you. Your message was sent.",
    );
    for (path, html) in pages {
        site.page(path, html);
    }
    site
}

/// A page with one field, `message`, that posts to `action`.
pub fn contact_form(action: &str) -> String {
    format!(
        "<title>Contact us</title><h1>Contact us</h1><form method=post action='{action}'>
         <label>Message <input name=message required></label> <button>Send message</button></form>"
    )
}

/// The bodies that the site was sent.
pub fn posts(site: &Site) -> Vec<String> {
    site.writes().into_iter().map(|request| request.body).collect()
}

/// An address that refuses connections for as long as the socket lives.
pub fn dead_host() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/", socket.local_addr().unwrap());
    (socket, url)
}
