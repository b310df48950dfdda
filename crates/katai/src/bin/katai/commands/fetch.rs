//! `katai fetch`: one page, read in one command.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use katai::browser::Session;
use katai::{AgentError, Snapshot, address};
use katai_tools::{BUDGET, Document, Kind, View};
use serde_json::Value;

use crate::args::{BrowserArgs, PolicyArgs};
use crate::failure::Failure;
use crate::settings::Settings;
use crate::{signals, terminal};

pub const EXAMPLES: &str = "\
Examples:
  katai fetch example.org
  katai fetch shop.example/teapots --rows | jq '.rows[].price'
  katai fetch example.org --screenshot page.jpg

Exit status:
  0 read   1 read, but the site answered with an error status   2 bad usage or input   4 error";

#[derive(Args)]
pub struct FetchArgs {
    #[arg(value_name = "URL|FILE")]
    url: String,
    #[command(flatten)]
    format: Format,
    /// Save a JPEG of the viewport
    #[arg(long, value_name = "FILE")]
    screenshot: Option<PathBuf>,
    #[command(flatten)]
    browser: BrowserArgs,
}

#[derive(Args)]
#[group(multiple = false)]
struct Format {
    /// The main content as Markdown (the default)
    #[arg(long)]
    markdown: bool,
    /// All the text that the page shows
    #[arg(long)]
    text: bool,
    /// Its links, as JSON
    #[arg(long)]
    links: bool,
    /// Its forms, as JSON
    #[arg(long)]
    forms: bool,
    /// Its tables, as JSON
    #[arg(long)]
    tables: bool,
    /// Its repeated rows, such as search results or product cards, as JSON
    #[arg(long)]
    rows: bool,
    /// Its text and controls as an agent is shown them
    #[arg(long)]
    snapshot: bool,
}

impl Format {
    fn kind(&self) -> Option<Kind> {
        let Self { markdown, text, links, forms, tables, rows, .. } = *self;
        let kinds = [Kind::Markdown, Kind::Text, Kind::Links, Kind::Forms, Kind::Tables, Kind::Rows];
        kinds.into_iter().zip([markdown, text, links, forms, tables, rows]).find_map(|(kind, is)| is.then_some(kind))
    }
}

pub async fn command(args: Box<FetchArgs>) -> Result<ExitCode, Failure> {
    let settings = Settings::load()?;
    let url = address(&args.url)?;
    let browser = settings.browser(&args.browser, true)?;
    let options = settings.options(&PolicyArgs::default())?;
    let interrupted = signals::watch().map_err(Failure::fault)?;
    let mut session = Session::open(&browser, options).await?;
    let result = tokio::select! {
        result = fetch(&mut session, &url, &args) => result,
        signal = interrupted => Err(AgentError::Interrupted(signal).into()),
    };
    session.close().await;
    result
}

async fn fetch(session: &mut Session, url: &str, args: &FetchArgs) -> Result<ExitCode, Failure> {
    let page = session.navigate(url).await?;
    if let Some(file) = &args.screenshot {
        let image = session.screenshot().await?.ok_or_else(|| Failure::fault("the page shows a password"))?;
        std::fs::write(file, image)
            .map_err(|error| Failure::fault(format!("could not write {}: {error}", file.display())))?;
    }
    if args.format.snapshot {
        terminal::print(View::new(Document::of(session, page.clone(), false).await?).whole(BUDGET).trim_end())?;
    } else if let Some(kind) = args.format.kind().or(args.screenshot.is_none().then_some(Kind::Markdown)) {
        print(&read_as(session, page.clone(), kind).await?)?;
    }
    let failed = page.status.filter(|&status| status >= 400);
    failed.inspect(|status| terminal::warn(&format!("{} answered with HTTP {status}", page.url)));
    Ok(u8::from(failed.is_some()).into())
}

/// The whole of a reading of the session's page.
pub async fn read(session: &mut Session, kind: Kind) -> Result<Value, Failure> {
    let page = session.observe().await?;
    read_as(session, page, kind).await
}

async fn read_as(session: &Session, page: Arc<Snapshot>, kind: Kind) -> Result<Value, Failure> {
    Ok(Document::of(session, page, true).await?.read(kind, false).into_json())
}

pub fn print(reading: &Value) -> Result<(), Failure> {
    reading.as_str().map_or_else(|| terminal::print_json(reading), terminal::print)
}
