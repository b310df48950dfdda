//! `katai batch`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};
use katai::browser::{Browser, Options, Tab};
use katai::{DateOrder, Status, address};
use katai_batch::{Batch, Means, News, Place, Rows, Setup, Shard, Standing, Tally, Work};
use katai_flow::Store;
use serde_json::json;
use tokio::sync::watch;

use crate::args::{BrowserArgs, DeciderArgs, ModelArgs, PolicyArgs, WindowArgs};
use crate::commands::run;
use crate::failure::Failure;
use crate::settings::Settings;
use crate::{prompt, signals, terminal};

pub const EXAMPLES: &str = "\
Examples:
  katai batch tasks.jsonl --parallel 8          # each line has a url and a goal
  katai batch books.csv --flow add-book --yes   # a column for each of the workflow's parameters
  katai batch tasks.csv --shard 0/4 --cdp-url http://10.0.0.5:9222 --decider http://gpu:8791

Run the same command again to carry on after a stop or a crash.";

#[derive(Args)]
pub struct BatchArgs {
    /// The rows: goals with the columns url and goal, and perhaps expect_text and expect_url
    #[arg(value_name = "TASKS.csv|TASKS.jsonl")]
    tasks: PathBuf,
    /// Run this workflow instead, with each row's cells as its parameters
    #[arg(long, value_name = "NAME", conflicts_with = "decider")]
    flow: Option<String>,
    /// Where to start: for goals with no url, or in place of the workflow's own start
    #[arg(long, value_name = "URL")]
    url: Option<String>,
    /// How the file writes a date such as 01/02/2031
    #[arg(long, value_name = "ORDER", requires = "flow", value_parser = date_order())]
    dates: Option<DateOrder>,
    /// How many rows to run at once in each browser
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..=256))]
    parallel: u16,
    /// Where the results go, as .csv or .jsonl [default: TASKS.results.csv or .jsonl]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Run only this share of the rows; I is from 0 to N-1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run the rows that ended with these statuses again, although they may have sent something
    #[arg(long, value_name = "STATUS,...", value_delimiter = ',')]
    retry: Vec<Standing>,
    /// Print the rows as they are read, and run none
    #[arg(long)]
    list: bool,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    window: WindowArgs,
    /// Use a running browser instead of starting one (repeatable)
    #[arg(long, value_name = "URL", conflicts_with = "profile", help_heading = "Browser")]
    cdp_url: Vec<String>,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    decider: DeciderArgs,
}

fn date_order() -> impl TypedValueParser<Value = DateOrder> {
    let order = |name: String| if name == "day-first" { DateOrder::DayFirst } else { DateOrder::MonthFirst };
    PossibleValuesParser::new(["day-first", "month-first"]).map(order)
}

impl From<katai_batch::Error> for Failure {
    fn from(error: katai_batch::Error) -> Self {
        if error.is_bad_input() { Self::usage(error) } else { Self::fault(error) }
    }
}

pub async fn command(args: Box<BatchArgs>) -> Result<ExitCode, Failure> {
    let result = carry_out(&args).await;
    if let (Err(failure), true) = (&result, args.json) {
        terminal::print_json(&json!({"ok": false, "reason": failure.to_string()}))?;
    }
    result
}

async fn carry_out(args: &BatchArgs) -> Result<ExitCode, Failure> {
    let (started, settings) = (Instant::now(), Settings::load()?);
    let start = args.url.as_deref().map(address).transpose()?;
    let mut work = match &args.flow {
        Some(id) => Work::workflow(Store::in_home(&settings.home()?), id, start)?,
        None => Work::goals(start),
    };
    work.dates = args.dates;
    let shard = args.shard.unwrap_or(Shard::WHOLE);
    let mut rows = Rows::read(&args.tasks, &work, shard)?;
    for name in work.defaulted(&rows) {
        terminal::warn(&format!("no column is headed “{name}”, so every row takes that parameter's default"));
    }
    if args.list {
        for row in rows.iter()? {
            let row = row?;
            terminal::print(json!({"row": row.number, "values": work.understood(row.values)}))?;
        }
        return Ok(ExitCode::SUCCESS);
    }
    let secrets: String = rows.secrets.iter().map(|name| format!("{{{{{name}}}}}")).collect();
    let place = Place::new(&args.tasks, args.out.as_deref(), shard)?;
    let mut batch = Batch::open(rows, place.clone(), args.retry.clone())?;
    tell_of_edits(&mut batch);
    let Tally { rows, left, .. } = *batch.tally();
    if left < rows {
        terminal::say(&format!("{} of {rows} rows have their results in {}", rows - left, place.journal.display()));
    }
    let mut fault = None;
    if left > 0 {
        let setup = setup(args, &settings, work, &secrets).await?;
        terminal::say(&format!("Results go to {}", place.results.display()));
        let bar = progress_bar(batch.tally());
        fault = batch.run(setup, stops(bar.clone())?, |news| show(&bar, news)).await.err();
        bar.finish_and_clear();
        tell_of_edits(&mut batch);
    }

    let tally = batch.tally();
    let stopped = (tally.left > 0).then(|| "the batch was stopped".to_owned());
    let reason = fault.map(|fault| fault.to_string()).or(stopped);
    let worst = tally.statuses.keys().map(|standing| standing.exit_code()).max().unwrap_or_default();
    let exit_code = if reason.is_some() { Status::Error.exit_code() } else { worst };
    if args.json {
        let Tally { rows, left, statuses } = tally;
        let (results, elapsed_ms) = (place.results.to_string_lossy(), started.elapsed().as_millis());
        let mut summary = json!({
            "ok": exit_code == 0, "rows": rows, "left": left, "statuses": statuses,
            "results": results, "elapsed_ms": elapsed_ms,
        });
        reason.into_iter().for_each(|reason| summary["reason"] = reason.into());
        terminal::print_json(&summary)?;
    } else {
        terminal::print(format_args!(
            "{} rows: {}  {:.1} s",
            tally.rows,
            counts(tally),
            started.elapsed().as_secs_f64()
        ))?;
        let lines =
            reason.into_iter().chain(advice(tally).map(Into::into)).chain([place.results.display().to_string()]);
        lines.into_iter().try_for_each(|line| terminal::print(format_args!("  {}", terminal::plain(&line))))?;
    }
    Ok(exit_code.into())
}

