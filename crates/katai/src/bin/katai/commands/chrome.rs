//! `katai chrome`: a browser that stays open, for runs to attach to.

use std::pin::pin;
use std::process::ExitCode;

use katai::browser::{Chrome, Launch};

use crate::args::ChromeArgs;
use crate::failure::Failure;
use crate::settings::Settings;
use crate::{signals, terminal};

pub async fn command(args: &ChromeArgs, settings: &Settings) -> Result<ExitCode, Failure> {
    let mut interrupted = pin!(signals::watch().map_err(Failure::fault)?);
    let launch = Launch { port: args.port, ..settings.launch(&args.window)? };
    let mut chrome = tokio::select! {
        chrome = Chrome::launch(&launch) => chrome?,
        _ = &mut interrupted => return Ok(ExitCode::SUCCESS),
    };
    let url = chrome.http_url();
    terminal::print(&url)?;
    terminal::say(&format!("Drive it with `katai run - \"<goal>\" --cdp-url {url}`. Ctrl-C closes it."));
    tokio::select! {
        () = chrome.exited() => {}
        _ = interrupted => {}
    }
    chrome.close().await;
    Ok(ExitCode::SUCCESS)
}
