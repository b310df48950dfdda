//! The `katai` command.

mod args;
mod chrome;
mod doctor;
mod env_file;
mod failure;
mod model;
mod prompt;
mod run;
mod settings;
mod signals;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use katai::Report;

use crate::args::{Cli, Command};
use crate::failure::Failure;
use crate::settings::Settings;

fn main() -> ExitCode {
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(error) => return refuse(&error),
    };
    let runtime = tokio::runtime::Runtime::new().expect("the system has a thread to spare");
    let result = runtime.block_on(dispatch(command));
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
        Command::Decide(args) => model::decide(&args, &Settings::load()?),
        Command::Verify(args) => model::verify(&args, &Settings::load()?),
        Command::Models => model::list(),
        Command::Chrome(args) => chrome::command(&args, &Settings::load()?).await,
        Command::Doctor => doctor::command().await,
    }
}

/// Whoever asked for JSON gets it for a usage error too.
fn refuse(error: &clap::Error) -> ExitCode {
    error.print().ok();
    if error.use_stderr() && std::env::args_os().any(|arg| arg == "--json") {
        let message = error.to_string();
        let reason = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        terminal::print_json(&Report::error(reason.split_whitespace().collect::<Vec<_>>().join(" "))).ok();
    }
    ExitCode::from(error.exit_code() as u8)
}
