//! A browser that outlasts a command, so that a code lands on the very page that asked for it.

use std::io::{self, BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use katai_browser::{Browser, Chrome, Tab};
use katai_flow::Workflow;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::folder::Kept;
use crate::site::Site;

pub const PATIENCE: Duration = Duration::from_secs(15 * 60);

/// A login under way, in a holder's browser.
#[derive(Serialize, Deserialize)]
pub struct Attempt {
    /// The address to attach to, with its key.
    pub browser: String,
    pub user: Option<String>,
    /// Where the site asked for the password.
    pub form: String,
    /// The steps so far.
    pub workflow: Workflow,
}

impl Site {
    /// The work of [`Setup::holder`](crate::Setup::holder): starts the site's browser and prints its address. When stdin
    /// closes it ends the browser, unless a login then waits in it.
    pub async fn hold(&self) -> Result<()> {
        let _held = self.folder.hold().await?;
        let mut chrome = Chrome::launch_private(&self.launch()).await?;
        println!("{}", chrome.socket_url());
        let wait = async {
            tokio::task::spawn_blocking(|| io::copy(&mut io::stdin(), &mut io::sink())).await.ok();
            if self.folder.has(Kept::Waiting) {
                tokio::time::sleep(PATIENCE).await;
            }
        };
        tokio::select! {
            () = wait => {}
            () = chrome.exited() => {}
        }
        let withdrawn = self.folder.remove(Kept::Waiting);
        chrome.close().await;
        withdrawn
    }

    /// The login that waits for its code, if its holder is alive.
    pub(crate) fn waiting(&self) -> Option<Attempt> {
        self.folder.read(Kept::Waiting).filter(|_| self.folder.is_held())
    }

    /// Opens the session in a new holder's browser, and returns that browser's address.
    pub(crate) async fn start_holder(&mut self) -> Result<String> {
        self.release().await?;
        let holder = self.setup.holder.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut holder = holder.spawn().map_err(|error| Error::Holder(error.to_string()))?;
        self.lifeline = holder.stdin.take();
        let stdout = holder.stdout.take().expect("stdout is piped");
        let line = tokio::task::spawn_blocking(|| BufReader::new(stdout).lines().next()?.ok()).await;
        let url = line.ok().flatten().unwrap_or_default();
        if !url.starts_with("ws://") {
            let answer: Value = serde_json::from_str(&url).unwrap_or_default();
            return Err(Error::Holder(answer["reason"].as_str().unwrap_or("its process ended").into()));
        }
        self.is_held = true;
        self.connect(&Browser::Attach { url: url.clone(), tab: Tab::New }).await?;
        self.give_cookies().await.map(|()| url)
    }

    /// Leaves the login's page open for the next command.
    pub(crate) async fn park(&mut self, attempt: &Attempt) -> Result<()> {
        self.keep_cookies().await?;
        self.folder.write(Kept::Waiting, attempt)?;
        (self.session, self.is_held) = (None, false);
        Ok(())
    }

    /// Ends any holder, and waits until its browser has let go of the profile.
    pub(crate) async fn release(&mut self) -> Result<()> {
        self.take_turn().await?;
        if let Some(attempt) = self.waiting() {
            Chrome::ask_to_close(&attempt.browser).await;
        }
        self.folder.remove(Kept::Waiting)?;
        (self.lifeline, self.is_held) = (None, false);
        self.folder.hold().await.map(drop)
    }
}
