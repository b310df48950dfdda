//! `katai flow`: the workflows that have been kept.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::{Args, Subcommand};
use katai::browser::{Options, Session};
use katai::flow::{self, Outcome, Preview, Run, Sending, Store, Workflow};
use katai::{Recorder, Report, Status, address};
use serde_json::{Map, Value, json};

use crate::args::SessionArgs;
use crate::commands::{fetch, run};
use crate::failure::Failure;
use crate::settings::Settings;
use crate::terminal::{self, StepTree, plain};
use crate::{har, prompt, signals};

pub const EXAMPLES: &str = "\
Examples:
  katai flow show add-book
  katai flow run add-book title='Soups for Rainy Days' price=18 --profile shop --dry-run
  katai flow export add-book > add-book.json";

#[derive(Args)]
pub struct FlowArgs {
    #[command(subcommand)]
    command: FlowCommand,
}

#[derive(Subcommand)]
enum FlowCommand {
    /// List the workflows
    List {
        /// Print each one's name, description and schema as JSON
        #[arg(long)]
        json: bool,
    },
    /// Show a workflow's parameters, steps and check
    Show(ShowArgs),
    /// Run a workflow
    Run(Box<RunArgs>),
    /// Print a workflow with nothing secret or personal in it
    Export { name: String },
    /// Keep a workflow that was exported or written by hand
    Import {
        #[arg(value_name = "FILE|-")]
        file: PathBuf,
        /// Keep it under this name
        #[arg(long)]
        name: Option<String>,
        /// Replace a workflow of the same name
        #[arg(long)]
        force: bool,
    },
    /// Remove a workflow, with the demonstrations that it was taught from
    Remove { name: String },
}

#[derive(Args)]
struct ShowArgs {
    /// A workflow's name, or the path of a .json file
    name: String,
    /// Print its file
    #[arg(long, group = "form")]
    json: bool,
    /// Print the JSON Schema of its parameters
    #[arg(long, group = "form")]
    schema: bool,
    /// Print it as a tool for an LLM's function calling
    #[arg(long, group = "form")]
    function: bool,
}

#[derive(Args)]
struct RunArgs {
    /// A workflow's name, or the path of a .json file
    name: String,
    /// A value for each parameter
    #[arg(value_name = "KEY=VALUE", value_parser = pair)]
    values: Vec<(String, String)>,
    /// Stop before the first step that sends, and show what it would send
    #[arg(long)]
    dry_run: bool,
    /// Send what the dry run that printed this code showed, and nothing else
    #[arg(long, value_name = "CODE", conflicts_with = "dry_run")]
    approve: Option<String>,
    /// Start here instead, as on another copy of the site
    #[arg(long, value_name = "URL|FILE")]
    start: Option<String>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Write a journal, screenshots and report.html to this folder
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    #[command(flatten)]
    session: SessionArgs,
    #[command(flatten)]
    har: har::HarArgs,
}

impl From<flow::Error> for Failure {
    fn from(error: flow::Error) -> Self {
        if error.is_bad_input() { Self::usage(error) } else { Self::fault(error) }
    }
}

fn pair(given: &str) -> Result<(String, String), &'static str> {
    given.split_once('=').map(|(key, value)| (key.into(), value.into())).ok_or("expected KEY=VALUE")
}

pub fn store(settings: &Settings) -> Result<Store, Failure> {
    Ok(Store::in_home(&settings.home()?))
}

fn is_file(name: &str) -> bool {
    name.to_lowercase().ends_with(".json")
}

/// From the store, or from a file if that is what `name` is.
pub fn load(name: &str, settings: &Settings) -> Result<Workflow, Failure> {
    Ok(if is_file(name) { Workflow::read_file(Path::new(name))? } else { store(settings)?.load(name)? })
}

pub async fn command(args: FlowArgs) -> Result<ExitCode, Failure> {
    match args.command {
        FlowCommand::Run(args) => return run_and_report(&args).await,
        FlowCommand::List { json } => list(&store(&Settings::load()?)?, json),
        FlowCommand::Show(args) => show(&args),
        FlowCommand::Export { name } => {
            terminal::print(load(&name, &Settings::load()?)?.shareable()?.to_json().trim_end())
        }
        FlowCommand::Import { file, name, force } => import(&file, name, force),
        FlowCommand::Remove { name } => Ok(store(&Settings::load()?)?.remove(&name)?),
    }
    .map(|()| ExitCode::SUCCESS)
}

