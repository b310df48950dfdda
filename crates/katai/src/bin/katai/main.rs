//! The `katai` command.

mod args;
mod commands;
mod detach;
mod env_file;
mod examples;
mod failure;
mod har;
mod prompt;
mod settings;
mod signals;
mod terminal;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use katai::Report;

use crate::args::{Cli, Command};
use crate::commands::{
    batch, chrome, doctor, extension, fetch, flow, mcp, model, run, server, setup, site, tab, teach, web,
};
use crate::failure::Failure;
use crate::settings::Settings;

fn main() -> ExitCode {
    // Mesa's layer for choosing a GPU looks for a desktop, and where there is none prints errors when GPUs are probed.
    let is_unset = |name| std::env::var_os(name).is_none();
    if cfg!(target_os = "linux") && ["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"].into_iter().all(is_unset)
    {
        // SAFETY: no other thread has started.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    if katai_host::is_summoned() {
        return finish(extension::host());
    }
    let line = site::spelt_out(std::env::args_os().collect());
    match examples::added().try_get_matches_from(&line).and_then(|given| Cli::from_arg_matches(&given)) {
        Ok(cli) => finish(dispatch(cli.command)),
        Err(error) => refuse(&error, &line),
    }
}

fn finish(work: impl Future<Output = Result<ExitCode, Failure>>) -> ExitCode {
    let runtime = tokio::runtime::Runtime::new().expect("the system has a thread to spare");
    let result = runtime.block_on(work);
    // A decision, a download or a prompt that was interrupted may still hold a thread.
    runtime.shutdown_background();
    result.unwrap_or_else(|failure| {
        terminal::fail(&failure);
        failure.exit_code()
    })
}

async fn dispatch(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Run(args) => run::command(args).await,
        Command::Batch(args) => batch::command(args).await,
        Command::Decide(args) => model::decide(&args, &Settings::load()?),
        Command::Verify(args) => model::verify(&args, &Settings::load()?),
        Command::Console(args) => web::command(args).await,
        Command::Extension(args) => extension::command(&args),
        Command::Mcp(args) => mcp::command(args).await,
        Command::Setup(args) => setup::command(&args),
        Command::Tab(args) => tab::command(args).await,
        Command::Fetch(args) => fetch::command(args).await,
        Command::Teach(args) => teach::command(args).await,
        Command::Flow(args) => flow::command(args).await,
        Command::Site(args) => site::command(args).await,
        Command::Server(args) => server::command(args, Settings::load()?).await,
        Command::Models => model::list(),
        Command::Chrome(args) => chrome::command(&args, &Settings::load()?).await,
        Command::Doctor => doctor::command().await,
        Command::Completions { shell } => completions(shell),
    }
}

fn completions(shell: clap_complete::Shell) -> Result<ExitCode, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "katai", &mut script);
    terminal::print(String::from_utf8_lossy(&script))?;
    Ok(ExitCode::SUCCESS)
}

/// Whoever asked for JSON gets it for a usage error too.
fn refuse(error: &clap::Error, line: &[OsString]) -> ExitCode {
    error.print().ok();
    let wants_json = line.iter().any(|arg| arg == "--json") || line.get(1).is_some_and(|command| command == "site");
    if error.use_stderr() && wants_json {
        let message = error.to_string();
        let reason = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        terminal::print_json(&Report::error(reason.split_whitespace().collect::<Vec<_>>().join(" "))).ok();
    }
    ExitCode::from(error.exit_code() as u8)
}
