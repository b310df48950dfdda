use katai_browser::{Browser, Chrome, Launch, Tab};
use tokio::sync::OnceCell;

/// A headless Chromium that can reach nothing but loopback.
pub fn launch() -> Launch {
    let args = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"];
    let executable = std::env::var_os("KATAI_CHROME").map(Into::into);
    Launch { executable, headless: true, args: args.map(String::from).into(), ..Launch::default() }
}

/// A new tab in the one Chromium that a test binary shares. That Chromium ends with the process.
pub async fn shared_browser() -> Browser {
    static CHROME: OnceCell<Chrome> = OnceCell::const_new();
    let chrome = CHROME.get_or_init(|| async { Chrome::launch(&launch()).await.expect("Chromium starts") }).await;
    Browser::Attach { url: chrome.socket_url().into(), tab: Tab::New }
}
