//! Everything that is printed. Progress goes to stderr and results to stdout.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use console::{Color, Style, Term, style, truncate_str};
use katai::browser::Approval;
use katai::{AgentError, Change, Event, Listener, Note, Report, Status, Step};
use serde::Serialize;

use crate::failure::Failure;

const METER_CELLS: usize = 10;
/// What a line has besides its value: a twig and a label, or a time.
const MARGIN: u16 = 20;

/// Text from a page must not move the cursor, restyle the terminal or reorder a line.
pub fn plain(text: &str) -> String {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if c.is_control() || reorders(c) { ' ' } else { c }).collect()
}

/// Cut to fit one line of a terminal. A pipe gets it whole.
fn brief(text: &str) -> String {
    let width =
        Term::stderr().size_checked().map_or(usize::MAX, |(_, columns)| (columns.max(2 * MARGIN) - MARGIN).into());
    truncate_str(&plain(text), width, "…").into_owned()
}

fn ink() -> Style {
    Style::new().for_stderr()
}

/// Progress that nobody can read is no reason to stop.
fn show(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}

pub fn print(line: impl Display) -> Result<(), Failure> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::fault(format!("could not write to stdout: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<(), Failure> {
    let write = if io::stdout().is_terminal() { serde_json::to_string_pretty } else { serde_json::to_string };
    print(write(value).map_err(Failure::fault)?)
}

pub fn say(message: &str) {
    show(ink().dim().apply_to(plain(message)));
}

pub fn warn(message: &str) {
    show(format_args!("{} {}", ink().yellow().bold().apply_to("warning:"), plain(message)));
}

pub fn warn_if_exposed(listener: &katai_http::Listener) {
    if !listener.address().ip().is_loopback() {
        warn("other machines can reach this address, and its traffic is not encrypted");
    }
}

pub fn fail(failure: &Failure) {
    show(format_args!("{} {}", ink().red().bold().apply_to("error:"), plain(&failure.to_string())));
}

pub fn ask(question: &str) {
    write!(io::stderr(), "{} ", ink().yellow().bold().apply_to(plain(question))).ok();
}

pub fn ask_approval(approval: &Approval) {
    let stem = ink().dim().apply_to("  │ ");
    show(format_args!("{stem} {}", ink().yellow().apply_to(plain(&format!("Katai is about to {approval}")))));
    for (name, value) in &approval.fields {
        show(format_args!("{stem}   {}: {}", plain(name), plain(value)));
    }
    write!(io::stderr(), "{stem} ").ok();
    ask("Go ahead? [y/N]");
}

pub fn banner(goal: &str) {
    if io::stderr().is_terminal() {
        let art = |row| ink().cyan().apply_to(row);
        show(art("╦╔═╔═╗╔╦╗╔═╗╦"));
        show(format_args!("{}  {}", art("╠╩╗╠═╣ ║ ╠═╣║"), ink().dim().apply_to(env!("CARGO_PKG_VERSION"))));
        show(art("╩ ╩╩ ╩ ╩ ╩ ╩╩"));
    }
    show(format_args!("{}\n", ink().bold().apply_to(plain(goal))));
}

/// One part of the start-up is ready.
pub fn ready(part: &str, detail: &str, took: Duration) {
    let took = ink().dim().apply_to(format!("{} ms", took.as_millis()));
    show(format_args!("{} {part:<7} {}  {took}", ink().green().apply_to("✓"), brief(detail)));
}

pub fn print_report(report: &Report) -> Result<(), Failure> {
    let (mark, colour) = match report.status {
        Status::Done => ("✓", Color::Green),
        Status::NeedsApproval | Status::NeedsHuman | Status::Unconfirmed => ("?", Color::Yellow),
        _ => ("✗", Color::Red),
    };
    let steps = if report.steps.len() == 1 { "1 step".into() } else { format!("{} steps", report.steps.len()) };
    let verdict = style(format!("{mark} {}", report.status)).fg(colour).bold();
    show("");
    print(format_args!("{verdict}  {steps} in {:.2} s", report.elapsed_ms as f64 / 1e3))?;
    let advice = match report.status {
        Status::NeedsApproval => "Run it in a terminal to be asked, or pass --yes.",
        Status::NeedsHuman => "Run it in a terminal, with the browser's window showing, to take over.",
        Status::MaxSteps => "Pass --max-steps to allow more.",
        _ => "",
    };
    let lines = [report.reason.as_deref().unwrap_or_default(), advice, &report.title, &report.url];
    lines.iter().filter(|line| !line.is_empty()).try_for_each(|line| print(format_args!("  {}", plain(line))))
}

/// Draws each step as a tree.
pub struct StepTree {
    max_steps: usize,
    /// A step's tree still lacks its last line.
    open: bool,
}

impl StepTree {
    pub fn new(max_steps: usize) -> Self {
        Self { max_steps, open: false }
    }

    fn propose(&mut self, number: usize, step: &Step) {
        self.close("not taken");
        self.open = true;
        if step.operation.ends_run() {
            show(format_args!("\n{}", ink().bold().apply_to("Verdict")));
        } else {
            let budget = ink().dim().apply_to(format!("of at most {}", self.max_steps));
            show(format_args!("\n{} {budget}", ink().bold().apply_to(format!("Step {number}"))));
        }
        branch("├─", "Operation", ink().cyan().bold().apply_to(step.operation));
        step.target.iter().for_each(|target| branch("├─", "Target", brief(target)));
        step.text.iter().for_each(|text| branch("├─", "Text", ink().green().apply_to(format!("“{}”", brief(text)))));
        let latency = ink().dim().apply_to(format!("{} ms", step.latency_ms));
        branch("├─", "Confidence", format_args!("{}  {latency}", meter(step.confidence)));
    }

    fn acted(&mut self, change: &Change) {
        let aside = |label, text: &str| branch("├─", label, brief(text));
        change.declined_cookies.iter().for_each(|button| aside("Cookies", button));
        for dialog in &change.dialogs {
            aside(if dialog.accepted { "Accepted" } else { "Dismissed" }, &dialog.message);
        }
        for download in &change.downloads {
            aside("Download", &download.path.as_ref().map_or(download.name.clone(), |path| path.display().to_string()));
        }
        change.pending.iter().for_each(|pending| aside("Pending", &pending.to_string()));
        self.close(&change.summary);
    }

    fn close(&mut self, result: &str) {
        if std::mem::take(&mut self.open) {
            branch("└─", "Result", brief(result));
        }
    }
}

impl Listener for StepTree {
    fn hear(&mut self, event: &Event) -> Result<(), AgentError> {
        match event {
            Event::Proposed { number, step } => self.propose(*number, step),
            Event::Acted { change, .. } => self.acted(change),
            Event::Noted { note: Note::Doubted(_) | Note::Stopped(_), message } => self.close(message),
            Event::Noted { message, .. } => show(format_args!("\n{}", ink().yellow().apply_to(plain(message)))),
            Event::Finished { report } => self.close(if report.ok { "checked against the page" } else { "stopped" }),
            Event::Started { .. } | Event::Screenshot { .. } | Event::Decided { .. } => {}
        }
        Ok(())
    }
}

fn branch(twig: &str, label: &str, value: impl Display) {
    show(format_args!("  {} {value}", ink().dim().apply_to(format!("{twig} {label:<10}"))));
}

fn meter(confidence: f32) -> String {
    let full = ((confidence * METER_CELLS as f32).round() as usize).min(METER_CELLS);
    let colour = match confidence {
        0.7.. => Color::Green,
        0.4.. => Color::Yellow,
        _ => Color::Red,
    };
    let cells = "█".repeat(full) + &"░".repeat(METER_CELLS - full);
    format!("{} {:.0}%", ink().fg(colour).apply_to(cells), confidence * 100.0)
}
