//! `katai teach`, and `katai run --save-as`: the two ways to make a workflow.

use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use katai::browser::{Browser, Recording, Session, has_display};
use katai::flow::{Demonstration, Read, Store, Witness, induce};
use katai::{AgentError, Expect, Snapshot, Task};

use crate::args::{BrowserArgs, PolicyArgs};
use crate::commands::flow;
use crate::failure::Failure;
use crate::settings::Settings;
use crate::{prompt, signals, terminal};

pub const EXAMPLES: &str = "\
Do the task in the browser, then press Enter here or close the tab. Teach it a second time under the same name, with
other values: what differs becomes a parameter, and what was done only once drops out.

Examples:
  katai teach shop.example/admin --name add-book --profile shop
  katai teach - --name find-order --read rows --cdp-url http://127.0.0.1:9222";

#[derive(Args)]
pub struct TeachArgs {
    /// Where to start: a URL, a file, or `-` for the current tab of --cdp-url
    #[arg(value_name = "URL|FILE|-")]
    start: String,
    /// What to call the workflow
    #[arg(long)]
    name: String,
    /// What it does, for whoever is offered it as a tool
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Have each run end with this reading of the last page
    #[arg(long, value_name = "KIND")]
    read: Option<Read>,
    /// Replace the workflow of this name, and forget its earlier demonstrations
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    browser: BrowserArgs,
}

pub async fn command(args: Box<TeachArgs>) -> Result<ExitCode, Failure> {
    let settings = Settings::load()?;
    let (store, name) = (flow::store(&settings)?, &args.name);
    katai::flow::Workflow::check_name(name)?;
    if !args.fresh && store.path(name)?.exists() && store.demonstrations(name)?.is_empty() {
        return Err(Failure::usage(format!("the workflow “{name}” was not taught here: pass --fresh to replace it")));
    }
    let (browser, url) = settings.start(&args.start, &args.browser, false)?;
    if matches!(browser, Browser::Launch(_)) && !has_display() {
        return Err(Failure::usage("there is no display to show a browser on: name a running one with --cdp-url"));
    }
    let options = settings.options(&PolicyArgs::default())?;
    let interrupted = signals::watch().map_err(Failure::fault)?;
    let mut session = Session::open(&browser, options).await?;
    let recording = tokio::select! {
        recording = record(&mut session, url) => recording,
        signal = interrupted => Err(AgentError::Interrupted(signal).into()),
    };
    session.close().await;

    let mut taught = store.teach(name, Demonstration::of(&recording?), args.fresh).map_err(|error| match error {
        katai::flow::Error::Unlike(_) => Failure::usage(format!("{error}. Show it again, or start over with --fresh")),
        _ => error.into(),
    })?;
    let workflow = &mut taught.workflow;
    workflow.description = args.description.unwrap_or(std::mem::take(&mut workflow.description));
    workflow.read = args.read.or(workflow.read);
    let path = store.save(workflow)?;
    taught.dropped.iter().for_each(|step| terminal::say(&format!("Dropped, as it was not done every time: {step}")));
    if let Some(copy) = &taught.edited {
        terminal::warn(&format!("the workflow had been edited or repaired: that version is in {}", copy.display()));
    }
    flow::print(workflow)?;
    terminal::say(&match taught.demonstrations {
        1 => format!("Kept in {}. Teach it again with other values, to show what varies.", path.display()),
        count => format!("Kept in {}, from {count} demonstrations.", path.display()),
    });
    Ok(ExitCode::SUCCESS)
}

async fn record(session: &mut Session, url: Option<String>) -> Result<Recording, Failure> {
    if let Some(url) = &url {
        session.navigate(url).await?;
    }
    let stop = async {
        terminal::say("Recording. Do the task in the browser, then press Enter here or close the tab.");
        // With nothing on stdin, only closing the tab ends it.
        if prompt::answer().await.is_none() {
            std::future::pending::<()>().await;
        }
    };
    let show =
        |done: &_| Demonstration::describe(done).into_iter().for_each(|step| terminal::say(&format!("  {step}")));
    let recording = session.record(stop, show).await?;
    // Where the address led on to, such as a sign-in page, may differ the next time.
    Ok(Recording { start: url.unwrap_or(recording.start), ..recording })
}

/// `katai run --save-as`.
pub struct Saving {
    store: Store,
    name: String,
    goal: String,
    expect: Expect,
    read: Option<Read>,
    pub witness: Witness,
}

impl Saving {
    /// Whatever would keep the workflow from being saved is found before the run.
    pub fn new(name: &str, task: &Task, read: Option<Read>, settings: &Settings) -> Result<Self, Failure> {
        katai::flow::Workflow::check_name(name)?;
        let store = flow::store(settings)?;
        if store.path(name)?.exists() {
            return Err(Failure::usage(format!(
                "there is a workflow named “{name}” already: `katai flow remove {name}`"
            )));
        }
        let (goal, expect) = (task.shown_goal(), task.expect.clone());
        Ok(Self { store, name: name.into(), goal, expect, read, witness: Witness::default() })
    }

    /// The goal has been met, so a failure here is only a warning.
    pub fn save(self, start: &str, end: Arc<Snapshot>) {
        let saved = induce(&self.name, &[self.witness.demonstration(start, &self.goal, end)]).and_then(|induced| {
            let workflow = katai::flow::Workflow { read: self.read, ..induced.workflow.expecting(&self.expect) };
            self.store.save(&workflow).map(|_| workflow)
        });
        match saved {
            Ok(workflow) => terminal::say(&format!("Saved. To repeat it: {}", flow::usage(&workflow))),
            Err(error) => terminal::warn(&format!("the run was not saved: {error}")),
        }
    }
}
