//! `katai tab`: the tools, one step a call, in a browser that stays open between calls.

mod keeper;
mod place;

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::path::Path;
use std::process::ExitCode;

use base64::Engine;
use clap::{Args, Subcommand};
use katai::browser::{Browser, Secrets};
use katai_tools::{Command, Need, Question, Reply, Setback, Standing, Turn};
use serde_json::json;

use self::keeper::Call;
use self::place::{Address, Place};
use crate::commands::mcp::ToolArgs;
use crate::failure::{BAD_INPUT, Failure};
use crate::settings::Settings;
use crate::{prompt, terminal};

pub const EXAMPLES: &str = "\
Examples:
  katai tab navigate shop.example
  katai tab do \"Search for 'teapot' and open the first one\"
  katai tab click \"Add to basket\"
  katai tab fill Name=Ada Country=France --submit \"Place order\"
  katai tab read tables | jq .
  katai tab close

The options of safety, browser and model are those of the call that starts the browser.

Exit status:
  0 ok   1 blocked, unconfirmed or max_steps   2 bad usage or input
  3 needs_approval or needs_human   4 error";

#[derive(Args)]
#[command(mut_args(|arg| arg.global(true)))]
pub struct TabArgs {
    #[command(subcommand)]
    verb: Verb,
    /// Which browser. Each has its own cookies and tabs
    #[arg(long, short, value_name = "NAME", env = "KATAI_BROWSER", default_value = "default")]
    browser: String,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Close the browser after this long without a call [default: 900]
    #[arg(long, value_name = "SECONDS")]
    idle: Option<NonZeroU32>,
    #[command(flatten)]
    options: ToolArgs,
}

#[derive(Subcommand)]
enum Verb {
    #[command(flatten)]
    Tool(Command),
    /// List the browsers that are open
    List,
    /// Close the browser
    Close,
    /// Keep a browser for the call whose command line is on stdin
    #[command(hide = true)]
    Keep,
}

impl TabArgs {
    /// What the browser is started with, for comparing. `None` when the call leaves it open.
    fn choices(&self) -> Option<String> {
        (self.idle.is_some() || self.options != ToolArgs::default())
            .then(|| format!("{:?}", (self.idle, &self.options)))
    }
}

pub async fn command(args: Box<TabArgs>) -> Result<ExitCode, Failure> {
    let reply = match reply(&args).await {
        Err(failure) if args.json => {
            let status = if matches!(failure, Failure::Usage(_)) { Standing::BadInput } else { Standing::Error };
            Reply::new(status, &format!("{status}: {failure}"))
        }
        reply => reply?,
    };
    if args.json {
        terminal::print_json(&json!({"ok": reply.status == Standing::Ok, "status": reply.status, "text": reply.text}))?;
    } else if !reply.text.is_empty() {
        terminal::print(&reply.text)?;
    }
    Ok(ExitCode::from(match reply.status {
        Standing::Ok => 0,
        Standing::Blocked | Standing::Unconfirmed | Standing::MaxSteps => 1,
        Standing::BadInput => BAD_INPUT,
        Standing::NeedsApproval | Standing::NeedsHuman => 3,
        Standing::Error => 4,
    }))
}

async fn reply(args: &TabArgs) -> Result<Reply, Failure> {
    let settings = Settings::load()?;
    let place = Place::new(&settings.home()?, &args.browser)?;
    let mut command = match &args.verb {
        Verb::Tool(command) => command.clone(),
        Verb::List => return Ok(Reply::ok(&place.names()?.join("\n"))),
        Verb::Close => return close(&place),
        Verb::Keep => return keeper::keep(&settings).await.map(|()| Reply::ok("")),
    };
    command.anchor_files();
    // Bad settings are told here, and not only in the browser's log.
    let setup = args.options.setup(&settings, Secrets::default(), true)?;
    let starts = command.opens_a_page() || matches!(setup.browser, Browser::Attach { .. });
    let Some(address) = place.find(starts)? else { return Ok(Setback::NoPage.into()) };
    if args.choices().is_some_and(|choices| Some(choices) != address.choices) {
        let name = &args.browser;
        return Err(Failure::usage(format!(
            "the browser \"{name}\" is open with other options: leave them out, or close it first"
        )));
    }
    let written = json!(command).to_string();
    let secrets: HashMap<_, _> =
        Secrets::names(&written).filter_map(|name| Some((name.to_owned(), settings.secret(name)?))).collect();
    let can_ask = prompt::is_attended();
    let mut turn = address.post(&Call::Run { command: command.clone(), secrets, can_ask })?;
    loop {
        turn = match (turn, &command) {
            (Turn::Question(question), _) => ask(&address, question).await?,
            (Turn::Reply(Reply { image: Some(image), .. }), Command::Screenshot { file }) => return save(&image, file),
            (Turn::Reply(reply), _) => return Ok(reply),
        };
    }
}

async fn ask(address: &Address, Question { ticket, need, link }: Question) -> Result<Turn, Failure> {
    let yes = match &need {
        Need::Approval(approval) => {
            terminal::ask_approval(approval);
            matches!(prompt::answer().await.as_deref(), Some("y" | "yes"))
        }
        Need::Help { .. } => {
            let place = link.map_or("in the browser's window".into(), |link| format!("at {link}"));
            terminal::ask(&format!("{need}. It is {place} . Finished? [Y/n]"));
            matches!(prompt::answer().await.as_deref(), Some("" | "y" | "yes"))
        }
    };
    address.post(&Call::Answer { ticket, yes })
}

fn close(place: &Place) -> Result<Reply, Failure> {
    let Some(address) = place.find(false)? else { return Ok(Reply::ok("ok it was not open")) };
    address.post(&Call::Close)?;
    place.await_end()?;
    Ok(Reply::ok("ok closed"))
}

fn save(image: &str, file: &Path) -> Result<Reply, Failure> {
    let image = base64::engine::general_purpose::STANDARD.decode(image).map_err(Failure::fault)?;
    std::fs::write(file, image)
        .map_err(|error| Failure::fault(format!("could not write {}: {error}", file.display())))?;
    Ok(Reply::ok(&format!("ok saved {}", file.display())))
}
