//! `katai mcp`, and the options that it shares with `katai tab`.

use std::path::PathBuf;
use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use katai::EngineOptions;
use katai::browser::{Options, Secrets, has_display};
use katai_http::{Key, Listener};
use katai_tools::{Need, Setup, Tools};

use crate::args::SessionArgs;
use crate::failure::Failure;
use crate::settings::Settings;
use crate::{signals, terminal};

const KEY_VARIABLE: &str = "KATAI_MCP_KEY";

pub const EXAMPLES: &str = "\
Examples:
  katai setup claude-code --write
  katai mcp --headless --allow-domain example.org
  KATAI_MCP_KEY=... katai mcp --http --port 8792";

#[derive(Args)]
pub struct McpArgs {
    /// Serve over HTTP instead of stdio. Clients need the key in KATAI_MCP_KEY, or else the one that is printed
    #[arg(long)]
    pub http: bool,
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1", requires = "http")]
    host: String,
    /// The port; 0 takes any free one
    #[arg(long, default_value_t = 8792, requires = "http")]
    port: u16,
    #[command(flatten)]
    browser: ToolArgs,
    /// Let the agent open files on this machine, and with --yes upload them unasked
    #[arg(long, help_heading = "Safety")]
    allow_files: bool,
}

/// How the tools' browser is set up.
#[derive(Args, Debug, Default, PartialEq)]
pub struct ToolArgs {
    #[command(flatten)]
    session: SessionArgs,
    /// Save downloads in this folder
    #[arg(long, value_name = "DIR", help_heading = "Browser")]
    downloads: Option<PathBuf>,
}

impl ToolArgs {
    pub fn setup(&self, settings: &Settings, secrets: Secrets, allow_files: bool) -> Result<Setup, Failure> {
        let SessionArgs { policy, headless, browser, model } = &self.session;
        Ok(Setup {
            browser: settings.browser(browser, *headless)?,
            options: Options { secrets, downloads: self.downloads.clone(), ..settings.options(policy)? },
            engine: EngineOptions { progress: false, ..settings.engine(model)? },
            llm: settings.llm_for_an_agent()?,
            date_order: settings.date_order(),
            max_steps: settings.max_steps()?.map(usize::from),
            time_limit: None,
            allow_files,
            library: settings.library(),
        })
    }
}

/// A question's link goes to stderr, which the agent does not read, and opens in the user's own browser.
pub fn tools(setup: Setup) -> Tools {
    let announce = |need: &Need, link: &str| {
        terminal::say(&format!("{}. Answer at {link}", need.to_string().lines().next().unwrap_or_default()));
        has_display() && open::that_detached(link).is_ok()
    };
    Tools::new(setup, Arc::new(announce))
}

pub async fn command(args: Box<McpArgs>) -> Result<ExitCode, Failure> {
    let settings = Arc::new(Settings::load()?);
    let source = settings.clone();
    let tools =
        tools(args.browser.setup(&settings, Secrets::new(move |name| source.secret(name)), args.allow_files)?);
    let interrupted = signals::watch().map_err(Failure::fault)?;
    let served = if args.http {
        let given: Option<Key> = settings.parsed(&[KEY_VARIABLE])?;
        let key = given.clone().unwrap_or_else(Key::random);
        let listener = Listener::bind(&args.host, args.port, Some(&key)).await?;
        terminal::warn_if_exposed(&listener);
        if given.is_none() {
            terminal::say(&format!(
                "Clients must send `Authorization: Bearer {}`. {KEY_VARIABLE} sets the key.",
                key.reveal()
            ));
        }
        terminal::print(format_args!("{}{}", listener.url(), katai_mcp::PATH))?;
        katai_mcp::serve_http(tools.clone(), listener, &key, async { _ = interrupted.await }).await;
        Ok(())
    } else {
        tokio::select! {
            served = katai_mcp::serve_stdio(tools.clone()) => served,
            _ = pin!(interrupted) => Ok(()),
        }
    };
    tools.close().await;
    served.map(|()| ExitCode::SUCCESS).map_err(Failure::usage)
}
