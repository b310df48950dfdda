//! Every fault ends in bounded time, with its true cause.

use std::time::Duration;

use katai_browser::{Browser, Chrome, Error, Launch, Options, Pending, Proposal, Session, Tab, Transport, WebSocket};
use katai_core::{Action, NoticeKind, Operation};
use katai_tests::{Page, Site, launch};
use serde_json::json;

fn impatient() -> Options {
    Options { timeout: Duration::from_secs(4), ..Page::trusting() }
}

/// A Chromium for this test alone, on a page with one button.
async fn own_chrome(onclick: &str) -> (Chrome, Page) {
    let chrome = Chrome::launch(&launch()).await.unwrap();
    let mut session =
        Session::open(&Browser::Attach { url: chrome.http_url(), tab: Tab::Current }, impatient()).await.unwrap();
    let site = Site::start().await;
    let snapshot =
        session.navigate(&site.page("/", &format!("<button onclick=\"{onclick}\">Go</button>"))).await.unwrap();
    (chrome, Page { session, snapshot, site })
}

async fn failing_click(page: &mut Page) -> Error {
    let proposal = Proposal::new(page.snapshot.clone(), Action::on(Operation::Click, page.find("Go").id));
    page.session.act(proposal).await.unwrap_err()
}

#[tokio::test]
async fn a_page_that_spins_for_ever_is_given_up_on() {
    let (_chrome, mut page) = own_chrome("for (;;);").await;
    assert!(matches!(failing_click(&mut page).await, Error::Unresponsive { .. }));
    page.close().await;
}

#[tokio::test]
async fn a_crashed_tab_and_then_a_dead_browser_are_told_apart() {
    let (chrome, mut page) = own_chrome("").await;
    let (socket, _events) = WebSocket::connect(chrome.socket_url()).await.unwrap();
    let targets = socket.send(None, "Target.getTargets".into(), json!({"filter": [{"type": "page"}]})).await.unwrap();
    let attach = json!({"targetId": targets["targetInfos"][0]["targetId"], "flatten": true});
    let attached = socket.send(None, "Target.attachToTarget".into(), attach).await.unwrap();
    drop(socket.send(attached["sessionId"].as_str(), "Page.crash".into(), json!({})));
    let error = loop {
        if let Err(error) = page.session.observe().await {
            break error;
        }
    };
    assert!(matches!(error, Error::TabCrashed), "{error}");
    drop(chrome);
    while !matches!(page.session.observe().await, Err(Error::Disconnected)) {
        tokio::task::yield_now().await;
    }
}

#[tokio::test]
async fn a_dead_host_is_an_error_at_the_start_and_an_error_page_later() {
    // Bound, so that nothing else can take the port, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let dead = format!("http://{}/", socket.local_addr().unwrap());
    let mut page = Page::with(
        impatient(),
        &format!("<a href={dead}>Dead</a> <a href=/x?delay=600000>Silent</a> <a href=/x?status=503>Down</a>"),
    )
    .await;

    assert_eq!(page.click("Silent").await.pending, [Pending::Load]);
    assert_eq!(page.click("Down").await.snapshot.status, Some(503));
    page.does(Operation::Back).await;
    let snapshot = page.click("Dead").await.snapshot;
    assert_eq!((&snapshot.url, snapshot.notices[0].kind), (&dead, NoticeKind::Error));

    let error = page.session.navigate(&dead).await.unwrap_err().to_string();
    assert_eq!(error, format!("could not open {dead}: net::ERR_CONNECTION_REFUSED"));
    let error = page.session.navigate(&page.site.url("/x?delay=600000")).await.unwrap_err().to_string();
    assert!(error.ends_with("no answer within 4 s"), "{error}");
    let attach = Session::open(&Browser::Attach { url: dead, tab: Tab::Current }, impatient()).await;
    assert!(matches!(attach, Err(Error::Connect { .. })));
    page.close().await;
}

#[tokio::test]
async fn a_browser_that_cannot_start_says_why() {
    let missing = Launch { executable: Some("no-such-chrome".into()), ..launch() };
    assert!(Chrome::launch(&missing).await.err().unwrap().to_string().starts_with("could not start no-such-chrome: "));
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let busy = Launch { port: taken.local_addr().unwrap().port(), ..launch() };
    assert!(Chrome::launch(&busy).await.err().unwrap().to_string().ends_with("its debugging port is in use"));
}

/// The part of the next test that runs in a process of its own.
#[tokio::test]
#[ignore = "started by `a_killed_process_leaves_no_chrome_behind`"]
async fn hold_a_chrome() {
    let chrome = Chrome::launch(&launch()).await.unwrap();
    println!("\n{}", chrome.socket_url());
    std::io::stdin().read_line(&mut String::new()).unwrap();
}

#[cfg(unix)]
#[tokio::test]
async fn a_killed_process_leaves_no_chrome_behind() {
    use std::io::BufRead;
    use std::process::{Command, Stdio};
    let mut holder = Command::new(std::env::current_exe().unwrap());
    holder.args(["--ignored", "--nocapture", "hold_a_chrome"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut holder = holder.spawn().unwrap();
    let mut lines = std::io::BufReader::new(holder.stdout.take().unwrap()).lines().map_while(Result::ok);
    let (_socket, mut events) =
        WebSocket::connect(&lines.find(|line| line.starts_with("ws://")).unwrap()).await.unwrap();
    holder.kill().unwrap();
    holder.wait().unwrap();
    let gone = async { while events.recv().await.is_some() {} };
    tokio::time::timeout(Duration::from_secs(30), gone).await.expect("Chrome outlived the process that started it");
}