fn list(store: &Store, as_json: bool) -> Result<(), Failure> {
    let all = store.list()?.into_iter().chain(store.all_verbs()?);
    let workflows: Vec<_> =
        all.filter_map(|it| it.inspect_err(|error| terminal::warn(&error.to_string())).ok()).collect();
    if as_json {
        let entry = |it: &Workflow| json!({"name": it.id(), "description": it.summary(), "schema": it.schema()});
        return terminal::print_json(&workflows.iter().map(entry).collect::<Vec<_>>());
    }
    if workflows.is_empty() {
        terminal::say("There are no workflows yet. Make one with `katai teach` or `katai run --save-as`.");
    }
    let width = workflows.iter().map(|it| it.id().len()).max().unwrap_or_default();
    workflows.iter().try_for_each(|it| {
        let about = if it.description.is_empty() { it.start.to_string() } else { it.description.clone() };
        terminal::print(plain(&format!("{:width$}  {about}", it.id())))
    })
}

fn show(args: &ShowArgs) -> Result<(), Failure> {
    let workflow = load(&args.name, &Settings::load()?)?;
    match args {
        ShowArgs { json: true, .. } => terminal::print(workflow.to_json().trim_end()),
        ShowArgs { schema: true, .. } => terminal::print_json(&workflow.schema()),
        ShowArgs { function: true, .. } => terminal::print_json(&workflow.function()),
        _ => print(&workflow),
    }
}

/// The command that runs it.
pub fn usage(workflow: &Workflow) -> String {
    let required = workflow.parameters.iter().filter(|(_, parameter)| parameter.default.is_none());
    required.fold(format!("katai flow run {}", workflow.id()), |line, (name, _)| format!("{line} {name}=…"))
}

pub fn print(workflow: &Workflow) -> Result<(), Failure> {
    let parameters = workflow.parameters.iter().map(|(name, parameter)| {
        let values = [("default", &parameter.default), ("for example", &parameter.example)];
        let value = values.iter().find_map(|(what, value)| Some(format!(", {what} “{}”", value.as_ref()?)));
        format!("{name}: {}{}", parameter.kind, value.unwrap_or_default())
    });
    let steps =
        workflow.steps.iter().zip(1..).map(|(it, at)| format!("{at}. {it}{}", if it.sends { " (sends)" } else { "" }));
    let check = &workflow.check;
    let checks = [
        ("the address is", std::slice::from_ref(&check.url)),
        ("the page shows", &check.shows[..]),
        ("the page no longer has", &check.gone[..]),
        ("the page confirms, as with", std::slice::from_ref(&check.confirms)),
    ];
    let checks = checks
        .iter()
        .flat_map(|(what, all)| all.iter().filter(|it| !it.is_empty()).map(move |it| format!("{what} “{it}”")));
    let parts: [(&str, Vec<String>); 7] = [
        (&workflow.id(), vec![workflow.description.clone(), usage(workflow)]),
        ("Start", vec![workflow.start.to_string()]),
        ("Parameters", parameters.collect()),
        ("Secrets", vec![workflow.secrets()]),
        ("Steps", steps.collect()),
        ("Check", checks.collect()),
        ("Reads back", workflow.read.iter().map(|kind| format!("{kind:?}").to_lowercase()).collect()),
    ];
    for (heading, mut lines) in parts {
        lines.retain(|line| !line.is_empty());
        if !lines.is_empty() {
            terminal::print(console::style(heading).bold())?;
        }
        lines.iter().try_for_each(|line| terminal::print(format_args!("  {}", plain(line))))?;
    }
    Ok(())
}

fn import(file: &Path, name: Option<String>, force: bool) -> Result<(), Failure> {
    let store = store(&Settings::load()?)?;
    let mut workflow = match file == Path::new("-") {
        true => Workflow::read_from(std::io::stdin(), Path::new("stdin"))?,
        false => Workflow::read_file(file)?,
    };
    workflow.name = name.unwrap_or(workflow.name);
    let id = workflow.id();
    if store.path(&id)?.exists() && !force {
        return Err(Failure::usage(format!("there is a workflow named “{id}” already: pass --name, or --force")));
    }
    store.save(&workflow)?;
    store.forget_demonstrations(&id)?;
    // Whoever wrote it chose where it goes and which secrets it types there.
    print(&workflow)
}

