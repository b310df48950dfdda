//! `katai console`.

use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use katai::browser::Session;
use katai_agent::control::Setup;
use katai_http::{Key, Listener};

use crate::args::SessionArgs;
use crate::commands::run;
use crate::failure::Failure;
use crate::settings::Settings;
use crate::{signals, terminal};

const DEFAULT_PORT: u16 = 8766;

#[derive(Args)]
pub struct ConsoleArgs {
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port; 0 takes any free one [default: 8766]
    #[arg(long)]
    port: Option<u16>,
    #[command(flatten)]
    session: SessionArgs,
}

pub async fn command(args: Box<ConsoleArgs>) -> Result<ExitCode, Failure> {
    let settings = Settings::load()?;
    let port = args.port.or(settings.parsed(&["KATAI_WEB_PORT", "LAYA_WEB_PORT"])?).unwrap_or(DEFAULT_PORT);
    let setup = setup(&args.session, settings)?;
    let interrupted = signals::watch().map_err(Failure::fault)?;
    let key = Key::random();
    let listener = Listener::bind(&args.host, port, Some(&key)).await?;
    terminal::warn_if_exposed(&listener);
    terminal::say("Open the console at this address. Whoever has it controls the browser. Ctrl-C stops it.");
    terminal::print(format_args!("{}/?token={}", listener.url(), key.reveal()))?;
    katai_console::serve(listener, &key, setup, async move { _ = interrupted.await }).await;
    Ok(ExitCode::SUCCESS)
}

fn setup(args: &SessionArgs, settings: Settings) -> Result<Setup, Failure> {
    let browser = Arc::new(settings.browser(&args.browser, args.headless)?);
    let mut setup = Setup::new(move |options| {
        let browser = browser.clone();
        Box::pin(async move { Ok(Session::open(&browser, options).await?) })
    });
    settings.steer(&mut setup, &args.model)?;
    setup.options.policy = (&args.policy).into();
    run::name_readers(settings.llm()?.as_ref(), None);
    setup.secret = Box::new(move |name| settings.secret(name));
    Ok(setup)
}
