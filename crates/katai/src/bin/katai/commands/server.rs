//! `katai server`.

use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use katai::browser::{self, Contexts, Secrets};
use katai::{Engine, EngineOptions};
use katai_http::{Key, Listener, Pages};
use katai_server::{DEFAULT_QUEUE, Options, Workflows};

use crate::args::{BrowserArgs, ModelArgs, PolicyArgs};
use crate::commands::{flow, run};
use crate::failure::Failure;
use crate::settings::{API_KEY, Settings};
use crate::{signals, terminal};

const DEFAULT_PORT: u16 = 8791;
const DEFAULT_FALLBACK: &str = "typed-decisions";

pub const EXAMPLES: &str = "\
Examples:
  katai server
  TYPESAFE_BASE_URL=http://127.0.0.1:8791 TYPESAFE_API_KEY=any python app.py
  KATAI_API_KEY=... katai server --host 0.0.0.0 --checkpoint v19s
  KATAI_API_KEY=... katai server --workflows --profile shop";

#[derive(Args)]
pub struct ServerArgs {
    /// The address to listen on. Beyond loopback, KATAI_API_KEY must be set [default: 127.0.0.1]
    #[arg(long)]
    host: Option<String>,
    /// The port; 0 takes any free one [default: 8791]
    #[arg(long)]
    port: Option<u16>,
    /// How many requests may be waiting or running; more are answered 429
    #[arg(long, value_name = "N", default_value_t = DEFAULT_QUEUE)]
    queue: NonZeroUsize,
    /// Also run the stored workflows, for callers who have KATAI_API_KEY
    #[arg(long)]
    workflows: bool,
    /// Run them with the logins kept under this name
    #[arg(long, value_name = "NAME", requires = "workflows", help_heading = "Browser")]
    profile: Option<String>,
    /// Run them in a running browser instead of starting one
    #[arg(long, value_name = "URL", requires = "workflows", conflicts_with = "profile", help_heading = "Browser")]
    cdp_url: Option<String>,
    #[command(flatten)]
    model: ModelArgs,
    /// The checkpoint for questions that the built-in model does not answer, loaded when the first comes
    /// [default: typed-decisions, unless a checkpoint is named]
    #[arg(long, value_name = "NAME", help_heading = "Model")]
    fallback: Option<String>,
}

pub async fn command(args: ServerArgs, settings: Settings) -> Result<ExitCode, Failure> {
    let host = args.host.or(settings.server_host()?).unwrap_or_else(|| "127.0.0.1".into());
    let port = args.port.or(settings.parsed(&["KATAI_SERVER_PORT"])?).unwrap_or(DEFAULT_PORT);
    let key: Option<Key> = settings.parsed(&[API_KEY])?;
    if args.workflows && key.is_none() {
        return Err(Failure::usage(format!("whoever can call a workflow acts as you, so --workflows needs {API_KEY}")));
    }
    let model = settings.engine(&args.model)?;
    let is_default = settings.checkpoint(&args.model)?.is_none();
    let fallback = args.fallback.or_else(|| is_default.then(|| DEFAULT_FALLBACK.into()));
    let fallback = fallback.map(|checkpoint| EngineOptions { checkpoint, ..model.clone() });

    // Bound first, so that a port in use does not cost a download.
    let listener = Listener::bind(&host, port, key.as_ref()).await.map_err(|error| match error {
        katai_http::Error::KeyNeeded(_) => Failure::usage(format!("{error}: set {API_KEY}")),
        other => other.into(),
    })?;
    let engine = run::load(model).await?;
    if fallback.is_some() && engine.info().format.is_some() {
        return Err(Failure::usage("--fallback would never be asked: a Laya checkpoint answers every question itself"));
    }
    terminal::warn_if_exposed(&listener);
    let browser = BrowserArgs { profile: args.profile, cdp_url: args.cdp_url };
    let workflows = args.workflows.then(|| workflows(settings, &browser, &engine)).transpose()?;
    let interrupted = signals::watch().map_err(Failure::fault)?;
    terminal::say("Serving SystemOne at this address. Ctrl-C stops it.");
    terminal::print(listener.url())?;
    let routes =
        katai_server::routes(engine, Options { fallback, key, queue: args.queue, workflows: workflows.clone() });
    listener.serve(routes, Pages::None, async move { _ = interrupted.await }).await;
    if let Some(workflows) = workflows {
        workflows.close().await;
    }
    Ok(ExitCode::SUCCESS)
}

fn workflows(settings: Settings, browser: &BrowserArgs, engine: &Engine) -> Result<Arc<Workflows>, Failure> {
    let (store, browser) = (flow::store(&settings)?, Contexts::new(settings.browser(browser, true)?));
    let (options, date_order) = (settings.options(&PolicyArgs::default())?, settings.date_order());
    let options = browser::Options { secrets: Secrets::new(move |name| settings.secret(name)), ..options };
    Ok(Arc::new(Workflows::new(store, browser, options, engine.clone(), date_order)))
}
