//! `do`: the agent's own loop, in the caller's session.

use std::time::{Duration, Instant};

use katai_agent::{Agent, Ending, Error, Event, Report, Status, Step, Task};
use katai_core::Operation;

use super::{Result, Worker};
use crate::command::Kind;
use crate::reply::{Reply, advice_on};

const STEPS_SHOWN: usize = 20;
/// Hosts give up on a call after a minute, and the caller would never learn which steps were taken.
const TIME_LIMIT: Duration = Duration::from_secs(40);

impl Worker {
    pub(super) async fn pursue(
        &mut self,
        goal: &str,
        url: Option<String>,
        expect: Option<String>,
        read: Option<Kind>,
    ) -> Result<Reply> {
        let mut task = Task::new(goal)?;
        task.expect.texts.extend(expect.filter(|text| !text.trim().is_empty()));
        task.max_steps = self.setup.max_steps.unwrap_or(task.max_steps);
        (task.llm, task.date_order) = (self.setup.llm.clone(), self.setup.date_order);
        let (user, (notes, noted)) = (self.user.clone(), std::sync::mpsc::channel());
        task.events.subscribe(move |event: &Event| {
            let Event::Acted { step, change, .. } = event else { return };
            user.tell(tell(step));
            for path in change.downloads.iter().filter_map(|download| download.path.as_ref()) {
                notes.send(format!("saved {}", path.display())).ok();
            }
        });
        let episode = self.engine().await?.begin(task.goal());
        if let Some(url) = url {
            self.open(&url).await?;
        }
        self.clear_secrets(goal).await?;
        let page = self.fresh_page().await?;
        self.page = None;
        let session = self.session.take().expect("the page has just been read");
        let mut agent = Agent::new(session, page, episode, task)?;
        let (mut began, mut questions) = (Instant::now(), self.user.questions_asked());
        let ending = loop {
            if self.user.has_left() {
                break Error::Interrupted("the caller").into();
            }
            // A question ends the host's call, and its answer begins another.
            if questions != self.user.questions_asked() {
                (began, questions) = (Instant::now(), self.user.questions_asked());
            } else if began.elapsed() > self.setup.time_limit.unwrap_or(TIME_LIMIT) {
                break Error::Interrupted("the time limit of one call").into();
            }
            if let Err(ending) = agent.step().await {
                break ending;
            }
        };
        let advice = advice(&ending);
        let (session, report) = agent.conclude(ending);
        self.session = Some(session);
        self.call.notes.extend(noted.try_iter());
        let page = match read.filter(|_| report.ok) {
            Some(kind) => self.read(kind, None, None).await,
            None => self.news().await,
        };
        // What was done must be told, whatever has become of the page.
        let page = page.unwrap_or_else(|setback| Reply::from(setback).text);
        let notes: String = self.call.notes.drain(..).map(|note| format!("! {note}\n")).collect();
        Ok(Reply::new(report.status.into(), &format!("{}\n{notes}{page}", verdict(&report, &advice))))
    }
}

fn advice(ending: &Ending) -> String {
    let advice = match ending {
        Ending::Obstructed(obstacle) => return advice_on(obstacle).unwrap_or_default(),
        Ending::NeedsHuman(_) => "Call handoff.",
        Ending::MissingValue { .. } | Ending::WrongValue { .. } => "Give the value in quotes, or use fill.",
        Ending::Unconfirmed(_) => "Judge by the page. The steps below were taken, so do not repeat them.",
        _ => "Carry on from here, with a smaller goal or step by step.",
    };
    advice.into()
}

pub(super) fn verdict(report: &Report, advice: &str) -> String {
    let skipped = report.steps.len().saturating_sub(STEPS_SHOWN);
    let earlier = (skipped > 0).then(|| format!("{skipped} earlier steps"));
    let steps: Vec<String> = earlier.into_iter().chain(report.steps[skipped..].iter().map(tell)).collect();
    let steps = if steps.is_empty() { "no step".into() } else { steps.join("; ") };
    let steps = report.notes.iter().fold(steps, |lines, note| format!("{lines}\n! {note}"));
    match report.status {
        Status::Done => format!("done: {steps}"),
        status => format!("{status}: {}. {advice}\nTaken: {steps}", report.reason.as_deref().unwrap_or_default()),
    }
}

/// `Name=Ada`, or `click Send`.
pub(super) fn tell(step: &Step) -> String {
    let target = step.target.as_deref().unwrap_or_default();
    let name = target.rsplit_once(" (").map_or(target, |(name, _role)| name);
    match (step.operation, &step.text) {
        (Operation::TypeText | Operation::Select, Some(text)) => format!("{name}={}", katai_page::text::tidy(text, 60)),
        (operation, _) => format!("{} {name}", operation.as_str().to_lowercase()).trim_end().into(),
    }
}