async fn setup(args: &BatchArgs, settings: &Settings, work: Work, secrets: &str) -> Result<Setup, Failure> {
    let remote = |url: &String| Browser::Attach { url: url.clone(), tab: Tab::Isolated };
    let mut browsers: Vec<_> = args.cdp_url.iter().map(remote).collect();
    if browsers.is_empty() {
        let own = BrowserArgs { profile: args.window.profile.clone(), cdp_url: None };
        browsers.push(settings.browser(&own, args.window.headless)?);
    }
    let (engine, decider) = settings.deciding(&args.model, &args.decider)?;
    run::name_readers(settings.llm()?.as_ref().filter(|_| args.flow.is_none()), decider.as_ref());
    let options = Options { secrets: prompt::secrets(secrets, settings)?, ..settings.options(&args.policy)? };
    let means = Means { task: Box::new(settings.tasks()?), engine: run::load(engine).await?, decider, options };
    Ok(Setup { work, means, browsers, parallel: args.parallel.into() })
}

fn tell_of_edits(batch: &mut Batch) {
    if let Some(copy) = batch.edited.take() {
        terminal::warn(&format!("the results had been edited: that version is in {}", copy.display()));
    }
}

/// Counts the signals.
fn stops(bar: ProgressBar) -> Result<watch::Receiver<u8>, Failure> {
    let ((count, stops), first) = (watch::channel(0), signals::watch().map_err(Failure::fault)?);
    tokio::spawn(async move {
        let signal = first.await;
        let second = signals::watch();
        count.send_replace(1);
        bar.suspend(|| terminal::warn(&format!("{signal}: finishing the rows under way. Another stops them at once")));
        if let Ok(second) = second {
            second.await;
            count.send_replace(2);
        }
    });
    Ok(stops)
}

fn progress_bar(tally: &Tally) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30.cyan} {pos}/{len}  {eta} left  {wide_msg}").expect("it is valid");
    let bar = ProgressBar::new(tally.rows as u64).with_style(style).with_position((tally.rows - tally.left) as u64);
    bar.reset_eta();
    bar.set_message(counts(tally));
    bar
}

fn show(bar: &ProgressBar, news: News) {
    match news {
        News::LostBrowser(error) => bar.suspend(|| terminal::warn(&error.to_string())),
        News::Ended { row, outcome, tally } => {
            bar.inc(1);
            bar.set_message(counts(tally));
            // A log has no bar, so it gets every row.
            if bar.is_hidden() || outcome.standing != Standing::Ended(Status::Done) {
                let line = format!("{}/{}  row {} {}", bar.position(), tally.rows, row.number, outcome.standing);
                bar.suspend(|| terminal::say(format!("{line}  {}", outcome.reason()).trim_end()));
            }
            if let Some(notes) = Some(outcome.notes()).filter(|notes| !notes.is_empty()) {
                bar.suspend(|| terminal::warn(&format!("row {}: {notes}", row.number)));
            }
        }
    }
}

fn counts(tally: &Tally) -> String {
    let counts = tally.statuses.iter().map(|(standing, count)| format!("{count} {standing}"));
    counts.chain((tally.left > 0).then(|| format!("{} not run", tally.left))).collect::<Vec<_>>().join(", ")
}

fn advice(tally: &Tally) -> impl Iterator<Item = &'static str> {
    let has = |standing| tally.statuses.contains_key(&standing);
    let advice = [
        (tally.left > 0, "Run the same command again to carry on."),
        (has(Standing::Ended(Status::NeedsApproval)), "A batch asks nobody. To let rows send, pass --yes or --trust."),
        (has(Standing::Interrupted), "Look the interrupted rows up on the site. --retry interrupted runs them again."),
    ];
    advice.into_iter().filter_map(|(applies, advice)| applies.then_some(advice))
}
