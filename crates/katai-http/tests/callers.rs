use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use katai_http::{Error, Key, Listener, Pages};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::Notify;

async fn status(address: SocketAddr, path: &str, headers: &[&str]) -> u16 {
    let mut connection = TcpStream::connect(address).await.unwrap();
    let request = format!("GET {path} HTTP/1.1\r\n{}\r\nConnection: close\r\n\r\n", headers.join("\r\n"));
    connection.write_all(request.as_bytes()).await.unwrap();
    let mut response = String::new();
    connection.read_to_string(&mut response).await.unwrap();
    response[9..12].parse().unwrap()
}

async fn start(pages: Pages) -> SocketAddr {
    let key: Key = "sesame".parse().unwrap();
    let listener = Listener::bind("127.0.0.1", 0, Some(&key)).await.unwrap();
    let address = listener.address();
    let page = |path| Router::new().route(path, get(|| async { "hello" }));
    let routes = key.protect(page("/api")).merge(key.protect_with_query(page("/link"))).merge(page("/"));
    tokio::spawn(listener.serve(routes, pages, std::future::pending()));
    address
}

const LOCAL: &str = "Host: localhost:1";

#[tokio::test]
async fn only_the_key_opens_a_protected_route() {
    let address = start(Pages::None).await;
    assert_eq!(status(address, "/", &[LOCAL]).await, 200);
    assert_eq!(status(address, "/api", &[LOCAL, "Authorization: bearer sesame"]).await, 200);
    assert_eq!(status(address, "/link?a=1&token=sesame", &[LOCAL]).await, 200);
    for wrong in ["Authorization: Bearer sesam", "Authorization: Bearer ", "Authorization: Basic sesame", "A: b"] {
        assert_eq!(status(address, "/api", &[LOCAL, wrong]).await, 401, "{wrong}");
    }
    for path in ["/api?token=sesame", "/link?token=", "/link"] {
        assert_eq!(status(address, path, &[LOCAL]).await, 401, "{path}");
    }
}

#[tokio::test]
async fn other_sites_are_turned_away() {
    let (for_programs, for_pages) = (start(Pages::None).await, start(Pages::Own).await);
    for (headers, programs, pages) in [
        (&["Host: [::1]:80"][..], 200, 200),
        (&[LOCAL, "Sec-Fetch-Site: none"], 200, 200),
        (&[LOCAL, "Sec-Fetch-Site: cross-site"], 403, 200),
        (&[LOCAL, "Origin: http://localhost:1"], 403, 200),
        (&[LOCAL, "Origin: http://localhost:2"], 403, 403),
        (&[LOCAL, "Origin: null"], 403, 403),
        (&["Host: localhost.example.test", "Origin: http://localhost.example.test"], 403, 403),
        (&["Host: example.test"], 403, 403),
    ] {
        assert_eq!(status(for_programs, "/", headers).await, programs, "{headers:?}");
        assert_eq!(status(for_pages, "/", headers).await, pages, "{headers:?}");
    }
}

#[tokio::test]
async fn binding_beyond_loopback_needs_a_key() {
    assert!(matches!(Listener::bind("0.0.0.0", 0, None).await, Err(Error::KeyNeeded(_))));
    assert!(matches!("two words".parse::<Key>(), Err(Error::BadKey)));
    assert!(!Key::random().matches(Key::random().reveal()));
}

#[tokio::test]
async fn a_request_under_way_finishes_before_the_service_stops() {
    let listener = Listener::bind("localhost", 0, None).await.unwrap();
    let address = listener.address();
    let arrived = Arc::new(Notify::new());
    let announce = arrived.clone();
    let slow = get(move || async move {
        announce.notify_one();
        while TcpStream::connect(address).await.is_ok() {
            tokio::task::yield_now().await;
        }
    });
    let serving = listener.serve(Router::new().route("/", slow), Pages::None, async move { arrived.notified().await });
    assert_eq!(tokio::join!(serving, status(address, "/", &[LOCAL])).1, 200);
}
