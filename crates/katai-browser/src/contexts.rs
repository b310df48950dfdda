//! One browser for many sessions at once, which share nothing with each other.

use tokio::sync::Mutex;

use crate::chrome::Chrome;
use crate::error::{Error, Result};
use crate::options::{Browser, Options, Tab};
use crate::session::Session;

pub struct Contexts {
    browser: Browser,
    /// One that Katai starts is started for the first session, and again if it dies.
    chrome: Mutex<Option<Chrome>>,
}

impl Contexts {
    pub fn new(browser: Browser) -> Self {
        Self { browser, chrome: Mutex::default() }
    }

    /// A session in a [`Tab::Isolated`].
    pub async fn open(&self, options: Options) -> Result<Session> {
        let attach = async |url| Session::open(&Browser::Attach { url, tab: Tab::Isolated }, options.clone()).await;
        let first = self.address(None).await?;
        match attach(first.clone()).await {
            Err(Error::Connect { .. } | Error::Disconnected) if matches!(self.browser, Browser::Launch(_)) => {
                attach(self.address(Some(&first)).await?).await
            }
            session => session,
        }
    }

    /// Ends a Chrome that was started here.
    pub async fn close(&self) {
        if let Some(chrome) = self.chrome.lock().await.take() {
            chrome.close().await;
        }
    }

    async fn address(&self, dead: Option<&str>) -> Result<String> {
        let launch = match &self.browser {
            Browser::Attach { url, .. } => return Ok(url.clone()),
            Browser::Launch(launch) => launch,
        };
        let mut chrome = self.chrome.lock().await;
        chrome.take_if(|chrome| Some(chrome.socket_url()) == dead);
        let running = match chrome.take() {
            Some(running) => running,
            None => Chrome::launch_private(launch).await?,
        };
        Ok(chrome.insert(running).socket_url().into())
    }
}
