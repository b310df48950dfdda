//! `katai run`.

use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use katai::browser::{Browser, Options, Session};
use katai::{
    Agent, AgentError, Ending, Engine, EngineError, EngineOptions, Events, Expect, Llm, Recorder, Remote, Report,
    Snapshot, Status, Task,
};
use katai_tools::Kind;
use serde_json::{Value, json};

use crate::args::{RunArgs, SessionArgs};
use crate::commands::fetch;
use crate::commands::teach::Saving;
use crate::failure::{BAD_INPUT, Failure};
use crate::settings::Settings;
use crate::terminal::{self, StepTree};
use crate::{har, prompt, signals};

/// Everything that a run needs, checked before anything is started.
struct Setup {
    /// Without one, the run begins wherever the current tab is.
    url: Option<String>,
    browser: Browser,
    options: Options,
    engine: EngineOptions,
    decider: Option<Remote>,
    task: Task,
    read: Option<Kind>,
    saving: Option<Saving>,
}

pub async fn command(args: Box<RunArgs>) -> Result<ExitCode, Failure> {
    let started = Instant::now();
    let events = Events::default();
    let result = match Setup::new(&args, &events) {
        Ok(setup) => setup.run().await,
        Err(failure) => Err(failure),
    };
    let (mut report, reading, exit_code) = match result {
        Ok(finished) => finished,
        Err(failure) => {
            terminal::fail(&failure);
            let report = events.finish(Report::error(&failure));
            if !args.json {
                return Ok(failure.exit_code());
            }
            (report, None, failure.exit_code())
        }
    };
    report.elapsed_ms = started.elapsed().as_millis() as u64;
    match reading.filter(|_| report.ok) {
        Some(reading) if args.json => {
            let mut result = json!(report);
            result["read"] = reading;
            terminal::print_json(&result)
        }
        // It has stdout to itself, so that it can be piped.
        Some(reading) => fetch::print(&reading),
        None if args.json => terminal::print_json(&report),
        None => terminal::print_report(&report),
    }
    .map(|()| exit_code)
}

impl Setup {
    fn new(args: &RunArgs, events: &Events) -> Result<Self, Failure> {
        let settings = Settings::load()?;
        let SessionArgs { policy, headless, browser, model } = &args.session;
        let (browser, url) = settings.start(&args.start, browser, *headless)?;
        let (engine, decider) = settings.deciding(model, &args.decider)?;

        let mut task = settings.tasks()?(&args.goal)?;
        task.max_steps = args.max_steps.map_or(task.max_steps, usize::from);
        task.expect = Expect { texts: args.expect_text.clone(), url: args.expect_url.clone() };
        task.helper = prompt::helper();
        task.events = events.clone();
        let saving = args.save_as.as_ref().map(|name| Saving::new(name, &task, args.read, &settings)).transpose()?;

        let options = Options {
            approver: prompt::approver(),
            secrets: prompt::secrets(task.goal(), &settings)?,
            har: args.har.open(&browser)?,
            ..settings.options(policy)?
        };
        let recorder = args.record.as_deref().map(Recorder::create).transpose()?;
        terminal::banner(&task.shown_goal());
        name_readers(task.llm.as_ref(), decider.as_ref());
        if let Some(recorder) = recorder {
            terminal::say(&format!("Recording to {}", recorder.report_path().display()));
            events.subscribe(recorder);
        }
        events.subscribe(StepTree::new(task.max_steps));
        Ok(Self { url, browser, options, engine, decider, task, read: args.read, saving })
    }

    async fn run(self) -> Result<(Report, Option<Value>, ExitCode), Failure> {
        let mut interrupted = pin!(signals::watch().map_err(Failure::fault)?);
        let mut session = None;
        let start = async { tokio::try_join!(load(self.engine.clone()), self.open(&mut session)) };
        let started = tokio::select! {
            started = start => started,
            signal = &mut interrupted => Err(AgentError::Interrupted(signal).into()),
        };
        let (engine, page) = match started {
            Ok(started) => started,
            Err(failure) => {
                if let Some(session) = session {
                    session.close().await;
                }
                return Err(har::finish(&self.options).err().map_or(failure, Failure::fault));
            }
        };
        let episode = match self.decider {
            Some(decider) => engine.begin_with(decider, self.task.goal()),
            None => engine.begin(self.task.goal()),
        };
        let (session, start) = (session.expect("a page was opened"), self.url.unwrap_or_else(|| page.url.clone()));
        let mut agent = match &self.saving {
            Some(saving) => Agent::new(session, page, saving.witness.watching(episode), self.task),
            None => Agent::new(session, page, episode, self.task),
        }?;
        let ending = tokio::select! {
            ending = agent.run() => ending,
            signal = interrupted => AgentError::Interrupted(signal).into(),
        };
        let refused = is_bad_input(&ending);
        let end = agent.page().clone();
        let (mut session, mut report) = agent.conclude(ending);
        if let Some(saving) = self.saving.filter(|_| report.ok) {
            saving.save(&start, end);
        }
        let reading = match self.read.filter(|_| report.ok) {
            Some(kind) => fetch::read(&mut session, kind).await.map(Some),
            None => Ok(None),
        };
        session.close().await;
        let reading = reading.unwrap_or_else(|failure| {
            let reason = format!("the goal was met, but its page could not be read: {failure}");
            (report.ok, report.status, report.reason) = (false, Status::Error, Some(reason));
            None
        });
        har::conclude(&self.options, &mut report);
        let exit_code = if refused { BAD_INPUT } else { report.status.exit_code() };
        Ok((report, reading, exit_code.into()))
    }

    /// The session is put in `slot` at once, so that it can be closed however this ends.
    async fn open(&self, slot: &mut Option<Session>) -> Result<Arc<Snapshot>, Failure> {
        let started = Instant::now();
        let session = slot.insert(Session::open(&self.browser, self.options.clone()).await?);
        let how = if matches!(self.browser, Browser::Attach { .. }) { "attached" } else { "started" };
        terminal::ready("Chrome", how, started.elapsed());
        let started = Instant::now();
        let page = match &self.url {
            Some(url) => session.navigate(url).await?,
            None => session.observe().await?,
        };
        terminal::ready("Page", if page.title.is_empty() { &page.url } else { &page.title }, started.elapsed());
        Ok(page)
    }
}

/// Says which other machines are sent the text of pages.
pub fn name_readers(llm: Option<&Llm>, decider: Option<&Remote>) {
    if let Some(llm) = llm {
        terminal::say(&format!("Page text goes to the LLM {} at {}", llm.model, llm.base_url));
    }
    if let Some(decider) = decider {
        terminal::say(&format!("Page text goes to the decider at {}", decider.url()));
    }
}

pub async fn load(options: EngineOptions) -> Result<Engine, Failure> {
    let started = Instant::now();
    let engine = tokio::task::spawn_blocking(move || Engine::load(&options)).await.map_err(Failure::fault)??;
    terminal::ready("Model", &format!("{} on {}", engine.info().name, engine.info().device), started.elapsed());
    Ok(engine)
}

/// A model may refuse the goal itself, as too long to read, only when it is first asked.
fn is_bad_input(ending: &Ending) -> bool {
    let Ending::Failed(error) = ending else { return false };
    matches!(&**error, AgentError::Model(cause) if cause.downcast_ref().is_some_and(EngineError::is_bad_input))
}
