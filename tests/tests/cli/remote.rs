//! Browsers that are reached by an address.

use std::sync::Arc;

use katai_browser::{Chrome, WebSocket};
use katai_tests::command::Katai;
use katai_tests::fixtures::site_with;
use katai_tests::launch;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;

/// Adds TLS to a port. Returns its own address, and its certificate.
#[allow(deprecated, reason = "ring is the one TLS provider that is built in")]
async fn with_tls(plain: String) -> (String, String) {
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let config = ServerConfig::builder().with_no_client_auth();
    let key = own.signing_key.serialize_der().try_into().unwrap();
    let tls = TlsAcceptor::from(Arc::new(config.with_single_cert(vec![own.cert.der().clone()], key).unwrap()));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let (client, plain) = (tls.accept(client), TcpStream::connect(plain.clone()));
            tokio::spawn(async { tokio::io::copy_bidirectional(&mut client.await?, &mut plain.await?).await });
        }
    });
    (address, own.cert.pem())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_browser_is_reached_over_tls_only_with_a_trusted_certificate_and_its_key_is_never_shown() {
    let (site, chrome) = (site_with(&[("/", "<p>Far away")]).await, Chrome::launch(&launch()).await.unwrap());
    let plain = chrome.http_url().replace("http://", "");
    let (address, certificate) = with_tls(plain.clone()).await;
    let fetch = |url: &str| Katai::new(&["fetch", &site.url("/"), "--text", "--cdp-url", url]);
    let socket = chrome.socket_url().replace(&format!("ws://{plain}"), &format!("wss://ada:hush@{address}"));
    for url in [socket, format!("https://{address}?token=hush")] {
        let trusting = fetch(&url).file("ca.pem", &certificate).env("SSL_CERT_FILE", "ca.pem").finish();
        assert_eq!(trusting.stdout.trim(), "Far away", "{}", trusting.stderr);
        let wary = fetch(&url).finish();
        assert!(wary.stderr.contains("certificate") && !wary.stderr.contains("hush"), "{}", wary.stderr);
    }
}

#[tokio::test]
async fn a_private_browser_answers_only_to_its_key() {
    let chrome = Chrome::launch_private(&launch()).await.unwrap();
    let (keyless, _) = chrome.socket_url().split_once('?').unwrap();
    for url in [keyless, &format!("{keyless}?token=guess")] {
        assert!(WebSocket::connect(url).await.err().unwrap().to_string().contains("401"));
    }
    assert!(WebSocket::connect(chrome.socket_url()).await.is_ok());
}