async fn run_and_report(args: &RunArgs) -> Result<ExitCode, Failure> {
    let started = Instant::now();
    let mut outcome = match play(args).await {
        Err(failure) if args.json => {
            terminal::fail(&failure);
            return terminal::print_json(&Report::error(&failure)).map(|()| failure.exit_code());
        }
        outcome => outcome?,
    };
    outcome.report.elapsed_ms = started.elapsed().as_millis() as u64;
    match (&outcome.read, &outcome.preview) {
        _ if args.json => terminal::print_json(&outcome)?,
        (Some(reading), _) if outcome.report.ok => fetch::print(reading)?,
        (_, Some(preview)) => print_preview(preview, &outcome.report, args.dry_run)?,
        (_, None) => terminal::print_report(&outcome.report)?,
    }
    if outcome.sent && !matches!(outcome.report.status, Status::Done) {
        terminal::warn("a step that sends was taken: look at the site before running this again");
    }
    Ok(outcome.report.status.exit_code().into())
}

async fn play(args: &RunArgs) -> Result<Outcome, Failure> {
    let settings = Settings::load()?;
    let workflow = load(&args.name, &settings)?;
    let mut values = Map::new();
    for (key, value) in &args.values {
        if values.insert(key.clone(), Value::from(&**value)).is_some() {
            return Err(Failure::usage(format!("“{key}” is given twice")));
        }
    }
    let arguments = workflow.bind(&values)?;
    let browser = settings.browser(&args.session.browser, args.session.headless)?;
    let options = Options {
        approver: prompt::approver(),
        secrets: prompt::secrets(&workflow.secrets(), &settings)?,
        har: args.har.open(&browser)?,
        ..settings.options(&args.session.policy)?
    };
    let mut run = Run::new(workflow, arguments);
    run.sending = match &args.approve {
        Some(code) => Sending::Approved(code.trim().into()),
        None if args.dry_run => Sending::DryRun,
        None => Sending::Gated,
    };
    run.start = args.start.as_deref().map(address).transpose()?;
    (run.date_order, run.helper) = (settings.date_order(), prompt::helper());
    if let Some(recorder) = args.record.as_deref().map(Recorder::create).transpose()? {
        run.events.subscribe(recorder);
    }
    run.events.subscribe(StepTree::new(run.most_steps()));

    let interrupted = signals::watch().map_err(Failure::fault)?;
    let (engine, session) =
        tokio::join!(run::load(settings.engine(&args.session.model)?), Session::open(&browser, options.clone()));
    let session = session?;
    run.engine = match engine {
        Ok(engine) => Some(engine),
        Err(failure) => {
            session.close().await;
            return Err(failure);
        }
    };
    let played = run.workflow.clone();
    let (session, mut outcome) = run.play_until(session, interrupted).await;
    if let Some(session) = session {
        session.close().await;
    }
    har::conclude(&options, &mut outcome.report);
    outcome.repairs.iter().for_each(|repair| terminal::warn(&format!("repaired {repair}")));
    if let Some(repaired) = outcome.repaired.as_ref().filter(|_| !is_file(&args.name) && !args.har.is_replay()) {
        // The run has succeeded, and must not be repeated for want of a file.
        match store(&settings)?.save_repair(&played, repaired) {
            Ok(path) => terminal::say(&format!("The check passed, so the repair is kept in {}", path.display())),
            Err(error) => terminal::warn(&format!("the repair was not kept: {error}")),
        }
    }
    Ok(outcome)
}

fn print_preview(preview: &Preview, report: &Report, is_dry_run: bool) -> Result<(), Failure> {
    let mut lines: Vec<_> =
        report.reason.iter().filter(|_| !is_dry_run).map(|reason| format!("Stopped: {reason}.")).collect();
    lines.push(format!("Step {} would {}", preview.step, preview.sends));
    lines.extend(preview.sends.fields.iter().map(|(name, value)| format!("  {name}: {value}")));
    lines.extend(preview.then.iter().map(|step| format!("Then: {step}")));
    lines.push(format!("To send exactly this, run it with --approve {}", preview.approval));
    lines.iter().try_for_each(|line| terminal::print(plain(line)))
}
