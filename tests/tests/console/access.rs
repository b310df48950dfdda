//! Who can reach the console.

use katai_tests::Site;
use katai_tests::command::Katai;
use katai_tests::console::{Console, UPGRADE, Viewer};

#[tokio::test]
async fn only_its_own_page_with_its_token_gets_in() {
    let console = Console::start(Console::command());
    let (host, token) = (console.host(), console.token());
    let status = |path: &str, headers: &str| console.get(path, headers)[9..12].to_owned();
    let own = format!("Host: {host}\r\n{UPGRADE}");
    for (path, admitted) in [("/", "200"), ("/socket", "101")] {
        let keyed = format!("{path}?token={token}");
        assert_eq!(status(&keyed, &format!("{own}Origin: http://{host}\r\n")), admitted);
        assert_eq!(status(path, &own), "401");
        assert_eq!(status(&format!("{path}?token=wrong"), &own), "401");
        assert_eq!(status(&keyed, &format!("{own}Origin: http://other.example\r\n")), "403");
        assert_eq!(status(&keyed, &format!("Host: other.example\r\n{UPGRADE}")), "403");
    }
    let page = console.get(&format!("/?token={token}"), &format!("Host: {host}\r\n"));
    assert!(page.contains("content-security-policy: default-src 'none'") && page.contains("frame-ancestors 'none'"));
    assert!(!page.contains("unsafe-") && !page.contains("access-control-"), "{page}");

    let bare = Viewer::open(&format!("http://{host}/")).await;
    bare.sees("body", "Open the whole address that `katai console` printed").await;
    bare.close().await;

    let site = Site::start().await;
    let script = format!(
        "<body><script>const socket = new WebSocket('ws://{host}/socket?token={token}');
        socket.onopen = socket.onerror = (event) => document.body.append(`socket: ${{event.type}}`)</script>"
    );
    let other = Viewer::open(&site.page("/", &script)).await;
    other.sees("body", "socket: error").await;
    other.close().await;

    let second = Katai::new(&["console", "--port", host.split_once(':').unwrap().1]).finish();
    assert!(second.status.code() == Some(4) && second.stderr.contains("Choose another"), "{}", second.stderr);

    let viewer = Viewer::open(&console.url).await;
    viewer.rests("idle", 0).await;
    console.stop();
    viewer.sees("[role=alert]", "Disconnected").await;
    viewer.close().await;
}
